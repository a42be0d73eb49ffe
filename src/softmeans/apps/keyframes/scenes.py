"""The two stages: clustering proposes key frames, and those that repeat another are removed."""

import heapq
import math
from itertools import compress
from typing import NamedTuple

import numpy as np

from softmeans.apps.keyframes.descriptors import Space
from softmeans.apps.keyframes.shots import lasting

# Nearer frames are the same picture, give or take noise.
_SAME_PICTURE = 0.01
# Medoids this close are tied, and the earliest wins.
_ROUNDING = 1e-5
# A candidate is compared through frames from all along it, but not from its ends, which may
# hold what is left of a transition.
_WITNESS_PLACES = np.linspace(0.1, 0.9, 7)


class Scene(NamedTuple):
    """Rows of the samples, in time order, and the one that stands for them."""

    key: int
    rows: np.ndarray


class Clustering(NamedTuple):
    """Average linkage over samples that stand for ``weights`` frames each."""

    space: Space
    weights: np.ndarray
    # A larger group is clustered through this many of its samples, spread evenly.
    max_points: int

    def propose(self, shots: list[np.ndarray], threshold: float, least: int) -> list[Scene]:
        """The largest cluster of each shot, and its others of at least ``least`` frames."""
        candidates: list[Scene] = []
        for rows in shots:
            clusters = self._divide(rows, height=threshold)
            parts = [cluster.rows for cluster in clusters]
            candidates += compress(clusters, lasting(parts, self.weights, least))
        return candidates

    def resize(self, scenes: list[Scene], count: int) -> list[Scene]:
        """Join the nearest scenes, or divide the most varied, until there are ``count``."""
        return self._join(scenes, count) if count < len(scenes) else self._split(scenes, count)

    def _join(self, scenes: list[Scene], count: int) -> list[Scene]:
        keys = np.array([scene.key for scene in scenes])
        lengths = np.array([self.weights[scene.rows].sum() for scene in scenes])
        distances = self.space.distances(keys, keys)
        labels = _average_linkage(distances, count=count)
        groups = [np.flatnonzero(labels == label) for label in range(count)]
        return [
            _joined(keys[_medoid(distances, group, lengths)], [scenes[i] for i in group])
            for group in groups
        ]

    def _split(self, scenes: list[Scene], count: int) -> list[Scene]:
        def ranked(scene: Scene) -> tuple[float, int, Scene]:
            distances = self.space.distances(np.array([scene.key]), scene.rows)[0]
            varied = distances * (distances > _SAME_PICTURE)
            return -varied @ self.weights[scene.rows], scene.key, scene

        queue = sorted(map(ranked, scenes))
        while 0 < len(queue) < count and queue[0][0] < 0:
            *_, scene = heapq.heappop(queue)
            for half in self._divide(scene.rows, count=2):
                heapq.heappush(queue, ranked(half))
        return [scene for *_, scene in queue]

    def _divide(self, rows: np.ndarray, count: int = 0, height: float = -1) -> list[Scene]:
        if len(rows) == 1:
            return [Scene(int(rows[0]), rows)]
        stride = math.ceil(len(rows) / self.max_points)
        points = rows[::stride]
        weights = np.add.reduceat(self.weights[rows], np.arange(0, len(rows), stride))
        distances = self.space.distances(points, points)
        labels = _average_linkage(distances, count, height)
        row_labels = labels.repeat(stride)[: len(rows)]
        return [
            Scene(
                int(points[_medoid(distances, np.flatnonzero(labels == label), weights)]),
                rows[row_labels == label],
            )
            for label in np.unique(labels)
        ]


def witnesses(scene: Scene) -> np.ndarray:
    """The rows through which a candidate is compared with the others."""
    return np.union1d(scene.rows[(_WITNESS_PLACES * len(scene.rows)).astype(int)], [scene.key])


def remove_redundant(
    candidates: list[Scene], space: Space, weights: np.ndarray, threshold: float
) -> list[Scene]:
    """From the longest candidate down, join each to a kept one that it repeats, or keep it."""
    kept: list[list[Scene]] = []
    seen, owners = np.empty(0, int), np.empty(0, int)
    for candidate in sorted(candidates, key=lambda scene: -weights[scene.rows].sum()):
        own = witnesses(candidate)
        nearest = space.distances(own, seen).min(axis=0)
        if kept and nearest.min() <= threshold:
            kept[owners[nearest.argmin()]].append(candidate)
        else:
            seen, owners = np.append(seen, own), np.append(owners, [len(kept)] * len(own))
            kept.append([candidate])
    return [_joined(group[0].key, group) for group in kept]


def _average_linkage(distances: np.ndarray, count: int, height: float = -1) -> np.ndarray:
    """The labels of ``count`` clusters or, if that is 0, of those that form below ``height``."""
    # Most shots are one cluster, and SciPy takes longer to load than a short clip does to read.
    if distances.max() <= height:
        return np.zeros(len(distances), int)
    from scipy.cluster.hierarchy import cut_tree, fcluster, linkage

    tree = linkage(distances[np.triu_indices(len(distances), 1)], "average")
    return cut_tree(tree, count).ravel() if count else fcluster(tree, height, "distance")


def _medoid(distances: np.ndarray, members: np.ndarray, weights: np.ndarray) -> int:
    mean = np.average(distances[np.ix_(members, members)], axis=1, weights=weights[members])
    return int(members[np.argmax(mean <= mean.min() + _ROUNDING)])


def _joined(key: int, scenes: list[Scene]) -> Scene:
    return Scene(int(key), np.sort(np.concatenate([scene.rows for scene in scenes])))
