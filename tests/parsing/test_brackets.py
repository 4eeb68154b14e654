import pytest

from negbench.errors import NegbenchError
from negbench.parsing.brackets import parse_brackets, read_brackets


def spans(bank):
    trees = bank.trees
    labels = [trees.labels.names[code] for code in trees.labels.codes]
    return list(zip(labels, trees.start.tolist(), trees.end.tolist(), strict=True))


def test_penn_treebank_trees_lose_wrappers_traces_and_function_tags():
    bank = parse_brackets(
        "( (S (NP-SBJ (-NONE- *))\n (VP (VB Go) (-LRB- -LRB-) (ADVP-TMP (RB now)))))\n"
        "(TOP (NP (CD 1\\/2))) (TOP (UH Oh) (. !))"
    )
    assert bank.sentences() == [["Go", "(", "now"], ["1/2"], ["Oh", "!"]]
    assert bank.tags == ["VB", "-LRB-", "RB", "CD", "UH", "."]
    assert spans(bank) == [("S", 0, 3), ("VP", 0, 3), ("ADVP", 2, 3), ("NP", 3, 4), ("TOP", 4, 6)]
    assert bank.trees.parent.tolist() == [-1, 0, 1, -1, -1]
    assert bank.trees.token_parent.tolist() == [1, 1, 2, 3, 4, 4]


def test_sentiment_trees_keep_every_label():
    bank = parse_brackets("(1 (2 not) (3 (2 2\xa01\\/2) (4 stars)))\n(4 superb)")
    assert bank.sentences() == [["not", "2\xa01/2", "stars"], ["superb"]]
    assert bank.tags == ["2", "2", "4", "4"]
    assert spans(bank) == [("1", 0, 3), ("3", 1, 3), ("4", 3, 4)]


def test_no_trees():
    assert parse_brackets("\n").sentences() == []


@pytest.mark.parametrize(
    ("second", "cause"),
    [("(S (NN a)", "never closed"), ("(S (NN a)))", "never opened"), ("(NP a b)", "no tag")],
)
def test_a_malformed_tree_names_its_line(second, cause, tmp_path):
    path = tmp_path / "trees.txt"
    path.write_text(f"(S (NN a))\n{second}\n(S (NN a))\n")
    with pytest.raises(NegbenchError, match=f"trees.txt, line 2: .*{cause}"):
        read_brackets(path)


def test_a_file_saved_on_windows_reads_alike(tmp_path):
    path = tmp_path / "trees.txt"
    path.write_bytes("\ufeff(S\r\n (NN café))\r\n".encode())
    assert read_brackets(path).sentences() == [["café"]]
    path.write_bytes("(S (NN café))".encode("utf-16"))
    assert read_brackets(path).sentences() == [["café"]]
    with pytest.raises(NegbenchError, match="absent"):
        read_brackets(tmp_path / "absent")
