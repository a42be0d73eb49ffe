"""K-prototypes, and k-modes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.threads import Workers
from softmeans._engine.starts import shuffled_rows, spread_rows, start_sample
from softmeans._validation import (
    as_generator,
    check_choice,
    check_in_memory,
    check_integer,
    check_n_clusters,
    check_number,
    check_weights,
)
from softmeans.crisp._centers import CenterClusterer
from softmeans.crisp._lloyd import Run, lloyd
from softmeans.crisp._mixed import MixedTable
from softmeans.crisp._mixed_space import MixedSpace
from softmeans.crisp._partition import warn_of_empty_clusters
from softmeans.crisp._seeds import check_row_numbers, distinct_rows
from softmeans.crisp._spaces import Space


class KPrototypes(CenterClusterer):
    """K-prototypes (Huang 1998): k-means for tables of numbers and categories.

    A row's cost is its squared distance to the prototype on the numeric columns, plus ``gamma``
    for each category that differs. Prototypes are means and modes, so with no numeric column this
    is k-modes. A missing value (NaN or None) costs nothing and counts in no prototype; an unseen
    category differs from all. Standardise numeric columns that have different units.

    A pass takes O(n k d) time, however many categories there are.

    Parameters
    ----------
    n_clusters : int, default=3
    categorical : column names, positions or a Boolean mask, default=None
        By default, the columns of text, categorical or Boolean type.
    gamma : float, default=None
        By default, half the mean standard deviation of the numeric columns, or 1 without any.
    init : {"k-means++", "random"}, row numbers or prototypes, default="k-means++"
    n_init : int, default=10
        On large tables the starts are compared on a sample.
    max_iter : int, default=300
    random_state : int, Generator or None, default=None

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The prototypes in the columns of ``X``: floats, or objects if any mode is not a number.
    categorical_ : ndarray
        The positions of the categorical columns.
    gamma_, labels_, objective_, n_iter_

    Examples
    --------
    >>> X = [[1.0, "red"], [1.5, "red"], [2.0, None], [9.0, "blue"]]
    >>> KPrototypes(2, random_state=0).fit(X).cluster_centers_.tolist()
    [[1.5, 'red'], [9.0, 'blue']]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        categorical: Any = None,
        gamma: float | None = None,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.categorical, self.gamma = n_clusters, categorical, gamma
        self.init, self.n_init, self.max_iter = init, n_init, max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster a data frame, array or list of rows. A weight of 2 acts as a repeated row."""
        table = self._table(X, reset=True)
        k = check_n_clusters(self.n_clusters, table.shape[0])
        max_iter = check_integer("max_iter", self.max_iter)
        self.categorical_ = table.categorical(self.categorical)
        categories = {position: table.categories(position) for position in self.categorical_}
        with Workers() as workers:
            space = self._space(table, categories, sample_weight, 1, workers)
            overall = space.centers(np.zeros(table.shape[0], np.int32), 1)[0]
            for position in np.flatnonzero(np.isnan(overall))[:1]:
                name = table.names[position] if table.names else int(position)
                raise ValueError(f"Column {name!r} of X has no values. Drop that column.")
            self.gamma_ = space.gamma = self._gamma(space, overall)
            if isinstance(self.init, str):
                run = self._best_run(space, overall, workers)
                centers = run.centers[space.size_order(run.centers)]
            else:
                start = self._given_start(space, categories)
                run = lloyd(space, np.where(np.isnan(start), overall, start), max_iter)
                centers = run.centers
            self._assign(space, centers)
        self.cluster_centers_, self.n_iter_ = _decoded(centers, categories), run.n_passes
        run.warn_if_unfinished()
        warn_of_empty_clusters(self.labels_, k)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @contextmanager
    def _apply(self, X: Any, sample_weight: Any = None) -> Iterator[tuple[Space, np.ndarray]]:
        table, prototypes = self._table(X, reset=False), MixedTable(self.cluster_centers_)
        categories = {position: prototypes.categories(position) for position in self.categorical_}
        with Workers() as workers:
            space = self._space(table, categories, sample_weight, self.gamma_, workers)
            yield space, prototypes.encode(categories).T

    def _table(self, X: Any, *, reset: bool) -> MixedTable:
        check_in_memory(self, X)
        table = MixedTable(X)
        named = X if table.names else np.empty((0, table.shape[1]))
        validate_data(self, named, reset=reset, skip_check_array=True)
        return table

    @staticmethod
    def _space(
        table: MixedTable,
        categories: dict[int, list[Any]],
        sample_weight: Any,
        gamma: float,
        workers: Workers,
    ) -> MixedSpace:
        levels = np.array([len(categories.get(j, ())) for j in range(table.shape[1])])
        weights = check_weights(sample_weight, table.shape[0])
        weights = np.ones(table.shape[0]) if weights is None else np.array(weights)
        return MixedSpace(table.encode(categories), levels, float(gamma), weights, workers)

    def _gamma(self, space: MixedSpace, means: np.ndarray) -> float:
        if self.gamma is not None:
            return check_number("gamma", self.gamma, allow_low=True)
        deviations = []
        for position in np.flatnonzero(space.levels == 0):
            squares = np.square(space.columns[position] - means[position])
            seen = ~np.isnan(squares)
            deviations.append(np.sqrt(np.average(squares[seen], weights=space.weights[seen])))
        # Constant columns may deviate by rounding error, which would be no basis for gamma.
        varied = np.greater(deviations, 1e-12 * np.abs(means[space.levels == 0])).any()
        return float(np.mean(deviations) / 2) if varied else 1.0

    def _given_start(self, space: MixedSpace, categories: dict[int, list[Any]]) -> np.ndarray:
        if np.ndim(np.asarray(self.init, object)) == 1:
            rows = check_row_numbers(np.asarray(self.init), self.n_clusters, len(space.weights))
            return space.columns.T[rows]
        start, shape = MixedTable(self.init), (self.n_clusters, self.n_features_in_)
        if start.shape != shape:
            raise ValueError(f"init has shape {start.shape}, but the prototypes need {shape}.")
        centers = start.encode(categories).T
        if (centers[:, self.categorical_] < 0).any():
            raise ValueError("init has a category that does not occur in X.")
        return centers

    def _best_run(self, space: MixedSpace, overall: np.ndarray, workers: Workers) -> Run:
        check_choice("init, unless it is an array,", self.init, ("k-means++", "random"))
        rng, k = as_generator(self.random_state), self.n_clusters
        rows = ArrayRows(space.columns.T, space.weights)
        drawn = start_sample(rows, k, rng)
        distinct = distinct_rows(drawn)
        sample = space.like(distinct.X, distinct.row_weights())
        seeds = np.where(np.isnan(distinct.X), overall, distinct.X)

        def trial(stream: np.random.Generator) -> tuple[float, Run]:
            if self.init == "random":
                chosen = shuffled_rows(sample.weights, stream)
            else:
                chosen = spread_rows(lambda i: sample.costs(seeds[i]), sample.weights, k, stream)
            run = lloyd(sample, seeds[np.resize(chosen, k)], self.max_iter)
            return sample.objective(run.centers), run

        trials = workers.map(trial, rng.spawn(check_integer("n_init", self.n_init)))
        best = min(trials, key=lambda scored: scored[0])[1]
        return best if drawn is rows else lloyd(space, best.centers, self.max_iter)


def _decoded(centers: np.ndarray, categories: dict[int, list[Any]]) -> np.ndarray:
    prototypes = centers.astype(object)
    for position, names in categories.items():
        prototypes[:, position] = [names[int(code)] for code in centers[:, position]]
    plain = all(type(x) in (int, float) and x == float(x) for x in prototypes.flat)
    return prototypes.astype(np.float64) if plain else prototypes
