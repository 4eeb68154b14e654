"""The command line. Only this package prints or exits.

Command modules import nothing heavy at the top, so that `--help` is instant.
"""

import sys
from importlib import import_module

import typer

from negbench.cli.command import Command, help_of
from negbench.cli.console import (
    escape_what_cannot_be_encoded,
    fail,
    start_logging,
    stopping_cleanly,
)
from negbench.errors import NegbenchError
from negbench.version import __version__

# Command name, and the module of this package that holds the function `<name>_command`.
COMMANDS = {
    "score": "scoring",
    "explain": "scoring",
    "mark": "scoring",
    "evaluate": "grid",
    "grid": "grid",
    "lexicon": "stages",
    "count": "stages",
    "fit": "stages",
    "sample": "stages",
    "report": "report",
    "check": "report",
    "scopes": "scope_studies",
    "polarity": "scope_studies",
    "retrieve": "scope_studies",
    "fetch": "catalogue",
    "list": "catalogue",
    "init": "catalogue",
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"negbench {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Negation in sentiment analysis: score text, and run the experiments behind the scorer."""
    from negbench.runtime.workers import tune_for_a_command

    tune_for_a_command()
    start_logging()


for _name, _module in COMMANDS.items():
    _function = getattr(import_module(f"{__name__}.{_module}"), f"{_name}_command")
    app.command(_name, cls=Command, **help_of(_function))(_function)


def main() -> None:
    escape_what_cannot_be_encoded()
    try:
        with stopping_cleanly():
            app(prog_name="negbench")
    except NegbenchError as error:
        fail(str(error))
        sys.exit(1)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        fail(f"{error.strerror or error}{place}")
        sys.exit(1)
    except Exception as error:
        from negbench.components.registry import plugin_fault

        if not (fault := plugin_fault(error)):
            raise
        fail(fault)
        sys.exit(1)
