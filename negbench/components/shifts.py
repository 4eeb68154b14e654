"""Stretches of text whose sentiment is not the writer's verdict, though nothing negates them."""

from typing import NamedTuple

import numpy as np

from negbench.lexicon.lexicon import Terms
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.kernels import quick_kernel
from negbench.text.tokens import Tokens

REMOVED, REVERSED, YIELDING = range(3)
SHIFT_RULES = ("bad thing removed", "praise of something else", "yields to the verdict")
_FACTORS = (-0.4, -0.7, 0.1)
# The rest of a text has a verdict when its scores add up to this much.
_CLEAR_VERDICT = 0.08


class Shifts(NamedTuple):
    """Ranges of tokens within one sentence each, in order of their sentences.

    In a REMOVED range negative terms turn positive, and in a REVERSED one positive terms turn
    negative. A YIELDING range counts for little if the rest of its text takes the other side.
    """

    start: Ints
    end: Ints
    kind: Ints

    def apply(self, tokens: Tokens, terms: Terms) -> tuple[Ints, Ints, Floats]:
        """Return the rows of `terms` that shift, the kind of each shift, and its factor."""
        reviews = np.searchsorted(tokens.review_offsets, self.start, "right")
        edges = self.start, self.end, *(tokens.review_offsets[reviews - n] for n in (1, 0))
        starts, ends, firsts, lasts = np.searchsorted(terms.token, edges)
        rows, kinds = _shifted(starts, ends, firsts, lasts, self.kind, terms.score)
        return rows, kinds, np.take(_FACTORS, kinds)


@quick_kernel
def _shifted(
    starts: Ints, ends: Ints, firsts: Ints, lasts: Ints, kinds: Ints, scores: Floats
) -> tuple[Ints, Ints]:
    marks = np.full(len(scores), -1, np.int8)
    rows = np.empty((ends - starts).sum(), np.int64)
    count, shift = 0, 0
    while shift < len(kinds):
        review, review_rows, yields = shift, count, False
        while shift < len(kinds) and (firsts[shift], lasts[shift]) == (
            firsts[review],
            lasts[review],
        ):
            kind = kinds[shift]
            for row in range(starts[shift], ends[shift]):
                fits = scores[row] < 0 if kind == REMOVED else scores[row] > 0
                if marks[row] < 0 and (fits or (kind == YIELDING and scores[row] != 0)):
                    marks[row], rows[count], count = kind, row, count + 1
            shift, yields = shift + 1, yields or kind == YIELDING
        aside, verdict = 0.0, 0.0
        for row in range(firsts[review], lasts[review] if yields else 0):
            if marks[row] == YIELDING:
                aside += scores[row]
            else:
                verdict += scores[row] * (_FACTORS[marks[row]] if marks[row] >= 0 else 1.0)
        if yields and -np.sign(aside) * verdict < _CLEAR_VERDICT:
            found, count = count, review_rows
            for row in rows[review_rows:found]:
                rows[count], count = row, count + int(marks[row] != YIELDING)
    return rows[:count], marks[rows[:count]]
