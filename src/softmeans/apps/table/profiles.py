"""The preparation of time courses and other profiles: each row is standardised by itself."""

import math
from typing import ClassVar

import numpy as np
import polars as pl

from softmeans.apps.table.preparation import Feature, Preparation, Prepared, counted

MIN_POINTS = 3
# Below this share of a row's level, its deviation is rounding error.
_FLAT = 1e-12


class Profiles(Preparation, tag="profiles", frozen=True):
    """Mfuzz's filter.NA, fill.NA (if ``fill_gaps``), filter.std and standardise, in that order."""

    units_caption: ClassVar[str] = "In standard deviations from each row's own mean."

    columns: list[str]
    max_missing: float
    min_deviation: float
    fill_gaps: bool

    @property
    def features(self) -> list[Feature]:
        return [Feature(name) for name in self.columns]

    @property
    def noise_distance(self) -> float:
        """Every row is this far from a flat line. One with no nearer centre is noise."""
        return math.sqrt(len(self.columns) - 1)

    def apply(self, values: pl.DataFrame) -> Prepared:
        vectors = values[:, self.columns].to_numpy(writable=True)
        gaps = np.isnan(vectors)
        n_gaps, n_columns = gaps.sum(axis=1), len(self.columns)
        sparse = (n_gaps > self.max_missing * n_columns) | (n_gaps > n_columns - 2)
        vectors[gaps] = 0
        means = vectors.sum(axis=1) / np.maximum(n_columns - n_gaps, 1)
        vectors -= means[:, None]
        vectors[gaps] = 0
        freedom = n_columns - 1 - (0 if self.fill_gaps else n_gaps)
        deviations = np.sqrt(np.einsum("nd,nd->n", vectors, vectors) / np.maximum(freedom, 1))
        flat = ~sparse & (deviations <= np.maximum(self.min_deviation, _FLAT * np.abs(means)))
        keep = ~(sparse | flat)
        vectors /= np.where(keep, deviations, 1)[:, None]
        if not self.fill_gaps:
            vectors[gaps] = np.nan

        notes = [f"Each row was scaled to mean 0 and deviation 1 over its {n_columns} columns."]
        if sparse.any():
            notes.append(
                f"Set aside as cluster 0: {counted(sparse.sum(), 'row')} with more than "
                f"{self.max_missing:.0%} gaps. Override with --max-missing."
            )
        if flat.any():
            notes.append(
                f"Set aside as cluster 0: {counted(flat.sum(), 'flat row')}, with a deviation of "
                f"at most {self.min_deviation:g} (--min-deviation)."
            )
        if total := int(n_gaps[keep].sum()):
            fate = "filled with the row's mean" if self.fill_gaps else "left open"
            notes.append(f"{counted(total, 'gap')}: {fate}.")
        return Prepared.keeping(vectors, keep, notes)
