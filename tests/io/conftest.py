import pytest

from negbench.io.files import ReadOptions
from negbench.io.reading import read_chunks
from negbench.io.reviews import Reviews


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def read():
    def read(path, *, rated=True, size=1 << 21, **options):
        chunks = read_chunks([path], ReadOptions(**options), rated=rated, chunk_bytes=size)
        reviews = Reviews.concat([chunk.load() for chunk in chunks])
        reviews.tally.check_scale()
        return reviews

    return read
