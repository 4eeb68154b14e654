"""Open a file, and whatever is compressed inside it, as bytes or as lines of text."""

import bz2
import codecs
import io
import json
import lzma
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from isal import igzip, isal_zlib

from negbench.errors import NegbenchError
from negbench.io.files import STANDARD_INPUT, data_files, name_of

MEGABYTE = 1 << 20
ROW_BYTES = 32 * MEGABYTE
# For layouts that cannot be streamed: a JSON array, a workbook, a piped Parquet file.
WHOLE_FILE_BYTES = 512 * MEGABYTE
# Review text compresses about 3 to 1. A file may grow to the larger of these two bounds.
DECOMPRESSED_BYTES = 256 * MEGABYTE
DECOMPRESSED_RATIO = 200
HEAD_BYTES = 1 << 18
# Small pieces stay in the processor's cache, and decode three times as fast as large ones.
_PIECE = 1 << 15

ZIP_SIGNATURE = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE: Any = (EOFError, OSError, zlib.error, isal_zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_CONTROL_CODES = bytes([*range(9), *range(14, 27)])


@contextmanager
def reporting_damage(name: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a decompressor's errors, and these, into one that names the file."""
    errors += _DAMAGE
    try:
        yield
    except errors as error:
        raise NegbenchError(
            f"{name} is damaged or cut short ({error}). Get or save it again."
        ) from None


def check_whole_size(name: str, size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise NegbenchError(
            f"{name} must be read whole, and is over the limit of "
            f"{WHOLE_FILE_BYTES // MEGABYTE} MB for that. Save it as JSON lines or CSV."
        )


class _LimitedFile(io.RawIOBase):
    """A binary file that reports damage, and more than `limit` bytes, as bad input."""

    def __init__(self, name: str, file: Any, limit: float) -> None:
        self.name, self._file, self._room = name, file, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reporting_damage(self.name):
            size: int = self._file.readinto(buffer)
        self._room -= size
        if self._room < 0:
            raise NegbenchError(
                f"{self.name} unpacks to over {DECOMPRESSED_RATIO} times its size, which reviews "
                "do not. If it is sound, unpack it first."
            )
        return size


class Stream(io.BufferedReader):
    """A named binary file. `start` holds its first bytes."""

    def __init__(self, name: str, file: Any, limit: float = math.inf, on_disk: bool = False):
        super().__init__(_LimitedFile(name, file, limit), HEAD_BYTES)
        self.start, self.on_disk, self._file = self.peek(), on_disk, file

    @cached_property
    def whole(self) -> IO[bytes]:
        """The content as a seekable file, in memory unless it lies plainly on disk."""
        if self.on_disk:
            return self._file
        content = self.read(WHOLE_FILE_BYTES + 1)
        check_whole_size(self.name, len(content))
        return io.BytesIO(content)


def open_streams(path: Path) -> Iterator[Stream]:
    """Yield the file's content, decompressed: one stream, or one for each data file of a zip."""
    if path == STANDARD_INPUT:
        yield from decompressed(Stream(name_of(path), sys.stdin.buffer))
        return
    if not path.exists() or path.is_dir():
        raise NegbenchError(f"There is no file at '{path}'. Check the path.")
    limit = max(DECOMPRESSED_BYTES, DECOMPRESSED_RATIO * path.stat().st_size)
    with path.open("rb") as file:
        stream = Stream(name_of(path), file, on_disk=path.is_file())
        yield from decompressed(stream, limit if stream.on_disk else math.inf)


def decompressed(stream: Stream, limit: float = math.inf) -> Iterator[Stream]:
    """Return the streams inside a compressed stream; any other is returned as it is."""
    for signature, decompress in _DECOMPRESSORS.items():
        if stream.start.startswith(signature):
            return iter([Stream(stream.name, decompress(stream), limit)])
    return _members(stream, limit) if stream.start.startswith(ZIP_SIGNATURE) else iter([stream])


def _members(stream: Stream, limit: float) -> Iterator[Stream]:
    try:
        with reporting_damage(stream.name, ValueError), zipfile.ZipFile(stream.whole) as archive:
            names = [member.filename for member in archive.filelist if not member.is_dir()]
            if "xl/workbook.xml" in names:
                yield stream
                return
            for name in data_files(names, stream.name):
                member = Stream(f"{stream.name}/{name}", archive.open(name), limit)
                yield from decompressed(member, limit)
    except RuntimeError as error:  # A password, or a compression method that Python lacks.
        raise NegbenchError(f"{stream.name}: {error}. Unpack it first.") from None


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Published review files mix UTF-8 with Windows-1252, and no codec reads both.
codecs.register_error("windows-1252", _as_windows_1252)


class Lines:
    """Text in UTF-8 whose lines end in `\\n`. `head` is its start, and `line` the next to read."""

    def __init__(self, stream: Stream, encoding: str | None = None, size: int = MEGABYTE) -> None:
        self.name, self.size, self.line = stream.name, size, 1
        name = encoding or json.detect_encoding(stream.start)
        try:
            ending = re.search("\r*\n|\r|$", stream.start.decode(name, "ignore"))[0]  # type: ignore[index]
        except LookupError:
            raise NegbenchError(f"Unknown encoding '{name}'. Try utf-8 or cp1252.") from None
        # Old Macs end lines with CR alone, and some scripts on Windows with CR CR LF.
        newline, self._doubled = None if ending == "\r" else "\n", ending == "\r\r\n"
        self._text = io.TextIOWrapper(stream, name, None if encoding else "windows-1252", newline)
        self.head = self._decode(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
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
            last = self._text.readline(ROW_BYTES + 1).encode()
        except UnicodeError:
            raise NegbenchError(
                f"{self.name} is not text in {self._text.encoding}. "
                "Give its encoding with --encoding."
            ) from None
        if len(last) > ROW_BYTES:
            raise self.too_long(self.line + sum(piece.count(b"\n") for piece in pieces))
        run = b"".join([*pieces, last])
        run = run.replace(b"\r", b"") if self._doubled else run
        return run if not run or run.endswith(b"\n") else run + b"\n"


def text_runs(path: Path) -> Iterator[tuple[str, int, str]]:
    """Yield runs of whole lines, each with its file's name and the number of its first line."""
    for stream in open_streams(path):
        for first, run in Lines(stream).runs():
            yield stream.name, first, run.decode()


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the place and the stripped text of each line that is not blank."""
    for name, first, run in text_runs(path):
        for number, line in enumerate(run.split("\n"), first):
            if stripped := line.strip():
                yield f"{name}, line {number}", stripped
