"""The texts behind the figures: those that a system gets wrong, and those on which two disagree."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch
from negbench.errors import NegbenchError
from negbench.experiments.lexicons import with_lexicon
from negbench.experiments.stages import resources_for
from negbench.experiments.systems import DEFAULT_PEER, find_system
from negbench.experiments.test_sets import ReviewSet, sets_of
from negbench.io.reviews import Reviews
from negbench.io.writing import joined_columns, write_table
from negbench.runs.result import Result
from negbench.runs.workspace import Workspace
from negbench.runtime.columns import from_numpy, from_strings
from negbench.runtime.draws import mix
from negbench.scoring.marking import Marks
from negbench.scoring.model import Model
from negbench.scoring.scorer import default_scorer
from negbench.stats.evaluation import leader
from negbench.stats.measures import CLASS_NAMES, star_classes
from negbench.stats.predictions import Predictions, SystemName
from negbench.stats.records import Score, counted
from negbench.text.tokens import tokenise

log = logging.getLogger(__name__)

MOST_DISAGREEMENTS = 50


@dataclass(frozen=True)
class Reading:
    """One system's answer, and the text in runs marked "cue", "scope" or ""."""

    system: str
    answer: str
    runs: list[tuple[str, str]]


@dataclass(frozen=True)
class Disagreement:
    stars: float
    truth: str
    readings: list[Reading]


def write_errors(
    workspace: Workspace,
    result: Result,
    path: Path,
    system: str | None = None,
    sets: dict[str, ReviewSet] | None = None,
) -> None:
    """Write the rows that a system gets wrong, worst first, with the input's columns.

    Unless one is named, it is the first system of an evaluation, or the leader of a grid.
    """
    sets = sets or sets_of(workspace, result.manifest.experiment)
    names = [answers.name for answers in next(iter(result.predictions.values())).systems]
    if system is not None:
        chosen = find_system(names, system)
    elif result.manifest.experiment == "evaluate":
        chosen = names[0]
    else:
        first = [
            row for row in result.rows(Score) if row.test_set == next(iter(result.predictions))
        ]
        chosen = leader(first, workspace.config.grid.measure).name
    parts, added, badness = [], [], []
    for name, predictions in result.predictions.items():
        own = predictions.systems[names.index(chosen)]
        rows = np.flatnonzero(~predictions.is_right(own.classes))
        wrong, test_set = (
            predictions.take(rows),
            _aligned(workspace, sets[name], predictions).take(rows),
        )
        parts.append(test_set.with_columns)
        added.append(_added_columns(workspace, wrong, test_set, chosen))
        classes_off = np.abs(own.classes[rows] - star_classes(wrong.stars))
        badness.append(
            10 * classes_off + np.abs(np.nan_to_num(own.scores[rows]) - (wrong.stars - 3) / 2)
        )
    table = joined_columns(
        Reviews.concat([p for p in parts if len(p)]).columns, pa.concat_tables(added)
    )
    worst_first = table.take(from_numpy(np.argsort(-np.concatenate(badness), kind="stable")))
    write_table(path, worst_first, inputs=[file for file in workspace.digests if file.is_file()])
    log.info(
        "Wrote the %s that %s gets wrong to %s.", counted(len(table), "row"), chosen.short, path
    )


def _added_columns(
    workspace: Workspace, wrong: Predictions, test_set: ReviewSet, system: SystemName
) -> pa.Table:
    labels = from_strings([*CLASS_NAMES, "not-positive", "", "not-negative"])
    truth = star_classes(wrong.stars) + 1 + 3 * test_set.reviews.or_neutral
    columns = {
        "test_set": from_strings([wrong.test_set] * len(wrong)),
        "file": test_set.file_names(workspace),
        "row": from_numpy(test_set.reviews.row),
        "true_label": labels.take(from_numpy(truth)),
    }
    for answers in wrong.systems:
        columns[f"{answers.name.short}_label"] = labels.take(from_numpy(answers.classes + 1))
        columns[f"{answers.name.short}_score"] = from_numpy(
            answers.scores, ~np.isnan(answers.scores)
        )
    marks = _marks(workspace, system, test_set.reviews.text)
    found = [
        list(marks.negations(i, text)) for i, text in enumerate(test_set.reviews.text.to_pylist())
    ]
    cues = (" | ".join(negation.cue.text for negation in row) for row in found)
    scopes = (" | ".join(" … ".join(s.text for s in n.scope) for n in row) for row in found)
    return pa.table(
        columns | {"cues": from_strings(list(cues)), "scopes": from_strings(list(scopes))}
    )


def disagreements(
    workspace: Workspace, test_set: ReviewSet, predictions: Predictions, pair: list[SystemName]
) -> tuple[int, list[Disagreement]]:
    """Return how many texts two systems disagree on, and some of them, taken at random."""
    classes = {answers.name: answers.classes for answers in predictions.systems}
    differing = np.flatnonzero(classes[pair[0]] != classes[pair[1]])
    rows = differing[np.argsort(mix(predictions.review_keys[differing], 0))[:MOST_DISAGREEMENTS]]
    reviews = _aligned(workspace, test_set, predictions).reviews.take(rows)
    marked = [name for name in pair if name.is_model or name.short == DEFAULT_PEER]
    marks = {name: _marks(workspace, name, reviews.text) for name in marked}

    def reading(name: SystemName, index: int, text: str) -> Reading:
        runs = marks[name].runs(index, text) if name in marks else [(text, "")]
        return Reading(name.short, CLASS_NAMES[classes[name][rows[index]] + 1], runs)

    truth = star_classes(reviews.stars)
    return len(differing), [
        Disagreement(
            float(reviews.stars[i]), CLASS_NAMES[truth[i] + 1], [reading(n, i, text) for n in pair]
        )
        for i, text in enumerate(reviews.text.to_pylist())
    ]


def _aligned(workspace: Workspace, test_set: ReviewSet, stored: Predictions) -> ReviewSet:
    """Return the texts of stored predictions, in their order."""
    reviews = test_set.reviews
    kept = np.isin(test_set.keys, stored.review_keys)
    if workspace.config.grid.two_class:
        kept &= (star_classes(reviews.stars) != 0) & ~reviews.or_neutral
    order = np.lexsort((reviews.stars, test_set.keys))
    order = order[kept[order]]
    if not np.array_equal(test_set.keys[order], stored.review_keys):
        raise NegbenchError(f"The texts of '{stored.test_set}' are no longer those of the results.")
    return test_set.take(order)


def _marks(workspace: Workspace, system: SystemName, texts: pa.Array) -> Marks:
    """Mark with a model's own scope. A peer has none, so it gets the default scorer's."""
    if system.is_model:
        model = Model.named(str(system._replace(lexicon="")))
        sources = [s for s in workspace.config.grid.lexicons if Path(s).stem == system.lexicon]
        resources = resources_for(
            with_lexicon(workspace, sources) if sources else workspace, [model]
        )
    else:
        model, resources = default_scorer().model, default_scorer().resources
    return Marks.of(model.scope, Batch(tokenise(texts), resources), only_negations=True)
