"""Reviews from files: in chunks that workers parse, or whole."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.errors import NegbenchError
from negbench.io import arrow, limits
from negbench.io.columns import Columns, header_names
from negbench.io.files import STANDARD_INPUT, stem_of
from negbench.io.formats.blocks import Block, Layout, Parsed, TableBlock
from negbench.io.formats.choice import read_blocks
from negbench.io.formats.header import HeaderRule
from negbench.io.options import ReadOptions
from negbench.io.ratings import Scale, read_ratings
from negbench.io.reviews import Reviews, Rows
from negbench.io.spelling import as_text
from negbench.io.tally import Tally
from negbench.runtime.columns import from_numpy

log = logging.getLogger(__name__)

CHUNK_BYTES = 2 * limits.MEGABYTE


@dataclass(frozen=True)
class Chunk:
    """Some rows of one file, not yet parsed."""

    block: Block
    columns: Columns
    scale: Scale | None
    keep_rows: bool
    as_table: bool
    first_row: int = 1
    or_neutral: bool = False

    @property
    def source(self) -> str:
        return self.block.layout.source

    @property
    def rows(self) -> int:
        """How many rows it holds, without parsing them. A rated read may leave some out."""
        return self.block.rows

    def load(self) -> Reviews:
        layout = self.block.layout
        parsed = self.block.parse(None if self.as_table else self.columns.names)
        text = self._text(parsed)
        stars = np.full(len(text), np.nan)
        category = self._category(parsed)
        rows = None
        if self.keep_rows:
            content = parsed.table if parsed.objects is None or self.as_table else parsed.objects
            rows = Rows(content, layout.names, settled=parsed.objects is None)
        numbers = np.arange(len(text)) + self.first_row
        reviews = Reviews(text, stars, category, self.source, rows, row=numbers)
        if self.columns.rating is None:
            return reviews
        ratings = read_ratings(
            as_text(parsed.table[self.columns.rating]),
            self.scale,
            self.columns.holds_labels,
            lambda row: layout.place(parsed.lines[row]),
            or_neutral=self.or_neutral,
        )
        blank = arrow.is_blank(text)
        faults = {"no text": blank} | {why: rows & ~blank for why, rows in ratings.faults.items()}
        lines = {cause: parsed.lines[rows] for cause, rows in faults.items()}
        tally = Tally.of(self.source, layout.unit, lines, ratings.spread)
        reviews = replace(reviews, stars=ratings.stars, or_neutral=ratings.or_neutral, tally=tally)
        return reviews.take(~np.any(list(faults.values()), axis=0)) if tally.total else reviews

    def _text(self, parsed: Parsed) -> pa.Array:
        text, *others = (self._cells(parsed, name) for name in self.columns.texts)
        for cells in others:
            apart = from_numpy(~arrow.is_blank(text) & ~arrow.is_blank(cells))
            gap = pc.if_else(apart, arrow.constant("\n\n"), arrow.constant(""))
            text = arrow.joined(text, gap, cells)
        lengths = np.diff(arrow.offsets(text))
        if lengths.max(initial=0) > limits.REVIEW_BYTES:
            raise NegbenchError(
                f"{self.block.layout.place(parsed.lines[lengths.argmax()])}: the review is over "
                f"the limit of {limits.REVIEW_BYTES // limits.MEGABYTE} MB. Split or remove it."
            )
        return text

    def _cells(self, parsed: Parsed, name: str) -> pa.Array:
        if pa.types.is_nested(parsed.table[name].type):
            raise NegbenchError(
                f"{self.source}: '{name}' holds lists or objects, not text. Save "
                "one review a row (in pandas, orient='records'), or choose with --text-column."
            )
        return arrow.filled(as_text(parsed.table[name]))

    def _category(self, parsed: Parsed) -> pa.Array:
        stem = arrow.constant(stem_of(self.source))
        if self.columns.category is None:
            return pa.repeat(stem, len(parsed.lines))
        cells = arrow.filled(as_text(parsed.table[self.columns.category]))
        blank = from_numpy(arrow.is_blank(cells))
        return pc.if_else(blank, stem, pc.utf8_trim_whitespace(cells))


def read_chunks(
    files: Sequence[Path],
    options: ReadOptions,
    *,
    rated: bool,
    keep_rows: bool = False,
    as_table: bool = False,
    chunk_bytes: int = CHUNK_BYTES,
) -> Iterator[Chunk]:
    """The files in order, cut at the same rows on every run.

    Ratings are read only if `rated`; then rows with no text or no usable rating are left out and
    tallied. `keep_rows` keeps every row and column, for writing out again; `as_table` saves a
    second parse of JSON lines when they will be written as a table.
    """
    scale = Scale.parse(options.scale) if rated and options.scale else None
    named = bool(options.text_columns)
    rule = HeaderRule(header_names(options), prose=not (rated or named), given=named)
    empty = []
    for path in files:
        layout: Layout | None = None
        for block in read_blocks(Path(path), options, rule, chunk_bytes):
            if block.layout is not layout:
                layout = block.layout
                columns = Columns.choose(layout.names, options, rated, layout.source)
                first_row = 1
            yield Chunk(block, columns, scale, keep_rows, as_table, first_row, options.or_neutral)
            first_row += block.rows
        if layout is None:
            empty.append("standard input" if path == STANDARD_INPUT else str(path))
    if empty and len(empty) == len(files):
        raise NegbenchError(f"{empty[0]} is empty. Check that it is the right file.")
    for name in empty:
        log.warning("%s is empty.", name)


def read_reviews(
    files: Sequence[Path], options: ReadOptions, *, rated: bool, keep_rows: bool = False
) -> Reviews:
    """Read the files whole. With `keep_rows`, `columns` holds all of the input's columns."""
    chunks = read_chunks(files, options, rated=rated, keep_rows=keep_rows, as_table=keep_rows)
    reviews = Reviews.concat([chunk.load() for chunk in chunks])
    reviews.tally.report()
    return reviews


def reviews_from_table(table: pa.Table, options: ReadOptions, *, rated: bool) -> Reviews:
    """Read a table in memory as if it were a file, keeping all of its columns."""
    layout = Layout("table", table.column_names, "row")
    block = TableBlock(layout, table, np.arange(1, len(table) + 1))
    columns = Columns.choose(layout.names, options, rated, layout.source)
    scale = Scale.parse(options.scale) if rated and options.scale else None
    reviews = Chunk(block, columns, scale, keep_rows=True, as_table=True).load()
    reviews.tally.report()
    return reviews
