"""Figures with their intervals and tests, as cells of a row of results."""

import math
from collections.abc import Sequence

from negbench.stats.paired import Difference, Interval, holm
from negbench.stats.rows import Row

UNDEFINED = Difference(math.nan, math.nan, math.nan, math.nan)


def cells(name: str, figures: Interval | Difference) -> Row:
    ends = ("", "_low", "_high", "_p")
    return {name + end: float(value) for end, value in zip(ends, figures, strict=False)}


def correct_for_family(rows: Sequence[Row], column: str) -> None:
    """Holm's correction, over the rows that have a p-value in this column."""
    tested = [row for row in rows if not math.isnan(row[column])]
    for row, p in zip(tested, holm([row[column] for row in tested]), strict=True):
        row[column] = float(p)
