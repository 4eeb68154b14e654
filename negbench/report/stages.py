"""The tables that the stages before the grid print."""

import numpy as np

from negbench.lexicon import equations
from negbench.lexicon.counts import Counts
from negbench.lexicon.equations import BIN_EDGES, Bins
from negbench.lexicon.lexicon import PUBLISHED_SHIFT, Lexicon
from negbench.lexicon.regression import Fit, GoldStandard
from negbench.report.document import Block, Header, Table
from negbench.runs.manifest import Manifest
from negbench.runtime.columns import single, to_numpy

_COMMONEST_SHOWN = 10
_KEPT_PRIOR = "Learning from these texts brought no clear gain, so the scores are unchanged."


def lexicon_blocks(lexicon: Lexicon) -> list[Block]:
    sources = single(lexicon.table["source"])
    origin, signs = to_numpy(sources.indices), np.sign(lexicon.scores)
    kinds = [lexicon.is_word, ~lexicon.is_word, signs > 0, signs < 0, np.ones(len(lexicon), bool)]
    groups = {name: origin == code for code, name in enumerate(sources.dictionary.to_pylist())}
    cells = [
        [name, *(f"{(kind & members).sum():,}" for kind in kinds)]
        for name, members in (groups | {"total": origin >= 0}).items()
    ]
    headers = ["source", "words", "phrases", "positive", "negative", "all"]
    blocks: list[Block] = [Table("Entries, under the first source that has them", headers, cells)]
    if lexicon.validation:
        cells = [
            [category, system, f"{count:,}", *(f"{figure:.3f}" for figure in figures)]
            for category, system, count, *figures in lexicon.validation
        ]
        title = f"Cross-validation on held-out {lexicon.facts['held_out']}"
        headers = ["category", "system", "reviews", "Spearman", "macro-F1", "PN"]
        blocks.append(Table(title, headers, cells, labels=2))
        blocks += [_KEPT_PRIOR] * lexicon.facts.get("kept_prior", False)
    return blocks


def count_blocks(counts: Counts, entries: int, bins: Bins) -> list[Block]:
    commonest = np.argsort(-counts.frequency[:entries], kind="stable")[:_COMMONEST_SHOWN]
    rows = [counts.table.slice(row, 1).to_pylist()[0] for row in commonest]
    corpus = counts.metadata
    terms = Table(
        f"{corpus['reviews']:,} reviews, {corpus['words']:,} words, {len(corpus['parts'])} parts",
        ["commonest terms", "frequency", "dispersion", "after a cue"],
        [
            [r["term"], f"{r['frequency']:,}", f"{r['dispersion']:.3f}", f"{r['after_cue']:,}"]
            for r in rows
        ],
    )
    headers: list[Header] = ["scores", "entries"]
    headers += [(name, part) for name in ("frequency", "dispersion") for part in ("mean", "SD")]
    cells = [
        [
            f"{low:+.2f} to {high:+.2f}",
            f"{size:,}",
            f"{mean[0]:,.1f}",
            f"{sd[0]:,.1f}",
            f"{mean[1]:.3f}",
            f"{sd[1]:.3f}",
        ]
        for low, high, size, mean, sd in zip(
            BIN_EDGES, BIN_EDGES[1:], bins.entries, bins.mean, bins.deviation, strict=False
        )
    ]
    return [terms, Table("Sentiment bins (an empty bin copies the nearest)", headers, cells)]


def fit_blocks(gold: GoldStandard, fit: Fit) -> list[Block]:
    filters = [[name, f"{left:,}"] for name, left in (gold.filters or {}).items()]
    blocks: list[Block] = (
        [Table("Gold standard", ["filter", "words left"], filters)] if filters else []
    )
    for name, fitted, published in (
        ("Equation 1, shift", fit.shift, PUBLISHED_SHIFT),
        ("Equation 4, raw counts", fit.specificity, equations.PUBLISHED_SPECIFICITY),
        ("Equation 5, scaled counts", fit.normalised, equations.PUBLISHED_NORMALISED),
    ):
        figures = zip(
            fitted.weights, fitted.standard_errors, fitted.p_values, published, strict=True
        )
        cells = [
            [term, *(f"{x:.4g}" for x in row)]
            for term, row in zip(equations.PREDICTORS, figures, strict=False)
        ]
        title = (
            f"{name}: {fitted.words} words, R² {fitted.r_squared:.3f}, leave-one-out RMSE "
            f"{fitted.leave_one_out_rmse:.3f}"
        )
        blocks.append(Table(title, ["term", "weight", "std. error", "p", "paper's"], cells))
    return blocks


def sample_table(manifest: Manifest) -> Table:
    columns = ("positive", "negative", "neutral", "size")
    cells = [
        [name, *(f"{getattr(sizes, c):,}" for c in columns)]
        for name, sizes in manifest.test_sets.items()
    ]
    return Table(
        "Test sets" + " (Hii's Table 7)" * manifest.compare_with_paper, ["set", *columns], cells
    )
