import os
import subprocess
import sys

import pytest

KERNELS = """
from limits import LIMIT, doubled
from negbench.runtime.kernels import kernel

@kernel
def answer(number):
    return doubled(number) + LIMIT
"""
LIMITS = """
from negbench.runtime.kernels import inlined

LIMIT = {limit}

@inlined
def doubled(number):
    return {factor} * number
"""
RUN = """
import numba.core.event, kernels
with numba.core.event.install_recorder("numba:compile") as compiles:
    print(kernels.answer(1), "compiled" if compiles.buffer else "loaded")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(limit=10, factor=2, **environment):
        (tmp_path / "limits.py").write_text(LIMITS.format(limit=limit, factor=factor))
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
        command = [sys.executable, "-B", "-c", RUN]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    return run


def test_the_cache_is_used_but_never_stale_or_in_the_way(run, tmp_path):
    assert [run(), run()] == ["12 compiled", "12 loaded"]
    assert [run(limit=20), run(factor=3)] == ["22 compiled", "13 compiled"]
    (index,) = tmp_path.glob("__pycache__/*.nbi")
    index.write_bytes(b"")
    assert [run(), run()] == ["12 compiled", "12 loaded"]


def test_a_kernel_runs_where_no_folder_can_be_written(run, tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.write_text("A file, since the superuser can write to any folder.")
    assert run(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "12 compiled"
