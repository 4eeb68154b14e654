"""Ordinal regression of review levels on the terms in them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from negbench.runtime.arrays import Floats, Ints

_PENALTY = 2.0
_ITERATIONS = 35
# Prior scale of a weight, in logits for a term of weight one.
_SCALE = 0.2
# Shrinks the mean rating of a term's reviews as if it had this many more average ones.
_SMOOTHING = 5.0
_MOST_SPREAD, _USUAL_SPREAD, _SPREAD_POWER = 8.0, 4.0, 0.7


@dataclass(frozen=True)
class Design:
    """Slot values are `features @ weights + shared @ slopes`; a review sums those of its slots."""

    reviews: sparse.csr_array
    """Reviews by slots: the aggregator's weights."""
    features: sparse.csr_array
    """Slots by features: a phrase's slot adds up the phrases and the word that end it."""
    shared: Floats
    """Slots by unpenalised predictors, such as a prior lexicon's score."""
    intercept_shares: Floats
    """How much of its category's intercept each review gets."""
    neutral: int | None = None
    """The level at which a sum of zero is to lie."""


def fit_ordinal(design: Design, levels: Ints, categories: Ints, used: Floats) -> Floats:
    """The value of each slot. `used` is each review's weight: zero leaves it out.

    Each category has its own intercept, so its topic words need not stand in for its mean rating.
    """
    rows = np.flatnonzero(used)
    reviews, levels, used = design.reviews[rows], levels[rows], used[rows]
    shares = design.intercept_shares[rows]
    categories = np.unique(categories[rows], return_inverse=True)[1]
    above = levels[:, None] > np.unique(levels)[:-1]
    scale, curvature = _feature_scales(design, reviews, levels, categories, used)
    # Each variable is scaled to about unit curvature, which L-BFGS needs to finish in few steps.
    steps = np.concatenate(
        [
            scale / np.sqrt(_PENALTY + curvature * scale**2),
            1 / np.sqrt(1 + used @ (reviews @ design.shared.astype(np.float32)) ** 2 / 4),
            2 / np.sqrt(1 + np.bincount(categories, shares * used)),
            np.full(above.shape[1], 3 / np.sqrt(used.sum())),
        ]
    )
    ends = np.cumsum([len(scale), design.shared.shape[1], categories.max() + 1])
    share_above = used @ above / used.sum()
    start = np.log((1 - share_above) / share_above)
    middle = _bounds_of(design.neutral, np.unique(levels))

    def slot_values(point: Floats) -> Floats:
        weights, slopes, *_ = np.split(point * steps, ends)
        return design.features @ weights + design.shared @ slopes

    def loss(point: Floats) -> tuple[float, Floats]:
        weights, _, intercepts, thresholds = np.split(point * steps, ends)
        sums = reviews @ slot_values(point).astype(np.float32) + shares * intercepts[categories]
        logits = sums[:, None] - (start + thresholds) + middle @ (start + thresholds)
        errors = used[:, None] * (expit(logits) - above)
        by_review = errors.sum(axis=1)
        by_slot = reviews.T @ by_review.astype(np.float32)
        standardised = weights / scale
        gradient = [
            design.features.T @ by_slot + _PENALTY * standardised / scale,
            by_slot @ design.shared,
            np.bincount(categories, shares * by_review),
            middle * by_review.sum() - errors.sum(axis=0),
        ]
        misfit = used @ np.logaddexp(0, np.where(above, -logits, logits)).sum(axis=1)
        return misfit + _PENALTY * standardised @ standardised / 2, np.concatenate(gradient) * steps

    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    return slot_values(
        minimize(loss, np.zeros(len(steps)), jac=True, method="L-BFGS-B", options=options).x
    )


def _bounds_of(level: int | None, levels: Ints) -> Floats:
    """Weights that average the thresholds on either side of a level; zeros for no level."""
    if level is None:
        return np.zeros(len(levels) - 1)
    beside = (levels[:-1] <= level) & (level <= levels[1:])
    return beside / beside.sum()


def _feature_scales(
    design: Design, reviews: sparse.csr_array, levels: Ints, categories: Ints, used: Floats
) -> tuple[Floats, Floats]:
    """A feature moves further when its reviews' levels are unusual and many categories use it."""
    members, present = abs(design.features) >= 1, reviews.sign()

    def total(by_review: Floats, counted: sparse.csr_array = present) -> Floats:
        return members.T @ (counted.T @ by_review.astype(np.float32)).astype(np.float64)

    standardised = (levels - np.average(levels, weights=used)) / levels.std()
    unusual = np.abs(total(used * standardised)) / (total(used) + _SMOOTHING)
    sums, squares = np.zeros((2, design.features.shape[1]))
    for category in range(categories.max() + 1):
        rate = total(categories == category) / (categories == category).sum() ** _SPREAD_POWER
        sums, squares = sums + rate, squares + rate**2
    spread = np.clip(sums**2 / np.maximum(squares, 1e-30), 1, _MOST_SPREAD)
    spread /= min(_USUAL_SPREAD, categories.max() + 1)
    scale = _SCALE * (0.3 + 2.6 * unusual) * spread**_SPREAD_POWER
    return scale, total(used, reviews.power(2)) / 4
