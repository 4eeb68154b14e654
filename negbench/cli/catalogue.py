"""`negbench list` and `negbench init`."""

import dataclasses
import inspect
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from negbench.cli import options
from negbench.cli.console import console, printable
from negbench.cli.shared import load_plugins
from negbench.errors import NegbenchError

log = logging.getLogger(__name__)


def _print_section(title: str, rows: Iterable[tuple[str, str]]) -> None:
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", min_width=18, no_wrap=True)
    for name, description in rows:
        table.add_row(f"  {printable(name)}", printable(description))
    console().print(title, style="bold")
    console().print(table)
    console().print()


def _describe(component: type) -> str:
    summary = (inspect.getdoc(component) or "").partition("\n")[0]
    parameters = ", ".join(f"{f.name}={f.default}".lower() for f in dataclasses.fields(component))
    needs = ", ".join(getattr(component, "needs", ()))
    return (
        summary
        + (f" Needs: {needs}." if needs else "")
        + (f" [{parameters}]" if parameters else "")
    )


def list_command(data: options.DataRoot = None, plugin: options.Plugins = None) -> None:
    """Show the components, configs and data, with what is missing."""
    from negbench.components import registry
    from negbench.io.catalogue import entries, find_entry
    from negbench.lexicon.sources import SOURCES
    from negbench.scoring.peers import PEERS
    from negbench.study.resources import SHIPPED_SOURCE
    from negbench.study.settings import builtin_configs, read_settings

    load_plugins(plugin)
    root = data or Path("data")
    for kind in registry.KINDS:
        classes = {name: registry.component_class(kind, name) for name in registry.names(kind)}
        _print_section(f"{kind.title()}s", ((name, _describe(c)) for name, c in classes.items()))
    _print_section("Peers", PEERS.items())
    shipped = [name for name, source in SOURCES.items() if not source.files]
    fetched = [name for name in SOURCES if name not in shipped]
    _print_section(
        "Lexicons",
        [("installed", ", ".join([SHIPPED_SOURCE, *shipped])), ("from data", ", ".join(fetched))],
    )

    def status(settings: dict) -> str:
        missing = [
            name for name in settings.get("fetch", []) if find_entry(name).status(root) != "present"
        ]
        return f"Missing data: {', '.join(missing)}." if missing else "Ready."

    configs = {name: read_settings(file) for name, file in builtin_configs().items()}
    _print_section(
        "Configs", ((n, f"{s.get('description', '')} {status(s)}") for n, s in configs.items())
    )
    _print_section(
        f"Data in {root} (negbench fetch NAME)",
        ((name, f"{entry.status(root)}: {entry.description}") for name, entry in entries().items()),
    )


def init_command(
    file: Annotated[Path, typer.Argument(help="The config to write.")] = Path("study.toml"),
) -> None:
    """Write a commented config to start from."""
    from negbench.runtime.files import package_file, write_text

    if file.exists():
        raise NegbenchError(f"{file} exists already. Name another file, or remove it.")
    write_text(file, package_file("template.toml").read_text(encoding="utf-8"))
    log.info("Wrote %s. Set `reviews` in it, then run: negbench grid %s", file, file)
