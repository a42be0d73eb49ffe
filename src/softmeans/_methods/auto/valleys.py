"""Whether the rows thin out between neighbouring clusters, as they do between real groups.

Cut a single cloud anywhere, and its density at the cut is at least that at one of the two halves'
centres. So no normal, uniform or skewed cloud has a valley, however well a mixture fits it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from softmeans._methods.mixture.cloud import FEWEST_ROWS

# Rows are counted in windows that reach this share of the way from the valley to the nearer middle.
_WINDOW = 0.55
_ROWS_TO_SPARE = 40
# Two depths, and standard errors.
SHALLOW, DEEP, LIKELY = 0.15, 0.55, 2


class Valleys(NamedTuple):
    """One entry for each of the ``pairs`` of neighbours that link all clusters into a tree.

    ``depth`` is 1 where no row lies between the two, 0 where the density is flat, and negative
    where it peaks. ``z`` is the same difference in standard errors.
    """

    pairs: np.ndarray
    depth: np.ndarray
    z: np.ndarray

    def weakest(self, count: int) -> float:
        """The evidence of so many of the weakest pairs together (Stouffer's method)."""
        return float(np.sort(self.z)[:count].sum() / math.sqrt(count))


def count_links(
    labels: np.ndarray, neighbours: np.ndarray, k: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each two clusters, how often a row of one has a neighbour in the other."""
    pairs = (labels[:, None] * k + labels[neighbours]).ravel()
    links = np.bincount(pairs, None if weights is None else weights.ravel(), k * k).reshape(k, k)
    return links + links.T


def leakage(links: np.ndarray, doubt: float | np.ndarray = 0) -> float:
    """The clusters' mean share of links that leave them: the normalised cut (Shi and Malik 2000).

    ``doubt`` is a number of further links that each is taken to lose, which a tiny one cannot bear.
    """
    totals = links.sum(axis=1) + doubt
    return float(np.mean(1 - links.diagonal() / np.maximum(totals, 1e-9)))


def find_valleys(
    points: np.ndarray, labels: np.ndarray, links: np.ndarray, most: int | None = None
) -> Valleys:
    """For clusters that all have rows. ``most`` pairs, evenly chosen, stand for all."""
    members = [points[labels == j] for j in range(len(links))]
    centers, sizes = np.array([own.mean(axis=0) for own in members]), np.bincount(labels)
    squares = ((centers[:, None] - centers) ** 2).sum(axis=2)
    # The most closely linked come first, and then the nearest.
    closeness = links / np.minimum(sizes, sizes[:, None]) - 1e-6 * squares / (squares.max() or 1)
    pairs = np.array(list(_spanning_tree(closeness)))
    pairs = pairs[:: math.ceil(len(pairs) / (most or len(pairs)))]
    depth, z = np.transpose([_valley(members[a], members[b]) for a, b in pairs])
    return Valleys(pairs, depth, z)


def _spanning_tree(closeness: np.ndarray) -> Iterator[tuple[int, int]]:
    inside = np.arange(len(closeness)) == 0
    while not inside.all():
        open_pairs = np.where(inside[:, None] & ~inside, closeness, -np.inf)
        a, b = divmod(int(open_pairs.argmax()), len(inside))
        inside[b] = True
        yield a, b


def _valley(left: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """Compare the density between two clusters with that at the thinner one's middle."""
    if min(len(left), len(right)) < FEWEST_ROWS:
        return -1, 0
    positions, in_line = _along_discriminant(left, right)
    sides = np.split(positions, [len(left)])
    start, end = np.median(sides[0]), np.median(sides[1])
    if end <= start:
        return -1, 0
    # The valley lies nearer to the narrower and the smaller cluster.
    spreads = np.array([side.std() for side in sides]) / (end - start) + 1e-9
    variance = spreads**2 @ [len(left), len(right)] / len(positions)
    middle = np.clip(
        spreads[0] / spreads.sum() + variance * np.log(len(left) / len(right)), 0.3, 0.7
    )
    if min(len(left), len(right)) > _ROWS_TO_SPARE:
        positions = positions[in_line]
    offsets = (positions - start) / (end - start) - [[0], [1], [middle]]
    weights = np.maximum(1 - np.square(offsets / (_WINDOW * min(middle, 1 - middle))), 0)
    density, noise = weights.sum(axis=1), np.square(weights).sum(axis=1)
    peak = density[:2].argmin()
    if not (drop := density[peak] - density[2]):
        return 0, 0
    return drop / max(density[peak], density[2]), drop / np.sqrt(noise[peak] + noise[2])


def _along_discriminant(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place on the line that parts the clusters best, and whether it is near that line.

    With many columns some line parts any two sets of rows. So each row is placed by a ridge
    regression on all the others. In few dimensions a cluster narrows toward its border, which
    would pass for a valley but for leaving out the rows far from the line.
    """
    X = np.vstack([left, right])
    X -= X.mean(axis=0)
    (n, d), side = X.shape, np.repeat([0.0, 1.0], [len(left), len(right)])
    side -= side.mean()
    within = (left.var(axis=0) * len(left) + right.var(axis=0) * len(right)) / n
    ridge = 2 * (d - 1) * (within + 0.1 * within.mean() * (d > 3)) + 1e-9 * (X * X).sum() + 1e-200
    weighted = X @ np.linalg.inv(X.T @ X + np.diag(ridge))
    leverage, fitted = np.einsum("nd,nd->n", weighted, X) + 1 / n, weighted @ (side @ X)
    aside = leverage - fitted**2 / (fitted @ fitted or 1)
    in_line = aside <= np.quantile(aside, 1 - 0.7 / d) if d > 1 else np.ones(n, bool)
    return side - (side - fitted) / np.maximum(1 - leverage, 1e-3), in_line
