"""Encode a table's rows as JSON lines, CSV or TSV."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io import arrow
from negbench.runtime.columns import from_numpy

_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_NUMBER_OR_DASHES = r"^([+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?|-+)$"


def json_lines(table: pa.Table, objects: pa.Array | None = None) -> pa.Buffer:
    """Encode a table as JSON lines.

    Given `objects`, the JSON text of each input row, the columns are added to those as new keys.
    """
    parts: list[pa.Array | str] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type
        native = pa.types.is_nested(kind) or pa.types.is_decimal(kind)
        native |= pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)
        values = (column if native else arrow.as_text(column)).to_pylist()
        parts += [", ", f"{arrow.to_json(name)}: ", arrow.json_values(values)]
    if objects is None:
        return arrow.content(arrow.joined("{", *parts[1:], "}\n"))
    opened = pc.ascii_rtrim_whitespace(pc.binary_replace_slice(objects, -1, 2**31 - 1, ""))
    comma = arrow.where(np.diff(arrow.offsets(opened)) > 1, ", ")
    return arrow.content(arrow.joined(opened, comma, *parts[1:], "}\n"))


def delimited_lines(table: pa.Table, delimiter: str, escape: bool) -> pa.Buffer:
    """Encode the rows as CSV, quoting only cells that need it.

    Arrow's own writer quotes every string, labels and ids too, which breaks `cut` and `awk`.
    """
    parts: list[pa.Array | str] = []
    for column in table.columns:
        cells = arrow.filled(arrow.as_text(column))
        if escape and not pa.types.is_primitive(column.type):
            cells = _escape_formulas(cells)
        if (special := arrow.contains_any(cells, f'"\r\n{delimiter}')).any():
            quote = arrow.where(special, '"')
            parts += [quote, pc.replace_substring(cells, '"', '""'), quote, delimiter]
        else:
            parts += [cells, delimiter]
    return arrow.content(arrow.joined(*parts[:-1], "\n"))


def _escape_formulas(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would take for a formula."""
    codes, bounds = arrow.codes(cells)
    risky = np.diff(bounds) > 0
    risky[risky] = _STARTS_FORMULA[codes[bounds[:-1][risky]]]
    if not risky.any():
        return cells
    suspects = cells.filter(from_numpy(risky))
    risky[risky] = ~arrow.to_mask(pc.match_substring_regex(suspects, _NUMBER_OR_DASHES))
    return arrow.joined(arrow.where(risky, "'"), cells)
