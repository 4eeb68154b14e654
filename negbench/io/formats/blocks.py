"""What every format yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pyarrow as pa

from negbench.runtime.arrays import Ints


class Parsed(NamedTuple):
    table: pa.Table
    # The number of the line (or row, or record) at which each row begins.
    lines: Ints
    # The rows' own text, when they are JSON objects.
    objects: pa.Array | None = None


@dataclass(frozen=True)
class Layout:
    """What all the blocks of one file share."""

    source: str
    names: Sequence[str]
    unit: str = "line"

    def place(self, number: int) -> str:
        return f"{self.source}, {self.unit} {number}"


class Block(Protocol):
    """Some of a file's rows, which pickle and parse on their own."""

    @property
    def layout(self) -> Layout: ...

    @property
    def rows(self) -> int: ...

    def parse(self, wanted: Sequence[str] | None) -> Parsed:
        """At least the `wanted` columns; every column for None."""


@dataclass(frozen=True)
class TableBlock:
    """Rows that their library has parsed already."""

    layout: Layout
    table: pa.Table
    lines: Ints

    @property
    def rows(self) -> int:
        return len(self.lines)

    def parse(self, wanted: Sequence[str] | None) -> Parsed:
        return Parsed(self.table, self.lines)
