"""A linear SVM over sentiment terms and their negated forms (section 4.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.components.base import Scope
from negbench.components.batch import Batch
from negbench.errors import NegbenchError
from negbench.io.options import ReadOptions
from negbench.io.reading import read_chunks
from negbench.io.reviews import Reviews
from negbench.jia.collection import Documents
from negbench.jia.methods import flipped_terms
from negbench.jia.opinions import Opinions, find_opinions
from negbench.jia.queries import Queries
from negbench.jia.rankings import Classifier
from negbench.jia.session import Session
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.cache import cache_key, cached_table
from negbench.runtime.columns import from_numpy, to_numpy
from negbench.runtime.files import file_digest
from negbench.stats.measures import star_classes
from negbench.text.tokens import tokenise

# The rating of a short review holds for most of its sentences.
_LONGEST_REVIEW_BYTES = 400


def trained_classifier(session: Session, scopes: dict[str, Scope]) -> tuple[Classifier, int]:
    """One SVM for each scope, and the number of reviews that they were trained on."""
    settings = session.settings.retrieval
    if not settings.train:
        raise session.config.error(("retrieval",), "Name rated reviews in retrieval.train.")
    files, size = session.files(*settings.train), settings.training_size
    options = ReadOptions(**session.settings.input.model_dump())
    code = None
    key = cache_key(list(map(file_digest, files)), asdict(options), size, code)
    reviews = cached_table("jia-training", key, lambda: sample_reviews(files, options, size))
    training = cache(lambda: session.batch(tokenise(reviews["text"].combine_chunks())))

    def fit(scope: Scope) -> pa.Table:
        return _fit(training(), to_numpy(reviews["label"]), scope)

    weights = {
        name: to_numpy(session.trained(name, scope, key, partial(fit, scope))["weight"])
        for name, scope in scopes.items()
    }

    def classify(texts: Sequence[str]) -> Floats:
        """A sentence with no term holds no opinion, and scores 0."""
        batch = session.batch(tokenise(texts, split_sentences=False))
        batch.parse_for(scopes.values())
        text_of = batch.tokens.review_of[batch.terms().token]
        parts = (weights[name][_features(batch, scope)] for name, scope in scopes.items())
        return np.column_stack([np.bincount(text_of, part, len(texts)) for part in parts])

    def opinions(shard: Documents, queries: Queries, window: int) -> Iterator[Opinions]:
        return find_opinions(shard.ids, tokenise(shard.texts), queries, window, classify)

    return Classifier(list(scopes), opinions), len(reviews)


def sample_reviews(files: Sequence[Path], options: ReadOptions, size: int) -> pa.Table:
    """As many short positive as negative reviews, chosen by content."""
    kept = Reviews.concat([])
    for chunk in read_chunks(files, options, rated=True):
        reviews = chunk.load()
        short = to_numpy(pc.binary_length(reviews.text)) <= _LONGEST_REVIEW_BYTES
        kept = Reviews.concat([kept, reviews.take(short)])
        if len(kept) > 4 * size:
            kept = kept.take(np.concatenate(_first_of_each_class(kept, size // 2)))
    kept.tally.report()
    negative, positive = _first_of_each_class(kept, size // 2)
    if not (each := min(len(negative), len(positive))):
        raise NegbenchError(
            f"{kept.source or files[0]}: training needs positive and negative reviews of at most "
            f"{_LONGEST_REVIEW_BYTES} characters. Set retrieval.train to a file that has both."
        )
    chosen = kept.take(np.concatenate([negative[:each], positive[:each]]))
    return pa.table({"text": chosen.text, "label": from_numpy(star_classes(chosen.stars))})


def _first_of_each_class(reviews: Reviews, count: int) -> list[Ints]:
    _, distinct = np.unique(tokenise(reviews.text).review_keys, return_index=True)
    classes = star_classes(reviews.stars)[distinct]
    return [distinct[classes == label][:count] for label in (-1, 1)]


def _features(batch: Batch, scope: Scope) -> Ints:
    """Each term's feature: its entry, or the negated twin of that."""
    return 2 * batch.terms().entry + flipped_terms(batch, scope)


def _fit(batch: Batch, labels: Ints, scope: Scope) -> pa.Table:
    from scipy.sparse import csr_matrix
    from sklearn.svm import LinearSVC

    reviews, rows = np.unique(batch.tokens.review_of[batch.terms().token], return_inverse=True)
    if len(np.unique(labels[reviews])) < 2:
        raise NegbenchError(
            "The training reviews of one class hold no term of the lexicon. "
            "Give retrieval.train more reviews, or choose another lexicon."
        )
    shape = len(reviews), 2 * len(batch.resources.lexicon)
    counts = csr_matrix((np.ones(len(rows)), (rows, _features(batch, scope))), shape)
    # C is SVM-Light's default. With no intercept, a sentence's sign comes from its terms alone.
    cost = len(reviews) / counts.power(2).sum()
    svm = LinearSVC(C=cost, loss="hinge", fit_intercept=False, max_iter=50_000, random_state=0)
    return pa.table({"weight": from_numpy(svm.fit(counts, labels[reviews]).coef_[0])})
