"""The `clause` scope: a cue negates the rest of its clause, found by word patterns and no parser.

In the kernels, `text` is each token's word number and kind, `patterns` is `PatternArrays` without
its last field, and the sentence runs from the token `first` up to `end`.
"""

from dataclasses import dataclass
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
    CONJUNCTION,
    COUNTERFACTUAL,
    CUE,
    ELLIPSIS,
    IDIOM,
    INTERRUPTION,
    LONG_SUBJECT,
    NESTED,
    PRESUPPOSED,
    SHIPPED_RULES,
    SUBJECT,
    TRAILING,
    VERB,
    load_rules,
)
from negbench.parsing.parses import Labels
from negbench.runtime.arrays import Ints, Keys, Mask
from negbench.runtime.kernels import i64, inlined, quick_kernel, subroutine, u32
from negbench.text.characters import PAUSE, QUOTE, STOP, word_key
from negbench.text.cues import Cues
from negbench.text.patterns import EDGE, OPTIONAL_WORD
from negbench.text.phrases import NO_BREAKS, longest_terms

# What ended a scope, for `explain`. A rule that a kind of pattern causes has that kind's number.
RULES = (
    "idiom, no negation",
    "denies the clause before",
    "cue after its target",
    "answer to a question",
    "punctuation",
    "length limit",
    "next cue",
    "counterfactual",
    "aside",
    "sentence end",
    "clause boundary",
    "presupposed phrase",
    "verb takes the negation",
)
_PUNCTUATION, _LIMIT, _NEXT_CUE, _SENTENCE_END, _NONE = 4, 5, 6, 9, 99
_LONGEST_SCOPE, _LONGEST_TARGET, _LONGEST_CLAUSE = 10, 7, 20
_LONGEST_QUESTION, _LONGEST_QUESTION_IN_FORMAT_1 = 20, 12
_OPENERS = (2 << COUNTERFACTUAL) - 1
_QUESTION_MARK = word_key("?")
_EMPTY = np.empty(0, np.int32)
_NO_SCOPES = Scopes(_EMPTY, _EMPTY, _EMPTY, Labels(_EMPTY, RULES), np.empty(0, bool))


@dataclass(frozen=True)
class Clause(Scope):
    """The rest of the cue's clause, with a full list of cues and of idioms that do not negate."""

    rules: str = ""
    """A TOML file of further cues, idioms and boundaries."""

    def files(self) -> list[Path]:
        return [SHIPPED_RULES, *([Path(self.rules)] if self.rules else [])]

    def detect(self, batch: Batch) -> Scopes:
        return self._scan(batch)

    def grammatical(self, batch: Batch) -> Scopes:
        """Return full syntactic scopes, which include words that `detect` leaves unnegated.

        These are words that keep their sentiment, such as the object of some verbs.
        """
        return self._scan(batch, last_kind=BOUNDARY)

    def cues(self, batch: Batch) -> Cues:
        scopes = self.detect(batch)
        rules = scopes.rule.codes if scopes.rule else 0
        start = scopes.cue[~np.isin(rules, (IDIOM, COUNTERFACTUAL, INTERRUPTION))]
        return Cues(start, start + 1)

    def spans(self, batch: Batch, cues: Cues) -> Scopes:
        return self._scan(batch, cues)

    def _scan(self, batch: Batch, cues: Cues | None = None, last_kind: int = ABSORBING) -> Scopes:
        """Match the patterns to find the scopes of `cues`. If that is None, find the cues too.

        Inside a scope, only the kinds of pattern up to `last_kind` in KINDS are applied.
        """
        tokens, lexicon = batch.tokens, batch.resources.lexicon
        format_1 = lexicon.settings.first_rules
        table, arrays = load_rules(self.rules, format_1=format_1)
        patterns: tuple[Any, Any, Any, Any, Any] = arrays
        text = tokens.keys, tokens.kinds, tokens.sentence_offsets, tokens.review_sentences
        question = _LONGEST_QUESTION_IN_FORMAT_1 if format_1 else _LONGEST_QUESTION
        given = None if cues is None else np.array(cues, np.int32)
        found = _scopes(*text, *table.trie, *patterns, given, question, last_kind)
        if found is None:
            return _NO_SCOPES
        cue, start, end, rule, exempt = found
        return Scopes(cue, start, end, Labels(rule, RULES), exempt)


@inlined
def _fits(
    text: tuple, patterns: tuple, token: int, limit: int, slot: int, last: int, step: int
) -> bool:
    """Return whether part of a word pattern matches the text from `token`, short of `limit`.

    The part runs from position `slot` up to `last` in the compiled patterns. `step` is 1 to read
    forwards, and -1 to read backwards.
    """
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


@subroutine
def _match(
    text: tuple, patterns: tuple, token: int, first: int, end: int, lowest: int, highest: int
) -> tuple[int, int]:
    """Return the kind and token length of the first pattern that matches at this token.

    Only the kinds from `lowest` to `highest` in KINDS are tried. With no match, return (_NONE, 1).
    """
    accepts, slots, rows, word_rows = patterns
    word, following = text[0][token] + 1, u32(text[0][min(token + 1, end - 1)] + 1)
    for row in range(u32(word_rows[word]), u32(word_rows[word + 1])):
        kind, start, anchor = i64(rows[row, 0]), rows[row, 1], i64(rows[row, 2])
        if kind > highest:
            break
        wanted = slots[u32(anchor + 1)] if anchor + 1 < rows[row, 3] else EDGE
        if kind < lowest or (wanted >= 0 and not accepts[u32(wanted), following]):
            continue
        behind = _fits(text, patterns, token - 1, first - 1, anchor - 1, start - 1, -1)
        if behind and _fits(text, patterns, token + 1, end, anchor + 1, rows[row, 3], 1):
            return kind, i64(rows[row, 4])
    return _NONE, 1


@subroutine
def _past_subject(text: tuple, patterns: tuple, cue: int, start: int, first: int, end: int) -> int:
    """Skip a long negated subject after a cue such as "nobody": return its verb's token index.

    Return `start` if the cue opens no such subject, or no verb is found in its clause.
    """
    if _match(text, patterns, cue, first, end, LONG_SUBJECT, LONG_SUBJECT)[0] == _NONE:
        return start
    for token in range(start, min(end, start + _LONGEST_CLAUSE)):
        kind = _match(text, patterns, token, first, end, IDIOM, BOUNDARY)[0]
        if text[1][token] >= PAUSE or kind <= CUE or kind == BOUNDARY:
            break
        if _match(text, patterns, token, first, end, VERB, VERB)[0] == VERB:
            return token
    return start


@subroutine
def _reach(
    text: tuple, patterns: tuple, opener: int, token: int, first: int, end: int, last_kind: int
) -> tuple[int, int]:
    """Extend a scope rightward from `token`. Return its end index and the code in RULES for why."""
    kinds, start, limit = text[1], token, token + _LONGEST_SCOPE
    while token < end:
        kind, length = _match(text, patterns, token, first, end, IDIOM, last_kind)
        if kind == INTERRUPTION:
            return token, kind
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
    """Return the first token of the words that a trailing cue negates: "Great product, not!"

    If they are more than `_LONGEST_TARGET` tokens, return `cue`, which makes the scope empty.
    """
    for token in range(cue - 3, max(first - 1, cue - _LONGEST_TARGET), -1):
        if (
            text[1][token] >= PAUSE
            or _match(text, patterns, token, first, end, IDIOM, BOUNDARY)[0] < _NONE
        ):
            return token + 1
    return first if cue - first < _LONGEST_TARGET else cue


@subroutine
def _clause_edge(text: tuple, patterns: tuple, token: int, first: int, end: int, step: int) -> int:
    """Walk from `token` in steps of ±1, and return the index of the first token outside its clause.

    A clause ends at punctuation, a conjunction or the sentence's edge, or at a limit on its length.
    """
    for _ in range(_LONGEST_CLAUSE):
        if not first <= token < end or text[1][token] >= PAUSE:
            break
        if _match(text, patterns, token, first, end, CONJUNCTION, CONJUNCTION)[0] != _NONE:
            break
        token += step
    return token


@inlined
def _question_start(keys: Keys, kinds: Ints, previous: int, first: int, longest: int) -> int:
    """Return the first token of the previous sentence if that is a short question; else -1."""
    mark = first - 1 - int(kinds[first - 1] == QUOTE)
    asks = mark >= previous and kinds[mark] == STOP and keys[mark] == _QUESTION_MARK
    return previous if asks and first - previous <= longest else -1


@subroutine
def _denied_clause(text: tuple, patterns: tuple, cue: int, first: int) -> tuple[int, int]:
    """Return the token range of the previous clause, which a cue as in "but I didn't" negates."""
    end = _clause_edge(text, patterns, cue - 1, first, cue, -1)
    while end > first and text[1][end - 1] >= PAUSE:
        end -= 1
    end = max(end, first)
    return _clause_edge(text, patterns, end - 1, first, end, -1) + 1, end


@inlined
def _add_row(found: Ints, size: int, cue: int, start: int, end: int, rule: int) -> int:
    found[0, size], found[1, size], found[2, size], found[3, size] = cue, start, end, rule
    return size + 1


@quick_kernel
def _candidates(words: Ints, word_kinds: Ints) -> Ints:
    """Return the indices of the tokens whose word can be a negation cue."""
    tokens, count = np.empty(len(words) + 1, np.int32), 0
    for token in range(len(words)):
        tokens[u32(count)] = token
        count += int(word_kinds[u32(words[token] + 1)] & _OPENERS != 0)
    return tokens[:count]


@quick_kernel
def _scopes(
    keys: Keys,
    kinds: Ints,
    sentence_offsets: Ints,
    review_sentences: Ints,
    word_slots: Keys,
    shift: int,
    step: int,
    depth: int,
    accepts: Mask,
    slots: Ints,
    rows: Ints,
    word_rows: Ints,
    word_kinds: Ints,
    cues: Ints | None,
    longest_question: int,
    last_kind: int,
) -> tuple[Ints, Ints, Ints, Ints, Mask] | None:
    """Find each negation cue's scope by the clause patterns, for a whole batch.

    The cues are found too, unless `cues` gives their starts and ends. Return the arrays of
    `Scopes`: the token indices `cue`, `start` and `end`, the code in RULES that ended each scope,
    and `exempt`. With no scope, return None, which numba hands back faster.
    """
    words = longest_terms(keys, sentence_offsets, NO_BREAKS, word_slots, shift, step, depth)
    given = cues is not None
    candidates = _candidates(words, word_kinds) if cues is None else cues[0]
    text, patterns = (words, kinds), (accepts, slots, rows, word_rows)
    found = np.empty((4, 2 * len(candidates)), np.int32)
    size, sentence, review, free, covered_to = 0, 0, 0, 0, 0
    for index in range(len(candidates)):
        cue = i64(candidates[index])
        while sentence_offsets[sentence + 1] <= cue:
            sentence += 1
        while review_sentences[review + 1] <= sentence:
            review += 1
        first, last = i64(sentence_offsets[sentence]), i64(sentence_offsets[sentence + 1])
        previous = i64(sentence_offsets[max(sentence - 1, review_sentences[review])])
        kind, length = _match(text, patterns, cue, first, last, IDIOM, COUNTERFACTUAL)
        if cues is not None:
            kind, length = (kind if kind < COUNTERFACTUAL else CUE), cues[1, index] - cue
        elif kind == _NONE or cue < free or (kind == COUNTERFACTUAL and cue < covered_to):
            continue
        alone = review_sentences[review + 1] - review_sentences[review] == 1
        if kind == ANSWER and last - first <= 2 and alone:
            kind = IDIOM  # "None." as a whole text answers a question that we cannot see.
        free = cue + length
        start, end, rule = cue + 1, cue + 1, kind
        if kind == ANSWER and cue <= first + 2 and previous < first:
            start, end = _question_start(keys, kinds, previous, first, longest_question), first
        elif kind == TRAILING:
            start, end = _target_start(text, patterns, cue, first, last), cue
        elif kind == ELLIPSIS and not given:
            start, end = _denied_clause(text, patterns, cue, previous)
            # "I hoped to like it, but I didn't" is denied once, not twice.
            while size and found[0, size - 1] >= start and found[3, size - 1] == COUNTERFACTUAL:
                size -= 1
        if kind != IDIOM and (start < 0 or end > cue):
            start = cue + (length if given else 1)
            verb = _past_subject(text, patterns, cue, free, first, last)
            end, rule = _reach(text, patterns, kind, verb, first, last, last_kind)
            if rule == INTERRUPTION:
                size = _add_row(found, size, cue, start, end, rule)
                start = end + 1
                while start < last and kinds[start] < PAUSE:
                    start += 1
                start = min(start + 1, last)
                end, rule = _reach(text, patterns, kind, start, first, last, last_kind)
                rule = _PUNCTUATION if rule == INTERRUPTION else rule
            else:
                covered_to = end
            rule = kind if kind == COUNTERFACTUAL else rule
        size = _add_row(found, size, cue, start, end, rule)
    if not size:
        return None
    exempt = np.empty(size, np.bool_)
    for row in range(size):
        exempt[row] = found[3, row] == IDIOM
    return found[0, :size], found[1, :size], found[2, :size], found[3, :size], exempt
