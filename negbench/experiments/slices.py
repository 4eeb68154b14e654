"""Cutting a test set into slices and pairs, by its texts or by the user's own columns."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from negbench.errors import NegbenchError
from negbench.experiments.test_sets import ReviewSet
from negbench.io.arrow import as_text
from negbench.io.columns import matching
from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import single, to_numpy
from negbench.stats.negation import Slice
from negbench.text.cues import HII_CUES
from negbench.text.phrases import PhraseTable

CUES = (*HII_CUES, "nor", "without", "hardly", "barely", "scarcely", "rarely", "seldom")
"""What makes a text "negated". One list serves all systems, so that none sets its own test."""
BUILT_IN = ("negated", "cue", "length", "category")

_LONGEST_OF_BAND = (10, 25, 50, 100, 200)
_MOST_SLICES = 100
_LARGEST_PAIR = 200


class Slicer:
    def __init__(self, test_set: ReviewSet) -> None:
        self._set = test_set

    @cached_property
    def _counted(self) -> tuple[Ints, Mask]:
        table, lengths, cues = PhraseTable(CUES), [], []
        for tokens in self._set.token_batches():
            lengths.append(
                np.bincount(tokens.review_of[tokens.is_word], minlength=tokens.review_count)
            )
            starts, numbers = table.find(tokens)
            cues.append(np.zeros((tokens.review_count, len(CUES)), bool))
            cues[-1][tokens.review_of[starts], numbers] = True
        return np.concatenate(lengths), np.concatenate(cues)

    @property
    def lengths(self) -> Ints:
        """The number of words in each text."""
        return self._counted[0]

    @property
    def plain(self) -> Slice:
        return Slice("negated=no", self._counted[1].sum(axis=1) == 0)

    @property
    def column_names(self) -> list[str]:
        columns = self._set.with_columns.columns
        return [] if columns is None else columns.column_names

    def has(self, column: str) -> bool:
        return bool(matching(self.column_names, [column]))

    def slices(self, by: str) -> list[Slice]:
        """Return the slices that are not empty; none if the set has no such column."""
        if by == "negated":
            found = [Slice("negated=yes", ~self.plain.rows), self.plain]
        elif by == "cue":
            found = [
                Slice(f"cue={cue}", rows)
                for cue, rows in zip(CUES, self._counted[1].T, strict=True)
            ]
            found.sort(key=lambda part: -part.rows.sum())
        elif by == "length":
            band = np.searchsorted(_LONGEST_OF_BAND, self.lengths)
            names = [
                f"{a + 1}-{b}"
                for a, b in zip((0, *_LONGEST_OF_BAND), _LONGEST_OF_BAND, strict=False)
            ]
            names.append(f"{_LONGEST_OF_BAND[-1] + 1}+")
            found = [Slice(f"length={name}", band == i) for i, name in enumerate(names)]
        elif by == "category":
            found = self._by_value(by, self._set.reviews.category)
        else:
            found = self._by_value(by, self._cells(by)) if self.has(by) else []
        return [part for part in found if part.rows.any()]

    def pairs(self, column: str) -> Ints | None:
        """Number the pairs. A text whose cell is blank stands alone."""
        if not self.has(column):
            return None
        values, codes = _encoded(self._cells(column))
        alone = codes == (values.index("") if "" in values else -1)
        within_file = (
            to_numpy(self._set.reviews.file.indices).astype(np.int64) * len(values) + codes
        )
        numbers = np.where(alone, -1 - np.arange(len(codes)), within_file)
        _, pairs, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
        if len(sizes) and not 2 <= sizes.max() <= _LARGEST_PAIR:
            raise NegbenchError(
                f"'{column}' marks no minimal pairs: at most {sizes.max():,} rows share a value. "
                "--pair takes a column whose value a text shares with its edits; to slice, "
                "use --by."
            )
        return pairs

    def _cells(self, column: str) -> pa.Array:
        columns = self._set.with_columns.columns
        assert columns is not None
        name = column if column in self.column_names else matching(self.column_names, [column])[0]
        return single(as_text(columns[name]))

    def _by_value(self, column: str, cells: pa.Array) -> list[Slice]:
        values, codes = _encoded(cells)
        if len(values) > _MOST_SLICES:
            raise NegbenchError(
                f"'{column}' has {len(values):,} different values, and --by takes at most "
                f"{_MOST_SLICES}. Group them in a column of their own."
            )
        order = sorted(range(len(values)), key=values.__getitem__)
        return [Slice(f"{column}={values[code] or '(blank)'}", codes == code) for code in order]


def _encoded(cells: pa.Array) -> tuple[list[str], Ints]:
    """Return the distinct values, with "" for a missing one, and each cell's index among them."""
    encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(cells), null_encoding="encode")
    values = [value or "" for value in encoded.dictionary.to_pylist()]
    distinct, merged = np.unique(np.array(values, object), return_inverse=True)
    return distinct.tolist(), merged[to_numpy(encoded.indices)]
