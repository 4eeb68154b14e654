import itertools
import json

import pytest

from negbench.components import registry
from negbench.gold.formats import starsem_text
from negbench.gold.reading import read_gold
from negbench.gold.sentences import GoldSentence, MarkedNegation
from tests.support import cli, refusal

PLUGIN = """
from negbench.components.base import Scope, Scopes
from negbench.components.registry import register

@register("before")
class Before(Scope):
    n: int = 1

    def spans(self, batch, cues):
        return Scopes(cues.start, cues.start - self.n, cues.start)
"""


def run(*arguments):
    return cli("scopes", "--jobs", "1", *arguments)


def records(*arguments):
    return {(r["detector"], r["cues"]): r for r in json.loads(run(*arguments, "--json").out)}


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    """Two domains with a convention that no detector has: the scope is the subject and its verb."""
    folder = tmp_path_factory.mktemp("gold")
    for name, nouns in {"kitchen": "kettle pan knife", "garden": "hose spade fence"}.items():
        choices = itertools.product(
            nouns.split(), ["not", "hardly"], ["good", "cheap", "new", "safe"]
        )
        sentences = [
            GoldSentence(
                ("Sadly", ",", "this", noun, "is", cue, adjective, "at", "all", "."),
                (MarkedNegation((5,), frozenset({2, 3, 4})),),
            )
            for noun, cue, adjective in choices
        ]
        (folder / f"{name}.txt").write_text(starsem_text(sentences))
    return folder


@pytest.fixture(scope="module")
def weights(gold, tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "mine.npz"
    run(gold / "kitchen.txt", "--train", path)
    return path


def test_every_detector_is_measured_with_both_kinds_of_cue(gold):
    detectors = set(registry.names("scope")) - {"none"}
    assert set(records(gold)) == set(itertools.product(detectors, ["gold", "predicted"]))


def test_the_table_fits_80_columns(gold):
    output = run(gold, "--detector", "learned-reviews", "--detector", "window:2").out
    assert "negations: 48" in output and output.count("window:2") == 2
    assert max(map(len, output.splitlines())) <= 80 and "…" not in output


def test_training_learns_new_cues_and_a_new_convention(gold, weights):
    found = records(
        gold / "garden.txt", "--detector", f"learned:{weights}", "--detector", "learned"
    )
    mine = found[f"learned:{weights}", "predicted"]
    assert (mine["cue_f1"], mine["token_f1"], mine["seen_in_training"]) == (1, 1, 0)
    assert found["learned", "predicted"]["token_f1"] < 0.7


def test_training_repeats_exactly(gold, weights, tmp_path):
    run(gold / "kitchen.txt", "--train", tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == weights.read_bytes()


def test_training_sentences_are_noticed(gold, weights):
    output = " ".join(run(gold, "--detector", f"learned:{weights}").out.split())
    assert "trained on these very sentences (at least 24)" in output


def test_leave_one_out_never_sees_the_domain_it_judges(gold, weights, tmp_path):
    other = [
        GoldSentence(sentence.words, (MarkedNegation((5,), frozenset({6, 7, 8})),))
        for sentence in read_gold([gold / "garden.txt"])[0].sentences
    ]
    (tmp_path / "other.txt").write_text(starsem_text(other))
    files, name = (gold / "kitchen.txt", tmp_path / "other.txt"), f"learned:{weights}"
    assert records(*files, "--detector", name)[name, "gold"]["token_f1"] == 0.5
    held_out = records(*files, "--detector", name, "--leave-one-out")[name, "gold"]
    assert (held_out["token_f1"], held_out["leave_one_out"]) == (0, True)


def test_leave_one_out_adds_a_model_for_a_new_corpus(gold):
    found = records(gold, "--detector", "window", "--leave-one-out")
    assert list(found["retrained", "predicted"]["token_f1_by_domain"].values()) == [1, 1]


def test_a_plugin_is_measured_and_written_out(gold, tmp_path, monkeypatch):
    monkeypatch.setitem(registry._KNOWN, "scope", dict(registry._KNOWN["scope"]))
    (tmp_path / "mine.py").write_text(PLUGIN)
    plugin = "--plugin", tmp_path / "mine.py"
    found = records(gold, *plugin, "--detector", "before:3", "--write", tmp_path / "out")
    assert found["before:3", "gold"]["token_f1"] == 1
    assert found["before:3", "predicted"]["token_recall"] == 0.5
    files = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert files["before_3.gold-cues.txt"] == files["gold.txt"]
    assert files["before_3.predicted-cues.txt"].count("***") == 240
    assert "bad rows" in refusal("scopes", gold, *plugin, "--detector", "before:99")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "does not exist"),
        (". --detector windo", "Did you mean 'window'"),
        ("garden.txt --leave-one-out", "two or more"),
        ("garden.txt --train kitchen.txt", "ends in .npz"),
        (". --train w.npz --json", "measures nothing"),
        (". --write out", "folder of its own"),
    ],
)
def test_bad_requests_are_explained(gold, monkeypatch, arguments, message):
    monkeypatch.chdir(gold)
    assert message in " ".join(refusal("scopes", *arguments.split()).split())


def test_the_shipped_model_holds_its_figure_on_the_development_set(data):
    files = (data / "scopes" / "conandoyle-neg").glob("*dev*")
    found = records(*files, "--detector", "learned")
    assert found["learned", "gold"]["token_f1"] >= 0.89
    assert found["learned", "predicted"]["cue_f1"] >= 0.92
    assert found["learned", "gold"]["seen_in_training"] == 0


def test_the_shipped_review_model_knows_its_training_data(data):
    found = records(data / "scopes" / "sfu-review" / "BOOKS", "--detector", "learned-reviews")
    assert found["learned-reviews", "gold"]["seen_in_training"] > 200
    assert found["learned-reviews", "gold"]["token_f1"] >= 0.9
