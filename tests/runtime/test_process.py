"""What only a real process shows: signals, and the encoding of its pipes."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import cli

NEGBENCH = [sys.executable, "-m", "negbench"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_leaves_nothing(tmp_path, number):
    command = [*NEGBENCH, "score", "--format", "text", "-j1", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"It is not good\n" * 400_000)
        process.stdin.flush()
        while not list(tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert not list(tmp_path.iterdir())


def test_a_pipe_in_a_windows_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = subprocess.check_output([*NEGBENCH, "explain", "Not worth it, café 😀"], env=environment)
    assert r"Not worth it, café \U0001f600" in out.decode("cp1252")


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("NEGBENCH_CACHE", str(tmp_path / "file" / "cache"))
    done = cli("sample", "demo")
    assert done.out and done.err.count("Running uncached") == 1
