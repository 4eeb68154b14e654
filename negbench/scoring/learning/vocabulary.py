"""The words, pairs and triples that occur often enough to get a score."""

import numpy as np
import pyarrow as pa

from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import from_numpy, to_numpy
from negbench.text.characters import word_key
from negbench.text.tokens import Tokens, plain_spelling

_FEWEST_USES = (3, 8, 16)
# Tokens such as "ca" and "n't" are looked up under another word.
_FULL_FORMS = {int(word_key(word)): word for word in ("not", "can", "will", "shall", "does")}


def frequent_terms(tokens: Tokens) -> list[str]:
    inside = np.ones(len(tokens), dtype=bool)
    word_of, places = _numbered(tokens.keys.view(np.int64), inside, _FEWEST_USES[0])
    words = [
        _FULL_FORMS.get(int(tokens.keys[at])) or plain_spelling(tokens.original(at, at + 1)).lower()
        for at in places.tolist()
    ]
    inside[tokens.sentence_offsets[:-1]] = False
    terms, term_of = list(words), word_of
    for length, fewest in enumerate(_FEWEST_USES[1:], 2):
        # A phrase is at most as frequent as the shorter ones in it, so only those are extended.
        before = np.roll(term_of, 1)
        possible = inside & (before >= 0) & (term_of >= 0)
        term_of, places = _numbered(before.astype(np.int64) << 32 | word_of, possible, fewest)
        phrases = word_of[places[:, None] + np.arange(1 - length, 1)].tolist()
        terms += [" ".join([words[word] for word in phrase]) for phrase in phrases]
    return terms


def _numbered(values: Ints, possible: Mask, fewest: int) -> tuple[Ints, Ints]:
    """A number for each value that is frequent, else -1; and a place where each one stands."""
    codes = to_numpy(pa.Array.dictionary_encode(from_numpy(values[possible])).indices)
    frequent = np.bincount(codes) >= fewest
    numbers = np.full(len(values), -1, np.int32)
    numbers[possible] = np.where(frequent, np.cumsum(frequent) - 1, -1)[codes]
    places = np.zeros(frequent.sum() + 1, np.int64)
    places[numbers] = np.arange(len(values))
    return numbers, places[:-1]
