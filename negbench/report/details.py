"""A grid or an evaluation broken down: by test set, by slice, by minimal pair and by sweep."""

import re
from functools import partial

from negbench.report import plots
from negbench.report.document import Block, Header, Plot, Row, Section, Table
from negbench.report.view import FITTED, FITTED_NOTE, GridView, marked, row_of
from negbench.runtime.wording import counted
from negbench.stats.evaluation import best
from negbench.stats.figures import figure, p_value, with_interval, with_margin
from negbench.stats.findings import FEW_SYSTEMS, Standing, grouped, label
from negbench.stats.measures import CLASS_NAMES, MEASURE_NAMES
from negbench.stats.negation import FEWEST_RESAMPLED, NEGATED
from negbench.stats.paired import Interval
from negbench.stats.records import Cost, Score

_MEASURES = {
    ("", "accuracy"): "ri",
    ("PN", "all"): "pn",
    ("PN", "negative"): "pn_negative",
    ("PN", "positive"): "pn_positive",
    ("PN", "balanced"): "balanced_pn",
    ("", "macro-F1"): "macro_f1",
    ("", "Spearman"): "spearman",
}
_COSTS = {"as it is": "cost", "class and length equal": "matched_cost"}
_PAIR_MEASURES = {"pair accuracy": "pair_accuracy", "pair direction": "pair_direction"}
_PARAMETER_VALUE = re.compile(r"(?<=[:=])-?\d+(?:\.\d+)?(?=[,/@]|$)")
_FEWEST_SWEPT = 3


def set_sizes(view: GridView) -> dict[str, str]:
    """Return a line for each test set, with its size and the size of each class."""
    lines = {}
    for name, sizes in view.manifest.test_sets.items():
        counts = {true: getattr(sizes, true) for true in CLASS_NAMES}
        classes = ", ".join(f"{count:,} {true}" for true, count in counts.items() if count)
        size = f"{counted(sizes.size, 'text')} ({classes})" if sizes.size else "empty"
        lines[name] = f"{name}: {size}"
    return lines


def set_sections(view: GridView) -> list[Section]:
    """Return a section for each test set, with every finding, measure and test."""
    sections = []
    for number, (name, standing) in enumerate(view.standings().items(), 1):
        blocks: list[Block] = [
            set_sizes(view)[name],
            view.manifest.findings.get(name, []),
            _measures_table(standing, number),
            confusion_table(standing, f"confusion-{number}"),
            _tests_table(view, standing, number),
            *_against_baseline(view, standing, number),
        ]
        sections.append(Section(f"Test set: {name}", blocks))
    return sections


def _measures_table(standing: Standing, number: int) -> Table:
    rows = []
    for row in standing.rows:
        cells = {header: with_margin(row.interval(column)) for header, column in _MEASURES.items()}
        rows.append({"system": row.name.short} | cells)
    title = f"Measures on {standing.leader.test_set}, with 95% intervals"
    return Table.of(title, rows, name=f"measures-{number}")


def confusion_table(standing: Standing, name: str = "") -> Table:
    """Tabulate true classes down, and each system's answers across."""
    headers: list[Header] = ["true class"]
    headers += [(label(row), said[:3]) for row in standing.featured for said in CLASS_NAMES]
    cells = [
        [true, *(f"{count:,}" for row in standing.featured for count in row.confusion[true])]
        for true in CLASS_NAMES
        if any(row.class_sizes[true] for row in standing.featured)
    ]
    return Table("What each system answered", headers, cells, name=name)


def _tests_table(view: GridView, standing: Standing, number: int) -> Table:
    test_set = standing.leader.test_set
    stored = [test for test in view.stored_tests(view.measure) if test.test_set == test_set]
    rows = []
    for test in stored or standing.tests.values():
        gap, p = with_interval(test.interval("difference"), signed=True), p_value(test.p)
        rows.append({"first": test.first, "second": test.second, "difference": gap, "p": p})
    title = f"Paired tests of {MEASURE_NAMES[view.measure]} on {test_set}"
    note = f"The test: {view.test(view.measure)}. p is corrected over this table; no interval is."
    return Table.of(title, rows, labels=2, name=f"tests-{number}", note=note)


def _against_baseline(view: GridView, standing: Standing, number: int) -> list[Block]:
    """Set each system of a crossed grid against the baseline, in a table and a plot."""
    baseline = next((row for row in standing.rows if row.name.is_baseline), None)
    if not (baseline and view.is_crossed):
        return []
    rows = []
    for row in standing.rows:
        gain = with_margin(row.interval("pn_vs_baseline"), signed=True)
        spread = f"{figure(row.pn_seed_min)} to {figure(row.pn_seed_max)}" if row.seeds > 1 else ""
        cells = {"system": row.name.short, "gain in PN": gain, "p": p_value(row.p_vs_baseline)}
        rows.append({**cells, "fixes": row.fixes, "breaks": row.breaks, "PN over seeds": spread})
    name, ranked = baseline.test_set, [standing.leader, *standing.rivals]
    note = "p is from a paired permutation test, Holm-corrected over this table; no interval is."
    coverage = (
        f"The lexicon scores {baseline.token_coverage:.1%} of the words, "
        f"and at least one word in {baseline.review_coverage:.1%} of the texts."
    )
    panels = {name: {row.name.short: row.interval(view.measure) for row in ranked}}
    references = {label(row): standing.value(row) for row in (baseline, standing.constant)}
    draw = partial(plots.intervals, panels, MEASURE_NAMES[view.measure], references)
    return [
        Table.of(f"Against the baseline on {name}", rows, name=f"baseline-{number}", note=note),
        coverage,
        Plot(f"models-{number}", f"Every system on {name}, with 95% intervals.", draw),
    ]


def slice_tables(view: GridView) -> list[Table]:
    """Return the tables of slices, of the cost of negation and of minimal pairs, if not empty."""
    tables = _slices_table(view), _costs_table(view), _pairs_table(view)
    return [table for table in tables if table.cells]


def _set_column(view: GridView, test_set: str) -> Row:
    """Start a row with its test set, where there are several."""
    return {"data": test_set} if len(view.sets) > 1 else {}


def _slices_table(view: GridView) -> Table:
    """Tabulate slices down, and across either every system or, of many, the leaders."""
    few_systems = all(len(part.rivals) < FEW_SYSTEMS for part in view.slices)
    rows = []
    for part in view.slices:
        leader = part.leader
        row = _set_column(view, leader.test_set) | {"slice": leader.slice}
        if few_systems:
            row |= {"n": leader.n} | {system: _slice_cell(part, system) for system in view.featured}
        else:
            overall = view.standings()[leader.test_set].leader.name.short
            row |= {"its leader": label(leader), "n": leader.n}
            row["its leader's"] = figure(part.value(leader))
            row["overall leader's"] = _slice_cell(part, overall)
        rows.append(row)
    measure = view.config.grid.measure
    title = f"Each slice's {MEASURE_NAMES[measure]}, with 95% intervals"
    labels = len(_set_column(view, "")) + (1 if few_systems else 2)
    return Table.of(title, rows, labels=labels, name="slices", test=view.test(measure))


def _slice_cell(part: Standing, system: str) -> str:
    row = row_of(part, system)
    if row.n < FEWEST_RESAMPLED:
        return marked(part, row)
    return marked(part, row, with_margin(row.interval(part.measure)))


def _costs_table(view: GridView) -> Table:
    contrasts = grouped(view.result.rows(Cost), lambda c: (c.test_set, c.slice, c.against))
    large = {key: costs for key, costs in contrasts.items() if costs[0].n >= FEWEST_RESAMPLED}
    rows = []
    for (test_set, name, against), costs in (large or contrasts).items():
        if against != "negated=no":
            name += f" against {against.removeprefix('cue=')}"
        row = _set_column(view, test_set) | {"slice": name, "n": costs[0].n}
        by_system = {cost.system: cost for cost in costs}
        for group, column in _COSTS.items():
            for system in view.featured:
                cost = with_margin(by_system[system].interval(column), signed=True)
                row[group, system] = cost + FITTED if (test_set, system) in view.fitted else cost
        rows.append(row)
    note = "It is accuracy on texts with no negation, less that on the slice, with 95% intervals."
    if view.fitted:
        note += f" {FITTED_NOTE}"
    title, labels = "The cost of negation, in accuracy lost", len(_set_column(view, "")) + 1
    return Table.of(title, rows, labels=labels, name="cost", note=note)


def cost_plot(view: GridView) -> Plot | None:
    """Plot what negation costs each system, if the run was sliced by `negated`."""
    panels: dict[str, dict[str, Interval]] = {}
    for cost in view.result.rows(Cost):
        if cost.slice == NEGATED and cost.system in view.featured:
            name = cost.system + FITTED * ((cost.test_set, cost.system) in view.fitted)
            panels.setdefault(cost.test_set, {})[name] = cost.interval("matched_cost")
    caption = "Accuracy lost on negated texts, with class and length held equal, and 95% intervals."
    caption += f" {FITTED_NOTE}" if view.fitted else ""
    draw = partial(plots.intervals, panels, "accuracy lost", references={"": 0})
    return Plot("cost", caption, draw) if panels else None


def _pairs_table(view: GridView) -> Table:
    featured = [row for standing in view.standings().values() for row in standing.featured]
    rows = []
    for score in featured:
        if score.pairs:
            row = _set_column(view, score.test_set) | {"system": label(score), "pairs": score.pairs}
            mark = FITTED if score.fitted_on_source else ""
            for header, column in _PAIR_MEASURES.items():
                row[header] = with_margin(score.interval(column)) + mark
            rows.append(row)
    note = (
        "Pair accuracy is the share of pairs with every member right; direction is the share in "
        "which the score moves as the label does. 95% intervals resample pairs."
    )
    labels = len(_set_column(view, "")) + 1
    return Table.of("Minimal pairs", rows, labels=labels, name="pairs", note=note)


def sweep_plots(view: GridView) -> list[Plot]:
    """Draw each parameter that takes several values as a curve, against its best value."""
    # By parameter, then test set, then curve, then value.
    gaps: dict[str, dict[str, dict[str, dict[str, Interval]]]] = {}
    for test_set, rows in view.sets.items():
        if not (sweeps := _sweeps(rows)):
            continue
        evaluation = view.evaluation(test_set)
        for (parameter, curve), points in sweeps.items():
            top = best(list(points.values()), view.measure).name
            gaps.setdefault(parameter, {}).setdefault(test_set, {})[curve] = {
                value: Interval(*evaluation.difference(points[value].name, top, view.measure)[:3])
                for value in sorted(points, key=float)
            }
    measure, drawn = MEASURE_NAMES[view.measure], []
    for number, (parameter, panels) in enumerate(gaps.items(), 1):
        caption = (
            f"The sweep {parameter}: each value's {measure} less the best value's, "
            "with paired 95% intervals."
        )
        draw = partial(plots.curves, panels, parameter, f"{measure} less the best")
        drawn.append(Plot(f"sweep-{number}", caption, draw))
    return drawn


def _sweeps(rows: list[Score]) -> dict[tuple[str, str], dict[str, Score]]:
    """Return the rows by value, under each key such as ("window:N", "window:N/invert/flat")."""
    sweeps: dict[tuple[str, str], dict[str, Score]] = {}
    for row in rows:
        name = str(row.name)
        for value in _PARAMETER_VALUE.finditer(name):
            before, after = name[: value.start()], name[value.end() :]
            parameter = f"{before.rpartition('/')[2]}N"
            sweeps.setdefault((parameter, f"{before}N{after}"), {})[value[0]] = row
    return {key: points for key, points in sweeps.items() if len(points) >= _FEWEST_SWEPT}
