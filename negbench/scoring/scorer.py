"""A model with its lexicon and cut-offs, ready for text."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from negbench.components.batch import Batch, Resources
from negbench.components.weighted_sum import WeightedSum
from negbench.errors import NegbenchError
from negbench.lexicon.additions import ExtendedLexicon, word_entries
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.shipped import shipped_lexicon
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.kernels import quick_kernel
from negbench.runtime.workers import Workers, keep_freed_memory
from negbench.scoring.model import Model
from negbench.scoring.shapes import Texts, as_texts
from negbench.stats.classes import CLASS_NAMES, PAPER_CUTOFFS, score_classes
from negbench.text.tokens import Tokens, tokenise

DEFAULT_MODEL = "clause/context/sum"
LOOKUP_MODEL = "clause/lookup/sum"
Answer = TypeVar("Answer")
LABELS = (*CLASS_NAMES, None)

# A batch's arrays take about 20 bytes for each character.
_CHARACTERS_PER_BATCH, _TEXTS_PER_BATCH = 1_500_000, 4_000
_SAMPLED_TEXTS = 50


@dataclass(frozen=True)
class Scorer:
    """What `negbench.load` returns. Give it to `score`, `label` or `explain` as their model."""

    model: Model
    resources: Resources

    @property
    def cutoffs(self) -> tuple[float, float]:
        """The scores between which a text is neutral: under `sum`, a learned lexicon's own."""
        own = self.resources.lexicon.settings.cutoffs
        return own if own and isinstance(self.model.aggregator, WeightedSum) else PAPER_CUTOFFS

    def with_words(self, words: Mapping[str, float] | str | Path) -> "Scorer":
        """Return this scorer with more words: scores from -1 to 1, or a file of them."""
        if self.model.needs & {"equations", "antonyms"}:
            raise NegbenchError(
                f"{self.model.name} needs counts or antonyms for every word, so words cannot be "
                "added to it. Give their file as the first of several lexicons instead."
            )
        if isinstance(words, str | Path):
            from negbench.lexicon.tables import read_user_table

            entries = read_user_table(Path(words), additions=True)
        else:
            entries = word_entries(words)
        if not len(entries):
            return self
        lexicon = ExtendedLexicon(self.resources.lexicon, entries)
        return Scorer(self.model, replace(self.resources, lexicon=lexicon))

    def sentiment(self, tokens: Tokens) -> Floats:
        """Return each text's score: zero if it has no term, and NaN if it is empty or foreign."""
        trace = self.model.run(Batch.for_scores(tokens, self.resources, self.model.components))
        _zero_where_no_term(trace.scores, trace.batch.tokens.review_sentences)
        return trace.scores

    def scores(self, texts: Texts, workers: Workers | None = None) -> Floats:
        """Return the `sentiment` of each text in a list or column. A missing one gets NaN."""

        def of_batch(batch: Texts) -> Floats:
            # Checking a list's items here, and not beforehand, fetches each from memory once.
            return self.sentiment(tokenise(as_texts(batch, "score")))

        return np.concatenate([[], *in_batches(of_batch, texts, workers)])

    def classes(self, scores: Floats) -> Ints:
        """Return each score's label, as an index into LABELS."""
        return np.where(np.isnan(scores), len(CLASS_NAMES), score_classes(scores, self.cutoffs) + 1)

    def labels(self, scores: Floats) -> np.ndarray:
        return np.array(LABELS, dtype=object)[self.classes(scores)]


def in_batches(
    work: Callable[[Texts], Answer], texts: Texts, workers: Workers | None = None
) -> Iterator[Answer]:
    """Yield the answers for each batch of the texts, in order. There is at least one batch."""
    if len(texts) <= (size := _batch_size(texts)):
        return iter([work(texts)])
    keep_freed_memory()
    batches = (texts[start : start + size] for start in range(0, len(texts), size))
    return workers.map(work, batches) if workers else map(work, batches)


def _batch_size(texts: Texts) -> int:
    """Return how many texts to work on at once, judging their length from a sample."""
    rows = range(0, len(texts), len(texts) // _SAMPLED_TEXTS + 1)
    characters = sum(len(str(texts[row])) for row in rows)
    return min(_CHARACTERS_PER_BATCH * len(rows) // (characters + 1) + 1, _TEXTS_PER_BATCH)


@quick_kernel
def _zero_where_no_term(scores: Floats, review_sentences: Ints) -> None:
    for review in range(len(scores)):
        if np.isnan(scores[review]) and review_sentences[review + 1] > review_sentences[review]:
            scores[review] = 0.0


def default_model(lexicon: Lexicon) -> Model:
    """Return the model that a lexicon runs under when none is named."""
    return Model.named(LOOKUP_MODEL if lexicon.context is None else DEFAULT_MODEL)


@cache
def default_scorer() -> Scorer:
    return Scorer(Model.named(DEFAULT_MODEL), Resources(shipped_lexicon()))
