"""Reading a TOML config and laying flags over it, with errors that give the file and the line."""

import re
import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import JsonValue, ValidationError

from negbench.errors import NegbenchError, unknown_name
from negbench.runs.config import JIA_KEYS, Config, Settings
from negbench.runtime.files import bundled_folder

FORMAT = 1

Flags = dict[str, dict[str, JsonValue]]
"""Keys that the command line or a function's arguments set, by section."""
Location = tuple[str | int, ...]


def builtin_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled_folder("configs").glob("*.toml"))}


def find_config(name: str | Path, folder: Path = Path()) -> Path:
    if str(name) in builtin_configs():
        return builtin_configs()[str(name)]
    if (folder / name).is_file():
        return folder / name
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise NegbenchError(f"There is no config file {folder / name}. `negbench init` writes one.")
    raise unknown_name("config", str(name), builtin_configs())


def load_config(file: Path, flags: Flags | None = None) -> Config:
    """Read and validate a config, with the keys of `flags` in place of its own."""
    content = _overlaid(_read_toml(file), flags or {})
    try:
        config = Config.model_validate(content)
    except ValidationError as invalid:
        location, message = _explain(invalid.errors())
        raise config_error(file, flags or {}, location, message) from None
    for key in content:
        if config.experiment and key not in JIA_KEYS:
            raise config_error(file, {}, (key,), f"Jia et al.'s experiments do not read '{key}'.")
        if not config.experiment and key in ("polarity", "retrieval"):
            raise config_error(file, {}, (key,), f'[{key}] needs the line experiment = "jia".')
    if config.experiment and config.lexicon.learn:
        message = "Jia et al.'s experiments learn no lexicon. Learn one with `negbench lexicon`."
        raise config_error(file, {}, ("lexicon", "learn"), f"{message} Then name it in `sources`.")
    return config


def config_error(file: Path, flags: Flags, location: Location, message: str) -> NegbenchError:
    """Return an error that names the line of a key, unless a flag set that key."""
    if len(location) > 1 and location[1] in flags.get(str(location[0]), {}):
        return NegbenchError(message)
    text = re.sub(r"(?m)^\s*?#.*$", lambda m: "\n" * m[0].count("\n"), file.read_text("utf-8-sig"))
    position = None
    for key in location:
        word = re.compile(rf"(?<![\w-]){re.escape(str(key))}[\"']?\s*[=.\],]")
        if isinstance(key, str) and (found := word.search(text, position or 0)):
            position = found.start()
    line = "" if position is None else f", line {text.count(chr(10), 0, position) + 1}"
    return NegbenchError(f"{file}{line}: {message}")


def _read_toml(file: Path, within: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Return a config's keys, laid over those of the config that it `extends`."""
    if file.resolve() in within:
        raise config_error(file, {}, ("extends",), "The config extends itself.")
    try:
        content = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        hint = "" if file.suffix == ".toml" else " To study a file of reviews, use --reviews."
        raise NegbenchError(f"{file} is not a TOML config in UTF-8: {error}.{hint}") from None
    if content.pop("format", FORMAT) != FORMAT:
        message = f"This negbench reads format {FORMAT}. Upgrade it."
        raise config_error(file, {}, ("format",), message)
    if "extends" not in content:
        return content
    base = find_config(str(content.pop("extends")), file.parent)
    return _overlaid(_read_toml(base, (*within, file.resolve())), content)


def _overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A table in `changes` replaces only the keys that it gives."""
    return base | {
        key: base[key] | value
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


def _explain(errors: list[Any]) -> tuple[Location, str]:
    # A mistyped key also leaves the right one missing, so it is the better thing to report.
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    location = error["loc"]
    if error["type"] == "extra_forbidden":
        return location, str(unknown_name("key", location[-1], _section_at(location).model_fields))
    if error["type"] == "literal_error" and len(errors) == 1:
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        kind = f"value of '{location[-1]}':"
        return location, str(unknown_name(kind, str(error["input"]), choices))
    same = [e["msg"] for e in errors if e["input"] is error["input"]]
    causes = ", or ".join(dict.fromkeys(m.removeprefix("Value error, ") for m in same))
    keys = location if len(same) == 1 else location[:-1]
    return location, f"{'.'.join(map(str, keys)) or 'config'}: {causes.rstrip('.')}."


def _section_at(location: Location) -> type[Settings]:
    schema: type[Settings] = Config
    for key in location[:-1]:
        if key in schema.model_fields:
            pending = [schema.model_fields[str(key)].annotation]
            while pending:
                annotation = pending.pop()
                if isinstance(annotation, type) and issubclass(annotation, Settings):
                    schema = annotation
                pending.extend(get_args(annotation))
    return schema
