"""Text as people type it, turned into the tokens of plain English.

Links and handles go, hashtags are split, and elongated or styled words get their usual key. A name
or an identity phrase becomes one token that no lexicon knows. A text in another language keeps no
token. Offsets still point into the original.
"""

import unicodedata
from collections.abc import Mapping
from functools import cache

import numpy as np

from negbench.runtime.arrays import Ints, Keys
from negbench.runtime.files import package_file
from negbench.runtime.kernels import i64, inlined, quick_kernel, subroutine, u32, u64
from negbench.text.characters import (
    ALPHANUMERIC,
    AUXILIARIES,
    AUXILIARY_STEMS,
    DOMAINS,
    HYPHEN,
    KEY_PRIME,
    KEY_SEED,
    NOT,
    NUMBER,
    PAUSE,
    QUOTE,
    SYMBOL,
    WORD,
    word_key,
    word_keys,
)
from negbench.text.scanner import extend_key
from negbench.text.tokens import Tokens, tokenise_bytes

WORD_TABLE = package_file("english.npy")
# A slot of that table holds 24 bits of a word's key and these 8 bits about the word.
COST = 15
"""Minus the logarithm of its frequency; zero for a word that is never part of a hashtag."""
ENGLISH, FOREIGN, IDENTITY_PHRASE = 16, 32, 48
ALSO_A_NAME, BEGINS_PHRASE = 64, 128
_LANGUAGE, _UNKNOWN, _SLOT_BITS = 48, -1, 18

SILENT = word_key("<name>")
_HASH, _AT, _COLON, _DOT, _SLASH, _UNDERSCORE, _A, _AN, _WWW = word_keys("# @ : . / _ a an www")
_SCHEMES = word_keys("http https ftp")
_BEFORE_NAME = word_keys("at to in from on of with near by for called named")
_AFTER_NAME = word_keys(
    "is was has had 's and said says feels felt told made called works went found came gave asked"
)
_LONGEST_HASHTAG, _MOST_PIECES, _MOST_RUNS, _LONGEST_CODE = 48, 12, 5, 12
# The first two bytes of the mathematical and the circled alphabets in UTF-8.
_STYLED = ((0xF0, 0x9D, 4), (0xE2, 0x92, 3), (0xE2, 0x93, 3))


def normalise(tokens: Tokens, *, english_only: bool = False) -> Tokens:
    """Return the same texts with the tokens that a learned lexicon looks up."""
    plain, origins = _unstyled(tokens)
    room = len(plain) + 2 * _MOST_PIECES * int(np.count_nonzero(plain.keys == _HASH)) + 1
    text = plain.data, plain.starts, plain.ends, plain.keys, plain.kinds
    out: tuple[np.ndarray, ...] = tuple(np.empty(room, column.dtype) for column in text[1:])
    bounds = plain.sentence_offsets, plain.review_sentences
    sentences, reviews = _normalise(plain.keys, text, bounds, out, _word_table(), english_only)
    starts, ends, keys, kinds = (column[: sentences[-1]] for column in out)
    if origins is not None:
        starts, ends = origins[starts], origins[ends]
    return Tokens(tokens.data, tokens.text_offsets, starts, ends, keys, kinds, sentences, reviews)


def word_table(words: Mapping[str, int]) -> Ints:
    """Return the hash table of these words' bits. Earlier words are found sooner."""
    table = np.zeros(1 << _SLOT_BITS, np.uint32)
    for word, bits in words.items():
        first, *others = map(int, word_keys(word))
        for key in others:
            first = (first ^ key) * int(KEY_PRIME) % 2**64
        slot = first >> (64 - _SLOT_BITS)
        while table[slot]:
            slot = (slot + 1) % len(table)
        table[slot] = (first >> 14 & 0xFFFFFF00) | bits
    return table


@cache
def _word_table() -> Ints:
    return np.asarray(np.load(WORD_TABLE, mmap_mode="r"))


def _unstyled(tokens: Tokens) -> tuple[Tokens, Ints | None]:
    """Return the tokens with styled letters as ASCII and, if there are any, each byte's origin."""
    data = tokens.data
    [leads] = (data[:-2] >= 0xE2).nonzero()
    if not len(leads):
        return tokens, None
    styled = [
        (at, size)
        for first, second, size in _STYLED
        for at in leads[(data[leads] == first) & (data[leads + 1] == second)].tolist()
    ]
    if not styled:
        return tokens, None
    plain, kept = data.copy(), np.ones(len(data) + 1, dtype=bool)
    for at, size in styled:
        letter = unicodedata.normalize(
            "NFKC", data[at : at + size].tobytes().decode(errors="ignore")
        )
        if len(letter) == 1 and letter.isascii():
            plain[at], kept[at + 1 : at + size] = ord(letter), False
    origins = np.flatnonzero(kept).astype(np.int32)
    offsets = np.searchsorted(origins, tokens.text_offsets)
    return tokenise_bytes(plain[kept[:-1]].tobytes(), offsets, tokens.split_sentences), origins


@inlined
def _among(key: np.uint64, keys: Keys) -> bool:
    found = False
    for other in keys:
        found |= key == other
    return found


@inlined
def _bits(table: Ints, key: np.uint64) -> int:
    """Return what the table knows of a word, or _UNKNOWN."""
    slot, mark = key >> u64(64 - _SLOT_BITS), i64(key >> u64(22) & u64(0xFFFFFF))
    while table[slot]:
        if i64(table[slot]) >> 8 == mark:
            return i64(table[slot]) & 255
        slot = (slot + u64(1)) & u64(len(table) - 1)
    return _UNKNOWN


@inlined
def _cost(table: Ints, key: np.uint64) -> int:
    return max(_bits(table, key), 0) & COST


@inlined
def _spelled(data: Ints, start: int, end: int) -> np.uint64:
    key = KEY_SEED
    for at in range(start, end):
        key = extend_key(key, ALPHANUMERIC[data[at]] or data[at])
    return key


@subroutine
def _shortened(data: Ints, start: int, end: int, table: Ints, key: np.uint64) -> np.uint64:
    """Return the commonest word that an elongated one makes with its runs cut to 1 or 2 letters."""
    elongated = False
    for at in range(start + 2, end):
        elongated |= data[at] == data[at - 1] and (data[at] | 32) == (data[at - 2] | 32)
    lowest = COST + 1
    for doubled in range(1 << _MOST_RUNS if elongated and end - start < 100 else 0):
        candidate, runs, length, last = KEY_SEED, 0, 0, 0
        for at in range(start, end):
            letter = i64(ALPHANUMERIC[data[at]] or data[at])
            length, last = (length + 1 if letter == last else 1), letter
            if length == 1 or (length == 2 and doubled >> runs & 1):
                candidate = extend_key(candidate, letter)
            runs += int(length == 2 and runs < _MOST_RUNS)
        cost = _cost(table, candidate)
        if cost and cost < lowest:
            key, lowest = candidate, cost
    return key


@subroutine
def _segment(data: Ints, start: int, end: int, table: Ints, costs: Ints, nexts: Ints) -> bool:
    """Find the likeliest words of a hashtag: the one that begins at byte n ends at `nexts[n]`."""
    size, impossible = end - start, 1 << 20
    costs[size] = 0
    for first in range(size - 1, -1, -1):
        costs[first], key = impossible, KEY_SEED
        for last in range(first + 1, size + 1):
            key = extend_key(key, ALPHANUMERIC[data[start + last - 1]])
            cost = _cost(table, key) or (1 + COST + 3 * (last - first))
            if cost + costs[last] <= costs[first]:
                costs[first], nexts[first] = cost + costs[last], last
    pieces, at = 0, 0
    while at < size:
        pieces, at = pieces + 1, i64(nexts[at])
    return 1 < pieces <= _MOST_PIECES


@inlined
def _joined(text: tuple, token: int, last: int) -> bool:
    """Whether the token touches the next one."""
    return token + 1 < last and text[2][token] == text[1][token + 1]


@inlined
def _titled(text: tuple, token: int) -> bool:
    data, starts, ends, _, kinds = text
    at = starts[token]
    return kinds[token] == WORD and 65 <= data[at] <= 90 and data[ends[token] - 1] >= 97


@subroutine
def _address_end(text: tuple, token: int, last: int) -> int:
    """Return one past the link, handle, e-mail address or date that begins here, or the token."""
    keys, kinds = text[3], text[4]
    key, after = keys[token], token + 1
    link = (_among(key, _SCHEMES) and keys[after] != _DOT) or (key == _WWW and keys[after] == _DOT)
    found, slashes = link or (key == _AT and kinds[after] <= SYMBOL), 0
    end = after
    while _joined(text, after - 1, last) and (found or after - token < _LONGEST_CODE):
        link |= found and keys[after] == _SLASH and key != _AT
        dot = keys[after] == _DOT and key != _AT and _joined(text, after, last)
        slash = keys[after] == _SLASH and kinds[token] == kinds[after - 1] == NUMBER
        inside = kinds[after] <= HYPHEN or keys[after] == _AT or keys[after] == _UNDERSCORE
        if not (link or dot or slash or inside):
            break
        slashes += int(slash)
        found |= (dot and _among(keys[after + 1], DOMAINS)) or slashes == 2
        after += 1
        end = after if kinds[after - 1] < PAUSE else end
    return end if found else token


@subroutine
def _shortcode_end(text: tuple, token: int, last: int) -> int:
    """Return one past the emoji shortcode that begins at this colon, or the token."""
    after = token + 1
    while after - token < _LONGEST_CODE and _joined(text, after, last) and text[4][after] <= SYMBOL:
        after += 1
    return after + 1 if after > token + 1 and text[3][after] == _COLON else token


@subroutine
def _name_end(text: tuple, token: int, first: int, last: int, bits: int, table: Ints) -> int:
    """Return one past the identity phrase or capitalised name that begins here, or the token."""
    data, starts, _, keys, kinds = text
    key, end = keys[token], token
    for after in range(token + 1, min(token + 5, last) if bits & BEGINS_PHRASE else 0):
        if kinds[after] != HYPHEN:
            key = (key ^ keys[after]) * KEY_PRIME
            end = after + 1 if _bits(table, key) == IDENTITY_PHRASE else end
    if end > token or not _titled(text, token):
        return end
    if token == first:
        begins = token + 1 < last and _among(keys[token + 1], _AFTER_NAME)
        return token + int(begins and bits & ALSO_A_NAME > 0)
    if data[starts[token - 1]] >= 97 and _among(keys[token - 1], _BEFORE_NAME):
        while end < last and _titled(text, end):
            end += 1
    if end > token + 1:
        return end
    in_title = _titled(text, token - 1) and (
        token > first + 1 or (last > token + 1 and _titled(text, token + 1))
    )
    return token + int(bits & ALSO_A_NAME > 0 and not in_title)


@inlined
def _put(out: tuple, count: int, start: int, end: int, key: np.uint64, kind: int) -> int:
    at = u64(count)
    out[0][at], out[1][at], out[2][at], out[3][at] = start, end, key, kind
    return count + 1


@subroutine
def _put_pieces(out: tuple, count: int, data: Ints, start: int, end: int, nexts: Ints) -> int:
    at = start
    while at < end:
        after = start + i64(nexts[at - start])
        key = _spelled(data, at, after)
        for index in range(len(AUXILIARY_STEMS)):
            if key == extend_key(extend_key(AUXILIARY_STEMS[index], ord("n")), ord("t")):
                count = _put(out, count, at, after - 2, AUXILIARIES[index], WORD)
                at, key = after - 2, NOT
        count, at = _put(out, count, at, after, key, WORD), after
    return count


@inlined
def _foreignness(text: tuple, token: int, first: int, bits: int) -> int:
    """Return 2 for a word of another language and 1 for an unknown one. Names are neither."""
    data, starts, ends, _, _ = text
    start, end = i64(starts[token]), i64(ends[token])
    if bits != _UNKNOWN:
        return 2 * (token == first or data[start] >= 97)
    if data[start] >= 0xE4 or (data[start] >= 0xCE and end - start > 3):  # Another script
        return 2 * max(1, (end - start) // 12)
    accented = False
    for at in range(start, end):
        accented |= 0xC3 <= data[at] <= 0xC8
    return (1 + accented) * (data[start] >= 97)


@inlined
def _copy_plain(text: tuple, out: tuple, table: Ints, token: int, last: int, count: int) -> tuple:
    """Copy the tokens that need no second look. Return the next token, and how many were English.

    That is nearly all of them, so the test has few branches.
    """
    data, starts, ends, keys, kinds = text
    english, final = 0, u64(len(keys) - 1)
    while token < last:
        at = u64(token)
        second, third, key = min(at + u64(1), final), min(at + u64(2), final), keys[at]
        bits = _bits(table, key)
        usual = (bits & (BEGINS_PHRASE | FOREIGN) == 0) & (key != _AN) | (kinds[at] == NUMBER)
        name = (bits & ALSO_A_NAME != 0) | ((i64(data[u32(starts[second])]) - 65) & 255 < 26)
        usual &= (data[u32(starts[at])] >= 97) | (not name)
        usual &= (ends[at] != starts[second]) | (ends[second] != starts[third])
        if not (usual | ((kinds[at] >= QUOTE) & (key != _COLON))):
            break
        count = _put(out, count, starts[at], ends[at], key, kinds[at])
        token, english = token + 1, english + int(bits & _LANGUAGE == ENGLISH)
    return token, english


@subroutine
def _read(
    text: tuple, bounds: Ints, out: tuple, count: int, firsts: Ints, table: Ints, work: tuple
) -> tuple[int, int, bool]:
    """Put out the tokens of one text, whose sentences have these bounds, from place `count` on.

    Return the new count, how many sentences were listed in `firsts`, and whether it is English.
    """
    data, starts, ends, keys, kinds = text
    token, review_end, sentences = i64(bounds[0]), i64(bounds[-1]), 0
    english, foreign, unknown, tag_end = 0, 0, 0, -1
    for sentence in range(len(bounds) - 1):
        first, last, firsts[sentences] = i64(bounds[sentence]), i64(bounds[sentence + 1]), count
        while token < last:
            after, words = _copy_plain(text, out, table, token, last, count)
            token, count, english = after, count + after - token, english + words
            if token == last:
                break
            start, end, key = i64(starts[token]), i64(ends[token]), keys[token]
            kind, after, joined = i64(kinds[token]), token + 1, _joined(text, token, review_end)
            apart = token == first or ends[token - 1] < start or kinds[token - 1] > NUMBER
            apart &= joined
            if apart and (key == _AT or (kind <= NUMBER and _joined(text, after, review_end))):
                beyond = _address_end(text, token, review_end)
                if beyond > token:
                    token = beyond
                    continue
            if kind == WORD:
                bits = _bits(table, key)
                if bits == _UNKNOWN:
                    key = _shortened(data, start, end, table, key)
                    bits = _bits(table, key)
                tag = tag_end == after and bits == _UNKNOWN and end - start <= _LONGEST_HASHTAG
                if tag and _segment(data, start, end, table, work[0], work[1]):
                    count, token = _put_pieces(out, count, data, start, end, work[1]), after
                    continue
                english += bits & _LANGUAGE == ENGLISH
                if (bits == _UNKNOWN or bits & _LANGUAGE == FOREIGN) and tag_end != after:
                    weight = _foreignness(text, token, first, bits)
                    foreign, unknown = foreign + weight // 2 * 2, unknown + weight % 2
                if bits > 0 and (bits & BEGINS_PHRASE or data[u64(start)] <= 90):
                    beyond = _name_end(text, token, first, last, bits, table)
                    if beyond > token:
                        end, key, after = i64(ends[beyond - 1]), SILENT, beyond
                key = _A if key == _AN else key
            elif kind == HYPHEN:
                token = after
                continue
            elif key == _HASH and joined and kinds[after] == WORD:
                follows_tag, tag_end, kind = tag_end == token, after + 1, PAUSE
                if not follows_tag:  # Only between two hashtags is the sign a pause.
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
    return count, sentences, foreign + unknown <= (2 * english if foreign else 4 * english + 3)


@quick_kernel
def _normalise(
    keys: Keys, text: tuple, bounds: tuple, out: tuple, table: Ints, english_only: bool
) -> tuple[Ints, Ints]:
    """Fill `out`, and return its sentence offsets and each text's first sentence."""
    sentences, reviews = np.empty_like(bounds[0]), np.zeros_like(bounds[1])
    work = np.empty(_LONGEST_HASHTAG + 1, np.int64), np.empty(_LONGEST_HASHTAG, np.int64)
    count, listed = 0, 0
    for review in range(len(reviews) - 1):
        own = bounds[0][bounds[1][review] : bounds[1][review + 1] + 1]
        after, added, english = _read(text, own, out, count, sentences[listed:], table, work)
        if english or not english_only:
            count, listed = after, listed + added
        reviews[review + 1] = listed
    sentences[listed] = count
    return sentences[: listed + 1], reviews
