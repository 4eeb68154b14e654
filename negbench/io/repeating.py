"""Repeat input rows, for output that has a row for each sentence."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa

from negbench.io import arrow
from negbench.io.reviews import Reviews
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import from_numpy

_MOST_REPEATS = 100
_LONG_CELL = 200


def repeated_rows(reviews: Reviews, rows: Ints) -> Reviews:
    """Return the reviews with a copy of an input row for each time that `rows` names it.

    `rows` holds sorted row indices, and only `columns` or `objects` is changed. A row repeated over
    100 times keeps its long cells only in its first copy, to limit the output's size.
    """
    repeats = np.bincount(rows, minlength=len(reviews))
    often = np.flatnonzero(repeats > _MOST_REPEATS)
    later = (repeats[rows] > _MOST_REPEATS) & (np.diff(rows, prepend=-1) == 0)
    # The short versions of those rows are put after the others.
    chosen = from_numpy(np.where(later, len(reviews) + np.searchsorted(often, rows), rows))
    if reviews.objects is not None:
        objects = reviews.objects.take(from_numpy(often)).to_pylist()
        short = arrow.strings(map(_object_without_long_values, objects))
        return replace(reviews, objects=pa.concat_arrays([reviews.objects, short]).take(chosen))
    assert reviews.columns is not None
    table = reviews.columns.take(from_numpy(often))
    short = pa.table(list(map(_without_long_cells, table.columns)), schema=table.schema)
    return replace(reviews, columns=pa.concat_tables([reviews.columns, short]).take(chosen))


def _without_long_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    is_short = np.diff(arrow.offsets(arrow.as_text(column))) <= _LONG_CELL
    return column.take(from_numpy(np.arange(len(column)), is_short))


def _object_without_long_values(text: str) -> str:
    items = json.loads(text, strict=False).items()
    return arrow.to_json({k: None if len(str(v)) > _LONG_CELL else v for k, v in items})
