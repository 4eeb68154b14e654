import functools

import numpy as np
import pytest
from negbench.study import sampling
from negbench.study.config import SetSettings

from negbench.components.batch import Resources
from negbench.io.options import ReadOptions
from negbench.lexicon.storage import shortened
from negbench.runtime import cache as checkpoint
from negbench.runtime.workers import Workers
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
    "easy": SetSettings(kind="easy", size=25),
    "hard": SetSettings(kind="hard"),
    "wrong": SetSettings(kind="hard", rule="wrong"),
    "balanced": SetSettings(kind="hard-balanced"),
}


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.setattr(
        sampling, "read_chunks", functools.partial(sampling.read_chunks, chunk_bytes=100)
    )

    def run(rows=ROWS, seed=0, jobs=1, key=None, **lexicon):
        resources = Resources(lexicon_of({"good": 0.6, "bad": -0.6, "fine": 0.5}, **lexicon), seed)
        files = [write_reviews(tmp_path / "reviews.jsonl", rows)]
        sample = sampling.Sample.of(
            sampling.draw_sets(files, ReadOptions(), SETS, 15, resources, Workers(jobs), key)
        )
        return {
            name: reviews.text.to_pylist()
            for name, reviews in (sample.sets | {"spare": sample.spare}).items()
        }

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


def test_an_interrupted_sample_resumes(draw, monkeypatch):
    whole, candidates, calls = draw(), sampling._Candidates.__call__, []

    def interrupted_once(self, shard):
        calls.append(shard[0].rows)
        if len(calls) == 10:
            raise KeyboardInterrupt
        return candidates(self, shard)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(sampling._Candidates, "__call__", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        draw(key="resumed-sample")
    assert draw(key="resumed-sample") == whole
    assert sum(calls) == len(ROWS) + calls[9]
