"""`explain`: the cues, scopes and terms behind one text's score."""

import html
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from negbench.components.batch import Batch
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import rows_of
from negbench.runtime.kernels import quick_kernel
from negbench.scoring.marking import Marks, Negation, Span, character_offsets, marked_runs
from negbench.scoring.model import Model, Trace
from negbench.scoring.scorer import Scorer
from negbench.text.tokens import Tokens, tokenise

BASELINE_TERM = "(baseline)"
# The table leaves out a term with under this share of the largest part, unless its score is clear.
_TERMS_SHOWN, _LEAST_PART_SHOWN, _CLEAR_SCORE = 12, 0.1, 0.2
# A change by context is named if it is this large, and this share of the term's score.
_LEAST_CHANGE, _LEAST_SHARE = 0.05, 0.25
_LONGEST_PHRASE = 5
_HTML_STYLES = {
    "cue": "font-weight:bold;color:#c0392b",
    "scope": "text-decoration:underline",
    "": "",
}


@dataclass(frozen=True)
class Term(Span):
    """A scored word or phrase in an explanation. Those of one explanation never overlap."""

    before: float
    after: float
    """The term's score in the lexicon (`before`), and once negation and context have changed it."""
    negated: bool
    rule: str
    """How `after` was reached, such as 'turned by "gone"'; empty if little or nothing changed."""
    emphasis: float
    """In a learned lexicon, how far the term makes the whole score stronger or weaker."""
    part: float
    """What the term adds to the score."""
    changed_by: Span | None = None
    """Under the `context` resolver, the nearby word that most changed this term's score."""


@dataclass(frozen=True)
class Explanation:
    """What `negbench.explain` returns. It prints as a table, and renders itself in a notebook."""

    text: str
    model: str
    score: float | None
    """The sum of the terms' contributions. None for a text that is empty or not in English."""
    label: str | None
    negations: list[Negation]
    terms: list[Term]
    """The scored words and phrases, with the largest absolute contribution first."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def headline(self) -> str:
        unscored = "not English" if any(map(str.isalpha, self.text)) else "no text"
        verdict = unscored if self.score is None else f"{self.score:+.3f} {self.label}"
        return f"{verdict}  ({self.model})"

    def marked_text(self) -> list[tuple[str, str]]:
        """The text in runs, each marked "cue", "scope" or ""."""
        return marked_runs(self.text, self.negations)

    def negation_lines(self) -> list[str]:
        return [
            f"{n.cue.text} → {' … '.join(span.text for span in n.scope) or '(no scope)'}"
            + (f"  [{n.rule}]" if n.rule else "")
            for n in self.negations
        ]

    def table(self, every_term: bool = False) -> list[tuple[str, ...]]:
        """Return table rows: a header, the terms that contribute most, and the sum of the rest."""
        least = _LEAST_PART_SHOWN * max((abs(t.part) for t in self.terms), default=0)
        shown = [t for t in self.terms if abs(t.part) >= least or abs(t.before) >= _CLEAR_SCORE]
        shown = shown[:_TERMS_SHOWN]
        if every_term or len(self.terms) <= len(shown) + 1:
            shown = self.terms
        rest = set(self.terms).difference(shown)
        rows: list[tuple[str, ...]] = [("term", "before", "after", "part", "rule")]
        for t in shown:
            after = f"{t.after:+.3f}" if t.rule or t.after != t.before else ""
            rows.append((t.text, f"{t.before:+.3f}", after, f"{t.part:+.3f}", t.rule))
        if rest:
            rows.append(
                (f"({len(rest)} others)", "", "", f"{math.fsum(t.part for t in rest):+.3f}", "")
            )
        return rows

    def __repr__(self) -> str:
        rows = self.table()
        width = max(len(row[0]) for row in rows)
        lines = [
            f"{term:<{width}} {a:>7} {b:>7} {c:>7}  {rule}".rstrip() for term, a, b, c, rule in rows
        ]
        return "\n".join([self.headline, *self.negation_lines(), *lines])

    def _repr_html_(self) -> str:
        text = "".join(
            f'<span style="{_HTML_STYLES[mark]}">{html.escape(run)}</span>'
            for run, mark in self.marked_text()
        )
        negations = "".join(f"<li>{html.escape(line)}</li>" for line in self.negation_lines())
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for index, row in enumerate(self.table())
            for tag in ["td" if index else "th"]
        )
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(self.headline)}</b>'
            f"<p>{text}</p><ul>{negations}</ul><table>{rows}</table></div>"
        )


def explain_text(scorer: Scorer, text: str) -> Explanation:
    score, label, negations, terms = _explained(scorer, text)
    return Explanation(text, scorer.model.name, score, label, list(negations), list(terms))


def json_lines(scorer: Scorer, text: str) -> Iterator[str]:
    """Yield `Explanation.to_dict()` as JSON, a record at a time, so that memory stays flat."""
    score, label, negations, terms = _explained(scorer, text)
    encode = json.JSONEncoder(default=vars).encode
    yield encode({"text": text, "model": scorer.model.name, "score": score, "label": label})[:-1]
    for name, records in (("negations", negations), ("terms", terms)):
        yield f',\n "{name}": ['
        for number, record in enumerate(records):
            yield f"{',' if number else ''}\n  {encode(record)}"
        yield "]"
    yield "}"


def _explained(
    scorer: Scorer, text: str
) -> tuple[float | None, str | None, Iterator[Negation], Iterator[Term]]:
    trace = scorer.model.run(Batch(tokenise([text]), scorer.resources))
    batch = trace.batch
    score = float(np.nan_to_num(trace.scores[0])) if len(batch.tokens) else None
    label = None if score is None else scorer.labels(np.array([score]))[0]
    negations = Marks.of(scorer.model.scope, batch).negations(0, text)
    return score, label, negations, _terms(scorer.model, trace, text)


def _negation_rules(model: Model, trace: Trace) -> np.ndarray:
    """Return for each term how the resolver negated it, or "" if it is not negated."""
    rules = np.full(len(trace.parts), "", object)
    resolver = model.name.split("/")[-2]
    if model.resolves_phrases:
        rules[trace.negated] = f"{resolver}, with its phrase"
    elif labels := model.resolver.rules(trace.batch, trace.terms.take(trace.negated)):
        rules[trace.negated] = np.array([*labels.names, resolver], object)[labels.codes]
    else:
        rules[trace.negated] = resolver
    return rules


def _change(resolved: float, after: float) -> str:
    """Return a verb for what context did to a score, or "" if it did too little to mention."""
    if abs(after - resolved) < max(_LEAST_CHANGE, _LEAST_SHARE * abs(resolved)):
        return ""
    if abs(resolved) < _LEAST_CHANGE:
        return "made positive" if after > resolved else "made negative"
    if after * resolved < 0 and abs(after) >= _LEAST_CHANGE:
        return "turned"
    return "strengthened" if abs(after) > abs(resolved) else "weakened"


def _terms(model: Model, trace: Trace, text: str) -> Iterator[Term]:
    """Yield an explanation's scored terms, and any baseline, the largest contribution first."""
    terms, lexicon, tokens = trace.terms, trace.batch.resources.lexicon, trace.batch.tokens
    negated = np.zeros(len(terms.token), bool)
    negated[trace.negated] = True
    rows = np.flatnonzero((trace.parts != 0) | (not lexicon.overlapping))
    first, last = (edge[rows] for edge in lexicon.spans(terms))
    heads: Ints = np.arange(len(rows))
    if lexicon.overlapping:
        first, last, heads = _phrases(tokens, first, last)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[rows], heads) if len(heads) else values[:0]

    def largest(values: np.ndarray) -> Ints:
        phrase_of = np.searchsorted(heads, np.arange(len(rows)), "right")
        return rows[np.lexsort((-np.abs(values[rows]), phrase_of))[heads]]

    # A phrase is negated as its strongest term is, and changed by what changed its terms most.
    parts, leads = total(trace.parts), largest(trace.parts)
    resolved = terms._replace(score=trace.resolved)
    causes = model.resolver.causes(trace.batch, resolved, trace.negated, trace.scopes)
    causes = causes[largest(trace.in_context - trace.resolved)]
    outside = (causes >= 0) & ((causes < first) | (causes >= last))
    columns = (
        *character_offsets(tokens, first, last),
        *(edge * outside for edge in character_offsets(tokens, causes.clip(0), causes.clip(0) + 1)),
        total(trace.resolved),
        _negation_rules(model, trace)[leads],
        total(terms.score),
        total(trace.in_context),
        negated[leads],
        total(lexicon.modifiers[terms.entry, -1]),
        parts,
    )
    baseline = trace.baselines.item() if len(negated) and trace.baselines is not None else 0.0
    order = np.argsort(-np.abs(parts), kind="stable")
    stronger = np.count_nonzero(np.abs(parts) >= abs(baseline))
    for side, chosen in enumerate(np.split(order, [stronger])):
        if side and baseline:
            yield Term(BASELINE_TERM, 0, 0, 0.0, 0.0, False, "", 0.0, baseline)
        for row in rows_of(*(column[chosen] for column in columns)):
            yield _term(text, *row)


def _term(text: str, start: int, end: int, cause_start: int, cause_end: int, *values: Any) -> Term:
    resolved, rule, before, after, negated, emphasis, part = values
    cause = None
    if cause_end and (change := _change(resolved, after)):
        cause = Span(text[cause_start:cause_end], cause_start, cause_end)
        rule = f'{rule}{", then " if rule else ""}{change} by "{cause.text}"'
    return Term(text[start:end], start, end, before, after, negated, rule, emphasis, part, cause)


def _phrases(tokens: Tokens, first: Ints, last: Ints) -> tuple[Ints, Ints, Ints]:
    """Merge overlapping lexicon matches into whole-word phrases for display in an explanation.

    Return each phrase's first token, one past its last, and the index of its first match.
    """
    is_word = tokens.is_word
    inside = np.append((tokens.starts[1:] == tokens.ends[:-1]) & is_word[1:] & is_word[:-1], False)
    first, last = first - inside[first - 1], last + inside[last - 1]
    heads = _phrase_heads(first, last)
    last = last[np.append(heads, len(last))[1:] - 1]
    first = np.minimum.reduceat(first, heads) if len(heads) else first
    return np.maximum(first, np.append(0, last[:-1])), last, heads


@quick_kernel
def _phrase_heads(first: Ints, last: Ints) -> Ints:
    """Group overlapping lexicon matches into phrases, and return the index of each one's first.

    `first` and `last` are the matches' token ranges. A match starts a new phrase if it does not
    overlap the current one, or would make it longer than _LONGEST_PHRASE tokens.
    """
    heads, count = np.empty(len(first), np.int64), 0
    for term in range(len(first)):
        # A long entry takes in the phrases that lie wholly within it.
        while count > 1 and first[term] <= first[heads[count - 2]]:
            count -= 1
        if count:
            head, reached = heads[count - 1], last[term - 1]
            short = last[term] - first[head] <= _LONGEST_PHRASE or first[term] <= first[head]
            if last[term] == reached or (first[term] < reached and short):
                continue
        heads[count], count = term, count + 1
    return heads[:count]
