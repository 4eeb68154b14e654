"""`negbench grid` and `negbench evaluate`."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from negbench.cli import options
from negbench.cli.command import supplies
from negbench.cli.console import show
from negbench.cli.options import MEASURING, OUTPUT, SYSTEMS, Texts, option
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from negbench.runs.workspace import Workspace

log = logging.getLogger(__name__)

Models = Annotated[
    Texts,
    option(
        SYSTEMS,
        "--model -m",
        "NAME",
        "One model, as scope/resolver/aggregator. Repeat it to compare.",
    ),
]
Peers = Annotated[
    Texts,
    option(
        SYSTEMS,
        "--peer",
        "NAME",
        "negbench, vader, textblob, hf:MODEL or file:PATH. Repeat it to compare.",
    ),
]


def _measuring(
    lexicon: Annotated[
        Texts,
        option(
            SYSTEMS,
            "--lexicon",
            "NAME",
            "The models' lexicon. Several are merged, and the first with a term wins.",
        ),
    ] = None,
    lexicons: Annotated[
        Texts,
        option(
            SYSTEMS,
            "--compare-lexicon",
            "NAME",
            "Run every model under this lexicon. Repeat it to compare.",
        ),
    ] = None,
    by: Annotated[
        Texts,
        option(
            MEASURING,
            "--by",
            "WHAT",
            "Slice by negated, cue, length, category or any column. Repeatable.",
        ),
    ] = None,
    pair: Annotated[
        str | None,
        option(MEASURING, "--pair", "COLUMN", "Rows with the same value here are a minimal pair."),
    ] = None,
    measure: Annotated[
        str | None,
        option(
            MEASURING,
            "--measure",
            "NAME",
            "Rank and test on accuracy, pn, macro-f1, balanced-pn or spearman.",
        ),
    ] = None,
    compare: Annotated[
        tuple[str, str] | None,
        option(MEASURING, "--compare", "A B", "Test these two systems against each other too."),
    ] = None,
    two_class: Annotated[
        bool,
        option(
            MEASURING,
            "--two-class",
            None,
            "Leave out neutral texts, and make every system take a side.",
        ),
    ] = False,
    keep_overlap: Annotated[
        bool,
        option(MEASURING, "--keep-overlap", None, "Keep the texts that a system was fitted on."),
    ] = False,
) -> dict[str, dict[str, Any]]:
    from negbench.experiments.lexicons import located

    if lexicon and lexicons:
        raise NegbenchError(
            "Give --lexicon, which merges lexicons, or --compare-lexicon, not both."
        )
    grid = {"by": by or None, "pair": pair, "measure": measure, "compare": compare}
    switches = {"two_class": two_class or None, "keep_overlap": keep_overlap or None}
    return {
        "grid": grid | switches | {"lexicons": located(lexicons) if lexicons else None},
        "lexicon": {"sources": located(lexicon), "learn": False} if lexicon else {},
    }


@dataclass(frozen=True)
class _Showing:
    errors: Annotated[
        Path | None,
        option(OUTPUT, "--errors", "FILE", "Write the rows that a system gets wrong, worst first."),
    ] = None
    errors_of: Annotated[
        str | None,
        option(
            OUTPUT,
            "--errors-of",
            "NAME",
            "That system. [default: the first; in a grid, the leader]",
        ),
    ] = None
    as_json: Annotated[
        bool, option(OUTPUT, "--json", None, "Print a JSON object for each set, slice and system.")
    ] = False
    verbose: Annotated[
        bool, option(OUTPUT, "--verbose -v", None, "Print every measure, test and finding.")
    ] = False


@supplies("workspace", options.study)
@supplies("flags", _measuring)
@supplies("showing", _Showing)
def grid_command(
    *,
    scopes: Annotated[
        Texts,
        option(
            SYSTEMS,
            "--scope",
            "NAME",
            "Which words a cue negates. Repeat it, or sweep: window:1..8.",
        ),
    ] = None,
    resolvers: Annotated[
        Texts,
        option(SYSTEMS, "--resolver", "NAME", "What a negated word scores. Repeat it to compare."),
    ] = None,
    aggregators: Annotated[
        Texts,
        option(
            SYSTEMS,
            "--aggregator",
            "NAME",
            "How words add up to a text's score. Repeat it to compare.",
        ),
    ] = None,
    models: Models = None,
    peers: Peers = None,
    flags: dict[str, dict[str, Any]],
    out: options.OutFolder = None,
    showing: _Showing,
    workspace: "Workspace",
) -> None:
    """Run every scope × resolver × aggregator, and print the RI and PN tables.

    A flag takes the place of the config's list. `negbench list` shows every name.

    Examples:
      negbench grid
      negbench grid --reviews mine.csv --scope window:1..8 --resolver invert
      negbench grid --reviews mine.csv --resolver invert --by category
    """
    names = {
        "scopes": scopes,
        "resolvers": resolvers,
        "aggregators": aggregators,
        "models": models,
        "peers": peers,
    }
    grid = {key: given or None for key, given in names.items()} | flags.pop("grid")
    workspace = workspace.with_flags(grid=grid, **flags)
    _run("grid", workspace, out or workspace.default_folder, showing)


@supplies("open_workspace", options.opener)
@supplies("flags", _measuring)
@supplies("showing", _Showing)
def evaluate_command(
    *,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Rated or labelled text. Each file, folder or glob is one test set.",
        ),
    ],
    models: Models = None,
    peers: Peers = None,
    only: Annotated[
        bool,
        option(SYSTEMS, "--only", None, "Leave out negbench and VADER, unless --peer names them."),
    ] = False,
    config: Annotated[
        str,
        option(
            SYSTEMS,
            "--config",
            "NAME",
            "Take the models' lexicon, weights and parser from this config.",
        ),
    ] = "demo",
    flags: dict[str, dict[str, Any]],
    out: Annotated[
        Path | None,
        option(OUTPUT, "--out", "DIR", "Keep the results here, for `report` and `check`."),
    ] = None,
    showing: _Showing,
    open_workspace: options.Opener,
) -> None:
    """Compare our scorer, VADER and any other system on your own labelled text.

    Examples:
      negbench evaluate mine.csv
      negbench evaluate mine.csv --peer hf:MODEL --by cue
      negbench evaluate mine.csv --errors wrong.csv
    """
    from negbench.experiments.grid import evaluation_flags

    grid = flags.pop("grid")
    grid |= evaluation_flags(models, peers, not only, grid["measure"])
    workspace = open_workspace(config, files, grid=grid, **flags).require_config_for("grid")
    _run("evaluate", workspace, out, showing)


def _run(experiment: str, workspace: "Workspace", folder: Path | None, showing: _Showing) -> None:
    """Files are written before anything is printed, so that `| head` cannot cost them."""
    from negbench.experiments import run_experiment
    from negbench.io.writing import Output
    from negbench.report.grid import terminal_blocks
    from negbench.report.view import GridView
    from negbench.runs.result import check_destination, without_nan

    if showing.errors_of and not showing.errors:
        raise NegbenchError("--errors-of chooses the system for --errors FILE. Name that file too.")
    if showing.errors:
        Output.choose(showing.errors, inputs=workspace.review_files() if workspace.reviews else ())
    if folder:
        check_destination(folder, experiment, ["scores.csv", "predictions.parquet"])
    result = run_experiment(experiment, workspace)
    if folder:
        result.save(folder)
    if showing.errors:
        from negbench.experiments.errors import write_errors

        write_errors(workspace, result, showing.errors, showing.errors_of)
    view = GridView(result)
    if showing.as_json:
        for note in result.manifest.notes:
            log.info("%s", note)
        print(json.dumps(without_nan(view.summary_rows()), indent=1))
    else:
        show(
            [
                *terminal_blocks(view, showing.verbose),
                *[f"Signature: {result.manifest.signature}"] * bool(folder),
            ]
        )
    if folder:
        log.info("Wrote %s. For plots, LaTeX and HTML, run `negbench report` on it.", folder)
