"""Reads mathematical and circled letters as the ASCII letters that they stand for."""

import unicodedata
from typing import Any

import numpy as np

from negbench.runtime.arrays import Ints
from negbench.runtime.kernels import inlined, quick_kernel
from negbench.text.tokens import Tokens, tokenise_bytes


@inlined
def _begins_styled_letter(first: Any, second: Any) -> Any:
    """Return whether two bytes of UTF-8 may begin a mathematical or a circled letter."""
    return (first == 0xF0) & (second == 0x9D) | (first == 0xE2) & (second | 1 == 0x93)


@quick_kernel
def has_styled_letter(data: Ints) -> bool:
    found = False
    for at in range(len(data) - 2):
        found |= _begins_styled_letter(data[at], data[at + 1])
    return found


def unstyled(tokens: Tokens) -> tuple[Tokens, Ints]:
    """Tokenise the texts with mathematical and circled letters written as ASCII.

    Also return where each new byte was in the original.
    """
    data = tokens.data
    plain, kept = data.copy(), np.ones(len(data) + 1, dtype=bool)
    for at in np.flatnonzero(_begins_styled_letter(data[:-2], data[1:-1])).tolist():
        end = at + (4 if data[at] == 0xF0 else 3)
        letter = unicodedata.normalize("NFKC", data[at:end].tobytes().decode(errors="ignore"))
        if len(letter) == 1 and letter.isascii():
            plain[at], kept[at + 1 : end] = ord(letter), False
    origins = np.flatnonzero(kept).astype(np.int32)
    offsets = np.searchsorted(origins, tokens.text_offsets)
    return tokenise_bytes(plain[kept[:-1]].tobytes(), offsets, tokens.split_sentences), origins
