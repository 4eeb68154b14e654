"""What `import negbench` offers."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pyarrow as pa

from negbench.components.batch import Resources
from negbench.errors import NegbenchError
from negbench.lexicon.storage import is_stored_lexicon, read_lexicon
from negbench.runtime.arrays import Floats
from negbench.runtime.columns import single
from negbench.runtime.workers import Workers
from negbench.scoring.explanation import Explanation, explain_text
from negbench.scoring.model import Model
from negbench.scoring.scorer import DEFAULT_MODEL, Scorer, Texts, default_scorer
from negbench.text.tokens import tokenise

if TYPE_CHECKING:
    import pandas as pd

ModelChoice = str | Scorer


def load(
    model: str = "default",
    *,
    lexicon: str | Path | None = None,
    config: str | Path | None = None,
    data: str | Path | None = None,
    jobs: int | None = None,
) -> Scorer:
    """A model to pass to `score`, `label` or `explain`: "default", or scope/resolver/aggregator.

    `lexicon` is a file or a source's name, and `config` gives the lexicon, weights and parser of
    a study. With neither, the `lookup` resolver gets the shipped learned lexicon, and any other
    the `demo` config.
    """
    _require_paths(lexicon=lexicon)
    chosen = Model.named(DEFAULT_MODEL if model == "default" else model) if config is None else None
    if chosen and not chosen.needs:
        if lexicon is None and chosen.resolver.reads_cues:
            return Scorer(chosen, default_scorer().resources)
        if lexicon and Path(lexicon).is_file() and is_stored_lexicon(Path(lexicon)):
            return Scorer(chosen, Resources(read_lexicon(Path(lexicon))))
    from negbench.study.study import Study

    study = Study.open(config or "demo", data, jobs=jobs)
    # Only now, since the config's plugins may define the model's components.
    chosen = Model.named(DEFAULT_MODEL if model == "default" else model)
    if lexicon is not None:
        study.use_lexicon([lexicon])
        study.override("lexicon", phrases=True)
    elif config is None and chosen.resolver.reads_cues:
        study.override("lexicon", sources=["reviews"])
    return Scorer(chosen, study.resources([chosen]))


_load_once = lru_cache(maxsize=32)(load)


def _scorer(model: ModelChoice) -> Scorer:
    return _load_once(model) if isinstance(model, str) else model


@overload
def score(text: str, model: ModelChoice = ..., *, jobs: int | None = ...) -> float: ...  # type: ignore[overload-overlap]
@overload
def score(
    text: "pd.Series", model: ModelChoice = ..., *, jobs: int | None = ...
) -> "pd.Series": ...
@overload
def score(  # type: ignore[overload-cannot-match]
    text: Iterable[str | None], model: ModelChoice = ..., *, jobs: int | None = ...
) -> list[float]: ...
def score(text: Any, model: ModelChoice = "default", *, jobs: int | None = None) -> Any:
    """Sentiment from -1 to 1: a float for a string, a list for a list, a Series for a Series.

    An empty or missing text gets NaN. A long list runs on `jobs` threads, by default all cores.
    """
    scorer = _scorer(model)
    if isinstance(text, str):
        return scorer.sentiment(tokenise([text])).item()
    if isinstance(text, int | float | None):  # What `Series.apply` passes for a missing text.
        return score(_as_text(text), scorer)
    return _shaped_like(text, scorer.scores(_texts(text), Workers.of(jobs)), "sentiment")


def label(sentiment: Any, model: ModelChoice = "default") -> Any:
    """Positive, neutral or negative for what `score` returned, in its shape; None for NaN."""
    scorer = _scorer(model)
    try:
        scores = np.asarray(sentiment, float)
    except (ValueError, TypeError):
        raise NegbenchError("label takes scores: negbench.label(negbench.score(text)).") from None
    if not scores.ndim:
        return scorer.labels(scores[None])[0]
    return _shaped_like(sentiment, scorer.labels(scores), "sentiment_label")


def explain(text: str, model: ModelChoice = "default") -> Explanation:
    """The cues, scopes and terms behind a score. It renders itself in a notebook."""
    if not isinstance(text, str):
        raise NegbenchError(f"explain takes one string, not {type(text).__name__}.")
    return explain_text(_scorer(model), text)


def grid(
    config: str | Path = "demo",
    *,
    reviews: str | Path | Sequence[str | Path] | None = None,
    data: str | Path | None = None,
    scopes: Sequence[str] | None = None,
    resolvers: Sequence[str] | None = None,
    aggregators: Sequence[str] | None = None,
    peers: Sequence[str] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    text_column: str | None = None,
    rating_column: str | None = None,
    scale: str | None = None,
) -> "pd.DataFrame":
    """The rows of `scores.csv`. Nothing is written unless `out` names a folder."""
    from negbench.io.options import ReadOptions
    from negbench.study.experiment import run_experiment
    from negbench.study.study import Study

    _require_paths(reviews=reviews)
    files = [reviews] if isinstance(reviews, str | Path) else reviews
    reading = ReadOptions(text_column, rating_column, scale=scale)
    study = Study.open(config, data, files, jobs, reading=reading)
    study.choose(scopes=scopes, resolvers=resolvers, aggregators=aggregators, peers=peers)
    experiment = run_experiment(study)
    if out is not None:
        experiment.save(Path(out))
    return experiment.to_frame()


def _require_paths(**given: object) -> None:
    for name, value in given.items():
        if not isinstance(value, str | Path | list | tuple | None):
            kind = type(value).__name__
            raise NegbenchError(f"`{name}` is a path, not a {kind}. Save it as a CSV file first.")


def _is_series(value: Any) -> bool:
    return hasattr(value, "iloc") and value.ndim == 1


def _texts(given: Any) -> Texts:
    if _is_series(given):
        if getattr(given.dtype, "storage", None) == "pyarrow":
            return single(pa.array(given.fillna("")))
        given = given.astype(object).where(given.notna(), None).tolist()
    elif not isinstance(given, Iterable) or hasattr(given, "keys") or isinstance(given, bytes):
        raise NegbenchError(
            f"score takes a string, a list or a Series, not {type(given).__name__}."
        )
    return [text if type(text) is str else _as_text(text) for text in given]


def _as_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    if isinstance(value, str | int | float):  # A spreadsheet turns the review "10" into a number.
        return str(value)
    raise NegbenchError(f"score takes text, and one item is of type {type(value).__name__}.")


def _shaped_like(given: Any, values: Floats, name: str) -> Any:
    return (
        type(given)(values, index=given.index, name=name) if _is_series(given) else values.tolist()
    )
