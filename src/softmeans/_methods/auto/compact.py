"""The best compact division: a mixture of the right size, or k-means' cut where there is none."""

import math
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from softmeans._methods.auto.division import SAME, Division, SmoothCloud, agreement, entropy, worth
from softmeans._methods.auto.valleys import DEEP, SHALLOW, count_links, find_valleys, leakage
from softmeans._methods.mixture.cloud import FEWEST_ROWS
from softmeans._methods.mixture.covariances import affordable_forms
from softmeans._methods.mixture.search import Search, k_means

MOST_CLUSTERS = 100
# Every size is tried up to this one. Larger ones are tried while they gain, or if k-means
# does well there.
USUAL_CLUSTERS = 8
_SCOUTED = 11, 15, 20, 27, 36, 48, 64, 84, MOST_CLUSTERS
_NEAR_THE_LARGEST, _ROWS_PER_NUMBER, _FEW_TIES = 0.7, 8, 0.2
_STARTS, _HALVES, _RESAMPLES = 3, 4, 12
# Where there are no groups, leaks cost this much more, and a division must explain this share of
# the variance that k-means does.
_WARINESS, _COMPACT = 3.5, 0.6
# The usual valley's evidence, in standard errors, that more than the usual clusters take.
# K-means alone finds fainter ones, and only its best few sizes are looked at.
_MANY_VALLEYS, _SCOUTED_VALLEYS, _PROMISING = 1.5, 1.0, 4
# A small gain in nats for each row, a small kurtosis, and valleys in standard errors.
_FAINT_GAIN, _NORMAL_TAILS, _BEYOND_CHANCE = 0.12, 0.5, 2.3


class Compact:
    """The mixtures of each size that has been tried, as divisions of the cloud."""

    def __init__(self, cloud: SmoothCloud, by_direction: bool = False) -> None:
        # Among directions, a component with a spread of its own only gathers the rows of no topic.
        forms = [f for f in affordable_forms(len(cloud), cloud.p) if f.shared or not by_direction]
        self.cloud, self.search = cloud, Search(cloud, cloud.prior(cautious=True), forms)
        self.most = min(len(cloud) // FEWEST_ROWS, cloud.n_distinct, MOST_CLUSTERS)
        self._by_direction = by_direction
        self._divisions: dict[int, Division] = {}
        self._try(1)

    def mixtures(self, k: int) -> Iterator[Division]:
        """Those of size ``k`` whose clusters all have rows and can be told apart, best first."""
        fewest = FEWEST_ROWS if len(self.cloud) >= 10 * k else 1
        for candidate in self.search.found[k]:
            division = Division(self.cloud, "mixture", candidate.components, candidate.labels)
            division = self._divisions.setdefault(id(candidate.labels), division)
            if division.sizes.min() >= fewest and not division.is_muddled:
                yield division

    def mixture(self, k: int) -> Division | None:
        return next(self.mixtures(k), None)

    def supported(self) -> list[Division]:
        """The mixtures that fit better than one cloud does, and are no larger than the best fit."""
        limit = min(self.search.found, key=self._misfit)
        sizes = (k for k in self.search.found if k <= limit and self._misfit(k) < self._misfit(1))
        divisions = [division for k in sorted(sizes) if (division := self.mixture(k))]
        divisions = [division for division in divisions if not self._only_tiles(division)]
        divisions = [
            d for d in divisions if not any(self._only_cuts_tails(d, c) for c in divisions)
        ]
        return [d for d in divisions if d.k <= USUAL_CLUSTERS or self._earns_so_many(d)]

    def with_k(self, k: int) -> Division:
        if 1 < k <= MOST_CLUSTERS:
            self._try(2)
            # One cut after another finds groups that lie along a single column.
            for smaller in range(3, k if k <= USUAL_CLUSTERS else 0):
                self._try(smaller, n_starts=int(smaller == k - 1))
            self.search.thoroughly(k, 2 * _STARTS if k <= 4 * USUAL_CLUSTERS else _STARTS)
        is_one_cloud = min(self.search.found, key=lambda size: self.search.found[size][0].bic) == 1
        mixture = None if is_one_cloud or self._by_direction else self.mixture(k)
        if mixture and self.gain(k) < _FAINT_GAIN and self._only_tiles(mixture):
            mixture = None
        return mixture or self.cut(k)

    def best(self) -> Division | None:
        """The supported mixture of the greatest worth."""
        for k in range(2, min(USUAL_CLUSTERS, self.most) + 1):
            self._try(k)
            if (best := self._worthiest()) and k >= best.k + 3:
                break
        for k in _SCOUTED:
            if (
                k > self.most
                or not (best := self._worthiest())
                or best.k < _NEAR_THE_LARGEST * max(self.search.found)
            ):
                break
            self._try(k)
        self._scout()
        polished: set[int] = set()
        while (best := self._walk()) and best.k not in polished and len(polished) < 2:
            polished.add(best.k)
            self.search.thoroughly(best.k, _STARTS)
        return best

    def practical(self, sizes: Collection[int]) -> Division:
        """For rows without groups: a mixture of one of the ``sizes``, or else the steadiest cut."""
        mixtures = [d for d in self.supported() if d.k in sizes and self._is_usable(d)]
        if mixtures:
            return max(mixtures, key=lambda d: d.worth - _WARINESS * leakage(d.links))
        return max(map(self.cut, sizes), key=lambda cut: (round(self.steadiness(cut), 2), cut.k))

    def usable(self, division: Division) -> Division:
        """Without groups: k-means' cut, unless ``division`` is compact or fits far better."""
        if division.kind == "mixture" and self.gain(division.k) > 1:
            return division
        return division if self._is_usable(division) else self.cut(division.k)

    def cut(self, k: int) -> Division:
        """K-means' division, as a mixture of equal balls."""
        cloud = self.cloud
        labels = k_means(cloud.points, k, cloud.rng, 2 * _STARTS if k <= MOST_CLUSTERS else 1)
        return Division.of(cloud, "cut", cloud.equal_balls(self.search.prior, labels, k))

    def steadiness(self, division: Division) -> float:
        """How well k-means on random halves of the rows agrees with ``division``."""
        cloud, k = self.cloud, division.k
        halves = (
            cloud.rng.permutation(len(cloud))[: max(len(cloud) // 2, k)] for _ in range(_HALVES)
        )
        refits = (k_means(cloud.points, k, cloud.rng, fitted_on=half) for half in halves)
        return float(np.mean([agreement(division.labels, labels) for labels in refits]))

    def gain(self, k: int) -> float:
        """How much better ``k`` components fit than one, in nats for each row."""
        return (self._misfit(1) - self._misfit(k)) / len(self.cloud)

    def are_like_normal_groups(self, division: Division) -> bool:
        """Normal groups can overlap too far for a valley. One cloud has no such even parts."""
        n, is_even = len(self.cloud), division.kind == "mixture" and division.components.form.shared
        # With few rows, one cloud's covariance is shrunk so far that any division gains.
        if not is_even or n < _ROWS_PER_NUMBER * self.cloud.p:
            return False
        # Components also gain by sitting on the few values of a rating.
        if self.search.prior.regularisation.ties.sum() > _FEW_TIES * self.cloud.p:
            return False
        if self.gain(division.k) < max(_FAINT_GAIN, 2 * math.log(n) / n):
            return False
        return bool(abs(division.kurtosis) < _NORMAL_TAILS and division.valleys.depth.mean() > 0)

    def finer(self, division: Division) -> int | None:
        """The size of a mixture that has a better BIC, and valleys between its further clusters."""
        found = self.search.found
        for k in sorted(k for k in found if k > division.k):
            other = self.mixture(k) if found[k][0].bic < found[division.k][0].bic else None
            if not other or other.valleys.depth.min() < SHALLOW:
                continue
            if other.valleys.weakest(k - division.k) > _BEYOND_CHANCE:
                return k
        return None

    def rival(self, division: Division) -> int | None:
        """Another size that is the worthiest on a quarter or more of random halves of the rows."""
        cloud, others = self.cloud, self.supported()
        others = [division, *(d for d in others if agreement(d.labels, division.labels) < SAME)]
        halves = cloud.rng.random((_RESAMPLES, len(cloud))) < 0.5
        costs = self._crowding(others)
        worths = ([worth(d.labels, d.k, cloud.neighbours, half) for d in others] for half in halves)
        wins = Counter(others[np.argmax(own - costs)].k for own in worths)
        often = (k for k, count in wins.most_common() if count >= _RESAMPLES / 4)
        return next((k for k in often if k != division.k), None)

    def scores(self) -> dict[str, np.ndarray]:
        """For each size tried: the BIC beside one cloud's, and the best division's figures."""
        found, sizes = self.search.found, sorted(self.search.found)
        divisions = [Division(self.cloud, "mixture", *found[k][0][:2]) for k in sizes]
        return {
            "n_clusters": np.array(sizes),
            "bic": 2 * np.array([found[k][0].bic - found[1][0].bic for k in sizes]),
            "leakage": np.array([leakage(division.links) for division in divisions]),
            "worth": np.array([division.worth for division in divisions]),
        }

    def _is_usable(self, division: Division) -> bool:
        """Whether it is about as compact as k-means' cut, or has a likely valley to make up."""
        points, valleys = self.cloud.points, division.valleys
        if (valleys.z[valleys.depth > DEEP] > _BEYOND_CHANCE).any():
            return True
        best = _explained(points, k_means(points, division.k, self.cloud.rng))
        return _explained(points, division.labels) >= _COMPACT * best

    def _only_tiles(self, division: Division) -> bool:
        """Normal components gain a little by tiling a flat group, and find its chance dips."""
        near = self.gain(division.k) - _FAINT_GAIN
        n_extra = division.k - min(k for k in self.search.found if self.gain(k) > near)
        if not n_extra or division.kurtosis > -_NORMAL_TAILS:
            return False
        # That there are groups at all takes more to show.
        return division.valleys.weakest(n_extra) < _BEYOND_CHANCE + (n_extra == division.k - 1)

    def _only_cuts_tails(self, division: Division, coarser: Division) -> bool:
        """Skewed groups that stand apart take more components too, with ridges between them."""
        n_extra = division.k - coarser.k
        is_faint = self.gain(division.k) - self.gain(coarser.k) < _FAINT_GAIN * n_extra
        if n_extra <= 0 or not is_faint or coarser.valleys.depth.min() < DEEP:
            return False
        return division.valleys.weakest(n_extra) < -_BEYOND_CHANCE

    def _earns_so_many(self, division: Division) -> bool:
        """Enough small components fit anything, so many clusters need valleys to show for it."""
        # Topics have ever finer topics within them. Each takes a direction, unless it is far apart.
        if self._by_direction and division.k > self.cloud.p:
            return bool(division.valleys.depth.min() > DEEP)
        return bool(np.median(division.valleys.z) > _MANY_VALLEYS)

    def _try(self, k: int, n_starts: int = _STARTS) -> None:
        if k not in self.search.found:
            starts = self.search.starts(k, n_starts if k <= USUAL_CLUSTERS else 2)
            self.search.explore(k, [*starts, *self.search.starts_beside(k)])

    def _misfit(self, k: int) -> float:
        """Halfway from the BIC, which counts components, to the ICL, which counts distinct ones."""
        return min(found.bic + found.entropy / 2 for found in self.search.found[k])

    def _crowding(self, divisions: list[Division]) -> np.ndarray:
        """Components with spreads of their own can model any uneven cloud. Equal ones cannot."""
        fittest = self.search.found[min(self.search.found, key=self._misfit)][0]
        return np.array([0 if fittest.components.form.shared else d.crowding for d in divisions])

    def _worthiest(self) -> Division | None:
        if not (divisions := self.supported()):
            return None
        best = divisions[np.argmax([d.worth for d in divisions] - self._crowding(divisions))]
        # Groups that stand apart still leak if other columns decide who the neighbours are.
        for other in divisions:
            is_next = other.k == best.k + 1 <= USUAL_CLUSTERS
            if is_next and other.is_apart and other.valleys.z.min() > _BEYOND_CHANCE:
                best = other
        return best

    def _scout(self) -> None:
        """Try the larger size at which k-means does best, if it beats the mixtures so far."""
        cloud, best = self.cloud, self._worthiest()
        first = (best.labels, best.k) if best else (np.zeros(len(cloud), np.intp), 1)
        sizes = sorted({min(k, self.most) for k in _SCOUTED if self.most > USUAL_CLUSTERS})
        scouts = [first, *((k_means(cloud.points, k, cloud.rng), k) for k in sizes)]
        limit = np.argmin([_round_misfit(cloud.points, labels) for labels, _ in scouts])
        ranked = sorted(scouts[: limit + 1], key=lambda s: -worth(s[0], s[1], cloud.neighbours))
        for labels, k in ranked[:_PROMISING]:
            if labels is first[0]:
                break
            own = np.unique(labels, return_inverse=True)[1]
            links = count_links(own, cloud.neighbours, own.max() + 1)
            if (
                own.any()
                and np.median(find_valleys(cloud.smooth, own, links, 12).z) > _SCOUTED_VALLEYS
            ):
                self.search.explore(k, [labels, *self.search.starts(k, 2)])
                if self._by_direction and k > cloud.p:
                    self._try(cloud.p)
                break

    def _walk(self) -> Division | None:
        """Cut or join one cluster at a time, for as long as that gives a worthier mixture."""
        seen, before = set(), -math.inf
        while (best := self._worthiest()) and best.k not in seen:
            # Among dozens of clusters that overlap, one more or less makes no difference.
            if best.k > 2 * USUAL_CLUSTERS and 0 < best.worth - before < leakage(best.links) / 10:
                break
            seen.add(best.k)
            before = best.worth
            for k in (best.k - 1, best.k + 1):
                if 1 < k <= self.most and k not in seen:
                    self.search.explore(k, self.search.starts_beside(k))
        return best


def _round_misfit(points: np.ndarray, labels: np.ndarray) -> float:
    """The ICL of equal balls, which a hard partition gives without any fit."""
    (n, d), sizes = points.shape, np.bincount(labels)
    error = max((points**2).sum() - _explained(points, labels), 1e-12)
    return n * (d / 2 * math.log(error) + entropy(sizes)) + len(sizes) * (d + 1) * math.log(n) / 2


def _explained(points: np.ndarray, labels: np.ndarray) -> float:
    sums = (labels == np.unique(labels)[:, None]) @ points
    return float((sums**2).sum(axis=1) @ (1 / np.unique(labels, return_counts=True)[1]))
