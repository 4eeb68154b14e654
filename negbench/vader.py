"""VADER's interface over negbench's scorer, so that one changed import ports a program.

>>> from negbench.vader import SentimentIntensityAnalyzer
>>> SentimentIntensityAnalyzer().polarity_scores("The strap does not fit.")["compound"] < 0
True
"""

from collections import UserDict
from collections.abc import Mapping
from functools import cached_property
from numbers import Real
from typing import Any, Self

from negbench.api import load
from negbench.components.batch import Batch
from negbench.errors import NegbenchError
from negbench.scoring.scorer import Scorer
from negbench.scoring.shapes import as_text
from negbench.text.tokens import tokenise

_STRONGEST = 4.0


class EditedRatings(UserDict[str, float]):
    """VADER's ratings, from -4 to 4. The scorer takes those that are set, and 0 for any removed."""

    def __init__(self, ratings: Mapping[str, float] | None = None) -> None:
        self.data = dict(ratings or {})
        self._changes: dict[str, float] = {}

    def __setitem__(self, word: str, rating: float) -> None:
        if not isinstance(rating, Real) or rating != rating:
            raise NegbenchError(f"A rating is a number from -4 to 4, not {rating!r} ({word!r}).")
        self.data[word] = rating
        self._changes[word] = max(-1.0, min(1.0, rating / _STRONGEST))
        vars(self).pop("scorer", None)

    def __delitem__(self, word: str) -> None:
        self[word] = 0 * self.data[word]
        del self.data[word]

    def __ior__(self, other: Any) -> Self:  # type: ignore[override,misc]
        self.update(other)
        return self

    def copy(self) -> Any:
        return dict(self.data)

    @cached_property
    def scorer(self) -> Scorer:
        return load(words=self._changes)


class SentimentIntensityAnalyzer:
    def __init__(self) -> None:
        self._ratings: EditedRatings | None = None
        self._default = load()

    @property
    def lexicon(self) -> EditedRatings:
        """Set, update or remove words here, on VADER's scale."""
        if self._ratings is None:
            from vaderSentiment import vaderSentiment

            self._ratings = EditedRatings(vaderSentiment.SentimentIntensityAnalyzer().lexicon)
        return self._ratings

    @lexicon.setter
    def lexicon(self, ratings: Mapping[str, float]) -> None:
        own = self.lexicon
        for word in own.keys() - ratings.keys():
            del own[word]
        own.update({word: rating for word, rating in ratings.items() if own.get(word) != rating})

    def polarity_scores(self, text: str) -> dict[str, float]:
        """Return the score as `compound`, and three shares that add up to one.

        `pos` and `neg` are the sums of the terms' positive and negative parts, and `neu` is the
        rest. As in VADER, all four are zero for an empty text.
        """
        scorer = self._default if self._ratings is None else self._ratings.scorer
        tokens = tokenise([as_text(text, "polarity_scores")])
        trace = scorer.model.run(Batch(tokens, scorer.resources))
        parts = trace.parts.tolist()
        if parts and trace.baselines is not None:
            parts.append(trace.baselines.item())
        compound = trace.scores.item() if parts else 0.0
        positive = sum(part for part in parts if part > 0)
        negative = -sum(part for part in parts if part < 0)
        whole = max(1.0, positive + negative)
        return {
            "neg": round(negative / whole, 3),
            "neu": round(1 - (positive + negative) / whole, 3) if len(tokens) else 0.0,
            "pos": round(positive / whole, 3),
            "compound": round(compound, 4),
        }
