"""The bias field: a smooth gain, the exponential of a polynomial whose degree the data choose."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._engine.driver import Settings, converge
from softmeans._engine.iteration import Iteration, Step, fuzzy_c_means
from softmeans.apps.image.sampling import Sample

# A class without signal lies within this share of the brightest centre from 0, on either side.
NO_SIGNAL = 0.1
_MAX_DEGREE = 5
_MAX_LOG_GAIN = 3
_PIXELS_PER_TERM = 50
# A degree must lower the scatter by this share: more in a plane, whose few regions are easier to
# fit than a volume's. Anatomy's trickle adds up to the last share.
_PLANE_COST, _VOLUME_COST, _MAX_TRICKLE = 0.04, 0.015, 0.025
# Anatomy alone lets a quadratic field take about 5% off J. This share left means a real one.
_BOWL_SHARE = 0.75
# It may raise the scatter by this much. Flattening a smooth object into noise raises it by 0.4.
_BOWL_SLACK = 0.1
# Classes with less than this share of the variance within them leave nothing to correct.
_TIGHT = 1e-4
_TOL = 5e-4


class Field(NamedTuple):
    """Legendre coefficients by degree along each axis and by channel, over the mask's ``box``.

    Away from the pixels that it was fitted to, the logarithm keeps within its ``limits`` on them.
    """

    coefficients: np.ndarray
    box: tuple[slice, ...]
    limits: np.ndarray

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def within_box(self) -> "Field":
        """The same field, for an image that is cropped to the box."""
        return self._replace(box=tuple(slice(0, span.stop - span.start) for span in self.box))

    def gain(self, shape: tuple[int, ...]) -> np.ndarray:
        field = np.moveaxis(self.coefficients, -1, 0).astype(np.float32)
        for length, span in zip(shape, self.box, strict=True):
            along = _legendre(np.arange(length), span).astype(np.float32)
            field = np.tensordot(field, along[: self.degree + 1], axes=(1, 0))
        field = np.moveaxis(field, 0, -1)
        return np.exp(field.clip(*self.limits, out=field), out=field)


class _Trial(NamedTuple):
    degree: int
    centers: np.ndarray
    coefficients: np.ndarray
    objective: float
    variance: float
    limits: np.ndarray

    @property
    def scatter(self) -> float:
        """log(J / T), which a change of contrast leaves alone."""
        return math.log(self.objective / self.variance + _TIGHT)


def fit_field(
    sample: Sample, box: tuple[slice, ...], centers: np.ndarray
) -> tuple[Field, np.ndarray]:
    """The field that best tightens the classes, flat if none earns its place, and their centres.

    The sample's positions are relative to ``box``.
    """
    n_pixels, n_channels = sample.values.shape
    unit = np.sqrt(np.mean(sample.values**2))
    powers, terms = _polynomials(sample.positions, box)
    # Pixels without signal get no field. It would cost nothing there, and let it dim all the rest.
    values = np.ascontiguousarray(sample.values.T / unit, np.float32)
    has_signal = (centers >= NO_SIGNAL * centers.max(axis=0)).all(axis=1)
    lit = has_signal[ArrayRows(values.T).labels(centers / unit)]
    terms *= lit
    # Orthonormal terms make a coefficient's change the field's, and keep its mean logarithm at 0.
    gram = terms @ terms.T / max(lit.sum(), 1) + 1e-9 * np.eye(len(terms))
    mixing = np.linalg.inv(np.linalg.cholesky(gram))[1:]
    basis = (mixing @ terms).astype(np.float32)

    trials = _trials(values, basis, powers[1:].sum(axis=1), centers / unit)
    is_volume = sum(span.stop - span.start > 1 for span in box) == 3
    best = _choose(list(trials), n_pixels, _VOLUME_COST if is_volume else _PLANE_COST)
    used = len(best.coefficients)
    coefficients = np.zeros((*[best.degree + 1] * len(box), n_channels))
    coefficients[*powers[: used + 1].T] = mixing[:used, : used + 1].T @ best.coefficients
    return Field(coefficients, box, best.limits), best.centers * unit


def _choose(trials: list[_Trial], n_pixels: int, cost: float) -> _Trial:
    """The highest degree that gains more than anatomy and noise would give it."""
    # A real field is spent after a few degrees. What the last two still gain is mostly anatomy.
    trickle = (trials[-3].scatter - trials[-1].scatter) / 2 if len(trials) > _MAX_DEGREE else 0
    degree_cost = cost + min(max(trickle, 0), _MAX_TRICKLE)
    best = trials[0]
    for trial in trials[1:]:
        # Schwarz's criterion prices the fit to noise, which matters in small images.
        chance = (len(trial.coefficients) - len(best.coefficients)) * math.log(n_pixels) / n_pixels
        needed = chance + degree_cost * (trial.degree - best.degree)
        # J must fall too, or the field merely exaggerates the contrast.
        tighter = trial.objective < best.objective * math.exp(-chance)
        # A bright middle passes for white matter, so removing it lowers T as much as it does J.
        is_bowl = trial.degree == 2 and trial.objective < _BOWL_SHARE * best.objective
        bar = trials[0].scatter + _BOWL_SLACK if is_bowl else best.scatter - needed
        best = trial if tighter and trial.scatter < bar else best
    return best


def _trials(
    values: np.ndarray, basis: np.ndarray, degrees: np.ndarray, centers: np.ndarray
) -> Iterator[_Trial]:
    """A fit at each degree that the sample can support, started from the one before."""
    rows, settings = ArrayRows(values.T), Settings(len(centers), max_iter=100, tol=_TOL)
    coefficients = np.empty((0, len(values)))
    for degree in range(_MAX_DEGREE + 1):
        n_terms = int(np.sum(degrees <= degree))
        if n_terms * _PIXELS_PER_TERM > values.shape[1]:
            return
        method = _CentersAndField(values, basis[:n_terms], len(centers))
        coefficients = np.pad(coefficients, [(0, n_terms - len(coefficients)), (0, 0)])
        run = converge(rows, method, method.join(centers, coefficients), 1, settings)
        centers, coefficients = method.split(run.state)
        field = coefficients.T.astype(np.float32) @ basis[:n_terms]
        limits = np.array([field.min(axis=1), field.max(axis=1)])
        # No lamp or coil is so uneven. The field has begun to move things from class to class.
        if np.ptp(limits, axis=0).max() > _MAX_LOG_GAIN:
            return
        variance = float(method.corrected(coefficients).var(axis=1).sum()) * values.shape[1]
        yield _Trial(degree, centers, coefficients, run.objective, max(variance, 1e-30), limits)


class _CentersAndField(Iteration):
    """Fuzzy c-means on corrected pixels. The state is one row: the centres, then the field.

    The field minimises J / sqrt(T), for the fuzzy objective J and the total variance T. J alone
    rewards a field that flattens the anatomy, and J / T one that paints classes of its own.
    """

    def __init__(self, values: np.ndarray, basis: np.ndarray, n_clusters: int) -> None:
        self._fcm = fuzzy_c_means(2)
        super().__init__(self._fcm.stages, self._fcm.constants, "extrapolation", descends=False)
        self._values, self._basis, self._n_clusters = values, basis, n_clusters
        self._inverses: np.ndarray | None = None

    def join(self, centers: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return np.vstack([centers, coefficients]).reshape(1, -1)

    def split(self, state: np.ndarray) -> list[np.ndarray]:
        return np.vsplit(state.reshape(-1, len(self._values)), [self._n_clusters])

    def corrected(self, coefficients: np.ndarray) -> np.ndarray:
        logarithm = coefficients.T.astype(np.float32) @ self._basis
        return self._values / np.exp(logarithm.clip(-_MAX_LOG_GAIN, _MAX_LOG_GAIN))

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        centers, coefficients = self.split(state)
        x = self.corrected(coefficients)
        rows = ArrayRows(x.T)
        objective, moved, sizes = self._fcm.step(rows, centers)
        w = rows.output(self._fcm.model(centers), "weights", order="F").T
        total, deviations = w.sum(axis=0), x - x.mean(axis=1, keepdims=True)
        scatter = objective / max(float(np.sum(deviations**2)), 1e-30)
        slopes = x * (total * x - moved.T.astype(np.float32) @ w - scatter / 2 * deviations)
        if self._inverses is None:
            # Gauss-Newton curvature. It only scales the step, so it need not be kept current.
            curvatures = [(self._basis * weight) @ self._basis.T for weight in total * x**2]
            self._inverses = np.linalg.pinv(np.array(curvatures, np.float64), 1e-3, hermitian=True)
        change = np.einsum("cst,tc->sc", self._inverses, self._basis @ slopes.T)
        return Step(objective, self.join(moved, coefficients + change), sizes)


def _polynomials(
    positions: tuple[np.ndarray, ...], box: tuple[slice, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The powers along each axis of every term, lowest degree first, and the terms' values."""
    ranges = (range(min(_MAX_DEGREE + 1, span.stop - span.start)) for span in box)
    powers = np.array(sorted(itertools.product(*ranges), key=sum))
    powers = powers[powers.sum(axis=1) <= _MAX_DEGREE]
    terms = np.ones((len(powers), len(positions[0])))
    for along, span, power in zip(positions, box, powers.T, strict=True):
        terms *= _legendre(along + span.start, span)[power]
    return powers, terms


def _legendre(positions: np.ndarray, span: slice) -> np.ndarray:
    """Degrees by positions. Beyond ``span`` the polynomials keep their values at its ends."""
    scaled = (2 * positions + 1 - span.start - span.stop) / (span.stop - span.start)
    return legvander(scaled.clip(-1, 1), _MAX_DEGREE).T
