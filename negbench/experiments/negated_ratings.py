"""Phrases that people rated with and without a negator, and how well resolvers predict the second.

The pairs come from a sentiment treebank: a phrase, and its parent that adds only a negator.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from negbench.components.batch import Batch
from negbench.errors import NegbenchError
from negbench.experiments.stages import resources_for, study_counts
from negbench.io.files import ReadOptions
from negbench.io.reading import reviews_from_table
from negbench.io.reviews import Reviews
from negbench.lexicon.lexicon import Terms
from negbench.lexicon.regression import GoldStandard
from negbench.parsing.brackets import detokenise, read_brackets
from negbench.runs.workspace import Workspace
from negbench.runtime.columns import from_numpy, from_strings
from negbench.scoring.model import Model
from negbench.stats.records import PredictionError
from negbench.stats.specificity import (
    AUXILIARIES,
    FEWEST_WORDS,
    Words,
    cross_validate,
    error_rows,
)
from negbench.text.tokens import tokenise

NEGATORS = ("not", "n't", "never", "no", "without", "hardly", "barely", "neither", "nor")
SINGLE_WORDS = "single words"

# The treebank splits "can't" and "won't" before the n.
_BEFORE_NEGATOR = AUXILIARIES | {"are", "must", "ca", "wo", "'s", "'re"}
_GRADES = "01234"
_FEWEST_PAIRS = 40


class RatedPair(NamedTuple):
    """Grades run from 0 to 4."""

    phrase: str
    negated: str
    negator: str
    grade: int
    negated_grade: int


def negation_pairs(files: Sequence[Path]) -> list[RatedPair]:
    """Return the distinct pairs of some treebank files, in order."""
    pairs: dict[str, RatedPair] = {}
    for path in files:
        bank = read_brackets(path)
        trees, words = bank.trees, bank.words
        labels = [trees.labels.names[code] for code in trees.labels.codes.tolist()]
        if odd := sorted({*labels, *bank.tags} - set(_GRADES)):
            raise NegbenchError(
                f"{path} has the label '{odd[0]}'. A sentiment treebank's are 0 to 4."
            )
        grades = dict(
            zip(zip(trees.start.tolist(), trees.end.tolist(), strict=True), labels, strict=True)
        )
        grades |= {(place, place + 1): tag for place, tag in enumerate(bank.tags)}
        for (start, end), grade in grades.items():
            inner = start + 1 + (words[start].lower() in _BEFORE_NEGATOR)
            children = (start, inner) in grades and (inner, end) in grades
            if not children or (negator := words[inner - 1].lower()) not in NEGATORS:
                continue
            phrase, negated = ("".join(detokenise(words[at:end])).strip() for at in (inner, start))
            if phrase[:1].isalnum():
                pair = RatedPair(phrase, negated, negator, int(grades[inner, end]), int(grade))
                pairs.setdefault(negated.lower(), pair)
    return list(pairs.values())


def pair_reviews(pairs: Sequence[RatedPair], source: str) -> Reviews:
    """Return both members of each pair as rated texts, with the columns `pair` and `negator`."""
    grades = np.array([(pair.grade, pair.negated_grade) for pair in pairs], int).ravel()
    columns = {
        "text": from_strings([text for pair in pairs for text in pair[:2]]),
        "rating": from_numpy(grades + 1),
        "pair": from_numpy(np.arange(len(grades)) // 2),
        "negator": from_strings([pair.negator for pair in pairs for _ in range(2)]),
    }
    return reviews_from_table(
        pa.table(columns), ReadOptions(scale="1-5"), rated=True, source=source
    )


def rating_errors(workspace: Workspace) -> list[PredictionError]:
    """Measure each resolver's error, given people's rating of the plain phrase, on a scale of ±1.

    No resolver was fitted on these pairs. The rows on specificity are cross-validated over words.
    """
    config = workspace.config
    pairs = negation_pairs(workspace.files(*config.grid.treebank))
    names = dict.fromkeys(["none", "shift", *config.grid.resolvers])
    models = {name: Model.named(f"none/{name}/flat") for name in names}
    resources = resources_for(workspace, models.values())
    phrases = [pair.phrase.lower() for pair in pairs]
    batch = Batch(tokenise(phrases), resources)
    plain, negated = np.array([(pair.grade, pair.negated_grade) for pair in pairs]).T / 2 - 1
    entries = resources.lexicon.entries(phrases)
    errors = {}
    for name, model in models.items():
        # A resolver that needs an entry leaves any other phrase as it is, as in the grid.
        rows = np.flatnonzero((entries >= 0) | (not model.resolver.words_only))
        predicted = plain.copy()
        terms = Terms(batch.tokens.review_offsets[rows], entries[rows], plain[rows])
        predicted[rows] = model.resolver.resolve(batch, terms)
        errors[name] = (predicted - negated) ** 2
    negators = np.array([pair.negator for pair in pairs])
    groups = {"all": np.ones(len(pairs), bool), **{name: negators == name for name in NEGATORS}}
    found = [
        row
        for group, chosen in groups.items()
        if group == "all" or chosen.sum() >= _FEWEST_PAIRS
        for row in error_rows(
            group, {n: e[chosen] for n, e in errors.items()}, "shift", config.seed
        )
    ]
    words = Words.counted(SINGLE_WORDS, _single_words(pairs), study_counts(workspace))
    return found + (cross_validate(words, config.seed) if len(words) >= FEWEST_WORDS else [])


def _single_words(pairs: Sequence[RatedPair]) -> GoldStandard:
    """One row a word keeps "not good" and "never good" from landing in different folds."""
    grades = defaultdict(list)
    for pair in (pair for pair in pairs if " " not in pair.phrase):
        grades[pair.phrase.lower()].append((pair.grade, pair.negated_grade))
    means = np.array([list(map(fmean, zip(*own, strict=True))) for own in grades.values()]).reshape(
        -1, 2
    )
    return GoldStandard(list(grades), means[:, 0] / 2 - 1, means[:, 1] / 2 - 1, 1.0)
