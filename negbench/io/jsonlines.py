"""Read JSON lines with Arrow."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from shlex import quote
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from negbench.errors import NegbenchError
from negbench.io import arrow, literals
from negbench.io.advice import ambiguous_column
from negbench.io.columns import USUAL_NAMES, Role, all_names
from negbench.io.header import HeaderRule
from negbench.io.layout import Block, Layout, Parsed
from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import from_numpy

Types = dict[str, pa.DataType]

_SAMPLE_LINES = 200
_PYTHON_LITERAL = re.compile(rb"\{\s*u?'")
_WORDS = re.compile(r"(?!https?://\S+$).*?[^\W\d_]", re.DOTALL)
DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class JsonBlock(Block):
    """Lines of JSON, one object each. Arrow parses them, or Python does if their types vary."""

    # The keys' types in the file's first lines, which Arrow needs in order to skip other keys.
    types: Types = field(default_factory=dict)
    # The keys that stand beside a text in the file's first lines.
    beside_text: frozenset[str] = frozenset()

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        data, text = memoryview(arrow.content(self.rows)), self.rows
        if _PYTHON_LITERAL.match(data):
            text = arrow.split_lines(literals.to_json(data))
        with suppress(pa.ArrowException, UnicodeError):
            table = self._some_columns(text, wanted) if wanted else self._all_columns(text)
            objects = pc.ascii_trim_whitespace(text)
            if len(table) == len(text) and not pc.ends_with(objects, "}").false_count:
                return table, objects
        loaded = list(self.load(np.ones(len(text), bool)))
        keys = [self.layout.names, *(record for record, _, _ in loaded)]
        names = list(filter(wanted, dict.fromkeys(chain(*keys)))) if wanted else all_names(keys)
        columns = [_column([record.get(name) for record, _, _ in loaded]) for name in names]
        table = pa.table(columns, list(map(_text, names)))
        return table, arrow.strings(line for _, line, _ in loaded)

    def refuse_moved_text(self, role: Role, names: list[str], empty: Mask) -> None:
        """Raise an error if a JSON row looks empty only because its text is under another key.

        `names` are the expected text keys, and `empty` marks the rows with no text under them. Such
        a row is refused if a text key is nested in it, or if it has words under a key that no row
        with a text has. So a row with only a `summary` is accepted if other rows have one too.
        """
        usual, others = set(self.beside_text), self.load(~empty)
        for record, _, place in self.load(empty):
            for key, value in record.items() if record.keys().isdisjoint(names) else ():
                found = [inner for inner, text in _strings(key, value) if _WORDS.match(text)]
                while found and key not in usual and (other := next(others, None)):
                    usual.update(other[0])
                if not found or (key in usual and not any(map(role.matches, found))):
                    continue
                if isinstance(value, str):
                    raise ambiguous_column(role, [*role.best(self.layout.names), key], place)
                raise NegbenchError(
                    f"{place}: there is no '{names[0]}', but '{key}' may hold the text. Move it; "
                    f"or, if such rows are empty reviews, give --text-column {quote(names[0])}"
                )

    def refuse_nested_text(self, names: list[str], texts: pa.Array) -> None:
        """Raise an error if a row holds a list or an object under one of the text keys `names`.

        `texts` holds each row's text as read, in which such a value appears as JSON.
        """
        bracketed = pc.or_(pc.starts_with(texts, "["), pc.starts_with(texts, "{"))
        for record, _, place in self.load(arrow.to_mask(bracketed)):
            if nested := [name for name in names if isinstance(record.get(name), dict | list)]:
                raise NegbenchError(
                    f"{place}: '{nested[0]}' holds a list or an object, not text. Mend the row."
                )

    def _all_columns(self, text: pa.Array) -> pa.Table:
        strings = {name: kind for name, kind in self.types.items() if kind == pa.string()}
        table = _infer(arrow.content(text), strings)
        return arrow.with_columns(table, all_names([self.layout.names, table.column_names]))

    def _some_columns(self, text: pa.Array, wanted: Callable[[str], bool]) -> pa.Table:
        """Parse just the wanted keys. Raise if a row has one that the file's first lines lack."""
        names = filter(wanted, [*self.layout.names, *USUAL_NAMES])
        types = {name: self.types.get(name, pa.null()) for name in names}
        table = _read(arrow.content(text), types, "ignore")
        table = table.select([name for name in types if name in self.types])
        for column in table.columns:
            if column.null_count and len(table) == len(text):
                rows = self.load(arrow.to_mask(column.is_null()))
                if any(key not in self.types and wanted(key) for row, *_ in rows for key in row):
                    raise pa.ArrowInvalid("the value may be under a new key")
        return table

    def load(self, chosen: Mask) -> Iterator[tuple[dict[str, Any], str, str]]:
        """Parse the chosen rows in Python, yielding (dict, JSON text, "FILE, line N") for each."""
        lines = self.rows.filter(from_numpy(chosen)).to_pylist()
        for line, place in zip(lines, map(self.layout.place, self.lines[chosen]), strict=True):
            try:
                record, line = _decode(line.strip().lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                raise NegbenchError(
                    f"{place}: not valid JSON ({getattr(error, 'msg', error)}). Mend or remove it."
                ) from None
            if not isinstance(record, dict):
                raise NegbenchError(
                    f'{place}: expected an object such as {{"text": "..."}}. Mend or remove it.'
                )
            yield record, line, place


def _strings(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each string in a value, at any depth, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((key, item) for item in value)
        for inner, item in items:
            yield from _strings(inner, item)


def json_blocks(
    layout: Layout, rule: HeaderRule, head: bytes, runs: Iterable[tuple[int | Ints, bytes]]
) -> Iterator[JsonBlock]:
    """Wrap chunks of JSON lines as blocks, with column types inferred from the first lines.

    Each of `runs` is (the number of its first line or of every line, its bytes).
    """
    types = None
    for numbers, data in runs:
        if types is None:
            text, lines = _objects(head or data, numbers)
            sample = JsonBlock(layout, text[:_SAMPLE_LINES], lines[:_SAMPLE_LINES])
            schema = sample.parse()[0].schema
            types = dict(zip(schema.names, schema.types, strict=True))
            layout = replace(layout, names=schema.names, keyed=True)
            text_keys = set(rule.roles[0].best(types) if rule.roles else ())
            rows = (row for row, *_ in sample.load(np.ones(len(sample.lines), bool)))
            beside_text = frozenset(key for row in rows if text_keys & set(row) for key in row)
        yield JsonBlock(layout, *_objects(data, numbers), types, beside_text)


def _objects(data: bytes, numbers: int | Ints) -> tuple[pa.Array, Ints]:
    text = arrow.split_lines(data)
    lines = np.arange(len(text)) + numbers if isinstance(numbers, int) else numbers
    kept = ~arrow.is_blank(text)
    return (text, lines) if kept.all() else (text.filter(from_numpy(kept)), lines[kept])


def _decode(line: str) -> tuple[Any, str]:
    """Return the value in a line of JSON or a Python literal, and the line as JSON."""
    try:
        return DECODER.decode(line), line
    except ValueError:
        line = str(literals.to_json(line.encode()), "utf-8")
        return DECODER.decode(line), line


def _read(data: Any, types: Types, others: str) -> pa.Table:
    """Parse JSON lines with Arrow, giving the keys in `types` those types.

    `others` says what to do with any other key: "ignore", "infer" or "error".
    """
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
    """Parse JSON lines, inferring the types not given. Raise if there are too many keys."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    first, second = (codes.take(quotes[1:] + step, mode="clip") for step in (1, 2))
    keys = np.flatnonzero((first == ord(":")) | ((first == ord(" ")) & (second == ord(":"))))
    distinct_keys = arrow.cut(data, quotes).take(from_numpy(keys)).unique()
    if len(distinct_keys) > len(types) + arrow.NESTED_KEYS:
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
    """Return the type with strings in place of timestamps, at any depth."""
    if pa.types.is_struct(kind):
        return pa.struct([(member.name, _undated(member.type)) for member in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _column(values: list[Any]) -> pa.Array:
    """Return the values in the Arrow type that holds them all exactly; failing that, as text."""
    if values and not any(isinstance(value, str) for value in values):
        with suppress(pa.ArrowException, UnicodeError):
            line = arrow.to_json({"rows": [{"value": value} for value in values]})
            return _infer(line.encode(), {})[0].chunk(0).values.field(0)
    present = from_numpy(np.array([value is not None for value in values], bool))
    return arrow.null_unless(present, arrow.strings(map(_text, values)))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        return arrow.to_json(value)
    # A tool that cuts an emoji in two leaves half of a surrogate pair, which UTF-8 cannot hold.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
