"""The parts of a report that need only the stored results."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter

import numpy as np

from negbench.report import plots
from negbench.report.canvas import picture
from negbench.report.document import Block, Bold, Section, Table, shown
from negbench.report.factor_section import factor_section
from negbench.report.layout import like_table9
from negbench.results.store import Results
from negbench.stats.evaluation import Evaluation
from negbench.stats.factors import cells_of
from negbench.stats.predictions import BASELINE
from negbench.stats.rows import Row, class_sizes, figure, in_grid, name_of, p_value, with_interval
from negbench.stats.specificity import in_paper, table9


def grid_sections(results: Results) -> list[Section]:
    measured = [evaluation for evaluation in results.evaluations if evaluation.rows]
    sections = [_findings(results, measured)]
    if measured:
        sections.append(_grid(measured))
        if results.manifest["compare_with_paper"]:
            sections += _beside_paper(measured)
        if cells_of(measured[0].rows):
            sections.append(factor_section(measured))
        sections += [_test_set(e, number) for number, e in enumerate(measured, 1)]
    return sections


def _findings(results: Results, measured: list[Evaluation]) -> Section:
    blocks: list[Block] = [notice] if (notice := results.manifest["notice"]) else []
    for evaluation in results.evaluations:
        heading = f"{evaluation.test_set}:"
        if evaluation.rows:
            sizes = class_sizes(evaluation.rows[0])
            listed = ", ".join(f"{size:,} {name}" for name, size in sizes.items() if size)
            heading = f"{evaluation.test_set}, {sum(sizes.values()):,} reviews ({listed}):"
        blocks += [heading, evaluation.findings]
    if measured:
        caption = (
            "Bias: PN by true class, as the mean over each resolver's cells. A long bar is a "
            "lean toward one class; the reported PN follows whichever class fills the set."
        )
        blocks.append(picture("bias", caption, partial(plots.bias, measured), png=True))
    return Section("Findings", blocks)


def _grid(measured: list[Evaluation]) -> Section:
    note = "The best model of each test set is bold; * marks the 25 models of Hii's Table 9."
    blocks: list[Block] = [
        _wide_table("pn", f"PN (partial neutral). {note}", measured),
        _wide_table("ri", f"RI (accuracy). {note}", measured),
    ]
    if cells_of(measured[0].rows):
        blocks += [
            picture(
                "heat-map",
                "PN of every cell. Each test set has its own colour scale; darker is better.",
                partial(plots.heat_map, measured),
            ),
            picture(
                "effects",
                "Effect sizes: each model's gain on the baseline, with paired 95% intervals.",
                partial(plots.effects, measured),
            ),
        ]
    return Section("The grid", blocks)


def _wide_table(measure: str, caption: str, measured: list[Evaluation]) -> Table:
    best = {e.test_set: max(r[measure] for r in e.rows if in_grid(name_of(r))) for e in measured}

    def cell(row: Row) -> str:
        text = figure(row[measure]) + "*" * in_paper(name_of(row))
        return (
            Bold(text) if row[measure] == best[row["test_set"]] and in_grid(name_of(row)) else text
        )

    lines, columns = like_table9({e.test_set: {name_of(r): r for r in e.rows} for e in measured})
    headers = ["scope", "resolver", *(" ".join(column) for column in columns)]
    cells, records = [], []
    for line in lines:
        rows = [column.get(line) for column in columns.values()]
        cells.append([*line, *(cell(row) if row else "" for row in rows)])
        values = [*line, *(row[measure] if row else np.nan for row in rows)]
        records.append(dict(zip(headers, values, strict=True)))
    return Table(caption, headers, cells, len(headers), measure, records)


def _beside_paper(measured: list[Evaluation]) -> list[Section]:
    records: list[Row] = []
    summary = []
    for evaluation in measured:
        printed = table9().get(evaluation.test_set, {})
        rows = [
            {"test_set": evaluation.test_set, "model": str(name), "ours": row["pn"]}
            | {"paper": printed[name], "difference": row["pn"] - printed[name]}
            for row in evaluation.rows
            if (name := name_of(row)) in printed
        ]
        if rows:
            records += rows
            summary.append(_distance_from_paper(rows))
    if not records:
        return []
    columns: dict[str, Callable[[Row], object]] = {
        "test set": itemgetter("test_set"),
        "model": itemgetter("model"),
        "ours": shown("ours", 4),
        "paper": shown("paper", 4),
        "difference": shown("difference", 4, signed=True),
    }
    caption = "PN beside Hii's Table 9. The paper's Negtool is compared with our scope 'learned'."
    return [Section("Beside the paper", [summary, Table.of(caption, records, columns, 2, "paper")])]


def _distance_from_paper(rows: list[Row]) -> str:
    farthest = max(rows, key=lambda row: abs(row["difference"]))
    return (
        f"{farthest['test_set']}: the {len(rows)} cells differ from the paper's by "
        f"{figure(float(np.mean([abs(row['difference']) for row in rows])))} on average, and by "
        f"{figure(farthest['difference'], signed=True)} at most ({farthest['model']})."
    )


def _test_set(evaluation: Evaluation, number: int) -> Section:
    name, rows = evaluation.test_set, evaluation.rows
    baseline = next(row for row in rows if name_of(row) == BASELINE)
    measures = {
        "PN": "pn",
        "PN on negative": "pn_negative",
        "PN on positive": "pn_positive",
        "balanced PN": "balanced_pn",
        "macro-F1": "macro_f1",
    }
    return Section(
        f"Test set: {name}",
        [
            f"The lexicon scores {baseline['token_coverage']:.1%} of the words, and at least one "
            f"word in {baseline['review_coverage']:.1%} of the reviews.",
            picture(
                f"models-{number}",
                f"Every model on {name}, with 95% intervals (Hii's Figures 6 and 7).",
                partial(plots.ranking, evaluation),
            ),
            Table.of(
                f"Measures on {name}, with 95% intervals.",
                rows,
                {"model": name_of}
                | {label: partial(with_interval, column=key) for label, key in measures.items()}
                | {"ρ": shown("spearman")},
            ),
            Table.of(
                f"Paired tests of PN on {name}; p is exact and Holm-corrected.",
                rows,
                {
                    "model": name_of,
                    "less the baseline": partial(
                        with_interval, column="pn_vs_baseline", signed=True
                    ),
                    "p (baseline)": lambda row: p_value(row["p_vs_baseline"]),
                    "fixes": lambda row: f"{row['fixes']:,}",
                    "breaks": lambda row: f"{row['breaks']:,}",
                    "less the best": shown("pn_vs_best", signed=True),
                    "p (best)": lambda row: p_value(row["p_vs_best"]),
                    "PN over seeds": _seed_range,
                },
            ),
        ],
    )


def _seed_range(row: Row) -> str:
    return f"{figure(row['pn_seed_min'])} to {figure(row['pn_seed_max'])}" * (row["seeds"] > 1)
