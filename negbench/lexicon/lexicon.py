"""A compiled lexicon, and finding its entries in text."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from negbench.runtime.arrays import Floats, Ints, Keys, Mask
from negbench.runtime.cache import digest_of, table_digest
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.text.characters import HYPHEN
from negbench.text.cues import find_cues
from negbench.text.phrases import PhraseTable
from negbench.text.tokens import Tokens, tokenise

# Hii's equation 1: the intercept and slope of a negated score on the affirmative one.
PUBLISHED_SHIFT = (-0.06592, -0.3632)
_FEWEST_PAIRS = 10


def entry_table(terms: pa.Array, scores: Floats, negated: Floats | None = None) -> pa.Table:
    negated = np.full(len(scores), np.nan) if negated is None else negated
    columns = [terms.cast(pa.large_string()), from_numpy(scores), from_numpy(negated)]
    return pa.table(columns, names=["term", "score", "negated"])


class Terms(NamedTuple):
    """Sentiment terms found in a batch, in order."""

    token: Ints
    """Where the term stands: its first token, or its last in an overlapping lexicon."""
    entry: Ints
    """Its row in the lexicon; -1 for a phrase whose score was aggregated from several terms."""
    score: Floats

    def take(self, rows: Ints) -> "Terms":
        return Terms(self.token.take(rows), self.entry.take(rows), self.score.take(rows))


@dataclass(frozen=True, eq=False)
class Lexicon:
    table: pa.Table
    """Columns `term`, `score`, `source`, `negated` (NaN where unknown), perhaps `emphasis`."""
    phrases: bool = False
    """Whether entries of several words are looked up. They are counted either way."""
    overlapping: bool = False
    """Whether every token takes the longest entry that ends there, as in a learned lexicon."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What a learned lexicon knows about itself: baseline, cut-offs, validation."""
    fitted_on: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    """The shortened keys of the reviews that it was learned from, sorted."""

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def digest(self) -> str:
        return digest_of(table_digest(self.table), self.phrases, self.overlapping, self.facts)

    @cached_property
    def terms(self) -> pa.Array:
        return single(self.table["term"])

    @cached_property
    def scores(self) -> Floats:
        return to_numpy(self.table["score"]).astype(np.float64, copy=False)

    @cached_property
    def negated_scores(self) -> Floats:
        return to_numpy(self.table["negated"]).astype(np.float64, copy=False)

    @cached_property
    def scores_under_negation(self) -> Floats:
        """The negated scores, and where one is unknown, the line fitted to those that are known."""
        known = ~np.isnan(self.negated_scores)
        if known.all():
            return self.negated_scores
        intercept, slope = PUBLISHED_SHIFT
        if len(np.unique(self.scores[known])) >= _FEWEST_PAIRS:
            slope, intercept = np.polyfit(self.scores[known], self.negated_scores[known], 1)
        # The score of "not good" is a negated one already.
        line = np.where(
            self.holds_cue, self.scores, np.clip(intercept + slope * self.scores, -1, 1)
        )
        return np.where(known, self.negated_scores, line)

    @cached_property
    def emphasis(self) -> Floats:
        """How far an entry makes its review's rating extreme (above zero) or middling (below)."""
        present = "emphasis" in self.table.column_names
        return to_numpy(self.table["emphasis"]) if present else np.zeros(len(self))

    @cached_property
    def term_tokens(self) -> Tokens:
        return tokenise(self.terms, split_sentences=False)

    @cached_property
    def lengths(self) -> Ints:
        """Each entry's number of tokens."""
        return np.diff(self.term_tokens.review_offsets)

    @cached_property
    def is_word(self) -> Mask:
        """Entries of one token, or of words joined by hyphens."""
        tokens = self.term_tokens
        hyphens = np.bincount(tokens.review_of[tokens.kinds == HYPHEN], minlength=len(self))
        return np.diff(tokens.review_offsets) == 2 * hyphens + 1

    @cached_property
    def holds_cue(self) -> Mask:
        holds = np.zeros(len(self), dtype=bool)
        holds[self.term_tokens.review_of[find_cues(self.term_tokens).start]] = True
        return holds

    @cached_property
    def every_entry(self) -> PhraseTable:
        return PhraseTable(self.term_tokens, backward=self.overlapping)

    @cached_property
    def _with_cues(self) -> PhraseTable:
        return self.every_entry if self.phrases else PhraseTable(self.term_tokens, self.is_word)

    @cached_property
    def _without_cues(self) -> PhraseTable:
        wanted = ~self.holds_cue & (self.phrases | self.is_word)
        return PhraseTable(self.term_tokens, wanted, backward=self.overlapping)

    def find(self, tokens: Tokens, breaks: Ints | None = None, *, with_cues: bool = False) -> Terms:
        """Entries such as "not good" are left out unless asked for, or they are negated twice."""
        table = self._with_cues if with_cues else self._without_cues
        token, entry = table.find(tokens, breaks, overlapping=self.overlapping)
        return Terms(token, entry, self.scores.take(entry))

    def spans(self, terms: Terms) -> tuple[Ints, Ints]:
        """Each term's first token, and one past its last."""
        lengths = self.lengths[terms.entry]
        start = terms.token - lengths + 1 if self.overlapping else terms.token
        return start, start + lengths

    def entries(self, terms: list[str] | pa.Array) -> Ints:
        """The row of each of these terms, or -1."""
        return self.every_entry.numbers(tokenise(terms, split_sentences=False))
