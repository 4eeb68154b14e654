"""The answer of a grid or an evaluation: its main tables, and a verdict."""

import csv
import math
from collections.abc import Mapping
from functools import cache, partial
from statistics import fmean

from negbench.report import details, plots
from negbench.report.document import Block, Plot, Row, Section, Table
from negbench.report.terminal import MARKS
from negbench.report.view import FITTED_NOTE, GridView, marked, row_of
from negbench.runtime.files import bundled_folder
from negbench.stats import findings
from negbench.stats.figures import figure, with_margin
from negbench.stats.findings import Standing, label
from negbench.stats.measures import MEASURE_NAMES
from negbench.stats.predictions import SystemName
from negbench.stats.records import Cost, PredictionError, Score

_TITLES = {"ri": "RI (accuracy)", "pn": "PN (partial neutral)"}
_MOST_SETS_DESCRIBED = 3


def terminal_blocks(view: GridView, verbose: bool = False) -> list[Block | Section]:
    """Return what `grid` and `evaluate` print."""
    blocks: list[Block | Section] = [list(details.set_sizes(view).values())]
    if verbose:
        blocks += [*paper_sections(view), *details.set_sections(view)]
    if view.is_crossed:
        measures = dict.fromkeys(["ri", "pn", view.measure])
        blocks += [grid_table(view, measure) for measure in measures]
    elif len(view.sets) == 1:
        [standing] = view.standings().values()
        blocks += [_systems_table(view, standing), details.confusion_table(standing)]
    else:
        blocks.append(_sets_table(view))
    blocks += [*details.slice_tables(view), f"{MARKS}. {_conditions(view)}", _verdict(view)]
    return [*blocks, view.manifest.notice] if view.manifest.notice else blocks


def answer_blocks(view: GridView) -> list[Block]:
    """Return what a written report opens with."""
    standings = view.standings()
    if view.is_crossed:
        table = grid_table(view, view.measure)
    elif len(standings) == 1:
        table = _systems_table(view, *standings.values())
    else:
        table = _sets_table(view)
    blocks: list[Block] = [_verdict(view), table, _main_plot(view)]
    return [view.manifest.notice, *blocks] if view.manifest.notice else blocks


def _main_plot(view: GridView) -> Plot:
    if view.is_crossed:
        caption = (
            "PN by true class, as the mean over each resolver's models. A long bar is a lean "
            "toward one class; the reported PN follows whichever class fills the set."
        )
        return Plot("bias", caption, partial(plots.bias, view.sets), ["svg", "pdf", "png"])
    if plot := details.cost_plot(view):
        return plot
    measure = MEASURE_NAMES[view.measure]
    panels = {
        test_set: {label(row): row.interval(view.measure) for row in standing.featured}
        for test_set, standing in view.standings().items()
    }
    caption = f"Each system's {measure}, with 95% intervals."
    return Plot("systems", caption, partial(plots.intervals, panels, measure))


def _conditions(view: GridView) -> str:
    """Return what a reader must know to take the figures rightly."""
    grid, notes = view.config.grid, []
    if view.manifest.experiment == "grid" and grid.cutoffs == "paper" and not grid.two_class:
        notes.append("Models are cut at ±0.2.")
    if grid.cutoffs == "fitted":
        notes.append("Each system's cut-offs were fitted on texts that are in no test set.")
    if grid.two_class:
        notes.append("Neutral texts are left out, and every system must take a side.")
    if view.fitted:
        notes.append(FITTED_NOTE)
    return " ".join(notes)


def _verdict(view: GridView) -> list[str]:
    """Return the sentences that sum up the results."""
    standings, costs = view.standings(), view.result.rows(Cost)
    sentences = []
    if ratings := view.result.rows(PredictionError):
        from negbench.report.analyses import rating_verdict  # Imports scikit-learn.

        sentences += rating_verdict(ratings)
    if len(standings) > _MOST_SETS_DESCRIBED:
        sentences += findings.across_many_sets(list(standings.values()), costs)
    else:
        sentences += findings.verdict(list(standings.values()))
        for name, whole in standings.items():
            slices = [part for part in view.slices if part.leader.test_set == name]
            own_costs = [cost for cost in costs if cost.test_set == name]
            for sentence in findings.further_findings(whole, slices, own_costs):
                sentences.append(f"{name}: {sentence}" if len(standings) > 1 else sentence)
    empty_sets = [name for name in view.manifest.test_sets if name not in standings]
    sentences += [f"{name}: {view.manifest.findings[name][0]}" for name in empty_sets]
    gaps = [
        f"{figure(fmean(abs(row.pn - paper) for row, paper in pairs))} on {name}"
        for name, pairs in _beside_paper(view).items()
    ]
    if gaps:
        sentences.append(f"PN differs from Hii's Table 9 by a mean of {' and '.join(gaps)}.")
    return sentences + view.manifest.notes


def _title(measure: str) -> str:
    return MEASURE_NAMES[measure][0].upper() + MEASURE_NAMES[measure][1:]


def _sets_table(view: GridView) -> Table:
    """Tabulate one measure, with test sets down and systems across."""
    rows = []
    for name, standing in view.standings().items():
        cells = {system: marked(standing, row_of(standing, system)) for system in view.featured}
        constant = figure(standing.value(standing.constant))
        rows.append({"data": name, "n": standing.leader.n, **cells, "best constant": constant})
    note, test = _conditions(view), view.test(view.measure)
    return Table.of(_title(view.measure), rows, name="systems", note=note, test=test)


def _systems_table(view: GridView, standing: Standing) -> Table:
    """Tabulate one test set, with systems down and measures across."""
    rows = []
    for row in [*(row for row in standing.rows if not row.name.is_constant), standing.constant]:
        cells = {"system": label(row)}
        for measure in ("ri", "macro_f1", "spearman", view.measure):
            text = with_margin(row.interval(measure))
            is_tested = measure == view.measure
            cells[MEASURE_NAMES[measure]] = marked(standing, row, text) if is_tested else text
        rows.append(cells)
    title, test = f"{standing.leader.test_set}, with 95% intervals", view.test(view.measure)
    return Table.of(title, rows, name="systems", note=_conditions(view), test=test)


def grid_table(view: GridView, measure: str) -> Table:
    """Tabulate one measure of a crossed grid, as Hii's Table 9 does."""
    cells, figures = {}, {}
    for test_set, standing in view.standings(measure).items():
        cells[test_set] = {row.name: marked(standing, row) for row in standing.rows}
        figures[test_set] = {row.name: standing.value(row) for row in standing.rows}
    records = [
        {key if isinstance(key, str) else " ".join(key): value for key, value in row.items()}
        for row in _like_table9(figures, missing=math.nan)
    ]
    return Table.of(
        _TITLES.get(measure, _title(measure)),
        _like_table9(cells, missing=""),
        labels=2,
        name=measure.replace("_", "-"),
        note=_conditions(view),
        test=view.test(measure),
        records=records,
    )


def _like_table9(sets: Mapping[str, Mapping[SystemName, object]], missing: object) -> list[Row]:
    """Lay values out with scopes and resolvers down, and test sets and aggregators across."""
    models = [name for values in sets.values() for name in values if name.is_model]
    aggregators = list(dict.fromkeys(name.aggregator for name in models)) or ["-"]
    blank = {(test_set, aggregator): missing for test_set in sets for aggregator in aggregators}
    by_scope: dict[str, dict[str, Row]] = {}
    for test_set, values in sets.items():
        for name, value in values.items():
            scope = f"{name.scope}@{name.lexicon}" if name.lexicon else name.scope
            new_row: Row = {"scope": scope, "resolver": name.resolver}
            row = by_scope.setdefault(scope, {}).setdefault(name.resolver, new_row | blank)
            # Constants and peers have no aggregator, and stand under the first.
            row[test_set, name.aggregator if name.is_model else aggregators[0]] = value
    return [row for by_resolver in by_scope.values() for row in by_resolver.values()]


@cache
def table9() -> dict[str, dict[SystemName, float]]:
    """Return the paper's PN by test set and model. Its Negtool stands under our name, `learned`."""
    printed: dict[str, dict[SystemName, float]] = {"easy": {}, "hard": {}}
    with (bundled_folder("corpora") / "hii/table9.csv").open(encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            model = SystemName(row["scope"], row["resolver"], row["aggregator"])
            for test_set, figures in printed.items():
                figures[model] = float(row[test_set])
    return printed


def _beside_paper(view: GridView) -> dict[str, list[tuple[Score, float]]]:
    """Return, by test set, each row that the paper has too, with the paper's PN."""
    printed = table9() if view.manifest.compare_with_paper else {}
    pairs: dict[str, list[tuple[Score, float]]] = {}
    for name, rows in view.sets.items():
        for row in rows:
            if row.name in printed.get(name, {}):
                pairs.setdefault(name, []).append((row, printed[name][row.name]))
    return pairs


def paper_sections(view: GridView) -> list[Section]:
    """Return the section that sets PN beside Hii's Table 9, if the study compares with it."""
    cells, records, gaps = {}, [], []
    for name, pairs in _beside_paper(view).items():
        cells[name] = {row.name: f"{figure(row.pn)} ({figure(paper)})" for row, paper in pairs}
        for row, paper in pairs:
            record = {"test_set": name, "model": str(row.name), "ours": row.pn, "paper": paper}
            records.append(record | {"difference": round(row.pn - paper, 6)})
        row, paper = max(pairs, key=lambda pair: abs(pair[0].pn - pair[1]))
        gap = figure(row.pn - paper, signed=True)
        gaps.append(f"On {name}, the largest gap is {gap}, for {row.name}.")
    if not cells:
        return []
    title, rows = "PN, with that of Hii's Table 9 in brackets", _like_table9(cells, missing="")
    note = "The paper's Negtool is compared with our scope 'learned'."
    table = Table.of(title, rows, labels=2, name="paper", note=note, records=records)
    return [Section("Beside the paper", [table, gaps])]
