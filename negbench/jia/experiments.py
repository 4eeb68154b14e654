"""Each experiment from an opened config to its tables and files."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.io.writing import write_table
from negbench.jia import trec
from negbench.jia.classifiers import tree_text
from negbench.jia.outcome import Outcome
from negbench.jia.polarity import run_polarity
from negbench.jia.question import Mention, ask, review_shards
from negbench.jia.retrieval import run_retrieval
from negbench.jia.session import Session
from negbench.jia.tables import polarity_sections, retrieval_sections
from negbench.report.document import Section
from negbench.results.store import csv_bytes
from negbench.runtime.columns import from_numpy, from_strings

TREES = "polarity-trees.txt"


def polarity_experiment(session: Session) -> Outcome:
    result = run_polarity(session)
    sections = _with_notice(session, session.settings.polarity.notice, polarity_sections(result))
    trees = "\n".join(f"SCT+DT on {name}\n{tree_text(t)}\n" for name, t in result.trees.items())
    manifest = session.manifest("polarity", [])
    return Outcome("polarity", manifest, result.rows, sections, {TREES: trees.encode()})


def retrieval_experiment(session: Session) -> Outcome:
    result = run_retrieval(session)
    sections = retrieval_sections(result.rows, result.description)
    runs = {"topics.txt": trec.topics_text(result.topics)}
    runs |= {f"{ranking}.qrels": trec.qrels_text(qrels) for ranking, qrels in result.qrels.items()}
    for (scope, ranking), run in result.runs.items():
        name = re.sub(r"[^\w.=-]", "_", scope)
        runs[f"{name}.{ranking}.run"] = trec.run_text(run, name)
    return Outcome(
        "retrieval",
        session.manifest("retrieval", ["bm25s", "PyStemmer"]),
        result.rows,
        _with_notice(session, session.settings.retrieval.notice, sections),
        {"retrieval-topics.csv": csv_bytes(list(result.topic_rows[0]), result.topic_rows)},
        {name: text.encode() for name, text in runs.items()},
    )


def answer(session: Session, query: str) -> list[Mention]:
    """What the user's reviews say about the query; without any, the config's documents."""
    shards = (
        review_shards(session.reviews, session.reading)
        if session.reviews
        else session.collection().shards()
    )
    settings = session.settings.retrieval
    return ask(shards, query, settings.window, settings.proportion, session.workers)


def save_answer(session: Session, mentions: list[Mention], out: Path) -> Path:
    """`out` is a file, or a folder for `mentions.csv`."""
    target = out if out.suffix and not out.is_dir() else out / "mentions.csv"
    columns = {}
    for name, kind in Mention.__annotations__.items():
        cells = [getattr(mention, name) for mention in mentions]
        columns[name] = from_strings(cells) if kind is str else from_numpy(np.array(cells, float))
    write_table(target, pa.table(columns), inputs=session.reviews)
    return target


def _with_notice(session: Session, notice: str, sections: list[Section]) -> list[Section]:
    """A config's notice speaks of its own data, not of the user's."""
    if notice and not session.reviews:
        sections[0].blocks.insert(0, notice)
    return sections
