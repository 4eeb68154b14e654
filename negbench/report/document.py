"""A report as blocks of plain text. Each format escapes and renders the same blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from negbench.stats.rows import Row, figure


def shown(column: str, digits: int = 3, signed: bool = False) -> Callable[[Row], str]:
    return lambda row: figure(row[column], digits, signed)


class Bold(str):
    """A table cell to be stressed."""


@dataclass(frozen=True)
class Table:
    caption: str
    headers: list[str]
    cells: list[list[str]]
    labels: int = 1
    """How many columns, from the left, are aligned left; the rest are aligned right."""
    name: str = ""
    records: Sequence[Row] = ()
    """The figures behind the cells, for `name`.csv and the JSON."""

    @classmethod
    def of(
        cls,
        caption: str,
        records: Sequence[Row],
        columns: dict[str, Callable[[Row], object]],
        labels: int = 1,
        name: str = "",
    ) -> "Table":
        cells = [[str(show(record)) for show in columns.values()] for record in records]
        return cls(caption, list(columns), cells, labels, name, records)


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    files: dict[str, bytes]
    """By file extension."""


Block = str | list[str] | Table | Picture
"""A string is a paragraph, and a list is bullet points."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    title: str
    signature: str
    sections: list[Section]

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)
