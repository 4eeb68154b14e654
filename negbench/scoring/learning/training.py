"""Rated reviews as the default model sees them, and the lexicon that fits them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from negbench.components.batch import Batch, Resources
from negbench.components.weighted_sum import baseline_shares, term_weights
from negbench.lexicon.lexicon import Lexicon, Terms, entry_table
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.columns import from_numpy, from_strings
from negbench.scoring.learning.ordinal import Design, fit_ordinal
from negbench.scoring.learning.vocabulary import frequent_terms
from negbench.scoring.model import Model, negated_rows
from negbench.text.phrases import first_of_their_tokens
from negbench.text.tokens import Tokens

# What a term's negated score is pulled toward, as a multiple of its affirmative one.
_NEGATION_PRIOR = -0.5
# From the direction's logits to the argument of the aggregator's tanh.
_DIRECTION_SCALE = 0.5
_MOST_ENTRIES = 230_000
_DECIMALS = 4
SENTENCES = -1
"""The category of single sentences among the reviews."""


@dataclass(frozen=True)
class Values:
    """For each candidate entry."""

    scores: Floats
    negated: Floats
    emphasis: Floats


class Training:
    """The two regressions: stars on negated and affirmative slots, and extremity on entries."""

    def __init__(
        self, tokens: Tokens, stars: Floats, categories: Ints, prior: Lexicon, model: Model
    ) -> None:
        self._levels, self._categories = np.rint(stars).astype(int), categories
        self.candidates = candidates = _candidates(tokens, prior)
        batch, size = Batch(tokens, Resources(candidates)), len(candidates)
        scopes = model.scope.detect(batch)
        terms = batch.terms_with_cues(scopes)
        slots = terms.entry.copy()
        slots[negated_rows(terms.token, scopes, len(tokens), True)] += size
        weights, offsets, lengths = term_weights(tokens, terms.token)
        rows = weights.astype(np.float32), offsets.astype(np.int32)

        def by_review(columns: Ints, width: int) -> sparse.csr_array:
            matrix = sparse.csr_array((rows[0], columns, rows[1]), (len(stars), width), copy=True)
            matrix.sum_duplicates()
            return matrix

        self._uses = np.bincount(terms.entry, minlength=size)
        endings = _endings(candidates.every_entry.shorter)
        known = endings @ candidates.scores
        affirmative = sparse.diags_array(1.0 - _ends_in_cue(endings, terms, scopes.cue)) @ endings
        positive, negative, none = np.maximum(known, 0), np.minimum(known, 0), np.zeros(size)
        self._direction = Design(
            by_review(slots, 2 * size),
            sparse.block_array(
                [[affirmative, None], [_NEGATION_PRIOR * endings, endings]], format="csr"
            ),
            np.block(
                [
                    [np.column_stack([known, none, none])],
                    [np.column_stack([none, positive, negative])],
                ]
            ),
            baseline_shares(lengths),
            neutral=3,
        )
        self._strength = Design(
            by_review(terms.entry, size), endings, np.abs(known)[:, None], np.ones(len(stars))
        )

    def fit(self, used: Floats) -> Values:
        """`used` is each text's weight; zero leaves it out."""
        direction = fit_ordinal(self._direction, self._levels, self._categories, used)
        extremity = np.abs(self._levels - 3)
        emphasis: Floats = np.zeros(len(self.candidates))
        # A sentence's level is too rough to say how extreme it is.
        used = used * (self._categories != SENTENCES)
        if np.ptp(extremity[used > 0]):
            emphasis = fit_ordinal(self._strength, extremity, self._categories, used)
        scores, negated = np.split(np.clip(direction * _DIRECTION_SCALE, -1, 1), 2)
        return Values(scores, negated, emphasis)

    def lexicon(self, values: Values) -> Lexicon:
        """The entries that matter most: a phrase that adds little to its ending is left to it."""
        columns = np.stack([values.scores, values.negated, values.emphasis])
        shorter = self.candidates.every_entry.shorter
        added = np.abs(columns - columns[:, shorter]).sum(axis=0) * np.sqrt(self._uses)
        order = np.argsort(-np.where(shorter < 0, np.inf, added), kind="stable")
        table = self.candidates.table
        for name, column in zip(("score", "negated"), columns.round(_DECIMALS), strict=False):
            table = table.set_column(table.column_names.index(name), name, from_numpy(column))
        table = table.append_column("emphasis", from_numpy(values.emphasis.round(_DECIMALS)))
        kept = np.sort(order[:_MOST_ENTRIES])
        # The commonest entries go together, where the processor's cache keeps them.
        kept = kept[np.argsort(-np.log10(self._uses[kept] + 1).astype(int), kind="stable")]
        return replace(self.candidates, table=table.take(from_numpy(kept)))


def _candidates(tokens: Tokens, prior: Lexicon) -> Lexicon:
    """The frequent terms and the prior's words, in alphabetical order, with the prior's scores."""
    prior_words = prior.terms.filter(from_numpy(prior.is_word)).to_pylist()
    terms = from_strings(sorted({*frequent_terms(tokens), *map(str.lower, prior_words)}))
    terms = terms.filter(from_numpy(first_of_their_tokens(terms)))
    scores = np.append(prior.scores * prior.is_word, 0.0)[prior.entries(terms)]
    source = pa.DictionaryArray.from_arrays(
        from_numpy(np.zeros(len(terms), np.int16)), from_strings(["learned"])
    )
    return Lexicon(entry_table(terms, scores).append_column("source", source), True, True)


def _endings(shorter: Ints) -> sparse.csr_array:
    """Entries by entries: each one, and the shorter ones that end it."""
    rows: Ints = np.arange(len(shorter))
    columns = rows
    pairs = []
    while len(rows):
        pairs.append((rows, columns))
        rows, columns = rows[shorter[columns] >= 0], shorter[columns][shorter[columns] >= 0]
    places = tuple(map(np.concatenate, zip(*pairs, strict=True)))
    return sparse.csr_array((np.ones(len(places[0])), places), (len(shorter), len(shorter)))


def _ends_in_cue(endings: sparse.csr_array, terms: Terms, cues: Ints) -> np.ndarray:
    """Entries whose last word is nearly always a cue. Outside a negation they get no score, or the
    "not" of every idiom would carry the joy of "couldn't be happier"."""
    size = endings.shape[0]
    as_cue = endings.T @ np.bincount(terms.entry[np.isin(terms.token, cues)], minlength=size)
    uses = endings.T @ np.bincount(terms.entry, minlength=size)
    is_word = np.diff(endings.indptr) == 1
    return endings @ (is_word & (as_cue > 0.9 * uses)) > 0
