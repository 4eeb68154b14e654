"""What one test set's rows show, in plain sentences."""

import math
from statistics import fmean

from negbench.stats.paired import ALPHA, Interval
from negbench.stats.predictions import BASELINE
from negbench.stats.rows import Row, class_sizes, figure, in_grid, name_of, p_value

LEAN = 0.2
"""The gap between PN on negative and on positive reviews from which a model is said to lean."""
_MOST_NAMED = 4
_FEWEST_REVIEWS = 30


def find(rows: list[Row], leader: Row, balanced_leader: Row, behind: Interval) -> list[str]:
    """`behind` is the balanced PN of `balanced_leader` less that of `leader`."""
    grid = [row for row in rows if in_grid(name_of(row))]
    baseline = next(row for row in grid if name_of(row) == BASELINE)
    sentences = [
        _small_set(leader),
        _lead(grid, leader),
        _against_baseline(leader, baseline),
        _outsiders(rows, leader),
        _balance(grid, leader, balanced_leader, behind),
        _bias(grid, leader, baseline),
        _seeds(grid),
    ]
    return [sentence for sentence in sentences if sentence]


def _label(row: Row) -> str:
    return "the baseline" if name_of(row) == BASELINE else str(name_of(row))


def _p(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p).replace('<', '< ')}"


def _small_set(row: Row) -> str:
    if row["n"] >= _FEWEST_REVIEWS:
        return ""
    return f"With n = {row['n']}, the intervals are unreliable; draw no conclusion from this set."


def _lead(grid: list[Row], leader: Row) -> str:
    rivals = [row for row in grid if row is not leader]
    close = sorted((r for r in rivals if r["p_vs_best"] >= ALPHA), key=lambda r: -r["pn"])
    lead = f"The best PN is {figure(leader['pn'])}, from {_label(leader)}"
    if not rivals:
        return f"{lead}."
    if not close:
        return f"{lead}, which is separable from every other model."
    if len(close) == len(rivals):
        return f"{lead}, but no other model is separable from it."
    named = close if len(close) <= _MOST_NAMED else close[: _MOST_NAMED - 1]
    more = f" and {len(close) - len(named)} more" if len(named) < len(close) else ""
    return f"{lead}. Not separable from it: {', '.join(map(_label, named))}{more}."


def _against_baseline(leader: Row, baseline: Row) -> str:
    if leader is baseline:
        return ""
    if not baseline["ri"]:
        return f"The baseline gets no review right; the leader gets {leader['fixes']:,}."
    p = leader["p_vs_baseline"]
    return (
        f"It gains {figure(leader['pn_vs_baseline'])} on the baseline "
        f"({_p(p)}{'' if p < ALPHA else ' after correction: it may be chance'}), "
        f"fixing {leader['fixes']:,} reviews and breaking {leader['breaks']:,}."
    )


def _outsiders(rows: list[Row], leader: Row) -> str:
    def result(row: Row) -> str:
        doubt = "" if row["p_vs_best"] < ALPHA else ", by a margin that may be chance"
        return f"PN {figure(row['pn'])}{doubt}"

    constant = max((r for r in rows if r["scope"] == "constant"), key=lambda r: r["pn"])
    if constant["pn"] > leader["pn"]:
        verdict = "A constant beats every model"
    elif constant["pn"] == leader["pn"]:
        verdict = "A constant ties with the leader"
    else:
        verdict = "No constant beats the leader"
    sentence = f"{verdict}: always answering {constant['resolver']} has {result(constant)}."
    peers = [r for r in rows if r["scope"] == "peer" and r["pn"] > leader["pn"]]
    if peers:
        listed = ", ".join(f"{r['resolver']} ({result(r)})" for r in peers)
        sentence += f" Peers ahead of every model: {listed}."
    return sentence


def _balance(grid: list[Row], leader: Row, first: Row, behind: Interval) -> str:
    if math.isnan(leader["balanced_pn"]):
        absent = [c for c in ("negative", "positive") if not class_sizes(leader)[c]]
        return (
            f"The set has no {' or '.join(absent)} review, so it cannot be balanced, "
            "and bias cannot be told from skill."
        )
    ahead = [row for row in grid if row["balanced_pn"] > leader["balanced_pn"]]
    own = figure(leader["balanced_pn"])
    if not ahead:
        floor = "" if leader["balanced_pn"] > 0.5 else ", though any constant has .500"
        return f"The lead survives balancing (balanced PN {own}{floor})."
    rank = (
        f"the leader ranks {len(ahead) + 1} of {len(grid)} with balanced PN {own}, "
        f"and first is {_label(first)} with {figure(first['balanced_pn'])}"
    )
    if behind.low > 0:
        return f"The lead does not survive balancing: {rank}."
    return f"After balancing, {rank}, by a margin within noise."


def _gap(row: Row) -> float:
    return row["pn_positive"] - row["pn_negative"]


def _leans(row: Row) -> bool:
    """A wide gap between the classes, whose intervals do not meet."""
    apart = (
        row["pn_positive_low"] > row["pn_negative_high"]
        or row["pn_negative_low"] > row["pn_positive_high"]
    )
    return apart and abs(_gap(row)) >= LEAN


def _bias(grid: list[Row], leader: Row, baseline: Row) -> str:
    """The leader's own lean, and that of any resolver which adds one to the baseline's."""

    def describe(subject: str, rows: list[Row]) -> str:
        negative, positive = (fmean(r[f"pn_{c}"] for r in rows) for c in ("negative", "positive"))
        return (
            f"{subject} leans {'positive' if positive > negative else 'negative'} "
            f"(PN {figure(negative)} on negative reviews, {figure(positive)} on positive)"
        )

    leans = []
    if _leans(leader):
        side = "positive" if _gap(leader) > 0 else "negative"
        share = class_sizes(leader)[side] / leader["n"]
        leans.append(f"{describe(_label(leader), [leader])} on a set that is {share:.0%} {side}")
    for resolver in dict.fromkeys(row["resolver"] for row in grid if row is not baseline):
        cells = [row for row in grid if row["resolver"] == resolver and row is not baseline]
        gap = fmean(map(_gap, cells))
        added = (gap - _gap(baseline)) * math.copysign(1, gap)
        told = resolver == leader["resolver"] and _leans(leader)
        if not told and added >= LEAN and 2 * sum(map(_leans, cells)) > len(cells):
            leans.append(describe(f"the resolver {resolver}", cells))
    return f"Bias: {'; '.join(leans)}." if leans else ""


def _seeds(grid: list[Row]) -> str:
    drawn = [row for row in grid if row["pn_seed_max"] > row["pn_seed_min"]]
    if not drawn:
        return ""
    widest = max(drawn, key=lambda row: row["pn_seed_max"] - row["pn_seed_min"])
    return (
        f"Over {widest['seeds']} seeds, PN varies most for {_label(widest)}: "
        f"{figure(widest['pn_seed_min'])} to {figure(widest['pn_seed_max'])}."
    )
