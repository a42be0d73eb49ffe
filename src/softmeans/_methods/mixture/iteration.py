"""Expectation-maximisation (Dempster, Laird and Rubin 1977), as the driver runs it."""

import functools
import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from softmeans._backends.rows import Model, Rows
from softmeans._engine.iteration import Iteration, Step
from softmeans._kernels.constants import Constants
from softmeans._methods.mixture.components import Components, per_category
from softmeans._methods.mixture.covariances import Form, Regularisation
from softmeans._methods.mixture.gaps import expected_sums
from softmeans._methods.mixture.stages import POSTERIORS

# Each cluster is taken to have this many more rows, which answer as everyone does.
_CAUTIOUS_ROWS, _TOKEN_ROWS = 2.0, 1e-9
# A stray is this much less likely than one row spread evenly over this many times the range.
_STRAY_ODDS, _STRAY_RANGE = 1e6, 3


# The second moments to gather: each cluster's "variances", those and the "pooled" correlations,
# which cost no more, or each cluster's own "pairs".
Detail = Literal["variances", "pooled", "pairs"]


def detail_for(forms: Iterable[Form]) -> Detail:
    shared = [form.shared for form in forms if form.correlated]
    return "variances" if not shared else "pooled" if all(shared) else "pairs"


class Moments(NamedTuple):
    """Each cluster's rows, its mean, its covariance or variances, and its count of each level."""

    sizes: np.ndarray
    means: np.ndarray
    scatters: np.ndarray
    counts: np.ndarray


class Prior(NamedTuple):
    """What every fit to one table shares. ``ranges`` are the numbers', over ``n_rows`` rows."""

    levels: tuple[int, ...]
    shares: np.ndarray
    regularisation: Regularisation
    ranges: np.ndarray
    n_rows: int
    rows_per_weight: float = 1.0
    m: float | None = None

    def ceiling(self, form: Form) -> float:
        """The cost past which a row is a stray: far less likely than under an even spread."""
        ranges = self.ranges.clip(self.ranges.max(initial=0) * form.spherical)
        volume = np.log(_STRAY_RANGE * np.r_[ranges, self.levels]).sum()
        return float(volume + math.log(_STRAY_ODDS * self.n_rows))

    def components(self, form: Form, moments: Moments) -> Components:
        """The M step."""
        sizes, means, scatters, counts = moments
        counts = counts + self.shares * (
            _CAUTIOUS_ROWS if self.regularisation.cautious else _TOKEN_ROWS
        )
        covariances = self.regularisation.covariances(form, sizes, scatters)
        chances = counts / per_category(counts, self.levels)
        weights = sizes / sizes.sum()
        return Components(form, self.levels, weights, means, covariances, chances, self.m)


class Mixture(Iteration):
    """One form of mixture on one set of rows. Movement is in the clusters' own deviations."""

    def __init__(self, form: Form, prior: Prior) -> None:
        # Pooling trades likelihood for steadiness, so the objective need not fall.
        descends = not (prior.regularisation.cautious or prior.m)
        super().__init__(POSTERIORS, Constants.of(), "extrapolation", descends)
        self.form, self.prior, self._ceiling = form, prior, prior.ceiling(form)
        self._p, self._n_levels = len(prior.regularisation.rounding), sum(prior.levels)
        self._covariances_at = self._p + 1 + self._n_levels
        self._stride = self._p + 1 if form.correlated else 1
        self._totals: dict[str, np.ndarray] = {}

    def state_of(self, components: Components) -> np.ndarray:
        _, _, weights, means, covariances, chances, *_ = components
        flat = covariances.reshape(len(covariances), -1)
        flat = flat.repeat(len(means) // len(flat), axis=0)
        return np.concatenate([means, weights[:, None], chances, flat], axis=1)

    def components(self, state: np.ndarray) -> Components:
        p, at = self._p, self._covariances_at
        own = state[: 1 if self.form.shared else None, at:]
        own = own.reshape(len(own), p, p) if self.form.correlated else own
        blocks = state[:, p], state[:, :p], own, state[:, p + 1 : at]
        return Components(self.form, self.prior.levels, *blocks, self.prior.m)

    def model(self, state: np.ndarray, n_products: int = 0) -> Model:
        return self.components(state).model(self._ceiling, n_products)

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        try:
            if state[:, self._p : self._covariances_at].min() < 0:
                raise np.linalg.LinAlgError("A chance is negative.")
            objective, moments = self.expect(rows, state, detail_for([self.form]))
        except np.linalg.LinAlgError:
            # Only a leap leaves the valid parameters, and this makes the accelerator take it back.
            return Step(math.inf, np.full_like(state, np.nan), state[:, :1])
        updated = self.state_of(self.prior.components(self.form, moments))
        return Step(objective, updated, moments.sizes[:, None])

    def expect(
        self, rows: Rows, state: np.ndarray, detail: Detail, out: np.ndarray | None = None
    ) -> tuple[float, Moments]:
        """The E step: minus the log-likelihood, and the moments. ``out`` gets the memberships."""
        p, at = self._p, rows.shape[1]
        detail = "pairs" if detail == "pooled" and (rows.gaps or self.prior.m) else detail
        n_products = p * (p + 1) // 2 if detail == "pairs" else p
        model = self.model(state, n_products)
        if rows.gaps and detail == "pairs":
            sums = expected_sums(rows, self.components(state), model)
        else:
            sums = rows.sums(model) if out is None else rows.sums(model, "memberships", out)
        terms, weights, counts_at = sums.terms, sums.weights, at + n_products
        counts = terms[:, counts_at : counts_at + self._n_levels]
        observed = terms[:, counts_at + self._n_levels :]
        present = np.maximum(observed if observed.size else weights, 1e-200)
        means = np.where(present > 1e-100, terms[:, :p] / present, state[:, :p])
        scatters = terms[:, at:counts_at] / present
        if detail == "pairs":
            scatters = scatters[:, _pair_positions(p)] - means[:, None] * means[:, :, None]
        else:
            scatters -= means * means
        if detail == "pooled":
            total = self._total(rows, state, terms[:, at:counts_at].sum(axis=0))
            variances, weight = scatters, weights.sum() or 1
            scatters = np.tile((total - (means * weights).T @ means) / weight, (len(means), 1, 1))
            scatters.reshape(len(means), -1)[:, :: p + 1] = variances
        scale = self.prior.rows_per_weight
        return sums.objective, Moments(weights[:, 0] * scale, means, scatters, counts * scale)

    def _total(self, rows: Rows, state: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """The products of all rows but the strays. Their ``squares`` tell if those have changed."""
        if (key := f"{np.log(squares + 1e-300).sum():.10f}") not in self._totals:
            p, at = self._p, rows.shape[1]
            terms = rows.sums(self.model(state, p * (p + 1) // 2)).terms
            self._totals[key] = terms[:, at:].sum(axis=0)[_pair_positions(p)]
        return self._totals[key]

    def movement(self, old: np.ndarray, new: np.ndarray) -> float:
        p, at = self._p, self._covariances_at
        variances = old[:, at :: self._stride]
        shift = new[:, :at] - old[:, :at]
        spread = (new[:, at :: self._stride] - variances) / variances
        moves = shift[:, :p] ** 2 / variances + spread * spread / 4
        chances = (shift[:, p:] ** 2).sum(axis=1) / max(len(self.prior.levels), 1)
        return float(np.abs(moves.sum(axis=1) / max(p, 1) + chances).max())


@functools.cache
def _pair_positions(p: int) -> np.ndarray:
    """For each cell of a symmetric matrix, its place among the pairs."""
    positions = np.zeros((p, p), np.intp)
    positions[np.tril_indices(p)] = np.arange(p * (p + 1) // 2)
    return np.maximum(positions, positions.T)
