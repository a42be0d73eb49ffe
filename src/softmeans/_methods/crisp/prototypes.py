"""K-prototypes, and k-modes: k-means under a cost that takes categories."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Model, Rows, Sums
from softmeans._backends.sampling import shuffled
from softmeans._backends.threads import Workers
from softmeans._engine.driver import Run, Settings, converge
from softmeans._engine.lloyd import Lloyd
from softmeans._engine.partition import order_by_size, warn_of_empty_clusters
from softmeans._engine.seeding import spread_rows
from softmeans._engine.starts import distinct_rows, start_sample
from softmeans._kernels.compiler import compiled_in_place, stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.distances import summed
from softmeans._kernels.lanes import Lanes, minimum
from softmeans._kernels.pipeline import Stages
from softmeans._methods.base import Capabilities, CenterMethod, parameters
from softmeans._methods.mixed_table import MixedTable
from softmeans._validation import (
    as_generator,
    check_choice,
    check_in_memory,
    check_integer,
    check_n_clusters,
    check_number,
    check_row_numbers,
    check_weights,
)


@stage
def _add_capped(total: Lanes, difference: Lanes, constants: Constants, table: Any, f: int) -> Lanes:
    """After the centre, the table has each feature's cap, then its weight.

    Codes that differ do so by at least 1, so a cap of 1 counts a mismatch.
    """
    n = table.shape[1] // 3
    return total + minimum(table[0, n + f], difference * difference) * table[0, 2 * n + f]


_STAGES = Stages(rule=None, distance=summed(_add_capped)._replace(rescaled=False))


class _Prototypes(Lloyd):
    """Means and modes. ``levels`` counts each feature's categories, and is 0 for a number.

    After the features' sums, the terms have each category's weight.
    """

    def __init__(self, levels: np.ndarray, gamma: float) -> None:
        super().__init__(_STAGES)
        self.levels = levels
        self._costs = np.hstack([np.where(levels, 1, np.inf), np.where(levels, gamma, 1)])

    def model(self, state: np.ndarray) -> Model:
        table = np.empty((len(state), 3 * len(self.levels)))
        table[:, : len(self.levels)], table[:, len(self.levels) :] = state, self._costs
        return super().model(table)

    def sums(self, rows: Any, state: np.ndarray) -> Sums:
        labels = np.empty((rows.shape[0], 1), np.int32)
        sums = rows.sums(self.model(state), "labels", labels)
        counts, columns = np.zeros((len(state), self.levels.sum())), np.ascontiguousarray(rows.X.T)
        _count_levels(columns, self.levels, labels[:, 0], rows.row_weights(), counts)
        return sums._replace(terms=np.hstack([sums.terms, counts]))

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        means, counts = sums.terms[:, : len(self.levels)], sums.terms[:, len(self.levels) :]
        updated = super().update(state, sums._replace(terms=means))
        _fill_modes(counts * sums.weights.any(axis=1, keepdims=True), self.levels, updated)
        return updated


@compiled_in_place
def _count_levels(
    columns: np.ndarray,
    levels: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    first = 0
    for f in range(len(levels)):
        for i in range(len(labels) if levels[f] else 0):
            # A row with no values has the label -1, and no code.
            if columns[f, i] == columns[f, i]:
                counts[np.uintp(labels[i]), np.uintp(first + int(columns[f, i]))] += weights[i]
        first += levels[f]


@compiled_in_place
def _fill_modes(counts: np.ndarray, levels: np.ndarray, centers: np.ndarray) -> None:
    """Only where there were values. The lowest code wins a tie."""
    for j in range(len(centers)):
        first = 0
        for f in range(len(levels)):
            most = 0.0
            for code in range(levels[f]):
                if counts[j, first + code] > most:
                    centers[j, f], most = code, counts[j, first + code]
            first += levels[f]


@parameters
class KPrototypes(CenterMethod):
    n_clusters: int = field(default=3, kw_only=False)
    categorical: Any = None
    gamma: float | None = None
    init: Any = "k-means++"
    n_init: int = 10
    max_iter: int = 300
    random_state: Any = None

    @property
    def capabilities(self) -> Capabilities:
        return super().capabilities._replace(takes="categories")

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster a data frame, array or list of rows. A weight of 2 acts as a repeated row."""
        table = self._table(X, reset=True)
        k = check_n_clusters(self.n_clusters, table.shape[0])
        settings = Settings(k, max_iter=check_integer("max_iter", self.max_iter), tol=0)
        self.categorical_ = table.categorical(self.categorical)
        categories = {position: table.categories(position) for position in self.categorical_}
        levels = _levels(categories, table.shape[1])
        with Workers() as workers:
            rows = _encoded(table, categories, sample_weight, workers)
            counting = _Prototypes(levels, 1)
            rows = rows.adapted(counting.model(np.zeros((1, len(levels)))))[0]
            sums = counting.sums(rows, np.zeros((1, len(levels))))
            overall = counting.update(np.full((1, len(levels)), np.nan), sums)[0]
            for position in np.flatnonzero(np.isnan(overall))[:1]:
                name = table.names[position] if table.names else int(position)
                raise ValueError(f"Column {name!r} of X has no values. Drop that column.")
            self.gamma_ = self._gamma(rows, levels, overall)
            lloyd = _Prototypes(levels, self.gamma_)
            if isinstance(self.init, str):
                run = self._best_run(rows, lloyd, overall, settings)
                centers = run.state[
                    order_by_size(rows.tally(lloyd.model(run.state)).sizes, run.state)
                ]
            else:
                start = self._given_start(rows, categories)
                run = converge(rows, lloyd, np.where(np.isnan(start), overall, start), 1, settings)
                centers = run.state
            self.labels_, (self.objective_, sizes) = rows.assigned(lloyd.model(centers))
        self.cluster_centers_, self.n_iter_ = _decoded(centers, categories), run.n_passes
        run.warn_if_unfinished()
        warn_of_empty_clusters(sizes)
        return self

    @contextmanager
    def _open(self, X: Any, sample_weight: Any = None, *, reset: bool) -> Iterator[Rows]:
        self._check_fitted()
        with Workers() as workers:
            yield _encoded(self._table(X, reset), self._categories(), sample_weight, workers)

    def _categories(self) -> dict[int, list[Any]]:
        """Those of the prototypes. Any other differs from all of them alike."""
        prototypes = MixedTable(self.cluster_centers_)
        return {position: prototypes.categories(position) for position in self.categorical_}

    def _model(self, fitted: Any, name: str) -> Model:
        categories = self._categories()
        centers = MixedTable(self.cluster_centers_).encode(categories).T
        return _Prototypes(_levels(categories, centers.shape[1]), self.gamma_).model(centers)

    def _output(self, rows: Any, name: str) -> Any:
        values = super()._output(rows, name)
        if name == "distances":
            values[np.isnan(rows.X).all(axis=1)] = np.inf
        return values

    def _table(self, X: Any, reset: bool) -> MixedTable:
        check_in_memory(self, X)
        table = MixedTable(X)
        self._check_columns(X if table.names else np.empty((0, table.shape[1])), reset)
        return table

    def _gamma(self, rows: ArrayRows, levels: np.ndarray, means: np.ndarray) -> float:
        if self.gamma is not None:
            return check_number("gamma", self.gamma, allow_low=True)
        deviations, weights = [], rows.row_weights()
        for position in np.flatnonzero(levels == 0):
            squares = np.square(rows.X[:, position] - means[position])
            seen = ~np.isnan(squares)
            deviations.append(np.sqrt(np.average(squares[seen], weights=weights[seen])))
        # Constant columns may deviate by rounding error, which would be no basis for gamma.
        varied = np.greater(deviations, 1e-12 * np.abs(means[levels == 0])).any()
        return float(np.mean(deviations) / 2) if varied else 1.0

    def _given_start(self, rows: ArrayRows, categories: dict[int, list[Any]]) -> np.ndarray:
        if np.ndim(np.asarray(self.init, object)) == 1:
            return rows.X[check_row_numbers(np.asarray(self.init), self.n_clusters, rows.shape[0])]
        start, shape = MixedTable(self.init), (self.n_clusters, self.n_features_in_)
        if start.shape != shape:
            raise ValueError(f"init has shape {start.shape}, but the prototypes need {shape}.")
        centers = start.encode(categories).T
        if (centers[:, self.categorical_] < 0).any():
            raise ValueError("init has a category that does not occur in X.")
        return centers

    def _best_run(
        self, rows: ArrayRows, lloyd: Lloyd, overall: np.ndarray, settings: Settings
    ) -> Run:
        check_choice("init, unless it is an array,", self.init, ("k-means++", "random"))
        rng, k = as_generator(self.random_state), self.n_clusters
        drawn = start_sample(rows, k, rng)
        distinct = distinct_rows(drawn)
        weights, seeds = distinct.row_weights(), np.where(np.isnan(distinct.X), overall, distinct.X)
        sample = ArrayRows(np.asfortranarray(distinct.X), weights).like(rows)

        def costs_to(chosen: np.ndarray) -> np.ndarray:
            return sample.output(lloyd.model(seeds[chosen]), "distances", "F").T

        def trial(stream: np.random.Generator) -> Run:
            if self.init == "random":
                chosen = shuffled(weights, stream)
            else:
                chosen = spread_rows(costs_to, weights, k, stream)
            return converge(sample, lloyd, seeds[np.resize(chosen, k)], 1, settings)

        trials = rows.workers.map(trial, rng.spawn(check_integer("n_init", self.n_init)))
        best = min(trials, key=lambda run: run.objective)
        return best if drawn is rows else converge(rows, lloyd, best.state, 1, settings)


def _levels(categories: dict[int, list[Any]], n_features: int) -> np.ndarray:
    return np.array([len(categories.get(position, ())) for position in range(n_features)])


def _encoded(
    table: MixedTable, categories: dict[int, list[Any]], sample_weight: Any, workers: Workers
) -> ArrayRows:
    weights = check_weights(sample_weight, table.shape[0])
    return ArrayRows(table.encode(categories).T, weights, workers)


def _decoded(centers: np.ndarray, categories: dict[int, list[Any]]) -> np.ndarray:
    prototypes = centers.astype(object)
    for position, names in categories.items():
        prototypes[:, position] = [names[int(code)] for code in centers[:, position]]
    plain = all(type(x) in (int, float) and x == float(x) for x in prototypes.flat)
    return prototypes.astype(np.float64) if plain else prototypes
