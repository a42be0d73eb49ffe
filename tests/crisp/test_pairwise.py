import numpy as np
import pytest
from scipy.spatial.distance import cdist

from softmeans._pairwise import distances


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cosine", "correlation", "canberra"]
)
@pytest.mark.parametrize("shape", [(3, 500), (5000, 3), (200, 401)])
def test_agrees_with_scipy(metric, shape):
    A, B = (np.random.default_rng(n).integers(1, 99, (n, 6)) for n in shape)
    np.testing.assert_allclose(distances(A, B, metric), cdist(A, B, metric), atol=1e-12)


def test_rows_without_a_direction_resemble_only_each_other():
    X = np.array([[0.1, 0.1, 0.1], [7, 7, 7], [1, 2, 3], [3e-200, 2e-200, 1e-200]])
    expected = [[0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 0, 2], [1, 1, 2, 0]]
    np.testing.assert_allclose(distances(X, X, "pearson"), expected)
