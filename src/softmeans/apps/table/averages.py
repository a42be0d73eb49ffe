"""Each cluster's average beside that of all rows, and so what sets it apart."""

import math

import numpy as np

from softmeans.apps.table.preparation import shortened
from softmeans.apps.table.run import Run, cluster_means
from softmeans.report.findings import MAX_CLUSTERS, Grid, Trait, readable

_MAX_TRAITS, _MIN_EFFECT = 4, 0.25
_PLAIN_DEVIATIONS = 1e-5, 1e13
_OVERALL = -1


class Averages:
    """``effects`` are the clusters' distances from the overall average, in standard deviations.

    Every row pulls at a fuzzy centre, so it would understate how its cluster's own rows differ.
    """

    def __init__(self, run: Run, as_centers: bool) -> None:
        """``as_centers`` shows the estimator's own centres, as users of SPSS expect."""
        self._title = "Centres" if as_centers else "Cluster averages"
        self._run, self._features = run, run.model.preparation.features
        observed = np.ma.masked_invalid(run.straight)
        means, deviations = observed.mean(axis=0).filled(0), observed.std(axis=0).filled(0)
        if as_centers:
            centers = run.model.preparation.straightened(run.centers[:MAX_CLUSTERS])
        else:
            centers = cluster_means(run.straight, run.labels, min(run.n_clusters, MAX_CLUSTERS))
        self._values, self._deviations = np.vstack([centers, means]), deviations
        self.effects = np.nan_to_num(centers - means) / np.where(deviations > 0, deviations, np.inf)

    def traits(self, cluster: int) -> list[Trait]:
        """The largest effects, one a column. A category counts where it is common, not rare."""
        effects = self.effects[cluster]
        is_level = np.array([feature.level is not None for feature in self._features])
        strengths = np.where(is_level, effects, np.abs(effects))
        traits: dict[str, Trait] = {}
        for j in np.argsort(-strengths, kind="stable"):
            if len(traits) == _MAX_TRAITS or strengths[j] < _MIN_EFFECT:
                break
            feature, value = self._features[j], self._shown(cluster, j)
            trait = Trait(shortened(feature.name), value, self._shown(_OVERALL, j), effects[j])
            traits.setdefault(feature.column, trait)
        return list(traits.values())

    def grid(self, shown: np.ndarray) -> Grid:
        """A row for each of the features at the positions ``shown``."""
        n_columns = len(self._values)
        rows = [
            [shortened(self._features[j].name), *(self._shown(i, j) for i in range(n_columns))]
            for j in shown
        ]
        caption = self._run.model.preparation.units_caption
        if any(feature.level for feature in self._features):
            caption += " For a category, its share of the cluster."
        if len(shown) < len(self._features) or self._run.n_clusters > MAX_CLUSTERS:
            caption += " This is an extract."
        header = ["Column", *(f"Cluster {i}" for i in range(1, n_columns)), "All rows"]
        return Grid(self._title, header, rows, caption)

    def _shown(self, cluster: int, position: int) -> str:
        """The column's spread sets the decimals, so that 52.51 and 52.54 do not both read 52.5."""
        feature, value = self._features[position], self._values[cluster, position]
        original, deviation = feature.original(value), self._deviations[position] * feature.scale
        if original is None or feature.date:
            return readable(original)
        if feature.level is not None:
            return f"{original:z.0%}"
        if not _PLAIN_DEVIATIONS[0] < deviation < _PLAIN_DEVIATIONS[1]:
            return readable(original)
        return f"{original:z,.{max(math.ceil(1.5 - math.log10(deviation)), 0)}f}"
