"""What the spatial methods start from: cleaned planes, their noise, first centres and the field."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._methods.cmeans import FuzzyCMeans
from softmeans.apps.image.sampling import Sample
from softmeans.apps.image.segment.bias import NO_SIGNAL, Field, fit_field
from softmeans.apps.image.segment.filters import denoise, window_mean
from softmeans.apps.image.segment.grid import Grid
from softmeans.apps.image.segment.noise import estimate_noise, remove_impulses

# Cutting normal noise in two gives means this many deviations apart.
_SPLIT_NOISE = 1.6
_BLUR_ROUNDS = 3


@dataclass
class Prepared:
    """``planes`` are denoised and ``centers`` fit them. Both are corrected for ``field``."""

    planes: np.ndarray
    noise: np.ndarray
    centers: np.ndarray
    field: Field | None


def prepare(
    grid: Grid,
    planes: np.ndarray,
    n_clusters: int,
    deviation: np.ndarray | None,
    shaded: np.ndarray | None,
    rare: np.ndarray | None,
    random_state: Any,
) -> Prepared:
    """Overwrites ``planes``. A field is fitted to the ``shaded`` pixels, if no class is signed."""
    remove_impulses(grid, planes)
    noise = estimate_noise(Sample(grid.view(planes), grid.mask)) if deviation is None else deviation
    planes = denoise(grid, planes, noise)
    rare = None if rare is None else rare[grid.box]
    clearest, centers = _first_centers(grid, planes, n_clusters, noise, rare, random_state)
    field = None
    if shaded is not None and n_clusters > 1 and centers.min() > -NO_SIGNAL * centers.max():
        # Rare pixels' contrast would be all that the field saw, so they and their class sit out.
        fitted = grid.mask & shaded[grid.box]
        sample = Sample(grid.view(clearest), fitted if rare is None else fitted & ~rare)
        common = np.unique(ArrayRows(sample.values.astype(np.float32)).labels(centers))
        field, centers[common] = fit_field(sample, grid.box, centers[common])
    return Prepared(correct(grid, planes, field), noise, centers, field)


def _first_centers(
    grid: Grid,
    planes: np.ndarray,
    n_clusters: int,
    noise: np.ndarray,
    rare: np.ndarray | None,
    random_state: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """The planes that show the classes best, and their centres from plain FCM.

    FCM would rather split a large noisy class than find a small one. Centres as close as the noise
    are the sign of that, and a blurred image then shows whether they can stand farther apart.
    """
    widest = -1.0
    for _ in range(_BLUR_ROUNDS + 1):
        sample = Sample(grid.view(planes), grid.mask, rare=rare)
        # A sample can miss a tiny class, but then it has too few values to go round.
        rows = sample.values if sample.holds(n_clusters) else planes[:, grid.inside].T
        start = FuzzyCMeans(n_clusters, m=2, random_state=random_state)
        centers = start.fit(rows.astype(np.float32)).cluster_centers_.astype(np.float64)
        gaps = np.linalg.norm(centers[:, None] - centers, axis=2)
        gap = gaps[np.triu_indices(n_clusters, 1)].min(initial=np.inf)
        if gap > widest:
            widest, best = gap, (planes, centers)
        if widest >= _SPLIT_NOISE * np.linalg.norm(noise):
            break
        planes = window_mean(grid, window_mean(grid, planes))
    return best


def correct(grid: Grid, planes: np.ndarray, field: Field | None) -> np.ndarray:
    """Divide ``planes`` by the field, in place."""
    if field and field.degree:
        view = grid.view(planes)
        view /= field.within_box().gain(grid.mask.shape)
    return planes
