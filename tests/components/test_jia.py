from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from negbench.components.batch import Batch, Resources
from negbench.components.registry import create
from negbench.components.scopes.jia.candidate import candidate_ends
from negbench.components.scopes.jia.scope import Jia
from negbench.lexicon.sources import builtin_lexicon
from negbench.parsing.parser import open_parser
from negbench.runtime.workers import Workers
from negbench.scoring.model import Model
from negbench.text.tokens import tokenise

SCOPES = ["jia", "sc4", "sc5", "sc1st", "sccs", "scbl", "scnegex"]


def batch_of(*texts):
    parser = open_parser(workers=Workers(1))
    return Batch(tokenise(texts), Resources(builtin_lexicon(), parser=parser))


def pieces(scope, text):
    batch = batch_of(text)
    rows = create("scope", scope).detect(batch)
    return [batch.tokens.original(*span) for span in zip(rows.start, rows.end, strict=True)]


def rules(text):
    rule = Jia().detect(batch_of(text)).rule
    return [rule.names[code] for code in rule.codes]


# The field that switches a rule off, a sentence, its scope, and the rule that ends it.
CASES = [
    ("delimiters", "It does not start when the weather is bad.", ["start"], "delimiter"),
    ("delimiters", "I did not buy it because it was cheap.", ["buy it"], "delimiter"),
    ("further_delimiters", "It does not wobble although it is ugly.", ["wobble"], "delimiter"),
    ("anymore", "It does not charge anymore with this awful cable.", ["charge"], "not ... anymore"),
    ("conjunctions", "It is not good or useful.", ["good", "useful"], "sentimental adjective"),
    ("conjunctions", "I do not like it or trust the maker.", ["like", "trust"], "sentimental verb"),
    ("sentimental_verbs", "I do not like this ugly case.", ["like"], "sentimental verb"),
    (
        "sentimental_verbs",
        "It runs without damaging the lovely floor.",
        ["damaging"],
        "sentimental verb",
    ),
    ("sentimental_verbs", "I no longer trust this awful brand.", ["trust"], "sentimental verb"),
    (
        "sentimental_adjectives",
        "I am not happy with this awful case.",
        ["happy"],
        "sentimental adjective",
    ),
    (
        "sentimental_adjectives",
        "It does not look good in bad light.",
        ["look good"],
        "sentimental adjective",
    ),
    (
        "sentimental_nouns",
        "I never had a problem with this great phone.",
        ["had a problem"],
        "sentimental noun",
    ),
    (
        "double_objects",
        "It did not give my lovely wife any trouble.",
        ["give", "any trouble"],
        "double object",
    ),
    ("special_phrases", "It is not only cheap but also good.", [""], "special phrase"),
    ("special_phrases", "No wonder people love it.", [""], "special phrase"),
    ("rhetorical_questions", "Isn't it a great phone?", [""], "rhetorical question"),
    ("rhetorical_questions", "Who would not love it?", [""], "rhetorical question"),
    ("restricted_comparatives", "I could not be happier.", [""], "restricted comparative"),
    ("restricted_comparatives", "It couldn't have been any worse.", [""], "restricted comparative"),
    ("restricted_comparatives", "It can't get better than this.", [""], "restricted comparative"),
    *[
        ("conditional_delimiters", text, [scope], "conditional delimiter")
        for text, scope in [
            ("I did not open it so that it would stay fresh.", "open it"),
            ("I did not return it as it was a great gift.", "return it"),
            ("It is not as loud as the awful old one.", "as loud"),
            ("I did not use the lid which is awful.", "use the lid"),
            ("I never met the man who sold this junk.", "met the man"),
            ("I do not know why people love it.", "know"),
            ("I did not visit the shop where they cheat you.", "visit the shop"),
            ("I would not buy it for a good friend.", "buy it"),
            ("It does not slice bread like a good knife.", "slice bread"),
            ('I have not read "Great Expectations" yet.', "read"),
        ]
    ],
]


@pytest.mark.parametrize(("field", "text", "scope", "rule"), CASES)
def test_each_rule_is_needed(field, text, scope, rule):
    assert pieces("jia", text) == scope
    assert rules(text)[0] == rule
    assert pieces(f"jia:{field}=false", text) != scope


def test_a_scope_resumes_after_a_delimiter_at_a_conjunct_of_a_word_that_it_kept():
    batch = batch_of("It will not open when wet or close properly.")
    candidate_ends(batch, Jia().cues(batch))
    opened, wet, conjunction, close = 3, 5, 6, 7
    for first, spans in ((opened, [[3, 4], [7, 9]]), (wet, [[3, 4]])):
        batch.parses.heads[[conjunction, close]] = first
        assert np.column_stack(Jia().detect(batch)[1:3]).tolist() == spans


def test_every_switch_has_a_sentence():
    assert {case[0] for case in CASES} == {field.name for field in fields(Jia)}


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("It is not so good.", "so good"),
        ("I do not know who is good.", "know who is good"),
        ("I do not regard it as a bargain.", "regard it as a bargain"),
        ("It is not for serious cooks.", "for serious cooks"),
        ("It does not look like a bargain.", "look like a bargain"),
        ('It is not a "good" buy.', 'a "good" buy'),
        ("That is not why I came.", "why I came"),
        ("I bought it, so why is it not working?", "working"),
        ("It is not better.", "better"),
        ("It is by no means perfect.", "perfect"),
        ("It does not fit, and the seller is rude.", "fit"),
        ("No, it is great.", ""),
    ],
)
def test_a_rule_whose_condition_is_not_met_leaves_the_scope(text, scope):
    assert pieces("jia", text) == [scope]


@pytest.mark.parametrize(
    "text",
    [text for field, text, *_ in CASES if field != "double_objects"][::3],
)
def test_with_every_rule_off_it_is_the_candidate_scope(text):
    off = ",".join(f"{field.name}=false" for field in fields(Jia))
    assert pieces(f"jia:{off}", text) == pieces("sccs", text)


def test_only_the_exceptions_are_exempt():
    rows = Jia().detect(batch_of("It is not only good.", "No, thanks.", "It is not good."))
    assert rows.exempt.tolist() == [True, False, False]


def test_a_term_is_flipped_once_for_each_scope_over_it():
    texts = "It is useful.", "It is not useful.", "I do not think it is not useful."
    plain, once, twice = Model.named("jia/invert/flat").run(batch_of(*texts)).scores
    assert plain == twice == -once > 0


@pytest.mark.parametrize(
    ("scope", "text", "expected"),
    [
        ("sc4", "It is hardly new, but it is good.", ["new, but it is"]),
        ("sc4:3", "It is hardly new, but it is good.", ["new, but it"]),
        ("sc5", "It is hardly new, but it is good.", ["new, but it is good"]),
        ("sc5", "It is not. Good though.", ["."]),
        ("sc1st", "It is not a very good or useful tool.", ["a very good"]),
        ("sc1st", "It does not span the shelf. Good though.", [""]),
        ("scbl", "Good it is not, and the box is awful.", ["Good"]),
        ("scbl", "Good, not great.", ["great"]),
        ("scbl", "Good. It is not blue. Great.", [""]),
        ("sccs", "I do not like this ugly case, sadly.", ["like this ugly case, sadly"]),
        ("scnegex", "Fine. The filter eliminates bad smells", ["The filter", "bad smells"]),
        ("scnegex", "Never", [""]),
    ],
)
def test_rivals(scope, text, expected):
    assert pieces(scope, text) == expected


WORDS = 'not no longer without good hate , . ? " or when so for it is give only could be'.split()  # noqa: SIM905
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join), max_size=3)


@given(TEXTS)
def test_rows_stay_in_their_sentence_and_do_not_depend_on_the_batch(texts):
    together, alone = batch_of(*texts), [batch_of(text) for text in texts]
    offsets = together.tokens.review_offsets
    for name in SCOPES:
        scope = create("scope", name)
        rows = scope.detect(together)
        assert np.array_equal(np.unique(rows.cue), scope.cues(together).start)
        assert (rows.start <= rows.end).all()
        assert (rows.end <= together.tokens.sentence_end(rows.cue)).all()
        separate = [
            row
            for batch, offset in zip(alone, offsets, strict=False)
            for row in (np.column_stack(scope.detect(batch)[:3]) + offset).tolist()
        ]
        assert np.column_stack(rows[:3]).tolist() == separate


def test_sm_gives_a_sentence_one_of_four_answers():
    texts = "Good and nice.", "Not good, awful.", "Good but awful.", "A box.", "Good. Good, awful."
    scores = Model.named("window/invert/sm").run(batch_of(*texts)).scores
    np.testing.assert_allclose(scores, [1, -1, 0, np.nan, 0.5])
