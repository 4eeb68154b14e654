"""Parse JSON lines: with Arrow where they match the file's first lines, else one by one."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.blocks import Layout, Parsed
from negbench.io.columns import USUAL_NAMES, all_names
from negbench.io.serialising import NESTED_KEYS, to_json
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import from_numpy

Record = dict[str, Any]

_SAMPLE_LINES = 200
_PYTHON_LITERAL = re.compile(rb"\{\s*u?'")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class JsonBlock:
    layout: Layout
    # One object a row, each with its line break.
    text: pa.Array
    lines: Ints
    # The types of the file's first lines. Left to infer them, Arrow would respell dates, and give
    # every row a field for each key that any row has.
    schema: pa.Schema

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        data = memoryview(arrow.content(self.text))
        text = self.text
        if _PYTHON_LITERAL.match(data):
            text = arrow.split_lines(_from_literals(data))
        with suppress(pa.ArrowException):
            return self._regular(text, wanted)
        records, objects = (
            zip(*self._load(text, self.lines), strict=True) if len(text) else ((), ())
        )
        if wanted is None:
            names = all_names([self.layout.names, *_unique(map(tuple, records))])
        else:
            names = list(filter(wanted, _unique(chain(self.layout.names, *records))))
        return Parsed(_table(records, names), arrow.strings(objects))

    def _regular(self, text: pa.Array, wanted: Callable[[str], bool] | None) -> Parsed:
        """Parse with Arrow, which raises at a new key, a new type or a malformed line."""
        known = dict(zip(self.schema.names, self.schema.types, strict=True))
        if wanted is None:
            names = all_names([known, self.layout.names])
        else:
            names = list(filter(wanted, _unique([*self.layout.names, *USUAL_NAMES])))
        fields = [(name, known.get(name, pa.null())) for name in names]
        table = _read(arrow.content(text), fields, "ignore" if wanted else "error")
        objects = pc.ascii_trim_whitespace(text)
        if len(table) != len(text) or pc.ends_with(objects, "}").false_count:
            raise pa.ArrowInvalid("not one object a line")
        if wanted is not None:
            table = table.select([name for name in names if name in self.layout.names])
            # A row that lacks a value may have it under a new key.
            for column in (column for column in table.columns if column.null_count):
                lacking = arrow.to_mask(column.is_null())
                rows = self._load(text.filter(from_numpy(lacking)), self.lines[lacking])
                if any(wanted(key) and key not in known for row, _ in rows for key in row):
                    raise pa.ArrowInvalid("a new key")
        return Parsed(table, objects)

    def _load(self, text: pa.Array, lines: Ints) -> Iterator[tuple[Record, str]]:
        """Yield each line's keys and values, and the line as JSON."""
        for line, number in zip(text.to_pylist(), lines, strict=True):
            line = line.strip().lstrip("\ufeff")
            try:
                if _PYTHON_LITERAL.match(line[:9].encode()):
                    line = bytes(_from_literals(line.encode())).decode()
                record = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                raise NegbenchError(
                    f"{self.layout.place(number)}: not valid JSON "
                    f"({getattr(error, 'msg', error)}). Mend or remove the line."
                ) from None
            if not isinstance(record, dict):
                raise NegbenchError(
                    f'{self.layout.place(number)}: expected an object such as {{"text": "..."}}. '
                    "Mend or remove it."
                )
            yield record, line


def json_blocks(
    layout: Layout, head: bytes, runs: Iterable[tuple[int | Ints, bytes]]
) -> Iterator[JsonBlock]:
    """Yield a block for each run of lines, given the number of its first line or of each line."""
    first = None
    for numbers, data in runs:
        if first is None:
            first = _sampled(JsonBlock(layout, *_objects(head or data, numbers), pa.schema([])))
        text, lines = _objects(data, numbers)
        yield replace(first, text=text, lines=lines)


def _objects(data: bytes, numbers: int | Ints) -> tuple[pa.Array, Ints]:
    text = arrow.split_lines(data)
    lines = np.arange(len(text)) + numbers if isinstance(numbers, int) else numbers
    kept = ~arrow.is_blank(text)
    return (text, lines) if kept.all() else (text.filter(from_numpy(kept)), lines[kept])


def _sampled(head: JsonBlock) -> JsonBlock:
    """Return the block with the names and types of its first lines."""
    rows = head._load(head.text[:_SAMPLE_LINES], head.lines[:_SAMPLE_LINES])
    records = [record for record, _ in rows]
    table = _table(records, _unique(chain(*records)))
    layout = replace(head.layout, names=table.column_names, keyed=True)
    return replace(head, layout=layout, schema=table.schema)


def _from_literals(data: bytes | memoryview) -> memoryview:
    from negbench.io import literals  # Imports numba.

    return literals.to_json(data)


def _unique(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


def _read(data: Any, fields: Sequence[tuple[str, pa.DataType]], others: str) -> pa.Table:
    table = pa.json.read_json(
        pa.BufferReader(data),
        pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        pa.json.ParseOptions(pa.schema(fields), unexpected_field_behavior=others),
    )
    table.validate(full=True)
    for column in table.columns:
        if column.type == pa.float64() and (pc.max(pc.abs(column)).as_py() or 0) >= 2**53:
            raise pa.ArrowInvalid("a whole number may have been rounded")
    return table


def _table(records: Sequence[Record], names: Sequence[str]) -> pa.Table:
    columns = [_column([record.get(name) for record in records]) for name in names]
    return pa.table(columns, [_text(name) for name in names])


def _column(values: list[Any]) -> pa.Array | pa.ChunkedArray:
    """Return the values in the Arrow type that holds them all exactly; failing that, as text."""
    if values and not any(isinstance(value, str) for value in values):
        data = (to_json([{"": value} for value in values]) + "\n").encode()
        if len(set(re.findall(rb'"[^"]*+": ', data))) <= NESTED_KEYS:
            with suppress(pa.ArrowException):
                inferred = _read(b'{"": %s}' % data, [], "infer")
                if "timestamp" in str(inferred.schema.types[0]):
                    inferred = _read(
                        b'{"": %s}' % data, [("", _undated(inferred[0].type))], "error"
                    )
                column = inferred[0].chunk(0).values.field(0)
                if "double" not in str(column.type) or not re.search(rb"[^.\d]\d{16}", data):
                    return column
    present = np.array([value is not None for value in values], bool)
    return arrow.null_unless(from_numpy(present), arrow.strings(map(_text, values)))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        return to_json(value)
    # A tool that cuts an emoji in two leaves half of a surrogate pair, which UTF-8 cannot hold.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _undated(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _undated(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind
