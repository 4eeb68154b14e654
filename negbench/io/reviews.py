"""A batch of reviews, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from negbench.io import arrow
from negbench.io.columns import all_names, distinct
from negbench.io.serialising import common_schema, conformed
from negbench.io.tally import Tally
from negbench.runtime.arrays import Floats, Ints, Mask
from negbench.runtime.columns import from_numpy


@dataclass(frozen=True)
class Reviews:
    text: pa.Array
    # From 1 to 5; NaN where ratings were not read.
    stars: Floats
    category: pa.Array
    # The file or files, for messages.
    source: str = ""
    # All of the input's columns, if it was read with `keep_rows`.
    columns: pa.Table | None = None
    tally: Tally = field(default_factory=Tally)
    # Each review's source, dictionary-encoded, and its position from 1 among that file's rows.
    file: pa.Array = None
    row: Ints = None  # type: ignore[assignment]
    # Where the label is "not-negative" (4 stars) or "not-positive" (2), so neutral is also right.
    or_neutral: Mask = None  # type: ignore[assignment]
    # In place of `columns`, the text of each JSON object, if it was read with `keep_json`.
    objects: pa.Array | None = None

    def __post_init__(self) -> None:
        if self.file is None:
            first = from_numpy(np.zeros(len(self), np.int32))
            file = pa.DictionaryArray.from_arrays(first, arrow.strings([self.source]))
            object.__setattr__(self, "file", file)
        if self.row is None:
            object.__setattr__(self, "row", np.arange(1, len(self) + 1))
        if self.or_neutral is None:
            object.__setattr__(self, "or_neutral", np.zeros(len(self), bool))

    def __len__(self) -> int:
        return len(self.text)

    def take(self, indices: Ints | Mask | Sequence[int]) -> "Reviews":
        """Return the reviews at these positions, which may repeat, or where this mask is true."""
        chosen = np.asarray(indices)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        taken = {
            name: column.take(chosen if isinstance(column, np.ndarray) else from_numpy(chosen))
            for name, column in vars(self).items()
            if hasattr(column, "take")
        }
        return replace(self, **taken)

    @classmethod
    def concat(cls, parts: Sequence["Reviews"]) -> "Reviews":
        """Return all the parts as one."""
        if not parts:
            return cls(arrow.strings([]).cast(pa.large_string()), np.empty(0), arrow.strings([]))
        sources = list(dict.fromkeys(part.source for part in parts if part.source))
        tables = [part.columns for part in parts if part.columns is not None]
        return cls(
            pa.concat_arrays([part.text.cast(pa.large_string()) for part in parts]),
            np.concatenate([part.stars for part in parts]),
            pa.concat_arrays([part.category.cast(pa.string()) for part in parts]),
            ", ".join(sources) if len(sources) <= 3 else f"{len(sources)} files",
            _union(tables) if len(tables) == len(parts) else None,
            sum((part.tally for part in parts), Tally()),
            pa.concat_arrays([part.file for part in parts]),
            np.concatenate([part.row for part in parts]),
            np.concatenate([part.or_neutral for part in parts]),
        )


def _union(tables: list[pa.Table]) -> pa.Table:
    tables = [table.rename_columns(distinct(table.column_names)) for table in tables]
    schema = common_schema(lambda: tables, all_names(table.column_names for table in tables))
    return pa.concat_tables(conformed(tables, schema))
