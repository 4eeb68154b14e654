"""`negbench scopes`: detectors measured against gold scopes."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from negbench.cli import options
from negbench.cli.console import console, printable
from negbench.cli.shared import load_plugins
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from negbench.gold.reading import GoldCorpus
    from negbench.parsing.parses import Parser

log = logging.getLogger(__name__)

_COLUMNS = {
    "cue_f1": "cue F1",
    "token_precision": "precision",
    "token_recall": "recall",
    "token_f1": "token F1",
    "exact_match": "exact scope",
}


def scopes_command(
    gold: Annotated[
        list[Path],
        typer.Argument(
            metavar="GOLD",
            help="Files or folders: *SEM CD-SCO, SFU XML, bracketed trees or Negtool's output.",
        ),
    ],
    detector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A scope, such as window:2 or learned:mine.npz. Repeatable. [default: all]",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    leave_one_out: Annotated[
        bool,
        typer.Option(
            "--leave-one-out",
            help="Refit the learned detector without each file in turn (in SFU, each folder).",
        ),
    ] = False,
    write: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write gold and predictions for the *SEM scorer."),
    ] = None,
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npz", help="Only fit the learned detector, and save it here."),
    ] = None,
    parser: Annotated[str, typer.Option(metavar="NAME", help="spacy or benepar.")] = "spacy",
    parser_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The parser's model, or its folder.")
    ] = None,
    plugin: options.Plugins = None,
    jobs: options.Jobs = None,
) -> None:
    """Measure scope detectors against gold scopes, or train the learned one."""
    from negbench.components.batch import Resources
    from negbench.components.registry import create, names
    from negbench.gold.reading import read_gold
    from negbench.goldscopes.evaluation import figures, run_detectors
    from negbench.goldscopes.export import check_folder, write_runs
    from negbench.lexicon.sources import builtin_lexicon
    from negbench.parsing.parser import open_parser
    from negbench.runtime.workers import Workers

    opened = open_parser(parser, parser_model, workers=Workers(jobs) if jobs else None)
    if train:
        if detector or as_json or leave_one_out or write:
            raise NegbenchError(
                f"--train measures nothing. Train first, then use --detector learned:{train}."
            )
        _train(gold, train, opened)
        return
    load_plugins(plugin)
    specs = detector or [name for name in names("scope") if name != "none"]
    detectors = {spec: create("scope", spec) for spec in specs}
    corpora = read_gold(gold)
    if write:
        check_folder(write, corpora, gold)
    resources = Resources(builtin_lexicon("vader"), parser=opened)
    every_record = []
    for corpus in corpora:
        runs = run_detectors(corpus, detectors, resources, leave_one_out)
        if write:
            write_runs(write, corpus, runs)
        records = figures(corpus, runs)
        every_record += records
        if as_json:
            log.info("%s", _summary(corpus))
            for note in _notes(records):
                log.info("%s", note)
        else:
            _print_corpus(corpus, records)
    if as_json:
        typer.echo(json.dumps(every_record, indent=1))


def _train(gold: list[Path], target: Path, parser: "Parser") -> None:
    from negbench.components.scopes.learned.training import train
    from negbench.gold.reading import read_gold

    if target.suffix != ".npz":
        raise NegbenchError(f"--train names the file to write, which ends in .npz, not {target}.")
    corpora = read_gold(gold)
    if len(corpora) > 1:
        found = " and ".join(corpus.format for corpus in corpora)
        raise NegbenchError(f"{found} mark scopes differently. Train on one format at a time.")
    log.info("%s", _summary(corpora[0]))
    train(corpora[0].sentences, parser).save(target)
    log.info("Wrote %s. Use it as the scope learned:%s", target, target)


def _summary(corpus: "GoldCorpus") -> str:
    from negbench.gold.sentences import hard_cases

    negations = sum(len(sentence.negations) for sentence in corpus.sentences)
    sizes = {"sentences": len(corpus.sentences), "negations": negations}
    counts = (f"{name}: {n:,}" for name, n in (sizes | hard_cases(corpus.sentences)).items())
    return f"{corpus.format} ({', '.join(counts)})"


def _notes(records: list[dict[str, Any]]) -> list[str]:
    notes = []
    for record in (record for record in records if record["cues"] == "predicted"):
        if seen := record["seen_in_training"]:
            notes.append(
                f"* {record['detector']} was trained on these very sentences (at least {seen:,}), "
                "so its figures flatter it. Measure on others, or add --leave-one-out."
            )
        if record["leave_one_out"]:
            notes.append(
                f"+ {record['detector']}: each of the {len(record['token_f1_by_domain'])} domains "
                "is judged by a model fitted on the others."
            )
    return notes


def _print_corpus(corpus: "GoldCorpus", records: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.table import Table

    from negbench.stats.rows import figure

    def cell(record: dict[str, Any], name: str) -> str:
        margin = (record[f"{name}_high"] - record[f"{name}_low"]) / 2
        return f"{figure(record[name])} ±{figure(margin)}"

    console().print(_summary(corpus), "", style="bold", sep="\n")
    for cues in dict.fromkeys(record["cues"] for record in records):
        columns = dict(_COLUMNS)
        if cues == "gold" or records[0]["cue_f1"] is None:
            del columns["cue_f1"]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        table.add_column(f"{cues} cues", overflow="fold")
        for header in columns.values():
            table.add_column(header, justify="right", no_wrap=True)
        for record in (record for record in records if record["cues"] == cues):
            mark = "*" if record["seen_in_training"] else "+" * record["leave_one_out"]
            table.add_row(printable(record["detector"]) + mark, *(cell(record, c) for c in columns))
        console().print(table, "")
    legend = "Punctuation is ignored. ± is half of a 95% bootstrap interval over sentences."
    console().print(*map(printable, [legend, *_notes(records), ""]), sep="\n")
