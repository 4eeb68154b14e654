"""`negbench fetch`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from negbench.cli.console import printable
from negbench.cli.options import DataRoot
from negbench.errors import NegbenchError, unknown_name

if TYPE_CHECKING:
    from negbench.io.catalogue import Entry


def fetch_command(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME|CONFIG...", help="Data sets or configs (negbench list)."),
    ],
    data: DataRoot = None,
    force: Annotated[
        bool, typer.Option("--force", help="Fetch again, and replace the files that are there.")
    ] = False,
) -> None:
    """Download lexicons and corpora from their publishers."""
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
    from negbench.study.settings import builtin_configs, find_config, read_settings

    builtin = name in builtin_configs()
    if not builtin and name.partition(":")[0] in entries():
        return [find_entry(name)], Path("data")
    if not (builtin or Path(name).suffix or Path(name).is_file()):
        raise unknown_name("data set or config", name, {**entries(), **builtin_configs()})
    file = find_config(name)
    needs = read_settings(file).get("fetch", [])
    if not isinstance(needs, list):
        raise NegbenchError(f'{file}: `fetch` must be a list, as in fetch = ["nrc"].')
    return [find_entry(str(need)) for need in needs], Path("data") if builtin else file.parent
