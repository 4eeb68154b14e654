import shutil
from importlib.util import find_spec

import numpy as np
import pytest
import spacy

from negbench.errors import NegbenchError
from negbench.parsing import models
from negbench.parsing.parser import open_parser
from negbench.text.tokens import tokenise

pytestmark = pytest.mark.usefixtures("cache")


def heads(parser):
    return parser.parse(tokenise(["The lid doesn't fit."]), np.array([True])).heads.tolist()


@pytest.fixture
def copy(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "mine")


def test_a_pipeline_of_another_design_runs_through_spacy(model_folder, tmp_path):
    nlp = spacy.load(model_folder, exclude=["ner", "lemmatizer", "senter", "tokenizer"])
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "other")
    other = open_parser(model=str(tmp_path / "other"))
    assert heads(other) == heads(open_parser()) == [1, 4, 4, 4, 4, 4]
    assert other.identity()["digest"] != open_parser().identity()["digest"]


def test_an_installed_pipeline_is_found_without_importing_it(tmp_path, monkeypatch):
    folder = tmp_path / "en_mine" / "en_mine-1.0"
    folder.mkdir(parents=True)
    (folder / "config.cfg").touch()
    (folder.parent / "__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    assert models.spacy_model("en_mine") == models.spacy_model(str(folder.parent)) == folder


def test_a_pipeline_without_a_parser_is_refused(tmp_path):
    spacy.blank("en").to_disk(tmp_path / "blank")
    with pytest.raises(NegbenchError, match="has no English tagger"):
        heads(open_parser(model=str(tmp_path / "blank")))


def test_a_damaged_pipeline_is_refused(copy):
    (copy / "parser" / "model").write_bytes(b"damaged")
    with pytest.raises(NegbenchError, match="Cannot load the spaCy pipeline"):
        heads(open_parser(model=str(copy)))


def test_a_model_that_changes_during_a_run_is_refused(copy):
    (copy / "README.md").write_text("before")
    parser = open_parser(model=str(copy))
    parser.identity()
    (copy / "README.md").write_text("after")
    with pytest.raises(NegbenchError, match="not the one that this run began with"):
        heads(parser)


@pytest.mark.parametrize("name", ["en_absent", "no/such/folder", "json"])
def test_an_unknown_pipeline_is_refused(name):
    with pytest.raises(NegbenchError, match="neither installed nor a folder"):
        heads(open_parser(model=name))


@pytest.mark.skipif(find_spec("cupy") is not None, reason="CuPy is installed")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(NegbenchError, match="cannot use a GPU"):
        heads(open_parser(gpu=True))


@pytest.mark.skipif(find_spec("benepar") is not None, reason="benepar is installed")
def test_benepar_names_its_extra():
    with pytest.raises(NegbenchError, match="'benepar' extra"):
        heads(open_parser("benepar"))


def test_a_model_is_fetched_even_if_the_cache_cannot_be_written(tmp_path, monkeypatch):
    def download(name, folder):
        (folder / "unpacked").mkdir()
        (folder / "unpacked" / "config.cfg").touch()
        return folder / "unpacked"

    (tmp_path / "blocked").write_text("a file is in the way")
    monkeypatch.setenv("NEGBENCH_CACHE", str(tmp_path / "blocked"))
    monkeypatch.setattr(models, "_PUBLISHED", ("en_remote",))
    monkeypatch.setattr(models, "_download_spacy", download)
    assert (models.spacy_model("en_remote") / "config.cfg").exists()


def test_a_failed_fetch_leaves_nothing_and_a_good_one_happens_once(cache, monkeypatch):
    calls = []

    def download(name, folder):
        calls.append(name)
        (folder / "unpacked").mkdir()
        (folder / "unpacked" / "config.cfg").touch()
        if len(calls) == 1:
            raise ConnectionError("connection reset")
        return folder / "unpacked"

    monkeypatch.setattr(models, "_PUBLISHED", ("en_remote",))
    monkeypatch.setattr(models, "_download_spacy", download)
    before = list((cache / "models").iterdir())
    with pytest.raises(NegbenchError, match="connection reset"):
        models.spacy_model("en_remote")
    assert list((cache / "models").iterdir()) == before
    assert models.spacy_model("en_remote") == models.spacy_model("en_remote")
    assert len(calls) == 2
