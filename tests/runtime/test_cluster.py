"""A real Dask cluster on loopback, with worker processes of its own."""

import functools
import os
import signal

import pytest

from negbench.api import load
from negbench.errors import NegbenchError
from negbench.experiments import stages
from negbench.experiments.grid import run_grid
from negbench.experiments.test_sets import corpus_files
from negbench.io import reading
from negbench.io.files import ReadOptions
from negbench.io.writing import Output
from negbench.lexicon import counting
from negbench.runs.workspace import Workspace
from negbench.runtime import workers
from negbench.runtime.workers import Workers
from negbench.scoring import files
from negbench.stats.records import Score
from negbench.text import sampling

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


@pytest.fixture
def one_worker_dies(cluster, monkeypatch):
    """Small chunks, and a worker that is killed while some of them are under way."""
    victims = [next(iter(cluster.workers.values())).pid]

    def chunks(*arguments, **options):
        for number, chunk in enumerate(
            reading.read_chunks(*arguments, **options | {"chunk_bytes": 4000})
        ):
            if number == 10 and victims:
                os.kill(victims.pop(), signal.SIGKILL)
            yield chunk

    for module in (files, counting, sampling):
        monkeypatch.setattr(module, "read_chunks", chunks)
    yield
    assert not victims


def both(cluster, monkeypatch, tmp_path, compute):
    results = []
    for scheduler in (cluster.scheduler_address, None):
        monkeypatch.setenv("NEGBENCH_CACHE", str(tmp_path / f"cache-{len(results)}"))
        results.append(compute(Workspace.open("demo", workers=Workers(scheduler=scheduler))))
    return results


@pytest.mark.usefixtures("one_worker_dies")
def test_count_and_score_equal_the_local_ones(cluster, monkeypatch, tmp_path):
    def compute(study):
        study = study.with_flags(counts={"parts": "category"})
        output = Output.choose(tmp_path / "scored.csv")
        score = functools.partial(files.score_texts, load())
        files.annotate_files(
            score, corpus_files(study), ReadOptions(), output, study.workers, title=""
        )
        return stages.count(
            study, corpus_files(study), study.reading
        ).digest, output.path.read_bytes()

    remote, local = both(cluster, monkeypatch, tmp_path, compute)
    assert remote == local


@pytest.mark.usefixtures("one_worker_dies")
def test_sampling_and_parsing_equal_the_local_ones(cluster, monkeypatch, tmp_path):
    remote, local = both(cluster, monkeypatch, tmp_path, lambda study: run_grid(study).frame(Score))
    assert remote.equals(local)


def test_a_workers_error_reaches_the_user(cluster):
    with pytest.raises(NegbenchError, match="at least 1"):
        list(Workers(1, cluster.scheduler_address).map(functools.partial(Workers.of), [0]))


def test_a_scheduler_that_is_gone_is_named(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_TO_CONNECT", 0.2)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as stopped:
        address = stopped.scheduler_address
    with pytest.raises(NegbenchError, match="No Dask scheduler answers"):
        list(Workers(1, address).map(abs, [1]))
