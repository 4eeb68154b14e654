"""The detail of a grid: every measure and test on each set, and the effect of each factor."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from negbench.report import plots
from negbench.report.document import Block, Plot, Section, Table
from negbench.report.grid import confusion_table, grid_table, set_sizes
from negbench.report.view import GridView
from negbench.stats.findings import Standing, label
from negbench.stats.measures import MEASURE_NAMES
from negbench.stats.records import (
    ALL,
    Comparison,
    Record,
    Score,
    cells_of,
    figure,
    p_value,
    with_interval,
    with_margin,
)


def shown(column: str, digits: int = 3, signed: bool = False) -> Callable[[Record], str]:
    return lambda row: figure(getattr(row, column), digits, signed)


def ranged(column: str, signed: bool = False) -> Callable[[Record], str]:
    return lambda row: with_interval(row.interval(column), signed)


def _margin(column: str, signed: bool = False) -> Callable[[Record], str]:
    return lambda row: with_margin(row.interval(column), signed)


def record_table(title: str, rows: Sequence[Record], columns: dict[Any, Any], **more: Any) -> Table:
    """Make a table whose records are also written as CSV."""
    return Table.of(title, rows, columns, records=list(map(vars, rows)), **more)


def set_sections(view: GridView) -> list[Section]:
    sizes = dict(zip(view.manifest.test_sets, set_sizes(view.manifest), strict=True))
    return [
        Section(f"Test set: {name}", [sizes[name], *_set_blocks(view, standing, number)])
        for number, (name, standing) in enumerate(view.standings().items(), 1)
    ]


def _set_blocks(view: GridView, standing: Standing, number: int) -> list[Block]:
    name, rows, measure = standing.leader.test_set, standing.rows, MEASURE_NAMES[view.measure]
    measures = {
        ("", "accuracy"): "ri",
        ("PN", "all"): "pn",
        ("PN", "negative"): "pn_negative",
        ("PN", "positive"): "pn_positive",
        ("PN", "balanced"): "balanced_pn",
        ("", "macro-F1"): "macro_f1",
        ("", "Spearman"): "spearman",
    }
    columns = {"system": attrgetter("name.short")} | {
        h: _margin(column) for h, column in measures.items()
    }
    blocks: list[Block] = [
        view.manifest.findings.get(name, []),
        Table.of(
            f"Measures on {name}, with 95% intervals", rows, columns, name=f"measures-{number}"
        ),
        confusion_table(standing, f"confusion-{number}"),
    ]
    tests = [
        t
        for t in view.result.rows(Comparison)
        if (t.test_set, t.slice, t.measure) == (name, ALL, view.measure)
    ]
    columns = {
        "first": attrgetter("first"),
        "second": attrgetter("second"),
        "difference": ranged("difference", True),
    }
    title, note = f"Paired tests of {measure} on {name}", f"The test: {view.test(view.measure)}."
    tests = tests or list(standing.tests.values())
    blocks.append(
        Table.of(
            title,
            tests,
            columns | {"p": lambda t: p_value(t.p)},
            labels=2,
            name=f"tests-{number}",
            note=note,
        )
    )
    baseline = next((row for row in rows if row.name.is_baseline), None)
    if baseline and view.is_crossed:
        ranked = {
            row.name.short: row.interval(view.measure)
            for row in (standing.leader, *standing.rivals)
        }
        references = {label(row): standing.value(row) for row in (baseline, standing.constant)}
        blocks += [
            _baseline_table(rows, f"baseline-{number}"),
            f"The lexicon scores {baseline.token_coverage:.1%} of the words, and at least one "
            f"word in {baseline.review_coverage:.1%} of the texts.",
            Plot(
                f"models-{number}",
                f"Every system on {name}, with 95% intervals.",
                partial(plots.intervals, {name: ranked}, measure, references),
            ),
        ]
    return blocks


def _baseline_table(rows: Sequence[Score], name: str) -> Table:
    columns: dict[str, Any] = {
        "system": attrgetter("name.short"),
        "gain in PN": _margin("pn_vs_baseline", signed=True),
        "p": lambda row: p_value(row.p_vs_baseline),
        "fixes": attrgetter("fixes"),
        "breaks": attrgetter("breaks"),
        "PN over seeds": lambda row: (
            f"{figure(row.pn_seed_min)} to {figure(row.pn_seed_max)}" * (row.seeds > 1)
        ),
    }
    note = "p is from a paired permutation test, with Holm's correction."
    return Table.of(
        f"Against the baseline on {rows[0].test_set}", rows, columns, name=name, note=note
    )


def grid_sections(view: GridView) -> list[Section]:
    """Return the other measures of a crossed grid, and its means by factor."""
    if not view.is_crossed:
        return []
    blocks: list[Block] = [
        grid_table(view, measure) for measure in ("pn", "ri") if measure != view.measure
    ]
    cells = {name: cells_of(rows) for name, rows in view.sets.items()}
    if not all(cells.values()):
        return [Section("The grid", blocks)]
    gains = {
        name: {str(c.name): c.interval("pn_vs_baseline") for c in own}
        for name, own in cells.items()
    }
    blocks += [
        Plot(
            "heat-map",
            f"{MEASURE_NAMES[view.measure]} of every model. Each test set has its own scale; "
            "darker is better.",
            partial(plots.heat_map, view.sets, view.measure),
        ),
        Plot(
            "effects",
            "Each model's gain in PN on the baseline, with paired 95% intervals.",
            partial(plots.intervals, gains, "gain in PN", {"": 0}),
        ),
    ]
    return [
        Section("The grid", blocks),
        Section("Scope, resolver and aggregator", _factor_blocks(view, cells)),
    ]


def _factor_blocks(view: GridView, cells: dict[str, list[Score]]) -> list[Block]:
    from negbench.stats.factors import FACTORS, anova, level_means, stability

    means = [
        mean for own in cells.values() for factor in FACTORS for mean in level_means(own, factor)
    ]

    def plot(name: str, factors: list[str], in_paper: str) -> Plot:
        panels = {
            s: {
                m.level: m.interval("mean")
                for m in means
                if m.test_set == s and m.factor in factors
            }
            for s in cells
        }
        source = f" (Hii's {in_paper})" * view.manifest.compare_with_paper
        caption = (
            f"Mean PN of each {' and '.join(factors)}, with 95% t intervals over its "
            f"models{source}."
        )
        return Plot(name, caption, partial(plots.intervals, panels, "mean PN"))

    def bayes_factor(column: str) -> Callable[[Record], str]:
        return lambda row: "" if np.isnan(value := getattr(row, column)) else f"{value:.3g}"

    columns: dict[Any, Any] = {"test set": attrgetter("test_set")}
    blocks: list[Block] = [
        "The unit here is a model of the grid. Models share their texts, so these figures say how "
        "consistent an effect is across the grid, not across samples.",
        plot("resolvers", ["resolver"], "Figure 5"),
        plot("scopes-aggregators", ["scope", "aggregator"], "Figure 8"),
        record_table(
            "Mean PN of each level, with 95% t intervals over its models",
            means,
            columns
            | {key: attrgetter(key) for key in ("factor", "level", "cells")}
            | {"mean PN": ranged("mean")},
            labels=3,
            name="means",
        ),
    ]
    if terms := [term for own in cells.values() for term in anova(own)]:
        columns |= {
            "term": attrgetter("term"),
            "df": lambda row: f"{row.df}, {row.error_df}",
            "F": lambda row: f"{row.f:,.1f}",
            "p": lambda row: p_value(row.p),
            "η²": shown("eta_squared"),
            ("BF10", "alone"): bayes_factor("bf10_alone"),
            ("BF10", "added"): bayes_factor("bf10_given_others"),
        }
        note = (
            "BF10 is the JZS Bayes factor (r = 0.5) for each factor: alone, and added to the "
            "others. Above 1 favours an effect; below 1 favours none."
        )
        blocks.append(
            record_table("Factorial ANOVA of PN", terms, columns, labels=2, name="anova", note=note)
        )
    else:
        blocks.append("No ANOVA: it needs a crossed grid in which two factors vary.")
    if steadiness := stability([row for own in cells.values() for row in own]):
        columns = {"resolver": attrgetter("resolver")} | {
            (MEASURE_NAMES[measure], part): shown(f"{measure}_{part}")
            for measure in ("pn", "balanced_pn")
            for part in ("easy", "hard", "gap")
        }
        title = "Stability: each resolver's mean on the easy and the hard set"
        blocks.append(record_table(title, steadiness, columns, name="stability"))
    return blocks
