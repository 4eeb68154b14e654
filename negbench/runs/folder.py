"""Replacing several files of a folder together, without losing one that a user wrote or edited."""

import json
import logging
import tempfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import xxhash

from negbench.errors import NegbenchError

log = logging.getLogger(__name__)

REPORT_LEDGER = "report-files.json"


def content_digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def is_unchanged(path: Path, digest: str | None) -> bool:
    """Whether a file is as it was written, but for the line ends that git may have converted."""
    content = path.read_bytes()
    return digest in (content_digest(content), content_digest(content.replace(b"\r\n", b"\n")))


def set_aside(path: Path) -> None:
    """Rename an edited file that is about to be replaced."""
    names = (path.with_name(f"outdated-{number}-{path.name}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    log.warning("%s was not as negbench left it, so it is kept as %s.", path, kept.name)


def replace_files(folder: Path, files: dict[str, bytes], remove: Iterable[str] = ()) -> None:
    """Write `files` and delete `remove`, all or nothing.

    The last of `files` leaves first and arrives last, so even a kill between two renames cannot
    leave a mix that holds it.
    """
    for name in files:
        if (folder / name).is_dir():
            raise NegbenchError(f"{folder / name} is a folder. Move it, or choose another --out.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as scratch:
        leaving = [n for n in dict.fromkeys([*reversed(files), *remove]) if (folder / n).exists()]
        moves = [(folder / name, Path(scratch, f"old-{i}")) for i, name in enumerate(leaving)]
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


def replace_report(folder: Path, files: dict[str, bytes]) -> None:
    """Write a report in place of the last one, with a ledger of what it consists of."""
    earlier = release_report(folder, also=files)
    digests = {name: content_digest(content) for name, content in files.items()}
    ledger = json.dumps({"format": 1, "files": digests}, indent=2) + "\n"
    replace_files(folder, files | {REPORT_LEDGER: ledger.encode()}, earlier)


def release_report(folder: Path, also: Iterable[str] = ()) -> list[str]:
    """Return the files of the last report, which may now be deleted.

    One that has been edited since, or one of `also` that no report wrote, is set aside instead.
    """
    try:
        written = dict(json.loads((folder / REPORT_LEDGER).read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        written = {}
    untouched = [REPORT_LEDGER] if written else []
    for path in sorted(folder.glob("*")):
        if path.is_file() and (path.name in written or path.name in also):
            if is_unchanged(path, written.get(path.name)):
                untouched.append(path.name)
            else:
                set_aside(path)
    return untouched
