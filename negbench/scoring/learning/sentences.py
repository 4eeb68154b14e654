"""Short sentences of the training reviews, labelled by rule, as further examples.

Whole reviews teach that any "not" is bad news and that "cardboard" is too. That is true on
average, but misreads a sentence that stands alone. These examples pull the other way.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from negbench.components.base import Scope
from negbench.components.batch import Batch, Resources
from negbench.lexicon.lexicon import Lexicon
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.columns import from_strings
from negbench.scoring.model import negated_rows
from negbench.stats.measures import star_classes
from negbench.text.tokens import Tokens

_SHORTEST, _LONGEST = 3, 16
_CLEAR_SCORE = 0.3
# Each group's size and its total weight, as shares of the number of reviews.
_GROUP_SIZE = 0.1
_NEGATED_WEIGHT, _AFFIRMED_WEIGHT, _FACTUAL_WEIGHT = 0.07, 0.01, 0.12
# What people type into a box that they must fill. With five stars beside it, it looks like praise.
_NON_ANSWERS = ("N/A", "n/a.", "NA", "no comment", "-", ".", "x") * 20


class Examples(NamedTuple):
    text: pa.Array
    stars: Floats
    weights: Floats
    review: Ints


def sentence_examples(tokens: Tokens, stars: Floats, prior: Lexicon, scope: Scope) -> Examples:
    """A sentence is polar when its words, flipped under negation, all agree with its review's
    stars. It is factual when it has no sentiment word and no cue."""
    batch = Batch(tokens, Resources(prior))
    terms, scopes = batch.terms(), scope.detect(batch)
    negated = np.zeros(len(terms.token), dtype=bool)
    negated[negated_rows(terms.token, scopes, len(tokens))] = True
    said = np.where(negated, -terms.score, terms.score)

    def has(among: np.ndarray) -> np.ndarray:
        return tokens.sentences_with(terms.token[among])

    review = tokens.review_of[tokens.sentence_offsets[:-1]]
    lengths, polarity = np.diff(tokens.sentence_offsets), star_classes(stars)[review]
    has_cue, clear = tokens.sentences_with(scopes.cue), np.abs(said) >= _CLEAR_SCORE
    groups = [(~has(said != 0) & ~has_cue, 3, _FACTUAL_WEIGHT)]
    for sign in (-1, 1):
        agrees = (polarity == sign) & ~has(said * sign < 0)
        groups.append((agrees & has(clear & negated), 3 + 2 * sign, _NEGATED_WEIGHT))
        groups.append((agrees & has(clear) & ~has_cue, 3 + 2 * sign, _AFFIRMED_WEIGHT))
    chosen, levels, weights = [], [], []
    for members, level, weight in groups:
        # The reviews come in the order of their keys, so the first are a random sample.
        sentences = np.flatnonzero(members & (lengths >= _SHORTEST) & (lengths <= _LONGEST))
        sentences = sentences[: int(_GROUP_SIZE * len(stars))]
        chosen += sentences.tolist()
        levels += [level] * len(sentences)
        weights += [min(weight * len(stars) / max(len(sentences), 1), 5.0)] * len(sentences)
    offsets = tokens.sentence_offsets
    texts = [tokens.original(offsets[s], offsets[s + 1]) for s in chosen]
    filler = np.ones(len(_NON_ANSWERS), dtype=int)
    return Examples(
        from_strings([*texts, *_NON_ANSWERS]),
        np.append(levels, 3 * filler),
        np.append(weights, filler * min(5.0, len(stars) / 10_000)),
        np.append(review[chosen], 0 * filler),
    )
