"""From rated or labelled texts to a cross-validated lexicon whose labels are cut at ±0.05."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from negbench.components.batch import Resources
from negbench.errors import NegbenchError
from negbench.io.files import ReadOptions
from negbench.io.reviews import Reviews
from negbench.lexicon.lexicon import Lexicon, Validation
from negbench.lexicon.settings import CUTOFF, Reading
from negbench.lexicon.storage import shortened
from negbench.runtime.arrays import Floats, Ints, Keys, Mask
from negbench.runtime.columns import from_numpy, single, string_bytes, to_numpy
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.scoring.learning.cutoffs import adapted_cutoffs, best_cutoffs
from negbench.scoring.learning.regression import Recipe
from negbench.scoring.learning.training import Training, is_adaptable
from negbench.scoring.learning.vocabulary import without_private_parts
from negbench.scoring.scorer import Scorer, default_model
from negbench.scoring.shapes import Texts
from negbench.stats import measures
from negbench.stats.classes import CLASS_NAMES, confusion, score_classes, star_classes
from negbench.stats.ranks import centred_ranks, spearman
from negbench.text.cues import reviews_with_cue
from negbench.text.sampling import draw_sample
from negbench.text.tokens import Tokens, tokenise

if TYPE_CHECKING:
    from negbench.peers.peer import Peer

MOST_REVIEWS = 400_000
# Words are fitted from so many texts of each polarity, and a learned prior's cut-offs from so many.
_FEWEST_OF_EACH_POLARITY, _FEWEST_TO_ADAPT = 20, 50
_FOLDS = 3
_MOST_CATEGORIES = 50
_CUTOFFS = (-CUTOFF, CUTOFF)
# Adapting to n texts multiplies the penalties by this over the root of n, and by at least 1.
_STIFFNESS = 50
# From so many texts, a cautious fit of the words is usually better than new cut-offs alone.
_FEWEST_TO_FAVOUR_WORDS = 200
# Cross-validation is noisy, so on n texts a trial must beat the favourite by this over root n.
_MARGIN = 0.5
# A lexicon is for English unless more than this share of its texts are in other languages.
_MOST_FOREIGN = 0.1
_MOST_BYTES_COMPARED = 10_000
_MOST_COMPARED = 2_000


def read_training_reviews(
    files: Sequence[Path], options: ReadOptions, held_out: Keys, workers: Workers
) -> pa.Table:
    """Return the distinct reviews that are not held out, or a sample of MOST_REVIEWS of them."""
    sample = draw_sample(
        files, options, partial(_trainable, held_out), [MOST_REVIEWS, 1, 1], None, workers
    )
    sample.tally.report()
    negated = np.array(sample.qualified[1:])
    if negated[1] > negated[0]:
        raise NegbenchError(
            f"The test sets take {negated[1]:,} of the {negated.sum():,} reviews with a cue, which "
            "leaves too few to learn negation from. Give the sets a smaller `size` in the config."
        )
    return sample.pools[0]


def _trainable(held_out: Keys, reviews: Reviews, tokens: Tokens) -> list[Mask]:
    """Return three masks of reviews: trainable, trainable with a cue, and held out with a cue."""
    tested, negated = np.isin(tokens.review_keys, held_out), reviews_with_cue(tokens)
    return [~tested, negated & ~tested, negated & tested]


class Trial(NamedTuple):
    """One candidate setting for learning a lexicon, with its scores for held-out texts."""

    recipe: Recipe | None
    """None if the starting lexicon's scores are kept."""
    scores: Floats
    cutoffs: tuple[float, float]
    macro_f1: float


def learn_lexicon(
    reviews: pa.Table, prior: Lexicon, workers: Workers, peers: Sequence["Peer"] = ()
) -> Lexicon:
    """Learn a sentiment lexicon from rated texts, regularised towards the lexicon `prior`.

    `reviews` has `text`, `stars` and `category`. A learned prior first gets new cut-offs, and then
    new scores for its words if there are enough texts. `peers` are other systems, measured beside
    the result on a sample.
    """
    text, stars = single(reviews["text"]), to_numpy(reviews["stars"])
    names, categories = _categories(single(reviews["category"]))
    recipes = _recipes(stars, is_adaptable(prior))
    tokens = tokenise(text)
    foreign = np.diff(Reading.ENGLISH_ONLY.apply(tokens).review_sentences) == 0
    is_english = bool(foreign.mean() <= _MOST_FOREIGN)
    reading = Reading.ENGLISH_ONLY if is_english else Reading.NORMALISED
    training = Training(tokenise(without_private_parts(text)), prior, reading)
    weights = _category_weights(categories)
    # The cut-offs are fitted on a sample in which each text is as common as its weight.
    even = np.searchsorted(np.cumsum(weights), (np.arange(len(stars)) + 0.5) * weights.mean())
    weights = weights * _class_weights(stars, categories) * ~(foreign & is_english)
    by_category = len(names) >= _FOLDS
    folds = (categories if by_category else np.arange(len(stars))) % _FOLDS

    def held_out(recipe: Recipe, fold: int) -> Floats:
        lexicon = training.fit(stars, categories, weights * (folds != fold), recipe)
        return scores_of(lexicon, text.filter(from_numpy(folds == fold)))

    def trial(recipe: Recipe | None, scores: Floats, *, recut: bool = True) -> Trial:
        cutoffs = _CUTOFFS
        if recut and is_adaptable(prior):
            cutoffs = adapted_cutoffs(scores[even], stars[even], prior.settings.weighting)
        elif recut:
            cutoffs = best_cutoffs(scores[even], stars[even])
        table = _confusion(scores[even], stars[even], cutoffs)
        return Trial(recipe, scores, cutoffs, float(measures.macro_f1(table)))

    trials = []
    if is_adaptable(prior):
        before = scores_of(prior, text)
        trials = [trial(None, before), trial(None, before, recut=False)]
        recipes = [recipe._replace(cutoffs=trials[0].cutoffs) for recipe in recipes]
    favourite = len(trials) if recipes and len(stars) >= _FEWEST_TO_FAVOUR_WORDS else 0
    with track("Learning", len(recipes) + 1) as advance, threadpool_limits(1):
        for recipe in recipes:
            scores: Floats = np.empty(len(stars))
            parts = workers.local.map(partial(held_out, recipe), range(_FOLDS))
            for fold, part in enumerate(parts):
                scores[folds == fold] = part
            trials.append(trial(recipe, scores))
            advance(1)
        best = max(trials, key=lambda own: own.macro_f1)
        if best.macro_f1 < trials[favourite].macro_f1 + _MARGIN / len(stars) ** 0.5:
            best = trials[favourite]
        lexicon = training.fit(stars, categories, weights, best.recipe) if best.recipe else prior

    validation = []
    # VADER refuses a very long text, which must not stop the learning.
    comparable = (np.diff(string_bytes(text)[1]) <= _MOST_BYTES_COMPARED) | (not peers)
    for code, name in enumerate(names):
        rows = np.flatnonzero((categories == code) & comparable)
        rows = rows[: _MOST_COMPARED if peers else None]
        sample = text.take(from_numpy(rows))
        answers = [(peer.name, peer.answer(sample).scores, peer.cutoffs) for peer in peers]
        for system, answer, cut in [("learned", best.scores[rows], best.cutoffs), *answers]:
            validation.append(validation_of(name, system, np.nan_to_num(answer), stars[rows], cut))
    class_sizes = np.bincount(star_classes(stars) + 1, minlength=3).tolist()
    facts = {
        "held_out": "categories" if by_category else "reviews",
        "kept_prior": best.recipe is None and best.cutoffs == _CUTOFFS,
        "kept_words": best.recipe is None,
        "classes": dict(zip(CLASS_NAMES, class_sizes, strict=True)),
        "validation": validation,
    }
    weighting = lexicon.settings.weighting.cut_at(*best.cutoffs)
    settings = lexicon.settings._replace(weighting=weighting, cutoffs=_CUTOFFS)
    fitted_on = np.union1d(shortened(tokens.review_keys), prior.fitted_on)
    return Lexicon(lexicon.table, True, True, settings, lexicon.context, facts, fitted_on)


def _recipes(stars: Floats, adapting: bool) -> list[Recipe]:
    """Return the fits to try, cautious first: none if the labels suffice only for cut-offs.

    Raise an error if there are too few labelled texts to learn anything.
    """
    classes = star_classes(stars)
    negative, positive = (classes < 0).sum(), (classes > 0).sum()
    if min(negative, positive) >= _FEWEST_OF_EACH_POLARITY:
        stiffness = max(_STIFFNESS / len(stars) ** 0.5, 1.0)
        cautious, bold = Recipe(stiffness, neutral_is_factual=False), Recipe(stiffness / 3)
        return [cautious, bold] if adapting else [Recipe()]
    if not adapting:
        raise NegbenchError(
            f"There are {positive} positive and {negative} negative reviews to learn from, and it "
            f"takes {_FEWEST_OF_EACH_POLARITY} of each. Add reviews; a few thousand work well."
        )
    if len(stars) < _FEWEST_TO_ADAPT or np.ptp(classes) == 0:
        raise NegbenchError(
            f"There are {positive} positive, {negative} negative and {(classes == 0).sum()} "
            f"neutral texts to learn from, and it takes {_FEWEST_TO_ADAPT} in all, of two classes "
            "or more. Add texts; a few thousand work well."
        )
    return []


def _categories(column: pa.Array) -> tuple[list[str], Ints]:
    """Return the categories' names, largest first, and each text's index among them.

    Taken in turn they then give folds of like size. Beyond _MOST_CATEGORIES, the rest are merged.
    """
    names, codes, sizes = np.unique(column.to_pylist(), return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    kept = names[order][:_MOST_CATEGORIES].tolist() + ["(others)"] * (len(names) > _MOST_CATEGORIES)
    return kept, np.minimum(np.argsort(order), _MOST_CATEGORIES)[codes]


def _category_weights(categories: Ints) -> Floats:
    """Return a weight for each text, such that a large category counts for less than its size."""
    weights = np.bincount(categories)[categories] ** -0.5
    return weights / weights.mean()


def _class_weights(stars: Floats, categories: Ints) -> Floats:
    """Return weights that bring each category's three classes halfway to being equal."""
    cells, sizes = 3 * categories + star_classes(stars) + 1, np.bincount(categories)[categories]
    weights = np.maximum(np.bincount(cells)[cells] / sizes, 0.05) ** -0.5
    return weights * sizes / np.bincount(categories, weights)[categories]


def scores_of(lexicon: Lexicon, texts: Texts) -> Floats:
    """Score texts under a lexicon's default model, with zero for those that get no score."""
    return np.nan_to_num(Scorer(default_model(lexicon), Resources(lexicon)).scores(texts))


def _confusion(scores: Floats, stars: Floats, cutoffs: tuple[float, float]) -> Ints:
    return confusion(star_classes(stars), score_classes(scores, cutoffs))


def validation_of(
    category: str, system: str, scores: Floats, stars: Floats, cutoffs: tuple[float, float]
) -> Validation:
    """Measure a system's scores for one category's texts against their stars."""
    table = _confusion(scores, stars, cutoffs)
    rho = spearman(centred_ranks(scores), centred_ranks(stars)).estimate
    figures = (round(float(x), 4) for x in (rho, measures.macro_f1(table), measures.pn(table)))
    return Validation(category, system, len(stars), *figures)
