"""The default model's aggregator: a direction from scores, and a strength from emphasis."""

import math
from dataclasses import dataclass

import numpy as np

from negbench.components.base import Aggregator
from negbench.components.batch import Batch
from negbench.lexicon.lexicon import Terms
from negbench.runtime.arrays import Floats, Ints, Keys
from negbench.runtime.kernels import inlined, quick_kernel, u32, u64
from negbench.text.characters import word_key
from negbench.text.tokens import Tokens

_GAIN, _PADDING, _POWER = 12.0, 10.0, 0.7
_OUTER_SENTENCE, _BEFORE_CONTRAST = 1.2, 0.7
# Past this length emphasis is a mean, or a long and mild text would sink to zero.
_LONG_TOKENS = 400.0
_BUT, _HOWEVER = word_key("but"), word_key("however")
# Most reviews are positive, and a mild word makes one middling. A sentence on its own is no review,
# so the baseline, and two thirds of the emphasis, set in with length: by half at these.
_BASELINE_TOKENS, _EMPHASIS_TOKENS = 18.0, 10.0


@dataclass(frozen=True)
class WeightedSum(Aggregator):
    """A sum that grows slowly with length, favouring outer sentences and what follows "but".

    score = tanh(baseline + Σ weight · score) × sigmoid(constant + Σ weight · emphasis)

    Only a learned lexicon has a baseline and emphasis; with any other the second factor is one.
    """

    def parts(self, batch: Batch, terms: Terms) -> Floats:
        return self.split(batch, terms)[0]

    def split(self, batch: Batch, terms: Terms) -> tuple[Floats, Floats]:
        tokens, lexicon = batch.tokens, batch.resources.lexicon
        parts, term_offsets, lengths = term_weights(tokens, terms.token)
        offsets = lexicon.facts.get("baseline", 0.0), lexicon.facts.get("strength", math.inf)
        values = terms.score, terms.entry, lexicon.emphasis
        return parts, _weights_to_parts(parts, term_offsets, lengths, *values, *offsets)


def term_weights(tokens: Tokens, term_tokens: Ints) -> tuple[Floats, Ints, Ints]:
    """Each term's weight; each review's first term; each review's length in tokens."""
    return _term_weights(term_tokens, tokens.keys, tokens.sentence_offsets, tokens.review_sentences)


@quick_kernel
def _term_weights(
    term_tokens: Ints, keys: Keys, sentences: Ints, reviews: Ints
) -> tuple[Floats, Ints, Ints]:
    weights = np.empty(len(term_tokens))
    term_offsets, lengths = np.empty(len(reviews), np.int64), np.empty(len(reviews) - 1, np.int64)
    term, count = u64(0), u64(len(term_tokens))
    for review in range(len(lengths)):
        first, last = reviews[review], reviews[review + 1]
        term_offsets[review], lengths[review] = term, sentences[last] - sentences[first]
        unit = _GAIN / (lengths[review] + _PADDING) ** _POWER
        for sentence in range(first, last):
            weight = unit * (1.0 if first < sentence < last - 1 else _OUTER_SENTENCE)
            contrast, end = 0, sentences[sentence + 1]
            for token in range(sentences[sentence], end):
                key = keys[u64(token)]
                contrast = max(contrast, token * ((key == _BUT) | (key == _HOWEVER)))
            while term < count and term_tokens[term] < end:
                weights[term] = weight * (_BEFORE_CONTRAST if term_tokens[term] < contrast else 1.0)
                term += u64(1)
    term_offsets[-1] = term
    return weights, term_offsets, lengths


@inlined
def _ramp(length: int, halfway: float) -> float:
    return float(length) ** 4 / (float(length) ** 4 + halfway**4)


@quick_kernel
def baseline_shares(lengths: Ints) -> Floats:
    """How much of the baseline a review of each length gets."""
    return np.array([_ramp(length, _BASELINE_TOKENS) for length in lengths])


@inlined
def _share(direction: float, emphasis: float) -> float:
    """What turns the direction's summands into parts that add up to the score."""
    squash = math.tanh(direction) / direction if direction else 1.0
    return squash / (1.0 + math.exp(-emphasis))


@quick_kernel
def _weights_to_parts(
    weights: Floats,
    term_offsets: Ints,
    lengths: Ints,
    scores: Floats,
    entries: Ints,
    emphasis: Floats,
    baseline: float,
    strength: float,
) -> Floats:
    """Overwrites the weights, and returns each review's baseline part."""
    baselines = np.empty(len(lengths))
    for review in range(len(lengths)):
        first, last = u64(term_offsets[review]), u64(term_offsets[review + 1])
        baselines[review] = baseline * _ramp(lengths[review], _BASELINE_TOKENS)
        direction, emphatic = baselines[review], 0.0
        for term in range(first, last):
            emphatic += weights[term] * emphasis[u32(entries[term])]
            weights[term] *= scores[term]
            direction += weights[term]
        emphatic *= (1 + 2 * _ramp(lengths[review], _EMPHASIS_TOKENS)) / 3
        emphatic *= min(1.0, _LONG_TOKENS / lengths[review]) ** (1 - _POWER)
        share = _share(direction, strength + emphatic)
        baselines[review] *= share
        for term in range(first, last):
            weights[term] *= share
    return baselines
