"""The answer of a grid or an evaluation: its main tables, and a verdict."""

import csv
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import product
from statistics import fmean

from negbench.report import plots
from negbench.report.document import Block, Header, Plot, Section, Table
from negbench.report.slices import cost_plot, slice_tables
from negbench.report.terminal import MARKS
from negbench.report.view import FITTED, GridView, stressed
from negbench.runs.manifest import Manifest
from negbench.runtime.files import bundled_folder
from negbench.stats import findings
from negbench.stats.findings import Standing, label
from negbench.stats.measures import CLASS_NAMES, MEASURE_NAMES
from negbench.stats.predictions import SystemName
from negbench.stats.records import Cost, PredictionError, Score, counted, figure, with_margin

_TITLES = {"ri": "RI (accuracy)", "pn": "PN (partial neutral)"}


def terminal_blocks(view: GridView, verbose: bool = False) -> list[Block | Section]:
    """Return what `grid` and `evaluate` print."""
    tables: list[Block] = []
    if view.is_crossed:
        tables += [
            grid_table(view, measure) for measure in dict.fromkeys(["ri", "pn", view.measure])
        ]
    elif len(view.sets) == 1:
        [standing] = view.standings().values()
        tables += [systems_table(view, standing), confusion_table(standing)]
    else:
        tables.append(main_table(view))
    tables += slice_tables(view)
    key = " ".join([f"{MARKS}.", *conditions(view)])
    details: list[Section] = []
    if verbose:
        from negbench.report.details import set_sections

        details = [*paper_sections(view), *set_sections(view)]
    ending: list[Block] = [key, verdict(view), *filter(None, [view.manifest.notice])]
    return [set_sizes(view.manifest), *details, *tables, *ending]


def answer_blocks(view: GridView) -> list[Block]:
    """Return what a written report opens with."""
    if view.is_crossed:
        caption = (
            "PN by true class, as the mean over each resolver's models. A long bar is a "
            "lean toward "
            "one class; the reported PN follows whichever class fills the set."
        )
        plot = Plot("bias", caption, partial(plots.bias, view.sets), png=True)
    else:
        name = MEASURE_NAMES[view.measure]
        panels = {
            test_set: {label(row): row.interval(view.measure) for row in standing.featured}
            for test_set, standing in view.standings().items()
        }
        plot = cost_plot(view) or Plot(
            "systems",
            f"Each system's {name}, with 95% intervals.",
            partial(plots.intervals, panels, name),
        )
    return [*filter(None, [view.manifest.notice]), verdict(view), main_table(view), plot]


def set_sizes(manifest: Manifest) -> list[str]:
    lines = []
    for name, sizes in manifest.test_sets.items():
        classes = ", ".join(f"{getattr(sizes, c):,} {c}" for c in CLASS_NAMES if getattr(sizes, c))
        lines.append(
            f"{name}: {counted(sizes.size, 'text')} ({classes})" if sizes.size else f"{name}: empty"
        )
    return lines


def conditions(view: GridView) -> list[str]:
    """Return what a reader must know to take the figures rightly."""
    grid = view.config.grid
    fitted = any(row.fitted_on_source for rows in view.sets.values() for row in rows)
    return [
        *["Models are cut at ±0.2."]
        * (view.manifest.experiment == "grid" and grid.cutoffs == "paper" and not grid.two_class),
        *["Each system's cut-offs were fitted on texts that are in no test set."]
        * (grid.cutoffs == "fitted"),
        *["Neutral texts are left out, and every system must take a side."] * grid.two_class,
        *[f"{FITTED} marks a system that was fitted on texts of that source."] * fitted,
    ]


def verdict(view: GridView) -> list[str]:
    standings = view.standings()
    sentences = findings.verdict(list(standings.values()))
    for name, whole in standings.items() if len(standings) <= 3 else ():
        slices = [part for part in view.slices if part.leader.test_set == name]
        costs = [cost for cost in view.result.rows(Cost) if cost.test_set == name]
        further = findings.further_findings(whole, slices, costs)
        sentences += [f"{name}: " * (len(standings) > 1) + sentence for sentence in further]
    if len(standings) > 3:
        sentences = findings.across_many_sets(list(standings.values()), view.result.rows(Cost))
    if ratings := view.result.rows(PredictionError):
        from negbench.report.words import rating_verdict

        sentences = [*rating_verdict(ratings), *sentences]
    sentences += [
        f"{name}: {view.manifest.findings[name][0]}"
        for name in view.manifest.test_sets
        if name not in standings
    ]
    return [*sentences, *_distance_from_paper(view), *view.manifest.notes]


def main_table(view: GridView) -> Table:
    standings = view.standings()
    if view.is_crossed:
        return grid_table(view, view.measure)
    if len(standings) == 1:
        return systems_table(view, next(iter(standings.values())))

    def cell(system: str) -> Callable[[Standing], str]:
        return lambda s: next(stressed(s, row) for row in s.rows if row.name.short == system)

    columns: dict[Header, Callable[[Standing], object]] = {
        "data": lambda s: s.leader.test_set,
        "n": lambda s: s.leader.n,
    }
    columns |= {system: cell(system) for system in view.featured}
    columns["best constant"] = lambda s: figure(s.value(s.constant))
    title, test = _title(view.measure, crossed=False), view.test(view.measure)
    return Table.of(
        title,
        list(standings.values()),
        columns,
        name="systems",
        note=" ".join(conditions(view)),
        test=test,
    )


def _title(measure: str, crossed: bool) -> str:
    name = MEASURE_NAMES[measure]
    return _TITLES[measure] if crossed and measure in _TITLES else name[0].upper() + name[1:]


def systems_table(view: GridView, standing: Standing) -> Table:
    def cell(measure: str) -> Callable[[Score], str]:
        def show(row: Score) -> str:
            text = with_margin(row.interval(measure))
            return stressed(standing, row, text) if measure == view.measure else text

        return show

    measures = dict.fromkeys(["ri", "macro_f1", "spearman", view.measure])
    return Table.of(
        f"{standing.leader.test_set}, with 95% intervals",
        [*(row for row in standing.rows if not row.name.is_constant), standing.constant],
        {"system": label} | {MEASURE_NAMES[measure]: cell(measure) for measure in measures},
        name="systems",
        note=" ".join(conditions(view)),
        test=view.test(view.measure),
    )


def confusion_table(standing: Standing, name: str = "") -> Table:
    headers: list[Header] = ["true class"]
    headers += [(label(row)[:24], said[:3]) for row in standing.featured for said in CLASS_NAMES]
    cells = [
        [true, *(f"{count:,}" for row in standing.featured for count in row.confusion[true])]
        for true in CLASS_NAMES
        if any(row.class_sizes[true] for row in standing.featured)
    ]
    return Table("What each system answered", headers, cells, name=name)


def grid_table(view: GridView, measure: str) -> Table:
    standings = view.standings(measure)
    cells = {name: {row.name: stressed(s, row) for row in s.rows} for name, s in standings.items()}
    headers, lines = like_table9(cells, "")
    figures = {
        name: {row.name: getattr(row, measure) for row in rows} for name, rows in view.sets.items()
    }
    columns = [header if isinstance(header, str) else " ".join(header) for header in headers]
    records = [
        dict(zip(columns, line, strict=True)) for line in like_table9(figures, float("nan"))[1]
    ]
    note, name = " ".join(conditions(view)), measure.replace("_", "-")
    return Table(
        _title(measure, crossed=True), headers, lines, 2, name, note, view.test(measure), records
    )


def like_table9(
    sets: Mapping[str, Mapping[SystemName, object]], missing: object
) -> tuple[list[Header], list[list]]:
    """Lay values out with scopes and resolvers down, and test sets and aggregators across."""

    def line(name: SystemName) -> tuple[str, str]:
        return name.scope + f"@{name.lexicon}" * bool(name.lexicon), name.resolver

    names = list(dict.fromkeys(name for values in sets.values() for name in values))
    scopes = list(dict.fromkeys(line(name)[0] for name in names))
    lines = sorted(dict.fromkeys(map(line, names)), key=lambda at: scopes.index(at[0]))
    aggregators = list(dict.fromkeys(name.aggregator for name in names if name.is_model)) or ["-"]
    # Constants and peers have no aggregator, and stand under the first.
    placed = {
        (line(name), test_set, name.aggregator if name.is_model else aggregators[0]): value
        for test_set, values in sets.items()
        for name, value in values.items()
    }
    columns = list(product(sets, aggregators))
    rows = [[*at, *(placed.get((at, *column), missing) for column in columns)] for at in lines]
    return ["scope", "resolver", *columns], rows


@cache
def table9() -> dict[str, dict[SystemName, float]]:
    """Return the paper's PN by test set and model. Its Negtool stands under our name, `learned`."""
    with (bundled_folder("corpora") / "hii/table9.csv").open(encoding="utf-8") as stream:
        rows = {
            SystemName(r["scope"], r["resolver"], r["aggregator"]): r
            for r in csv.DictReader(stream)
        }
    return {
        test_set: {n: float(row[test_set]) for n, row in rows.items()}
        for test_set in ("easy", "hard")
    }


def _beside_paper(view: GridView) -> dict[str, list[tuple[Score, float]]]:
    printed = table9() if view.manifest.compare_with_paper else {}
    found = {
        name: [(row, printed[name][row.name]) for row in rows if row.name in printed.get(name, ())]
        for name, rows in view.sets.items()
    }
    return {name: pairs for name, pairs in found.items() if pairs}


def _distance_from_paper(view: GridView) -> list[str]:
    gaps = [
        f"{figure(fmean(abs(row.pn - paper) for row, paper in pairs))} on {name}"
        for name, pairs in _beside_paper(view).items()
    ]
    return [f"PN differs from Hii's Table 9 by a mean of {' and '.join(gaps)}."] * bool(gaps)


def paper_sections(view: GridView) -> Sequence[Section]:
    if not (compared := _beside_paper(view)):
        return []
    cells = {
        name: {row.name: f"{figure(row.pn)} ({figure(paper)})" for row, paper in pairs}
        for name, pairs in compared.items()
    }
    records = [
        {
            "test_set": name,
            "model": str(row.name),
            "ours": row.pn,
            "paper": paper,
            "difference": round(row.pn - paper, 6),
        }
        for name, pairs in compared.items()
        for row, paper in pairs
    ]
    farthest = (
        max(pairs, key=lambda pair: abs(pair[0].pn - pair[1])) for pairs in compared.values()
    )
    gaps = [
        f"On {row.test_set}, the largest gap is {figure(row.pn - paper, signed=True)}, for "
        f"{row.name}."
        for row, paper in farthest
    ]
    note = "The paper's Negtool is compared with our scope 'learned'."
    table = Table(
        "PN, with that of Hii's Table 9 in brackets",
        *like_table9(cells, ""),
        2,
        "paper",
        note,
        records=records,
    )
    return [Section("Beside the paper", [table, gaps])]
