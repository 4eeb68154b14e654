"""The shipped hash table of words: how common each is, its language, and the lists it is on.

`scripts/scorer/english.py` builds it. Each 32-bit cell holds 24 bits of a word's hash, to identify
it, and a byte of flags made of the constants below. The hashing is perfect: the table begins with a
seed for each bucket of words, chosen so that no two words share a cell. A lookup then needs no
loop, whose end the processor would often mispredict.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from negbench.runtime.arrays import Ints, Keys
from negbench.runtime.files import package_file
from negbench.runtime.kernels import i64, inlined, subroutine, u64
from negbench.text.characters import ALPHANUMERIC, KEY_PRIME, KEY_SEED, word_keys
from negbench.text.decoding import extend_key

WORD_TABLE = package_file("english.npy")
COST = 15
"""The bit mask for a word's cost: minus its log frequency, or zero if hashtags never use it."""
ENGLISH, FOREIGN, LANGUAGE = 16, 32, 48
ALSO_A_NAME = 64
DEPENDS_ON_NEIGHBOURS = 128
"""The flag of a word that begins one of the table's phrases, or is on the list `<of-people>`."""
IDENTITY_PHRASE, COLOURED_THING, LISTED = 48, 49, 50
"""The flag values of multi-word entries. A word is on a list if "<list> word" is LISTED."""
UNKNOWN = -1
MOST_PIECES = 12
_MOST_RUNS = 5
_BUCKETS, _BUCKET_SHIFT = 1 << 14, np.uint64(64 - 14)
_LOAD, _SEEDS_AT_ONCE = 0.85, 512


def word_table(words: Mapping[str, int]) -> Ints:
    """Build the hash table that `word_bits` searches, from each word or phrase to its flag byte.

    The flags give a word's frequency, its language and whether it may be a name. Each bucket of
    words, largest first, gets the first seed that sends all of them to free cells.
    """
    flags = {_phrase_key(word): bits for word, bits in reversed(list(words.items()))}
    keys = np.array(list(flags), np.uint64)
    cells = _mark(keys) | np.array(list(flags.values()), np.uint64)
    table = np.zeros(_BUCKETS + math.ceil(len(keys) / _LOAD), np.uint32)
    buckets = (keys >> _BUCKET_SHIFT).astype(np.int64)
    order, sizes = np.argsort(buckets, kind="stable"), np.bincount(buckets)
    for members in sorted(np.split(order, np.cumsum(sizes)), key=len, reverse=True):
        if len(members):
            seed, slots = _free_slots(table, keys[members])
            table[buckets[members]], table[slots] = seed, cells[members]
    return table


def _phrase_key(phrase: str) -> int:
    key, *others = map(int, word_keys(phrase))
    for other in others:
        key = (key ^ other) * int(KEY_PRIME) % 2**64
    return key


def _free_slots(table: Ints, keys: Keys) -> tuple[int, Ints]:
    """Return the first seed that gives each of these keys a free cell of its own, and the cells."""
    seeds = np.arange(_SEEDS_AT_ONCE, dtype=np.uint64)
    while True:
        slots = _slot(keys, seeds[:, None], len(table))
        fits = ~table[slots].any(axis=1) & np.diff(np.sort(slots)).all(axis=1)
        if fits.any():
            return int(seeds[fits.argmax()]), slots[fits.argmax()]
        seeds += u64(_SEEDS_AT_ONCE)


@inlined
def _slot(key: Any, seed: Any, size: int) -> Any:
    """Return the index of a key's cell, in a table of `size` cells that begins with the seeds."""
    fraction = ((key ^ seed) * KEY_PRIME) >> u64(32)
    return u64(_BUCKETS) + (fraction * u64(size - _BUCKETS) >> u64(32))


@inlined
def _mark(key: Any) -> Any:
    """Return the 24 bits that identify a key in its cell, above the byte of flags."""
    return key >> u64(14) & u64(0xFFFFFF00)


@cache
def shipped_table() -> Ints:
    return np.asarray(np.load(WORD_TABLE, mmap_mode="r"))


@inlined
def among(key: np.uint64, keys: Keys) -> bool:
    found = False
    for other in keys:
        found |= key == other
    return found


@inlined
def word_bits(table: Ints, key: np.uint64) -> int:
    """Look up a word or phrase by hash. Return its flags (frequency, language...) or UNKNOWN."""
    cell = table[_slot(key, u64(table[key >> _BUCKET_SHIFT]), len(table))]
    bits = i64(u64(cell) ^ _mark(key))
    return bits if bits < 256 else UNKNOWN


@inlined
def is_listed(table: Ints, list_key: np.uint64, key: np.uint64) -> bool:
    return word_bits(table, extend_key(list_key, key)) == LISTED


@inlined
def _cost(table: Ints, key: np.uint64) -> int:
    return max(word_bits(table, key), 0) & COST


@subroutine
def shortened(data: Ints, start: int, end: int, table: Ints, key: np.uint64) -> np.uint64:
    """Return the hash of an elongated word's usual spelling ("soooo" is "so"), or else `key`.

    The word is `data[start:end]`. Each run of a letter is cut to one or two letters, and the
    commonest known word wins.
    """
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
def segment(data: Ints, start: int, end: int, table: Ints, costs: Ints, nexts: Ints) -> bool:
    """Split a hashtag into its likeliest words, and return whether it has 2 to MOST_PIECES.

    The split is written to `nexts`: the word that begins at byte n of the tag ends at `nexts[n]`.
    `costs` is working space.
    """
    size, impossible = end - start, 1 << 30
    costs[size] = 0
    for first in range(size - 1, -1, -1):
        # The cost and the word's end share an integer, so that one `min` with no branch keeps both.
        best, key = impossible, KEY_SEED
        for last in range(first + 1, size + 1):
            key = extend_key(key, ALPHANUMERIC[data[u64(start + last - 1)]])
            cost = _cost(table, key)
            cost += (cost == 0) * (1 + COST + 3 * (last - first))
            best = min(best, (cost + costs[u64(last)]) << 8 | (size - last))
        costs[first], nexts[first] = best >> 8, size - (best & 255)
    pieces, at = 0, 0
    while at < size:
        pieces, at = pieces + 1, i64(nexts[at])
    return 1 < pieces <= MOST_PIECES
