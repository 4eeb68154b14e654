"""Unusable rows are counted; malformed and ambiguous input is refused with its place and remedy."""

import gzip

import pytest

from negbench.errors import NegbenchError
from negbench.io import delimited, reading, streams
from negbench.io import streams as lines

REFUSED = [
    ("a.csv", 'text,stars\n"two\nlines",5\nGood, cheap,4\n', r"a\.csv, line 4: 3 cell"),
    ("a.csv", "Title\n\ntext,stars\nok,5\ncut short\n", "line 5: 1 cell"),
    ("a.csv", 'text,stars\nok,5\n"open,4\nnext,3\n', "line 3: a quoted cell is not closed"),
    ("a.csv", 'text,stars\n"open,4\nnext,3\n"x y",2\n', "line 2: a quoted cell is not closed"),
    ("a.csv", 'text,stars\n"say \\"hi\\" now",4\n', 'line 2.*inside it as ""'),
    ("a.jsonl", '{"text": "a", "stars": 1}\n' * 300 + '\n{"text": "b', "line 302: not valid JSON"),
    ("a.jsonl", '{"text": "a", "stars": 1}\n' * 300 + "null\n", "line 301: expected an object"),
    ("a.json", '\n[\n{"text": "a"},\n{"text" "b"}]', "line 4: not valid JSON"),
    ("a.json", '{"text": {"0": "a"}, "stars": {"0": 1}}', "holds lists or objects"),
    ("a.csv", "text,review,stars\na,b,1\n", "'text' or 'review'. Choose with --text-column"),
    ("a.csv", "text,score,stars\na,1,1\n", "--rating-column"),
    ("a.csv", "text,text,stars\na,b,1\n", "Rename one"),
    ("a.csv", "kind,words\nreview,Good\nreview,Bad\n", "no text column.*'kind', 'words'"),
    ("a.csv", "text,id\na,1\n", "no rating column.*--rating-column"),
    ("a.csv", "text,label\na,1\nb,2\n", "line 2.*--scale"),
    ("a.csv", "text,stars\na,0\nb,4\nc,2\nd,1\n", "line 2.*--scale"),
    ("a.csv", "text,stars\na,80\nb,5\nc,100\n", "lines 2, 4.*--scale"),
    ("a.csv", "text,stars\n" + "a,5\n" * 500 + "b,9\n", "line 502.*'9'.*--scale 1-10"),
    ("a.csv", "", "is empty"),
    ("a.csv", b"\x89PNG" + bytes(range(256)) * 4, "neither text nor"),
    ("a.csv.gz", gzip.compress(b"text,stars\n" + b"a,5\n" * 500)[:-9], "damaged or cut short"),
    ("a.parquet", b"PAR1 and no more", "damaged or cut short"),
    ("a.xlsx", b"PK\x03\x04 and no more", "damaged or cut short"),
]


@pytest.mark.parametrize("size", [64, 1 << 21])
@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=range(len(REFUSED)))
def test_refusals(save, read, name, content, message, size):
    with pytest.raises(NegbenchError, match=message):
        read(save(name, content), size=size)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text_column": "txet"}, "Did you mean 'text'"),
        ({"scale": "ten"}, "not a range"),
        ({"encoding": "utf-9"}, "Unknown encoding"),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"format": "cvs"}, "Unknown --format"),
    ],
)
def test_wrong_flags(save, read, options, message):
    with pytest.raises(NegbenchError, match=message):
        read(save("a.csv", "text,stars\ncafé,1\n"), **options)


def test_flags_settle_the_columns_and_the_scale(save, read):
    path = save("a.csv", "Export\ntext,Meinung,Note,Art\nx,gut,10,a\ny,so so,5.5,b\nz,nein,11,c\n")
    reviews = read(
        path, text_column="meinung", rating_column="Note", category_column="Art", scale="1-10"
    )
    assert reviews.text.to_pylist() == ["gut", "so so"]
    assert reviews.stars.tolist() == [5, 3]
    assert reviews.category.to_pylist() == ["a", "b"]
    assert reviews.tally.counts == {"a rating outside the scale": 1}


def test_spellings_of_ratings(save, read):
    spelled = {
        "4,0": 4, " 4.0 out of 5 stars": 4, "2/5": 2, "10/10": 5, "1 star": 1, "Five Stars": 5,
        "★★★☆☆": 3, "Positive": 5, "NEUTRAL": 3, "neg": 1, "4.5": 4.5,
    }  # fmt: skip
    path = save("a.csv", "text;rating\n" + "".join(f"a;{text}\n" for text in spelled))
    assert read(path).stars.tolist() == list(spelled.values())


@pytest.mark.parametrize("size", [8, 1 << 21])
def test_unusable_rows_are_counted_by_cause_with_their_lines(save, read, caplog, size):
    rows = ['"two\nlines",5', "", "a,", " ,4", "b,soon", "c,N/A", "d,5", "e,0"]
    reviews = read(save("a.csv", "\n".join(["text,stars", *rows])), size=size, scale="1-5")
    assert reviews.text.to_pylist() == ["two\nlines", "d"]
    lines = {cause: [place[2] for place in at] for cause, at in reviews.tally.places.items()}
    assert lines == {
        "no rating": [5, 8],
        "no text": [6],
        "an unreadable rating": [7],
        "a rating outside the scale": [10],
    }
    reviews.tally.report()
    assert "Left out 2 rows with no rating" in caplog.text
    assert "a.csv, lines 5, 8." in caplog.text


def test_a_rare_zero_among_five_stars_is_a_bad_row(save, read):
    reviews = read(save("a.csv", "text,stars\n" + "a,5\n" * 9 + "b,0\n"))
    assert (len(reviews), reviews.tally.total) == (9, 1)


def test_an_unrated_read_never_looks_at_ratings(save, read):
    reviews = read(save("a.csv", "text,stars,score\na,9,1\n,x,2\n"), rated=False)
    assert reviews.text.to_pylist() == ["a", ""]


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        ("REVIEW_BYTES", "a.csv", b"text\nok\n" + b"a" * 400_000, "line 3: the review is over"),
        ("ROW_BYTES", "a.csv", b'text,id\nok,1\n"' + b"a\n" * 400_000, "line 3: the row is over"),
        ("WHOLE_FILE_BYTES", "a.json", b"[\n" + b'{"text": "a"},\n' * 40_000, "read whole"),
        ("DECOMPRESSED_BYTES", "a.txt.gz", gzip.compress(b"a\n" * 900_000), "unpacks to over"),
    ],
    ids=["review", "row", "whole", "unpacked"],
)
def test_limits(save, read, monkeypatch, limit, name, content, message):
    for module in (delimited, lines, reading, streams):
        monkeypatch.setattr(module, limit, 300_000, raising=False)
    with pytest.raises(NegbenchError, match=message):
        read(save(name, content), rated=False, size=50_000)
