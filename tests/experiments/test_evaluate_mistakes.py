"""Ways in which a newcomer could get a plausible and wrong evaluation."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import negbench
from negbench.runs.config import load_config
from tests.experiments.test_evaluate import CLASSES, QUICK, evaluated
from tests.support import cli, refusal

pytestmark = pytest.mark.usefixtures("frame")


def test_a_lexicon_with_no_model_is_given_to_the_default_model():
    Path("own.csv").write_text("term,score\ngreat,0.9\nlove,0.8\nbad,-0.9\nwaste of,-0.8\n")
    mine = pd.read_csv("mine.csv")
    model = negbench.load(lexicon="own.csv")
    right = negbench.label(negbench.score(mine.text, model), model) == mine.rating.map(CLASSES)
    for flag, name in (("--lexicon", ""), ("--compare-lexicon", "@own")):
        row = evaluated("mine.csv", flag, "own.csv").loc["all", f"clause/lookup/sum{name}"]
        assert row.accuracy == pytest.approx(right.mean())


def test_added_words_are_compared_with_the_shipped_model():
    Path("own.csv").write_text("term,score\nzorpy,-0.9\nblinky,0.9\n")
    rows = {"text": ["It is zorpy.", "It is blinky."], "label": ["negative", "positive"]}
    pd.DataFrame(rows).to_csv("slang.csv", index=False)
    accuracy = evaluated("slang.csv", "--words", "own.csv").loc["all"].accuracy
    assert accuracy["negbench+own"] == 1 > accuracy["negbench"]


@pytest.mark.parametrize("column", ["prob", "roberta"])
def test_true_labels_beside_the_predictions_are_not_taken_for_them(column):
    mine = pd.read_csv("mine.csv")
    answers = {"prob": (0.1, 0.8), "roberta": ("negative", "positive")}[column]
    table = {"text": mine.text, "label": mine.rating.map(CLASSES)}
    table[column] = [answers[row % 2] for row in mine.index]
    pd.DataFrame(table).to_csv("preds.csv", index=False)
    said = refusal("evaluate", "mine.csv", "--peer", "file:preds.csv")
    assert f"in 'label' or in '{column}'" in said


def test_a_function_may_answer_as_vader_does():
    analyser = SentimentIntensityAnalyzer()
    peers = {"own": lambda texts: [analyser.polarity_scores(text) for text in texts]}
    found = negbench.evaluate("mine.csv", peers=peers).set_index("system").macro_f1
    assert found["own"] == found["vader"]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda texts: [float("nan")] * len(texts), "missing"),
        (lambda texts: [{"joy": 1}] * len(texts), "is not a number"),
        (lambda text: 0.5, "a list of texts"),
    ],
)
def test_a_function_with_no_usable_answers_is_refused(function, cause):
    with pytest.raises(negbench.NegbenchError, match=cause):
        negbench.evaluate("mine.csv", peers=function)


def test_our_own_scores_are_never_the_truth():
    mine = pd.read_csv("mine.csv")
    mine[["text"]].assign(sentiment=mine.rating.map(CLASSES)).to_csv("gold.csv", index=False)
    cli("score", "gold.csv", "-o", "scored.csv")
    assert "input_sentiment" in refusal("evaluate", "scored.csv", "--scale=-1-1")


def test_labels_in_other_words_are_refused_by_name():
    mine = pd.read_csv("mine.csv")
    moods = mine.rating.map({1: "Angry", 2: "Angry", 5: "Happy"}).fillna("Neutral")
    mine[["text"]].assign(label=moods).to_csv("moods.csv", index=False)
    said = refusal("evaluate", "moods.csv")
    assert "'Angry'" in said and "'Happy'" in said


def test_few_pairs_give_no_conclusion():
    said = " ".join(cli("evaluate", "mine.csv", "--pair", "category").out.split())
    assert "pairs, draw no conclusion" in said


def test_lexicons_that_answer_only_neutral_are_not_ranked():
    Path("faint.csv").write_text("term,score -1 to 1\ngreat,0.01\nbad,-0.01\n")
    lexicons = "--compare-lexicon", "vader", "--compare-lexicon", "faint.csv"
    said = " ".join(cli("grid", "--reviews", "mine.csv", *QUICK, *lexicons).out.split())
    assert "With faint, every model calls nearly all texts neutral" in said
    assert "The best model is" not in said


def test_a_notice_on_other_reviews_is_not_inherited():
    Path("own.toml").write_text('extends = "demo"\nreviews = ["mine.csv"]\n')
    assert load_config(Path("own.toml")).notice == ""


def test_a_polars_expression_is_refused_with_the_way_to_do_it():
    with pytest.raises(negbench.NegbenchError, match="map_batches"):
        negbench.score(pl.col("text"))
