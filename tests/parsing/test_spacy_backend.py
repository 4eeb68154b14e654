import json

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from thinc.api import get_current_ops

from negbench.parsing.parses import RELATIONS, TAGS
from negbench.parsing.pieces import cut, words_of
from negbench.parsing.spacy_backend import Spacy
from negbench.text.tokens import tokenise


def sentences_of(texts):
    tokens = tokenise(texts)
    pieces = cut(tokens, np.ones(tokens.sentence_count, bool))
    return words_of(tokens, pieces.start, pieces.end)


def arcs_of(sentences):
    """Each token's distance to its head, its relation and its tag."""
    heads, relations, tags, _ = Spacy().parse(sentences)[0]
    rows = enumerate(zip(heads, relations, tags, strict=True))
    return [(head - at, RELATIONS[relation], TAGS[tag]) for at, (head, relation, tag) in rows]


@pytest.fixture(scope="module")
def stock(model_folder):
    return spacy.load(model_folder, exclude=["ner", "lemmatizer"])


def agreement(stock, texts):
    sentences = sentences_of(texts)
    docs = (
        Doc(stock.vocab, words, spaces, sent_starts=[True] + [False] * (len(words) - 1))
        for words, spaces in sentences
    )
    theirs = [(word.head.i - word.i, word.dep_, word.tag_) for d in stock.pipe(docs) for word in d]
    return np.mean([mine == other for mine, other in zip(arcs_of(sentences), theirs, strict=True)])


def test_parses_agree_with_stock_spacy(stock, reviews):
    assert agreement(stock, reviews) >= 0.999


def test_parses_of_real_reviews_agree_with_stock_spacy(stock, data):
    lines = next((data / "hii").glob("small_*")).read_text(encoding="utf-8").splitlines()
    assert agreement(stock, [json.loads(line)["reviewText"] for line in lines[:250]]) >= 0.999


def test_crossing_arcs_and_single_words_agree_with_stock_spacy(stock):
    texts = ["What are you waiting for?", "I bought a kettle yesterday that leaks.", "No"]
    assert agreement(stock, texts) == agreement(stock, texts[2:]) == 1


def test_a_sentence_has_the_same_parse_in_any_batch(reviews):
    sentences = sentences_of(reviews[:30])
    assert arcs_of(sentences) == [arc for sentence in sentences for arc in arcs_of([sentence])]


def test_other_pipelines_keep_their_blas():
    arcs_of(sentences_of(["Fine."]))
    assert get_current_ops().use_blis
