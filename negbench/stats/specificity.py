"""The word-level evidence on specificity: information gain, trees and cross-validation."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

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
from negbench.stats.records import PredictionError, Record, holm_corrected
from negbench.text.cues import HII_CUES

AUXILIARIES = frozenset(
    "be been is was were do does did have has had can could may might should will would".split()  # noqa: SIM905
)
FOLDS, REPEATS = 10, 5
FEWEST_WORDS = 2 * FOLDS
SHIFT = "shift (equation 1)"
SPECIFICITY = ("linear, dispersion (equation 4)", "linear, tf-idf", "non-linear, dispersion")

_SWAPS = 2000
_TREE_FEATURES = ("affirmative", "frequency", "dispersion", "frequency × dispersion")
_MOST_TREE_FOLDS = 50
_GOLD, _HUMAN, _ALL = "gold standard", "SCL-NMA", "all NRC negated"

Learner = Callable[[Floats, Floats, Floats], Floats]
"""From standardised training features, their targets and test features, to predictions."""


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

    @property
    def equation_4(self) -> list[Floats]:
        """The features of Hii's equation 4."""
        return [self.affirmative, self.frequency, self.dispersion, self.frequency * self.dispersion]


def unrounded(gold: GoldStandard, lexicon: Lexicon) -> GoldStandard:
    """Put the lexicon's exact score wherever it rounds to the printed one.

    Appendix A's two decimals tie "far" with "high", just where the paper's trees first split.
    """
    exact = np.append(lexicon.scores, np.nan)[lexicon.entries(gold.words)]
    same = np.abs(exact - gold.affirmative) < 0.00501
    return replace(gold, affirmative=np.where(same, exact, gold.affirmative))


def human_rated(scl_nma: Path) -> GoldStandard:
    """Return SCL-NMA's words, each with the mean rating of its plainly negated phrases.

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
    means = np.array([fmean(negated[word]) for word in words])
    return GoldStandard(words, np.array([rated[word] for word in words]), means, 1.0)


def every_negated_entry(lexicon: Lexicon, contexts: Path) -> GoldStandard:
    """Return all of the lexicon's words that have a negated score in NRC's Hashtag contexts."""
    negated = {
        term.removesuffix(NEGATED_SUFFIX): score
        for term, score in sorted(_scores(contexts).items())
        if term.endswith(NEGATED_SUFFIX)
    }
    entries = lexicon.entries(list(negated))
    kept = np.flatnonzero((entries >= 0) & (lexicon.is_word & ~lexicon.holds_cue)[entries])
    words, scores = list(negated), np.array(list(negated.values()))
    affirmative, scale = lexicon.scores[entries[kept]], abs(scores).max(initial=1)
    return GoldStandard([words[row] for row in kept], affirmative, scores[kept], scale)


def _scores(path: Path) -> dict[str, float]:
    terms, scores = read_scores(path)
    return dict(zip(terms.to_pylist(), scores.tolist(), strict=True))


def cross_validate(words: Words, seed: int) -> list[PredictionError]:
    """Return the held-out RMSE of each predictor, and its paired difference from the shift's."""
    score, frequency, dispersion = words.affirmative, words.frequency, words.dispersion
    equation_4, tf_idf, non_linear = SPECIFICITY
    predictors: dict[str, tuple[Learner, list[Floats]]] = {
        SHIFT: (_linear, [score]),
        equation_4: (_linear, words.equation_4),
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
        row = PredictionError.of(
            gold_standard=name,
            words=len(squared),
            predictor=predictor,
            rmse=bootstrap(squared, _root, seed=seed),
            vs_shift=change,
        )
        rows.append(row if predictor == shift else row.with_values(p=change.p))
    return holm_corrected(rows, "p")


def held_out_errors(learner: Learner, features: Floats, target: Floats, seed: int) -> Floats:
    """Return each word's squared error, as the mean over the repeats that held it out."""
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
    """Predict with scikit-learn's default RBF machine, untuned, in units of the spread."""
    spread = target.std() or 1.0
    return SVR().fit(train, target / spread).predict(test) * spread


def _root(means: Floats) -> Floats:
    return np.sqrt(np.maximum(means[..., 0], 0))


class InformationGain(Record):
    """What specificity (Hii's M) tells of the negated class beyond the affirmative class."""

    lexicon: str = ""
    words: int
    m: str = ""
    bits: float
    uniform_bits: float
    """The paper's baseline: the mean gain of levels drawn uniformly at random."""
    permuted_bits: float
    """The mean gain with M shuffled among words of one affirmative class."""
    p: float
    """The share of those shuffles that gain as much."""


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
    affirmative: ArrayLike, negated: ArrayLike, levels: ArrayLike, seed: int, trials: int = 2000
) -> InformationGain:
    """Return the gain from levels of specificity. Each argument has a category for each word."""
    known, target, level = (
        np.unique(column, return_inverse=True)[1] for column in (affirmative, negated, levels)
    )
    rng, level_count = np.random.default_rng(seed), level.max() + 1
    shuffled = np.tile(level, (trials, 1))
    for category in np.unique(known):
        shuffled[:, known == category] = rng.permuted(shuffled[:, known == category], axis=1)
    before = _conditional_entropy(target, known[None])
    observed, uniform, permuted = (
        before - _conditional_entropy(target, known * level_count + added)
        for added in (level[None], rng.integers(level_count, size=shuffled.shape), shuffled)
    )
    return InformationGain(
        words=len(level),
        bits=observed[0],
        uniform_bits=uniform.mean(),
        permuted_bits=permuted.mean(),
        p=(np.count_nonzero(permuted >= observed - 1e-12) + 1) / (trials + 1),
    )


def thirds(values: Floats) -> Ints:
    """Cut values into three equal levels, like the toy lexicon's levels of specificity."""
    return np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)


def _conditional_entropy(target: Ints, given: Ints) -> Floats:
    """Return H[target | given], for each row of `given`."""
    shape = (len(given), given.max() + 1, target.max() + 1)
    cells = np.ravel_multi_index((np.arange(len(given))[:, None], given, target), shape)
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    margin = joint.sum(2)
    nats = xlogy(margin, margin).sum(1) - xlogy(joint, joint).sum((1, 2))
    return nats / len(target) / np.log(2)


def decision_trees(words: Words, seed: int) -> list[DecisionTree]:
    """Grow the depth-3 trees of Hii's Figures 1 and 2: without and with specificity."""
    classes = score_classes(words.raw_negated)
    table = np.column_stack(words.equation_4)
    # On the paper's 42 words this leaves out one word at a time.
    folds = KFold(min(len(words), _MOST_TREE_FOLDS), shuffle=True, random_state=seed % 2**32)
    trees = []
    for name, columns in (("affirmative alone", table[:, :1]), ("with specificity", table)):
        model = DecisionTreeClassifier(criterion="entropy", max_depth=3, random_state=0)
        tree = model.fit(columns, classes).tree_
        leaves = tree.children_left < 0
        entropies, sizes = tree.impurity[leaves], tree.n_node_samples[leaves]
        trees.append(
            DecisionTree(
                features=name,
                words=len(words),
                summed_leaf_entropy=entropies.sum(),
                mean_leaf_entropy=np.average(entropies, weights=sizes),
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
        feature=_TREE_FEATURES[tree.feature[index]],
        threshold=tree.threshold[index],
        children=[_node(model, side[index]) for side in (tree.children_left, tree.children_right)],
    )


def toy_gain(seed: int) -> InformationGain:
    """Return the gain on the paper's toy lexicon."""
    with (bundled_folder("corpora") / "hii/toy-lexicon.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    toy = {column: [row[column] for row in rows] for column in rows[0]}
    gain = information_gain(toy["affirmative"], toy["negated"], toy["specificity"], seed)
    return gain.with_values(lexicon="toy (Table 4)", m="as printed")


def word_evidence(
    gold: GoldStandard, counts: Counts, lexicon: Lexicon, data: Path, seed: int
) -> WordEvidence:
    """Run each analysis on every gold standard that the data folder allows."""
    standards, left_out = {_GOLD: unrounded(gold, lexicon)}, []
    for name, file, read in (
        (_HUMAN, SOURCES["scl-nma"].files[0], human_rated),
        (_ALL, HASHTAG_CONTEXTS.format("unigrams"), partial(every_negated_entry, lexicon)),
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
    validated = [words for name, words in sets.items() if name != _ALL]
    return WordEvidence(
        information=[row for words in sets.values() for row in _gains(words, seed)],
        trees=decision_trees(sets[_GOLD], seed) if _GOLD in sets else [],
        prediction=[row for words in validated for row in cross_validate(words, seed)],
        left_out=left_out,
    )


def _gains(words: Words, seed: int) -> list[InformationGain]:
    affirmative, negated = score_classes(words.affirmative), score_classes(words.raw_negated)
    frequency, dispersion = thirds(words.frequency), thirds(words.dispersion)
    levels = {"frequency": frequency, "dispersion": dispersion, "both": 3 * frequency + dispersion}
    return [
        information_gain(affirmative, negated, level, seed).with_values(lexicon=words.name, m=name)
        for name, level in levels.items()
    ]
