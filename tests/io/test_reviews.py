"""What a read gives: joined texts, each review's file and row, and the input's columns."""

import pyarrow as pa

from negbench.io.files import ReadOptions
from negbench.io.reading import read_reviews, reviews_from_table
from negbench.text.tokens import tokenise


def test_several_text_columns_are_joined_by_a_sentence_break(save, read):
    path = save("a.csv", "Title,Body\nNot,good at all\n,Fine\nOk,\n")
    reviews = read(path, rated=False, text_column=("title", "body"))
    assert reviews.text.to_pylist() == ["Not\n\ngood at all", "Fine", "Ok"]
    assert tokenise(reviews.text).review_sentences.tolist() == [0, 2, 3, 4]


def test_rows_are_numbered_across_chunks_and_count_those_left_out(save, read):
    reviews = read(save("a.csv", "text,stars\na,5\n,5\n\nb,1\nc,\nd,3\n"), size=8)
    assert reviews.row.tolist() == [1, 3, 5]
    assert reviews.take([2, 0]).row.tolist() == [5, 1]


def test_all_columns_of_all_files_are_kept(save):
    first = save("a.csv", "text,stars,id\na,5,x\nb,,y\nc,1,z\n")
    second = save("b.jsonl", '{"text": "d", "stars": 3, "shop": "s"}\n')
    reviews = read_reviews([first, second], ReadOptions(), rated=True, keep_rows=True).take([1, 2])
    assert reviews.file.to_pylist() == [str(first), str(second)]
    assert reviews.row.tolist() == [3, 1]
    assert reviews.columns.to_pylist() == [
        {"text": "c", "stars": "1", "id": "z", "shop": None},
        {"text": "d", "stars": "3", "id": None, "shop": "s"},
    ]


def test_a_table_in_memory_reads_like_a_file():
    table = pa.table({"Review": ["a", None, "b"], "stars": [5, 4, 1], "id": [7, 8, 9]})
    reviews = reviews_from_table(table, ReadOptions(), rated=True)
    assert reviews.stars.tolist() == [5, 1]
    assert reviews.columns["id"].to_pylist() == [7, 9]
    assert reviews.tally.counts == {"no text": 1}
    assert len(reviews_from_table(table[:0], ReadOptions(), rated=True)) == 0
    for kind in (pa.string_view(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())):
        other = table.set_column(0, "Review", pa.array(["a", None, "b"], kind))
        assert reviews_from_table(other, ReadOptions(), rated=True).text.to_pylist() == ["a", "b"]
