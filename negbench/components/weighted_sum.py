"""The default model's aggregator, which combines a text's polarity, subjectivity and strength."""

import math
from dataclasses import dataclass

import numpy as np

from negbench.components.base import Aggregator
from negbench.components.batch import Batch
from negbench.lexicon.lexicon import Terms
from negbench.lexicon.settings import Weighting
from negbench.runtime.arrays import Floats, Ints, Keys
from negbench.runtime.kernels import inlined, quick_kernel, u32, u64
from negbench.text.characters import word_keys
from negbench.text.tokens import Tokens, term_offsets

# Past this length subjectivity and emphasis are means, or a long, mild text would sink to zero.
_MEAN_LENGTH = 400.0
# Prose uses its words no more often than this on average. Beyond it, repeating adds no emphasis.
_MOST_REPEATS = 3.0
_BUT, _HOWEVER = word_keys("but however")


@dataclass(frozen=True)
class WeightedSum(Aggregator):
    """A sum that grows slowly with length, and favours the first and last sentences.

    direction = tanh(baseline + Σ weight · (score + lean))
    gate = sigmoid(constant + Σ weight · subjectivity)
    strength = sigmoid(constant + Σ weight · emphasis) ^ power

    The sums are over the lexicon terms in the text. Besides its score, a learned term has a lean
    (an offset that counts in long texts), a subjectivity (evidence that there is any sentiment) and
    an emphasis (evidence that it is strong). A term's weight falls with the text's length.

    The text's score is a power of direction × gate × strength, and the parameters are the lexicon's
    `Weighting`. For a lexicon that was not learned, it is tanh(Σ weight · score).
    """

    def parts(self, batch: Batch, terms: Terms) -> Floats:
        return self.split(batch, terms)[0]

    def split(self, batch: Batch, terms: Terms) -> tuple[Floats, Floats]:
        lexicon, tokens = batch.resources.lexicon, batch.tokens
        return _parts(
            terms.token,
            terms.entry,
            terms.score,
            tokens.keys,
            tokens.sentence_offsets,
            tokens.review_sentences,
            lexicon.modifiers,
            lexicon.settings.weighting[:],  # A slice is a plain tuple.
        )


def term_weights(tokens: Tokens, at: Ints, weighting: Weighting) -> tuple[Floats, Ints, Floats]:
    """Return the weights that the `sum` aggregator gives to the terms at the token indices `at`.

    Also return the offset of each text's first term, and three rows of length-dependent multipliers
    for each text: those of its terms' lean, subjectivity and emphasis (see `WeightedSum`).
    """
    return _weights(at, tokens.keys, tokens.sentence_offsets, tokens.review_sentences, weighting)


@inlined
def _shares(length: float, distinct: float, weighting: Weighting) -> tuple[float, float, float]:
    """Return how a text's length scales three sums in its score: lean, subjectivity and emphasis.

    `WeightedSum` defines these. With `counts_terms`, length is judged mainly by the number of
    `distinct` terms, so that a repeated sentence is still read as a sentence.
    """
    fourth = (distinct if weighting.counts_terms else length) ** 4
    lean = fourth / (fourth + weighting.long_length**4)
    emphatic = fourth / (fourth + weighting.emphasis_length**4)
    mean = (_MEAN_LENGTH / length) ** (1 - weighting.power) if length > _MEAN_LENGTH else 1.0
    emphasis = mean * (weighting.short_emphasis + (1 - weighting.short_emphasis) * emphatic)
    if weighting.counts_terms:
        emphasis *= min(1.0, _MOST_REPEATS * distinct / min(max(length, 1.0), _MEAN_LENGTH))
    return lean, mean, emphasis


@quick_kernel
def _weights(
    term_tokens: Ints, keys: Keys, sentences: Ints, reviews: Ints, weighting: Weighting
) -> tuple[Floats, Ints, Floats]:
    weights, shares = np.empty(len(term_tokens)), np.empty((3, len(reviews) - 1))
    offsets = term_offsets(term_tokens, sentences, reviews)
    # Distinct terms are counted roughly, by the buckets that their last words fall into.
    seen_in = np.full(1024, -1, np.int32)
    for review in range(len(reviews) - 1):
        first, last, distinct = reviews[review], reviews[review + 1], 0
        term, after = u64(offsets[review]), u64(offsets[review + 1])
        tokens = sentences[last] - sentences[first]
        length = float(after - term) if weighting.counts_terms else float(tokens)
        unit = weighting.gain / (length + weighting.padding) ** weighting.power
        for sentence in range(first, last):
            weight = unit * (1.0 if first < sentence < last - 1 else weighting.outer_sentence)
            contrast, end = 0, sentences[sentence + 1]
            for token in range(sentences[sentence], end if weighting.before_contrast != 1 else 0):
                key = keys[u64(token)]
                contrast = max(contrast, token * ((key == _BUT) | (key == _HOWEVER)))
            while term < after and term_tokens[term] < end:
                conceded = term_tokens[term] < contrast
                weights[term] = weight * (weighting.before_contrast if conceded else 1.0)
                bucket = keys[u32(term_tokens[term])] >> u64(54)
                distinct += int(seen_in[bucket] != review)
                seen_in[bucket] = review
                term += u64(1)
        own = _shares(length, float(distinct), weighting)
        shares[0, review], shares[1, review], shares[2, review] = own
    return weights, offsets, shares


@inlined
def _sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(min(-value, 700.0)))


@quick_kernel
def _parts(
    term_tokens: Ints,
    entries: Ints,
    scores: Floats,
    keys: Keys,
    sentences: Ints,
    reviews: Ints,
    modifiers: Floats,
    fields: tuple,
) -> tuple[Floats, Floats]:
    """Compute the `sum` aggregator's scores, as each term's contribution and each text's baseline.

    A text's score is its baseline plus its terms' contributions. `fields` are those of a
    `Weighting`: numba takes a plain tuple faster than a named one.
    """
    weighting = Weighting(*fields)
    parts, offsets, shares = _weights(term_tokens, keys, sentences, reviews, weighting)
    baselines = np.empty(len(offsets) - 1)
    for review in range(len(baselines)):
        first, last = u64(offsets[review]), u64(offsets[review + 1])
        baseline = weighting.baseline * shares[0, review]
        direction, subjective, emphatic = baseline, 0.0, 0.0
        for term in range(first, last):
            weight, score, own = parts[term], scores[term], u32(entries[term])
            lean, subjectivity, emphasis = modifiers[own, 0], modifiers[own, 1], modifiers[own, 2]
            subjective += weight * (subjectivity + weighting.score_subjectivity * abs(score))
            emphatic += weight * emphasis
            parts[term] = weight * (score + shares[0, review] * lean)
            direction += parts[term]
        gate = _sigmoid(weighting.gate + subjective * shares[1, review])
        strength = _sigmoid(weighting.strength + emphatic * shares[2, review])
        if weighting.strength_power != 1:  # A power is slow.
            strength **= weighting.strength_power
        size = math.tanh(abs(direction)) * gate * strength
        exponent = weighting.negative_exponent if direction < 0 else weighting.positive_exponent
        scale = size**exponent / abs(direction) if direction else 1.0
        baselines[review] = baseline * scale
        for term in range(first, last):
            parts[term] *= scale
    return parts, baselines
