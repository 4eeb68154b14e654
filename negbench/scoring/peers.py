"""Scorers from outside the grid, as rows of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from negbench.errors import NegbenchError, missing_extra, unknown_name
from negbench.runtime.arrays import Floats, Keys, Mask
from negbench.runtime.cache import cache_key, cached_table
from negbench.runtime.columns import from_numpy, to_numpy
from negbench.runtime.files import file_digest
from negbench.runtime.progress import track
from negbench.stats.measures import PAPER_CUTOFFS
from negbench.text.tokens import tokenise

PEERS = {
    "negbench": "The default model of `negbench score`, with the shipped lexicon.",
    "vader": "VADER's compound score.",
    "textblob": "TextBlob's polarity (the textblob extra).",
    "hf:MODEL": "A Hugging Face text classifier, by name or folder (the huggingface extra).",
    "file:PATH": "A table of outside predictions, with a text and a score or label column.",
}
_VADER_CUTOFFS = (-0.05, 0.05)
_LABEL_VALUES = {"negative": -1.0, "neutral": 0.0, "positive": 1.0}
_TEXTS_PER_PIECE = 500


@dataclass(frozen=True)
class Peer:
    name: str
    score: Callable[[pa.Array], Floats]
    cutoffs: tuple[float, float]
    identity: str
    """What its answers depend on, for the manifest."""
    files: tuple[Path, ...] = ()
    """The inputs that it reads."""
    two_class: bool = False
    """It has no neutral answer."""
    covers: Callable[[pa.Array], Mask] | None = None
    """Which of some texts it can score. None for a peer that scores any text."""
    fitted_on: Keys | None = None

    @classmethod
    def from_function(
        cls, function: Callable[[list[str]], Sequence[Any]], name: str | None = None
    ) -> "Peer":
        """Wrap a function that maps a list of texts to scores from -1 to 1, or to labels."""
        name = name or getattr(function, "__name__", type(function).__name__)

        def score(texts: pa.Array) -> Floats:
            return np.array([_LABEL_VALUES.get(a, a) for a in function(texts.to_pylist())], float)

        return cls(name, score, _VADER_CUTOFFS, f"function {name}")


def open_peer(spec: str, locate: Callable[[str], Path] = Path) -> Peer:
    """Open one of `PEERS`. `locate` turns a path as written in the spec into a real one."""
    kind, _, argument = spec.partition(":")
    if spec == "negbench":
        from negbench.lexicon.storage import SHIPPED_LEXICON
        from negbench.scoring.scorer import default_scorer

        scorer = default_scorer()
        fitted_on = scorer.resources.lexicon.fitted_on
        identity = file_digest(SHIPPED_LEXICON)
        return Peer(spec, scorer.scores, scorer.cutoffs, identity, fitted_on=fitted_on)
    if spec == "vader":
        return _slow_peer(spec, _vader, _VADER_CUTOFFS, version("vaderSentiment"))
    if spec == "textblob":
        if not find_spec("textblob"):
            raise missing_extra("The peer 'textblob'", "textblob")
        return _slow_peer(spec, _textblob, _VADER_CUTOFFS, version("textblob"))
    if kind == "hf" and argument:
        from negbench.scoring.huggingface import Classifier

        folder = locate(argument)
        model = Classifier(str(folder) if folder.is_dir() else argument)
        return _slow_peer(Path(argument).name, model.score, model.cutoffs, model.identity)
    if kind == "file" and argument:
        path = locate(argument)
        return _from_file(path)
    raise unknown_name("peer", spec, PEERS)


def _slow_peer(
    name: str, score: Callable[[list[str]], Floats], cutoffs: tuple[float, float], identity: str
) -> Peer:
    """Cached in pieces, so that an interrupted run resumes."""

    def score_piece(texts: list[str]) -> pa.Table:
        return pa.table([from_numpy(score(texts).astype(np.float64))], names=["score"])

    def score_all(texts: pa.Array) -> Floats:
        pieces = [np.empty(0)]
        with track(f"Scoring with {name}", len(texts)) as advance:
            for start in range(0, len(texts), _TEXTS_PER_PIECE):
                piece = texts[start : start + _TEXTS_PER_PIECE].to_pylist()
                key = cache_key(name, identity, piece, file_digest(Path(__file__)))
                pieces.append(to_numpy(cached_table("peers", key, partial(score_piece, piece))[0]))
                advance(len(piece))
        return np.concatenate(pieces)

    return Peer(name, score_all, cutoffs, identity)


def _vader(texts: list[str]) -> Floats:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    return np.array([analyser.polarity_scores(text)["compound"] for text in texts])


def _textblob(texts: list[str]) -> Floats:
    from textblob import TextBlob

    return np.array([TextBlob(text).sentiment.polarity for text in texts])


def _from_file(path: Path) -> Peer:
    """Rows are matched to test reviews by their words, so the file may be in any order."""
    from negbench.io import tables

    text_names = ("text", "reviewText", "review", "review_body")
    answer_names = ("sentiment", "prediction", "score", "sentiment_label", "label")
    table = tables.read_table(path, text_names + answer_names)
    keys = tokenise(table[tables.require_column(table, text_names)].combine_chunks()).review_keys
    column = tables.require_column(table, answer_names)
    labels = [_LABEL_VALUES.get(cell.lower()) for cell in table[column].to_pylist()]
    scores = tables.numbers(table, column, blanks=True) if None in labels else np.array(labels)
    if (outside := np.flatnonzero(np.abs(scores) > 1)).size:
        raise NegbenchError(
            f"{tables.place(table, outside[0])}: a prediction is a score from -1 to 1, or one of "
            f"{', '.join(_LABEL_VALUES)}, not {scores[outside[0]]:g}."
        )
    by_key = dict(zip(keys.tolist(), scores.tolist(), strict=True))

    def score(texts: pa.Array) -> Floats:
        wanted = tokenise(texts).review_keys.tolist()
        if missing := sum(key not in by_key for key in wanted):
            raise NegbenchError(
                f"{path} has no prediction for {missing:,} of {len(wanted):,} test reviews. "
                "`negbench sample -o FOLDER` writes the reviews to predict."
            )
        return np.array([by_key[key] for key in wanted], dtype=float)

    def covers(texts: pa.Array) -> Mask:
        return np.isin(tokenise(texts).review_keys, keys)

    return Peer(path.stem, score, PAPER_CUTOFFS, file_digest(path), (path,), covers=covers)
