"""Fit `negbench.vader`'s numbers to VADER's: python -m scripts.fit_vader_scale DATA

Run it whenever the default model changes. It reads no label and no test table.
"""

import json
import sys
from pathlib import Path

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from negbench.components.batch import Batch
from negbench.io.files import ReadOptions
from negbench.io.reading import read_reviews
from negbench.runtime.arrays import Floats
from negbench.runtime.files import write_text
from negbench.scoring.scorer import default_scorer
from negbench.text.tokens import tokenise
from negbench.vader_scale import SCALE_FILE, Curve, Scale

KINDS = ("reviews/*.jsonl.gz", "labelled/*-train.jsonl.gz", "unlabelled/*.jsonl.gz")
TEXTS_OF_A_KIND = 4000
# VADER's time is quadratic in a text's length.
MOST_CHARACTERS = 2000
CUTOFF, STRONG, LARGEST = 0.05, 0.5, 0.9999
KNOTS_IN_A_BAND = 10
# If VADER finds more strong texts than the model finds on that side at all, some stay mild.
MOST_STRONG = 0.9


def mixed_texts(data: Path) -> list[str]:
    """Draw equally from each kind of text, and within a kind equally from each table."""
    random, texts = np.random.default_rng(0), []
    for kind in KINDS:
        if not (paths := sorted(data.glob(kind))):
            sys.exit(f"No {kind} in {data}. Fetch the default model's data first.")
        for path in paths:
            column = read_reviews([path], ReadOptions(), rated=False).text
            rows = random.permutation(len(column))[: TEXTS_OF_A_KIND // len(paths)]
            texts += column.take(rows).to_pylist()
    return [text for text in texts if text and len(text) <= MOST_CHARACTERS]


def fit_curve(margins: Floats, compounds: Floats) -> Curve:
    """Map one side's margins onto the sizes of VADER's compounds on that side, over the same texts.

    As many texts become strong as VADER calls strong. The mild and the strong are then each
    matched to VADER's by quantile.
    """
    strong = compounds >= STRONG
    boundary = np.quantile(margins, 1 - min(strong.sum() / len(margins), MOST_STRONG))
    levels = np.linspace(0, 1, KNOTS_IN_A_BAND + 1)[1:-1]

    def knots(values: Floats, first: float, middle: float, last: float) -> Floats:
        bands = values[values < middle], values[values >= middle]
        mild, high = (np.quantile(band, levels) for band in bands)
        return np.round([first, *mild, middle, *high, last], 4)

    ours, distinct = np.unique(knots(margins, 0, float(boundary), 1), return_index=True)
    theirs = knots(compounds, compounds.min(), STRONG, LARGEST)[distinct]
    return Curve(ours.tolist(), theirs.tolist())


def main(data: Path) -> None:
    texts, scorer, vader = mixed_texts(data), default_scorer(), SentimentIntensityAnalyzer()
    theirs = np.array([list(vader.polarity_scores(text).values()) for text in texts])
    trace = scorer.model.run(Batch(tokenise(texts), scorer.resources))
    scores, (low, high), wanted = trace.scores, scorer.cutoffs, theirs[:, 3]
    negative = fit_curve((low - scores[scores < low]) / (low + 1), -wanted[wanted < -CUTOFF])
    positive = fit_curve((scores[scores >= high] - high) / (1 - high), wanted[wanted > CUTOFF])

    bounds = trace.terms.token.searchsorted(trace.batch.tokens.review_offsets[1:-1])
    parts = np.split(trace.parts, bounds)
    words = [len(text.split()) for text in texts]

    def answers(scale: Scale) -> Floats:
        compounds = [scale.compound(score, (low, high)) for score in scores.tolist()]
        return np.column_stack([list(map(scale.shares, compounds, parts, words)), compounds])

    def gap_in_neu(scale: Scale) -> float:
        """Compare the mean `neu` of the texts that each system finds not neutral."""
        ours, vaders = (rows[rows[:, 3] != 0, 1].mean() for rows in (answers(scale), theirs))
        return abs(ours - vaders)

    scale = min((Scale(negative, positive, step / 20) for step in range(2, 16)), key=gap_in_neu)
    write_text(SCALE_FILE, json.dumps(scale._asdict()) + "\n")
    print(f"Wrote {SCALE_FILE}, from {len(texts):,} texts.")
    print(f"{'':9}{'neg':>7}{'neu':>7}{'pos':>7}{'<= -0.5':>9}{'== 0':>7}{'>= 0.5':>8}")
    for name, rows in (("VADER", theirs), ("negbench", answers(scale))):
        means, compound = "".join(f"{mean:7.3f}" for mean in rows[:, :3].mean(0)), rows[:, 3]
        shares = np.mean([compound <= -STRONG, compound == 0, compound >= STRONG], axis=1)
        print(f"{name:9}{means}{shares[0]:9.1%}{shares[1]:7.1%}{shares[2]:8.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
