"""Where the rows of a CSV text end, given that a quoted cell may hold line breaks."""

from dataclasses import dataclass

import numpy as np

from negbench.runtime.arrays import Ints, Mask

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'


@dataclass(frozen=True)
class Quoting:
    line_ends: Ints
    # For each line, whether its break lies inside a quoted cell.
    continued: Mask
    # The lines on which a quote closes a cell, but more of the cell follows.
    misclosed: Ints

    @property
    def row_starts(self) -> Ints:
        """The index of each row's first line."""
        return np.flatnonzero(np.concatenate([[True], ~self.continued[:-1]]))

    @property
    def finished_lines(self) -> int:
        return int(np.flatnonzero(~self.continued).max(initial=-1)) + 1


def without_quoting(data: bytes) -> Quoting:
    line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE)
    return Quoting(line_ends, np.zeros(len(line_ends), bool), line_ends[:0])


def scan_quotes(data: bytes, delimiter: str) -> Quoting:
    """Follow the quotes of `data`, which starts at a row and ends in a line break.

    An even run of quotes changes nothing. An odd run at the start of a cell opens or closes it;
    anywhere else it closes the cell or is plain text, as in `a 5" screen`.
    """
    codes = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero((codes == _QUOTE) | (codes == _NEWLINE))
    is_quote = codes[marks] == _QUOTE
    quotes, line_ends = marks[is_quote], marks[~is_quote]
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) != 1)
    lengths = np.diff(firsts, append=len(quotes))
    odd = lengths % 2 == 1
    starts, lengths = quotes[firsts[odd]], lengths[odd]

    bounds = np.zeros(256, bool)
    bounds[[ord(delimiter), _NEWLINE, _RETURN]] = True
    toggles = bounds[codes[starts - 1]]
    seen = np.cumsum(toggles)
    since_reset = seen - np.maximum.accumulate(np.where(toggles, 0, seen))
    inside = np.concatenate([[False], since_reset % 2 == 1])

    misclosed = starts[inside[:-1] & ~bounds[codes[starts + lengths]]]
    return Quoting(
        line_ends,
        inside[np.searchsorted(starts, line_ends)],
        np.searchsorted(line_ends, misclosed),
    )
