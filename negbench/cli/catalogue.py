"""`negbench list`, `negbench init` and `negbench fetch`."""

import dataclasses
import inspect
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from negbench.cli import options
from negbench.cli.console import printable, show
from negbench.cli.options import OUTPUT, option
from negbench.errors import NegbenchError, unknown_name

log = logging.getLogger(__name__)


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
    """Show the components, configs and data, with what is missing.

    Examples:
      negbench list --data data
    """
    from negbench.components import registry
    from negbench.experiments.lexicons import SHIPPED_SOURCE
    from negbench.io.catalogue import entries, find_entry
    from negbench.lexicon.sources import SOURCES
    from negbench.report.document import Table
    from negbench.runs.config import Config, builtin_configs, load_config
    from negbench.scoring.peers import PEERS

    options.load_plugins(plugin)
    root = data or Path("data")
    sections: dict[str, dict[str, str]] = {
        f"{kind.title()}s": {
            n: _describe(registry.component_class(kind, n)) for n in registry.names(kind)
        }
        for kind in registry.KINDS
    }
    shipped = [name for name, source in SOURCES.items() if not source.files]
    fetched = [name for name in SOURCES if name not in shipped]

    def status(config: Config) -> str:
        missing = [name for name in config.fetch if find_entry(name).status(root) != "present"]
        return f"{config.description} " + (
            f"Missing data: {', '.join(missing)}." if missing else "Ready."
        )

    sections |= {
        "Peers": PEERS,
        "Lexicons": {
            "installed": ", ".join([SHIPPED_SOURCE, *shipped]),
            "from data": ", ".join(fetched),
        },
        "Configs": {name: status(load_config(file)) for name, file in builtin_configs().items()},
        f"Data in {root} (negbench fetch NAME)": {
            n: f"{e.status(root)}: {e.description}" for n, e in entries().items()
        },
    }
    show(
        [
            Table(title, ["", ""], list(map(list, rows.items())), labels=2)
            for title, rows in sections.items()
        ]
    )


def init_command(
    file: Annotated[Path, typer.Argument(help="The config to write.")] = Path("study.toml"),
) -> None:
    """Write a commented config to start from.

    Examples:
      negbench init study.toml
    """
    from negbench.runtime.files import package_file, write_text

    if file.exists():
        raise NegbenchError(f"{file} exists already. Name another file, or remove it.")
    write_text(file, package_file("template.toml").read_text(encoding="utf-8"))
    log.info("Wrote %s. Set `reviews` in it, then run: negbench grid %s", file, file)


if TYPE_CHECKING:
    from negbench.io.catalogue import Entry


def fetch_command(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME|CONFIG...", help="Data sets or configs (negbench list)."),
    ],
    data: options.DataRoot = None,
    force: Annotated[
        bool, option(OUTPUT, "--force", None, "Fetch again, and replace the files that are there.")
    ] = False,
) -> None:
    """Download lexicons and corpora from their publishers.

    Examples:
      negbench fetch hii
      negbench fetch sst amazon-2018:Software --data data
    """
    from negbench.io.fetch import fetch

    wanted: dict[Path, dict[str, Entry]] = {}
    for name in names:
        entries, root = _needs(name)
        wanted.setdefault(data or root, {}).update({entry.name: entry for entry in entries})
    for root, named in wanted.items():
        fetch(list(named.values()), root, force=force)
        for name in named:
            print(printable(f"{name}: ready in {root}"))
    if not any(wanted.values()):
        print("Nothing to fetch: no data is needed.")


def _needs(name: str) -> tuple[list["Entry"], Path]:
    """The entries that a name stands for, and the folder where its commands look for them."""
    from negbench.io.catalogue import entries, find_entry
    from negbench.runs.config import builtin_configs, find_config, load_config

    builtin = name in builtin_configs()
    if not builtin and name.partition(":")[0] in entries():
        return [find_entry(name)], Path("data")
    if not (builtin or Path(name).suffix or Path(name).is_file()):
        raise unknown_name("data set or config", name, {**entries(), **builtin_configs()})
    file = find_config(name)
    return list(map(find_entry, load_config(file).fetch)), Path("data") if builtin else file.parent
