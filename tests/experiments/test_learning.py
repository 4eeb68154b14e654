import random

import numpy as np
import pytest

import negbench
from negbench.errors import NegbenchError
from negbench.experiments import stages
from negbench.experiments.test_sets import study_sets
from negbench.lexicon.storage import among_fitted, write_lexicon
from negbench.runs.workspace import Workspace
from tests.support import write_reviews

# Invented words owe nothing to the prior. Negation turns "blick" round, but not "frob".
STARS = {"blick": 5, "not blick": 1, "frob": 1, "not frob": 2, "meh": 3, "not meh": 4}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("learning"), random.Random(0)
    rows = [
        (f"item {n} is {said}", STARS[said])
        for n, said in enumerate(draw.choices(list(STARS), k=1500))
    ]
    write_reviews(folder / "reviews.jsonl", rows)
    (folder / "study.toml").write_text(
        'reviews = "reviews.jsonl"\n[lexicon]\nlearn = true\n[test_sets]\neasy = { size = 200 }'
    )
    write_lexicon(
        stages.study_lexicon(Workspace.open(folder / "study.toml")), folder / "learned.parquet"
    )
    return folder


def test_negated_scores_are_learned_word_by_word(folder):
    model = negbench.load(lexicon=folder / "learned.parquet")
    texts = [f"item is {said}" for said in ("blick", "not blick", "frob", "not frob")]
    assert negbench.label(negbench.score(texts, model), model) == ["positive", *["negative"] * 3]


def test_a_word_that_was_never_seen_keeps_no_score_of_its_own(folder):
    assert negbench.score("zorp", negbench.load(lexicon=folder / "learned.parquet")) == 0


def test_the_test_sets_stay_out_of_the_fit(folder):
    study = Workspace.open(folder / "study.toml")
    assert len(stages.study_lexicon(study).fitted_on) == 1300
    assert not np.any(
        among_fitted(study_sets(study)["easy"].keys, stages.study_lexicon(study).fitted_on)
    )


def test_reviews_that_a_grids_lexicon_has_seen_are_left_out_or_refused(folder):
    def run(file):
        config = (
            f'[lexicon]\nsources = ["learned.parquet"]\n[test_sets]\neasy = {{ file = "{file}" }}'
        )
        (folder / "leak.toml").write_text(config)
        model = {"scopes": "clause", "resolvers": "lookup", "aggregators": "sum"}
        return negbench.grid(folder / "leak.toml", **model)

    assert set(run("reviews.jsonl").n) == {200}
    plain = (line for line in (folder / "reviews.jsonl").open() if "not" not in line)
    (folder / "seen.jsonl").write_text("".join(plain))
    with pytest.raises(NegbenchError, match=r"learned from (\d+) of the \1 reviews"):
        run("seen.jsonl")


def test_reviews_named_for_learning_are_all_used(folder):
    study = Workspace.open("demo", reviews=[folder / "reviews.jsonl"])
    assert len(stages.lexicon_from_reviews(study).fitted_on) == 1500


def test_test_sets_that_leave_no_negation_to_learn_are_refused(folder):
    (folder / "greedy.toml").write_text('reviews = "reviews.jsonl"\n[lexicon]\nlearn = true')
    with pytest.raises(NegbenchError, match="smaller `size`"):
        negbench.grid(folder / "greedy.toml")
