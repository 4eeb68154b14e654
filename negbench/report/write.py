"""From a folder of results to all the files of its report."""

import json
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from negbench.errors import NegbenchError
from negbench.report.disagreements import Disagreements, find_disagreements, pair_to_compare
from negbench.report.document import Document, Picture, Section, Table
from negbench.report.grid_sections import grid_sections
from negbench.report.latex import render_latex
from negbench.report.markdown import render_markdown
from negbench.report.page import render_page
from negbench.report.reopen import reopen, require_unchanged
from negbench.report.word_sections import word_section
from negbench.results.folder import replace_report
from negbench.results.signature import signature
from negbench.results.store import Results, csv_bytes, load_results
from negbench.runtime.progress import track
from negbench.stats.measures import CLASS_NAMES
from negbench.stats.rows import Row, name_of
from negbench.stats.specificity import toy_gain, word_evidence
from negbench.study.study import Study

log = logging.getLogger(__name__)

FORMAT = 1
PAGE, PAGE_WITH_REVIEWS, JSON = "report.html", "report-with-reviews.html", "report.json"


def write_report(
    folder: Path,
    *,
    config: str | None = None,
    data: Path | None = None,
    compare: tuple[str, str] | None = None,
    jobs: int | None = None,
) -> list[Path]:
    """Write what can be written, note what could not, and return the files."""
    results = load_results(folder)
    _require_every_row(results, folder)
    manifest = results.manifest
    pairs = {e.test_set: pair_to_compare(e, compare) for e in results.evaluations if e.rows}
    study = cache(lambda: reopen(manifest, config, data, jobs))
    evidence, disagreements = _earlier_evidence(folder, manifest), []
    with track("Writing the report", 3) as advance:
        with _optional(
            "Kept the earlier analyses of words" if evidence else "Left out the analyses of words"
        ):
            evidence = _evidence(study(), manifest)
        advance(1)
        with _optional("Left out the reviews on which models disagree"):
            disagreements = _disagreements(study(), results, pairs)
        advance(1)
        document = _document(results, evidence)
        advance(1)

    # Other people's reviews stay out of the page that gets committed or passed on.
    private = not (manifest["reviews"] or manifest["config_source"] == "demo")
    texts = {PAGE: render_page(document, [] if private else disagreements)}
    if private and disagreements:
        texts[PAGE_WITH_REVIEWS] = render_page(document, disagreements)
    texts["report.md"] = render_markdown(document)
    texts["report.tex"] = render_latex(document)
    texts[JSON] = _json(results, document, evidence)
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    for block in document.blocks():
        if isinstance(block, Table) and block.name:
            files[f"table-{block.name}.csv"] = csv_bytes(
                list(block.records[0]), _short(block.records)
            )
        elif isinstance(block, Picture):
            files |= {f"{block.name}.{kind}": content for kind, content in block.files.items()}
    replace_report(folder, files)
    return [folder / name for name in files]


def _require_every_row(results: Results, folder: Path) -> None:
    constants = {f"constant/{name}" for name in CLASS_NAMES}
    for evaluation in results.evaluations:
        answers = results.answers.get(evaluation.test_set)
        expected = {*answers.classes, *constants} if answers else set()
        if odd := sorted(expected ^ {str(name_of(row)) for row in evaluation.rows}):
            raise NegbenchError(
                f"In {folder}, scores.csv and predictions.parquet disagree on whether "
                f"'{evaluation.test_set}' has {odd[0]}. Write them again with `negbench grid`."
            )


@contextmanager
def _optional(consequence: str) -> Iterator[None]:
    try:
        yield
    except (NegbenchError, FileNotFoundError) as error:
        log.warning("%s. %s", consequence, error)


def _evidence(study: Study, manifest: dict[str, Any]) -> Row:
    require_unchanged(study, manifest)
    gold, counts, lexicon = study.gold, study.counts, study.lexicon
    require_unchanged(study, manifest)
    return _short(word_evidence(gold, counts, lexicon, study.config.root, manifest["seed"]))


def _earlier_evidence(folder: Path, manifest: dict[str, Any]) -> Row | None:
    """So that a report written without the data loses nothing that one written with it had."""
    try:
        earlier = json.loads((folder / JSON).read_bytes())
        current = (earlier["format"], earlier["signature"]) == (FORMAT, signature(manifest))
        return earlier["words"] if current else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _disagreements(
    study: Study, results: Results, pairs: dict[str, tuple[str, ...]]
) -> list[Disagreements]:
    require_unchanged(study, results.manifest)
    for name, answers in results.answers.items():
        if not np.array_equal(np.sort(study.test_sets[name].keys), answers.review_keys):
            raise NegbenchError(f"The reviews of '{name}' are no longer those of the results.")
    return [
        find_disagreements(study, name, results.answers[name], pair)
        for name, pair in pairs.items()
        if pair
    ]


def _document(results: Results, evidence: Row | None) -> Document:
    manifest = results.manifest
    sections = [*grid_sections(results), word_section(toy_gain(manifest["seed"]), evidence)]
    left_out = (
        evidence["left_out"]
        if evidence
        else [
            "Cross-validation, decision trees and the real information gain. They need the "
            "config and its data: run negbench report with --data."
        ]
    )
    if left_out:
        sections.append(Section("Left out", [left_out]))
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    sources = (
        f"Seed {manifest['seed']}; {versions}. scores.csv has every figure and the confusion "
        "counts; manifest.json has the settings and each input's digest."
    )
    sections.append(Section("Sources", [sources]))
    return Document(f"negbench results: {manifest['name']}", signature(manifest), sections)


def _json(results: Results, document: Document, evidence: Row | None) -> str:
    tables = (block for block in document.blocks() if isinstance(block, Table) and block.name)
    content = {
        "format": FORMAT,
        "signature": document.signature,
        "findings": results.manifest["findings"],
        "scores": [row for evaluation in results.evaluations for row in evaluation.rows],
        "tables": {table.name: table.records for table in tables},
        "words": evidence,
    }
    return json.dumps(_short(content, undefined=None), indent=1, allow_nan=False) + "\n"


def _short(value: Any, undefined: float | None = math.nan) -> Any:
    """Six significant digits throughout, so that the files do not change with the CPU."""
    if isinstance(value, dict):
        return {key: _short(item, undefined) for key, item in value.items()}
    if isinstance(value, list):
        return [_short(item, undefined) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else undefined
    return value
