"""SM and DT: from a unit's eight polarities to its class (section 4.1)."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import xxhash

from negbench.components.aggregators import POLARITIES
from negbench.experiments.jia.features import FEATURES
from negbench.runtime.arrays import Ints
from negbench.runtime.cache import cache_key, cached_json
from negbench.stats.measures import CLASS_NAMES


class Leaf(NamedTuple):
    label: int
    cases: int
    errors: int


class Split(NamedTuple):
    """Tests whether a feature has a polarity."""

    feature: int
    polarity: int
    yes: "Tree"
    no: "Tree"


Tree = Leaf | Split

CLASS_OF_POLARITY = np.array([0, 1, -1, 0], dtype=np.int8)
"""The data has no "mixed", which is read as neutral."""

# C4.5's defaults.
_FEWEST_CASES, _CONFIDENCE = 2, 0.25


def simple_combination(features: Ints) -> Ints:
    """SM's polarity. Polarities are bits, so the eight features' union is the whole unit's."""
    return np.bitwise_or.reduce(features, axis=1)


def fit_tree(features: Ints, labels: Ints) -> Tree:
    """Grow and prune a decision tree. It is cached, since importing scikit-learn is slow."""
    cases = xxhash.xxh3_128_hexdigest(features.tobytes() + labels.tobytes())
    key = cache_key(version("scikit-learn"), cases)
    return _from_json(cached_json("jia-trees", key, lambda: _grow(features, labels)))


def _from_json(node: list) -> Tree:
    is_leaf = len(node) == len(Leaf._fields)
    return Leaf(*node) if is_leaf else Split(node[0], node[1], *map(_from_json, node[2:]))


def _grow(features: Ints, labels: Ints) -> Tree:
    from scipy.special import betaincinv
    from sklearn.tree import DecisionTreeClassifier

    tests = (features[:, :, None] == np.arange(len(POLARITIES))).reshape(len(features), -1)
    learner = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=_FEWEST_CASES, random_state=0
    )
    grown = learner.fit(tests, labels).tree_

    def pruned(node: int) -> tuple[Tree, float]:
        """The subtree, and the upper confidence limit of its errors, as C4.5 estimates them."""
        shares, cases = grown.value[node, 0], int(grown.n_node_samples[node])
        errors = round(cases * (1 - shares.max()))
        leaf = Leaf(int(learner.classes_[shares.argmax()]), cases, errors)
        as_leaf = cases * betaincinv(errors + 1, cases - errors, 1 - _CONFIDENCE)
        if grown.children_left[node] < 0:
            return leaf, as_leaf
        no, no_errors = pruned(grown.children_left[node])
        yes, yes_errors = pruned(grown.children_right[node])
        if as_leaf <= no_errors + yes_errors:
            return leaf, as_leaf
        feature, polarity = divmod(int(grown.feature[node]), len(POLARITIES))
        return Split(feature, polarity, yes, no), no_errors + yes_errors

    return pruned(0)[0]


def predict(tree: Tree, features: Ints) -> Ints:
    if isinstance(tree, Leaf):
        return np.full(len(features), tree.label, dtype=np.int8)
    passes = features[:, tree.feature] == tree.polarity
    classes = np.empty(len(features), dtype=np.int8)
    classes[passes] = predict(tree.yes, features[passes])
    classes[~passes] = predict(tree.no, features[~passes])
    return classes


def tree_text(tree: Tree) -> str:
    """As C4.5 prints one: a leaf shows its training cases, and how many of them it gets wrong."""
    return "\n".join([_leaf_text(tree)] if isinstance(tree, Leaf) else _branches(tree, ""))


def _leaf_text(leaf: Leaf) -> str:
    return f"{CLASS_NAMES[leaf.label + 1]} ({leaf.cases}/{leaf.errors})"


def _branches(tree: Split, indent: str) -> Iterator[str]:
    for branch, verb in ((tree.yes, "is"), (tree.no, "is not")):
        test = f"{indent}{FEATURES[tree.feature]} {verb} {POLARITIES[tree.polarity]}:"
        if isinstance(branch, Leaf):
            yield f"{test} {_leaf_text(branch)}"
        else:
            yield test
            yield from _branches(branch, f"{indent}| ")
