"""Columns of any type spelled as text or as JSON, a whole column at a time."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io import arrow
from negbench.runtime.columns import from_numpy, single


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Strings as they are, nested values as JSON, anything else as it prints; nulls stay."""
    array = _plain(single(column))
    if pa.types.is_nested(array.type):
        return as_json(array, sparse=True)
    if pa.types.is_floating(array.type):
        text = array.cast(pa.string())
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        text = pc.if_else(whole, arrow.joined(text, ".0"), text)
        return _null_unless(pc.invert(pc.is_nan(array)), text)
    try:
        return array.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Bytes that are not text, mostly.
        values = arrow.strings(
            value.hex() if isinstance(value, bytes) else str(value) for value in array.to_pylist()
        )
        return _null_unless(array.is_valid(), values)


def as_json(column: pa.Array | pa.ChunkedArray, sparse: bool = False) -> pa.Array:
    """Each value as JSON; nulls stay.

    A struct has every key that any row has; `sparse` leaves out those that are null in a row.
    """
    array = _plain(single(column))
    kind = array.type
    if pa.types.is_struct(kind):
        return _null_unless(array.is_valid(), _objects(array, sparse))
    if pa.types.is_nested(kind):
        return _null_unless(array.is_valid(), _lists(array, sparse))
    text = as_text(array)
    if pa.types.is_floating(kind):
        return _null_unless(pc.is_finite(array), text)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return text
    return arrow.joined('"', _escaped(text), '"')


def json_members(table: pa.Table) -> list[pa.Array | str]:
    """The parts that, joined, make `, "name": value` for each column in turn."""
    parts: list[pa.Array | str] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        parts += [_key(name), arrow.filled(as_json(column), "null")]
    return parts


def _key(name: str) -> str:
    return f", {json.dumps(name, ensure_ascii=False)}: "


def _plain(array: pa.Array) -> pa.Array:
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def _null_unless(condition: pa.Array, text: pa.Array) -> pa.Array:
    return pc.if_else(condition, text, pa.nulls(1, pa.string())[0])


def _escaped(text: pa.Array) -> pa.Array:
    codes, _ = arrow.codes(text)
    present = np.unique(codes[(codes < 32) | (codes == ord('"')) | (codes == ord("\\"))])
    # The backslash has the highest code, and must go first.
    for character in map(chr, present[::-1]):
        text = pc.replace_substring(text, character, json.dumps(character)[1:-1])
    return text


def _objects(array: pa.StructArray, sparse: bool) -> pa.Array:
    members = []
    for field, column in zip(array.type, array.flatten(), strict=True):
        values = as_json(column, sparse)
        member = arrow.joined(_key(field.name), values if sparse else arrow.filled(values, "null"))
        members.append(arrow.filled(member))
    body = arrow.joined(pa.repeat(arrow.constant(""), len(array)), *members)
    return arrow.joined("{", pc.utf8_replace_slice(body, 0, 2, ""), "}")


def _lists(array: pa.Array, sparse: bool) -> pa.Array:
    if pa.types.is_map(array.type):
        array = array.cast(pa.list_(array.type.field(0).type))
    elif not pa.types.is_list(array.type):
        array = array.cast(pa.list_(array.type.value_type))
    bounds = from_numpy(arrow.offsets(array))
    items = pa.ListArray.from_arrays(bounds, arrow.filled(as_json(array.values, sparse), "null"))
    return arrow.joined("[", pc.binary_join(items, arrow.constant(", ")), "]")
