"""`negbench score` and `negbench explain`."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from negbench.cli import options, reading
from negbench.cli.console import console, printable
from negbench.cli.shared import load_plugins, supplies
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from negbench.scoring.explanation import Explanation
    from negbench.scoring.scorer import Scorer

log = logging.getLogger(__name__)

Loader = Callable[..., "Scorer"]

_MODEL_HELP = "scope/resolver/aggregator, such as window/invert/flat."
_ONE_TEXT = "For a single text: negbench explain TEXT"
_STYLES = {"cue": "bold red", "scope": "underline", "": ""}
_COLUMNS_PER_MODEL = 52


def _loader(
    lexicon: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Another lexicon: a file, or a source's name."),
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take lexicon and weights from this config.")
    ] = None,
    data: options.DataRoot = None,
    plugin: options.Plugins = None,
) -> Loader:
    def load_model(model: str, jobs: int | None = None, output: Path | None = None) -> "Scorer":
        from negbench.api import load

        if output and output.exists() and lexicon and output.resolve() == Path(lexicon).resolve():
            raise NegbenchError(f"{output} is the lexicon. Choose another output.")
        load_plugins(plugin)
        return load(model, lexicon=lexicon, config=config, data=data, jobs=jobs)

    return load_model


@supplies("load", _loader)
def score_command(
    load: Loader,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="Files, folders or globs. [default: standard input]"
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help=".csv, .tsv, .jsonl or .parquet. [default: standard output]",
        ),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="The output's format, where no suffix says it."),
    ] = None,
    model: Annotated[
        str, typer.Option("--model", "-m", metavar="NAME", help=_MODEL_HELP)
    ] = "default",
    sentences: Annotated[
        bool, typer.Option("--sentences", help="Write a row for each sentence, with its offsets.")
    ] = False,
    escape_formulas: Annotated[
        bool, typer.Option(help="In CSV, put ' before text that a spreadsheet would run.")
    ] = True,
    text_column: reading.TextColumn = None,
    encoding: reading.Encoding = None,
    format: reading.Format = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Add `sentiment` (-1 to 1) and `sentiment_label` to every row of a file."""
    from negbench.io.files import find_files
    from negbench.io.options import ReadOptions
    from negbench.io.writing import Output
    from negbench.runtime.workers import Workers
    from negbench.scoring.files import score_files

    if not paths and sys.stdin.isatty():
        raise NegbenchError(f"Name a file, or pipe text in. {_ONE_TEXT}")
    try:
        files = find_files(paths or ["-"])
    except NegbenchError as error:
        raise NegbenchError(f"{error} {_ONE_TEXT}") from None
    output = Output.choose(out, to, inputs=files, escape_formulas=escape_formulas)
    how = ReadOptions(text_column, encoding=encoding, format=format)
    workers = Workers.of(jobs, scheduler)
    scorer = load(model, jobs, out)
    tally = score_files(scorer, files, how, output, workers, printable, sentences=sentences)
    if out:
        labels = ", ".join(f"{count:,} {name}" for name, count in tally.items() if count)
        log.info("Wrote %s rows to %s: %s.", f"{sum(tally.values()):,}", out, labels or "none")


@supplies("load", _loader)
def explain_command(
    load: Loader,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The text, or - for standard input.")],
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="NAME", help=f"{_MODEL_HELP} Repeat it to compare."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="An object, or a list of them for several models.")
    ] = False,
    every_term: Annotated[bool, typer.Option("--all", help="Show the weakest terms too.")] = False,
) -> None:
    """Show the cues, scopes and terms behind a text's score."""
    from negbench.scoring.explanation import explain_text, json_lines

    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace").rstrip("\r\n")
    scorers = [load(model) for model in models or ["default"]]
    if as_json:
        for number, scorer in enumerate(scorers):
            sys.stdout.write(",\n" if number else "[" * (len(scorers) > 1))
            sys.stdout.writelines(json_lines(scorer, text))
        print("]" * (len(scorers) > 1))
        return
    explanations = [explain_text(scorer, text) for scorer in scorers]
    from rich.table import Table

    abreast = max(1, min(len(explanations), console().width // _COLUMNS_PER_MODEL))
    page = Table.grid(padding=(1, 3))
    for first in range(0, len(explanations), abreast):
        page.add_row(*(_panel(e, every_term) for e in explanations[first : first + abreast]))
    console().print(page)


def _panel(explanation: "Explanation", every_term: bool) -> "RenderableType":
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    header, *rows = explanation.table(every_term)
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(
            name, justify="left" if name in ("term", "rule") else "right", overflow="fold"
        )
    for term, before, after, part, rule in rows:
        colour = "red" if part.startswith("-") else "green"
        table.add_row(Text(printable(term)), before, after, Text(part, colour), rule)
    return Group(
        Text(explanation.headline, "bold"),
        Text.assemble(
            *((printable(run), _STYLES[mark]) for run, mark in explanation.marked_text())
        ),
        *(Text(printable(f"  {line}")) for line in explanation.negation_lines()),
        table if rows else Text("No sentiment term."),
    )
