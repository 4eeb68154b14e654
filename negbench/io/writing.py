"""Write the input's rows out again with added columns. Workers encode; one thread writes."""

import json
import logging
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from negbench.errors import NegbenchError, unknown_name
from negbench.io import arrow, serialising
from negbench.io.columns import all_names, distinct
from negbench.io.delimited import read_cells
from negbench.io.files import COMPRESSED_SUFFIXES, STANDARD_INPUT, format_of, refuse_overwrite
from negbench.io.reviews import Reviews
from negbench.runtime.files import atomic_path

log = logging.getLogger(__name__)

OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet")


class Piece(NamedTuple):
    """Some rows, encoded."""

    content: pa.Buffer
    # The input's columns as they are written, and the added ones.
    names: list[str]
    added: list[str]
    # No later piece can bring another column, so the header can be written at once.
    settled: bool


@dataclass(frozen=True)
class Output:
    """Where and how to write. It pickles, so a worker can `encode`."""

    # None for standard output.
    path: Path | None
    format: str
    escape_formulas: bool
    one_input: bool

    @classmethod
    def choose(
        cls,
        path: Path | None,
        format: str | None = None,
        *,
        inputs: Sequence[Path] = (),
        escape_formulas: bool = True,
    ) -> "Output":
        """The format is the one given, else the suffix's; on standard output, the input's."""
        path = None if path in (None, STANDARD_INPUT) else path
        if path is not None:
            refuse_overwrite(path, inputs)
        format = format or _implied_format(path, inputs)
        if format not in OUTPUT_FORMATS:
            raise unknown_name("output format", format, OUTPUT_FORMATS)
        return cls(path, format, escape_formulas, len(inputs) == 1)

    def encode(
        self, reviews: Reviews, added: Mapping[str, pa.Array], settled: bool = False
    ) -> Piece:
        """Encode reviews read with `keep_rows`, and the added columns. See `Chunk.settled`."""
        if reviews.objects is not None:
            objects = _objects_making_room(reviews.objects, added)
            lines = serialising.json_lines(pa.table(dict(added)), objects)
            return Piece(self._compress(lines), [], [], settled=True)
        assert reviews.columns is not None
        return self._encode(reviews.columns, added, settled and self.one_input)

    def _encode(self, table: pa.Table, added: Mapping[str, pa.Array], settled: bool) -> Piece:
        names = _making_room(table.column_names, added)
        names = names if self.format in ("csv", "tsv") else distinct(names)
        table = pa.table([*table.columns, *added.values()], [*names, *added])
        if self.format == "parquet":
            # Arrow's own format, to wait in a scratch file until the schema is known.
            with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
                writer.write_table(table)
            return Piece(sink.getvalue(), names, list(added), settled=False)
        if self.format == "jsonl":
            return Piece(self._compress(serialising.json_lines(table)), names, list(added), True)
        return Piece(self._delimited(table, self.escape_formulas), names, list(added), settled)

    @contextmanager
    def open(self, printable: Callable[[str], str] = str) -> Iterator[Callable[[Piece], None]]:
        """Yield a function that takes the pieces in order. A terminal gets `printable` text."""
        with ExitStack() as stack:
            sink = stack.enter_context(self._sink(printable))
            written: list[tuple[int, Piece]] = []
            store = sink

            def write(piece: Piece) -> None:
                nonlocal store
                if not written and not piece.settled:
                    folder = self.path and self._is_file and self.path.resolve().parent
                    store = stack.enter_context(tempfile.TemporaryFile(dir=folder or None))
                elif not written and self.format != "jsonl":
                    sink.write(self._header([*piece.names, *piece.added]))
                store.write(piece.content)
                same = written and written[-1][1].names == piece.names
                shape = written[-1][1] if same else piece._replace(content=None)
                written.append((len(piece.content), shape))

            yield write
            if store is not sink:
                self._assemble(written, store, sink)
        for name in written[0][1].added if written else ():
            if f"input_{name}" in written[0][1].names:
                log.info("The input's own column '%s' is kept as 'input_%s'.", name, name)

    def _assemble(self, pieces: list[tuple[int, Piece]], store: IO[bytes], sink: IO[bytes]) -> None:
        """Copy the stored pieces to the sink, each with every column that any of them has."""
        added = pieces[0][1].added
        names = all_names(distinct(piece.names) for _, piece in pieces) + added

        def stored() -> Iterator[tuple[bytes, list[str]]]:
            store.seek(0)
            return ((store.read(size), distinct(piece.names) + added) for size, piece in pieces)

        def tables() -> Iterator[pa.Table]:
            return (pa.ipc.open_stream(content).read_all() for content, _ in stored())

        if self.format == "parquet":
            serialising.write_parquet(tables, names, sink)
            return
        sink.write(self._header(names))
        for content, own in stored():
            if own != names:
                content = igzip.decompress(content) if self._is_compressed else content
                table, _ = read_cells(content, own, self._delimiter, quoted=True)
                content = self._delimited(arrow.with_columns(table, names), escape=False)
            sink.write(content)

    @property
    def _is_file(self) -> bool:
        return self.path is not None and (self.path.is_file() or not self.path.exists())

    @property
    def _is_compressed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".gz"

    @property
    def _delimiter(self) -> str:
        return "\t" if self.format == "tsv" else ","

    def _compress(self, content: pa.Buffer) -> pa.Buffer:
        """Gzip members may be joined, so each worker compresses its own piece."""
        return pa.py_buffer(igzip.compress(content, 1, mtime=0)) if self._is_compressed else content

    def _delimited(self, table: pa.Table, escape: bool) -> pa.Buffer:
        return self._compress(serialising.delimited_lines(table, self._delimiter, escape))

    def _header(self, names: list[str]) -> pa.Buffer:
        row = pa.table([arrow.strings([name]) for name in names], names)
        return self._delimited(row, self.escape_formulas)

    @contextmanager
    def _sink(self, printable: Callable[[str], str]) -> Iterator[Any]:
        if self.path is not None:
            with atomic_path(self.path) as scratch, scratch.open("wb") as sink:
                yield sink
        elif not sys.stdout.isatty():
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif self.format == "parquet":
            raise NegbenchError("Parquet cannot be shown in a terminal. Name a file with -o.")
        else:
            yield SimpleNamespace(
                write=lambda data: sys.stdout.write(printable(str(data, "utf-8")))
            )


def joined_columns(inputs: pa.Table | None, added: pa.Table) -> pa.Table:
    """Return an input's columns, followed by ours."""
    if inputs is None:
        return added
    names = _making_room(inputs.column_names, added.column_names)
    return pa.table([*inputs.columns, *added.columns], [*names, *added.column_names])


def _making_room(names: Sequence[str], added: Collection[str]) -> list[str]:
    """Return the names, with `input_` before any that an added column has."""

    def renamed(name: str) -> str:
        free = f"input_{name}"
        return renamed(free) if free in names else free

    return [renamed(name) if name in added else name for name in names]


def _objects_making_room(objects: pa.Array, added: Collection[str]) -> pa.Array:
    keys = "|".join(map(re.escape, added))
    if not pc.match_substring_regex(objects, rf'"({keys})"\s*:').true_count:
        return objects
    records = (json.loads(text, strict=False) for text in objects.to_pylist())
    return arrow.strings(
        serialising.to_json(dict(zip(_making_room(record, added), record.values(), strict=True)))
        for record in records
    )


def _implied_format(path: Path | None, inputs: Sequence[Path]) -> str:
    if path is None or (path.exists() and not path.is_file()):
        first = format_of(inputs[0].name) if inputs else None
        return first if first in ("jsonl", "tsv") else "csv"
    format = format_of(path.name)
    if format not in OUTPUT_FORMATS or path.suffix.lower() in COMPRESSED_SUFFIXES - {".gz"}:
        raise NegbenchError(
            f"negbench cannot write '{path}'. End the name in .csv, .tsv, .jsonl or "
            ".parquet, with .gz after that if you wish."
        )
    return format


def write_table(path: Path | None, table: pa.Table, *, inputs: Sequence[Path] = ()) -> None:
    """Write in the format of the path's suffix (TSV for `.txt`), or to standard output for None."""
    format = "tsv" if path and format_of(path.name) == "text" else None
    output = Output.choose(path, format, inputs=inputs)
    with output.open() as write:
        write(output._encode(table, {}, settled=True))
