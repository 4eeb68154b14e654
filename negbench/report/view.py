"""A grid's or an evaluation's results, seen through one measure and a choice of systems."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from negbench.errors import NegbenchError
from negbench.experiments.systems import find_system
from negbench.report.document import Best, Tied
from negbench.runs.config import Config, measure_column
from negbench.runs.manifest import REMEDY
from negbench.runs.result import Result
from negbench.stats.evaluation import Evaluation, best_constant
from negbench.stats.findings import Standing, grouped
from negbench.stats.measures import MEASURE_NAMES
from negbench.stats.predictions import SystemName
from negbench.stats.records import ALL, Comparison, Cost, Score, SliceScore, figure

FITTED = "†"


class GridView:
    def __init__(
        self, result: Result, measure: str | None = None, systems: Sequence[str] = ()
    ) -> None:
        self.result, self.manifest = result, result.manifest
        self.config = Config.model_validate(result.manifest.config)
        self.measure = measure_column(measure or self.config.grid.measure)
        names = list(dict.fromkeys(row.name for row in result.rows(Score)))
        self._chosen = {find_system(names, written) for written in systems}
        if self._chosen and all(name.is_constant for name in self._chosen):
            raise NegbenchError("The constants are always shown. Name a model or a peer.")
        self.sets = grouped(
            (r for r in result.rows(Score) if self._shows(r.name)), lambda r: r.test_set
        )
        """The rows of each test set that is not empty."""
        for test_set, rows in self.sets.items():
            if missing := [n for n in names if self._shows(n) and n not in {r.name for r in rows}]:
                raise NegbenchError(
                    f"{result.folder / Score.FILE} has no row for {missing[0]} on "
                    f"'{test_set}'. {REMEDY}"
                )
        self._standings: dict[str, dict[str, Standing]] = {}

    def _shows(self, name: SystemName) -> bool:
        return not self._chosen or name in self._chosen or name.is_constant

    @property
    def is_crossed(self) -> bool:
        """Whether it is a grid of scopes, resolvers and aggregators, not a list of systems."""
        grid = self.config.grid
        return bool(grid.scopes and grid.resolvers and grid.aggregators)

    def evaluation(self, test_set: str) -> Evaluation:
        """Return a set's stored answers, for tests that the run did not make."""
        if test_set not in self.result.predictions:
            raise NegbenchError(
                f"{self.result.folder} has no predictions for '{test_set}'. {REMEDY}"
            )
        stored = self.result.predictions[test_set]
        kept = [a for a in stored.systems if self._shows(a.name)]
        return Evaluation(
            replace(stored, systems=kept), self.config.seed, self.config.grid.resamples
        )

    def standings(self, measure: str | None = None) -> dict[str, Standing]:
        """Return who leads each test set."""
        measure = measure or self.measure
        if measure not in self._standings:
            tests = [
                t for t in self.result.rows(Comparison) if (t.slice, t.measure) == (ALL, measure)
            ]
            if self._chosen or not tests:
                tests = [
                    t
                    for s, rows in self.sets.items()
                    for t in self.evaluation(s).comparisons(rows, measure)
                ]
            self._standings[measure] = {
                s: Standing(rows, tests, measure) for s, rows in self.sets.items()
            }
        return self._standings[measure]

    @cached_property
    def slices(self) -> list[Standing]:
        """Who leads each slice. Slices keep the run's own measure, and all of its systems."""
        parts = grouped(self.result.rows(SliceScore), lambda row: (row.test_set, row.slice))
        tests = grouped(self.result.rows(Comparison), lambda test: (test.test_set, test.slice))
        return [
            Standing(rows, tests.get(key, []), self.config.grid.measure)
            for key, rows in parts.items()
        ]

    @property
    def featured(self) -> list[str]:
        """The systems that tables with a column for each system show."""
        rows = (row for standing in self.standings().values() for row in standing.featured)
        return list(dict.fromkeys(row.name.short for row in rows))

    def test(self, measure: str) -> str:
        """Name the test that compares systems on a measure."""
        paired = self.config.grid.pair is not None
        kind = (
            "exact paired permutation test"
            if measure in ("ri", "pn") and not paired
            else "paired permutation test"
        )
        kind = "paired z-test" if measure == "spearman" else kind
        return f"{kind} of {MEASURE_NAMES[measure]}, Holm-corrected, p < .05"

    def summary_rows(self) -> list[dict[str, Any]]:
        """Return what `evaluate --json` prints: a row for each set, slice and system."""
        costs = {
            (c.test_set, c.slice, c.system): c
            for c in self.result.rows(Cost)
            if c.against == "negated=no"
        }
        measures = {"accuracy": "ri", "macro_f1": "macro_f1", "spearman": "spearman", "pn": "pn"}
        if self.config.grid.pair:
            measures |= {"pair_accuracy": "pair_accuracy", "pair_direction": "pair_direction"}
        found = []
        for standing in (*self.standings().values(), *self.slices):
            constant = best_constant(standing.rows, standing.measure)
            for row in (r for r in standing.rows if not r.name.is_constant or r is constant):
                record: dict[str, Any] = {
                    "data": row.test_set,
                    "system": row.name.short,
                    "slice": row.slice,
                    "n": row.n,
                }
                for name, column in measures.items():
                    record |= zip(
                        (name, f"{name}_low", f"{name}_high"), row.interval(column), strict=True
                    )
                test = standing.tests.get(row.name.short)
                record |= {
                    "leads": row is standing.leader,
                    "p_vs_leader": test.p if test else float("nan"),
                }
                if cost := costs.get((row.test_set, row.slice, row.name.short)):
                    record |= {k: v for k, v in vars(cost).items() if "cost" in k}
                found.append(record | {"fitted_on_source": row.fitted_on_source})
        return found


def stressed(standing: Standing, row: Score, text: str | None = None) -> str:
    """Return a row's figure as a cell that shows whether it is the best, or as good."""
    text = (text or figure(standing.value(row))) + FITTED * row.fitted_on_source
    if not standing.rivals or (text.startswith("-") and len(text) < 3):
        return text
    if row is standing.leader:
        return Best(text)
    return Tied(text) if any(row is rival for rival in standing.close) else text
