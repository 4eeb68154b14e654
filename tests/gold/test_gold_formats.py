import json

import pytest

from negbench.errors import NegbenchError
from negbench.gold.formats import starsem_text
from negbench.gold.reading import read_gold
from negbench.gold.sentences import MarkedNegation, hard_cases

STARSEM = """\
story 0 0 It it PRP * _ It _ _ It _
story 0 1 is be VBZ * _ is _ _ is _
story 0 2 neither neither CC * neither _ _ _ _ _
story 0 3 cheap cheap JJ * _ cheap _ _ _ _
story 0 4 nor nor CC * nor _ _ _ _ _
story 0 5 unsafe unsafe JJ * _ unsafe _ un safe _
story 0 6 . . . * _ _ _ _ _ _

story 1 0 Café café NN * ***

""".replace(" ", "\t")
SFU = """<?xml version="1.0" encoding="UTF-8"?>
<DOCUMENT><P><SENTENCE><W>It</W><cue ID="1" type="speculation"><W>may</W></cue>
<xcope ID="2"><ref ID="3" SRC="1"/><C><cue ID="4" type="negation"><W>not</W></cue></C>
<xcope ID="5"><ref ID="6" SRC="9 4"/><W>fit</W></xcope><W>you</W></xcope><W>or</W>
<xcope ID="7"><ref ID="8" SRC="4"/><W>last</W></xcope></SENTENCE>
<SENTENCE><cue ID="10" type="negation"><W>Do</W><W>n&#39;t</W></cue><W> </W></SENTENCE>
<SENTENCE/></P></DOCUMENT>"""
TREES = """(TOP (S (NP (DT A) (JJ no-name) (NN kettle)) (VP (VBZ boils))))
(TOP (S (NP (PRP It)) (VP (MD cannot) (VP (VB pour) (ADVP (RB well)))) (. .)))
(TOP (S (NP (PRP It)) (ADVP (RB never)) (VP (VBZ leaks))))
"""
NEGTOOL = json.dumps({"0": {"tokenized_sent": ["Ca", "n't", "fault"], "neg_scope": [[0, 2]]}})


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "gold"
    path.write_bytes(text.encode(encoding))
    (corpus,) = read_gold([path])
    return corpus.sentences


def test_starsem_keeps_affixes_and_gaps(tmp_path):
    negated, plain = read(tmp_path, STARSEM)
    assert negated.negations == (
        MarkedNegation((2, 4), frozenset({0, 1, 3, 5})),
        MarkedNegation((5,), frozenset({0, 1, 5}), ("un", "safe")),
    )
    assert (plain.words, plain.negations) == (("Café",), ())
    assert hard_cases([negated]) == dict.fromkeys(
        ["affixal cues", "multi-word cues", "discontinuous cues", "discontinuous scopes"], 1
    )


@pytest.mark.parametrize("change", [("\n\n", "\n"), ("\n", "\n\n"), ("\t", "  ")])
def test_starsem_does_not_depend_on_its_spacing(tmp_path, change):
    assert read(tmp_path, STARSEM.replace(*change)) == read(tmp_path, STARSEM)


def test_starsem_is_written_back_unchanged(tmp_path):
    assert starsem_text(read(tmp_path, STARSEM)) == STARSEM


def test_sfu_follows_references_and_ignores_speculation(tmp_path):
    first, second = read(tmp_path, SFU)
    assert first.negations == (MarkedNegation((2,), frozenset({3, 6})),)
    assert (second.words, second.negations) == (
        ("Do", "n't"),
        (MarkedNegation((0, 1), frozenset()),),
    )


def test_trees_give_the_following_siblings(tmp_path):
    assert [sentence.negations for sentence in read(tmp_path, TREES)] == [
        (),
        (MarkedNegation((1,), frozenset({2, 3})),),
        (MarkedNegation((1,), frozenset({2})),),
    ]


def test_negtool_has_scopes_without_cues(tmp_path):
    assert read(tmp_path, NEGTOOL)[0].negations == (MarkedNegation((), frozenset({0, 2})),)


@pytest.mark.parametrize("text", [SFU, TREES])
def test_other_formats_survive_being_written_as_starsem(tmp_path, text):
    sentences = read(tmp_path, text)
    again = read(tmp_path, starsem_text(sentences))
    assert [(s.words, s.negations) for s in again] == [(s.words, s.negations) for s in sentences]


@pytest.mark.parametrize("text", [STARSEM, SFU, TREES, NEGTOOL], ids=range(4))
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, text, encoding):
    saved = ("\n" + text).replace("\n", " \r\n")
    assert read(tmp_path, saved, encoding) == read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STARSEM.replace("cheap\tJJ", "JJ"), "line 4: 12 columns"),
        (STARSEM.replace("un\tsafe", "_\tsafe"), "no cue in column 11"),
        ("s 0 0 A a DT * ***\ns 0 1 B b NN * B _ _", "line 2: 10 columns"),
        (SFU.replace("</P>", ""), "not well-formed XML.*line 7"),
        (TREES[:-3], "line 3"),
        (NEGTOOL + "\n" + NEGTOOL.replace("2]]", "3]]"), "line 2"),
        ("text,rating\nfine,4\n", "does not begin like"),
        ("", "does not begin like"),
    ],
    ids=range(8),
)
def test_a_malformed_file_is_named_with_its_cause(tmp_path, text, message):
    with pytest.raises(NegbenchError, match=f"gold.*{message}"):
        read(tmp_path, text)


def test_folders_are_read_once_and_formats_kept_apart(tmp_path, caplog):
    files = {"a/1.xml": SFU, "b/1.xml": SFU, "t.txt": TREES, "README": "About", ".old/1.xml": SFU}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with caplog.at_level("INFO", "negbench"):
        sfu, trees = read_gold([tmp_path, tmp_path / "a"])
    assert sfu.domains == ["a", "a", "b", "b"]
    assert len(trees.sentences) == 3
    assert "README" in caplog.text


@pytest.mark.parametrize(
    ("pattern", "negations"),
    [("*/*train*", 984), ("*/*dev*", 173), ("*/*test*", 264), ("sfu-review", 2765)],
)
def test_the_real_corpora_lose_no_negation(data, pattern, negations):
    (corpus,) = read_gold(sorted((data / "scopes").glob(pattern)))
    assert sum(len(sentence.negations) for sentence in corpus.sentences) == negations
