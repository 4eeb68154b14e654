"""Python dictionaries as a table, whatever types their values mix."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa


def to_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # Half of a surrogate pair, left by a tool that cut an emoji in two, can only be an escape.
    return text.encode(errors="backslashreplace").decode()


def objects_table(objects: Sequence[dict[str, Any]], wanted: Sequence[str] | None) -> pa.Table:
    names = wanted or dict.fromkeys(name for values in objects for name in values)
    return pa.table({name: _column([values.get(name) for values in objects]) for name in names})


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values))
    # Arrow would turn True into 1.0 beside a float.
    if not {bool, float} <= kinds:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    return pa.array([_text(value) for value in values], pa.string())


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return None if value is None else to_json(value)
