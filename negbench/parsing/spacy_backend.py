"""Tags and dependencies from a spaCy pipeline, and constituents projected from them."""

import threading
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from negbench.errors import NegbenchError
from negbench.parsing.models import DEFAULT_MODEL, model_digest, require_digest, spacy_model
from negbench.parsing.parses import RELATIONS, TAGS, label_codes
from negbench.parsing.pieces import SpacedWords
from negbench.parsing.projection import Arcs, Constituents, project
from negbench.runtime.arrays import Ints, offsets_of

_UNUSED_PIPES = ("ner", "lemmatizer", "senter", "attribute_ruler", "tokenizer")
_one_thread_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Spacy:
    """The spaCy back end. It pickles, and each process loads the model when it first parses."""

    model: str | None = None
    gpu: bool | None = None

    @property
    def batch_tokens(self) -> int:
        return 32_000 if self.gpu else 4_000

    @property
    def uses_one_core(self) -> bool:
        return not self.gpu

    @cached_property
    def _folder(self) -> Path:
        return spacy_model(self.model)

    @cached_property
    def identity(self) -> dict[str, str]:
        return {
            "backend": "spacy",
            "model": Path(self.model or DEFAULT_MODEL).name,
            "digest": model_digest(self._folder),
            "spacy": version("spacy"),
        }

    def parse(self, sentences: list[SpacedWords]) -> tuple[Arcs, Constituents]:
        # On a cluster, the worker may keep its copy of the model in another place.
        folder = self._folder if self._folder.exists() else spacy_model(self.model)
        with _one_thread_at_a_time:
            arcs = _pipeline(folder, self.identity["digest"], bool(self.gpu)).run(sentences)
        return arcs, project(arcs)


class _Pipeline:
    def __init__(self, folder: Path, gpu: bool) -> None:
        from thinc.api import NumpyOps
        from threadpoolctl import ThreadpoolController

        self._nlp = _load(folder, gpu)
        self._thread_pools = ThreadpoolController()
        if not gpu:
            # NumPy's BLAS is faster than spaCy's default. Set on each layer, it leaves the user's
            # other pipelines alone.
            ops = NumpyOps(use_blis=False)
            for _, pipe in self._nlp.pipeline:
                for layer in pipe.model.walk() if hasattr(pipe, "model") else ():
                    layer.ops = ops

    def run(self, sentences: list[SpacedWords]) -> Arcs:
        from spacy.tokens import Doc

        nlp = self._nlp
        docs = [
            Doc(nlp.vocab, words, spaces, sent_starts=[at == 0 for at in range(len(words))])
            for words, spaces in sentences
        ]
        # The number of threads would change the rounding, and with it the odd parse.
        with self._thread_pools.limit(limits=1, user_api="blas"):
            docs = list(nlp.pipe(docs, batch_size=len(docs)))
        columns = np.concatenate([doc.to_array(["HEAD", "DEP", "TAG"]) for doc in docs]).T
        heads = np.arange(columns.shape[1]) + columns[0].astype(np.int64)
        offsets = offsets_of(np.array([len(doc) for doc in docs]))
        return Arcs(
            heads, self._codes(columns[1], RELATIONS), self._codes(columns[2], TAGS), offsets
        )

    def _codes(self, hashes: Ints, names: tuple[str, ...]) -> Ints:
        distinct, index = np.unique(hashes, return_inverse=True)
        return label_codes((self._nlp.vocab.strings[key] for key in distinct.tolist()), names)[
            index
        ]


@cache
def _pipeline(folder: Path, digest: str, gpu: bool) -> _Pipeline:
    return _Pipeline(require_digest(folder, digest), gpu)


def _load(folder: Path, gpu: bool) -> Any:
    import spacy

    try:
        if gpu:
            spacy.require_gpu()
    except ValueError as error:
        raise NegbenchError(
            f"spaCy cannot use a GPU: {error}. Install CuPy for your CUDA, or leave `gpu` out."
        ) from error
    try:
        nlp = spacy.load(folder, exclude=_UNUSED_PIPES)
    except Exception as error:  # A pipeline may run any code as it loads.
        raise NegbenchError(
            f"Cannot load the spaCy pipeline in {folder}: {error}\n"
            "Install it again; if it is in negbench's cache, delete that folder."
        ) from error
    for name, known in (("tagger", TAGS), ("parser", RELATIONS)):
        labels = set(nlp.pipe_labels.get(name, ()))
        if nlp.lang != "en" or not labels or not labels <= set(known):
            raise NegbenchError(
                f"The spaCy pipeline in {folder} has no English {name} with the labels of "
                "en_core_web_sm, which the scope rules read. Use one of the en_core_web pipelines."
            )
    return nlp
