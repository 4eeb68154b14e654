"""From the sentences about a topic to each document's polarity and the rankings (section 4.2)."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from negbench.components.aggregators import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from negbench.errors import NegbenchError
from negbench.experiments.jia.collection import Collection
from negbench.experiments.jia.queries import Documents, Queries
from negbench.experiments.jia.trec import Run
from negbench.runs.config import RetrievalSettings
from negbench.runtime.arrays import Floats, Ints, owners
from negbench.runtime.progress import track
from negbench.text.tokens import Tokens

Classify = Callable[[Sequence[str]], Floats]
"""Sentences' scores, with a column for each method; 0 for a sentence that holds no opinion."""


class Opinions(NamedTuple):
    """The documents that speak of one topic. The scores have a column for each method."""

    ids: list[str]
    positive: Floats
    negative: Floats
    sentences: list[list[str]]

    def polarity(self, proportion: float) -> Ints:
        """Positive or negative where that score is over `proportion` times the other."""
        cases = [
            self.positive > proportion * self.negative,
            self.negative > proportion * self.positive,
            self.positive > 0,
        ]
        return np.select(cases, [POSITIVE, NEGATIVE, MIXED], NEUTRAL)


def find_opinions(
    ids: Sequence[str], tokens: Tokens, queries: Queries, window: int, classify: Classify
) -> Iterator[Opinions]:
    """For each query. A sentence is classified once, however many topics it is about."""
    about = queries.sentences_about(tokens, window)
    wanted = np.unique(np.concatenate(about))
    starts, ends = tokens.sentence_offsets[wanted], tokens.sentence_offsets[wanted + 1]
    texts = list(map(tokens.original, starts.tolist(), ends.tolist()))
    scores = classify(texts)
    document_of = owners(tokens.review_sentences)
    for sentences in about:
        rows = np.searchsorted(wanted, sentences)
        documents, first = np.unique(document_of[sentences], return_index=True)
        bounds = np.append(first, len(rows)).tolist()
        held = [texts[row] for row in rows.tolist()]
        yield Opinions(
            [ids[document] for document in documents.tolist()],
            np.add.reduceat(np.maximum(scores[rows], 0), first),
            np.add.reduceat(np.maximum(-scores[rows], 0), first),
            [held[start:end] for start, end in pairwise(bounds)],
        )


log = logging.getLogger(__name__)

Runs = dict[tuple[str, str], Run]
"""By method and ranking."""

RANKINGS = {"positive": POSITIVE, "negative": NEGATIVE}
NO_DOCUMENT = "NONE"
"""The only row of an empty ranking: trec_eval would leave out a topic that has no row."""

# trec_eval reads scores in single precision, and must see the same ties as we do.
_SCORE_DIGITS = 4


class OpinionFinder(NamedTuple):
    methods: Sequence[str]
    """One for each column of the scores."""
    opinions: Callable[[Documents, Queries, int], Iterator[Opinions]]


def rank(
    collection: Collection,
    retrieved: dict[str, set[str]],
    classifiers: Sequence[OpinionFinder],
    settings: RetrievalSettings,
) -> tuple[Runs, int]:
    """The rankings, and the number of documents that were read for them."""
    topics = collection.topics
    queries = Queries(list(topics.values()))
    runs: Runs = {
        (method, ranking): {topic: {} for topic in topics}
        for classifier in classifiers
        for method in classifier.methods
        for ranking in RANKINGS
    }
    wanted: set[str] = set().union(*retrieved.values())
    seen: set[str] = set()
    with track("Classifying", len(wanted)) as advance:
        for shard in collection.shards(wanted):
            seen.update(shard.ids)
            for methods, find in classifiers:
                for topic, found in zip(topics, find(shard, queries, settings.window), strict=True):
                    for column, ranking, name, score in _entries(found, settings.proportion):
                        if name in retrieved[topic]:
                            runs[methods[column], ranking][topic][name] = score
            advance(len(shard.ids))
    if not seen:
        raise NegbenchError(
            "No document of the collection was retrieved for any topic. Check that the documents, "
            "the topics and the run belong together."
        )
    if absent := wanted - seen:
        log.warning(
            "The collection lacks %d retrieved documents, such as %s.", len(absent), min(absent)
        )
    for run in runs.values():
        run |= {topic: {NO_DOCUMENT: 0.0} for topic in topics if not run[topic]}
    return runs, len(seen)


def _entries(found: Opinions, proportion: float) -> Iterator[tuple[int, str, str, float]]:
    """A mixed document is in neither ranking."""
    polarity = found.polarity(proportion)
    for ranking, label in RANKINGS.items():
        rows, columns = np.nonzero(polarity == label)
        scores = getattr(found, ranking)[rows, columns].round(_SCORE_DIGITS)
        for row, column, score in zip(
            rows.tolist(), columns.tolist(), scores.tolist(), strict=True
        ):
            yield column, ranking, found.ids[row], score
