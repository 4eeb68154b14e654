"""Resolvers: rules for the sentiment score that a term gets when it is negated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from negbench.components.base import Resolver
from negbench.components.batch import Batch
from negbench.lexicon.antonyms import SHIPPED_ANTONYMS
from negbench.lexicon.equations import Equations, bin_of, negated_score
from negbench.lexicon.lexicon import Terms
from negbench.parsing.parses import Labels
from negbench.runtime.arrays import Floats, Mask
from negbench.runtime.draws import mix, non_negative_normal


@dataclass(frozen=True)
class Unchanged(Resolver):
    """Negation has no effect."""

    words_only = True

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        return terms.score


@dataclass(frozen=True)
class Invert(Resolver):
    """The score changes sign."""

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        return -terms.score


@dataclass(frozen=True)
class FixedShift(Resolver):
    """SO-CAL: the score moves a fixed amount toward the other pole (4 on its scale of 5)."""

    amount: float = 0.8

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        return np.clip(terms.score - self.amount * np.sign(terms.score), -1, 1)


@dataclass(frozen=True)
class DampedFlip(Resolver):
    """VADER: the score changes sign and shrinks."""

    factor: float = 0.74

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        return np.clip(-self.factor * terms.score, -1, 1)


@dataclass(frozen=True)
class Shift(Resolver):
    """Asymmetrical shift: a line fitted to negated scores (equation 1)."""

    needs = ("equations",)

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        intercept, slope = batch.resources.need("equations").shift
        return np.clip(intercept + slope * terms.score, -1, 1)


@dataclass(frozen=True)
class SpecificityLite(Resolver):
    """Equation 4, with a frequency and dispersion drawn at random from words of like score."""

    needs = ("equations",)
    random = True

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        equations: Equations = batch.resources.need("equations")
        tokens, bins = batch.tokens, bin_of(terms.score)
        # Keyed by content and position, so a draw is the same in any batch.
        review = tokens.review_of[terms.token]
        position = terms.token - tokens.review_offsets[review]
        keys = mix(mix(tokens.review_keys[review], batch.resources.seed), position)
        mean, deviation = equations.bins.mean[bins], equations.bins.deviation[bins]
        frequency, dispersion = (
            non_negative_normal(mix(keys, column), mean[:, column], deviation[:, column])
            for column in range(2)
        )
        return negated_score(equations.backoff, terms.score, frequency, dispersion)


@dataclass(frozen=True)
class Specificity(SpecificityLite):
    """Equation 4 with the word's own counts; phrases and unseen words back off to lite."""

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        equations: Equations = batch.resources.need("equations")
        frequency, dispersion = equations.frequency[terms.entry], equations.dispersion[terms.entry]
        resolved = negated_score(equations.lookup, terms.score, frequency, dispersion)
        unknown = np.flatnonzero(_uncounted(batch, terms))
        resolved[unknown] = super().resolve(batch, terms.take(unknown))
        return resolved

    def rules(self, batch: Batch, terms: Terms) -> Labels:
        return Labels(
            _uncounted(batch, terms).astype(np.int8), ("from its own counts", "from typical counts")
        )


def _uncounted(batch: Batch, terms: Terms) -> Mask:
    return (terms.entry < 0) | (batch.resources.need("equations").frequency[terms.entry] == 0)


@dataclass(frozen=True)
class Antonym(Resolver):
    """The score of the word's WordNet antonym; a word without one keeps its own."""

    needs = ("antonyms",)
    words_only = True

    def files(self) -> list[Path]:
        return [SHIPPED_ANTONYMS]

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        opposite = batch.resources.need("antonyms")[terms.entry]
        return np.where(np.isnan(opposite), terms.score, opposite)

    def rules(self, batch: Batch, terms: Terms) -> Labels:
        missing = np.isnan(batch.resources.need("antonyms")[terms.entry])
        return Labels(missing.astype(np.int8), ("antonym", "no antonym"))


@dataclass(frozen=True)
class Lookup(Resolver):
    """The entry's own negated score; without one, a line fitted to the entries that have both."""

    words_only = True
    reads_cues = True

    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        return batch.resources.lexicon.scores_under_negation[terms.entry]

    def rules(self, batch: Batch, terms: Terms) -> Labels:
        unknown = np.isnan(batch.resources.lexicon.negated_scores[terms.entry])
        return Labels(unknown.astype(np.int8), ("negated", "negated, by estimate"))
