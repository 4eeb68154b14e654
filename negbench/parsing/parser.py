"""Parse the sentences of a batch: each distinct one once, on all cores, and never again."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from negbench.errors import unknown_name
from negbench.parsing.backends import Backend, Benepar, Spacy
from negbench.parsing.parses import Parser, Parses
from negbench.parsing.pieces import as_sentences, cut
from negbench.parsing.records import pack, unpack
from negbench.parsing.sentences import LONGEST, Sentences
from negbench.parsing.store import Store
from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.cache import cache_key, cache_root
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.text.tokens import Tokens

log = logging.getLogger(__name__)

BACKENDS: dict[str, type[Backend]] = {"spacy": Spacy, "benepar": Benepar}


def open_parser(
    backend: str = "spacy",
    model: str | None = None,
    gpu: bool | None = None,
    workers: Workers | None = None,
) -> Parser:
    """Nothing is loaded until a sentence is missing from the cache. `model` is a name or folder."""
    if backend not in BACKENDS:
        raise unknown_name("parser back end", backend, BACKENDS)
    return CachedParser(BACKENDS[backend](model, gpu), workers or Workers())


@dataclass(frozen=True)
class CachedParser:
    backend: Backend
    workers: Workers

    def identity(self) -> dict[str, Any]:
        return dict(self.backend.identity)

    def parse(self, tokens: Tokens, wanted: Mask) -> Parses:
        pieces = cut(tokens, wanted)
        if too_long := np.count_nonzero(np.diff(tokens.sentence_offsets)[wanted] > LONGEST):
            log.warning("Sentences of over %d tokens, parsed in pieces: %d.", LONGEST, too_long)
        keys, first, record_of = np.unique(
            pieces.keys(tokens), return_index=True, return_inverse=True
        )
        records = self._records(tokens, keys, pieces.start[first], pieces.end[first])
        parses, fell_back = unpack(records, record_of, pieces, wanted.copy(), len(tokens))
        if fell_back:
            log.warning("Sentences that benepar cannot read, given projected trees: %d.", fell_back)
        return parses

    def _records(self, tokens: Tokens, keys: Ints, start: Ints, end: Ints) -> list[bytes]:
        if not len(keys):
            return []
        name = cache_key(self.backend.identity, bool(self.backend.gpu))
        store = Store(cache_root() / "parses" / f"{name}.sqlite")
        records = store.get(keys.tolist())
        if all(records):
            return records
        # The keys are in order of length, and so are the batches.
        missing = np.flatnonzero([not record for record in records])
        batch_of = np.cumsum((end - start)[missing]) // self.backend.batch_tokens
        batches = np.split(missing, np.flatnonzero(np.diff(batch_of)) + 1)
        workers = self.workers if len(batches) > 1 else Workers(1)
        shards = (as_sentences(tokens, start[rows], end[rows]) for rows in batches)
        results = workers.map(partial(_parse_shard, self.backend), shards)
        with track("Parsing", int((end - start)[missing].sum())) as advance:
            for parsed, rows in zip(results, batches, strict=True):
                store.put(keys[rows].tolist(), parsed)
                for row, record in zip(rows.tolist(), parsed, strict=True):
                    records[row] = record
                advance(int((end[rows] - start[rows]).sum()))
        return records


def _parse_shard(backend: Backend, sentences: Sentences) -> list[bytes]:
    return pack(*backend.parse(sentences), sentences.offsets)
