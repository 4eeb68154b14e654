"""Scoring files as a stream, keeping every row and column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from negbench.io.options import ReadOptions
from negbench.io.reading import Chunk, read_chunks
from negbench.io.sinks.assembly import Piece
from negbench.io.writing import Output
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import from_numpy, from_strings
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.scoring.scorer import Scorer
from negbench.stats.measures import CLASS_NAMES
from negbench.text.tokens import tokenise

_DECIMALS = 6
TALLY_NAMES = (*CLASS_NAMES, "empty")


@dataclass(frozen=True)
class _ScoreChunk:
    scorer: Scorer
    output: Output

    def __call__(self, chunk: Chunk) -> tuple[Piece, Ints]:
        reviews = chunk.load()
        scores = self.scorer.sentiment(tokenise(reviews.text))
        present = ~np.isnan(scores)
        classes = self.scorer.classes(scores)
        added = {
            "sentiment": from_numpy(scores.round(_DECIMALS) + 0.0, present),
            "sentiment_label": from_strings(CLASS_NAMES).take(from_numpy(classes, present)),
        }
        tally = np.bincount(classes, minlength=len(TALLY_NAMES))
        return self.output.encode(reviews, added), tally


def score_files(
    scorer: Scorer,
    files: Sequence[Path],
    options: ReadOptions,
    output: Output,
    workers: Workers,
    printable: Callable[[str], str] = str,
) -> dict[str, int]:
    """Returns how many rows got each label, and how many were empty."""
    chunks = read_chunks(files, options, rated=False, keep_rows=True, as_table=output.is_table)
    totals = np.zeros(len(TALLY_NAMES), dtype=int)
    with output.open(printable) as write, track("Scoring") as advance:
        for piece, tally in workers.map(_ScoreChunk(scorer, output), chunks):
            write(piece)
            totals += tally
            advance(int(tally.sum()))
    return dict(zip(TALLY_NAMES, totals.tolist(), strict=True))
