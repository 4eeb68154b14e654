"""The `context` resolver: a small recurrent model by which words change each other's scores.

Each entry of the shipped lexicon has a "role", an index into the weight tables; rare words that
behave alike share one. For each direction of reading, a role has four short vectors, and another
four for use inside a negation's scope. A text is scanned once each way, and at each term:

    shift  += read_shift · state
    factor += read_factor · state
    state   = keep * state + write

The term then scores (its lookup score + shift) * factor, where the factor starts at one. So "very"
writes to the state, a full stop erases it, and "good" reads it. The tables are 8-bit integers, and
the scan is in integers too, so that it gives the same answer on every machine.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from negbench.components.base import Scopes, negated_rows
from negbench.components.batch import Batch
from negbench.components.resolvers import Lookup
from negbench.lexicon.lexicon import Terms
from negbench.lexicon.shipped import shipped_lexicon
from negbench.lexicon.storage import SHIPPED_LEXICON
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.kernels import i64, inlined, quick_kernel, u32, u64
from negbench.text.tokens import term_offsets

KEEP, WRITE, READ_SHIFT, READ_FACTOR = range(4)
STATE_SIZE = 16
TABLE_SHAPE = (-1, 2, 4, STATE_SIZE)
"""The axes of the weights: row, scan direction, vector (KEEP, WRITE...) and state dimension.

A word whose role index is r uses row 2r, or row 2r + 1 when it is negated.
"""
TABLE_UNIT = 128
"""The integer that stands for 1.0 in the tables."""
SHIFT_GAIN, FACTOR_GAIN = 0.125, 0.5

# The state has four more binary places than the tables, which keeps its rounding errors small.
_TABLE_BITS, _EXTRA_BITS = 7, 4
_SUM_UNIT = TABLE_UNIT**2 << _EXTRA_BITS
_SHIFT_STEP, _FACTOR_STEP = SHIFT_GAIN / _SUM_UNIT, FACTOR_GAIN / _SUM_UNIT
# `explain` looks this many terms each way for the word that changed a term.
_FARTHEST_CAUSE = 30
_TERMS_AT_ONCE = 200
_PREFETCHED_WORDS = 512
_KEEP_AT, _WRITE_AT, _READ_SHIFT_AT, _READ_FACTOR_AT = (u64(n * STATE_SIZE) for n in range(4))
_i32 = np.int32


@dataclass(frozen=True)
class Context(Lookup):
    """`lookup`, and then a learned change from the words around each term, negated or not.

    A lexicon that has no tables of its own borrows the shipped lexicon's.
    """

    def files(self) -> list[Path]:
        return [SHIPPED_LEXICON]

    def in_context(self, batch: Batch, terms: Terms, negated: Ints, scopes: Scopes) -> Floats:
        scores = terms.score.copy()
        _change(scores, *Sequence.of(batch, terms, negated, scopes))
        return scores

    def causes(self, batch: Batch, terms: Terms, negated: Ints, scopes: Scopes) -> Ints:
        return Sequence.of(batch, terms, negated, scopes).causes(terms.score)


class Sequence(NamedTuple):
    """A batch's words as input to the recurrent model that adjusts scores for nearby words."""

    entries: Ints
    """For each word, its row in the lexicon that owns `roles` and `tables`, or -1."""
    negated: Ints
    """The positions among the words of those that are negated."""
    roles: Ints
    tables: Ints
    tokens: Ints
    """For each word, its token index in the batch."""
    sentence_offsets: Ints
    review_sentences: Ints
    terms: Ints | None
    """The positions among the words of the terms being scored; None if all words are."""

    @classmethod
    def of(cls, batch: Batch, terms: Terms, negated: Ints, scopes: Scopes) -> "Sequence":
        lexicon, tokens = batch.resources.lexicon, batch.tokens
        words, entries, places = terms.token, terms.entry, None
        if lexicon.context is None:
            lexicon = shipped_lexicon()
            known = lexicon.find(tokens, with_cues=True)
            words = np.union1d(known.token, terms.token)
            entries = np.full(len(words), -1, np.int32)
            entries[words.searchsorted(known.token)] = known.entry
            negated = negated_rows(words, scopes, len(tokens), with_cues=True)
            places = words.searchsorted(terms.token)
        assert lexicon.context is not None
        bounds = tokens.sentence_offsets, tokens.review_sentences
        return cls(entries, negated, lexicon.roles, lexicon.context, words, *bounds, places)

    def shifts_and_factors(self) -> tuple[Floats, Floats]:
        """Run the recurrent model. Return each term's score shift and factor."""
        shifts, factors = _scan(*self).T
        return _SHIFT_STEP * shifts, 1 + _FACTOR_STEP * factors

    def causes(self, scores: Floats) -> Ints:
        """Return for each term the index of the token that did most to move it from `scores`.

        The recurrent state is a sum over words, so one word's effect can be subtracted from it. The
        words must be those of one text. A term that nothing moved gets -1.
        """
        shifts, factors = self.shifts_and_factors()
        rows = _rows(self.entries, self.roles, self.negated)
        places = np.arange(len(rows)) if self.terms is None else self.terms
        causes = np.full(len(places), -1)
        for start in range(0, len(places), _TERMS_AT_ONCE):
            block = slice(start, start + _TERMS_AT_ONCE)
            writers, (own_shifts, own_factors) = self._contributions(rows, places[block])
            score, shift, factor = (values[block, None] for values in (scores, shifts, factors))
            after = (score + shift) * factor
            without = (score + shift - SHIFT_GAIN * own_shifts) * (
                factor - FACTOR_GAIN * own_factors
            )
            effects = (after - without) * np.sign(after - score)
            strongest = writers[np.arange(len(writers)), effects.argmax(axis=1)]
            causes[block] = np.where(effects.max(axis=1) > 0, self.tokens[strongest], -1)
        return causes

    def _contributions(self, rows: Ints, places: Ints) -> tuple[Ints, Floats]:
        """Return the words near each place, and what each word adds to its shift and factor."""
        distances = np.arange(1, min(len(rows), _FARTHEST_CAUSE) + 1)
        writers, added = [], []
        for direction, step in enumerate((-1, 1)):
            tables = self.tables.reshape(TABLE_SHAPE)[:, direction]
            wanted = places[:, None] + step * distances
            writers.append(wanted.clip(0, len(rows) - 1))
            reads = tables[rows[places], READ_SHIFT:] / np.float32(TABLE_UNIT)
            kept, written = (
                tables[rows[writers[-1]], k] / np.float32(TABLE_UNIT) for k in (KEEP, WRITE)
            )
            # What a word writes is scaled by every word between it and the reader.
            written[:, 1:] *= np.cumprod(kept[:, :-1], axis=1)
            added.append((reads @ written.swapaxes(1, 2)).swapaxes(0, 1) * (writers[-1] == wanted))
        return np.hstack(writers), np.concatenate(added, axis=2)


@quick_kernel
def _rows(entries: Ints, roles: Ints, negated: Ints) -> Ints:
    """Return each word's row in the weight tables: twice its role index, plus one if negated.

    `entries` holds the words' lexicon rows. A word outside the lexicon (-1) has role index 0.
    """
    rows = np.empty(len(entries), np.int32)
    for word, entry in enumerate(entries):
        rows[word] = 2 * i64(roles[u32(entry)]) if entry >= 0 else 0
    for word in negated:
        rows[word] += 1
    return rows


@inlined
def _prefetch(tables: Ints, rows: Ints, first: int, end: int) -> int:
    """Bring some words' weights into the processor's cache, and return a meaningless number.

    A loop this short waits for many of them at once, where the scan would wait for each in turn.
    """
    total = 0
    for word in range(u64(first), u64(end)):
        start = u64(rows[word]) * u64(8 * STATE_SIZE)
        total ^= tables[start] ^ tables[start + u64(4 * STATE_SIZE)]
    return total


@quick_kernel
def _scan(
    entries: Ints,
    negated: Ints,
    roles: Ints,
    tables: Ints,
    tokens: Ints,
    sentences: Ints,
    reviews: Ints,
    terms: Ints | None,
) -> Ints:
    """Run the recurrent model over each text of a `Sequence`, forward and backward.

    Return a row for each term: the additive shift and the factor for its score, as raw integers.
    """
    rows = _rows(entries, roles, negated)
    sums, states = np.zeros((len(rows), 2), np.int32), np.zeros(2 * STATE_SIZE + 1, np.int32)
    offsets = term_offsets(tokens, sentences, reviews)
    # LLVM vectorises the inner loop well if its length is bounded, but not if it is constant.
    size = min(len(tables), STATE_SIZE)
    fetched = 0
    for text in range(len(offsets) - 1):
        first, last, states[:] = offsets[text], offsets[text + 1] - 1, 0
        if fetched <= last:
            fetched = min(first + _PREFETCHED_WORDS, len(rows))
            # The spare cell is never read. Without a store, the compiler would drop the call.
            states[-1] = _prefetch(tables, rows, first, fetched)
        for step in range(last + 1 - first):
            # The two scans take turns, so that the processor works on one while the other waits.
            for direction in range(2):
                word = u64(last - step if direction else first + step)
                start = u64((2 * i64(rows[word]) + direction) * 4 * STATE_SIZE)
                shift, factor = _i32(0), _i32(0)
                for lane in range(size):
                    at, place = start + u64(lane), u64(direction * STATE_SIZE + lane)
                    shift = _i32(shift + tables[at + _READ_SHIFT_AT] * states[place])
                    factor = _i32(factor + tables[at + _READ_FACTOR_AT] * states[place])
                    kept = _i32(tables[at + _KEEP_AT] * states[place]) >> _TABLE_BITS
                    states[place] = kept + (_i32(tables[at + _WRITE_AT]) << _EXTRA_BITS)
                sums[word, 0] += shift
                sums[word, 1] += factor
    return sums if terms is None else sums[terms]


@quick_kernel
def _change(scores: Floats, *sequence: Any) -> None:
    """Adjust the terms' scores in place. The other arguments are the fields of a `Sequence`."""
    sums = _scan(*sequence)
    for term in range(len(scores)):
        shift, factor = _SHIFT_STEP * sums[term, 0], 1 + _FACTOR_STEP * sums[term, 1]
        scores[term] = min(max((scores[term] + shift) * factor, -1.0), 1.0)
