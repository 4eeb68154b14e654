"""A block: some of a file's rows, which can be sent to a worker and parsed there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pyarrow as pa

from negbench.runtime.arrays import Ints


@dataclass(frozen=True)
class Layout:
    """What all the blocks of one file or sheet share."""

    source: str
    names: Sequence[str]
    unit: str = "line"
    # Each row names its own columns, as in JSON, so `names` may lack some.
    keyed: bool = False
    # Other tables may follow from the same file: it is an archive or a workbook.
    shared: bool = False
    # A sheet without ratings, in a workbook that has them elsewhere.
    unrated: bool = False
    # One text a line, with no header.
    plain: bool = False

    def place(self, number: int) -> str:
        return f"{self.source}, {self.unit} {number}"


class Parsed(NamedTuple):
    table: pa.Table
    # Each row's own text, if the rows are JSON objects.
    objects: pa.Array | None = None


class Block(Protocol):
    @property
    def layout(self) -> Layout: ...

    @property
    def lines(self) -> Ints:
        """The number of the line (or row, or record) at which each row begins."""

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        """Return at least the columns whose names are `wanted`; by default, all."""


@dataclass(frozen=True)
class TableBlock:
    """Rows that have been parsed already."""

    layout: Layout
    table: pa.Table
    lines: Ints

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        return Parsed(self.table)
