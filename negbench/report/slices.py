"""The tables and plots of slices, of the cost of negation, of minimal pairs and of sweeps."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from negbench.report import plots
from negbench.report.document import Block, Header, Plot, Table
from negbench.report.view import FITTED, GridView, stressed
from negbench.stats.evaluation import best
from negbench.stats.findings import FEW_SYSTEMS, Standing, grouped, label
from negbench.stats.measures import MEASURE_NAMES
from negbench.stats.negation import FEWEST_RESAMPLED
from negbench.stats.paired import Interval
from negbench.stats.records import Cost, Score, figure, with_margin

_VALUE = re.compile(r"(?<=[:=])-?\d+(?:\.\d+)?(?=[,/@]|$)")
_FEWEST_SWEPT = 3


def slice_tables(view: GridView) -> list[Table]:
    return [*_slices(view), *_costs(view), *_pairs(view)]


def _set_column(view: GridView, name_of: Callable[..., str]) -> dict[Header, Callable[..., object]]:
    """A column for the test set, where there are several."""
    return {"data": name_of} if len(view.sets) > 1 else {}


def _slices(view: GridView) -> list[Table]:
    if not view.slices:
        return []

    def cell(system: str) -> Callable[[Standing], str]:
        def show(part: Standing) -> str:
            row = next(row for row in part.rows if row.name.short == system)
            enough = row.n >= FEWEST_RESAMPLED
            return stressed(part, row, with_margin(row.interval(part.measure)) if enough else None)

        return show

    def overall(part: Standing) -> str:
        return cell(view.standings()[part.leader.test_set].leader.name.short)(part)

    columns = _set_column(view, lambda part: part.leader.test_set)
    columns["slice"] = lambda part: part.leader.slice
    labels, first = len(columns), view.slices[0]
    if len(first.rivals) < FEW_SYSTEMS:
        columns["n"] = lambda part: part.leader.n
        columns |= {system: cell(system) for system in view.featured}
    else:
        columns |= {"its leader": lambda part: label(part.leader), "n": lambda part: part.leader.n}
        columns |= {
            "its leader's": lambda part: figure(part.value(part.leader)),
            "overall leader's": overall,
        }
        labels += 1
    title = f"Each slice's {MEASURE_NAMES[first.measure]}, with 95% intervals"
    return [
        Table.of(
            title, view.slices, columns, labels=labels, name="slices", test=view.test(first.measure)
        )
    ]


def _costs(view: GridView) -> list[Table]:
    contrasts = list(
        grouped(view.result.rows(Cost), lambda c: (c.test_set, c.slice, c.against)).values()
    )
    fitted = {
        (r.test_set, r.name.short)
        for rows in view.sets.values()
        for r in rows
        if r.fitted_on_source
    }

    def cell(system: str, column: str) -> Callable[[Sequence[Cost]], str]:
        def show(costs: Sequence[Cost]) -> str:
            cost = next(cost for cost in costs if cost.system == system)
            return with_margin(cost.interval(column), signed=True) + FITTED * (
                (cost.test_set, system) in fitted
            )

        return show

    def contrast(costs: Sequence[Cost]) -> str:
        own, against = costs[0].slice, costs[0].against
        return own if against == "negated=no" else f"{own} against {against.removeprefix('cue=')}"

    names = _set_column(view, lambda costs: costs[0].test_set) | {"slice": contrast}
    figures: dict[Header, Callable[..., object]] = {
        (group, system): cell(system, column)
        for column, group in (("cost", "as it is"), ("matched_cost", "class and length equal"))
        for system in view.featured
    }
    note = "It is accuracy on texts with no negation, less that on the slice, with 95% intervals."
    note += f" {FITTED} marks a system that was fitted on texts of that source." * bool(fitted)
    shown = [costs for costs in contrasts if costs[0].n >= FEWEST_RESAMPLED] or contrasts
    columns = names | {"n": lambda costs: costs[0].n} | figures
    title = "The cost of negation, in accuracy lost"
    return [Table.of(title, shown, columns, labels=len(names), name="cost", note=note)] * bool(
        shown
    )


def cost_plot(view: GridView) -> Plot | None:
    shown = (
        c for c in view.result.rows(Cost) if c.slice == "negated=yes" and c.system in view.featured
    )
    panels = {
        name: {cost.system: cost.interval("matched_cost") for cost in costs}
        for name, costs in grouped(shown, lambda cost: cost.test_set).items()
    }
    caption = "Accuracy lost on negated texts, with class and length held equal, and 95% intervals."
    return (
        Plot("cost", caption, partial(plots.intervals, panels, "cost", {"": 0})) if panels else None
    )


def _pairs(view: GridView) -> list[Table]:
    def cell(column: str) -> Callable[[Score], str]:
        return lambda row: with_margin(row.interval(column)) + FITTED * row.fitted_on_source

    rows = [row for standing in view.standings().values() for row in standing.featured if row.pairs]
    names = _set_column(view, lambda row: row.test_set) | {"system": label}
    columns = {
        "pairs": lambda row: row.pairs,
        "all right": cell("pair_accuracy"),
        "right way": cell("pair_direction"),
    }
    note = (
        "'All right' is the share of pairs with every member right; 'right way' is the share in "
        "which the score moves as the label does. 95% intervals resample pairs."
    )
    return [
        Table.of("Minimal pairs", rows, names | columns, labels=len(names), name="pairs", note=note)
    ] * bool(rows)


def sweep_plots(view: GridView) -> list[Block]:
    """Draw each parameter that takes several values as a curve, against its best value."""
    figures: dict[str, dict[str, dict[str, dict[str, Interval]]]] = {}
    for test_set, rows in view.sets.items():
        swept: dict[tuple[str, str], dict[str, Score]] = {}
        for row in rows:
            name = str(row.name)
            for value in _VALUE.finditer(name):
                parameter = name[: value.start()].rpartition("/")[2]
                curve = f"{name[: value.start()]}N{name[value.end() :]}"
                swept.setdefault((parameter, curve), {})[value[0]] = row
        swept = {key: points for key, points in swept.items() if len(points) >= _FEWEST_SWEPT}
        evaluation = view.evaluation(test_set) if swept else None
        for (parameter, curve), points in swept.items():
            assert evaluation is not None
            top = best(list(points.values()), view.measure).name
            figures.setdefault(parameter, {}).setdefault(test_set, {})[curve] = {
                value: Interval(*evaluation.difference(points[value].name, top, view.measure)[:3])
                for value in sorted(points, key=float)
            }
    name = MEASURE_NAMES[view.measure]
    return [
        Plot(
            f"sweep-{number}",
            f"The sweep {parameter}N: each value's {name} less the best value's, with paired "
            "95% intervals.",
            partial(plots.curves, panels, f"{parameter}N", f"{name} less the best"),
        )
        for number, (parameter, panels) in enumerate(figures.items(), 1)
    ]
