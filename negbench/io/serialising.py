"""Serialise Arrow tables as CSV, JSON lines and Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io import arrow
from negbench.runtime.columns import from_numpy, single

# Objects with more distinct keys than this are kept as JSON text, since a struct stores every key
# for every row.
NESTED_KEYS = 200

_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_NUMBER_OR_DASHES = r"^([+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?|-+)$"
_ROW_GROUP_BYTES = 32 << 20
_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


def to_json(value: Any) -> str:
    # Half of a surrogate pair can only be written as an escape.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return strings as they are, nested values as JSON, the rest as it prints. Nulls stay."""
    array = single(column)
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    if pa.types.is_nested(array.type):
        values = array.to_pylist()
        text = _json_values(_without_nulls(values) if "struct" in str(array.type) else values)
        return arrow.null_unless(array.is_valid(), text)
    if pa.types.is_floating(array.type):
        text = array.cast(pa.string())
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        text = pc.if_else(whole, arrow.joined(text, ".0"), text)
        return arrow.null_unless(pc.invert(pc.is_nan(array)), text)
    try:
        return array.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Mostly bytes that are not text.
        values = [v.hex() if isinstance(v, bytes) else str(v) for v in array.to_pylist()]
        return arrow.null_unless(array.is_valid(), arrow.strings(values))


def _without_nulls(value: Any) -> Any:
    """Drop null members: a struct has every key that any of its rows has."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _json_values(values: list[Any]) -> pa.Array:
    return pc.ascii_rtrim(arrow.split_lines(_ENCODER.encode_lines(values)), "\n")


def json_lines(table: pa.Table, objects: pa.Array | None = None) -> pa.Buffer:
    """Return a JSON object for each row. Given `objects`, add the columns to them as new keys."""
    parts: list[pa.Array | str] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type
        native = pa.types.is_nested(kind) or pa.types.is_decimal(kind)
        native |= pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)
        values = (column if native else as_text(column)).to_pylist()
        parts += [", ", f"{to_json(name)}: ", _json_values(values)]
    if objects is None:
        return arrow.content(arrow.joined("{", *parts[1:], "}\n"))
    opened = pc.ascii_rtrim_whitespace(pc.binary_replace_slice(objects, -1, 2**31 - 1, ""))
    comma = arrow.where(np.diff(arrow.offsets(opened)) > 1, ", ")
    return arrow.content(arrow.joined(opened, comma, *parts[1:], "}\n"))


def delimited_lines(table: pa.Table, delimiter: str, escape: bool) -> pa.Buffer:
    """Return the rows as CSV. Arrow's own writer would quote every text, which breaks `cut`."""
    parts: list[pa.Array | str] = []
    for column in table.columns:
        cells = arrow.filled(as_text(column))
        if escape and not pa.types.is_primitive(column.type):
            cells = _escape_formulas(cells)
        if (special := arrow.count_bytes(cells, f'"\r\n{delimiter}') > 0).any():
            quote = arrow.where(special, '"')
            parts += [quote, pc.replace_substring(cells, '"', '""'), quote, delimiter]
        else:
            parts += [cells, delimiter]
    return arrow.content(arrow.joined(*parts[:-1], "\n"))


def _escape_formulas(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would run."""
    codes, bounds = arrow.codes(cells)
    risky = np.diff(bounds) > 0
    risky[risky] = _STARTS_FORMULA[codes[bounds[:-1][risky]]]
    if not risky.any():
        return cells
    suspects = cells.filter(from_numpy(risky))
    risky[risky] = ~arrow.to_mask(pc.match_substring_regex(suspects, _NUMBER_OR_DASHES))
    return arrow.joined(arrow.where(risky, "'"), cells)


def write_parquet(
    tables: Callable[[], Iterable[pa.Table]], names: list[str], sink: IO[bytes]
) -> None:
    """Write the tables as one file. They are read once for the schema, then for their rows."""
    import pyarrow.parquet as pq

    group: list[pa.Table] = []
    schema = common_schema(tables, names)
    with pq.ParquetWriter(sink, schema) as writer:
        for table in conformed(tables(), schema):
            group.append(table)
            if sum(part.nbytes for part in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group = []
        if group:
            writer.write_table(pa.concat_tables(group))


def common_schema(tables: Callable[[], Iterable[pa.Table]], names: Sequence[str]) -> pa.Schema:
    """Return for each column the type that holds all its values exactly; failing that, text."""
    schemas = list(dict.fromkeys(arrow.with_columns(table, names).schema for table in tables()))
    types = dict.fromkeys(names, pa.string())
    for name in names:
        with suppress(pa.ArrowException):
            alone = [pa.schema([schema.field(name)]) for schema in schemas]
            kind = pa.unify_schemas(alone, promote_options="permissive").types[0]
            # Parquet cannot store an empty struct.
            storable = "struct<>" not in str(kind) and str(kind).count(": ") <= NESTED_KEYS
            types[name] = kind if storable else pa.string()
    for table in tables() if len(schemas) > 1 else ():
        for name in table.column_names:
            try:
                _cast(table[name], types[name])
            except pa.ArrowException:
                types[name] = pa.string()
    return pa.schema(types)


def conformed(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[pa.Table]:
    """Yield each table with the columns and types of the schema."""
    for table in tables:
        columns = arrow.with_columns(table, schema.names).columns
        yield pa.table(list(map(_cast, columns, schema.types)), schema=schema)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if column.type == kind:
        return column
    converted = as_text(column) if kind == pa.string() else column.cast(kind)
    converted.validate()  # Arrow's cast of a list of nulls can lose some of them.
    return converted
