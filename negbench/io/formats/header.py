"""Finding a table's first row below any title, and whether that row names the columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from negbench.io.columns import plain_name
from negbench.io.numerals import parse_number

ROWS_SEARCHED = 60
ROWS_COMPARED = 3


class Candidate(NamedTuple):
    cells: Sequence[str]
    # The next few rows that are not blank.
    below: Sequence[Sequence[str]]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def fits(self) -> bool:
        return not self.below or any(len(row) == len(self.cells) for row in self.below)


@dataclass(frozen=True)
class HeaderRule:
    # For each column looked for, its usual names as `plain_name` gives them.
    roles: Sequence[frozenset[str]]
    # The table may have no header.
    optional: bool = False
    # The file may be no table at all, but one text a line.
    prose: bool = False
    # The user gave the name, so it marks the header wherever it stands.
    given: bool = False

    def known(self, cells: Sequence[str]) -> int:
        """How many of the columns looked for this row names."""
        names = {plain_name(cell[:200]) for cell in cells}
        count = sum(not names.isdisjoint(role) for role in self.roles)
        return 0 if count == 1 and _has_number(cells) else count

    def first_row(self, candidates: Iterable[Candidate]) -> int:
        ranks: list[tuple[bool, ...]] = []
        full_widths: set[int] = set()
        for row in candidates:
            known = self.known(row.cells)
            # Below a full row of the same table, one familiar word is data.
            in_table = len(row.cells) in full_widths and not self.given
            named = known > 0 and not self.optional and not in_table
            titled = any(self.known(cells) > 1 for cells in row.below)
            if row.fits and (known > 1 or (named and row.filled > 1 and not titled)):
                return len(ranks)
            comment = row.cells[0].startswith("# ")
            wide = row.filled > 1
            ranks.append(
                (row.filled > 0, known > 1, not comment, named and row.fits, row.fits, wide)
            )
            if not row.filled:
                full_widths.clear()
            elif row.filled == len(row.cells) and (wide or known):
                full_widths.add(row.filled)
        return ranks.index(max(ranks))

    def is_header(self, row: Candidate) -> bool:
        if not self.optional:
            return True
        named = self.known(row.cells) or not self.roles or any(map(_has_number, row.below))
        return bool(named) and not _has_number(row.cells)


def numbered(width: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number + 1) for number in range(width)]


def _has_number(cells: Sequence[str]) -> bool:
    return any(parse_number(cell) is not None for cell in cells)
