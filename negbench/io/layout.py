"""Describe the table in a file: its blocks of rows, and how its header is found."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from negbench.io.columns import Role
from negbench.io.ratings import parse_number
from negbench.runtime.arrays import Ints

# A table, and the text of each row if the rows are JSON objects.
Parsed = tuple[pa.Table, pa.Array | None]


@dataclass(frozen=True)
class Layout:
    """What all the blocks of one file or sheet share."""

    source: str
    names: Sequence[str]
    unit: str = "line"
    # Each row names its own columns, as in JSON, so `names` may lack some.
    keyed: bool = False
    # A sheet without ratings, in a workbook that has them elsewhere.
    unrated: bool = False
    # One text a line, with no header.
    plain: bool = False

    def place(self, number: int) -> str:
        return f"{self.source}, {self.unit} {number}"


@dataclass(frozen=True)
class Block:
    """Some rows of a table. A subclass holds the text of each, for a worker to parse."""

    layout: Layout
    rows: pa.Table | pa.Array
    # The number of the line (or row, or record) at which each row begins.
    lines: Ints

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        """Return at least the columns whose names are `wanted`; by default, all."""
        return self.rows, None


ROWS_SEARCHED = 60
ROWS_COMPARED = 8
# So many rows as wide as the header are no accident of commas.
_CONVINCING_ROWS = 5
_TITLE_ROWS = 2


@dataclass(frozen=True)
class Candidate:
    """A row that may be the first of a table."""

    # Its index among the lines, or rows, of the file.
    index: int
    cells: Sequence[str]
    # The next few rows that are not blank.
    below: Sequence[Sequence[str]]
    delimiter: str = "\t"
    # A space follows each delimiter, as in prose or a table typed by hand.
    spaced: bool = False
    height: int = 1
    # A cell of this row or the next few is in quotes.
    quoted: bool = False

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def fitting(self) -> list[Sequence[str]]:
        return [row for row in self.below if len(row) == len(self.cells)]

    @property
    def fits(self) -> bool:
        return not self.below or bool(self.fitting)

    @property
    def above_numbers(self) -> bool:
        columns = (list(filter(str.strip, cells)) for cells in zip(*self.fitting, strict=True))
        return any(cells and all(map(_is_number, cells)) for cells in columns)

    @property
    def ends_a_sentence(self) -> bool:
        return " " in self.cells[-1] and self.cells[-1].rstrip().endswith((".", "!"))

    @property
    def punctuated_as_prose(self) -> bool:
        clause = any(cell.startswith(" ") and len(cell.split()) > 2 for cell in self.cells[1:])
        return self.delimiter != "\t" and (self.spaced or clause or self.ends_a_sentence)

    @property
    def regular(self) -> bool:
        return len(self.fitting) == len(self.below) >= _CONVINCING_ROWS


@dataclass(frozen=True)
class HeaderRule:
    """How a header is known: by the columns looked for, of which the first is the text."""

    roles: Sequence[Role]
    # The table may have no header.
    optional: bool = False
    # The file may be no table at all, but one text a line.
    prose: bool = False

    def known(self, cells: Sequence[str]) -> int:
        """Return how many of the columns looked for this row names."""
        count = sum(any(map(role.matches, cells)) for role in self.roles)
        return 0 if count == 1 and any(map(_is_number, cells)) else count

    def names_text(self, cells: Iterable[str]) -> bool:
        roles = self.roles if self.optional else self.roles[:1]
        return not roles or any(role.matches(cell) for cell in cells for role in roles)

    def verdict(self, row: Candidate) -> Literal["table", "prose", "either"]:
        """Judge by content alone. Prose too can have a word such as "content" between commas."""
        known = self.known(row.cells)
        if not known or len(row.cells) < 2 or 2 * len(row.fitting) < len(row.below):
            return "prose"
        identifiers = all(len(cell.split()) < 2 for cell in row.cells) and not row.ends_a_sentence
        if row.punctuated_as_prose:
            if row.above_numbers and row.regular:
                return "table"
            doubtful = row.below and (identifiers or row.regular or row.above_numbers)
            return "either" if doubtful else "prose"
        plain = identifiers or row.regular or known > 1 or row.quoted or row.delimiter != ","
        return "table" if row.above_numbers or (row.below and plain) else "either"

    def first_row(self, candidates: Iterable[Candidate]) -> Candidate:
        """Return the header; failing that, the likeliest first row of a table."""
        seen: list[Candidate] = []
        named = []
        for row in candidates:
            if self.known(row.cells) > self.optional and self._only_titles(seen, row):
                if row.filled > 1 and self.verdict(row) == "table":
                    return row
                named.append(row)
            seen.append(row)

        def rank(row: Candidate) -> tuple[bool, ...]:
            first = not any(above.filled for above in seen[: row.index])
            data = not (self.optional or first) and self.known(row.cells) > 0
            wide = row.filled > 1 and not row.spaced
            return row.filled > 0, not data, not _is_comment(row), row.fits, wide

        if named:
            return max(
                named, key=lambda r: (self.known(r.cells), r.fits, r.filled > 1, len(r.cells))
            )
        return max(seen, key=rank)

    def is_header(self, row: Candidate) -> bool:
        if not self.optional:
            return True
        numbers_below = any(_is_number(cell) for cells in row.below for cell in cells)
        named = self.known(row.cells) or not self.roles or numbers_below
        return bool(named) and not any(map(_is_number, row.cells))

    def _only_titles(self, above: list[Candidate], row: Candidate) -> bool:
        """Say whether the rows above can be dropped. Among data, a familiar word is just data."""
        written = [other for other in above if other.filled and not _is_comment(other)]
        if not written or (self.roles[0].given and self.names_text(row.cells)):
            return True
        apart, known = not above[-1].filled, self.known(row.cells)
        if row.punctuated_as_prose and not (row.above_numbers or self.optional):
            return apart and len(written) <= _TITLE_ROWS and self.verdict(row) != "prose"
        # Titles may be padded to the table's width, but they are few or fill little of it.
        alike = [other for other in written if len(row.cells) in (1, len(other.cells))]
        for other in alike:
            is_header = other.filled > 1 or 0 in map(self.roles[0].rank, other.cells)
            if is_header and self.known(other.cells) >= known:
                return False
        full = any(other.filled >= min(row.filled, len(row.cells) // 2 + 1) for other in alike)
        signs = [apart, known > 1, len(alike) <= _TITLE_ROWS, not full]
        return sum(signs) >= 2


def numbered(width: int) -> list[str]:
    """Return the names of columns that have no header."""
    return [str(number + 1) for number in range(width)]


def _is_number(cell: str) -> bool:
    return parse_number(cell) is not None


def _is_comment(row: Candidate) -> bool:
    return row.cells[0].startswith("# ")
