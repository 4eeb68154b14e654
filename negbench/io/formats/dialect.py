"""The delimiter and the first row of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, tee

from negbench.io.formats.header import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    Candidate,
    HeaderRule,
    numbered,
)

_DELIMITERS = "\t;,|"
# In a table of one column a comma is text.
NO_DELIMITER = "\x1f"
_SAMPLE_BYTES = 100_000
_EXCEL_HINT = re.compile(rb"sep=([\t;,|])\r?\n")
_FIRST_ROW = re.compile(r'(?:"[^"]*"|[^\n])*')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    # Typed by hand, with a space after each delimiter.
    spaced: bool
    top: Candidate
    lines_above: int
    # Zero when the top row is data.
    header_lines: int

    @property
    def names(self) -> list[str]:
        return list(self.top.cells) if self.header_lines else numbered(len(self.top.cells))


def find_dialect(head: bytes, rule: HeaderRule, delimiter: str | None = None) -> Dialect:
    lines = head[:_SAMPLE_BYTES].decode(errors="ignore").replace("\r", "").split("\n")
    if hint := _EXCEL_HINT.match(head):
        delimiter, lines[0] = hint[1].decode(), ""
    tried, readings = tee(_readings(lines, rule, delimiter))
    return next(islice(readings, rule.first_row(dialect.top for dialect in tried), None))


def _readings(lines: list[str], rule: HeaderRule, delimiter: str | None) -> Iterator[Dialect]:
    """The table as it would be if it began at each line in turn."""
    for number in range(min(len(lines), ROWS_SEARCHED)):
        mark, spaced = _sniff("\n".join(lines[number : number + 10]), delimiter)
        rest = (f"{line}\n" for line in islice(lines, number, None))
        reader = csv.reader(rest, delimiter=mark, skipinitialspace=spaced)
        cells = next(reader) or [""]
        height = reader.line_num
        below = islice((row for row in reader if "".join(row).strip()), ROWS_COMPARED)
        top = _squared(cells, list(below))
        mark = mark if len(top.cells) > 1 else NO_DELIMITER
        yield Dialect(mark, spaced, top, number, height if rule.is_header(top) else 0)


def _squared(cells: list[str], below: list[list[str]]) -> Candidate:
    """Some exports end the header, or else every other row, with one more delimiter."""
    widths = {len(row) for row in below}
    if len(cells) > 1 and widths == {len(cells) + 1} and not any(row[-1] for row in below):
        cells = [*cells, ""]
    elif len(cells) > 2 and widths == {len(cells) - 1} and not cells[-1]:
        cells = cells[:-1]
    return Candidate(cells, below)


def _sniff(text: str, delimiter: str | None) -> tuple[str, bool]:
    """From the first row alone: the prose below it misleads a sniffer."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    row = _FIRST_ROW.findall(text[:2000])[0].replace("'", "").replace("\n", " ")
    try:
        found = sniffer.sniff(row, delimiter or _DELIMITERS)
    except csv.Error:
        # One cell, which is a title if the rows below have more.
        return delimiter or ",", False
    return found.delimiter, bool(found.skipinitialspace) and found.delimiter != "\t"
