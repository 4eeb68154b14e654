"""A Hugging Face text classifier as a scorer from -1 to 1."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from negbench.errors import NegbenchError, missing_extra
from negbench.runtime.arrays import Floats
from negbench.runtime.cache import digest_of
from negbench.runtime.files import file_digest

_TOKENS_PER_BATCH = 2048
_LONGEST_INPUT = 512


class Classifier:
    """The score is the mean of the classes' values, spread evenly from -1 to 1, by probability."""

    def __init__(self, name: str) -> None:
        try:
            import torch  # noqa: F401
            from transformers import AutoConfig
        except ImportError:
            raise missing_extra(f"The peer 'hf:{name}'", "huggingface") from None
        try:
            config = AutoConfig.from_pretrained(name)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise NegbenchError(f"Cannot load the Hugging Face model '{name}': {cause}") from None
        self._name = name
        labels = [config.id2label[index] for index in range(config.num_labels)]
        self._values = class_values(labels, name)
        # Halfway to the neighbouring classes; with no middle class, nothing is neutral.
        margin = 1 / (len(labels) - 1) if len(labels) % 2 else 0.0
        self.cutoffs = (-margin, margin)
        files = sorted(path for path in Path(name).glob("*") if path.is_file())
        revision = getattr(config, "_commit_hash", None)
        self.identity = (
            digest_of([file_digest(path) for path in files]) if files else f"{name}@{revision}"
        )

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        model = AutoModelForSequenceClassification.from_pretrained(self._name).eval()
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return AutoTokenizer.from_pretrained(self._name), model.to(device)

    def score(self, texts: list[str]) -> Floats:
        import torch

        tokeniser, model = self._loaded
        limit = {"truncation": True, "max_length": min(tokeniser.model_max_length, _LONGEST_INPUT)}
        encoded = tokeniser(texts, **limit)["input_ids"]
        pending = sorted(range(len(texts)), key=lambda row: -len(encoded[row]))
        scores = np.empty(len(texts))
        while pending:
            size = max(1, _TOKENS_PER_BATCH // len(encoded[pending[0]]))
            rows, pending = pending[:size], pending[size:]
            inputs = tokeniser(
                [texts[row] for row in rows], padding=True, return_tensors="pt", **limit
            )
            with torch.no_grad():
                logits = model(**inputs.to(model.device)).logits
            scores[rows] = logits.softmax(-1).cpu().numpy() @ self._values
        return scores


def class_values(labels: list[str], model: str) -> Floats:
    """Labels that name a polarity go by it; numbered ones ("1 star", "LABEL_0") by their order."""

    def polarity(label: str) -> float | None:
        named = {"neg": -1.0, "neu": 0.0, "pos": 1.0}
        value = next((value for stem, value in named.items() if stem in label.lower()), None)
        return value if value is None or "very" not in label.lower() else 2 * value

    polarities = [polarity(label) for label in labels]
    numbers = ["".join(filter(str.isdigit, label)) for label in labels]
    if len(labels) < 2 or (None in polarities and not all(numbers)):
        raise NegbenchError(f"'{model}' is no sentiment classifier: its labels are {labels}.")
    order = np.array(list(map(int, numbers)) if None in polarities else polarities)
    return np.linspace(-1, 1, len(labels))[order.argsort().argsort()]
