import numpy as np
import pytest

from negbench.components.batch import Batch, Resources
from negbench.components.scopes.simple import FollowingSiblings
from negbench.parsing.brackets import parse_brackets
from negbench.parsing.parser import open_parser
from negbench.text.tokens import tokenise


@pytest.mark.parametrize(
    ("tree", "cue", "siblings"),
    [
        ("(VP (V is) (R not) (ADJP (R so) (J good)) (R now))", (1, 2), ["so good", "now"]),
        ("(S (ADVP (R never)) (VP (VP (V works)) (R well)))", (0, 1), ["works well"]),
        ("(S (NP (D no) (N lid)) (VP (V fits)))", (0, 1), ["lid"]),
        ("(S (ADVP (D no) (R longer)) (VP (V fits)))", (0, 2), ["fits"]),
        ("(S (VP (V does) (R not)) (C but))", (1, 2), [""]),
        ("(S (INTJ (U No))) (S (V Stop))", (0, 1), [""]),
    ],
)
def test_each_following_sibling_is_a_row(tree, cue, siblings):
    bank = parse_brackets(tree)
    rows = bank.trees.following_siblings(*np.array([cue]).T)
    assert [" ".join(bank.words[start:end]) for _, start, end in rows] == siblings
    assert set(rows[:, 0]) == {cue[0]}


@pytest.mark.parametrize(
    ("text", "siblings"),
    [
        ("The lid doesn't fit the pan, but the handle is lovely.", ["fit the pan"]),
        ("Good. It has no sharp edges and feels solid.", ["sharp", "edges"]),
        ("It is lovely.", []),
    ],
)
def test_scopes_of_parsed_text(text, siblings):
    tokens = tokenise([text])
    scopes = FollowingSiblings().detect(Batch(tokens, Resources(None, parser=open_parser())))
    assert list(map(tokens.original, scopes.start, scopes.end)) == siblings
