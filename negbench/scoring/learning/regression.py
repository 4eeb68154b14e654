"""Ordinal logistic regression of texts' star ratings, 1 to 5, on the `sum` aggregator's score."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit

from negbench.lexicon.settings import CUTOFF, Weighting
from negbench.runtime.arrays import Floats, Ints
from negbench.scoring.learning.design import Design

# An entry's values, in the order of `lexicon.VALUE_COLUMNS`.
SCORE, NEGATED, LEAN, SUBJECTIVITY, EMPHASIS = range(5)
# Negating a positive word makes it negative, but negating a negative one makes it only mildly
# positive.
_NEGATED_POSITIVE, _NEGATED_NEGATIVE = np.float32(-0.7), np.float32(-0.3)
# If a word's score and its change in training both exceed _CLEAR_SCORE, its negated score is kept
# to at least _LEAST_TURN of the usual one.
_CLEAR_SCORE, _LEAST_TURN = 0.06, 0.65
_SLOPE, _OUTER_THRESHOLD = 6.3, 0.6
# The weights of the auxiliary losses on the gate and the strength, and the target strength of each
# star rating.
_GATE_LOSS, _STRENGTH_LOSS = 1.5, 9.0
_STRENGTHS = np.array([0.95, 0.5, 0.2, 0.45, 0.95], np.float32)

# For each value: the L2 and L1 penalties of words and of phrases, and the learning rate.
_WORD_L2, _WORD_L1 = (150, 250, 150, 75, 75), (7, 7, 3, 4, 2)
_PHRASE_L2, _PHRASE_L1 = (375, 375, 375, 150, 150), (8, 8, 5, 10, 3)
_RATES = (0.03, 0.03, 0.03, 0.12, 0.12)
_FUNCTION_WORD_L1 = 0.019
_THRESHOLD_L2 = 10.0
_SPREAD_POWER = 0.35
_STEPS = 60


class Recipe(NamedTuple):
    """The choices for one fit of a lexicon."""

    stiffness: float = 1.0
    """The multiplier of the L1 and L2 penalties."""
    neutral_is_factual: bool = True
    """Whether a neutral label means no sentiment, and never a mixed or mild opinion."""
    cutoffs: tuple[float, float] = (-CUTOFF, CUTOFF)
    """Where the starting lexicon's scores are expected to pass from one class to the next."""


def negation_prior(scores: Floats) -> Floats:
    """Return default negated scores: -0.7 times a positive score, and -0.3 times a negative one."""
    return scores * _negation_slopes(scores)


def _negation_slopes(scores: Floats) -> Floats:
    return np.where(scores > 0, _NEGATED_POSITIVE, _NEGATED_NEGATIVE)


def _column(values: tuple) -> Floats:
    return np.array(values, np.float32)[:, None]


def _shrunk(values: Floats, by: Floats) -> Floats:
    return values - np.clip(values, -by, by)


class _Parameters:
    """An array that starts at zero and moves by Adam, with a proximal elastic-net penalty."""

    def __init__(self, shape: tuple[int, ...], rate: ArrayLike, l2: ArrayLike, l1: ArrayLike = 0):
        self.value, self._mean, self._square = np.zeros((3, *shape), np.float32)
        self._rate, self._l2, self._l1 = (np.asarray(x, np.float32) for x in (rate, l2, l1))

    def move(self, gradient: Floats, step: int) -> None:
        self._mean += 0.2 * (gradient - self._mean)
        self._square += max(0.05, 1 / (step + 1)) * (gradient**2 - self._square)
        pace = min((step + 1) / 5, 1.0, 1.5 * (1 - step / _STEPS))
        size = self._rate * pace / (np.sqrt(self._square) + 1e-3)
        moved = _shrunk(self.value - size * self._mean, size * self._l1)
        self.value[:] = moved / (1 + size * self._l2)


class OrdinalRegression:
    """Learns a lexicon's values by ordinal regression of texts' star ratings on their scores.

    A text's score is direction × gate × strength, as in `WeightedSum`, and the main loss is on that
    score. Two auxiliary losses train the gate to predict whether a text has any sentiment (long
    rated reviews are assumed to), and the strength to predict how extreme its rating is. Each
    category of texts has its own thresholds between ratings, which are discarded afterwards.
    """

    def __init__(
        self, design: Design, levels: Ints, sources: Ints, weights: Floats, recipe: Recipe
    ) -> None:
        """Prepare to fit a lexicon to the texts whose weight is not zero.

        `levels` holds the texts' star ratings from 1 to 5, and `sources` their category codes.
        """
        rows = np.flatnonzero(weights)
        self._design, self._words = design, np.flatnonzero(design.is_word)
        self._rows, self._entries = rows, design.entries[rows]
        self._shares = np.array(design.shares, np.float32)[:, rows]
        self._levels, self._weights = levels[rows], weights[rows].astype(np.float32)
        self._sources = np.unique(sources[rows], return_inverse=True)[1]
        self._members = sparse.csr_array((self._weights, (self._sources, np.arange(len(rows)))))
        counts = self._members @ (self._levels[:, None] == np.arange(1, 6))
        # Labels have no levels 2 and 4, and so no thresholds between those and the extremes.
        self._rated = (counts[:, 1] + counts[:, 3] > 0)[self._sources]
        has_factual = (counts[:, 2] > 0) & recipe.neutral_is_factual
        self._labelled = ~self._rated & has_factual[self._sources]
        self._in_use = self._rated[:, None] | np.array([False, True, True, False])

        exponents = design.weighting.negative_exponent, design.weighting.positive_exponent
        low, high = np.abs(recipe.cutoffs) ** (1 / np.array(exponents))
        self._thresholds = np.array(
            [-max(_OUTER_THRESHOLD, low), -low, high, max(_OUTER_THRESHOLD, high)]
        )
        self._own = self._entry_parameters(recipe.stiffness)
        self._constants = _Parameters((2,), 0.06, 25 * recipe.stiffness)
        held = np.outer(counts.sum(axis=1), [0.001, 1, 1, 0.001]) * _THRESHOLD_L2
        self._offsets = _Parameters(held.shape, 0.03, held)

    def fit(self) -> tuple[Floats, Weighting]:
        """Run the optimiser. Return the lexicon entries' values, and the fitted `Weighting`.

        A phrase's values are increments over those of the longest entry that is its suffix.
        """
        for step in range(_STEPS):
            self._move(step)
        return self._increments(), self._weighting()

    def _entry_parameters(self, stiffness: float) -> _Parameters:
        """Return trainable values for each lexicon entry, with L1 and L2 penalties.

        The penalties are weaker for an entry whose texts have unusual star ratings, or that occurs
        in many categories of text. `stiffness` multiplies them all.
        """
        design, present, weights = self._design, self._entries.copy(), self._weights
        present.data[:] = 1

        def total(by_text: Floats) -> Floats:
            return design.endings.T @ (present.T @ by_text.astype(np.float32))

        def unusual(values: Ints) -> Floats:
            means = (self._members @ values) / self._members.sum(axis=1)
            centred = values - means[self._sources]
            return np.abs(total(weights * centred / (centred.std() + 1e-9))) / (mass + 5)

        mass, uses, count = total(weights), total(np.ones(len(weights))), self._members.shape[0]
        sums, squares = np.zeros((2, len(mass)))
        for members in (self._sources == source for source in range(count)):
            rate = total(members) / members.sum() ** 0.7
            sums, squares = sums + rate, squares + rate**2
        spread = np.clip(sums**2 / np.maximum(squares, 1e-30), 1, 10) / min(4, count)
        sides = np.stack([unusual(self._levels), unusual(np.abs(self._levels - 3))])
        scale = (0.3 + 2.6 * sides[[0, 0, 0, 1, 1]]) * spread**_SPREAD_POWER
        l2 = np.where(design.is_word, _column(_WORD_L2), _column(_PHRASE_L2)) / scale**2
        l1 = np.where(design.is_word, _column(_WORD_L1), _column(_PHRASE_L1)) / scale
        l1[:SUBJECTIVITY] += _FUNCTION_WORD_L1 * mass * ~design.has_content
        rates = _column(_RATES) * (1 + uses / 300) ** -0.3
        return _Parameters(rates.shape, rates, stiffness * l2, stiffness * l1)

    def _weighting(self) -> Weighting:
        start, names = self._design.weighting, ("gate", "score_subjectivity")
        moved = zip(names, self._constants.value.tolist(), strict=True)
        return start._replace(**{name: round(getattr(start, name) + by, 4) for name, by in moved})

    def _increments(self) -> Floats:
        """Return the lexicon entries' current parameters: the prior's plus the learned changes.

        A negated score moves with the affirmative one. For a word whose score has clearly moved, it
        is also held, in place, to at least _LEAST_TURN of the usual negated score.
        """
        prior, words = self._design.prior, self._words
        values = prior + self._own.value
        usual = negation_prior(values[SCORE])
        values[NEGATED] += usual - negation_prior(prior[SCORE])
        clear = words[np.abs(self._own.value[SCORE, words]) > _CLEAR_SCORE]
        clear = clear[np.abs(values[SCORE, clear]) > _CLEAR_SCORE]
        missing = np.maximum(_LEAST_TURN - values[NEGATED, clear] / usual[clear], 0) * usual[clear]
        self._own.value[NEGATED, clear] += missing
        values[NEGATED, clear] += missing
        return values

    def _move(self, step: int) -> None:
        design, stored, increments = self._design, self._weighting(), self._increments()
        levels, weights, shares = self._levels, self._weights, self._shares
        values = design.endings @ increments.T
        scores = values[:, :LEAN].T.ravel()
        lean, subjectivity, emphasis = (self._entries @ values[:, LEAN:]).T * shares
        totals, sizes = design.sums(self._rows, scores)
        sizes *= shares[1]
        side = np.tanh(totals + lean)
        gate = expit(stored.gate + subjectivity + stored.score_subjectivity * sizes)
        strength = expit(stored.strength + emphasis)
        size = gate * strength**stored.strength_power
        score = side * size

        thresholds = self._offsets.value + self._thresholds
        logits = _SLOPE * (score[:, None] - thresholds.astype(np.float32)[self._sources])
        errors = _SLOPE * (expit(logits) - (levels[:, None] > np.arange(1, 5))) * self._in_use

        # The loss's derivatives: by the score, by the argument of each factor, by each value.
        by_score = weights * errors.sum(axis=1)
        by_side = by_score * size * (1 - side**2)
        by_gate = by_score * score * (1 - gate)
        by_gate += _GATE_LOSS * weights * self._labelled * (gate - (levels != 3))
        by_gate += 2 * _GATE_LOSS * weights * self._rated * shares[0] * (gate - 1)
        by_strength = stored.strength_power * by_score * score * (1 - strength)
        by_strength += _STRENGTH_LOSS * weights * self._rated * (strength - _STRENGTHS[levels - 1])
        by_sums = np.stack([by_side, by_gate, by_strength]) * shares
        by_totals = np.stack([by_side, stored.score_subjectivity * by_sums[1]])
        by_slot = design.gradient(self._rows, scores, by_totals)
        by_value = np.column_stack([by_slot.reshape(2, -1).T, self._entries.T @ by_sums.T])
        gradient = np.ascontiguousarray((design.endings.T @ by_value).T)
        gradient[SCORE] += gradient[NEGATED] * _negation_slopes(increments[SCORE])

        self._own.move(gradient, step)
        self._constants.move(np.array([by_gate.sum(), by_gate @ sizes]), step)
        self._offsets.move(-(self._members @ errors), step)
