"""A grid's results in the terminal."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from negbench.cli.console import console, printable
from negbench.report.layout import Line, like_table9
from negbench.results.signature import signature
from negbench.stats.evaluation import Evaluation
from negbench.stats.predictions import BASELINE, ModelName
from negbench.stats.rows import Row, class_sizes, figure, in_grid, name_of
from negbench.stats.specificity import in_paper, table9

Cells = dict[ModelName, Text]

_GAP = 2


def print_grid(manifest: dict[str, Any], evaluations: Sequence[Evaluation]) -> None:
    measured = [evaluation for evaluation in evaluations if evaluation.rows]
    if measured:
        for measure, title in (("ri", "RI (accuracy)"), ("pn", "PN (partial neutral)")):
            _print_like_table9(
                title, {e.test_set: _measure_cells(e.rows, measure) for e in measured}
            )
        _say("* One of the 25 models of Hii's Table 9.\n", "dim")
    compared = {e.test_set: _paper_cells(e) for e in measured if e.test_set in table9()}
    if manifest["compare_with_paper"] and compared:
        _print_like_table9("PN beside the paper's: ours (Table 9)", compared)
    for evaluation in evaluations:
        _print_test_set(evaluation, manifest["test_sets"][evaluation.test_set]["requested"])
    if manifest["config"].get("grid", {}).get("cutoffs") == "fitted":
        _say("Each model's neutral cut-offs were fitted on reviews that are in no test set.\n")
    if manifest["notice"]:
        _say(manifest["notice"] + "\n")
    console().print(printable(f"Signature: {signature(manifest)}"), soft_wrap=True)


def _say(text: str, style: str = "") -> None:
    console().print(Text(printable(text), style))


def _table(headers: Sequence[str], gap: int) -> Table:
    table = Table(box=None, padding=(0, 0, 0, gap), pad_edge=False, header_style="dim")
    table.add_column(headers[0], overflow="fold")
    for header in headers[1:]:
        table.add_column(printable(header), no_wrap=True)
    return table


def _measure_cells(rows: list[Row], measure: str) -> Cells:
    best = max(row[measure] for row in rows if in_grid(name_of(row)))
    return {
        name_of(row): Text(
            figure(row[measure]) + "*" * in_paper(name_of(row)),
            "bold" if row[measure] == best and in_grid(name_of(row)) else "",
        )
        for row in rows
    }


def _paper_cells(evaluation: Evaluation) -> Cells:
    printed = table9()[evaluation.test_set]
    return {
        name: Text.assemble(figure(row["pn"]), (f" ({figure(printed[name], 4)})", "dim"))
        for row in evaluation.rows
        if (name := name_of(row)) in printed
    }


def _print_like_table9(title: str, test_sets: dict[str, Cells]) -> None:
    """Scopes and resolvers down, test sets and aggregators across; too wide a table is split."""
    lines, columns = like_table9(test_sets)
    labels = _labels(lines)
    room = console().width - min(max(map(len, labels.values())), console().width // 2)
    pages: list[dict[str, list[Text]]] = []
    used = room
    for (test_set, aggregator), column in columns.items():
        header = test_set.replace("-", "-\n") + f"\n{aggregator}"
        texts = [column.get(line, Text()) for line in labels]
        width = max(*map(len, texts), *map(len, header.split("\n"))) + _GAP
        if used + width > room:
            pages.append({})
            used = 0
        pages[-1][header] = texts
        used += width
    for page in pages:
        _say(title if page is pages[0] else f"{title}, continued", "bold")
        table = _table(["", *page], _GAP)
        for label, *cells in zip(labels.values(), *page.values(), strict=True):
            table.add_row(printable(label), *cells)
        console().print(table, "")


def _labels(lines: list[Line]) -> dict[Line, str]:
    """With a heading for each scope, as a line that has no resolver."""
    labels: dict[Line, str] = {}
    for scope, resolver in lines:
        if (scope, resolver) == BASELINE[:2]:
            labels[scope, resolver] = "baseline (none)"
        else:
            labels |= {(scope, ""): scope, (scope, resolver): f"  {resolver}"}
    return labels


def _print_test_set(evaluation: Evaluation, requested: int | None) -> None:
    heading = evaluation.test_set
    if evaluation.rows:
        first = evaluation.rows[0]
        short = f" of the {requested:,} asked for" if requested and first["n"] < requested else ""
        sizes = ", ".join(f"{size:,} {name}" for name, size in class_sizes(first).items() if size)
        heading += f": {first['n']:,} reviews{short} ({sizes})"
    _say(heading, "bold")
    if evaluation.rows:
        console().print(_by_class_table(evaluation.rows))
    findings = Table.grid(padding=(0, 1))
    findings.add_column()
    findings.add_column(overflow="fold")
    for finding in evaluation.findings:
        findings.add_row("-", printable(finding))
    console().print(findings, "")


def _by_class_table(rows: list[Row]) -> Table:
    headers = [
        "best cell of each resolver (±95%)",
        "PN",
        "on neg",
        "on pos",
        "balanced",
        "F1",
        "rho",
    ]
    table = _table(headers, 1)
    for row in _notable(rows):
        table.add_row(
            printable(str(name_of(row))),
            _with_margin(row, "pn", 3),
            _with_margin(row, "pn_negative", 2),
            _with_margin(row, "pn_positive", 2),
            _with_margin(row, "balanced_pn", 3),
            figure(row["macro_f1"], 2),
            figure(row["spearman"], 2),
        )
    return table


def _with_margin(row: Row, column: str, digits: int) -> str:
    """The longer arm of the interval stands for both, to fit 80 columns."""
    margin = max(row[column] - row[f"{column}_low"], row[f"{column}_high"] - row[column])
    return figure(row[column], digits) + (f"±{figure(margin, digits)}" if margin > 0 else "")


def _notable(rows: list[Row]) -> list[Row]:
    """The baseline, each resolver's best cell, the peers and the best constant, by PN."""
    best: dict[tuple[bool, str], Row] = {}
    for row in sorted(rows, key=lambda row: -row["pn"]):
        kind = "" if row["scope"] == "constant" else row["resolver"]
        best.setdefault((in_grid(name_of(row)), kind), row)
    return list(best.values())
