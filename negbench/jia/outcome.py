"""What an experiment leaves in its folder, and how a rerun differs from that."""

import csv
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from negbench.errors import NegbenchError
from negbench.report.document import Document, Section
from negbench.report.latex import render_latex
from negbench.report.markdown import render_markdown
from negbench.results.drift import FEW_REVIEWS, TOLERANCE, drifted_inputs
from negbench.results.folder import replace_files
from negbench.results.store import csv_bytes
from negbench.runtime.cache import digest_of
from negbench.stats.rows import Row, figure

FORMAT = 1
RUNS = "runs"

_FORMAT_KEY = "negbench_jia_format"
_NAME_COLUMNS = ("test_set", "ranking", "scope", "classifier")
# These follow from the other columns, and magnify their smallest change.
_UNCHECKED_COLUMNS = ("improvement", "sct_gain_p", "dt_gain_p")


@dataclass(frozen=True)
class Outcome:
    experiment: str
    """"polarity" or "retrieval": the stem of its files' names."""
    manifest: dict[str, Any]
    rows: list[Row]
    sections: list[Section]
    files: dict[str, bytes] = field(default_factory=dict)
    runs: dict[str, bytes] = field(default_factory=dict)
    """TREC files, for the folder `runs`."""

    @property
    def document(self) -> Document:
        manifest = self.manifest
        signature = (
            f"config:{manifest['name']}|settings:{digest_of(manifest['config'])[:8]}"
            f"|data:{digest_of(sorted(manifest['inputs'].values()))[:8]}"
            f"|v:{manifest['versions']['negbench']}"
        )
        return Document(f"Jia, Yu and Meng: {self.experiment}", signature, self.sections)

    def save(self, folder: Path) -> None:
        """Replace this experiment's files, and only files that it wrote itself."""
        name = self.experiment
        files = self.files | {
            f"{name}.csv": csv_bytes(list(self.rows[0]), self.rows),
            f"{name}.md": render_markdown(self.document).encode(),
            f"{name}.tex": render_latex(self.document).encode(),
        }
        written = [*files, *(f"{RUNS}/{run}" for run in self.runs)]
        earlier = self._stored_manifest(folder).get("files", [])
        for file in written:
            if file not in earlier and (folder / file).exists():
                raise _not_ours(folder / file)
        stored = {_FORMAT_KEY: FORMAT, **self.manifest, "files": written}
        files[f"{name}-manifest.json"] = (json.dumps(stored, indent=2) + "\n").encode()
        replace_files(folder, files)
        if self.runs:
            outdated = [Path(file).name for file in earlier if Path(file).parent.name == RUNS]
            replace_files(folder / RUNS, self.runs, outdated)

    def drift(self, folder: Path) -> list[str]:
        """A line for each input, setting and figure that differs from the stored one."""
        if not (manifest := self._stored_manifest(folder)):
            raise NegbenchError(
                f"{folder} holds no {self.experiment} results. Run without --check."
            )
        lines = drifted_inputs(manifest, self.manifest)
        with (folder / f"{self.experiment}.csv").open(encoding="utf-8-sig", newline="") as file:
            stored = {_name(row): row for row in csv.DictReader(file)}
        fresh = {_name(row): row for row in self.rows}
        for name in stored | fresh:
            if name not in stored or name not in fresh:
                lines.append(
                    f"{name}: only in the {'rerun' if name in fresh else 'stored results'}"
                )
            elif moves := _moves(stored[name], fresh[name]):
                lines.append(f"{name}: {', '.join(moves)}")
        return lines

    def _stored_manifest(self, folder: Path) -> dict[str, Any]:
        if folder.is_file():
            raise NegbenchError(f"{folder} is a file. Give --out a folder.")
        path = folder / f"{self.experiment}-manifest.json"
        if not path.exists():
            return {}
        try:
            manifest = json.loads(path.read_bytes())
            ours = manifest[_FORMAT_KEY] == FORMAT and {"config", "inputs"} <= set(manifest)
        except (ValueError, KeyError, TypeError):
            ours = False
        if not ours:
            raise _not_ours(path)
        return manifest


def _not_ours(path: Path) -> NegbenchError:
    return NegbenchError(
        f"{path} was not written by this version of negbench. Move it, or choose another --out."
    )


def _name(row: Row) -> str:
    return " ".join(str(row[column]) for column in _NAME_COLUMNS if column in row)


def _moves(stored: dict[str, str], fresh: Row) -> list[str]:
    """Another CPU may change the odd parse, and so the class of a unit or two."""
    tolerance = TOLERANCE + (FEW_REVIEWS / fresh["n"] if "n" in fresh else 0)
    moves = []
    for column in (c for c in fresh if c not in _NAME_COLUMNS + _UNCHECKED_COLUMNS):
        try:
            was = float(stored.get(column) or "nan")
        except ValueError:
            was = math.nan
        now = fresh[column]
        if abs(was - now) > tolerance or math.isnan(was) != math.isnan(now):
            moves.append(f"{column} {figure(was, 4)} -> {figure(now, 4)}")
    return moves
