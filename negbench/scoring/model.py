"""A model is a scope, a resolver and an aggregator. This is the one path from tokens to scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from negbench.components.base import (
    Aggregator,
    BrokenContract,
    Component,
    Resolver,
    Scope,
    Scopes,
    negated_rows,
)
from negbench.components.batch import Batch
from negbench.components.registry import create
from negbench.errors import NegbenchError
from negbench.lexicon.lexicon import Terms
from negbench.runtime.arrays import Floats, Ints, ranges
from negbench.runtime.kernels import quick_kernel, u64


class Trace(NamedTuple):
    """The intermediate arrays of a run, which `explain` renders."""

    batch: Batch
    """The batch after any normalising for the lexicon. Token indices below refer to this one."""
    scopes: Scopes
    terms: Terms
    negated: Ints
    """The rows of `terms` that lie under an odd number of cues."""
    resolved: Floats
    """Each term's score once negation is resolved."""
    in_context: Floats
    """Each term's score after negation and the effect of nearby words: the aggregator's input."""
    parts: Floats
    baselines: Floats | None
    scores: Floats
    """Each review's score: its terms' contributions plus its baseline; NaN if it has no term."""


@dataclass(frozen=True)
class Model:
    name: str
    scope: Scope
    resolver: Resolver
    aggregator: Aggregator

    @classmethod
    def named(cls, name: str) -> "Model":
        """Return the model written as scope/resolver/aggregator."""
        parts = name.split("/")
        if len(parts) < 3:
            raise NegbenchError(
                f"'{name}' is no model. Write scope/resolver/aggregator, such as "
                "window/invert/flat; `negbench list` shows the choices. "
                "A file is given as `lexicon`."
            )
        # Only a scope's parameters hold paths, and so slashes.
        scope, resolver, aggregator = "/".join(parts[:-2]), *parts[-2:]
        return cls(
            name,
            create("scope", scope),
            create("resolver", resolver),
            create("aggregator", aggregator),
        )

    @property
    def components(self) -> tuple[Component, ...]:
        return self.scope, self.resolver, self.aggregator

    @cached_property
    def needs(self) -> set[str]:
        return {need for component in self.components for need in component.needs}

    @cached_property
    def resolves_phrases(self) -> bool:
        """Whether a negated constituent is resolved as a whole, and not word by word."""
        return self.scope.phrasal and self.aggregator.phrasal and not self.resolver.words_only

    def run(self, batch: Batch) -> Trace:
        """Score a batch: find the scopes and terms, resolve the terms, and aggregate them."""
        batch = batch.as_read()
        if "parser" in self.needs:
            batch.parse_for(self.components)
        with_cues = self.resolver.reads_cues
        scopes = batch.once(self.scope, lambda: self.scope.detect(batch))
        if with_cues:
            terms = batch.once((self.scope, "terms"), lambda: _terms_with_cues(batch, scopes))
        else:
            terms = batch.terms()
        step = "scope"
        try:
            negated = negated_rows(terms.token, scopes, len(batch.tokens), with_cues)
            step, resolved = "resolver", terms
            if len(negated):
                answers = _vector(self._resolve(batch, terms, negated, scopes))
                resolved = Terms(terms.token, terms.entry, _replaced(terms.score, negated, answers))
            final = self.resolver.in_context(batch, resolved, negated, scopes)
            step, tokens = "aggregator", batch.tokens
            parts, baselines = self.aggregator.split(batch, Terms(terms.token, terms.entry, final))
            bounds = tokens.sentence_offsets, tokens.review_sentences
            scores = np.empty(len(tokens.review_sentences) - 1)
            _sum_by_review(_vector(parts), baselines, terms.token, *bounds, scores)
        except BrokenContract as error:
            raise NegbenchError(f"The {step} of {self.name} must return {error}.") from None
        return Trace(batch, scopes, terms, negated, resolved.score, final, parts, baselines, scores)

    def _resolve(self, batch: Batch, terms: Terms, negated: Ints, scopes: Scopes) -> Floats:
        if not self.resolves_phrases:
            key = (self.scope, self.resolver, batch.resources.seed)
            return batch.once(key, lambda: self.resolver.resolve(batch, terms.take(negated)))
        # Giving every term of a constituent the resolved aggregate leaves the tree's mean right.
        shares = self.aggregator.parts(batch, terms._replace(score=np.ones(len(terms.score))))
        phrases, phrase_of = _merge_by_row(terms.take(negated), shares[negated], scopes)
        answers = _vector(self.resolver.resolve(batch, phrases))
        return _replaced(phrases.score, np.arange(len(phrases.score)), answers)[phrase_of]


def _terms_with_cues(batch: Batch, scopes: Scopes) -> Terms:
    """Find the lexicon's matches in a batch, including negation cues and phrases with one."""
    # A phrase that ran out of a scope would carry the affirmative sense of a negated word.
    breaks = scopes.end[scopes.end > scopes.start] if len(scopes.end) else None
    return batch.resources.lexicon.find(batch.tokens, breaks, with_cues=True)


def _merge_by_row(terms: Terms, shares: Floats, scopes: Scopes) -> tuple[Terms, Ints]:
    """Merge the terms of each innermost scope into one phrase, which scores their weighted mean.

    Return the phrases, and the phrase that each term went into.
    """
    first, last = (
        np.searchsorted(terms.token, scopes.start),
        np.searchsorted(terms.token, scopes.end),
    )
    innermost = np.zeros(len(terms.token), dtype=np.int64)
    np.maximum.at(innermost, ranges(first, last), np.repeat(np.arange(len(first)), last - first))
    _, lead, phrase_of, sizes = np.unique(
        innermost, return_index=True, return_inverse=True, return_counts=True
    )
    mean = np.bincount(phrase_of, shares * terms.score) / np.bincount(phrase_of, shares)
    single = sizes == 1
    entry, score = (
        np.where(single, terms.entry[lead], -1),
        np.where(single, terms.score[lead], mean),
    )
    return Terms(terms.token[lead], entry, score), phrase_of


def _vector(answer: object) -> Floats:
    values = np.asarray(answer, np.float64)
    if values.ndim != 1:
        raise BrokenContract("an array with a number for each term")
    return values


@quick_kernel
def _replaced(scores: Floats, rows: Ints, answers: Floats) -> Floats:
    if len(answers) != len(rows):
        raise BrokenContract("one score for each term")
    resolved = scores.copy()
    for index in range(len(rows)):
        if not abs(answers[index]) <= 1 + 1e-9:
            raise BrokenContract("scores from -1 to 1")
        resolved[rows[index]] = answers[index]
    return resolved


@quick_kernel
def _sum_by_review(
    parts: Floats,
    baselines: Floats | None,
    tokens: Ints,
    sentence_offsets: Ints,
    reviews: Ints,
    sums: Floats,
) -> None:
    """Fill `sums` with each review's baseline plus its terms' parts, or NaN if it has no term."""
    if len(parts) != len(tokens):
        raise BrokenContract("one part for each term")
    if baselines is not None and len(baselines) != len(sums):
        raise BrokenContract("one baseline for each review")
    term = u64(0)
    for review in range(len(sums)):
        first, total, end = term, 0.0, sentence_offsets[reviews[review + 1]]
        while term < len(tokens) and tokens[term] < end:
            total += parts[term]
            term += u64(1)
        if not np.isfinite(total):
            raise BrokenContract("finite numbers")
        if baselines is not None:
            total += baselines[review]
        sums[review] = total if term > first else np.nan
