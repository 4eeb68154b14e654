"""Fits the two score thresholds between negative, neutral and positive, even from few labels."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from negbench.lexicon.settings import CUTOFF, Weighting
from negbench.runtime.arrays import Floats
from negbench.stats.classes import fit_cutoffs, star_classes
from negbench.stats.measures import macro_f1

# A text with no sentiment scores zero, which must stay neutral.
_NEAREST, _FARTHEST = 0.0005, 0.5

# Adapting works on the score before the weighting's exponents, where distances are even.
_BIN_CENTRES = np.linspace(-1, 1, 801)
_CANDIDATES = np.linspace(0.01, 0.7, 139)
# The width over which a text near a cut-off counts on both sides of it.
_BLUR = 0.02
# The intercepts and slopes of each class's log-odds against neutral, in a typical kind of text.
_USUAL_LINES = np.array([[-0.8, 0.0, -0.2], [-3.7, 0.0, 4.0]])
# On n texts, moving a cut-off costs this much macro-F1 for each unit, over the root of n.
_COST_OF_MOVING = 0.25
# With this many texts, their own labels count as much as the regression's probabilities.
_HALFWAY_TEXTS = 2_000


def best_cutoffs(scores: Floats, stars: Floats) -> tuple[float, float]:
    """Return the cut-offs with the best macro-F1, one on each side of zero."""
    low, high = fit_cutoffs(scores, stars)
    return -min(max(-low, _NEAREST), _FARTHEST), min(max(high, _NEAREST), _FARTHEST)


def adapted_cutoffs(scores: Floats, stars: Floats, weighting: Weighting) -> tuple[float, float]:
    """Move a lexicon's cut-offs from ±0.05 to those with the best expected macro-F1.

    The best cut-offs of a few labels are mostly noise. So each label is replaced by the class
    probabilities that a regression gives its score, and a move must gain more than it costs.
    """
    exponents = np.array([weighting.negative_exponent, weighting.positive_exponent])
    even = np.sign(scores) * np.abs(scores) ** (1 / np.where(scores < 0, *exponents))
    counts = np.zeros((len(_BIN_CENTRES), 3))
    bins = np.rint((even + 1) / 2 * (len(counts) - 1)).astype(int)
    np.add.at(counts, (bins, star_classes(stars) + 1), 1)
    own_share = len(stars) / (len(stars) + _HALFWAY_TEXTS)
    counts = own_share * counts + (1 - own_share) * _expected_counts(counts)

    # Each side's first candidate is its present cut-off.
    lows, highs = (np.append(CUTOFF ** (1 / exponent), _CANDIDATES) for exponent in exponents)
    moved = np.abs(lows - lows[0])[:, None] + np.abs(highs - highs[0])
    cost = _COST_OF_MOVING * moved / len(stars) ** 0.5
    merit = macro_f1(_confusions(counts, -lows, highs)) - cost
    low, high = np.unravel_index(merit.argmax(), merit.shape)
    return (
        -float(lows[low] ** exponents[0]) if low else -CUTOFF,
        float(highs[high] ** exponents[1]) if high else CUTOFF,
    )


def _expected_counts(counts: Floats) -> Floats:
    """Smooth a table of texts by score and class, by multinomial logistic regression on the score.

    The prior is normal around _USUAL_LINES, with variance 1. A class with no text stays empty.
    """
    absent = np.where(counts.any(axis=0), 0, -1e6)

    def log_probabilities(change: Floats) -> Floats:
        intercepts, slopes = _USUAL_LINES + np.insert(change.reshape(2, 2), 1, 0, axis=1)
        return log_softmax(absent + intercepts + slopes * _BIN_CENTRES[:, None], axis=1)

    def loss(change: Floats) -> float:
        return (change @ change / 2 - np.sum(counts * log_probabilities(change))) / counts.sum()

    fitted = minimize(loss, np.zeros(4)).x
    return counts.sum(axis=1, keepdims=True) * np.exp(log_probabilities(fitted))


def _confusions(counts: Floats, lows: Floats, highs: Floats) -> Floats:
    """Turn counts by score and class into a confusion matrix for each pair of cut-offs."""
    negative = (expit((lows[:, None] - _BIN_CENTRES) / _BLUR) @ counts)[:, None]
    positive = (expit((_BIN_CENTRES - highs[:, None]) / _BLUR) @ counts)[None]
    neutral = counts.sum(axis=0) - negative - positive
    return np.stack(np.broadcast_arrays(negative, neutral, positive), axis=-1)
