"""Normalises informal text into the tokens of plain English.

Links and handles are dropped, hashtags are split, and elongated or styled words get the hash of
their usual spelling. A name or an identity phrase becomes one token that no lexicon knows. A text
in another language can be left with no token. Offsets still point into the original.

In the kernels, `text` is the columns `data`, `starts`, `ends`, `keys` and `kinds` of `Tokens`, and
`out` is the `starts`, `ends`, `keys` and `kinds` of the result.
"""

import numpy as np

from negbench.runtime.arrays import Ints, Keys, Mask
from negbench.runtime.kernels import i64, inlined, quick_kernel, subroutine, u32, u64
from negbench.text.addresses import (
    LONGEST_CODE,
    SCHEMES,
    address_end,
    begins_a_run,
    may_be_address,
    touches_next,
)
from negbench.text.characters import (
    ALPHANUMERIC,
    AUXILIARIES,
    AUXILIARY_STEMS,
    HYPHEN,
    KEY_SEED,
    NOT,
    NUMBER,
    PAUSE,
    SYMBOL,
    WORD,
    word_keys,
)
from negbench.text.decoding import extend_key
from negbench.text.english import (
    ALSO_A_NAME,
    DEPENDS_ON_NEIGHBOURS,
    ENGLISH,
    FOREIGN,
    LANGUAGE,
    MOST_PIECES,
    UNKNOWN,
    among,
    is_listed,
    segment,
    shipped_table,
    shortened,
    word_bits,
)
from negbench.text.identity import SILENT, name_end, phrase_at, precedes_place
from negbench.text.styled import has_styled_letter, unstyled
from negbench.text.tokens import Tokens

_HASH, _AT, _COLON, _A, _AN = word_keys("# @ : a an")
_N, _T = b"nt"
[_OPINIONS] = word_keys("<opinions>")
_LONGEST_HASHTAG, _LONGEST_LOAN = 48, 4


def normalise(tokens: Tokens, *, english_only: bool = False) -> Tokens:
    """Clean up informal text, giving the tokens that a learned lexicon looks up.

    Links and handles are dropped, hashtags are split, elongated words are shortened, and names are
    masked. With `english_only`, a text in another language is left with no token.
    """
    plain, origins = unstyled(tokens) if has_styled_letter(tokens.data) else (tokens, None)
    starts, ends, keys, kinds, sentences, reviews = _normalise(
        plain.keys,
        plain.data,
        plain.starts,
        plain.ends,
        plain.kinds,
        plain.sentence_offsets,
        plain.review_sentences,
        shipped_table(),
        english_only,
    )
    if origins is not None:
        starts, ends = origins[starts], origins[ends]
    return Tokens(tokens.data, tokens.text_offsets, starts, ends, keys, kinds, sentences, reviews)


@inlined
def _spelled(data: Ints, start: int, end: int) -> np.uint64:
    """Return the token hash of `data[start:end]`, read as one lower-case token."""
    key = KEY_SEED
    for at in range(start, end):
        key = extend_key(key, ALPHANUMERIC[data[at]] or data[at])
    return key


@subroutine
def _shortcode_end(text: tuple, token: int, last: int) -> int:
    """Return the end of the emoji shortcode (":smile:") that begins at this colon, else `token`."""
    after = token + 1
    while (
        after - token < LONGEST_CODE
        and touches_next(text, after, last)
        and text[4][after] <= SYMBOL
    ):
        after += 1
    return after + 1 if after > token + 1 and text[3][after] == _COLON else token


@inlined
def _put(out: tuple, count: int, start: int, end: int, key: np.uint64, kind: int) -> int:
    at = u64(count)
    out[0][at], out[1][at], out[2][at], out[3][at] = start, end, key, kind
    return count + 1


@subroutine
def _put_pieces(out: tuple, count: int, data: Ints, start: int, end: int, nexts: Ints) -> int:
    """Append the words that `segment` found in a hashtag, and return the new count of tokens."""
    at = start
    while at < end:
        after = start + i64(nexts[at - start])
        key = _spelled(data, at, after)
        for index in range(len(AUXILIARY_STEMS)):
            if key == extend_key(extend_key(AUXILIARY_STEMS[index], _N), _T):
                count = _put(out, count, at, after - 2, AUXILIARIES[index], WORD)
                at, key = after - 2, NOT
        count, at = _put(out, count, at, after, key, WORD), after
    return count


@inlined
def _foreignness(text: tuple, token: int, first: int, bits: int) -> int:
    """Weigh a word that is not known as English, as evidence that its text is in another language.

    Return 2 or more for a foreign word, 1 for an unknown one, and 0 for a likely name. `bits` is
    the word's flags from `word_bits`.
    """
    data, starts, ends, _, _ = text
    start, end = i64(starts[token]), i64(ends[token])
    if bits != UNKNOWN:
        return 2 * (token == first or data[start] >= 97)
    if data[start] >= 0xE4 or (data[start] >= 0xCE and end - start > 3):  # Another script
        return 2 * max(1, (end - start) // 12)
    accented = False
    for at in range(start, end):
        accented |= 0xC3 <= data[at] <= 0xC8
    return (1 + accented) * (data[start] >= 97)


@inlined
def _is_capital(byte: int) -> bool:
    return (byte >= 65) & (byte <= 90)


@quick_kernel
def _survey(keys: Keys, text: tuple, table: Ints) -> tuple[Ints, Mask]:
    """Return each token's flags from `word_bits`, and a mask of those that need no normalising.

    The loops have no branches, so the first waits for many lookups at once and the second is
    vectorised. The batch's first and last tokens, which lack neighbours, are never masked.
    """
    data, starts, ends, _, kinds = text
    size = len(keys)
    flags, initials = np.empty(size, np.int16), np.empty(size, np.uint8)
    for token in range(size):
        flags[token], initials[token] = word_bits(table, keys[token]), data[u32(starts[token])]
    plain = np.zeros(size, np.bool_)
    for token in range(1, size - 2):
        previous, key, kind, bits = keys[u64(token - 1)], keys[token], kinds[token], flags[token]
        second, third = u64(token + 1), u64(token + 2)
        usual = (bits & (DEPENDS_ON_NEIGHBOURS | FOREIGN) == 0) & (key != _AN) | (kind == NUMBER)
        place = precedes_place(previous) & _is_capital(initials[second])
        usual &= not (_is_capital(initials[token]) & (place | (bits & ALSO_A_NAME != 0)))
        usual &= (ends[token] != starts[second]) | (ends[second] != starts[third])
        mark = (kind >= SYMBOL) & (key != _COLON) & (key != _HASH) & (key != _AT)
        plain[token] = mark | (usual & (kind <= NUMBER))
    return flags, plain


@inlined
def _copy_plain(text: tuple, out: tuple, survey: tuple, token: int, last: int, count: int) -> tuple:
    """Copy tokens to `out` unchanged, stopping at `last` or the first that may need normalising.

    Return the index at which it stopped, and how many of the copied tokens were English words.
    """
    (_, starts, ends, keys, kinds), (flags, plain), english = text, survey, 0
    while token < last and plain[u64(token)]:
        at = u64(token)
        count = _put(out, count, starts[at], ends[at], keys[at], kinds[at])
        english += i64((flags[at] & LANGUAGE == ENGLISH) & (kinds[at] == WORD))
        token += 1
    return token, english


@inlined
def _read(
    text: tuple,
    bounds: Ints,
    out: tuple,
    count: int,
    firsts: Ints,
    table: Ints,
    survey: tuple,
    work: tuple,
) -> tuple[int, int, bool]:
    """Normalise one text, appending its tokens to `out` from index `count`.

    `bounds` holds the token offsets of the text's sentences, and their new offsets are written to
    `firsts`. `survey` is from `_survey`, and `work` is space for `segment`. Return the new count of
    tokens, the number of sentences, and whether the text is English.
    """
    data, starts, ends, keys, kinds = text
    token, review_end, sentences = i64(bounds[0]), i64(bounds[-1]), 0
    english, foreign, unknown, tag_end = 0, 0, 0, -1
    loan_start, loan_end = review_end, token  # The stretch that holds all foreign words
    for sentence in range(len(bounds) - 1):
        first, last, firsts[sentences] = i64(bounds[sentence]), i64(bounds[sentence + 1]), count
        while token < last:
            after, words = _copy_plain(text, out, survey, token, last, count)
            token, count, english = after, count + after - token, english + words
            if token == last:
                break
            start, end, key = i64(starts[token]), i64(ends[token]), keys[token]
            kind, after, joined = (
                i64(kinds[token]),
                token + 1,
                touches_next(text, token, review_end),
            )
            apart = begins_a_run(text, token, first, review_end)
            if apart and may_be_address(text, token, review_end):
                beyond = address_end(text, token, review_end)
                if beyond > token:
                    token = beyond
                    continue
            if kind == WORD:
                bits = i64(survey[0][token])
                if bits == UNKNOWN:
                    key = shortened(data, start, end, table, key)
                    bits = word_bits(table, key)
                tag = tag_end == after and bits == UNKNOWN and end - start <= _LONGEST_HASHTAG
                if tag and segment(data, start, end, table, work[0], work[1]):
                    count, token = _put_pieces(out, count, data, start, end, work[1]), after
                    continue
                english += bits & LANGUAGE == ENGLISH
                if (bits == UNKNOWN or bits & LANGUAGE == FOREIGN) and tag_end != after:
                    weight = _foreignness(text, token, first, bits)
                    foreign, unknown = foreign + weight // 2 * 2, unknown + weight % 2
                    if weight:
                        loan_start, loan_end = min(loan_start, token), after
                beyond, phrase = token, SILENT
                if bits > 0 and bits & DEPENDS_ON_NEIGHBOURS:
                    beyond, phrase = phrase_at(text, token, first, last, table)
                if bits > 0 and beyond == token and data[u64(start)] <= 90:
                    beyond = name_end(text, token, first, last, bits & ALSO_A_NAME > 0)
                if beyond > token:
                    end, key, after = i64(ends[beyond - 1]), phrase, beyond
                key = _A if key == _AN else key
            elif kind == HYPHEN:
                token = after
                continue
            elif key == _HASH and joined and kinds[after] == WORD:
                follows_tag, tag_end = tag_end == token, after + 1
                kind = PAUSE if follows_tag else kind
                # A tag that words follow is part of the sentence. Others are comments on it.
                inside = tag_end < last and kinds[tag_end] <= NUMBER
                inside = inside and not among(keys[tag_end], SCHEMES)
                if not follows_tag and (inside or token == first):
                    token = after
                    continue
            elif key == _COLON and apart:
                beyond = _shortcode_end(text, token, last)
                if beyond > token:
                    end, after = i64(ends[beyond - 1]), beyond
                    key = _spelled(data, start, end)
            count, token = _put(out, count, start, end, key, kind), after
        sentences += int(count > firsts[sentences])
    if len(bounds) > 1 and not sentences:  # A text that is only a link is neutral, not empty.
        count, sentences = _put(out, count, starts[token - 1], ends[token - 1], SILENT, SYMBOL), 1
    # Unknown words weigh half as much as foreign ones, and alone they must be far more.
    is_english = foreign + unknown <= (2 * english if foreign else 4 * english + 3)
    if not is_english and max(loan_end - loan_start, foreign // 2) <= _LONGEST_LOAN:
        # An English opinion beside one short foreign phrase, as in "Superb pain au chocolat"
        for token in range(bounds[0], review_end):
            outside = not loan_start <= token < loan_end
            is_english |= outside and is_listed(table, _OPINIONS, keys[token])
    return count, sentences, is_english


@quick_kernel
def _normalise(
    keys: Keys,
    data: Ints,
    starts: Ints,
    ends: Ints,
    kinds: Ints,
    bounds: Ints,
    texts: Ints,
    table: Ints,
    english_only: bool,
) -> tuple:
    """Drop links, split hashtags, respell elongated words and mask names in a batch of tokens.

    `bounds` holds each sentence's first token, and `texts` each text's first sentence. Return the
    new `starts`, `ends`, `keys`, `kinds`, `sentence_offsets` and `review_sentences` of `Tokens`.
    """
    text = data, starts, ends, keys, kinds
    room, survey = len(keys) + 1, _survey(keys, text, table)
    for key in keys:
        room += 2 * MOST_PIECES * int(key == _HASH)
    offsets = np.empty(room, np.int32), np.empty(room, np.int32)
    out = *offsets, np.empty(room, np.uint64), np.empty(room, np.uint8)
    sentences, reviews = np.empty_like(bounds), np.zeros_like(texts)
    work = np.empty(_LONGEST_HASHTAG + 1, np.int64), np.empty(_LONGEST_HASHTAG, np.int64)
    count, listed = 0, 0
    for review in range(len(reviews) - 1):
        own = bounds[texts[review] : texts[review + 1] + 1]
        after, added, english = _read(
            text, own, out, count, sentences[listed:], table, survey, work
        )
        if english or not english_only:
            count, listed = after, listed + added
        reviews[review + 1] = listed
    sentences[listed] = count
    columns = out[0][:count], out[1][:count], out[2][:count], out[3][:count]
    return *columns, sentences[: listed + 1], reviews
