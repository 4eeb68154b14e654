"""Measures of negation itself: what it costs a system, and how a system does on minimal pairs."""

from typing import NamedTuple

import numpy as np

from negbench.runtime.arrays import Floats, Ints, Mask, ranges
from negbench.stats.measures import star_classes
from negbench.stats.paired import Interval, Kinds, bootstrap, percentile_interval, ratio
from negbench.stats.predictions import Answers, Predictions
from negbench.stats.records import Cost

NEGATED = "negated=yes"
"""The slice of texts that hold a cue."""
FEWEST_RESAMPLED = 10
"""From fewer texts, a bootstrap interval is far too narrow."""
_MOST_LENGTH_BANDS = 10
_TEXTS_PER_BAND = 50


class Slice(NamedTuple):
    """Some of a test set's texts, under a name such as `cue=never`."""

    name: str
    rows: Mask


def costs(
    predictions: Predictions,
    lengths: Ints,
    chosen: Slice,
    against: Slice,
    seed: int,
    resamples: int,
) -> list[Cost]:
    """Return each system's accuracy on `against` less that on `chosen`, plain and matched.

    The matched cost compares only texts of one true class and band of length, and pools those
    differences with Mantel and Haenszel's weights. A text in both slices is left out.
    """
    rows = np.flatnonzero(chosen.rows != against.rows)
    inside = chosen.rows[rows]
    if inside.all() or not inside.any():
        return []
    predictions, lengths = predictions.take(rows), lengths[rows]
    bands = int(np.clip(len(rows) // _TEXTS_PER_BAND, 2, _MOST_LENGTH_BANDS))
    band = np.searchsorted(np.quantile(lengths, np.arange(1, bands) / bands), lengths)
    stratum = 3 * band + star_classes(predictions.stars) + 1
    sizes = {"n": int(inside.sum()), "n_against": int((~inside).sum())}
    if min(sizes.values()) < FEWEST_RESAMPLED:
        resamples = 0
    place = {"test_set": predictions.test_set, "slice": chosen.name, "against": against.name}
    found = []
    for answers in predictions.systems:
        codes = 4 * stratum + 2 * inside + predictions.is_right(answers.classes)
        kinds = Kinds.of_codes(codes, 12 * bands, predictions.pairs)
        tables = kinds.resampled_means(seed, resamples).reshape(resamples + 1, -1, 2, 2)
        plain = percentile_interval(_pooled_difference(tables.sum(1, keepdims=True)))
        matched = percentile_interval(_pooled_difference(tables))
        system = answers.name.short
        found.append(Cost.of(**place, **sizes, system=system, cost=plain, matched_cost=matched))
    return found


def _pooled_difference(tables: Floats) -> Floats:
    """Return accuracy outside the slice less that inside it, pooled over the strata.

    `tables` is indexed by resample, stratum, whether in the slice, and whether right.
    """
    sizes, right = tables.sum(-1), tables[..., 1]
    total = np.where(sizes.any(-1), sizes.sum(-1), 1)
    gaps = (right[..., 0] * sizes[..., 1] - right[..., 1] * sizes[..., 0]) / total
    with np.errstate(invalid="ignore"):
        return gaps.sum(-1) / (sizes.prod(-1) / total).sum(-1)


def pair_measures(
    predictions: Predictions, answers: Answers, pairs: Ints, seed: int, resamples: int
) -> tuple[int, Interval, Interval]:
    """Return the number of pairs, the share with every member right, and the share in order.

    A "pair" may have more members. Any two of them whose labels differ are in order if the better
    one has the higher score.
    """
    order = np.argsort(pairs, kind="stable")
    _, pair, sizes = np.unique(pairs[order], return_inverse=True, return_counts=True)
    all_right = np.bincount(pair, predictions.is_right(answers.classes)[order]) == sizes
    # Every member is set against each later one of its pair.
    after, ends = np.arange(1, len(order) + 1), np.cumsum(sizes)[pair]
    first, second = np.repeat(after - 1, ends - after), ranges(after, ends)
    stars, scores = predictions.stars[order], np.nan_to_num(answers.scores[order])
    wanted, moved = np.sign(stars[second] - stars[first]), np.sign(scores[second] - scores[first])
    tries = np.bincount(pair[first], wanted != 0, len(sizes))
    hits = np.bincount(pair[first], wanted * moved > 0, len(sizes))
    return (
        int((sizes > 1).sum()),
        bootstrap(all_right[sizes > 1], seed=seed, resamples=resamples),
        bootstrap(np.column_stack([hits, tries])[tries > 0], ratio, seed=seed, resamples=resamples),
    )
