"""The shipped lexicon, opened from an index that holds its hash table ready to use.

Building that table takes a second and needs compiled code. The terms themselves are read only when
something asks for them, which scoring does not.
"""

from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.lexicon.lexicon import VALUE_COLUMNS, Lexicon
from negbench.lexicon.settings import Settings
from negbench.lexicon.storage import SHIPPED_LEXICON, read_lexicon
from negbench.runtime.arrays import Keys
from negbench.runtime.cache import table_metadata, with_metadata
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.runtime.files import atomic_path, file_digest
from negbench.text.phrases import PhraseTable

INDEX = SHIPPED_LEXICON.with_suffix(".index")


class IndexedLexicon(Lexicon):
    """The shipped lexicon, with only the arrays that scoring reads loaded at first."""

    def __init__(self, index: pa.Table) -> None:
        arrays = {name: to_numpy(single(index[name]).values) for name in index.column_names}
        scores, negated, *modifiers, lengths = (
            arrays[name].take(arrays[f"{name} codes"]) for name in (*VALUE_COLUMNS, "lengths")
        )
        stored = table_metadata(index)["lexicon"]
        # The fields of a frozen dataclass, and the cached columns that scoring reads.
        vars(self).update(
            stored,
            settings=Settings.from_json(stored["settings"]),
            context=arrays["context"],
            roles=arrays["roles"],
            scores=scores,
            negated_scores=negated,
            modifiers=np.column_stack(modifiers),
            lengths=lengths,
            every_entry=PhraseTable.of_slots(arrays["slots"], lengths, stored["overlapping"]),
        )

    @cached_property
    def _whole(self) -> Lexicon:
        return read_lexicon(SHIPPED_LEXICON)

    @property
    def table(self) -> pa.Table:
        return self._whole.table

    @property
    def fitted_on(self) -> Keys:
        return self._whole.fitted_on


@cache
def shipped_lexicon() -> Lexicon:
    """Load the shipped lexicon from its prebuilt index, or from its own file if that is stale."""
    with pa.memory_map(str(INDEX)) as stream:
        index = pa.ipc.open_stream(stream).read_all()
    fresh = table_metadata(index)["digest"] == file_digest(SHIPPED_LEXICON)
    return IndexedLexicon(index) if fresh else read_lexicon(SHIPPED_LEXICON)


def index_table() -> pa.Table:
    """Build the shipped lexicon's fast-loading index: its hash table and its per-entry arrays.

    The table has one row, with an array in each cell. Scores are dictionary-encoded.
    """
    lexicon = read_lexicon(SHIPPED_LEXICON)
    assert lexicon.context is not None
    arrays: dict[str, np.ndarray] = {"slots": lexicon.every_entry.slots}
    arrays |= {"context": lexicon.context, "roles": lexicon.roles}
    columns = {name: lexicon.column(name) for name in VALUE_COLUMNS} | {"lengths": lexicon.lengths}
    for name, column in columns.items():
        arrays[name], codes = np.unique(column, return_inverse=True)
        arrays[f"{name} codes"] = codes.astype(np.min_scalar_type(codes.max()))
    cells = {
        name: pa.ListArray.from_arrays([0, len(array)], from_numpy(array))
        for name, array in arrays.items()
    }
    stored = {name: getattr(lexicon, name) for name in ("phrases", "overlapping", "facts")}
    stored["settings"] = lexicon.settings.to_json()
    return with_metadata(
        pa.table(cells), {"lexicon": stored, "digest": file_digest(SHIPPED_LEXICON)}
    )


def write_index(path: Path = INDEX) -> None:
    table = index_table()
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 15))
    with (
        atomic_path(path) as scratch,
        pa.ipc.new_stream(str(scratch), table.schema, options=options) as writer,
    ):
        writer.write_table(table)
