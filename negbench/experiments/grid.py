"""Systems on test sets: the grid, and `evaluate`, which is the grid on whole files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from negbench.errors import NegbenchError, unknown_name
from negbench.experiments.slices import BUILT_IN, Slicer
from negbench.experiments.stages import parser_version
from negbench.experiments.systems import DEFAULT_PEER, Systems, answer, find_system, open_systems
from negbench.experiments.test_sets import ReviewSet, calibration_set, file_sets, study_sets
from negbench.lexicon.storage import among_fitted
from negbench.runs.config import builtin_configs
from negbench.runs.result import Result
from negbench.runs.workspace import Workspace
from negbench.runtime.arrays import Mask
from negbench.scoring.peers import Peer
from negbench.stats import findings
from negbench.stats.evaluation import Evaluation
from negbench.stats.findings import Standing
from negbench.stats.negation import costs
from negbench.stats.predictions import PREDICTIONS_FILE, Predictions, SystemName, write_predictions
from negbench.stats.records import ALL, TWO_CLASSES, Cost, Record, counted, listed

_MOST_OVERLAP = 0.9
_LIBRARIES = ("numpy", "numba", "pyarrow")


def evaluation_flags(
    models: Sequence[str] | None, peers: Sequence[str] | None, defaults: bool, measure: str | None
) -> dict[str, Any]:
    """Return the keys that make a grid `evaluate`: no cells, and our scorer and VADER."""
    named = {
        "models": list(models or ()),
        "peers": [*(peers or ()), *[DEFAULT_PEER, "vader"] * defaults],
    }
    no_cells: dict[str, Any] = {"scopes": [], "resolvers": [], "aggregators": []}
    return no_cells | named | {"measure": measure or "macro_f1", "cutoffs": "paper"}


def run_grid(workspace: Workspace, functions: Sequence[Peer] = ()) -> Result:
    """Run every model and peer of the config on its test sets."""
    systems = open_systems(workspace, functions)
    sets = study_sets(workspace)
    if not any(map(len, sets.values())):
        raise NegbenchError(
            "Every test set is empty: no row has text, a rating and a negation cue (and is new to "
            "a learned lexicon). `negbench evaluate` takes every row; `negbench score` "
            "needs no rating."
        )
    return _run("grid", workspace, systems, sets, calibration_set(workspace))


def run_evaluation(
    workspace: Workspace, functions: Sequence[Peer] = (), sets: dict[str, ReviewSet] | None = None
) -> Result:
    """Run the systems that the flags name on every row of the user's files, or on `sets`."""
    systems = open_systems(workspace, functions, as_scorers=True)
    if not (systems.models or systems.peers):
        raise NegbenchError("There is no system to evaluate. Name one with --model or --peer.")
    sets = sets or file_sets(workspace)
    if not any(map(len, sets.values())):
        raise NegbenchError("No row has both a text and a rating or label. Check the columns.")
    return _run("evaluate", workspace, systems, sets, None)


@dataclass
class Measured:
    """What one test set shows."""

    rows: list[Record] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def _run(
    experiment: str,
    workspace: Workspace,
    systems: Systems,
    sets: dict[str, ReviewSet],
    calibration: ReviewSet | None,
) -> Result:
    settings, notes = workspace.config.grid, list[str]()
    sets = {
        name: _without_overlap(name, s, systems, settings.keep_overlap, notes)
        for name, s in sets.items()
    }
    if calibration:
        calibration = _without_overlap(
            "calibration", calibration, systems, settings.keep_overlap, []
        )
    slicers = {name: Slicer(test_set) for name, test_set in sets.items()}
    _require_columns(
        [*(by for by in settings.by if by not in BUILT_IN), *filter(None, [settings.pair])], slicers
    )
    names = [*systems.models, *systems.peers]
    compared = [find_system(names, written) for written in settings.compare or ()]
    answers = answer(systems, list(sets.values()), calibration, settings.seeds)
    predictions = [
        Predictions(
            name,
            test_set.keys,
            test_set.reviews.stars,
            [replace(a, fitted_on_source=a.name.short in test_set.fitted) for a in found],
            test_set.reviews.or_neutral if test_set.reviews.or_neutral.any() else None,
            slicers[name].pairs(settings.pair) if settings.pair else None,
            test_set.file_names(workspace),
            test_set.reviews.row,
        )
        for (name, test_set), found in zip(sets.items(), answers, strict=True)
    ]
    if settings.two_class:
        sets = {p.test_set: sets[p.test_set].take(p.takes_a_side) for p in predictions}
        slicers = {name: Slicer(test_set) for name, test_set in sets.items()}
        predictions = [p.without_neutral() for p in predictions]
    two_class_peer = any(peer.two_class for peer in systems.peers.values())

    def measure(whole: Predictions) -> Measured:
        no_neutral = experiment == "evaluate" and bool(whole.takes_a_side.all())
        fair = (two_class_peer or no_neutral) and not settings.two_class
        return measure_set(workspace, whole, slicers[whole.test_set], compared, fair)

    measured = dict(zip(sets, workspace.workers.local.map(measure, predictions), strict=True))
    rows = [row for part in measured.values() for row in part.rows]
    if settings.treebank and not workspace.reviews:
        from negbench.experiments.negated_ratings import rating_errors

        rows += rating_errors(workspace)
    versions = {f"peer {peer.name}": peer.identity for peer in systems.peers.values()}
    for contestant in {id(c.resources): c for c in systems.models.values()}.values():
        versions = parser_version(contestant.resources) | versions
    manifest = workspace.manifest(
        experiment,
        _LIBRARIES,
        versions,
        notice=_notice(workspace) if experiment == "grid" else "",
        compare_with_paper=settings.compare_with_paper
        and experiment == "grid"
        and not workspace.reviews,
        test_sets={name: test_set.sizes for name, test_set in sets.items()},
        findings={name: part.findings for name, part in measured.items()},
        notes=notes,
    )
    return Result.of(manifest, rows, {PREDICTIONS_FILE: write_predictions(predictions)})


def _without_overlap(
    name: str, test_set: ReviewSet, systems: Systems, keep: bool, notes: list[str]
) -> ReviewSet:
    """Leave out, for all systems alike, the texts that any of them was fitted on.

    If that is nearly all, the rest is just what training held out. So the set stays whole, and
    the systems are marked.
    """
    by_digests: dict[int, Mask] = {}
    seen: dict[SystemName, Mask] = {}
    for system, digests in systems.fitted_on.items():
        if id(digests) not in by_digests:
            by_digests[id(digests)] = among_fitted(test_set.keys, digests)
        if by_digests[id(digests)].any():
            seen[system] = by_digests[id(digests)]
    if not seen:
        return test_set
    overlap = np.logical_or.reduce(list(seen.values()))
    fitted = listed(list(dict.fromkeys("the lexicon" if s.is_model else s.short for s in seen)))
    count = int(overlap.sum())
    if not keep and count <= _MOST_OVERLAP * len(test_set):
        notes.append(f"{name}: left out {counted(count, 'text')} that {fitted} had been fitted on.")
        return replace(test_set.take(~overlap), overlap=count)
    if not keep and any(system.is_baseline for system in seen):
        raise NegbenchError(
            f"The lexicon was learned from {count:,} of the {len(test_set):,} reviews of '{name}', "
            "which flatters it. Test on other reviews, or set `learn = true`, which leaves the "
            "test sets out."
        )
    notes.append(
        f"{name}: {fitted} was fitted on {count:,} of these {len(test_set):,} texts, so its "
        "figures say nothing of new ones."
    )
    return replace(test_set, fitted=[*test_set.fitted, *(system.short for system in seen)])


def _require_columns(columns: Sequence[str], slicers: dict[str, Slicer]) -> None:
    """A column that only some sets have is used in those."""
    for column in columns:
        if not any(slicer.has(column) for slicer in slicers.values()):
            known = [
                *BUILT_IN,
                *(name for slicer in slicers.values() for name in slicer.column_names),
            ]
            raise unknown_name("column", column, dict.fromkeys(known))


def measure_set(
    workspace: Workspace,
    predictions: Predictions,
    slicer: Slicer | None = None,
    compared: Sequence[SystemName] = (),
    also_two_classes: bool = False,
) -> Measured:
    """Measure and test the systems on one set, and with a `slicer` on the config's slices."""
    if not len(predictions):
        return Measured([], ["The set is empty: nothing was measured."])
    settings, seed, measured = workspace.config.grid, workspace.config.seed, Measured()
    also = [(compared[0], compared[1])] if compared else []

    def add(part: Predictions, name: str, measures: Sequence[str]) -> tuple[Evaluation, Standing]:
        evaluation = Evaluation(part, seed, settings.resamples, name)
        rows = evaluation.scores
        tests = [t for m in dict.fromkeys(measures) for t in evaluation.comparisons(rows, m, also)]
        measured.rows += [*rows, *tests]
        return evaluation, Standing(rows, tests, settings.measure)

    evaluation, whole = add(predictions, ALL, [settings.measure, "pn", "ri"])
    measured.findings += findings.set_findings(evaluation, whole)
    standings, prices = [], list[Cost]()
    if also_two_classes and predictions.takes_a_side.any():
        standings.append(add(predictions.without_neutral(), TWO_CLASSES, [settings.measure])[1])
    for by in dict.fromkeys(settings.by):
        assert slicer is not None
        parts = slicer.slices(by)
        standings += [
            add(predictions.take(np.flatnonzero(p.rows)), p.name, [settings.measure])[1]
            for p in parts
        ]
        if by in ("negated", "cue"):
            contrasts = [(part, slicer.plain) for part in parts]
            contrasts += [(part, parts[0]) for part in parts[1:] if by == "cue"]
            for chosen, against in contrasts:
                prices += costs(
                    predictions, slicer.lengths, chosen, against, seed, settings.resamples
                )
    measured.rows += prices
    measured.findings += findings.further_findings(whole, standings, prices)
    return measured


def _notice(workspace: Workspace) -> str:
    if not workspace.reviews:
        return workspace.config.notice
    sources = ", ".join(workspace.config.grid.lexicons or workspace.config.lexicon.sources)
    kind = "built-in config" if workspace.source in builtin_configs() else "config"
    return f"Your reviews, under the {kind} '{workspace.file.stem}' (lexicon: {sources})."
