"""A lexicon with some words of the user's own on top."""

from collections.abc import Mapping
from functools import cached_property
from numbers import Real

import numpy as np
import pyarrow as pa

from negbench.errors import NegbenchError
from negbench.lexicon.lexicon import PUBLISHED_SHIFT, VALUE_COLUMNS, Lexicon, Terms, entry_table
from negbench.runtime.arrays import Ints, ranges
from negbench.runtime.columns import from_numpy, from_strings
from negbench.text.tokens import Tokens

# The intercept and slope of the shipped words' negated scores. The context tables expect these:
# Hii's weaker line would leave "not janky" neutral.
_SHIFT_IN_CONTEXT = (0.0, -0.6)


def word_entries(words: Mapping[str, float]) -> pa.Table:
    """Validate a mapping of words to scores from -1 to 1, and return it as a lexicon table."""
    if not hasattr(words, "items"):
        raise NegbenchError('`words` is a file, or words with their scores: {"laggy": -0.8}.')
    words = dict(words.items())
    for word, score in words.items():
        if not (isinstance(word, str) and isinstance(score, Real) and -1 <= float(score) <= 1):
            raise NegbenchError(
                f"`words` maps each word to a score from -1 to 1, not {word!r} to {score!r}. "
                "Divide VADER's ratings by 4."
            )
    return entry_table(from_strings(list(words)), np.array(list(words.values()), float))


class ExtendedLexicon(Lexicon):
    """A base lexicon plus the user's terms, which replace any base entry that they overlap.

    The two are searched separately, so texts without an added term keep their scores.
    """

    base: Lexicon
    added: Lexicon

    def __init__(self, base: Lexicon, entries: pa.Table) -> None:
        """Extend `base` with the terms and scores in `entries`, a table from `entry_table`.

        If a term is added twice, its first row wins.
        """
        if isinstance(base, ExtendedLexicon):
            entries = pa.concat_tables([entries, base.added.table])
            base = base.base
        # Only the longest added term counts at each place, so they do not overlap.
        added = Lexicon(entries, phrases=True, settings=base.settings)
        if (unusable := np.flatnonzero(added.entries(added.terms) < 0)).size:
            term = added.terms[int(unusable[0])].as_py()
            raise NegbenchError(f"'{term}' cannot be a term: it is blank, a link or a name.")
        intercept, slope = PUBLISHED_SHIFT if base.context is None else _SHIFT_IN_CONTEXT
        shifted = (intercept + slope * added.scores) * (added.scores != 0)
        guessed = np.where(added.holds_cue, added.scores, shifted)
        negated = np.where(np.isnan(added.negated_scores), guessed, added.negated_scores)
        # The fields of a frozen dataclass, and the cached columns that scoring reads.
        vars(self).update(
            base=base,
            added=added,
            phrases=base.phrases,
            overlapping=base.overlapping,
            settings=base.settings,
            context=base.context,
            facts=base.facts,
            roles=np.pad(base.roles, (0, len(added))),
            scores=np.append(base.scores, added.scores),
            negated_scores=np.append(base.negated_scores, added.negated_scores),
            scores_under_negation=np.append(base.scores_under_negation, negated),
            modifiers=np.pad(base.modifiers, ((0, len(added)), (0, 0))),
            lengths=np.append(base.lengths, added.lengths),
        )

    @property
    def fitted_on(self) -> np.ndarray:
        return self.base.fitted_on

    @cached_property
    def table(self) -> pa.Table:
        rows = from_numpy(np.zeros(len(self.added), np.int16))
        source = pa.DictionaryArray.from_arrays(rows, from_strings(["words"]))
        added = self.added.table.append_column("source", source)
        for name in (*VALUE_COLUMNS[2:], "role"):
            added = added.append_column(name, from_numpy(self.added.column(name)))
        schema = self.base.table.schema
        added = added.select(schema.names).cast(schema)
        return pa.concat_tables([self.base.table, added]).unify_dictionaries().combine_chunks()

    def find(self, tokens: Tokens, breaks: Ints | None = None, *, with_cues: bool = False) -> Terms:
        own = self.added.find(tokens, with_cues=with_cues)
        start, end = self.added.spans(own)
        edges = np.concatenate([start, end, *([] if breaks is None else [breaks])])
        others = self.base.find(tokens, edges.astype(np.int32), with_cues=with_cues)
        covered = np.zeros(len(tokens), bool)
        covered[ranges(start, end)] = True
        others = others.take(np.flatnonzero(~covered[others.token]))
        place = end - 1 if self.overlapping else start
        own = Terms(place, own.entry + len(self.base), own.score)
        rows = np.searchsorted(others.token, place)
        return Terms(*(np.insert(a, rows, b) for a, b in zip(others, own, strict=True)))
