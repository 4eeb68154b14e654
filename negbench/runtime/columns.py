"""Between numpy and Arrow. Arrow's own conversions import pandas, which costs 0.3 s at start-up."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from negbench.runtime.arrays import Mask, offsets_of

_ROWS_PER_BLOCK = 4096


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A read-only view of a column of numbers without nulls."""
    return np.from_dlpack(single(column))


def single(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column in one piece, copied only if it is in several."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def from_numpy(values: np.ndarray, present: Mask | None = None) -> pa.Array:
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    packed = np.packbits(values, bitorder="little") if values.dtype == bool else values
    content = pa.py_buffer(np.ascontiguousarray(packed))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [validity, content]
    )


def from_strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def rows_of(*columns: np.ndarray) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of some columns as Python values, converting a block at a time."""
    for start in range(0, len(columns[0]), _ROWS_PER_BLOCK):
        block = (column[start : start + _ROWS_PER_BLOCK].tolist() for column in columns)
        yield from zip(*block, strict=True)
