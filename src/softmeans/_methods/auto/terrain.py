"""Groups of any shape: the regions that passes of low density divide.

Rows first gather around the nearest peak of density, and these basins are then joined across
every pass that is not low beyond chance (after Chazal, Guibas, Oudot and Skraba 2013). A pass is
judged by counting, at several scales, so no dimension or bandwidth has to be known.
"""

import math

import numpy as np

from softmeans._methods.auto.division import entropy
from softmeans._methods.auto.spanning import SpanningTree
from softmeans._methods.auto.valleys import count_links, leakage
from softmeans._methods.mixture.cloud import moments_of

_NEIGHBOURS, _TOUCHING, _LINKED = 96, 16, 10
# A narrow gap shows among a few neighbours, and a shallow dip only among many.
_SCALES = np.array([2, 5, 12, 30, 60])
_PROFILE_ROWS = 200
_LEAST_DOUBT = 0.17


class Terrain:
    """Regions of ``points``, which only ever merge."""

    def __init__(self, points: np.ndarray) -> None:
        from scipy.spatial import KDTree

        radii, nearest = KDTree(points).query(points, min(_NEIGHBOURS + 1, len(points)))
        self.points, self._radii, self._nearest = points, radii[:, 1:], nearest[:, 1:]
        self._reach = self._radii[:, _LINKED - 1]
        self._scales = _SCALES[self._radii.shape[1] > _SCALES]
        basins = self._basins()
        ends = np.bincount(basins).cumsum()[:-1]
        self._members = dict(enumerate(np.split(basins.argsort(kind="stable"), ends)))
        self._passes = self._find_passes(basins)
        self._profiles: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def leakage(self, labels: np.ndarray) -> float:
        """Of the links between mutual neighbours. An island is in doubt if its shore is near."""
        k, near = labels.max() + 1, self._nearest[:, :_LINKED]
        links = count_links(labels, near, k, self._radii[:, :_LINKED] <= self._reach[near])
        foreign = labels[self._nearest[:, : 2 * _TOUCHING]] != labels[:, None]
        foreign[:, -1] = True
        gaps = np.full(k, np.inf)
        np.minimum.at(gaps, labels, self._radii[np.arange(len(labels)), foreign.argmax(axis=1)])
        spacings = np.bincount(labels, self._radii[:, 1]) / np.bincount(labels)
        return leakage(links, np.square((2 * spacings / (gaps + 1e-100)).clip(_LEAST_DOUBT, 1)))

    def unlike_blobs(self, labels: np.ndarray) -> tuple[float, float]:
        """The clusters' misfit as normal ones, and the logarithm of their length over their width.

        The misfit is how much better its neighbours describe a row (Kozachenko and Leonenko 1987).
        """
        (n, d), radii, k = self.points.shape, self._radii[:, 4] + 1e-12, labels.max() + 1
        ball = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
        least = math.log(n / 4.5) + ball + d * np.log(radii).mean()
        sizes, _, scatters, _ = moments_of(self.points, np.empty((n, 0)), labels, k, pairs=True)
        variances = np.linalg.eigvalsh(scatters).clip(0) + np.median(radii) ** 2 / 50
        logs = sizes @ np.log(2 * math.pi * math.e * variances) / (2 * n)
        misfit = logs.sum() + entropy(sizes) + k * d * (d + 3) / (4 * n) - least
        return max(float(misfit), 0), float(logs[-1] - logs[-2])

    def spanning_tree(self) -> SpanningTree:
        return SpanningTree(self.points, self._radii, self._nearest)

    def regions(self, evidence: float) -> np.ndarray:
        """The labels once every pass with less than this ``evidence`` is crossed, highest first."""
        while self._cross_passes(evidence):
            pass
        labels = np.empty(len(self.points), np.intp)
        for label, members in enumerate(self._members.values()):
            labels[members] = label
        return labels

    def reduced(self, labels: np.ndarray, k: int) -> np.ndarray:
        """Down to ``k`` regions, by joining the one that leaks most to its closest neighbour."""
        count, sizes = labels.max() + 1, np.bincount(labels)
        centers = (
            np.array([np.bincount(labels, column) for column in self.points.T]).T / sizes[:, None]
        )
        squares = ((centers[:, None] - centers) ** 2).sum(axis=2)
        # Islands have no close links, so farther ones break the tie, and then distance.
        links = 1e-5 * count_links(labels, self._nearest, count)
        links += count_links(labels, self._nearest[:, :_LINKED], count)
        links += 1e-6 * (1 - squares / (2 * squares.max() or 1))
        owners = np.arange(count)
        for _ in range(count - k):
            totals = links.sum(axis=1)
            gone = np.where(totals > 0, 1 - links.diagonal() / (totals + 1), -1).argmax()
            kept = np.where(np.arange(count) == gone, -1, links[gone]).argmax()
            links[kept] += links[gone]
            links[:, kept] += links[:, gone]
            links[gone] = links[:, gone] = 0
            owners[owners == gone] = kept
        return np.unique(owners, return_inverse=True)[1][labels]

    def _basins(self) -> np.ndarray:
        """Each row follows the nearest denser one of its four neighbours, up to a peak."""
        rank, rows = (
            self._radii[:, :8].mean(axis=1).argsort().argsort(),
            np.arange(len(self.points)),
        )
        denser = rank[self._nearest[:, :4]] < rank[:, None]
        peaks = np.where(denser.any(axis=1), self._nearest[rows, denser.argmax(axis=1)], rows)
        while (peaks[peaks] != peaks).any():
            peaks = peaks[peaks]
        return np.unique(peaks, return_inverse=True)[1]

    def _find_passes(self, basins: np.ndarray) -> dict[int, dict[int, np.ndarray]]:
        """Between basins that touch: for each scale, the least radius at which one can cross."""
        count = basins.max() + 1
        here, place = np.nonzero(basins[self._nearest[:, :_TOUCHING]] != basins[:, None])
        there, cores = self._nearest[here, place], self._radii[:, self._scales - 1]
        reach = np.maximum(np.maximum(cores[here], cores[there]), self._radii[here, place, None])
        low, high = np.sort([basins[here], basins[there]], axis=0)
        pairs, pair_of = np.unique(low * count + high, return_inverse=True)
        least = np.full((len(pairs), len(self._scales)), np.inf)
        np.minimum.at(least, pair_of, reach)
        passes: dict[int, dict[int, np.ndarray]] = {basin: {} for basin in range(count)}
        for pair, radii in zip(pairs.tolist(), least, strict=True):
            a, b = divmod(pair, int(count))
            passes[a][b] = passes[b][a] = radii
        return passes

    def _cross_passes(self, evidence: float) -> bool:
        """One sweep. Returns whether any regions merged."""
        pairs = [(a, b) for a, passes in self._passes.items() for b in passes if a < b]
        radii = np.reshape([self._passes[a][b] for a, b in pairs], (-1, len(self._scales)))
        merged: dict[int, int] = {}
        for position in np.log(radii + 1e-300).sum(axis=1).argsort():
            a, b = pairs[position]
            while a in merged or b in merged:
                a, b = merged.get(a, a), merged.get(b, b)
            if a != b and self._evidence(a, b) < evidence:
                gone, kept = sorted((a, b), key=lambda region: len(self._members[region]))
                self._merge(kept, gone)
                merged[gone] = kept
        return bool(merged)

    def _evidence(self, a: int, b: int) -> float:
        """How many fewer rows a ball holds at the pass than on either side, in standard errors."""
        sides = (self._profile(region) for region in (a, b))
        lower = np.minimum(*(z[radii.searchsorted(self._passes[a][b])] for radii, z in sides))
        return float((lower - 2 * np.sqrt(self._scales)).max())

    def _profile(self, region: int) -> tuple[np.ndarray, np.ndarray]:
        """The radii that hold 1, 2, ... rows in the region's dense parts, and each count's worth.

        A count's root has a standard error of a half. A thin region, such as a line, can break
        anywhere along its length, so its counts are worth less by the luck of so many tries.
        """
        if region not in self._profiles:
            members = self._members[region]
            own = self._radii[members[:: 1 + len(members) // _PROFILE_ROWS]]
            radii = np.partition(own, quarter := (len(own) - 1) // 4, axis=0)[quarter]
            counts = np.minimum(np.arange(len(radii) + 1), len(members))
            outer = np.minimum(np.maximum(counts, 8), len(radii)) - 1
            logs = np.log(radii + 1e-300)
            thinness = (logs[outer] - logs[outer // 4]) / np.log((outer + 1) / (outer // 4 + 1))
            luck = 1.15 * thinness.clip(0.25, 1) * math.sqrt(2 * math.log(len(members) + 1))
            self._profiles[region] = radii, 2 * np.sqrt(counts) - luck
        return self._profiles[region]

    def _merge(self, kept: int, gone: int) -> None:
        for other, radii in self._passes.pop(gone).items():
            del self._passes[other][gone]
            if other != kept:
                least = np.minimum(radii, self._passes[kept].get(other, radii))
                self._passes[kept][other] = self._passes[other][kept] = least
        self._members[kept] = np.concatenate([self._members[kept], self._members.pop(gone)])
        self._profiles.pop(kept, None)
