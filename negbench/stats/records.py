"""The rows of the result files, and how their figures are written for people.

A record's fields are its file's columns. docs/statistics.md explains them.
"""

import json
import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from negbench.stats.measures import CLASS_NAMES
from negbench.stats.paired import Difference, Interval, holm
from negbench.stats.predictions import SystemName

NAN = math.nan
ALL = "all"
"""The slice that is the whole test set."""
TWO_CLASSES = "classes=2"
"""The slice without neutral texts, on which every system must take a side."""


class Record(BaseModel):
    """A row of figures. An undefined one is NaN, and `NAME_low` to `NAME_high` is an interval."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    FILE: ClassVar[str] = ""
    KEY: ClassVar[tuple[str, ...]] = ()
    """The columns that name a row."""
    CHECKED: ClassVar[tuple[str, ...]] = ()
    """The figures that `negbench check` compares."""

    @classmethod
    def of(cls, **figures: Any) -> Self:
        """Build a row, in which an Interval or a Difference fills NAME, NAME_low and NAME_high."""
        cells = dict(figures)
        for name, value in figures.items():
            if isinstance(value, Interval | Difference):
                cells |= columns_of(name, value)
        return cls.model_validate(cells)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, cells: dict[str, Any]) -> dict[str, Any]:
        """Drop blank cells, and round so that the last bits of a sum never show."""
        return {
            column: _rounded(column, value) if isinstance(value, float) else value
            for column, value in cells.items()
            if value not in ("", None)
        }

    @property
    def key(self) -> str:
        return " ".join(str(getattr(self, column)) for column in self.KEY)

    def interval(self, column: str) -> Interval:
        return Interval(*(getattr(self, column + end) for end in ("", "_low", "_high")))

    def with_values(self, **cells: Any) -> Self:
        """Return a copy with these figures in place of its own."""
        return self.of(**(vars(self) | cells))


AnyRecord = TypeVar("AnyRecord", bound=Record)


def columns_of(name: str, interval: Interval | Difference) -> dict[str, Any]:
    """Spread an interval over its three columns."""
    estimate, low, high = map(float, interval[:3])
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}


def _rounded(column: str, value: float) -> float:
    may_be_tiny = {"p", "bf10"} & set(column.split("_"))
    # Adding zero turns -0.0 into 0.0.
    return float(f"{value:.4g}") if may_be_tiny else round(float(value), 8) + 0.0


def holm_corrected(rows: Sequence[AnyRecord], column: str, family: int = 0) -> list[AnyRecord]:
    """Apply Holm's correction to the rows that have a p-value in this column."""
    tested = [index for index, row in enumerate(rows) if not math.isnan(getattr(row, column))]
    p_values = holm([getattr(rows[index], column) for index in tested], family)
    corrected = list(rows)
    for index, p in zip(tested, p_values, strict=True):
        corrected[index] = rows[index].with_values(**{column: float(p)})
    return corrected


class Score(Record):
    """One system on one test set."""

    FILE = "scores.csv"
    KEY: ClassVar[tuple[str, ...]] = ("test_set", "name")
    CHECKED = (
        *("ri", "pn", "macro_f1", "spearman", "balanced_pn"),
        *("pn_negative", "pn_neutral", "pn_positive", "pair_accuracy", "pair_direction"),
    )

    test_set: str
    scope: str
    resolver: str
    aggregator: str
    n: int
    ri: float
    pn: float
    macro_f1: float
    spearman: float = NAN
    balanced_pn: float = NAN
    pn_negative: float = NAN
    pn_neutral: float = NAN
    pn_positive: float = NAN
    ri_low: float = NAN
    ri_high: float = NAN
    pn_low: float = NAN
    pn_high: float = NAN
    macro_f1_low: float = NAN
    macro_f1_high: float = NAN
    spearman_low: float = NAN
    spearman_high: float = NAN
    balanced_pn_low: float = NAN
    balanced_pn_high: float = NAN
    pn_negative_low: float = NAN
    pn_negative_high: float = NAN
    pn_neutral_low: float = NAN
    pn_neutral_high: float = NAN
    pn_positive_low: float = NAN
    pn_positive_high: float = NAN
    pn_vs_baseline: float = NAN
    pn_vs_baseline_low: float = NAN
    pn_vs_baseline_high: float = NAN
    p_vs_baseline: float = NAN
    fixes: int | None = None
    breaks: int | None = None
    pn_vs_best: float = NAN
    pn_vs_best_low: float = NAN
    pn_vs_best_high: float = NAN
    p_vs_best: float = NAN
    seeds: int
    pn_seed_mean: float
    pn_seed_min: float
    pn_seed_max: float
    review_coverage: float
    token_coverage: float = NAN
    cutoff_low: float
    cutoff_high: float
    negative_as_negative: int
    negative_as_neutral: int
    negative_as_positive: int
    neutral_as_negative: int
    neutral_as_neutral: int
    neutral_as_positive: int
    positive_as_negative: int
    positive_as_neutral: int
    positive_as_positive: int
    lexicon: str = ""
    slice: str = ALL
    fitted_on_source: bool = False
    pairs: int | None = None
    pair_accuracy: float = NAN
    pair_accuracy_low: float = NAN
    pair_accuracy_high: float = NAN
    pair_direction: float = NAN
    pair_direction_low: float = NAN
    pair_direction_high: float = NAN

    @property
    def name(self) -> SystemName:
        return SystemName(self.scope, self.resolver, self.aggregator, self.lexicon)

    @property
    def confusion(self) -> dict[str, list[int]]:
        """For each true class, how many texts got each answer."""
        return {
            true: [getattr(self, f"{true}_as_{said}") for said in CLASS_NAMES]
            for true in CLASS_NAMES
        }

    @property
    def class_sizes(self) -> dict[str, int]:
        return {true: sum(counts) for true, counts in self.confusion.items()}


def cells_of(rows: Sequence[Score]) -> list[Score]:
    """Return the grid's models without its baseline, which belongs to no level of a factor."""
    return [row for row in rows if row.name.is_model and not row.name.is_baseline]


class SliceScore(Score):
    """One system on one slice of a test set."""

    FILE = "slices.csv"
    KEY = ("test_set", "slice", "name")


class Comparison(Record):
    """A paired test: `first` less `second`."""

    FILE = "comparisons.csv"
    KEY = ("test_set", "slice", "measure", "first", "second")

    test_set: str
    slice: str
    measure: str
    first: str
    second: str
    difference: float = NAN
    difference_low: float = NAN
    difference_high: float = NAN
    p: float = NAN


class Cost(Record):
    """How much less accurate a system is on one slice than on the slice `against`."""

    FILE = "costs.csv"
    KEY = ("test_set", "slice", "against", "system")
    CHECKED = ("cost", "matched_cost")

    test_set: str
    slice: str
    against: str
    system: str
    n: int
    n_against: int
    cost: float
    cost_low: float = NAN
    cost_high: float = NAN
    matched_cost: float = NAN
    """With true class and length held equal."""
    matched_cost_low: float = NAN
    matched_cost_high: float = NAN


class PolarityScore(Record):
    """One scope and classifier on one set of sentences: Jia et al.'s Table 1."""

    FILE = "polarity.csv"
    KEY = ("test_set", "scope", "classifier")
    CHECKED = ("accuracy", "strict", "sct_gain", "dt_gain")

    test_set: str
    scope: str
    classifier: str
    n: int
    accuracy: float
    accuracy_low: float = NAN
    accuracy_high: float = NAN
    strict: float = NAN
    sct_gain: float = NAN
    sct_gain_low: float = NAN
    sct_gain_high: float = NAN
    sct_gain_p: float = NAN
    dt_gain: float = NAN
    dt_gain_low: float = NAN
    dt_gain_high: float = NAN
    dt_gain_p: float = NAN


class RetrievalScore(Record):
    """One scope on one ranking: Jia et al.'s Table 2."""

    FILE = "retrieval.csv"
    KEY = ("ranking", "scope")
    CHECKED = ("topics", "map", "sct_gain")

    ranking: str
    scope: str
    topics: int
    map: float = NAN
    map_low: float = NAN
    map_high: float = NAN
    improvement: float = NAN
    sct_gain: float = NAN
    sct_gain_low: float = NAN
    sct_gain_high: float = NAN
    sct_gain_p: float = NAN


class ScopeScore(Record):
    """One detector against one corpus of gold scopes, with gold or predicted cues."""

    FILE = "scopes.csv"
    KEY = ("format", "cues", "detector")
    CHECKED = ("cue_f1", "token_precision", "token_recall", "token_f1", "exact_match")

    detector: str
    cues: str
    cue_f1: float = NAN
    cue_f1_low: float = NAN
    cue_f1_high: float = NAN
    cue_exact_f1: float = NAN
    cue_exact_f1_low: float = NAN
    cue_exact_f1_high: float = NAN
    token_precision: float
    token_precision_low: float
    token_precision_high: float
    token_recall: float
    token_recall_low: float
    token_recall_high: float
    token_f1: float
    token_f1_low: float
    token_f1_high: float
    exact_match: float
    exact_match_low: float
    exact_match_high: float
    format: str
    sentences: int
    negations: int
    seen_in_training: int
    leave_one_out: bool
    token_f1_by_domain: dict[str, float]

    @field_validator("token_f1_by_domain", mode="before")
    @classmethod
    def _from_cell(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value


class PredictionError(Record):
    """How well one predictor gives the ratings of negated words or phrases."""

    FILE = "negated-ratings.csv"
    KEY = ("gold_standard", "predictor")
    CHECKED = ("rmse",)

    gold_standard: str
    words: int
    predictor: str
    rmse: float
    rmse_low: float = NAN
    rmse_high: float = NAN
    vs_shift: float = NAN
    vs_shift_low: float = NAN
    vs_shift_high: float = NAN
    p: float = NAN


STORED_RECORDS: tuple[type[Record], ...] = (
    *(Score, SliceScore, Comparison, Cost),
    *(PolarityScore, RetrievalScore, ScopeScore, PredictionError),
)
