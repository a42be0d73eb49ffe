"""A thread pool that lives for one fit, with results in a fixed order."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, Self, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS threads spin after a call, taking cores from the pass, and can change the last bits."""
    return _controller().limit(limits=1, user_api="blas")


def one_library_thread() -> AbstractContextManager[Any]:
    """The same for OpenMP as well, on which scikit-learn's loops run."""
    return _controller().limit(limits=1)


def thread_count() -> int:
    """The cores that affinity, container quotas, OMP_NUM_THREADS and threadpoolctl allow."""
    limits = [pool["num_threads"] for pool in _controller().select(user_api="openmp").info()]
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if requested.isdigit() and int(requested) > 0:
        limits.append(int(requested))
    return int(min([joblib.cpu_count(), *limits]))


class Workers:
    """Runs GIL-free tasks on the calling thread and on helpers that start when first needed.

    Unlike Numba's ``prange``, this survives a fork, nests inside other pools, and lets the
    calling thread see Ctrl-C after every task.
    """

    def __init__(self, n_threads: int | None = None) -> None:
        self._n_threads = n_threads
        self._pool: ThreadPoolExecutor | None = None
        self._scratch: dict[int, tuple[Any, Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Rows that travel to another process leave their threads behind."""
        return Workers, (1,)

    def scratch(self, make: Callable[..., Result], *arguments: Any) -> Result:
        """``make(*arguments)``, which this thread keeps until it asks for something else."""
        thread = threading.get_ident()
        key, value = self._scratch.get(thread, (None, None))
        if key != (make, arguments):
            value = make(*arguments)
            self._scratch[thread] = (make, arguments), value
        return value

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Yield ``task(item)`` in order, whichever thread computed it."""
        if len(items) > 1 and self._n_threads is None:
            self._n_threads = thread_count()
        n_threads = self._n_threads or 1
        if n_threads == 1 or len(items) < 2:
            yield from map(task, items)
            return

        waiting = deque(range(len(items)))
        results: dict[int, Result] = {}

        def run_next() -> bool:
            try:
                index = waiting.popleft()
            except IndexError:
                return False
            results[index] = task(items[index])
            return True

        def help_out() -> None:
            while run_next():
                pass

        self._pool = self._pool or ThreadPoolExecutor(n_threads - 1, "softmeans")
        helpers = [self._pool.submit(help_out) for _ in range(min(n_threads, len(items)) - 1)]
        delivered = 0
        try:
            while run_next():
                while delivered in results:
                    yield results.pop(delivered)
                    delivered += 1
        finally:
            waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        for index in range(delivered, len(items)):
            yield results.pop(index)
