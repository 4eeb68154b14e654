from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from negbench.components.batch import Batch, Resources
from negbench.lexicon.equations import BIN_COUNT, PUBLISHED_SPECIFICITY, Bins, Equations
from negbench.lexicon.lexicon import PUBLISHED_SHIFT
from negbench.parsing.brackets import parse_brackets
from negbench.parsing.parses import Parses
from negbench.scoring.model import Model
from negbench.text.tokens import tokenise
from tests.support import lexicon_of, run

SCORES = {"good": 0.6, "bad": -0.5, "fine": 0.25, "dull": -0.125, "plain": 0.0}
LEXICON = lexicon_of(SCORES)
CUES = ("not", "never")
# With no deviation, a drawn frequency is 1,000 and a drawn dispersion 0.1.
EQUATIONS = Equations(
    PUBLISHED_SHIFT,
    PUBLISHED_SPECIFICITY,
    np.array([5e4, 2e4, 300.0, 0.0, 10.0]),
    np.array([0.01, 0.02, 0.05, np.nan, 0.3]),
    PUBLISHED_SPECIFICITY,
    Bins(np.tile([1000, 0.1], (BIN_COUNT, 1)), np.zeros((BIN_COUNT, 2)), np.ones(BIN_COUNT, int)),
)
RESOURCES = {"equations": EQUATIONS, "antonyms": np.array([-0.5, 0.6, np.nan, np.nan, np.nan])}


def equation_4(score, frequency, dispersion):
    a, b, c, d, e = PUBLISHED_SPECIFICITY
    return max(-1, a + b * score + c * frequency + d * dispersion + e * frequency * dispersion)


def by_lookup(word, score):
    row = list(SCORES).index(word) if word in ("good", "bad", "fine", "plain") else None
    counts = (1000, 0.1) if row is None else (EQUATIONS.frequency[row], EQUATIONS.dispersion[row])
    return equation_4(score, *counts)


PLAIN_RESOLVERS = {
    "invert": lambda word, score: -score,
    "shift": lambda word, score: -0.06592 - 0.3632 * score,
    "antonym": lambda word, score: {"good": -0.5, "bad": 0.6}.get(word, score),
    "specificity": by_lookup,
    "specificity-lite": lambda word, score: equation_4(score, 1000, 0.1),
    "so-cal": lambda word, score: score - 0.8 * np.sign(score),
    "damped": lambda word, score: -0.74 * score,
}


def plain_window_flat(review, resolve, n):
    means = []
    for words in review:
        flips = [0] * len(words)
        for cue in (at for at, word in enumerate(words) if word in CUES):
            for at in range(len(words))[cue + 1 :][:n]:
                if words[at] == ",":
                    break
                flips[at] += 1
        pairs = zip(words, flips, strict=True)
        if scores := [
            resolve(w, SCORES[w]) if f % 2 else SCORES[w] for w, f in pairs if w in SCORES
        ]:
            means.append(mean(scores))
    return mean(means) if means else np.nan


word = st.sampled_from([*SCORES, *CUES, "it", ","])
reviews = st.lists(st.lists(st.lists(word, min_size=1, max_size=9), max_size=3), max_size=4)


@given(reviews, st.sampled_from(sorted(PLAIN_RESOLVERS)), st.integers(1, 5))
def test_arrays_agree_with_a_plain_version(reviews, resolver, n):
    texts = [" ".join(" ".join(words) + " ." for words in review) for review in reviews]
    scores = run(f"window:{n}/{resolver}/flat", texts, LEXICON, **RESOURCES).scores
    expected = [plain_window_flat(review, PLAIN_RESOLVERS[resolver], n) for review in reviews]
    np.testing.assert_allclose(scores, expected, atol=1e-12)


def run_on_tree(model, brackets, lexicon):
    treebank = parse_brackets(brackets)
    tokens = tokenise([" ".join(treebank.words)])
    parses = Parses(np.ones(1, bool), None, None, None, treebank.trees)
    return Model.named(model).run(Batch(tokens, Resources(lexicon, **RESOURCES), parses)).scores[0]


def test_figure_4():
    lexicon = lexicon_of(
        {"think": 0.391, "instructions": -0.174, "provided": 0.054, "helpful": 0.875}
    )
    tree = """(S (NP (PRP I)) (VP (VBP think) (NP (DT the) (NNS instructions))
              (PP (VBN provided) (VP (VBD were) (JJ helpful)))))"""
    assert run_on_tree("none/none/flat", tree, lexicon) == pytest.approx(0.287, abs=0.00051)
    assert run_on_tree("none/none/structure", tree, lexicon) == pytest.approx(0.227, abs=0.0005)


# A tree is a word, or a list of trees. Its one cue is a first child, as in "not (very good)".
subtree = st.recursive(
    st.sampled_from([*SCORES, "it"]), lambda t: st.lists(t, min_size=2, max_size=3), max_leaves=6
)


def brackets_of(tree):
    return f"(X {tree})" if isinstance(tree, str) else f"(S {' '.join(map(brackets_of, tree))})"


def leaves(tree):
    return [tree] if isinstance(tree, str) else [leaf for child in tree for leaf in leaves(child)]


def plain_structure(tree, resolve):
    if isinstance(tree, str):
        return SCORES.get(tree)
    values = []
    for child in tree:
        if (value := plain_structure(child, resolve)) is not None:
            words = [leaf for leaf in leaves(child) if leaf in SCORES]
            values.append(resolve(" ".join(words), value) if tree[0] == "not" else value)
    return mean(values) if values else None


@given(
    subtree, st.lists(subtree, min_size=1, max_size=3), st.sampled_from(["shift", "specificity"])
)
def test_tree_scope_resolves_each_sibling_as_a_whole(before, siblings, resolver):
    tree = [before, ["not", *siblings], "good"]
    score = run_on_tree(f"tree/{resolver}/structure", brackets_of(tree), LEXICON)
    assert score == pytest.approx(plain_structure(tree, PLAIN_RESOLVERS[resolver]))


def test_no_sentiment_word_is_not_a_score_of_zero():
    scores = run("none/none/flat", ["it", "plain", "it. good.", "plain. good."], LEXICON).scores
    np.testing.assert_allclose(scores, [np.nan, 0, 0.6, 0.3])


def test_an_entry_with_a_cue_is_matched_only_by_a_resolver_that_reads_cues():
    lexicon = lexicon_of({"good": 0.6, "not good": -0.9, "good grief": -0.4}, phrases=True)
    scores = run("window/invert/flat", ["not good", "good grief"], lexicon).scores
    assert scores.tolist() == [-0.6, -0.4]
    assert run("clause/lookup/flat", ["not good"], lexicon).scores.tolist() == [-0.9]


def test_lookup_backs_off_to_the_line_through_its_known_pairs():
    scores = {f"w{n}": n / 20 for n in range(-15, 16)}
    lexicon = lexicon_of(
        scores := {k.replace("-", "m"): v for k, v in scores.items()} | {"new": 0.5},
        {term: -0.1 - 0.5 * score for term, score in scores.items() if term != "new"},
    )
    assert run("clause/lookup/flat", ["not new"], lexicon).scores[0] == pytest.approx(-0.35)
