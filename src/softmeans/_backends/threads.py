"""A thread pool that lives for one fit, with results in a fixed order."""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# While we hold BLAS to one thread, the limit that the caller had set.
_callers_limit: ContextVar[int | None] = ContextVar("callers_limit", default=None)


def _pools() -> ThreadpoolController:
    return _find_pools("sklearn" in sys.modules, "scipy.linalg" in sys.modules)


@functools.cache
def _find_pools(*loaded: bool) -> ThreadpoolController:
    """The search takes a millisecond, so it is repeated only when a library has brought a pool."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads spin after a call, taking cores from the pass, and can change the last bits."""
    token = _callers_limit.set(_pool_limit())
    try:
        with _pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _callers_limit.reset(token)


def thread_count() -> int:
    """The cores that affinity, container quotas, OMP_NUM_THREADS and threadpoolctl allow."""
    limits = [_pool_limit()]
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if requested.isdigit() and int(requested) > 0:
        limits.append(int(requested))
    # A quota can hardly matter to two threads, and joblib, which reads it, is slow to load.
    return min(limits) if min(limits) <= 2 else min(_usable_cores(), *limits)


def _pool_limit() -> int:
    """threadpoolctl limits only loaded libraries, and without scikit-learn BLAS is the only one."""
    pools = _pools().lib_controllers
    if openmp := [pool.num_threads for pool in pools if pool.user_api == "openmp"]:
        return min(openmp)
    return _callers_limit.get() or min((pool.num_threads for pool in pools), default=sys.maxsize)


@functools.cache
def _usable_cores() -> int:
    import joblib

    return joblib.cpu_count()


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
