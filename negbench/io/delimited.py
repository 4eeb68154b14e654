"""Read CSV and TSV. Arrow parses runs of whole rows."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.layout import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    Candidate,
    HeaderRule,
    Layout,
    TableBlock,
    numbered,
)
from negbench.io.lines import ROW_BYTES, Lines
from negbench.runtime.columns import from_numpy, single

log = logging.getLogger(__name__)

_DELIMITERS = "\t;,|"
# In a table of one column a comma is text.
_NO_DELIMITER = "\x1f"
_EXCEL_HINT = re.compile(rb"sep=([\t;,|])\r?\n")
_OPEN_CELL = rb'"(?:[^"]++|"")*+'


def find_top(head: bytes, rule: HeaderRule, delimiter: str | None = None) -> Candidate:
    """Return the table's first row, split by the delimiter that suits it best."""
    lines = head.decode().replace("\r", "").split("\n")[:-1]
    delimiters = delimiter or _DELIMITERS
    if hint := _EXCEL_HINT.match(head):
        delimiters, lines[0] = hint[1].decode(), ""

    def best_reading(index: int) -> Candidate:
        present = [mark for mark in delimiters if mark in "".join(lines[index : index + 10])]
        readings = [_reading(lines, index, mark) for mark in present or delimiters[:1]]
        row = max(
            readings,
            key=lambda r: (len(r.cells) > 1, rule.known(r.cells), len(r.fitting), r.above_numbers),
        )
        return row if len(row.cells) > 1 else _reading(lines, index, _NO_DELIMITER)

    return rule.first_row(map(best_reading, range(min(len(lines), ROWS_SEARCHED))))


def _reading(lines: list[str], index: int, delimiter: str) -> Candidate:
    """Return the table as it would be if it began at this line and had this delimiter."""
    bare = re.sub(r'"[^"]*"', "", lines[index]).rstrip(f"{delimiter} ")
    spaced = delimiter != "\t" and 0 < bare.count(delimiter) == bare.count(f"{delimiter} ")
    rest = (f"{line}\n" for line in islice(lines, index, None))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=spaced)
    cells, height = [lines[index]], 1
    below: list[list[str]] = []
    with suppress(csv.Error):  # A cell that is too long for the csv module ends the sample.
        cells, height = next(reader) or [""], reader.line_num
        below.extend(islice((row for row in reader if "".join(row).strip()), ROWS_COMPARED))
    # Some exports end the header, or else every other row, with one more delimiter.
    widths = {len(row) for row in below}
    if len(cells) > 1 and widths == {len(cells) + 1} and not any(row[-1] for row in below):
        cells = [*cells, ""]
    elif len(cells) > 2 and widths == {len(cells) - 1} and not cells[-1]:
        cells = cells[:-1]
    sample = "\n".join(lines[index : index + reader.line_num])
    quoted = f'{delimiter}"' in sample or f'"{delimiter}' in sample
    return Candidate(index, cells, below, delimiter, spaced, height, quoted)


def delimited_blocks(text: Lines, top: Candidate, headed: bool) -> Iterator[TableBlock]:
    layout = Layout(text.name, top.cells if headed else numbered(len(top.cells)))
    if b"".join(text.read(1) for _ in range(top.index)).strip():
        log.info("%s: the table starts at line %d.", text.name, top.index + 1)
    for _ in range(top.height * headed):
        text.read(1)
    # TSV or a lone column may have no quoting. From the first sign of that, quotes are text.
    optional, quoted = top.delimiter in ("\t", _NO_DELIMITER), True
    start = text.line
    # A header alone still gives a block, so that its columns are checked and written.
    while (first := text.line) and ((data := text.read(text.size)) or first == start):
        if quoted:
            data, fault = _finish_row(text, data, top)
            if fault and not optional:
                raise NegbenchError(
                    f"{layout.place(fault)}: a quoted cell is not closed at its end. "
                    'Close it, and write a quote inside it as "".'
                )
            quoted = not (fault or (top.delimiter == "\t" and _is_unquoted(data, len(top.cells))))
        yield _parse(layout, data, range(first, text.line), top.delimiter, quoted)
        if not data:
            return


def _is_unquoted(data: bytes, width: int) -> bool:
    """Say whether a TSV cell leaves a quote open, though every line is a whole row as it stands."""
    lines = arrow.split_lines(data)
    whole = (arrow.count_bytes(lines, "\t") == width - 1) | arrow.is_blank(lines)
    return bool(whole.all() and re.search(rb'"(?<![^\t\n]")(?:[^"\t\n]++|"")*+[\t\n]', data))


def _finish_row(text: Lines, data: bytes, top: Candidate) -> tuple[bytes, int | None]:
    """Read on to the end of a row. Also return the line of any quoted cell that ends badly.

    Arrow accepts such a cell, and then loses its quotes or swallows the rows below it.
    """
    bound = re.escape(top.delimiter).encode() + rb"\r\n"
    sound = re.compile(
        rb'(?:[^"]++|(?<=[^%s])"|%s"(?=[%s]))*+' % (bound, _OPEN_CELL, bound)
    )  # Plain text, a quote inside a cell (5" screen), or a whole quoted cell.
    leading_space = re.compile(rb'(?<![^%s]) *(%s"?|(?<= ))' % (bound, _OPEN_CELL))
    whole, reopened, opened = bytearray(), b"", 0
    while True:
        data = leading_space.sub(rb"\1", reopened + data) if top.spaced else reopened + data
        end = sound.match(data).end()  # type: ignore[union-attr]
        if end == len(data) and not reopened:
            return data, None
        whole += data[len(reopened) :]
        if end == len(data):
            return bytes(whole), None
        if end or not reopened:
            opened, limit = text.line - data.count(b"\n", end), len(whole) + ROW_BYTES
        if len(whole) > limit and top.delimiter != "\t":
            raise text.too_long(opened)
        is_open = len(whole) <= limit and re.fullmatch(_OPEN_CELL, data[end:])
        if not is_open or not (data := text.read(1)):
            return bytes(whole), opened
        reopened = b'"'


def _parse(layout: Layout, data: bytes, lines: range, delimiter: str, quoted: bool) -> TableBlock:
    """Return the rows that are not blank. In a table of one column, a blank row is a text."""
    table, misfits = read_cells(data, layout.names, delimiter, quoted)
    heights = np.ones(len(table), np.int64)
    if len(table) + len(misfits) != len(lines) or len(layout.names) == 1:
        heights += sum(arrow.count_bytes(single(column), "\n") for column in table.columns)
    places = np.array([row.number - 1 - count for count, row in enumerate(misfits)], np.int64)
    heights = np.insert(heights, places, 1)
    starts = lines.start + np.cumsum(heights) - heights
    for row in misfits:
        if row.text.replace('""', "").strip(f" \t\r{delimiter}"):
            raise NegbenchError(
                f"{layout.place(starts[row.number - 1])}: {row.actual_columns} cell(s) where the "
                f"table has {row.expected_columns} column(s). Mend the row: a cell that holds "
                f"{delimiter!r} or a line break needs double quotes around it."
            )
    if heights.sum() != len(lines):
        raise NegbenchError(
            f"{layout.place(lines.start)} or later: a carriage return stands alone outside "
            "quotes. Quote that cell, or save the file again with one kind of line ending."
        )
    block = TableBlock(layout, table, np.delete(starts, places + np.arange(len(places))))
    return without_blank_rows(block)


def without_blank_rows(block: TableBlock) -> TableBlock:
    blank = np.full(len(block.table), block.table.num_columns > 1)
    for column in block.table.itercolumns():
        blank &= arrow.is_blank(single(column))
        if not blank.any():
            return block
    return replace(block, table=block.table.filter(from_numpy(~blank)), lines=block.lines[~blank])


def read_cells(
    data: bytes, names: Sequence[str], delimiter: str, quoted: bool
) -> tuple[pa.Table, list[pa.csv.InvalidRow]]:
    """Return the rows that have a cell for each name, as strings, and the rows that do not."""
    if not data:
        return pa.table([arrow.strings([])] * len(names), list(names)), []
    misfits: list[pa.csv.InvalidRow] = []

    def note(row: pa.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    table = pa.csv.read_csv(
        pa.BufferReader(data),
        pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pa.csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=note,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table, misfits
