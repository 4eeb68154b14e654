"""JSON lines. An input line that is JSON already gains the new keys and is otherwise untouched."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io import arrow
from negbench.io.columns import distinct
from negbench.io.formats.objects import to_json
from negbench.io.reviews import Rows
from negbench.io.sinks.columns import Added, making_room, output_table
from negbench.io.spelling import json_members
from negbench.runtime.arrays import Ints


def encode(rows: Rows, added: Added, source: str) -> pa.Buffer:
    if isinstance(rows.content, pa.Table):
        table = output_table(rows, added, source)
        first, *members = json_members(table.rename_columns(distinct(table.column_names)))
        return arrow.content(arrow.joined("{" + first.removeprefix(", "), *members, "}\n"))
    objects = _making_room(rows.content, added)
    members = json_members(pa.table(dict(added)))
    opened = pc.binary_replace_slice(objects, -1, np.iinfo(np.int32).max, "")
    lines = arrow.joined(opened, *members, "}\n")
    codes, bounds = arrow.codes(opened)
    if np.isin(codes[bounds[1:] - 1], list(b"{ \t")).any():  # An empty object takes no comma.
        lines = pc.replace_substring_regex(lines, r"^\{\s*, ", "{")
    return arrow.content(lines)


def _making_room(objects: pa.Array, added: Added) -> pa.Array:
    codes, _ = arrow.codes(objects)
    quotes = np.flatnonzero(codes == ord('"'))
    if not any(_follows(f'{name}"'.encode(), codes, quotes) for name in added):
        return objects
    loaded = map(json.loads, objects.to_pylist())
    return arrow.strings(
        to_json(dict(zip(making_room(list(values), added), values.values(), strict=True)))
        for values in loaded
    )


def _follows(word: bytes, codes: np.ndarray, places: Ints) -> bool:
    for step, code in enumerate(word, 1):
        places = places[codes.take(places + step, mode="clip") == code]
    return len(places) > 0
