"""Table 1: the polarity of a negated unit, under each scope with SM and with DT (section 5.1.1)."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from negbench.components.aggregators import MIXED
from negbench.components.base import Scope
from negbench.components.batch import Batch
from negbench.components.registry import create
from negbench.errors import NegbenchError
from negbench.experiments.jia import classifiers
from negbench.experiments.jia.features import Units, candidate_scopes, features, whole_sentences
from negbench.experiments.jia.methods import (
    CONSTANT,
    PILOT_SCOPES,
    SCT,
    compared_scopes,
    jia_resources,
)
from negbench.experiments.jia.sentences import (
    LabelledSentences,
    read_barnes,
    read_table,
    read_treebank,
)
from negbench.experiments.stages import parser_version
from negbench.runs.config import PILOT, SentenceSet
from negbench.runs.result import Result
from negbench.runs.workspace import Workspace
from negbench.runtime.arrays import Ints, Mask
from negbench.stats.measures import CLASS_NAMES
from negbench.stats.paired import UNDEFINED, Difference, bootstrap, compare, ratio
from negbench.stats.records import PolarityScore, columns_of, holm_corrected

TREES_FILE = "polarity-trees.txt"

Method = tuple[str, str]
"""A scope and a classifier."""

_FOLDS = 5


class _Examples:
    """Labelled sentences as units, and those units' features under each scope."""

    def __init__(
        self, workspace: Workspace, sentences: LabelledSentences, scopes: dict[str, Scope]
    ) -> None:
        self.sentences, self._scopes = sentences, scopes
        self._batch = Batch(sentences.tokens, jia_resources(workspace))
        self._batch.parse(np.ones(sentences.tokens.sentence_count, dtype=bool))

    def at_level(self, phrases: bool) -> tuple[Units, dict[str, Ints]]:
        sentences = self.sentences
        units = candidate_scopes(sentences, self._batch) if phrases else whole_sentences(sentences)
        found = features(self._batch, units, self._scopes.values())
        return units, dict(zip(self._scopes, found, strict=True))


def run_polarity(workspace: Workspace) -> Result:
    """Classify each set's negated units under every scope, by SM and by DT."""
    settings, scopes = workspace.config.polarity, compared_scopes(workspace, "polarity")
    windows = {name: create("scope", name) for name in PILOT_SCOPES}
    sets = {name: (sentences, scopes) for name, sentences in _test_sets(workspace)}
    if not sets:
        raise workspace.error(("polarity",), "Name sentences under polarity.test_sets.")
    if not workspace.reviews:
        # With no sentences set aside for it, the pilot is on the first test set, as in the paper.
        first = next(iter(sets.values()))[0]
        sets[PILOT] = (_read(workspace, settings.pilot) if settings.pilot else first, windows)
    treebank = None
    if settings.train:
        sentences = _usable(read_treebank(workspace.one_file(settings.train)), settings.train)
        treebank = cache(_Examples(workspace, sentences, scopes | windows).at_level)
    rows, descriptions, trees = [], {}, []
    for name, (sentences, compared) in sets.items():
        phrases = sentences.phrases is not None
        training = treebank(phrases) if treebank else None
        units, found = _Examples(workspace, _usable(sentences, name), compared).at_level(phrases)
        rows += _evaluate(name, sentences, units, found, training, workspace.config.seed)
        descriptions[name] = _describe(sentences, units, next(iter(found.values())), training)
        if SCT in found:
            train_units, train_features = training or (units, found)
            tree = classifiers.fit_tree(train_features[SCT], train_units.label)
            trees.append(f"SCT+DT on {name}\n{classifiers.tree_text(tree)}\n")
    manifest = workspace.manifest(
        "polarity",
        ["numpy", "scikit-learn"],
        parser_version(jia_resources(workspace)),
        notice="" if workspace.reviews else settings.notice,
        descriptions=descriptions,
    )
    return Result.of(manifest, rows, {TREES_FILE: "\n".join(trees).encode()})


def _test_sets(workspace: Workspace) -> Iterator[tuple[str, LabelledSentences]]:
    if workspace.reviews:
        yield "yours", read_table(workspace.review_files(), workspace.reading)
        return
    for name, settings in workspace.config.polarity.test_sets.items():
        yield name, _read(workspace, settings)


def _read(workspace: Workspace, settings: SentenceSet) -> LabelledSentences:
    if settings.format == "table":
        return read_table(workspace.files(settings.file), workspace.reading)
    read = read_treebank if settings.format == "treebank" else read_barnes
    return read(workspace.one_file(settings.file))


def _usable(sentences: LabelledSentences, name: str) -> LabelledSentences:
    if not len(sentences.labels):
        raise NegbenchError(
            f"The sentences '{name}' hold none with both a label and a negation term. "
            "To score unlabelled text, use `negbench score`."
        )
    return sentences


def _evaluate(
    name: str,
    sentences: LabelledSentences,
    units: Units,
    found: dict[str, Ints],
    training: tuple[Units, dict[str, Ints]] | None,
    seed: int,
) -> list[PolarityScore]:
    train_units, train_features = training or (units, found)
    folds = (sentences.tokens.review_keys[units.sentence] >> np.uint64(32)) % _FOLDS
    answers: dict[Method, Ints] = {}
    mixed: dict[Method, Mask] = {}
    for scope, values in found.items():
        polarity = classifiers.simple_combination(values)
        answers[scope, "SM"] = classifiers.CLASS_OF_POLARITY[polarity]
        mixed[scope, "SM"] = polarity == MIXED
        if training:
            tree = classifiers.fit_tree(train_features[scope], train_units.label)
            answers[scope, "DT"] = classifiers.predict(tree, values)
        else:
            answers[scope, "DT"] = _cross_validated(values, units.label, folds)
    commonest = int(np.bincount(train_units.label + 1).argmax())
    answers[CONSTANT, CLASS_NAMES[commonest]] = np.full(len(units.label), commonest - 1)
    return _rows(name, units, answers, mixed, seed)


def _cross_validated(values: Ints, labels: Ints, folds: Ints) -> Ints:
    """With nothing left to train on, the answer is neutral."""
    answers = np.zeros(len(labels), dtype=np.int8)
    for fold in np.unique(folds):
        if (rest := folds != fold).any():
            tree = classifiers.fit_tree(values[rest], labels[rest])
            answers[~rest] = classifiers.predict(tree, values[~rest])
    return answers


def _rows(
    name: str, units: Units, answers: dict[Method, Ints], mixed: dict[Method, Mask], seed: int
) -> list[PolarityScore]:
    """Units of one sentence are not independent, so whole sentences are resampled and swapped."""
    _, sentence, sizes = np.unique(units.sentence, return_inverse=True, return_counts=True)
    right = {method: said == units.label for method, said in answers.items()}
    items = {m: np.column_stack([np.bincount(sentence, hits), sizes]) for m, hits in right.items()}

    def gain(first: Method, second: Method) -> Difference:
        if first == second or first not in items or second not in items:
            return UNDEFINED
        return compare(items[first], items[second], ratio, seed=seed)

    rows = []
    for method in answers:
        scope, classifier = method
        is_mixed, sct = mixed.get(method), (SCT, "DT" if scope == CONSTANT else classifier)
        rows.append(
            PolarityScore(
                test_set=name,
                scope=scope,
                classifier=classifier,
                n=len(units.label),
                strict=math.nan if is_mixed is None else (right[method] & ~is_mixed).mean(),
                **columns_of("accuracy", bootstrap(items[method], ratio, seed=seed)),
                **columns_of("sct_gain", gain(sct, method), "sct_gain_p"),
                **columns_of("dt_gain", gain(method, (scope, "SM")), "dt_gain_p"),
            )
        )
    return holm_corrected(holm_corrected(rows, "sct_gain_p"), "dt_gain_p")


def _describe(
    sentences: LabelledSentences, units: Units, values: Ints, training: tuple[Units, dict] | None
) -> str:
    size = f"{len(sentences.labels):,} negated sentences"
    if sentences.phrases:
        size = f"{len(units.label):,} candidate scopes in {size}"
    counts = np.bincount(units.label + 1, minlength=len(CLASS_NAMES))
    classes = ", ".join(
        f"{count:,} {name}" for count, name in zip(counts, CLASS_NAMES, strict=True)
    )
    tree = f"DT is cross-validated on them in {_FOLDS} folds."
    if training:
        tree = f"DT is trained on {len(training[0].label):,} others."
    blank = np.count_nonzero(~values.any(axis=1))
    content = f"{size} ({classes}); {blank:,} hold no term of the lexicon."
    return f"{content} {tree} {sentences.note}".strip()
