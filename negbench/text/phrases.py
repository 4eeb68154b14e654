"""Finding words and phrases among tokens: a trie, held in a cuckoo hash table."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from negbench.errors import NegbenchError
from negbench.runtime.arrays import Ints, Keys, Mask
from negbench.runtime.kernels import i64, inlined, quick_kernel, u64
from negbench.text.characters import KEY_PRIME
from negbench.text.tokens import Tokens, tokenise

if TYPE_CHECKING:
    import pyarrow as pa

# A slot holds 40 bits of a node's key, its term's number plus one, and "a longer term goes on".
_PAYLOAD = np.uint64(2**24 - 1)
_MOST_TERMS = 2**23 - 2
NO_BREAKS = np.empty(0, np.int32)
_BLOCK = 1024
_SECOND_PRIME = np.uint64(0xD6E8FEB86659FD93)


class PhraseTable:
    """An index of words and phrases ("terms") that finds their longest matches in tokenised text.

    A term's number is its position in the list given, and the first of two with the same tokens
    wins. A match never crosses a sentence's end. A table that reads `backward` finds, for each
    token, the longest term that ends there, not the longest that begins there.
    """

    def __init__(
        self, terms: Tokens | Sequence[str], wanted: Mask | None = None, *, backward: bool = False
    ) -> None:
        self._terms = terms if isinstance(terms, Tokens) else tokenise(terms, split_sentences=False)
        if self._terms.review_count > _MOST_TERMS:
            raise NegbenchError(f"A lexicon can hold at most {_MOST_TERMS:,} entries.")
        self._offsets = self._terms.review_offsets
        self.lengths = np.diff(self._offsets)
        self.step = -1 if backward else 1
        wanted = self.lengths > 0 if wanted is None else wanted & (self.lengths > 0)
        # Few nodes are not terms, so this size nearly always does. A small table is kept sparse.
        bits = max(12, int(2.2 * wanted.sum()).bit_length())
        while not len(slots := _build(self._terms.keys, self._offsets, wanted, self.step, bits)):
            bits += 1
        self.slots = slots
        self._depth = int(self.lengths.max(initial=0, where=wanted))

    @classmethod
    def of_slots(cls, slots: Keys, lengths: Ints, backward: bool) -> "PhraseTable":
        """Rebuild a table from its saved hash array. It can search, but `shorter` is missing."""
        table = cls.__new__(cls)
        table.slots, table.lengths, table.step = slots, lengths, -1 if backward else 1
        table._depth = int(lengths.max())
        return table

    @cached_property
    def trie(self) -> tuple[Keys, int, int, int]:
        """The last four arguments of the kernels `longest_terms` and `matches`."""
        return self.slots, 65 - len(self.slots).bit_length(), self.step, self._depth

    def longest(self, tokens: Tokens) -> Ints:
        """Return for each token the index of the longest term that starts there, or -1.

        In a backward table, it is the longest that ends there.
        """
        return longest_terms(tokens.keys, tokens.sentence_offsets, NO_BREAKS, *self.trie)

    def find(self, tokens: Tokens, *, overlapping: bool = False) -> tuple[Ints, Ints]:
        """Return the token index and the term index of each match, in text order.

        The token is a match's first, or its last in a backward table. Matches that overlap one
        already found are dropped, unless `overlapping` is set.
        """
        return matches(
            tokens.keys, tokens.sentence_offsets, NO_BREAKS, self.lengths, overlapping, *self.trie
        )

    def numbers(self, terms: Tokens) -> Ints:
        """Look up each text of `terms` as a whole. Return its index in this table, or -1."""
        offsets = terms.review_offsets
        anchors = offsets[:-1] if self.step > 0 else offsets[1:] - 1
        found = np.append(self.longest(terms), -1)[anchors]
        return np.where(np.append(self.lengths, -1)[found] == np.diff(offsets), found, -1)

    @cached_property
    def shorter(self) -> Ints:
        """For each term, the index of the longest term that is its proper prefix, or -1.

        In a backward table, it is the longest proper suffix.
        """
        edges = self._offsets[1:] - 1 if self.step > 0 else self._offsets[:-1]
        keys = self._terms.keys.copy()
        keys[edges[self.lengths > 0]] = 0
        found = longest_terms(keys, self._offsets, NO_BREAKS, *self.trie)
        anchors = self._offsets[:-1] if self.step > 0 else self._offsets[1:] - 1
        return np.where(self.lengths > 0, np.append(found, -1)[anchors], -1).astype(np.int32)


def first_of_their_tokens(terms: "pa.Array") -> Mask:
    """Return a mask that drops empty terms, and those that tokenise the same as an earlier one."""
    tokens = tokenise(terms, split_sentences=False)
    return PhraseTable(tokens).numbers(tokens) == np.arange(len(terms))


@inlined
def _child(node: np.uint64, key: np.uint64) -> np.uint64:
    mixed = ((node << u64(23) | node >> u64(41)) + key) * _SECOND_PRIME
    return mixed ^ (mixed >> u64(32))


@inlined
def _homes(node: np.uint64, shift: int) -> tuple[np.uint64, np.uint64]:
    return node << u64(shift) >> u64(shift), (node * KEY_PRIME) >> u64(shift)


@inlined
def _look_up(slots: Keys, shift: int, work: Keys, count: int) -> None:
    """Look up the first `count` trie-node hashes of `work[0]` in the cuckoo hash table `slots`.

    `work[1]` gets each node's stored value (its term's index, and whether a longer term continues),
    or zero for a miss. Hits and misses alternate unpredictably, so the loops have no branch.
    """
    nodes, ones, others = work[0], work[1], work[2]
    for index in range(count):
        first, second = _homes(nodes[index], shift)
        ones[index], others[index] = slots[first], slots[second]
    for index in range(count):
        mark = nodes[index] & ~_PAYLOAD
        best = min(ones[index] ^ mark, others[index] ^ mark)
        ones[index] = best if best <= _PAYLOAD else u64(0)


@quick_kernel
def _build(keys: Keys, offsets: Ints, wanted: Mask, step: int, bits: int) -> Keys:
    """Return the hash table of the wanted terms, or an empty one if 2**bits slots are too few."""
    nodes, slots = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits, np.uint64)
    for term in range(len(wanted)):
        length = offsets[term + 1] - offsets[term] if wanted[term] else 0
        anchor = offsets[term] if step > 0 else offsets[term + 1] - 1
        path = u64(0)
        for depth in range(length):
            path = _child(path, keys[anchor + step * depth])
            payload = u64(2 * (term + 1) if depth == length - 1 else 1)
            first, second = _homes(path, 64 - bits)
            place = second if nodes[second] == path else first
            if nodes[place] == path:
                if depth < length - 1 or (slots[place] & _PAYLOAD) <= 1:
                    slots[place] |= payload
                continue
            node, slot = path, (path & ~_PAYLOAD) | payload
            for _ in range(500):
                node, nodes[place] = nodes[place], node
                slot, slots[place] = slots[place], slot
                if slot == 0:
                    break
                first, second = _homes(node, 64 - bits)
                place = second if place == first else first
            else:
                return slots[:0]
    return slots


@quick_kernel
def longest_terms(
    keys: Keys, sentences: Ints, breaks: Ints, slots: Keys, shift: int, step: int, depth: int
) -> Ints:
    """Return for each token the index of the longest term that matches there, or -1.

    `breaks` are token indices that act like the start of a sentence: no match runs across one.
    The trie is walked one depth at a time, for a block of tokens that fits in the cache.
    """
    size, block = len(keys), min(len(keys), _BLOCK) + 1
    found, walking = np.empty(size, np.int32), np.empty(block, np.uint32)
    work = np.empty((3, block), np.uint64)
    nodes, payloads = work[0], work[1]
    # Whether a walk may go on past each token.
    passable = np.ones(size + 1, np.uint8)
    for boundary in sentences:
        passable[boundary - (step > 0)] = 0
    for boundary in breaks:
        passable[min(max(boundary, 0), size) - (step > 0)] = 0
    for first in range(0, size, _BLOCK):
        count = min(_BLOCK, size - first)
        for index in range(count):
            walking[index], nodes[index] = first + index, _child(u64(0), keys[u64(first + index)])
        _look_up(slots, shift, work, count)
        for index in range(count):
            found[u64(first + index)] = (i64(payloads[index]) >> 1) - 1
        for reach in range(step, step * depth, step):
            kept = u64(0)
            for index in range(count):
                origin = i64(walking[index])
                walking[kept], nodes[kept] = origin, nodes[index]
                kept += payloads[index] & u64(passable[u64(origin + reach - step)])
            count = i64(kept)
            if not count:
                break
            for index in range(count):
                nodes[index] = _child(nodes[index], keys[u64(i64(walking[index]) + reach)])
            _look_up(slots, shift, work, count)
            for index in range(count):
                term = (i64(payloads[index]) >> 1) - 1
                found[walking[index]] = term + ((found[walking[index]] + 1) & (term >> 63))
    return found


@quick_kernel
def matches(
    keys: Keys,
    sentences: Ints,
    breaks: Ints,
    lengths: Ints,
    overlapping: bool,
    slots: Keys,
    shift: int,
    step: int,
    depth: int,
) -> tuple[Ints, Ints]:
    """Return the token index and the term index of each match: see `PhraseTable.find`."""
    found = longest_terms(keys, sentences, breaks, slots, shift, step, depth)
    tokens, terms = np.empty(len(found) + 1, np.int32), np.empty(len(found) + 1, np.int32)
    count = u64(0)
    for token in range(len(found)):
        tokens[count], terms[count] = token, found[token]
        count += u64(found[token] >= 0)
    size = i64(count)
    if overlapping:
        return tokens[:size], terms[:size]
    # Keep matches from the side that the table reads from, skipping any inside a kept one.
    first = 0 if step > 0 else size - 1
    kept, free = first, -(2**31)
    for index in range(first, first + step * size, step):
        if step * tokens[index] >= free:
            free = step * tokens[index] + lengths[terms[index]]
            tokens[kept], terms[kept] = tokens[index], terms[index]
            kept += step
    low, high = (0, kept) if step > 0 else (kept + 1, size)
    return tokens[low:high], terms[low:high]
