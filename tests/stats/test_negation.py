import numpy as np
import pytest
from statsmodels.api import OLS

from negbench.stats.negation import Slice, costs, pair_measures
from negbench.stats.predictions import Answers, Predictions, SystemName

NAME = SystemName("peer", "trial")


def cost_of(rng, answer, size=600, resamples=300):
    """Negated texts are longer and more often negative, as real ones are."""
    negated = rng.random(size) < 0.35
    truth = np.where(rng.random(size) < np.where(negated, 0.6, 0.25), -1, 1)
    lengths = rng.poisson(np.where(negated, 30, 20))
    answers = Answers.cut(NAME, answer(truth, negated, lengths).astype(float))
    predictions = Predictions("set", np.arange(size, dtype=np.uint64), 3.0 + 2 * truth, [answers])
    parts = Slice("negated=yes", negated), Slice("negated=no", ~negated)
    return costs(predictions, lengths, *parts, seed=1, resamples=resamples)[0]


def flipped(rng, truth, chance):
    return np.where(rng.random(len(truth)) < chance, -truth, truth)


def test_a_system_that_ignores_cues_shows_a_cost():
    rng = np.random.default_rng(0)
    cost = cost_of(rng, lambda truth, negated, _: flipped(rng, truth, 0.1 + 0.3 * negated), 4000)
    assert cost.cost_low < 0.3 < cost.cost_high
    assert 0.2 < cost.matched_cost_low < 0.3 < cost.matched_cost_high


def test_a_system_that_errs_at_random_shows_none_at_about_the_nominal_rate():
    rng = np.random.default_rng(0)
    found = [cost_of(rng, lambda truth, *_: flipped(rng, truth, 0.25)) for _ in range(300)]
    for column in ("cost", "matched_cost"):
        intervals = (cost.interval(column) for cost in found)
        assert 0.02 <= np.mean([not low <= 0 <= high for _, low, high in intervals]) <= 0.09


def test_matching_removes_a_cost_that_is_only_class_and_length():
    rng = np.random.default_rng(0)
    cost = cost_of(rng, lambda truth, _, n: flipped(rng, truth, 0.3 * (truth < 0) + n / 100), 6000)
    assert cost.cost_low > 0.15
    assert cost.matched_cost_low < 0 < cost.matched_cost_high


def test_the_matched_cost_is_the_regression_with_fixed_effects():
    seen = {}

    def answer(truth, negated, lengths):
        said = flipped(rng, truth, 0.2 + 0.2 * negated)
        strata = 2 * (lengths > np.median(lengths)) + (truth > 0)
        design = np.column_stack([negated, np.eye(4)[strata]])
        seen["cost"] = -OLS((said == truth) * 1.0, design).fit().params[0]
        return said

    rng = np.random.default_rng(0)
    assert cost_of(rng, answer, size=120).matched_cost == pytest.approx(seen["cost"], abs=1e-6)


def test_pair_measures():
    rows = [
        *((0, 5, 0.9), (0, 1, -0.9)),  # Both right.
        *((1, 5, 0.9), (1, 1, 0.5)),  # One wrong, but it moves the right way.
        *((2, 5, 0.5), (2, 1, 0.5)),  # It does not move.
        *((3, 5, 0.5), (3, 5, 0.6), (3, 3, 0.0)),  # Three members, of which two share a label.
        (4, 5, -0.9),  # Alone.
    ]
    pairs, stars, scores = np.random.default_rng(0).permutation(rows).T
    answers = Answers.cut(NAME, scores)
    predictions = Predictions("set", np.zeros(len(rows)), stars, [answers], pairs=pairs.astype(int))
    count, right, direction = pair_measures(
        predictions, answers, predictions.pairs, seed=1, resamples=100
    )
    assert (count, right.estimate, direction.estimate) == (4, 2 / 4, pytest.approx(4 / 5))
