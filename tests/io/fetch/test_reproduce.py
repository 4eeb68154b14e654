"""All of `make reproduce`, on stand-ins that a server on loopback publishes."""

import gzip
import io
import json
import random
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pandas as pd
import pytest

from negbench.io import catalogue
from negbench.lexicon.equations import BIN_EDGES
from negbench.lexicon.regression import appendix_a
from negbench.runtime.files import bundled_folder
from tests.support import cli

CORPORA = bundled_folder("corpora")
STOCK_PHRASES = {"Not impressed.": 2, "Not good": 1, "Does not work.": 1}
TREES = (
    "(1 (2 It) (1 (2 (2 is) (1 n't)) (3 good)))\n(3 (2 It) (3 (2 (2 is) (1 not)) (1 bad)))\n" * 3
)


def review_lines(rows):
    return "".join(json.dumps({"reviewText": t, "overall": float(s)}) + "\n" for t, s in rows)


def stand_in(path):
    """A small file in the layout of the published one."""
    gold, draw = appendix_a(), random.Random(path)
    scores = dict(zip(gold.words, gold.affirmative.tolist(), strict=True))
    if path.startswith("reviews/"):
        words = draw.choices(gold.words, range(1, len(gold.words) + 1), k=60)
        said = [(word, draw.choice([1, -1])) for word in words]
        rows = [
            (
                f"Item {draw.random():.8f} is {'not ' * (sign < 0)}{word}.",
                3 + 2 * sign * (1 if scores[word] > 0 else -1),
            )
            for word, sign in said
        ]
        return review_lines([*rows, *STOCK_PHRASES.items()])
    if "small_10000" in path:
        reviews = pd.read_json(CORPORA / "demo/kitchen.jsonl", lines=True)
        return review_lines(
            [*zip(reviews.text, reviews.rating, strict=True), *STOCK_PHRASES.items()]
        )
    if "valence" in path:
        spread = {"frequency": [600, 300], "dispersion": [0.1, 0.05]}
        return json.dumps({f"{edge + 0.0:.3f}": spread for edge in BIN_EDGES})
    if path.endswith("-words.txt"):
        return "".join(f"{w}\n" for w, s in scores.items() if (s > 0) == ("positive" in path))
    if "SemEval" in path:
        return "".join(f"{score}\t{word}\n" for word, score in scores.items())
    if path.startswith("lexicons/"):
        return "".join(f"{word}\t{score}\t9\t9\n" for word, score in scores.items())
    if path.startswith("retrieval/"):
        return (CORPORA / "jia-demo/phone.txt").read_text("utf-8")
    if "barnes" in path:
        return "0\tsst\t1\t0\tIt is n't good .\tnegated\n1\tmpqa\t1\t4\tNot bad .\tnegated\n"
    return TREES


def published(download):
    contents = {
        PurePosixPath(t.members[0] if t.members else t.path).name: stand_in(t.path).encode()
        for t in download.targets
    }
    if not download.url.endswith(".zip"):
        [content] = contents.values()
        return gzip.compress(content) if download.url.endswith(".gz") else content
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for name, content in contents.items():
            members.writestr(name, content)
    return archive.getvalue()


@pytest.fixture
def publishers(server, monkeypatch):
    """The real catalogue, with every address on loopback and no digest."""
    text = (CORPORA / "catalogue.toml").read_text("utf-8")
    text = re.sub(
        r'lines = \d+, digest = "\w+"',
        'pattern = ".*"',
        re.sub(r"https?://", f"{server.url}/", text),
    )
    entries = catalogue.parse_catalogue(text)
    monkeypatch.setattr(catalogue, "entries", lambda: entries)
    for name in ("nrc", "hii", "reviews", "sst", "barnes", "hu-liu-reviews", "hu-liu-lexicon"):
        server.files |= {urlsplit(d.url).path: published(d) for d in entries[name].downloads}


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
@pytest.mark.usefixtures("publishers")
def test_make_reproduce(pytestconfig, tmp_path, monkeypatch):
    # The recipe's commands are listed by make, and run in this process, which has the catalogue.
    listing = ["make", "--silent", "reproduce", "NEGBENCH=echo", "INSTALLED=", "DATA=data"]
    commands = subprocess.check_output(listing, cwd=pytestconfig.rootpath, text=True).splitlines()
    monkeypatch.chdir(tmp_path)
    for command in commands:
        cli(*shlex.split(command))
    studies = {"hii", "hii-refit", "hii-pilot", "compare", "jia"}
    assert {folder.name for folder in Path("results").iterdir()} == studies
    assert Path("results/hii/report.html").is_file()
    sizes = json.loads(Path("results/compare/manifest.json").read_text())["test_sets"]["easy"]
    assert sizes["overlap"] > 0
    assert sizes["size"] + sizes["overlap"] == 110 + len(STOCK_PHRASES)
    assert set(pd.read_csv("results/compare/scores.csv").query("test_set == 'easy'").n) == {
        sizes["size"]
    }
