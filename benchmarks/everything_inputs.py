"""The sizes and shapes on which everything is timed, and what a case is."""

import functools
import subprocess
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

sys.path.append(str(Path(__file__).parents[1] / "tests"))


class Shape(NamedTuple):
    n_rows: int = 10_000
    n_columns: int = 12
    k: int = 6
    layout: Callable = np.asarray


SHAPES = {
    "small": Shape(200),
    "usual": Shape(),
    "tenfold": Shape(100_000),
    "column": Shape(n_columns=1),
    "wide": Shape(62, 2000, 3),
    "k2": Shape(k=2),
    "k1000": Shape(4000, k=1000),
    "fortran": Shape(layout=np.asfortranarray),
    "strided": Shape(layout=lambda X: X.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2]),
    "integers": Shape(layout=lambda X: (10 * X).astype(np.int64)),
    "frame": Shape(layout=lambda X: pd.DataFrame(X).add_prefix("x")),
}
SIZES = "small", "usual", "tenfold"
# For what takes no number of clusters, or no rows.
ANY_K = tuple(shape for shape in SHAPES if shape != "k1000")


class Input(NamedTuple):
    """``X`` is for us. Peers get ``plain``, the same values as a C-ordered float64 array."""

    X: Any
    plain: np.ndarray
    truth: np.ndarray
    k: int


class Case(NamedTuple):
    """``calls(input)`` yields a step's name, our call and the peer's. ``scale`` multiplies rows."""

    calls: Callable
    shapes: Collection[str] = tuple(SHAPES)
    scale: float = 1


@functools.cache
def make_input(name, scale=1):
    n_rows, n_columns, k, layout = SHAPES[name]
    if n_rows >= Shape().n_rows:
        n_rows = int(n_rows * scale)
    X, truth = make_blobs(n_rows, n_columns, centers=k, cluster_std=3, random_state=1)
    return Input(X := layout(X), np.ascontiguousarray(X, np.float64), truth, k)


class Process:
    """A call that runs Python with ``arguments``, and keeps its peak resident ``megabytes``."""

    # Linux counts a parent's memory in its child's peak, so a small process starts the command.
    _LAUNCHER = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, "
        "stdout=s.DEVNULL); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def __init__(self, folder, *arguments):
        self.folder, self.arguments = folder, arguments

    def __call__(self):
        line = [sys.executable, "-Sc", self._LAUNCHER, sys.executable, *self.arguments]
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        self.megabytes = int(done.stdout) * 1024 / 1e6
