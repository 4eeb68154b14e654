"""Both experiments' results as tables, beside the paper's."""

import math
from collections.abc import Callable

from negbench.jia.methods import paper_name
from negbench.jia.paper import printed
from negbench.jia.polarity import CONSTANT, PILOT_SCOPES, Polarity
from negbench.jia.settings import PILOT
from negbench.report.document import Section, Table, shown
from negbench.stats.rows import Row, figure, p_value, with_interval

_Columns = dict[str, Callable[[Row], object]]

_TESTS = "Intervals are 95%. p is from a paired randomisation test, with Holm's correction."


def _method(row: Row) -> str:
    if row["scope"] == CONSTANT:
        return f"always {row['classifier']}"
    return f"{paper_name(row['scope'])}+{row['classifier']}"


def _sct_gain(row: Row) -> str:
    return with_interval(row, "sct_gain", signed=True)


def _p(row: Row) -> str:
    return p_value(row["sct_gain_p"])


def polarity_sections(result: Polarity) -> list[Section]:
    paper = printed(1, "accuracy")
    columns: _Columns = {
        "method": _method,
        "paper": lambda row: figure(paper.get((row["scope"], row["classifier"]), math.nan)),
        "accuracy": lambda row: with_interval(row, "accuracy"),
        "strict": shown("strict"),
        "SCT's gain": _sct_gain,
        "p": _p,
    }
    sections = []
    for name, description in result.descriptions.items():
        rows = [row for row in result.rows if row["test_set"] == name]
        rows.sort(key=lambda row: row["classifier"])
        if name == PILOT:
            sections.append(Section("Pilot: the window's size", [_pilot(description, rows)]))
        else:
            sections.append(Section(f"Table 1: {name}", [Table.of(description, rows, columns)]))
    key = (
        "SM's answer 'mixed' counts as neutral, but as wrong under 'strict'. SCT's gain is over "
        f"the same classifier; for the constant it is SCT+DT's. {_TESTS}"
    )
    sections[-1].blocks.append(key)
    return sections


def _pilot(description: str, rows: list[Row]) -> Table:
    accuracy = {(row["scope"], row["classifier"]): with_interval(row, "accuracy") for row in rows}
    cells = [[str(k), accuracy[s, "DT"], accuracy[s, "SM"]] for s, k in PILOT_SCOPES.items()]
    return Table(description, ["K", "DT", "SM"], cells)


def _percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:+z.1%}"


def retrieval_sections(rows: list[Row], description: str) -> list[Section]:
    paper, improvement = printed(2, "map"), printed(2, "improvement")

    def in_paper(row: Row) -> str:
        key = row["scope"], row["ranking"]
        relative = f" {_percent(improvement[key])}" if key in improvement else ""
        return figure(paper.get(key, math.nan), 4) + relative

    columns: _Columns = {
        "method": lambda row: paper_name(row["scope"]),
        "paper": in_paper,
        "MAP": lambda row: with_interval(row, "map"),
        "SCT's gain": _sct_gain,
        "%": lambda row: _percent(row["improvement"]),
        "p": _p,
    }
    sections = []
    for ranking in dict.fromkeys(row["ranking"] for row in rows):
        chosen = [row for row in rows if row["ranking"] == ranking]
        caption = f"MAP over the {chosen[0]['topics']} topics that have a {ranking} document."
        sections.append(
            Section(f"Table 2: {ranking} ranking", [Table.of(caption, chosen, columns)])
        )
    key = (
        "'scorer' is the shipped scorer in the SVM's place, as --query uses it. % is SCT's "
        "relative improvement; the paper's own follows its MAP."
    )
    sections[-1].blocks.append(f"{description} {key} {_TESTS}")
    return sections
