"""Convert negbench's score and its terms' contributions to VADER's compound, neg, neu and pos."""

import json
import math
from bisect import bisect_right
from functools import cache
from typing import NamedTuple

from negbench.runtime.arrays import Floats
from negbench.runtime.files import package_file
from negbench.runtime.kernels import quick_kernel

SCALE_FILE = package_file("vader-scale.json")
# In VADER, compound = sum / sqrt(sum² + alpha), where the sum is of the words' ratings.
_ALPHA = 15
# Few of VADER's words are rated more strongly.
_STRONG_RATING = 3.0


class Curve(NamedTuple):
    """A rising, piecewise linear map from negbench's score to the size of VADER's `compound`.

    The input is the score's margin: 0 at the model's neutral cut-off, and 1 at a score of ±1.
    """

    margins: list[float]
    compounds: list[float]

    def at(self, margin: float) -> float:
        # np.interp takes several times as long for one number.
        margins, compounds = self
        left = bisect_right(margins, margin, 1, len(margins) - 1) - 1
        share = (margin - margins[left]) / (margins[left + 1] - margins[left])
        return compounds[left] + share * (compounds[left + 1] - compounds[left])


class Scale(NamedTuple):
    """A calibration of negbench's scores, so that they are distributed like VADER's outputs.

    `scripts/fit_vader_scale.py` fits it.
    """

    negative: Curve
    positive: Curve
    least_part: float
    """A term counts as a sentiment word if it contributes this fraction of the largest, or more."""

    def compound(self, score: float, cutoffs: tuple[float, float]) -> float:
        """Convert a score to VADER's `compound`: 0 if it is neutral, and else beyond ±0.05."""
        low, high = cutoffs
        if score < low:
            return -self.negative.at((low - score) / (low + 1))
        if score >= high:
            return self.positive.at((score - high) / (1 - high))
        return 0.0

    def shares(self, compound: float, parts: Floats, words: int) -> tuple[float, float, float]:
        """Return VADER's proportions `neg`, `neu` and `pos` for a text.

        The text has so many `words`, and `parts` holds each term's contribution to its score. As in
        VADER, a sentiment word weighs 1 plus the size of its rating, and any other weighs 1. The
        strongest term of the text's polarity is rated as a single word with this `compound` would
        be, and the others in proportion. The opposite polarity never outweighs the text's own.
        """
        return _shares(parts, compound, words, self.least_part) if compound else (0.0, 1.0, 0.0)


@quick_kernel
def _shares(
    parts: Floats, compound: float, words: int, least_part: float
) -> tuple[float, float, float]:
    sign, strongest = math.copysign(1.0, compound), 0.0
    for part in parts:
        strongest = max(strongest, sign * part)
    rating = min(math.sqrt(_ALPHA / (compound**-2 - 1)), _STRONG_RATING)
    own, opposite = 0.0, 0.0
    if strongest > 0:
        for part in parts:
            strength = sign * part / strongest
            if strength >= least_part:
                own, words = own + 1 + rating * strength, words - 1
            elif strength <= -least_part:
                opposite, words = opposite + 1 - rating * strength, words - 1
    else:  # The polarity is the baseline's, which then counts as one word.
        own, words = 1 + rating, words - 1
    opposite, neutral = min(opposite, own), max(words, 0)
    whole = own + opposite + neutral
    negative, positive = (own, opposite) if compound < 0 else (opposite, own)
    return negative / whole, neutral / whole, positive / whole


@cache
def shipped_scale() -> Scale:
    """Return the scale that was fitted for the default model."""
    stored = json.loads(SCALE_FILE.read_bytes())
    return Scale(Curve(*stored["negative"]), Curve(*stored["positive"]), stored["least_part"])
