"""The default model beside other scorers, for accuracy and speed on one core.

python -m benchmarks.scorers DATA FOLDER

Every scorer keeps its own cut-offs. The transformers are slow, so all are also measured on the
first 2,000 reviews, where they can be compared.
"""

import csv
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import EASY_SET
from negbench.io.files import ReadOptions
from negbench.io.reading import read_reviews
from negbench.parsing.brackets import read_brackets
from negbench.runtime.columns import from_strings
from negbench.scoring.peers import open_peer
from negbench.stats import measures as confusion
from negbench.stats.measures import centred_ranks, score_classes, spearman, star_classes

TRANSFORMERS = (
    "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "hf:nlptown/bert-base-multilingual-uncased-sentiment",
)
SLOW_SIZE = 2_000


def sst_test(data: Path):
    """Labels 0 to 4 as one to five stars."""
    path = data / "sentences/sst/test.txt"
    stars = [int(line[1]) + 1.0 for line in path.read_text(encoding="utf-8").splitlines()]
    return from_strings([" ".join(words) for words in read_brackets(path).sentences()]), np.array(
        stars
    )


def measure(peer, name, texts, stars):
    start = time.process_time()
    scores = np.nan_to_num(peer.score(texts))
    seconds = time.process_time() - start
    truth = star_classes(stars)
    table = confusion.confusion(truth, score_classes(scores, peer.cutoffs))
    rho = spearman(centred_ranks(scores), centred_ranks(stars))
    figures = {
        "spearman": rho.estimate,
        "spearman_low": rho.low,
        "spearman_high": rho.high,
        "macro_f1": confusion.macro_f1(table),
        "pn": confusion.pn(table),
        "sign_accuracy": np.mean((np.sign(scores) == truth)[truth != 0]),
    }
    row = {"data": name, "scorer": peer.name, "n": len(stars)}
    return (
        row
        | {k: round(float(v), 4) for k, v in figures.items()}
        | {"texts_per_second": round(len(stars) / seconds)}
    )


def main(data: Path, folder: Path) -> None:
    torch.set_num_threads(1)
    easy = read_reviews([data / EASY_SET], ReadOptions(), rated=True)
    sets = {
        "easy": (easy.text, easy.stars),
        "easy, first 2000": (easy.text[:SLOW_SIZE], easy.stars[:SLOW_SIZE]),
        "SST test sentences": sst_test(data),
    }
    rows = []
    for spec in ("negbench", "vader", "textblob", *TRANSFORMERS):
        peer = open_peer(spec)
        for name, (texts, stars) in sets.items():
            if name != "easy" or spec not in TRANSFORMERS:
                with tempfile.TemporaryDirectory() as os.environ["NEGBENCH_CACHE"]:
                    peer.score(from_strings(["It is not loaded yet."]))
                    rows.append(measure(peer, name, texts, stars))
                print(*rows[-1].values(), sep="\t", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "scorers.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: list(sets).index(row["data"])))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
