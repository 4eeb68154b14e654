"""Finds names and identity phrases ("hard of hearing"), so that they carry no sentiment.

It handles the terms of `identity.toml` that describe a person only in some contexts. Throughout,
`text` is the columns `data`, `starts`, `ends`, `keys` and `kinds` of `Tokens`, and the sentence
runs from the token `first` up to `last`.
"""

import numpy as np

from negbench.runtime.arrays import Ints
from negbench.runtime.kernels import inlined, subroutine
from negbench.text.characters import HYPHEN, PAUSE, WORD, word_key, word_keys
from negbench.text.decoding import extend_key
from negbench.text.english import (
    COLOURED_THING,
    IDENTITY_PHRASE,
    among,
    is_listed,
    word_bits,
)

SILENT = word_key("<name>")
"""The token hash given to a name or an identity phrase. No learned lexicon scores it."""

_PEOPLE, _OF_PEOPLE, _AND, _I, _COMMA, _DOT = word_keys("<people> <of-people> and i , .")
_BE = word_keys("am is are was were 'm 's 're be been being became not very so quite really too")
_CONJUNCTIONS = word_keys("and but or so because now too")
_ARTICLES = word_keys("a an the")
_SMALL_IN_TITLES = word_keys("a an the and or but not of to in on at for with from by as")
_BEFORE_PLACE = word_keys("at from near called named")
_BEFORE_PLACE_OUTSIDE_TITLES = word_keys("to in on of with by for")
_ADDRESSING = word_keys("hi hello hey dear thanks regards ask tell meet call mr mrs ms miss dr")
_VERBS_OF_NAMES = word_keys(
    "is was has had 's said says feels felt told made called works went found came gave asked"
)
# "Joy is all I feel" is about the feeling, where "Joy is rude" is about a person.
_NAMING_A_FEELING = word_keys("what all how everything everywhere")
_LONGEST_PHRASE, _LONGEST_TITLE = 5, 14


@subroutine
def phrase_at(text: tuple, token: int, first: int, last: int, table: Ints) -> tuple[int, np.uint64]:
    """Find a phrase at `token` that must be merged into one token. Return its end index and hash.

    An identity phrase ("hard of hearing") gets the hash SILENT, which has no sentiment, and so does
    "poor" in "she is poor". A colour with its noun ("black screen") gets a hash of its own, so that
    it can have a score although "black" has none. Where there is no phrase, the end is `token`.
    """
    keys, kinds = text[3], text[4]
    key, end, found = keys[token], token, SILENT
    for after in range(token + 1, min(token + _LONGEST_PHRASE, last)):
        if kinds[after] != HYPHEN:
            key = extend_key(key, keys[after])
            bits = word_bits(table, key)
            if bits in (IDENTITY_PHRASE, COLOURED_THING):
                end, found = after + 1, (key if bits == COLOURED_THING else SILENT)
    if end == token and is_listed(table, _OF_PEOPLE, keys[token]):
        subject = token - 1
        while subject > first and among(keys[subject], _BE):
            subject -= 1
        ends = (
            token + 1 == last or kinds[token + 1] >= PAUSE or among(keys[token + 1], _CONJUNCTIONS)
        )
        end += int(
            ends and first <= subject < token - 1 and is_listed(table, _PEOPLE, keys[subject])
        )
    return end, found


@inlined
def _capitalised(text: tuple, token: int) -> bool:
    data, starts, ends, _, kinds = text
    return kinds[token] == WORD and 65 <= data[starts[token]] <= 90 and data[ends[token] - 1] >= 97


@inlined
def _is_title(text: tuple, first: int, last: int) -> bool:
    """Return whether a sentence looks like a heading: short, in title case, with no full stop."""
    data, starts, _, keys, _ = text
    if last - first > _LONGEST_TITLE or keys[last - 1] == _DOT:
        return False
    lower_case = False
    for token in range(first, last):
        lower_case |= 97 <= data[starts[token]] <= 122 and not among(keys[token], _SMALL_IN_TITLES)
    return not lower_case


@inlined
def _acts_like_a_name(text: tuple, token: int, last: int) -> bool:
    """Return whether the next words show a name: "Hope said", "Hope is late", "Hope and I"."""
    keys = text[3]
    if token + 1 == last:
        return False
    second = keys[min(token + 2, last - 1)]
    if keys[token + 1] == _AND:
        return second == _I
    return among(keys[token + 1], _VERBS_OF_NAMES) and not among(second, _NAMING_A_FEELING)


@inlined
def precedes_place(key: np.uint64) -> bool:
    """Return whether a word, such as "at" or "in", may stand before the name of a place."""
    return among(key, _BEFORE_PLACE) | among(key, _BEFORE_PLACE_OUTSIDE_TITLES)


@subroutine
def name_end(text: tuple, token: int, first: int, last: int, also_a_name: bool) -> int:
    """Return the end of the name that begins at this token, or `token` if none does.

    A name is several capitalised words after a preposition ("at Best Buy"), or a capitalised word
    that is `also_a_name` ("I met Hope"). A capital is not enough at the start of a sentence, in a
    title, or after an article or another capital: there the next words must also suggest a name.
    """
    data, starts, _, keys, _ = text
    if not _capitalised(text, token):
        return token
    if token == first:
        return token + int(also_a_name and _acts_like_a_name(text, token, last))
    before, two_before = keys[token - 1], keys[max(token - 2, first)]
    end = token + 1
    if data[starts[token - 1]] >= 97 and (
        among(before, _BEFORE_PLACE)
        or (among(before, _BEFORE_PLACE_OUTSIDE_TITLES) and not _is_title(text, first, last))
    ):
        while end < last and _capitalised(text, end):
            end += 1
    if end > token + 1:
        return end
    if not also_a_name:
        return token
    if among(two_before if before in (_COMMA, _DOT) else before, _ADDRESSING):
        return end
    doubtful = _capitalised(text, token - 1) or _is_title(text, first, last)
    if not precedes_place(before):
        doubtful |= among(before, _ARTICLES) or among(two_before, _ARTICLES)
    return token + int(not doubtful or _acts_like_a_name(text, token, last))
