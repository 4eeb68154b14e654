"""Which format a file is in: its content decides, and its name where that leaves a doubt."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from negbench.errors import unknown_name
from negbench.io.files import format_of
from negbench.io.formats import records
from negbench.io.formats.blocks import Block
from negbench.io.formats.delimited import delimited_blocks
from negbench.io.formats.dialect import Dialect, find_dialect
from negbench.io.formats.header import HeaderRule
from negbench.io.formats.jsonlines import json_blocks
from negbench.io.formats.plain import plain_blocks
from negbench.io.lines import Lines
from negbench.io.options import ReadOptions
from negbench.io.streams import ZIP_MARK, Stream, open_streams

log = logging.getLogger(__name__)

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "text")

_OBJECT = re.compile(rb"""\s*(\{\s*(u?["']|\})|\[\s*(\{|\]\s*$))""")
_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"


def read_blocks(path: Path, options: ReadOptions, rule: HeaderRule, size: int) -> Iterator[Block]:
    if options.format not in (None, *FORMATS):
        raise unknown_name("--format", str(options.format), FORMATS)
    for stream in open_streams(path):
        yield from _stream_blocks(stream, options, rule, size)


def _stream_blocks(
    stream: Stream, options: ReadOptions, rule: HeaderRule, size: int
) -> Iterator[Block]:
    mark = stream.peek(4)
    if options.format == "parquet" or mark == b"PAR1":
        from negbench.io.formats.parquet import parquet_blocks

        return parquet_blocks(stream, size)
    if options.format == "xlsx" or mark in (ZIP_MARK, _OLD_EXCEL_MARK):
        from negbench.io.formats.workbook import workbook_blocks

        return workbook_blocks(stream, rule)
    return _text_blocks(Lines(stream, options.encoding, size), options, rule, size)


def _text_blocks(text: Lines, options: ReadOptions, rule: HeaderRule, size: int) -> Iterator[Block]:
    given, named = options.format, format_of(text.name)
    head = text.head.lstrip()
    if not head and given != "text":
        return iter(())
    if given == "text":
        return plain_blocks(text)
    if given in ("json", "jsonl") or (not given and (named == "jsonl" or _OBJECT.match(head))):
        return records.document_blocks(text, size) if _is_document(head) else json_blocks(text)
    if not given and all(map(records.SNAP_FIELD.fullmatch, _first_lines(head))):
        return records.snap_blocks(text, size)
    dialect = find_dialect(text.head, rule, "\t" if given == "tsv" else None)
    if given or named in ("csv", "tsv") or not rule.prose or _has_header(dialect, rule):
        return delimited_blocks(text, dialect)
    top = dialect.top
    if len(top.cells) > 1 and top.below and all(len(row) == len(top.cells) for row in top.below):
        log.info("%s: reading one review a line. For a table, give --text-column.", text.name)
    return plain_blocks(text)


def _has_header(dialect: Dialect, rule: HeaderRule) -> bool:
    """Prose too can hold a word such as "review" between commas, so the bar is high."""
    known = rule.known(dialect.top.cells)
    opens_file = not dialect.lines_above and len(dialect.names) > 1 and dialect.top.fits
    return known > 1 or (known == 1 and opens_file)


def _first_lines(head: bytes) -> list[str]:
    return [line.decode().rstrip("\r") for line in head.split(b"\n", 2)[:2]]


def _is_document(head: bytes) -> bool:
    first, _, rest = head.partition(b"\n")
    if not rest.strip():
        with suppress(ValueError, RecursionError):
            if records.held_records(json.loads(first)):
                return True
    return first.startswith(b"[") or first.rstrip().endswith((b"{", b"["))
