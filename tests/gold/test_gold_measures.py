import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from negbench.components.base import Scopes
from negbench.gold.alignment import Alignment
from negbench.gold.measures import counts, measures
from negbench.gold.sentences import GoldSentence, MarkedNegation
from negbench.parsing.brackets import detokenise
from negbench.text.cues import Cues, find_cues


def negation(cue, scope, affix=None):
    return MarkedNegation(tuple(cue), frozenset(scope), affix)


def sentence(text, *negations):
    return GoldSentence(tuple(text.split()), negations)


def figures(sentences, found):
    return {name: value.estimate for name, value in measures(counts(sentences, found)).items()}


def test_words_are_joined_as_people_write():
    words = "`` I do n't , '' he 's said -LRB- \" no \" -RRB- ."
    assert "".join(detokenise(words.split())) == '"I don\'t," he\'s said ("no").'


@pytest.mark.parametrize(
    ("text", "cue", "expected"),
    [
        ("I do n't care", [1, 2], "n't"),
        ("I cannot say", [1], "not"),
        ("It is by no means bad", [2, 3, 4], "by no means"),
        ("neither hot nor cold", [0, 2], "neither"),
        ("Faults : none", [1, 2], "none"),
    ],
)
def test_a_gold_cue_reaches_detectors_as_they_would_find_it(text, cue, expected):
    alignment = Alignment([sentence("Déjà vu ."), sentence(text, negation(cue, []))])
    (start,), (end,) = alignment.gold_cues
    assert alignment.tokens.original(start, end) == expected


def test_predictions_come_back_in_the_corpus_words():
    alignment = Alignment([sentence("\u200b"), sentence("I cannot re-use it")])
    cues = find_cues(alignment.tokens)
    found = alignment.negations(cues, Scopes(cues.start, cues.start - 2, cues.end + 1), gold=False)
    assert found == [[], [negation([1], [0, 2])]]


def test_a_cue_in_its_own_scope_is_an_affix_and_an_exempt_one_is_no_cue():
    alignment = Alignment([sentence("not only useless")])
    cues = Cues(np.array([0, 2]), np.array([1, 3]))
    scopes = Scopes(cues.start, np.array([1, 2]), cues.end, exempt=np.array([True, False]))
    assert alignment.negations(cues, scopes, gold=False) == [[negation([2], [2], ("less", "use"))]]


WORDS = ["a", "naïve", "so-so", "don't", "cannot", ",", "''", "-LRB-", "1,000", "&amp;", "it's"]


@given(st.lists(st.lists(st.tuples(st.sampled_from(WORDS), st.booleans())), min_size=1))
def test_a_detector_that_repeats_gold_scores_one(texts):
    sentences = [
        GoldSentence(
            ("never", "mind", ";", *(word for word, _ in text)),
            (negation([0], [1, *(i for i, (w, on) in enumerate(text, 3) if on)]),),
        )
        for text in texts
    ]
    alignment = Alignment(sentences)
    rows = [
        (cue, token, token + 1)
        for cue, (_, number, gold) in alignment.gold.items()
        for token in alignment.tokens_of(number, gold.scope)
    ]
    found = alignment.negations(alignment.gold_cues, Scopes(*np.array(rows).T), gold=True)
    assert set(figures(sentences, found).values()) == {1}


def test_a_worked_example():
    sentences = [
        sentence("not good , no longer cheap", negation([0], [1, 2]), negation([3, 4], [5])),
        sentence("a hopeless case", negation([1], [0, 1, 2], ("less", "hope"))),
        sentence("not only good"),
    ]
    found = [[negation([0], [1]), negation([3], [4, 5])], [], [negation([0], [1, 2])]]
    assert figures(sentences, found) == pytest.approx(
        {
            "cue_f1": 2 / 3,
            "cue_exact_f1": 1 / 3,
            "token_precision": 2 / 5,
            "token_recall": 2 / 5,
            "token_f1": 2 / 5,
            "exact_match": 1 / 3,
        }
    )


def test_the_right_words_under_the_wrong_cue_earn_nothing():
    gold = sentence("not good never", negation([0], [1]))
    assert figures([gold], [[negation([2], [1])]])["token_f1"] == 0


def test_scopes_without_cues_are_paired_by_overlap():
    gold = sentence("a b c d e f", negation([], [0, 1]), negation([], [3, 4, 5]))
    result = figures([gold], [[negation([2], [1, 4, 5])]])
    assert (result["token_precision"], result["token_recall"]) == pytest.approx((2 / 3, 2 / 5))
