"""Table 2: ranking the positive and the negative documents on each topic (section 5.1.2)."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from negbench.jia import trec
from negbench.jia.collection import NEGATIVE_GRADE, POSITIVE_GRADE, Collection, Qrels
from negbench.jia.comparison import UNDEFINED, cells, correct_for_family
from negbench.jia.methods import SCT
from negbench.jia.queries import Queries
from negbench.jia.question import scorer_opinions
from negbench.jia.rankings import Classifier, Runs, rank
from negbench.jia.session import Session
from negbench.jia.svm import trained_classifier
from negbench.runtime.arrays import Floats
from negbench.stats.paired import bootstrap, compare
from negbench.stats.rows import Row

log = logging.getLogger(__name__)

SCORER = "scorer"
"""The method that answers --query."""

_GRADES = {"positive": POSITIVE_GRADE, "negative": NEGATIVE_GRADE}


@dataclass(frozen=True)
class Retrieval:
    rows: list[Row]
    topic_rows: list[Row]
    runs: Runs
    qrels: dict[str, Qrels]
    """By ranking: 1 for a document of that polarity. A topic with none is left out."""
    topics: dict[str, str]
    description: str


def run_retrieval(session: Session) -> Retrieval:
    scopes = session.scopes("retrieval")
    collection = session.collection()
    qrels = {name: _relevant(collection, grade) for name, grade in _GRADES.items()}
    if not any(qrels.values()):
        raise session.config.error(
            ("retrieval",),
            "No topic has a document judged positive (4) or negative (2). Check `topics` and "
            "`qrels`, or lower `fewest_opinions`.",
        )
    svm, trained_on = trained_classifier(session, scopes)
    classifiers = [svm, Classifier([SCORER], scorer_opinions)]
    retrieved = _retrieve(session, collection)
    runs, read = rank(collection, retrieved, classifiers, session.settings.retrieval)
    rows, topic_rows = [], []
    for ranking, judged in qrels.items():
        precisions = {
            scope: average_precisions(runs[scope, ranking], judged) for scope in [*scopes, SCORER]
        }
        rows += _rows(ranking, precisions, session.settings.seed)
        topic_rows += [
            {"ranking": ranking, "topic": topic, "relevant": len(judged[topic])}
            | {scope: values[number] for scope, values in precisions.items()}
            for number, topic in enumerate(judged)
        ]
    description = (
        f"{len(collection.topics):,} topics, for which {read:,} documents were retrieved. "
        f"The SVM is trained on {trained_on:,} other reviews. {collection.note}"
    )
    return Retrieval(rows, topic_rows, runs, qrels, collection.topics, description.strip())


def _relevant(collection: Collection, grade: int) -> Qrels:
    relevant = {
        topic: {
            name: 1 for name, given in collection.qrels.get(topic, {}).items() if given == grade
        }
        for topic in collection.topics
    }
    return {topic: documents for topic, documents in relevant.items() if documents}


def _retrieve(session: Session, collection: Collection) -> dict[str, set[str]]:
    """The first stage, which knows nothing of opinions."""
    settings, topics = session.settings.retrieval, collection.topics
    if settings.run:
        run = trec.read_run(session.file(settings.run))
        if missing := [topic for topic in topics if topic not in run]:
            log.warning("%s lacks %d topic(s), such as %s.", settings.run, len(missing), missing[0])
    else:
        scores = Queries(list(topics.values())).bm25(collection.shards())
        run = dict(zip(topics, scores, strict=True))
    return {topic: set(trec.ranked(run.get(topic, {}))[: settings.depth]) for topic in topics}


def average_precisions(run: trec.Run, qrels: Qrels) -> Floats:
    """Return trec_eval's `map` for each topic of `qrels`, which lists the relevant documents."""
    precisions = []
    for topic, relevant in qrels.items():
        ranks = np.flatnonzero([name in relevant for name in trec.ranked(run[topic])]) + 1
        precisions.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(relevant))
    return np.array(precisions)


def _rows(ranking: str, precisions: dict[str, Floats], seed: int) -> list[Row]:
    rows = []
    for scope, values in precisions.items():
        row: Row = {"ranking": ranking, "scope": scope, "topics": len(values)}
        row |= cells("map", bootstrap(values, seed=seed))
        gain = UNDEFINED if scope == SCT else compare(precisions[SCT], values, seed=seed)
        improvement = gain.estimate / row["map"] if row["map"] else math.nan
        rows.append(row | {"improvement": improvement} | cells("sct_gain", gain))
    correct_for_family(rows, "sct_gain_p")
    return rows
