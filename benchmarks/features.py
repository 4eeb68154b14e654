"""The start, and what a VADER user needs: own words, marks, sentences and columns."""

import gzip
import shutil
import sys
from pathlib import Path

import polars as pl
import pyarrow as pa
from vaderSentiment import vaderSentiment

import negbench
from benchmarks.harness import NEGBENCH, Bench, Timing, best_time, report
from negbench.vader import SentimentIntensityAnalyzer

SIZES = (20, 100_000)
WORDS = {"laggy": -0.8, "snappy": 0.6, "rip off": -0.9}


def start(bench: Bench) -> None:
    """Targets: 3 times the imports in a new process, and 15 times in the first ever."""

    def best(*command) -> Timing:
        return min((bench.process(*command) for _ in range(7)), key=lambda t: t.seconds)

    imports = "`import numpy, pyarrow`", best(sys.executable, "-c", "import numpy, pyarrow")
    one = "import negbench; negbench.score('The strap does not fit.')"
    fresh = bench.scratch / "fresh"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(negbench.__file__).parent, fresh / "negbench", ignore=ignored)
    first = bench.process(sys.executable, "-c", f"import sys; sys.path.insert(0, 'fresh'); {one}")
    report("`negbench.score(text)`, first ever", first, *imports)
    ported = (
        "from negbench.vader import SentimentIntensityAnalyzer as A; a = A(); "
        "a.lexicon['laggy'] = -3; a.polarity_scores('It is not laggy.')"
    )
    for name, command in {
        "`negbench.score(text)`, new process": (sys.executable, "-c", one),
        "`negbench.vader` with a word added, new process": (sys.executable, "-c", ported),
        "`explain`": (NEGBENCH, "explain", "The strap does not fit."),
        "`score`, 20 reviews": (NEGBENCH, "score", bench.reviews(20)),
    }.items():
        report(name, best(*command), *imports)


def options(bench: Bench) -> None:
    """Targets: `mark` within twice the time of `score`, and 30 times as fast as NLTK."""
    words = bench.scratch / "words.csv"
    words.write_text("".join(f"{word},{score}\n" for word, score in WORDS.items()))
    for size in SIZES:
        files = bench.reviews(size), "-o", "out.jsonl"
        plain, marking = bench.ours("score", *files), bench.ours("mark", *files)
        report(f"`mark`, {size:,} reviews", marking, "`score`", plain)
        report("the same", marking, "NLTK", bench.peer("nltk_marks", files[0]))
        for name, extra in (("--words", (words,)), ("--sentences", ())):
            timing = bench.ours("score", *files, name, *extra)
            report(f"`score {name}`, {size:,} reviews", timing, "`score`", plain)
        titled = bench.scratch / f"titled-{size}.parquet"
        texts = [text for text, _ in bench.rows(size)]
        pl.DataFrame({"title": [text[:30] for text in texts], "body": texts}).write_parquet(titled)
        body = "score", titled, "-o", "out.jsonl", "--text-column", "body"
        both = bench.ours(*body, "--text-column", "title")
        report(f"`score`, title and body, {size:,} reviews", both, "the body", bench.ours(*body))
    literals = bench.scratch / "literals.json.gz"
    with gzip.open(literals, "wt", 3, "utf-8") as stream:
        rows = ({"reviewText": text, "overall": stars} for text, stars in bench.rows(SIZES[-1]))
        stream.writelines(f"{row!r}\n" for row in rows)
    counting = bench.ours("count", "--reviews", literals)
    as_json = bench.ours("count", "--reviews", bench.reviews(SIZES[-1], ".jsonl.gz"))
    report(f"`count`, {SIZES[-1]:,} gzipped Python literals", counting, "gzipped JSON", as_json)


def shapes(bench: Bench) -> None:
    mine = negbench.load(words=WORDS)
    for size in SIZES[::-1]:
        texts = [text for text, _ in bench.rows(size)]
        column, series = pa.array(texts), pl.Series(texts)
        plain = Timing(best_time(lambda texts=texts: negbench.score(texts)))
        for name, (function, *arguments) in {
            "score(pyarrow)": (negbench.score, column),
            "score(polars)": (negbench.score, series),
            "score(list, with_words)": (negbench.score, texts, mine),
            "mark_negation(list)": (negbench.mark_negation, texts),
            "mark_negation(polars)": (negbench.mark_negation, series),
        }.items():
            timing = Timing(best_time(lambda f=function, given=arguments: f(*given)))
            report(f"`{name}`, {size:,} reviews", timing, "`score(list)`", plain)
    reviews = [text for text, _ in bench.rows(2_000)]
    for name, texts in (("a review", reviews), ("60 characters", [text[:60] for text in reviews])):
        ours, theirs = (
            Timing(best_time(lambda a=analyser, t=texts: [*map(a.polarity_scores, t)]) / len(texts))
            for analyser in (
                SentimentIntensityAnalyzer(),
                vaderSentiment.SentimentIntensityAnalyzer(),
            )
        )
        report(f"`polarity_scores` in a loop, {name}", ours, "VADER", theirs)
