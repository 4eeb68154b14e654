"""How much scope, resolver and aggregator each matter (Hii's sections 8.4 and 9.2.1)."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import helmert
from scipy.special import logsumexp
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from negbench.runtime.arrays import Floats
from negbench.stats.evaluation import Evaluation
from negbench.stats.predictions import BASELINE
from negbench.stats.rows import Row, in_grid, name_of

PRIOR_SCALE = 0.5

_STEP = 0.8
_LOG_G = np.arange(-6, 20, _STEP)


def log_evidence(values: Floats, factors: Sequence[Sequence[str]]) -> float:
    """ln BF of a model with these main effects against the mean alone.

    Each factor's effects are normal with variance g, relative to the error's, and each g is
    inverse-gamma(1/2, r²/2). The integral over ln g is smooth, so an even grid is very accurate.
    """
    if not factors:
        return 0.0
    blocks = [_contrasts(levels) for levels in factors]
    design = np.column_stack(blocks)
    design -= design.mean(0)
    centred = values - values.mean()
    log_g = np.stack(np.meshgrid(*[_LOG_G] * len(blocks)), -1).reshape(-1, len(blocks))
    column_log_g = np.repeat(log_g, [block.shape[1] for block in blocks], axis=1)
    precision = design.T @ design + np.exp(-column_log_g)[:, None] * np.eye(design.shape[1])
    projected = design.T @ centred
    explained = np.linalg.solve(precision, projected) @ projected / (centred @ centred)
    log_likelihood = -0.5 * (
        np.linalg.slogdet(precision)[1]
        + column_log_g.sum(1)
        + (len(values) - 1) * np.log1p(-explained)
    )
    rate = PRIOR_SCALE**2 / 2
    log_prior = 0.5 * np.log(rate / np.pi) - log_g / 2 - rate * np.exp(-log_g) + np.log(_STEP)
    return float(logsumexp(log_likelihood + log_prior.sum(1)))


def _contrasts(levels: Sequence[str]) -> Floats:
    """Orthonormal sum-to-zero columns, under which every level has the same prior."""
    distinct, index = np.unique(levels, return_inverse=True)
    return helmert(len(distinct)).T[index]


FACTORS = ("scope", "resolver", "aggregator")

_NO_VARIANCE = 1e-18


def cells_of(rows: Sequence[Row]) -> list[Row]:
    """The grid without its baseline, which belongs to no level."""
    return [row for row in rows if in_grid(name_of(row)) and name_of(row) != BASELINE]


def level_means(cells: Sequence[Row], factor: str, measure: str = "pn") -> list[Row]:
    """As in Figures 5 and 8: the t interval shows how the level's cells differ among themselves."""
    means = []
    for level in dict.fromkeys(cell[factor] for cell in cells):
        values = np.array([cell[measure] for cell in cells if cell[factor] == level])
        mean = float(values.mean())
        several = len(values) > 1
        margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if several else math.nan
        means.append(
            {"factor": factor, "level": level, "cells": len(values)}
            | {"mean": mean, "mean_low": mean - margin, "mean_high": mean + margin}
        )
    return means


def anova(cells: Sequence[Row]) -> list[Row]:
    """Type II sums of squares of PN. With one figure a cell, the highest interaction is the error.

    A grid with holes gets main effects only, or no rows if even those cannot be told apart.
    """
    frame = pd.DataFrame(cells, columns=[*FACTORS, "pn"])
    varying = [factor for factor in FACTORS if frame[factor].nunique() > 1]
    for order in range(len(varying) - 1, 0, -1):
        terms = [":".join(t) for size in range(order) for t in combinations(varying, size + 1)]
        model = ols(f"pn ~ {' + '.join(terms)}", frame)
        if np.linalg.matrix_rank(model.exog) == model.exog.shape[1] < len(frame):
            break
    else:
        return []
    fitted = model.fit()
    if fitted.ssr < _NO_VARIANCE:
        return []
    table = anova_lm(fitted, typ=2)
    values = frame["pn"].to_numpy()

    def evidence(factors: list[str]) -> float:
        return log_evidence(values, [frame[factor].tolist() for factor in factors])

    with_all = evidence(varying)
    rows = []
    for term in terms:
        row = {
            "term": term.replace(":", " × "),
            "df": int(table["df"][term]),
            "error_df": int(fitted.df_resid),
            "f": float(table["F"][term]),
            "p": float(table["PR(>F)"][term]),
            "eta_squared": float(table["sum_sq"][term] / fitted.centered_tss),
            "bf10_alone": math.nan,
            "bf10_given_others": math.nan,
        }
        if term in varying:
            others = [factor for factor in varying if factor != term]
            row["bf10_alone"] = math.exp(evidence([term]))
            row["bf10_given_others"] = math.exp(with_all - evidence(others))
        rows.append(row)
    return rows


def stability(evaluations: Sequence[Evaluation]) -> list[Row]:
    """Each resolver's means on `easy` and `hard`, plain and balanced; the steadiest first."""
    cells = {evaluation.test_set: cells_of(evaluation.rows) for evaluation in evaluations}
    if not (cells.get("easy") and cells.get("hard")):
        return []
    rows: dict[str, Row] = {}
    for measure in ("pn", "balanced_pn"):
        easy, hard = (level_means(cells[name], "resolver", measure) for name in ("easy", "hard"))
        for first, second in zip(easy, hard, strict=True):
            rows.setdefault(first["level"], {"resolver": first["level"]}).update(
                {
                    f"{measure}_easy": first["mean"],
                    f"{measure}_hard": second["mean"],
                    f"{measure}_gap": abs(first["mean"] - second["mean"]),
                }
            )
    return sorted(rows.values(), key=lambda row: row["pn_gap"])
