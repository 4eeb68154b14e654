"""`nlp.add_pipe("negbench")`: spaCy finds this factory through the package's entry point."""

from collections import Counter
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token

import negbench
from negbench.scoring.marking import Span

Words = dict[str, float] | str | None


class SentimentComponent:
    """Sets `sentiment` and `sentiment_label` on a Doc, and `sentiment` and `negated` on its tokens.

    A token's sentiment is its part of the Doc's. The text goes through negbench's own tokeniser,
    so the score equals that of `negbench.score`. `doc.spans` gets `negation_cues` and
    `negation_scopes`, where a scope has the `id` of its cue.
    """

    def __init__(self, model: str, lexicon: str | None, words: Words) -> None:
        self._scorer = negbench.load(model, lexicon=lexicon, words=words)
        defaults: list[tuple[Any, str, Any]] = [
            (Doc, "sentiment", None),
            (Doc, "sentiment_label", None),
            (Token, "sentiment", 0.0),
            (Token, "negated", False),
        ]
        for owner, name, default in defaults:
            if not owner.has_extension(name):
                owner.set_extension(name, default=default)

    def __call__(self, doc: Doc) -> Doc:
        explanation = negbench.explain(doc.text, self._scorer)
        doc._.sentiment, doc._.sentiment_label = explanation.score, explanation.label
        parts: dict[int, float] = {}
        for term in (term for term in explanation.terms if term.end):
            for token in doc.char_span(term.end - 1, term.end, alignment_mode="expand") or ():
                parts[token.i] = token._.sentiment = parts.get(token.i, 0.0) + term.part
        cues, scopes = [], []
        negations = (negation for negation in explanation.negations if negation.negates)
        for number, negation in enumerate(negations, 1):
            cues += _spans(doc, [negation.cue], "CUE", number)
            scopes += _spans(doc, negation.scope, "SCOPE", number)
        doc.spans["negation_cues"], doc.spans["negation_scopes"] = cues, scopes
        flips = Counter(token.i for span in scopes for token in span)
        for index, count in flips.items():
            doc[index]._.negated = count % 2 == 1
        return doc


def _spans(doc: Doc, places: list[Span], label: str, number: int) -> list[Any]:
    options: dict[str, Any] = {"alignment_mode": "expand", "span_id": str(number)}
    return [span for p in places if (span := doc.char_span(p.start, p.end, label, **options))]


@Language.factory("negbench", default_config={"model": "default", "lexicon": None, "words": None})
def make_component(
    nlp: Language, name: str, model: str, lexicon: str | None, words: Words
) -> SentimentComponent:
    return SentimentComponent(model, lexicon, words)
