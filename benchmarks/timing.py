"""Timing and printing that the benchmarks share."""

import time
import tracemalloc

from tabulate import tabulate


def best_time(function, repeats=3):
    """Seconds for the quickest of ``repeats`` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(function):
    """The most that Python and NumPy allocate at once during the call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def show(title, rows):
    """Print dictionaries as a Markdown table."""
    print(f"\n{title}\n\n{tabulate(rows, 'keys', 'github', floatfmt='.3g')}", flush=True)
