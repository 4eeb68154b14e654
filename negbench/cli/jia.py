"""What `polarity` and `retrieve` share: their options, and printing, saving or checking results."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from negbench.cli import options
from negbench.cli.console import console, printable
from negbench.cli.shared import load_plugins, read_options, supplies
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from negbench.io.options import ReadOptions
    from negbench.jia.outcome import Outcome
    from negbench.jia.session import Session
    from negbench.report.document import Section, Table

log = logging.getLogger(__name__)

Check = Annotated[
    bool, typer.Option("--check", help="Compare with the stored results; non-zero on drift.")
]


@supplies("how", read_options)
def open_session(
    how: "ReadOptions",
    config: options.ConfigName = "demo",
    reviews: options.ReviewPaths = None,
    data: options.DataRoot = None,
    jobs: options.Jobs = None,
    plugin: options.Plugins = None,
) -> "Session":
    from negbench.jia.session import Session

    load_plugins(plugin)
    return Session.open(config, data, reviews or (), jobs, how)


def finish(outcome: "Outcome", folder: Path, check: bool) -> None:
    if not check:
        outcome.save(folder)
        print_sections(outcome.sections)
        print(printable(f"Signature: {outcome.document.signature}"))
        log.info("Wrote %s.", folder / f"{outcome.experiment}.*")
    elif drift := outcome.drift(folder):
        print(printable("\n".join(drift)))
        raise NegbenchError(
            f"The rerun differs from {folder}. If that is intended, run again without --check."
        )
    else:
        print(printable(f"The {outcome.experiment} results in {folder} are reproduced."))


def print_sections(sections: list["Section"]) -> None:
    from negbench.report.document import Table

    for section in sections:
        console().print(printable(section.title), style="bold")
        for block in section.blocks:
            if isinstance(block, Table):
                _print_table(block)
            else:
                console().print(printable(f"{block}\n"))


def _print_table(table: "Table") -> None:
    """Figures are never wrapped or cut, however narrow the terminal."""
    console().print(printable(table.caption))
    lines = [list(map(printable, line)) for line in (table.headers, *table.cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    gap = "  " if sum(widths) + 2 * len(widths) <= console().width else " "
    for line in lines:
        padded = (
            cell.ljust(width) if place < table.labels else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print(gap.join(padded))
    print()
