"""From a folder of results to all the files of its report."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from negbench.errors import NegbenchError
from negbench.experiments import stages
from negbench.experiments.errors import disagreements
from negbench.experiments.systems import find_system
from negbench.experiments.test_sets import sets_of
from negbench.report.details import grid_sections, set_sections
from negbench.report.document import Block, Document, Examples, Plot, Section, Table
from negbench.report.grid import answer_blocks, paper_sections
from negbench.report.latex import plot_float, render_latex, table_floats
from negbench.report.scope_studies import DOCUMENTS
from negbench.report.slices import slice_tables, sweep_plots
from negbench.report.view import GridView
from negbench.report.web import render_markdown, render_page
from negbench.report.words import rating_section, word_section
from negbench.runs.drift import changed_settings
from negbench.runs.manifest import Manifest, find_manifests
from negbench.runs.result import Result, csv_bytes, replace_report, without_nan
from negbench.runs.workspace import Workspace
from negbench.runtime.progress import track
from negbench.stats.records import PredictionError, Score, counted
from negbench.stats.specificity import WordEvidence, toy_gain, word_evidence

log = logging.getLogger(__name__)

FORMAT = 1
PAGE, PAGE_WITH_REVIEWS, JSON = "report.html", "report-with-reviews.html", "report.json"


def write_report(
    folder: Path,
    reopen: Callable[[Manifest], Workspace] = Workspace.reopen,
    *,
    compare: Sequence[str] | None = None,
    measure: str | None = None,
    systems: Sequence[str] = (),
) -> list[Path]:
    """Write one report on all the results in a folder, and return its files.

    What needs the run's data is left out, with a note, if `reopen` cannot get it.
    """
    documents, data, private = [], dict[str, Any](), False
    for result in map(Result.load, find_manifests(folder)):
        manifest = result.manifest
        if manifest.experiment in DOCUMENTS:
            documents.append(DOCUMENTS[manifest.experiment](result))
            continue
        view, workspace = GridView(result, measure, systems), cache(lambda m=manifest: reopen(m))
        evidence = _evidence(view, workspace, folder)
        documents.append(_grid_document(view, evidence, _examples(view, workspace, compare)))
        # Other people's reviews stay out of the page that gets committed or passed on.
        private = not (manifest.reviews or manifest.config_source == "demo")
        data = {"findings": manifest.findings, "scores": list(map(vars, result.rows(Score)))}
        data["words"] = evidence.model_dump() if evidence else None
    document = _joined(documents)
    files = _block_files(document)
    tables = {b.name: b.records for b in document.blocks() if isinstance(b, Table) and b.records}
    data = {"format": FORMAT, "signature": document.signatures[0], **data, "tables": tables}
    texts = {PAGE: render_page(document.without(Examples) if private else document)}
    if private and any(isinstance(block, Examples) for block in document.blocks()):
        texts[PAGE_WITH_REVIEWS] = render_page(document)
    texts |= {"report.md": render_markdown(document), "report.tex": render_latex(document)}
    texts[JSON] = json.dumps(without_nan(data)) + "\n"
    files = {name: text.encode(errors="replace") for name, text in texts.items()} | files
    replace_report(folder, files)
    return [folder / name for name in files]


def _joined(documents: Sequence[Document]) -> Document:
    if len(documents) == 1:
        return documents[0]
    first, *others = documents
    verdicts = [
        line
        for document in documents
        for block in document.answer
        if isinstance(block, list)
        for line in block
    ]
    answer = [verdicts if isinstance(block, list) else block for block in first.answer]
    later = [
        part for other in others for part in (Section(other.title, other.answer), *other.sections)
    ]
    title = ", ".join([first.title, *(other.title.rpartition(": ")[2] for other in others)])
    return Document(
        title, [s for d in documents for s in d.signatures], answer, first.sections + later
    )


def _block_files(document: Document) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    blocks = [
        block for block in document.blocks() if isinstance(block, Table | Plot) and block.name
    ]
    with track("Writing the report", len(blocks)) as advance:
        for block in blocks:
            if isinstance(block, Plot):
                files |= {
                    f"figure-{block.name}.{kind}": content
                    for kind, content in block.rendered[0].items()
                }
                files[f"figure-{block.name}.tex"] = plot_float(block).encode()
            else:
                files[f"table-{block.name}.tex"] = table_floats(block).encode()
                files |= (
                    {f"table-{block.name}.csv": csv_bytes(block.records)} if block.records else {}
                )
            advance(1)
    return files


def _grid_document(
    view: GridView, evidence: WordEvidence | None, examples: list[Block]
) -> Document:
    manifest, answer = view.manifest, answer_blocks(view)
    sections = list(paper_sections(view))
    for title, blocks in (("Slices and pairs", slice_tables(view)), ("Sweeps", sweep_plots(view))):
        sections += [Section(title, list(blocks))] * bool(blocks)
    if ratings := view.result.rows(PredictionError):
        sections.insert(0, rating_section(ratings))
    sections += [*grid_sections(view), *set_sections(view)]
    if view.is_crossed:
        sections.append(
            word_section(toy_gain(manifest.seed) if manifest.compare_with_paper else None, evidence)
        )
    sections += [Section("Where two systems disagree", examples)] * bool(examples)
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    sources = (
        f"Seed {manifest.seed}; {versions}. scores.csv has every figure and the confusion counts; "
        "manifest.json has the settings and each input's digest."
    )
    name = manifest.name if manifest.experiment == "grid" else ", ".join(list(view.sets)[:3])
    return Document(
        f"negbench results: {name}",
        [manifest.signature],
        answer,
        [*sections, Section("Sources", [sources])],
    )


@contextmanager
def _optional(consequence: str) -> Iterator[None]:
    try:
        yield
    except (NegbenchError, FileNotFoundError) as error:
        log.warning("%s. %s", consequence, error)


def _require_unchanged(workspace: Workspace, manifest: Manifest) -> None:
    """The settings, and every file that has been read so far, must be those of the results."""
    changes = changed_settings(manifest, workspace.config.as_read_by(manifest.experiment))
    changes += [
        f"input {n}"
        for n, digest in workspace.inputs.items()
        if manifest.inputs.get(n, digest) != digest
    ]
    if changes:
        raise NegbenchError(f"Changed since the results were written: {'; '.join(changes)}.")


def _evidence(
    view: GridView, workspace: Callable[[], Workspace], folder: Path
) -> WordEvidence | None:
    """Analyse the words. Without the data, keep what an earlier report on these results found."""
    if not view.is_crossed:
        return None
    try:
        stored = json.loads((folder / JSON).read_bytes())
        current = (stored["format"], stored["signature"]) == (FORMAT, view.manifest.signature)
        earlier = (
            WordEvidence.model_validate(stored["words"]) if current and stored["words"] else None
        )
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        earlier = None
    with _optional(
        "Kept the earlier analyses of words" if earlier else "Left out the analyses of words"
    ):
        _require_unchanged(opened := workspace(), view.manifest)
        counts, lexicon = stages.study_counts(opened), stages.study_lexicon(opened)
        gold = stages.gold_standard(opened, counts)
        _require_unchanged(opened, view.manifest)
        return word_evidence(gold, counts, lexicon, opened.root, view.manifest.seed)
    return earlier


def _examples(
    view: GridView, workspace: Callable[[], Workspace], compare: Sequence[str] | None
) -> list[Block]:
    """List texts on which two systems disagree: by default the first, and the best of the rest."""
    pairs = {}
    for name, standing in view.standings().items():
        names = [answers.name for answers in view.result.predictions[name].systems]
        others = [row.name for row in (standing.leader, *standing.rivals) if row.name != names[0]]
        if wanted := compare or view.config.grid.compare:
            pairs[name] = [find_system(names, written) for written in wanted]
        elif others:
            pairs[name] = [names[0], others[0]]
    blocks: list[Block] = []
    with _optional("Left out the texts on which systems disagree"):
        _require_unchanged(opened := workspace(), view.manifest)
        sets = sets_of(opened, view.manifest.experiment)
        for name, pair in ((name, pair) for name, pair in pairs.items() if name in sets):
            total, texts = disagreements(opened, sets[name], view.result.predictions[name], pair)
            some = f"; here are {len(texts)}, taken at random" * (total > len(texts))
            title = (
                f"{name}: {pair[0].short} and {pair[1].short} disagree on "
                f"{counted(total, 'text')}{some}."
            )
            blocks.append(Examples(title, texts))
    return blocks
