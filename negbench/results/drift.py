"""How a rerun differs from stored results."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from negbench.results.answers import Answers
from negbench.results.store import Results
from negbench.stats.rows import MEASURES, Row, class_sizes, figure, name_of

TOLERANCE = 0.002
FEW_REVIEWS = 2
RULE = (
    f"in each cell, {FEW_REVIEWS} reviews or {TOLERANCE:.1%} may change class, and a figure may "
    f"move by {TOLERANCE} more than those reviews explain"
)
"""Another CPU rounds the parser's arithmetic differently, which changes the odd parse."""


def drifted_inputs(stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
    """Of two manifests: the files and settings that differ."""
    return [
        *_changes("input", stored["inputs"], fresh["inputs"]),
        *changed_settings(stored["config"], fresh["config"]),
    ]


def changed_settings(stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
    return list(_changes("setting", stored, fresh))


def changed_versions(stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
    return list(_changes("version", stored["versions"], fresh["versions"]))


def drifted_cells(stored: Results, fresh: Results) -> list[str]:
    before, after = (
        {e.test_set: {str(name_of(row)): row for row in e.rows} for e in results.evaluations}
        for results in (stored, fresh)
    )
    lines = []
    for test_set in before | after:
        old, new = before.get(test_set, {}), after.get(test_set, {})
        changed = _changed_reviews(stored.answers.get(test_set), fresh.answers.get(test_set))
        if changed is None:
            lines.append(f"{test_set}: the reviews or their stars are not the stored ones")
        for model in old | new:
            if model not in old or model not in new:
                side = "stored results" if model in old else "rerun"
                lines.append(f"{test_set} {model}: only in the {side}")
            elif moves := _moves(old[model], new[model], (changed or {}).get(model, 0)):
                lines.append(f"{test_set} {model}: {', '.join(moves)}")
    return lines


def _changed_reviews(old: Answers | None, new: Answers | None) -> dict[str, int] | None:
    """By model, the reviews that changed class; None if the sets are not the same."""
    if old is None or new is None:
        return {} if old is new else None
    if not (np.array_equal(old.review_keys, new.review_keys) and (old.stars == new.stars).all()):
        return None
    shared = old.classes.keys() & new.classes.keys()
    return {model: int((old.classes[model] != new.classes[model]).sum()) for model in shared}


def _moves(old: Row, new: Row, changed: int) -> list[str]:
    moves = [] if old["n"] == new["n"] else [f"n {old['n']} -> {new['n']}"]
    excused = changed if changed <= max(FEW_REVIEWS, TOLERANCE * new["n"]) else 0
    smallest_class = min(filter(None, class_sizes(new).values()))
    for measure in MEASURES:
        # A rank can move without any class changing.
        reviews = max(excused, FEW_REVIEWS) if measure == "spearman" else excused
        among = new["n"] if measure in ("ri", "pn", "spearman") else smallest_class
        was, now = old[measure], new[measure]
        if abs(was - now) > TOLERANCE + reviews / among or math.isnan(was) != math.isnan(now):
            moves.append(f"{measure} {figure(was, 4)} -> {figure(now, 4)}")
    return moves + [f"{changed:,} reviews changed class"] * (changed > excused)


def _changes(kind: str, old: dict[str, Any], new: dict[str, Any], path: str = "") -> Iterator[str]:
    for key in old | new:
        was, now = old.get(key, "absent"), new.get(key, "absent")
        if isinstance(was, dict) and isinstance(now, dict):
            yield from _changes(kind, was, now, f"{path}{key}.")
        elif was != now:
            yield f"{kind} {path}{key}: {was} -> {now}"
