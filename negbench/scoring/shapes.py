"""Converts lists and pandas, polars or Arrow columns to texts, and results to the same type."""

import reprlib
import sys
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from negbench.errors import NegbenchError
from negbench.runtime.columns import as_strings, from_numpy

Texts: TypeAlias = Sequence[str] | pa.Array


def is_single(given: Any) -> bool:
    """Return whether this is one value (a text, a number or a missing one), not a collection."""
    pandas = sys.modules.get("pandas")
    missing = given is None or (pandas and (given is pandas.NA or given is pandas.NaT))
    return bool(missing) or isinstance(given, str | Real | np.bool_ | pa.Scalar)


def as_text(value: Any, caller: str) -> str:
    value = value.as_py() if isinstance(value, pa.Scalar) else value
    if not is_single(value):
        kind, shown = type(value).__name__, reprlib.repr(value)
        raise NegbenchError(f"{caller} takes text, and one item is of type {kind}: {shown}")
    # A spreadsheet turns the review "10" into a number.
    present = isinstance(value, str | Real | np.bool_) and value == value
    return str(value) if present else ""


def only_column(given: Any, caller: str) -> Any:
    """Unwrap a table of one column, as scikit-learn passes it, and refuse a wider one.

    Anything that is not a table is returned as it is.
    """
    shape: Any = getattr(given, "shape", ())
    if len(shape) != 2:
        return given
    if shape[1] != 1:
        raise NegbenchError(f"{caller} takes one column of text, not {shape[1]}. Choose one.")
    if isinstance(given, pa.Table | pa.RecordBatch):
        return given.column(0)
    return given.iloc[:, 0] if _library(given) == "pandas" else given[:, 0]


def as_column(given: Any, caller: str) -> list[Any] | pa.Array:
    """Return a collection as Arrow strings, or else as a list whose items are not yet checked."""
    library = _library(given)
    if library == "pandas" and getattr(given.dtype, "storage", None) == "pyarrow":
        given = pa.array(given)
    elif library == "polars":
        if not hasattr(given, "to_arrow"):
            raise NegbenchError(f"{caller} takes a column. In an expression, use map_batches.")
        given = given.to_arrow()
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return as_strings(given)
    if not isinstance(given, Iterable) or isinstance(given, bytes | dict):
        kind = type(given).__name__
        raise NegbenchError(f"{caller} takes a string, a list or a column, not {kind}.")
    items = given.tolist() if hasattr(given, "tolist") else given
    return items if type(items) is list else list(items)


def as_texts(given: Any, caller: str) -> Texts:
    """Return a list or column of texts, with "" for each that is missing."""
    if isinstance(column := as_column(given, caller), pa.Array):
        return column
    return [text if type(text) is str else as_text(text, caller) for text in column]


def shaped_like(given: Any, values: np.ndarray | pa.Array, name: str) -> Any:
    """Wrap `values` in the same kind of container as the user's input `given`.

    That is a pandas, polars or Arrow column or one-column table called `name`, a one-column NumPy
    array for other 2-D input, or else a list.
    """
    library, is_table = _library(given), len(getattr(given, "shape", ())) == 2
    if library in ("pyarrow", "polars"):
        if isinstance(values, np.ndarray) and values.dtype == object:
            values = pa.array(values, pa.string())
        elif isinstance(values, np.ndarray):
            # These libraries mark what is missing with null. In polars, NaN exceeds every number.
            values = from_numpy(values, ~np.isnan(values))
        if library == "polars":
            column = sys.modules["polars"].Series(name, values)
            return column.to_frame() if is_table else column
        if is_table:
            return type(given).from_arrays([values], [name])
        return pa.chunked_array([values]) if isinstance(given, pa.ChunkedArray) else values
    if library == "pandas":
        cells = values if isinstance(values, np.ndarray) else values.to_pandas().array
        index = given.index if hasattr(given, "iloc") else None
        column = sys.modules["pandas"].Series(cells, index=index, name=name)
        return column.to_frame() if is_table else column if index is not None else column.tolist()
    return np.asarray(values)[:, None] if is_table else values.tolist()


def _library(given: Any) -> str:
    modules = (kind.__module__.partition(".")[0] for kind in type(given).__mro__)
    return next((name for name in modules if name in ("pandas", "polars", "pyarrow")), "")
