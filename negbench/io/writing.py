"""Writing the input's rows out again, with added columns.

output = Output.choose(path, inputs=files)
with output.open() as write:
    for piece in workers.map(work, chunks):  # work ends in output.encode(reviews, added)
        write(piece)
"""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from negbench.errors import NegbenchError, unknown_name
from negbench.io.files import PACKED_SUFFIXES, STANDARD_INPUT, format_of, refuse_overwrite
from negbench.io.reviews import Reviews, Rows
from negbench.io.sinks import delimited, jsonlines
from negbench.io.sinks.assembly import Assembly, Piece, Style
from negbench.io.sinks.columns import Added, output_table
from negbench.runtime.files import atomic_path

log = logging.getLogger(__name__)

OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet")


@dataclass(frozen=True)
class Output:
    """Where and how to write. It pickles, so a worker can `encode`."""

    # None for standard output.
    path: Path | None
    style: Style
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
        packed = path is not None and path.suffix.lower() == ".gz" and format != "parquet"
        one_input = len(inputs) == 1 and inputs[0].suffix.lower() not in (".zip", ".xlsx")
        return cls(path, Style(format, packed, escape_formulas), one_input)

    @property
    def is_table(self) -> bool:
        return self.style.format != "jsonl"

    def encode(self, reviews: Reviews, added: Added) -> Piece:
        """`reviews` were read with `keep_rows`; each added column has a value or null per row."""
        assert reviews.rows is not None
        return self._encode(reviews.rows, added, reviews.source)

    def _encode(self, rows: Rows, added: Added, source: str) -> Piece:
        style = self.style
        moved = [name for name in added if name in rows.names]
        if style.format == "jsonl":
            return Piece(style.pack(jsonlines.encode(rows, added, source)), [], 0, True, moved)
        table = output_table(rows, added, source)
        if style.format == "parquet":
            from negbench.io.sinks import parquet

            return Piece(parquet.encode(table), table.column_names, len(added), False, moved)
        content = style.pack(delimited.encode(table, style.delimiter, style.escape))
        settled = self.one_input and rows.settled
        return Piece(content, table.column_names, len(added), settled, moved)

    @contextmanager
    def open(self, printable: Callable[[str], str] = str) -> Iterator[Callable[[Piece], None]]:
        """Feed the pieces in order. Text bound for a terminal goes through `printable`."""
        with self._sink(printable) as (sink, folder), Assembly(self.style, sink, folder) as whole:
            yield whole.add
        for name in whole.moved:
            log.info("The input's own column '%s' is kept as 'input_%s'.", name, name)

    @contextmanager
    def _sink(self, printable: Callable[[str], str]) -> Iterator[tuple[IO[bytes], Path | None]]:
        if self.path is not None:
            with atomic_path(self.path) as scratch:
                regular = not scratch.exists()
                with scratch.open("w+b" if regular else "wb") as sink:
                    yield sink, scratch.parent if regular else None
        elif not sys.stdout.isatty():
            yield sys.stdout.buffer, None
            sys.stdout.buffer.flush()
        elif self.style.format == "parquet":
            raise NegbenchError("Parquet cannot be shown in a terminal. Name a file with -o.")
        else:
            yield _Terminal(printable), None  # type: ignore[misc]


@dataclass(frozen=True)
class _Terminal:
    printable: Callable[[str], str]

    def write(self, content: bytes) -> None:
        sys.stdout.write(self.printable(bytes(content).decode()))


def _implied_format(path: Path | None, inputs: Sequence[Path]) -> str:
    if path is None or (path.exists() and not path.is_file()):
        first = format_of(inputs[0].name) if inputs else None
        return first if first in ("jsonl", "tsv") else "csv"
    format = format_of(path.name)
    if format not in OUTPUT_FORMATS or path.suffix.lower() in PACKED_SUFFIXES - {".gz"}:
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
        write(output._encode(Rows(table, table.column_names), {}, str(path)))
