"""The forms of a covariance, what keeps them from collapsing, and the choice among them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from softmeans._kernels.compiler import compiled_in_place

# No variance falls below this share of the pooled one, which keeps a matrix invertible.
_LEAST_SHARE = 1e-7
# Real tables with many columns are never quite normal, and there a cluster's own covariance is
# best kept this far toward the pooled one (Friedman 1989). Few columns need none of that.
_POOLING, _FEW_COLUMNS = 0.4, 3
_MOST_CORRELATED = 100
# Past this many of the usual steps between values, the space beside a pile of rows is a real gap.
_WIDEST_STEP = 30


class Form(NamedTuple):
    """``shared`` by all clusters or not. A ``spherical`` one has one variance for all columns."""

    name: str
    shared: bool = False
    correlated: bool = False
    spherical: bool = False

    def n_parameters(self, k: int, p: int, pooling: float = 0) -> float:
        """A covariance that is partly the pooled one counts in part."""
        each = p * (p + 1) / 2 if self.correlated else min(p, 1) if self.spherical else p
        return each if self.shared else each * (1 + (k - 1) * (1 - pooling))


FORMS = {
    form.name: form
    for form in (
        Form("tied-spherical", shared=True, spherical=True),
        Form("tied-diag", shared=True),
        Form("spherical", spherical=True),
        Form("diag"),
        Form("tied", shared=True, correlated=True),
        Form("full", correlated=True),
    )
}


def affordable_forms(n_rows: int, p: int) -> list[Form]:
    """Those worth trying. Correlations take more rows than columns, and time for every pair."""
    correlated = 1 < p <= min(n_rows / 2, _MOST_CORRELATED)
    return [form for form in FORMS.values() if correlated or not form.correlated]


class Regularisation(NamedTuple):
    """For each column: the variance that its ``rounding`` allows, and the chance of ``ties``.

    Unless it is ``cautious`` it sets only floors, so a healthy fit is that of maximum likelihood.
    """

    rounding: np.ndarray
    ties: np.ndarray
    cautious: bool = False

    @classmethod
    def of(cls, numbers: np.ndarray, cautious: bool) -> "Regularisation":
        """``numbers`` are a sample without gaps."""
        ordered, (n, p) = np.sort(np.ascontiguousarray(numbers.T)), numbers.shape
        # Each run of equal values has a step before it and one after. A column's ends have none.
        steps = np.append(np.diff(ordered, prepend=-np.inf), np.inf)
        starts = np.flatnonzero(steps)
        counts, nearest = np.diff(starts), np.minimum(steps[starts[:-1]], steps[starts[1:]])
        step = np.median(nearest.repeat(counts).reshape(p, n), axis=1)
        firsts = starts.searchsorted(np.arange(p + 1) * n)
        for f in np.flatnonzero(step > _WIDEST_STEP * np.minimum.reduceat(nearest, firsts[:-1])):
            step[f] = min(step[f], _WIDEST_STEP * np.median(nearest[firsts[f] : firsts[f + 1]]))
        constant = ordered[:, 0] == ordered[:, -1]
        # At this variance a cluster on one value gives it a probability of 1, and no more.
        rounding = np.where(constant, 1, step**2 / (2 * math.pi))
        ties = np.where(constant, 0, (counts - 1).repeat(counts).reshape(p, n).mean(axis=1) / n)
        if not constant.all():
            rounding[constant] = rounding[~constant].min()
        return cls(rounding, np.maximum(ties, _LEAST_SHARE), cautious)

    @property
    def pooling(self) -> float:
        p = len(self.rounding)
        return _POOLING * (1 - _FEW_COLUMNS / p) if self.cautious and p > _FEW_COLUMNS else 0

    def covariances(self, form: Form, sizes: np.ndarray, scatters: np.ndarray) -> np.ndarray:
        """From the clusters' own covariances or variances. A shared form gives just one."""
        p = scatters.shape[1]
        if scatters.ndim == 3 and not form.correlated:
            scatters = _diagonals(scatters)
        pooled = _pooled(sizes, scatters)
        variances = np.maximum(_diagonals(pooled) if form.correlated else pooled, 0)
        floor = np.maximum(self.rounding, self.ties * variances[0])
        if form.correlated:
            doubt = self._doubt(sizes.sum(keepdims=True), max(p - _FEW_COLUMNS, 0))
            pooled = pooled + doubt * (variances * np.eye(p) - pooled)
        if form.shared:
            return self._floored(form, pooled, floor)
        share = self.pooling + (1 - self.pooling) * self._doubt(sizes, p if form.correlated else 3)
        share = share.reshape(-1, *[1] * (scatters.ndim - 1))
        return self._floored(form, scatters + share * (pooled - scatters), floor)

    def _doubt(self, sizes: np.ndarray, needed: int) -> np.ndarray:
        """The share of an estimate to give up, if it takes ``needed`` rows and has ``sizes``."""
        if not needed:
            return np.zeros(len(sizes))
        return needed / (needed + sizes) if self.cautious else np.maximum(1 - sizes / 2 / needed, 0)

    def _floored(self, form: Form, covariances: np.ndarray, floor: np.ndarray) -> np.ndarray:
        if not form.correlated:
            variances = np.maximum(covariances, floor)
            if form.spherical and len(floor):
                variances[:] = variances.mean(axis=1, keepdims=True)
            return variances
        low = np.empty(len(covariances), bool)
        _factorise(covariances - np.diag(floor), low)
        if low.any():
            units, covariances = np.sqrt(floor * floor[:, None]), covariances.copy()
            variances, axes = np.linalg.eigh(covariances[low] / units)
            covariances[low] = (axes * np.maximum(variances, 1)[:, None]) @ axes.mT * units
        return covariances


def best_form(
    forms: Sequence[Form], sizes: np.ndarray, scatters: np.ndarray, regularisation: Regularisation
) -> Form:
    """The best by BIC, if the rows keep their memberships (structural EM, Friedman 1998)."""

    def criterion(form: Form) -> float:
        covariances = regularisation.covariances(form, sizes, scatters)
        own = scatters if form.correlated or scatters.ndim == 2 else _diagonals(scatters)
        own, counts = (_pooled(sizes, own), [sizes.sum()]) if form.shared else (own, sizes)
        if form.correlated:
            factors = whitening(covariances)
            costs = (factors @ own * factors).sum(axis=(1, 2)) - 2 * np.log(
                _diagonals(factors)
            ).sum(axis=1)
        else:
            costs = (np.log(covariances) + own / covariances).sum(axis=1)
        n_parameters = form.n_parameters(len(sizes), scatters.shape[1], regularisation.pooling)
        return float(costs @ counts) + n_parameters * math.log(max(sizes.sum(), 2))

    return min(forms, key=criterion) if len(forms) > 1 else forms[0]


def whitening(covariances: np.ndarray) -> np.ndarray:
    """The inverse of each one's Cholesky factor. Raises ``LinAlgError`` unless all are positive."""
    factors, failed = np.array(covariances, order="C"), np.empty(len(covariances), bool)
    _factorise(factors, failed)
    if failed.any():
        raise np.linalg.LinAlgError("A covariance is not positive.")
    return factors


@compiled_in_place
def _factorise(matrices: np.ndarray, failed: np.ndarray) -> None:
    """In place, a row at a time. On so many small matrices NumPy takes several times as long."""
    for j, matrix in enumerate(matrices):
        failed[j] = False
        for i in range(len(matrix)):
            row, rest = matrix[i], matrix[i, i]
            # Going down, each entry becomes the factor's own, from the inverse so far.
            for a in range(i - 1, -1, -1):
                total = 0.0
                for b in range(a + 1):
                    total += matrix[a, b] * row[b]
                row[a] = total
                rest -= total * total
            failed[j] |= not rest > 0
            scale = 1 / math.sqrt(rest) if rest > 0 else 0
            for a in range(i):
                share, row[a] = -scale * row[a], 0
                for b in range(a + 1):
                    row[b] += share * matrix[a, b]
            for a in range(i, len(row)):
                row[a] = scale * (a == i)


def _pooled(sizes: np.ndarray, scatters: np.ndarray) -> np.ndarray:
    mean = sizes @ scatters.reshape(len(sizes), -1) / (sizes.sum() or 1)
    return mean.reshape(1, *scatters.shape[1:])


def _diagonals(matrices: np.ndarray) -> np.ndarray:
    return matrices.diagonal(axis1=1, axis2=2)
