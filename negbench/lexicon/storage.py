"""Lexicons on disk: negbench's own Parquet files, which open whole, and users' tables."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from negbench.errors import NegbenchError
from negbench.lexicon.lexicon import Lexicon, entry_table
from negbench.runtime.arrays import Floats, Keys, Mask
from negbench.runtime.cache import table_metadata, with_metadata
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.runtime.files import atomic_path, package_file

FORMAT = 1
SHIPPED_LEXICON = package_file("reviews-lexicon.parquet")

_TERM_NAMES = ("term", "word", "token", "phrase", "entry")
_SCORE_NAMES = ("score", "sentiment", "valence", "polarity", "value", "weight", "affirmative")
_POLARITIES = {"positive": 1.0, "pos": 1.0, "neutral": 0.0, "negative": -1.0, "neg": -1.0}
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
    return Lexicon(entries, stored["phrases"], stored["overlapping"], stored["facts"], keys)


def write_lexicon(lexicon: Lexicon, path: Path) -> None:
    with atomic_path(path) as scratch:
        pq.write_table(
            stored_table(lexicon),
            scratch,
            compression="zstd",
            compression_level=15,
            use_dictionary=["score", "negated", "emphasis", "source"],
            column_encoding={"fitted_on.list.element": "DELTA_BINARY_PACKED"},
        )


def is_stored_lexicon(path: Path) -> bool:
    try:
        schema = pq.ParquetFile(path).schema_arrow
    except pa.ArrowInvalid:
        return False
    return b"negbench" in (schema.metadata or {}) and "fitted_on" in schema.names


def read_lexicon(path: Path) -> Lexicon:
    return from_stored(pq.ParquetFile(path).read(use_threads=False))


def shortened(review_keys: Keys) -> Keys:
    """What `Lexicon.fitted_on` holds for these reviews."""
    return np.unique(review_keys >> _DROPPED_BITS)


def among_fitted(review_keys: Keys, fitted_on: Keys) -> Mask:
    short = review_keys >> _DROPPED_BITS
    return np.searchsorted(fitted_on, short, "right") > np.searchsorted(fitted_on, short)


def read_user_table(path: Path) -> pa.Table:
    """Terms, scores and perhaps negated scores. A scale beyond ±1 is divided by its largest."""
    from negbench.io import tables

    if is_stored_lexicon(path):
        lexicon = read_lexicon(path)
        return entry_table(lexicon.terms, lexicon.scores, lexicon.negated_scores)
    table = tables.read_table(path, _TERM_NAMES + _SCORE_NAMES)
    if {"negated", "emphasis"} <= set(table.column_names):
        raise NegbenchError(
            f"{path} lists a learned lexicon, and lacks its baseline and cut-offs. "
            "Write it as Parquet to use it: negbench lexicon ... -o FILE.parquet"
        )
    if table.num_columns < 2:
        raise NegbenchError(f"{path} needs two columns: a term and its score.")
    if tables.has_header(table):
        term, score = (tables.require_column(table, n) for n in (_TERM_NAMES, _SCORE_NAMES))
    else:
        term, score = table.column_names[:2]
    labels = [_POLARITIES.get(cell.lower()) for cell in table[score].to_pylist()]
    scores: Floats = tables.numbers(table, score) if None in labels else np.array(labels)
    if "" in (terms := table[term].to_pylist()):
        raise NegbenchError(f"{tables.place(table, terms.index(''))}: the term is empty.")
    if scores.min() > 0 and scores.max() > 1:
        raise NegbenchError(
            f"{path} has scores from {scores.min():g} to {scores.max():g} and none below zero. "
            "Subtract the scale's neutral point, so that negative words are negative."
        )
    column = tables.find_column(table, ("negated", "negated score"))
    negated = tables.numbers(table, column, blanks=True) if column else np.full(len(scores), np.nan)
    scale = np.nanmax(np.abs([1.0, *scores, *negated]))
    return entry_table(table[term].combine_chunks(), scores / scale, negated / scale)
