"""The columns of the output: all of the input's, then the added ones."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import pyarrow as pa

from negbench.io.formats.blocks import Layout
from negbench.io.formats.jsonlines import parse_objects
from negbench.io.reviews import Rows

Added = Mapping[str, pa.Array]


def output_table(rows: Rows, added: Added, source: str) -> pa.Table:
    table = rows.content
    if not isinstance(table, pa.Table):
        table = parse_objects(table, Layout(source, rows.names))
    names = making_room(table.column_names, added)
    return pa.table([*table.columns, *added.values()], [*names, *added])


def making_room(names: Sequence[str], added: Collection[str]) -> list[str]:
    """An input column that has an added column's name becomes `input_<name>`."""

    def moved(name: str) -> str:
        free = f"input_{name}"
        return moved(free) if free in names else free

    return [moved(name) if name in added else name for name in names]


def all_names(tables: Iterable[Sequence[str]], added: int) -> list[str]:
    """Every table's names in order of appearance. Each table ends in the same `added` names."""
    tables = list(tables)
    names = list(dict.fromkeys(name for table in tables for name in table))
    last = list(tables[0][len(tables[0]) - added :])
    return [name for name in names if name not in last] + last
