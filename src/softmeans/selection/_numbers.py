"""Any input that an estimator takes, as a table of numbers on which to measure its clusters."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.linalg import eigh
from sklearn.base import BaseEstimator
from sklearn.preprocessing import KernelCenterer
from sklearn.utils import _safe_indexing, get_tags

from softmeans._validation import check_rows

# What the missing values of Python, NumPy and pandas become as text.
MISSING_WORDS = ["None", "nan", "<NA>"]
_MAX_COMPONENTS = 64
_MAX_CATEGORIES = 50
# A mismatch then costs 0.5, as in k-prototypes on standardised numbers.
_CATEGORY_WEIGHT = 0.5


def count_rows(X: Any) -> int:
    shape = getattr(X, "shape", None)
    return int(shape[0]) if shape else len(X)


def count_distinct(numbers: Any) -> int:
    """Distinct rows differ along a skew direction, which is quicker than comparing them."""
    direction = 1 / np.sqrt(np.arange(numbers.shape[1]) + np.pi)
    if sparse.issparse(numbers):
        return len(np.unique(numbers @ direction))
    return len(np.unique(np.nansum(numbers * direction, axis=1)))


def take_rows(X: Any, chosen: np.ndarray, estimator: Any) -> Any:
    """Some rows of ``X``, in a form that ``estimator`` takes."""
    if len(chosen) == count_rows(X):
        return X
    if get_tags(estimator).input_tags.pairwise:
        return np.asarray(X)[np.ix_(chosen, chosen)]
    rows = _safe_indexing(X.tocsr() if sparse.issparse(X) else X, chosen)
    return rows.compute() if hasattr(rows, "compute") else rows


def as_numbers(X: Any, estimator: Any) -> Any:
    """A float array, or a sparse one, with a row for each of ``X``. Gaps stay NaN."""
    takes = get_tags(estimator).input_tags
    if takes.three_d_array:
        return _rating_ranges(X, estimator)
    if takes.categorical or takes.string:
        return _one_hot(X)
    numbers = check_rows(BaseEstimator(), X, reset=True, accept_sparse="csr")
    numbers = numbers.astype(np.float64, copy=False)
    if not takes.pairwise:
        return numbers
    is_kernel = getattr(estimator, "kernel", None) == "precomputed"
    return _classical_scaling(numbers if is_kernel else -0.5 * numbers**2)


def _classical_scaling(products: np.ndarray) -> np.ndarray:
    """Points with about these inner products. KernelPCA refuses distances that have none."""
    n_rows = len(products)
    largest = max(n_rows - _MAX_COMPONENTS, 0), n_rows - 1
    variances, axes = eigh(KernelCenterer().fit_transform(products), subset_by_index=largest)
    return axes * np.sqrt(np.maximum(variances, 0))


def _rating_ranges(X: Any, estimator: Any) -> np.ndarray:
    """The lowest and the highest rating of each attribute."""
    from softmeans.hesitant import read_ratings

    values = read_ratings(X, scale=estimator.scale).values
    return np.hstack([np.nanmin(values, axis=2), np.nanmax(values, axis=2)])


def _one_hot(X: Any) -> np.ndarray:
    columns = []
    for values in (X.to_numpy() if hasattr(X, "columns") else np.asarray(X, object)).T:
        text = pl.Series([str(value) for value in values])
        text = text.set(text.is_in(MISSING_WORDS), None)
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count():
            columns.append(numbers.to_numpy())
            continue
        common = text.drop_nulls().alias("level").value_counts().sort("count", "level")["level"]
        for level in common.tail(_MAX_CATEGORIES):
            columns.append(_CATEGORY_WEIGHT * (text == level).cast(pl.Float64).to_numpy())
    return np.column_stack(columns)
