"""The public Python functions: `load`, `score`, `label`, `explain` and `mark_negation`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pyarrow as pa

from negbench.components.batch import Resources
from negbench.errors import NegbenchError
from negbench.lexicon.storage import is_stored_lexicon, read_lexicon
from negbench.runtime.files import file_digest, package_file
from negbench.runtime.workers import Workers
from negbench.scoring.explanation import Explanation, explain_text
from negbench.scoring.marking import DEFAULT_SCOPE, Marker, look_like_tokens
from negbench.scoring.model import Model
from negbench.scoring.scorer import DEFAULT_MODEL, Scorer, default_model, default_scorer, in_batches
from negbench.scoring.shapes import (
    Texts,
    as_column,
    as_text,
    as_texts,
    is_single,
    only_column,
    shaped_like,
)
from negbench.text.tokens import tokenise

if TYPE_CHECKING:
    import pandas as pd

ModelChoice = str | Scorer


def load(
    model: str = "default",
    *,
    words: Mapping[str, float] | str | Path | None = None,
    lexicon: str | Path | Sequence[str | Path] | None = None,
    config: str | Path | None = None,
    data: str | Path | None = None,
    jobs: int | None = None,
) -> Scorer:
    """Return a model for `score`, `label` or `explain`: "default", or scope/resolver/aggregator.

    `words` are added to the lexicon: scores from -1 to 1, or a file of them. `lexicon` replaces
    it with a file, a source's name or a list of those. `config` gives the lexicon, weights and
    parser of a study. With neither, the resolvers `context` and `lookup` get the shipped
    lexicon, and any other the `demo` config.

    >>> mine = load(words={"janky": -0.8})
    >>> label(score("So janky.", mine), mine)
    'negative'
    """
    _require_paths(lexicon=lexicon)
    sources = [lexicon] if isinstance(lexicon, str | Path) else list(lexicon or ())
    scorer = _open(DEFAULT_MODEL if model == "default" else model, sources, config, data, jobs)
    if model == "default":
        scorer = Scorer(default_model(scorer.resources.lexicon), scorer.resources)
    return scorer if words is None else scorer.with_words(words)


def _open(
    model: str,
    lexicon: list[str | Path],
    config: str | Path | None,
    data: str | Path | None,
    jobs: int | None,
) -> Scorer:
    chosen = Model.named(model) if config is None else None
    if chosen and not chosen.needs:
        if not lexicon and chosen.resolver.reads_cues:
            return Scorer(chosen, default_scorer().resources)
        if len(lexicon) == 1 and (path := Path(lexicon[0])).is_file() and is_stored_lexicon(path):
            return Scorer(chosen, Resources(read_lexicon(path)))
    from negbench.experiments.lexicons import SHIPPED_SOURCE, located, with_lexicon
    from negbench.experiments.stages import resources_for
    from negbench.runs.workspace import Workspace

    workspace = Workspace.open(config or "demo", data, workers=Workers.of(jobs))
    # Only now, since the config's plugins may define the model's components.
    chosen = Model.named(model)
    if lexicon:
        workspace = with_lexicon(workspace, located(lexicon), phrases=True)
    elif config is None and chosen.resolver.reads_cues:
        workspace = with_lexicon(workspace, [SHIPPED_SOURCE])
    return Scorer(chosen, resources_for(workspace, [chosen]))


def _scorer(model: ModelChoice) -> Scorer:
    if not isinstance(model, str):
        return model
    if model == "default":
        return default_scorer()
    chosen = Model.named(model)
    files = (file for component in chosen.components for file in component.files())
    users = (file for file in files if file.is_file() and file != package_file(file.name))
    return _loaded(chosen, tuple(map(file_digest, users)))


@lru_cache(maxsize=32)
def _loaded(model: Model, digests: tuple[str, ...]) -> Scorer:
    """Load a model, cached by its components and the `digests` of the user files it reads."""
    return load(model.name)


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
@overload
def score(text: Any, model: ModelChoice = ..., *, jobs: int | None = ...) -> Any: ...  # type: ignore[overload-cannot-match]
def score(text: Any, model: ModelChoice = "default", *, jobs: int | None = None) -> Any:
    """Return sentiment from -1 to 1: a float for a string, and a list for a list.

    A column or one-column table of pandas, polars or pyarrow comes back as one. An empty or
    missing text gets NaN, or null in polars and pyarrow. Many texts run on `jobs` threads, by
    default all cores. `model` is a name, or what `load` returned.

    >>> score("Lovely.") > 0 > score("It does not work.")
    True
    """
    scorer = _scorer(model)
    if type(text) is str or is_single(text):
        return scorer.sentiment(tokenise([as_text(text, "score")])).item()
    texts = as_column(only_column(text, "score"), "score")
    return shaped_like(text, scorer.scores(texts, Workers.of(jobs)), "sentiment")


def label(sentiment: Any, model: ModelChoice = "default") -> Any:
    """Return positive, neutral or negative for what `score` gave, in its shape; None for NaN.

    Give the same `model` as to `score`, since each has its own cut-offs.

    >>> label([0.6, 0.0, -0.6])
    ['positive', 'neutral', 'negative']
    """
    scorer = _scorer(model)
    try:
        scores = np.asarray(only_column(sentiment, "label"), float)
    except (ValueError, TypeError):
        raise NegbenchError("label takes scores: negbench.label(negbench.score(text)).") from None
    if not scores.ndim:
        return scorer.labels(scores[None])[0]
    return shaped_like(sentiment, scorer.labels(scores), "sentiment_label")


def mark_negation(
    texts: Any,
    scope: str = DEFAULT_SCOPE,
    *,
    offsets: bool = False,
    tokens: bool | None = None,
    jobs: int | None = None,
) -> Any:
    """Return a text, list or column with `_NEG` after each negated word.

    `scope` is any detector of `negbench list`. With `offsets`, each text gives a list of its cues
    and scopes instead: `cue_start`, `cue_end`, `scope_start` and `scope_end`, in characters.
    With `tokens`, the list is the tokens of one text, as NLTK takes them.
    """
    marker = open_marker(scope)
    if tokens:
        if offsets or is_single(texts):
            raise NegbenchError("tokens=True takes a list of one text's tokens, and no `offsets`.")
        return marker.mark_tokens([as_text(word, "mark_negation") for word in texts])
    if tokens is None and look_like_tokens(texts):
        raise NegbenchError(
            "This list looks like the tokens of one text. Add tokens=True if it is, or "
            "tokens=False if each word is a text."
        )

    def mark(batch: Texts) -> pa.Array:
        marks = marker(batch)
        return marks.offset_lists() if offsets else marks.suffixed()

    if is_single(texts):
        return mark([as_text(texts, "mark_negation")])[0].as_py()
    column = only_column(texts, "mark_negation")
    parts = in_batches(mark, as_texts(column, "mark_negation"), Workers.of(jobs))
    return shaped_like(column, pa.concat_arrays(list(parts)), "negations" if offsets else "marked")


def open_marker(scope: str) -> Marker:
    """Return a `Marker` of negation for the named scope detector, with the lexicon it needs."""
    reads_only_words = scope.partition(":")[0] in ("clause", "window", "punctuation", "none")
    scorer = _scorer(f"{scope}/{'lookup/sum' if reads_only_words else 'invert/flat'}")
    return Marker(scorer.model.scope, scorer.resources)


def explain(text: str, model: ModelChoice = "default") -> Explanation:
    """Return the cues, scopes and terms behind one text's score under `model`.

    The result prints as a table, and renders itself in a notebook. `to_dict` gives plain data.

    >>> [negation.cue.text for negation in explain("It never leaks.").negations]
    ['never']
    """
    if not isinstance(text, str):
        raise NegbenchError(f"explain takes one string, not {type(text).__name__}.")
    return explain_text(_scorer(model), text)


def _require_paths(**given: object) -> None:
    for name, value in given.items():
        if not isinstance(value, str | Path | list | tuple | None):
            kind = type(value).__name__
            raise NegbenchError(f"`{name}` is a path, not a {kind}. Save it as a CSV file first.")
