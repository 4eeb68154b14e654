import json

import pytest

from negbench.errors import NegbenchError
from negbench.io.files import ReadOptions
from negbench.io.ratings import class_polarities
from negbench.io.reading import read_reviews
from negbench.io.reviews import Tally

SIZES = pytest.mark.parametrize("size", [16, 1 << 21])


def rated(ratings):
    return "text,rating\n" + "".join(f"a,{rating}\n" for rating in ratings)


@SIZES
@pytest.mark.parametrize(
    ("ratings", "scale", "message"),
    [
        ([2] * 10 + [1] * 10, None, "no rating is above 2.*--scale 1-2"),
        ([1, 2, 3], None, "--scale 1-3"),
        (["1 star", "2 stars", "3 stars"], None, "--scale 1-3"),
        ([1, 2, 3, 4] * 5, None, "--scale 1-4"),
        ([0.5, 1, 1], None, "--scale"),
        ([5] * 50 + [0, 0], None, "lines 52, 53.*--scale"),
        ([-1, 0, 1], None, "--scale"),
        ([1, 2, 3, 4, 5], "1-10", "stop at 5.*Use --scale 1-5"),
        ([1, 4, 7, 9, 10], "0-100", "stop at 10"),
        ([1, 4, 7, 9, 10], "1-5", "most ratings are above"),
    ],
)
def test_a_doubtful_scale_is_refused(save, read, size, ratings, scale, message):
    with pytest.raises(NegbenchError, match=message):
        read(save("a.csv", rated(ratings)), size=size, scale=scale)


@SIZES
@pytest.mark.parametrize(
    ("ratings", "scale", "stars"),
    [
        ([1, 2], "1-2", [1, 5]),
        ([1, 2, 3], "1-3", [1, 3, 5]),
        ([1, 2] * 20, "1-5", [1, 2] * 20),
        ([1, 5], "1-9", [1, 3]),
        ([1] * 40 + [5], None, [1] * 40 + [5]),
        (["0/10", "10/10", "0 out of 5", "0.5/5", "0/1", "1/1"], None, [1, 5, 1, 1, 1, 5]),
        (["0/10", "5/10"], "0-10", [1, 3]),
        ([0.5, 1.5, 5, "½", "3½", "★★½"], None, [1, 1.5, 5, 1, 3.5, 2.5]),
        (["★☆☆", "★★☆", "☆☆☆☆☆"], None, [1, 3, 1]),
        (["true", "False", "LABEL_1"], "0-1", [5, 1, 5]),
    ],
)
def test_no_rating_is_lost(save, read, size, ratings, scale, stars):
    assert read(save("a.csv", rated(ratings)), size=size, scale=scale).stars.tolist() == stars


def test_one_file_on_a_narrower_scale_is_named(save):
    files = [save("a.csv", rated([1, 5] * 10)), save("b.csv", rated([1, 2, 3] * 10))]
    with pytest.raises(NegbenchError, match=r"b\.csv: no rating is above 3"):
        read_reviews(files, ReadOptions(), rated=True)


def test_a_stored_tally_still_adds_up(save, read):
    tally = read(save("a.csv", rated([1, 5]))).tally
    assert Tally(**json.loads(json.dumps(vars(tally)))) + tally == tally + tally


def test_labels_that_rule_out_one_side_are_read_only_on_request(save, read):
    path = save("a.csv", rated(["not-negative", "Not positive", "positive"]))
    reviews = read(path, or_neutral=True)
    assert reviews.stars.tolist() == [4, 2, 5]
    assert reviews.take([1, 2]).or_neutral.tolist() == [True, False]
    assert read(path).tally.counts == {"an unreadable rating": 2}


@pytest.mark.parametrize(
    ("labels", "polarities"),
    [
        (["POSITIVE", "NEGATIVE"], [1, -1]),
        (["1 star", "3 stars", "2 stars"], [-1, 1, 0]),
        (["0", "-1", "1"], [0, -1, 1]),
        (["LABEL_0", "LABEL_1"], [-1, 1]),
        (["Very Negative", "Negative", "Neutral", "POS", "very positive"], [-1, -0.5, 0, 0.5, 1]),
        (["negative", "neutral", "mixed", "positive"], [-1, 0, 0, 1]),
        (["neutral", "positive"], [0, 1]),
    ],
)
def test_a_classifiers_labels_go_by_meaning(labels, polarities):
    assert class_polarities(labels).tolist() == polarities


@pytest.mark.parametrize("labels", [["LABEL_0"], ["purpose", "negotiate"], ["joy", "positive"]])
def test_classes_with_no_order_are_not_guessed_at(labels):
    assert class_polarities(labels) is None
