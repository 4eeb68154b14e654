"""A compiled lexicon, and finding its entries in text."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from negbench.lexicon.settings import Reading, Settings
from negbench.runtime.arrays import Floats, Ints, Keys, Mask
from negbench.runtime.cache import digest_of, table_digest
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.runtime.kernels import quick_kernel, u32
from negbench.text.characters import HYPHEN
from negbench.text.cues import find_cues
from negbench.text.english import WORD_TABLE
from negbench.text.identity import SILENT
from negbench.text.phrases import NO_BREAKS, PhraseTable, matches
from negbench.text.tokens import Tokens, tokenise
from negbench.text.words import STOP_WORDS

# Hii's equation 1: the intercept and slope of a negated score on the affirmative one.
PUBLISHED_SHIFT = (-0.06592, -0.3632)
_FEWEST_PAIRS = 10
VALUE_COLUMNS = ("score", "negated", "lean", "subjectivity", "emphasis")


def entry_table(terms: pa.Array, scores: Floats, negated: Floats | None = None) -> pa.Table:
    negated = np.full(len(scores), np.nan) if negated is None else negated
    columns = [terms.cast(pa.large_string()), from_numpy(scores), from_numpy(negated)]
    return pa.table(columns, names=["term", "score", "negated"])


class Terms(NamedTuple):
    """The matches of lexicon entries in a batch of texts, as parallel arrays in text order."""

    token: Ints
    """The index of each match's first token, or of its last in an overlapping lexicon."""
    entry: Ints
    """Each match's row in the lexicon; -1 for a phrase scored by averaging several terms."""
    score: Floats

    def take(self, rows: Ints) -> "Terms":
        return Terms(self.token[rows], self.entry[rows], self.score[rows])


class Validation(NamedTuple):
    """How a system did on one category of a learned lexicon's texts, held out from the fit."""

    category: str
    system: str
    reviews: int
    spearman: float
    macro_f1: float
    pn: float


@dataclass(frozen=True, eq=False)
class Lexicon:
    table: pa.Table
    """Columns `term`, `score`, `source` and `negated` (NaN where unknown). A learned lexicon has
    all of VALUE_COLUMNS, and with `context` also `role`."""
    phrases: bool = False
    """Whether multi-word entries are matched when scoring. Corpus counts include them anyway."""
    overlapping: bool = False
    """Whether matches may overlap: each token takes the longest entry that ends at it."""
    settings: Settings = field(default_factory=Settings)
    context: Ints | None = None
    """The learned weights of the `context` resolver, flattened: see `components.context`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """How it was learned and validated, for reports. Scoring never reads these."""
    fitted_on: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    """Sorted, truncated hashes of its training reviews, to detect overlap with a test set."""

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def digest(self) -> str:
        tables = None if self.context is None else xxhash.xxh3_64_hexdigest(self.context.data)
        usage = self.phrases, self.overlapping, self.settings
        return digest_of(table_digest(self.table), *usage, tables, self.facts)

    @property
    def word_lists(self) -> list[Path]:
        """The package's files that are read to find this lexicon's terms in a text."""
        as_written = self.settings.reading is Reading.AS_WRITTEN
        return [STOP_WORDS] if as_written else [STOP_WORDS, WORD_TABLE]

    @property
    def validation(self) -> list[Validation]:
        return [Validation(*row) for row in self.facts.get("validation", [])]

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
        """Each entry's score when negated: the stored one, or else a linear estimate.

        The line is fitted to the entries that have both scores, or is Hii's if those are too few.
        An entry that contains a cue, and has no stored negated score, keeps its ordinary score.
        """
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

    def column(self, name: str) -> Floats:
        """Return a column of numbers, or zeros if the lexicon lacks it."""
        present = name in self.table.column_names
        return to_numpy(self.table[name]) if present else np.zeros(len(self))

    @property
    def values(self) -> Floats:
        return np.stack([self.column(name) for name in VALUE_COLUMNS])

    @cached_property
    def modifiers(self) -> Floats:
        """A row for each entry, of three values that the `sum` aggregator reads; zeros if absent.

        Lean is added to the entry's score in long texts. Subjectivity is evidence that the text has
        any sentiment, and emphasis that the sentiment is strong.
        """
        return np.column_stack([self.column(name) for name in VALUE_COLUMNS[2:]])

    @cached_property
    def roles(self) -> Ints:
        """For each entry, the index of the `context` resolver's weights that it uses ("role").

        Entries that affect their neighbours alike share an index, and 0 is the default.
        """
        return self.column("role").astype(np.uint16, copy=False)

    @cached_property
    def term_tokens(self) -> Tokens:
        """The entries' tokens, with each entry as a text of its own."""
        return self._tokens_of(self.terms)

    def _tokens_of(self, terms: list[str] | pa.Array) -> Tokens:
        tokens = tokenise(terms, split_sentences=False)
        as_written = self.settings.reading is Reading.AS_WRITTEN
        return tokens if as_written else Reading.NORMALISED.apply(tokens)

    @cached_property
    def lengths(self) -> Ints:
        """Each entry's number of tokens."""
        return np.diff(self.term_tokens.review_offsets)

    @cached_property
    def is_word(self) -> Mask:
        """Which entries are one token, or words joined by hyphens."""
        tokens = self.term_tokens
        hyphens = np.bincount(tokens.review_of[tokens.kinds == HYPHEN], minlength=len(self))
        return np.diff(tokens.review_offsets) == 2 * hyphens + 1

    def holds(self, marked: Ints | Mask) -> Mask:
        """Return a mask of the entries that contain a token of `term_tokens` in `marked`."""
        holds = np.zeros(self.term_tokens.review_count, dtype=bool)
        holds[self.term_tokens.review_of[marked]] = True
        return holds

    @cached_property
    def holds_cue(self) -> Mask:
        return self.holds(find_cues(self.term_tokens).start)

    def _table_of(self, wanted: Mask | bool) -> PhraseTable:
        """Build a phrase matcher for the `wanted` entries, except any that contain a name."""
        # A term that reads as a name would match every name.
        wanted = wanted & ~self.holds(self.term_tokens.keys == SILENT)
        return PhraseTable(self.term_tokens, wanted, backward=self.overlapping)

    @cached_property
    def every_entry(self) -> PhraseTable:
        return self._table_of(True)

    @cached_property
    def _with_cues(self) -> PhraseTable:
        return self.every_entry if self.phrases else self._table_of(self.is_word)

    @cached_property
    def _without_cues(self) -> PhraseTable:
        return self._table_of(~self.holds_cue & (self.phrases | self.is_word))

    def find(self, tokens: Tokens, breaks: Ints | None = None, *, with_cues: bool = False) -> Terms:
        """Find the lexicon's entries in these tokens. No match runs across a token in `breaks`.

        Entries that contain a negation cue, such as "not good", are left out unless `with_cues` is
        set, since most resolvers would negate them a second time.
        """
        table = self._with_cues if with_cues else self._without_cues
        breaks = NO_BREAKS if breaks is None else breaks
        return Terms(
            *_scored_matches(
                tokens.keys,
                tokens.sentence_offsets,
                breaks,
                table.lengths,
                self.overlapping,
                self.scores,
                *table.trie,
            )
        )

    def spans(self, terms: Terms) -> tuple[Ints, Ints]:
        """Return each term's first token, and one past its last."""
        lengths = self.lengths[terms.entry]
        start = terms.token - lengths + 1 if self.overlapping else terms.token
        return start, start + lengths

    def entries(self, terms: list[str] | pa.Array) -> Ints:
        """Return the row of each of these terms, or -1."""
        return self.every_entry.numbers(self._tokens_of(terms))


@quick_kernel
def _scored_matches(
    keys: Keys,
    sentences: Ints,
    breaks: Ints,
    lengths: Ints,
    overlapping: bool,
    scores: Floats,
    slots: Keys,
    shift: int,
    step: int,
    depth: int,
) -> tuple[Ints, Ints, Floats]:
    """Return the columns of `Terms`. NumPy would take twice as long to look up the scores."""
    tokens, entries = matches(
        keys, sentences, breaks, lengths, overlapping, slots, shift, step, depth
    )
    taken = np.empty(len(entries))
    for term, entry in enumerate(entries):
        taken[term] = scores[u32(entry)]
    return tokens, entries, taken
