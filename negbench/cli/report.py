"""`negbench report` and `negbench check`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from negbench.cli import options
from negbench.cli.console import printable
from negbench.cli.options import INPUT, OUTPUT, Texts, option
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from negbench.runs.result import Result

_MOST_ROWS_NAMED = 40


def report_command(
    results: Annotated[
        Path, typer.Argument(metavar="RESULTS", help="A folder that an experiment wrote.")
    ],
    data: options.DataRoot = None,
    config: Annotated[
        str | None,
        option(INPUT, "--config", "CONFIG", "The run's config, if it has moved or has plug-ins."),
    ] = None,
    measure: Annotated[
        str | None,
        option(
            OUTPUT,
            "--measure",
            "NAME",
            "For the main table: accuracy, pn, macro-f1, balanced-pn or spearman.",
        ),
    ] = None,
    systems: Annotated[
        Texts,
        option(
            OUTPUT,
            "--system",
            "NAME",
            "Show this model or peer, and leave out those not named. Repeatable.",
        ),
    ] = None,
    compare: Annotated[
        tuple[str, str] | None,
        option(
            OUTPUT,
            "--compare",
            "A B",
            "List texts on which these disagree. [default: the baseline and the best]",
        ),
    ] = None,
    jobs: options.Jobs = None,
    plugin: options.Plugins = None,
) -> None:
    """Write tables, plots and analyses as HTML, Markdown, LaTeX, CSV and JSON.

    Examples:
      negbench report results/demo
      negbench report results/hii --data data --measure macro-f1
    """
    from negbench.report.write import write_report
    from negbench.runs.workspace import Workspace
    from negbench.runtime.workers import Workers

    options.load_plugins(plugin)
    reopen = partial(
        Workspace.reopen, config=config, data=data, plugins=plugin, workers=Workers.of(jobs)
    )
    for path in write_report(
        results, reopen, compare=compare, measure=measure, systems=systems or ()
    ):
        print(printable(str(path)))


def check_command(
    config: Annotated[
        str | None,
        typer.Argument(
            metavar="[CONFIG]", help="A config, or a folder of results. [default: demo]"
        ),
    ] = None,
    data: options.DataRoot = None,
    results: Annotated[
        Path | None,
        option(
            INPUT,
            "--results --out",
            "DIR",
            "The stored results, which are only read. [default: results/CONFIG]",
        ),
    ] = None,
    jobs: options.Jobs = None,
    plugin: options.Plugins = None,
) -> None:
    """Rerun an experiment and compare it with its stored results; fail on drift.

    Examples:
      negbench check hii --data data
      negbench check results/demo-mine-1a2b3c
    """
    from negbench.experiments import run_experiment
    from negbench.runs.config import builtin_configs, find_config
    from negbench.runs.manifest import find_manifests
    from negbench.runs.result import Result
    from negbench.runs.workspace import Workspace
    from negbench.runtime.workers import Workers

    if config and config not in builtin_configs() and Path(config).is_dir():
        results, config = Path(config), None
    folder = results or Path("results") / find_config(config or "demo").stem
    for stored in map(Result.load, find_manifests(folder)):
        workspace = Workspace.reopen(stored.manifest, config, data, plugin, Workers.of(jobs))
        require_no_drift(stored, run_experiment(stored.manifest.experiment, workspace))


def require_no_drift(stored: "Result", fresh: "Result") -> None:
    """Print how a rerun differs from stored results, and fail if that is drift."""
    from negbench.runs.drift import RULE, find_drift

    drift, experiment = find_drift(stored, fresh), stored.manifest.experiment
    lines = [*drift.inputs, *drift.versions, *drift.rows[:_MOST_ROWS_NAMED]]
    if len(drift.rows) > _MOST_ROWS_NAMED:
        lines.append(f"... and {len(drift.rows) - _MOST_ROWS_NAMED} more rows")
    print(printable("\n".join([*lines, f"Tolerance: {RULE}."])))
    if drift.rows or drift.inputs:
        raise NegbenchError(
            f"{stored.folder} has drifted ({len(drift.rows)} in rows, {len(drift.inputs)} in "
            "inputs "
            "and settings). If the change is meant, run the experiment again to write new results."
        )
    print(
        printable(f"{stored.folder} ({experiment}) is reproduced: all {drift.compared} rows agree.")
    )
