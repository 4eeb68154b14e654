"""The files of a run: `scores.csv`, `predictions.parquet` and `manifest.json`."""

import csv
import io
import json
import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from negbench.errors import NegbenchError
from negbench.results.answers import Answers, predictions_parquet, read_answers
from negbench.results.folder import release_report, replace_files
from negbench.results.signature import signature
from negbench.stats.evaluation import Evaluation
from negbench.stats.predictions import Predictions
from negbench.stats.rows import COLUMNS, COUNT_COLUMNS, NAME_COLUMNS, Row

log = logging.getLogger(__name__)

FORMAT = 1
SCORES, PREDICTIONS, MANIFEST = "scores.csv", "predictions.parquet", "manifest.json"

_FORMAT_KEY = "negbench_results_format"
_MANIFEST_KEYS = (
    *("name", "notice", "compare_with_paper", "config", "config_source", "reviews"),
    *("seed", "inputs", "versions", "test_sets", "findings"),
)
_REMEDY = "Write the results again with `negbench grid`."


@dataclass(frozen=True)
class Results:
    manifest: dict[str, Any]
    evaluations: list[Evaluation]
    answers: dict[str, Answers]
    """By test set; an empty set has none."""


def check_destination(folder: Path) -> None:
    """Refuse a folder in which saving would overwrite a file that is not ours."""
    if folder.exists() and not folder.is_dir():
        raise NegbenchError(f"{folder} is a file. Give --out a folder.")
    marks = {MANIFEST: _FORMAT_KEY, SCORES: ",".join(NAME_COLUMNS), PREDICTIONS: "negbench"}
    found = [name for name in marks if (folder / name).is_file()]
    if found and marks[found[0]].encode() not in (folder / found[0]).read_bytes():
        raise NegbenchError(
            f"{folder / found[0]} was not written by negbench and would be overwritten. "
            "Move it, or choose another --out."
        )


def save_results(
    folder: Path,
    manifest: dict[str, Any],
    predictions: Sequence[Predictions],
    evaluations: Sequence[Evaluation],
) -> None:
    """Replace the folder's results as a whole, and withdraw a report of different ones."""
    check_destination(folder)
    stored = {
        _FORMAT_KEY: FORMAT,
        "signature": signature(manifest),
        **manifest,
        "findings": {evaluation.test_set: evaluation.findings for evaluation in evaluations},
    }
    files = {
        SCORES: csv_bytes(COLUMNS, (row for e in evaluations for row in e.rows)),
        PREDICTIONS: predictions_parquet(predictions),
        MANIFEST: (json.dumps(stored, indent=2) + "\n").encode(),
    }
    if all((folder / n).is_file() and (folder / n).read_bytes() == b for n, b in files.items()):
        return
    outdated = release_report(folder)
    replace_files(folder, files, outdated)
    if outdated:
        log.info("Removed the report of the earlier results; `negbench report` writes a new one.")


def load_results(folder: Path) -> Results:
    manifest = _read_manifest(folder / MANIFEST)
    rows = _read_scores(folder / SCORES)
    evaluations = [
        Evaluation(test_set, [row for row in rows if row["test_set"] == test_set], findings)
        for test_set, findings in manifest["findings"].items()
    ]
    return Results(manifest, evaluations, read_answers(folder / PREDICTIONS))


def csv_bytes(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    """An undefined figure is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        cells = (row[column] for column in columns)
        writer.writerow("" if isinstance(c, float) and math.isnan(c) else c for c in cells)
    return text.getvalue().encode()


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise NegbenchError(
            f"{path.parent} holds no results: there is no {MANIFEST}. "
            "Name a folder that `negbench grid` wrote."
        )
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise NegbenchError(f"{path} is not valid JSON: {error}. {_REMEDY}") from None
    found = manifest.get(_FORMAT_KEY) if isinstance(manifest, dict) else None
    if found != FORMAT:
        kind = "is not a grid's manifest" if found is None else f"has format {found}, not {FORMAT}"
        raise NegbenchError(f"{path} {kind}. {_REMEDY}")
    if missing := [key for key in _MANIFEST_KEYS if key not in manifest]:
        raise NegbenchError(f"{path} lacks '{missing[0]}'. {_REMEDY}")
    return manifest


def _read_scores(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        reader = csv.DictReader(stream)
        if missing := [column for column in COLUMNS if column not in (reader.fieldnames or ())]:
            raise NegbenchError(f"{path}, line 1: no column '{missing[0]}'. {_REMEDY}")
        return [
            {c: _cell(c, cells[c], f"{path}, line {reader.line_num}") for c in COLUMNS}
            for cells in reader
            if any(cells.values())
        ]


def _cell(column: str, text: str, place: str) -> str | float:
    if column in NAME_COLUMNS:
        return text
    try:
        return int(text) if column in COUNT_COLUMNS else float("nan" if text == "" else text)
    except (ValueError, TypeError):
        raise NegbenchError(f"{place}: {column} is {text!r}, not a number. {_REMEDY}") from None
