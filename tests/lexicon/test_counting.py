import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from negbench.io.files import ReadOptions
from negbench.lexicon import counting
from negbench.lexicon.counts import Counts
from negbench.lexicon.equations import Bins, bin_of
from negbench.runtime import cache as checkpoint
from negbench.runtime.workers import Workers
from tests.support import write_reviews

TERMS = ["good", "bad", "very good", "very", "good good", "rare", "unseen"]
_draw = random.Random(0)
TEXTS = [
    " ".join(_draw.choices(["good", "bad", "very", "not", "it"], k=_draw.randint(1, 12)))
    for _ in range(300)
]
TEXTS[7] += " rare"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "CHUNK_BYTES", 300)
    pieces = {"a.jsonl": TEXTS[:100], "b.jsonl": TEXTS[100:]}
    return [
        write_reviews(tmp_path / name, [(t, 5) for t in texts]) for name, texts in pieces.items()
    ]


def count(files, parts, jobs=1, key=None):
    return Counts(
        counting.count_terms(pa.array(TERMS), files, ReadOptions(), parts, Workers(jobs), key)
    )


def grams(text):
    words = text.split()
    return words + [" ".join(pair) for pair in pairwise(words)]


@pytest.mark.parametrize(
    ("parts", "bounds"),
    [(4, [0, 75, 150, 225, 300]), ("file", [0, 100, 300]), ("category", [0, 100, 300])],
)
def test_dispersion_agrees_with_gries_formula(files, parts, bounds):
    pieces = [TEXTS[a:b] for a, b in pairwise(bounds)]
    counters = [Counter(gram for text in piece for gram in grams(text)) for piece in pieces]
    sizes = [sum(len(text.split()) for text in piece) for piece in pieces]
    for row in count(files, parts, jobs=2).table.to_pylist()[:-1]:
        observed = [counter[row["term"]] for counter in counters]
        differences = (
            abs(o / sum(observed) - s / sum(sizes)) for o, s in zip(observed, sizes, strict=True)
        )
        assert row["frequency"] == sum(observed)
        assert row["dispersion"] == pytest.approx(sum(differences) / 2)
        assert row["documents"] == sum(row["term"] in grams(text) for text in TEXTS)


def test_an_unseen_term_has_no_dispersion(files):
    frequency, dispersion = count(files, 4).specificity_of(["unseen", "unknown"])
    assert frequency.tolist() == [0, 0]
    assert np.isnan(dispersion).all()


def test_co_occurrence_is_within_a_cues_window(tmp_path):
    texts = ["not very good", "good, not it. good", "not it it it it good", "not, good"]
    counts = count([write_reviews(tmp_path / "a.jsonl", [(text, 1) for text in texts])], 2)
    assert counts.column_for(["good", "very good"], "after_cue", 0).tolist() == [1, 1]


def test_an_interrupted_count_resumes(files, monkeypatch):
    whole, add, calls = count(files, 4), counting._Totals.add, []

    def interrupted_once(totals, part):
        calls.append(part)
        if len(calls) == 20:
            raise KeyboardInterrupt
        add(totals, part)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(counting._Totals, "add", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        count(files, 4, key="resumed-count")
    assert count(files, 4, key="resumed-count").digest == whole.digest
    assert sum(part.reviews for part in calls) < len(TEXTS) + 20


def test_the_extremes_have_bins_of_their_own():
    assert bin_of(np.array([-1, -0.99, -0.96, -0.01, 0, 0.04, 0.99, 1])).tolist() == [
        0,
        1,
        1,
        25,
        26,
        27,
        50,
        51,
    ]


def test_bins_take_at_most_m_entries_that_occur():
    scores, frequency = np.array([0.5, 0.5, 0.5, -0.5]), np.array([10, 30, 0, 7])
    dispersion = np.array([0.1, 0.3, np.nan, 0.9])
    bins, row = Bins.of(scores, frequency, dispersion, None, 0), bin_of(scores)[0]
    np.testing.assert_allclose([bins.mean[row], bins.deviation[row]], [[20, 0.2], [10, 0.1]])
    assert Bins.of(scores, frequency, dispersion, 1, 0).entries[row] == 1
