"""One JSON object a line, or one Python dictionary as in McAuley's older files."""

import ast
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.formats.blocks import Layout, Parsed
from negbench.io.formats.objects import objects_table, to_json
from negbench.io.lines import Lines
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import from_numpy

_SAMPLE_LINES = 200
_TYPES = {str: pa.string(), float: pa.float64(), int: pa.int64()}


@dataclass(frozen=True)
class JsonBlock:
    layout: Layout
    data: bytes
    # The first line's number, or a number for every line.
    numbers: int | Ints
    # Arrow must be told a column's type to leave the other columns unparsed.
    types: dict[str, pa.DataType]

    @property
    def rows(self) -> int:
        lines = arrow.split_lines(self.data)
        return len(lines) - pc.ascii_is_space(lines).true_count

    def parse(self, wanted: Sequence[str] | None) -> Parsed:
        objects = pc.ascii_trim_whitespace(arrow.split_lines(self.data))
        lines = self.numbers
        if isinstance(lines, int):
            lines = np.arange(lines, lines + len(objects))
        if not (kept := np.diff(arrow.offsets(objects)) > 0).all():
            objects, lines = objects.filter(from_numpy(kept)), lines[kept]
        table = self._regular(objects, wanted)
        if table is None:
            numbered = zip(objects.to_pylist(), lines, strict=True)
            loaded = [load_object(text, self.layout, line) for text, line in numbered]
            table = objects_table([values for values, _ in loaded], wanted)
            objects = arrow.strings(text for _, text in loaded)
        names = wanted or dict.fromkeys([*self.layout.names, *table.column_names])
        return Parsed(arrow.with_columns(table, list(names)), lines, objects)

    def _regular(self, objects: pa.Array, wanted: Sequence[str] | None) -> pa.Table | None:
        """None where Arrow cannot cope: mixed types, Python literals, a malformed line."""
        codes, bounds = arrow.codes(objects)
        braced = (codes[bounds[:-1]] == ord("{")) & (codes[bounds[1:] - 1] == ord("}"))
        if not len(objects) or not braced.all():
            return None
        with suppress(pa.ArrowInvalid):
            table = self._every_column() if wanted is None else self._columns(wanted)
            table.validate(full=True)
            if len(table) == len(objects):
                return table
        return None

    def _columns(self, wanted: Sequence[str]) -> pa.Table:
        return self._read([(name, self.types.get(name, pa.string())) for name in wanted], "ignore")

    def _every_column(self) -> pa.Table:
        # Arrow would take a string that looks like a date for one, and respell it.
        table = self._read([item for item in self.types.items() if item[1] == pa.string()], "infer")
        undated = [(field.name, _undated(field.type)) for field in table.schema]
        if pa.schema(undated) != table.schema:
            table = self._read(undated, "error")
        for column in table.columns:
            if column.type == pa.float64() and (pc.max(pc.abs(column)).as_py() or 0) >= 2**53:
                raise pa.ArrowInvalid("a whole number may have been rounded")
        return table

    def _read(self, fields: list[tuple[str, pa.DataType]], others: str) -> pa.Table:
        return pa.json.read_json(
            pa.BufferReader(self.data),
            pa.json.ReadOptions(use_threads=False, block_size=len(self.data) + 1),
            pa.json.ParseOptions(pa.schema(fields), unexpected_field_behavior=others),
        )


def _undated(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _undated(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def load_object(text: str, layout: Layout, line: int) -> tuple[dict[str, Any], str]:
    """The line's keys and values, and the line as JSON."""
    try:
        values = json.loads(text)
    except (ValueError, RecursionError) as error:
        try:
            values = _lenient(text)
            text = to_json(values)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            cause = str(error).replace("line 1 column", "column").partition(" (char")[0]
            raise NegbenchError(
                f"{layout.place(line)}: not valid JSON ({cause}). Mend or remove the line."
            ) from None
    if not isinstance(values, dict):
        raise NegbenchError(
            f'{layout.place(line)}: expected an object such as {{"text": "..."}}. '
            "Mend or remove it."
        )
    return values, text


def _lenient(text: str) -> Any:
    """JSON with a bare tab or a byte-order mark, or a Python literal: parsed, never run."""
    with suppress(ValueError):
        return json.loads(text.lstrip("\ufeff"), strict=False)
    return json.loads(to_json(ast.literal_eval(text)))


def sampled(layout: Layout, data: bytes, numbers: int | Ints) -> JsonBlock:
    """A block whose columns and types are those of its first lines."""
    types: dict[str, pa.DataType | None] = {}
    for index, line in enumerate(data.split(b"\n", _SAMPLE_LINES)[:-1]):
        if line.strip():
            number = numbers + index if isinstance(numbers, int) else numbers[index]
            for name, value in load_object(line.decode().strip(), layout, number)[0].items():
                if types.get(name) is None or isinstance(value, float):
                    types[name] = _TYPES.get(type(value))
    known = {name: kind for name, kind in types.items() if kind is not None}
    return JsonBlock(replace(layout, names=list(types)), data, numbers, known)


def parse_objects(objects: pa.Array, layout: Layout) -> pa.Table:
    """Every key of these objects, which have been read once already, as a column."""
    data = arrow.content(arrow.joined(objects, "\n")).to_pybytes()
    return JsonBlock(layout, data, 1, {}).parse(None).table


def json_blocks(text: Lines) -> Iterator[JsonBlock]:
    first = sampled(Layout(text.name, []), text.head, 1)
    for line, data in text.runs():
        yield replace(first, data=data, numbers=line)
