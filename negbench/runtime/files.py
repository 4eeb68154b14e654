"""Writes that either finish or leave the earlier file whole, and digests of content."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

_PACKAGE = Path(__file__).parent.parent
_unfinished: set[Path] = set()


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path that takes `target`'s place once the block has ended well."""
    if target.exists() and not target.is_file():
        # A device or a pipe, such as /dev/null, must be written to and never replaced.
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.urandom(6).hex()}.{target.name}")
    _unfinished.add(scratch)
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
        _unfinished.discard(scratch)


@atexit.register
def _remove_unfinished() -> None:
    """A process that is told to stop runs its exit functions, but leaves no block."""
    for scratch in list(_unfinished):
        with suppress(OSError):
            scratch.unlink()


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def file_digest(path: Path) -> str:
    import hashlib

    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


def package_file(name: str) -> Path:
    """A file of the package's own data: word lists, shipped weights."""
    return _PACKAGE / "data" / name


def bundled_folder(name: str) -> Path:
    """`configs` or `corpora`: inside the package in a wheel, beside it in a clone."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name
