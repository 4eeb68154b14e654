"""Choose a file's reader by its suffix and content, and read plain text and Parquet."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.errors import NegbenchError, unknown_name
from negbench.io import arrow, documents
from negbench.io.delimited import Sample, delimited_blocks, sample_of
from negbench.io.excel import WORKBOOK_SIGNATURES, workbook_blocks
from negbench.io.files import ReadOptions, format_of
from negbench.io.header import HeaderRule, is_regular, table_rows
from negbench.io.layout import Block, Layout
from negbench.io.streams import MEGABYTE, Lines, Stream, open_streams, reporting_damage

log = logging.getLogger(__name__)

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "text")

_JSON_OBJECT = re.compile(rb"""\s*(\[\s*)?\{\s*(u?("[^"\n]*"|'[^'\n]*')\s*:|\}\s*[,\]{])""")
_PARQUET_SIGNATURE = re.compile(rb"PAR1[^\t\r\n -\xff]")
_PARQUET_ROWS = 32_768


def read_blocks(path: Path, options: ReadOptions, rule: HeaderRule, size: int) -> Iterator[Block]:
    """Yield the rows of every table in the file, in blocks of about `size` bytes."""
    if options.format not in (None, *FORMATS):
        raise unknown_name("--format", str(options.format), FORMATS)
    for stream in open_streams(path):
        yield from _blocks(stream, options, rule, size)


def _blocks(stream: Stream, options: ReadOptions, rule: HeaderRule, size: int) -> Iterator[Block]:
    format = options.format or format_of(stream.name)
    if format == "parquet" or _PARQUET_SIGNATURE.match(stream.start):
        return _parquet_blocks(stream, size)
    if format == "xlsx" or stream.start.startswith(WORKBOOK_SIGNATURES):
        return workbook_blocks(stream, rule)
    text = Lines(stream, options.encoding, size)
    if options.format == "text":
        return _plain_blocks(text)
    if not text.head.strip():
        return _plain_blocks(text) if text.head and format == "text" and rule.prose else iter(())
    if format in ("json", "jsonl") or (not options.format and _JSON_OBJECT.match(text.head)):
        _announce(text, "JSON", format, rule)
        return documents.object_blocks(text, rule)
    if not options.format and documents.is_snap(text.head.lstrip(), rule):
        return documents.snap_blocks(text, rule)
    sample = sample_of(text.head, rule, only_tabs=options.format == "tsv")
    if rule.prose and not options.format and not _is_table(text, sample, format, rule):
        _announce(text, "one text a line", format, rule)
        return _plain_blocks(text)
    _announce(text, "a table", format, rule)
    return delimited_blocks(text, sample, rule)


def _announce(text: Lines, reading: str, format: str | None, rule: HeaderRule) -> None:
    """Log which format was detected for input with no known suffix, such as standard input."""
    if format is None and rule.prose:
        log.info("Read %s as %s.", text.name, reading)


def _is_table(text: Lines, sample: Sample, format: str | None, rule: HeaderRule) -> bool:
    """Say whether to read a table or one text a line, and refuse where both are possible.

    `format` is that of the suffix: csv, tsv, text, or None if there is no known suffix.
    """
    if rule.header == "absent":
        return format in ("csv", "tsv")
    table = table_rows(sample.rows)
    top = table[0] if table and rule.names_text(table[0].cells) else sample.rows[0]
    named, regular, spaced = rule.names_text(top.cells), is_regular(table), sample.is_spaced(top)
    # "Great style, content, and price" names a text column too.
    only_names = top == sample.rows[0] and all(len(cell.split()) < 2 for cell in top.cells)
    sentence = spaced and not (regular and (only_names or rule.known(top.cells) > 1))
    opens_with_header = named and top == sample.rows[0] and not sentence
    if format in ("csv", "tsv"):
        if not (named and sentence):
            return True
    elif opens_with_header and format is None and not spaced:
        return True
    elif not (opens_with_header or (regular and (named or (format and not spaced)))):
        return False
    raise NegbenchError(
        f"{text.name}, line {top.first} could be a table's header or a review. For a table, give "
        "--format csv; for one review a line, give --format text"
    )


def _plain_blocks(text: Lines) -> Iterator[Block]:
    layout = Layout(text.name, ["text"], plain=True)
    for first, data in text.runs():
        lines = pc.ascii_rtrim(arrow.split_lines(data), "\r\n")
        yield Block(layout, pa.table([lines], ["text"]), np.arange(len(lines)) + first)


def _parquet_blocks(stream: Stream, size: int) -> Iterator[Block]:
    import pyarrow.parquet as pq

    source = stream.name if stream.on_disk else stream.whole
    with (
        reporting_damage(stream.name, pa.ArrowException, UnicodeError),
        pq.ParquetFile(source, buffer_size=MEGABYTE, pre_buffer=False) as file,
    ):
        metadata, schema = file.metadata, file.schema_arrow
        layout = Layout(stream.name, schema.names, "row")
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        stored = max(sum(group.total_byte_size for group in groups), 1)
        rows = min(max(size * metadata.num_rows // stored, 1), _PARQUET_ROWS)
        first = 1
        for batch in file.iter_batches(rows, use_threads=False):
            batch.validate(full=True)
            table = arrow.without_views(pa.Table.from_arrays(batch.columns, schema=schema))
            yield Block(layout, table, np.arange(first, first + len(table)))
            first += len(table)
        if first == 1:
            yield Block(layout, schema.empty_table(), np.empty(0, np.int64))
