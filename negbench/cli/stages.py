"""The stages before the grid: `lexicon`, `count`, `fit` and `sample`.

Each saves before it prints, so that `| head` cannot cost the file.
"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from negbench.cli.console import console, printable
from negbench.cli.shared import open_study, supplies
from negbench.errors import NegbenchError

if TYPE_CHECKING:
    from negbench.study.study import Study

log = logging.getLogger(__name__)

_COMMONEST_SHOWN = 10


def _output(help: str, metavar: str = "FILE") -> typer.models.OptionInfo:
    return typer.Option("--out", "-o", metavar=metavar, help=help)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(header, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(f"{c:,}" if isinstance(c, int) else printable(str(c)) for c in row))
    console().print(printable(title), style="bold")
    console().print(table)
    console().print()


def print_test_sets(summary: dict[str, dict[str, int]]) -> None:
    def note(sizes: dict[str, int]) -> str:
        short = f"short of {sizes['requested']:,}" if sizes["size"] < sizes["requested"] else ""
        return short if sizes["size"] else "empty"

    columns = ("positive", "negative", "neutral", "size")
    rows = ([name, *(sizes[c] for c in columns), note(sizes)] for name, sizes in summary.items())
    print_table("Test sets (Table 7)", ["set", *columns, ""], rows)


@supplies("study", open_study)
def lexicon_command(
    study: "Study",
    out: Annotated[Path | None, _output("Write the entries. A .parquet file opens whole.")] = None,
) -> None:
    """Compile the sentiment lexicon, or learn one from the rated --reviews."""
    import numpy as np

    from negbench.runtime.columns import single, to_numpy
    from negbench.study.outputs import save_lexicon

    lexicon = study.learn_from_named_reviews() if study.reviews else study.lexicon
    if out:
        log.info("Wrote %s.", save_lexicon(study, lexicon, out))
    elif study.reviews:
        log.info("To keep it, add -o FILE.parquet; `negbench score --lexicon FILE` then uses it.")
    sources = single(lexicon.table["source"])
    origin, signs = to_numpy(sources.indices), np.sign(lexicon.scores)
    kinds = [lexicon.is_word, ~lexicon.is_word, signs > 0, signs < 0, np.ones(len(lexicon), bool)]
    groups = {name: origin == code for code, name in enumerate(sources.dictionary.to_pylist())}
    print_table(
        "Entries, under the first source that has them",
        ["source", "words", "phrases", "positive", "negative", "all"],
        (
            [name, *(int((kind & members).sum()) for kind in kinds)]
            for name, members in (groups | {"total": origin >= 0}).items()
        ),
    )
    if validation := lexicon.facts.get("validation"):
        print_table(
            f"Cross-validation on held-out {lexicon.facts['held_out']}",
            ["category", "reviews", "Spearman", "macro-F1", "PN"],
            (
                [name, row["reviews"], *(f"{row[m]:.3f}" for m in ("spearman", "macro_f1", "pn"))]
                for name, row in validation.items()
            ),
        )


@supplies("study", open_study)
def count_command(
    study: "Study",
    out: Annotated[Path | None, _output("Write term, frequency, dispersion and more.")] = None,
    parts: Annotated[
        str | None,
        typer.Option(metavar="N|category|file", help="The corpus parts, in place of the config's."),
    ] = None,
) -> None:
    """Count each entry's frequency and Gries dispersion."""
    import numpy as np

    from negbench.lexicon.equations import BIN_EDGES
    from negbench.study.outputs import save_counts

    if parts is not None:
        if parts not in ("category", "file") and not (parts.isdecimal() and int(parts) > 1):
            raise NegbenchError(f"--parts is a number from 2, 'category' or 'file', not '{parts}'.")
        study.override("counts", parts=int(parts) if parts.isdecimal() else parts)
    counts = study.count(study.named_reviews, study.reading)
    bins, facts = study.bins(counts), counts.facts
    if out:
        log.info("Wrote %s.", save_counts(study, counts, out))
    commonest = np.argsort(-counts.frequency[: len(study.lexicon)], kind="stable")
    rows = [counts.table.slice(row, 1).to_pylist()[0] for row in commonest[:_COMMONEST_SHOWN]]
    print_table(
        f"{facts['reviews']:,} reviews, {facts['words']:,} words, {len(facts['parts'])} parts",
        ["commonest terms", "frequency", "dispersion", "after a cue"],
        ([r["term"], r["frequency"], f"{r['dispersion']:.3f}", r["after_cue"]] for r in rows),
    )
    print_table(
        "Sentiment bins: mean and standard deviation (an empty bin copies the nearest)",
        ["scores", "entries", "frequency", "SD", "dispersion", "SD"],
        (
            [
                f"{low:+.2f} to {high:+.2f}",
                size,
                *(f"{x:,.1f}" for x in (mean[0], sd[0])),
                f"{mean[1]:.3f}",
                f"{sd[1]:.3f}",
            ]
            for low, high, size, mean, sd in zip(
                BIN_EDGES,
                BIN_EDGES[1:],
                bins.entries.tolist(),
                bins.mean,
                bins.deviation,
                strict=False,
            )
        ),
    )


@supplies("study", open_study)
def fit_command(
    study: "Study", out: Annotated[Path | None, _output("Write the weights as JSON.")] = None
) -> None:
    """Fit equations 1, 4 and 5 to the gold standard."""
    from negbench.lexicon import equations
    from negbench.lexicon.lexicon import PUBLISHED_SHIFT
    from negbench.study.outputs import save_fit

    if study.reviews:
        study.counts = study.count(study.named_reviews, study.reading)
    study.override("fit", stored=None)
    if out:
        log.info("Wrote %s.", save_fit(study, out))
    if study.gold.filters:
        print_table("Gold standard", ["filter", "words left"], study.gold.filters.items())
    for title, fitted, published in (
        ("Equation 1, shift", study.fit.shift, PUBLISHED_SHIFT),
        ("Equation 4, raw counts", study.fit.specificity, equations.PUBLISHED_SPECIFICITY),
        ("Equation 5, scaled counts", study.fit.normalised, equations.PUBLISHED_NORMALISED),
    ):
        figures = zip(
            fitted.weights, fitted.standard_errors, fitted.p_values, published, strict=True
        )
        print_table(
            f"{title}: {fitted.words} words, R² {fitted.r_squared:.3f}, "
            f"leave-one-out RMSE {fitted.leave_one_out_rmse:.3f}",
            ["term", "weight", "standard error", "p", "paper's"],
            (
                [name, *(f"{x:.4g}" for x in row)]
                for name, row in zip(equations.PREDICTORS, figures, strict=False)
            ),
        )


@supplies("study", open_study)
def sample_command(
    study: "Study",
    out: Annotated[Path | None, _output("Write each set there as JSON lines.", "DIR")] = None,
) -> None:
    """Draw the easy and hard test sets."""
    from negbench.study.experiment import describe_test_sets
    from negbench.study.outputs import save_test_sets

    summary = describe_test_sets(study)
    if out:
        log.info("Wrote %s.", save_test_sets(study, out))
    print_test_sets(summary)
