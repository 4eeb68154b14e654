"""From the sentences about a topic to each document's two scores and its polarity (section 4.2)."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from negbench.components.aggregators import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from negbench.jia.queries import Queries
from negbench.runtime.arrays import Floats, Ints, owners
from negbench.text.tokens import Tokens

Classify = Callable[[Sequence[str]], Floats]
"""Sentences' scores, with a column for each method; 0 for a sentence that holds no opinion."""


class Opinions(NamedTuple):
    """The documents that speak of one topic. The scores have a column for each method."""

    ids: list[str]
    positive: Floats
    negative: Floats
    sentences: list[list[str]]

    def polarity(self, proportion: float) -> Ints:
        """Positive or negative where that score is over `proportion` times the other."""
        cases = [
            self.positive > proportion * self.negative,
            self.negative > proportion * self.positive,
            self.positive > 0,
        ]
        return np.select(cases, [POSITIVE, NEGATIVE, MIXED], NEUTRAL)


def find_opinions(
    ids: Sequence[str], tokens: Tokens, queries: Queries, window: int, classify: Classify
) -> Iterator[Opinions]:
    """For each query. A sentence is classified once, however many topics it is about."""
    about = queries.sentences_about(tokens, window)
    wanted = np.unique(np.concatenate(about))
    starts, ends = tokens.sentence_offsets[wanted], tokens.sentence_offsets[wanted + 1]
    texts = list(map(tokens.original, starts.tolist(), ends.tolist()))
    scores = classify(texts)
    document_of = owners(tokens.review_sentences)
    for sentences in about:
        rows = np.searchsorted(wanted, sentences)
        documents, first = np.unique(document_of[sentences], return_index=True)
        bounds = np.append(first, len(rows)).tolist()
        held = [texts[row] for row in rows.tolist()]
        yield Opinions(
            [ids[document] for document in documents.tolist()],
            np.add.reduceat(np.maximum(scores[rows], 0), first),
            np.add.reduceat(np.maximum(-scores[rows], 0), first),
            [held[start:end] for start, end in pairwise(bounds)],
        )
