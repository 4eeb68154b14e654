"""From what a user types (files, folders, globs, `-`) to a list of files."""

import atexit
import glob
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path, PurePath

from negbench.errors import NegbenchError

log = logging.getLogger(__name__)

STANDARD_INPUT = Path("-")
PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zip"}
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
_KNOWN_SUFFIXES = PACKED_SUFFIXES | set(FORMAT_OF_SUFFIX)
_NOTES = {"readme", "license", "licence", "citation", "changelog", "manifest"}


def find_files(patterns: Sequence[str | Path]) -> list[Path]:
    """Every file named, in the order given and sorted within a folder or glob, each once."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        for path in _expand(Path(pattern).expanduser()):
            found.setdefault(path.resolve(), path)
    return list(found.values())


def rereadable(files: Sequence[Path]) -> list[Path]:
    """The files, with each pipe copied to a scratch file, for work that reads them twice."""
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
    return [found for found in paths if not found.is_dir()] or [
        file for folder in paths for file in _folder_files(folder)
    ]


def _folder_files(folder: Path) -> list[Path]:
    names = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    return [folder / name for name in data_files(names, str(folder))]


def data_files(names: Sequence[str], holder: str) -> list[str]:
    """Those of a folder's or an archive's files that hold rows."""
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
    """The format that a name's suffix claims, looking past `.gz` and the like."""
    path = PurePath(name.lower())
    return FORMAT_OF_SUFFIX.get(
        PurePath(path.stem).suffix if path.suffix in PACKED_SUFFIXES else path.suffix
    )


def stem_of(name: str) -> str:
    """`books` for `reviews/books.jsonl.gz`."""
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
