"""A user's own question: the most negative and most positive reviews about something.

There are no rated reviews to train on, so sentences are classified by the shipped scorer.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from negbench.components.aggregators import POLARITIES
from negbench.components.scopes.jia.candidate import among
from negbench.errors import NegbenchError
from negbench.io.options import ReadOptions
from negbench.io.reading import read_chunks
from negbench.jia.collection import Documents
from negbench.jia.opinions import Opinions, find_opinions
from negbench.jia.queries import Queries
from negbench.runtime.arrays import Floats
from negbench.runtime.workers import Workers
from negbench.scoring.scorer import default_scorer
from negbench.text.tokens import Tokens, tokenise

_CONTRASTS = "but although though while whereas however"
_NEW_SUBJECTS = "the my its their"


class Mention(NamedTuple):
    """A review that speaks of the query."""

    review: str
    polarity: str
    positive: float
    negative: float
    sentences: str


def scorer_opinions(shard: Documents, queries: Queries, window: int) -> Iterator[Opinions]:
    tokens = _split_at_contrasts(tokenise(shard.texts))
    return find_opinions(shard.ids, tokens, queries, window, _classify)


def _split_at_contrasts(tokens: Tokens) -> Tokens:
    """In "great screen but the battery is poor", each half speaks of something else."""
    contrast = among(tokens.keys[:-1], _CONTRASTS) & among(tokens.keys[1:], _NEW_SUBJECTS)
    offsets = np.union1d(tokens.sentence_offsets, np.flatnonzero(contrast)).astype(np.int32)
    reviews = np.searchsorted(offsets, tokens.review_offsets).astype(np.int32)
    return replace(tokens, sentence_offsets=offsets, review_sentences=reviews)


def _classify(texts: Sequence[str]) -> Floats:
    """The scorer's cut-offs are for reviews, and a sentence of complaint often falls between them.

    So any score under zero is an opinion, and one over zero is if the scorer calls it positive.
    """
    scorer = default_scorer()
    scores = scorer.scores(texts)
    return np.where((scores < 0) | (scores >= scorer.cutoffs[1]), scores, 0.0)[:, None]


def review_shards(files: Sequence[Path], options: ReadOptions) -> Iterator[Documents]:
    """A review's id is its file, and its number there."""
    read: Counter[str] = Counter()
    for chunk in read_chunks(files, options, rated=False):
        texts, source = chunk.load().text, chunk.source
        numbers = range(read[source] + 1, read[source] + len(texts) + 1)
        read[source] += len(texts)
        yield Documents([f"{source}, review {number}" for number in numbers], texts)


def ask(
    shards: Iterable[Documents], query: str, window: int, proportion: float, workers: Workers
) -> list[Mention]:
    """Negative reviews first, worst first; then mixed and neutral; then positive, best last."""
    queries = Queries([query])
    if not queries.words[0]:
        raise NegbenchError(f"The query '{query}' holds no word. Try --query battery.")
    mentions: list[Mention] = []
    for found in workers.map(lambda shard: next(scorer_opinions(shard, queries, window)), shards):
        mentions += map(
            Mention,
            found.ids,
            [POLARITIES[code] for code in found.polarity(proportion)[:, 0]],
            found.positive[:, 0].round(4).tolist(),
            found.negative[:, 0].round(4).tolist(),
            [" … ".join(" ".join(text.split()) for text in texts) for texts in found.sentences],
        )
    return sorted(
        mentions, key=lambda m: {"negative": -m.negative, "positive": m.positive}.get(m.polarity, 0)
    )
