import json

import numpy as np
import pytest

from negbench.parsing.models import spacy_model
from negbench.runtime.cache import cache_root
from negbench.runtime.files import bundled_folder


@pytest.fixture(scope="session")
def model_folder():
    return spacy_model()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, but for a model that an earlier test has fetched."""
    folder = tmp_path / "cache"
    (folder / "models").mkdir(parents=True)
    for model in cache_root().glob("models/*"):
        (folder / "models" / model.name).symlink_to(model)
    monkeypatch.setenv("NEGBENCH_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def reviews():
    path = bundled_folder("corpora") / "demo" / "kitchen.jsonl"
    return [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def bracketed():
    """Writes out the tree of each sentence."""

    def write(tokens, trees):
        pieces = [tokens.original(token, token + 1) for token in range(len(tokens))]
        for node in reversed(range(len(trees.parent))):
            label = trees.labels.names[trees.labels.codes[node]]
            pieces[trees.start[node]] = f"({label} {pieces[trees.start[node]]}"
            pieces[trees.end[node] - 1] += ")"
        return [" ".join(part) for part in np.split(pieces, tokens.sentence_offsets[1:-1])]

    return write


@pytest.fixture(scope="session")
def assert_well_formed():
    """Checks what `Parses` and `Trees` promise."""

    def check(tokens, parses):
        trees, parsed = parses.trees, parses.parsed[tokens.sentence_of]
        for column in (parses.heads, parses.relations.codes, parses.tags.codes, trees.token_parent):
            assert np.array_equal(column >= 0, parsed)
        chosen = np.flatnonzero(parsed)
        above = parses.heads
        for _ in range(12):
            above = np.where(parsed, above[above], -1)
        roots = np.flatnonzero(parses.heads == np.arange(len(tokens)))
        assert np.array_equal(tokens.sentence_of[roots], np.flatnonzero(parses.parsed))
        assert np.array_equal(roots, np.flatnonzero(parses.relations.among("ROOT")))
        assert np.isin(above[chosen], roots).all()
        assert np.array_equal(tokens.sentence_of[above[chosen]], tokens.sentence_of[chosen])

        top, inner = trees.parent < 0, np.flatnonzero(trees.parent >= 0)
        assert np.array_equal(trees.start[top], tokens.sentence_offsets[:-1][parses.parsed])
        assert np.array_equal(trees.end[top], tokens.sentence_offsets[1:][parses.parsed])
        assert (trees.parent[inner] < inner).all() and (trees.start < trees.end).all()
        assert (trees.start[trees.parent[inner]] <= trees.start[inner]).all()
        assert (trees.end[trees.parent[inner]] >= trees.end[inner]).all()
        nodes = trees.token_parent[chosen]
        assert ((trees.start[nodes] <= chosen) & (chosen < trees.end[nodes])).all()

    return check
