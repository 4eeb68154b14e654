from itertools import product

import pytest
from negbench.cli.tables import print_grid
from negbench.stats.rows import figure

from negbench.cli.console import console
from negbench.stats.evaluation import evaluate
from negbench.stats.predictions import ModelName
from tests.stats.synthetic import CELLS, make_manifest, make_predictions, make_run


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setattr(console(), "_width", 80)

    def run(predictions, **changes):
        evaluations = [evaluate(p, seed=1, resamples=50) for p in predictions]
        print_grid(make_manifest(predictions, **changes), evaluations)
        return capsys.readouterr().out, evaluations

    return run


def test_the_papers_25_cells_are_marked_and_compared(printed):
    text, _ = printed(make_run(80)[:1], notice="A demonstration.")
    assert text[text.index("PN (partial") : text.index("* One of")].count("*") == 25
    assert "(.6287)" in text
    assert "80 reviews of the 300 asked for" in text
    assert "A demonstration." in text
    assert text.splitlines()[-1].startswith("Signature: config:trial|")


def test_a_large_grid_loses_no_figure_at_80_columns(printed):
    names = product(("window:2", "jia"), ("invert", "x" * 70), ("flat", "structure", "sum", "max"))
    text, evaluations = printed(
        make_run(80, [ModelName(*name) for name in names]), compare_with_paper=False
    )
    assert max(map(len, text.splitlines()[:-1])) <= 80
    assert "…" not in text
    assert "Table 9)" not in text
    pn_tables = text[text.index("PN (partial") : text.index("* One of")].replace("*", "").split()
    wanted = sorted(figure(row["pn"]) for e in evaluations for row in e.rows)
    assert sorted(word for word in pn_tables if word[-3:].isdigit()) == wanted


def test_an_empty_set_is_reported_and_names_stay_text(printed):
    run = [make_predictions("easy", 40, cells=CELLS[:1]), make_predictions("hard", 0)]
    text, _ = printed(run, name="[red]\x1b[2J")
    assert "The set is empty" in text
    assert "config:[red]\\x1b[2J" in text
