"""Random draws and samples that are a function of a key, and so of no order or batch."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.runtime.arrays import Floats, Ints, Keys
from negbench.runtime.columns import from_numpy, to_numpy


def mix(keys: Keys, salt: int | Ints) -> Keys:
    """SplitMix64's output for each key at step `salt`."""
    mixed = keys + np.atleast_1d(salt + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def uniform(keys: Keys) -> Floats:
    return ((keys >> np.uint64(12)) + 0.5) / 2.0**52


def non_negative_normal(keys: Keys, mean: Floats, deviation: Floats) -> Floats:
    """Normal draws, each drawn again until it is not negative. No mean may be negative."""
    values = np.empty(len(keys))
    pending = np.arange(len(keys))
    while len(pending):
        radius, angle = uniform(mix(keys, 0)), uniform(mix(keys, 1))
        normal = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
        values[pending] = mean[pending] + deviation[pending] * normal
        again = values[pending] < 0
        pending, keys = pending[again], mix(keys[again], 2)
    return values


def lowest_ranks(tables: Sequence[pa.Table], size: int) -> pa.Table:
    """One row for each value of the first column, `rank`. The other columns settle which."""
    table = pa.concat_tables(tables)
    order = to_numpy(pc.sort_indices(table, [(name, "ascending") for name in table.column_names]))
    _, first = np.unique(to_numpy(table["rank"])[order], return_index=True)
    return table.take(from_numpy(order[first[:size]]))
