"""A batch of reviews, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from negbench.io import arrow
from negbench.io.columns import distinct
from negbench.io.spelling import as_text
from negbench.io.tally import Tally
from negbench.runtime.arrays import Floats, Ints, Mask
from negbench.runtime.columns import from_numpy


@dataclass(frozen=True)
class Rows:
    """The input rows, for writing out again: a table, or a JSON object's text for each."""

    content: pa.Table | pa.Array
    # The columns at the top of the file, and whether the rest of it can have no others.
    names: Sequence[str]
    settled: bool = True


@dataclass(frozen=True)
class Reviews:
    text: pa.Array
    # From 1 to 5; NaN where ratings were not read.
    stars: Floats
    category: pa.Array
    source: str = ""
    rows: Rows | None = None
    tally: Tally = field(default_factory=Tally)
    # Each review's source, dictionary-encoded, and its position from 1 among that file's rows.
    file: pa.Array = None
    row: Ints = None  # type: ignore[assignment]
    # Where the label is "not-negative" (4 stars) or "not-positive" (2), so neutral is also right.
    or_neutral: Mask = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.file is None:
            first = from_numpy(np.zeros(len(self), np.int32))
            file = pa.DictionaryArray.from_arrays(first, arrow.strings([self.source]))
            object.__setattr__(self, "file", file)
        if self.row is None:
            object.__setattr__(self, "row", np.arange(1, len(self) + 1))
        if self.or_neutral is None:
            object.__setattr__(self, "or_neutral", np.zeros(len(self), bool))

    @property
    def columns(self) -> pa.Table | None:
        """All of the input's columns, if it was read with `keep_rows`."""
        return self.rows and self.rows.content

    def __len__(self) -> int:
        return len(self.text)

    def take(self, indices: Ints | Mask | Sequence[int]) -> "Reviews":
        """The reviews at these positions, or where this mask is true."""
        chosen = np.asarray(indices)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        positions = from_numpy(chosen)
        return Reviews(
            self.text.take(positions),
            self.stars[chosen],
            self.category.take(positions),
            self.source,
            self.rows and replace(self.rows, content=self.rows.content.take(positions)),
            self.tally,
            self.file.take(positions),
            self.row[chosen],
            self.or_neutral[chosen],
        )

    @classmethod
    def concat(cls, parts: Sequence["Reviews"]) -> "Reviews":
        """Return all the parts as one."""
        tables = [part.columns for part in parts if isinstance(part.columns, pa.Table)]
        columns = _union(tables) if parts and len(tables) == len(parts) else None
        sources = list(dict.fromkeys(part.source for part in parts))
        return cls(
            _concat([part.text for part in parts], pa.large_string()),
            np.concatenate([np.empty(0), *(part.stars for part in parts)]),
            _concat([part.category for part in parts], pa.string()),
            ", ".join(sources) if len(sources) <= 3 else f"{len(sources)} files",
            None if columns is None else Rows(columns, columns.column_names),
            sum((part.tally for part in parts), Tally()),
            pa.concat_arrays([part.file for part in parts]) if parts else None,
            np.concatenate([np.empty(0, np.int64), *(part.row for part in parts)]),
            np.concatenate([np.empty(0, bool), *(part.or_neutral for part in parts)]),
        )


def _union(tables: list[pa.Table]) -> pa.Table:
    names = list(dict.fromkeys(name for t in tables for name in distinct(t.column_names)))
    tables = [arrow.with_columns(t.rename_columns(distinct(t.column_names)), names) for t in tables]
    columns = []
    for name in names:
        parts = [table.select([name]) for table in tables]
        try:
            columns.append(pa.concat_tables(parts, promote_options="permissive")[0])
        except pa.ArrowException:
            columns.append(pa.chunked_array([as_text(part[0]) for part in parts]))
    return pa.table(columns, names)


def _concat(arrays: list[pa.Array], kind: pa.DataType) -> pa.Array:
    return pa.concat_arrays([array.cast(kind) for array in [arrow.strings([]), *arrays]])
