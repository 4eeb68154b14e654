"""Table 2: ranking the positive and the negative documents on each topic (section 5.1.2)."""

import logging
import math
import re

import numpy as np

from negbench.experiments.jia import trec
from negbench.experiments.jia.collection import (
    NEGATIVE_GRADE,
    POSITIVE_GRADE,
    Collection,
    open_collection,
)
from negbench.experiments.jia.methods import SCORER, SCT, compared_scopes, jia_resources
from negbench.experiments.jia.opinions import OpinionFinder, Runs, rank
from negbench.experiments.jia.queries import Queries
from negbench.experiments.jia.question import scorer_opinions
from negbench.experiments.jia.svm import trained_classifier
from negbench.experiments.jia.trec import Qrels
from negbench.experiments.stages import parser_version
from negbench.runs.result import Result, csv_bytes
from negbench.runs.workspace import Workspace
from negbench.runtime.arrays import Floats
from negbench.stats.paired import UNDEFINED, bootstrap, compare
from negbench.stats.records import RetrievalScore, columns_of, holm_corrected

log = logging.getLogger(__name__)

_GRADES = {"positive": POSITIVE_GRADE, "negative": NEGATIVE_GRADE}


def run_retrieval(workspace: Workspace) -> Result:
    """Rank each topic's documents under every scope, and measure the rankings."""
    scopes = compared_scopes(workspace, "retrieval")
    collection = open_collection(workspace)
    qrels = {name: _relevant(collection, grade) for name, grade in _GRADES.items()}
    if not any(qrels.values()):
        raise workspace.error(
            ("retrieval",),
            "No topic has a document judged positive (4) or negative (2). Check `topics` and "
            "`qrels`, or lower `fewest_opinions`.",
        )
    svm, trained_on = trained_classifier(workspace, scopes)
    classifiers = [svm, OpinionFinder([SCORER], scorer_opinions)]
    retrieved = _retrieve(workspace, collection)
    runs, read = rank(collection, retrieved, classifiers, workspace.config.retrieval)
    rows, topic_rows = [], []
    for ranking, judged in qrels.items():
        precisions = {
            scope: average_precisions(runs[scope, ranking], judged) for scope in [*scopes, SCORER]
        }
        rows += _rows(ranking, precisions, workspace.config.seed)
        topic_rows += [
            {"ranking": ranking, "topic": topic, "relevant": len(judged[topic])}
            | {scope: values[number] for scope, values in precisions.items()}
            for number, topic in enumerate(judged)
        ]
    description = (
        f"{len(collection.topics):,} topics, for which {read:,} documents were retrieved. "
        f"The SVM is trained on {trained_on:,} other reviews. {collection.note}"
    )
    manifest = workspace.manifest(
        "retrieval",
        ["numpy", "scikit-learn", "bm25s", "PyStemmer"],
        parser_version(jia_resources(workspace)),
        notice="" if workspace.reviews else workspace.config.retrieval.notice,
        descriptions={"collection": description.strip()},
    )
    files = {"retrieval-topics.csv": csv_bytes(topic_rows), **_trec_files(collection, qrels, runs)}
    return Result.of(manifest, rows, files)


def _trec_files(collection: Collection, qrels: dict[str, Qrels], runs: Runs) -> dict[str, bytes]:
    texts = {"topics.txt": trec.topics_text(collection.topics)}
    texts |= {f"{ranking}.qrels": trec.qrels_text(judged) for ranking, judged in qrels.items()}
    for (scope, ranking), run in runs.items():
        name = re.sub(r"[^\w.=-]", "_", scope)
        texts[f"{name}.{ranking}.run"] = trec.run_text(run, name)
    return {f"runs/{name}": text.encode() for name, text in texts.items()}


def _relevant(collection: Collection, grade: int) -> Qrels:
    relevant = {
        topic: {
            name: 1 for name, given in collection.qrels.get(topic, {}).items() if given == grade
        }
        for topic in collection.topics
    }
    return {topic: documents for topic, documents in relevant.items() if documents}


def _retrieve(workspace: Workspace, collection: Collection) -> dict[str, set[str]]:
    """The first stage, which knows nothing of opinions."""
    settings, topics = workspace.config.retrieval, collection.topics
    if settings.run:
        run = trec.read_run(workspace.one_file(settings.run))
        if missing := [topic for topic in topics if topic not in run]:
            log.warning("%s lacks %d topic(s), such as %s.", settings.run, len(missing), missing[0])
    else:
        scores = Queries(list(topics.values())).bm25(collection.shards())
        run = dict(zip(topics, scores, strict=True))
    return {topic: set(trec.ranked(run.get(topic, {}))[: settings.depth]) for topic in topics}


def average_precisions(run: trec.Run, qrels: Qrels) -> Floats:
    return np.array([trec.average_precision(run[topic], qrels[topic]) for topic in qrels])


def _rows(ranking: str, precisions: dict[str, Floats], seed: int) -> list[RetrievalScore]:
    rows = []
    for scope, values in precisions.items():
        mean = bootstrap(values, seed=seed)
        gain = UNDEFINED if scope == SCT else compare(precisions[SCT], values, seed=seed)
        rows.append(
            RetrievalScore(
                ranking=ranking,
                scope=scope,
                topics=len(values),
                improvement=gain.estimate / mean.estimate if mean.estimate else math.nan,
                **columns_of("map", mean),
                **columns_of("sct_gain", gain, "sct_gain_p"),
            )
        )
    return holm_corrected(rows, "sct_gain_p")
