"""What a scope, a resolver and an aggregator are.

A component is a frozen dataclass. Its fields are its parameters, the first line of its docstring is
its help, and one method works on the arrays of a whole batch.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from negbench.components.batch import Batch
from negbench.lexicon.lexicon import Terms
from negbench.parsing.parses import Labels
from negbench.runtime.arrays import Floats, Ints, Mask
from negbench.runtime.kernels import i64, quick_kernel, u64
from negbench.text.cues import Cues, find_cues

_NO_ROWS = np.empty(0, np.int64)


class Scopes(NamedTuple):
    """Negation scopes as parallel arrays of token indices, sorted by `cue`, a cue's first token.

    A cue negates the tokens from `start` up to `end`, within its review. It has several rows when
    its scope is in pieces, which must not overlap, and one empty row when it negates nothing.
    """

    cue: Ints
    start: Ints
    end: Ints
    rule: Labels | None = None
    """The rule that ended each row, for `explain`."""
    exempt: Mask | None = None
    """Empty rows whose cue is no negation at all, as in "not only"."""


class BrokenContract(Exception):
    """Raised when a component returns an invalid result. The message says what was expected."""


def negated_rows(tokens: Ints, scopes: Scopes, token_count: int, with_cues: bool = False) -> Ints:
    """Return the positions in `tokens` of those that are negated: in an odd number of scopes.

    `tokens` holds token indices in order. `with_cues` counts the cues themselves as negated.
    """
    if len(scopes.cue) == len(scopes.start) == len(scopes.end) == 0:
        return _NO_ROWS
    cues = scopes.cue if with_cues else scopes.cue[:0]
    exempt = np.zeros(len(cues), bool) if scopes.exempt is None else scopes.exempt
    return _odd_rows(tokens, scopes.start, scopes.end, cues, exempt, token_count)


@quick_kernel
def _odd_rows(
    tokens: Ints, starts: Ints, ends: Ints, cues: Ints, exempt: Mask, token_count: int
) -> Ints:
    odd = np.zeros(token_count + 1, np.uint8)
    if len(starts) != len(ends):
        raise BrokenContract("as many ends as starts")
    for row in range(len(starts)):
        if not 0 <= starts[row] <= ends[row] <= token_count:
            raise BrokenContract("rows with 0 <= start <= end <= len(batch.tokens)")
        odd[starts[row]] ^= 1
        odd[ends[row]] ^= 1
    parity = np.uint8(0)
    for token in range(token_count):
        parity ^= odd[token]
        odd[token] = parity
    if len(cues) and len(exempt) != len(cues):
        raise BrokenContract("as many `exempt` flags as cues")
    for row in range(len(cues)):
        odd[cues[row]] |= not exempt[row]
    rows = np.empty(len(tokens) + 1, np.int64)
    count = u64(0)
    for row in range(len(tokens)):
        rows[count] = row
        count += u64(odd[u64(tokens[row])])
    return rows[: i64(count)]


@dataclass(frozen=True)
class Component:
    kind: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """Any of "parser", "equations" and "antonyms": see `Resources`."""

    def files(self) -> list[Path]:
        """Return the files that it reads, whose digests go into a run's manifest."""
        return []

    def sentences_to_parse(self, batch: Batch) -> Mask:
        """With "parser" in `needs`, return the sentences whose parses may affect the answer."""
        return np.ones(batch.tokens.sentence_count, dtype=bool)


class Scope(Component, ABC):
    kind = "scope"
    phrasal: ClassVar[bool] = False
    """Whether each scope span is a parse constituent, which `structure` negates as a whole."""
    confined_to: ClassVar[Literal["review", "sentence", "rest of sentence"]] = "review"
    """Where a cue's scope can lie. Scoring may skip a cue with no lexicon term in that range."""

    def cues(self, batch: Batch) -> Cues:
        """Return the cues that this detector finds."""
        return find_cues(batch.tokens)

    def negating_cues(self, batch: Batch) -> Cues:
        """Return the cues whose scopes should change sentiment scores: by default, all of them."""
        return self.cues(batch)

    @abstractmethod
    def spans(self, batch: Batch, cues: Cues) -> Scopes:
        """Return the scopes of any cues: this detector's own, or those of a gold corpus."""

    def detect(self, batch: Batch) -> Scopes:
        """Find the negation cues in a batch, and return their scopes.

        If `batch.scores_only` is set, cues with no sentiment term in reach may be skipped.
        """
        return self.spans(batch, self._cues_to_resolve(batch))

    def sentences_to_parse(self, batch: Batch) -> Mask:
        return batch.tokens.sentences_with(self._cues_to_resolve(batch).start)

    def _cues_to_resolve(self, batch: Batch) -> Cues:
        cues, tokens = self.negating_cues(batch), batch.tokens
        if not batch.scores_only or self.confined_to == "review":
            return cues
        sentence = tokens.sentence_of[cues.start]
        start = tokens.sentence_offsets[sentence] if self.confined_to == "sentence" else cues.end
        end = tokens.sentence_offsets[sentence + 1]
        first, last = np.searchsorted(batch.terms().token, [start, end])
        return Cues(cues.start[first < last], cues.end[first < last])


class Resolver(Component, ABC):
    kind = "resolver"
    random: ClassVar[bool] = False
    """Whether the answer depends on the seed."""
    words_only: ClassVar[bool] = False
    """Whether it needs each term's lexicon entry, and so cannot negate a phrase's mean score."""
    reads_cues: ClassVar[bool] = False
    """Whether cues, and entries containing one ("not good"), are also scored as negated terms."""

    @abstractmethod
    def resolve(self, batch: Batch, terms: Terms) -> Floats:
        """Return the score of each of these terms under negation."""

    def rules(self, batch: Batch, terms: Terms) -> Labels | None:
        """Return, for `explain`, how each term was resolved, if there is more than one way."""
        return None

    def in_context(self, batch: Batch, terms: Terms, negated: Ints, scopes: Scopes) -> Floats:
        """Return the terms' final scores, adjusted for nearby words. The default changes none.

        It runs after `resolve` has scored the terms whose indices are in `negated`.
        """
        return terms.score

    def causes(self, batch: Batch, terms: Terms, negated: Ints, scopes: Scopes) -> Ints:
        """Return, for `explain`, the index of the token that most changed each term's score.

        This is the change made by `in_context`. A term that nothing changed gets -1.
        """
        return np.full(len(terms.score), -1)


class Aggregator(Component, ABC):
    kind = "aggregator"
    phrasal: ClassVar[bool] = False
    """Whether it averages along the parse tree, so that every constituent has a score."""

    @abstractmethod
    def parts(self, batch: Batch, terms: Terms) -> Floats:
        """Return each term's contribution to its review's score, which is the sum of those."""

    def split(self, batch: Batch, terms: Terms) -> tuple[Floats, Floats | None]:
        """Return each term's contribution, and each review's baseline score (by default None)."""
        return self.parts(batch, terms), None
