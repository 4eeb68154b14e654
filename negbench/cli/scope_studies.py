"""The commands that compare scopes: `polarity`, `retrieve` and `scopes`."""

import json
import logging
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from negbench.cli import options
from negbench.cli.command import supplies
from negbench.cli.console import console, printable, show
from negbench.cli.options import INPUT, OUTPUT, RUNNING, SYSTEMS, Texts, option
from negbench.cli.report import require_no_drift
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from negbench.report.document import Document
    from negbench.runs.result import Result
    from negbench.runs.workspace import Workspace

log = logging.getLogger(__name__)

Check = Annotated[
    bool,
    option(OUTPUT, "--check", None, "Compare with the stored results, as `negbench check` does."),
]

_LONGEST_EXCERPT = 300


@supplies("workspace", options.jia_study)
def polarity_command(
    workspace: "Workspace",
    out: options.OutFolder = None,
    tree: Annotated[
        bool, option(OUTPUT, "--tree", None, "Print SCT's decision trees too.")
    ] = False,
    check: Check = False,
) -> None:
    """Run Jia et al.'s Table 1: the polarity of negated text under each scope.

    Examples:
      negbench polarity
      negbench polarity --reviews mine.csv
    """
    from negbench.experiments.jia.polarity import TREES_FILE

    result = _run("polarity", workspace, out, check)
    if tree:
        print(printable(f"\n{result.files[TREES_FILE].decode()}"))


@supplies("workspace", options.jia_study)
def retrieve_command(
    workspace: "Workspace",
    query: Annotated[
        str | None,
        option(INPUT, "--query", "WORDS", "List the reviews about this, in place of the table."),
    ] = None,
    top: Annotated[
        int, option(OUTPUT, "--top", "N", "With --query: how many of each polarity to show.", min=1)
    ] = 10,
    out: Annotated[
        Path | None,
        option(
            OUTPUT,
            "--out -o",
            "PATH",
            "Folder for results; with --query, a file for every mention.",
        ),
    ] = None,
    check: Check = False,
) -> None:
    """Find the most negative and positive reviews on a topic, or run Jia et al.'s Table 2.

    Examples:
      negbench retrieve --reviews mine.csv --query battery
      negbench retrieve jia --data data
    """
    if query is None:
        _run("retrieval", workspace, out, check)
    elif check:
        raise NegbenchError("--check compares the experiment's table. Leave out --query.")
    else:
        _answer(workspace, query, top, out)


def _run(experiment: str, workspace: "Workspace", out: Path | None, check: bool) -> "Result":
    from negbench.experiments import run_experiment
    from negbench.report.document import Plot
    from negbench.report.latex import render_latex
    from negbench.report.scope_studies import DOCUMENTS
    from negbench.report.web import render_markdown
    from negbench.runs.manifest import manifest_name
    from negbench.runs.result import Result

    folder = out or workspace.default_folder
    stored = folder / manifest_name(experiment)
    if check and not stored.is_file():
        raise NegbenchError(f"{folder} holds no {experiment} results. Run without --check.")
    result = run_experiment(experiment, workspace)
    if check:
        require_no_drift(Result.load(stored), result)
        return result
    document = DOCUMENTS[experiment](result).without(Plot)
    texts = {
        f"{experiment}.md": render_markdown(document),
        f"{experiment}.tex": render_latex(document),
    }
    result.with_files({name: text.encode() for name, text in texts.items()}).save(folder)
    _show_document(document)
    show(["", f"Signature: {result.manifest.signature}"])
    log.info("Wrote %s.", folder / f"{experiment}.*")
    return result


def _show_document(document: "Document") -> None:
    """Print each table with its note, and the verdict last, where it cannot scroll away."""
    from negbench.report.document import Table

    blocks = list(document.blocks())
    tables: list[Any] = [
        part for b in blocks if isinstance(b, Table) for part in filter(None, (b, b.note))
    ]
    show([*tables, *(block for block in blocks if isinstance(block, str | list))])


def _answer(workspace: "Workspace", query: str, top: int, out: Path | None) -> None:
    from negbench.experiments.jia.question import find_mentions
    from negbench.experiments.stages import output_path
    from negbench.io.writing import write_table

    table = find_mentions(workspace, query)
    if out:
        write_table(target := output_path(workspace, out, "mentions.csv"), table)
        log.info("Wrote them all to %s.", target)
    counts = Counter(table["polarity"].to_pylist())
    shares = ", ".join(f"{counts[p]:,} {p}" for p in ("negative", "mixed", "neutral", "positive"))
    print(printable(f"Reviews that mention '{query}': {len(table):,} ({shares})"))
    for polarity, step in (("negative", 1), ("positive", -1)):
        shown = table.select(["review", polarity, "sentences"])
        count = min(top, counts[polarity])
        mentions = shown.slice(0 if step > 0 else len(table) - count, count).to_pylist()[::step]
        if mentions:
            console().print(f"\nMost {polarity}", style="bold")
        for rank, mention in enumerate(mentions, 1):
            print(
                printable(f"{rank:>3}. {mention['review']} ({polarity} by {mention[polarity]:.3f})")
            )
            text = mention["sentences"]
            excerpt = text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]}…"
            print(
                textwrap.indent(
                    textwrap.fill(printable(excerpt), max(console().width - 5, 20)), " " * 5
                )
            )


def scopes_command(
    gold: Annotated[
        list[Path],
        typer.Argument(
            metavar="GOLD",
            help="Files or folders: *SEM CD-SCO, SFU XML, bracketed trees or Negtool's output.",
        ),
    ],
    detector: Annotated[
        Texts,
        option(
            SYSTEMS,
            "--detector",
            "NAME",
            "A scope, such as window:2 or learned:mine.npz. Repeatable. [default: all]",
        ),
    ] = None,
    leave_one_out: Annotated[
        bool,
        option(
            SYSTEMS,
            "--leave-one-out",
            None,
            "Refit the learned detector without each file in turn (in SFU, each folder).",
        ),
    ] = False,
    as_json: Annotated[bool, option(OUTPUT, "--json", None, "Print every figure as JSON.")] = False,
    out: Annotated[
        Path | None,
        option(OUTPUT, "--out", "DIR", "Keep the results here, for `report` and `check`."),
    ] = None,
    write: Annotated[
        Path | None,
        option(
            OUTPUT, "--write", "DIR", "The same, with gold and predictions for the *SEM scorer."
        ),
    ] = None,
    train: Annotated[
        Path | None,
        option(OUTPUT, "--train", "FILE.npz", "Only fit the learned detector, and save it here."),
    ] = None,
    parser: Annotated[
        str | None, option(RUNNING, "--parser", "NAME", "spacy or benepar. [default: spacy]")
    ] = None,
    parser_model: Annotated[
        str | None, option(RUNNING, "--parser-model", "NAME", "The parser's model, or its folder.")
    ] = None,
    plugin: options.Plugins = None,
    jobs: options.Jobs = None,
) -> None:
    """Measure scope detectors against gold scopes, or train the learned one.

    Examples:
      negbench scopes data/scopes/sfu-review --detector clause --detector window:2
      negbench scopes gold/ --train mine.npz
    """
    from negbench.experiments.gold_scopes import run_gold_scopes, train_detector
    from negbench.report.scope_studies import scope_notes, scopes_document
    from negbench.runs.result import without_nan
    from negbench.runs.workspace import Workspace
    from negbench.runtime.workers import Workers
    from negbench.stats.records import ScopeScore

    scopes = {"detectors": detector or [], "leave_one_out": leave_one_out, "export": bool(write)}
    flags: dict = {"scopes": scopes, "parser": {"backend": parser, "model": parser_model}}
    workspace = Workspace.open(reviews=gold, flags=flags, plugins=plugin, workers=Workers.of(jobs))
    if train:
        if detector or as_json or leave_one_out or write or out:
            raise NegbenchError(
                f"--train measures nothing. Train first, then use --detector learned:{train}."
            )
        train_detector(workspace, train)
        log.info("Wrote %s. Use it as the scope learned:%s", train, train)
        return
    folders = list(filter(None, (out, write)))
    for folder, path in ((f.resolve(), p.resolve()) for f in folders for p in gold):
        if folder.is_relative_to(path) or (path.is_file() and path.parent == folder):
            raise NegbenchError(f"{folder} is among the gold files. Write to a folder of its own.")
    result = run_gold_scopes(workspace)
    for folder in folders:
        result.save(folder)
    if as_json:
        for note in (*result.manifest.descriptions.values(), *scope_notes(result.rows(ScopeScore))):
            log.info("%s", note)
        print(json.dumps(without_nan(list(map(vars, result.rows(ScopeScore)))), indent=1))
    else:
        _show_document(scopes_document(result))
