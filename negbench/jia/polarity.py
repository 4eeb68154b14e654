"""Table 1: the polarity of a negated unit, under each scope with SM and with DT (section 5.1.1)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from negbench.components.aggregators import MIXED
from negbench.components.base import Scope
from negbench.components.registry import create
from negbench.errors import NegbenchError
from negbench.jia import classifiers
from negbench.jia.comparison import UNDEFINED, cells, correct_for_family
from negbench.jia.features import Units, candidate_scopes, features, whole_sentences
from negbench.jia.methods import SCT
from negbench.jia.sentences import Sentences, read_barnes, read_table, read_treebank
from negbench.jia.session import Session
from negbench.jia.settings import PILOT, SentenceSet
from negbench.runtime.arrays import Floats, Ints, Mask
from negbench.stats.measures import CLASS_NAMES
from negbench.stats.paired import Difference, bootstrap, compare
from negbench.stats.rows import Row

CONSTANT = "constant"
PILOT_SCOPES = {"sc4:3": 3, "sc4": 4, "sc5": 5}

Method = tuple[str, str]
"""A scope and a classifier."""

_FOLDS = 5


@dataclass
class Polarity:
    rows: list[Row] = field(default_factory=list)
    descriptions: dict[str, str] = field(default_factory=dict)
    """By test set."""
    trees: dict[str, classifiers.Tree] = field(default_factory=dict)
    """SCT's tree for each test set."""


class _Examples:
    """Labelled sentences as units, and those units' features under each scope."""

    def __init__(self, session: Session, sentences: Sentences, scopes: dict[str, Scope]) -> None:
        self.sentences, self._scopes = sentences, scopes
        self._batch = session.batch(sentences.tokens)
        self._batch.parse(np.ones(sentences.tokens.sentence_count, dtype=bool))

    def at_level(self, phrases: bool) -> tuple[Units, dict[str, Ints]]:
        sentences = self.sentences
        units = candidate_scopes(sentences, self._batch) if phrases else whole_sentences(sentences)
        found = features(self._batch, units, self._scopes.values())
        return units, dict(zip(self._scopes, found, strict=True))


def run_polarity(session: Session) -> Polarity:
    settings, scopes = session.settings.polarity, session.scopes("polarity")
    windows = {name: create("scope", name) for name in PILOT_SCOPES}
    sets = {name: (sentences, scopes) for name, sentences in _test_sets(session)}
    if not sets:
        raise session.config.error(("polarity",), "Name sentences under polarity.test_sets.")
    if not session.reviews:
        # With no sentences set aside for it, the pilot is on the first test set, as in the paper.
        first = next(iter(sets.values()))[0]
        sets[PILOT] = (_read(session, settings.pilot) if settings.pilot else first, windows)
    training = None
    if settings.train:
        treebank = _usable(read_treebank(session.file(settings.train)), settings.train)
        training = _Examples(session, treebank, scopes | windows)
    result, trained = Polarity(), {}
    for name, (sentences, compared) in sets.items():
        level = sentences.phrases is not None
        if training and level not in trained:
            trained[level] = training.at_level(level)
        units, found = _Examples(session, _usable(sentences, name), compared).at_level(level)
        _evaluate(result, name, sentences, units, found, trained.get(level), session.settings.seed)
    return result


def _test_sets(session: Session) -> Iterator[tuple[str, Sentences]]:
    if session.reviews:
        yield "yours", read_table(session.reviews, session.reading)
        return
    for name, settings in session.settings.polarity.test_sets.items():
        yield name, _read(session, settings)


def _read(session: Session, settings: SentenceSet) -> Sentences:
    if settings.format == "table":
        return read_table(session.files(settings.file), session.reading)
    read = read_treebank if settings.format == "treebank" else read_barnes
    return read(session.file(settings.file))


def _usable(sentences: Sentences, name: str) -> Sentences:
    if not len(sentences.labels):
        raise NegbenchError(
            f"The sentences '{name}' hold none with both a label and a negation term. "
            "To score unlabelled text, use `negbench score`."
        )
    return sentences


def _evaluate(
    result: Polarity,
    name: str,
    sentences: Sentences,
    units: Units,
    found: dict[str, Ints],
    training: tuple[Units, dict[str, Ints]] | None,
    seed: int,
) -> None:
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
    result.rows += _rows(name, units, answers, mixed, seed)
    result.descriptions[name] = _describe(sentences, units, next(iter(found.values())), training)
    if SCT in found:
        result.trees[name] = classifiers.fit_tree(train_features[SCT], train_units.label)


def _cross_validated(values: Ints, labels: Ints, folds: Ints) -> Ints:
    """With nothing left to train on, the answer is neutral."""
    answers = np.zeros(len(labels), dtype=np.int8)
    for fold in np.unique(folds):
        if (rest := folds != fold).any():
            tree = classifiers.fit_tree(values[rest], labels[rest])
            answers[~rest] = classifiers.predict(tree, values[~rest])
    return answers


def _accuracy(means: Floats) -> Floats:
    return means[..., 0] / means[..., 1]


def _rows(
    name: str, units: Units, answers: dict[Method, Ints], mixed: dict[Method, Mask], seed: int
) -> list[Row]:
    """Units of one sentence are not independent, so whole sentences are resampled and swapped."""
    _, sentence, sizes = np.unique(units.sentence, return_inverse=True, return_counts=True)
    right = {method: said == units.label for method, said in answers.items()}
    items = {m: np.column_stack([np.bincount(sentence, hits), sizes]) for m, hits in right.items()}

    def gain(first: Method, second: Method) -> Difference:
        if first == second or first not in items or second not in items:
            return UNDEFINED
        return compare(items[first], items[second], _accuracy, seed=seed)

    rows = []
    for method in answers:
        scope, classifier = method
        is_mixed = mixed.get(method)
        rows.append(
            {"test_set": name, "scope": scope, "classifier": classifier, "n": len(units.label)}
            | cells("accuracy", bootstrap(items[method], _accuracy, seed=seed))
            | {"strict": math.nan if is_mixed is None else (right[method] & ~is_mixed).mean()}
            | cells("sct_gain", gain((SCT, "DT" if scope == CONSTANT else classifier), method))
            | cells("dt_gain", gain(method, (scope, "SM")))
        )
    correct_for_family(rows, "sct_gain_p")
    correct_for_family(rows, "dt_gain_p")
    return rows


def _describe(
    sentences: Sentences, units: Units, values: Ints, training: tuple[Units, dict] | None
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
