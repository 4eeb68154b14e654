"""Read a text file as runs of whole lines in UTF-8."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from negbench.errors import NegbenchError
from negbench.io.streams import MEGABYTE, Stream

ROW_BYTES = 32 * MEGABYTE
_HEAD_BYTES = 1 << 18
# Small pieces stay in the processor's cache, and decode three times as fast as large ones.
_PIECE = 1 << 15
_CONTROL_CODES = bytes([*range(9), *range(14, 27)])


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Published review files mix UTF-8 with Windows-1252, and no codec reads both.
codecs.register_error("windows-1252", _as_windows_1252)


class Lines:
    """A text file whose lines end in `\\n`. `head` is its start, and `line` the next to be read."""

    def __init__(self, stream: Stream, encoding: str | None, size: int) -> None:
        self.name, self.size, self.line = stream.name, size, 1
        name = encoding or json.detect_encoding(stream.signature)
        try:
            self._text = io.TextIOWrapper(stream, name, None if encoding else "windows-1252", "")
        except LookupError:
            raise NegbenchError(f"Unknown encoding '{name}'. Try utf-8 or cp1252.") from None
        self._carriage_return: bytes | None = None
        self.head = self._decode(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        start = self.head[:8192]
        if len(start.translate(None, _CONTROL_CODES)) < 0.98 * len(start) - 16:
            raise NegbenchError(
                f"{self.name} is neither text nor a format that negbench reads. "
                "Save it as CSV, JSON lines, Parquet or xlsx."
            )
        self._unread = io.BytesIO(self.head)

    def read(self, size: int) -> bytes:
        """Return whole lines: about `size` bytes of them, and one line for a size of 1."""
        run = self._unread.read(size - 1) + self._unread.readline()
        if len(run) < size:
            run += self._decode(size - len(run))
        self.line += int(np.count_nonzero(np.frombuffer(run, np.uint8) == ord("\n")))
        return run

    def runs(self) -> Iterator[tuple[int, bytes]]:
        """Yield each remaining run of lines, with the number of its first line."""
        while (first := self.line) and (run := self.read(self.size)):
            yield first, run

    def too_long(self, line: int) -> NegbenchError:
        return NegbenchError(
            f"{self.name}, line {line}: the row is over the limit of {ROW_BYTES // MEGABYTE} MB. "
            "Look for a quote that is never closed, or for lost line breaks."
        )

    def _decode(self, size: int) -> bytes:
        try:
            sizes = (min(left, _PIECE) for left in range(size - 1, 0, -_PIECE))
            pieces = [self._text.read(length).encode() for length in sizes]
            if self._carriage_return is None:
                self._carriage_return = _meaning_of_carriage_return(pieces[0])
            ends = (b"\n", self._carriage_return == b"\n" and b"\r")
            room = ROW_BYTES
            while piece := self._text.readline(_PIECE).encode():
                pieces.append(piece)
                if piece[-1:] in ends:
                    break
                if (room := room - len(piece)) < 0:
                    raise self.too_long(self.line + sum(part.count(b"\n") for part in pieces))
        except UnicodeError:
            raise NegbenchError(
                f"{self.name} is not text in {self._text.encoding}. "
                "Give its encoding with --encoding."
            ) from None
        run = b"".join(pieces)
        if self._carriage_return != b"\r":
            run = run.replace(b"\r", self._carriage_return)
        return run if not run or run.endswith(b"\n") else run + b"\n"


def _meaning_of_carriage_return(start: bytes) -> bytes:
    """Old Macs end lines with CR alone, and some scripts on Windows with CR CR LF."""
    if re.match(rb"[^\r\n]*+\r\r\n", start):
        return b""
    return b"\n" if re.match(rb"[^\r\n]*+\r[^\n]", start) else b"\r"
