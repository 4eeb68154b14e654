"""A scope bounded by its clause, found by word patterns and no parser."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from negbench.components.base import Scope, Scopes
from negbench.components.batch import Batch
from negbench.components.scopes.clause.rules import (
    ABSORBING,
    ANSWER,
    ASIDE,
    BOUNDARY,
    COUNTERFACTUAL,
    CUE,
    IDIOM,
    NESTED,
    PRESUPPOSED,
    SHIPPED_RULES,
    SUBJECT,
    TRAILING,
    load_rules,
)
from negbench.parsing.parses import Labels
from negbench.runtime.arrays import Ints, Keys, Mask
from negbench.runtime.kernels import i64, inlined, quick_kernel, subroutine, u32
from negbench.text.characters import PAUSE, QUOTE, STOP, word_key
from negbench.text.cues import Cues
from negbench.text.patterns import EDGE, OPTIONAL_WORD, PatternArrays
from negbench.text.phrases import PhraseTable

# Why a row is as it is. A rule that a kind of pattern causes has that kind's number.
RULES = (
    "idiom, no negation",
    "cue after its target",
    "answer to a question",
    "punctuation",
    "length limit",
    "next cue",
    "counterfactual",
    "sentence end",
    "clause boundary",
    "presupposed phrase",
    "verb takes the negation",
)
_PUNCTUATION, _LIMIT, _NEXT_CUE, _SENTENCE_END, _NONE = 3, 4, 5, 7, 99
_LONGEST_SCOPE, _LONGEST_QUESTION, _LONGEST_TARGET = 10, 12, 7
_QUESTION_MARK = word_key("?")


@dataclass(frozen=True)
class Clause(Scope):
    """The rest of the cue's clause, with a full list of cues and of idioms that do not negate."""

    rules: str = ""
    """A TOML file of further cues, idioms and boundaries."""

    @cached_property
    def _patterns(self) -> tuple[PhraseTable, PatternArrays]:
        return load_rules(self.rules)

    def files(self) -> list[Path]:
        return [SHIPPED_RULES, *([Path(self.rules)] if self.rules else [])]

    def detect(self, batch: Batch) -> Scopes:
        return self._scan(batch, _FIND_CUES, _FIND_CUES, False)

    def cues(self, batch: Batch) -> Cues:
        scopes = self.detect(batch)
        start = scopes.cue[
            ~np.isin(scopes.rule.codes if scopes.rule else 0, (IDIOM, COUNTERFACTUAL))
        ]
        return Cues(start, start + 1)

    def spans(self, batch: Batch, cues: Cues) -> Scopes:
        return self._scan(batch, cues.start.astype(np.int32), cues.end.astype(np.int32), True)

    def _scan(self, batch: Batch, starts: Ints, ends: Ints, given: bool) -> Scopes:
        tokens, (table, arrays) = batch.tokens, self._patterns
        patterns: tuple[Any, Any, Any, Any, Any] = arrays
        text: tuple[Any, Any, Any] = table.longest(tokens), tokens.kinds, tokens.keys
        bounds = tokens.sentence_offsets, tokens.review_sentences
        cue, start, end, rule, exempt = _scopes(*text, *bounds, *patterns, starts, ends, given)
        return Scopes(cue, start, end, Labels(rule, RULES), exempt)


_FIND_CUES = np.empty(0, np.int32)


@inlined
def _fits(
    text: tuple, patterns: tuple, token: int, limit: int, slot: int, last: int, step: int
) -> bool:
    """Whether slots from `slot` up to `last` fit the tokens from `token` up to `limit`."""
    (words, kinds), (accepts, slots, _, _) = text, patterns
    reached, room = 1, (limit - token) * step  # Bit n: the slots so far can cover n tokens.
    if slot != last and slots[slot] >= 0:  # Most patterns fail at their first word.
        reached = i64(room > 0 and accepts[slots[slot], words[token] + 1])
    while slot != last and reached:
        wanted, following, covered = slots[slot], 0, 0
        while reached >> covered:
            if (reached >> covered) & 1:
                at = token + step * covered
                edge = covered >= room or kinds[at] >= PAUSE
                if wanted == EDGE:
                    following |= edge << covered
                elif wanted == OPTIONAL_WORD:
                    following |= (1 if edge else 3) << covered
                elif covered < room and accepts[wanted, words[at] + 1]:
                    following |= 2 << covered
            covered += 1
        reached, slot = following, slot + step
    return reached != 0


@inlined
def _match(
    text: tuple, patterns: tuple, token: int, first: int, end: int, highest: int
) -> tuple[int, int]:
    """The kind and length of the first pattern, up to a kind, that acts at this token."""
    _, _, rows, word_rows = patterns
    word = text[0][token] + 1
    for row in range(word_rows[word], word_rows[word + 1]):
        kind, start, anchor = i64(rows[row, 0]), rows[row, 1], i64(rows[row, 2])
        if kind > highest:
            break
        behind = _fits(text, patterns, token - 1, first - 1, anchor - 1, start - 1, -1)
        if behind and _fits(text, patterns, token + 1, end, anchor + 1, rows[row, 3], 1):
            return kind, i64(rows[row, 4])
    return _NONE, 1


@subroutine
def _reach(
    text: tuple, patterns: tuple, opener: int, token: int, first: int, end: int
) -> tuple[int, int]:
    """Where a scope that goes on from `token` ends, and by which rule."""
    kinds, start, limit = text[1], token, token + _LONGEST_SCOPE
    while token < end:
        kind, length = _match(text, patterns, token, first, end, ABSORBING)
        if kind != ASIDE and kinds[token] >= PAUSE:
            return token, _PUNCTUATION
        if token >= limit:
            return token, _LIMIT
        if kind <= CUE and kind != NESTED:
            return token, _NEXT_CUE
        if kind == BOUNDARY or (kind == PRESUPPOSED and opener != SUBJECT and token > start):
            return token, kind
        if kind == ABSORBING:
            return token + length, kind
        if kind == NESTED:  # Both scopes end together, or the tail would be negated once.
            limit = token + length + _LONGEST_SCOPE
        token += length if kind in (ASIDE, NESTED) else 1
    return end, _SENTENCE_END


@inlined
def _target_start(text: tuple, patterns: tuple, cue: int, first: int, end: int) -> int:
    """Where the short clause that ends in this cue begins; the cue itself if it is long."""
    for token in range(cue - 3, max(first - 1, cue - _LONGEST_TARGET), -1):
        if (
            text[1][token] >= PAUSE
            or _match(text, patterns, token, first, end, BOUNDARY)[0] < _NONE
        ):
            return token + 1
    return first if cue - first < _LONGEST_TARGET else cue


@inlined
def _question_start(keys: Keys, kinds: Ints, previous: int, first: int) -> int:
    """Where the sentence before begins, if it is a short question; else -1."""
    mark = first - 1 - (kinds[first - 1] == QUOTE)
    asks = mark >= previous and kinds[mark] == STOP and keys[mark] == _QUESTION_MARK
    return previous if asks and first - previous <= _LONGEST_QUESTION else -1


@quick_kernel
def _scopes(
    words: Ints,
    kinds: Ints,
    keys: Keys,
    sentence_offsets: Ints,
    review_sentences: Ints,
    accepts: Mask,
    slots: Ints,
    rows: Ints,
    word_rows: Ints,
    first_kinds: Ints,
    cue_starts: Ints,
    cue_ends: Ints,
    given: bool,
) -> tuple[Ints, Ints, Ints, Ints, Mask]:
    text, patterns = (words, kinds), (accepts, slots, rows, word_rows)
    candidates, count = cue_starts, len(cue_starts)
    if not given:
        candidates = np.empty(len(words) + 1, np.int32)
        for token in range(len(words)):
            if first_kinds[u32(words[token] + 1)] <= COUNTERFACTUAL:
                candidates[count] = token
                count += 1
    found, exempt = np.empty((4, count), np.int32), np.empty(count, np.bool_)
    size, sentence, review, free, covered_to = 0, 0, 0, 0, 0
    for index in range(count):
        cue = i64(candidates[index])
        while sentence_offsets[sentence + 1] <= cue:
            sentence += 1
        while review_sentences[review + 1] <= sentence:
            review += 1
        first, last = i64(sentence_offsets[sentence]), i64(sentence_offsets[sentence + 1])
        kind, length = _match(text, patterns, cue, first, last, COUNTERFACTUAL)
        if given:
            kind, length = (kind if kind < COUNTERFACTUAL else CUE), cue_ends[index] - cue
        elif kind == _NONE or cue < free or (kind == COUNTERFACTUAL and cue < covered_to):
            continue
        if (
            kind == ANSWER
            and last - first <= 2
            and review_sentences[review + 1] - review_sentences[review] == 1
        ):
            kind = IDIOM  # "None." as a whole text answers a question that we cannot see.
        free = cue + length
        start, end, rule = cue + 1, cue + 1, kind
        if kind == ANSWER and cue <= first + 2 and sentence > review_sentences[review]:
            start = _question_start(keys, kinds, sentence_offsets[sentence - 1], first)
            end = first
        elif kind == TRAILING:
            start, end = _target_start(text, patterns, cue, first, last), cue
        if kind != IDIOM and (start < 0 or end > cue):
            start = cue + (length if given else 1)
            end, rule = _reach(text, patterns, kind, free, first, last)
            rule = kind if kind == COUNTERFACTUAL else rule
            covered_to = end
        found[0, size], found[1, size], found[2, size], found[3, size] = cue, start, end, rule
        exempt[size] = kind == IDIOM
        size += 1
    return found[0, :size], found[1, :size], found[2, :size], found[3, :size], exempt[:size]
