"""The tokeniser and sentence splitter: one pass over UTF-8 bytes.

Entities, tags and typographic variants are read in place, so offsets point into the original.
"""

import numpy as np

from negbench.runtime.arrays import Ints, Keys
from negbench.runtime.kernels import i64, inlined, quick_kernel, subroutine, u64
from negbench.text.characters import (
    ABBREVIATIONS,
    ALPHANUMERIC,
    AUXILIARIES,
    AUXILIARY_STEMS,
    BLOCK_TAGS,
    CANNOT,
    CLASSES,
    CLITICS,
    DOMAINS,
    ENTITY_CODES,
    ENTITY_KEYS,
    FOLDED,
    GARBLED_BYTES,
    HYPHEN,
    INLINE_TAGS,
    INVISIBLE,
    JOINERS,
    KEY_PRIME,
    KEY_SEED,
    NEWLINE,
    NOT,
    NUMBER,
    PARAGRAPH,
    PAUSE,
    QUOTE,
    SPACE,
    STOP,
    SYMBOL,
    WORD,
)

_BLANK, _APOSTROPHE, _DOT, _AMPERSAND, _LESS, _GREATER, _SEMICOLON, _HASH, _SLASH = b" '.&<>;#/"
_DASH, _COMMA, _COLON, _EQUALS, _DOUBLE_QUOTE, _OPEN, _CLOSE, _BAR = b'-,:="()|'
_N, _T, _X, _D, _P, _THREE, _BACKSLASH = b"ntxdp3\\"
_LONGEST_TAG = 300


@inlined
def extend_key(key: np.uint64, code: int) -> np.uint64:
    return (key ^ u64(code)) * KEY_PRIME


@inlined
def _byte(data: Ints, at: int, end: int) -> int:
    return i64(data[u64(at)]) if at < end else 0


@inlined
def _ascii_run(data: Ints, at: int, end: int, key: np.uint64) -> tuple[np.uint64, int]:
    """Add the ASCII letters and digits from `at` on to a key."""
    while at < end:
        letter = ALPHANUMERIC[data[u64(at)]]
        if letter == 0:
            break
        key = extend_key(key, letter)
        at += 1
    return key, at


@inlined
def _find(keys: Keys, key: np.uint64) -> int:
    for index in range(len(keys)):
        if keys[index] == key:
            return index
    return -1


@inlined
def _entity(data: Ints, at: int, end: int) -> tuple[int, int]:
    """The character named from `at`, just past an ampersand; the ampersand if none is."""
    numeric = _byte(data, at, end) == _HASH
    key, after = _ascii_run(data, at + numeric, min(end, at + 10), KEY_SEED)
    if _byte(data, after, end) != _SEMICOLON:
        return _AMPERSAND, at
    if not numeric:
        index = _find(ENTITY_KEYS, key)
        return (ENTITY_CODES[index], after + 1) if index >= 0 else (_AMPERSAND, at)
    hexadecimal = ALPHANUMERIC[data[at + 1]] == _X
    code = 0
    for place in range(at + 1 + hexadecimal, after):
        digit = i64(ALPHANUMERIC[data[place]])
        code = code * (16 if hexadecimal else 10) + (digit - 48 if digit < 97 else digit - 87)
    return code, after + 1


@inlined
def _tag(data: Ints, at: int, end: int) -> tuple[int, int]:
    """What the HTML tag from `at`, just past its bracket, stands for; the bracket if no tag."""
    key, after = _ascii_run(data, at + (_byte(data, at, end) == _SLASH), end, KEY_SEED)
    block = _find(BLOCK_TAGS, key) >= 0
    if block or _find(INLINE_TAGS, key) >= 0:
        attributes = False
        for place in range(after, min(end, after + _LONGEST_TAG)):
            attributes |= data[place] == _EQUALS
            if data[place] == _GREATER and (attributes or place <= after + 2):
                return (PARAGRAPH if block else _BLANK), place + 1
    return _LESS, at


@subroutine
def _decode(data: Ints, at: int, end: int) -> tuple[int, int]:
    """The character that the bytes, entity or tag at `at` stand for, and where they end."""
    for spelling in range(len(GARBLED_BYTES)):
        size = 0
        while GARBLED_BYTES[spelling, size] == _byte(data, at + size, end) != 0:
            size += 1
        if GARBLED_BYTES[spelling, size] == 0:
            return _APOSTROPHE, at + size
    code, after = _byte(data, at, end), at + 1
    if code >= 0xC0:
        extra = 1 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x3F >> extra
        for _ in range(extra):
            code = (code << 6) | (_byte(data, after, end) & 0x3F)
            after += i64(after < end)
    elif code == _LESS:
        code, after = _tag(data, after, end)
    while code == _AMPERSAND:  # Twice for text that was escaped twice: &amp;#39;
        before = after
        code, after = _entity(data, after, end)
        if after == before:
            break
    return code, after


@inlined
def _character(data: Ints, at: int, end: int) -> tuple[int, int, int]:
    """The character at `at`, folded to its plain lower-case form; its class; where it ends."""
    code, after = _byte(data, at, end), at + 1
    if code >= 0xC0 or code in (_LESS, _AMPERSAND, _BACKSLASH):
        code, after = _decode(data, at, end)
    if 0xFF01 <= code <= 0xFF5E:  # Full-width ASCII
        code -= 0xFEE0
    if code < len(FOLDED):
        code = i64(FOLDED[code])
        return code, i64(CLASSES[code]), after
    if 0xFE00 <= code <= 0xFE0F or code == 0xFEFF or 0x1F3FB <= code <= 0x1F3FF:
        return code, INVISIBLE, after
    return code, (WORD if code < 0xD800 else PAUSE if code >= 0x1F000 else SYMBOL), after


@inlined
def _is_digit(byte: int) -> bool:
    return (byte >= 48) & (byte <= 57)


@inlined
def _ends_in_nt(data: Ints, start: int, end: int) -> bool:
    last, before = data[u64(end - 1)] | 32, data[u64(max(end - 2, 0))] | 32
    return (end - start > 3) & (before == _N) & (last == _T)


@inlined
def _may_go_on(data: Ints, start: int, at: int, end: int) -> bool:
    """Whether `_word_tail` has anything to look at. Nearly always it has not."""
    last, following = data[u64(max(at - 1, 0))], _byte(data, at, end)
    before_t = ((last | 32) == _N) & ((_byte(data, at + 1, end) | 32) == _T)
    return (at == start) | JOINERS[following] | _is_digit(last) | before_t


@subroutine
def _word_tail(data: Ints, start: int, at: int, end: int, key: np.uint64) -> tuple:
    """Read on past a word's ASCII run. Returns its key, its end and where a final n't begins."""
    while True:
        code, kind, after = _character(data, at, end)
        following, beyond = _ascii_run(data, after, end, KEY_SEED)
        last = ALPHANUMERIC[data[at - 1]] if at > start else 0
        if last == _N and following == extend_key(KEY_SEED, _T):
            stem = _ascii_run(data, start, at - 1, KEY_SEED)[0]
            mistyped = code in (_BLANK, _SEMICOLON, _DOUBLE_QUOTE)
            mistyped &= _find(AUXILIARY_STEMS, stem) >= 0 and _byte(data, beyond, end) != _DASH
            if code == _APOSTROPHE or mistyped:
                return key, beyond, at - 1
        if code == _APOSTROPHE:
            if following == extend_key(extend_key(KEY_SEED, _N), _T):  # do'nt
                return key, beyond, at
            inside = beyond > after and _find(CLITICS, following) < 0
        elif code in (_DOT, _COMMA, _COLON):
            inside = _is_digit(last) and _is_digit(_byte(data, after, end))
        else:
            inside = kind <= NUMBER or kind == INVISIBLE
        if not inside:
            return key, at, -1
        key, at = _ascii_run(data, after, end, key if kind == INVISIBLE else extend_key(key, code))


@inlined
def _emoticon(data: Ints, code: int, at: int, end: int) -> tuple[np.uint64, int]:
    """The key and end of the emoticon whose eyes end at `at`; an end of -1 if there is none."""
    mouth_at = at + (_byte(data, at, end) == _DASH)
    mouth = FOLDED[_byte(data, mouth_at, end)]
    after = mouth_at + 1
    if code == _LESS:
        found = mouth == _THREE and mouth_at == at
    else:
        found = mouth in (_OPEN, _CLOSE, _D, _P, _SLASH, _BAR)
        while found and mouth in (_OPEN, _CLOSE) and _byte(data, after, end) == mouth:
            after += 1
    following = _byte(data, after, end)
    found = found and ALPHANUMERIC[following] == 0 and following != _SLASH
    return extend_key(extend_key(KEY_SEED, code), mouth), (after if found else -1)


@inlined
def _mark(data: Ints, first: int, start: int, end: int, previous: np.uint64, joined: int) -> tuple:
    """Read a token that is no word, in the text that runs from `first` to `end`.

    `joined` is the length of the word that touches it on the left.
    """
    code, kind, at = _character(data, start, end)
    key = extend_key(KEY_SEED, code)
    following, beyond = _ascii_run(data, at, min(end, at + 4), KEY_SEED)
    if code == _APOSTROPHE and _find(CLITICS, following) >= 0:
        return _ascii_run(data, at, end, key)[0], WORD, beyond
    if code in (_COLON, _SEMICOLON, _EQUALS, _LESS):
        face, after = _emoticon(data, code, at, end)
        if after >= 0:
            return face, PAUSE, after
    if code < 128 and kind not in (PAUSE, QUOTE) and _byte(data, at, end) == code:
        while _byte(data, at, end) == code:
            at += 1
        return extend_key(key, code), (PAUSE if kind == HYPHEN else kind), at
    if kind == HYPHEN and not (joined and beyond > at):
        kind = PAUSE
    elif code == _DOT and joined:
        initial = joined == 1 and (
            (start - 2 >= first and data[start - 2] == _DOT)
            or (beyond == at + 1 and _byte(data, beyond, end) == _DOT)
        )
        if initial or _find(ABBREVIATIONS, previous) >= 0 or _find(DOMAINS, following) >= 0:
            kind = SYMBOL
    return key, kind, at


@quick_kernel
def scan(text: Ints, offsets: Ints, split_sentences: bool, room: int) -> tuple:
    """The columns of `Tokens`, from `starts` on; the last is empty if `room` was too small."""
    starts, ends = np.empty(room, np.int32), np.empty(room, np.int32)
    keys, kinds = np.empty(room, np.uint64), np.empty(room, np.uint8)
    sentences, texts = np.empty(room, np.int32), np.empty(len(offsets), np.int32)
    count, sentence_count = u64(0), 0
    one = u64(1)
    for index in range(len(offsets) - 1):
        at, end = i64(offsets[index]), i64(offsets[index + 1])
        if i64(count) + end - at >= room:
            return starts, ends, keys, kinds, sentences, texts[:0]
        texts[index] = sentence_count
        first = count
        new_sentence, stopped, newlines = True, False, 0
        while at < end:
            start, negation = at, -1
            key, at = _ascii_run(text, at, end, KEY_SEED)
            kind = WORD
            if at == start:
                code, kind, after = _character(text, at, end)
                if kind >= SPACE:
                    newlines += i64(kind == NEWLINE) + (code == PARAGRAPH)
                    at = after
                    continue
            joined = count > first and ends[count - one] == start
            if kind > NUMBER:
                length = start - starts[count - one] if joined and kinds[count - one] == WORD else 0
                previous = keys[count - one] if joined else key
                key, kind, at = _mark(text, i64(offsets[index]), start, end, previous, length)
            else:
                kind = NUMBER if _is_digit(text[u64(start)]) else WORD
                if _may_go_on(text, start, at, end):
                    key, at, negation = _word_tail(text, start, at, end, key)
                if key == CANNOT:
                    negation = start + 3
                elif negation < 0 and _ends_in_nt(text, start, at):
                    stem = _ascii_run(text, start, at - 2, KEY_SEED)[0]
                    if _find(AUXILIARY_STEMS, stem) >= 0:
                        negation = at - 2

            if stopped or newlines:
                closes = kind == STOP or (joined and kind >= QUOTE)
                # A line that goes on in lower case was only wrapped.
                breaks = newlines > 1 or (newlines == 1 and not 97 <= text[start] <= 122)
                new_sentence |= split_sentences and (breaks or (stopped and not closes))
                stopped, newlines = stopped and closes, 0
            if new_sentence:
                sentences[sentence_count] = count
                sentence_count += 1
                new_sentence = False
            stopped |= kind == STOP

            if negation > start:
                stem, after = _ascii_run(text, start, negation, KEY_SEED)
                auxiliary = _find(AUXILIARY_STEMS, stem)
                starts[count], ends[count], kinds[count] = start, negation, WORD
                keys[count] = AUXILIARIES[auxiliary] if auxiliary >= 0 else stem
                count += one
                start = negation
            starts[count], ends[count], kinds[count] = start, at, kind
            keys[count] = NOT if negation >= 0 else key
            count += one
            at += _byte(text, at, end) == _BLANK
    texts[-1] = sentence_count
    sentences[sentence_count] = count
    size = i64(count)
    return (
        starts[:size],
        ends[:size],
        keys[:size],
        kinds[:size],
        sentences[: sentence_count + 1],
        texts,
    )
