"""The tables printed by `negbench lexicon`, `count`, `fit` and `sample`."""

from itertools import pairwise

import numpy as np

from negbench.lexicon import equations
from negbench.lexicon.counts import Counts
from negbench.lexicon.equations import BIN_EDGES, Bins
from negbench.lexicon.lexicon import PUBLISHED_SHIFT, Lexicon
from negbench.lexicon.regression import Fit, GoldStandard
from negbench.report.document import Block, Row, Table
from negbench.runs.manifest import Manifest
from negbench.runtime.columns import single, to_numpy

_COMMONEST_SHOWN = 10
_KEPT_PRIOR = "Learning from these texts brought no clear gain, so the scores are unchanged."
_KEPT_WORDS = "Only the cut-offs were fitted. Words take 200 texts, with 20 of each polarity."
# A class with a smaller share of the texts, or a rank correlation under this, is pointed out.
_RARE_SHARE, _WEAK_CORRELATION = 0.03, 0.15


def lexicon_blocks(lexicon: Lexicon) -> list[Block]:
    """Return what `negbench lexicon` prints: term counts by source, and any cross-validation."""
    sources = single(lexicon.table["source"])
    origin = to_numpy(sources.indices)
    groups = {name: origin == code for code, name in enumerate(sources.dictionary.to_pylist())}
    kinds = {"words": lexicon.is_word, "phrases": ~lexicon.is_word}
    kinds |= {"positive": lexicon.scores > 0, "negative": lexicon.scores < 0, "all": origin >= 0}
    rows = [
        {"source": name} | {kind: f"{mask[members].sum():,}" for kind, mask in kinds.items()}
        for name, members in (groups | {"total": kinds["all"]}).items()
    ]
    blocks: list[Block] = [Table.of("Entries, under the first source that has them", rows)]
    if lexicon.validation:
        cells = [
            [category, system, f"{count:,}", *(f"{figure:.3f}" for figure in figures)]
            for category, system, count, *figures in lexicon.validation
        ]
        title = f"Cross-validation on held-out {lexicon.facts['held_out']}"
        headers = ["category", "system", "reviews", "Spearman", "macro-F1", "PN"]
        blocks.append(Table(title, headers, cells, labels=2))
        if lexicon.facts.get("kept_prior"):
            blocks.append(_KEPT_PRIOR)
        elif lexicon.facts.get("kept_words"):
            blocks.append(_KEPT_WORDS)
        blocks += _doubts_about_labels(lexicon)
    return blocks


def _doubts_about_labels(lexicon: Lexicon) -> list[str]:
    """Say which classes were too rare to learn, and whether the labels seem to fit no text."""
    counts = lexicon.facts.get("classes", {})
    total = sum(counts.values())
    doubts = [
        f"{count:,} of the {total:,} texts are {name}, so the result may seldom say {name}. "
        "If your other texts differ, learn from a random sample of them."
        for name, count in counts.items()
        if count < _RARE_SHARE * total
    ]
    learned = [row.spearman for row in lexicon.validation if row.system == "learned"]
    if all(correlation < _WEAK_CORRELATION for correlation in learned):
        doubts.append("The scores hardly follow the labels. Check that each is beside its text.")
    return doubts


def count_blocks(counts: Counts, entries: int, bins: Bins) -> list[Block]:
    """Return what `negbench count` prints: the commonest terms, and statistics by score bin."""
    terms, binned = [], []
    for index in np.argsort(-counts.frequency[:entries], kind="stable")[:_COMMONEST_SHOWN]:
        [term] = counts.table.slice(index, 1).to_pylist()
        row: Row = {"commonest terms": term["term"], "frequency": term["frequency"]}
        row |= {"dispersion": f"{term['dispersion']:.3f}", "after a cue": term["after_cue"]}
        terms.append(row)
    for index, (low, high) in enumerate(pairwise(BIN_EDGES)):
        row = {"scores": f"{low:+.2f} to {high:+.2f}", "entries": f"{bins.entries[index]:,}"}
        for column, (name, style) in enumerate([("frequency", ",.1f"), ("dispersion", ".3f")]):
            row[name, "mean"] = format(bins.mean[index][column], style)
            row[name, "SD"] = format(bins.deviation[index][column], style)
        binned.append(row)
    size = counts.metadata
    corpus = f"{size['reviews']:,} reviews, {size['words']:,} words, {len(size['parts'])} parts"
    title = "Sentiment bins (an empty bin copies the nearest)"
    return [Table.of(corpus, terms), Table.of(title, binned)]


def fit_blocks(gold: GoldStandard, fit: Fit) -> list[Block]:
    """Return what `negbench fit` prints: Hii's regression weights, fitted and as published.

    If the list of words to fit on was rebuilt, a first table says how many passed each filter.
    """
    filters = [{"filter": name, "words left": left} for name, left in (gold.filters or {}).items()]
    blocks: list[Block] = [Table.of("Gold standard", filters)] if filters else []
    for name, fitted, published in (
        ("Equation 1, shift", fit.shift, PUBLISHED_SHIFT),
        ("Equation 4, raw counts", fit.specificity, equations.PUBLISHED_SPECIFICITY),
        ("Equation 5, scaled counts", fit.normalised, equations.PUBLISHED_NORMALISED),
    ):
        columns = fitted.weights, fitted.standard_errors, fitted.p_values, published
        cells = [
            [term, *(f"{figure:.4g}" for figure in figures)]
            for term, *figures in zip(equations.PREDICTORS, *columns, strict=False)
        ]
        quality = f"R² {fitted.r_squared:.3f}, leave-one-out RMSE {fitted.leave_one_out_rmse:.3f}"
        title = f"{name}: {fitted.words} words, {quality}"
        blocks.append(Table(title, ["term", "weight", "std. error", "p", "paper's"], cells))
    return blocks


def sample_table(manifest: Manifest) -> Table:
    """Show the size of each test set, by class."""
    columns = ("positive", "negative", "neutral", "size")
    rows = [
        {"set": name} | {column: getattr(sizes, column) for column in columns}
        for name, sizes in manifest.test_sets.items()
    ]
    title = "Test sets (Hii's Table 7)" if manifest.compare_with_paper else "Test sets"
    return Table.of(title, rows)
