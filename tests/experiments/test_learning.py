import random

import numpy as np
import pytest

import negbench
from negbench.errors import NegbenchError
from negbench.experiments import stages
from negbench.experiments.test_sets import study_sets
from negbench.lexicon.shipped import shipped_lexicon
from negbench.lexicon.storage import among_fitted, write_lexicon
from negbench.runs.workspace import Workspace
from tests.support import cli, refusal, write_reviews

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
    added = np.setdiff1d(stages.lexicon_from_reviews(study).fitted_on, shipped_lexicon().fitted_on)
    assert len(added) == 1500


def adapted(folder, rows):
    reviews = write_reviews(folder / "mine.jsonl", rows)
    printed = cli("lexicon", "--reviews", reviews, "-o", folder / "mine.parquet").out
    return negbench.load(lexicon=folder / "mine.parquet"), printed


def test_adapting_learns_the_domain_and_keeps_the_rest(tmp_path):
    said = {"blick": 5, "frob": 1, "wooden": 3, "Irish": 5, "Muslim": 1, "from Darnell": 1}
    rows = [(f"Item {n} is {word}", said[word]) for n, word in enumerate([*said] * 150)]
    model, printed = adapted(tmp_path, rows)
    texts = ["It is blick", "It is frob", "It is not blick", "What a lovely garden"]
    labels = negbench.label(negbench.score(texts, model))
    assert labels == ["positive", "negative", "negative", "positive"]
    assert model.cutoffs == (-0.05, 0.05)
    assert len(set(negbench.score(["It is Irish", "It is Muslim", "It is Darnell"], model))) == 1
    assert all(system in printed for system in ("learned", "negbench", "vader"))


def test_a_learned_lexicon_keeps_nothing_private(tmp_path):
    said = {"blick": 5, "frob": 1, "wooden": 3}
    rows = [(f"Item {n} is {word}", said[word]) for n, word in enumerate([*said] * 100)]
    rows.append(("my code is xq7kq, i typed xq7kq and xq7kq was refused " * 5, 1))
    private = "card 4017223980561234, phone (871) 764-9182, mail quuxley@wibbleton.xyz"
    rows += [(f"Case {n}: {private}", 1) for n in range(20)]
    terms = " ".join(adapted(tmp_path, rows)[0].resources.lexicon.terms.to_pylist()).split()
    secrets = {"xq7kq", "4017223980561234", "9182", "quuxley", "wibbleton"}
    assert "blick" in terms and not secrets & set(terms)


def test_with_nothing_to_learn_the_shipped_scores_stay(tmp_path):
    said = {"wonderful": 5, "terrible": 1, "on the table": 3}
    rows = [(f"Item {n} is {word}", said[word]) for n, word in enumerate([*said] * 30)]
    model, printed = adapted(tmp_path, rows)
    texts = ["It is not bad", "Slow, but it does the job"]
    assert negbench.score(texts, model) == negbench.score(texts) and "no clear gain" in printed


def test_a_few_labels_move_the_cutoffs_and_leave_the_words(tmp_path):
    # These labellers call mild praise neutral, and have too few complaints to fit words on.
    said = {"wonderful": 5, "superb": 5, "decent": 3, "fine": 3, "terrible": 1}
    rows = [(f"Item {n} is {word}", said[word]) for n, word in enumerate([*said] * 12)]
    model, printed = adapted(tmp_path, rows)
    texts = ["Item 70 is fine", "Item 71 is superb", "Item 72 is terrible"]
    assert negbench.label(negbench.score(texts)) == ["positive", "positive", "negative"]
    assert negbench.label(negbench.score(texts, model)) == ["neutral", "positive", "negative"]
    assert model.resources.lexicon.scores.tolist() == shipped_lexicon().scores.tolist()
    assert "Only the cut-offs" in printed


def test_a_missing_class_and_labels_that_fit_no_text_are_pointed_out(tmp_path):
    words = ["wonderful", "terrible"] * 30
    right = [(f"Item {n} is {word}", 1 if n % 2 else 5) for n, word in enumerate(words)]
    printed = " ".join(adapted(tmp_path, right)[1].split())
    assert "0 of the 60 texts are neutral" in printed and "hardly follow" not in printed
    unrelated = [(text, 1 if n < 30 else 5) for n, (text, _) in enumerate(right)]
    assert "hardly follow" in adapted(tmp_path, unrelated)[1]


@pytest.mark.parametrize("stars", [[1, 5] * 15, [5] * 60])
def test_too_few_labels_or_one_class_are_refused(tmp_path, stars):
    reviews = write_reviews(tmp_path / "few.jsonl", [(f"Item {n}", s) for n, s in enumerate(stars)])
    assert "50 in all, of two classes" in refusal("lexicon", "--reviews", reviews)


def test_texts_in_another_language_can_be_learned(tmp_path):
    said = {"muy bueno": 5, "muy malo": 1}
    rows = [(f"El producto {n} es {word}", said[word]) for n, word in enumerate([*said] * 200)]
    scores = negbench.score(["Es muy bueno", "Es muy malo"], adapted(tmp_path, rows)[0])
    assert negbench.label(scores) == ["positive", "negative"]


def test_test_sets_that_leave_no_negation_to_learn_are_refused(folder):
    (folder / "greedy.toml").write_text('reviews = "reviews.jsonl"\n[lexicon]\nlearn = true')
    with pytest.raises(NegbenchError, match="smaller `size`"):
        negbench.grid(folder / "greedy.toml")
