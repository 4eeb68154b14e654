"""Choose a file's format: its content decides, and its name where that leaves a doubt."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.errors import NegbenchError, unknown_name
from negbench.io import arrow, binary, records
from negbench.io.blocks import Block, Layout, TableBlock
from negbench.io.delimited import delimited_blocks, find_top
from negbench.io.files import format_of
from negbench.io.header import HeaderRule
from negbench.io.lines import Lines
from negbench.io.options import ReadOptions
from negbench.io.streams import ZIP_SIGNATURE, Stream, open_streams

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "text")

_JSON_OBJECT = re.compile(rb"""\s*(\[\s*)?\{\s*(u?("[^"\n]*"|'[^'\n]*')\s*:|\}\s*[,\]{])""")
_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_blocks(
    path: Path, options: ReadOptions, rule: HeaderRule, size: int
) -> Iterator[tuple[Block, bool]]:
    """Yield blocks of about `size` bytes, each with whether it came from an archive."""
    if options.format not in (None, *FORMATS):
        raise unknown_name("--format", str(options.format), FORMATS)
    for stream in open_streams(path):
        yield from ((block, stream.in_archive) for block in _blocks(stream, options, rule, size))


def _blocks(stream: Stream, options: ReadOptions, rule: HeaderRule, size: int) -> Iterator[Block]:
    given, named, start = options.format, format_of(stream.name), stream.signature
    is_parquet = start.startswith(b"PAR1") and (named == "parquet" or start[4:5] < b" ")
    if given == "parquet" or (is_parquet and start[4:5] not in b"\t\r\n"):
        return binary.parquet_blocks(stream, size)
    if given == "xlsx" or start.startswith((ZIP_SIGNATURE, _OLD_EXCEL_SIGNATURE)):
        return binary.workbook_blocks(stream, rule)
    text = Lines(stream, options.encoding, size)
    if given == "text":
        return _plain_blocks(text)
    if not text.head.strip():
        return _plain_blocks(text) if text.head and named == "text" and rule.prose else iter(())
    if given in ("json", "jsonl") or (
        not given and (named == "jsonl" or _JSON_OBJECT.match(text.head))
    ):
        return records.object_blocks(text, rule)
    if not given and records.is_snap(text.head.lstrip(), rule):
        return records.snap_blocks(text)
    top = find_top(text.head, rule, "\t" if given == "tsv" else None)
    if rule.prose and not given:
        verdict = rule.verdict(top)
        if named in ("csv", "tsv"):
            # The name claims a table, so only a header that reads as a sentence casts doubt.
            sentence = top.spaced and (top.ends_a_sentence or not top.fitting)
            verdict = "either" if sentence and verdict != "table" else "table"
        elif not rule.names_text(top.cells) and not (verdict == "table" and top.above_numbers):
            verdict = "prose"
        if verdict == "prose":
            return _plain_blocks(text)
        if verdict == "either":
            raise NegbenchError(
                f"{text.name}, line {top.index + 1} could be a table's header or a review. Give "
                "--format csv for a table, or --format text for one review a line."
            )
    return delimited_blocks(text, top, rule.is_header(top))


def _plain_blocks(text: Lines) -> Iterator[TableBlock]:
    layout = Layout(text.name, ["text"], plain=True)
    for first, data in text.runs():
        lines = pc.ascii_rtrim(arrow.split_lines(data), "\r\n")
        yield TableBlock(layout, pa.table([lines], ["text"]), np.arange(len(lines)) + first)
