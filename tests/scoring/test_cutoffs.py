import numpy as np
import pytest

from negbench.lexicon.settings import Weighting
from negbench.scoring.learning.cutoffs import adapted_cutoffs, best_cutoffs
from negbench.stats.classes import confusion, score_classes, star_classes
from negbench.stats.measures import macro_f1

WEIGHTING = Weighting(negative_exponent=2.0, positive_exponent=2.0)


def labelled(seed, size, neutral_band):
    """Return scores, and the stars of labellers who see them through noise."""
    random = np.random.default_rng(seed)
    even = random.uniform(-0.9, 0.9, size)
    seen = even + random.normal(0, 0.2, size)
    return even * np.abs(even), 3 + 2 * np.sign(seen) * (np.abs(seen) > neutral_band)


@pytest.mark.parametrize("neutral_band", [0.05, 0.5])
def test_a_hundred_labels_beat_both_the_old_cutoffs_and_their_own_best(neutral_band):
    scores, stars = labelled(0, 20_000, neutral_band)
    samples = [labelled(seed, 100, neutral_band) for seed in range(1, 21)]

    def f1(cutoffs):
        return macro_f1(confusion(star_classes(stars), score_classes(scores, cutoffs)))

    adapted = np.mean([f1(adapted_cutoffs(*sample, WEIGHTING)) for sample in samples])
    assert adapted > f1((-0.05, 0.05))
    assert adapted > np.mean([f1(best_cutoffs(*sample)) for sample in samples])


def test_cutoffs_stay_where_no_text_asks_for_a_move():
    scores, stars = np.repeat([-1.0, 0.0, 1.0], 30), np.repeat([1.0, 3.0, 5.0], 30)
    assert adapted_cutoffs(scores, stars, WEIGHTING) == (-0.05, 0.05)


@pytest.mark.parametrize("classes", [(1.0, 3.0), (3.0, 5.0), (1.0, 5.0)])
def test_zero_stays_neutral_whichever_class_is_missing(classes):
    scores = np.linspace(0, 1, 60)
    low, high = adapted_cutoffs(scores, np.repeat(classes, 30), WEIGHTING)
    assert low < 0 < high
