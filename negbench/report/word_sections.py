"""The parts of a report on meaning specificity itself, word by word."""

from functools import partial
from operator import itemgetter

from negbench.report import plots
from negbench.report.canvas import picture
from negbench.report.document import Block, Section, Table, shown
from negbench.stats.paired import ALPHA
from negbench.stats.prediction import FOLDS, REPEATS, SHIFT, SPECIFICITY
from negbench.stats.rows import Row, figure, p_value, with_interval


def word_section(toy: Row, evidence: Row | None) -> Section:
    """`evidence` is from `word_evidence`; the toy lexicon needs no data."""
    blocks: list[Block] = []
    if evidence and evidence["prediction"]:
        blocks += [_verdicts(evidence["prediction"]), _prediction_table(evidence["prediction"])]
    blocks.append(_information_table([toy, *(evidence["information"] if evidence else [])]))
    if evidence and evidence["trees"]:
        caption = (
            "Decision trees of the gold standard's negated class (Hii's Figures 1 and 2). Counts "
            "are [negative, neutral, positive]; a word that passes a test goes left."
        )
        blocks += [
            _tree_table(evidence["trees"]),
            picture("trees", caption, partial(plots.trees, evidence["trees"])),
        ]
    return Section("Does specificity predict negated sentiment?", blocks)


def _verdicts(rows: list[Row]) -> list[str]:
    sentences = []
    for name in dict.fromkeys(row["gold_standard"] for row in rows):
        by_predictor = {row["predictor"]: row for row in rows if row["gold_standard"] == name}
        shift = by_predictor[SHIFT]
        best = min((by_predictor[predictor] for predictor in SPECIFICITY), key=itemgetter("rmse"))
        if best["rmse"] >= shift["rmse"]:
            verdict = "no"
        else:
            verdict = "yes" if best["p"] < ALPHA else "not separably"
        sentences.append(
            f"{name} ({shift['words']:,} words): {verdict}. The shift's held-out RMSE is "
            f"{figure(shift['rmse'])}; the best with specificity is {figure(best['rmse'])} "
            f"({best['predictor']}; p: {p_value(best['p'])})."
        )
    return sentences


def _prediction_table(rows: list[Row]) -> Table:
    return Table.of(
        f"Error of the predicted negated score in {REPEATS} × {FOLDS}-fold cross-validation, with "
        "95% intervals over words and Holm-corrected paired tests. Lower is better.",
        rows,
        {
            "words": lambda row: f"{row['gold_standard']} ({row['words']:,})",
            "predictor": itemgetter("predictor"),
            "RMSE": partial(with_interval, column="rmse"),
            "less the shift's": partial(with_interval, column="vs_shift", signed=True),
            "p": lambda row: p_value(row["p"]),
        },
        2,
        "cross-validation",
    )


def _information_table(rows: list[Row]) -> Table:
    return Table.of(
        "Information gain I[M:N|A] in bits, beside the mean gain of uniformly random M (the "
        "paper's baseline) and of M permuted within each affirmative class, which gives p "
        "(uncorrected).",
        rows,
        {
            "words": lambda row: f"{row['lexicon']} ({row['words']:,})",
            "M": itemgetter("m"),
            "gain": shown("bits", 4),
            "uniform": shown("uniform_bits", 4),
            "permuted": shown("permuted_bits", 4),
            "p": lambda row: p_value(row["p"]),
        },
        2,
        "information-gain",
    )


def _tree_table(trees: list[Row]) -> Table:
    return Table.of(
        "The two depth-3 trees. The paper compares the sum of their leaves' entropies; only "
        "held-out accuracy says whether a tree has learned anything.",
        [{key: value for key, value in tree.items() if key != "root"} for tree in trees],
        {
            "features": itemgetter("features"),
            "summed leaf entropy": shown("summed_leaf_entropy"),
            "mean leaf entropy": shown("mean_leaf_entropy"),
            "fitted accuracy": shown("fitted_accuracy"),
            "held-out accuracy": shown("held_out_accuracy"),
        },
        1,
        "trees",
    )
