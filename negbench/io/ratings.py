"""Ratings in any spelling and on any scale, as stars from 1 to 5."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from negbench.errors import NegbenchError
from negbench.io import arrow
from negbench.io.columns import plain_name
from negbench.io.numerals import parse_number
from negbench.runtime.arrays import Floats, Mask
from negbench.runtime.columns import to_numpy

_LABELS = {
    **dict.fromkeys(["negative", "neg", "verynegative"], 1.0),
    **dict.fromkeys(["somewhatnegative", "slightlynegative"], 2.0),
    **dict.fromkeys(["neutral", "neu", "mixed"], 3.0),
    **dict.fromkeys(["somewhatpositive", "slightlypositive"], 4.0),
    **dict.fromkeys(["positive", "pos", "verypositive"], 5.0),
}
_WORDS = {"one": 1.0, "two": 2.0, "three": 3.0, "four": 4.0, "five": 5.0}
_SPELLED = re.compile(
    r"(?:rated )?(?P<value>[^ /]+?)[ -]?(?:stars?|★|\*)?"
    r"(?: ?(?:/|out of|of) ?(?P<top>\d{1,3}(?:[.,]0)?))?(?: stars?)?"
)
_DRAWN = re.compile(r"([★⭐*]{1,5})☆{0,4}")
_SCALE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|\.\.|:)\s*(-?\d+(?:\.\d+)?)\s*")
_MISSING = {"", "na", "nan", "none", "null"}


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> "Scale":
        match = _SCALE.fullmatch(text)
        if not match or float(match[1]) == float(match[2]):
            raise NegbenchError(
                f"--scale '{text}' is not a range. Give the worst and the best rating, "
                "as in --scale 1-10."
            )
        return cls(float(match[1]), float(match[2]))

    def stars(self, value: float) -> float:
        share = 4 * (value - self.low) / (self.high - self.low)
        return 1 + share if 0 <= share <= 4 else math.nan


FIVE_STARS = Scale(1, 5)


def read_ratings(
    cells: pa.Array, scale: Scale | None, labels: bool, place: Callable[[int], str]
) -> tuple[Floats, dict[str, Mask]]:
    """The stars, NaN where there are none, and which rows lack them for which cause.

    Without a `scale`, ratings that cast doubt on 1-5 are an error; so is any bare number in a
    column of `labels`, where 1 may be the best or the worst.
    """
    encoded = arrow.filled(cells).dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    index = to_numpy(encoded.indices)
    table = np.array([_read(text, scale) for text in spellings], np.float64).reshape(-1, 3)
    stars, value, bare = table[index].T
    if scale is None:
        doubtful = bare == 1 if labels else _off_scale(np.where(bare == 1, value, np.nan))
        if doubtful.any():
            row = int(doubtful.argmax())
            raise NegbenchError(
                f"{place(row)}: the rating '{spellings[index[row]][:40]}' leaves the scale in "
                "doubt. Give it with --scale, as in --scale 1-10 or --scale 0-1; with "
                "--scale 1-5, ratings outside it are counted and left out."
            )
    missing = np.array([plain_name(text) in _MISSING for text in spellings], bool)[index]
    unusable = np.isnan(stars)
    return np.ascontiguousarray(stars), {
        "no rating": unusable & missing,
        "a rating outside the scale": unusable & ~np.isnan(value),
        "an unreadable rating": unusable & ~missing & np.isnan(value),
    }


def _off_scale(values: Floats) -> Mask:
    """Ratings that speak of another scale. A rare 0 or 99 among five stars is just a bad row."""
    outside = (values < 1) | (values > 5)
    if outside.sum() > max(1, len(values) / 4) or not (values == 5).any():
        return outside
    return (values > 5) & (values <= 10)


def _read(text: str, scale: Scale | None) -> tuple[float, float, bool]:
    """The stars, the number as written, and whether that number came without its own scale."""
    text = " ".join(text.casefold().replace("\ufe0f", "").split())
    if label := _LABELS.get(plain_name(text)):
        return label, label, False
    if drawn := _DRAWN.fullmatch(text):
        return len(drawn[1]), len(drawn[1]), False
    match = _SPELLED.fullmatch(text)
    value = match and _WORDS.get(match["value"], parse_number(match["value"]))
    if match is None or value is None:
        return math.nan, math.nan, False
    top = parse_number(match["top"] or "")
    if top is not None and top > 1 and (scale is None or scale.high != top):
        scale = Scale(1, top)
    return (scale or FIVE_STARS).stars(value), value, top is None
