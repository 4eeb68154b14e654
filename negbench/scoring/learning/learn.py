"""From rated reviews to a lexicon with its baseline and cut-offs, cross-validated."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from negbench.components.batch import Batch, Resources
from negbench.components.weighted_sum import term_weights
from negbench.errors import NegbenchError
from negbench.io.files import ReadOptions
from negbench.io.reviews import Reviews
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.storage import shortened
from negbench.runtime.arrays import Floats, Ints, Keys, Mask, owners
from negbench.runtime.columns import from_numpy, single, to_numpy
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.scoring.learning.sentences import sentence_examples
from negbench.scoring.learning.training import SENTENCES, Training
from negbench.scoring.model import Model
from negbench.scoring.scorer import DEFAULT_MODEL
from negbench.stats import measures as confusion
from negbench.stats.measures import (
    centred_ranks,
    fit_cutoffs,
    score_classes,
    spearman,
    star_classes,
)
from negbench.text.cues import reviews_with_cue
from negbench.text.sampling import draw_sample
from negbench.text.tokens import Tokens, tokenise

MOST_REVIEWS = 400_000
_FEWEST_OF_EACH_POLARITY = 20
_FOLDS = 3
_MOST_CATEGORIES = 50
_NARROWEST_CUTOFF = 0.02


def read_training_reviews(
    files: Sequence[Path], options: ReadOptions, held_out: Keys, workers: Workers
) -> pa.Table:
    """Distinct reviews that are not held out; from a larger corpus, a sample of MOST_REVIEWS."""
    sample = draw_sample(
        files, options, partial(_trainable, held_out), [MOST_REVIEWS, 1, 1], None, workers
    )
    sample.tally.report()
    negated, tables = np.array(sample.qualified[1:]), sample.pools[:1]
    if negated[1] > negated[0]:
        raise NegbenchError(
            f"The test sets take {negated[1]:,} of the {negated.sum():,} reviews with a cue, which "
            "leaves too few to learn negation from. Give the sets a smaller `size` in the config."
        )
    classes = star_classes(np.concatenate([[], *(to_numpy(table["stars"]) for table in tables)]))
    if (
        min(negative := (classes < 0).sum(), positive := (classes > 0).sum())
        < _FEWEST_OF_EACH_POLARITY
    ):
        raise NegbenchError(
            f"There are {positive} positive and {negative} negative reviews to learn from, and it "
            f"takes {_FEWEST_OF_EACH_POLARITY} of each. Add reviews; a few thousand work well."
        )
    return sample.pools[0]


def _trainable(held_out: Keys, reviews: Reviews, tokens: Tokens) -> list[Mask]:
    """The second and third pools only count the reviews with a cue that are kept and held out."""
    tested, negated = np.isin(tokens.review_keys, held_out), reviews_with_cue(tokens)
    return [~tested, negated & ~tested, negated & tested]


def learn_lexicon(reviews: pa.Table, prior: Lexicon, workers: Workers) -> Lexicon:
    """The baseline and cut-offs come from reviews that the weights they go with have not seen."""
    text, stars = single(reviews["text"]), to_numpy(reviews["stars"])
    names, categories = _categories(single(reviews["category"]))
    by_category = len(names) >= _FOLDS
    fold_of = (categories if by_category else np.arange(len(stars))) % _FOLDS
    model = Model.named(DEFAULT_MODEL)
    sentences = sentence_examples(tokenise(text), stars, prior, model.scope)
    training = Training(
        tokenise(pa.concat_arrays([text, sentences.text])),
        np.append(stars, sentences.stars),
        np.append(categories, np.full(len(sentences.stars), SENTENCES)),
        prior,
        model,
    )
    # Large categories count for less than their size.
    weights = np.bincount(categories)[categories] ** -0.5
    weights = np.append(weights / weights.mean(), sentences.weights)
    text_folds = np.append(fold_of, fold_of[sentences.review])
    lexicons = []
    with track("Learning", _FOLDS + 1) as advance, threadpool_limits(1):
        # The last fold is empty, so its fit is on all the reviews.
        for values in workers.local.map(
            training.fit, (weights * (text_folds != f) for f in range(_FOLDS + 1))
        ):
            lexicons.append(training.lexicon(values))
            advance(1)
    *partial, lexicon = lexicons
    rows = np.argsort(fold_of, kind="stable")
    stars, categories = stars[rows], categories[rows]
    folds = [tokenise(text.filter(from_numpy(fold_of == fold))) for fold in range(_FOLDS)]

    def held_out_scores(**facts: float) -> Floats:
        batches = (
            Batch(t, Resources(replace(x, facts=facts)))
            for t, x in zip(folds, partial, strict=True)
        )
        return np.nan_to_num(np.concatenate([model.run(batch).scores for batch in batches]))

    even = _even_sample(categories)
    direction = np.arctanh(np.clip(held_out_scores(), -0.999999, 0.999999))
    facts: dict[str, Any] = {
        "baseline": round(-float(np.mean(fit_cutoffs(direction[even], stars[even]))), 4),
        "strength": round(-float(np.concatenate(list(map(_emphasis, folds, partial))).mean()), 4),
    }
    scores = held_out_scores(**facts)
    low, high = fit_cutoffs(scores[even], stars[even])
    # A text with no sentiment scores zero, which must be neutral.
    cutoffs = round(min(low, -_NARROWEST_CUTOFF), 3), round(max(high, _NARROWEST_CUTOFF), 3)
    facts |= {
        "model": DEFAULT_MODEL,
        "cutoffs": list(cutoffs),
        "held_out": "categories" if by_category else "reviews",
        "validation": {
            name: _measures(scores[categories == code], stars[categories == code], cutoffs)
            for code, name in enumerate(names)
        },
    }
    fitted_on = shortened(to_numpy(reviews["rank"]))
    return replace(lexicon, facts=facts, fitted_on=fitted_on)


def _categories(column: pa.Array) -> tuple[list[str], Ints]:
    """Largest first, so that taking them in turn gives folds of like size. The smallest are one."""
    names, codes, sizes = np.unique(column.to_pylist(), return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    kept = names[order][:_MOST_CATEGORIES].tolist() + ["(others)"] * (len(names) > _MOST_CATEGORIES)
    return kept, np.minimum(np.argsort(order), _MOST_CATEGORIES)[codes]


def _even_sample(categories: Ints) -> Ints:
    """Rows in which no category is larger than the median one."""
    members = [np.flatnonzero(categories == code) for code in range(categories.max() + 1)]
    most = max(1000, int(np.median(list(map(len, members)))))
    return np.concatenate([rows[:most] for rows in members])


def _emphasis(tokens: Tokens, lexicon: Lexicon) -> Floats:
    terms = lexicon.find(tokens, with_cues=True)
    weights, offsets, _ = term_weights(tokens, terms.token)
    return np.bincount(  # type: ignore[return-value]
        owners(offsets), weights * lexicon.emphasis[terms.entry], tokens.review_count
    )


def _measures(scores: Floats, stars: Floats, cutoffs: tuple[float, float]) -> dict[str, float]:
    table = confusion.confusion(star_classes(stars), score_classes(scores, cutoffs))
    return {
        "reviews": len(stars),
        "spearman": round(spearman(centred_ranks(scores), centred_ranks(stars)).estimate, 4),
        "macro_f1": round(float(confusion.macro_f1(table)), 4),
        "pn": round(float(confusion.pn(table)), 4),
    }
