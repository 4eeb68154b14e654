"""`negbench.vader` keeps the meaning of VADER's idioms, whichever default model is shipped."""

import copy
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vaderSentiment import vaderSentiment

import negbench
from negbench.lexicon.storage import SHIPPED_LEXICON
from negbench.vader import SentimentIntensityAnalyzer
from negbench.vader_scale import shipped_scale
from scripts.fit_vader_scale import fit_curve

VADER = vaderSentiment.SentimentIntensityAnalyzer()
TEXTS = [
    json.loads(line)["text"]
    for path in sorted((Path(__file__).parents[1] / "corpora/demo").glob("*.jsonl"))
    for line in path.read_text("utf-8").splitlines()
] + ["The meeting is on Tuesday.", "zxqv", "Superb! " * 40 + "Awful! " * 40]
GERMAN = "Das Gerät ist leider nach zwei Wochen kaputt gegangen und ich bin sehr enttäuscht."


@pytest.fixture
def analyzer():
    return SentimentIntensityAnalyzer()


def table(analyzer, texts=TEXTS):
    return pd.DataFrame(map(analyzer.polarity_scores, texts))


def compound(analyzer, text):
    return analyzer.polarity_scores(text)["compound"]


@pytest.mark.parametrize("name", ["default", "window/invert/flat"])
def test_compound_rises_with_the_score_and_keeps_its_label(name):
    model = negbench.load(name)
    scores = pd.Series(negbench.score(TEXTS, model))
    ours, labels = table(SentimentIntensityAnalyzer(model=model)), negbench.label(scores, model)
    assert ours.compound[scores.argsort()].is_monotonic_increasing
    assert (ours.compound > 0.05).equals(labels == "positive")
    assert (ours.compound < -0.05).equals(labels == "negative")
    assert (ours.compound == 0).equals(labels == "neutral") and labels.nunique() == 3


def test_the_numbers_are_in_vaders_range(analyzer):
    ours, theirs = table(analyzer), table(VADER)
    assert list(ours) == list(theirs)
    assert np.allclose(ours.neg + ours.neu + ours.pos, 1, atol=0.002)
    assert (ours.mean() - theirs.mean())[["neg", "neu", "pos"]].abs().max() < 0.1
    assert abs((ours.compound >= 0.5).mean() - (theirs.compound >= 0.5).mean()) < 0.2
    assert (ours.neu[ours.compound == 0] == 1).all()


@given(
    st.floats(-1, 1),
    st.sampled_from([(-0.05, 0.05), (-0.2, 0.2), (0.1, 0.4)]),
    st.lists(st.floats(-1, 1).map(lambda part: round(part, 9)), max_size=8),
    st.integers(1, 12),
)
def test_the_shares_agree_with_compound(score, cutoffs, parts, words):
    value = shipped_scale().compound(score, cutoffs)
    negative, neutral, positive = shipped_scale().shares(value, np.array(parts), words)
    assert abs(value) < 1 and min(negative, neutral, positive) >= 0
    assert negative + neutral + positive == pytest.approx(1)
    assert (positive - negative) * value >= 0 and (neutral < 1) == (value != 0)


def test_a_fitted_curve_gives_vaders_share_of_strong_texts():
    random = np.random.default_rng(0)
    margins, compounds = random.random(2000) ** 3, random.uniform(0.06, 0.99, 2400)
    curve = fit_curve(margins, compounds)
    strong = sum(curve.at(margin) >= 0.5 for margin in margins)
    assert strong == pytest.approx((compounds >= 0.5).sum(), abs=5)


@pytest.mark.parametrize("text", ["", " \n", None, float("nan")])
def test_no_text_gets_four_zeros(analyzer, text):
    assert analyzer.polarity_scores(text) == VADER.polarity_scores("")


def test_another_language_warns_once_and_a_link_never(analyzer):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert compound(analyzer, "@bob https://example.com/a") == 0 and not caught
        answers = [analyzer.polarity_scores(text) for text in (GERMAN, f"{GERMAN} Schade.")]
    assert answers == [{"neg": 0, "neu": 1, "pos": 0, "compound": 0}] * 2
    assert [(w.filename, "not in English" in str(w.message)) for w in caught] == [(__file__, True)]


def test_the_dicts_are_vaders(analyzer):
    assert json.loads(json.dumps(analyzer.lexicon)) == VADER.lexicon == analyzer.make_lex_dict()
    assert analyzer.emojis == VADER.emojis == analyzer.make_emoji_dict()
    assert analyzer.lexicon_file.split() == VADER.lexicon_full_filepath.split()


def test_every_edit_of_the_lexicon_counts_and_stays_in_its_analyzer(analyzer):
    before = compound(analyzer, "awful")
    analyzer.lexicon.update({"blorpy": -3.2})
    assert compound(analyzer, "blorpy") < -0.05 < compound(analyzer, "not blorpy")
    analyzer.lexicon |= {"blorpy": 9}
    assert compound(analyzer, "blorpy") > 0.05 > compound(SentimentIntensityAnalyzer(), "blorpy")
    analyzer.lexicon.pop("awful")
    assert compound(analyzer, "awful") == 0
    analyzer.lexicon = {**analyzer.lexicon, "snazz": -3}
    assert compound(analyzer, "snazz") < -0.05 < 0.05 < compound(analyzer, "great")
    for other in (pickle.loads(pickle.dumps(analyzer)), copy.deepcopy(analyzer)):
        assert compound(other, "snazz") == compound(analyzer, "snazz")
    analyzer.lexicon = analyzer.make_lex_dict()
    assert compound(analyzer, "awful") == before < -0.05


def test_a_rating_that_cannot_count_is_named(analyzer):
    analyzer.lexicon.update({"@bob": 2.0, float("nan"): 1.0, "blorpy": -3.0})
    with pytest.warns(UserWarning, match="1 of .* '@bob'"):
        assert compound(analyzer, "blorpy") < -0.05
    analyzer.lexicon["blorpy"] = "bad"
    with pytest.raises(negbench.NegbenchError, match="blorpy"):
        compound(analyzer, "blorpy")


def test_emojis_can_be_described_rated_or_removed(analyzer):
    assert compound(analyzer, "😡") < -0.05
    analyzer.emojis["😡"] = "wonderful"
    assert compound(analyzer, "So😡") == compound(analyzer, "So wonderful")
    analyzer.emojis = {}
    assert compound(analyzer, "😡") == 0
    analyzer.lexicon["😡"] = 3
    assert compound(analyzer, "😡") > 0.05


@pytest.mark.parametrize(
    "name", ["vader_lexicon.txt", "sentiment/vader_lexicon.zip/vader_lexicon/vader_lexicon.txt"]
)
def test_either_librarys_default_file_changes_nothing(analyzer, name):
    assert table(SentimentIntensityAnalyzer(name), TEXTS[:20]).equals(table(analyzer, TEXTS[:20]))


def test_an_extended_file_adds_words_and_a_small_one_replaces_them(analyzer, tmp_path):
    file = tmp_path / "mine.txt"
    file.write_text(f"{analyzer.lexicon_file}\nblorpy\t-3\t0.5\t[-3]\n", "utf-8")
    extended = SentimentIntensityAnalyzer(lexicon_file=f"file:{file}")
    assert compound(extended, "blorpy") < -0.05
    assert compound(extended, "It leaks.") == compound(analyzer, "It leaks.")
    file.write_text("blorpy\t-3\n")
    own = SentimentIntensityAnalyzer(lexicon_file=file)
    assert compound(own, "blorpy") < -0.05 < 0.05 < compound(own, "not blorpy")
    assert compound(own, "A useless waste, and it leaks.") == 0
    own.lexicon.clear()
    assert compound(own, "blorpy") == 0


def test_a_subclass_may_fill_the_dicts_itself():
    class Mine(SentimentIntensityAnalyzer):
        def __init__(self):
            self.lexicon_file = "snazz\t2.5"
            self.lexicon, self.emojis = self.make_lex_dict(), {}

    assert compound(Mine(), "snazz") > 0.05


def test_a_wrong_file_is_refused(tmp_path):
    file = tmp_path / "mine.txt"
    for content, message in ((b"a\t1\nb,2", "Line 2"), (b"caf\xe9\t1", "UTF-8")):
        file.write_bytes(content)
        with pytest.raises(negbench.NegbenchError, match=message):
            SentimentIntensityAnalyzer(file)
    for wrong, message in (("absent.txt", "no file"), ({"a": 1}, "lexicon.update")):
        with pytest.raises(negbench.NegbenchError, match=message):
            SentimentIntensityAnalyzer(wrong)


def test_the_constructor_takes_a_model_or_a_learned_lexicon(analyzer):
    mine = SentimentIntensityAnalyzer(negbench.load(words={"blorpy": -0.8}))
    mine.lexicon["snazz"] = 3
    assert compound(mine, "blorpy") < -0.05 < 0.05 < compound(mine, "snazz")
    learned = SentimentIntensityAnalyzer(lexicon_file=SHIPPED_LEXICON)
    assert table(learned, TEXTS[:20]).equals(table(analyzer, TEXTS[:20]))
