"""VADER's interface over negbench's scorer, so that one changed import ports a program.

>>> from negbench.vader import SentimentIntensityAnalyzer
>>> SentimentIntensityAnalyzer().polarity_scores("The strap does not fit.")["compound"] < 0
True
"""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import vaderSentiment

from negbench.api import load
from negbench.components.batch import Batch, Resources
from negbench.errors import NegbenchError
from negbench.lexicon.additions import word_entries
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.storage import is_stored_lexicon
from negbench.scoring.model import Model
from negbench.scoring.scorer import Scorer, default_scorer
from negbench.scoring.shapes import as_text
from negbench.text.identity import SILENT
from negbench.text.informal import normalise
from negbench.text.tokens import tokenise
from negbench.vader_scale import shipped_scale

_VADER_FOLDER = Path(vaderSentiment.__path__[0])
_RATINGS = _VADER_FOLDER / "vader_lexicon.txt"
_EMOJIS = _VADER_FOLDER / "emoji_utf8_lexicon.txt"
_NLTK_DEFAULT = "vader_lexicon.zip/vader_lexicon/vader_lexicon.txt"
_STRONGEST = 4.0


def _noting_edit(method: Callable[..., Any]) -> Any:
    def edit(self: "WatchedDict", /, *arguments: Any, **keywords: Any) -> Any:
        self.edited = True
        return method(self, *arguments, **keywords)

    return edit


class WatchedDict(dict[str, Any]):
    """A dict that sets `edited` whenever it is changed."""

    edited = True
    __setitem__ = _noting_edit(dict.__setitem__)
    __delitem__ = _noting_edit(dict.__delitem__)
    __ior__ = _noting_edit(dict.__ior__)
    clear = _noting_edit(dict.clear)
    pop = _noting_edit(dict.pop)
    popitem = _noting_edit(dict.popitem)
    setdefault = _noting_edit(dict.setdefault)
    update = _noting_edit(dict.update)


class _Prepared(NamedTuple):
    """The scorer, cut-offs and emoji replacer built from an analyzer's current dictionaries."""

    scorer: Scorer
    cutoffs: tuple[float, float]
    describe_emojis: Callable[[str], str] | None


class SentimentIntensityAnalyzer:
    """A stand-in for the class of this name in vaderSentiment and in NLTK.

    `lexicon_file` and `emoji_lexicon` are files in VADER's formats. They fill the dicts `lexicon`
    (ratings from -4 to 4) and `emojis` (descriptions), which may be edited at any time. Whatever
    differs from VADER's own entries is applied to `model`: a name, or what `negbench.load` returns.

    >>> analyzer = SentimentIntensityAnalyzer()
    >>> analyzer.lexicon["janky"] = -3.0
    >>> analyzer.polarity_scores("So janky.")["compound"] < -0.05
    True
    """

    # Defaults for subclasses that do not call __init__.
    _model: Scorer | None = None
    _prepared: _Prepared | None = None
    _has_warned = False
    lexicon: Any
    emojis: Any

    def __init__(
        self,
        lexicon_file: str | Path | Scorer = _RATINGS,
        emoji_lexicon: str | Path = _EMOJIS,
        *,
        model: str | Scorer | None = None,
    ) -> None:
        if isinstance(lexicon_file, Scorer):
            model, lexicon_file = lexicon_file, _RATINGS
        ratings = _located(lexicon_file)
        if ratings != _RATINGS and is_stored_lexicon(ratings):
            ratings, model = _RATINGS, load(lexicon=ratings)
        self._model = load(model) if isinstance(model, str) else model
        # Despite their names, these hold the files' text, as in VADER.
        self.lexicon_full_filepath = _read(ratings)
        self.emoji_full_filepath = _read(_located(emoji_lexicon))
        self.lexicon = self.make_lex_dict()
        self.emojis = self.make_emoji_dict()

    def __setattr__(self, name: str, value: Any) -> None:
        watched = name in ("lexicon", "emojis")
        super().__setattr__(name, WatchedDict(value) if watched else value)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the default model out of a pickle, since every worker has it."""
        return vars(self) | {"_prepared": None}

    @property
    def lexicon_file(self) -> str:
        """The text of the lexicon's file, under NLTK's name for it."""
        return self.lexicon_full_filepath

    @lexicon_file.setter
    def lexicon_file(self, text: str) -> None:
        self.lexicon_full_filepath = text

    def make_lex_dict(self) -> dict[str, float]:
        """Return the ratings in the lexicon's file, without any later edits."""
        return _parsed(self.lexicon_full_filepath, float).copy()

    def make_emoji_dict(self) -> dict[str, str]:
        """Return the descriptions in the emoji file, without any later edits."""
        return _parsed(self.emoji_full_filepath, str).copy()

    def polarity_scores(self, text: str) -> dict[str, float]:
        """Return `compound`, from -1 to 1, and the shares `neg`, `neu` and `pos`, which sum to 1.

        `compound` is 0 if the model calls the text neutral, and otherwise beyond ±0.05. A text in
        another language is neutral, with a warning the first time. An empty text gets four zeros.
        """
        if self._prepared is None or self.lexicon.edited or self.emojis.edited:
            self._prepared = _prepare(self._model or default_scorer(), self.lexicon, self.emojis)
            self.lexicon.edited = self.emojis.edited = False
        scorer, cutoffs, describe_emojis = self._prepared
        if type(text) is not str:
            text = as_text(text, "polarity_scores")
        if not text or text.isspace():
            return {"neg": 0.0, "neu": 0.0, "pos": 0.0, "compound": 0.0}
        tokens = tokenise([describe_emojis(text) if describe_emojis else text])
        trace = scorer.model.run(Batch(tokens, scorer.resources))
        score, scale = trace.scores.item(), shipped_scale()
        if math.isnan(score):
            if len(trace.batch.tokens):  # It was read, and has no term.
                score = 0.0
            elif len(tokens):
                self._warn_of_language()
        if not (compound := scale.compound(score, cutoffs)):
            return {"neg": 0.0, "neu": 1.0, "pos": 0.0, "compound": 0.0}
        negative, neutral, positive = scale.shares(compound, trace.parts, len(text.split()))
        # Rounding to a whole number is several times as fast as rounding to decimals.
        return {
            "neg": round(negative * 1000) / 1000,
            "neu": round(neutral * 1000) / 1000,
            "pos": round(positive * 1000) / 1000,
            "compound": round(compound * 10_000) / 10_000,
        }

    def _warn_of_language(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(
                "A text is not in English, so it is scored as neutral, as any others will be. "
                "negbench.score gives such texts NaN, by which you can find them.",
                stacklevel=3,
            )


def _located(file: str | Path) -> Path:
    """Find a file in the working folder, or else in VADER's. NLTK's default is VADER's own."""
    if not isinstance(file, str | Path):
        raise NegbenchError(
            f"A lexicon file is a path, not a {type(file).__name__}. "
            "To add words, use analyzer.lexicon.update(words)."
        )
    path = Path(str(file).removeprefix("file:"))
    if path.as_posix().endswith(_NLTK_DEFAULT):
        return _RATINGS
    for candidate in (path, _VADER_FOLDER / path):
        if candidate.is_file():
            return candidate
    raise NegbenchError(f"There is no file {path} here or in VADER's folder. Give its full path.")


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise NegbenchError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@lru_cache(maxsize=8)
def _parsed(text: str, convert: Callable[[str], Any]) -> dict[str, Any]:
    """Parse VADER's format: on each line a term, a tab, its value and perhaps more columns."""
    entries = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                term, value = line.strip().split("\t")[:2]
                entries[term] = convert(value)
            except ValueError:
                raise NegbenchError(
                    f"Line {number} of the lexicon is not a term, a tab and a value: "
                    f"{line[:40]!r}. For other tables, give model=negbench.load(words=FILE)."
                ) from None
    return entries


@lru_cache(maxsize=2)
def _vaders_own(path: Path) -> dict[str, Any]:
    return _parsed(_read(path), float if path == _RATINGS else str)


def _differences(edited: Mapping[str, Any], own: Path) -> tuple[dict[str, Any], list[str]]:
    """Return the entries that are new or changed since VADER's own file, and the keys removed."""
    original = _vaders_own(own)
    if edited == original:
        return {}, []
    changed = {k: v for k, v in edited.items() if k not in original or original[k] != v}
    return changed, [key for key in original if key not in edited]


def _prepare(scorer: Scorer, ratings: Mapping[str, float], emojis: Mapping[str, str]) -> _Prepared:
    changed, removed = _differences(ratings, _RATINGS)
    described, removed_emojis = _differences(emojis, _EMOJIS)
    if len(removed) > len(_vaders_own(_RATINGS)) / 2:
        # This is the user's own lexicon and no edit of VADER's, so only its words may count.
        lexicon = Lexicon(word_entries(_as_scores(ratings)), phrases=True)
        scorer = Scorer(Model.named("clause/lookup/sum"), Resources(lexicon))
    elif changed or removed or removed_emojis:
        silenced = {term: 0.0 for term in removed + removed_emojis if term not in changed}
        scorer = scorer.with_words(_readable(_as_scores(changed) | silenced))
    pattern = re.compile("|".join(map(re.escape, sorted(described, key=len, reverse=True))))
    describe = partial(pattern.sub, lambda match: f" {described[match[0]]} ")
    return _Prepared(scorer, scorer.cutoffs, describe if described else None)


def _as_scores(ratings: Mapping[str, float]) -> dict[str, float]:
    """Convert ratings to scores from -1 to 1, and drop any key that is blank or not text."""
    for word, rating in ratings.items():
        if not isinstance(rating, Real) or math.isnan(rating):
            raise NegbenchError(f"A rating is a number from -4 to 4, not {rating!r} ({word!r}).")
    return {
        word: max(-1.0, min(1.0, rating / _STRONGEST))
        for word, rating in ratings.items()
        if isinstance(word, str) and word.strip()
    }


def _readable(scores: dict[str, float]) -> dict[str, float]:
    """Drop terms that can never match (links, handles, names), and warn if any had a rating."""
    tokens = normalise(tokenise(list(scores), split_sentences=False))
    read = set(tokens.review_of.tolist()) - set(tokens.review_of[tokens.keys == SILENT].tolist())
    kept = {term: score for row, (term, score) in enumerate(scores.items()) if row in read}
    if ignored := [term for term, score in scores.items() if score and term not in kept]:
        warnings.warn(
            f"Links, handles and names move no score, so {len(ignored)} of the lexicon's ratings "
            f"are ignored, such as that of {ignored[0]!r}.",
            stacklevel=4,
        )
    return kept
