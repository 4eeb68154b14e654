"""Does specificity predict a word's negated score better than the shift alone?"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.model_selection import RepeatedKFold
from sklearn.svm import SVR

from negbench.lexicon.counts import Counts
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.regression import GoldStandard
from negbench.lexicon.sources import NEGATED_SUFFIX, read_scores
from negbench.runtime.arrays import Floats
from negbench.stats.paired import bootstrap, compare
from negbench.stats.records import PredictionError, columns_of, holm_corrected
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
        idf = np.log(counts.facts["reviews"] / documents)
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
