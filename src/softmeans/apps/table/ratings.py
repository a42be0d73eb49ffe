"""The preparation for hesitant k-means: cells of several ratings, or a row for each rater."""

from typing import Any, ClassVar

import numpy as np
import polars as pl

from softmeans import hesitant
from softmeans.apps.table.preparation import Feature, Preparation, Prepared, counted, listed


class Ratings(Preparation, tag="ratings", frozen=True):
    """Rows that agree in the ``objects`` columns are one sample. Its vector is its mean ratings."""

    units_caption: ClassVar[str] = "As mean ratings. centers.csv has the hesitant elements."

    columns: list[str]
    objects: list[str]
    scale: tuple[float, float] | None
    decimal: str | None

    @property
    def features(self) -> list[Feature]:
        return [Feature(name) for name in self.columns]

    @property
    def needs(self) -> dict[str, str]:
        return dict.fromkeys([*self.objects, *self.columns], "text")

    @property
    def parameters(self) -> dict[str, Any]:
        return {} if self.scale is None else {"scale": self.scale}

    def apply(self, values: pl.DataFrame) -> Prepared:
        keys = None
        if self.objects:
            keys = values.select(pl.concat_str(self.objects, separator="\x1f")).to_series()
        try:
            ratings = hesitant.read_ratings(
                values[:, self.columns], scale=self.scale, objects=keys, decimal=self.decimal
            )
        except ValueError as error:
            raise ValueError(f"{error} (See --rating-scale LOW HIGH and --decimal.)") from error
        low, high = self.scale or (0, 1)
        notes = [f"Ratings from {low:g} to {high:g} (--rating-scale): {listed(self.columns)}."]
        if len(ratings.values) < len(values):
            objects = counted(len(ratings.values), "object")
            notes.append(f"Rows with the same {listed(self.objects)} were joined into {objects}.")
        return Prepared(np.nanmean(ratings.values, axis=2), ratings.values, ratings.owners, notes)

    def centers_table(self, centers: np.ndarray, estimator: Any) -> dict[str, list[Any]]:
        return {
            name: [hesitant.format_element(center[j]) for center in estimator.cluster_centers_]
            for j, name in enumerate(self.columns)
        }
