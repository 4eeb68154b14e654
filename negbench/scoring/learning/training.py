"""Prepares rated texts for regression, and builds a lexicon from the fitted values."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from negbench.components.batch import Batch, Resources
from negbench.components.context import Sequence
from negbench.components.weighted_sum import term_weights
from negbench.lexicon.lexicon import VALUE_COLUMNS, Lexicon
from negbench.lexicon.settings import Reading, Settings, Weighting
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.columns import from_numpy, from_strings
from negbench.scoring.learning.design import Design
from negbench.scoring.learning.regression import OrdinalRegression, Recipe, negation_prior
from negbench.scoring.learning.vocabulary import frequent_terms, usable
from negbench.scoring.model import Model
from negbench.scoring.scorer import LOOKUP_MODEL
from negbench.text.tokens import Tokens
from negbench.text.words import is_function_word

# Where the fit starts when the prior is not a learned lexicon.
WEIGHTING = Weighting(
    gain=8.0,
    padding=6.0,
    power=0.6,
    counts_terms=True,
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


def is_adaptable(prior: Lexicon) -> bool:
    """Whether a lexicon was learned in format 2 or later, so that a fit can go on from it."""
    return prior.settings.weighting.counts_terms


class Training:
    """Texts prepared once, so that lexicons can be fitted to several parts of them."""

    def __init__(self, tokens: Tokens, prior: Lexicon, reading: Reading) -> None:
        weighting = prior.settings.weighting if is_adaptable(prior) else WEIGHTING
        self._start = start = _candidates(tokens, prior, Settings(reading, weighting))
        self._shorter = shorter = start.every_entry.shorter
        self._endings = _endings(shorter)
        self._prior = _increments(start.values, shorter).astype(np.float32)
        trace = Model.named(LOOKUP_MODEL).run(Batch(tokens, Resources(start)))
        terms = trace.terms
        self._uses = np.bincount(terms.entry, minlength=len(start))
        # Only these entries can move, and for a few texts they are a small part of the prior.
        self._free = free = np.flatnonzero(self._endings.T @ self._uses > 0)

        weights, offsets, shares = term_weights(trace.batch.tokens, terms.token, weighting)
        columns = np.zeros(len(start), np.int32)
        columns[free] = np.arange(len(free))
        columns, offsets = columns[terms.entry], offsets.astype(np.int32)
        slots = columns.copy()
        slots[trace.negated] += len(free)
        shifts, factors = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
        if start.context is not None:
            sequence = Sequence.of(trace.batch, terms, trace.negated, trace.scopes)
            shifts[:], factors[:] = sequence.shifts_and_factors()
        shape = tokens.review_count, len(free)
        self.design = Design(
            sparse.csr_array((weights.astype(np.float32), columns, offsets), shape),
            slots,
            shifts,
            factors,
            shares,
            self._endings[free][:, free],
            self._prior[:, free],
            start.holds(~is_function_word(start.term_tokens))[free],
            ((shorter < 0) & start.is_word)[free],
            weighting,
        )

    def fit(self, stars: Floats, sources: Ints, weights: Floats, recipe: Recipe) -> Lexicon:
        """Fit a lexicon to the texts' star ratings, and prune the least useful new phrases.

        `sources` holds the texts' category codes. A phrase is useful if it is frequent, and scores
        differently from the entry that is its suffix.
        """
        levels, increments = np.rint(stars).astype(int), self._prior.copy()
        regression = OrdinalRegression(self.design, levels, sources, weights, recipe)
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
        table = learned_table(self._start.terms, values.round(_DECIMALS) + 0.0, self._start.roles)
        settings = self._start.settings._replace(weighting=weighting)
        return replace(self._start, table=table.take(from_numpy(rows)), settings=settings)


def _candidates(tokens: Tokens, prior: Lexicon, settings: Settings) -> Lexicon:
    """Build the lexicon that training starts from: the prior's terms and the texts' frequent ones.

    Each starts with the values of the prior's longest entry that is its suffix, or with zeros.
    """
    known, values, roles = prior.terms, prior.values, prior.roles
    if is_adaptable(prior):
        values[1] = prior.scores_under_negation
    else:
        rows = np.flatnonzero(prior.is_word | (prior.phrases and not prior.overlapping))
        known, roles = known.take(from_numpy(rows)), roles[rows]
        values = _PRIOR_SCALE * values[:, rows]
        values[1] = np.where(np.isnan(values[1]), negation_prior(values[0]), values[1])
        values[2:] = 0
    given = Lexicon(learned_table(known, values, roles), True, True, settings, prior.context)
    frequent = from_strings(frequent_terms(settings.reading.apply(tokens)))
    terms = pa.concat_arrays([given.terms, frequent])
    every = replace(given, table=pa.table([terms], ["term"]))
    spelled, kept = every.term_tokens, np.flatnonzero(usable(every))
    # A term starts with the values and role of the longest entry of the prior that ends it.
    ending = given.every_entry.longest(spelled)[spelled.review_offsets[1:][kept] - 1]
    values, roles = np.pad(values, ((0, 0), (0, 1)))[:, ending], np.pad(roles, (0, 1))[ending]
    return replace(given, table=learned_table(terms.take(from_numpy(kept)), values, roles))


def learned_table(terms: pa.Array, values: Floats, roles: Ints) -> pa.Table:
    """Return a learned lexicon's table. `values` has a row for each of VALUE_COLUMNS."""
    codes = from_numpy(np.zeros(len(terms), np.int16))
    source = pa.DictionaryArray.from_arrays(codes, from_strings(["learned"]))
    columns = [terms.cast(pa.large_string()), *map(from_numpy, values), from_numpy(roles), source]
    return pa.table(columns, ["term", *VALUE_COLUMNS, "role", "source"])


def _increments(values: Floats, shorter: Ints) -> Floats:
    """Return each lexicon entry's values minus those of the longest entry that is its suffix.

    `shorter` holds that entry's index, or -1 if there is none, and then nothing is subtracted.
    """
    return values - np.where(shorter >= 0, values[:, shorter], 0)


def _endings(shorter: Ints) -> sparse.csr_array:
    """Return a 0/1 matrix linking each lexicon entry to itself and entries that are its suffixes.

    `shorter` holds the index of each entry's longest proper suffix, or -1.
    """
    rows: Ints = np.arange(len(shorter))
    columns = rows
    pairs = []
    while len(rows):
        pairs.append((rows, columns))
        rows, columns = rows[shorter[columns] >= 0], shorter[columns][shorter[columns] >= 0]
    places = tuple(map(np.concatenate, zip(*pairs, strict=True)))
    return sparse.csr_array((np.ones(len(places[0]), np.float32), places), (len(shorter),) * 2)
