"""A text file as runs of whole lines in UTF-8, however it was saved."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from negbench.errors import NegbenchError
from negbench.io import limits
from negbench.io.decoding import utf8_pieces
from negbench.io.streams import Stream

NEWLINE = ord("\n")
_HEAD_BYTES = 1 << 18
_CONTROL_CODES = bytes([*range(9), *range(14, 27)])
# A bare CR from an old Mac, or CR CR LF from a script on Windows.
_ODD_LINE_END = re.compile(rb"[^\r\n]*+\r(?:(?P<doubled>\r\n)|(?!\n|\Z))")


class Lines:
    """`head` is the start of the file, whatever the size of the runs that are cut from it."""

    def __init__(self, stream: Stream, encoding: str | None, size: int) -> None:
        self.name = stream.name
        self.line = 1
        self.ended = False
        self._size = size
        self._pieces = utf8_pieces(stream, encoding, max(size // 8, 4096))
        self._buffer = b""
        self._fill(_HEAD_BYTES)
        start = self._buffer[:8192]
        if len(start.translate(None, _CONTROL_CODES)) < 0.98 * len(start) - 16:
            raise NegbenchError(
                f"{self.name} is neither text nor a format that negbench reads. "
                "Save it as CSV, JSON lines, Parquet or xlsx."
            )
        if odd := _ODD_LINE_END.match(start):
            mended = b"" if odd["doubled"] else b"\n"
            self._buffer = self._buffer.replace(b"\r", mended)
            self._pieces = (piece.replace(b"\r", mended) for piece in self._pieces)
        self.head = self._next(_HEAD_BYTES, len)

    def skip(self, size: int) -> None:
        skipped = np.frombuffer(self._buffer, np.uint8, size)
        self.line += int(np.count_nonzero(skipped == NEWLINE))
        self._buffer = self._buffer[size:]

    def runs(self, whole_rows: Callable[[bytes], int] = len) -> Iterator[tuple[int, bytes]]:
        """Each run, which ends in a line break, with the number of its first line.

        Where a row may span lines, `whole_rows` says how many bytes of a run are finished rows.
        """
        while run := self._next(self._size, whole_rows):
            yield self.line, run
            self.skip(len(run))

    def rest(self, limit: int) -> bytes | None:
        """All that is left, or None when that is over `limit` bytes."""
        self._fill(limit + 1)
        return self._buffer if len(self._buffer) <= limit else None

    def _next(self, size: int, whole_rows: Callable[[bytes], int]) -> bytes:
        while True:
            self._fill(size + 1)
            self.ended = len(self._buffer) <= size
            if self.ended and self._buffer and not self._buffer.endswith(b"\n"):
                self._buffer += b"\n"
            run = self._buffer[: self._buffer.rfind(b"\n", 0, size + self.ended) + 1]
            finished = whole_rows(run) if run else 0
            if finished or self.ended:
                return run[:finished] or run
            if size >= limits.ROW_BYTES:
                raise NegbenchError(
                    f"{self.name}, line {self.line}: the row is over the limit of "
                    f"{limits.ROW_BYTES // limits.MEGABYTE} MB. Look for a quote that is never "
                    "closed, or for lost line breaks."
                )
            size = min(4 * size, limits.ROW_BYTES)

    def _fill(self, size: int) -> None:
        pieces, held = [self._buffer], len(self._buffer)
        while held < size and (piece := next(self._pieces, None)) is not None:
            pieces.append(piece)
            held += len(piece)
        self._buffer = b"".join(pieces)
