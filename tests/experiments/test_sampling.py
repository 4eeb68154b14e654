import functools
import itertools

import numpy as np
import pytest

from negbench.experiments import test_sets
from negbench.lexicon.storage import shortened
from negbench.runs.workspace import Workspace
from negbench.runtime import cache as checkpoint
from negbench.runtime.workers import Workers
from negbench.text import sampling
from negbench.text.tokens import tokenise
from tests.support import lexicon_of, write_reviews

KINDS = {
    "not good": (30, 1),
    "not bad": (10, 5),
    "not it": (10, 1),
    "no, good": (40, 5),
    "not fine": (5, 3),
    "good": (20, 1),
}
ROWS = [
    (f"{text} {number}", stars) for text, (size, stars) in KINDS.items() for number in range(size)
]
SETS = {
    "easy": {"kind": "easy", "size": 25},
    "hard": {"kind": "hard"},
    "wrong": {"kind": "hard", "rule": "wrong"},
    "balanced": {"kind": "hard-balanced"},
}


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.setattr(
        sampling, "read_chunks", functools.partial(sampling.read_chunks, chunk_bytes=100)
    )

    caches = (tmp_path / f"cache-{number}" for number in itertools.count())

    def run(rows=ROWS, seed=0, jobs=1, cache=None, **lexicon):
        scores = lexicon_of({"good": 0.6, "bad": -0.6, "fine": 0.5}, **lexicon)
        monkeypatch.setattr(test_sets, "compiled_lexicon", lambda workspace: scores)
        monkeypatch.setenv("NEGBENCH_CACHE", str(cache or next(caches)))
        write_reviews(tmp_path / "reviews.jsonl", rows)
        (tmp_path / "a.toml").write_text(f'seed = {seed}\nreviews = "reviews.jsonl"')
        flags = {"test_sets": SETS, "grid": {"calibration_size": 15}}
        workspace = Workspace.open(tmp_path / "a.toml", flags=flags, workers=Workers(jobs))
        sets, spare = test_sets._drawn(workspace)
        return {name: s.reviews.text.to_pylist() for name, s in (sets | {"spare": spare}).items()}

    return run


def kinds(texts):
    names, sizes = np.unique([text.rpartition(" ")[0] for text in texts], return_counts=True)
    return dict(zip(names.tolist(), sizes.tolist(), strict=True))


def test_each_set_follows_its_rule(draw):
    sets = draw()
    assert len(sets["easy"]) == 25
    assert "good" not in kinds(sets["easy"])
    assert kinds(sets["hard"]) == {"not good": 30, "not bad": 10}
    assert kinds(sets["wrong"]) == {"not good": 30, "not bad": 10, "not it": 10}
    assert kinds(sets["balanced"]) == {"not good": 10, "not bad": 10}
    assert len(sets["spare"]) == 15
    assert not set(sets["spare"]) & {text for name in SETS for text in sets[name]}


def test_only_the_seed_changes_a_sample(draw):
    assert draw(ROWS[::-1] + ROWS, jobs=2) == draw()
    assert draw(seed=1)["easy"] != draw()["easy"]


def test_reviews_that_the_lexicon_learned_from_are_never_drawn(draw):
    seen = shortened(tokenise([text for text, _ in ROWS[:30]]).review_keys)
    assert kinds(draw(fitted_on=seen)["hard"]) == {"not bad": 10}


def test_an_interrupted_sample_resumes(draw, monkeypatch, tmp_path):
    whole, candidates, calls = draw(), sampling._Candidates.__call__, []

    def interrupted_once(self, shard):
        calls.append(shard[0].rows)
        if len(calls) == 10:
            raise KeyboardInterrupt
        return candidates(self, shard)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(sampling._Candidates, "__call__", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        draw(cache=tmp_path)
    assert draw(cache=tmp_path) == whole
    assert sum(calls) == len(ROWS) + calls[9]
