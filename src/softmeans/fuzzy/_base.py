"""The estimator that every c-means method specialises."""

import copy
import functools
import warnings
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from softmeans._backends.places import to_host
from softmeans._backends.rows import Model, Output, Rows
from softmeans._base import order_by_size
from softmeans._engine import driver
from softmeans._engine.fuzzifier import Fuzzifier, M
from softmeans._engine.method import Method
from softmeans._engine.precision import float32_holds_weights
from softmeans._engine.survey import Survey, survey
from softmeans._progress import fit_progress
from softmeans._validation import (
    as_generator,
    check_centers,
    check_choice,
    check_integer,
    check_n_clusters,
    check_number,
)
from softmeans.exceptions import CollapseWarning
from softmeans.fuzzy._batches import BatchFitting
from softmeans.fuzzy._spaces import Space


class BaseCMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BatchFitting):
    """Fits and applies a c-means method. A subclass gives ``_method`` and its own parameters.

    Prediction reads only parameters and public fitted attributes, so those are the whole model.
    """

    _algorithms: tuple[str, ...] = ("auto", "plain")
    _fuzzifier: Fuzzifier = M
    _mends_collapse = True
    _sums_over_rows = True

    n_clusters: int
    m: float | str
    init: str | ArrayLike
    n_init: int
    max_iter: int
    tol: float
    algorithm: str
    random_state: Any
    verbose: bool
    m_: float

    # What a method may override

    def _method(self, m: float) -> Method:
        """The method at fuzzifier ``m``. It may read what ``_prepare`` has set."""
        raise NotImplementedError

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        """The same, where fitting needs more than applying does."""
        return self._method(m)

    def _start(self) -> Any:
        return self.init

    def _check_parameters(self) -> None:
        """Check the subclass's own parameters."""

    def _learn_space(self, rows: Rows) -> None:
        """Set the fitted attributes that ``_space`` reads."""

    def _space(self) -> Space:
        return Space()

    def _survey(self, rows: Rows) -> Survey:
        return survey(rows, self.n_clusters)

    def _prepare(self, rows: Rows, facts: Survey) -> None:
        """Set the fitted attributes whose defaults come from the data."""

    def _store(self, extras: np.ndarray) -> None:
        """Set fitted attributes from the columns of the state that follow the centres."""

    def _extras(self) -> np.ndarray | None:
        """Those columns again, from the fitted attributes."""
        return None

    def _store_centers(self, centers: np.ndarray, dtype: np.dtype) -> None:
        self.cluster_centers_ = self._space().restore(centers).astype(dtype)

    def _embedded_centers(self) -> np.ndarray:
        return self._space().embed(np.asarray(self.cluster_centers_, np.float64))

    def _conclude(self, raw: Rows, rows: Rows) -> None:
        """Set the fitted attributes that need the final model and the rows."""

    def _as_distances(self, values: Any) -> Any:
        """What ``transform`` reports for the pass's distances, which are usually squared."""
        values **= 0.5
        return values

    # The scikit-learn interface

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters of ``X``, one row per sample. A weight of 2 acts as a repeated row."""
        self._check_parameters()
        rng, max_iter = as_generator(self.random_state), check_integer("max_iter", self.max_iter)
        bar = fit_progress(type(self).__name__, max_iter) if self.verbose else nullcontext()
        with self._open(X, sample_weight, reset=True) as raw, bar as progress:
            k = check_n_clusters(self.n_clusters, raw.shape[0])
            m = self._given_m()
            self._learn_space(raw)
            rows = self._space().rows(raw)
            if self._fuzzifier is M and not float32_holds_weights(m or 2, k):
                rows.dtype = np.dtype(np.float64)
            facts = self._survey(rows)
            settings = self._settings(rows, progress)
            self._prepare(rows, facts)
            lower = self._fuzzifier.lowered if m is None and self._mends_collapse else None
            m = m or self._fuzzifier.automatic(facts, k)
            method_for = functools.partial(self._method_to_fit, facts=facts)
            result = driver.fit(rows, facts, method_for, m, lower, settings, rng)
            self._finish(raw, rows, result)
            self._warn(result, facts)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each row, counted from 0. Noise and rows with no values get -1."""
        return self._output(X, "labels")

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The membership of each row in each cluster, of shape (n_samples, n_clusters)."""
        check_is_fitted(self, "cluster_centers_")
        return self._output(X, "memberships", self._fitted_method().membership_model(self._state()))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The distance from each row to each centre, of shape (n_samples, n_clusters)."""
        return self._as_distances(self._output(X, "distances"))

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the objective on ``X``, so that higher is better."""
        check_is_fitted(self, "cluster_centers_")
        with self._open(X, sample_weight, reset=False) as raw:
            return -self._tally(self._to_apply(raw))[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        # scikit-learn's checks read this from anything that has predict_proba.
        tags.classifier_tags = ClassifierTags(multi_class=getattr(self, "n_clusters", None) != 2)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    # The steps of fitting and applying

    def _given_m(self) -> float | None:
        name, floor, _ = self._fuzzifier
        value = getattr(self, name)
        if isinstance(value, str) and value == "auto":
            return None
        return check_number(f"{name}, unless it is 'auto',", value, low=floor)

    def _settings(self, rows: Rows, progress: driver.Progress | None) -> driver.Settings:
        if isinstance(self.init, str):
            init = check_choice("init, unless it holds centres,", self._start(), driver.STARTS)
        else:
            centers = check_centers(to_host(self.init), self.n_clusters, self.n_features_in_)
            init = self._space().embed(centers) - rows.origin
        return driver.Settings(
            self.n_clusters,
            init,
            check_integer("n_init", self.n_init),
            self.max_iter,
            check_number("tol", self.tol, allow_low=True),
            check_choice("algorithm", self.algorithm, self._algorithms),
            progress,
        )

    def _finish(self, raw: Rows, rows: Rows, result: driver.Fit) -> None:
        """Store the fit. Its figures come from the stored model, so ``predict`` repeats them."""
        setattr(self, f"{self._fuzzifier.name}_", result.m)
        self.n_iter_ = result.run.n_passes
        centers, extras = np.hsplit(result.run.state, [rows.shape[1]])
        centers = centers + rows.origin
        rows = copy.copy(rows)
        rows.origin = np.zeros_like(rows.origin)

        def store(order: Any) -> None:
            self._store_centers(centers[order], rows.dtype)
            self._store(extras[order])

        store(slice(None))
        self.objective_, sizes = self._tally(rows)
        if isinstance(self.init, str):
            store(order := order_by_size(sizes, centers))
            sizes = sizes[order]
        self._sizes, self._history = sizes, None
        self.labels_ = rows.output(self._model(), "labels")
        self._conclude(raw, rows)

    def _warn(self, result: driver.Fit, facts: Survey) -> None:
        def warn(message: str, category: type[Warning] = ConvergenceWarning) -> None:
            warnings.warn(message, category, stacklevel=4)

        if result.n_distinct < self.n_clusters:
            warn(
                f"X has only {result.n_distinct} distinct rows, so some of the "
                f"n_clusters={self.n_clusters} centres are equal. Ask for fewer clusters."
            )
        elif result.collapsed:
            warn(self._collapse_message(result.m, facts), CollapseWarning)
        elif not result.run.weights.any(axis=1).all():
            warn(
                "Some clusters attract no rows, so their centres were left where they stood. "
                "Ask for fewer clusters, or start them nearer to the data."
            )
        if not result.run.converged:
            warn(f"The centres were still moving after max_iter={self.max_iter} passes. Raise it.")

    def _collapse_message(self, m: float, facts: Survey) -> str:
        name, _, automatic = self._fuzzifier
        problem = f"Some clusters have collapsed into one at {name}={m:g}"
        if self._given_m() is None:
            return f"{problem}, even after lowering {name}. Ask for fewer clusters."
        safe = automatic(facts, self.n_clusters)
        return (
            f"{problem}, so their memberships are nearly equal. Use "
            f"{name}={safe if safe < m else self._fuzzifier.lowered(m):g}, or {name}='auto', "
            f"which lowers {name} until they separate."
        )

    def _fitted_method(self) -> Method:
        return self._method(getattr(self, f"{self._fuzzifier.name}_"))

    def _state(self) -> np.ndarray:
        centers, extras = self._embedded_centers(), self._extras()
        return centers if extras is None else np.hstack([centers, extras])

    def _model(self) -> Model:
        return self._fitted_method().model(self._state())

    def _tally(self, rows: Rows) -> tuple[float, np.ndarray]:
        return rows.tally(self._model())

    def _to_apply(self, raw: Rows) -> Rows:
        raw.dtype = np.promote_types(raw.dtype, self.cluster_centers_.dtype)
        return self._space().rows(raw)

    def _output(self, X: ArrayLike, name: Output, model: Model | None = None) -> Any:
        check_is_fitted(self, "cluster_centers_")
        with self._open(X, reset=False) as raw:
            return self._to_apply(raw).output(model or self._model(), name)
