"""Classes, confusion tables, and the measures computed from them.

A confusion table is true class by predicted class, each negative, neutral, positive. Every measure
also takes a stack of tables, which is how the bootstrap runs in one step.
"""

import math

import numpy as np
from numpy.typing import NDArray

from negbench.runtime.arrays import Floats, Ints
from negbench.stats.paired import Z_95, Interval

Classes = NDArray[np.int8]
Confusion = Ints | Floats

CLASS_NAMES = ("negative", "neutral", "positive")
"""Indexed by class + 1."""
PAPER_CUTOFFS = (-0.2, 0.2)

_MOST_CANDIDATES = 512


def star_classes(stars: Floats) -> Classes:
    """Return each rating's class: under 2.5 stars is negative, and over 3.5 is positive."""
    return np.subtract(stars > 3.5, stars < 2.5, dtype=np.int8)


def score_classes(scores: Floats, cutoffs: tuple[float, float] = PAPER_CUTOFFS) -> Classes:
    """Return each score's class: negative below `low`, positive from `high`, neutral if NaN."""
    low, high = cutoffs
    return np.subtract(scores >= high, scores < low, dtype=np.int8)


PN_CREDIT = np.array([[1, 0.5, 0], [0, 1, 0], [0, 0.5, 1]])
"""Hii's equation 7: half a point for calling a positive or negative review neutral."""


def confusion(truth: Classes, predicted: Classes) -> Ints:
    return np.bincount(3 * truth + predicted + 4, minlength=9).reshape(3, 3)


def ri(table: Confusion) -> Floats:
    """Return Hii's RI (equation 6), which is plain accuracy."""
    return _share(np.einsum("...ii", table), np.einsum("...ij->...", table))


def pn(table: Confusion) -> Floats:
    """Return Hii's PN (equation 7): accuracy, with the half points of `PN_CREDIT`."""
    return _share(np.einsum("...ij,ij", table, PN_CREDIT), np.einsum("...ij->...", table))


def pn_by_class(table: Confusion) -> Floats:
    """Return PN among the reviews of each true class; NaN for a class that is absent."""
    return _share(np.einsum("...ij,ij->...i", table, PN_CREDIT), np.einsum("...ij->...i", table))


def balanced_pn(table: Confusion) -> Floats:
    """Return the mean of PN on negative and on positive reviews. Every constant answer gets .5.

    With the neutral class in the mean, always answering neutral would get 2/3.
    """
    by_class = pn_by_class(table)
    return (by_class[..., 0] + by_class[..., 2]) / 2


def macro_f1(table: Confusion) -> Floats:
    """Return the mean F1 of the classes that occur among the true ones."""
    sizes, answers = np.einsum("...ij->...i", table), np.einsum("...ij->...j", table)
    f1 = 2 * np.einsum("...ii->...i", table) / np.where(sizes > 0, sizes + answers, 1)
    return _share(f1.sum(-1), (sizes > 0).sum(-1))


CLASS_MEASURES = {"ri": ri, "pn": pn, "macro_f1": macro_f1, "balanced_pn": balanced_pn}
MEASURE_NAMES = {
    "ri": "accuracy",
    "pn": "PN",
    "macro_f1": "macro-F1",
    "balanced_pn": "balanced PN",
    "spearman": "Spearman",
}
"""The measures that systems can be ranked and tested on, by column."""


def _share(part: Confusion, whole: Confusion) -> Floats:
    with np.errstate(invalid="ignore"):
        return part / whole


def centred_ranks(values: Floats) -> Floats:
    """Return the ranks less their mean. Ties share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes + len(values)) / 2)[group]


def spearman(first_ranks: Floats, second_ranks: Floats) -> Interval:
    """Return rho of two `centred_ranks`, with Bonett and Wright's interval; NaN for a constant."""
    spread = math.sqrt(np.square(first_ranks).sum() * np.square(second_ranks).sum())
    if not spread:
        return Interval(math.nan, math.nan, math.nan)
    rho = float((first_ranks * second_ranks).sum() / spread)
    if len(first_ranks) <= 3 or abs(rho) >= 1:
        return Interval(rho, math.nan, math.nan)
    margin = Z_95 * math.sqrt((1 + rho**2 / 2) / (len(first_ranks) - 3))
    return Interval(rho, math.tanh(math.atanh(rho) - margin), math.tanh(math.atanh(rho) + margin))


def spearman_influence(first_ranks: Floats, second_ranks: Floats) -> Floats:
    """Return each item's influence on Spearman's rho, through its own ranks and the others'.

    The root of the summed squares, over n, is rho's standard error.
    """

    def on_product(x: Floats, y: Floats) -> Floats:
        influence = x * y
        for own, other in ((x, y), (y, x)):
            group = np.unique(own, return_inverse=True)[1]
            sums = np.bincount(group, other)
            influence = influence - (np.cumsum(sums) - sums / 2)[group]
        return influence - influence.mean()

    x, y = first_ranks, second_ranks
    xx, yy, xy = np.mean(x * x), np.mean(y * y), np.mean(x * y)
    spread = on_product(x, x) / xx + on_product(y, y) / yy
    return (on_product(x, y) - xy / 2 * spread) / math.sqrt(xx * yy)


def fit_cutoffs(scores: Floats, stars: Floats) -> tuple[float, float]:
    """Return the (low, high) with the best macro-F1. Pass reviews that are in no test set."""
    scored = ~np.isnan(scores)
    if not scored.any():
        return PAPER_CUTOFFS
    truth = star_classes(stars) + 1
    sizes = np.bincount(truth, minlength=3)
    cuts = _candidates(np.sort(scores[scored]).astype(np.float64))
    by_class = (np.sort(scores[scored & (truth == true)]) for true in range(3))
    # For each true class and each cut, the reviews that score under the cut.
    below = np.stack([np.searchsorted(ordered, cuts) for ordered in by_class])
    above = np.bincount(truth[scored], minlength=3)[:, None] - below
    negative_hits, negative_answers = below[0][:, None], below.sum(0)[:, None]
    neutral_hits = sizes[1] - below[1][:, None] - above[1]
    neutral_answers = len(stars) - negative_answers - above.sum(0)
    f1_sum = (
        negative_hits / np.maximum(negative_answers + sizes[0], 1)
        + neutral_hits / np.maximum(neutral_answers + sizes[1], 1)
        + above[2] / np.maximum(above.sum(0) + sizes[2], 1)
    )
    f1_sum[cuts[:, None] > cuts] = -1
    low, high = np.unravel_index(f1_sum.argmax(), f1_sum.shape)
    return float(cuts[low]), float(cuts[high])


def _candidates(ordered: Floats) -> Floats:
    """Return points between neighbouring scores and beyond both ends, at even quantiles."""
    steps = np.flatnonzero(np.diff(ordered))
    if len(steps) > _MOST_CANDIDATES:
        ranks = np.linspace(steps[0], steps[-1], _MOST_CANDIDATES)
        steps = steps[np.searchsorted(steps, ranks)]
    between = (ordered[steps] + ordered[steps + 1]) / 2
    return np.concatenate([ordered[:1] - 1e-6, between, ordered[-1:] + 1e-6])
