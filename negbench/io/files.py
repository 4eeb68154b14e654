"""What a user asks to have read: files, folders, globs or `-`, and the options for them."""

import atexit
import glob
import json
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from negbench.errors import NegbenchError

log = logging.getLogger(__name__)

STANDARD_INPUT = Path("-")
COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz", ".zip"}
FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".txt": "text",
}
_KNOWN_SUFFIXES = COMPRESSED_SUFFIXES | set(FORMAT_OF_SUFFIX)
_NOTES = {"readme", "license", "licence", "citation", "changelog", "manifest"}
# The first columns of a lexicon and of counts, as we write them in CSV and TSV.
_OWN_HEADER = re.compile(rb"term([,\t])(score\1negated\1source|frequency\1dispersion)\b")


@dataclass(frozen=True)
class ReadOptions:
    """What a user can say about a file where it does not speak for itself."""

    # Several names are joined into one text, such as a title and a body.
    text_column: str | tuple[str, ...] | None = None
    rating_column: str | None = None
    category_column: str | None = None
    scale: str | None = None
    encoding: str | None = None
    format: str | None = None
    # Whether "not-negative" and "not-positive" count as labels: see `Reviews.or_neutral`.
    or_neutral: bool = False

    @property
    def text_columns(self) -> tuple[str, ...]:
        given = self.text_column
        return (given,) if isinstance(given, str) else tuple(given or ())


def find_files(patterns: Sequence[str | Path]) -> list[Path]:
    """Return every file named, once: in the order given, sorted within a folder or glob."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        for path in _expand(Path(pattern).expanduser()):
            found.setdefault(path.resolve(), path)
    return list(found.values())


def rereadable(files: Sequence[Path]) -> list[Path]:
    """Return the files, with each pipe copied to a scratch file, for work that reads them twice."""
    return [path if path != STANDARD_INPUT and path.is_file() else _copied(path) for path in files]


def _copied(pipe: Path) -> Path:
    folder = tempfile.mkdtemp(prefix="negbench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder, "standard-input" if pipe == STANDARD_INPUT else pipe.name)
    source = nullcontext(sys.stdin.buffer) if pipe == STANDARD_INPUT else pipe.open("rb")
    with source as content, copy.open("wb") as sink:
        shutil.copyfileobj(content, sink)
    return copy


def _expand(path: Path) -> list[Path]:
    if path == STANDARD_INPUT:
        return [path]
    if path.is_dir():
        return _folder_files(path)
    if path.exists():
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (may be absolute)
    if not matches:
        raise NegbenchError(f"No file or folder matches '{path}'. Check the path.")
    paths = [Path(match) for match in matches]
    if files := [found for found in paths if not found.is_dir()]:
        return _without_own_output(files) or files
    return [file for folder in paths for file in _folder_files(folder)]


def _folder_files(folder: Path) -> list[Path]:
    names = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    files = [folder / name for name in data_files(names, str(folder))]
    # A folder of nothing but our own output, such as test sets, was named on purpose.
    found = _without_own_output(files) or [
        file for file in files if file.parent == folder and not _is_stored(file)
    ]
    if not found:
        raise NegbenchError(f"{folder} holds no review files but negbench's own output.")
    return found


def _without_own_output(files: list[Path]) -> list[Path]:
    folders = {parent for file in files for parent in file.parents[:2]}
    own = {path for folder in folders for path in _listed_in_manifests(folder)}
    kept = [file for file in files if file not in own and not _is_stored(file)]
    if kept and len(kept) < len(files):
        log.info("Passed over %d file(s) of negbench's own output.", len(files) - len(kept))
    return kept


def _listed_in_manifests(folder: Path) -> list[Path]:
    """Return the files that our manifests in this folder claim. The user's may lie beside them."""
    listed: list[Path] = []
    for path in [*folder.glob("*manifest.json"), *folder.glob("report-files.json")]:
        manifest = _small_json(path)
        if "files" in manifest and _is_stored(path):
            listed += [folder / str(name) for name in manifest["files"]]
        elif "negbench_results_format" in manifest:
            listed += [folder / "scores.csv", folder / "predictions.parquet"]
        elif _is_stored(path):
            listed += folder.iterdir()
    return listed


def _is_stored(path: Path) -> bool:
    """Say whether the file is one of our manifests, lexicons, counts, weights or predictions."""
    if path.suffix == ".json":
        keys = set(_small_json(path))
        return bool(keys & {"negbench_results_format", "negbench_jia_format"}) or (
            "format" in keys and bool(keys & {"signature", "files", "equations"})
        )
    with suppress(OSError, ValueError):
        if path.suffix == ".parquet":
            import pyarrow.parquet as pq

            return b"negbench" in (pq.read_schema(path).metadata or {})
        if path.suffix in (".csv", ".tsv") and path.is_file():
            with path.open("rb") as file:
                return bool(_OWN_HEADER.match(file.read(64)))
    return False


def _small_json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size < 1 << 22:
            return value if isinstance(value := json.loads(path.read_bytes()), dict) else {}
    return {}


def data_files(names: Sequence[str], holder: str) -> list[str]:
    """Return those of a folder's or an archive's files that hold rows."""
    visible = sorted(name for name in names if not any(map(_is_hidden, PurePath(name).parts)))
    wanted = [name for name in visible if _holds_rows(PurePath(name))]
    if not wanted:
        raise NegbenchError(
            f"{holder} holds no review files ({', '.join(sorted(_KNOWN_SUFFIXES))})."
        )
    if others := sorted(set(visible) - set(wanted)):
        log.info("%s: passed over %d other file(s), such as %s.", holder, len(others), others[0])
    return wanted


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _holds_rows(path: PurePath) -> bool:
    return path.suffix.lower() in _KNOWN_SUFFIXES and path.stem.lower() not in _NOTES


def format_of(name: str) -> str | None:
    """Return the format that a name's suffix claims, looking past `.gz` and the like."""
    path = PurePath(name.lower())
    return FORMAT_OF_SUFFIX.get(
        PurePath(path.stem).suffix if path.suffix in COMPRESSED_SUFFIXES else path.suffix
    )


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def stem_of(name: str) -> str:
    """Return `books` for `reviews/books.jsonl.gz`."""
    path = PurePath(name)
    while path.suffix.lower() in _KNOWN_SUFFIXES:
        path = path.with_suffix("")
    return path.name


def refuse_overwrite(output: Path, inputs: Sequence[Path]) -> None:
    if output.is_dir():
        raise NegbenchError(f"The output '{output}' is a folder. Name a file.")
    for path in inputs if output.is_file() else ():
        if os.path.samestat(output.stat(), os.fstat(0) if path == STANDARD_INPUT else path.stat()):
            raise NegbenchError(
                f"The output '{output}' is also an input, and would be lost. Name another file."
            )
