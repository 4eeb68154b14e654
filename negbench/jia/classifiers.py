"""SM and DT: from a unit's eight polarities to its class (section 4.1)."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import xxhash

from negbench.components.aggregators import POLARITIES
from negbench.jia.features import FEATURES
from negbench.runtime.arrays import Ints
from negbench.runtime.cache import cache_key, cached_json
from negbench.stats.measures import CLASS_NAMES

Tree = dict[str, Any]
"""A leaf has `label`, `cases` and `errors`; a test has `feature`, `polarity`, `yes` and `no`."""

CLASS_OF_POLARITY = np.array([0, 1, -1, 0], dtype=np.int8)
"""The data has no "mixed", which is read as neutral."""

# C4.5's defaults.
_FEWEST_CASES, _CONFIDENCE = 2, 0.25


def simple_combination(features: Ints) -> Ints:
    """SM's polarity. Polarities are bits, so the eight features' union is the whole unit's."""
    return np.bitwise_or.reduce(features, axis=1)


@cache
def _learner() -> tuple[str, str]:
    return version("scikit-learn"), None


def fit_tree(features: Ints, labels: Ints) -> Tree:
    """Trees are cached, since importing scikit-learn takes longer than all the rest."""
    cases = xxhash.xxh3_128_hexdigest(features.tobytes() + labels.tobytes())
    return cached_json("jia-trees", cache_key(_learner(), cases), lambda: _grow(features, labels))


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
        leaf = {"label": int(learner.classes_[shares.argmax()]), "cases": cases, "errors": errors}
        as_leaf = cases * betaincinv(errors + 1, cases - errors, 1 - _CONFIDENCE)
        if grown.children_left[node] < 0:
            return leaf, as_leaf
        no, no_errors = pruned(grown.children_left[node])
        yes, yes_errors = pruned(grown.children_right[node])
        if as_leaf <= no_errors + yes_errors:
            return leaf, as_leaf
        feature, polarity = divmod(int(grown.feature[node]), len(POLARITIES))
        test = {"feature": feature, "polarity": polarity, "yes": yes, "no": no}
        return test, no_errors + yes_errors

    return pruned(0)[0]


def predict(tree: Tree, features: Ints) -> Ints:
    if "label" in tree:
        return np.full(len(features), tree["label"], dtype=np.int8)
    passes = features[:, tree["feature"]] == tree["polarity"]
    classes = np.empty(len(features), dtype=np.int8)
    classes[passes] = predict(tree["yes"], features[passes])
    classes[~passes] = predict(tree["no"], features[~passes])
    return classes


def tree_text(tree: Tree) -> str:
    """As C4.5 prints one: a leaf shows its training cases, and how many of them it gets wrong."""
    return "\n".join([_leaf_text(tree)] if "label" in tree else _branches(tree, ""))


def _leaf_text(leaf: Tree) -> str:
    return f"{CLASS_NAMES[leaf['label'] + 1]} ({leaf['cases']}/{leaf['errors']})"


def _branches(tree: Tree, indent: str) -> Iterator[str]:
    for branch, verb in ((tree["yes"], "is"), (tree["no"], "is not")):
        test = f"{indent}{FEATURES[tree['feature']]} {verb} {POLARITIES[tree['polarity']]}:"
        if "label" in branch:
            yield f"{test} {_leaf_text(branch)}"
        else:
            yield test
            yield from _branches(branch, f"{indent}| ")
