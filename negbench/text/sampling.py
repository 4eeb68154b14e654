"""Samples drawn from a stream of reviews.

Every review gets a rank from its words, and a sample is the lowest ranks that qualify. So
duplicates count once, memory is flat, and the order of the rows does not matter.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.io.files import ReadOptions
from negbench.io.reading import Chunk, read_chunks
from negbench.io.reviews import Reviews, Tally
from negbench.runtime.arrays import Keys, Mask
from negbench.runtime.cache import Checkpoint, table_metadata, with_metadata
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.runtime.draws import mix
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.text.tokens import Tokens, tokenise

Qualify = Callable[[Reviews, Tokens], Sequence[Mask]]
"""For each pool, which of some reviews may enter it."""

_LAST_RANK = 2**64 - 1
# Chunks are merged into the pools a few at a time; more at a time for a large pool.
_MOST_UNSETTLED, _ROWS_PER_UNSETTLED = 16, 4000


@dataclass(frozen=True)
class Sample:
    """Pools of reviews, each a table in order of `rank`."""

    pools: list[pa.Table]
    qualified: list[int]
    """How many reviews could have entered each pool, duplicates included."""
    tally: Tally

    def to_table(self) -> pa.Table:
        sizes = list(map(len, self.pools))
        return with_metadata(
            pa.concat_tables(self.pools), [sizes, self.qualified, vars(self.tally)]
        )

    @classmethod
    def from_table(cls, table: pa.Table) -> "Sample":
        sizes, qualified, tally = table_metadata(table)
        pools = [table.slice(sum(sizes[:index]), size) for index, size in enumerate(sizes)]
        return cls(pools, qualified, Tally(**tally))


def as_reviews(pool: pa.Table) -> Reviews:
    text, category, file = (single(pool[name]) for name in ("text", "category", "file"))
    stars, row = to_numpy(pool["stars"]), to_numpy(pool["row"])
    return Reviews(text, stars, category, file=file.dictionary_encode(), row=row)


def lowest_ranks(pools: Sequence[pa.Table], size: int) -> pa.Table:
    """Return one row for each of the `size` lowest ranks. The other columns settle which."""
    table = pa.concat_tables(pools)
    order = to_numpy(pc.sort_indices(table, [(name, "ascending") for name in table.column_names]))
    _, first = np.unique(to_numpy(table["rank"])[order], return_index=True)
    return table.take(from_numpy(order[first[:size]]))


def draw_sample(
    files: Sequence[Path],
    options: ReadOptions,
    qualify: Qualify,
    sizes: Sequence[int],
    seed: int | None,
    workers: Workers,
    checkpoint_key: str | None = None,
) -> Sample:
    """Fill a pool of each size. With no seed, a review's rank is the digest of its words."""
    checkpoint = Checkpoint(checkpoint_key)
    empty = _pool(Reviews.concat([]), np.empty(0, np.uint64))
    state = Sample([empty] * len(sizes), [0] * len(sizes), Tally())
    if checkpoint.table is not None:
        state = Sample.from_table(with_metadata(checkpoint.table, checkpoint.metadata))
    pending = [state]
    worst_ranks = [_LAST_RANK] * len(sizes)

    def settle() -> Sample:
        pools = [lowest_ranks([p.pools[i] for p in pending], size) for i, size in enumerate(sizes)]
        for index, (pool, size) in enumerate(zip(pools, sizes, strict=True)):
            worst_ranks[index] = pool["rank"][-1].as_py() if 0 < size == len(pool) else _LAST_RANK
        qualified = np.sum([part.qualified for part in pending], axis=0).tolist()
        pending[:] = [Sample(pools, qualified, sum((part.tally for part in pending), Tally()))]
        return pending[0]

    def saved() -> tuple[pa.Table, object]:
        table = settle().to_table()
        return table, table_metadata(table)

    def shards() -> Iterator[tuple[Chunk, list[int]]]:
        for chunk in islice(read_chunks(files, options, rated=True), checkpoint.done, None):
            yield chunk, list(worst_ranks)

    with track("Sampling") as advance:
        for part, rows in workers.map(_Candidates(qualify, seed), shards()):
            pending.append(part)
            if len(pending) > max(_MOST_UNSETTLED, max(sizes) // _ROWS_PER_UNSETTLED):
                settle()
            checkpoint.passed(saved)
            advance(rows)
    checkpoint.finish()
    return settle()


@dataclass(frozen=True)
class _Candidates:
    """Finds the reviews of one chunk that may still enter each pool."""

    qualify: Qualify
    seed: int | None

    def __call__(self, shard: tuple[Chunk, list[int]]) -> tuple[Sample, int]:
        chunk, worst_ranks = shard
        reviews = chunk.load()
        tokens = tokenise(reviews.text)
        ranks = tokens.review_keys if self.seed is None else mix(tokens.review_keys, self.seed)
        masks = self.qualify(reviews, tokens)
        chosen = (mask & (ranks <= worst) for mask, worst in zip(masks, worst_ranks, strict=True))
        pools = [_pool(reviews.take(rows), ranks[rows]) for rows in chosen]
        return Sample(pools, [int(mask.sum()) for mask in masks], reviews.tally), len(reviews)


def _pool(reviews: Reviews, ranks: Keys) -> pa.Table:
    texts = {
        name: getattr(reviews, name).cast(pa.large_string())
        for name in ("text", "category", "file")
    }
    numbers = {"rank": from_numpy(ranks), "stars": from_numpy(reviews.stars)}
    return pa.table(numbers | texts | {"row": from_numpy(reviews.row.astype(np.int64))})
