"""The parts of a report on negated words themselves: can their scores be predicted, and by what?"""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from negbench.experiments.negated_ratings import SINGLE_WORDS
from negbench.report import plots
from negbench.report.details import ranged, record_table, shown
from negbench.report.document import Block, Plot, Section, Table
from negbench.stats.findings import grouped
from negbench.stats.paired import ALPHA
from negbench.stats.records import PredictionError, figure, p_value, with_margin
from negbench.stats.specificity import (
    FOLDS,
    REPEATS,
    SHIFT,
    SPECIFICITY,
    DecisionTree,
    InformationGain,
    WordEvidence,
)


def word_section(toy: InformationGain | None, evidence: WordEvidence | None) -> Section:
    """The toy lexicon needs no data, and is shown where the study compares with Hii's paper."""
    blocks: list[Block] = []
    if evidence and evidence.prediction:
        blocks += [_verdicts(evidence.prediction), _prediction_table(evidence.prediction)]
    if gains := [*filter(None, [toy]), *(evidence.information if evidence else [])]:
        blocks.append(_information_table(gains))
    if evidence and evidence.trees:
        caption = (
            "Decision trees of the gold standard's negated class. H is the entropy, counts are "
            "[negative, neutral, positive], and a word that passes a test goes left."
        )
        blocks += [
            _tree_table(evidence.trees),
            Plot("trees", caption, partial(plots.trees, evidence.trees)),
        ]
    absent = (
        "Cross-validation, decision trees and the real information gain. They need the config and "
        "its data: run negbench report with --data."
    )
    if left_out := evidence.left_out if evidence else [absent]:
        blocks += ["Left out:", left_out]
    return Section("Does specificity predict negated sentiment?", blocks)


def rating_verdict(rows: Sequence[PredictionError]) -> list[str]:
    """Sum up the study of a treebank's pairs."""
    every = sorted((row for row in rows if row.gold_standard == "all"), key=attrgetter("rmse"))
    errors = ", ".join(f"{row.predictor} {figure(row.rmse)}" for row in every)
    return [
        f"Error (RMSE) in predicting how people rated {every[0].words:,} negated phrases: "
        f"{errors}.",
        *(
            f"Do frequency and dispersion add to the shift? On {v}"
            for v in _verdicts([r for r in rows if r.gold_standard == SINGLE_WORDS])
        ),
    ]


def rating_section(rows: Sequence[PredictionError]) -> Section:
    """Return each resolver's error on a treebank's pairs, overall and by negator."""
    words = [row for row in rows if row.gold_standard == SINGLE_WORDS]
    groups = grouped((row for row in rows if row not in words), attrgetter("gold_standard"))
    headers = ["negator", "pairs", *(row.predictor for row in groups["all"])]
    cells = [
        [name, f"{own[0].words:,}", *(with_margin(r.interval("rmse")) for r in own)]
        for name, own in groups.items()
    ]
    note = (
        "Each resolver is given people's rating of the plain phrase, from -1 to 1, and none was "
        "fitted on these pairs. ± is a 95% bootstrap interval. Lower is better."
    )
    table = Table(
        "Error (RMSE) in predicting the negated rating", headers, cells, name="ratings", note=note
    )
    return Section(
        "Predicting people's ratings of negated phrases",
        [table, *([_prediction_table(words)] if words else [])],
    )


def _verdicts(rows: Sequence[PredictionError]) -> list[str]:
    sentences = []
    for name, own in grouped(rows, attrgetter("gold_standard")).items():
        shift = next(row for row in own if row.predictor == SHIFT)
        specific = [row for row in own if row.predictor in SPECIFICITY]
        best = min(specific, key=attrgetter("rmse"))
        verdict = "no" if best.rmse >= shift.rmse else "yes" if best.p < ALPHA else "not separably"
        most = max(0.0, *(-row.vs_shift_low for row in specific))
        sentences.append(
            f"{name} ({shift.words:,}): {verdict}. The shift's held-out RMSE is "
            f"{figure(shift.rmse)}, "
            f"and the best with specificity is {figure(best.rmse)}. A gain of more than "
            f"{figure(most)} is ruled out."
        )
    return sentences


def _prediction_table(rows: Sequence[PredictionError]) -> Table:
    columns = {
        "words": lambda row: f"{row.gold_standard} ({row.words:,})",
        "predictor": attrgetter("predictor"),
        "RMSE": ranged("rmse"),
        "less the shift's": ranged("vs_shift", signed=True),
        "p": lambda row: p_value(row.p),
    }
    title = f"Error of the predicted negated score in {REPEATS} × {FOLDS}-fold cross-validation"
    note = "Intervals are 95% over words, and the paired tests are Holm-corrected. Lower is better."
    return record_table(title, rows, columns, labels=2, name="cross-validation", note=note)


def _information_table(rows: Sequence[InformationGain]) -> Table:
    columns = {
        "words": lambda row: f"{row.lexicon} ({row.words:,})",
        "M": attrgetter("m"),
        "gain": shown("bits", 4),
        "uniform": shown("uniform_bits", 4),
        "permuted": shown("permuted_bits", 4),
        "p": lambda row: p_value(row.p),
    }
    note = (
        "Beside it is the mean gain of uniformly random M, and of M permuted within each "
        "affirmative class, which gives p (uncorrected)."
    )
    return record_table(
        "Information gain I[M:N|A] in bits",
        rows,
        columns,
        labels=2,
        name="information-gain",
        note=note,
    )


def _tree_table(trees: Sequence[DecisionTree]) -> Table:
    columns: dict[Any, Any] = {
        "features": attrgetter("features"),
        ("leaf entropy", "summed"): shown("summed_leaf_entropy"),
        ("leaf entropy", "mean"): shown("mean_leaf_entropy"),
        ("accuracy", "fitted"): shown("fitted_accuracy"),
        ("accuracy", "held out"): shown("held_out_accuracy"),
    }
    records = [tree.model_dump(exclude={"root"}) for tree in trees]
    note = "Only held-out accuracy says whether a tree has learned anything."
    return Table.of(
        "The two depth-3 trees", trees, columns, name="trees", note=note, records=records
    )
