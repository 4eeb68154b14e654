"""Parse JSON lines: with Arrow, or one by one where the rows are too irregular for it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from negbench.errors import NegbenchError
from negbench.io import arrow, literals
from negbench.io.columns import USUAL_NAMES, all_names
from negbench.io.layout import Layout, Parsed
from negbench.io.serialising import NESTED_KEYS, to_json
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import from_numpy

Types = dict[str, pa.DataType]

_SAMPLE_LINES = 200
_PYTHON_LITERAL = re.compile(rb"\{\s*u?'")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class JsonBlock:
    layout: Layout
    # One object a row, each with its line break.
    text: pa.Array
    lines: Ints
    # Those of the file's first lines. Arrow must be told them to leave other columns unparsed.
    types: Types = field(default_factory=dict)

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        data, text = memoryview(arrow.content(self.text)), self.text
        if _PYTHON_LITERAL.match(data):
            text = arrow.split_lines(literals.to_json(data))
        with suppress(pa.ArrowException, UnicodeError):
            table = self._some_columns(text, wanted) if wanted else self._all_columns(text)
            objects = pc.ascii_trim_whitespace(text)
            if len(table) == len(text) and not pc.ends_with(objects, "}").false_count:
                return Parsed(table, objects)
        loaded = list(self._load(text, self.lines))
        keys = [self.layout.names, *(record for record, _ in loaded)]
        names = list(filter(wanted, dict.fromkeys(chain(*keys)))) if wanted else all_names(keys)
        columns = [_column([record.get(name) for record, _ in loaded]) for name in names]
        table = pa.table(columns, list(map(_text, names)))
        return Parsed(table, arrow.strings(line for _, line in loaded))

    def _all_columns(self, text: pa.Array) -> pa.Table:
        strings = {name: kind for name, kind in self.types.items() if kind == pa.string()}
        table = _infer(arrow.content(text), strings)
        return arrow.with_columns(table, all_names([self.layout.names, table.column_names]))

    def _some_columns(self, text: pa.Array, wanted: Callable[[str], bool]) -> pa.Table:
        """Parse the wanted columns of the first lines, and raise where a row brings another."""
        names = filter(wanted, [*self.layout.names, *USUAL_NAMES])
        types = {name: self.types.get(name, pa.null()) for name in names}
        table = _read(arrow.content(text), types, "ignore")
        table = table.select([name for name in types if name in self.types])
        for column in table.columns:
            if column.null_count and len(table) == len(text):
                lacking = arrow.to_mask(column.is_null())
                rows = self._load(text.filter(from_numpy(lacking)), self.lines[lacking])
                if any(key not in self.types and wanted(key) for row, _ in rows for key in row):
                    raise pa.ArrowInvalid("the value may be under a new key")
        return table

    def _load(self, text: pa.Array, lines: Ints) -> Iterator[tuple[dict[str, Any], str]]:
        """Yield each line's keys and values, and the line as JSON."""
        for line, number in zip(text.to_pylist(), lines, strict=True):
            try:
                record, line = _decode(line.strip().lstrip("\ufeff"))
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
    types = None
    for numbers, data in runs:
        if types is None:
            text, lines = _objects(head or data, numbers)
            sample = JsonBlock(layout, text[:_SAMPLE_LINES], lines[:_SAMPLE_LINES]).parse().table
            types = dict(zip(sample.column_names, sample.schema.types, strict=True))
            layout = replace(layout, names=list(types), keyed=True)
        yield JsonBlock(layout, *_objects(data, numbers), types)


def _objects(data: bytes, numbers: int | Ints) -> tuple[pa.Array, Ints]:
    text = arrow.split_lines(data)
    lines = np.arange(len(text)) + numbers if isinstance(numbers, int) else numbers
    kept = ~arrow.is_blank(text)
    return (text, lines) if kept.all() else (text.filter(from_numpy(kept)), lines[kept])


def _decode(line: str) -> tuple[Any, str]:
    try:
        return _DECODER.decode(line), line
    except ValueError:
        line = str(literals.to_json(line.encode()), "utf-8")
        return _DECODER.decode(line), line


def _read(data: Any, types: Types, others: str) -> pa.Table:
    table = pa.json.read_json(
        pa.BufferReader(data),
        pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        pa.json.ParseOptions(pa.schema(types), unexpected_field_behavior=others),
    )
    table.validate(full=True)
    if any(_may_be_rounded(chunk) for column in table.columns for chunk in column.chunks):
        raise pa.ArrowInvalid("a whole number may have been rounded")
    return table


def _infer(data: Any, types: Types) -> pa.Table:
    """Parse every key, unless they are so many that a field for each in every row is too much."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    first, second = (codes.take(quotes[1:] + step, mode="clip") for step in (1, 2))
    keys = np.flatnonzero((first == ord(":")) | ((first == ord(" ")) & (second == ord(":"))))
    if len(arrow.cut(data, quotes).take(from_numpy(keys)).unique()) > len(types) + NESTED_KEYS:
        raise pa.ArrowInvalid("too many distinct keys")
    table = _read(data, types, "infer")
    # Arrow takes a string that looks like a date for one, and would respell it.
    undated = {column.name: _undated(column.type) for column in table.schema}
    return table if pa.schema(undated) == table.schema else _read(data, undated, "error")


def _may_be_rounded(array: pa.Array) -> bool:
    if pa.types.is_struct(array.type):
        return any(map(_may_be_rounded, array.flatten()))
    if pa.types.is_list(array.type):
        return _may_be_rounded(array.values)
    return array.type == pa.float64() and (pc.max(pc.abs(array)).as_py() or 0) >= 2**53


def _undated(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([(member.name, _undated(member.type)) for member in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _column(values: list[Any]) -> pa.Array:
    """Return the values in the Arrow type that holds them all exactly; failing that, as text."""
    if values and not any(isinstance(value, str) for value in values):
        with suppress(pa.ArrowException, UnicodeError):
            line = to_json({"rows": [{"value": value} for value in values]})
            return _infer(line.encode(), {})[0].chunk(0).values.field(0)
    present = from_numpy(np.array([value is not None for value in values], bool))
    return arrow.null_unless(present, arrow.strings(map(_text, values)))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        return to_json(value)
    # A tool that cuts an emoji in two leaves half of a surrogate pair, which UTF-8 cannot hold.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
