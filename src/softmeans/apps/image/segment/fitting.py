"""Running a spatial method by name."""

import functools
from typing import Any, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._engine.driver import Settings, converge
from softmeans._methods.cmeans import FuzzyCMeans
from softmeans._validation import check_integer, check_number
from softmeans.apps.image.centers import darkest_first
from softmeans.apps.image.sampling import Sample
from softmeans.apps.image.segment.filters import window_mean, window_median
from softmeans.apps.image.segment.grid import Grid
from softmeans.apps.image.segment.plain import Classes
from softmeans.apps.image.segment.preparation import Prepared
from softmeans.apps.image.segment.spatial import (
    FLICM,
    AdaptivePenalty,
    FilteredCMeans,
    SpatialMethod,
)
from softmeans.exceptions import warn

# A clean image has noise below this share of its RMS radius, and a large one this many pixels.
_CLEAN, _LARGE = 0.05, 1 << 20
# Each method's own parameters.
SPATIAL_METHODS = {
    "adaptive": (),
    "fcm_s1": ("alpha",),
    "fcm_s2": ("alpha",),
    "kfcm_s1": ("alpha", "sigma"),
    "kfcm_s2": ("alpha", "sigma"),
    "flicm": (),
}


class SpatialOptions(NamedTuple):
    m: float = 2.0
    tol: float = 1e-3
    max_iter: int = 300
    alpha: float = 4.0
    sigma: float | None = None

    @classmethod
    def of(cls, method: str, parameters: dict[str, Any]) -> "SpatialOptions":
        known = ("m", "tol", "max_iter", *SPATIAL_METHODS[method])
        if unknown := sorted(parameters.keys() - set(known)):
            raise ValueError(
                f"{method!r} has no parameter {unknown[0]!r}. It has: {', '.join(known)}."
            )
        given = cls(**parameters)
        return cls(
            check_number("m", given.m, low=1),
            check_number("tol", given.tol, allow_low=True),
            check_integer("max_iter", given.max_iter),
            check_number("alpha", given.alpha, allow_low=True),
            None if given.sigma is None else check_number("sigma", given.sigma),
        )


def fit_spatial(name: str, grid: Grid, start: Prepared, options: SpatialOptions) -> Classes:
    spread = float(Sample(grid.view(start.planes), grid.mask).values.var(axis=0).sum())
    method = _build(name, grid, start, options, spread)
    rows = ArrayRows(start.planes.T)
    settings = Settings(len(start.centers), max_iter=options.max_iter, tol=options.tol)
    centers = start.centers[darkest_first(start.centers)]
    if name == "adaptive" and np.sum(start.noise**2) < _CLEAN**2 * spread and grid.size > _LARGE:
        # Neighbours hardly move its centres, so plain passes over a part spare most full ones.
        part = Sample(grid.view(start.planes), grid.mask, min(grid.size // 8, _LARGE)).values
        plain = FuzzyCMeans(len(centers), m=options.m, init=centers, tol=options.tol / 4)
        centers = plain.fit(part.astype(np.float32)).cluster_centers_.astype(np.float64)
    run = converge(rows, method, centers, spread, settings)
    if not run.converged:
        warn(f"The classes were still changing after max_iter={options.max_iter} passes.")
    order, u = darkest_first(run.state), method.memberships
    if (np.diff(order) < 0).any():
        grid.map(lambda block: np.copyto(u[:, block], u[order, block]))
    labels = grid.restore(method.labels(), fill=-1)[..., 0].copy()
    return Classes(labels, run.state[order], functools.partial(grid.restore, u))


def _build(
    name: str, grid: Grid, start: Prepared, options: SpatialOptions, spread: float
) -> SpatialMethod:
    common = grid, start.planes, len(start.centers), options.m
    if name == "adaptive":
        return AdaptivePenalty(*common, variance=float(np.mean(start.noise**2)))
    if name == "flicm":
        return FLICM(*common)
    filtered = (window_mean if name.endswith("1") else window_median)(grid, start.planes)
    width = 2 * (options.sigma**2 if options.sigma else spread) if name.startswith("k") else None
    return FilteredCMeans(*common, filtered, options.alpha, width)
