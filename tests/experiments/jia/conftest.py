import pytest

from tests.support import cli


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its standard output."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli(*arguments).out


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save
