"""Text files by line, with each line's place for messages."""

from collections.abc import Iterator
from pathlib import Path

from negbench.io.lines import Lines
from negbench.io.streams import open_streams

_RUN_BYTES = 1 << 20


def text_runs(path: Path) -> Iterator[tuple[str, int, str]]:
    """Runs of whole lines, each with its file's name and the number of its first line."""
    for stream in open_streams(path):
        for first, run in Lines(stream, None, _RUN_BYTES).runs():
            yield stream.name, first, run.decode()


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Lines are stripped, and blank ones left out."""
    for name, first, run in text_runs(path):
        for number, line in enumerate(run.split("\n"), first):
            if stripped := line.strip():
                yield f"{name}, line {number}", stripped
