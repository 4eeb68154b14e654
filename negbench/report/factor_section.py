"""The part of a report that sums the grid up by scope, resolver and aggregator."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

import numpy as np

from negbench.report import plots
from negbench.report.canvas import picture
from negbench.report.document import Block, Section, Table, shown
from negbench.stats.evaluation import Evaluation
from negbench.stats.factors import FACTORS, anova, cells_of, level_means, stability
from negbench.stats.rows import Row, p_value, with_interval


def factor_section(measured: list[Evaluation]) -> Section:
    def each_set(analyse: Callable[[list[Row]], Sequence[Row]]) -> list[Row]:
        return [
            {"test_set": e.test_set} | row for e in measured for row in analyse(cells_of(e.rows))
        ]

    spread = "with 95% t intervals over its cells"
    blocks: list[Block] = [
        "The unit here is a cell of the grid, as in the paper. Cells share their reviews, so these "
        "figures say how consistent an effect is across the grid, not across samples.",
        picture(
            "resolvers",
            f"Mean PN of each resolver, {spread} (Hii's Figure 5).",
            partial(plots.means, measured, ["resolver"]),
        ),
        picture(
            "scopes-aggregators",
            f"Mean PN of each scope and aggregator, {spread} (Hii's Figure 8).",
            partial(plots.means, measured, ["scope", "aggregator"]),
        ),
        Table.of(
            f"Mean PN of each level, {spread}.",
            each_set(lambda cells: [row for f in FACTORS for row in level_means(cells, f)]),
            {
                "test set": itemgetter("test_set"),
                **{key: itemgetter(key) for key in ("factor", "level", "cells")},
                "mean PN [95%]": partial(with_interval, column="mean"),
            },
            3,
            "means",
        ),
    ]
    if terms := each_set(anova):
        blocks.append(_anova_table(terms))
    else:
        blocks.append("No ANOVA: it needs a crossed grid in which two factors vary.")
    if steadiness := stability(measured):
        blocks.append(_stability_table(steadiness))
    return Section("Scope, resolver and aggregator", blocks)


def _anova_table(terms: list[Row]) -> Table:
    def bayes_factor(column: str) -> Callable[[Row], str]:
        return lambda row: "" if np.isnan(row[column]) else f"{row[column]:.3g}"

    return Table.of(
        "Factorial ANOVA of PN, and JZS Bayes factors (r = 0.5) for each factor: alone, and added "
        "to the other factors. Above 1 favours an effect; below 1 favours none.",
        terms,
        {
            "test set": itemgetter("test_set"),
            "term": itemgetter("term"),
            "df": lambda row: f"{row['df']}, {row['error_df']}",
            "F": lambda row: f"{row['f']:,.1f}",
            "p": lambda row: p_value(row["p"]),
            "η²": shown("eta_squared"),
            "BF10 alone": bayes_factor("bf10_alone"),
            "BF10 added": bayes_factor("bf10_given_others"),
        },
        2,
        "anova",
    )


def _stability_table(rows: list[Row]) -> Table:
    columns = {
        f"{label} {part}": shown(f"{measure}_{part}")
        for measure, label in (("pn", "PN"), ("balanced_pn", "balanced"))
        for part in ("easy", "hard", "gap")
    }
    caption = "Stability: each resolver's mean on the easy and the hard set (Hii's section 9.2.1)."
    return Table.of(caption, rows, {"resolver": itemgetter("resolver"), **columns}, 1, "stability")
