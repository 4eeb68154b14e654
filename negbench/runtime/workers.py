"""Map a function over shards of work, on threads or on a Dask cluster.

Threads use every core because the work is in numba, Arrow and BLAS, which release the GIL.
"""

import atexit
import ctypes
import gc
import operator
import os
import platform
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from negbench.errors import NegbenchError, missing_extra

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 15
_SECONDS_WITHOUT_WORKERS = 120


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    jobs: int = field(default_factory=available_cores)
    scheduler: str | None = None

    @classmethod
    def of(cls, jobs: int | None, scheduler: str | None = None) -> "Workers":
        if jobs is not None and jobs < 1:
            raise NegbenchError(f"jobs must be at least 1, not {jobs}.")
        return cls(jobs or available_cores(), scheduler)

    @property
    def local(self) -> "Workers":
        """A `Workers` with the same number of threads on this machine, and no Dask cluster."""
        return Workers(self.jobs)

    def __reduce__(self) -> tuple[type["Workers"], tuple[int]]:
        """Unpickle as one thread, so that a task on a cluster starts no workers of its own."""
        return Workers, (1,)

    def map(self, function: Callable[[Shard], Result], shards: Iterable[Shard]) -> Iterator[Result]:
        """Yield `function(shard)` in order, reading only a few shards ahead to bound memory.

        For a cluster, `function` and the shards must pickle.
        """
        if self.scheduler:
            yield from _on_cluster(self.scheduler, function, shards)
        elif self.jobs == 1:
            yield from map(function, shards)
        else:
            pool = ThreadPoolExecutor(self.jobs)
            try:
                futures = (pool.submit(function, shard) for shard in shards)
                yield from (future.result() for future in _ahead(futures, 2 * self.jobs))
            finally:
                pool.shutdown(cancel_futures=True)


def _ahead(futures: Iterator[Any], count: int) -> Iterator[Any]:
    """Yield the futures in order, drawing `count` ahead so that the workers stay busy."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > count:
            yield pending.popleft()
    yield from pending


def _on_cluster(
    address: str, function: Callable[[Any], Any], shards: Iterable[Any]
) -> Iterator[Any]:
    """Map on a Dask cluster. Each task carries its shard, so a lost task can be rerun."""
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NegbenchError(f"No Dask scheduler answers at {address}: {error}") from None

    def result(future: Any) -> Any:
        while True:
            try:
                client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
            except TimeoutError:
                raise NegbenchError(f"The Dask cluster at {address} has no workers.") from None
            try:
                return future.result(timeout=_SECONDS_WITHOUT_WORKERS)
            except TimeoutError:
                continue

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # The function holds the lexicon: it is sent once, as a task that the others depend on.
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
        futures = (client.submit(operator.call, shared, shard, pure=False) for shard in shards)
        try:
            yield from map(result, _ahead(futures, 3 * max(2, sum(client.nthreads().values()))))
        except (distributed.KilledWorker, CancelledError) as error:
            raise NegbenchError(f"The Dask cluster at {address} lost the work: {error}") from None


_TOP_PAD, _MMAP_THRESHOLD = -2, -3


@cache
def keep_freed_memory() -> None:
    """Allocate 30 MB once, so that glibc reuses freed blocks up to that size."""
    bytes(30 << 20)


def tune_for_a_command() -> None:
    """Tune garbage collection and malloc for speed. For the command line only."""
    # Nearly all objects come from imports and live to the end: collecting them is wasted time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TOP_PAD, 64 << 20)
        mallopt(_MMAP_THRESHOLD, 32 << 20)
