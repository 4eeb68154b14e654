"""Cutting a test set into slices and pairs, by its texts or by the user's own columns."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.errors import NegbenchError
from negbench.experiments.test_sets import ReviewSet
from negbench.io.arrow import as_text
from negbench.io.columns import matching
from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import single, to_numpy
from negbench.stats.negation import NEGATED, Slice
from negbench.text.cues import HII_CUES
from negbench.text.phrases import PhraseTable

CUES = (*HII_CUES, "nor", "without", "hardly", "barely", "scarcely", "rarely", "seldom")
"""What makes a text "negated". One list serves all systems, so that none sets its own test."""
BUILT_IN = ("negated", "cue", "length", "category")

_LONGEST_OF_BAND = (10, 25, 50, 100, 200)
_MOST_SLICES = 100
_LARGEST_PAIR = 200


class Slicer:
    """Cuts one test set. Its texts and its input's columns are read only if need be."""

    def __init__(self, test_set: ReviewSet) -> None:
        self.test_set = test_set

    @cached_property
    def _lengths_and_cues(self) -> tuple[Ints, Mask]:
        table, lengths, cues = PhraseTable(CUES), [], []
        for tokens in self.test_set.token_batches():
            texts = tokens.review_count
            lengths.append(np.bincount(tokens.review_of[tokens.is_word], minlength=texts))
            starts, numbers = table.find(tokens)
            holds = np.zeros((texts, len(CUES)), bool)
            holds[tokens.review_of[starts], numbers] = True
            cues.append(holds)
        return np.concatenate(lengths), np.concatenate(cues)

    @property
    def lengths(self) -> Ints:
        """The number of words in each text."""
        return self._lengths_and_cues[0]

    @cached_property
    def plain(self) -> Slice:
        return Slice("negated=no", self._lengths_and_cues[1].sum(axis=1) == 0)

    @property
    def columns(self) -> pa.Table:
        columns = self.test_set.with_columns.columns
        return pa.Table.from_arrays([], []) if columns is None else columns

    def has(self, column: str) -> bool:
        return bool(matching(self.columns.column_names, [column]))

    def slices(self, by: str) -> list[Slice]:
        """Return the slices that are not empty; none if the set has no such column."""
        if by == "negated":
            found = [Slice(NEGATED, ~self.plain.rows), self.plain]
        elif by == "cue":
            holds = self._lengths_and_cues[1].T
            found = [Slice(f"cue={cue}", rows) for cue, rows in zip(CUES, holds, strict=True)]
            found.sort(key=lambda part: -part.rows.sum())
        elif by == "length":
            names = [f"{low + 1}-{high}" for low, high in pairwise((0, *_LONGEST_OF_BAND))]
            names.append(f"{_LONGEST_OF_BAND[-1] + 1}+")
            band = np.searchsorted(_LONGEST_OF_BAND, self.lengths)
            found = [Slice(f"length={name}", band == index) for index, name in enumerate(names)]
        elif by == "category":
            found = _by_value(by, self.test_set.reviews.category)
        else:
            found = _by_value(by, self._cells(by)) if self.has(by) else []
        return [part for part in found if part.rows.any()]

    def contrasts(self, by: str) -> list[tuple[Slice, Slice]]:
        """Pair each slice by negation with the plain texts, and each cue with the commonest."""
        if by not in ("negated", "cue"):
            return []
        parts = self.slices(by)
        with_plain = [(part, self.plain) for part in parts]
        return with_plain + [(part, parts[0]) for part in parts[1:]] if by == "cue" else with_plain

    def pairs(self, column: str) -> Ints | None:
        """Number the pairs. A text whose cell is blank stands alone."""
        if not self.has(column):
            return None
        values, codes = _encoded(self._cells(column))
        alone = codes == (values.index("") if "" in values else -1)
        file = to_numpy(self.test_set.reviews.file.indices).astype(np.int64)
        numbers = np.where(alone, -1 - np.arange(len(codes)), file * len(values) + codes)
        _, pairs, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
        if len(sizes) and not 2 <= sizes.max() <= _LARGEST_PAIR:
            raise NegbenchError(
                f"'{column}' marks no minimal pairs: at most {sizes.max():,} rows share a value. "
                "--pair takes a column whose value a text shares with its edits; "
                "to slice, use --by."
            )
        return pairs

    def _cells(self, column: str) -> pa.Array:
        names = self.columns.column_names
        name = column if column in names else matching(names, [column])[0]
        return single(as_text(self.columns[name]))


def _by_value(column: str, cells: pa.Array) -> list[Slice]:
    values, codes = _encoded(cells)
    if len(values) > _MOST_SLICES:
        raise NegbenchError(
            f"'{column}' has {len(values):,} different values, and --by takes at most "
            f"{_MOST_SLICES}. Group them in a column of their own."
        )
    names = (f"{column}={value or '(blank)'}" for value in values)
    return [Slice(name, codes == code) for code, name in enumerate(names)]


def _encoded(cells: pa.Array) -> tuple[list[str], Ints]:
    """Return the sorted distinct values, with "" for a missing one, and each cell's index."""
    encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(cells), null_encoding="encode")
    values = [value or "" for value in encoded.dictionary.to_pylist()]
    distinct, merged = np.unique(np.array(values, object), return_inverse=True)
    return distinct.tolist(), merged[to_numpy(encoded.indices)]
