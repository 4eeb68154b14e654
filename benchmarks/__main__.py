"""python -m benchmarks DATA [--only GROUP,...] prints a Markdown table. Run nothing beside it."""

import argparse
import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path

from pyarrow import csv, json, parquet
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import negbench
from benchmarks.features import options, shapes, start
from benchmarks.harness import EASY_SET, Bench, Timing, best_time, report
from negbench.parsing.models import spacy_model

MILLION, SMALL = 1_000_000, 100_000


def grid(bench: Bench) -> None:
    easy, model = bench.data / EASY_SET, spacy_model()
    command = ("grid", "hii", "--data", bench.data, "--out", "out")
    cache = bench.new_cache()
    bench.ours(*command, cache=cache, repeats=1)
    stock = bench.peer("spacy_parse", easy, model)

    def without_parses() -> Timing:
        shutil.rmtree(cache / "parses")
        return bench.ours(*command, cache=cache, repeats=1)

    cold = min(without_parses(), without_parses(), key=lambda timing: timing.seconds)
    report("`grid hii`, empty parse cache", cold, "spaCy, 10,001 reviews", stock)
    report(
        "`grid hii`, nothing cached",
        bench.ours(*command, repeats=1),
        "spaCy, 10,001 reviews",
        stock,
    )
    report(
        "`grid hii`, warm",
        bench.ours(*command, cache=cache),
        "VADER, 10,001 reviews",
        bench.peer("vader", easy),
    )
    for size in (2_000, 20_000):
        reviews, config = bench.reviews(size), bench.scratch / f"{size}.toml"
        sets = f'easy = {{ file = "{reviews}" }}\nhard.size = 0\nhard-balanced.size = 0'
        config.write_text(f'extends = "hii"\n[test_sets]\n{sets}')
        warm = bench.ours(
            "grid", config, "--data", bench.data, "--out", "out", cache=cache, repeats=4
        )
        report(f"`grid`, warm, {size:,} reviews", warm, "VADER", bench.peer("vader", reviews))


def score(bench: Bench) -> None:
    for size in (1_000, SMALL):
        reviews = bench.reviews(size)
        ours = bench.ours("score", reviews, "-o", "out.jsonl")
        report(f"`score`, {size:,} reviews", ours, "VADER", bench.peer("vader", reviews))
    # VADER scores one review at a time, so its ten minutes on a million are projected.
    small = bench.peer("vader", bench.reviews(SMALL))
    million, vader = bench.reviews(MILLION), Timing(small.seconds * MILLION / SMALL)
    ours = bench.ours("score", million, "-o", "out.jsonl")
    report(f"`score`, {MILLION:,} reviews", ours, "VADER, projected", vader)
    table = json.read_json(million)
    csv.write_csv(table, bench.scratch / "in.csv")
    parquet.write_table(table, bench.scratch / "in.parquet")
    rows = bench.rows(MILLION)
    for number in range(1000):
        bench.write(f"many/{number}.jsonl", islice(rows, MILLION // 1000))
    for name, source, target in (
        ("JSON lines to CSV", million, "out.csv"),
        ("gzip to JSON lines", bench.reviews(MILLION, ".jsonl.gz"), "out.jsonl"),
        ("CSV to CSV", "in.csv", "out.csv"),
        ("Parquet to Parquet", "in.parquet", "out.parquet"),
        ("1,000 files to JSON lines", "many", "out.jsonl"),
    ):
        report(f"the same, {name}", bench.ours("score", source, "-o", target), "VADER", vader)
    series = table["reviewText"].to_pandas()
    for name, texts in (("list", series.tolist()), ("Series", series)):
        seconds = best_time(lambda texts=texts: negbench.score(texts))
        report(f"`negbench.score({name})`, 1,000,000 reviews", Timing(seconds), "VADER", vader)


def evaluate(bench: Bench) -> None:
    """Targets: 300 rows in two seconds, and 100,000 within 1.3 times the peers' own time."""
    for size in (300, SMALL):
        reviews = bench.reviews(size)
        flags = "--keep-overlap", "--by", "negated"
        ours = bench.ours("evaluate", reviews, *flags, repeats=1 if size == SMALL else 3)
        report(f"`evaluate`, {size:,} reviews", ours, "VADER alone", bench.peer("vader", reviews))


def lengths(bench: Bench) -> None:
    short = ((text[:60], stars) for text, stars in bench.rows(MILLION))
    long = islice((row for row in bench.corpus if len(row[0]) > 2000), 10_000)
    for name, path in (
        ("1,000,000 texts of 60 characters", bench.write("short.jsonl", short)),
        ("the reviews over 2,000 characters", bench.write("long.jsonl", long)),
    ):
        report(
            f"`score`, {name}",
            bench.ours("score", path, "-o", "out.jsonl"),
            "VADER",
            bench.peer("vader", path),
        )
    words = " ".join(text for text, _ in bench.rows(20_000)).split()
    for name, texts in (("words", words), ("emoji", ["😀"] * MILLION), ("cues", ["not"] * MILLION)):
        for size in (SMALL, MILLION):
            text = " ".join(texts[:size])
            report(
                f"`negbench.score`, one text of {size:,} {name}",
                Timing(best_time(lambda text=text: negbench.score(text))),
            )


def calls(bench: Bench) -> None:
    vader = SentimentIntensityAnalyzer().polarity_scores
    reviews = [text for text, _ in bench.rows(5_000)]
    for name, texts in (("a review", reviews), ("60 characters", [text[:60] for text in reviews])):
        ours, peer, explaining = (
            Timing(best_time(lambda call=call, texts=texts: list(map(call, texts))) / len(texts))
            for call in (negbench.score, vader, negbench.explain)
        )
        report(f"`negbench.score(text)` in a loop, {name}", ours, "VADER", peer)
        report(f"`negbench.explain(text)` in a loop, {name}", explaining, "VADER", peer)
    typer = min(
        (bench.process(sys.executable, "-c", "import typer") for _ in range(5)),
        key=lambda t: t.seconds,
    )
    report("`--help`", bench.ours("--help", repeats=5), "`import typer`", typer)
    report("`explain`", bench.ours("explain", reviews[0]))


def count(bench: Bench) -> None:
    for size in (200_000, 2 * MILLION):
        reviews = bench.reviews(size)
        ours = bench.ours("count", "hii", "--data", bench.data, "--reviews", reviews)
        report(
            f"`count hii`, {size:,} reviews",
            ours,
            "regex and `Counter`",
            bench.peer("counter", reviews),
        )
        report(
            "the same, VADER's lexicon",
            bench.ours("count", "--reviews", reviews),
            "regex and `Counter`",
            bench.peer("counter", reviews),
        )


def scale(bench: Bench) -> None:
    """Needs 12 GB of disk."""
    hii = ("hii", "--data", bench.data, "--reviews")
    for size in (MILLION, 10 * MILLION):
        reviews = bench.reviews(size)
        reading = bench.peer("read", reviews)
        for name, command in (
            ("count", (*hii, reviews)),
            ("sample", (*hii, reviews)),
            ("score", (reviews, "-o", "out.jsonl")),
        ):
            report(
                f"`{name}`, {size:,} reviews",
                bench.ours(name, *command, repeats=2),
                "`json.loads` alone",
                reading,
            )


def commands(bench: Bench) -> None:
    """The rest, each with a warm cache, beside the time that spaCy takes to be imported."""
    data, cache = ("--data", bench.data), bench.new_cache()
    baseline = bench.process(sys.executable, "-c", "import spacy")
    for name, arguments in {
        "list": ("list", *data),
        "lexicon hii": ("lexicon", "hii", *data),
        "fit hii": ("fit", "hii", *data),
        "grid demo": ("grid",),
        "check demo": ("check",),
        "report": ("report", "results/demo"),
        "scopes, SFU": ("scopes", bench.data / "scopes/sfu-review"),
        "polarity jia": ("polarity", "jia", *data),
        "retrieve jia": ("retrieve", "jia", *data),
    }.items():
        report(
            f"`{name}`", bench.ours(*arguments, cache=cache, repeats=2), "`import spacy`", baseline
        )
    report("`negbench.grid()`, demo", Timing(best_time(negbench.grid)))
    for size in (20_000, 200_000):
        learning = bench.ours("lexicon", "--reviews", bench.reviews(size), repeats=1)
        report(f"`lexicon`, learning from {size:,} reviews", learning)


_IN_ORDER = grid, score, evaluate, lengths, calls, start, options, shapes, count, scale, commands
GROUPS = {group.__name__: group for group in _IN_ORDER}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default=",".join(GROUPS), help="default: %(default)s")
    given = parser.parse_args()
    if not (given.data / "reviews").is_dir():
        sys.exit(f"No reviews in {given.data}. Run `negbench fetch hii`, or set DATA.")
    print("| Job | negbench | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.data, Path(scratch))
        for name in given.only.split(","):
            GROUPS[name](bench)
