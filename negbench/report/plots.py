"""Plots of a grid. Each takes the evaluations of the test sets that are not empty."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from negbench.report.canvas import COLOURS, GREY, RED, WIDTH, label_rows, panels
from negbench.stats.evaluation import Evaluation
from negbench.stats.factors import cells_of, level_means
from negbench.stats.predictions import BASELINE
from negbench.stats.rows import Row, class_sizes, figure, name_of

_ROW_HEIGHT = 0.19


def bias(evaluations: Sequence[Evaluation]) -> Figure:
    titles = [f"{e.test_set}: {_majority(e.rows[0])}" for e in evaluations]
    groups = [_by_resolver(evaluation.rows) for evaluation in evaluations]
    drawing, axes = panels(titles, 1.3 + 0.3 * len(groups[0]), sharey=True)
    for panel, group in zip(axes, groups, strict=True):
        places = np.arange(len(group))
        negative, positive, overall = (
            [fmean(row[column] for row in rows) for rows in group.values()]
            for column in ("pn_negative", "pn_positive", "pn")
        )
        panel.hlines(places, negative, positive, color="#BBBBBB", linewidth=2.5, zorder=1)
        panel.plot(negative, places, "v", color=COLOURS[4], label="PN on negative reviews", ms=7)
        panel.plot(positive, places, "^", color=COLOURS[0], label="PN on positive reviews", ms=7)
        panel.plot(overall, places, "|", color="black", label="PN as reported", ms=14, mew=2)
        panel.set(xlim=(-0.05, 1.05), xlabel="PN")
        label_rows(panel, list(group))
    drawing.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return drawing


def means(evaluations: Sequence[Evaluation], factors: Sequence[str]) -> Figure:
    levels = [
        [row for factor in factors for row in level_means(cells_of(e.rows), factor)]
        for e in evaluations
    ]
    drawing, axes = panels(_names(evaluations), 1 + 0.3 * len(levels[0]), sharey=True)
    for panel, rows in zip(axes, levels, strict=True):
        _intervals(panel, rows, "mean", [COLOURS[factors.index(row["factor"])] for row in rows])
        panel.set_xlabel("mean PN")
        panel.locator_params(axis="x", nbins=5)
        label_rows(
            panel, [f"{row['factor']}: " * (len(factors) > 1) + row["level"] for row in rows]
        )
    return drawing


def ranking(evaluation: Evaluation) -> Figure:
    rows = [row for row in evaluation.rows if row["scope"] != "constant"]
    colours = _colours(rows)
    rows.sort(key=lambda row: -row["pn"])
    drawing, [panel] = panels([evaluation.test_set], 1.3 + _ROW_HEIGHT * len(rows))
    drawing.set_figwidth(8)
    _intervals(panel, rows, "pn", [colours[row["resolver"]] for row in rows])
    baseline = next(row for row in rows if name_of(row) == BASELINE)
    constant = max((r for r in evaluation.rows if r["scope"] == "constant"), key=lambda r: r["pn"])
    panel.axvline(baseline["pn"], color=RED, linewidth=1, label="baseline")
    panel.axvline(constant["pn"], color=GREY, ls="--", label=f"always {constant['resolver']}")
    panel.set_xlabel("PN")
    label_rows(panel, [str(name_of(row)) for row in rows])
    drawing.legend(loc="outside lower center", ncols=2)
    return drawing


def effects(evaluations: Sequence[Evaluation]) -> Figure:
    names = [str(name_of(row)) for row in cells_of(evaluations[0].rows)]
    drawing, axes = panels(_names(evaluations), 1 + _ROW_HEIGHT * len(names), sharey=True)
    for panel, evaluation in zip(axes, evaluations, strict=True):
        rows, colours = cells_of(evaluation.rows), _colours(evaluation.rows)
        _intervals(panel, rows, "pn_vs_baseline", [colours[row["resolver"]] for row in rows])
        panel.axvline(0, color=RED, linewidth=1)
        panel.set_xlabel("PN less the baseline's")
        label_rows(panel, names)
    return drawing


def heat_map(evaluations: Sequence[Evaluation]) -> Figure:
    cells = cells_of(evaluations[0].rows)
    lines = list(dict.fromkeys((cell["scope"], cell["aggregator"]) for cell in cells))
    resolvers = list(dict.fromkeys(cell["resolver"] for cell in cells))
    drawing, axes = panels(_names(evaluations), 1.4 + 0.34 * len(lines), sharey=True)
    drawing.set_figwidth(max(drawing.get_figwidth(), 2 + 0.5 * len(resolvers) * len(axes)))
    for panel, evaluation in zip(axes, evaluations, strict=True):
        values = np.full((len(lines), len(resolvers)), np.nan)
        for cell in cells_of(evaluation.rows):
            line = lines.index((cell["scope"], cell["aggregator"]))
            values[line, resolvers.index(cell["resolver"])] = cell["pn"]
        edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
        mesh = panel.pcolormesh(*edges, values, cmap="Blues", edgecolors="white")
        for line, column in np.argwhere(~np.isnan(values)):
            value = values[line, column]
            colour = "white" if value > np.interp(0.65, (0, 1), mesh.get_clim()) else "black"
            panel.text(column, line, figure(value), ha="center", va="center", color=colour)
        panel.set_xticks(range(len(resolvers)), resolvers, rotation=30, ha="right")
        label_rows(panel, [", ".join(line) for line in lines])
        panel.grid(False)
    return drawing


def trees(described: Sequence[Row]) -> Figure:
    drawing = Figure((WIDTH, 3.3 * len(described)), layout="constrained")
    for panel, tree in zip(
        drawing.subplots(len(described), squeeze=False).flat, described, strict=True
    ):
        panel.set(title=tree["features"], xlim=(0, 1), ylim=(3.4, -0.5))
        panel.axis("off")
        _draw_node(panel, tree["root"], 0.5, 0)
    return drawing


def _draw_node(panel: Axes, node: Row, x: float, depth: int) -> None:
    text = f"entropy {node['entropy']:.3f}\n{node['counts']}"
    if "children" in node:
        text = f"{node['feature']} ≤ {node['threshold']:.4g}\n{text}"
    for side, child in zip((-1, 1), node.get("children", ()), strict=False):
        child_x = x + side / 2 ** (depth + 2)
        panel.plot([x, child_x], [depth, depth + 1], color=GREY, linewidth=1, zorder=1)
        _draw_node(panel, child, child_x, depth + 1)
    fill = ("#FADBC4", "#EEEEEE", "#CFE5F3")[int(np.argmax(node["counts"]))]
    box = {"boxstyle": "round", "facecolor": fill, "edgecolor": GREY}
    panel.text(x, depth, text, ha="center", va="center", bbox=box, fontsize=8)


def _names(evaluations: Sequence[Evaluation]) -> list[str]:
    return [evaluation.test_set for evaluation in evaluations]


def _majority(row: Row) -> str:
    name, size = max(class_sizes(row).items(), key=lambda item: item[1])
    return f"{size / row['n']:.0%} {name}"


def _by_resolver(rows: list[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        label = {"constant": "always ", "peer": "peer: "}.get(row["scope"], "") + row["resolver"]
        if label != "always neutral":
            groups.setdefault("baseline" if name_of(row) == BASELINE else label, []).append(row)
    return groups


def _colours(rows: list[Row]) -> dict[str, str]:
    """By resolver; the baseline and the peers are grey."""
    resolvers = dict.fromkeys(row["resolver"] for row in cells_of(rows))
    return {row["resolver"]: GREY for row in rows} | {
        name: COLOURS[index % len(COLOURS)] for index, name in enumerate(resolvers)
    }


def _intervals(panel: Axes, rows: list[Row], column: str, colours: list[str]) -> None:
    estimate, low, high = ([row[column + end] for row in rows] for end in ("", "_low", "_high"))
    panel.hlines(range(len(rows)), low, high, colors=colours)
    panel.scatter(estimate, range(len(rows)), c=colours, s=20, zorder=3)
