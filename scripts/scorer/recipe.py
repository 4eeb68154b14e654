"""From the fetched texts to a calibrated lexicon with its context tables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from negbench.experiments.stages import held_out_keys
from negbench.lexicon.lexicon import Lexicon
from negbench.lexicon.settings import CUTOFF
from negbench.lexicon.storage import shortened
from negbench.runs.workspace import Workspace
from negbench.runtime.arrays import Floats
from negbench.scoring.learning.learn import scores_of
from negbench.scoring.learning.vocabulary import identity_terms
from negbench.stats.classes import fit_cutoffs
from negbench.text.tokens import tokenise
from negbench.text.words import is_function_word
from scripts.scorer import english, pairs, texts, words
from scripts.scorer.corpus import candidate_entries, corpus_of
from scripts.scorer.export import lexicon_of, with_variants
from scripts.scorer.network import Network, train
from scripts.scorer.texts import Source

_TEXTS_SEARCHED_FOR_NAMES = 5_000


def learn(data: Path, natural: list[Source]) -> Lexicon:
    """Return a lexicon trained on these sources, the made pairs, the templates and the ratings."""
    sample = (text for source in natural for text in source.texts[:_TEXTS_SEARCHED_FOR_NAMES])
    names = english.word_counts(sample)[1]
    rated = {term: score for term, score in words.rated_terms(data).items() if term not in names}
    dictionary = [word for word in words.dictionary_words(data) if word not in names]
    candidates, last_words = candidate_entries(natural, [*rated, *dictionary])
    made = texts.pair_source(pairs.training_pairs(data)), texts.written_source()
    sources = [*natural, *made, texts.rating_source(rated), texts.tagged_source(natural, rated)]
    sources.append(texts.joined_source(natural))
    corpus = corpus_of(sources, candidates)

    terms, uses = (
        candidates.terms.to_pylist(),
        np.bincount(corpus.entries, minlength=len(candidates)),
    )
    word_uses = np.bincount(last_words, uses).astype(int)
    features = words.features(terms[: len(word_uses)], rated, word_uses)
    has_content = candidates.holds(~is_function_word(candidates.term_tokens))
    network = Network(features, last_words, word_uses, has_content[: len(word_uses)])
    network.start_phrases(np.array([rated.get(term, np.nan) for term in terms]))
    train(network, corpus, np.concatenate([[s.share] * len(s.texts) for s in sources]))

    counts = dict(zip(terms, word_uses[last_words].tolist(), strict=True))
    common = (term for term, count in counts.items() if count >= 100)
    known = {*dictionary, *names, *chain(*identity_terms()), *common}
    return with_variants(lexicon_of(network, terms, uses, set(rated)), counts, known)


def stars_of(source: Source) -> Floats:
    return source.grades @ np.arange(1.0, 6)


def calibrated(lexicon: Lexicon, validation: list[Source]) -> Lexicon:
    """Return the lexicon scaled so that the development tables' best cut-offs lie at ±0.05."""
    chosen = [source for source in validation if source.name in texts.DEVELOPMENT]
    scores = np.concatenate([scores_of(lexicon, source.texts) for source in chosen])
    stars = np.concatenate(list(map(stars_of, chosen)))
    # Macro-F1 is flat near its best, so the cut-offs are averaged over resamples. The tables
    # disagree on how wide neutral is, and each has the same say.
    chances = np.concatenate([np.full(len(own.texts), 1 / len(own.texts)) for own in chosen])
    samples = np.random.default_rng(0).choice(len(stars), (40, 4_000), p=chances / len(chosen))
    cutoffs = np.mean([fit_cutoffs(scores[rows], stars[rows]) for rows in samples], axis=0)
    weighting = lexicon.settings.weighting.cut_at(*cutoffs)
    settings = lexicon.settings._replace(weighting=weighting, cutoffs=(-CUTOFF, CUTOFF))
    return replace(lexicon, settings=settings)


def trained(data: Path, left_out: Sequence[str] = ()) -> tuple[Lexicon, list[Source]]:
    """Return a lexicon learned from all tables but those named, and sources to validate it on."""
    training, validation = texts.natural_sources(data)
    # The studies' test sets are drawn from the reviews.
    tested = held_out_keys(Workspace.open("scorer", data))
    training = [source for source in training if source.name.split()[0] not in left_out]
    keys = {source.name: tokenise(source.texts).review_keys for source in training}
    training = [source.take(~np.isin(keys[source.name], tested)) for source in training]
    lexicon = calibrated(learn(data, training), validation)
    # A sentence or a phrase is no row of any table, so no test set needs to be told of it.
    whole = np.concatenate([own for name, own in keys.items() if " " not in name])
    return replace(lexicon, fitted_on=shortened(np.setdiff1d(whole, tested))), validation
