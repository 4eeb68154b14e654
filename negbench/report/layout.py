"""The shape of Hii's Table 9, shared by the terminal and the written reports."""

from collections.abc import Mapping
from itertools import product
from typing import TypeVar

from negbench.stats.predictions import ModelName
from negbench.stats.rows import in_grid

Value = TypeVar("Value")
Line = tuple[str, str]
"""A scope and a resolver."""


def like_table9(
    test_sets: Mapping[str, Mapping[ModelName, Value]],
) -> tuple[list[Line], dict[tuple[str, str], dict[Line, Value]]]:
    """The lines, grouped by scope, and a column for each test set and aggregator."""
    names = list(dict.fromkeys(name for values in test_sets.values() for name in values))
    scopes = list(dict.fromkeys(name.scope for name in names))
    lines = sorted(dict.fromkeys(name[:2] for name in names), key=lambda at: scopes.index(at[0]))
    aggregators = list(dict.fromkeys(name.aggregator for name in names if in_grid(name)))
    columns: dict[tuple[str, str], dict[Line, Value]] = {
        column: {} for column in product(test_sets, aggregators)
    }
    for test_set, values in test_sets.items():
        for name, value in values.items():
            # Constants and peers have no aggregator, and stand under the first.
            columns[test_set, name.aggregator if in_grid(name) else aggregators[0]][name[:2]] = (
                value
            )
    return lines, columns
