"""Where a query's words occur: the documents that BM25 ranks first, and the sentences about it."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import Stemmer

from negbench.runtime.arrays import Ints, owners, ranges
from negbench.runtime.columns import from_numpy, to_numpy
from negbench.text.tokens import Tokens, tokenise

# A longer stop list would take "use" and "back", which are things that people ask about.
_FUNCTION_WORDS = frozenset(["a", "an", "and", "at", "for", "in", "of", "on", "the", "to", "'s"])


class Documents(NamedTuple):
    ids: Sequence[str]
    texts: Sequence[str] | pa.Array


def _stems(tokens: Tokens) -> tuple[Ints, list[str]]:
    """Each token's index among the distinct tokens, and their stems."""
    encoded = from_numpy(tokens.keys).dictionary_encode()
    index = to_numpy(encoded.indices)
    example = np.empty(len(encoded.dictionary), dtype=np.int64)
    example[index] = np.arange(len(index))
    data, starts, ends = tokens.data.tobytes(), tokens.starts[example], tokens.ends[example]
    words = [
        data[start:end].decode(errors="replace").lower().replace("’", "'")
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    return index, Stemmer.Stemmer("english", 0).stemWords(words)


def query_stems(queries: Sequence[str]) -> list[frozenset[str]]:
    tokens = tokenise(queries, split_sentences=False)
    index, stems = _stems(tokens)
    found: list[set[str]] = [set() for _ in queries]
    for token in np.flatnonzero(tokens.is_word):
        found[tokens.review_of[token]].add(stems[index[token]])
    return [frozenset(words - _FUNCTION_WORDS or words) for words in found]


class Queries:
    """Words are compared by their Snowball stems, so "batteries" is found for "battery"."""

    def __init__(self, queries: Sequence[str]) -> None:
        stems = query_stems(queries)
        self._numbers = {stem: n for n, stem in enumerate(sorted(frozenset().union(*stems)))}
        self.words = [sorted(self._numbers[stem] for stem in query) for query in stems]

    def numbered(self, tokens: Tokens) -> Ints:
        """For each token, its number among the queries' words; one past the last for any other."""
        index, stems = _stems(tokens)
        other = len(self._numbers)
        return np.array([self._numbers.get(stem, other) for stem in stems], dtype=np.int32)[index]

    def sentences_about(self, tokens: Tokens, window: int) -> list[Ints]:
        """For each query, the sentences that have all its words within `window` sentences."""
        numbers = self.numbered(tokens)
        hits = np.flatnonzero(numbers < len(self._numbers))
        hits = hits[np.argsort(numbers[hits], kind="stable")]
        review_of = owners(tokens.review_sentences)
        near = []
        for of_word in np.split(hits, np.searchsorted(numbers[hits], range(1, len(self._numbers)))):
            sentence = tokens.sentence_of[of_word]
            first = np.maximum(sentence - window, tokens.review_sentences[review_of[sentence]])
            end = np.minimum(
                sentence + window + 1, tokens.review_sentences[review_of[sentence] + 1]
            )
            near.append(np.unique(ranges(first, end)))
        return [
            reduce(np.intersect1d, (near[word] for word in words)) if words else hits[:0]
            for words in self.words
        ]

    def bm25(self, shards: Iterable[Documents]) -> list[dict[str, float]]:
        """For each query, the score of every document that has one of its words."""
        import bm25s

        ids: list[str] = []
        documents: list[list[int]] = []
        for shard in shards:
            tokens = tokenise(shard.texts)
            # Other words count only towards a document's length, so they share one number.
            numbers, is_word = self.numbered(tokens), tokens.is_word
            cuts = np.searchsorted(np.flatnonzero(is_word), tokens.review_offsets[1:-1])
            documents += [words.tolist() for words in np.split(numbers[is_word], cuts)]
            ids += shard.ids
        if not any(documents):
            return [{} for _ in self.words]
        index = bm25s.BM25()
        vocabulary = self._numbers | {"": len(self._numbers)}
        index.index((documents, vocabulary), show_progress=False)
        every = (index.get_scores_from_ids(words) for words in self.words)
        return [{ids[row]: float(s[row]) for row in np.flatnonzero(s)} for s in every]
