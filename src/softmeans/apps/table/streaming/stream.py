"""An input's pieces, and where the work on them is done. This loads no estimator."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from softmeans._extras import require
from softmeans.io.tables.formats import source_name
from softmeans.io.tables.pieces import Piece, find_pieces

# A table of this many cells takes about 1 GB to cluster whole.
STREAMED_CELLS = 20_000_000
_CONNECT_SECONDS = 10


class Stream(NamedTuple):
    name: str
    pieces: list[Piece]
    n_rows: int
    n_columns: int
    client: Any

    def map(self, task: Callable[[Piece], Any]) -> Iterator[Any]:
        """Yield ``task(piece)`` in order. A cluster works only a little ahead of the reader."""
        if self.client is None:
            yield from map(task, self.pieces)
            return
        ahead, running = 2 * max(sum(self.client.nthreads().values()), 1), deque[Any]()
        for piece in self.pieces:
            running.append(self.client.submit(task, piece, pure=False))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def stream_for(source: Any, client: Any) -> Stream | None:
    """None if ``source`` is best read whole, or can only be."""
    found = find_pieces(source)
    if not found or found.n_rows * found.n_columns <= (0 if client else STREAMED_CELLS):
        return None
    return Stream(source_name(source), *found, client)


@contextmanager
def connected(scheduler: str | None) -> Iterator[Any]:
    """Yield a client of the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield None
        return
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(scheduler.strip() or "?", timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {scheduler!r}. Give the address that it printed, such "
            "as tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError as error:
            raise ValueError(f"The Dask scheduler at {scheduler} has no workers.") from error
        yield client
