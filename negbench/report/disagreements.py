"""Reviews on which two models disagree, cut into plain text, cues and scopes."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from negbench.components.batch import Batch
from negbench.errors import unknown_name
from negbench.results.answers import Answers
from negbench.runtime.arrays import Ints, ranges
from negbench.runtime.columns import from_numpy
from negbench.runtime.draws import mix
from negbench.scoring.model import Model
from negbench.stats.evaluation import Evaluation
from negbench.stats.measures import CLASS_NAMES, star_classes
from negbench.stats.predictions import BASELINE
from negbench.stats.rows import in_grid, name_of
from negbench.study.study import Study
from negbench.text.tokens import tokenise

MOST_LISTED = 50

Pieces = list[tuple[str, str]]
"""Stretches of a review, each with its role: "cue", "scope" or none."""
_ROLES = ("", "scope", "cue")


@dataclass(frozen=True)
class Reading:
    answer: str
    pieces: Pieces


@dataclass(frozen=True)
class Review:
    stars: float
    truth: str
    readings: list[Reading]


@dataclass(frozen=True)
class Disagreements:
    test_set: str
    models: tuple[str, ...]
    total: int
    reviews: list[Review]


def pair_to_compare(evaluation: Evaluation, wanted: tuple[str, str] | None) -> tuple[str, ...]:
    """By default the baseline and the best other model, if there is one."""
    names = [name_of(row) for row in sorted(evaluation.rows, key=lambda row: -row["pn"])]
    if wanted is None:
        cells = [name for name in names if in_grid(name) and name != BASELINE]
        return (str(BASELINE), str(cells[0])) if cells else ()
    known = [str(name) for name in names if name.scope != "constant"]
    for name in wanted:
        if name not in known:
            raise unknown_name("model", name, known)
    return wanted


def find_disagreements(
    study: Study, test_set: str, answers: Answers, models: tuple[str, ...]
) -> Disagreements:
    first, second = (answers.classes[model] for model in models)
    differing = np.flatnonzero(first != second)
    listed = differing[np.argsort(mix(answers.review_keys[differing], 0))[:MOST_LISTED]]
    if not len(listed):
        return Disagreements(test_set, models, 0, [])
    reviews = study.test_sets[test_set]
    rows = np.lexsort((reviews.stars, reviews.keys))[listed]
    runnable = {name: Model.named(name) for name in models if not name.startswith("peer/")}
    tokens = tokenise(reviews.text.take(from_numpy(rows)))
    batch = Batch(tokens, study.resources(runnable.values()))
    pieces = [_pieces(batch, runnable.get(name)) for name in models]
    truth = star_classes(answers.stars)
    shown = [
        Review(
            float(answers.stars[row]),
            CLASS_NAMES[truth[row] + 1],
            [
                Reading(CLASS_NAMES[said[row] + 1], marked[place])
                for said, marked in zip((first, second), pieces, strict=True)
            ],
        )
        for place, row in enumerate(listed)
    ]
    return Disagreements(test_set, models, len(differing), shown)


def _pieces(batch: Batch, model: Model | None) -> list[Pieces]:
    """For each review of the batch. A peer has no scopes to show."""
    tokens = batch.tokens
    roles = np.zeros(len(tokens.data), dtype=np.int8)
    if model:
        scopes = model.run(batch).scopes
        filled = scopes.end > scopes.start
        roles[ranges(tokens.starts[scopes.start[filled]], tokens.ends[scopes.end[filled] - 1])] = 1
        roles[ranges(tokens.starts[scopes.cue], tokens.ends[scopes.cue])] = 2
    bounds = zip(tokens.text_offsets[:-1], tokens.text_offsets[1:], strict=True)
    return [_runs(tokens.data[start:end], roles[start:end]) for start, end in bounds]


def _runs(content: Ints, roles: Ints) -> Pieces:
    pairs = zip(content.tolist(), roles.tolist(), strict=True)
    return [
        (bytes(byte for byte, _ in run).decode(errors="replace"), _ROLES[role])
        for role, run in groupby(pairs, key=lambda pair: pair[1])
    ]
