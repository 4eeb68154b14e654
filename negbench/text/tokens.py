"""A batch of texts as columns with one row per token."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from negbench.errors import NegbenchError
from negbench.runtime.arrays import Ints, Keys, Mask, owners
from negbench.runtime.columns import string_bytes
from negbench.runtime.kernels import quick_kernel, u64
from negbench.text.characters import KEY_PRIME, KEY_SEED, NUMBER
from negbench.text.decoding import decode
from negbench.text.scanner import scan

if TYPE_CHECKING:
    import pyarrow as pa

_BYTE = np.dtype(np.uint8)
_SPARE_ROOM = 1 << 16
# A list is named first, since the test for an abstract class is slow.
_SEQUENCES = (list, Sequence)
_MAY_BE_GARBLED = re.compile(r"[\\ÂÃâïðÄ]")
_DAMAGED_NT = re.compile(r"^(n)\W+(t)$", re.IGNORECASE)
_PLAIN_FORMS = str.maketrans("’‘ʼ´`“”", "'''''\"\"", "\xad\u200c\u200d\u200e\u200f\u2060\ufeff")


@dataclass
class Tokens:
    """The tokens of a batch of texts, or reviews, numbered over the whole batch.

    No sentence is empty, but a review may have no sentence.
    """

    data: Ints
    """The UTF-8 bytes of all the texts."""
    text_offsets: Ints
    """Where each review begins in `data`, and where the last one ends."""
    starts: Ints
    ends: Ints
    keys: Keys
    """A hash of the token in lower case, with "n't" as "not": see `characters.word_key`."""
    kinds: Ints
    """WORD, NUMBER, HYPHEN, SYMBOL, QUOTE, PAUSE or STOP, from `characters`."""
    sentence_offsets: Ints
    """Offsets: the index of each sentence's first token, followed by the total of tokens."""
    review_sentences: Ints
    """Offsets: the index of each review's first sentence, followed by the total of sentences."""
    split_sentences: bool = True

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def review_count(self) -> int:
        return len(self.review_sentences) - 1

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_offsets) - 1

    @property
    def review_offsets(self) -> Ints:
        """Offsets: the index of each review's first token, followed by the total of tokens."""
        return self.sentence_offsets.take(self.review_sentences)

    @property
    def is_word(self) -> Mask:
        return self.kinds <= NUMBER

    @cached_property
    def sentence_of(self) -> Ints:
        return owners(self.sentence_offsets)

    @cached_property
    def review_of(self) -> Ints:
        return owners(self.review_offsets)

    @cached_property
    def review_keys(self) -> Keys:
        """A digest of each review's words, blind to letter case, spacing and punctuation."""
        return _word_digests(self.keys, self.kinds, self.review_offsets)

    def sentence_end(self, tokens: Ints) -> Ints:
        """Return where the sentence of each of these tokens ends: one past its last token."""
        return self.sentence_offsets[np.searchsorted(self.sentence_offsets, tokens, side="right")]

    def sentences_with(self, tokens: Ints) -> Mask:
        chosen = np.zeros(self.sentence_count, dtype=bool)
        chosen[self.sentence_of[tokens]] = True
        return chosen

    def original(self, start: int, end: int) -> str:
        """Return the text of the tokens from `start` up to `end`, as it was written."""
        if end <= start:
            return ""
        return self.data[self.starts[start] : self.ends[end - 1]].tobytes().decode(errors="replace")

    @cached_property
    def spellings(self) -> tuple[Ints, list[str]]:
        """The batch's vocabulary: each token's index into it, and the list of distinct spellings.

        The spellings keep their letter case, and are cleaned by `plain_spelling`.
        """
        raw = _byte_digests(self.data, self.starts, self.ends)
        _, first, index = np.unique(raw, return_index=True, return_inverse=True)
        written = (self.original(token, token + 1) for token in first.tolist())
        return index, [plain_spelling(spelling) for spelling in written]


def plain_spelling(spelling: str) -> str:
    """Return a token without entities, escapes, garbling, curly quotes or invisible characters."""
    if _MAY_BE_GARBLED.search(spelling):
        data, at, spelling = np.frombuffer(spelling.encode(), np.uint8), 0, ""
        while at < len(data):
            with np.errstate(over="ignore"):  # The hash of an entity's name wraps around.
                code, at = decode(data, at, len(data))
            spelling += "\ufffd" if 0xD800 <= code < 0xE000 or code > 0x10FFFF else chr(code)
    plain = html.unescape(html.unescape(spelling)).translate(_PLAIN_FORMS)
    return _DAMAGED_NT.sub(r"\1'\2", plain) or "\ufffd"


def tokenise(texts: "Sequence[str] | pa.Array", *, split_sentences: bool = True) -> Tokens:
    """Split texts into tokens and sentences. Without `split_sentences`, a text is one sentence."""
    if isinstance(texts, _SEQUENCES):
        encoded = [text.encode("utf-8", "replace") for text in texts]
        offsets = np.array([0, *accumulate(map(len, encoded))])
        return tokenise_bytes(b"".join(encoded), offsets, split_sentences)
    return tokenise_bytes(*string_bytes(texts), split_sentences)


def tokenise_bytes(content: bytes | memoryview, offsets: Ints, split_sentences: bool) -> Tokens:
    if len(content) >= 2**31:
        raise NegbenchError("A batch of text must be under 2 GB. Use a smaller test set.")
    data = np.frombuffer(content, _BYTE)
    # Prose has a token for every five bytes. Large unused arrays cost page faults.
    columns = scan(data, offsets, split_sentences, min(len(data), len(data) // 3 + _SPARE_ROOM) + 1)
    if not len(columns[-1]):
        columns = scan(data, offsets, split_sentences, len(data) + 1)
    return Tokens(data, offsets, *columns, split_sentences)  # type: ignore[call-arg]


@quick_kernel
def term_offsets(term_tokens: Ints, sentence_offsets: Ints, review_sentences: Ints) -> Ints:
    """Group the matched lexicon terms by review, given their token indices in ascending order.

    Return offsets: the index of each review's first term, followed by the total of terms.
    """
    offsets, term = np.empty(len(review_sentences), np.int64), 0
    for review, sentence in enumerate(review_sentences):
        while term < len(term_tokens) and term_tokens[u64(term)] < sentence_offsets[sentence]:
            term += 1
        offsets[review] = term
    return offsets


@quick_kernel
def _word_digests(keys: Keys, kinds: Ints, offsets: Ints) -> Keys:
    digests = np.empty(len(offsets) - 1, np.uint64)
    for index in range(len(digests)):
        digest = KEY_SEED
        for token in range(offsets[index], offsets[index + 1]):
            mixed = (digest ^ (digest >> np.uint64(29)) ^ keys[token]) * KEY_PRIME
            digest = mixed if kinds[token] <= NUMBER else digest
        digests[index] = digest
    return digests


@quick_kernel
def _byte_digests(data: Ints, starts: Ints, ends: Ints) -> Keys:
    digests = np.empty(len(starts), np.uint64)
    for token in range(len(starts)):
        digest = KEY_SEED
        for at in range(starts[token], ends[token]):
            digest = (digest ^ np.uint64(data[at])) * KEY_PRIME
        digests[token] = digest
    return digests
