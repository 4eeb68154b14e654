"""An experiment's results, and saving them without overwriting a user's own or edited files."""

import csv
import io
import json
import logging
import math
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import xxhash
from pydantic import ValidationError

from negbench.errors import NegbenchError
from negbench.io.encoding import delimited_lines
from negbench.runs.manifest import REMEDY, Manifest, manifest_name, read_manifest
from negbench.runtime.columns import from_strings
from negbench.stats.predictions import PREDICTIONS_FILE, Predictions, read_predictions
from negbench.stats.records import STORED_RECORDS, AnyRecord, Record, Score

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Result:
    """An experiment's manifest and the content of its result files."""

    manifest: Manifest
    files: dict[str, bytes]
    folder: Path = Path()
    """Where it was read from, for messages."""
    _rows: dict[type[Record], Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(
        cls, manifest: Manifest, rows: Iterable[Record], files: Mapping[str, bytes] | None = None
    ) -> "Result":
        """Build a result from records, writing one CSV file for each type of record."""
        tables: dict[type[Record], list[Record]] = {}
        for row in rows:
            tables.setdefault(type(row), []).append(row)
        written = {
            kind.FILE: csv_bytes([row.as_line() for row in found]) for kind, found in tables.items()
        }
        return cls(manifest, written | dict(files or {}), _rows=tables)

    @classmethod
    def load(cls, manifest_path: Path) -> "Result":
        manifest, folder = read_manifest(manifest_path), manifest_path.parent
        present = (name for name in manifest.files if (folder / name).is_file())
        return cls(manifest, {name: (folder / name).read_bytes() for name in present}, folder)

    def with_files(self, files: Mapping[str, bytes]) -> "Result":
        return replace(self, files=self.files | dict(files))

    def rows(self, kind: type[AnyRecord]) -> list[AnyRecord]:
        """Return the rows of one of the result's tables; none if it has no such table."""
        if kind not in self._rows:
            self._rows[kind] = _read_csv(kind, self._content(kind.FILE), self.folder / kind.FILE)
        return self._rows[kind]

    def frame(self, kind: type[Record]) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([row.as_line() for row in self.rows(kind)])

    @cached_property
    def predictions(self) -> dict[str, Predictions]:
        """Each system's stored answers, by test set. An empty set has none."""
        if not (content := self._content(PREDICTIONS_FILE)):
            return {}
        names = dict.fromkeys(row.name for row in self.rows(Score) if not row.name.is_constant)
        try:
            return read_predictions(content, list(names))
        except (pa.ArrowException, KeyError):
            path = self.folder / PREDICTIONS_FILE
            raise NegbenchError(f"{path} is damaged, or is not of these scores. {REMEDY}") from None

    def _content(self, name: str) -> bytes:
        if name in self.manifest.files and name not in self.files:
            raise NegbenchError(f"{self.folder / name} is missing. {REMEDY}")
        return self.files.get(name, b"")

    def save(self, folder: Path) -> None:
        """Write the result files and the manifest to a folder, replacing an earlier run's."""
        digests = {name: _digest(content) for name, content in self.files.items()}
        manifest = self.manifest.model_copy(update={"files": digests})
        files = self.files | {manifest_name(manifest.experiment): manifest.to_json()}
        changed = [name for name in files if not _is_unchanged(folder / name, _digest(files[name]))]
        if not changed:
            return
        earlier = check_destination(folder, manifest.experiment, changed)
        for name, digest in earlier.items():
            if digest and (folder / name).is_file() and not _is_unchanged(folder / name, digest):
                _set_aside(folder / name)
        replace_files(folder, files, earlier)
        if manifest.experiment != "sample" and (folder / "report.md").exists():
            log.warning(
                "The report in %s is of earlier results. Run `negbench report` again.", folder
            )


def _digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def _is_unchanged(path: Path, digest: str | None) -> bool:
    """Whether a file matches a digest, ignoring git's conversion of line endings."""
    if not path.is_file():
        return False
    content = path.read_bytes()
    return digest in (_digest(content), _digest(content.replace(b"\r\n", b"\n")))


def _set_aside(path: Path) -> None:
    """Rename an edited file that is about to be replaced."""
    names = (path.with_name(f"outdated-{number}-{path.name}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    log.warning("%s was not as negbench left it, so it is kept as %s.", path, kept.name)


def replace_files(folder: Path, files: dict[str, bytes], remove: Iterable[str] = ()) -> None:
    """Write `files` and delete `remove`, all or nothing.

    The last of `files` (the manifest) is removed first and written last. So if the process is
    killed midway, no manifest describes a mix of old and new files.
    """
    for name in files:
        if (folder / name).is_dir():
            raise NegbenchError(f"{folder / name} is a folder. Move it, or choose another --out.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as scratch:
        old = (folder / name for name in dict.fromkeys([*reversed(files), *remove]))
        moves = [(path, Path(scratch, f"old-{i}")) for i, path in enumerate(old) if path.exists()]
        for index, (name, content) in enumerate(files.items()):
            (new := Path(scratch, f"new-{index}")).write_bytes(content)
            moves.append((new, folder / name))
        try:
            for source, target in moves:
                source.replace(target)
        except BaseException:
            for source, target in reversed(moves):
                if target.exists() and not source.exists():
                    target.replace(source)
            raise


def check_destination(folder: Path, experiment: str, names: Iterable[str]) -> dict[str, str]:
    """Raise an error if saving the files `names` would overwrite one that negbench did not write.

    Return the digest of each file in the folder's earlier manifest, by name.
    """
    if folder.exists() and not folder.is_dir():
        raise NegbenchError(f"{folder} is a file. Give --out a folder.")
    manifest = folder / manifest_name(experiment)
    try:
        earlier = read_manifest(manifest).files if manifest.is_file() else {}
    except NegbenchError:
        raise _not_ours(manifest) from None
    for name in (name for name in names if name != manifest.name):
        path = folder / name
        if path.is_file() and not (name in earlier and _is_ours(path, earlier[name])):
            raise _not_ours(path)
    return earlier


def _is_ours(path: Path, digest: str) -> bool:
    """Whether a file that an earlier manifest lists may be overwritten as negbench's own.

    A standard result table is judged by its header alone. Any other file must match `digest`, and
    is accepted unchecked if `digest` is empty.
    """
    for kind in STORED_RECORDS:
        if path.name == kind.FILE:
            return ",".join(list(kind.model_fields)[:3]).encode() in path.read_bytes()[:80]
    return _is_unchanged(path, digest) if digest else True


def _not_ours(path: Path) -> NegbenchError:
    return NegbenchError(
        f"{path} was not written by negbench, or has been changed since, and would be "
        "overwritten. Move it, or choose another --out."
    )


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """Return rows as CSV, with NaN as an empty cell and spreadsheet formulas escaped."""

    def cell(value: Any) -> str:
        if isinstance(value, dict):
            return json.dumps(value)
        return "" if without_nan(value) is None else str(value)

    columns = [from_strings([name, *(cell(row[name]) for row in rows)]) for name in rows[0]]
    return delimited_lines(pa.table(columns, list(rows[0])), ",", escape=True).to_pybytes()


def without_nan(value: Any) -> Any:
    """Return a value with None for each undefined figure, since JSON has no NaN."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _read_csv(kind: type[AnyRecord], content: bytes, path: Path) -> list[AnyRecord]:
    def text(cell: str) -> str:
        return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell

    lines = io.StringIO(content.decode("utf-8-sig", "replace"), newline="")
    reader = csv.DictReader(lines, restval="")
    header = reader.fieldnames or kind.CHECKED
    if absent := [name for name in kind.CHECKED if name not in header]:
        raise NegbenchError(f"{path} has no '{absent[0]}'. {REMEDY}")
    try:
        return [
            kind.model_validate({column: text(cell) for column, cell in cells.items() if column})
            for cells in reader
            if any(cells.values())
        ]
    except ValidationError as invalid:
        error = invalid.errors()[0]
        column = [key for key in error["loc"] if isinstance(key, str)][-1]
        missing = error["type"] == "missing"
        cause = f"no '{column}'" if missing else f"{column} is {error['input']!r}, not a number"
        raise NegbenchError(f"{path}, line {reader.line_num}: {cause}. {REMEDY}") from None
