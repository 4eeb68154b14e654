import csv
from pathlib import Path

import numpy as np
import pytest

from negbench.components import registry
from negbench.components.aggregators import MIXED, NEGATIVE, POLARITIES, POSITIVE
from negbench.components.batch import Batch
from negbench.components.registry import create
from negbench.errors import NegbenchError
from negbench.experiments.jia import classifiers
from negbench.experiments.jia.classifiers import FEATURES, unit_features
from negbench.experiments.jia.methods import jia_resources
from negbench.experiments.jia.sentences import LabelledSentences, read_barnes, read_treebank
from negbench.runs.workspace import Workspace
from negbench.text.tokens import tokenise
from tests.support import refusal

QUICK = 'extends = "jia-demo"\n[polarity]\nscopes = ["none"]\n'
# The whole is positive, "is n't good" negative, and "good" positive.
TREE = (
    "(4 (2 (2 (2 -LRB-) (2 Café-style)) (2 -RRB-)) (3 (2 (2 It) (0 (2 (2 is) (1 n't)) (3 good)))"
    " (3 (2 (2 ,) (2 but)) (4 (2 I) (4 (4 love) (2 it))))))\n"
)


def rows_of(path):
    with Path(path).open(newline="") as file:
        return {(r["test_set"], r["scope"], r["classifier"]): r for r in csv.DictReader(file)}


def batch_of(sentences):
    return Batch(sentences.tokens, jia_resources(Workspace.open("jia-demo")))


def features_of(text, scope="jia"):
    sentences = LabelledSentences(tokenise([text]), np.zeros(1, np.int8))
    batch = batch_of(sentences)
    batch.parse(np.ones(1, dtype=bool))
    found = unit_features(batch, sentences.whole(), {scope: create("scope", scope)})[scope]
    return {name: POLARITIES[code] for name, code in zip(FEATURES, found[0], strict=True) if code}


def test_the_gold_label_is_that_of_the_smallest_phrase_over_cue_and_scope(write):
    sentences = read_treebank(write("trees.txt", "(3 (2 Très) (3 good))\n" + TREE))
    units = sentences.candidate_scopes(batch_of(sentences))
    assert sentences.labels.tolist() == [1]
    assert sentences.tokens.original(units.start[0], units.end[0]) == "good"
    assert units.label.tolist() == [-1]


def test_a_treebank_of_syntax_is_refused(write):
    with pytest.raises(NegbenchError, match="labels are 0 to 4"):
        read_treebank(write("trees.txt", "(S (NP (PRP I)) (VP (VBD ran)))"))


def test_barnes_layout(write):
    good = (
        "0\tsst\t1\t0\tIt is n't good .\tpositive::negated\r\n1\tmpqa\t2\t3\tGood .\tpositive\r\n"
    )
    sentences = read_barnes(write("barnes.txt", good))
    assert sentences.labels.tolist() == [-1]
    assert sentences.note.startswith("1 of these 1 ")
    with pytest.raises(NegbenchError, match="line 3"):
        read_barnes(write("barnes.txt", good + "2\tsst\n"))


def test_barnes_has_88_negated_sentences(data):
    assert read_barnes(data / "sentences/barnes2019/annotated.txt").note.startswith(
        "39 of these 88"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The ugly dog happily loves the horrible food.",
            {"SI": "negative", "MI": "positive", "PI": "positive", "OI": "negative"},
        ),
        (
            "I left because the ugly dog happily loves the horrible food.",
            {"SD": "negative", "MD": "positive", "PD": "positive", "OD": "negative"},
        ),
        ("It is not good.", {"PI": "negative"}),
        ("It is good and ugly.", {"PI": "mixed"}),
        ("It rained and the ugly dog slept.", {"SI": "negative"}),
    ],
)
def test_the_eight_features(text, expected):
    assert features_of(text) == expected


def test_a_scope_without_cues_of_its_own_takes_the_papers():
    assert features_of("It is hardly good.", "window") == {"PI": "negative"}


def test_sm_is_the_union_of_the_features():
    rows = np.array([[0, 0], [POSITIVE, 0], [NEGATIVE, NEGATIVE], [POSITIVE, NEGATIVE], [MIXED, 0]])
    said = [POLARITIES[code] for code in classifiers.simple_combination(rows)]
    assert said == ["neutral", "positive", "negative", "mixed", "mixed"]


def test_the_tree_learns_a_rule_and_prunes_noise():
    random = np.random.default_rng(0)
    values = np.zeros((600, 8), dtype=np.int8)
    values[:, :2] = random.integers(0, 4, (600, 2))
    truth = np.where(values[:, 1] == POSITIVE, 1, -1).astype(np.int8)
    tree = classifiers.fit_tree(values, np.where(np.arange(600) % 20, truth, -truth))
    assert (classifiers.predict(tree, values) == truth).all()
    lines = [line.partition(" (")[0] for line in classifiers.tree_text(tree).splitlines()]
    assert lines == ["PI is positive: positive", "PI is not positive: negative"]


def test_the_demo_needs_no_data_and_repeats(run):
    printed = run("polarity", "--tree")
    assert all(part in printed for part in ("SCT+DT", ".884", "PI is", "Pilot", "model-written"))
    rows = rows_of("results/jia-demo/polarity.csv")
    assert float(rows["demo", "jia", "SM"]["accuracy"]) > float(
        rows["demo", "none", "SM"]["accuracy"]
    )
    assert "reproduced" in run("polarity", "demo", "--check", "--jobs", "1")


def test_check_finds_a_changed_figure(run, write):
    run("polarity", write("quick.toml", QUICK))
    stored = Path("results/quick/polarity.csv")
    accuracy = rows_of(stored)["demo", "jia", "SM"]["accuracy"]
    stored.write_text(stored.read_text().replace(accuracy, "0.1", 1))
    assert "has drifted" in refusal("polarity", "quick.toml", "--check")


def test_own_sentences_and_how_mixed_is_scored(run, write):
    rows = [
        "Not good.,negative",
        "Not bad.,negative",
        "Not good and not bad.,neutral",
        "Not bad at all.,positive",
        "Lovely.,positive",
    ]
    mine = write("mine.csv", "\n".join(["sentence,label", *rows]))
    printed = run("polarity", write("quick.toml", QUICK), "--reviews", mine)
    (folder,) = Path("results").glob("quick-mine-*")
    row = rows_of(folder / "polarity.csv")["yours", "jia", "SM"]
    assert (row["n"], row["accuracy"], row["strict"]) == ("4", "0.75", "0.5")
    assert "1 of 5 rows" in " ".join(printed.split())
    assert "model-written" not in printed


def test_the_tree_is_trained_on_the_training_trees_alone(run, write):
    write("train.txt", TREE.replace("(0 ", "(4 ") * 4)
    write("test.txt", TREE)
    sets = 'train = "train.txt"\ntest_sets = { a = { file = "test.txt", format = "treebank" } }'
    run("polarity", write("quick.toml", QUICK + sets))
    rows = rows_of("results/quick/polarity.csv")
    assert (rows["a", "jia", "SM"]["accuracy"], rows["a", "jia", "DT"]["accuracy"]) == (
        "1.0",
        "0.0",
    )
    assert ("a", "constant", "positive") in rows


def test_a_users_file_is_never_overwritten(run, write):
    mine = write("polarity.csv", "text,label\nNot good.,negative\n")
    assert "was not written by" in refusal(
        "polarity", write("quick.toml", QUICK), "--reviews", mine, "--out", "."
    )
    assert mine.read_text() == "text,label\nNot good.,negative\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hii"], "config for `negbench grid`"),
        (["jia"], "negbench fetch sst"),
        (["typo.toml"], "line 3: Unknown scope 'sc44'"),
        (["--reviews", "plain.csv"], "none with both a label and a negation term"),
    ],
)
def test_bad_input(run, write, arguments, message):
    write("typo.toml", QUICK.replace("none", "sc44"))
    write("plain.csv", "text,label\nGood.,positive\n")
    assert message in refusal("polarity", *arguments)


def test_a_plugins_scope_is_compared(run, write, monkeypatch):
    monkeypatch.setitem(registry._KNOWN, "scope", dict(registry._KNOWN["scope"]))
    plugin = write(
        "mine.py",
        "import negbench\n"
        "@negbench.register('rest')\n"
        "class Rest(negbench.Scope):\n"
        "    def spans(self, batch, cues):\n"
        "        ends = batch.tokens.sentence_end(cues.start)\n"
        "        return negbench.Scopes(cues.start, cues.end, ends)\n",
    )
    config = write("quick.toml", QUICK.replace("none", "rest"))
    assert "rest+SM" in run("polarity", config, "--plugin", plugin)


def test_another_column_is_another_study_and_check_serves_both(run, write):
    mine = write("mine.csv", "text,title,label\nNot good.,Not bad.,negative\n")
    quick = write("quick.toml", QUICK)
    run("polarity", quick, "--reviews", mine)
    run("polarity", quick, "--reviews", mine, "--text-column", "title")
    folders = list(Path("results").iterdir())
    accuracies = {rows_of(f / "polarity.csv")["yours", "jia", "SM"]["accuracy"] for f in folders}
    assert accuracies == {"0.0", "1.0"}
    assert all("rows agree" in run("check", folder) for folder in folders)


def test_a_rule_file_is_an_input(run, write):
    quick = write("quick.toml", QUICK.replace("none", "clause:rules.toml"))
    signatures = set()
    for cue in ("sans", "lacking"):
        write("rules.toml", f'cues = ["{cue}"]')
        signatures.add(run("polarity", quick).splitlines()[-1])
    assert len(signatures) == 2
