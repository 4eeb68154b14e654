"""Finds links, handles, e-mail addresses and dates, which the tokeniser cuts into pieces.

In the kernels, `text` is the columns `data`, `starts`, `ends`, `keys` and `kinds` of `Tokens`.
"""

from dataclasses import replace

from negbench.runtime.arrays import Ints, Keys
from negbench.runtime.kernels import i64, inlined, quick_kernel, subroutine
from negbench.text.characters import DOMAINS, HYPHEN, NUMBER, PAUSE, SYMBOL, word_keys
from negbench.text.english import among
from negbench.text.tokens import Tokens, tokenise_bytes

SCHEMES = word_keys("http https ftp")
LONGEST_CODE = 12
"""The most adjacent tokens searched for an emoji shortcode's end, or for ".com" or a date."""
_TILDE = ord("~")
_AT, _DOT, _SLASH, _UNDERSCORE, _WWW = word_keys("@ . / _ www")


def with_whole_addresses(tokens: Tokens) -> Tokens:
    """Return the texts' tokens, with each link, handle, e-mail address or date as one symbol."""
    text = tokens.data, tokens.starts, tokens.ends, tokens.keys, tokens.kinds
    masked = tokens.data.copy()
    if not _mask_addresses(tokens.keys, text, tokens.review_offsets, masked):
        return tokens
    whole = tokenise_bytes(masked.data, tokens.text_offsets, tokens.split_sentences)
    return replace(whole, data=tokens.data)


@inlined
def touches_next(text: tuple, token: int, last: int) -> bool:
    return token + 1 < last and text[2][token] == text[1][token + 1]


@subroutine
def address_end(text: tuple, token: int, last: int) -> int:
    """Return the index after the link, handle, e-mail address or date that starts at `token`.

    Return `token` if none starts there. `last` is one past the text's last token.
    """
    keys, kinds = text[3], text[4]
    key, after = keys[token], token + 1
    link = (among(key, SCHEMES) and keys[after] != _DOT) or (key == _WWW and keys[after] == _DOT)
    found, slashes = link or (key == _AT and kinds[after] <= SYMBOL), 0
    end = after
    while touches_next(text, after - 1, last) and (found or after - token < LONGEST_CODE):
        link |= found and keys[after] == _SLASH and key != _AT
        dot = keys[after] == _DOT and key != _AT and touches_next(text, after, last)
        slash = keys[after] == _SLASH and kinds[token] == kinds[after - 1] == NUMBER
        inside = kinds[after] <= HYPHEN or keys[after] == _AT or keys[after] == _UNDERSCORE
        if not (link or dot or slash or inside):
            break
        slashes += int(slash)
        found |= (dot and among(keys[after + 1], DOMAINS)) or slashes == 2
        after += 1
        end = after if kinds[after - 1] < PAUSE else end
    return end if found else token


@inlined
def begins_a_run(text: tuple, token: int, first: int, last: int) -> bool:
    """Return whether a token begins a stretch of text without spaces, as a link does.

    It must touch the next token, and must not touch a word or number before it.
    """
    _, starts, ends, _, kinds = text
    apart = token == first or ends[token - 1] < starts[token] or kinds[token - 1] > NUMBER
    return apart and touches_next(text, token, last)


@inlined
def may_be_address(text: tuple, token: int, last: int) -> bool:
    return text[3][token] == _AT or (
        text[4][token] <= NUMBER and touches_next(text, token + 1, last)
    )


@quick_kernel
def _mask_addresses(keys: Keys, text: tuple, review_offsets: Ints, masked: Ints) -> bool:
    """Overwrite each address in `masked` with a run of one symbol. Return whether there was any."""
    found = False
    for review in range(len(review_offsets) - 1):
        first, last = i64(review_offsets[review]), i64(review_offsets[review + 1])
        end = first
        for token in range(first, last):
            begins = token >= end and begins_a_run(text, token, first, last)
            if begins and may_be_address(text, token, last):
                end = address_end(text, token, last)
                if end > token:
                    masked[text[1][token] : text[2][end - 1]], found = _TILDE, True
    return found
