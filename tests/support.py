"""Small things that several test folders build."""

import contextlib
import io
import json
import sys
from typing import NamedTuple
from unittest import mock

import numpy as np
import pyarrow as pa

from negbench.cli import main
from negbench.components.batch import Batch, Resources
from negbench.lexicon.lexicon import Lexicon, entry_table
from negbench.scoring.model import Model
from negbench.text.tokens import tokenise


def lexicon_of(scores, negated=None, **options):
    under_negation = np.array([(negated or {}).get(term, np.nan) for term in scores], float)
    table = entry_table(
        pa.array(list(scores)), np.array(list(scores.values()), float), under_negation
    )
    source = pa.array(["test"] * len(scores)).dictionary_encode()
    return Lexicon(table.append_column("source", source), **options)


def run(model, texts, lexicon, **resources):
    return Model.named(model).run(Batch(tokenise(texts), Resources(lexicon, **resources)))


def write_reviews(path, rows):
    path.write_text("".join(json.dumps({"text": t, "rating": r}) + "\n" for t, r in rows))
    return path


class Finished(NamedTuple):
    status: int
    out: str
    err: str


def cli(*arguments, stdin=b"", status=0):
    """Run a command through `main()` and check its exit status; None accepts any."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="", write_through=True)
        for name, content in (("stdin", stdin), ("stdout", b""), ("stderr", b""))
    }
    code = 0
    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.multiple(sys, **streams))
        patches.enter_context(mock.patch.object(sys, "argv", ["negbench", *map(str, arguments)]))
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    out, err = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    assert status in (None, code), f"exit status {code}\n{out}{err}"
    return Finished(code, out, err)


def refusal(*arguments, stdin=b""):
    """The message of a command that must refuse its input."""
    message = cli(*arguments, stdin=stdin, status=1).err
    assert "Error: " in message and "Traceback" not in message
    return message
