"""Read CSV and TSV: cut the text into rows, which Arrow parses in the workers."""

import csv
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.layout import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    Block,
    Candidate,
    HeaderRule,
    Layout,
    Parsed,
    numbered,
)
from negbench.io.streams import ROW_BYTES, Lines
from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.kernels import quick_kernel

log = logging.getLogger(__name__)

_DELIMITERS = "\t;,|"
# In a table of one column a comma is text.
_NO_DELIMITER = "\x1f"
_EXCEL_HINT = re.compile(rb"sep=([\t;,|])\r?\n")
_QUOTE, _SPACE, _CR, _LF = b'" \r\n'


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


@dataclass(frozen=True)
class DelimitedBlock(Block):
    delimiter: str
    quoted: bool
    spaced: bool

    def parse(self, wanted: Callable[[str], bool] | None = None) -> Parsed:
        data, misfits = arrow.content(self.rows), []
        if self.spaced:
            cell = rb'(?<![^%s\r\n]) *("(?:[^"]++|"")*+"?|(?<= ))' % self.delimiter.encode()
            data = re.sub(cell, rb"\1", bytes(data))

        def note(row: pa.csv.InvalidRow) -> str:
            misfits.append(row)
            return "skip"

        table = read_cells(data, self.layout.names, self.delimiter, self.quoted, note)
        if len(table) + len(misfits) != len(self.lines):
            raise NegbenchError(
                f"{self.layout.place(self.lines[0])} or later: a carriage return stands alone "
                "outside quotes. Quote that cell, or save the file with one kind of line ending."
            )
        for row in misfits:
            raise NegbenchError(
                f"{self.layout.place(self.lines[row.number - 1])}: {row.actual_columns} cell(s) "
                f"where the table has {row.expected_columns} column(s). Mend the row: a cell that "
                f"holds {self.delimiter!r} or a line break needs double quotes around it."
            )
        return table, None


def delimited_blocks(text: Lines, top: Candidate, headed: bool) -> Iterator[Block]:
    """Yield the rows that are not blank. In a table of one column, a blank row is a text."""
    layout = Layout(text.name, top.cells if headed else numbered(len(top.cells)))
    if b"".join(text.read(1) for _ in range(top.index)).strip():
        log.info("%s: the table starts at line %d.", text.name, top.index + 1)
    for _ in range(top.height * headed):
        text.read(1)
    blank = rf'^(\s*("\s*")?\s*([{top.delimiter}]|$))*$'
    for rows, lines, quoted in _cut_rows(text, top):
        if len(top.cells) > 1 and (blanks := pc.match_substring_regex(rows, blank)).true_count:
            rows, lines = rows.filter(pc.invert(blanks)), lines[~arrow.to_mask(blanks)]
        yield DelimitedBlock(layout, rows, lines, top.delimiter, quoted, top.spaced)


def _cut_rows(text: Lines, top: Candidate) -> Iterator[tuple[pa.Array, Ints, bool]]:
    """Yield runs of whole rows, the line of each row, and whether their quotes are quoting.

    Arrow accepts a quoted cell that ends badly, and loses its quotes or swallows the rows below.
    But TSV or a lone column may have no quoting: from the first sign of that, quotes are text.
    """
    quoted, first, data = True, text.line, text.read(text.size)
    while True:
        codes = np.frombuffer(data, np.uint8)
        ends, quotes = np.flatnonzero(codes == _LF) + 1, np.flatnonzero(codes == _QUOTE)
        inside = np.zeros(len(quotes) + 1, bool)
        opened, ends_badly = _follow_quotes(quotes, codes, ord(top.delimiter), top.spaced, inside)
        last_lines = np.flatnonzero(~inside[np.searchsorted(quotes, ends)])
        size = ends[last_lines[-1]] if len(last_lines) else 0
        # An open row is read again with what follows, so a long one takes ever longer steps.
        too_long, more = len(data) - size > ROW_BYTES, text.read(max(text.size, len(data) - size))
        if quoted and (ends_badly or too_long or (size < len(data) and not more)):
            line = first + int(np.searchsorted(ends, opened, "right"))
            if too_long and not ends_badly and top.delimiter != "\t":
                raise text.too_long(line)
            if top.delimiter not in ("\t", _NO_DELIMITER):
                raise NegbenchError(
                    f"{text.name}, line {line}: a quoted cell is not closed at its end. "
                    'Close it, and write a quote inside it as "".'
                )
            quoted = False
        if not quoted or (top.delimiter == "\t" and _is_unquoted(data[:size], len(top.cells))):
            quoted, last_lines, size = False, np.arange(len(ends)), len(data)
        starts = np.concatenate([[0], last_lines + 1])
        # A header alone still gives a run, so that its columns are checked and written.
        if size or not data:
            yield arrow.cut(data, np.append(0, ends[last_lines])), first + starts[:-1], quoted
        first, data = first + starts[-1], data[size:] + more
        if not data:
            return


@quick_kernel
def _follow_quotes(
    quotes: Ints, codes: Ints, delimiter: int, spaced: bool, inside: Mask
) -> tuple[int, bool]:
    """Mark `inside[n]` if a cell is open after n quotes. One inside a bare cell (5") is text.

    Return where the last quoted cell began, and whether text follows its closing quote.
    """
    opened = 0
    for count, at in enumerate(quotes):
        if inside[count]:
            if codes[at + 1] not in (_QUOTE, delimiter, _CR, _LF):
                return opened, True
        elif count and inside[count - 1] and codes[at - 1] == _QUOTE:
            inside[count + 1] = True
        else:
            before = at - 1
            while spaced and codes[before] == _SPACE:
                before -= 1
            if codes[before] in (delimiter, _LF):
                opened, inside[count + 1] = at, True
    return opened, False


def _is_unquoted(data: bytes, width: int) -> bool:
    """Say whether a TSV cell leaves a quote open, though every line is a whole row as it stands."""
    if not re.search(rb'"(?<![^\t\n]")(?:[^"\t\n]++|"")*+[\t\n]', data):
        return False
    lines = arrow.split_lines(data)
    return bool(((arrow.count_bytes(lines, "\t") == width - 1) | arrow.is_blank(lines)).all())


def read_cells(
    data: bytes,
    names: Sequence[str],
    delimiter: str,
    quoted: bool = True,
    on_misfit: Callable[[pa.csv.InvalidRow], str] | None = None,
) -> pa.Table:
    """Parse rows that have a cell for each name. Every cell is a string."""
    if not len(data):
        return pa.table([arrow.strings([])] * len(names), list(names))
    return pa.csv.read_csv(
        pa.BufferReader(data),
        pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pa.csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_misfit,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
