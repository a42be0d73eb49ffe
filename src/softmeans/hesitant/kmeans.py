"""Hierarchical hesitant fuzzy K-means."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.sampling import choose
from softmeans._backends.threads import Workers
from softmeans._base import CenterEstimator
from softmeans._engine.driver import Settings, converge
from softmeans._engine.partition import cut, order_by_size, relabelled, warn_of_empty_clusters
from softmeans._methods.base import Capabilities, parameters
from softmeans._methods.crisp.hesitant.space import HesitantLloyd, Rules, measure_objects
from softmeans._methods.crisp.hesitant.vectors import (
    Measure,
    as_elements,
    check_padding,
    count_ratings,
)
from softmeans._validation import (
    as_generator,
    check_choice,
    check_in_memory,
    check_integer,
    check_n_clusters,
    check_weights,
)
from softmeans.hesitant.ratings import check_scale, read_ratings


@parameters
class HesitantKMeans(CenterEstimator):
    """K-means for objects with several ratings per attribute, started from a hierarchy.

    Use it when raters disagree, or one rater hesitates, and the spread matters as well as the
    mean. The clusters with the nearest centres merge until ``n_clusters`` are left, and K-means
    runs from those. The objective is the sum over objects of distance^order to the centre.

    The method is that of Chen, Xu and Xia (2014), reconstructed from their abstract. Unlike the
    literature, elements are padded once per attribute and not pair by pair, which keeps the
    triangle inequality. Time is O(n k L) a pass for L padded ratings per object, and memory O(n L).

    Parameters
    ----------
    n_clusters : int, default=3
    metric : {"euclidean", "hamming", "minkowski", "hausdorff"}, default="euclidean"
        ``"minkowski"`` is the generalised distance of order ``p``; ``"hamming"`` (also called
        ``"manhattan"``) and ``"euclidean"`` are its orders 1 and 2. ``"hausdorff"`` takes only
        the largest difference in each attribute, also at order ``p``.
    p : float, default=2
    attribute_weights : array of shape (n_attributes,), default=None
    padding : {"pessimistic", "optimistic"} or float, default="pessimistic"
        A short element is extended with its lowest rating, its highest, or a value that share
        of the way between them.
    average : {"auto", "hfa", "mean"}, default="auto"
        How a centre is made, position by position. In the hesitant fuzzy average, one rating at
        the top of the scale takes its position to the top. So ``"auto"`` is ``"hfa"`` for degrees
        from 0 to 1 that are all below 1, and otherwise ``"mean"``.
    scale : (low, high), default=None
        The possible ratings, such as (1, 5). Centres are in these units; distances are not.
    init : "hierarchy" or centres in any form that ``X`` may take, default="hierarchy"
    sample_size : int, default=2000
        The hierarchy takes quadratic time, so beyond this many objects it is built on a sample.
    max_iter : int, default=300
    random_state : int, Generator or None, default=None
        It draws that sample. Nothing else is random.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_attributes, longest element)
        Sorted ratings, padded with NaN.
    linkage_ : ndarray
        The hierarchy in SciPy's format. Its heights can fall, so never cut it by height.
    hierarchy_indices_ : ndarray
        The objects that are its leaves.
    initial_labels_ : ndarray of shape (n_objects,)
        The clusters before K-means, numbered like ``labels_``.
    labels_, objective_, n_iter_

    Examples
    --------
    >>> X = [[[0.1, 0.2], [0.3]], [[0.2], [0.2, 0.3]], [[0.8, 0.9], [0.7, 0.9]]]
    >>> HesitantKMeans(2).fit_predict(X).tolist()
    [0, 0, 1]
    """

    n_clusters: int = field(default=3, kw_only=False)
    metric: str = "euclidean"
    p: float = 2
    attribute_weights: ArrayLike | None = None
    padding: str | float = "pessimistic"
    average: str = "auto"
    scale: tuple[float, float] | None = None
    init: Any = "hierarchy"
    sample_size: int = 2000
    max_iter: int = 300
    random_state: Any = None

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities("ratings", distances=True)

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the objects of ``X``, in any form that ``read_ratings`` takes."""
        values = self._degrees(X, reset=True)
        k = check_n_clusters(self.n_clusters, len(values))
        settings = Settings(k, max_iter=check_integer("max_iter", self.max_iter), tol=0)
        lloyd = HesitantLloyd(count_ratings(values).max(axis=0), self._rules(values))
        with Workers() as workers:
            rows = lloyd.rows(values, check_weights(sample_weight, len(values)), workers)
            named = isinstance(self.init, str)
            start, cut_labels = self._cut_hierarchy(rows, lloyd) if named else self._given(lloyd)
            first_labels = np.where(
                cut_labels < 0, rows.output(lloyd.model(start), "labels"), cut_labels
            )
            run = converge(rows, lloyd, start, 1, settings)
            sizes = rows.tally(lloyd.model(run.state)).sizes
            order = order_by_size(sizes, run.state) if named else np.arange(k)
            low, high = check_scale(self.scale)
            centers = np.clip(low + (high - low) * run.state[order], low, high)
            # Assigned by the centres as stored, so that predict breaks ties alike.
            stored = lloyd.model((centers - low) / (high - low))
            self.labels_, (self.objective_, sizes) = rows.assigned(stored)
        self.cluster_centers_ = as_elements(centers, lloyd.lengths)
        self.initial_labels_, self.n_iter_ = relabelled(first_labels, order, k), run.n_passes
        run.warn_if_unfinished()
        warn_of_empty_clusters(sizes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The nearest centre to each object, counted from 0."""
        return self._distances(X).argmin(axis=1).astype(np.int32)

    def transform(self, X: Any) -> np.ndarray:
        """The distance, from 0 to 1, from each object to each centre."""
        return self._distances(X)

    def score(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the objective on ``X``, so that higher is better."""
        costs = self._distances(X).min(axis=1) ** self._rules().measure.order
        weights = check_weights(sample_weight, len(costs))
        return -float((costs if weights is None else costs * weights).sum())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags

    def _rules(self, training: np.ndarray | None = None) -> Rules:
        measure = Measure.checked(self.metric, self.p, self.attribute_weights, self.n_features_in_)
        average = check_choice("average", self.average, ("auto", "hfa", "mean"))
        if average == "auto" and check_scale(self.scale) == (0, 1) and training is not None:
            average = "mean" if (training == 1).any() else "hfa"
        return Rules(measure, check_padding(self.padding), average == "hfa")

    def _unit_ratings(self, X: Any) -> np.ndarray:
        low, high = check_scale(self.scale)
        values = np.ascontiguousarray(read_ratings(X, scale=self.scale).values)
        return values if (low, high) == (0, 1) else (values - low) / (high - low)

    def _degrees(self, X: Any, *, reset: bool) -> np.ndarray:
        """The ratings from 0 to 1. Records or checks the attributes' number and names."""
        check_in_memory(self, X)
        values = self._unit_ratings(X)
        named = X if hasattr(X, "columns") else values[:, :, 0]
        self._check_columns(named, reset)
        return values

    def _distances(self, X: Any) -> np.ndarray:
        self._check_fitted()
        values, centers = self._degrees(X, reset=False), self._unit_ratings(self.cluster_centers_)
        with Workers() as workers:
            return measure_objects(values, centers, self._rules(), workers)

    def _cut_hierarchy(self, rows: ArrayRows, lloyd: HesitantLloyd) -> tuple[np.ndarray, Any]:
        """The centres that K-means starts from, and the labels of the hierarchy's leaves."""
        check_choice("init, unless it holds centres,", self.init, ["hierarchy"])
        leaves, k = np.flatnonzero(rows.row_weights()), self.n_clusters
        check_n_clusters(k, len(leaves))
        size = max(check_integer("sample_size", self.sample_size), k)
        leaves = leaves[choose(len(leaves), size, as_generator(self.random_state))]
        sample = rows.subset(leaves)
        self.hierarchy_indices_, self.linkage_ = leaves, lloyd.hierarchy(sample)
        labels = np.full(rows.shape[0], -1, np.int32)
        labels[leaves] = cut(self.linkage_, k)
        return lloyd.averages(sample, labels[leaves], k), labels

    def _given(self, lloyd: HesitantLloyd) -> tuple[np.ndarray, Any]:
        centers, k, lengths = self._unit_ratings(self.init), self.n_clusters, lloyd.lengths
        if centers.shape[:2] != (k, len(lengths)) or (count_ratings(centers) > lengths).any():
            raise ValueError(
                f"init must hold {k} centres of {len(lengths)} attributes, with no more ratings "
                f"than the longest elements of X, which have {lengths.tolist()}."
            )
        return lloyd.rows(centers).X, -1
