import pytest
from hypothesis import given
from hypothesis import strategies as st

from negbench.text.informal import SILENT, normalise
from negbench.text.tokens import tokenise

PIECES = [
    *["not", "good", "sooo", "Joy", "at", "Best", "Buy", "hard", "of", "hearing", "muy", "1", "𝐚"],
    *[" ", " ", " ", "\n", ".", ":", "/", "-", "_", "#", "@", "http", "www", "com", "#cantwait"],
]
texts = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(), max_size=4
)


def keys(text):
    return normalise(tokenise([text])).keys.tolist()


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("I haaaate waaaaiting", "I hate waiting"),
        ("goooood and coooool", "good and cool"),
        ("#worstserviceever", "worst service ever"),
        ("#DontBuyIt", "don't buy it"),
        ("not #good", "not good"),
        ("𝗱𝗼𝗻'𝘁 𝓁𝒾𝓀𝑒 ⓘⓣ", "don't like it"),
        ("see https://a.io/bad?x=1, then", "see, then"),
        ("at www.awful.biz or shop.com/broken-link", "at or"),
        ("@best_friend wrote to sad@mail.org today", "wrote to today"),
        ("due 1/10/2020", "due"),
        ("an ill-made cup", "a ill made cup"),
    ],
)
def test_typed_text_reads_as_plain_text(typed, plain):
    assert keys(typed) == tokenise([plain]).keys.tolist()


def test_the_plain_tokeniser_is_left_alone():
    assert len(tokenise(["#worstserviceever http://a.io"])) == 8


@pytest.mark.parametrize(
    ("text", "silent"),
    [
        ("We met Hope there", ["Hope"]),
        ("Faith is here", ["Faith"]),
        ("Hope it works", []),
        ("we hope so", []),
        ("a night in Great Falls", ["Great Falls"]),
        ("Pure Joy In A Cup", []),
        ("he is hard of hearing", ["hard of hearing"]),
        ("it is hard of course", []),
    ],
)
def test_names_are_silent(text, silent):
    tokens = normalise(tokenise([text]))
    names = [tokens.original(at, at + 1) for at, key in enumerate(tokens.keys) if key == SILENT]
    assert names == silent


@given(texts, st.booleans())
def test_offsets_point_into_each_text_and_batches_change_nothing(texts, english_only):
    tokens = normalise(tokenise(texts), english_only=english_only)
    assert (tokens.starts < tokens.ends).all() and (tokens.ends[:-1] <= tokens.starts[1:]).all()
    assert (tokens.sentence_offsets[:-1] < tokens.sentence_offsets[1:]).all()
    assert (tokens.text_offsets[tokens.review_of] <= tokens.starts).all()
    assert (tokens.ends <= tokens.text_offsets[tokens.review_of + 1]).all()
    alone = [normalise(tokenise([text]), english_only=english_only) for text in texts]
    assert tokens.keys.tolist() == [key for one in alone for key in one.keys]
