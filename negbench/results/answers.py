"""Per-review predictions as Parquet: a row per review, two columns per model, and no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from negbench.errors import NegbenchError
from negbench.runtime.arrays import Floats, Ints, Keys
from negbench.runtime.columns import from_numpy, from_strings
from negbench.stats.measures import Classes, score_classes
from negbench.stats.predictions import Predictions

_SCORE, _CLASS = "score:", "class:"


@dataclass(frozen=True)
class Answers:
    """What each model said of each review of one test set."""

    review_keys: Keys
    stars: Floats
    classes: dict[str, Classes]
    """By the model's name as text."""

    @classmethod
    def of(cls, predictions: Predictions) -> "Answers":
        """In the stored order, by review key."""
        order = _stored_order(predictions)
        classes = {
            str(m.name): score_classes(m.scores[order], m.cutoffs) for m in predictions.models
        }
        return cls(predictions.review_keys[order], predictions.stars[order], classes)


def predictions_parquet(predictions: Sequence[Predictions]) -> bytes:
    tables = [_table(test_set) for test_set in predictions if len(test_set.stars)]
    table = pa.concat_tables(tables, promote_options="default") if tables else pa.table({})
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"negbench": "1"}), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def read_answers(path: Path) -> dict[str, Answers]:
    try:
        table = pq.ParquetFile(path, pre_buffer=False).read(use_threads=False)
        columns = {name: table[name].to_numpy() for name in table.column_names}
        answers = {}
        for test_set in dict.fromkeys(columns["test_set"]) if columns else ():
            rows = columns["test_set"] == test_set
            classes = {
                name.removeprefix(_CLASS): column[rows]
                for name, column in columns.items()
                if name.startswith(_CLASS)
            }
            answers[test_set] = Answers(columns["review"][rows], columns["stars"][rows], classes)
    except (pa.ArrowException, KeyError):
        raise NegbenchError(
            f"{path} is damaged. Write the results again with `negbench grid`."
        ) from None
    return answers


def _stored_order(predictions: Predictions) -> Ints:
    return np.lexsort((predictions.stars, predictions.review_keys))


def _table(predictions: Predictions) -> pa.Table:
    order = _stored_order(predictions)
    columns = {
        "test_set": from_strings([predictions.test_set] * len(order)),
        "review": from_numpy(predictions.review_keys[order]),
        "stars": from_numpy(predictions.stars[order].astype(np.float64)),
    }
    for model in predictions.models:
        scores = model.scores[order]
        # Four decimals keep the file small; the class is taken before rounding.
        columns[f"{_SCORE}{model.name}"] = from_numpy(scores.astype(np.float64).round(4) + 0.0)
        columns[f"{_CLASS}{model.name}"] = from_numpy(score_classes(scores, model.cutoffs))
    return pa.Table.from_arrays(list(columns.values()), names=list(columns))
