"""Opening a file, and whatever is packed inside it, as streams of bytes."""

import bz2
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from negbench.errors import NegbenchError
from negbench.io import limits
from negbench.io.files import STANDARD_INPUT, data_files

_GZIP_MARK = b"\x1f\x8b"
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    _GZIP_MARK: igzip.open,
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
ZIP_MARK = b"PK\x03\x04"


@dataclass
class Stream:
    name: str
    file: IO[bytes]
    # True for a file on disk, which can be read out of order at no cost.
    direct: bool
    allowance: int | None = None
    _ahead: bytes = b""

    def peek(self, size: int) -> bytes:
        self._ahead = self.read(max(size, len(self._ahead)))
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        ahead, self._ahead = self._ahead[:size], self._ahead[size:]
        try:
            fresh = self.file.read(size - len(ahead))
        except _DAMAGE as error:
            raise damaged(self.name, error) from None
        if self.allowance is not None:
            self.allowance -= len(fresh)
            if self.allowance < 0:
                raise _too_well_packed(self.name)
        return ahead + fresh

    def readinto(self, buffer: memoryview) -> int:
        content = self.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def whole(self) -> bytes:
        content = io.BytesIO()
        while piece := self.read(8 * limits.MEGABYTE):
            content.write(piece)
            if content.tell() > limits.WHOLE_FILE_BYTES:
                raise too_large_whole(self.name)
        return content.getvalue()

    def seekable(self) -> IO[bytes]:
        if not self.direct:
            self.file, self.direct = io.BytesIO(self.whole()), True
        self._ahead = b""
        self.file.seek(0)
        return self.file


def _too_well_packed(name: str) -> NegbenchError:
    return NegbenchError(
        f"{name} unpacks to over {limits.UNPACKED_RATIO} times its size, which reviews do not. "
        "If it is sound, unpack it first."
    )


def damaged(name: str, error: Exception) -> NegbenchError:
    return NegbenchError(f"{name} is damaged or cut short ({error}). Get or save it again.")


def too_large_whole(name: str) -> NegbenchError:
    return NegbenchError(
        f"{name} must be read whole, and is over the limit of "
        f"{limits.WHOLE_FILE_BYTES // limits.MEGABYTE} MB for that. Save it as JSON lines or CSV."
    )


def open_streams(path: Path) -> Iterator[Stream]:
    """The file's content, unpacked: one stream, or one for each data file of a zip."""
    if path == STANDARD_INPUT:
        yield from unpacked(Stream("standard input", sys.stdin.buffer, direct=False), None)
        return
    if not path.exists() or path.is_dir():
        raise NegbenchError(f"There is no file at '{path}'. Check the path.")
    size = path.stat().st_size
    allowance = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * size)
    with path.open("rb") as file:
        regular = path.is_file()
        if regular:
            _try_doubtful_gzip(str(path), file, allowance)
        yield from unpacked(Stream(str(path), file, regular), allowance if regular else None)


def _try_doubtful_gzip(name: str, file: IO[bytes], allowance: int) -> None:
    """One that states too large a size is that or is cut short. Unpacking it soon tells which."""
    if file.read(2) == _GZIP_MARK:
        file.seek(max(file.seek(0, io.SEEK_END) - 4, 0))
        if int.from_bytes(file.read(), "little") > allowance:
            file.seek(0)
            trial = Stream(name, igzip.open(file), False, allowance)
            while trial.read(limits.MEGABYTE):
                pass
    file.seek(0)


def unpacked(stream: Stream, allowance: int | None) -> Iterator[Stream]:
    start = stream.peek(8)
    for mark, unpack in _UNPACKERS.items():
        if start.startswith(mark):
            yield Stream(stream.name, unpack(stream), False, allowance)
            return
    if start.startswith(ZIP_MARK):
        yield from _members(stream, allowance)
    else:
        yield stream


def _members(stream: Stream, allowance: int | None) -> Iterator[Stream]:
    try:
        archive = zipfile.ZipFile(stream.seekable())
        if "xl/workbook.xml" in archive.namelist():
            if sum(member.file_size for member in archive.filelist) > limits.WHOLE_FILE_BYTES:
                raise too_large_whole(stream.name)
            stream.seekable()
            yield stream
            return
        names = [member.filename for member in archive.filelist if not member.is_dir()]
        for name in data_files(names, stream.name):
            if allowance is not None and archive.getinfo(name).file_size > allowance:
                raise _too_well_packed(stream.name)
            member = Stream(f"{stream.name}/{name}", archive.open(name), False, allowance)
            yield from unpacked(member, allowance)
    except zipfile.BadZipFile as error:
        raise damaged(stream.name, error) from None
    except RuntimeError as error:  # A password, or a method of packing that Python lacks.
        raise NegbenchError(f"{stream.name}: {error}. Unpack it first.") from None
