"""Opening the lexicon and the parser that a config names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from negbench.errors import unknown_name
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.sources import SOURCES, STOP_WORDS, SourceFiles, compile_entries, stored_among
from negbench.lexicon.storage import SHIPPED_LEXICON
from negbench.parsing.parses import Parser
from negbench.runtime.cache import cache_key, cached_table
from negbench.runtime.files import file_digest
from negbench.runtime.workers import Workers
from negbench.study.config import LexiconSettings, ParserSettings
from negbench.study.settings import Loaded

SHIPPED_SOURCE = "reviews"
SOURCE_NAMES = (*SOURCES, SHIPPED_SOURCE)


def no_such_lexicon(name: str, path: Path) -> str:
    if path.suffix:
        return f"There is no lexicon file {path}."
    return f"{unknown_name('lexicon', name, SOURCE_NAMES)} Or give a file."


def lexicon_sources(config: Loaded[Any], settings: LexiconSettings) -> list[SourceFiles]:
    sources = []
    for name in settings.sources:
        path = SHIPPED_LEXICON if name == SHIPPED_SOURCE else config.path(name)
        if name in SOURCES:
            sources.append(SourceFiles.named(name, config.root))
        elif path.is_file():
            sources.append(SourceFiles(name, [path]))
        else:
            raise config.error(("lexicon", "sources", name), no_such_lexicon(name, path))
    return sources


def digests(config: Loaded[Any], files: Iterable[Path]) -> dict[str, str]:
    """Each file's digest, under its name for a manifest."""
    named: dict[str, str] = {}
    for path in files:
        label = config.label(path)
        named[f"{label} ({len(named) + 1})" if label in named else label] = file_digest(path)
    return named


def lexicon_key(sources: list[SourceFiles], settings: LexiconSettings) -> str:
    contents = [(source.name, [file_digest(path) for path in source.files]) for source in sources]
    code = None, file_digest(STOP_WORDS)
    return cache_key(contents, settings.drop_neutral, settings.phrases, code)


def open_lexicon(config: Loaded[Any], settings: LexiconSettings, jobs: int = 1) -> Lexicon:
    sources = lexicon_sources(config, settings)
    if stored := stored_among(sources, drop_neutral=settings.drop_neutral):
        return stored
    table = cached_table(
        "lexicons",
        lexicon_key(sources, settings),
        lambda: compile_entries(sources, drop_neutral=settings.drop_neutral, jobs=jobs),
    )
    return Lexicon(table, phrases=settings.phrases)


def configured_parser(config: Loaded[Any], settings: ParserSettings, workers: Workers) -> Parser:
    from negbench.parsing.parser import open_parser

    model = settings.model
    if model and config.path(model).is_dir():
        model = str(config.path(model))
    return open_parser(settings.backend, model, settings.gpu, workers)
