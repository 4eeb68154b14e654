"""A study's test sets: whole files, or Hii's easy and hard sets drawn from a corpus."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch, Resources
from negbench.experiments.lexicons import compiled_lexicon
from negbench.io.files import ReadOptions
from negbench.io.reading import read_chunks, read_reviews
from negbench.io.reviews import Reviews
from negbench.io.writing import json_lines
from negbench.lexicon.storage import among_fitted
from negbench.runs.config import SetSettings
from negbench.runs.manifest import SetSizes
from negbench.runs.result import Result
from negbench.runs.workspace import Workspace, stage
from negbench.runtime.arrays import Ints, Keys, Mask
from negbench.runtime.cache import cached_table
from negbench.runtime.columns import from_numpy, from_strings, to_numpy
from negbench.scoring.model import Model
from negbench.stats.measures import PAPER_CUTOFFS, score_classes, star_classes
from negbench.stats.predictions import BASELINE
from negbench.text.cues import reviews_with_cue
from negbench.text.sampling import Sample, as_reviews, draw_sample, lowest_ranks
from negbench.text.tokens import Tokens, tokenise

log = logging.getLogger(__name__)

# A pool is the reviews with a cue ("any", 0), or those of a true class that are hard by a rule.
Pool = tuple[str, int]
_ANY: Pool = ("any", 0)
_FEWEST_CALIBRATION_REVIEWS = 50
_TEXTS_PER_BATCH = 10_000


@dataclass(frozen=True)
class ReviewSet:
    reviews: Reviews
    files: Sequence[Path]
    reading: ReadOptions
    requested: int = 0
    """The size asked for; 0 for a whole file."""
    fitted: Sequence[str] = ()
    """The systems that were fitted on other texts of this set's source."""
    overlap: int = 0

    def __len__(self) -> int:
        return len(self.reviews)

    def take(self, rows: Mask | Ints) -> "ReviewSet":
        return replace(self, reviews=self.reviews.take(rows))

    def token_batches(self) -> Iterator[Tokens]:
        """Tokenise a few thousand texts at a time, so that memory stays flat."""
        for start in range(0, max(len(self), 1), _TEXTS_PER_BATCH):
            yield tokenise(self.reviews.text[start : start + _TEXTS_PER_BATCH])

    @cached_property
    def keys(self) -> Keys:
        return np.concatenate([tokens.review_keys for tokens in self.token_batches()])

    @property
    def sizes(self) -> SetSizes:
        counts = np.bincount(star_classes(self.reviews.stars) + 1, minlength=3).tolist()
        classes = dict(zip(("negative", "neutral", "positive"), counts, strict=True))
        size = len(self)
        return SetSizes(
            requested=self.requested or size, size=size, overlap=self.overlap, **classes
        )

    def file_names(self, workspace: Workspace) -> pa.Array:
        """Return each text's file: as the user named it, or as the config does."""
        names = self.reviews.file.dictionary.to_pylist()
        shown = (
            name
            if workspace.reviews and "standard-input" not in name
            else workspace.label(Path(name))
            for name in names
        )
        return from_strings(list(shown)).take(self.reviews.file.indices)

    @cached_property
    def with_columns(self) -> Reviews:
        """The reviews with all of their input's columns, for which the files are read again."""
        if self.reviews.columns is not None or not len(self):
            return self.reviews
        files = {
            name: number for number, name in enumerate(self.reviews.file.dictionary.to_pylist())
        }

        def places(reviews: Reviews) -> Ints:
            numbers = np.array(
                [files.get(name, -1) for name in reviews.file.dictionary.to_pylist()]
            )
            return (numbers[to_numpy(reviews.file.indices)] << 40) + reviews.row

        wanted = places(self.reviews)
        chunks = read_chunks(self.files, self.reading, rated=True, keep_rows=True)
        parts = (chunk.load() for chunk in chunks)
        found = Reviews.concat([part.take(np.isin(places(part), wanted)) for part in parts])
        order = np.argsort(places(found))
        return found.take(order[np.searchsorted(places(found)[order], wanted)])


def corpus_files(workspace: Workspace) -> list[Path]:
    """Return the config's own reviews, or else those that the user named."""
    if workspace.config.reviews:
        return workspace.files(*workspace.config.reviews)
    if not workspace.reviews:
        raise workspace.error(("reviews",), "No reviews. Set `reviews`, or use --reviews.")
    return workspace.review_files()


def corpus_reading(workspace: Workspace) -> ReadOptions:
    return workspace.own_reading if workspace.config.reviews else workspace.reading


def named_files(workspace: Workspace) -> list[Path]:
    """Return the reviews that the user named, or else the config's own."""
    return workspace.review_files() if workspace.reviews else corpus_files(workspace)


@stage
def study_sets(workspace: Workspace) -> dict[str, ReviewSet]:
    """The config's test sets. Given the user's reviews, every one is drawn from those."""
    if (sampler := _sampler(workspace)) is not workspace:
        return study_sets(sampler)
    if not workspace.config.test_sets:
        raise workspace.error(("test_sets",), "The config has no test set.")
    sets = {}
    for name, settings in workspace.config.test_sets.items():
        if workspace.reviews or not settings.file:
            sets[name] = _drawn(workspace)[0][name]
        elif settings.optional and not workspace.path(settings.file).exists():
            log.info(
                "Passed over the set '%s': there is no %s.", name, workspace.path(settings.file)
            )
        else:
            sets[name] = _whole(workspace, settings)
    return sets


@stage
def file_sets(workspace: Workspace) -> dict[str, ReviewSet]:
    """A test set of all the rows of each file, folder or glob that the user named."""
    reading = replace(workspace.reading, or_neutral=True)
    names = [
        Path(pattern).resolve().name if pattern != "-" else "input" for pattern in workspace.reviews
    ]
    sets = {}
    for pattern, name in zip(workspace.reviews, names, strict=True):
        files = workspace.review_files(pattern)
        reviews = read_reviews(files, reading, rated=True)
        sets[name if names.count(name) == 1 else pattern] = ReviewSet(reviews, files, reading)
    return sets


def sets_of(workspace: Workspace, experiment: str) -> dict[str, ReviewSet]:
    return file_sets(workspace) if experiment == "evaluate" else study_sets(workspace)


@stage
def calibration_set(workspace: Workspace) -> ReviewSet | None:
    """Reviews that are in no test set, when the cut-offs are to be fitted."""
    if workspace.config.grid.cutoffs == "paper":
        return None
    spare = _drawn(_sampler(workspace))[1]
    tested = np.concatenate([test_set.keys for test_set in study_sets(workspace).values()])
    spare = spare.take(~np.isin(spare.keys, tested))
    if len(spare) < _FEWEST_CALIBRATION_REVIEWS:
        raise workspace.error(
            ("grid", "cutoffs"),
            f"The test sets leave {len(spare)} reviews with a cue to fit cut-offs on. "
            'Make the easy set smaller, or set cutoffs = "paper".',
        )
    return spare


def run_sample(workspace: Workspace) -> Result:
    """Write each test set as JSON lines, and the reviews that cut-offs are fitted on."""
    sets = dict(study_sets(workspace))
    if calibration := calibration_set(workspace):
        sets["calibration"] = calibration
    files = {}
    for name, chosen in sets.items():
        reviews = chosen.reviews
        columns = {"text": reviews.text, "rating": from_numpy(reviews.stars)}
        columns |= {"file": chosen.file_names(workspace), "row": from_numpy(reviews.row)}
        files[f"{name}.jsonl"] = json_lines(pa.table(columns)).to_pybytes()
    sizes = {name: chosen.sizes for name, chosen in sets.items()}
    paper = workspace.config.grid.compare_with_paper and not workspace.reviews
    return Result(
        workspace.manifest("sample", [], {}, test_sets=sizes, compare_with_paper=paper), files
    )


@stage
def _sampler(workspace: Workspace) -> Workspace:
    """The workspace whose test sets this one uses: itself, or that of `test_sets_from`."""
    name = workspace.config.test_sets_from
    if name is None or workspace.reviews:
        return workspace
    other = workspace.of_config(name)
    if other.config.test_sets_from:
        raise workspace.error(("test_sets_from",), f"'{name}' has no test sets of its own.")
    return other


def _whole(workspace: Workspace, settings: SetSettings) -> ReviewSet:
    files = workspace.files(settings.file or "")
    reading = replace(
        settings.input.options if settings.input else workspace.reading, or_neutral=True
    )
    if settings.kind == "treebank-pairs":
        from negbench.experiments.negated_ratings import negation_pairs, pair_reviews

        reviews = pair_reviews(negation_pairs(files), str(files[0]))
    else:
        reviews = read_reviews(files, reading, rated=True)
    kept = reviews.take(np.arange(len(reviews))[: settings.first])
    return ReviewSet(kept, files, reading, fitted=settings.fitted)


@stage
def _drawn(workspace: Workspace) -> tuple[dict[str, ReviewSet], ReviewSet]:
    """The sampled sets, and spare reviews with a cue that are in none of them."""
    config, files, reading = workspace.config, named_files(workspace), workspace.reading
    sets = {n: s for n, s in config.test_sets.items() if workspace.reviews or not s.file}
    sizes = _pool_sizes(sets, config.grid.calibration_size)
    baseline = Resources(compiled_lexicon(workspace), config.seed)
    key = workspace.key(files, reading, list(sizes.items()), config.seed, baseline.lexicon.digest)

    def draw() -> pa.Table:
        qualify, lengths = partial(_qualify, baseline, tuple(sizes)), list(sizes.values())
        return draw_sample(
            files, reading, qualify, lengths, config.seed, workspace.workers, key
        ).to_table()

    sample = Sample.from_table(cached_table("samples", key, draw))
    sample.tally.report()
    pools = dict(zip(sizes, sample.pools, strict=True))
    tables = {name: _from_pools(settings, pools) for name, settings in sets.items()}
    used = to_numpy(pa.concat_tables([pools[_ANY][:0], *tables.values()])["rank"])
    unused = np.flatnonzero(~np.isin(to_numpy(pools[_ANY]["rank"]), used))
    spare = pools[_ANY].take(from_numpy(unused[: config.grid.calibration_size]))
    drawn = {
        name: ReviewSet(as_reviews(table), files, reading, sets[name].size, sets[name].fitted)
        for name, table in tables.items()
    }
    return drawn, ReviewSet(as_reviews(spare), files, reading)


def _is_hard(settings: SetSettings) -> bool:
    return settings.kind in ("hard", "hard-balanced")


def _pool_sizes(sets: Mapping[str, SetSettings], spare: int) -> dict[Pool, int]:
    sizes = {_ANY: spare + sum(settings.size for settings in sets.values())}
    for settings in filter(_is_hard, sets.values()):
        for pool in [(settings.rule, -1), (settings.rule, 1)]:
            sizes[pool] = max(sizes.get(pool, 0), settings.size)
    return sizes


def _qualify(
    baseline: Resources, pools: Sequence[Pool], reviews: Reviews, tokens: Tokens
) -> list[Mask]:
    """Reviews that the lexicon was learned from are never drawn."""
    eligible = reviews_with_cue(tokens) & ~among_fitted(
        tokens.review_keys, baseline.lexicon.fitted_on
    )
    scores = Model.named(str(BASELINE)).run(Batch(tokens, baseline)).scores
    truth, said = star_classes(reviews.stars), score_classes(scores, PAPER_CUTOFFS)
    hard = {"opposite": said == -truth, "wrong": said != truth}
    return [eligible if p == _ANY else eligible & (truth == p[1]) & hard[p[0]] for p in pools]


def _from_pools(settings: SetSettings, pools: dict[Pool, pa.Table]) -> pa.Table:
    if not _is_hard(settings):
        return pools[_ANY][: settings.size]
    sides = [pools[settings.rule, true_class] for true_class in (-1, 1)]
    if settings.kind == "hard-balanced":
        each = min(settings.size // 2, *map(len, sides))
        sides = [side[:each] for side in sides]
    return lowest_ranks(sides, settings.size)
