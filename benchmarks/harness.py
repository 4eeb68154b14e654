"""Timing whole processes, and the input files that they share."""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from pathlib import Path

from negbench.io.files import ReadOptions, find_files
from negbench.io.reading import read_reviews

NEGBENCH = str(Path(sys.executable).with_name("negbench"))
PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
EASY_SET = "hii/small_10000_test_file_full_nt_fixed_rerun.json"

# A child's peak memory starts from its parent's, so a small process launches and measures it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(code)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None = None

    def __str__(self) -> str:
        shown = f"{self.seconds:.3g} s" if self.seconds >= 0.001 else f"{self.seconds * 1e6:.0f} µs"
        return shown + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def report(job: str, ours: Timing, peer_name: str = "", peer: Timing | None = None) -> None:
    ratio = f"{peer.seconds / ours.seconds:.3g}×" if peer else ""
    print(f"| {job} | {ours} | {peer_name} | {peer or ''} | {ratio} |", flush=True)


def best_time(work, repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


class Bench:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data.resolve(), scratch
        self._peer_timings: dict[tuple, Timing] = {}

    def process(self, *command, cache: Path | None = None) -> Timing:
        environment = os.environ | {"NEGBENCH_CACHE": str(cache or self.new_cache())}
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(
            launch, env=environment, cwd=self.scratch, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        return Timing(*map(float, done.stdout.split()))

    def ours(self, *arguments, cache: Path | None = None, repeats: int = 3) -> Timing:
        """The best run, each with an empty cache unless one is given. The first may compile."""
        timings = [self.process(NEGBENCH, *arguments, cache=cache) for _ in range(repeats)]
        return min(timings, key=lambda timing: timing.seconds)

    def peer(self, *arguments) -> Timing:
        if arguments not in self._peer_timings:
            self._peer_timings[arguments] = self.process(*PEERS, *arguments)
        return self._peer_timings[arguments]

    def new_cache(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def corpus(self) -> list[tuple[str, float]]:
        reviews = read_reviews(find_files([self.data / "reviews"]), ReadOptions(), rated=True)
        rows = list(zip(reviews.text.to_pylist(), reviews.stars.tolist(), strict=True))
        random.Random(0).shuffle(rows)
        return rows

    def rows(self, size: int) -> Iterator[tuple[str, float]]:
        """Past its end the corpus repeats, each time with another number so that no text recurs."""
        rounds = ((f"{t} {n}" if n else t, stars) for n in count() for t, stars in self.corpus)
        return islice(rounds, size)

    def write(self, name: str, rows) -> Path:
        path = self.scratch / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with gzip.open(path, "wt", 3) if name.endswith(".gz") else path.open("w") as stream:
                stream.writelines(
                    f'{{"reviewText": {json.dumps(t)}, "overall": {s}}}\n' for t, s in rows
                )
            os.sync()
        return path

    def reviews(self, size: int, suffix: str = ".jsonl") -> Path:
        return self.write(f"{size}{suffix}", self.rows(size))
