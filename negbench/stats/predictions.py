"""What a grid hands to the statistics."""

from dataclasses import dataclass, field
from typing import NamedTuple

from negbench.runtime.arrays import Floats, Keys
from negbench.stats.measures import PAPER_CUTOFFS


class ModelName(NamedTuple):
    """A row of `scores.csv`. Rows from outside the grid have the scope `peer` or `constant`."""

    scope: str
    resolver: str
    aggregator: str

    def __str__(self) -> str:
        return "/".join(part for part in self if part != "-")


BASELINE = ModelName("none", "none", "flat")


@dataclass(frozen=True)
class ModelScores:
    name: ModelName
    scores: Floats
    """One per review; NaN where the model found no sentiment word, which counts as neutral."""
    cutoffs: tuple[float, float] = PAPER_CUTOFFS
    """Below the first is negative; from the second on is positive."""
    reseeded: tuple[Floats, ...] = ()
    """For a model that draws at random, its scores under further seeds."""


@dataclass(frozen=True)
class Predictions:
    """Every model's scores on one test set, which may be empty."""

    test_set: str
    review_keys: Keys
    """A digest of each review's words: an id that gives no text away."""
    stars: Floats
    models: list[ModelScores] = field(default_factory=list)
    token_coverage: float = float("nan")
    """The share of words that the lexicon scores."""
