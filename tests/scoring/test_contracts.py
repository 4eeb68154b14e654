"""What must hold for every registered component."""

import numpy as np
import pytest

from negbench.components import registry
from negbench.components.batch import Batch
from negbench.experiments import stages
from negbench.experiments.test_sets import corpus_files
from negbench.io.reading import read_reviews
from negbench.runs.workspace import Workspace
from negbench.scoring.model import Model
from negbench.text.tokens import tokenise

MODELS = [
    *(f"{scope}/invert/flat" for scope in registry.names("scope")),
    *(f"tree/{resolver}/structure" for resolver in registry.names("resolver")),
    *(f"window/specificity-lite/{aggregator}" for aggregator in registry.names("aggregator")),
]


@pytest.fixture(scope="module")
def study():
    return Workspace.open("demo")


@pytest.fixture(scope="module")
def texts(study):
    return [
        "",
        "not",
        *read_reviews(corpus_files(study), study.reading, rated=False).text.to_pylist()[::11],
    ]


@pytest.mark.parametrize("name", MODELS)
def test_a_score_does_not_depend_on_its_batch(study, texts, name):
    model = Model.named(name)
    resources = stages.resources_for(study, [model])

    def scores(batch):
        return model.run(Batch(tokenise(batch), resources)).scores

    together = scores(texts)
    pieces = [scores(texts[::-1][start : start + 7]) for start in range(0, len(texts), 7)]
    np.testing.assert_array_equal(np.concatenate(pieces)[::-1], together)
    assert 0.3 < np.nanmax(np.abs(together)) <= 1 + 1e-12
    assert len(scores([])) == 0
