"""What the figures show, in plain sentences."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from operator import attrgetter
from statistics import fmean
from typing import TypeVar

import numpy as np

from negbench.runtime.wording import counted, listed
from negbench.stats.evaluation import Evaluation, best, best_constant, leader
from negbench.stats.figures import figure, p_value, with_interval
from negbench.stats.measures import CLASS_NAMES, MEASURE_NAMES, centred_ranks, spearman
from negbench.stats.negation import NEGATED
from negbench.stats.paired import ALPHA
from negbench.stats.records import TWO_CLASSES, Comparison, Cost, Score, cells_of

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

LEAN = 0.2
"""The gap between PN on negative and on positive texts from which a system is said to lean."""
FEWEST_TEXTS = 30
FEW_SYSTEMS = 8
_MOST_NAMED = 3
_SAME_RANKING = 0.8
_NEARLY_ALL = 0.9
_MATCHED = "in accuracy, with class and length held equal"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def label(row: Score) -> str:
    """Name a row's system as a sentence would."""
    if row.name.is_constant:
        return f"always answering {row.resolver}"
    return "the baseline" if row.name.is_baseline and not row.lexicon else row.name.short


class Standing:
    """Who leads one test set or slice on one measure, and who cannot be told from the leader."""

    def __init__(self, rows: Sequence[Score], tests: Iterable[Comparison], measure: str) -> None:
        self.rows, self.measure = rows, measure
        self.leader, self.constant = leader(rows, measure), best_constant(rows, measure)
        wanted = self.leader.test_set, self.leader.slice, measure, self.leader.name.short
        subject = attrgetter("test_set", "slice", "measure", "first")
        self.tests = {test.second: test for test in tests if subject(test) == wanted}
        rivals = [row for row in rows if not row.name.is_constant and row is not self.leader]
        self.rivals = sorted(rivals, key=lambda row: -np.nan_to_num(self.value(row), nan=-2))
        self.close = [row for row in self.rivals if not self.separable(row)]

    @property
    def featured(self) -> list[Score]:
        """Every system if they are few; otherwise the leader, the baseline and the peers."""
        systems = [row for row in self.rows if not row.name.is_constant]
        if len(systems) <= FEW_SYSTEMS:
            return systems
        cells = [row.name for row in cells_of(systems) if row is not self.leader]
        return [row for row in systems if row.name not in cells]

    def value(self, row: Score) -> float:
        return getattr(row, self.measure)

    def separable(self, row: Score) -> bool:
        return row.name.short in self.tests and self.tests[row.name.short].p < ALPHA

    def shown(self, row: Score) -> str:
        return f"{MEASURE_NAMES[self.measure]} {figure(self.value(row))}"

    def lead(self) -> str:
        """Say who leads, by how much, and whether that could be chance."""
        if math.isnan(self.value(self.leader)):
            return f"There is no {MEASURE_NAMES[self.measure]} to rank by on these labels."
        lead = f"{label(self.leader)} leads with {self.shown(self.leader)}"
        if not self.rivals:
            return f"{label(self.leader)} has {self.shown(self.leader)}."
        if len(self.rivals) == 1:
            return self._duel(self.rivals[0])
        if not self.close:
            return f"{lead}, and is separable from every other system."
        if len(self.close) == len(self.rivals):
            return f"{lead}, but no other system is separable from it."
        names = list(map(label, self.close))
        named = names if len(names) < _MOST_NAMED else [names[0], f"{len(names) - 1} others"]
        return f"{lead}, but its lead over {listed(named)} could be chance."

    def _duel(self, rival: Score) -> str:
        test, first = self.tests[rival.name.short], self.leader
        if test.difference == 0:
            return f"{label(first)} and {label(rival)} are level, with {self.shown(first)}."
        doubt = "is unlikely to be chance" if self.separable(rival) else "could be chance"
        return (
            f"{label(first)} leads with {self.shown(first)}, and {label(rival)} has "
            f"{figure(self.value(rival))}. The gap, {with_interval(test.interval('difference'))}, "
            f"{doubt} ({_p_clause(test.p)})."
        )

    def constant_ahead(self) -> bool:
        return self.value(self.constant) > self.value(self.leader)

    def against_constant(self) -> str:
        if math.isnan(self.value(self.constant)):
            return ""
        constant = f"{label(self.constant)} has {self.shown(self.constant)}"
        doubt = "" if self.separable(self.constant) else ", but the gap could be chance"
        if self.constant_ahead():
            return f"A constant beats every system{doubt}: {constant}."
        if self.value(self.constant) == self.value(self.leader):
            return f"A constant ties with the leader: {constant}."
        return f"The leader is ahead of every constant{doubt}: {constant}."


def _p_clause(p: float) -> str:
    if math.isnan(p):
        return "too few texts to test"
    return "p < .001" if p < 0.001 else f"p = {p_value(p)}"


def verdict(standings: Sequence[Standing]) -> list[str]:
    """Sum up several test sets: a short sentence or two on each, then one across them."""
    sentences = []
    for standing in standings:
        first, constant = standing.leader, standing.constant
        sentence = f"{first.test_set}: {standing.lead()}"
        if standing.constant_ahead():
            better = figure(standing.value(constant))
            sentence += f" {label(constant).capitalize()} does better ({better})."
        if _leans(first):
            sentence += f" The leader leans {_side(_lean(first))}."
        if few := _too_few(first):
            sentence += f" With {few}, draw no conclusion."
        sentences.append(sentence)
    if len(standings) > 1 and standings[0].rivals:
        tops = [[label(row) for row in (each.leader, *each.close)] for each in standings]
        always = [name for name in tops[0] if all(name in top for top in tops)]
        subject = listed(always) if len(always) < _MOST_NAMED else f"{len(always)} systems"
        verb = "are" if len(always) > 1 else "is"
        top = "first, or not separable from the first,"
        sentences.append(f"{subject or 'No system'} {verb} {top} on every set.")
    return sentences


def _too_few(row: Score) -> str:
    """Name a set's texts, or its pairs if those are resampled, when they are too few."""
    if row.n < FEWEST_TEXTS:
        return counted(row.n, "text")
    if row.pairs and row.pairs < FEWEST_TEXTS:
        return counted(row.pairs, "pair")
    return ""


def across_many_sets(standings: Sequence[Standing], costs: Sequence[Cost]) -> list[str]:
    """Sum up more test sets than there is room to go through."""
    wins = []
    by_leader = grouped(standings, lambda standing: label(standing.leader))
    for name, won in sorted(by_leader.items(), key=lambda item: -len(item[1])):
        clear = sum(not standing.close for standing in won)
        doubt = f" ({len(won) - clear} could be chance)" if clear < len(won) else ""
        wins.append(f"{name} on {len(won)}{doubt}")
    measure = MEASURE_NAMES[standings[0].measure]
    sentences = [f"Of {len(standings)} sets, the lead in {measure} goes to {listed(wins)}."]
    if beaten := [standing.leader.test_set for standing in standings if standing.constant_ahead()]:
        sentences.append(f"A constant does better on {listed(beaten)}.")
    featured = {row.name.short: label(row) for each in standings for row in each.featured}
    negated = (cost for cost in costs if cost.slice == NEGATED and cost.system in featured)
    known = (cost for cost in negated if not math.isnan(cost.matched_cost))
    means = [
        f"{featured[system]} {figure(fmean(cost.matched_cost for cost in own))} "
        f"(above zero on {sum(cost.matched_cost_low > 0 for cost in own)} of {len(own)} sets)"
        for system, own in grouped(known, attrgetter("system")).items()
    ]
    if means:
        sentences.append(f"The mean cost of negation {_MATCHED}: {'; '.join(means)}.")
    return sentences


def set_findings(evaluation: Evaluation, standing: Standing) -> list[str]:
    """Return all that one test set's rows show."""
    first = standing.leader
    few = _too_few(first)
    sentences = [
        few and f"With {few}, the intervals are unreliable; draw no conclusion from this set.",
        standing.lead(),
        _against_baseline(first, standing.rows),
        standing.against_constant(),
        _balance(evaluation, standing),
        _bias(standing),
        _seeds(standing.rows),
    ]
    return list(filter(None, sentences))


def _against_baseline(first: Score, rows: Sequence[Score]) -> str:
    baselines = [row for row in rows if row.name.is_baseline]
    if not baselines or first.name.is_baseline:
        return ""
    if not any(row.ri for row in baselines):
        return f"The baseline gets no text right; the leader gets {first.fixes:,}."
    doubt = "" if first.p_vs_baseline < ALPHA else ", so that could be chance"
    return (
        f"Against the baseline, the leader's PN is {figure(first.pn_vs_baseline, signed=True)} "
        f"({_p_clause(first.p_vs_baseline)}{doubt}). "
        f"It fixes {counted(first.fixes or 0, 'text')} and breaks {first.breaks:,}."
    )


def _balance(evaluation: Evaluation, standing: Standing) -> str:
    """Say whether the lead survives giving negative and positive texts equal weight."""
    first = standing.leader
    if absent := [name for name in ("negative", "positive") if not first.class_sizes[name]]:
        return (
            f"The set has no {' or '.join(absent)} text, so it cannot be balanced, "
            "and bias cannot be told from skill."
        )
    ahead = [row for row in standing.rivals if row.balanced_pn > first.balanced_pn]
    own = f"balanced PN {figure(first.balanced_pn)}"
    if not ahead:
        floor = "" if first.balanced_pn > 0.5 else ", though any constant has .500"
        return f"The lead survives balancing ({own}{floor})."
    top = best(ahead, "balanced_pn")
    rank = (
        f"the leader ranks {len(ahead) + 1} of {len(standing.rivals) + 1} with {own}, "
        f"and first is {label(top)} with {figure(top.balanced_pn)}"
    )
    if evaluation.difference(top.name, first.name, "balanced_pn").low > 0:
        return f"The lead does not survive balancing: {rank}."
    return f"After balancing, {rank}. That gap could be chance."


def _lean(row: Score) -> float:
    return row.pn_positive - row.pn_negative


def _side(lean: float) -> str:
    return "positive" if lean > 0 else "negative"


def _leans(row: Score) -> bool:
    """Whether the gap between the classes is wide, and their intervals do not meet."""
    apart = row.pn_positive_low > row.pn_negative_high or row.pn_negative_low > row.pn_positive_high
    return apart and abs(_lean(row)) >= LEAN


def _bias(standing: Standing) -> str:
    """Name the leader's own lean, and that of any resolver which adds one to the baseline's."""
    first, leans = standing.leader, []
    if _leans(first):
        side = _side(_lean(first))
        share = first.class_sizes[side] / first.n
        leans.append(f"{_lean_clause(label(first), [first])} on a set that is {share:.0%} {side}")
    models = grouped((row for row in standing.rows if row.name.is_model), attrgetter("resolver"))
    if baselines := [row for row in models.pop("none", []) if row.name.is_baseline]:
        for resolver, cells in models.items():
            lean = fmean(map(_lean, cells))
            added = (lean - fmean(map(_lean, baselines))) * math.copysign(1, lean)
            told = resolver == first.resolver and _leans(first)
            if not told and added >= LEAN and sum(map(_leans, cells)) > len(cells) / 2:
                leans.append(_lean_clause(f"the resolver {resolver}", cells))
    return f"Bias: {'; '.join(leans)}." if leans else ""


def _lean_clause(subject: str, rows: Sequence[Score]) -> str:
    negative = fmean(row.pn_negative for row in rows)
    positive = fmean(row.pn_positive for row in rows)
    figures = f"PN {figure(negative)} on negative texts, {figure(positive)} on positive"
    return f"{subject} leans {_side(positive - negative)} ({figures})"


def _seeds(rows: Sequence[Score]) -> str:
    widest = max(rows, key=lambda row: row.pn_seed_max - row.pn_seed_min)
    if widest.pn_seed_max == widest.pn_seed_min:
        return ""
    return (
        f"Over {widest.seeds} seeds, PN varies most for {label(widest)}: "
        f"{figure(widest.pn_seed_min)} to {figure(widest.pn_seed_max)}."
    )


def further_findings(
    whole: Standing, slices: Sequence[Standing], costs: Sequence[Cost]
) -> list[str]:
    """Return what a set's lexicons, slices and costs of negation show."""
    fair = (part.lead() for part in slices if part.leader.slice == TWO_CLASSES)
    return [
        *(f"With no neutral class, {lead}" for lead in fair),
        *_lexicon_findings(whole.rows, whole.measure),
        *_slice_findings(whole, slices),
        *_cost_findings(costs, [row.name.short for row in whole.featured]),
    ]


def _slice_findings(whole: Standing, slices: Sequence[Standing]) -> list[str]:
    """Say for each way of slicing whether the leader changes, and whether that could be chance."""
    sentences = []
    large = (part for part in slices if part.leader.n >= FEWEST_TEXTS and whole.rivals)
    for column, parts in grouped(large, lambda part: part.leader.slice.partition("=")[0]).items():
        winners = grouped(parts, lambda standing: label(standing.leader))
        if len(parts) < 2:
            continue
        if len(winners) == 1:
            every = f"every slice of {FEWEST_TEXTS} texts or more"
            sentences.append(f"Sliced by {column}, {next(iter(winners))} leads on {every}.")
            continue
        real = [part.leader.slice for part in parts if part.separable(whole.leader)]
        doubt = (
            f"{label(whole.leader)}, the overall leader, is separably behind on {listed(real)}"
            if real
            else f"That could be chance: no slice's leader is separable from {label(whole.leader)}"
        )
        sentences.append(
            f"The ranking changes with {column}: {len(winners)} different systems lead its "
            f"{len(parts)} slices of {FEWEST_TEXTS} texts or more. {doubt}."
        )
    return sentences


def _lexicon_findings(rows: Sequence[Score], measure: str) -> list[str]:
    """Say whether the models keep their order from one lexicon to another."""
    lexicons = grouped((row for row in rows if row.lexicon), lambda row: row.lexicon)
    if len(lexicons) < 2:
        return []
    if silent := [name for name, models in lexicons.items() if all(map(_is_silent, models))]:
        return [
            f"With {listed(silent)}, every model calls nearly all texts neutral, so the lexicons "
            'cannot be compared at these cut-offs. Set cutoffs = "fitted", or use --two-class.'
        ]
    ranks, winners = [], []
    for lexicon, models in lexicons.items():
        ranks.append(centred_ranks(np.array([getattr(row, measure) for row in models])))
        winners.append(f"{best(models, measure).name._replace(lexicon='')} with {lexicon}")
    lowest = float(np.min([spearman(*two).estimate for two in combinations(ranks, 2)]))
    sentences = [f"The best model is {listed(winners)}."]
    if not math.isnan(lowest):
        holds = "holds" if lowest >= _SAME_RANKING else "does not hold"
        sentences.append(
            f"The ranking of the {len(ranks[0])} models {holds} across lexicons: the lowest rank "
            f"correlation between two is {figure(lowest, 2)}."
        )
    return sentences


def _is_silent(row: Score) -> bool:
    neutral = CLASS_NAMES.index("neutral")
    return sum(said[neutral] for said in row.confusion.values()) >= _NEARLY_ALL * row.n


def _cost_findings(costs: Sequence[Cost], systems: Sequence[str]) -> list[str]:
    """Say what negation costs these systems, and which cues they handle worse than another."""
    sentences = []
    with_intervals = [cost for cost in costs if not math.isnan(cost.matched_cost_low)]
    for system in systems:
        own = [cost for cost in with_intervals if cost.system == system]
        for cost in own:
            amount = f"{with_interval(cost.interval('matched_cost'))} {_MATCHED}"
            if cost.slice == NEGATED and cost.matched_cost_low > 0:
                sentences.append(f"Negation costs {system} {amount}.")
            elif cost.slice == NEGATED:
                sentences.append(f"Negation may cost {system} nothing: {amount}.")
        cues = [cost for cost in own if cost.against.startswith("cue=") and cost.n >= FEWEST_TEXTS]
        if cues:
            worse = listed([_cue(cost.slice) for cost in cues if cost.matched_cost_low > 0])
            usual = _cue(cues[0].against)
            sentences.append(
                f"{system} handles {worse} worse than {usual}."
                if worse
                else f"For {system}, no cue is separably harder than {usual}."
            )
    by_cue = [cost for cost in costs if cost.against.startswith("cue=")]
    if by_cue and all(cost.n < FEWEST_TEXTS for cost in by_cue):
        usual = _cue(by_cue[0].against)
        sentences.append(f"No other cue has the {FEWEST_TEXTS} texts to compare it with {usual}.")
    return sentences


def _cue(slice_name: str) -> str:
    return f"'{slice_name.removeprefix('cue=')}'"
