import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import negbench
from negbench.components.aggregators import POLARITIES
from negbench.experiments.jia import collection, trec
from negbench.experiments.jia.collection import read_hu_liu
from negbench.experiments.jia.opinions import Documents, Opinions, Queries
from negbench.text.tokens import tokenise
from tests.support import refusal

PAGES = {
    "D1": "<p>The battery is good.</p><script>battery bad bad bad</script>",
    "D2": "<h1>Good</h1>The battery is\nNot good",
    "D3": "The battery is good. The batteries are bad.",
    "D4": "The battery is not bad. Such a good battery &amp; case.",
    "D5": "The screen is good. I have a battery.",
}
CONFIG = """experiment = "jia"
[retrieval]
scopes = ["none"]
documents = "documents.gz"
topics = "topics.txt"
qrels = "qrels.txt"
train = "train.csv"
"""


@pytest.fixture
def blog(write, tmp_path):
    """A collection in the layout of Blogs06, and its config."""
    documents = "".join(
        f"<DOC>\n<DOCNO>{name}</DOCNO>\n<DOCHDR>\nServer: bad battery\n</DOCHDR>\n{page}\n</DOC>\n"
        for name, page in PAGES.items()
    )
    (tmp_path / "documents.gz").write_bytes(gzip.compress(documents.encode()))
    write("topics.txt", trec.topics_text({"1": "battery", "2": "screen", "3": "charger"}))
    write("qrels.txt", "1 0 D1 4\n1 0 D2 2\n1 0 D3 3\n1 0 D4 4\n2 0 D5 4\n3 0 D1 4\n")
    kinds = [("good", 5), ("not bad", 5), ("bad", 1), ("not good", 1)]
    rows = [f"Item {number} is {words}.,{stars}" for words, stars in kinds for number in range(5)]
    write("train.csv", "\n".join(["text,rating", *rows]))
    return write("blog.toml", CONFIG)


def ranking(name, topic="1"):
    return trec.ranked(trec.read_run(Path(f"results/blog/runs/{name}.run"))[topic])


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_trec_collection_from_documents_to_rankings(run, blog):
    run("retrieve", blog)
    assert ranking("jia.positive") == ["D4", "D1"]
    assert ranking("jia.negative") == ["D2"]
    maps = {
        (r["scope"], r["ranking"]): float(r["map"]) for r in rows_of("results/blog/retrieval.csv")
    }
    # Nothing is found for "charger", which still counts.
    assert maps["jia", "positive"] == pytest.approx(2 / 3)
    assert maps["jia", "negative"] == 1 > maps["none", "negative"]


def test_a_given_run_takes_the_place_of_bm25(run, blog, write):
    write("first.run", "1 Q0 D1 1 9.5 x\n1 Q0 D2 2 7 x\n1 Q0 D4 3 1 x\n2 Q0 D1 1 1 x\n")
    run("retrieve", write("blog.toml", CONFIG + 'run = "first.run"\ndepth = 2'))
    assert ranking("jia.positive") == ["D1"]
    assert ranking("jia.positive", "2") == ["NONE"]


def test_the_rankings_do_not_depend_on_the_shards(run, blog, monkeypatch):
    run("retrieve", blog)
    whole = {path: path.read_bytes() for path in Path("results/blog/runs").iterdir()}
    monkeypatch.setattr(collection, "_SHARD_CHARACTERS", 1)
    run("retrieve", blog)
    assert {path: path.read_bytes() for path in whole} == whole


def test_the_demos_map_is_trec_evals_on_the_written_files(run):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    assert ".1642" in run("retrieve")
    folder = Path("results/jia-demo")
    for row in rows_of(folder / "retrieval.csv"):
        judgements = (folder / f"runs/{row['ranking']}.qrels").read_text().splitlines()
        lines = (folder / f"runs/{row['scope']}.{row['ranking']}.run").read_text().splitlines()
        qrels = pytrec_eval.parse_qrel(judgements)
        by_topic = pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(
            pytrec_eval.parse_run(lines)
        )
        assert float(row["map"]) == pytest.approx(np.mean([m["map"] for m in by_topic.values()]))
        assert float(row["map"]) == pytest.approx(map_in_line_order(lines, qrels))
    assert "reproduced" in run("retrieve", "demo", "--check")


def map_in_line_order(lines, qrels):
    total = 0
    for topic, relevant in qrels.items():
        documents = [line.split()[2] for line in lines if line.split()[0] == topic]
        ranks = [rank for rank, name in enumerate(documents, 1) if name in relevant]
        total += sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(relevant)
    return total / len(qrels)


def test_a_document_needs_a_proportion_to_be_positive_or_negative():
    positive, negative = np.array([[3.0, 2, 1, 0]]), np.array([[1.0, 1, 3, 0]])
    codes = Opinions(["a"], positive, negative, [[]]).polarity(2)[0]
    assert [POLARITIES[code] for code in codes] == ["positive", "mixed", "negative", "neutral"]


def test_sentences_about_a_query_have_all_its_words_within_the_window():
    tokens = tokenise(["Batteries die. Life goes on. So it goes.", "Its battery's life. Fine."])
    queries = Queries(["the battery", "battery life", "?"])
    assert [s.tolist() for s in queries.sentences_about(tokens, 0)] == [[0, 3], [3], []]
    assert [s.tolist() for s in queries.sentences_about(tokens, 1)] == [
        [0, 1, 3, 4],
        [0, 1, 3, 4],
        [],
    ]


def test_bm25_is_the_librarys_on_the_whole_vocabulary():
    import bm25s

    texts = ["lid lid pot", "a pot with a red lid and more", "pan", ""]
    whole = bm25s.BM25()
    whole.index([text.split() for text in texts], show_progress=False)
    (scores,) = Queries(["red lid"]).bm25([Documents("ab", texts[:2]), Documents("cd", texts[2:])])
    assert scores == pytest.approx(dict(zip("ab", whole.get_scores(["red", "lid"]), strict=False)))


def test_hu_and_lius_features_become_topics(write):
    reviews = (
        "* header\n[t]one\nbattery[+2][u], lid[-1]##Text.\n[t]\nBatteries{-3]##Text.\n"
        "[t]three\nbattery life[+1]##Text.\nbattery[-1}##More.\n"
    )
    found = read_hu_liu([write("my phone.txt", reviews), write("run-on.txt", "lid[+1]##A.")], 2)
    assert found.topics == {"1": "battery"}
    assert found.qrels == {"1": {"my_phone-1": 4, "my_phone-2": 2, "my_phone-3": 3}}
    assert "run-on.txt" in found.note


def test_the_real_topics_and_judgements(data):
    topics = trec.read_topics([data / "retrieval/trec-blog/06.topics.851-900.txt"])
    assert list(topics) == [str(number) for number in range(851, 901)]
    assert all(0 < len(title) < 60 for title in topics.values())
    assert set(trec.read_qrels([data / "retrieval/trec-blog/qrels.february"])) <= set(topics)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("qrels.txt", "1 0 D1 4\n1 0 D2 high\n", "qrels.txt, line 2"),
        ("qrels.txt", "1 0 D1 1\n", "No topic has a document judged"),
        ("topics.txt", "\n<top>\n<num> 1\n</top>", "line 2: this topic needs"),
        ("topics.txt", "battery", "no TREC topic"),
        ("documents.gz", "<DOC><DOCNO>D1</DOCNO>cut", "cut short"),
        ("documents.gz", "<DOC>battery</DOC>", "needs a <DOCNO>"),
        ("documents.gz", "<DOC><DOCNO>D1</DOCNO>Other things.</DOC>", "belong together"),
        ("documents.gz", "", "belong together"),
        ("train.csv", "text,rating\ngood,5\n", "positive and negative"),
    ],
)
def test_bad_files(run, blog, write, name, content, message):
    write(name, content)
    assert message in refusal("retrieve", blog)


MINE = """text
The battery is great.
Great screen but the battery is terrible.
The batteries are awful. Worst battery ever. \x1b[2J battery
=The battery is excellent but the screen is terrible and the case is awful.
A terrible case.
"""


def test_a_users_question(run, write):
    printed = run(
        "retrieve", "--reviews", write("mine.csv", MINE), "--query", "Battery", "--out", "o"
    )
    assert "4 (2 negative, 0 mixed, 0 neutral, 2 positive)" in printed
    assert printed.index("review 3") < printed.index("review 2") < printed.index("Most positive")
    assert "\x1b" not in printed
    rows = rows_of("o/mentions.csv")
    assert [row["polarity"] for row in rows] == ["negative"] * 2 + ["positive"] * 2
    assert not any(row["sentences"].startswith("=") for row in rows)


def test_a_question_with_no_answer_and_one_with_no_word(run, write):
    mine = write("mine.csv", MINE)
    assert "'zip': 0 " in run("retrieve", "--reviews", mine, "--query", "zip", "--out", "a.csv")
    assert "holds no word" in refusal("retrieve", "--reviews", mine, "--query", "?")
    assert "use --query" in refusal("retrieve", "--reviews", mine)


def test_mentions_keep_the_inputs_columns(run, write):
    frame = pd.DataFrame({"id": [7, 8, 9], "text": [*MINE.splitlines()[1:3], "A case."]})
    found = negbench.retrieve(frame, "battery")
    assert found[["id", "polarity"]].to_numpy().tolist() == [[8, "negative"], [7, "positive"]]
    frame.to_csv("mine.csv", index=False)
    run("retrieve", "--reviews", "mine.csv", "--query", "battery", "--out", "found.csv")
    assert [(r["id"], r["text"]) for r in rows_of("found.csv")] == [
        ("8", frame.text[1]),
        ("7", frame.text[0]),
    ]
