"""CSV and TSV, quoted only where a cell needs it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io import arrow
from negbench.io.spelling import as_text
from negbench.runtime.columns import from_numpy

_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_NUMBER_OR_DASHES = r"^([+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?|-+)$"


def encode(table: pa.Table, delimiter: str, escape: bool) -> pa.Buffer:
    parts: list[pa.Array | str] = []
    for column in table.columns:
        cells = arrow.filled(as_text(column))
        if escape and not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            cells = _defused(cells)
        parts += [*_quoted(cells, delimiter), delimiter]
    return arrow.content(arrow.joined(*parts[:-1], "\n"))


def header(names: Sequence[str], delimiter: str, escape: bool) -> pa.Buffer:
    return encode(pa.table([arrow.strings([name]) for name in names], names), delimiter, escape)


def _defused(cells: pa.Array) -> pa.Array:
    """With an apostrophe before each text that a spreadsheet would run."""
    codes, bounds = arrow.codes(cells)
    risky = np.diff(bounds) > 0
    risky[risky] = _STARTS_FORMULA[codes[bounds[:-1][risky]]]
    if not risky.any():
        return cells
    suspects = cells.filter(from_numpy(risky))
    risky[risky] = ~arrow.to_mask(pc.match_substring_regex(suspects, _NUMBER_OR_DASHES))
    return arrow.joined(_mark(risky, "'"), cells)


def _quoted(cells: pa.Array, delimiter: str) -> list[pa.Array]:
    codes, bounds = arrow.codes(cells)
    quotes = codes == ord('"')
    special = quotes | (codes == ord(delimiter)) | (codes == ord("\n")) | (codes == ord("\r"))
    if not special.any():
        return [cells]
    needed = np.diff(bounds) > 0
    needed[needed] = np.logical_or.reduceat(special, bounds[:-1][needed])
    mark = _mark(needed, '"')
    return [mark, pc.replace_substring(cells, '"', '""') if quotes.any() else cells, mark]


def _mark(where: np.ndarray, mark: str) -> pa.Array:
    return pc.if_else(from_numpy(where), arrow.constant(mark), arrow.constant(""))
