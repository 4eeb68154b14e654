"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from negbench.cli.command import supplies

if TYPE_CHECKING:
    from negbench.runs.workspace import Workspace

# The groups of `--help`.
INPUT, READING, SYSTEMS, MEASURING = "Input", "Reading the input", "Systems", "Measuring"
OUTPUT, RUNNING = "Output", "Running"


def option(group: str, flags: str, metavar: str | None, help: str, **more: Any) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=help, rich_help_panel=group, **more)


Texts = list[str] | None
ConfigName = Annotated[
    str, typer.Argument(metavar="[CONFIG]", help="A TOML file, or a built-in name (negbench list).")
]
ReviewPaths = Annotated[
    Texts,
    option(
        INPUT,
        "--reviews",
        "PATH",
        "A file, folder or glob of your own, in place of the config's. Repeatable.",
    ),
]
DataRoot = Annotated[
    Path | None, option(INPUT, "--data", "DIR", "Root of the data paths. [default: ./data]")
]
OutFolder = Annotated[
    Path | None, option(OUTPUT, "--out", "DIR", "Folder for results. [default: results/CONFIG]")
]
Jobs = Annotated[
    int | None, option(RUNNING, "--jobs -j", "N", "How many cores to use. [default: all]", min=1)
]
Scheduler = Annotated[
    str | None,
    option(RUNNING, "--scheduler", "ADDRESS", "Run on this Dask cluster (the dask extra)."),
]
Plugins = Annotated[
    Texts,
    option(
        RUNNING,
        "--plugin",
        "FILE",
        "A Python file or module that registers components. Repeatable.",
    ),
]
TextColumn = Annotated[
    Texts,
    option(
        READING,
        "--text-column",
        "NAME",
        "The column of the text. Repeat it to join a title and a body.",
    ),
]
RatingColumn = Annotated[
    str | None, option(READING, "--rating-column", "NAME", "The column of the rating or label.")
]
CategoryColumn = Annotated[
    str | None, option(READING, "--category-column", "NAME", "The column of the category.")
]
Scale = Annotated[
    str | None, option(READING, "--scale", "WORST-BEST", "The rating scale, such as 1-10.")
]
Encoding = Annotated[
    str | None,
    option(READING, "--encoding", "NAME", "For input that is not Unicode or Windows-1252."),
]
Format = Annotated[
    str | None, option(READING, "--format", "NAME", "csv, tsv, jsonl, json, parquet, xlsx or text.")
]

Opener = Callable[..., "Workspace"]
"""Takes a config, the user's reviews, and further flags by section."""


def opener(
    data: DataRoot = None,
    text_column: TextColumn = None,
    rating_column: RatingColumn = None,
    category_column: CategoryColumn = None,
    scale: Scale = None,
    encoding: Encoding = None,
    format: Format = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    plugin: Plugins = None,
) -> Opener:
    reading = {
        "text_column": text_column[0]
        if text_column and len(text_column) == 1
        else text_column or None,
        "rating_column": rating_column,
        "category_column": category_column,
        "scale": scale,
        "encoding": encoding,
        "format": format,
    }

    def open_workspace(config: str, reviews: Texts, **flags: dict[str, Any]) -> "Workspace":
        from negbench.runs.workspace import Workspace
        from negbench.runtime.workers import Workers

        flags, workers = flags | {"input": reading}, Workers.of(jobs, scheduler)
        return Workspace.open(
            config, data, reviews=reviews, flags=flags, plugins=plugin, workers=workers
        )

    return open_workspace


def _config_and_reviews(
    config: ConfigName = "demo", reviews: ReviewPaths = None
) -> tuple[str, Texts]:
    return config, reviews


@supplies("named", _config_and_reviews)
@supplies("open_workspace", opener)
def study(named: tuple[str, Texts], open_workspace: Opener) -> "Workspace":
    """Open a config of the grid."""
    return open_workspace(*named).require_config_for("grid")


@supplies("named", _config_and_reviews)
@supplies("open_workspace", opener)
def jia_study(named: tuple[str, Texts], open_workspace: Opener) -> "Workspace":
    """Open a config of Jia et al.'s experiments."""
    config, reviews = named
    return open_workspace("jia-demo" if config == "demo" else config, reviews).require_config_for(
        "jia"
    )


def load_plugins(plugins: Texts) -> None:
    from negbench.components.registry import load_plugin

    for plugin in plugins or ():
        load_plugin(plugin)
