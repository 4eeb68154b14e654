import pytest

import negbench

pytest.importorskip("transformers", reason="needs the huggingface extra: make test-torch")


def test_a_hugging_face_classifier_is_a_row_of_the_grid():
    frame = negbench.grid(
        scopes=["window"],
        resolvers=["invert"],
        aggregators=["flat"],
        peers=["hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"],
    )
    assert frame.query("test_set == 'easy' and scope == 'peer'").spearman.item() > 0.5
