"""Test sets drawn from a stream of reviews.

Every review gets a rank from the seed and its words, and a set is the lowest ranks that qualify.
So duplicates count once, memory is flat, and the order of the rows does not matter.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch, Resources
from negbench.io.options import ReadOptions
from negbench.io.reading import Chunk, read_chunks
from negbench.io.tally import Tally
from negbench.lexicon.storage import among_fitted
from negbench.runtime.arrays import Floats, Ints, Keys, Mask
from negbench.runtime.cache import Checkpoint, table_metadata, with_metadata
from negbench.runtime.columns import from_numpy, from_strings, to_numpy
from negbench.runtime.draws import lowest_ranks, mix
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.scoring.model import Model
from negbench.stats.measures import PAPER_CUTOFFS, score_classes, star_classes
from negbench.stats.predictions import BASELINE
from negbench.study.config import SetSettings
from negbench.text.cues import reviews_with_cue
from negbench.text.tokens import tokenise

# A pool is the reviews with a cue ("any", 0), or those of a true class that are hard by a rule.
Pool = tuple[str, int]
_ANY: Pool = ("any", 0)
_LAST_RANK = 2**64 - 1


@dataclass(frozen=True)
class ReviewSet:
    text: pa.Array
    stars: Floats

    @classmethod
    def of(cls, table: pa.Table) -> "ReviewSet":
        return cls(table["text"].combine_chunks(), to_numpy(table["stars"]))

    def __len__(self) -> int:
        return len(self.stars)

    def take(self, chosen: Mask) -> "ReviewSet":
        return ReviewSet(self.text.take(from_numpy(np.flatnonzero(chosen))), self.stars[chosen])

    @property
    def keys(self) -> Keys:
        return tokenise(self.text).review_keys


@dataclass(frozen=True)
class Sample:
    sets: dict[str, ReviewSet]
    spare: ReviewSet
    """Further reviews with a cue that are in none of the sets, for fitting cut-offs."""
    tally: Tally

    @classmethod
    def of(cls, table: pa.Table) -> "Sample":
        facts = table_metadata(table)
        *sets, spare = map(ReviewSet.of, _split(table, facts["sizes"]))
        return cls(dict(zip(facts["names"], sets, strict=True)), spare, Tally(**facts["tally"]))


@dataclass(frozen=True)
class _Candidates:
    """From one chunk, the reviews that may still enter a pool."""

    resources: Resources
    fitted_on: Keys
    pools: tuple[Pool, ...]

    def __call__(self, shard: tuple[Chunk, list[int]]) -> tuple[list[pa.Table], Tally, int]:
        chunk, worst_ranks = shard
        reviews = chunk.load()
        tokens = tokenise(reviews.text)
        ranks = mix(tokens.review_keys, self.resources.seed)
        eligible = reviews_with_cue(tokens) & ~among_fitted(tokens.review_keys, self.fitted_on)
        baseline = Model.named(str(BASELINE)).run(Batch(tokens, self.resources)).scores
        truth, said = star_classes(reviews.stars), score_classes(baseline, PAPER_CUTOFFS)
        columns = [from_numpy(ranks), from_numpy(reviews.stars), reviews.text]
        table = pa.table(columns, names=_SCHEMA.names)
        tables = [
            _rows(table, eligible & (ranks <= worst) & _in_pool(pool, truth, said)).cast(_SCHEMA)
            for pool, worst in zip(self.pools, worst_ranks, strict=True)
        ]
        return tables, reviews.tally, len(reviews)


_SCHEMA = pa.schema({"rank": pa.uint64(), "stars": pa.float64(), "text": pa.large_string()})
_EMPTY = pa.table(
    [from_numpy(np.empty(0, np.uint64)), from_numpy(np.empty(0)), from_strings([])], schema=_SCHEMA
)


def _in_pool(pool: Pool, truth: Ints, said: Ints) -> Mask:
    rule, true_class = pool
    if pool == _ANY:
        return np.ones(len(truth), dtype=bool)
    return (truth == true_class) & (said == -truth if rule == "opposite" else said != truth)


def _rows(table: pa.Table, mask: Mask) -> pa.Table:
    return table.take(from_numpy(np.flatnonzero(mask)))


def _split(table: pa.Table, sizes: Sequence[int]) -> list[pa.Table]:
    return [table.slice(sum(sizes[:index]), size) for index, size in enumerate(sizes)]


def _pool_sizes(sets: Mapping[str, SetSettings], spare: int) -> dict[Pool, int]:
    easy = [settings.size for settings in sets.values() if settings.kind == "easy"]
    sizes = {_ANY: spare + sum(s.size for s in sets.values()) if spare else max(easy, default=0)}
    for settings in sets.values():
        for pool in [] if settings.kind == "easy" else [(settings.rule, -1), (settings.rule, 1)]:
            sizes[pool] = max(sizes.get(pool, 0), settings.size)
    return {pool: size for pool, size in sizes.items() if size}


def _draw(settings: SetSettings, pools: dict[Pool, pa.Table]) -> pa.Table:
    if settings.kind == "easy":
        return pools[_ANY][: settings.size]
    sides = [pools[settings.rule, true_class] for true_class in (-1, 1)]
    if settings.kind == "hard-balanced":
        each = min(settings.size // 2, *map(len, sides))
        sides = [side[:each] for side in sides]
    return lowest_ranks(sides, settings.size)


def draw_sets(
    files: Sequence[Path],
    options: ReadOptions,
    sets: Mapping[str, SetSettings],
    spare: int,
    resources: Resources,
    workers: Workers,
    checkpoint_key: str | None = None,
) -> pa.Table:
    """The table of a `Sample`. Reviews that the lexicon was learned from are never drawn."""
    sizes = _pool_sizes(sets, spare)
    checkpoint = Checkpoint(checkpoint_key)
    kept, tally = [[_EMPTY] for _ in sizes], Tally()
    if checkpoint.table is not None:
        kept = [[table] for table in _split(checkpoint.table, checkpoint.facts["sizes"])]
        tally = Tally(**checkpoint.facts["tally"])
    worst_ranks = [_LAST_RANK] * len(sizes)

    def settle() -> list[pa.Table]:
        for index, size in enumerate(sizes.values()):
            kept[index] = [pool := lowest_ranks(kept[index], size)]
            worst_ranks[index] = pool["rank"][-1].as_py() if len(pool) == size else _LAST_RANK
        return [tables[0] for tables in kept]

    def joined(tables: list[pa.Table]) -> tuple[pa.Table, dict[str, object]]:
        return pa.concat_tables(tables), {"sizes": list(map(len, tables)), "tally": vars(tally)}

    def shards() -> Iterator[tuple[Chunk, list[int]]]:
        for chunk in islice(read_chunks(files, options, rated=True), checkpoint.done, None):
            yield chunk, list(worst_ranks)

    candidates = _Candidates(resources, resources.lexicon.fitted_on, tuple(sizes))
    with track("Sampling") as advance:
        for tables, chunk_tally, rows in workers.map(candidates, shards()):
            for pool_tables, table in zip(kept, tables, strict=True):
                pool_tables.append(table)
            tally += chunk_tally
            if len(kept[0]) > 16:
                settle()
            checkpoint.passed(lambda: joined(settle()))
            advance(rows)
    checkpoint.finish()

    pools = dict(zip(sizes, settle(), strict=True))
    drawn = [_draw(settings, pools) for settings in sets.values()]
    others = pools.get(_ANY, _EMPTY)
    used = to_numpy(pa.concat_tables([_EMPTY, *drawn])["rank"])
    table, facts = joined([*drawn, _rows(others, ~np.isin(to_numpy(others["rank"]), used))[:spare]])
    return with_metadata(table, facts | {"names": list(sets)})
