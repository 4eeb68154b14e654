"""A study's grid from start to finish: predictions, their evaluation, and the manifest."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from negbench.components.registry import KINDS, create
from negbench.errors import NegbenchError
from negbench.io.options import ReadOptions
from negbench.results.store import save_results
from negbench.runtime.cache import digest_of
from negbench.scoring.model import Model
from negbench.scoring.peers import open_peer
from negbench.stats.evaluation import Evaluation, evaluate
from negbench.stats.measures import star_classes
from negbench.stats.predictions import Predictions
from negbench.study.grid import grid_models, run_grid
from negbench.study.settings import builtin_configs
from negbench.study.study import Study
from negbench.version import __version__

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Experiment:
    manifest: dict[str, Any]
    predictions: list[Predictions]
    evaluations: list[Evaluation]

    def save(self, folder: Path) -> None:
        save_results(folder, self.manifest, self.predictions, self.evaluations)

    def to_frame(self) -> "pd.DataFrame":
        """The rows of `scores.csv`."""
        import pandas as pd

        return pd.DataFrame([row for evaluation in self.evaluations for row in evaluation.rows])


def run_experiment(study: Study) -> Experiment:
    settings = study.settings
    _check_names(study)
    models = grid_models(settings.grid)
    peers = [open_peer(spec, study.config.path) for spec in dict.fromkeys(settings.grid.peers)]
    summary = describe_test_sets(study)
    if not any(map(len, study.test_sets.values())):
        raise NegbenchError(
            "Every test set is empty: no row has text, a rating and a negation cue "
            "(and is new to a learned lexicon). To score unrated text, use `negbench score`."
        )
    resources = study.resources(models)
    predictions = run_grid(
        study.test_sets, study.calibration, models, peers, resources, settings.grid.seeds
    )
    evaluations = list(
        study.workers.local.map(
            lambda test_set: evaluate(test_set, settings.seed, settings.grid.resamples), predictions
        )
    )
    reading = {key: value for key, value in vars(study.reading).items() if value is not None}
    manifest = {
        "name": study.config.name,
        "notice": _notice(study),
        "compare_with_paper": settings.grid.compare_with_paper and not study.reviews,
        "config": settings.model_dump(mode="json") | {"input": reading},
        "config_source": study.config.source,
        "reviews": study.reviews,
        "flags": study.overridden,
        "seed": settings.seed,
        "inputs": dict(sorted(study.inputs.items())),
        "versions": {
            "negbench": __version__,
            **{name: version(name) for name in ("numpy", "numba", "pyarrow")},
            **({"parser": _words(resources.parser.identity())} if resources.parser else {}),
            **{f"peer {peer.name}": peer.identity for peer in peers},
        },
        "test_sets": summary,
    }
    return Experiment(manifest, predictions, evaluations)


def _check_names(study: Study) -> None:
    """Before any work, and with the config's line unless the name came from a flag."""
    for key in (*(f"{kind}s" for kind in KINDS), "models"):
        for name in getattr(study.settings.grid, key):
            try:
                Model.named(name) if key == "models" else create(key.removesuffix("s"), name)
            except NegbenchError as error:
                if key in study.overridden.get("grid", {}):
                    raise
                raise study.config.error(("grid", key, name), str(error)) from None


def describe_test_sets(study: Study) -> dict[str, dict[str, int]]:
    """Hii's Table 7."""
    summary = {}
    for name, reviews in study.test_sets.items():
        settings = study.sampler.settings.test_sets[name]
        negative, neutral, positive = np.bincount(
            star_classes(reviews.stars) + 1, minlength=3
        ).tolist()
        summary[name] = {
            "requested": len(reviews) if settings.file and not study.reviews else settings.size,
            "size": len(reviews),
            "positive": positive,
            "negative": negative,
            "neutral": neutral,
        }
    return summary


def default_folder(study: Study) -> Path:
    """`results/<config>`; a run with other reviews, models or flags gets a folder of its own."""
    name = study.config.name
    if study.reviews:
        first = study.named_reviews[0]
        stem = first.name.partition(".")[0] if len(study.named_reviews) == 1 else first.parent.name
        paths = [str(Path(pattern).resolve()) for pattern in study.reviews]
        name = f"{name}-{stem or 'reviews'}-{digest_of(paths)[:6]}"
    if study.overridden or study.reading != ReadOptions(**study.settings.input.model_dump()):
        name = f"{name}-{digest_of(study.overridden, study.reading)[:6]}"
    return Path("results") / name


def _notice(study: Study) -> str:
    if not study.reviews:
        return study.settings.notice
    sources = ", ".join(study.settings.lexicon.sources)
    kind = "built-in config" if study.config.source in builtin_configs() else "config"
    return f"Your reviews, under the {kind} '{study.config.name}' (lexicon: {sources})."


def _words(identity: dict[str, Any]) -> str:
    return " ".join(f"{key}={value}" for key, value in identity.items())
