"""Hii's word-level evidence on specificity: information gain and decision trees."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from negbench.lexicon.counts import Counts
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.regression import GoldStandard
from negbench.lexicon.sources import HASHTAG_CONTEXTS, SOURCES
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.files import bundled_folder
from negbench.stats.measures import score_classes
from negbench.stats.negated_scores import (
    FEWEST_WORDS,
    Words,
    cross_validate,
    every_negated_entry,
    human_rated,
    unrounded,
)
from negbench.stats.records import PredictionError, Record


class Gain(NamedTuple):
    """In bits."""

    bits: float
    uniform_bits: float
    """The paper's baseline: the mean gain of levels drawn uniformly at random."""
    permuted_bits: float
    """The mean gain with M shuffled among words of one affirmative class."""
    p: float
    """The share of those shuffles that gain as much."""


class InformationGain(Record):
    lexicon: str
    words: int
    m: str
    bits: float
    uniform_bits: float
    permuted_bits: float
    p: float


class TreeNode(Record):
    entropy: float
    counts: list[int]
    feature: str = ""
    threshold: float = 0.0
    children: list["TreeNode"] = []


class DecisionTree(Record):
    features: str
    words: int
    summed_leaf_entropy: float
    mean_leaf_entropy: float
    fitted_accuracy: float
    held_out_accuracy: float
    root: TreeNode


class WordEvidence(Record):
    information: list[InformationGain]
    trees: list[DecisionTree]
    prediction: list[PredictionError]
    left_out: list[str]
    """A sentence on each analysis that the data did not allow."""


def information_gain(
    affirmative: ArrayLike,
    negated: ArrayLike,
    specificity: ArrayLike,
    seed: int,
    trials: int = 2000,
) -> Gain:
    """Each argument holds one category for each word."""
    a, n, m = (np.unique(c, return_inverse=True)[1] for c in (affirmative, negated, specificity))
    rng = np.random.default_rng(seed)
    shuffled = np.tile(m, (trials, 1))
    for category in np.unique(a):
        shuffled[:, a == category] = rng.permuted(shuffled[:, a == category], axis=1)
    before = _conditional_entropy(n, a[None])
    observed, uniform, permuted = (
        before - _conditional_entropy(n, a * (m.max() + 1) + levels)
        for levels in (m[None], rng.integers(m.max() + 1, size=shuffled.shape), shuffled)
    )
    p = (np.count_nonzero(permuted >= observed - 1e-12) + 1) / (trials + 1)
    return Gain(float(observed[0]), float(uniform.mean()), float(permuted.mean()), float(p))


def thirds(values: Floats) -> Ints:
    """Three levels of equal size, like the toy lexicon's not, somewhat and very specific."""
    return np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)


def _conditional_entropy(target: Ints, given: Ints) -> Floats:
    """H[target | given], for each row of `given`."""
    shape = (len(given), given.max() + 1, target.max() + 1)
    cells = np.ravel_multi_index((np.arange(len(given))[:, None], given, target), shape)
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    margin = joint.sum(2)
    nats = xlogy(margin, margin).sum(1) - xlogy(joint, joint).sum((1, 2))
    return nats / len(target) / np.log(2)


_FEATURES = ("affirmative", "frequency", "dispersion", "frequency × dispersion")
_MOST_FOLDS = 50


def decision_trees(words: Words, seed: int) -> list[DecisionTree]:
    """Grow the depth-3 trees of Hii's Figures 1 and 2: without and with specificity."""
    classes = score_classes(words.raw_negated)
    table = np.column_stack(
        [words.affirmative, words.frequency, words.dispersion, words.frequency * words.dispersion]
    )
    # On the paper's 42 words this leaves out one word at a time.
    folds = KFold(min(len(words), _MOST_FOLDS), shuffle=True, random_state=seed % 2**32)
    trees = []
    for name, columns in (("affirmative alone", table[:, :1]), ("with specificity", table)):
        model = DecisionTreeClassifier(criterion="entropy", max_depth=3, random_state=0)
        tree = model.fit(columns, classes).tree_
        leaves = tree.children_left < 0
        trees.append(
            DecisionTree(
                features=name,
                words=len(words),
                summed_leaf_entropy=tree.impurity[leaves].sum(),
                mean_leaf_entropy=np.average(
                    tree.impurity[leaves], weights=tree.n_node_samples[leaves]
                ),
                fitted_accuracy=model.score(columns, classes),
                held_out_accuracy=cross_val_score(model, columns, classes, cv=folds).mean(),
                root=_node(model, 0),
            )
        )
    return trees


def _node(model: DecisionTreeClassifier, index: int) -> TreeNode:
    tree = model.tree_
    counts = np.zeros(3, dtype=int)
    counts[model.classes_ + 1] = np.rint(tree.value[index, 0] * tree.n_node_samples[index])
    leaf = TreeNode(entropy=abs(tree.impurity[index]), counts=counts.tolist())
    if tree.children_left[index] < 0:
        return leaf
    return leaf.with_values(
        feature=_FEATURES[tree.feature[index]],
        threshold=tree.threshold[index],
        children=[_node(model, side[index]) for side in (tree.children_left, tree.children_right)],
    )


def toy_lexicon() -> dict[str, list[str]]:
    """Table 4, by column: word, affirmative, negated and specificity."""
    with (bundled_folder("corpora") / "hii/toy-lexicon.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    return {column: [row[column] for row in rows] for column in rows[0]}


_GOLD, _HUMAN, _ALL = "gold standard", "SCL-NMA", "all NRC negated"


def toy_gain(seed: int) -> InformationGain:
    toy = toy_lexicon()
    gain = information_gain(toy["affirmative"], toy["negated"], toy["specificity"], seed)
    return InformationGain(
        lexicon="toy (Table 4)", words=len(toy["word"]), m="as printed", **gain._asdict()
    )


def word_evidence(
    gold: GoldStandard, counts: Counts, lexicon: Lexicon, data: Path, seed: int
) -> WordEvidence:
    """Run each analysis on every gold standard that the data folder allows."""
    standards, left_out = {_GOLD: unrounded(gold, lexicon)}, []
    for name, file, read in (
        (_HUMAN, SOURCES["scl-nma"].files[0], human_rated),
        (_ALL, HASHTAG_CONTEXTS.format("unigrams"), lambda p: every_negated_entry(p, lexicon)),
    ):
        if (path := data / "lexicons" / file).is_file():
            standards[name] = read(path)
        else:
            left_out.append(f"The words of '{name}': the data folder has no lexicons/{file}.")
    sets = {}
    for name, standard in standards.items():
        if len(words := Words.counted(name, standard, counts)) >= FEWEST_WORDS:
            sets[name] = words
        else:
            left_out.append(f"The words of '{name}': only {len(words)} of them were counted.")
    return WordEvidence(
        information=[row for words in sets.values() for row in _gains(words, seed)],
        trees=decision_trees(sets[_GOLD], seed) if _GOLD in sets else [],
        prediction=[
            row for name in sets if name != _ALL for row in cross_validate(sets[name], seed)
        ],
        left_out=left_out,
    )


def _gains(words: Words, seed: int) -> list[InformationGain]:
    affirmative, negated = score_classes(words.affirmative), score_classes(words.raw_negated)
    frequency, dispersion = thirds(words.frequency), thirds(words.dispersion)
    measures = {
        "frequency": frequency,
        "dispersion": dispersion,
        "both": 3 * frequency + dispersion,
    }
    return [
        InformationGain(
            lexicon=words.name,
            words=len(words),
            m=name,
            **information_gain(affirmative, negated, levels, seed)._asdict(),
        )
        for name, levels in measures.items()
    ]
