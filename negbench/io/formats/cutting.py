"""Cutting CSV and TSV text between rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from negbench.errors import NegbenchError
from negbench.io.formats.dialect import NO_DELIMITER, Dialect
from negbench.io.formats.quoting import Quoting, scan_quotes, without_quoting
from negbench.io.lines import Lines
from negbench.runtime.arrays import Ints, Mask


class Run(NamedTuple):
    data: bytes
    quoted: bool
    # For each row, its first line's number and whether all its cells are blank.
    lines: Ints
    blank: Mask


class Cutter:
    """TSV or a lone column may have no quoting. From the first sign of it, quotes are text."""

    def __init__(self, text: Lines, dialect: Dialect) -> None:
        self._text, self._dialect = text, dialect
        self._mark = dialect.delimiter.encode()
        self._quoted = True

    def runs(self) -> Iterator[Run]:
        for line, _ in self._text.runs(self._finished_bytes):
            data, quoting = self._scanned
            lines = quoting.finished_lines
            starts = quoting.row_starts[quoting.row_starts < lines]
            bounds = np.concatenate([[0], quoting.line_ends + 1])[np.append(starts, lines)]
            yield Run(data[: bounds[-1]], self._quoted, starts + line, self._blank(data, bounds))

    def _finished_bytes(self, data: bytes) -> int:
        scanned = self._unspaced(data) if self._dialect.spaced else data
        if self._quoted:
            quoting = scan_quotes(scanned, self._dialect.delimiter)
            optional = self._dialect.delimiter in ("\t", NO_DELIMITER)
            self._quoted = not (optional and self._quotes_are_text(data, quoting))
        if not self._quoted:
            quoting = without_quoting(scanned)
        self._refuse_open_quote(quoting)
        self._scanned = scanned, quoting
        ends = without_quoting(data).line_ends if self._dialect.spaced else quoting.line_ends
        return int(ends[quoting.finished_lines - 1]) + 1 if quoting.finished_lines else 0

    def _unspaced(self, data: bytes) -> bytes:
        cell = rb'(?:^|(?<=%s)) *("(?:[^"]++|"")*+"?|(?<= ))' % re.escape(self._mark)
        return re.sub(cell, rb"\1", data, flags=re.MULTILINE)

    def _quotes_are_text(self, data: bytes, quoting: Quoting) -> bool:
        if len(quoting.misclosed) or (self._text.ended and quoting.continued[-1]):
            return True
        joined = np.flatnonzero(quoting.continued[: quoting.finished_lines])
        if not len(joined):
            return False
        # Lines that are whole rows as they stand were never meant to be joined.
        tabs = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\t"))
        counts = np.diff(np.searchsorted(tabs, quoting.line_ends), prepend=0)
        whole = counts == len(self._dialect.names) - 1
        return len(self._dialect.names) > 1 and bool(np.all(whole[joined] & whole[joined + 1]))

    def _refuse_open_quote(self, quoting: Quoting) -> None:
        """Read on, it would lose quotes or swallow the rows below it."""
        faults = quoting.misclosed.tolist()
        if self._text.ended and quoting.continued[-1]:
            faults.append(len(quoting.continued) - 1)
        if faults:
            line = self._text.line + quoting.row_starts[quoting.row_starts <= faults[0]][-1]
            raise NegbenchError(
                f"{self._text.name}, line {line}: a quoted cell is not closed at its end. "
                'Close it, and write a quote inside it as "".'
            )

    def _blank(self, data: bytes, bounds: Ints) -> Mask:
        """In a table of one column no row is blank: it has an empty text."""
        blank = np.full(len(bounds) - 1, len(self._dialect.names) > 1)
        filler = np.zeros(256, bool)
        filler[list(b' \t\r\n"' + self._mark)] = True
        for step in range(6):
            places = np.minimum(bounds[:-1] + step, bounds[1:] - 1)
            blank &= filler[np.frombuffer(data, np.uint8)[places]]
        empty = re.compile(rb'(?:\s|%s|" *")*+' % re.escape(self._mark))
        for row in np.flatnonzero(blank):
            blank[row] = empty.fullmatch(data, bounds[row], bounds[row + 1]) is not None
        return blank
