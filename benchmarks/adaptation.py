"""Adapting on a few labels, on sources that the model has not seen, beside two other learners.

python -m benchmarks.adaptation DATA

It first trains a model by the shipped recipe without these sources. That model's teacher has
still seen some of their texts.
"""

import csv
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from negbench.components.batch import Resources
from negbench.lexicon.lexicon import Lexicon
from negbench.runtime.arrays import Floats, Ints
from negbench.runtime.workers import Workers
from negbench.scoring.learning.learn import learn_lexicon
from negbench.scoring.scorer import Scorer, default_model
from negbench.stats.classes import score_classes, star_classes
from scripts.scorer.recipe import trained
from scripts.scorer.words import sentence_vectors
from scripts.teacher.texts import examples

SETS = (
    *("cad-imdb-train", "cebab-train", "dynasent-r1-dev", "kaggle-tweets-train"),
    *("newsmtsc-train", "senti4sd-train", "books", "clothing", "pets"),
)
SIZES, ASKED, DRAWS = (100, 300, 1_000), 1_000, 10
SYSTEMS = ("unadapted", "adapted", "tfidf", "minilm")


def labels_of(lexicon: Lexicon, texts: list[str]) -> Ints:
    scorer = Scorer(default_model(lexicon), Resources(lexicon))
    return score_classes(scorer.scores(texts), scorer.cutoffs)


def regressed(known: Any, classes: Ints, asked: Any) -> Ints:
    model = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return model.fit(known, classes).predict(asked)


def compare(
    lexicon: Lexicon, texts: list[str], vectors: Floats, classes: Ints, taught: Ints
) -> list[float]:
    """Return the macro-F1 of each of SYSTEMS on the last texts, having learned from `taught`."""
    known, asked, truth = [texts[row] for row in taught], texts[-ASKED:], classes[-ASKED:]
    columns = {"text": known, "stars": 3.0 + 2 * classes[taught], "category": [""] * len(known)}
    tfidf = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    answers = (
        labels_of(lexicon, asked),
        labels_of(learn_lexicon(pa.table(columns), lexicon, Workers(1)), asked),
        regressed(tfidf.fit_transform(known), classes[taught], tfidf.transform(asked)),
        regressed(vectors[taught], classes[taught], vectors[-ASKED:]),
    )
    return [f1_score(truth, said, labels=np.unique(truth), average="macro") for said in answers]


def measure(data: Path, lexicon: Lexicon) -> list[list[object]]:
    """Return a row for each source and number of labels, with the means over random draws."""
    rows: list[list[object]] = []
    for name in SETS:
        found = examples(data, name)[: max(SIZES) + ASKED]
        texts = [example.text for example in found]
        classes = star_classes(np.array([1 + np.mean(example.grades) for example in found]))
        vectors, random = sentence_vectors(texts), np.random.default_rng(0)
        for size in SIZES:
            draws = [random.permutation(max(SIZES))[:size] for _ in range(DRAWS)]
            figures = [compare(lexicon, texts, vectors, classes, taught) for taught in draws]
            rows.append([name, size, *np.mean(figures, axis=0).round(4)])
    return rows


def main(data: Path) -> None:
    rows = measure(data, trained(data, SETS)[0])
    with Path(__file__).with_suffix(".csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([["data", "labels", *SYSTEMS], *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
