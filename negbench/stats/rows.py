"""A row of `scores.csv`: its columns, and how its figures are written for people."""

import math
from typing import Any

from negbench.stats.measures import CLASS_NAMES
from negbench.stats.predictions import ModelName

Row = dict[str, Any]

NAME_COLUMNS = ("test_set", "scope", "resolver", "aggregator")
MEASURES = ("ri", "pn", "macro_f1", "spearman", "balanced_pn", *(f"pn_{c}" for c in CLASS_NAMES))
CONFUSION_COLUMNS = tuple(f"{true}_as_{said}" for true in CLASS_NAMES for said in CLASS_NAMES)
COUNT_COLUMNS = ("n", "fixes", "breaks", "seeds", *CONFUSION_COLUMNS)
P_COLUMNS = ("p_vs_baseline", "p_vs_best")
COLUMNS = (
    *NAME_COLUMNS,
    "n",
    *MEASURES,
    *(f"{measure}_{end}" for measure in MEASURES for end in ("low", "high")),
    *("pn_vs_baseline", "pn_vs_baseline_low", "pn_vs_baseline_high", "p_vs_baseline"),
    *("fixes", "breaks"),
    *("pn_vs_best", "pn_vs_best_low", "pn_vs_best_high", "p_vs_best"),
    *("seeds", "pn_seed_mean", "pn_seed_min", "pn_seed_max"),
    *("review_coverage", "token_coverage", "cutoff_low", "cutoff_high"),
    *CONFUSION_COLUMNS,
)


def name_of(row: Row) -> ModelName:
    return ModelName(row["scope"], row["resolver"], row["aggregator"])


def in_grid(name: ModelName) -> bool:
    """The baseline and the cells, as against constants and peers."""
    return name.scope not in ("constant", "peer")


def class_sizes(row: Row) -> dict[str, int]:
    return {true: sum(row[f"{true}_as_{said}"] for said in CLASS_NAMES) for true in CLASS_NAMES}


def figure(value: float, digits: int = 3, signed: bool = False) -> str:
    """.638, as the paper writes it, or a dash where the figure is undefined."""
    if math.isnan(value):
        return "-"
    text = f"{value:{'+' if signed else '-'}z.{digits}f}"
    return text.replace("0.", ".", 1) if abs(value) < 1 else text


def with_interval(row: Row, column: str, signed: bool = False) -> str:
    estimate, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if math.isnan(low):
        return figure(estimate, signed=signed)
    return f"{figure(estimate, signed=signed)} [{figure(low)}, {figure(high)}]"


def p_value(p: float) -> str:
    return "<.001" if p < 0.001 else figure(p)
