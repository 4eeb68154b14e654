"""A model with its lexicon and cut-offs, ready for text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch, Resources
from negbench.lexicon.storage import SHIPPED_LEXICON, read_lexicon
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.kernels import kernel
from negbench.runtime.workers import Workers, keep_freed_memory
from negbench.scoring.model import Model
from negbench.stats.measures import CLASS_NAMES, PAPER_CUTOFFS, score_classes
from negbench.text.tokens import Tokens, tokenise

DEFAULT_MODEL = "clause/lookup/sum"
LABELS = (*CLASS_NAMES, None)
Texts: TypeAlias = Sequence[str] | pa.Array

# Small enough that a batch's arrays stay in the processor's cache.
_TEXTS_PER_BATCH = 2000


@dataclass(frozen=True)
class Scorer:
    model: Model
    resources: Resources

    @property
    def cutoffs(self) -> tuple[float, float]:
        """A learned lexicon's own, under the aggregator that it was learned for."""
        facts = self.resources.lexicon.facts
        own = facts.get("model", "").endswith(f"/{self.model.name.rpartition('/')[2]}")
        return tuple(facts["cutoffs"]) if own else PAPER_CUTOFFS

    def sentiment(self, tokens: Tokens) -> Floats:
        """Zero for a text with no sentiment term, and NaN for an empty one."""
        scores = self.model.run(Batch(tokens, self.resources)).scores
        _zero_where_no_term(scores, tokens.review_sentences)
        return scores

    def scores(self, texts: Texts, workers: Workers | None = None) -> Floats:
        def batches() -> Iterator[Texts]:
            for start in range(0, len(texts), _TEXTS_PER_BATCH):
                yield texts[start : start + _TEXTS_PER_BATCH]

        many = len(texts) > _TEXTS_PER_BATCH
        if many:
            keep_freed_memory()
        run = workers.map if workers and many else map
        return np.concatenate([[], *run(lambda batch: self.sentiment(tokenise(batch)), batches())])

    def classes(self, scores: Floats) -> Ints:
        """Indices into LABELS."""
        return np.where(np.isnan(scores), len(CLASS_NAMES), score_classes(scores, self.cutoffs) + 1)

    def labels(self, scores: Floats) -> np.ndarray:
        return np.array(LABELS, dtype=object)[self.classes(scores)]


@kernel
def _zero_where_no_term(scores: Floats, review_sentences: Ints) -> None:
    for review in range(len(scores)):
        if np.isnan(scores[review]) and review_sentences[review + 1] > review_sentences[review]:
            scores[review] = 0.0


@cache
def default_scorer() -> Scorer:
    return Scorer(Model.named(DEFAULT_MODEL), Resources(read_lexicon(SHIPPED_LEXICON)))
