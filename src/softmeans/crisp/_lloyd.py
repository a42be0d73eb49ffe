"""Lloyd's iteration for any kind of centre: assign, update, and repeat until nothing changes."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from softmeans.crisp._spaces import AveragingSpace


class Run(NamedTuple):
    """``path`` holds the start, then the centres after each pass."""

    centers: np.ndarray
    path: list[np.ndarray]
    converged: bool

    @property
    def n_passes(self) -> int:
        return len(self.path) - 1

    def warn_if_unfinished(self) -> None:
        if not self.converged:
            warnings.warn(
                f"The centres were still moving after max_iter={self.n_passes} passes. Raise it.",
                ConvergenceWarning,
                stacklevel=3,
            )


def lloyd(space: AveragingSpace, centers: np.ndarray, max_iter: int, least_shift: float = 0) -> Run:
    """Stop when the centres recur, or when none moves by ``least_shift``.

    Centres that do not minimise the cost can cycle. The best of the cycle is then returned.
    """
    path, seen = [centers], {hash(centers.tobytes()): 0}
    while len(path) <= max_iter:
        path.append(updated := space.advanced(centers))
        first = seen.setdefault(hash(updated.tobytes()), len(path) - 1)
        if first < len(path) - 2:
            return Run(min(path[first:-1], key=space.objective), path, True)
        if first == len(path) - 2 or (
            least_shift and np.linalg.norm(updated - centers, axis=1).max() < least_shift
        ):
            return Run(updated, path, True)
        centers = updated
    return Run(centers, path, False)
