"""The documents of the experiments that compare scopes: Jia et al.'s two, and gold scopes."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from negbench.experiments.jia.methods import (
    CONSTANT,
    PILOT_SCOPES,
    SCORER,
    SCT,
    paper_name,
    printed,
)
from negbench.report import plots
from negbench.report.details import ranged, shown
from negbench.report.document import Block, Document, Plot, Section, Table
from negbench.runs.config import PILOT
from negbench.runs.result import Result
from negbench.stats.findings import grouped
from negbench.stats.paired import ALPHA
from negbench.stats.records import (
    PolarityScore,
    RetrievalScore,
    ScopeScore,
    figure,
    listed,
    p_value,
    with_interval,
    with_margin,
)

_TESTS = "Intervals are 95%. p is from a paired randomisation test, with Holm's correction."
_SCT_GAIN: dict[str, Any] = {
    "SCT's gain": ranged("sct_gain", signed=True),
    "p": lambda row: p_value(row.sct_gain_p),
}
_SCOPE_MEASURES = {
    "cue F1": "cue_f1",
    "precision": "token_precision",
    "recall": "token_recall",
    "token F1": "token_f1",
    "exact scope": "exact_match",
}


def _document(
    result: Result, title: str, verdict: list[str], tables: list[Table], plot: Plot
) -> Document:
    """The first table is part of the answer, and the others follow."""
    answer: list[Block] = [*filter(None, [result.manifest.notice]), verdict, tables[0], plot]
    sections = [Section(table.title, [table]) for table in tables[1:]]
    return Document(title, [result.manifest.signature], answer, sections)


def _against_sct(rows: Sequence[PolarityScore | RetrievalScore], name: Callable[[Any], str]) -> str:
    separable = [row for row in rows if row.sct_gain_p < ALPHA]
    behind, ahead = ([name(r) for r in separable if r.sct_gain * sign > 0] for sign in (1, -1))
    parts = [f"beats {listed(behind)}"] * bool(behind) + [f"loses to {listed(ahead)}"] * bool(ahead)
    rest = ", and is not separable from the rest" * (
        len(separable) < sum(r.scope != SCT for r in rows)
    )
    return f"It {listed(parts)}{rest}." if parts else "It is not separable from any other method."


def _method(row: PolarityScore) -> str:
    return (
        f"always {row.classifier}"
        if row.scope == CONSTANT
        else f"{paper_name(row.scope)}+{row.classifier}"
    )


def polarity_document(result: Result) -> Document:
    paper, descriptions = printed(1, "accuracy"), result.manifest.descriptions
    sets = grouped(
        sorted(result.rows(PolarityScore), key=lambda r: r.classifier), attrgetter("test_set")
    )
    pilot = {(row.scope, row.classifier): ranged("accuracy")(row) for row in sets.pop(PILOT, [])}
    columns = {
        "method": _method,
        "paper": lambda row: figure(paper.get((row.scope, row.classifier), math.nan)),
        "accuracy": ranged("accuracy"),
        "strict": shown("strict"),
    }
    key = (
        "SM's answer 'mixed' counts as neutral, but as wrong under 'strict'. SCT's gain is over "
        f"the same classifier; for the constant it is SCT+DT's. {_TESTS}"
    )
    tables, verdict = [], []
    for number, (name, rows) in enumerate(sets.items(), 1):
        note = f"{descriptions.get(name, '')} {key}".strip()
        tables.append(
            Table.of(
                f"Table 1: {name}", rows, columns | _SCT_GAIN, name=f"polarity-{number}", note=note
            )
        )
        own = listed([f"{figure(r.accuracy)} with {r.classifier}" for r in rows if r.scope == SCT])
        verdict.append(
            f"Polarity on {name}: SCT's accuracy is {own}. {_against_sct(rows, _method)}"
        )
    if pilot:
        cells = [
            [str(size), pilot[scope, "DT"], pilot[scope, "SM"]]
            for scope, size in PILOT_SCOPES.items()
        ]
        tables.append(
            Table(
                "Pilot: the window's size",
                ["K", "DT", "SM"],
                cells,
                name="pilot",
                note=descriptions.get(PILOT, ""),
            )
        )
    panels = {
        name: {_method(row): row.interval("accuracy") for row in rows}
        for name, rows in sets.items()
    }
    plot = Plot(
        "polarity",
        "Accuracy of each method, with 95% intervals.",
        partial(plots.intervals, panels, "accuracy"),
    )
    return _document(result, "Jia, Yu and Meng: polarity", verdict, tables, plot)


def retrieval_document(result: Result) -> Document:
    paper, improvement = printed(2, "map"), printed(2, "improvement")

    def percent(share: float) -> str:
        return "-" if math.isnan(share) else f"{share:+z.1%}"

    def method(row: RetrievalScore) -> str:
        return paper_name(row.scope)

    def in_paper(row: RetrievalScore) -> str:
        key = row.scope, row.ranking
        return figure(paper.get(key, math.nan), 4) + (
            f" {percent(improvement[key])}" if key in improvement else ""
        )

    columns = {
        "method": method,
        "paper": in_paper,
        "MAP": ranged("map"),
        **_SCT_GAIN,
        "%": lambda r: percent(r.improvement),
    }
    key = (
        f"{result.manifest.descriptions.get('collection', '')} '{SCORER}' is the shipped scorer in "
        f"the SVM's place, as --query uses it. % is SCT's relative improvement; the paper's own "
        f"follows its MAP. {_TESTS}"
    )
    rankings = grouped(result.rows(RetrievalScore), attrgetter("ranking"))
    tables, verdict = [], []
    for ranking, rows in rankings.items():
        note = f"MAP over the {rows[0].topics} topics that have a {ranking} document. {key.strip()}"
        tables.append(
            Table.of(
                f"Table 2: {ranking} ranking", rows, columns, name=f"retrieval-{ranking}", note=note
            )
        )
        own = with_interval(next(row for row in rows if row.scope == SCT).interval("map"))
        verdict.append(
            f"Retrieval of {ranking} documents: SCT's MAP is {own}. {_against_sct(rows, method)}"
        )
    panels = {
        name: {method(row): row.interval("map") for row in rows} for name, rows in rankings.items()
    }
    plot = Plot(
        "retrieval",
        "MAP of each method, with 95% intervals over topics.",
        partial(plots.intervals, panels, "MAP"),
    )
    return _document(result, "Jia, Yu and Meng: retrieval", verdict, tables, plot)


def scope_notes(rows: Sequence[ScopeScore]) -> list[str]:
    """Explain the marks beside detectors' names."""
    notes = []
    for row in (row for row in rows if row.cues == "predicted"):
        if row.seen_in_training:
            notes.append(
                f"* {row.detector} was trained on these very sentences (at least "
                f"{row.seen_in_training:,}), "
                "so its figures flatter it. Measure on others, or add --leave-one-out."
            )
        if row.leave_one_out:
            notes.append(
                f"+ {row.detector}: each of the {len(row.token_f1_by_domain)} domains is "
                "judged by a "
                "model fitted on the others."
            )
    return notes


def scopes_document(result: Result) -> Document:
    def detector(row: ScopeScore) -> str:
        return row.detector + ("*" if row.seen_in_training else "+" * row.leave_one_out)

    def cell(column: str) -> Callable[[ScopeScore], str]:
        return lambda row: with_margin(row.interval(column))

    groups = grouped(result.rows(ScopeScore), lambda row: (row.format, row.cues))
    tables, verdict = [], []
    for number, ((corpus, cues), rows) in enumerate(groups.items(), 1):
        has_cue_f1 = cues == "predicted" and not math.isnan(rows[0].cue_f1)
        columns = {
            name: cell(c) for name, c in _SCOPE_MEASURES.items() if has_cue_f1 or c != "cue_f1"
        }
        note = " ".join(
            [
                "Punctuation is ignored. ± is a 95% bootstrap interval over sentences.",
                *scope_notes(rows),
            ]
        )
        title = f"{result.manifest.descriptions[corpus]}, with {cues} cues"
        tables.append(
            Table.of(
                title, rows, {"detector": detector} | columns, name=f"scopes-{number}", note=note
            )
        )
        best = max(rows, key=lambda row: (not row.seen_in_training, row.token_f1))
        verdict.append(
            f"{corpus}, with {cues} cues: {detector(best)} has the best token F1, "
            f"{with_interval(best.interval('token_f1'))}."
        )
    panels = {
        f"{corpus}\n{cues} cues": {detector(r): r.interval("token_f1") for r in rows}
        for (corpus, cues), rows in groups.items()
    }
    plot = Plot(
        "scopes",
        "Token F1 of each detector, with 95% intervals.",
        partial(plots.intervals, panels, "token F1"),
    )
    return _document(result, "Scope detectors against gold scopes", verdict, tables, plot)


DOCUMENTS = {
    "polarity": polarity_document,
    "retrieval": retrieval_document,
    "scopes": scopes_document,
}
