"""Groups of options that become one argument of a command, so that each group is declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from negbench.cli import options, reading

if TYPE_CHECKING:
    from negbench.io.options import ReadOptions
    from negbench.study.study import Study

Command = Callable[..., Any]


def supplies(name: str, build: Command) -> Callable[[Command], Command]:
    """The command takes `build`'s options in place of its parameter `name`, and gets its result."""
    group = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            built = build(**{key: given.pop(key) for key in group})
            return command(**given, **{name: built})

        own = [p for key, p in inspect.signature(command).parameters.items() if key != name]
        merged = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *group.values())]
        run.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in merged}
        return run

    return decorate


def read_options(
    text_column: reading.TextColumn = None,
    rating_column: reading.RatingColumn = None,
    category_column: reading.CategoryColumn = None,
    scale: reading.Scale = None,
    encoding: reading.Encoding = None,
    format: reading.Format = None,
) -> "ReadOptions":
    from negbench.io.options import ReadOptions

    return ReadOptions(text_column, rating_column, category_column, scale, encoding, format)


def load_plugins(plugins: list[str] | None) -> None:
    from negbench.components.registry import load_plugin

    for plugin in plugins or ():
        load_plugin(plugin)


@supplies("how", read_options)
def open_study(
    how: "ReadOptions",
    config: options.ConfigName = "demo",
    reviews: options.ReviewPaths = None,
    data: options.DataRoot = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    plugin: options.Plugins = None,
) -> "Study":
    from negbench.study.study import Study

    load_plugins(plugin)
    return Study.open(config, data, reviews, jobs, reading=how, scheduler=scheduler)
