"""Made-up predictions with known properties, for the tests of statistics, results and reports."""

from dataclasses import replace
from itertools import product

import numpy as np

from negbench.experiments.grid import measure_set
from negbench.runs.manifest import SetSizes
from negbench.runs.result import Result
from negbench.runs.workspace import Workspace
from negbench.stats.predictions import (
    BASELINE,
    PREDICTIONS_FILE,
    Answers,
    Predictions,
    SystemName,
    write_predictions,
)

STARS = {"negative": 1, "neutral": 3, "positive": 5}
RESOLVERS = ("invert", "shift", "antonym", "specificity", "specificity-lite")
CELLS = [
    SystemName(*names)
    for names in product(("window", "tree", "learned"), RESOLVERS, ("flat", "structure"))
]


def make_predictions(test_set="easy", size=300, mix=(0.2, 0.1, 0.7), cells=CELLS, seed=0):
    """Scores follow the stars with noise; `specificity-lite` also pulls every score down."""
    rng = np.random.default_rng(seed)
    stars = rng.choice([1.0, 3.0, 5.0], size, p=mix)
    shared = (stars - 3) / 10 + rng.normal(0, 0.2, size)

    def scores(name):
        pull = 0.25 if name.resolver == "specificity-lite" else 0
        return np.where(rng.random(size) < 0.02, np.nan, shared - pull + rng.normal(0, 0.1, size))

    models = [
        Answers.cut(n, scores(n), reseeded=(scores(n),) * (n.resolver == "specificity-lite"))
        for n in (BASELINE, *cells, SystemName("peer", "vader", "-"))
    ]
    return Predictions(
        test_set,
        rng.integers(2**64, size=size, dtype=np.uint64),
        stars,
        [replace(m, token_coverage=0.3) for m in models],
    )


def make_run(size=300, cells=CELLS, seed=0):
    return [
        make_predictions("easy", size, (0.2, 0.1, 0.7), cells, seed),
        make_predictions("hard", size, (0.9, 0, 0.1), cells, seed + 1),
        make_predictions("hard-balanced", size // 2, (0.5, 0, 0.5), cells, seed + 2),
    ]


def make_result(run, resamples=100, **changes):
    """What the grid makes of these predictions. `changes` are to its manifest."""
    workspace = Workspace.open(flags={"grid": {"resamples": resamples}})
    measured = {predictions.test_set: measure_set(workspace, predictions) for predictions in run}
    sizes = {
        p.test_set: SetSizes(
            requested=300, size=len(p), **{c: int((p.stars == s).sum()) for c, s in STARS.items()}
        )
        for p in run
    }
    findings = {name: part.findings for name, part in measured.items()}
    manifest = workspace.manifest("grid", [], {}, test_sets=sizes, findings=findings)
    usual = {"name": "trial", "config_source": "trial.toml", "inputs": {"reviews.csv": "abc"}}
    manifest = manifest.model_copy(update=usual | changes).signed()
    rows = [row for part in measured.values() for row in part.rows]
    return Result.of(manifest, rows, {PREDICTIONS_FILE: write_predictions(run)})
