"""The progress bar of a fit, on standard error."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def fit_progress(title: str, max_iter: int) -> Iterator[Callable[[int, float], None]]:
    """Yield a callback for the driver. The bar shows how far the shift has fallen toward tol."""
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("pass {task.fields[passes]}"),
        progress.TimeElapsedColumn(),
    )
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1, passes=0)
        first = done = 0.0

        def report(n_passes: int, excess: float) -> None:
            nonlocal first, done
            # The shift falls geometrically, so its logarithm is a fair measure of the way left.
            left = math.log(min(max(excess, 1), 1e300))
            if n_passes == 1:
                first, done = left, 0
            done = max(done, n_passes / max_iter, 1 - left / first if first else 1)
            bar.update(task, completed=min(done, 0.99), passes=n_passes)

        yield report
        bar.update(task, completed=1)
