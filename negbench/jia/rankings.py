"""From a first-stage run to each method's positive and negative rankings (section 4.2)."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from negbench.components.aggregators import NEGATIVE, POSITIVE
from negbench.errors import NegbenchError
from negbench.jia.collection import Collection, Documents
from negbench.jia.opinions import Opinions
from negbench.jia.queries import Queries
from negbench.jia.settings import RetrievalSettings
from negbench.jia.trec import Run
from negbench.runtime.progress import track

log = logging.getLogger(__name__)

Runs = dict[tuple[str, str], Run]
"""By method and ranking."""

RANKINGS = {"positive": POSITIVE, "negative": NEGATIVE}
NO_DOCUMENT = "NONE"
"""The only row of an empty ranking: trec_eval would leave out a topic that has no row."""

# trec_eval reads scores in single precision, and must see the same ties as we do.
_SCORE_DIGITS = 4


class Classifier(NamedTuple):
    methods: Sequence[str]
    """One for each column of the scores."""
    opinions: Callable[[Documents, Queries, int], Iterator[Opinions]]


def rank(
    collection: Collection,
    retrieved: dict[str, set[str]],
    classifiers: Sequence[Classifier],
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
