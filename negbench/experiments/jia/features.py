"""The units whose polarity is asked for, and the eight features of each (section 4.1)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from negbench.components.aggregators import polarities
from negbench.components.base import Scope
from negbench.components.batch import Batch
from negbench.components.scopes.jia.candidate import (
    DEPENDENT_CLAUSES,
    SUBJECTS,
    Dependencies,
    candidate_ends,
    jia_cues,
)
from negbench.experiments.jia.methods import flipped_terms
from negbench.experiments.jia.sentences import LabelledSentences
from negbench.runtime.arrays import Ints, offsets_of, owners, ranges

FEATURES = ("SI", "PI", "OI", "MI", "SD", "PD", "OD", "MD")
"""Subject, predicate, object and modifier, of an independent and of a dependent clause."""


class Units(NamedTuple):
    start: Ints
    end: Ints
    label: Ints
    sentence: Ints
    """The labelled text that the unit lies in."""


def whole_sentences(sentences: LabelledSentences) -> Units:
    offsets = sentences.tokens.review_offsets
    return Units(offsets[:-1], offsets[1:], sentences.labels, np.arange(len(sentences.labels)))


def candidate_scopes(sentences: LabelledSentences, batch: Batch) -> Units:
    """The scope alone carries the un-negated label, so the phrase must cover the cue too."""
    cues = jia_cues(batch)
    ends = candidate_ends(batch, cues)
    kept = ends > cues.end
    cue, start, end = cues.start[kept], cues.end[kept], ends[kept]
    labels = sentences.label_of_smallest_phrase(cue, end)
    return Units(start, end, labels, batch.tokens.review_of[cue])


def roles(syntax: Dependencies) -> Ints:
    """For each token, the feature of the part of its clause that it lies in."""
    first = syntax.first_conjunct
    heads_clause = (syntax.relation(*DEPENDENT_CLAUSES) | (syntax.heads == syntax.own))[first]
    part = syntax.nearest(heads_clause | heads_clause[syntax.heads])
    predicate = heads_clause | syntax.relation("acomp", "attr", "oprd", "aux", "auxpass", "prt")
    role = np.select(
        [predicate, syntax.relation(*SUBJECTS), syntax.relation("dobj", "dative")], [1, 0, 2], 3
    )
    return role[part] + 4 * syntax.relation(*DEPENDENT_CLAUSES)[syntax.clause]


def features(batch: Batch, units: Units, scopes: Iterable[Scope]) -> list[Ints]:
    """For each scope, a row of eight polarities for each unit."""
    terms = batch.terms()
    first, last = np.searchsorted(terms.token, [units.start, units.end])
    rows, unit = ranges(first, last), owners(offsets_of(last - first))
    cell = unit * len(FEATURES) + roles(Dependencies(batch.parses))[terms.token[rows]]
    contextual = (np.where(flipped_terms(batch, s), -terms.score, terms.score) for s in scopes)
    shape = len(first), len(FEATURES)
    return [polarities(cell, s[rows], shape[0] * shape[1]).reshape(shape) for s in contextual]
