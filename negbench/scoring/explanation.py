"""How a score came about: the arrays of a corpus of one, as records."""

import html
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from negbench.components.batch import Batch
from negbench.runtime.columns import rows_of
from negbench.scoring.marking import Marks, Negation, Span, character_offsets, marked_runs
from negbench.scoring.model import Model, Trace
from negbench.scoring.scorer import Scorer
from negbench.text.tokens import tokenise

BASELINE_TERM = "(baseline)"
_TERMS_SHOWN = 12
_HTML_STYLES = {
    "cue": "font-weight:bold;color:#c0392b",
    "scope": "text-decoration:underline",
    "": "",
}


@dataclass(frozen=True)
class Term(Span):
    before: float
    after: float
    negated: bool
    rule: str
    """How the resolver reached `after`; empty for a term that is not negated."""
    emphasis: float
    """In a learned lexicon, how far the term makes the whole score stronger or weaker."""
    part: float
    """What the term adds to the score."""


@dataclass(frozen=True)
class Explanation:
    text: str
    model: str
    score: float | None
    """The sum of the terms' parts. None for an empty text."""
    label: str | None
    negations: list[Negation]
    terms: list[Term]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def headline(self) -> str:
        verdict = "no text" if self.score is None else f"{self.score:+.3f} {self.label}"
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
        """A header, the weightiest terms in their order, and one row for the rest."""
        ranked = sorted(self.terms, key=lambda term: -abs(term.part))
        rest = [] if every_term or len(ranked) <= _TERMS_SHOWN + 1 else ranked[_TERMS_SHOWN:]
        shown = sorted(ranked[: len(ranked) - len(rest)], key=lambda term: term.end)
        rows: list[tuple[str, ...]] = [("term", "before", "after", "part", "rule")]
        for t in shown:
            after = f"{t.after:+.3f}" if t.negated else ""
            rows.append((t.text, f"{t.before:+.3f}", after, f"{t.part:+.3f}", t.rule))
        if rest:
            rows.append((f"({len(rest)} others)", "", "", f"{sum(t.part for t in rest):+.3f}", ""))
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
    batch = Batch(tokenise([text]), scorer.resources)
    trace = scorer.model.run(batch)
    score = float(np.nan_to_num(trace.scores[0])) if len(batch.tokens) else None
    label = None if score is None else scorer.labels(np.array([score]))[0]
    negations = Marks.of(scorer.model.scope, batch).negations(0, text)
    return score, label, negations, _terms(scorer, batch, trace, text)


def _rules(model: Model, batch: Batch, trace: Trace) -> np.ndarray:
    """Return for each term how the resolver changed it, or "" if it is not negated."""
    rules = np.full(len(trace.parts), "", object)
    resolver = model.name.split("/")[-2]
    if model.resolves_phrases:
        rules[trace.negated] = f"{resolver}, with its phrase"
    elif labels := model.resolver.rules(batch, trace.terms.take(trace.negated)):
        rules[trace.negated] = np.array([*labels.names, resolver], object)[labels.codes]
    else:
        rules[trace.negated] = resolver
    return rules


def _terms(scorer: Scorer, batch: Batch, trace: Trace, text: str) -> Iterator[Term]:
    terms, lexicon = trace.terms, scorer.resources.lexicon
    negated = np.zeros(len(terms.token), bool)
    negated[trace.negated] = True
    for start, end, *values in rows_of(
        *character_offsets(batch.tokens, *lexicon.spans(terms)),
        terms.score,
        trace.resolved,
        negated,
        _rules(scorer.model, batch, trace),
        lexicon.emphasis[terms.entry],
        trace.parts,
    ):
        yield Term(text[start:end], start, end, *values)
    if len(negated) and trace.baselines is not None and (part := trace.baselines.item()):
        yield Term(BASELINE_TERM, 0, 0, 0.0, 0.0, False, "", 0.0, part)
