"""Hierarchical hesitant fuzzy K-means."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from softmeans._backends.threads import Workers
from softmeans._base import Clusterer
from softmeans._validation import (
    as_generator,
    check_choice,
    check_in_memory,
    check_integer,
    check_n_clusters,
    check_weights,
)
from softmeans.crisp._lloyd import lloyd
from softmeans.crisp._partition import cut, relabelled, warn_of_empty_clusters
from softmeans.hesitant._space import HesitantSpace, Rules, measure_objects
from softmeans.hesitant._vectors import (
    Measure,
    as_elements,
    as_vectors,
    check_padding,
    count_ratings,
)
from softmeans.hesitant.ratings import check_scale, read_ratings


class HesitantKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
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
        from 0 to 1, and ``"mean"`` on any other ``scale``, where top ratings are common.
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

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        metric: str = "euclidean",
        p: float = 2,
        attribute_weights: ArrayLike | None = None,
        padding: str | float = "pessimistic",
        average: str = "auto",
        scale: tuple[float, float] | None = None,
        init: Any = "hierarchy",
        sample_size: int = 2000,
        max_iter: int = 300,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.metric, self.p = n_clusters, metric, p
        self.attribute_weights, self.padding, self.average = attribute_weights, padding, average
        self.scale, self.init, self.sample_size = scale, init, sample_size
        self.max_iter, self.random_state = max_iter, random_state

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the objects of ``X``, in any form that ``read_ratings`` takes."""
        values = self._degrees(X, reset=True)
        k = check_n_clusters(self.n_clusters, len(values))
        max_iter = check_integer("max_iter", self.max_iter)
        weights = check_weights(sample_weight, len(values))
        lengths = count_ratings(values).max(axis=0)
        with Workers() as workers:
            space = HesitantSpace(values, lengths, self._rules(), weights, workers)
            if isinstance(self.init, str):
                initial_labels, start = self._cut_hierarchy(space, k)
            else:
                start = self._given_centers(space, k)
                initial_labels = space.labels(start)
            run = lloyd(space, start, max_iter)
            order = space.size_order(run.centers) if isinstance(self.init, str) else np.arange(k)
            low, high = check_scale(self.scale)
            centers = np.clip(low + (high - low) * run.centers[order], low, high)
            # Assigned by the centres as stored, so that predict breaks ties alike.
            self.labels_, costs = space.nearest((centers - low) / (high - low))
        self.cluster_centers_ = as_elements(centers, lengths)
        self.initial_labels_ = relabelled(initial_labels, order, k)
        self.objective_, self.n_iter_ = space.total(costs), run.n_passes
        run.warn_if_unfinished()
        warn_of_empty_clusters(self.labels_, k)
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

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _rules(self) -> Rules:
        measure = Measure.checked(self.metric, self.p, self.attribute_weights, self.n_features_in_)
        average = check_choice("average", self.average, ("auto", "hfa", "mean"))
        hfa = check_scale(self.scale) == (0, 1) if average == "auto" else average == "hfa"
        return Rules(measure, check_padding(self.padding), hfa)

    def _unit_ratings(self, X: Any) -> np.ndarray:
        low, high = check_scale(self.scale)
        values = np.ascontiguousarray(read_ratings(X, scale=self.scale).values)
        return values if (low, high) == (0, 1) else (values - low) / (high - low)

    def _degrees(self, X: Any, *, reset: bool) -> np.ndarray:
        """The ratings from 0 to 1. Records or checks the attributes' number and names."""
        check_in_memory(self, X)
        values = self._unit_ratings(X)
        named = X if hasattr(X, "columns") else values[:, :, 0]
        validate_data(self, named, reset=reset, skip_check_array=True)
        return values

    def _distances(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "cluster_centers_")
        values, centers = self._degrees(X, reset=False), self._unit_ratings(self.cluster_centers_)
        with Workers() as workers:
            return measure_objects(values, centers, self._rules(), workers)

    def _cut_hierarchy(self, space: HesitantSpace, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The labels and centres that K-means starts from."""
        check_choice("init, unless it holds centres,", self.init, ["hierarchy"])
        leaves = np.flatnonzero(space.weights)
        check_n_clusters(k, len(leaves))
        size = max(check_integer("sample_size", self.sample_size), k)
        if len(leaves) > size:
            leaves = np.sort(as_generator(self.random_state).choice(leaves, size, replace=False))
        self.hierarchy_indices_, self.linkage_ = leaves, space.hierarchy(leaves)
        labels = np.full(len(space.weights), -1, np.int32)
        labels[leaves] = cut(self.linkage_, k)
        centers = space.centers(labels, k)
        return np.where(labels < 0, space.labels(centers), labels), centers

    def _given_centers(self, space: HesitantSpace, k: int) -> np.ndarray:
        centers = self._unit_ratings(self.init)
        shape = k, len(space.lengths)
        if centers.shape[:2] != shape or (count_ratings(centers) > space.lengths).any():
            raise ValueError(
                f"init must hold {k} centres of {shape[1]} attributes, with no more ratings than "
                f"the longest elements of X, which have {space.lengths.tolist()}."
            )
        return as_vectors(centers, space.lengths, space.rules.padding)
