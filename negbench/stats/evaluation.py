"""Every measure, interval and paired test of the systems on one test set or slice."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from negbench.runtime.arrays import Floats
from negbench.stats import measures, paired
from negbench.stats.measures import CLASS_MEASURES, CLASS_NAMES, centred_ranks
from negbench.stats.negation import pair_measures
from negbench.stats.paired import UNDEFINED, Z_95, Difference, Interval, Kinds
from negbench.stats.predictions import Predictions, SystemName, is_right_cell
from negbench.stats.records import ALL, Comparison, Score, SliceScore, holm_corrected

_CREDIT = {"ri": np.eye(3).ravel(), "pn": measures.PN_CREDIT.ravel()}
_CELL_NAMES = [f"{true}_as_{said}" for true in CLASS_NAMES for said in CLASS_NAMES]
_SWAPS = 2000
_MOST_FULLY_PAIRED = 7
_FEWEST_FOR_RANK_TEST = 10


def best(rows: Sequence[Score], measure: str) -> Score:
    """Return the first row with the highest figure. An undefined one ranks last."""
    return max(rows, key=lambda row: np.nan_to_num(getattr(row, measure), nan=-2))


def leader(rows: Sequence[Score], measure: str) -> Score:
    """Return the best system, be it a model or a peer. A constant is never the leader."""
    return best([row for row in rows if not row.name.is_constant], measure)


def best_constant(rows: Sequence[Score], measure: str) -> Score:
    return best([row for row in rows if row.name.is_constant], measure)


class Evaluation:
    """Measures the systems of some predictions, and the three constants, and tests any two.

    Where the texts come in pairs, intervals and tests take a pair as the unit.
    """

    def __init__(
        self, predictions: Predictions, seed: int, resamples: int = 1000, slice_name: str = ALL
    ) -> None:
        self.predictions, self.slice_name = predictions, slice_name
        self._seed, self._resamples = seed, resamples
        systems = [*predictions.systems, *predictions.constants()]
        self._systems = {answers.name: answers for answers in systems}
        self._cells = {answers.name: predictions.cells(answers.classes) for answers in systems}
        # The best is chosen after looking, so any pair could have been the one tested.
        self._family = math.comb(len(predictions.systems) + 1, 2)
        self._differences: dict[tuple[SystemName, SystemName, str], Difference] = {}

    @cached_property
    def scores(self) -> list[Score]:
        """A row for each system in its order, then for the constants. An empty set has none."""
        if not len(self.predictions):
            return []
        rows = {name: self._measures(name) for name in self._systems}
        models = [name for name in rows if name.is_model]
        if baselines := [name for name in models if name.is_baseline]:
            # Each lexicon has its own baseline.
            own = {name.lexicon: name for name in baselines}
            references = {name: own.get(name.lexicon, baselines[0]) for name in rows}
            self._add_test(rows, "baseline", references, family=0)
            right = {name: is_right_cell(cells) for name, cells in self._cells.items()}
            for name, row in rows.items():
                now, was = right[name], right[references[name]]
                row |= {"fixes": int((now & ~was).sum()), "breaks": int((was & ~now).sum())}
        if models:
            first = max(models, key=lambda name: rows[name]["pn"].estimate)
            self._add_test(rows, "best", dict.fromkeys(rows, first), self._family)
        kind = Score if self.slice_name == ALL else SliceScore
        return [kind.of(**row) for row in rows.values()]

    def comparisons(
        self,
        rows: Sequence[Score],
        measure: str,
        also: Sequence[tuple[SystemName, SystemName]] = (),
    ) -> list[Comparison]:
        """Test the leader of these rows against the rest, or every pair if they are few."""
        first = leader(rows, measure).name
        others = [row.name for row in rows if not row.name.is_constant and row.name != first]
        names = [first, *others, best_constant(rows, measure).name]
        few = len(names) <= _MOST_FULLY_PAIRED
        pairs = list(combinations(names, 2)) if few else [(first, other) for other in names[1:]]
        pairs += [pair for pair in also if pair not in pairs and pair[::-1] not in pairs]
        test_set = self.predictions.test_set
        test = partial(Comparison.of, test_set=test_set, slice=self.slice_name, measure=measure)
        tests = []
        for one, other in pairs:
            gap = self.difference(one, other, measure)
            tests.append(test(first=one.short, second=other.short, difference=gap, p=gap.p))
        return holm_corrected(tests, "p", self._family)

    def difference(self, first: SystemName, second: SystemName, measure: str) -> Difference:
        """Return `first` less `second`, with a paired interval and an uncorrected p-value."""
        if (first, second, measure) not in self._differences:
            self._differences[first, second, measure] = self._test(first, second, measure)
        return self._differences[first, second, measure]

    def _test(self, first: SystemName, second: SystemName, measure: str) -> Difference:
        if measure == "spearman":
            return self._rank_test(first, second)
        one, other, pairs = self._cells[first], self._cells[second], self.predictions.pairs
        if measure in _CREDIT and pairs is None:
            credits = _CREDIT[measure][one], _CREDIT[measure][other]
            return paired.compare_credit(*credits, seed=self._seed, resamples=self._resamples)
        # Each text has one of nine cells in each system's confusion table.
        joint = Kinds.of_codes(9 * one + other, 81, pairs)
        both = joint.rows.reshape(-1, 9, 9)
        kinds = Kinds(np.hstack([both.sum(2), both.sum(1)]), joint.counts)

        def statistic(means: Floats) -> Floats:
            # Swaps leave rounding dust in a class that has no text.
            return CLASS_MEASURES[measure](_tables(means.round(12)))

        return paired.compare_kinds(kinds, statistic, self._seed, self._resamples, _SWAPS)

    def _rank_test(self, first: SystemName, second: SystemName) -> Difference:
        one, other = self._ranks(first), self._ranks(second)
        rhos = [measures.spearman(ranks, self._star_ranks).estimate for ranks in (one, other)]
        gap = rhos[0] - rhos[1]
        if math.isnan(gap) or len(one) < _FEWEST_FOR_RANK_TEST:
            return UNDEFINED._replace(estimate=gap)
        error = self._standard_error(self._influence(one) - self._influence(other))
        p = paired.normal_p(gap, error)
        return Difference(gap, gap - Z_95 * error, gap + Z_95 * error, p)

    def _spearman(self, name: SystemName) -> Interval:
        ranks = self._ranks(name)
        interval = measures.spearman(ranks, self._star_ranks)
        if self.predictions.pairs is None or math.isnan(interval.low):
            return interval
        rho, margin = interval.estimate, Z_95 * self._standard_error(self._influence(ranks))
        return Interval(rho, max(rho - margin, -1), min(rho + margin, 1))

    @cached_property
    def _star_ranks(self) -> Floats:
        return centred_ranks(self.predictions.stars)

    def _ranks(self, name: SystemName) -> Floats:
        return centred_ranks(np.nan_to_num(self._systems[name].scores))

    def _influence(self, ranks: Floats) -> Floats:
        return measures.spearman_influence(ranks, self._star_ranks)

    def _standard_error(self, influence: Floats) -> float:
        pairs = self.predictions.pairs
        units = influence if pairs is None else np.bincount(pairs, influence)
        return math.sqrt(np.square(units).sum()) / len(influence)

    def _measures(self, name: SystemName) -> dict[str, Any]:
        """Return the figures of a system's row that need no other system."""
        predictions, answers, cells = self.predictions, self._systems[name], self._cells[name]
        runs = (cells, *map(predictions.cells, answers.reseeded))
        by_seed = [float(_CREDIT["pn"][run].mean()) for run in runs]
        row: dict[str, Any] = {
            "test_set": predictions.test_set,
            "slice": self.slice_name,
            **name._asdict(),
            "n": len(cells),
            **dict(zip(_CELL_NAMES, np.bincount(cells, minlength=9).tolist(), strict=True)),
            "spearman": self._spearman(name),
            "seeds": len(by_seed),
            "pn_seed_mean": sum(by_seed) / len(by_seed),
            "pn_seed_min": min(by_seed),
            "pn_seed_max": max(by_seed),
            "review_coverage": float(np.mean(~np.isnan(answers.scores))),
            "token_coverage": answers.token_coverage if self.slice_name == ALL else math.nan,
            "cutoff_low": float(answers.cutoffs[0]),
            "cutoff_high": float(answers.cutoffs[1]),
            "fitted_on_source": answers.fitted_on_source,
        }
        kinds = Kinds.of_codes(cells, 9, predictions.pairs)
        tables = _tables(kinds.resampled_means(self._seed, self._resamples))
        for column, measure in CLASS_MEASURES.items():
            row[column] = paired.percentile_interval(measure(tables))
        for true, values in zip(CLASS_NAMES, measures.pn_by_class(tables).T, strict=True):
            row[f"pn_{true}"] = paired.percentile_interval(values)
        if (pairs := predictions.pairs) is not None:
            on_pairs = pair_measures(predictions, answers, pairs, self._seed, self._resamples)
            row["pairs"], row["pair_accuracy"], row["pair_direction"] = on_pairs
        return row

    def _add_test(
        self,
        rows: dict[SystemName, dict[str, Any]],
        label: str,
        references: dict[SystemName, SystemName],
        family: int,
    ) -> None:
        """Add the columns `pn_vs_LABEL` and `p_vs_LABEL`."""
        tests = {name: self.difference(name, references[name], "pn") for name in rows}
        others = [name for name in rows if name != references[name]]
        p_values = paired.holm([tests[name].p for name in others], family)
        corrected = dict(zip(others, p_values.tolist(), strict=True))
        for name, test in tests.items():
            rows[name] |= {f"pn_vs_{label}": test, f"p_vs_{label}": corrected.get(name, 1.0)}


def _tables(cells: Floats) -> Floats:
    """Fold each row of nine cells into a confusion table."""
    return cells.reshape(*cells.shape[:-1], 3, 3)
