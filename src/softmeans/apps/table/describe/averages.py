"""Each cluster's averages beside those of all rows, and so what sets it apart."""

import math

import numpy as np
import polars as pl

from softmeans._charts.names import shortened
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.descriptions import Contrast
from softmeans.apps.table.describe.totals import standardised
from softmeans.apps.table.naming import NAME_COLUMN, with_names
from softmeans.apps.table.prepare.roles import DESCRIBED
from softmeans.io.tables.names import numbered
from softmeans.report.findings import MAX_CLUSTERS, Cluster, Grid, Trait, cluster_title, readable

_MAX_CARRIED, _MAX_LEVELS = 30, 6
_PLAIN_DEVIATIONS = 1e-5, 1e13
_OVERALL = -1


class Averages:
    """``effects`` are the clusters' distances from the overall average, in standard deviations.

    Every row pulls at a fuzzy centre, so it would understate how its cluster's own rows differ.
    """

    def __init__(self, found: Clustering, as_centers: bool = False) -> None:
        """``as_centers`` shows the method's own centres, as users of SPSS expect."""
        self._title = "Centres" if as_centers else "Cluster averages"
        self._found, self._features, totals = found, found.features, found.totals
        overall, self._deviations, self._explained = totals.spread()
        self._values = np.vstack([totals.means[1 : MAX_CLUSTERS + 1], overall])
        if as_centers:
            self._values[:-1, : found.n_features] = found.centers[:MAX_CLUSTERS]
        effects = standardised(self._values[:-1], overall, self._deviations)
        self.effects, shares = effects[:, : found.n_features], totals.sizes[1:] / totals.sizes.sum()
        self._contrast = Contrast(self._features, self.effects, totals.means[1:], shares)
        self._names = found.model.names or [""] * found.n_clusters

    def clusters(self, is_worded: bool) -> list[Cluster]:
        """The report's card on each of the first clusters."""
        sizes, contrast = self._found.totals.sizes[1:], self._contrast
        return [
            Cluster(
                i + 1,
                round(sizes[i]),
                float(contrast.shares[i]),
                [self._trait(i, j) for j in contrast.standing_out(i)],
                name=self._names[i],
                description=contrast.description(i) if is_worded else "",
            )
            for i in range(len(self.effects))
        ]

    def _trait(self, cluster: int, j: int) -> Trait:
        feature, effect = self._features[j], self.effects[cluster, j]
        if not feature.is_flag:
            # One answer in words is enough to say what the ranks mean.
            usual = self._shown(_OVERALL, j).partition(" (")[0]
            return Trait(shortened(feature.name), self._shown(cluster, j), usual, effect)
        # A mean of 1.03 for a code of 1 or 2 would say little.
        (value, own), (_, overall) = (
            feature.share_of(effect > 0, self._values[i, j]) for i in (cluster, _OVERALL)
        )
        name = shortened(f"{feature.name}={value}")
        return Trait(name, f"{own:z.0%}", f"{overall:z.0%}", abs(effect))

    def grid(self, shown: np.ndarray) -> Grid:
        """A row for each of the clustered features at the positions ``shown``."""
        caption = self._found.model.preparation.units_caption
        return self._grid(self._title, shown.tolist(), caption, self._found.n_features)

    def carried_grid(self) -> Grid | None:
        """The same for the columns that were not clustered, from those that differ most."""
        reasons = self._found.roles.reasons
        columns = [
            positions
            for name, positions in self._other_columns().items()
            if reasons.get(name) in DESCRIBED and self._explained[positions].any()
        ]
        if not columns:
            return None
        shown: list[int] = []
        for positions in columns:
            shown += sorted(sorted(positions, key=lambda j: -self._explained[j])[:_MAX_LEVELS])
        caption = "These were not clustered. Those that differ most come first."
        return self._grid("Other columns", shown[:_MAX_CARRIED], caption, sum(map(len, columns)))

    def frame(self) -> pl.DataFrame:
        """averages.csv: the clustered columns, and then the others from those that differ most."""
        found, means = self._found, self._found.totals.means[1:]
        own = range(found.n_features * found.model.preparation.keeps_units)
        order = [*own, *(j for positions in self._other_columns().values() for j in positions)]
        names = [self._features[j].name for j in order]
        taken = "cluster", "rows", NAME_COLUMN
        names = [f"{name}_input" if name in taken else name for name in names]
        cells = [list(map(self._features[j].cell, means[:, j])) for j in order]
        columns = [range(1, found.n_clusters + 1), found.totals.sizes[1:], *cells]
        frame = pl.DataFrame(dict(zip(numbered(["cluster", "rows", *names]), columns, strict=True)))
        return with_names(frame, found.model.names)

    def _other_columns(self) -> dict[str, list[int]]:
        """The positions of the features of each column that was averaged as it was read."""
        columns: dict[str, list[int]] = {}
        for j in range(self._found.n_features, len(self._features)):
            columns.setdefault(self._features[j].column, []).append(j)
        used = set(self._found.roles.used)

        def rank(name: str) -> float:
            return -math.inf if name in used else -self._explained[columns[name]].max(initial=0)

        return {name: columns[name] for name in sorted(columns, key=rank)}

    def _grid(self, title: str, shown: list[int], caption: str, n_features: int) -> Grid:
        n_columns, features = len(self._values), [self._features[j] for j in shown]
        rows = [
            [shortened(feature.name), *(self._shown(i, j) for i in range(n_columns))]
            for j, feature in zip(shown, features, strict=True)
        ]
        if any(feature.level for feature in features):
            caption += " For a category, its share of the cluster."
        if any(feature.steps for feature in features):
            caption += " For answers in order, their mean rank from 1, and the nearest answer."
        if len(shown) < n_features or self._found.n_clusters > MAX_CLUSTERS:
            caption += " This is an extract of averages.csv."
        titles = (shortened(cluster_title(i, self._names[i - 1])) for i in range(1, n_columns))
        header = ["Column", *titles, "All rows"]
        return Grid(title, header, rows, caption)

    def _shown(self, cluster: int, position: int) -> str:
        """The column's spread sets the decimals, so that 52.51 and 52.54 do not both read 52.5."""
        feature, value = self._features[position], self._values[cluster, position]
        deviation = self._deviations[position]
        if np.isnan(value) or feature.date:
            return readable(feature.cell(value))
        if feature.level is not None:
            return f"{value:z.0%}"
        if feature.steps:
            return f"{value:.2f} ({feature.answer(value)})"
        if not _PLAIN_DEVIATIONS[0] < deviation < _PLAIN_DEVIATIONS[1]:
            return readable(value)
        # A year has no separator.
        mark = "" if 1800 < value < 2100 and deviation < 100 else ","
        return f"{value:z{mark}.{max(math.ceil(1.5 - math.log10(deviation)), 0)}f}"
