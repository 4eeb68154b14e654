"""Write rows, with added columns, as CSV, TSV, JSON lines or Parquet.

Workers encode each chunk of rows into a `Piece`, and one thread writes the pieces in order.
"""

import json
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from negbench.errors import NegbenchError, unknown_name
from negbench.io import arrow
from negbench.io.columns import all_names, distinct
from negbench.io.delimited import read_cells
from negbench.io.encoding import delimited_lines, json_lines
from negbench.io.files import COMPRESSED_SUFFIXES, STANDARD_INPUT, format_of, refuse_overwrite
from negbench.io.reviews import Reviews
from negbench.runtime.files import atomic_path

log = logging.getLogger(__name__)

OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet")


class Piece(NamedTuple):
    """One chunk of output rows, encoded and ready to be written."""

    # For Parquet, a table, which waits until the types of all are known.
    content: pa.Buffer | pa.Table
    # The input's columns as they are written, and the added ones.
    names: list[str]
    added: list[str]
    # No later piece can bring another column, so the header can be written at once.
    settled: bool


@dataclass(frozen=True)
class Output:
    """The destination and format of the output. `encode` may run in another process."""

    # None for standard output.
    path: Path | None
    format: str
    escape_formulas: bool

    @classmethod
    def choose(
        cls,
        path: Path | None,
        format: str | None = None,
        *,
        inputs: Sequence[Path] = (),
        escape_formulas: bool = True,
    ) -> "Output":
        """Choose the format: the one given, else the path's suffix, else the first input's."""
        path = None if path in (None, STANDARD_INPUT) else path
        if path is not None:
            refuse_overwrite(path, inputs)
        format = format or _implied_format(path, inputs)
        if format not in OUTPUT_FORMATS:
            raise unknown_name("output format", format, OUTPUT_FORMATS)
        return cls(path, format, escape_formulas)

    def encode(
        self, reviews: Reviews, added: Mapping[str, pa.Array], settled: bool = False
    ) -> Piece:
        """Encode a chunk's input rows and the `added` columns in the output format.

        The reviews must have been read with `keep_rows`. `settled` means that no later chunk can
        add a column.
        """
        if reviews.objects is not None:
            objects = _objects_without_clashes(reviews.objects, added)
            lines = json_lines(pa.table(dict(added)), objects)
            return Piece(self._compress(lines), [], [], settled=True)
        assert reviews.columns is not None
        return self._encode(reviews.columns, added, settled)

    def _encode(self, table: pa.Table, added: Mapping[str, pa.Array], settled: bool) -> Piece:
        schema, names = table.schema, _without_clashes(table.column_names, added)
        names = names if self.format in ("csv", "tsv") else distinct(names)
        table = pa.table([*table.columns, *added.values()], [*names, *added])
        if self.format == "parquet":
            fields = [
                f.with_name(n).with_nullable(True) for f, n in zip(schema, names, strict=True)
            ]
            fields += [pa.field(name, column.type) for name, column in added.items()]
            table = pa.table(
                table.columns, schema=pa.schema(fields, _pandas_metadata(schema, names))
            )
            return Piece(table, names, list(added), settled=False)
        if self.format == "jsonl":
            return Piece(self._compress(json_lines(table)), names, list(added), True)
        return Piece(self._delimited(table, self.escape_formulas), names, list(added), settled)

    @contextmanager
    def open(self, printable: Callable[[str], str] = str) -> Iterator[Callable[[Piece], None]]:
        """Open the output, and yield a function that writes each encoded chunk, in order.

        Pieces wait in a temporary file while a later one could add a column. A CSV file is written
        at once, and its pieces are taken back if that happens. Text for a terminal is passed
        through `printable`.
        """
        folder = str(self.path.resolve().parent) if self.path and self._is_file else None
        can_take_back = self._is_file and self.format != "parquet"
        # The distinct shapes of the pieces so far, in order.
        shapes: dict[tuple[str, ...], list[str]] = {}
        sizes: list[int] = []
        with self._sink(printable) as sink, SpooledTemporaryFile(1, dir=folder) as store:

            def write(piece: Piece) -> None:
                is_first, names = not shapes, piece.names
                shapes[tuple(names)] = piece.added
                if piece.settled or (can_take_back and len(shapes) == 1):
                    if is_first and self.format != "jsonl":
                        names = names if piece.settled else distinct(names)
                        sink.write(self._header([*names, *piece.added]))
                    sink.write(piece.content)
                    sizes.append(len(piece.content))
                    return
                if sizes:
                    first_names, added = next(iter(shapes.items()))
                    for content in _taken_back(sink, sizes):
                        _spool(Piece(content, list(first_names), added, False), store)
                    sizes.clear()
                _spool(piece, store)

            yield write
            names, added = next(iter(shapes.items()), ((), []))
            if store.tell():
                self._assemble(store, all_names(map(distinct, shapes)) + added, sink)
        for name in added:
            if f"input_{name}" in names:
                log.info("The input's own column '%s' is kept as 'input_%s'.", name, name)

    def _assemble(self, store: IO[bytes], names: list[str], sink: IO[bytes]) -> None:
        """Write the encoded chunks held in the temporary file `store` to `sink`.

        Every chunk is given the columns `names`, with empty cells for those that it lacks.
        """
        end = store.tell()

        def pieces() -> Iterator[Piece]:
            store.seek(0)
            while store.tell() < end:
                yield pickle.load(store)

        if self.format == "parquet":
            import pyarrow.parquet as pq

            schema = arrow.common_schema(lambda: (piece.content for piece in pieces()), names)
            with pq.ParquetWriter(sink, schema) as writer:
                for piece in pieces():
                    writer.write_table(arrow.conformed(piece.content, schema))
            return
        sink.write(self._header(names))
        for content, own, added, _ in pieces():
            if (own := distinct(own) + added) != names:
                content = igzip.decompress(content) if self._is_compressed else content
                table = read_cells(content, own, self._delimiter)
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
        """Gzip the bytes if the output is a .gz file. Such parts join into one valid file."""
        return pa.py_buffer(igzip.compress(content, 1, mtime=0)) if self._is_compressed else content

    def _delimited(self, table: pa.Table, escape: bool) -> pa.Buffer:
        return self._compress(delimited_lines(table, self._delimiter, escape))

    def _header(self, names: list[str]) -> pa.Buffer:
        row = pa.table([arrow.strings([name]) for name in names], names)
        return self._delimited(row, self.escape_formulas)

    @contextmanager
    def _sink(self, printable: Callable[[str], str]) -> Iterator[Any]:
        if self.path is not None:
            mode = "w+b" if self._is_file else "wb"
            with atomic_path(self.path) as scratch, scratch.open(mode) as sink:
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


def _spool(piece: Piece, store: IO[bytes]) -> None:
    pickle.dump(piece, store, pickle.HIGHEST_PROTOCOL)


def _taken_back(file: IO[bytes], sizes: list[int]) -> Iterator[pa.Buffer]:
    """Yield the pieces of these sizes that end a file, and then empty it."""
    file.seek(-sum(sizes), os.SEEK_END)
    yield from (pa.py_buffer(file.read(size)) for size in sizes)
    file.seek(0)
    file.truncate()


def joined_columns(inputs: pa.Table | None, added: pa.Table) -> pa.Table:
    """Return the input's columns followed by the added ones, renaming any that clash."""
    if inputs is None:
        return added
    names = _without_clashes(inputs.column_names, added.column_names)
    return pa.table([*inputs.columns, *added.columns], [*names, *added.column_names])


def _pandas_metadata(schema: pa.Schema, names: Sequence[str]) -> dict[str, str] | None:
    """Return a schema's pandas metadata, if any, with the columns renamed to `names`."""
    if (note := schema.pandas_metadata) is None:
        return None
    renamed = dict(zip(schema.names, names, strict=True))
    for column in note["columns"]:
        if (old := column.get("field_name")) in renamed and renamed[old] != old:
            column["name"] = column["field_name"] = renamed[old]
    # The added columns are named by strings, whatever type the other names had.
    return {"pandas": json.dumps(note | {"column_indexes": []})}


def _without_clashes(names: Sequence[str], added: Collection[str]) -> list[str]:
    """Put `input_` before each of the input's names that an added column also has."""

    def renamed(name: str) -> str:
        free = f"input_{name}"
        return renamed(free) if free in names else free

    return [renamed(name) if name in added else name for name in names]


def _objects_without_clashes(objects: pa.Array, added: Collection[str]) -> pa.Array:
    keys = "|".join(map(re.escape, added))
    if not pc.match_substring_regex(objects, rf'"({keys})"\s*:').true_count:
        return objects
    records = (json.loads(text, strict=False) for text in objects.to_pylist())
    return arrow.strings(
        arrow.to_json(dict(zip(_without_clashes(record, added), record.values(), strict=True)))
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
    """Write a table in the format of the path's suffix, or to standard output for None.

    A `.txt` file gets TSV. It refuses to overwrite one of `inputs`, and standard output gets CSV
    unless the first of them is TSV or JSON lines.
    """
    format = "tsv" if path and format_of(path.name) == "text" else None
    output = Output.choose(path, format, inputs=inputs)
    with output.open() as write:
        write(output._encode(table, {}, settled=True))
