import pytest

from negbench.errors import NegbenchError
from negbench.io.download import download

CONTENT = bytes(range(100))


@pytest.fixture
def target(server, tmp_path):
    server.files["/file"] = CONTENT
    return tmp_path / "file"


def test_cut_connections_resume_through_a_redirect(server, target):
    server.mishaps = [None, "cut"] * 4
    download(f"{server.url}/moved/file", target)
    assert target.read_bytes() == CONTENT
    asked = [span for path, span in server.requests if path == "/file"]
    assert asked == [None, "bytes=10-", "bytes=20-", "bytes=30-", "bytes=40-"]
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("mishaps", [[503, 429], ["cut", "no ranges"], ["cut", 416]])
def test_setbacks_are_overcome(server, target, mishaps):
    server.mishaps = mishaps
    download(f"{server.url}/file", target)
    assert target.read_bytes() == CONTENT


@pytest.mark.parametrize("content", [CONTENT, CONTENT[::-1]], ids=["same", "changed"])
def test_a_later_run_resumes_unless_the_file_has_changed(server, target, content):
    server.mishaps = ["cut", 500, 500]
    with pytest.raises(NegbenchError, match="500"):
        download(f"{server.url}/file", target)
    assert not target.exists()
    server.files["/file"] = content
    download(f"{server.url}/file", target)
    assert server.requests[-1] == ("/file", "bytes=10-")
    assert target.read_bytes() == content


@pytest.mark.parametrize(
    ("path", "mishaps", "message"),
    [("/gone", [], "404"), ("/file", ["page"], "a web page"), ("/loop/file", [], "redirects")],
)
def test_lasting_failures(server, target, path, mishaps, message):
    server.mishaps = mishaps
    with pytest.raises(NegbenchError, match=message):
        download(server.url + path, target)
    assert not target.exists()
