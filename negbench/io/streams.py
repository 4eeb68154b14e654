"""Open a file, and whatever is compressed inside it, as streams of bytes."""

import bz2
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from negbench.errors import NegbenchError
from negbench.io.files import STANDARD_INPUT, data_files

MEGABYTE = 1 << 20
# For layouts that cannot be streamed: a JSON array, a workbook, a piped Parquet file.
WHOLE_FILE_BYTES = 512 * MEGABYTE
# Review text compresses about 3 to 1. A file may grow to the larger of these two bounds.
DECOMPRESSED_BYTES = 256 * MEGABYTE
DECOMPRESSED_RATIO = 200

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    _GZIP_SIGNATURE: igzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE: tuple[Any, ...] = (
    EOFError,
    OSError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


class Stream(io.RawIOBase):
    """A named binary file that reports damage, and more than `limit` bytes, as bad input."""

    def __init__(self, name: str, file: IO[bytes], limit: int | None = None) -> None:
        self.name, self._file, self._limit = name, file, limit
        self.on_disk = self.in_archive = False
        self._size = 0
        first = self._next_block()
        self.signature, self._buffer = first[:8], io.BytesIO(first)

    def readable(self) -> bool:
        return True

    def read(self, size: int = MEGABYTE) -> bytes:
        if content := self._buffer.read(size):
            return content
        self._buffer = io.BytesIO(self._next_block())
        return self._buffer.read(size)

    def readinto(self, buffer: Any) -> int:
        content = self.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def random_access(self) -> IO[bytes]:
        """Return the content as a seekable file, in memory unless it lies plainly on disk."""
        if not self.on_disk:
            content = io.BytesIO()
            while content.write(self.read()):
                check_whole_size(self.name, content.tell())
            self._file, self.on_disk = content, True
        self._file.seek(0)
        return self._file

    def _next_block(self) -> bytes:
        try:
            block = self._file.read(MEGABYTE)
        except _DAMAGE as error:
            raise damaged(self.name, error) from None
        self._size += len(block)
        _check_ratio(self.name, self._size, self._limit)
        return block


def damaged(name: str, error: BaseException) -> NegbenchError:
    return NegbenchError(f"{name} is damaged or cut short ({error}). Get or save it again.")


def check_whole_size(name: str, size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise NegbenchError(
            f"{name} must be read whole, and is over the limit of "
            f"{WHOLE_FILE_BYTES // MEGABYTE} MB for that. Save it as JSON lines or CSV."
        )


def _check_ratio(name: str, size: int, limit: int | None) -> None:
    if limit is not None and size > limit:
        raise NegbenchError(
            f"{name} unpacks to over {DECOMPRESSED_RATIO} times its size, which reviews do not. "
            "If it is sound, unpack it first."
        )


def open_streams(path: Path) -> Iterator[Stream]:
    """Yield the file's content, decompressed: one stream, or one for each data file of a zip."""
    if path == STANDARD_INPUT:
        yield from decompressed(Stream("standard input", sys.stdin.buffer), None)
        return
    if not path.exists() or path.is_dir():
        raise NegbenchError(f"There is no file at '{path}'. Check the path.")
    limit = max(DECOMPRESSED_BYTES, DECOMPRESSED_RATIO * path.stat().st_size)
    with path.open("rb") as file:
        if path.is_file():
            _check_stated_size(str(path), file, limit)
        stream = Stream(str(path), file)
        stream.on_disk = path.is_file()
        yield from decompressed(stream, limit if stream.on_disk else None)


def _check_stated_size(name: str, file: IO[bytes], limit: int) -> None:
    """Try out a gzip file whose trailer is over the limit, before any work is spent on it."""
    if file.read(2) == _GZIP_SIGNATURE:
        file.seek(max(file.seek(0, io.SEEK_END) - 4, 0))
        if int.from_bytes(file.read(), "little") > limit:
            file.seek(0)
            trial = Stream(name, igzip.open(file), limit)
            while trial.read():
                pass
    file.seek(0)


def decompressed(stream: Stream, limit: int | None) -> Iterator[Stream]:
    """Return the streams inside a compressed stream; any other is returned as it is."""
    for signature, decompress in _DECOMPRESSORS.items():
        if stream.signature.startswith(signature):
            return iter([Stream(stream.name, decompress(stream), limit)])
    return _members(stream, limit) if stream.signature.startswith(ZIP_SIGNATURE) else iter([stream])


def _members(stream: Stream, limit: int | None) -> Iterator[Stream]:
    try:
        archive = zipfile.ZipFile(stream.random_access())
        if "xl/workbook.xml" in archive.namelist():
            yield stream
            return
        names = [member.filename for member in archive.filelist if not member.is_dir()]
        for name in data_files(names, stream.name):
            _check_ratio(stream.name, archive.getinfo(name).file_size, limit)
            for member in decompressed(Stream(f"{stream.name}/{name}", archive.open(name)), limit):
                member.in_archive = True
                yield member
    except (zipfile.BadZipFile, OSError, ValueError) as error:
        raise damaged(stream.name, error) from None
    except RuntimeError as error:  # A password, or a compression method that Python lacks.
        raise NegbenchError(f"{stream.name}: {error}. Unpack it first.") from None
