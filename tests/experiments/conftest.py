import pandas as pd
import pytest

from negbench.runtime.files import bundled_folder


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """The demo's reviews, also saved as mine.csv."""
    monkeypatch.chdir(tmp_path)
    files = sorted((bundled_folder("corpora") / "demo").glob("*.jsonl"))
    parts = (pd.read_json(path, lines=True) for path in files)
    reviews = pd.concat(parts, ignore_index=True).assign(id=lambda f: f.index + 1000)
    reviews.to_csv("mine.csv", index=False)
    return reviews
