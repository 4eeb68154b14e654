"""A batch of reviews, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from negbench.io import arrow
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
        )

    @classmethod
    def concat(cls, parts: Sequence["Reviews"]) -> "Reviews":
        """All the parts as one, without their input rows, whose columns may differ."""
        sources = list(dict.fromkeys(part.source for part in parts))
        return cls(
            _concat([part.text for part in parts], pa.large_string()),
            np.concatenate([np.empty(0), *(part.stars for part in parts)]),
            _concat([part.category for part in parts], pa.string()),
            ", ".join(sources) if len(sources) <= 3 else f"{len(sources)} files",
            tally=sum((part.tally for part in parts), Tally()),
        )


def _concat(arrays: list[pa.Array], kind: pa.DataType) -> pa.Array:
    return pa.concat_arrays([array.cast(kind) for array in [arrow.strings([]), *arrays]])
