"""Running every model over the test sets, with the work that models share done once."""

import logging
from collections.abc import Sequence
from itertools import product

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch, Resources
from negbench.errors import NegbenchError
from negbench.lexicon.storage import among_fitted
from negbench.runtime.arrays import Floats, Keys, offsets_of
from negbench.runtime.progress import track
from negbench.scoring.model import Model
from negbench.scoring.peers import Peer
from negbench.stats.measures import PAPER_CUTOFFS, fit_cutoffs
from negbench.stats.predictions import BASELINE, ModelName, ModelScores, Predictions
from negbench.study.config import GridSettings
from negbench.study.sampling import ReviewSet
from negbench.text.tokens import tokenise

log = logging.getLogger(__name__)


def grid_models(settings: GridSettings) -> list[Model]:
    cells = product(settings.scopes, settings.resolvers, settings.aggregators)
    names = [str(BASELINE), *map("/".join, cells), *settings.models]
    return [Model.named(name) for name in dict.fromkeys(names)]


def run_grid(
    sets: dict[str, ReviewSet],
    calibration: ReviewSet | None,
    models: Sequence[Model],
    peers: Sequence[Peer],
    resources: Resources,
    seeds: int,
) -> list[Predictions]:
    """With `calibration`, each model's cut-offs are fitted on it."""
    groups = [*sets.values(), *([calibration] if calibration else [])]
    components = [component for model in models for component in model.components]
    tokens = tokenise(pa.concat_arrays([group.text for group in groups]))
    batch = Batch.for_scores(tokens, resources, components)
    bounds = offsets_of(np.array([len(group) for group in groups]))
    slices = dict(zip(sets, map(slice, bounds, bounds[1:]), strict=False))
    keys = batch.tokens.review_keys
    test_keys = np.unique(keys[: bounds[len(sets)]])
    _refuse_overlap(test_keys, resources.lexicon.fitted_on)
    batch.parse_for(components)

    def row(name: ModelName, runs: list[Floats], cutoffs: tuple[float, float]) -> ModelScores:
        if calibration and len(runs[0]) == bounds[-1]:
            cutoffs = fit_cutoffs(runs[0][bounds[-2] :], calibration.stars)
        return ModelScores(name, runs[0], cutoffs, tuple(runs[1:]))

    rows = []
    with track("Running the models", len(models)) as advance:
        for model in models:
            batches = [
                batch.reseeded(step) for step in range(seeds if model.resolver.random else 1)
            ]
            runs = [model.run(seeded).scores for seeded in batches]
            rows.append(row(ModelName(*model.name.rsplit("/", 2)), runs, PAPER_CUTOFFS))
            advance(1)
    for peer in peers:
        if peer.fitted_on is not None and (seen := among_fitted(test_keys, peer.fitted_on).sum()):
            log.warning("Left out '%s': it was fitted on %d of the test reviews.", peer.name, seen)
            continue
        scored = groups if peer.covers is None else sets.values()
        scores = np.concatenate([peer.score(group.text) for group in scored])
        rows.append(row(ModelName("peer", peer.name, "-"), [scores], peer.cutoffs))

    return [
        Predictions(
            name,
            keys[part],
            sets[name].stars,
            [
                ModelScores(r.name, r.scores[part], r.cutoffs, tuple(s[part] for s in r.reseeded))
                for r in rows
            ],
            _coverage(batch, part),
        )
        for name, part in slices.items()
    ]


def _refuse_overlap(test_keys: Keys, fitted_on: Keys) -> None:
    if seen := among_fitted(test_keys, fitted_on).sum():
        raise NegbenchError(
            f"The lexicon was learned from {seen:,} of the test reviews, which flatters it. "
            "Test on other reviews, or set `learn = true`, which leaves the test sets out."
        )


def _coverage(batch: Batch, reviews: slice) -> float:
    first, last = batch.tokens.review_offsets[[reviews.start, reviews.stop]]
    scored = np.zeros(len(batch.tokens), dtype=bool)
    scored[batch.terms().token] = True
    words = batch.tokens.is_word[first:last]
    return float(scored[first:last][words].mean()) if words.any() else float("nan")
