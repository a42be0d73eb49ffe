import numpy as np
import pytest
from numpy.testing import assert_allclose

from softmeans._methods.mixture.covariances import Regularisation, whitening


def test_whitening_is_the_inverse_cholesky_factor():
    rows = np.random.default_rng(0).normal(size=(4, 7, 12))
    covariances = rows @ rows.mT
    assert_allclose(
        whitening(covariances), np.linalg.inv(np.linalg.cholesky(covariances)), atol=1e-12
    )
    covariances[2, 5, 5] = 0
    with pytest.raises(np.linalg.LinAlgError):
        whitening(covariances)


def test_the_gap_beside_a_pile_is_no_rounding_step():
    column = np.r_[np.zeros(600), 5 + np.arange(400) / 1000]
    assert Regularisation.of(column[:, None], cautious=True).rounding[0] < 0.1**2
