"""Small operations on string columns that, unlike pyarrow's own, never import pandas."""

import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import from_numpy, from_strings, to_numpy


def strings(values: Iterable[str]) -> pa.Array:
    return from_strings(list(values)).cast(pa.string())


def split_lines(data: bytes | memoryview) -> pa.Array:
    """Return the lines of `data`, each with its line break, without a copy."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return cut(data, np.concatenate([[0], ends]))


def cut(data: bytes | memoryview, bounds: Ints) -> pa.Array:
    """Return the strings between consecutive bounds, without a copy."""
    buffers = [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), max(len(bounds) - 1, 0), buffers)


@lru_cache(maxsize=1024)
def constant(text: str) -> pa.Scalar:
    return strings([text])[0]


def joined(*parts: pa.Array | str) -> pa.Array:
    """Concatenate the parts row by row; null where any part is null."""
    arrays = (constant(part) if isinstance(part, str) else part for part in parts)
    return pc.binary_join_element_wise(*arrays, constant(""))


def where(condition: Mask, text: str) -> pa.Array:
    """Return `text` where the condition holds, and an empty string elsewhere."""
    return pc.if_else(from_numpy(condition), constant(text), constant(""))


def null_unless(condition: pa.Array, text: pa.Array) -> pa.Array:
    return pc.if_else(condition, text, pa.nulls(1, pa.string())[0])


def filled(array: pa.Array) -> pa.Array:
    return pc.coalesce(array, constant("")) if array.null_count else array


def to_mask(array: pa.Array) -> Mask:
    """Convert a boolean array that has no nulls."""
    return to_numpy(array.cast(pa.uint8())) != 0


def offsets(array: pa.Array) -> Ints:
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def content(array: pa.Array) -> pa.Buffer:
    """Return the bytes of all of a string array's values, one after another."""
    if not len(array) or array.buffers()[2] is None:
        return pa.py_buffer(b"")
    bounds = offsets(array)
    return array.buffers()[2][int(bounds[0]) : int(bounds[-1])]


def codes(array: pa.Array) -> tuple[np.ndarray, Ints]:
    """Return the same bytes as numbers, and the offset of each value among them."""
    bounds = offsets(array)
    return np.frombuffer(content(array), np.uint8), bounds - bounds[0]


def count_bytes(array: pa.Array, characters: str) -> Ints:
    """Return how many of these ASCII characters each string holds."""
    data, bounds = codes(array)
    found = reduce(operator.ior, (data == code for code in characters.encode()))
    return np.diff(np.searchsorted(np.flatnonzero(found), bounds))


def is_blank(array: pa.Array) -> Mask:
    """Say which strings are empty or only white space. The array has no nulls."""
    return to_mask(pc.utf8_is_space(array)) | (np.diff(offsets(array)) == 0)


def with_columns(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Return just these columns, in this order; null where the table lacks one."""
    present = dict(zip(table.column_names, table.columns, strict=True))
    return pa.table([present.get(name, pa.nulls(len(table))) for name in names], list(names))


def without_views(table: pa.Table) -> pa.Table:
    """Return the table with plain strings for string views, which Arrow's `take` may refuse."""
    types = [pa.large_string() if kind == pa.string_view() else kind for kind in table.schema.types]
    return table.cast(pa.schema(list(zip(table.column_names, types, strict=True))))
