"""Rated texts as the default model sees them, and the lexicon that fits them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from negbench.components.batch import Batch, Resources
from negbench.components.weighted_sum import term_weights
from negbench.lexicon.lexicon import VALUE_COLUMNS, Lexicon, Weighting
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.columns import from_numpy, from_strings
from negbench.scoring.learning.regression import Design, OrdinalRegression, negation_prior
from negbench.scoring.learning.vocabulary import frequent_terms, silent_keys
from negbench.scoring.model import Model
from negbench.scoring.scorer import DEFAULT_MODEL
from negbench.text.tokens import Tokens
from negbench.text.words import is_function_word

WordVectors = Callable[[list[str]], Floats]
"""Returns a row of features for each word. Like words then get like scores, however rare."""

# Where the fit starts when the prior is not a learned lexicon.
WEIGHTING = Weighting(
    gain=8.0,
    padding=6.0,
    power=0.6,
    long_length=27.0,
    gate=-0.4,
    score_subjectivity=1.9,
    strength=1.4,
    strength_power=2.0,
    short_emphasis=0.3,
    emphasis_length=16.0,
    negative_exponent=1.45,
    positive_exponent=1.45,
)
_PRIOR_SCALE = 0.6
_MOST_PHRASES = 70_000
_DECIMALS = 3


class Training:
    def __init__(
        self, tokens: Tokens, prior: Lexicon, english_only: bool, vectors: WordVectors | None = None
    ) -> None:
        facts = (prior.weighting if prior.informal else WEIGHTING)._asdict()
        facts |= {"model": DEFAULT_MODEL, "english_only": english_only}
        self._start = start = _candidates(tokens, prior, facts)
        self._shorter = shorter = start.every_entry.shorter
        self._endings = _endings(shorter)
        self._prior = _increments(start.values, shorter).astype(np.float32)
        trace = Model.named(DEFAULT_MODEL).run(Batch(tokens, Resources(start)))
        self._uses = np.bincount(trace.terms.entry, minlength=len(start))
        is_word = (shorter < 0) & start.is_word
        # Only these entries can move, and for a few texts they are a small part of the prior.
        self._free = free = np.flatnonzero(
            (self._endings.T @ self._uses > 0) | (is_word & bool(vectors))
        )
        words = start.terms.take(from_numpy(free[is_word[free]])).to_pylist()

        weights, offsets, shares = term_weights(trace.batch.tokens, trace.terms.token, start)
        columns = np.zeros(len(start), np.int32)
        columns[free] = np.arange(len(free))
        columns, offsets = columns[trace.terms.entry], offsets.astype(np.int32)
        slots, shifted = columns.copy(), weights.astype(np.float32)
        slots[trace.negated] += len(free)
        shifted[trace.shifted[0]] *= trace.shifted[2]
        texts = tokens.review_count
        self.design = Design(
            sparse.csr_array((shifted, slots, offsets), (texts, 2 * len(free))),
            sparse.csr_array((weights.astype(np.float32), columns, offsets), (texts, len(free))),
            shares,
            self._endings[free][:, free],
            self._prior[:, free],
            start.holds(~is_function_word(start.term_tokens))[free],
            is_word[free],
            vectors(words) if vectors else np.zeros((len(words), 0), np.float32),
            start.weighting,
        )

    def fit(self, stars: Floats, sources: Ints, weights: Floats, stiffness: float) -> Lexicon:
        """Return the fitted lexicon. A phrase that adds little to its ending is left to it."""
        levels, increments = np.rint(stars).astype(int), self._prior.copy()
        regression = OrdinalRegression(self.design, levels, sources, weights, stiffness)
        increments[:, self._free], weighting = regression.fit()
        added = np.array([1, 1, 0.5, 0.2, 0.2]) @ np.abs(increments)
        is_phrase, in_prior = self._shorter >= 0, self._prior.any(axis=0)
        merit = np.where(is_phrase & ~in_prior, added * np.sqrt(self._uses), 0)
        kept = ~is_phrase | in_prior | (merit > np.sort(merit)[:-_MOST_PHRASES].max(initial=0))
        values = (self._endings @ (increments * kept).T).T.astype(np.float64)
        values[:2] = values[:2].clip(-1, 1)
        # The commonest entries go together, where the processor's cache keeps them.
        rows = np.flatnonzero(kept)
        rows = rows[np.argsort(-np.log10(self._uses[rows] + 1).astype(int), kind="stable")]
        table = _table(self._start.terms, values.round(_DECIMALS) + 0.0).take(from_numpy(rows))
        return replace(self._start, table=table, facts=self._start.facts | weighting._asdict())


def _candidates(tokens: Tokens, prior: Lexicon, facts: dict) -> Lexicon:
    """Return the prior's terms and the frequent ones, each with the prior's values for it."""
    known, values = prior.terms, prior.values
    if prior.informal:
        values[1] = prior.scores_under_negation
    else:
        rows = np.flatnonzero(prior.is_word | (prior.phrases and not prior.overlapping))
        known, values = known.take(from_numpy(rows)), _PRIOR_SCALE * values[:, rows]
        values[1] = np.where(np.isnan(values[1]), negation_prior(values[0]), values[1])
        values[2:] = 0
    given = Lexicon(_table(known, values), True, True, facts)
    terms = pa.concat_arrays([given.terms, from_strings(frequent_terms(given.read(tokens)))])
    every = replace(given, table=pa.table([terms], ["term"]))
    spelled = every.term_tokens
    distinct = every.every_entry.numbers(spelled) == np.arange(len(terms))
    kept = np.flatnonzero(distinct & ~every.holds(np.isin(spelled.keys, silent_keys())))
    # A term starts with the values of the longest entry of the prior that ends it.
    ending = given.every_entry.longest(spelled)[spelled.review_offsets[1:][kept] - 1]
    values = np.pad(values, ((0, 0), (0, 1)))[:, ending]
    return replace(given, table=_table(terms.take(from_numpy(kept)), values))


def _table(terms: pa.Array, values: Floats) -> pa.Table:
    codes = from_numpy(np.zeros(len(terms), np.int16))
    source = pa.DictionaryArray.from_arrays(codes, from_strings(["learned"]))
    columns = [terms.cast(pa.large_string()), *map(from_numpy, values), source]
    return pa.table(columns, ["term", *VALUE_COLUMNS, "source"])


def _increments(values: Floats, shorter: Ints) -> Floats:
    """Return what each entry adds to the values of the entry that ends it."""
    return values - np.where(shorter >= 0, values[:, shorter], 0)


def _endings(shorter: Ints) -> sparse.csr_array:
    """Return a matrix of entries by entries: each one, and the shorter ones that end it."""
    rows: Ints = np.arange(len(shorter))
    columns = rows
    pairs = []
    while len(rows):
        pairs.append((rows, columns))
        rows, columns = rows[shorter[columns] >= 0], shorter[columns][shorter[columns] >= 0]
    places = tuple(map(np.concatenate, zip(*pairs, strict=True)))
    return sparse.csr_array((np.ones(len(places[0]), np.float32), places), (len(shorter),) * 2)
