"""One file from encoded pieces, whose columns may differ from piece to piece."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
from isal import igzip

from negbench.errors import NegbenchError
from negbench.io.arrow import with_columns
from negbench.io.columns import distinct
from negbench.io.formats.delimited import read_cells
from negbench.io.sinks import delimited
from negbench.io.sinks.columns import all_names


@dataclass(frozen=True)
class Style:
    format: str
    packed: bool
    escape: bool

    @property
    def delimiter(self) -> str:
        return "\t" if self.format == "tsv" else ","

    def pack(self, content: pa.Buffer) -> pa.Buffer:
        """Gzip members may be joined, so each worker packs its own piece."""
        return pa.py_buffer(igzip.compress(content, 1, mtime=0)) if self.packed else content

    def header(self, names: list[str]) -> pa.Buffer:
        return self.pack(delimited.header(names, self.delimiter, self.escape))


class Piece(NamedTuple):
    content: pa.Buffer
    names: list[str]
    # How many of the names, at the end, are added columns.
    added: int
    # No later piece should bring another column.
    settled: bool
    # The input's columns that made room for added ones.
    moved: list[str]


class _Stored(NamedTuple):
    start: int
    size: int
    names: list[str]


class Assembly:
    """Writes pieces straight to `sink` where it can, and lays them out again where it must.

    `folder` is where the sink lies if it is a file, which can be read back and rewritten.
    """

    def __init__(self, style: Style, sink: IO[bytes], folder: Path | None) -> None:
        self.moved: dict[str, None] = {}
        self._style, self._sink, self._folder = style, sink, folder
        self._store = sink
        self._stored: list[_Stored] = []
        self._size = self._added = 0
        self._scratch = ExitStack()

    def __enter__(self) -> "Assembly":
        return self

    def add(self, piece: Piece) -> None:
        self.moved.update(dict.fromkeys(piece.moved))
        if not self._stored:
            self._begin(piece)
        elif piece.names != self._stored[0].names and not self._can_rewrite:
            raise NegbenchError("The inputs have different columns. Name an output file with -o.")
        self._stored.append(_Stored(self._size, len(piece.content), piece.names))
        self._write(piece.content)

    def __exit__(self, failure: type | None, *details: Any) -> None:
        with self._scratch:
            if failure is None and self._stored:
                self._finish()

    @property
    def _can_rewrite(self) -> bool:
        return self._folder is not None or self._store is not self._sink

    def _begin(self, piece: Piece) -> None:
        self._added = piece.added
        if self._style.format == "parquet" or not (piece.settled or self._can_rewrite):
            self._store = self._scratch_file()
        elif piece.names:
            self._write(self._style.header(piece.names))

    def _write(self, content: pa.Buffer) -> None:
        self._store.write(content)
        self._size += len(content)

    def _scratch_file(self) -> IO[bytes]:
        return self._scratch.enter_context(tempfile.TemporaryFile(dir=self._folder))

    def _contents(self) -> Iterator[bytes]:
        for stored in self._stored:
            self._store.seek(stored.start)
            yield self._store.read(stored.size)

    def _finish(self) -> None:
        if self._store is self._sink:
            if all(stored.names == self._stored[0].names for stored in self._stored):
                return
            self._store = self._scratch_file()
            self._sink.seek(0)
            shutil.copyfileobj(self._sink, self._store)
            self._sink.seek(0)
            self._sink.truncate()
        names = all_names((distinct(stored.names) for stored in self._stored), self._added)
        if self._style.format == "parquet":
            from negbench.io.sinks import parquet

            parquet.write(self._contents, names, self._sink)
            return
        self._sink.write(self._style.header(names))
        for stored, content in zip(self._stored, self._contents(), strict=True):
            own = distinct(stored.names)
            self._sink.write(content if own == names else self._widened(content, own, names))

    def _widened(self, content: bytes, own: list[str], names: list[str]) -> pa.Buffer:
        style = self._style
        content = igzip.decompress(content) if style.packed else content
        table, _ = read_cells(content, own, style.delimiter, quoted=True)
        return style.pack(delimited.encode(with_columns(table, names), style.delimiter, False))
