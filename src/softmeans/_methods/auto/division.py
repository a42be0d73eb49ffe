"""One way of dividing the sample, and what can be said for it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from softmeans._methods.auto.smoothing import smooth_flags, smooth_numbers
from softmeans._methods.auto.valleys import (
    DEEP,
    LIKELY,
    Valleys,
    count_links,
    find_valleys,
    leakage,
)
from softmeans._methods.mixture.applying import output_of
from softmeans._methods.mixture.cloud import Cloud, narrowed
from softmeans._methods.mixture.components import Components

# "mixture" has a component for each cluster, and "shapes" a chain of small ones along each region
# of the terrain. "cut" is k-means' division.
Kind = Literal["mixture", "shapes", "cut"]

# What a division's labels must tell, in nats, to be worth leaking all of their links.
LEAK_COST = 3.5
# The share of what a label tells that does not count, where no deep valley parts the clusters.
_CROWDING = 0.4
# Two averages can be told apart if they differ by this many deviations, beyond their own errors.
_NOTICEABLE = 0.4
_FEW_CATEGORIES = 8
# The adjusted Rand index of two divisions that are as good as the same.
SAME = 0.9


class SmoothCloud(Cloud):
    @cached_property
    def smooth(self) -> np.ndarray:
        """The rows without the gaps that rounding and categories leave."""
        flags = smooth_flags(self.flags, self.levels, self.rng)
        # Only a few categories can leave a gap by themselves. The sum of many is smooth already.
        flags += (self.flags - flags) * max(1 - _FEW_CATEGORIES / max(len(self.levels), 1), 0)
        return narrowed(np.hstack([smooth_numbers(self.numbers, self.rng), flags]), self.rng)


@dataclass
class Division:
    """``owners`` gives each component's cluster."""

    cloud: SmoothCloud
    kind: Kind
    components: Components
    labels: np.ndarray
    owners: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        cloud: SmoothCloud,
        kind: Kind,
        components: Components,
        owners: np.ndarray | None = None,
    ) -> "Division":
        labels = output_of(cloud.rows, components, "labels", owners).astype(np.intp)
        return cls(cloud, kind, components, labels, owners)

    @property
    def k(self) -> int:
        return len(self.components.means) if self.owners is None else int(self.owners.max()) + 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.k)

    @cached_property
    def links(self) -> np.ndarray:
        return count_links(self.labels, self.cloud.neighbours, self.k)

    @cached_property
    def valleys(self) -> Valleys:
        return find_valleys(self.cloud.smooth, self.labels, self.links)

    @property
    def is_apart(self) -> bool:
        """Whether all neighbours have a deep valley between them."""
        return bool(
            self.kind != "cut" and self.valleys.depth.min() > DEEP and self.valleys.z.min() > LIKELY
        )

    @cached_property
    def worth(self) -> float:
        return worth(self.labels, self.k, self.cloud.neighbours)

    @property
    def crowding(self) -> float:
        """What it costs to have more clusters than deep valleys part, in nats."""
        return _CROWDING * math.log(self.k / (1 + np.count_nonzero(self.valleys.depth > DEEP)))

    @cached_property
    def kurtosis(self) -> float:
        """Mardia's (1970), for each dimension: 0 in normal clusters, and -1.2 in boxes."""
        points, total = self.cloud.smooth, 0.0
        for own in (points[self.labels == j] for j in np.flatnonzero(self.sizes > 1)):
            axes, lengths, _ = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)
            n, d = len(own), int(np.sum(lengths > 1e-9 * lengths[0])) or 1
            squares = n * np.square(axes[:, :d]).sum(axis=1)
            total += np.square(squares).sum() / d - n * (d + 2) * (n - 1) / (n + 1)
        return total / len(points)

    @cached_property
    def is_muddled(self) -> bool:
        """Whether most rows are in clusters that neither an average nor a valley tells apart.

        A mixture fits a long-tailed cloud with a core inside a halo, and those are no segments.
        """
        moments = self.cloud.moments(self.labels, self.k, pairs=False)
        shares = moments.counts / np.maximum(self.sizes, 1)[:, None]
        means = np.hstack([moments.means, shares])
        variances = np.hstack([moments.scatters, shares * (1 - shares)])
        errors = variances / np.maximum(self.sizes, 1)[:, None]
        differences = np.abs(means[:, None] - means) - 2 * np.sqrt(errors[:, None] + errors)
        told = (differences > _NOTICEABLE * np.sqrt((variances[:, None] + variances) / 2)).any(
            axis=2
        )
        muddled = self.sizes[told.sum(axis=1) < self.k - 1].sum()
        return bool(muddled > len(self.labels) / 2 and np.median(self.valleys.depth) < 0.3)


def worth(
    labels: np.ndarray, k: int, neighbours: np.ndarray, rows: np.ndarray | None = None
) -> float:
    """What a label tells about its row, less how often the row's neighbours have another.

    ``rows`` flags those that count.
    """
    weights = None if rows is None else np.broadcast_to(rows[:, None], neighbours.shape)
    links = count_links(labels, neighbours, k, weights)
    return entropy(np.bincount(labels, rows)) - LEAK_COST * leakage(links)


def entropy(sizes: np.ndarray) -> float:
    shares = sizes[sizes > 0] / sizes.sum()
    return float(-shares @ np.log(shares))


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index of two labellings that count from 0."""
    width = second.max() + 1
    table = np.bincount(first * width + second, minlength=(first.max() + 1) * width)
    table = table.reshape(-1, width).astype(np.float64)
    both, rows, columns = (np.sum(n * (n - 1)) for n in (table, table.sum(1), table.sum(0)))
    chance = rows * columns / max(len(first) * (len(first) - 1), 1)
    room = (rows + columns) / 2 - chance
    return float((both - chance) / room) if room else 1.0
