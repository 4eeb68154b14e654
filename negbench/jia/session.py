"""A config opened for one run: its files, lexicon and parser, and a record of what was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from negbench.components.base import Scope
from negbench.components.batch import Batch, Resources
from negbench.components.registry import create, load_plugin
from negbench.errors import NegbenchError
from negbench.io.catalogue import require
from negbench.io.files import find_files, rereadable, stem_of
from negbench.io.options import ReadOptions
from negbench.jia import trec
from negbench.jia.collection import Collection
from negbench.jia.hu_liu import read_hu_liu
from negbench.jia.methods import SCT
from negbench.jia.settings import JiaConfig
from negbench.runtime.cache import cache_key, cached_table, table_digest
from negbench.runtime.workers import Workers
from negbench.study.resources import configured_parser, digests, lexicon_sources, open_lexicon
from negbench.study.settings import Loaded, builtin_configs, find_config, load_config, read_settings
from negbench.text.tokens import Tokens
from negbench.version import __version__

DEMO = "jia-demo"

_MODEL_CODE = ("data", "text", "parsing", "lexicon", "components", "scoring", "jia")


@dataclass
class Session:
    config: Loaded[JiaConfig]
    workers: Workers
    reviews: list[Path]
    """The user's own files, which take the place of the config's."""
    reading: ReadOptions
    """For `reviews`."""
    _inputs: list[Path] = field(default_factory=list)

    @classmethod
    def open(
        cls,
        config: str | Path = DEMO,
        data: Path | None = None,
        reviews: Sequence[str | Path] = (),
        jobs: int | None = None,
        reading: ReadOptions | None = None,
    ) -> "Session":
        name = DEMO if config == "demo" else config
        if "experiment" not in read_settings(find_config(name)):
            raise NegbenchError(
                f"'{name}' is a config for `negbench grid`. This command takes demo, jia, or a "
                'file with the line experiment = "jia".'
            )
        loaded = load_config(name, JiaConfig, data)
        for plugin in loaded.settings.plugins:
            load_plugin(str(loaded.file.parent / plugin) if plugin.endswith(".py") else plugin)
        given = {key: value for key, value in vars(reading or ReadOptions()).items() if value}
        options = replace(ReadOptions(**loaded.settings.input.model_dump()), **given)
        return cls(loaded, Workers(jobs) if jobs else Workers(), find_files(reviews), options)

    @property
    def settings(self) -> JiaConfig:
        return self.config.settings

    @property
    def default_folder(self) -> Path:
        """A run on the user's reviews gets a folder of its own."""
        name = self.config.name
        if self.reviews:
            paths = [str(path.resolve()) for path in self.reviews]
            name = f"{name}-{stem_of(self.reviews[0].name)}-{cache_key(paths)[:6]}"
        return Path("results") / name

    def files(self, *written: str) -> list[Path]:
        if self.config.source in builtin_configs():
            for path in written:
                if not path.startswith("negbench:"):
                    require(self.config.root, path)
        found = find_files([self.config.path(path) for path in written])
        self._inputs += found
        return found

    def file(self, written: str) -> Path:
        first, *others = self.files(written)
        if others:
            raise self.config.error((), f"'{written}' must be one file, but is {len(others) + 1}.")
        return first

    def collection(self) -> Collection:
        settings = self.settings.retrieval
        files = rereadable(self.reviews) or self.files(*settings.documents)
        if not files:
            raise self.config.error(("retrieval",), "Name the collection in retrieval.documents.")
        if settings.format == "hu-liu":
            return read_hu_liu(files, settings.fewest_opinions)
        topics = trec.read_topics(self.files(*settings.topics))
        qrels = trec.read_qrels(self.files(*settings.qrels))
        return Collection(partial(trec.read_documents, files), topics, qrels)

    def scopes(self, section: str) -> dict[str, Scope]:
        """SCT, which the others are compared with, and then the section's scopes."""
        try:
            names = [SCT, *getattr(self.settings, section).scopes]
            return {name: create("scope", name) for name in names}
        except NegbenchError as error:
            raise self.config.error((section, "scopes"), str(error)) from None

    @cached_property
    def resources(self) -> Resources:
        settings = self.settings
        parser = configured_parser(self.config, settings.parser, self.workers)
        return Resources(open_lexicon(self.config, settings.lexicon), settings.seed, parser)

    def batch(self, tokens: Tokens) -> Batch:
        return Batch(tokens, self.resources)

    def trained(self, name: str, scope: Scope, data: str, fit: Callable[[], pa.Table]) -> pa.Table:
        """What `fit` learns under a scope from the data with this key, kept for the next run.

        A plugin, or a scope whose parameter may name a file, can change unseen: it is not kept.
        """
        if ":" in name or not type(scope).__module__.startswith("negbench."):
            return fit()
        return cached_table("jia-models", cache_key(name, data, self._model_key), fit)

    @cached_property
    def _model_key(self) -> str:
        resources = self.resources
        return cache_key(
            table_digest(resources.lexicon.table),
            self.settings.lexicon.model_dump(),
            resources.need("parser").identity(),
            None,
            version("scikit-learn"),
        )

    def manifest(self, section: str, libraries: Sequence[str]) -> dict[str, Any]:
        sources = lexicon_sources(self.config, self.settings.lexicon)
        files = [*self._inputs, *self.reviews, *(path for s in sources for path in s.files)]
        config = self.settings.model_dump(
            mode="json", include={section, "lexicon", "parser", "seed"}
        )
        reading = {key: value for key, value in vars(self.reading).items() if value}
        parser = self.resources.need("parser").identity()
        return {
            "name": self.config.name,
            "config": config | {"input": reading},
            "inputs": digests(self.config, filter(Path.is_file, dict.fromkeys(files))),
            "versions": {
                "negbench": __version__,
                **{name: version(name) for name in ("numpy", "scikit-learn", *libraries)},
                "parser": " ".join(f"{key}={value}" for key, value in parser.items()),
            },
        }
