"""Each scope detector's processor time on a file of reviews, with the parses cached.

    python benchmarks/detectors.py REVIEWS

Each run is a new process, so loading the detector, its weights and its compiled code counts.
Reading and tokenising the reviews, which all detectors share, do not. The best of three is printed.
"""

import multiprocessing
import sys
from pathlib import Path
from time import process_time

from negbench.components.batch import Batch, Resources
from negbench.components.registry import create, names
from negbench.io.files import ReadOptions
from negbench.io.reading import read_reviews
from negbench.lexicon.sources import builtin_lexicon
from negbench.parsing.parser import open_parser
from negbench.text.tokens import tokenise

RUNS = 3


def seconds(name: str, path: Path) -> tuple[float, float]:
    """The detector's own time, and that of fetching its parses from the cache."""
    tokens = tokenise(read_reviews([path], ReadOptions(), rated=False).text)
    batch = Batch(tokens, Resources(builtin_lexicon("vader"), parser=open_parser()))
    start, fetching = process_time(), 0.0
    detector = create("scope", name)
    if "parser" in detector.needs:
        wanted = detector.sentences_to_parse(batch)
        asked = process_time()
        batch.parse(wanted)
        fetching = process_time() - asked
    detector.detect(batch)
    return process_time() - start - fetching, fetching


def main(path: Path) -> None:
    print("| Detector | Detection, s | Fetching parses, s |\n|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in (name for name in names("scope") if name != "none"):
            seconds(name, path)  # Fills the caches.
            own, fetching = min(pool.apply(seconds, (name, path)) for _ in range(RUNS))
            print(f"| `{name}` | {own:.2f} | {fetching:.2f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
