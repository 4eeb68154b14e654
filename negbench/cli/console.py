"""Results go to standard output; progress, notes and errors to standard error."""

import atexit
import io
import logging
import os
import re
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from negbench.runtime.progress import Advance, show_progress_with

if TYPE_CHECKING:
    from rich.console import Console

    from negbench.report.document import Block, Section

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_CLEAN_UP = 2
_SHOW_CURSOR = b"\x1b[?25h"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so a terminal cannot act on them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


@cache
def console(stderr: bool = False) -> "Console":
    """Markup and emoji codes are off: a string is always printed as it is."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(blocks: "Iterable[Block | Section]") -> None:
    """Print paragraphs, lists and tables."""
    from rich.text import Text

    from negbench.report.terminal import render_terminal

    lines = render_terminal(blocks, console().width)
    texts = (
        Text.assemble(*((printable(run), "bold" * bold) for run, bold in line)) for line in lines
    )
    console().print(Text("\n").join(texts), soft_wrap=True)


def fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


@contextmanager
def _progress_bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console(True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


def start_logging() -> None:
    logger = logging.getLogger("negbench")
    logger.handlers = [_Notes()]
    logger.setLevel(logging.INFO)
    if sys.stderr.isatty():
        show_progress_with(_progress_bar)


def escape_what_cannot_be_encoded() -> None:
    """A Windows pipe takes only its code page, which has no arrows or emoji."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """On Ctrl-C or SIGTERM, remove scratch files and exit with 128 plus the signal's number."""
    numbers = [n for n in _STOP_SIGNALS if signal.getsignal(n) != signal.SIG_IGN]
    # Python's handlers wait for a kernel or a read to return, so a thread listens too.
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    threading.Thread(target=_listen, args=(listener,), daemon=True).start()
    earlier_bell = signal.set_wakeup_fd(bell.fileno())
    earlier = {number: signal.signal(number, _stop_soon) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier_bell)
        bell.close()


def _listen(listener: socket.socket) -> None:
    with listener:
        while received := listener.recv(1):
            if received[0] in _STOP_SIGNALS:
                _stop(received[0])


def _stop_soon(number: int, frame: object) -> None:
    """Hold the main thread while the listener cleans up, and do its work if it does not."""
    time.sleep(_SECONDS_TO_CLEAN_UP)
    _stop(number)


def _stop(number: int) -> None:
    # No exception is raised: inside numba it becomes a SystemError, or is lost.
    atexit._run_exitfuncs()
    with suppress(OSError):
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR + b"\n")
    os._exit(128 + number)
