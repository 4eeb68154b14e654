import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from negbench.stats.rows import figure, name_of
from scipy import stats

from negbench.stats.evaluation import evaluate
from negbench.stats.measures import score_classes, star_classes
from negbench.stats.predictions import BASELINE, ModelName, ModelScores, Predictions
from tests.stats.synthetic import CELLS, make_predictions


def rows_by_name(evaluation):
    return {str(name_of(row)): row for row in evaluation.rows}


def findings(predictions):
    return " ".join(evaluate(predictions, seed=1).findings)


def from_scores(stars, **resolvers):
    baseline = ModelScores(BASELINE, np.asarray(resolvers.pop("none"), dtype=float))
    cells = [
        ModelScores(ModelName("window", name, "flat"), np.asarray(scores, dtype=float))
        for name, scores in resolvers.items()
    ]
    keys = np.arange(len(stars), dtype=np.uint64)
    return Predictions("hard", keys, np.asarray(stars, dtype=float), [baseline, *cells])


def test_a_row_holds_the_measures_of_its_model():
    predictions = make_predictions(cells=CELLS[-1:])
    baseline, lite, _ = predictions.models
    row = rows_by_name(evaluate(predictions, seed=1))[str(lite.name)]
    truth = star_classes(predictions.stars)
    was, now = (score_classes(model.scores) == truth for model in (baseline, lite))
    assert row["ri"] == pytest.approx(now.mean(), abs=1e-6)
    assert (row["fixes"], row["breaks"]) == ((now & ~was).sum(), (was & ~now).sum())
    rho = stats.spearmanr(np.nan_to_num(lite.scores), predictions.stars).statistic
    assert row["spearman"] == pytest.approx(rho, abs=1e-6)
    assert row["review_coverage"] == pytest.approx(1 - np.isnan(lite.scores).mean(), abs=1e-6)
    assert row["positive_as_neutral"] == ((truth == 1) & (score_classes(lite.scores) == 0)).sum()
    assert row["pn_low"] < row["pn"] < row["pn_high"]
    assert row["pn_vs_baseline_high"] < 0
    assert row["seeds"] == 2
    assert row["pn_seed_min"] < row["pn_seed_max"]


def test_constants_have_the_figures_that_table_7_implies():
    stars = np.repeat([5, 1, 3], [6945, 1965, 1090])
    rows = rows_by_name(evaluate(from_scores(stars, none=np.zeros(10_000)), seed=1))
    assert rows["constant/positive"]["pn"] == 0.6945
    assert rows["constant/neutral"]["pn"] == 0.5545
    assert {row["balanced_pn"] for row in rows.values()} == {0.5}


def test_row_order_does_not_matter():
    predictions = make_predictions(cells=CELLS[:4])
    order = np.random.default_rng(0).permutation(len(predictions.stars))
    shuffled = replace(
        predictions,
        review_keys=predictions.review_keys[order],
        stars=predictions.stars[order],
        models=[replace(model, scores=model.scores[order]) for model in predictions.models],
    )
    assert repr(evaluate(shuffled, seed=1)) == repr(evaluate(predictions, seed=1))


def skewed_set(negative, positive):
    """`invert` is right on 60% of either class; `gloom` always answers negative."""
    stars = np.repeat([1, 5], [negative, positive])
    truth = star_classes(stars)
    right = np.arange(len(stars)) % 5 < 3
    return from_scores(
        stars, none=-truth, invert=np.where(right, truth, -truth), gloom=-np.ones(len(stars))
    )


def test_a_resolver_that_always_answers_negative_triggers_the_bias_finding():
    text = findings(skewed_set(940, 60))
    assert "The best PN is .940, from window/gloom/flat" in text
    assert "Bias: window/gloom/flat leans negative (PN 1.000 on negative reviews, .000" in text
    assert "does not survive balancing" in text
    assert "A constant ties with the leader" in text


def test_the_bias_is_named_even_where_it_does_not_win():
    text = findings(skewed_set(200, 200))
    assert "from window/invert/flat" in text
    assert "The lead survives balancing" in text
    assert "Bias: the resolver gloom leans negative" in text


def test_even_handed_models_trigger_no_bias_finding():
    assert "Bias" not in findings(make_predictions(mix=(0.9, 0, 0.1), cells=CELLS[:6]))


def test_a_winning_constant_is_reported():
    text = findings(make_predictions(mix=(0.95, 0, 0.05), cells=CELLS[:2]))
    assert "A constant beats every model: always answering negative" in text


def test_picking_the_best_of_equal_models_does_not_make_it_separable():
    rng = np.random.default_rng(0)
    false_alarms = 0
    for _ in range(60):
        scores = {f"r{i}": rng.normal(0.2, 0.4, 400) for i in range(12)}
        predictions = from_scores(np.full(400, 5), none=rng.normal(0.2, 0.4, 400), **scores)
        rows = evaluate(predictions, seed=1, resamples=2).rows[:-3]
        false_alarms += any(row["p_vs_best"] < 0.05 for row in rows)
    assert false_alarms <= 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("stars", [[1], [3, 3], [5] * 40])
def test_a_set_with_one_class_is_measured_as_far_as_it_can_be(stars):
    evaluation = evaluate(from_scores(stars, none=np.full(len(stars), np.nan)), seed=1)
    assert evaluation.rows[0]["pn"] == (1 if stars[0] == 3 else 0.5)
    assert math.isnan(evaluation.rows[0]["balanced_pn"])
    assert "cannot be balanced" in " ".join(evaluation.findings)


def test_an_empty_set_says_so():
    evaluation = evaluate(from_scores([], none=[]), seed=1)
    assert evaluation.rows == []
    assert "empty" in evaluation.findings[0]


def test_figures_drop_only_a_leading_zero():
    values = (0.6376, -0.05, -0.0001, 0.9999, 10.5, math.nan)
    assert [figure(value) for value in values] == [".638", "-.050", ".000", "1.000", "10.500", "-"]


def test_a_grid_pays_for_no_heavy_import(tmp_path, pytestconfig):
    script = """
import pathlib, sys
from negbench.cli.tables import print_grid
from negbench.stats.evaluation import evaluate
from negbench.results.store import save_results
from tests.stats.synthetic import make_manifest, make_run
run = make_run(50)
evaluations = [evaluate(predictions, 1) for predictions in run]
save_results(pathlib.Path(sys.argv[1]), make_manifest(run), run, evaluations)
print_grid(make_manifest(run), evaluations)
sys.exit(" ".join({"pandas", "scipy", "statsmodels", "matplotlib"} & set(sys.modules)) or 0)
"""
    command = [sys.executable, "-c", script, tmp_path]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
