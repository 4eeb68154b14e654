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
from negbench.stats.records import Record, Score, cells_of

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


class LevelMean(Record):
    test_set: str
    factor: str
    level: str
    cells: int
    mean: float
    mean_low: float = math.nan
    mean_high: float = math.nan


class AnovaTerm(Record):
    test_set: str
    term: str
    df: int
    error_df: int
    f: float
    p: float
    eta_squared: float
    bf10_alone: float = math.nan
    bf10_given_others: float = math.nan


class Stability(Record):
    resolver: str
    pn_easy: float
    pn_hard: float
    pn_gap: float
    balanced_pn_easy: float
    balanced_pn_hard: float
    balanced_pn_gap: float


def level_means(cells: Sequence[Score], factor: str, measure: str = "pn") -> list[LevelMean]:
    """Return each level's mean, as in Figures 5 and 8. The t interval is over the level's cells."""
    means = []
    for level in dict.fromkeys(getattr(cell, factor) for cell in cells):
        values = np.array([getattr(c, measure) for c in cells if getattr(c, factor) == level])
        mean, several = float(values.mean()), len(values) > 1
        margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if several else math.nan
        interval = {"mean": mean, "mean_low": mean - margin, "mean_high": mean + margin}
        means.append(
            LevelMean(
                test_set=cells[0].test_set,
                factor=factor,
                level=level,
                cells=len(values),
                **interval,
            )
        )
    return means


def anova(cells: Sequence[Score]) -> list[AnovaTerm]:
    """Type II sums of squares of PN. With one figure a cell, the highest interaction is the error.

    A grid with holes gets main effects only, or no rows if even those cannot be told apart.
    """
    frame = pd.DataFrame(map(vars, cells), columns=[*FACTORS, "pn"])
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
        row = AnovaTerm(
            test_set=cells[0].test_set,
            term=term.replace(":", " × "),
            df=int(table["df"][term]),
            error_df=int(fitted.df_resid),
            f=table["F"][term],
            p=table["PR(>F)"][term],
            eta_squared=table["sum_sq"][term] / fitted.centered_tss,
        )
        if term in varying:
            added = with_all - evidence([factor for factor in varying if factor != term])
            row = row.with_values(
                bf10_alone=math.exp(evidence([term])), bf10_given_others=math.exp(added)
            )
        rows.append(row)
    return rows


def stability(scores: Sequence[Score]) -> list[Stability]:
    """Return each resolver's means on `easy` and `hard`, plain and balanced; steadiest first."""
    cells = [cells_of([row for row in scores if row.test_set == name]) for name in ("easy", "hard")]
    rows: dict[str, dict[str, float]] = {}
    for measure in ("pn", "balanced_pn") if all(cells) else ():
        for easy, hard in zip(*(level_means(c, "resolver", measure) for c in cells), strict=True):
            figures = {"easy": easy.mean, "hard": hard.mean, "gap": abs(easy.mean - hard.mean)}
            rows.setdefault(easy.level, {}).update(
                {f"{measure}_{k}": v for k, v in figures.items()}
            )
    found = (Stability(resolver=resolver, **figures) for resolver, figures in rows.items())
    return sorted(found, key=lambda row: row.pn_gap)
