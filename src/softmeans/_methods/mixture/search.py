"""The best mixtures of each size on a sample, from starts that look at the rows in different ways.

EM climbs to the nearest optimum, so the start decides the answer. K-means finds round groups of
like size. The other starts find what it misses: a weak direction, a curved group, a small one.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._engine.driver import Settings, converge
from softmeans._engine.seeding import dense_starts
from softmeans._methods.mixture.cloud import FEWEST_ROWS, Cloud
from softmeans._methods.mixture.components import Components
from softmeans._methods.mixture.covariances import Form, best_form
from softmeans._methods.mixture.iteration import Mixture, Moments, Prior, detail_for

# The form is chosen anew after each round of this many steps. Only the best starts go on.
_STEPS, _MOST_ROUNDS, _FINALISTS = 3, 8, 2
# A round that gains less than this for each row is the last.
_SMALL_GAIN = 2e-3
_CUT_AXES = 8


class Candidate(NamedTuple):
    """A fitted mixture. Lower is better for ``bic`` and ``entropy``, both in nats.

    ``closest`` are the two components that share the most rows.
    """

    components: Components
    labels: np.ndarray
    bic: float
    entropy: float
    closest: tuple[int, int]
    moments: Moments

    @property
    def rank(self) -> tuple[int, float]:
        """By the clusters left empty, and then by ICL (Biernacki, Celeux and Govaert 2000)."""
        k = len(self.components.means)
        return k - int(np.count_nonzero(np.bincount(self.labels))), self.bic + self.entropy


class Search:
    """``found`` has, for each number of components tried, its candidates from the best down."""

    def __init__(self, cloud: Cloud, prior: Prior, forms: Sequence[Form]) -> None:
        self.cloud, self.prior, self.forms = cloud, prior, forms
        self.found: dict[int, list[Candidate]] = {}
        self._mixtures = {form: Mixture(form, prior) for form in forms}
        self._tried: set[tuple[int, bytes]] = set()
        self._one_cloud = math.inf
        self._pairs = any(form.correlated for form in forms)

    def starts(self, k: int, count: int) -> Iterator[np.ndarray]:
        """Labels from k-means in three spaces by turns."""
        cloud = self.cloud
        spaces = lambda: cloud.points, lambda: cloud.spectral(k), lambda: cloud.whitened[:, : k + 1]
        for turn in range(count if k > 1 else 0):
            yield k_means(spaces[turn % len(spaces)](), k, cloud.rng)
        if k == 1:
            yield np.zeros(len(cloud), np.intp)

    def starts_beside(self, k: int) -> Iterator[np.ndarray]:
        """Labels that cut a cluster of the next smaller mixture, or join two of the next larger."""
        if k - 1 in self.found:
            yield _cut(self.cloud.points, self.found[k - 1][0].labels, k - 1)
        if k + 1 in self.found:
            larger = self.found[k + 1][0]
            kept, gone = larger.closest
            labels = np.where(larger.labels == gone, kept, larger.labels)
            yield labels - (labels > gone)

    def explore(self, k: int, starts: Iterable[np.ndarray]) -> Candidate:
        """Climb from each new one of ``starts``, and return the best of size ``k`` so far."""
        distinct = {(k, _renumbered(labels).tobytes()): labels for labels in starts}
        fresh = [labels for key, labels in distinct.items() if key not in self._tried]
        self._tried.update(distinct)
        moments = [self.cloud.moments(labels, k, self._pairs) for labels in fresh]
        trials = [self._climb(start, 1) for start in moments]
        trials.sort(key=lambda trial: self._rank(trial[0]))
        found = self.found.setdefault(k, [])
        for candidate, settled in trials[:_FINALISTS]:
            found.append(
                candidate if settled or k == 1 else self._climb(candidate.moments, _MOST_ROUNDS)[0]
            )
        found.sort(key=self._rank)
        if k == 1:
            self._one_cloud = found[0].bic
        return found[0]

    def quickly(self, k: int, starts: Iterable[np.ndarray]) -> Candidate:
        """The best after a few steps from each of ``starts``."""
        moments = (self.cloud.moments(labels, k, self._pairs) for labels in starts)
        return min((self._climb(start, 1)[0] for start in moments), key=lambda c: c.rank)

    def thoroughly(self, k: int, n_starts: int) -> Candidate:
        """The best of size ``k``, which may also come from the sizes on either side."""
        for beside in (k - 1, k + 1) if k > 1 else ():
            if beside not in self.found and beside * FEWEST_ROWS <= len(self.cloud):
                self.explore(beside, self.starts(beside, 1))
        return self.explore(k, [*self.starts(k, n_starts), *self.starts_beside(k)])

    def _rank(self, candidate: Candidate) -> tuple[int, bool, float]:
        """ICL alone would rather set a few rows aside than divide groups that overlap."""
        n_empty, icl = candidate.rank
        return n_empty, candidate.bic > self._one_cloud, icl

    def _climb(self, moments: Moments, n_rounds: int) -> tuple[Candidate, bool]:
        """The result, and whether it has stopped gaining."""
        rows, n, k = self.cloud.rows, len(self.cloud), len(moments.sizes)
        settings = Settings(k, max_iter=_STEPS, tol=0.02, algorithm="plain")
        memberships, bic, regularisation = (
            np.empty((n, k), order="F"),
            math.inf,
            self.prior.regularisation,
        )
        # A covariance for each cluster is not worth trying with far fewer rows than parameters.
        forms = [f for f in self.forms if f.n_parameters(k, self.cloud.p) < 4 * n] or self.forms
        for _ in range(n_rounds):
            form = best_form(forms, moments.sizes, moments.scatters, regularisation)
            mixture = self._mixtures[form]
            first = mixture.state_of(self.prior.components(form, moments))
            run = converge(rows, mixture, first, 1, settings)
            cost, moments = mixture.expect(rows, run.state, detail_for(forms), memberships)
            components = mixture.components(run.state)
            before, bic = (
                bic,
                cost + components.n_parameters(regularisation.pooling) * math.log(n) / 2,
            )
            if settled := run.converged or before - bic < _SMALL_GAIN * n:
                break
        labels, entropy = memberships.argmax(axis=1), -np.log(memberships.max(axis=1)).sum()
        shared = memberships.T @ memberships
        sizes = np.sqrt(shared.diagonal()) + 1e-9
        overlaps = np.triu((shared + 1e-9) / sizes / sizes[:, None], 1)
        closest = divmod(int(overlaps.argmax()), k)
        return Candidate(components, labels, bic, entropy, closest, moments), settled


def k_means(
    points: np.ndarray,
    k: int,
    rng: np.random.Generator,
    count: int = 1,
    fitted_on: Any = slice(None),
) -> np.ndarray:
    """The labels of all ``points`` from the best of ``count`` runs, which may see only some."""
    rows = ArrayRows(points)
    if k == 1 or not np.ptp(points[fitted_on], axis=0).any():
        return np.zeros(len(points), np.intp)
    # On so few rows, float32 would not repay the seconds that its passes take to compile.
    best = min(dense_starts(rows.subset(fitted_on), k, count, rng), key=lambda run: run.error)
    return rows.labels(best.centers).astype(np.intp)


def _renumbered(labels: np.ndarray) -> np.ndarray:
    """Each row's label as the first row that has it, which is the same for the same partition."""
    first = np.empty(labels.max() + 1, np.intp)
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    return first[labels]


def _cut(points: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """``labels`` with a new cluster, from the likeliest cut of one along a column or an axis."""
    best, taken = -math.inf, np.zeros(0, np.intp)
    for members in (np.flatnonzero(labels == j) for j in range(k)):
        if (n := len(members)) < 2 * FEWEST_ROWS:
            continue
        own = points[members] - points[members].mean(axis=0)
        lines = np.vstack([own.T, np.linalg.eigh(own.T @ own)[1][:, -_CUT_AXES:].T @ own.T])
        ordered, below = np.sort(lines), np.arange(FEWEST_ROWS, n - FEWEST_ROWS + 1)
        sums, share = ordered.cumsum(axis=1)[:, below - 1], below / n
        explained = sums**2 / (below * (1 - share)) / ((lines**2).sum(axis=1)[:, None] + 1e-12)
        entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
        gains = -n * (np.log(1.001 - np.minimum(explained, 1)) / 2 + entropy)
        line, place = np.unravel_index(gains.argmax(), gains.shape)
        if gains[line, place] > best:
            best, taken = gains[line, place], members[lines[line] >= ordered[line, below[place]]]
    labels = labels.copy()
    labels[taken] = k
    return labels
