"""The elbow of an error curve."""

import numpy as np
from numpy.typing import ArrayLike


def elbow(errors: ArrayLike, n_clusters: ArrayLike | None = None) -> int:
    """The number of clusters at which ``errors`` lies farthest below the chord of its curve.

    ``n_clusters`` is 1, 2, 3 and so on by default. A curve that does not bend gives its first
    number. Noise has an elbow too, so an elbow does not show that there are clusters.
    """
    y = np.asarray(errors, np.float64)
    x = np.arange(1, y.size + 1) if n_clusters is None else np.asarray(n_clusters)
    if y.ndim != 1 or len(y) < 3 or x.shape != y.shape or not np.isfinite(y).all():
        raise ValueError("An elbow needs at least 3 finite errors, one per number of clusters.")
    below_chord = 1 - (x - x.min()) / np.ptp(x) - (y - y.min()) / np.ptp(y) if np.ptp(y) else 0 * y
    return int(x[below_chord.round(12).argmax()])
