"""The word-level evidence on specificity: information gain, trees and cross-validation."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_score
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier

from negbench.lexicon.counts import Counts
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.regression import GoldStandard
from negbench.lexicon.sources import HASHTAG_CONTEXTS, NEGATED_SUFFIX, SOURCES, read_scores
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.files import bundled_folder
from negbench.stats.measures import score_classes
from negbench.stats.paired import bootstrap, compare
from negbench.stats.records import PredictionError, Record, columns_of, holm_corrected
from negbench.text.cues import HII_CUES

AUXILIARIES = frozenset(
    "be been is was were do does did have has had can could may might should will would".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Words:
    """The words of a gold standard that occur in the corpus."""

    name: str
    affirmative: Floats
    negated: Floats
    raw_negated: Floats
    """As published. The paper cuts this into classes, and fits its equations to `negated`."""
    frequency: Floats
    dispersion: Floats
    idf: Floats

    @classmethod
    def counted(cls, name: str, gold: GoldStandard, counts: Counts) -> "Words":
        frequency, dispersion = counts.specificity_of(gold.words)
        seen = frequency > 0
        documents = counts.column_for(gold.words, "documents", missing=0)[seen]
        columns = (gold.affirmative, gold.negated, gold.raw_negated, frequency, dispersion)
        affirmative, negated, raw, frequency, dispersion = (column[seen] for column in columns)
        idf = np.log(counts.metadata["reviews"] / documents)
        return cls(name, affirmative, negated, raw, frequency, dispersion, idf)

    def __len__(self) -> int:
        return len(self.affirmative)


def unrounded(gold: GoldStandard, lexicon: Lexicon) -> GoldStandard:
    """With the lexicon's score wherever that rounds to the printed one.

    Appendix A's two decimals tie "far" with "high", just where the paper's trees first split.
    """
    exact = np.append(lexicon.scores, np.nan)[lexicon.entries(gold.words)]
    same = np.abs(exact - gold.affirmative) < 0.00501
    return replace(gold, affirmative=np.where(same, exact, gold.affirmative))


def human_rated(scl_nma: Path) -> GoldStandard:
    """SCL-NMA's words, each with the mean rating of its plainly negated phrases.

    One row a word keeps "not good" and "was not good" from landing in different folds.
    """
    rated = _scores(scl_nma)
    negated = defaultdict(list)
    for phrase, score in rated.items():
        *before, word = phrase.split(" ")
        modifiers = [token for token in before if token not in AUXILIARIES]
        if word in rated and len(modifiers) == 1 and modifiers[0] in (*HII_CUES, "cannot"):
            negated[word].append(score)
    words = sorted(negated)
    affirmative = np.array([rated[word] for word in words])
    return GoldStandard(words, affirmative, np.array([fmean(negated[w]) for w in words]), 1.0)


def every_negated_entry(contexts: Path, lexicon: Lexicon) -> GoldStandard:
    """The lexicon's words that have a negated score in NRC's Hashtag contexts, unfiltered."""
    negated = {
        term.removesuffix(NEGATED_SUFFIX): score
        for term, score in sorted(_scores(contexts).items())
        if term.endswith(NEGATED_SUFFIX)
    }
    entries = lexicon.entries(list(negated))
    kept = np.flatnonzero((entries >= 0) & (lexicon.is_word & ~lexicon.holds_cue)[entries])
    words, scores = list(negated), np.array(list(negated.values()))
    return GoldStandard(
        [words[row] for row in kept],
        lexicon.scores[entries[kept]],
        scores[kept],
        abs(scores).max(initial=1),
    )


def _scores(path: Path) -> dict[str, float]:
    terms, scores = read_scores(path)
    return dict(zip(terms.to_pylist(), scores.tolist(), strict=True))


FOLDS, REPEATS = 10, 5
_SWAPS = 2000
FEWEST_WORDS = 2 * FOLDS
SHIFT = "shift (equation 1)"
SPECIFICITY = ("linear, dispersion (equation 4)", "linear, tf-idf", "non-linear, dispersion")

Learner = Callable[[Floats, Floats, Floats], Floats]
"""From standardised training features, their targets and test features, to predictions."""


def cross_validate(words: Words, seed: int) -> list[PredictionError]:
    """Return the held-out RMSE of each predictor, and its paired difference from the shift's."""
    score, frequency, dispersion = words.affirmative, words.frequency, words.dispersion
    equation_4, tf_idf, non_linear = SPECIFICITY
    predictors: dict[str, tuple[Learner, list[Floats]]] = {
        SHIFT: (_linear, [score]),
        equation_4: (_linear, [score, frequency, dispersion, frequency * dispersion]),
        tf_idf: (_linear, [score, frequency, words.idf, frequency * words.idf]),
        "non-linear, affirmative alone": (_kernel, [score]),
        non_linear: (_kernel, [score, np.log(frequency), dispersion]),
    }
    errors = {"invert": (words.negated + score) ** 2} | {
        name: held_out_errors(learner, np.column_stack(columns), words.negated, seed)
        for name, (learner, columns) in predictors.items()
    }
    return error_rows(words.name, errors, SHIFT, seed)


def error_rows(
    name: str, errors: dict[str, Floats], shift: str, seed: int
) -> list[PredictionError]:
    """Turn each predictor's squared errors into its RMSE and a paired test against `shift`'s."""
    rows = []
    for predictor, squared in errors.items():
        change = compare(squared, errors[shift], _root, seed=seed, swaps=_SWAPS)
        rows.append(
            PredictionError(
                gold_standard=name,
                words=len(squared),
                predictor=predictor,
                **columns_of("rmse", bootstrap(squared, _root, seed=seed)),
                **columns_of("vs_shift", change, "" if predictor == shift else "p"),
            )
        )
    return holm_corrected(rows, "p")


def held_out_errors(learner: Learner, features: Floats, target: Floats, seed: int) -> Floats:
    """Each word's squared error, as the mean over the repeats that held it out."""
    errors = np.zeros(len(target))
    folds = RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=seed % 2**32)
    for train, test in folds.split(features):
        spread = features[train].std(0)
        scaled = (features - features[train].mean(0)) / np.where(spread > 0, spread, math.inf)
        predicted = np.clip(learner(scaled[train], target[train], scaled[test]), -1, 1)
        errors[test] += (predicted - target[test]) ** 2 / REPEATS
    return errors


def _linear(train: Floats, target: Floats, test: Floats) -> Floats:
    return target.mean() + test @ np.linalg.lstsq(train, target - target.mean())[0]


def _kernel(train: Floats, target: Floats, test: Floats) -> Floats:
    """scikit-learn's default RBF machine, in units of the target's spread. Nothing is tuned."""
    spread = target.std() or 1.0
    return SVR().fit(train, target / spread).predict(test) * spread


def _root(means: Floats) -> Floats:
    return np.sqrt(np.maximum(means[..., 0], 0))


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
