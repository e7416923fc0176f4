"""The one seam that spreads work: over local threads, local processes, or a Ray cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Self, TypeVar

from graphshop.runtime.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_WORKERS = 1024


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Use in a `with` block. A task must depend on its item alone: a cluster runs it again if its worker dies.

    Threads suit compiled kernels. `processes` suits tasks that hold the interpreter or PyTorch's global generator.
    """

    def __init__(self, count: int | None = None, *, cluster: str | None = None, processes: bool = False) -> None:
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"The number of workers must be from 1 to {MAX_WORKERS}, not {count}.")
        self._pool: Executor | None = None
        self._cluster = None
        if cluster is not None:
            from graphshop.runtime.cluster import Cluster

            self._cluster = Cluster(cluster)
        self.count: int = count or (self._cluster.cores if self._cluster else available_cores())
        if self.count > 1 and cluster is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self.count, spawn) if processes else ThreadPoolExecutor(self.count)

    def map(self, task: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Each item's outcome, in the order of the items."""
        if self._cluster:
            return self._cluster.map(task, items)
        return self._pool.map(task, items) if self._pool else map(task, items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._cluster:
            self._cluster.leave()
