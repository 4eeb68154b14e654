"""How a score came about: the arrays of a corpus of one, as records."""

import html
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from negbench.components.batch import Batch
from negbench.components.shifts import SHIFT_RULES
from negbench.runtime.arrays import Ints, Mask
from negbench.runtime.columns import rows_of
from negbench.runtime.kernels import quick_kernel
from negbench.scoring.marking import Marks, Negation, Span, character_offsets, marked_runs
from negbench.scoring.model import Model, Trace
from negbench.scoring.scorer import Scorer
from negbench.text.tokens import tokenise
from negbench.text.words import is_function_word

BASELINE_TERM = "(baseline)"
_TERMS_SHOWN = 12
_LONGEST_PHRASE = 5
_HTML_STYLES = {
    "cue": "font-weight:bold;color:#c0392b",
    "scope": "text-decoration:underline",
    "": "",
}


@dataclass(frozen=True)
class Term(Span):
    """A word or a phrase. Those of one explanation never overlap."""

    before: float
    after: float
    """Its score as if it were affirmed, and as it stands."""
    negated: bool
    rule: str
    """How `after` was reached; empty for a term that is taken at face value."""
    emphasis: float
    """In a learned lexicon, how far the term makes the whole score stronger or weaker."""
    part: float
    """What the term adds to the score."""


@dataclass(frozen=True)
class Explanation:
    text: str
    model: str
    score: float | None
    """The sum of the terms' parts. None for a text that is empty or not in English."""
    label: str | None
    negations: list[Negation]
    terms: list[Term]
    """The strongest first."""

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
        """Return a header, the strongest terms, and one row for the rest."""
        rest = (
            [] if every_term or len(self.terms) <= _TERMS_SHOWN + 1 else self.terms[_TERMS_SHOWN:]
        )
        shown = self.terms[: len(self.terms) - len(rest)]
        rows: list[tuple[str, ...]] = [("term", "before", "after", "part", "rule")]
        for t in shown:
            after = f"{t.after:+.3f}" if t.rule else ""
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
    trace = scorer.model.run(Batch(tokenise([text]), scorer.resources))
    batch = trace.batch
    score = float(np.nan_to_num(trace.scores[0])) if len(batch.tokens) else None
    label = None if score is None else scorer.labels(np.array([score]))[0]
    negations = Marks.of(scorer.model.scope, batch).negations(0, text)
    return score, label, negations, _terms(scorer.model, trace, text)


def _rules(model: Model, trace: Trace) -> np.ndarray:
    """Return for each term how the resolver or a shift changed it, or "" if neither did."""
    rules = np.full(len(trace.parts), "", object)
    resolver = model.name.split("/")[-2]
    if model.resolves_phrases:
        rules[trace.negated] = f"{resolver}, with its phrase"
    elif labels := model.resolver.rules(trace.batch, trace.terms.take(trace.negated)):
        rules[trace.negated] = np.array([*labels.names, resolver], object)[labels.codes]
    else:
        rules[trace.negated] = resolver
    rules[trace.shifted[0]] = np.array(SHIFT_RULES, object)[trace.shifted[1]]
    return rules


def _terms(model: Model, trace: Trace, text: str) -> Iterator[Term]:
    terms, lexicon, tokens = trace.terms, trace.batch.resources.lexicon, trace.batch.tokens
    negated = np.zeros(len(terms.token), bool)
    negated[trace.negated] = True
    rows = np.flatnonzero((trace.parts != 0) | (not lexicon.overlapping))
    first, last = (edge[rows] for edge in lexicon.spans(terms))
    heads: Ints = np.arange(len(rows))
    if lexicon.overlapping:
        first, last, heads = _phrases(trace, first, last, negated[rows])

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[rows], heads) if len(heads) else values[:0]

    parts = total(trace.parts)
    # A phrase is negated or shifted as its strongest term is.
    phrase_of = np.searchsorted(heads, np.arange(len(rows)), "right")
    leads = rows[np.lexsort((-np.abs(trace.parts[rows]), phrase_of))[heads]]
    columns = (
        *character_offsets(tokens, first, last),
        total(terms.score),
        total(trace.resolved),
        negated[leads],
        _rules(model, trace)[leads],
        total(lexicon.modifiers[-1][terms.entry]),
        parts,
    )
    baseline = trace.baselines.item() if len(negated) and trace.baselines is not None else 0.0
    order = np.argsort(-np.abs(parts), kind="stable")
    stronger = np.count_nonzero(np.abs(parts) >= abs(baseline))
    for side, chosen in enumerate(np.split(order, [stronger])):
        if side and baseline:
            yield Term(BASELINE_TERM, 0, 0, 0.0, 0.0, False, "", 0.0, baseline)
        for start, end, *values in rows_of(*(column[chosen] for column in columns)):
            yield Term(text[start:end], start, end, *values)


def _phrases(trace: Trace, first: Ints, last: Ints, negated: Mask) -> tuple[Ints, Ints, Ints]:
    """Return the tokens of phrases that gather overlapping terms, and each one's first term.

    A phrase holds whole words. It starts at its cue if that is near, and a function word or a
    punctuation mark joins the phrase that it touches.
    """
    tokens, cues = trace.batch.tokens, np.append(-_LONGEST_PHRASE, trace.scopes.cue)
    cue = cues[np.searchsorted(cues, last) - 1]
    first = np.where(negated & (last - cue <= _LONGEST_PHRASE), np.minimum(first, cue), first)
    is_word = tokens.is_word
    inside = np.append((tokens.starts[1:] == tokens.ends[:-1]) & is_word[1:] & is_word[:-1], False)
    first, last = first - inside[first - 1], last + inside[last - 1]
    slight = is_function_word(tokens)[last - 1]
    heads = _phrase_heads(first, last, slight)
    last = last[np.append(heads, len(last))[1:] - 1]
    first = np.minimum.reduceat(first, heads) if len(heads) else first
    return np.maximum(first, np.append(0, last[:-1])), last, heads


@quick_kernel
def _phrase_heads(first: Ints, last: Ints, slight: Mask) -> Ints:
    heads, count = np.empty(len(first), np.int64), 0
    for term in range(len(first)):
        if term:
            head, reached = heads[count - 1], last[term - 1]
            touches = first[term] < reached + int(slight[term] or slight[term - 1])
            if last[term] == reached or (touches and last[term] - first[head] <= _LONGEST_PHRASE):
                continue
        heads[count], count = term, count + 1
    return heads[:count]
