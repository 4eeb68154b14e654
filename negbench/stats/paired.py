"""Seeded 95% percentile intervals, and paired tests between two systems.


Items that look alike are interchangeable, so drawing n items with replacement is one multinomial
draw over their kinds. The cost then does not grow with n, and row order cannot matter.


The null hypothesis is that swapping the systems' answers on any item changes nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from negbench.runtime.arrays import Floats, Ints

Statistic = Callable[[Floats], Floats]
"""From the items' column means, shaped (..., columns), to a figure, shaped (...)."""


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def mean(means: Floats) -> Floats:
    """The statistic of items with one column: accuracy, PN, average precision."""
    return means[..., 0]


def f1(means: Floats) -> Floats:
    """The statistic of items with the columns true positives, false positives, false negatives."""
    whole = means[..., 0] + means.sum(-1)
    return 2 * means[..., 0] / np.where(whole > 0, whole, 1)


def resample_counts(counts: Ints, seed: int, resamples: int) -> Ints:
    """The counts of each kind of item in every resample, shaped (resamples, *counts.shape)."""
    total = counts.sum()
    draws = np.random.default_rng(seed).multinomial(total, counts.ravel() / total, resamples)
    return draws.reshape(resamples, *counts.shape)


def percentile_interval(estimate: float | Floats, draws: Floats) -> Interval:
    """Resamples in which the figure is undefined are left out."""
    ordered = np.sort(draws[~np.isnan(draws)])
    if not len(ordered):
        return Interval(float(estimate), np.nan, np.nan)
    places = np.array([0.025, 0.975]) * (len(ordered) - 1)
    low, high = np.interp(places, np.arange(len(ordered)), ordered)
    return Interval(float(estimate), float(low), float(high))


def item_kinds(*tables: ArrayLike) -> tuple[Floats, Ints]:
    """The distinct rows of tables set side by side, and how often each occurs."""
    items = np.column_stack(tables).astype(np.float64)
    # Several times quicker than np.unique(axis=0), which sorts rows as records.
    items = items[np.lexsort(items.T)]
    first = np.ones(len(items), dtype=bool)
    first[1:] = (items[1:] != items[:-1]).any(axis=1)
    return items[first], np.diff(np.flatnonzero(first), append=len(items))


def weighted_means(weights: Ints, kinds: Floats, total: int) -> Floats:
    # einsum, unlike BLAS, adds in one order whatever the number of threads.
    return np.einsum("...k,ck->...c", weights.astype(np.float64), kinds.T.copy()) / total


def bootstrap(
    items: ArrayLike, statistic: Statistic = mean, *, seed: int, resamples: int = 1000
) -> Interval:
    """`items` has one value, or one row of values, for each independent item."""
    kinds, counts = item_kinds(items)
    total = int(counts.sum())
    if not total:
        return Interval(np.nan, np.nan, np.nan)
    draws = weighted_means(resample_counts(counts, seed, resamples), kinds, total)
    return percentile_interval(statistic(weighted_means(counts, kinds, total)), statistic(draws))


ALPHA = 0.05

_STEPS = np.array([-1, -0.5, 0, 0.5, 1])


class Difference(NamedTuple):
    """First less second. `p` is not yet corrected for multiple comparisons."""

    estimate: float
    low: float
    high: float
    p: float


def compare_credit(
    first: ArrayLike, second: ArrayLike, *, seed: int, resamples: int = 1000
) -> Difference:
    """For items worth 0, .5 or 1 (accuracy, PN), whose p-value can be had exactly.

    With no half points this is McNemar's exact test.
    """
    steps = np.subtract(first, second, dtype=np.float64)
    if not len(steps):
        return Difference(np.nan, np.nan, np.nan, np.nan)
    counts = np.bincount((2 * steps + 2).astype(np.intp), minlength=5)
    draws = resample_counts(counts, seed, resamples) @ _STEPS / len(steps)
    return Difference(*percentile_interval(steps.mean(), draws), _exact_p(counts))


def compare(
    first: ArrayLike,
    second: ArrayLike,
    statistic: Statistic = mean,
    *,
    seed: int,
    resamples: int = 1000,
    swaps: int = 10_000,
) -> Difference:
    """For any statistic of the items' column means (MAP, F1), with `swaps` random swaps for p."""
    kinds, counts = item_kinds(first, second)
    total = int(counts.sum())
    if not total:
        return Difference(np.nan, np.nan, np.nan, np.nan)

    def difference(means: Floats) -> Floats:
        first_means, second_means = np.split(means, 2, axis=-1)
        return statistic(first_means) - statistic(second_means)

    means = weighted_means(counts, kinds, total)
    observed = difference(means)
    draws = difference(weighted_means(resample_counts(counts, seed, resamples), kinds, total))
    change = np.roll(kinds, kinds.shape[1] // 2, axis=1) - kinds
    differs = change.any(axis=1)
    swapped = np.random.default_rng(seed).binomial(counts[differs], 0.5, (swaps, differs.sum()))
    null = difference(means + weighted_means(swapped, change[differs], total))
    as_large = np.count_nonzero(np.abs(null) >= np.abs(observed) - 1e-12)
    return Difference(*percentile_interval(observed, draws), (as_large + 1) / (swaps + 1))


def holm(p_values: ArrayLike, family: int = 0) -> Floats:
    """Holm's step-down correction. `family` may count further tests, taken to have p = 1."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * (max(family, len(p)) - np.arange(len(p))))
    return np.minimum(adjusted, 1)


def _exact_p(counts: Ints) -> float:
    """Under the null, the wins among whole-point and among half-point differences are binomial."""
    wholes, halves = int(counts[0] + counts[4]), int(counts[1] + counts[3])
    observed = abs(2 * (counts[4] - counts[0]) + counts[3] - counts[1])
    at_least = np.append(np.cumsum(_fair_binomial(halves)[::-1])[::-1], 0)
    from_wholes = 2 * (2 * np.arange(wholes + 1) - wholes)
    halves_needed = np.clip((observed - from_wholes + halves + 1) // 2, 0, halves + 1)
    return min(1.0, 2 * float((_fair_binomial(wholes) * at_least[halves_needed]).sum()))


def _fair_binomial(n: int) -> Floats:
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, n + 1))))
    return np.exp(log_factorial[n] - log_factorial - log_factorial[::-1] - n * np.log(2))
