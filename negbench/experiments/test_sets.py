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
from negbench.io.encoding import json_lines
from negbench.io.files import ReadOptions
from negbench.io.reading import read_chunks, read_reviews, reviews_from_table
from negbench.io.reviews import Reviews
from negbench.lexicon.storage import among_fitted
from negbench.runs.config import SetSettings
from negbench.runs.manifest import SetSizes
from negbench.runs.result import Result
from negbench.runs.workspace import Workspace, stage
from negbench.runtime.arrays import Ints, Keys, Mask
from negbench.runtime.cache import cached_table
from negbench.runtime.columns import from_numpy, from_strings, to_numpy
from negbench.runtime.draws import mix
from negbench.scoring.model import Model
from negbench.stats.classes import CLASS_NAMES, score_classes, star_classes
from negbench.stats.predictions import BASELINE
from negbench.text.blind import without_cues
from negbench.text.cues import reviews_with_cue
from negbench.text.sampling import Sample, as_reviews, draw_sample, lowest_ranks
from negbench.text.tokens import Tokens, tokenise

log = logging.getLogger(__name__)

Pool = tuple[str, int]
"""Names a group of reviews to sample from: how the baseline errs on them, and their true class."""
_ANY: Pool = ("any", 0)
"""The sampling group of all reviews with a negation cue, whatever their class."""
_FEWEST_CALIBRATION_REVIEWS = 50
_TEXTS_PER_BATCH = 10_000


@dataclass(frozen=True)
class ReviewSet:
    """A test set's reviews, and where they came from."""

    reviews: Reviews
    files: Sequence[Path]
    reading: ReadOptions
    requested: int = 0
    """The size asked for; 0 for a whole file."""
    fitted: Sequence[str] = ()
    """The names of the systems that were trained on texts from the same source as this set."""
    overlap: int = 0
    is_probe: bool = False
    """Whether it is minimal pairs, with the columns `kind`, `pair` and `form`."""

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
        classes = dict(zip(CLASS_NAMES, counts, strict=True))
        requested = self.requested or len(self)
        return SetSizes(requested=requested, size=len(self), overlap=self.overlap, **classes)

    def file_names(self, workspace: Workspace) -> pa.Array:
        """Return each text's file: as the user named it, or as the config does."""
        shown = []
        for name in self.reviews.file.dictionary.to_pylist():
            as_named = workspace.reviews and "standard-input" not in name
            shown.append(name if as_named else workspace.label(Path(name)))
        return from_strings(shown).take(self.reviews.file.indices)

    @cached_property
    def with_columns(self) -> Reviews:
        """The reviews with all of their input's columns, for which the files are read again."""
        if self.reviews.columns is not None or not len(self):
            return self.reviews
        numbers = {name: i for i, name in enumerate(self.reviews.file.dictionary.to_pylist())}

        def places(reviews: Reviews) -> Ints:
            """Return an integer id for each review, made of its file's index and its row."""
            files = [numbers.get(name, -1) for name in reviews.file.dictionary.to_pylist()]
            return (np.array(files)[to_numpy(reviews.file.indices)] << 40) + reviews.row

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
    """Return the config's test sets, by name.

    If the user gave reviews, each set except a probe is sampled from those.
    """
    if (sampler := _sampler(workspace)) is not workspace:
        return study_sets(sampler)
    if not workspace.config.test_sets:
        raise workspace.error(("test_sets",), "The config has no test set.")
    sets = {}
    for name, settings in workspace.config.test_sets.items():
        if _is_drawn(workspace, settings):
            sets[name] = _drawn(workspace)[0][name]
        elif settings.optional and not (path := workspace.path(str(settings.file))).exists():
            log.info("Passed over the set '%s': there is no %s.", name, path)
        else:
            sets[name] = whole_set(workspace, str(settings.file), settings)
    return sets


@stage
def file_sets(workspace: Workspace) -> dict[str, ReviewSet]:
    """Return a test set of all the rows of each file, folder, glob or table that the user named."""
    reading = replace(workspace.reading, or_neutral=True)
    if workspace.table is not None:
        reviews = reviews_from_table(workspace.table, reading, rated=True)
        return {"table": ReviewSet(reviews, [], reading)}
    patterns, sets = [one for given in workspace.reviews for one in workspace.expand(given)], {}
    names = ["input" if pattern == "-" else Path(pattern).resolve().name for pattern in patterns]
    for pattern, name in zip(patterns, names, strict=True):
        files, table = workspace.review_files(pattern), workspace.catalogue_table(pattern)
        # The catalogue's tables are in one layout, whatever the options say of the user's files.
        options = ReadOptions(scale="1-5") if table else reading
        reviews, fitted = read_reviews(files, options, rated=True), table.fitted if table else ()
        test_set = ReviewSet(reviews, files, options, fitted=fitted)
        sets[name if names.count(name) == 1 else pattern] = test_set
    return sets


@stage
def calibration_set(workspace: Workspace) -> ReviewSet | None:
    """Return reviews outside the test sets on which to fit the cut-offs between classes.

    Return None if the config uses the paper's fixed cut-offs.
    """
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
    """Return each test set, and the reviews that cut-offs are fitted on, as JSON lines."""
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
    manifest = workspace.manifest("sample", [], {}, test_sets=sizes, compare_with_paper=paper)
    return Result(manifest, files)


@stage
def _sampler(workspace: Workspace) -> Workspace:
    """Return the workspace whose test sets this one uses: itself, or that of `test_sets_from`."""
    name = workspace.config.test_sets_from
    if name is None or workspace.reviews:
        return workspace
    other = workspace.of_config(name)
    if other.config.test_sets_from:
        raise workspace.error(("test_sets_from",), f"'{name}' has no test sets of its own.")
    return other


def whole_set(workspace: Workspace, file: str, settings: SetSettings) -> ReviewSet:
    """Read a config's file as a test set, without sampling from the corpus.

    The settings may keep only its first rows, or a random choice of rows with a negation cue.
    """
    files = workspace.files(file)
    options = settings.input.options if settings.input else workspace.reading
    reading, is_probe = replace(options, or_neutral=True), settings.kind == "probe"
    if settings.kind == "treebank-pairs":
        from negbench.experiments.treebank_pairs import negation_pairs, pair_reviews

        reviews = pair_reviews(negation_pairs(files), str(files[0]))
    else:
        reviews = read_reviews(files, reading, rated=True, keep_rows=is_probe)
    kept = reviews.take(np.arange(len(reviews))[: settings.first])
    whole = ReviewSet(kept, files, reading, fitted=settings.fitted, is_probe=is_probe)
    if not settings.negated:
        return whole
    shuffled = np.argsort(mix(whole.keys, workspace.config.seed), kind="stable")
    negated = shuffled[without_cues(kept.text)[0][shuffled]]
    return whole.take(np.sort(negated[: settings.negated]))


@stage
def _drawn(workspace: Workspace) -> tuple[dict[str, ReviewSet], ReviewSet]:
    """Sample the easy and hard test sets from the corpus, with spare reviews for fitting cut-offs.

    Every sampled review holds a negation cue, and the spare ones are in no sampled test set.
    """
    config, files, reading = workspace.config, named_files(workspace), workspace.reading
    every = config.test_sets.items()
    sets = {name: settings for name, settings in every if _is_drawn(workspace, settings)}
    sizes = _pool_sizes(sets, config.grid.calibration_size)
    baseline = Resources(compiled_lexicon(workspace), config.seed)
    key = workspace.key(files, reading, list(sizes.items()), config.seed, baseline.lexicon.digest)

    def draw() -> pa.Table:
        qualify, lengths = partial(_qualify, baseline, tuple(sizes)), list(sizes.values())
        sample = draw_sample(files, reading, qualify, lengths, config.seed, workspace.workers, key)
        return sample.to_table()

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


def _is_drawn(workspace: Workspace, settings: SetSettings) -> bool:
    return settings.kind != "probe" and bool(workspace.reviews or not settings.file)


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
    """Return, for each group to sample from, a mask of the reviews that are eligible for it.

    A review needs a negation cue, and must not have trained the lexicon. For a hard set's group it
    also needs the group's true class, and a wrong (or opposite) answer from the baseline model.
    """
    fitted = among_fitted(tokens.review_keys, baseline.lexicon.fitted_on)
    eligible = reviews_with_cue(tokens) & ~fitted
    scores = Model.named(str(BASELINE)).run(Batch(tokens, baseline)).scores
    truth, said = star_classes(reviews.stars), score_classes(scores)
    hard = {"opposite": said == -truth, "wrong": said != truth}
    return [
        eligible if (rule, true_class) == _ANY else eligible & hard[rule] & (truth == true_class)
        for rule, true_class in pools
    ]


def _from_pools(settings: SetSettings, pools: dict[Pool, pa.Table]) -> pa.Table:
    if not _is_hard(settings):
        return pools[_ANY][: settings.size]
    sides = [pools[settings.rule, true_class] for true_class in (-1, 1)]
    if settings.kind == "hard-balanced":
        each = min(settings.size // 2, *map(len, sides))
        sides = [side[:each] for side in sides]
    return lowest_ranks(sides, settings.size)
