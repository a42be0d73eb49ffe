import tracemalloc

import numpy as np
import pytest
from backends.cases import blobs, mapped
from numpy.testing import assert_allclose

import softmeans as sm
from softmeans.crisp.kmeans import KMeans


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        sm.FuzzyCMeans(20, m=1.1, max_iter=2),
        sm.FuzzyCMeans(20, m=1.1, max_iter=2, metric="diagonal"),
        KMeans(20, max_iter=2, n_init=1),
    ],
)
def test_a_fit_allocates_at_most_a_quarter_of_the_file(model, tmp_path):
    X = mapped(np.random.default_rng(0).random((800_000, 32), np.float32), tmp_path)
    # Enough rows to compile every pass, whose garbage would count too.
    model.set_params(random_state=0).fit(X[:100_000])
    tracemalloc.start()
    try:
        model.fit(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize(
    "model",
    [
        sm.FuzzyCMeans(3, metric="manhattan"),
        sm.FuzzyCMeans(3, metric="diagonal", algorithm="displacement"),
        sm.FuzzyCMedoids(3, metric="manhattan"),
        sm.KernelFuzzyCMeans(3, space="feature"),
    ],
)
def test_other_methods_take_a_map_that_fits_in_memory(model, tmp_path):
    X = blobs(200)
    expected = model.set_params(random_state=0).fit(X).cluster_centers_
    assert_allclose(model.fit(mapped(X, tmp_path)).cluster_centers_, expected, 1e-5)


def test_other_methods_refuse_a_vast_map(tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "holes.npy", "w+", np.float32, (10_000_000, 32))
    with pytest.raises(ValueError, match=r"in main memory\. Use FuzzyCMeans"):
        sm.FuzzyCMedoids(3).fit(X)
