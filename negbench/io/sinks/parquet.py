"""Parquet, whose one schema is known only once every row has been seen."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from negbench.io import limits
from negbench.io.arrow import with_columns
from negbench.io.columns import distinct
from negbench.io.spelling import as_text

_ROW_GROUP_BYTES = 32 * limits.MEGABYTE


def encode(table: pa.Table) -> pa.Buffer:
    """The table in Arrow's own format, to wait in a scratch file."""
    columns = [as_text(c) if _has_empty_struct(c.type) else c for c in table.columns]
    table = pa.table(columns, distinct(table.column_names))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def write(pieces: Callable[[], Iterable[bytes]], names: list[str], sink: IO[bytes]) -> None:
    def tables() -> Iterator[pa.Table]:
        return (with_columns(pa.ipc.open_stream(piece).read_all(), names) for piece in pieces())

    schema = _common_schema(tables)
    with pq.ParquetWriter(sink, schema) as writer:
        group: list[pa.Table] = []
        for table in tables():
            columns = [_converted(table[field.name], field.type) for field in schema]
            group.append(pa.table(columns, schema=schema))
            if sum(part.nbytes for part in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group = []
        if group:
            writer.write_table(pa.concat_tables(group))


def _common_schema(tables: Callable[[], Iterator[pa.Table]]) -> pa.Schema:
    """For each column the type that holds all its values exactly; failing that, text."""
    schemas = list(dict.fromkeys(table.schema for table in tables()))
    types = dict.fromkeys(schemas[0].names, pa.string())
    for name in types:
        with suppress(pa.ArrowException):
            alone = [pa.schema([schema.field(name)]) for schema in schemas]
            types[name] = pa.unify_schemas(alone, promote_options="permissive").types[0]
    for table in tables() if len(schemas) > 1 else ():
        for name, kind in types.items():
            try:
                _converted(table[name], kind)
            except pa.ArrowException:
                types[name] = pa.string()
    return pa.schema(types)


def _converted(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if column.type == kind:
        return column
    converted = as_text(column) if kind == pa.string() else column.cast(kind)
    converted.validate()  # Arrow's cast of a list of nulls can lose some of them.
    return converted


def _has_empty_struct(kind: pa.DataType) -> bool:
    """Parquet cannot store `{}`."""
    inner = (kind.field(number).type for number in range(kind.num_fields))
    return (pa.types.is_struct(kind) and not kind.num_fields) or any(map(_has_empty_struct, inner))
