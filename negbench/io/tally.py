"""Rows that were left out, counted by cause, and what the ratings say of their scale."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from negbench.errors import NegbenchError
from negbench.io.ratings import MANY_RATINGS, OUTSIDE_SCALE, Spread
from negbench.runtime.arrays import Ints

log = logging.getLogger(__name__)

_PLACES_KEPT = 5
_ALL_FILES = ""


@dataclass(frozen=True)
class Tally:
    counts: dict[str, int] = field(default_factory=dict)
    # For each cause, the file, the word for a place in it ("line", "row") and the number.
    places: dict[str, list[tuple[str, str, int]]] = field(default_factory=dict)
    # Of all the files together, and of each that has many ratings.
    spreads: dict[str, Spread] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A tally that was stored as JSON comes back with lists.
        self.spreads.update({source: Spread(*spread) for source, spread in self.spreads.items()})

    @classmethod
    def of(
        cls, source: str, unit: str, causes: Mapping[str, Ints], spread: Spread | None = None
    ) -> "Tally":
        spreads = {_ALL_FILES: spread} if spread and spread.rows else {}
        if spread and spread.rows >= MANY_RATINGS:
            spreads[source] = spread
        found = {cause: lines for cause, lines in causes.items() if len(lines)}
        return cls(
            {cause: len(lines) for cause, lines in found.items()},
            {
                cause: [(source, unit, int(line)) for line in lines[:_PLACES_KEPT]]
                for cause, lines in found.items()
            },
            spreads,
        )

    def __add__(self, other: "Tally") -> "Tally":
        counts, places = dict(self.counts), dict(self.places)
        for cause, count in other.counts.items():
            counts[cause] = counts.get(cause, 0) + count
            places[cause] = (places.get(cause, []) + other.places[cause])[:_PLACES_KEPT]
        spreads = dict(self.spreads)
        for source, spread in other.spreads.items():
            spreads[source] = spread.merged(spreads[source]) if source in spreads else spread
        return Tally(counts, places, spreads)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    def notes(self) -> list[str]:
        return [
            f"Left out {count:,} row{'s' * (count > 1)} with {cause}: {self._where(cause)}"
            + (", ..." if count > _PLACES_KEPT else ".")
            for cause, count in sorted(self.counts.items())
        ]

    def check_scale(self) -> None:
        """Refuse ratings that, taken together, do not fit the scale on which they were read."""
        outside = self._where(OUTSIDE_SCALE) if OUTSIDE_SCALE in self.places else ""
        for source in sorted(self.spreads, reverse=True):
            if doubt := self.spreads[source].doubt(outside):
                raise NegbenchError(f"{source or 'In these reviews'}: {doubt}")

    def report(self) -> None:
        """Call after the last chunk: check the scale, and log the rows that were left out."""
        self.check_scale()
        for note in self.notes():
            log.warning("%s", note)

    def _where(self, cause: str) -> str:
        files: dict[tuple[str, str], list[str]] = {}
        for source, unit, line in self.places[cause]:
            files.setdefault((source, unit), []).append(str(line))
        return "; ".join(
            f"{source}, {unit}{'s' * (len(lines) > 1)} {', '.join(lines)}"
            for (source, unit), lines in files.items()
        )
