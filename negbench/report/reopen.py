"""Going back from stored results to the study that wrote them."""

from pathlib import Path
from typing import Any

from negbench.errors import NegbenchError
from negbench.io.files import STANDARD_INPUT
from negbench.io.options import ReadOptions
from negbench.results.drift import changed_settings
from negbench.runtime.workers import Workers
from negbench.study.config import StudyConfig
from negbench.study.settings import load_config
from negbench.study.study import Study


def reopen(
    manifest: dict[str, Any], config: str | None, data: Path | None, jobs: int | None
) -> Study:
    """With the config that the manifest names, unless the user names one."""
    if str(STANDARD_INPUT) in (manifest["reviews"] or ()):
        raise NegbenchError("The reviews came from standard input. Run the grid on a file.")
    loaded = load_config(config or manifest["config_source"], StudyConfig, data)
    if loaded.settings.plugins and not config:
        # Results may come from anyone, so their manifest alone must not make us run code.
        raise NegbenchError(
            f"{loaded.source} loads plug-ins. If you trust it, name it: "
            "`report --config FILE`, or `check FILE`."
        )
    reading = ReadOptions(**manifest["config"]["input"])
    study = Study(loaded, manifest["reviews"], reading, Workers.of(jobs, None))
    for section, values in manifest["flags"].items():
        study.override(section, **values)
    return study


def require_unchanged(study: Study, manifest: dict[str, Any]) -> None:
    """The settings, and every file that the study has read so far, are those of the results."""
    # Flags may have set these two sections, and a report takes both from the results.
    stored = {section: manifest["config"][section] for section in ("input", "grid")}
    settings = study.settings.model_dump(mode="json") | stored
    changes = changed_settings(manifest["config"], settings) + [
        f"input {name}"
        for name, digest in study.inputs.items()
        if manifest["inputs"].get(name, digest) != digest
    ]
    if changes:
        raise NegbenchError(f"Changed since the results were written: {'; '.join(changes)}.")
