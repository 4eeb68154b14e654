from dataclasses import replace

import numpy as np
import pytest
from negbench.results.answers import Answers
from negbench.results.drift import drifted_cells, drifted_inputs
from negbench.results.store import Results

from negbench.stats.evaluation import evaluate
from tests.stats.synthetic import CELLS, make_manifest, make_predictions


def results(predictions):
    evaluation = evaluate(predictions, seed=1, resamples=10)
    return Results(make_manifest([predictions]), [evaluation], {"easy": Answers.of(predictions)})


def with_wrong_answers(predictions, count):
    baseline, cell, *rest = predictions.models
    scores = cell.scores.copy()
    scores[np.flatnonzero((predictions.stars == 1) & (scores < -0.2))[:count]] = -0.19
    return replace(predictions, models=[baseline, replace(cell, scores=scores), *rest])


@pytest.fixture
def predictions():
    return make_predictions(size=200, cells=CELLS[:2])


def test_a_few_changed_parses_are_no_drift(predictions):
    assert drifted_cells(results(predictions), results(with_wrong_answers(predictions, 2))) == []


def test_more_changed_answers_name_their_cell(predictions):
    [line] = drifted_cells(results(predictions), results(with_wrong_answers(predictions, 3)))
    assert line.startswith("easy window/invert/flat: ri ")
    assert line.endswith("3 reviews changed class")


def test_an_edited_figure_has_no_changed_review_to_excuse_it(predictions):
    stored = results(predictions)
    stored.evaluations[0].rows[2]["pn"] += 0.003
    [line] = drifted_cells(stored, results(predictions))
    assert line.startswith("easy window/invert/structure: pn ")


def test_other_reviews_and_missing_models_are_drift(predictions):
    other = replace(
        predictions, review_keys=predictions.review_keys + 1, models=predictions.models[:3]
    )
    assert drifted_cells(results(predictions), results(other)) == [
        "easy: the reviews or their stars are not the stored ones",
        "easy peer/vader: only in the stored results",
    ]


def test_changed_inputs_and_settings_are_named():
    stored = make_manifest([], config={"grid": {"seeds": 5, "cut": 0.2}})
    fresh = make_manifest(
        [], config={"grid": {"seeds": 3, "cut": 0.2}}, inputs={"reviews.csv": "xyz"}
    )
    assert drifted_inputs(stored, fresh) == [
        "input reviews.csv: abc -> xyz",
        "setting grid.seeds: 5 -> 3",
    ]
    assert drifted_inputs(stored, stored) == []
