"""The entries of `corpora/catalogue.toml`, and which of them a data folder holds."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from negbench.errors import NegbenchError, unknown_name
from negbench.runtime.files import bundled_folder


@dataclass(frozen=True)
class Target:
    """A file under the data root, or all the files that match a `*`, and how to verify it."""

    path: str
    # The ends of the paths that it may have in an archive, besides its own name.
    members: Sequence[str] = ()
    lines: int | None = None
    digest: str | None = None
    # What every line looks like, where the content is not known.
    pattern: str | None = None
    # In a zip that is kept whole, the members that `lines` and `digest` describe.
    inside: str | None = None
    # A line to put first, for a table that is published without one.
    header: str = ""
    reviews: bool = False

    def files(self, root: Path) -> list[Path]:
        return sorted(root.glob(self.path))


@dataclass(frozen=True)
class Download:
    url: str
    targets: Sequence[Target]


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    terms: str
    downloads: tuple[Download, ...]
    # For a release in parts, each of which is fetched as `name:CATEGORY`.
    categories: tuple[str, ...] = ()
    # For a stand-in, the folder in which any other file makes it needless.
    stands_in_for: str | None = None

    @property
    def targets(self) -> list[Target]:
        return [target for download in self.downloads for target in download.targets]

    def of_category(self, category: str) -> "Entry":
        """Return one part of a release that comes by category."""

        def filled(target: Target) -> Target:
            return replace(target, path=target.path.format(category=category))

        downloads = tuple(
            Download(source.url.format(category=category), list(map(filled, source.targets)))
            for source in self.downloads
        )
        return replace(self, name=f"{self.name}:{category}", downloads=downloads, categories=())

    def is_needless(self, root: Path) -> bool:
        if self.stands_in_for is None:
            return False
        own = {root / target.path for target in self.targets}
        found = (root / self.stands_in_for).rglob("[!.]*")
        return any(path.is_file() and path not in own for path in found)

    def status(self, root: Path) -> str:
        """Return `present`, `missing`, or how much is there."""
        if self.categories:
            held = sum(self.of_category(name).status(root) == "present" for name in self.categories)
            return f"{held} of {len(self.categories)} categories" if held else "missing"
        held = sum(bool(target.files(root)) for target in self.targets)
        if held == len(self.targets) or self.is_needless(root):
            return "present"
        return f"{held} of {len(self.targets)} files" if held else "missing"


@cache
def entries() -> dict[str, Entry]:
    return parse_catalogue((bundled_folder("corpora") / "catalogue.toml").read_text("utf-8"))


def parse_catalogue(text: str) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for name, table in tomllib.loads(text).items():
        downloads = [
            Download(
                source["url"], [Target(path, **each) for path, each in source["files"].items()]
            )
            for source in table.get("downloads", [])
        ]
        for part in table.get("includes", []):
            release, _, category = part.partition(":")
            downloads += found[release].of_category(category).downloads
        found[name] = Entry(
            name,
            table["description"],
            table["terms"],
            tuple(downloads),
            tuple(table.get("categories", ())),
            table.get("stands_in_for"),
        )
    return found


def find_entry(name: str) -> Entry:
    release, _, category = name.partition(":")
    if release not in entries():
        raise unknown_name("data set", release, entries())
    entry = entries()[release]
    if not entry.categories:
        if category:
            raise NegbenchError(f"'{release}' has no categories. Ask for it as '{release}'.")
        return entry
    if not category:
        raise NegbenchError(
            f"'{release}' comes by category, as in {release}:{entry.categories[0]}. "
            f"Choose from: {', '.join(entry.categories)}."
        )
    if category not in entry.categories:
        raise unknown_name(f"category of {release}", category, entry.categories)
    return entry.of_category(category)


def require(root: Path, relative_path: str | Path) -> Path:
    """Return a file or folder under the data root, or raise an error that says how to get it."""
    path = root / relative_path
    if path.exists():
        return path
    name = _provider(Path(relative_path).as_posix())
    if name is None:
        raise NegbenchError(f"{path} is missing. Put it there, or give its root with --data DIR.")
    option = "" if root == Path("data") else f" --data {root}"
    raise NegbenchError(
        f"{path} is missing. Get it with `negbench fetch {name}{option}`, "
        "or give the folder that has it with --data DIR."
    )


def _provider(path: str) -> str | None:
    for entry in entries().values():
        if entry.stands_in_for == path:
            return entry.name
    for entry in entries().values():
        for part in map(entry.of_category, entry.categories) if entry.categories else [entry]:
            if any(fnmatch(path, t.path) or t.path.startswith(f"{path}/") for t in part.targets):
                return part.name
    return None
