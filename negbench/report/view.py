"""A grid's or an evaluation's results, seen through one measure and a choice of systems."""

import math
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
from negbench.stats.evaluation import Evaluation
from negbench.stats.figures import figure
from negbench.stats.findings import Standing, grouped
from negbench.stats.measures import MEASURE_NAMES
from negbench.stats.predictions import SystemName
from negbench.stats.records import ALL, Comparison, Cost, Score, SliceScore, columns_of

FITTED = "†"
FITTED_NOTE = f"{FITTED} marks a system that was fitted on texts of that source."


class GridView:
    """The rows, standings and tests that every table of a grid or an evaluation draws on."""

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
        shown = [row for row in result.rows(Score) if self._shows(row.name)]
        self.sets = grouped(shown, lambda row: row.test_set)
        """The rows of each test set that is not empty."""
        self.fitted = {(row.test_set, row.name.short) for row in shown if row.fitted_on_source}
        """Each test set and system where the system was fitted on texts of the set's source."""
        self._standings: dict[str, dict[str, Standing]] = {}
        for test_set, rows in self.sets.items():
            present = {row.name for row in rows}
            if missing := [name for name in names if self._shows(name) and name not in present]:
                file = result.folder / Score.FILE
                raise NegbenchError(f"{file} has no row for {missing[0]} on '{test_set}'. {REMEDY}")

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
            folder = self.result.folder
            raise NegbenchError(f"{folder} has no predictions for '{test_set}'. {REMEDY}")
        stored = self.result.predictions[test_set]
        kept = replace(stored, systems=[one for one in stored.systems if self._shows(one.name)])
        return Evaluation(kept, self.config.seed, self.config.grid.resamples)

    def stored_tests(self, measure: str) -> list[Comparison]:
        """Return the run's paired tests of a measure on whole test sets."""
        tests = self.result.rows(Comparison)
        return [test for test in tests if test.slice == ALL and test.measure == measure]

    def standings(self, measure: str | None = None) -> dict[str, Standing]:
        """Return who leads each test set."""
        measure = measure or self.measure
        if measure not in self._standings:
            tests = [] if self._chosen else self.stored_tests(measure)
            if not tests:
                for name, rows in self.sets.items():
                    tests += self.evaluation(name).comparisons(rows, measure)
            found = {name: Standing(rows, tests, measure) for name, rows in self.sets.items()}
            self._standings[measure] = found
        return self._standings[measure]

    @cached_property
    def slices(self) -> list[Standing]:
        """Who leads each slice. Slices keep the run's own measure, and all of its systems."""
        parts = grouped(self.result.rows(SliceScore), lambda row: (row.test_set, row.slice))
        tests = grouped(self.result.rows(Comparison), lambda test: (test.test_set, test.slice))
        measure = self.config.grid.measure
        return [Standing(rows, tests.get(key, []), measure) for key, rows in parts.items()]

    @cached_property
    def featured(self) -> list[str]:
        """The systems that tables with a column for each system show."""
        rows = (row for standing in self.standings().values() for row in standing.featured)
        return list(dict.fromkeys(row.name.short for row in rows))

    def test(self, measure: str) -> str:
        """Name the test that compares systems on a measure."""
        kind = "paired z-test" if measure == "spearman" else "paired permutation test"
        if measure in ("ri", "pn") and self.config.grid.pair is None:
            kind = f"exact {kind}"
        return f"{kind} of {MEASURE_NAMES[measure]}, Holm-corrected, p < .05"

    def summary_rows(self) -> list[dict[str, Any]]:
        """Return what `evaluate --json` prints: a row for each set, slice and system."""
        measures = {"accuracy": "ri", "macro_f1": "macro_f1", "spearman": "spearman", "pn": "pn"}
        if self.config.grid.pair:
            measures |= {"pair_accuracy": "pair_accuracy", "pair_direction": "pair_direction"}
        costs = {}
        for cost in self.result.rows(Cost):
            if cost.against == "negated=no":
                figures = {name: value for name, value in vars(cost).items() if "cost" in name}
                costs[cost.test_set, cost.slice, cost.system] = figures
        records = []
        for standing in (*self.standings().values(), *self.slices):
            for row in standing.rows:
                if row.name.is_constant and row is not standing.constant:
                    continue
                system = row.name.short
                record = {"data": row.test_set, "system": system, "slice": row.slice, "n": row.n}
                for name, column in measures.items():
                    record |= columns_of(name, row.interval(column))
                test = standing.tests.get(system)
                record["leads"] = row is standing.leader
                record["p_vs_leader"] = test.p if test else math.nan
                record |= costs.get((row.test_set, row.slice, system), {})
                records.append(record | {"fitted_on_source": row.fitted_on_source})
        return records


def row_of(standing: Standing, system: str) -> Score:
    return next(row for row in standing.rows if row.name.short == system)


def marked(standing: Standing, row: Score, text: str | None = None) -> str:
    """Return a row's figure as a cell that shows whether it is the best, or as good."""
    text = (text or figure(standing.value(row))) + (FITTED if row.fitted_on_source else "")
    if not standing.rivals or math.isnan(standing.value(row)):
        return text
    if row is standing.leader:
        return Best(text)
    return Tied(text) if any(row is rival for rival in standing.close) else text
