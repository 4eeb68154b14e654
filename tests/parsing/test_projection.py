import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negbench.parsing.parses import RELATIONS, TAGS, label_codes
from negbench.parsing.pieces import cut
from negbench.parsing.projection import Arcs, project
from negbench.parsing.store import deserialise, serialise
from negbench.text.tokens import tokenise


def projected(words, tags, relations, heads):
    tokens, wanted = tokenise([" ".join(words)], split_sentences=False), np.array([True])
    offsets = np.array([0, len(words)])
    arcs = Arcs(
        np.array(heads), label_codes(relations, RELATIONS), label_codes(tags, TAGS), offsets
    )
    records = serialise(arcs, project(arcs))
    return tokens, deserialise(records, np.array([0]), cut(tokens, wanted), wanted, len(tokens))[0]


# Each word is written word/tag/relation/head.
CASES = {
    "(S (NP I) (VP do not (VP like (NP it))) .)": (
        "I/PRP/nsubj/3 do/VBP/aux/3 not/RB/neg/3 like/VB/ROOT/3 it/PRP/dobj/3 ././punct/3"
    ),
    "(S (VP Do not (VP (VP buy) or (VP rent))))": (
        "Do/VB/aux/2 not/RB/neg/2 buy/VB/ROOT/2 or/CC/cc/2 rent/VB/conj/2"
    ),
    "(S (VP (VP Does not (VP fit)) but (VP works)))": (
        "Does/VBZ/aux/2 not/RB/neg/2 fit/VB/ROOT/2 but/CC/cc/2 works/VBZ/conj/2"
    ),
    "(S (S (VP Did not (VP (VP fit) or (VP work)))) so (S (NP we) (VP left)) .)": (
        "Did/VBD/aux/2 not/RB/neg/2 fit/VB/ROOT/2 or/CC/cc/2 work/VB/conj/2 so/CC/cc/4 "
        "we/PRP/nsubj/7 left/VBD/conj/4 ././punct/7"
    ),
    "(S (S (NP It) (VP is not (ADJP good))) , (S (NP it) (VP leaks)))": (
        "It/PRP/nsubj/1 is/VBZ/ROOT/1 not/RB/neg/1 good/JJ/acomp/1 ,/,/punct/1 it/PRP/nsubj/6 "
        "leaks/VBZ/ccomp/1"
    ),
    "(S (VP Stop (SBAR if (S (NP it) (VP leaks)))))": (
        "Stop/VB/ROOT/0 if/IN/mark/3 it/PRP/nsubj/3 leaks/VBZ/advcl/0"
    ),
    "(ADJP (ADJP not sure) (S but (NP it) (VP works)))": (
        "not/RB/neg/1 sure/JJ/ROOT/1 but/CC/cc/4 it/PRP/nsubj/4 works/VBZ/ccomp/1"
    ),
    "(S (S (VP Does not (VP fit))) ( (PP for (NP me)) ))": (
        "Does/VBZ/aux/2 not/RB/neg/2 fit/VB/ROOT/2 (/-LRB-/punct/2 for/IN/prep/2 me/PRP/pobj/4 "
        ")/-RRB-/punct/2"
    ),
    "(NP (NP no trouble) (PP with (NP it)))": (
        "no/DT/det/1 trouble/NN/ROOT/1 with/IN/prep/1 it/PRP/pobj/2"
    ),
    "(NP no need (S (VP to (VP wait))))": ("no/DT/det/1 need/NN/ROOT/1 to/TO/aux/3 wait/VB/acl/1"),
    "(NP no sign (SBAR that (S (NP it) (VP leaks))))": (
        "no/DT/det/1 sign/NN/ROOT/1 that/IN/mark/4 it/PRP/nsubj/4 leaks/VBZ/acl/1"
    ),
    "(NP (NP no lid) (S (VP included)))": "no/DT/det/1 lid/NN/ROOT/1 included/VBN/acl/1",
    "(S (VP Do not (VP think , (SBAR that (S (NP it) (VP leaks))))))": (
        "Do/VB/aux/2 not/RB/neg/2 think/VB/ROOT/2 ,/,/punct/2 that/IN/mark/6 it/PRP/nsubj/6 "
        "leaks/VBZ/ccomp/2"
    ),
    "(NP no bells or (NP whistles))": "no/DT/det/1 bells/NNS/ROOT/1 or/CC/cc/1 whistles/NNS/conj/1",
    "(NP (NP no lid) and (NP a dent))": (
        "no/DT/det/1 lid/NN/ROOT/1 and/CC/cc/1 a/DT/det/4 dent/NN/conj/1"
    ),
    "(NP not (NP (NP a toy) (PP for (NP cats))))": (
        "not/RB/neg/2 a/DT/det/2 toy/NN/ROOT/2 for/IN/prep/2 cats/NNS/pobj/3"
    ),
    "(S (NP Pans) (VP came (SBAR (WHNP that) (S (VP stick)))))": (
        "Pans/NNS/nsubj/1 came/VBD/ROOT/1 that/WDT/nsubj/3 stick/VBP/relcl/0"
    ),
}


@pytest.mark.parametrize(("tree", "parse"), CASES.items())
def test_projection(tree, parse, bracketed):
    words, tags, relations, heads = zip(*(word.split("/") for word in parse.split()), strict=True)
    tokens, parses = projected(words, tags, relations, list(map(int, heads)))
    assert bracketed(tokens, parses.trees) == [tree]


@st.composite
def any_parse(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 14)))))
    common = ["conj", "cc", "aux", "nsubj", "punct", "mark", "neg"] * 6
    heads, relations = [order[0]] * len(order), ["ROOT"] * len(order)
    for place, token in enumerate(order[1:], 1):
        heads[token] = draw(st.sampled_from(order[:place]))
        relations[token] = draw(st.sampled_from([*common, *RELATIONS[1:]]))
    return ["x"] * len(order), [draw(st.sampled_from(TAGS)) for _ in order], relations, heads


@settings(max_examples=300)
@given(parse=any_parse())
def test_any_dependencies_give_a_tree(parse, assert_well_formed):
    assert_well_formed(*projected(*parse))
