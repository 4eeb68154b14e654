"""A report as blocks of plain text. Each format escapes and lays out the same blocks."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from negbench.experiments.errors import Disagreement

Item = TypeVar("Item")
Header = str | tuple[str, str]
"""A column's name, or the name of its group and then its own."""

_HEADER_WIDTH = 13


class Tied(str):
    """A figure that a test cannot separate from the best."""


class Best(Tied):
    """The best figure of its column or row."""


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[Header]
    cells: list[list[str]]
    labels: int = 1
    """How many columns, from the left, name the row. They are aligned left."""
    name: str = ""
    """For its files and its LaTeX label."""
    note: str = ""
    """What a caption must add for the table to stand alone."""
    test: str = ""
    """The test behind its `Best` and `Tied` cells."""
    records: Sequence[Mapping[str, Any]] = ()
    """The figures behind the cells, for a CSV file."""

    @classmethod
    def of(
        cls,
        title: str,
        items: Sequence[Item],
        columns: Mapping[Any, Callable[[Item], object]],
        **more: Any,
    ) -> "Table":
        """Make a row of each item, with a function for each column."""
        cells = [[_text(show(item)) for show in columns.values()] for item in items]
        return cls(title, list(columns), cells, **more)

    @property
    def names(self) -> list[str]:
        return [header if isinstance(header, str) else header[1] for header in self.headers]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each run of columns under one group's name, with its length; or no runs at all."""
        names = ["" if isinstance(header, str) else header[0] for header in self.headers]
        return [(name, len(list(run))) for name, run in groupby(names)] if any(names) else []

    @property
    def body(self) -> list[list[str]]:
        """The cells. Where several columns name a row, the first is blank when it repeats."""
        above = [[""], *self.cells]
        return [
            ["" if self.labels > 1 and row[0] == previous[0] else row[0], *row[1:]]
            for row, previous in zip(self.cells, above, strict=False)
        ]

    def caption(self, marks: str = "Bold: the best, and those not separable from it") -> str:
        key = f"{marks} ({self.test})." if self.test else ""
        return " ".join(filter(None, [f"{self.title}.", self.note, key]))

    def split(self, fits: Callable[["Table"], bool]) -> list["Table"]:
        """Cut the columns into tables that fit, keeping each group whole where it can be."""
        places = range(self.labels, len(self.headers))

        def part(chosen: list[int]) -> "Table":
            kept = [*range(self.labels), *chosen]
            cells = [[row[place] for place in kept] for row in self.cells]
            return replace(self, headers=[self.headers[place] for place in kept], cells=cells)

        def group(place: int) -> object:
            return place if isinstance(self.headers[place], str) else self.headers[place][0]

        pages: list[list[int]] = [[]]
        for run in (list(run) for _, run in groupby(places, group)):
            for piece in [run] if fits(part(run)) else [[place] for place in run]:
                if pages[-1] and not fits(part(pages[-1] + piece)):
                    pages.append([])
                pages[-1] += piece
        return list(map(part, pages))


def _text(value: object) -> str:
    return (
        value if isinstance(value, str) else f"{value:,}" if isinstance(value, int) else str(value)
    )


def header_lines(name: str) -> list[str]:
    """Break a long column name at its spaces, slashes and hyphens."""
    lines = textwrap.wrap(
        re.sub(r"(?<=[/-])(?=\w)", "\t", name),
        _HEADER_WIDTH,
        expand_tabs=False,
        replace_whitespace=False,
        break_long_words=False,
    )
    return [name] if len(name) <= _HEADER_WIDTH else [line.replace("\t", "") for line in lines]


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[[], Any]
    """Returns a matplotlib figure at its printed size."""
    png: bool = False

    @cached_property
    def rendered(self) -> tuple[dict[str, bytes], bool]:
        """Its files by extension, and whether it is wider than a column."""
        from negbench.report.plots import render

        return render(self.draw, ["svg", "pdf", *["png"] * self.png])


@dataclass(frozen=True)
class Examples:
    """Texts with their cues and scopes marked. Only the HTML page shows them."""

    title: str
    texts: Sequence["Disagreement"]


Block = str | list[str] | Table | Plot | Examples
"""A string is a paragraph, and a list is bullet points."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    title: str
    signatures: list[str]
    answer: list[Block]
    """What a reader should see first."""
    sections: list[Section]

    def blocks(self) -> Iterator[Block]:
        yield from self.answer
        yield from (block for section in self.sections for block in section.blocks)

    def without(self, kind: type) -> "Document":
        def kept(blocks: list[Block]) -> list[Block]:
            return [block for block in blocks if not isinstance(block, kind)]

        sections = [Section(s.title, kept(s.blocks)) for s in self.sections if kept(s.blocks)]
        return replace(self, answer=kept(self.answer), sections=sections)
