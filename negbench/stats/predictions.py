"""What each system said of each text of a test set, and the Parquet file that stores it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from negbench.runtime.arrays import Floats, Ints, Keys, Mask
from negbench.runtime.columns import from_numpy, from_strings, single, to_numpy
from negbench.stats.measures import PAPER_CUTOFFS, Classes, score_classes, star_classes

PREDICTIONS_FILE = "predictions.parquet"


class SystemName(NamedTuple):
    """A model of the grid or, with the scope `peer` or `constant`, a system from outside it."""

    scope: str
    resolver: str
    aggregator: str = "-"
    lexicon: str = ""
    """Set only where a study compares lexicons."""

    def __str__(self) -> str:
        model = "/".join(part for part in self[:3] if part != "-")
        return f"{model}@{self.lexicon}" if self.lexicon else model

    @property
    def short(self) -> str:
        """The name as users write it: `vader`, not `peer/vader`."""
        return self.resolver if self.scope == "peer" else str(self)

    @property
    def is_constant(self) -> bool:
        return self.scope == "constant"

    @property
    def is_model(self) -> bool:
        return self.scope not in ("constant", "peer")

    @property
    def is_baseline(self) -> bool:
        return self[:3] == BASELINE[:3]


BASELINE = SystemName("none", "none", "flat")


@dataclass(frozen=True)
class Answers:
    """One system's score and class for each text."""

    name: SystemName
    scores: Floats
    """NaN where the system found no sentiment word, which counts as neutral."""
    classes: Classes
    cutoffs: tuple[float, float] = PAPER_CUTOFFS
    reseeded: tuple[Classes, ...] = ()
    """For a model that draws at random, its classes under further seeds."""
    token_coverage: float = float("nan")
    """The share of the set's words that its lexicon scores."""
    fitted_on_source: bool = False

    @classmethod
    def cut(
        cls,
        name: SystemName,
        scores: Floats,
        cutoffs: tuple[float, float] = PAPER_CUTOFFS,
        reseeded: Sequence[Floats] = (),
    ) -> "Answers":
        """Cut scores into classes."""
        others = tuple(score_classes(run, cutoffs) for run in reseeded)
        return cls(name, scores, score_classes(scores, cutoffs), cutoffs, others)

    def take(self, rows: Ints | Mask | slice) -> "Answers":
        reseeded = tuple(classes[rows] for classes in self.reseeded)
        return replace(
            self, scores=self.scores[rows], classes=self.classes[rows], reseeded=reseeded
        )

    def without_neutral(self) -> "Answers":
        """Force a choice of side, at the middle of the cut-offs. A tie counts as positive."""
        cutoffs = (sum(self.cutoffs) / 2,) * 2
        classes = score_classes(np.nan_to_num(self.scores), cutoffs)
        return replace(self, classes=classes, cutoffs=cutoffs, reseeded=())


@dataclass(frozen=True)
class Predictions:
    """Every system's answers on one test set, which may be empty."""

    test_set: str
    review_keys: Keys
    """A digest of each text's words: an id that gives no text away."""
    stars: Floats
    systems: list[Answers]
    or_neutral: Mask | None = None
    """Texts labelled `not-negative` or `not-positive`, for which neutral is right too."""
    pairs: Ints | None = None
    """A number for each text, which the members of a minimal pair share."""
    file: pa.Array | None = None
    row: Ints | None = None

    def __len__(self) -> int:
        return len(self.stars)

    def take(self, rows: Ints) -> "Predictions":
        optional: list[Any] = [self.or_neutral, self.pairs, self.row]
        or_neutral, pairs, row = (None if column is None else column[rows] for column in optional)
        file = None if self.file is None else self.file.take(from_numpy(rows))
        systems = [answers.take(rows) for answers in self.systems]
        keys, stars = self.review_keys[rows], self.stars[rows]
        return Predictions(self.test_set, keys, stars, systems, or_neutral, pairs, file, row)

    @property
    def takes_a_side(self) -> Mask:
        """Which texts are labelled positive or negative."""
        polar = star_classes(self.stars) != 0
        return polar if self.or_neutral is None else polar & ~self.or_neutral

    def without_neutral(self) -> "Predictions":
        """Keep the texts that take a side, and make every system take one."""
        kept = self.take(np.flatnonzero(self.takes_a_side))
        return replace(kept, systems=[answers.without_neutral() for answers in kept.systems])

    def constants(self) -> list[Answers]:
        """Return the three systems that always give one answer."""
        return [
            Answers.cut(SystemName("constant", name), np.full(len(self), score))
            for name, score in (("positive", 1.0), ("neutral", 0.0), ("negative", -1.0))
        ]

    def cells(self, said: Classes) -> Ints:
        """Return each text's cell of the confusion table, from 0 to 8, true class first."""
        truth = star_classes(self.stars)
        if self.or_neutral is not None:
            truth = np.where(self.or_neutral & (said == 0), np.int8(0), truth)
        return 3 * truth + said + 4

    def is_right(self, said: Classes) -> Mask:
        return is_right_cell(self.cells(said))


def is_right_cell(cells: Ints) -> Mask:
    """Return which cells lie on the confusion table's diagonal: 0, 4 and 8."""
    return cells % 4 == 0


def write_predictions(test_sets: Iterable[Predictions]) -> bytes:
    """Serialise as Parquet, with a row for each text, two columns for each system, and no text."""
    tables = [_table(predictions) for predictions in test_sets if len(predictions)]
    table = pa.concat_tables(tables, promote_options="default") if tables else pa.table({})
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"negbench": "1"}), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def _table(predictions: Predictions) -> pa.Table:
    predictions = predictions.take(np.lexsort((predictions.stars, predictions.review_keys)))
    columns = {
        "test_set": pa.repeat(from_strings([predictions.test_set])[0], len(predictions)),
        "review": from_numpy(predictions.review_keys),
        "stars": from_numpy(predictions.stars.astype(np.float64)),
    }
    for answers in predictions.systems:
        # Four decimals keep the file small; the class was taken before rounding.
        rounded = answers.scores.astype(np.float64).round(4) + 0.0
        columns[f"score:{answers.name}"] = from_numpy(rounded)
        columns[f"class:{answers.name}"] = from_numpy(answers.classes)
    if predictions.file is not None:
        columns["file"] = predictions.file.cast(pa.large_string())
    optional = predictions.row, predictions.or_neutral, predictions.pairs
    for name, values in zip(("row", "or_neutral", "pair"), optional, strict=True):
        if values is not None:
            columns[name] = from_numpy(values)
    return pa.Table.from_arrays(list(columns.values()), names=list(columns))


def read_predictions(content: bytes, names: Sequence[SystemName]) -> dict[str, Predictions]:
    """Read those systems' answers back, by test set. Raise KeyError for one that is not there."""
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    if not len(table):
        return {}
    encoded = single(table["test_set"]).dictionary_encode()
    codes = to_numpy(encoded.indices)
    return {
        test_set: _predictions(test_set, table.filter(from_numpy(codes == code)), names)
        for code, test_set in enumerate(encoded.dictionary.to_pylist())
    }


def _predictions(test_set: str, table: pa.Table, names: Sequence[SystemName]) -> Predictions:
    def optional(name: str, kind: pa.DataType) -> np.ndarray | None:
        present = name in table.column_names and not table[name].null_count
        return to_numpy(table[name].cast(kind)) if present else None

    systems = [
        Answers(name, to_numpy(table[f"score:{name}"]), to_numpy(table[f"class:{name}"]))
        for name in names
    ]
    keys, stars = to_numpy(table["review"]), to_numpy(table["stars"])
    flags, pairs = optional("or_neutral", pa.int8()), optional("pair", pa.int64())
    or_neutral = None if flags is None else flags.astype(bool)
    return Predictions(test_set, keys, stars, systems, or_neutral, pairs)
