"""What every command does alike: grouped help with an example, and shared groups of options."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable
from typing import Any

from typer.core import TyperCommand

from negbench.errors import NegbenchError

Function = Callable[..., Any]

_EXAMPLES = "\n\nExamples:\n"


class Command(TyperCommand):
    """Its help is plain text, since rich's would triple the time of `--help`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Arguments": []}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Other options"
            if record := parameter.get_help_record(ctx):
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(
                    record
                )
        for title in sorted(filter(groups.get, groups), key="Other options".__eq__):
            with formatter.section(title):
                formatter.write_dl(groups[title], col_max=24)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        formatter.write(f"\nExamples:\n{self.epilog}\n")

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args(args=list(args))[2])
        for option, times in given.items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise NegbenchError(
                    f"{option.opts[0]} takes one value, but is given {times} times."
                )
        return super().parse_args(ctx, args)


def help_of(function: Function) -> dict[str, Any]:
    """Split a command's docstring into its description and its examples."""
    description, _, examples = (inspect.getdoc(function) or "").partition(_EXAMPLES)
    return {"help": description, "epilog": examples}


def supplies(name: str, build: Function) -> Callable[[Function], Function]:
    """The command takes `build`'s options in place of its parameter `name`, and gets its result."""
    group = inspect.signature(build).parameters

    def decorate(command: Function) -> Function:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            built = build(**{key: given.pop(key) for key in group})
            return command(**given, **{name: built})

        own = inspect.signature(command).parameters.values()
        merged = [p for one in own for p in (group.values() if one.name == name else [one])]
        merged = [p.replace(kind=p.KEYWORD_ONLY) for p in merged]
        run.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in merged}
        return run

    return decorate
