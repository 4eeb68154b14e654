"""Download catalogue entries, with resuming and retries; unpack and verify their content."""

import gzip
import hashlib
import logging
import re
import shutil
import tarfile
import time
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from email.utils import mktime_tz, parsedate_tz
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast
from urllib.parse import urlsplit

import httpx
from socksio import SOCKSError

from negbench.errors import NegbenchError
from negbench.io.catalogue import Download, Entry, Target
from negbench.io.files import ReadOptions
from negbench.io.reading import read_chunks
from negbench.io.streams import Stream, decompressed, reporting_damage
from negbench.runtime.files import atomic_path, write_text
from negbench.runtime.progress import track
from negbench.version import __version__

log = logging.getLogger(__name__)

_INBOX = "downloads"
_NOT_VISIBLE_ASCII = bytes(code for code in range(256) if not 32 < code < 127 and code != 10)
# The seconds to wait after each failed try in a row that brought no new bytes.
PAUSES = (1.0, 3.0, 9.0)
_LONGEST_WAIT = 300
_WORTH_RETRYING = {408, 425, 429, 500, 502, 503, 504}
# Some publishers refuse a client that does not begin its name as a browser does.
_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; negbench/{__version__})",
    "Accept-Encoding": "identity",
}


def fingerprint(contents: Iterable[bytes]) -> tuple[int, str]:
    """Return the count and digest of the lines, blind to order, spacing and encoding."""
    visible = (content.translate(None, _NOT_VISIBLE_ASCII) for content in contents)
    lines = sorted(line for content in visible for line in content.split())
    return len(lines), hashlib.sha256(b"\n".join(lines)).hexdigest()[:16]


def verify(target: Target, contents: list[bytes]) -> None:
    lines, digest = fingerprint(contents)
    if not lines:
        raise NegbenchError(f"it has nothing for {target.path}")
    if target.lines not in (None, lines):
        raise NegbenchError(f"{target.path} should have {target.lines:,} lines, not {lines:,}")
    if target.digest not in (None, digest):
        raise NegbenchError(f"{target.path} differs from the known content")
    if target.pattern is not None:
        shape = re.compile(target.pattern.encode())
        rows = filter(None, (row.strip() for content in contents for row in content.splitlines()))
        if not all(map(shape.fullmatch, rows)):
            raise NegbenchError(f"{target.path} is not in the expected format")


def verify_reviews(path: Path) -> None:
    """Read every row, which also checks the gzip's own length and checksum."""
    count = 0
    with track(f"Checking {path.name}") as advance:
        for chunk in read_chunks([path], ReadOptions(scale="1-5", format="jsonl"), rated=True):
            rows = len(chunk.load())
            count += rows
            advance(rows)
    if not count:
        raise NegbenchError("it holds no rated reviews")


def contents_for(target: Target, file: Path) -> dict[str, bytes]:
    """Return the content of each of the target's files, by its path under the data root."""
    if not file.name.endswith((".zip", ".tar.gz")):
        return {target.path: plain_content(file)}
    wanted = PurePosixPath(target.path)
    found = _members(file, [target.inside] if target.inside else target.members or [wanted.name])
    if target.inside or "*" in wanted.name:
        return {str(wanted.parent / name): content for name, content in found.items()}
    return {target.path: target.header.encode() + next(iter(found.values()))}


def plain_content(path: Path) -> bytes:
    with path.open("rb") as file:
        return _whole(path.name, file)


def _members(file: Path, patterns: Sequence[str]) -> dict[str, bytes]:
    """Return, by file name, the members whose paths end in the first pattern that any does."""
    with reporting_damage(file.name, tarfile.TarError, RuntimeError), ExitStack() as stack:
        if file.suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(file))
            names, extract = archive.namelist(), cast(Any, archive.open)
        else:
            tar = stack.enter_context(tarfile.open(file))
            names, extract = [member.name for member in tar if member.isfile()], tar.extractfile
        paths = {name: PurePosixPath(name.replace("\\", "/")) for name in names}
        for pattern in patterns:
            found = {
                path.name: _whole(name, extract(name))
                for name, path in paths.items()
                if fnmatchcase(f"/{path}", f"*/{pattern}") and not path.name.startswith(".")
            }
            if found:
                return found
    raise NegbenchError(f"{file.name} has no {patterns[0]}")


def _whole(name: str, file: IO[bytes]) -> bytes:
    return b"".join(inner.whole.read() for inner in decompressed(Stream(name, file)))


def fetch(entries: Sequence[Entry], root: Path, *, force: bool = False) -> None:
    """Fetch what is missing, or everything if `force`. One failure does not stop the rest."""
    failures = []
    for entry in entries:
        for source in _pending(entry, root, force):
            file = root / _INBOX / PurePosixPath(urlsplit(source.url).path).name
            try:
                _install(source, file, root)
            except NegbenchError as error:
                failures.append(_by_hand(source, file, root, str(error)))
    with suppress(OSError):
        (root / _INBOX).rmdir()
    if failures:
        raise NegbenchError("\n".join(failures))


def _pending(entry: Entry, root: Path, force: bool) -> list[Download]:
    if entry.is_needless(root) and not force:
        log.info(
            "%s: skipped, as %s has files already.", entry.name, root / str(entry.stands_in_for)
        )
        return []
    pending = []
    for source in entry.downloads:
        wanted = tuple(target for target in source.targets if force or not _is_held(target, root))
        pending += [Download(source.url, wanted)] if wanted else []
    if pending:
        log.info("%s: %s\nTerms: %s", entry.name, entry.description, entry.terms)
    return pending


def _is_held(target: Target, root: Path) -> bool:
    """Say whether the target is there. A file that the user has changed is theirs, and stays."""
    files = target.files(root)
    if files and not target.reviews:
        try:
            inside = contents_for(target, files[0]).values() if target.inside else None
            verify(target, list(inside or map(plain_content, files)))
        except NegbenchError as error:
            log.warning("In %s, %s. Keeping it; --force fetches it again.", root, _clause(error))
    return bool(files)


def _install(source: Download, file: Path, root: Path) -> None:
    if not file.is_file():
        log.info("Downloading %s", source.url)
        download(source.url, file)
    try:
        verified = [(target, _verified(target, file)) for target in source.targets]
    except NegbenchError as error:
        kept = file.replace(f"{file}.rejected")
        raise NegbenchError(f"{_clause(error)}. What came is kept as {kept}") from None
    for target, contents in verified:
        if target.reviews or target.inside:
            with atomic_path(root / target.path) as scratch:
                shutil.move(file, scratch)
        else:
            _write_together(contents, root)
    file.unlink(missing_ok=True)


def _verified(target: Target, file: Path) -> dict[str, bytes]:
    if target.reviews:
        verify_reviews(file)
        return {}
    contents = contents_for(target, file)
    verify(target, list(contents.values()))
    return contents


def _write_together(contents: dict[str, bytes], root: Path) -> None:
    """Write all before any is put in place, so that a full disk leaves no half of a folder."""
    with ExitStack() as stack:
        for name, content in contents.items():
            scratch = stack.enter_context(atomic_path(root / name))
            scratch.write_bytes(
                gzip.compress(content, mtime=0) if name.endswith(".gz") else content
            )


def _by_hand(source: Download, file: Path, root: Path, cause: str) -> str:
    places = ", ".join(str(root / target.path) for target in source.targets)
    return (
        f"Could not fetch {source.url}: {cause}.\n"
        f"  Run the command again to resume, or first download it yourself and save it as {file}.\n"
        f"  It provides {places}; files that you put there are used as they are."
    )


def _clause(error: NegbenchError) -> str:
    return str(error).rstrip(".")


class _Setback(Exception):
    """A failure that another try may get past."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


def download(url: str, target: Path) -> None:
    """Download one file. What has arrived stays in `<target>.part`, for a later call to resume."""
    target.parent.mkdir(parents=True, exist_ok=True)
    part, version = Path(f"{target}.part"), Path(f"{target}.version")
    pauses, furthest = iter(PAUSES), _size(part)
    with _client() as client:
        while True:
            try:
                _transfer(client, url, part, version)
                break
            except (httpx.TransportError, _Setback) as error:
                cause = str(error).rstrip(".") or type(error).__name__
                wait = error.wait if isinstance(error, _Setback) else 0
            except (httpx.HTTPError, SOCKSError) as error:
                raise NegbenchError(str(error).rstrip(".")) from None
            if _size(part) > furthest:
                pauses, furthest = iter(PAUSES), _size(part)
            if (pause := next(pauses, None)) is None:
                raise NegbenchError(cause)
            if wait > _LONGEST_WAIT:
                raise NegbenchError(f"{cause}, and asks for a wait of {wait / 60:,.0f} minutes")
            log.info("%s: %s. Trying again in %.0f s.", target.name, cause, max(pause, wait))
            time.sleep(max(pause, wait))
    part.replace(target)
    version.unlink(missing_ok=True)


def _client() -> httpx.Client:
    try:
        return httpx.Client(headers=_HEADERS, follow_redirects=True, timeout=30)
    except (ValueError, httpx.InvalidURL, OSError) as error:
        raise NegbenchError(
            f"{str(error).rstrip('.')}. Check ALL_PROXY, HTTPS_PROXY, HTTP_PROXY and "
            "SSL_CERT_FILE; a proxy may be http, https, socks5 or socks5h"
        ) from None


def _seconds_to_wait(retry_after: str) -> float:
    """Read a Retry-After header, which holds a number of seconds or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0


def _transfer(client: httpx.Client, url: str, part: Path, version: Path) -> None:
    held = _size(part)
    headers = {"Range": f"bytes={held}-"} if held else {}
    if held and _size(version):
        headers["If-Range"] = version.read_text()
    with client.stream("GET", url, headers=headers) as response:
        status, span = response.status_code, response.headers.get("Content-Range", "")
        if status == 416 and span == f"bytes */{held}":
            return
        if status == 416 or (status == 206 and not span.startswith(f"bytes {held}-")):
            part.unlink(missing_ok=True)
            raise _Setback("the server could not resume")
        if status not in (200, 206):
            cause = f"the server answered {status} {response.reason_phrase}"
            if status not in _WORTH_RETRYING:
                raise NegbenchError(cause)
            raise _Setback(cause, _seconds_to_wait(response.headers.get("Retry-After", "")))
        if "html" in response.headers.get("Content-Type", ""):
            raise NegbenchError("the server sent a web page in place of the file")
        if status == 200:
            held = 0
            part.unlink(missing_ok=True)
            # On resuming, this tells the server which edition of the file the part is of.
            tag = response.headers.get("ETag", "")
            write_text(
                version, tag if tag[:1] == '"' else response.headers.get("Last-Modified", "")
            )
        _save(response, part, held)
        whole = re.search(r"/(\d+)$", span)
        if whole and _size(part) < int(whole[1]):
            raise _Setback("the server sent only a part")


def _save(response: httpx.Response, part: Path, held: int) -> None:
    length = response.headers.get("Content-Length")
    total = held + int(length) if length else None
    with part.open("ab") as file, track(f"{part.stem} (bytes)", total) as advance:
        advance(held)
        for piece in response.iter_raw():
            advance(file.write(piece))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
