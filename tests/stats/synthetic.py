"""Made-up predictions with known properties, for the tests of statistics, results and reports."""

from itertools import product

import numpy as np

from negbench.stats.predictions import BASELINE, ModelName, ModelScores, Predictions

RESOLVERS = ("invert", "shift", "antonym", "specificity", "specificity-lite")
CELLS = [
    ModelName(*names)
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
        ModelScores(n, scores(n), reseeded=(scores(n),) * (n.resolver == "specificity-lite"))
        for n in (BASELINE, *cells, ModelName("peer", "vader", "-"))
    ]
    return Predictions(
        test_set, rng.integers(2**64, size=size, dtype=np.uint64), stars, models, 0.3
    )


def make_run(size=300, cells=CELLS, seed=0):
    return [
        make_predictions("easy", size, (0.2, 0.1, 0.7), cells, seed),
        make_predictions("hard", size, (0.9, 0, 0.1), cells, seed + 1),
        make_predictions("hard-balanced", size // 2, (0.5, 0, 0.5), cells, seed + 2),
    ]


def make_manifest(predictions, **changes):
    return {
        "name": "trial",
        "notice": "",
        "compare_with_paper": True,
        "config": {"seed": 1},
        "config_source": "trial.toml",
        "reviews": None,
        "seed": 1,
        "inputs": {"reviews.csv": "abc"},
        "versions": {"negbench": "0.1.0", "numpy": "2.0"},
        "test_sets": {p.test_set: {"requested": 300, "size": len(p.stars)} for p in predictions},
    } | changes
