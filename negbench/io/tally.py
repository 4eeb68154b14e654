"""Rows that were left out, counted by cause."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from negbench.runtime.arrays import Ints

log = logging.getLogger(__name__)

_PLACES_KEPT = 5


@dataclass(frozen=True)
class Tally:
    counts: dict[str, int] = field(default_factory=dict)
    # For each cause, the file, the word for a place in it ("line", "row") and the number.
    places: dict[str, list[tuple[str, str, int]]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: str, unit: str, causes: Mapping[str, Ints]) -> "Tally":
        found = {cause: lines for cause, lines in causes.items() if len(lines)}
        return cls(
            {cause: len(lines) for cause, lines in found.items()},
            {
                cause: [(source, unit, int(line)) for line in lines[:_PLACES_KEPT]]
                for cause, lines in found.items()
            },
        )

    def __add__(self, other: "Tally") -> "Tally":
        counts, places = dict(self.counts), dict(self.places)
        for cause, count in other.counts.items():
            counts[cause] = counts.get(cause, 0) + count
            places[cause] = (places.get(cause, []) + other.places[cause])[:_PLACES_KEPT]
        return Tally(counts, places)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    def notes(self) -> list[str]:
        return [
            f"Left out {count:,} row{'s' * (count > 1)} with {cause}: {self._where(cause)}"
            + (", ..." if count > _PLACES_KEPT else ".")
            for cause, count in sorted(self.counts.items())
        ]

    def report(self) -> None:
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
