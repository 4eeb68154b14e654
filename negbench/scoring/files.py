"""Add columns to the rows of files, as a stream that keeps every input row and column."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from negbench.io.arrow import cut
from negbench.io.files import ReadOptions
from negbench.io.reading import CHUNK_BYTES, Chunk, read_chunks
from negbench.io.repeating import repeated_rows
from negbench.io.writing import Output, Piece
from negbench.runtime.arrays import Ints
from negbench.runtime.columns import from_numpy, from_strings
from negbench.runtime.progress import track
from negbench.runtime.workers import Workers
from negbench.scoring.marking import Marker, character_offsets
from negbench.scoring.scorer import Scorer
from negbench.stats.classes import CLASS_NAMES
from negbench.text.tokens import tokenise

TALLY_NAMES = (*CLASS_NAMES, "empty", "not in English")
NO_TERM = "no term"
_DECIMALS = 6


@dataclass(frozen=True)
class Annotation:
    """The columns to add to a batch of texts."""

    columns: Mapping[str, pa.Array]
    # The text that each output row belongs to. By default there is one row for each.
    rows: Ints | None = None
    # Anything to be counted over the whole run.
    counts: Mapping[str, int] = field(default_factory=dict)


def annotate_files(
    annotate: Callable[[pa.Array], Annotation],
    files: Sequence[Path],
    options: ReadOptions,
    output: Output,
    workers: Workers,
    printable: Callable[[str], str] = str,
    *,
    title: str,
    chunk_bytes: int = CHUNK_BYTES,
) -> Counter[str]:
    """Copy the files' rows to `output`, adding the columns that `annotate` computes from the text.

    Return the sum of the `counts` of all the annotations. `annotate` runs in the workers, so for a
    cluster it must pickle.
    """
    keep = {"keep_rows": True, "keep_json": output.format == "jsonl"}
    chunks = read_chunks(files, options, rated=False, chunk_bytes=chunk_bytes, **keep)
    totals: Counter[str] = Counter()
    with output.open(printable) as write, track(title) as advance:
        for piece, counts, rows in workers.map(partial(_annotate_chunk, annotate, output), chunks):
            write(piece)
            totals.update(counts)
            advance(rows)
    return totals


def _annotate_chunk(
    annotate: Callable[[pa.Array], Annotation], output: Output, chunk: Chunk
) -> tuple[Piece, Mapping[str, int], int]:
    reviews = chunk.load()
    annotation = annotate(reviews.text)
    if annotation.rows is not None:
        reviews = repeated_rows(reviews, annotation.rows)
    return output.encode(reviews, annotation.columns, chunk.settled), annotation.counts, chunk.rows


def score_texts(scorer: Scorer, texts: pa.Array) -> Annotation:
    tokens = tokenise(texts)
    scores = scorer.sentiment(tokens)
    present, classes = ~np.isnan(scores), scorer.classes(scores)
    columns = {
        "sentiment": from_numpy(scores.round(_DECIMALS) + 0.0, present),
        "sentiment_label": from_strings(CLASS_NAMES).take(from_numpy(classes, present)),
    }
    foreign = ~present & (np.diff(tokens.review_sentences) > 0)
    counts = np.bincount(classes + foreign, minlength=len(TALLY_NAMES)).tolist()
    tally = dict(zip(TALLY_NAMES, counts, strict=True))
    return Annotation(columns, counts=tally | {NO_TERM: int((scores == 0).sum())})


def score_sentences(scorer: Scorer, texts: pa.Array) -> Annotation:
    """Score each sentence as a text of its own. A text with none keeps one empty row."""
    tokens = tokenise(texts)
    counts = np.diff(tokens.review_sentences)
    rows = np.repeat(np.arange(len(texts)), np.maximum(counts, 1))
    present = counts[rows] > 0
    bounds = np.repeat(tokens.text_offsets[rows], 2).reshape(-1, 2)
    bounds[present, 0] = tokens.starts[tokens.sentence_offsets[:-1]]
    bounds[present, 1] = tokens.ends[tokens.sentence_offsets[1:] - 1]
    # Every other string of this array is the gap between two sentences.
    pieces = cut(tokens.data.data, bounds.ravel())
    sentences = pieces.take(from_numpy(2 * np.arange(len(rows)), present))
    start, end = np.zeros((2, len(rows)), np.int64)
    edges = tokens.sentence_offsets[:-1], tokens.sentence_offsets[1:]
    start[present], end[present] = character_offsets(tokens, *edges)
    scored = score_texts(scorer, sentences)
    places = {
        "sentence_start": from_numpy(start, present),
        "sentence_end": from_numpy(end, present),
    }
    return Annotation({"sentence": sentences, **places, **scored.columns}, rows, scored.counts)


def mark_texts(marker: Marker, texts: pa.Array) -> Annotation:
    marks = marker(texts)
    columns = {"marked": marks.suffixed(), "negations": marks.offset_lists()}
    return Annotation(
        columns,
        counts={
            "rows": len(texts),
            "cues": int(np.count_nonzero(np.diff(marks.scopes.cue, prepend=-1))),
        },
    )
