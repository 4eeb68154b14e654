"""The chain of stages. Each is built when first needed, or read from the cache."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from negbench.components.batch import Resources
from negbench.components.registry import load_plugin
from negbench.errors import NegbenchError
from negbench.io.catalogue import require
from negbench.io.files import find_files, rereadable
from negbench.io.options import ReadOptions
from negbench.io.reading import read_reviews
from negbench.lexicon import equations
from negbench.lexicon.antonyms import antonym_scores
from negbench.lexicon.counting import count_terms
from negbench.lexicon.counts import Counts
from negbench.lexicon.equations import Bins
from negbench.lexicon.lexicon import PUBLISHED_SHIFT, Lexicon
from negbench.lexicon.regression import Fit, GoldStandard, appendix_a, fit_equations, rebuild
from negbench.lexicon.sources import HASHTAG_CONTEXTS
from negbench.lexicon.storage import from_stored, stored_table
from negbench.parsing.parses import Parser
from negbench.runtime.cache import cache_key, cached_json, cached_table
from negbench.runtime.columns import from_strings
from negbench.runtime.files import file_digest
from negbench.runtime.workers import Workers
from negbench.scoring.model import Model
from negbench.study import resources
from negbench.study.config import StudyConfig
from negbench.study.sampling import ReviewSet, Sample, draw_sets
from negbench.study.settings import Loaded, find_config, load_config

_FEWEST_CALIBRATION_REVIEWS = 50
_STAGE_CODE = ("corpus", "text", "lexicon", "specificity", "scoring", "study")
_LEARNING_CODE = ("learning", "components", "measures")


class Study:
    def __init__(
        self,
        config: Loaded[StudyConfig],
        reviews: Sequence[str | Path] | None,
        reading: ReadOptions,
        workers: Workers,
    ) -> None:
        """`reviews` and `reading` say where test sets come from, in place of the config's."""
        self.config, self.settings, self.workers = config, config.settings, workers
        self.reviews = [str(pattern) for pattern in reviews] if reviews else None
        self.inputs: dict[str, str] = {}
        """The digest of every file that a stage has read."""
        self.files_read = {config.file}
        self.overridden: dict[str, dict[str, Any]] = {}
        """The keys that flags have changed, by section."""
        self._own_reading = ReadOptions(**self.settings.input.model_dump())
        flags = {key: value for key, value in vars(reading).items() if value is not None}
        self.reading = ReadOptions(**vars(self._own_reading) | flags)
        if not self.reviews:
            self._own_reading = self.reading
        for plugin in self.settings.plugins:
            load_plugin(
                str(self._read(config.file.parent / plugin)) if plugin.endswith(".py") else plugin
            )

    @classmethod
    def open(
        cls,
        config: str | Path = "demo",
        data: str | Path | None = None,
        reviews: Sequence[str | Path] | None = None,
        jobs: int | None = None,
        *,
        reading: ReadOptions | None = None,
        scheduler: str | None = None,
    ) -> "Study":
        loaded = load_config(config, StudyConfig, Path(data) if data else None)
        return cls(loaded, reviews, reading or ReadOptions(), Workers.of(jobs, scheduler))

    def override(self, section: str, **values: Any) -> None:
        """Change keys of a section of the config, before the stages that read them have run."""
        changed = getattr(self.settings, section).model_copy(update=values)
        self.settings = self.settings.model_copy(update={section: changed})
        if values:
            self.overridden[section] = self.overridden.get(section, {}) | values

    def choose(self, **names: Sequence[str] | None) -> None:
        """Other `scopes`, `resolvers`, `aggregators`, `models` or `peers` for the grid."""
        given = {key: [v] if isinstance(v, str) else list(v) for key, v in names.items() if v}
        self.override("grid", **given)

    def use_lexicon(self, sources: Sequence[str | Path]) -> None:
        """Names, or files relative to the working folder, in place of the config's sources."""
        for source in map(str, sources):
            if source not in resources.SOURCE_NAMES and not Path(source).is_file():
                raise NegbenchError(resources.no_such_lexicon(source, Path(source)))
        located = [s if s in resources.SOURCE_NAMES else Path(s).resolve() for s in sources]
        self.override("lexicon", sources=list(map(str, located)), learn=False)

    def _key(self, files: Sequence[Path], *parameters: Any) -> str:
        self.files_read.update(files)
        digests = resources.digests(self.config, files)
        self.inputs |= digests
        return cache_key(digests, parameters, None)

    def _read(self, path: Path) -> Path:
        self._key([path])
        return path

    def _data_files(self, written: str) -> list[Path]:
        path = self.config.path(written)
        if not (path.exists() or set(written) & set("*?[")) and self.settings.fetch:
            require(self.config.root, written)
        return find_files([path])

    @cached_property
    def corpus(self) -> list[Path]:
        """The config's own reviews, or else those that the user named."""
        if self.settings.reviews:
            files = (
                file for written in self.settings.reviews for file in self._data_files(written)
            )
            return list(dict.fromkeys(files))
        if not self.reviews:
            raise self.config.error(("reviews",), "No reviews. Set `reviews`, or use --reviews.")
        self._own_reading = self.reading
        return self.named_reviews

    @cached_property
    def named_reviews(self) -> list[Path]:
        return rereadable(find_files(self.reviews)) if self.reviews else self.corpus

    @cached_property
    def compiled_lexicon(self) -> Lexicon:
        """The sources as they are. It defines the hard sets, and is a learned lexicon's prior."""
        sources = resources.lexicon_sources(self.config, self.settings.lexicon)
        self._key([file for source in sources for file in source.files])
        return resources.open_lexicon(self.config, self.settings.lexicon, self.workers.jobs)

    @cached_property
    def lexicon(self) -> Lexicon:
        if not self.settings.lexicon.learn:
            return self.compiled_lexicon
        return self._learn(self.corpus, self._own_reading, self)

    def learn_from_named_reviews(self) -> Lexicon:
        """Here the user's reviews are for training, so the test sets are the config's own."""
        own = Study(self.config, None, ReadOptions(), self.workers)
        has_sets = self.settings.reviews or self.settings.test_sets_from
        return self._learn(self.named_reviews, self.reading, own if has_sets else None)

    def _learn(
        self, files: Sequence[Path], reading: ReadOptions, tested: "Study | None"
    ) -> Lexicon:
        """A lexicon from these reviews, less any that a study tests or fits its cut-offs on."""
        from negbench.components.scopes.clause.rules import SHIPPED_RULES
        from negbench.scoring.learning.learn import learn_lexicon, read_training_reviews

        groups = [*tested.test_sets.values(), tested.calibration] if tested else []
        keys = [np.empty(0, np.uint64), *(group.keys for group in groups if group)]
        held_out = np.unique(np.concatenate(keys))
        prior, code = self.compiled_lexicon, None

        def build() -> pa.Table:
            reviews = read_training_reviews(files, reading, held_out)
            return stored_table(learn_lexicon(reviews, prior, self.workers))

        key = self._key(
            files, reading, held_out.tolist(), prior.digest, code, file_digest(SHIPPED_RULES)
        )
        return from_stored(cached_table("learned", key, build))

    @cached_property
    def parser(self) -> Parser:
        return resources.configured_parser(self.config, self.settings.parser, self.workers)

    def count(self, files: Sequence[Path], reading: ReadOptions) -> Counts:
        """Every entry of the lexicon, then any word of Appendix A that it lacks."""
        lexicon, parts = self.lexicon, self.settings.counts.parts
        key = self._key(files, reading, parts, lexicon.digest)

        def build() -> pa.Table:
            words = appendix_a().words
            extra = [
                word for word, row in zip(words, lexicon.entries(words), strict=True) if row < 0
            ]
            terms = pa.concat_arrays([lexicon.terms, from_strings(extra)])
            return count_terms(terms, files, reading, parts, self.workers, key)

        return Counts(cached_table("counts", key, build))

    @cached_property
    def counts(self) -> Counts:
        if stored := self.settings.counts.stored:
            return Counts.read(self._read(self.config.path(stored)))
        return self.count(self.corpus, self._own_reading)

    def bins(self, counts: Counts) -> Bins:
        frequency, dispersion = counts.specificity_of(self.lexicon.terms)
        most = self.settings.counts.most_per_bin
        return Bins.of(self.lexicon.scores, frequency, dispersion, most, self.settings.seed)

    @cached_property
    def gold(self) -> GoldStandard:
        if self.settings.fit.gold == "appendix":
            return appendix_a()
        contexts = require(self.config.root, f"lexicons/{HASHTAG_CONTEXTS.format('unigrams')}")
        return rebuild(self._read(contexts), self.lexicon, self.counts, self.parser)

    @cached_property
    def fit(self) -> Fit:
        if stored := self.settings.fit.stored:
            return Fit.read(self._read(self.config.path(stored)))
        gold, counts = self.gold, self.counts
        # Cached because importing statsmodels takes longer than the rest of a warm grid.
        key = self._key(
            [], gold.words, gold.affirmative.tolist(), gold.negated.tolist(), counts.digest
        )
        return Fit.from_json(
            cached_json("fits", key, lambda: fit_equations(gold, counts).to_json())
        )

    @cached_property
    def equations(self) -> equations.Equations:
        frequency, dispersion = self.counts.specificity_of(self.lexicon.terms)
        if self.settings.fit.weights == "fitted":
            shift, lookup = tuple(self.fit.shift.weights), tuple(self.fit.specificity.weights)
        else:
            shift, lookup = PUBLISHED_SHIFT, equations.PUBLISHED_SPECIFICITY
            frequency = frequency * equations.PUBLISHED_REVIEWS / self.counts.facts["reviews"]
        if self.settings.fit.backoff == "fitted":
            backoff, bins = tuple(self.fit.specificity.weights), self.bins(self.counts)
        else:
            published = require(self.config.root, "hii/valenceToMeaningSpec.json")
            backoff, bins = equations.PUBLISHED_SPECIFICITY, Bins.published(self._read(published))
        return equations.Equations(shift, lookup, frequency, dispersion, backoff, bins)

    def resources(self, models: Iterable[Model]) -> Resources:
        components = dict.fromkeys(component for model in models for component in model.components)
        needs = {need for component in components for need in component.needs}
        self._key([file for component in components for file in component.files()])
        return Resources(
            self.lexicon,
            self.settings.seed,
            self.parser if "parser" in needs else None,
            self.equations if "equations" in needs else None,
            antonym_scores(self.lexicon) if "antonyms" in needs else None,
        )

    @cached_property
    def sampler(self) -> "Study":
        """The study whose test sets this one uses: itself, or that of `test_sets_from`."""
        if self.settings.test_sets_from is None or self.reviews:
            return self
        name = self.settings.test_sets_from
        other = load_config(
            find_config(name, self.config.file.parent), StudyConfig, self.config.root
        )
        if other.settings.test_sets_from:
            raise self.config.error(("test_sets_from",), f"'{name}' has no test sets of its own.")
        study = Study(other, None, ReadOptions(), self.workers)
        study.inputs, study.files_read = self.inputs, self.files_read
        return study

    @cached_property
    def _sample(self) -> Sample:
        sets = {
            name: settings.model_copy(update={"kind": settings.kind or "easy", "file": None})
            for name, settings in self.settings.test_sets.items()
            if self.reviews or not settings.file
        }
        files, spare = self.named_reviews, self.settings.grid.calibration_size
        baseline = Resources(self.compiled_lexicon, self.settings.seed)
        key = self._key(files, self.reading, sets, spare, baseline.seed, baseline.lexicon.digest)
        sample = Sample.of(
            cached_table(
                "samples",
                key,
                lambda: draw_sets(files, self.reading, sets, spare, baseline, self.workers, key),
            )
        )
        sample.tally.report()
        return sample

    @cached_property
    def test_sets(self) -> dict[str, ReviewSet]:
        if self.sampler is not self:
            return self.sampler.test_sets
        if not self.settings.test_sets:
            raise self.config.error(("test_sets",), "The config has no test set.")
        return {
            name: self._whole(settings.file)
            if settings.file and not self.reviews
            else self._sample.sets[name]
            for name, settings in self.settings.test_sets.items()
        }

    def _whole(self, written: str) -> ReviewSet:
        files = list(map(self._read, self._data_files(written)))
        reviews = read_reviews(files, self._own_reading, rated=True)
        return ReviewSet(reviews.text, reviews.stars)

    @cached_property
    def calibration(self) -> ReviewSet | None:
        """Reviews that are in no test set, when the cut-offs are to be fitted."""
        if self.settings.grid.cutoffs == "paper":
            return None
        spare = self.sampler._sample.spare
        tested = np.concatenate([reviews.keys for reviews in self.test_sets.values()])
        spare = spare.take(~np.isin(spare.keys, tested))
        if len(spare) < _FEWEST_CALIBRATION_REVIEWS:
            raise self.config.error(
                ("grid", "cutoffs"),
                f"The test sets leave {len(spare)} reviews with a cue to fit cut-offs on. "
                'Make the easy set smaller, or set cutoffs = "paper".',
            )
        return spare
