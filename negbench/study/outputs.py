"""Writing a stage's product. Given a folder, each takes its usual name there."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from negbench.errors import NegbenchError
from negbench.io.writing import write_table
from negbench.lexicon.counts import Counts
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.storage import write_lexicon
from negbench.runtime.columns import from_numpy, to_numpy
from negbench.runtime.files import atomic_path, write_text
from negbench.study.study import Study


def save_lexicon(study: Study, lexicon: Lexicon, out: Path) -> Path:
    target = _target(study, out, "lexicon.parquet")
    if target.suffix.lower() == ".parquet":
        write_lexicon(lexicon, target)
    else:
        write_table(target, _readable(lexicon.table))
    return target


def save_counts(study: Study, counts: Counts, out: Path) -> Path:
    """Parquet keeps what a config's `stored` needs; other formats hold the lexicon's entries."""
    target = _target(study, out, "counts.csv")
    if target.suffix.lower() == ".parquet":
        with atomic_path(target) as scratch:
            pq.write_table(counts.table, scratch, compression="zstd")
    else:
        write_table(target, _readable(counts.table[: len(study.lexicon)]))
    return target


def save_fit(study: Study, out: Path) -> Path:
    target = _target(study, out, "weights.json")
    write_text(target, json.dumps(study.fit.to_json(), indent=2, ensure_ascii=False) + "\n")
    return target


def save_test_sets(study: Study, folder: Path) -> Path:
    targets = [_target(study, folder / f"{name}.jsonl", "") for name in study.test_sets]
    for target, reviews in zip(targets, study.test_sets.values(), strict=True):
        write_table(target, pa.table([reviews.text, from_numpy(reviews.stars)], ["text", "rating"]))
    return folder


def _target(study: Study, out: Path, usual_name: str) -> Path:
    is_folder = out.is_dir() or not (out.suffix or out.exists())
    target = out / usual_name if is_folder else out
    if target.is_file() and any(p.is_file() and target.samefile(p) for p in study.files_read):
        raise NegbenchError(f"{target} is an input of this command. Choose another output.")
    return target


def _readable(table: pa.Table) -> pa.Table:
    """Empty cells for NaN, and plain strings."""

    def plain(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return from_numpy(values := to_numpy(column), ~np.isnan(values))
        return column if pa.types.is_integer(column.type) else column.cast(pa.string())

    return pa.table(list(map(plain, table.columns)), table.column_names)
