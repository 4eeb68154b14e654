import json

import numpy as np
import pytest

from negbench.components.batch import Batch, Resources
from negbench.lexicon.sources import builtin_lexicon
from negbench.parsing.parser import open_parser
from negbench.runtime.files import bundled_folder
from negbench.scoring.model import Model
from negbench.text.tokens import tokenise


def batches(model, texts):
    """One batch for everything, and one for scores alone."""
    tokens, resources = tokenise(texts), Resources(builtin_lexicon("vader"), parser=open_parser())
    return Batch(tokens, resources), Batch.for_scores(tokens, resources, model.components)


@pytest.mark.parametrize(
    ("name", "parsed"),
    [
        ("tree/invert/flat", [False, False, True, False]),
        ("jia/invert/flat", [False, False, True, False]),
        ("learned/invert/flat", [False, True, True, False]),
        ("tree/invert/structure", [False, False, True, True]),
        ("tree/lookup/flat", [True, True, True, False]),
    ],
)
def test_scores_alone_parse_only_what_can_change_them(name, parsed):
    model = Model.named(name)
    texts = [
        "It is not blue.",
        "The lovely lid is not blue.",
        "It is not good.",
        "Good, fun, nice.",
    ]
    whole, lean = batches(model, texts)
    assert len(set(model.run(whole).scopes.cue)) == 3
    model.run(lean)
    assert lean.parses.parsed.tolist() == parsed


@pytest.mark.parametrize("scope", ["tree", "learned", "learned-reviews", "jia", "sccs"])
@pytest.mark.parametrize("rest", ["invert/flat", "damped/structure", "lookup/flat"])
def test_skipping_parses_changes_no_score(scope, rest):
    lines = (bundled_folder("corpora") / "demo" / "books.jsonl").read_text(encoding="utf-8")
    model = Model.named(f"{scope}/{rest}")
    whole, lean = batches(model, [json.loads(line)["text"] for line in lines.splitlines()])
    np.testing.assert_array_equal(model.run(whole).scores, model.run(lean).scores)
