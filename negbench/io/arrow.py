"""Small operations on string columns that, unlike pyarrow's own, never import pandas."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import from_strings, to_numpy


def strings(values: Iterable[str]) -> pa.Array:
    return from_strings(list(values)).cast(pa.string())


def split_lines(data: bytes) -> pa.Array:
    """The lines of `data`, each with its line break, without a copy."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return _cut(data, np.concatenate([[0], ends]))


def is_utf8(data: bytes) -> bool:
    try:
        _cut(data, np.array([0, len(data)])).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _cut(data: bytes, bounds: Ints) -> pa.Array:
    buffers = [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, buffers)


@lru_cache(maxsize=1024)
def constant(text: str) -> pa.Scalar:
    return strings([text])[0]


def joined(*parts: pa.Array | str) -> pa.Array:
    """Row by row, the parts one after another; null where any part is null."""
    arrays = (constant(part) if isinstance(part, str) else part for part in parts)
    return pc.binary_join_element_wise(*arrays, constant(""))


def to_mask(array: pa.Array) -> Mask:
    """A boolean array that has no nulls."""
    return to_numpy(array.cast(pa.uint8())) != 0


def offsets(array: pa.Array) -> Ints:
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def content(array: pa.Array) -> pa.Buffer:
    """The bytes of all of a string array's values, one after another."""
    if not len(array) or array.buffers()[2] is None:
        return pa.py_buffer(b"")
    bounds = offsets(array)
    return array.buffers()[2][int(bounds[0]) : int(bounds[-1])]


def codes(array: pa.Array) -> tuple[np.ndarray, Ints]:
    """The same bytes as numbers, and the offset of each value among them."""
    bounds = offsets(array)
    return np.frombuffer(content(array), np.uint8), bounds - bounds[0]


def filled(array: pa.Array, text: str = "") -> pa.Array:
    return pc.coalesce(array, constant(text)) if array.null_count else array


def is_blank(array: pa.Array) -> Mask:
    """Which strings are empty or only white space. The array has no nulls."""
    return to_mask(pc.utf8_is_space(array)) | (np.diff(offsets(array)) == 0)


def with_columns(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Just these columns, in this order; null where the table lacks one."""
    present = set(table.column_names)
    columns = [table[name] if name in present else pa.nulls(len(table)) for name in names]
    return pa.table(columns, list(names))
