"""Every measure, interval and paired test of one test set."""

import math
from dataclasses import dataclass

import numpy as np

from negbench.runtime.arrays import Floats, Ints
from negbench.stats import measures as confusion
from negbench.stats.findings import find
from negbench.stats.measures import (
    CLASS_NAMES,
    Classes,
    centred_ranks,
    score_classes,
    spearman,
    star_classes,
)
from negbench.stats.paired import (
    Interval,
    bootstrap,
    compare_credit,
    holm,
    percentile_interval,
    resample_counts,
)
from negbench.stats.predictions import BASELINE, ModelName, ModelScores, Predictions
from negbench.stats.rows import COLUMNS, CONFUSION_COLUMNS, P_COLUMNS, Row, in_grid


@dataclass(frozen=True)
class Evaluation:
    test_set: str
    rows: list[Row]
    """The set's rows of `scores.csv`: the models in their order, then the constants."""
    findings: list[str]


def evaluate(predictions: Predictions, seed: int, resamples: int = 1000) -> Evaluation:
    size = len(predictions.stars)
    if not size:
        return Evaluation(predictions.test_set, [], ["The set is empty: nothing was measured."])
    truth = star_classes(predictions.stars)
    star_ranks = centred_ranks(predictions.stars)
    order = np.lexsort((predictions.stars, predictions.review_keys))
    models = [*predictions.models, *_constants(size)]
    answers = [score_classes(model.scores, model.cutoffs) for model in models]
    baseline = [model.name for model in models].index(BASELINE)
    baseline_right = answers[baseline] == truth
    rows = []
    for model, said in zip(models, answers, strict=True):
        row: Row = {"test_set": predictions.test_set, **model.name._asdict(), "n": size}
        row |= _class_measures(confusion.confusion(truth, said), seed, resamples)
        score_ranks = centred_ranks(np.nan_to_num(model.scores))
        row |= _columns("spearman", spearman(score_ranks[order], star_ranks[order]))
        row |= _seed_spread(model, truth)
        row["fixes"] = int(np.count_nonzero((said == truth) & ~baseline_right))
        row["breaks"] = int(np.count_nonzero((said != truth) & baseline_right))
        row["review_coverage"] = np.count_nonzero(~np.isnan(model.scores)) / size
        row["token_coverage"] = predictions.token_coverage if in_grid(model.name) else math.nan
        row["cutoff_low"], row["cutoff_high"] = map(float, model.cutoffs)
        rows.append(row)

    credits = [confusion.credit(truth, said) for said in answers]
    grid = [i for i, model in enumerate(models) if in_grid(model.name)]
    best = max(grid, key=lambda i: rows[i]["pn"])
    balanced = max(grid, key=lambda i: rows[i]["balanced_pn"])
    behind = _balanced_gain(credits[balanced] - credits[best], truth, seed, resamples)
    _compare_with("baseline", baseline, rows, credits, len(rows) - 1, seed, resamples)
    # The best is chosen after looking, so any pair could have been the one tested.
    _compare_with("best", best, rows, credits, math.comb(len(rows), 2), seed, resamples)
    rows = [_rounded(row) for row in rows]
    return Evaluation(predictions.test_set, rows, find(rows, rows[best], rows[balanced], behind))


def _constants(size: int) -> list[ModelScores]:
    return [
        ModelScores(ModelName("constant", CLASS_NAMES[answer + 1], "-"), np.full(size, answer / 1))
        for answer in (1, 0, -1)
    ]


def _columns(name: str, interval: Interval) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))


def _class_measures(table: Ints, seed: int, resamples: int) -> Row:
    tables = np.concatenate([table[None], resample_counts(table, seed, resamples)])
    measures = {
        "ri": confusion.ri(tables),
        "pn": confusion.pn(tables),
        "macro_f1": confusion.macro_f1(tables),
        "balanced_pn": confusion.balanced_pn(tables),
        **{f"pn_{c}": v for c, v in zip(CLASS_NAMES, confusion.pn_by_class(tables).T, strict=True)},
    }
    row: Row = dict(zip(CONFUSION_COLUMNS, table.ravel().tolist(), strict=True))
    for name, values in measures.items():
        row |= _columns(name, percentile_interval(values[0], values[1:]))
    return row


def _seed_spread(model: ModelScores, truth: Classes) -> Row:
    runs = [
        float(confusion.pn(confusion.confusion(truth, score_classes(scores, model.cutoffs))))
        for scores in (model.scores, *model.reseeded)
    ]
    return {
        "seeds": len(runs),
        "pn_seed_mean": sum(runs) / len(runs),
        "pn_seed_min": min(runs),
        "pn_seed_max": max(runs),
    }


def _compare_with(
    label: str,
    reference: int,
    rows: list[Row],
    credits: list[Floats],
    family: int,
    seed: int,
    resamples: int,
) -> None:
    differences = [
        compare_credit(credit, credits[reference], seed=seed, resamples=resamples)
        for credit in credits
    ]
    others = [d.p for i, d in enumerate(differences) if i != reference]
    adjusted = np.insert(holm(others, family), reference, 1)
    for row, difference, p in zip(rows, differences, adjusted, strict=True):
        row |= _columns(f"pn_vs_{label}", Interval(*difference[:3]))
        row[f"p_vs_{label}"] = float(p)


def _balanced_gain(gains: Floats, truth: Classes, seed: int, resamples: int) -> Interval:
    def balanced(means: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return (means[..., :2] / means[..., 2:]).mean(-1)

    polar = np.column_stack([truth < 0, truth > 0])
    items = np.column_stack([gains[:, None] * polar, polar])
    return bootstrap(items, balanced, seed=seed, resamples=resamples)


def _rounded(row: Row) -> Row:
    """In the columns' order, and short enough that the last bits of a sum never show."""

    def short(column: str, value: float) -> float:
        return float(f"{value:.4g}") if column in P_COLUMNS else round(float(value), 6) + 0.0

    return {c: short(c, row[c]) if isinstance(row[c], float) else row[c] for c in COLUMNS}
