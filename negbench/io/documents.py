"""Read whole JSON documents and SNAP files, by turning their records into JSON lines."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.columns import TEXT
from negbench.io.header import HeaderRule
from negbench.io.jsonlines import DECODER, JsonBlock, json_blocks
from negbench.io.layout import Layout
from negbench.io.streams import HEAD_BYTES, Lines, check_whole_size
from negbench.runtime.arrays import Ints

_SNAP_FIELD = re.compile(r"(\w+/\w+):(?: (.*))?", re.DOTALL)
_NOT_SPACE = re.compile(r"\S")


def object_blocks(text: Lines, rule: HeaderRule) -> Iterator[JsonBlock]:
    """Read JSON lines, an array of objects, an object that holds one, or indented objects."""
    first, _, rest = text.head.lstrip().partition(b"\n")
    is_document = first.startswith(b"[") or first.rstrip().endswith((b"{", b"[", b","))
    with suppress(ValueError, RecursionError):
        is_document = is_document or bool(_held_list(json.loads(first), rule, not rest.strip()))
    if not is_document:
        return json_blocks(Layout(text.name, []), rule, text.head, text.runs())
    records = (row for value, alone in _documents(text) for row in _unwrapped(value, rule, alone))
    runs = _runs(enumerate(records, 1), text.size)
    return json_blocks(Layout(text.name, [], "record"), rule, b"", runs)


def _documents(text: Lines) -> Iterator[tuple[Any, bool]]:
    """Parse a whole JSON file, yielding (value, whether it is the file's only value).

    A top-level array is yielded item by item, each with False.
    """
    content = bytearray()
    for _, run in text.runs():
        content += run
        check_whole_size(text.name, len(content))
    document, position = content.decode().rstrip(), 0
    del content
    while found := _NOT_SPACE.search(document, position):
        is_first = not position
        try:
            value, position = DECODER.raw_decode(document, found.start())
        except (ValueError, RecursionError) as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise NegbenchError(
                f"{text.name}, line {line}: not valid JSON ({cause}). Mend it there."
            ) from None
        if isinstance(value, list):
            yield from ((item, False) for item in value)
        else:
            yield value, is_first and position == len(document)


def _held_list(value: Any, rule: HeaderRule, alone: bool) -> str | None:
    """Return the key of the reviews in a wrapper such as `{"asin": "X1", "reviews": [...]}`.

    Return None if the value is no such wrapper. Unless it is `alone` in its file, the key must end
    in "reviews", because a review may itself hold a list of replies.
    """
    if not isinstance(value, dict):
        return None
    lists = {key: items for key, items in value.items() if isinstance(items, list)}
    if any(TEXT.rank(key) == 0 for key in value if key not in lists):
        return None
    held = [
        key
        for key, items in lists.items()
        if ((said := key.lower().endswith("reviews")) or alone)
        and (any(isinstance(i, dict) and rule.names_text(i) for i in items) or (said and not items))
    ]
    return held[0] if len(held) == 1 else None


def _unwrapped(value: Any, rule: HeaderRule, alone: bool) -> Iterator[Any]:
    """Yield the reviews in a JSON value: itself, or each item of a `{"reviews": [...]}` wrapper.

    The wrapper's other keys are added to each review, with `parent_` before any that clash.
    """
    held = _held_list(value, rule, alone)
    if held is None:
        yield value
        return
    records = value.pop(held)
    # The wrapper's rating is the product's, and must not be taken for the review's.
    taken = {key for record in records if isinstance(record, dict) for key in record}
    shared = {}
    for key, item in value.items():
        while key in taken or rule.known([key]):
            key = f"parent_{key}"
        shared[key] = item
        taken.add(key)
    yield from (record | shared if isinstance(record, dict) else record for record in records)


def is_snap(head: bytes, rule: HeaderRule) -> bool:
    """Say whether a file is in SNAP's review format, with lines such as `review/text: ...`."""
    fields = [_SNAP_FIELD.fullmatch(line.decode().rstrip("\r")) for line in head.split(b"\n")[:50]]
    return all(fields[:2]) and rule.names_text(field[1] for field in fields if field)


def snap_blocks(text: Lines, rule: HeaderRule) -> Iterator[JsonBlock]:
    return json_blocks(Layout(text.name, []), rule, b"", _runs(_snap_records(text), text.size))


def _snap_records(text: Lines) -> Iterator[tuple[int, dict[str, str]]]:
    record: dict[str, str] = {}
    start, name = 0, ""
    for first, data in text.runs():
        for number, line in enumerate(data.decode().split("\n")[:-1], first):
            if field := _SNAP_FIELD.fullmatch(line.rstrip("\r")):
                if (name := field[1]) in record:
                    yield start, record
                    record = {}
                start = start if record else number
                record[name] = field[2] or ""
            elif line.strip():  # The published files have a few values of several lines.
                record[name] += "\n" + line.rstrip("\r")
    yield start, record


def _runs(records: Iterable[tuple[int, Any]], size: int) -> Iterator[tuple[Ints, bytes]]:
    """Encode numbered records as JSON lines, yielding (numbers, about `size` bytes) at a time."""
    numbers, data, room = [], bytearray(), max(size, HEAD_BYTES)
    for number, record in records:
        numbers.append(number)
        data += f"{arrow.to_json(record)}\n".encode()
        if len(data) >= room:
            yield np.array(numbers), bytes(data)
            numbers, data, room = [], bytearray(), size
    if data:
        yield np.array(numbers), bytes(data)
