"""Runs only where benepar is installed. It trains a real model, briefly, on a few trees."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from negbench.errors import NegbenchError
from negbench.parsing.parser import open_parser
from negbench.runtime.workers import Workers
from negbench.text.tokens import tokenise
from tests.support import cli

benepar = pytest.importorskip("benepar")
torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("cache")

# Model-written. The flat verb phrase of the first is not what projection would give.
TREES = """
(TOP (S (NP (PRP I)) (VP (VBP do) (RB n't) (VB like) (NP (DT the) (NN lid))) (. .)))
(TOP (S (VP (VB Buy) (NP (PRP it)))))
(TOP (S (NP (DT The) (NN pan)) (VP (VBZ is) (RB not) (ADJP (RB very) (JJ good))) (. .)))
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benepar")
    (folder / "trees.txt").write_text(TREES)
    script = Path(__file__).parents[2] / "scripts" / "train_benepar.py"
    arguments = [folder / "trees.txt", "--out", folder / "model", "--epochs", "150"]
    subprocess.run([sys.executable, script, *arguments], check=True, capture_output=True)
    return str(folder / "model")


def parse(texts, *how, **options):
    tokens = tokenise(texts)
    return tokens, open_parser(*how, **options).parse(tokens, np.ones(tokens.sentence_count, bool))


def test_trees_come_from_benepar_and_dependencies_from_spacy(model, bracketed):
    texts = ["I don’t like the lid.", "Buy it"]
    tokens, parses = parse(texts, "benepar", model)
    assert bracketed(tokens, parses.trees) == [
        "(S (NP I) (VP do n’t like (NP the lid)) .)",
        "(S (VP Buy (NP it)))",
    ]
    assert np.array_equal(parses.heads, parse(texts)[1].heads)


def test_odd_sentences_are_counted_and_lose_nothing(model, caplog, bracketed, assert_well_formed):
    too_many_subwords = " ".join(["zqxjkv"] * 150)
    texts = ["Buy it", too_many_subwords, "\ufffd", "Bad \ufffd lid 🙂 日本語", "so " * 300]
    for _ in ("parsed", "cached"):
        caplog.clear()
        tokens, parses = parse(texts, "benepar", model)
        assert_well_formed(tokens, parses)
        assert "given projected trees: 2" in caplog.text and "in pieces: 1" in caplog.text
    assert bracketed(tokens, parses.trees)[1] == bracketed(tokens, parse(texts)[1].trees)[1]


def test_trees_do_not_depend_on_the_batch(model, reviews, cache, bracketed):
    tokens, parses = parse(reviews[:40], "benepar", model, workers=Workers(2))
    next((cache / "parses").iterdir()).unlink()
    few, alone = parse(reviews[:5], "benepar", model)
    assert bracketed(few, alone.trees) == bracketed(tokens, parses.trees)[: few.sentence_count]


def test_a_wrong_model_is_refused(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(NegbenchError, match="as a benepar model"):
        parse(["Fine."], "benepar", str(tmp_path / "empty"))
    with pytest.raises(NegbenchError, match="is no folder"):
        parse(["Fine."], "benepar", "benepar_xx")


def test_a_named_model_is_fetched_into_the_cache(model, cache, monkeypatch):
    def download(name, download_dir, **options):
        assert options["raise_on_error"]
        Path(download_dir, "models").mkdir()
        Path(download_dir, "models", name).symlink_to(model)

    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr(benepar, "download", download)
    assert len(parse(["Buy it"], "benepar")[1].trees.parent) == 3
    assert (cache / "models" / "benepar_en3" / "benepar_model.bin").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu_is_an_error(model):
    with pytest.raises(NegbenchError, match="finds no GPU"):
        parse(["Fine."], "benepar", model, gpu=True)


def test_the_grid_runs_through_benepar(model, tmp_path):
    (tmp_path / "study.toml").write_text(
        f"extends = 'demo'\n[parser]\nbackend = 'benepar'\nmodel = '{model}'\n[test_sets]\n"
        "easy = { size = 40 }\nhard = { size = 0 }\nhard-balanced = { size = 0 }\n"
    )
    cli("grid", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert "easy,tree,invert,structure,40," in (tmp_path / "out" / "scores.csv").read_text()
    assert "benepar" in (tmp_path / "out" / "manifest.json").read_text()
