"""Input for the estimators that take any metric, or a precomputed matrix in place of rows."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from softmeans._base import Clusterer
from softmeans._pairwise import MetricLike, check_precomputed, metric_options
from softmeans._validation import check_rows


class MetricClusterer(Clusterer):
    """``metric_params_`` holds what the metric learnt from the rows, such as their variances."""

    metric: MetricLike
    p: float

    @property
    def _precomputed(self) -> bool:
        return self.metric == "precomputed"

    def _rows(self, X: Any, *, reset: bool) -> np.ndarray:
        X = check_rows(self, X, reset=reset, ensure_all_finite=True)
        if reset:
            self.metric_params_ = metric_options(self.metric, X, self.p)
        return check_precomputed(X, square=reset) if self._precomputed else X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._precomputed
        return tags
