"""Lexicons on disk: negbench's own Parquet files, which open whole, and users' tables."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.errors import NegbenchError
from negbench.lexicon.additions import ADDED, ExtendedLexicon
from negbench.lexicon.lexicon import VALUE_COLUMNS, Lexicon
from negbench.runtime.arrays import Keys, Mask
from negbench.runtime.cache import table_metadata, with_metadata
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.runtime.files import atomic_path, package_file

FORMAT = 2
SHIPPED_LEXICON = package_file("reviews-lexicon.parquet")

# Training reviews are kept as 44 bits of their keys: a false alarm once in 70 million reviews.
_DROPPED_BITS = np.uint64(20)


def stored_table(lexicon: Lexicon) -> pa.Table:
    """The one-cell column `fitted_on` lets a grid refuse a test review that was fitted on."""
    keys = from_numpy(lexicon.fitted_on.astype(np.int64))
    offsets = from_numpy(np.append(0, np.full(len(lexicon), len(keys))).astype(np.int32))
    table = lexicon.table.append_column("fitted_on", pa.ListArray.from_arrays(offsets, keys))
    stored = {"format": FORMAT, "phrases": lexicon.phrases, "overlapping": lexicon.overlapping}
    return with_metadata(table, stored | {"facts": lexicon.facts})


def from_stored(table: pa.Table) -> Lexicon:
    stored = table_metadata(table)
    if stored["format"] > FORMAT:
        raise NegbenchError("The lexicon was written by a newer negbench. Upgrade to read it.")
    keys = to_numpy(single(table["fitted_on"]).flatten()).view(np.uint64)
    entries = table.drop_columns("fitted_on").replace_schema_metadata()
    size = len(entries) - stored["facts"].pop(ADDED, 0)
    base = Lexicon(entries[:size], stored["phrases"], stored["overlapping"], stored["facts"], keys)
    added = entries[size:].select(["term", "score", "negated"])
    return ExtendedLexicon(base, added) if len(added) else base


def write_lexicon(lexicon: Lexicon, path: Path) -> None:
    import pyarrow.parquet as pq

    with atomic_path(path) as scratch:
        pq.write_table(
            stored_table(lexicon),
            scratch,
            compression="zstd",
            compression_level=15,
            use_dictionary=[*VALUE_COLUMNS, "source"],
            column_encoding={"fitted_on.list.element": "DELTA_BINARY_PACKED"},
        )


def is_stored_lexicon(path: Path) -> bool:
    import pyarrow.parquet as pq

    try:
        schema = pq.ParquetFile(path).schema_arrow
    except pa.ArrowInvalid:
        return False
    return b"negbench" in (schema.metadata or {}) and "fitted_on" in schema.names


def read_lexicon(path: Path) -> Lexicon:
    import pyarrow.parquet as pq

    return from_stored(pq.ParquetFile(path).read(use_threads=False))


def shortened(review_keys: Keys) -> Keys:
    """What `Lexicon.fitted_on` holds for these reviews."""
    return np.unique(review_keys >> _DROPPED_BITS)


def among_fitted(review_keys: Keys, fitted_on: Keys) -> Mask:
    short = review_keys >> _DROPPED_BITS
    return np.searchsorted(fitted_on, short, "right") > np.searchsorted(fitted_on, short)
