"""Layouts that are read as dictionaries and handed on as JSON lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from negbench.errors import NegbenchError
from negbench.io import limits
from negbench.io.columns import TEXT, matching
from negbench.io.formats.blocks import Layout
from negbench.io.formats.jsonlines import JsonBlock, sampled
from negbench.io.formats.objects import to_json
from negbench.io.lines import Lines
from negbench.io.streams import too_large_whole

SNAP_FIELD = re.compile(r"(\w+/\w+):(?: (.*))?", re.DOTALL)
_SPACE = re.compile(r"\s*")
_SAMPLE_BYTES = 1 << 18


def document_blocks(text: Lines, size: int) -> Iterator[JsonBlock]:
    """A JSON array of objects, an object that holds one, or indented objects in a row."""
    return _blocks(Layout(text.name, [], "record"), enumerate(_document_records(text), 1), size)


def snap_blocks(text: Lines, size: int) -> Iterator[JsonBlock]:
    """SNAP's `review/text: ...` lines, with a blank line after each review."""
    return _blocks(Layout(text.name, []), _snap_records(text), size)


def _document_records(text: Lines) -> Iterator[Any]:
    content = text.rest(limits.WHOLE_FILE_BYTES)
    if content is None:
        raise too_large_whole(text.name)
    document, position = content.decode().strip(), 0
    offset = content.count(b"\n", 0, len(content) - len(content.lstrip()))
    while position < len(document):
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(document, position)
        except (ValueError, RecursionError) as error:
            line, cause = getattr(error, "lineno", 1) + offset, getattr(error, "msg", error)
            raise NegbenchError(
                f"{text.name}, line {line}: not valid JSON ({cause}). Mend it there."
            ) from None
        position = _SPACE.match(document, position).end()  # type: ignore[union-attr]
        yield from value if isinstance(value, list) else held_records(value) or [value]


def held_records(value: Any) -> list[Any] | None:
    """The list in a wrapper such as `{"reviews": [...]}`, which has no prose of its own."""
    if not isinstance(value, dict):
        return None
    lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    return lists[0] if len(lists) == 1 and not matching(value, TEXT.groups[0].split()) else None


def _snap_records(text: Lines) -> Iterator[tuple[int, dict[str, str]]]:
    record: dict[str, str] = {}
    start, name = 0, ""
    for first, data in text.runs():
        for number, line in enumerate(data.decode().split("\n")[:-1], first):
            field = SNAP_FIELD.fullmatch(line.rstrip("\r"))
            if field is None:
                # The published files have a few values that run over a line's end.
                if line.strip():
                    record[name] += "\n" + line.rstrip("\r")
                continue
            name = field[1]
            if name in record:
                yield start, record
                record = {}
            start = start if record else number
            record[name] = field[2] or ""
    yield start, record


def _blocks(layout: Layout, records: Iterable[tuple[int, Any]], size: int) -> Iterator[JsonBlock]:
    first = None
    for numbers, lines in _batches(records, size):
        data = "".join(lines).encode()
        first = first or sampled(layout, data, np.array(numbers))
        yield replace(first, data=data, numbers=np.array(numbers))


def _batches(
    records: Iterable[tuple[int, Any]], size: int
) -> Iterator[tuple[list[int], list[str]]]:
    numbers: list[int] = []
    lines: list[str] = []
    room = max(size, _SAMPLE_BYTES)
    for number, record in records:
        numbers.append(number)
        lines.append(to_json(record) + "\n")
        room -= len(lines[-1])
        if room <= 0:
            yield numbers, lines
            numbers, lines, room = [], [], size
    if lines:
        yield numbers, lines
