import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from support import five_blobs

from softmeans import ISODATA, DensityKMeans, FuzzyCMeans, GridClustering, VectorQuantizer
from softmeans.crisp.kmeans import KMeans


def n_errors(truth, labels):
    return len(truth) - contingency_matrix(truth, labels).max(axis=0).sum()


def test_density_on_iris():
    X, species = datasets.load_iris(return_X_y=True)
    model = DensityKMeans(3).fit(X)
    assert (model.isolated_.sum(), n_errors(species, model.labels_)) == (3, 12)


@pytest.mark.parametrize("n", [300, 12_000])
def test_density_ignores_strays(n):
    blobs, groups = datasets.make_blobs(n, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)
    strays = np.random.default_rng(0).uniform(-100, 100, (15, 2))
    model = DensityKMeans(3).fit(np.vstack([blobs, strays]))
    assert model.isolated_[n:].all()
    assert n_errors(groups, model.labels_[:n]) == 0


@pytest.mark.parametrize("seed", range(3))
def test_density_against_the_equations(seed):
    X = np.random.default_rng(seed).standard_t(3, size=(200, 3))
    D = cdist(X, X)
    radii = np.sort(D)[:, 1:15].mean(axis=1)
    low, high = np.quantile(radii, [0.25, 0.75])
    classes = (radii > high).astype(int) + (radii > high + 3 * (high - low))
    seeds = [radii.argmin()]
    while len(seeds) < 4:
        seeds.append((D[seeds].min(axis=0) * (classes == 0)).argmax())
    expected = cluster.KMeans(4, init=X[seeds], tol=0).fit(X[classes < 2])

    model = DensityKMeans(4, tol=0).fit(X)
    np.testing.assert_array_equal(model.density_classes_, classes)
    assert cdist(model.cluster_centers_, expected.cluster_centers_).min(axis=0).max() < 1e-12


@pytest.mark.parametrize(("wanted", "initial"), [(5, 1), (5, 2), (5, 5), (5, 10), (3, 3), (8, 8)])
def test_isodata_finds_five_blobs(wanted, initial):
    X, groups = five_blobs()
    model = ISODATA(wanted, n_initial=initial, random_state=0).fit(X)
    assert model.n_clusters_ == 5
    assert n_errors(groups, model.labels_) == 0


def plain_isodata(X, centers, wanted, limit, rounds):
    for t in range(1, rounds + 1):
        centers = centers[np.bincount(cdist(X, centers).argmin(axis=1), None, len(centers)) >= 5]
        labels, c = cdist(X, centers).argmin(axis=1), len(centers)
        parts = [X[labels == j] for j in range(c)]
        centers = np.array([part.mean(axis=0) for part in parts])
        if t == rounds:
            return centers
        gaps, new = np.linalg.norm(X - centers[labels], axis=1), []
        for j, part in enumerate(parts):
            s = part.std(axis=0)
            wide = t % 2 and c < 2 * wanted and gaps[labels == j].mean() >= gaps.mean()
            if s.max() > limit and len(part) > 12 and (c <= wanted / 2 or wide):
                new += [centers[j] + sign * s / 2 * (s == s.max()) for sign in (1, -1)]
            else:
                new.append(centers[j])
        if len(new) == c:
            D, used = cdist(centers, centers), []
            for gap, a, b in sorted((D[i, j], i, j) for i in range(c) for j in range(i)):
                if gap < 2 * limit and len(used) < 4 and a not in used and b not in used:
                    used += [a, b]
                    new.append(np.vstack([parts[a], parts[b]]).mean(axis=0))
            new = np.delete(new, used, axis=0)
        centers = np.array(new)
    return centers


@pytest.mark.parametrize("seed", range(4))
def test_isodata_against_the_equations(seed):
    X = datasets.make_blobs(400, 3, centers=4, random_state=seed)[0]
    start = X[: 1 + 4 * seed]
    model = ISODATA(6, init=start, split_threshold=1, merge_distance=2, max_iter=9).fit(X)
    expected = plain_isodata(X, start, 6, 1, 9)
    np.testing.assert_allclose(np.sort(model.cluster_centers_, 0), np.sort(expected, 0))


def test_an_emptied_cluster_takes_the_farthest_row():
    model = KMeans(3, init=[[0], [1], [1000]]).fit([[0], [1], [2], [10]])
    assert model.cluster_centers_.ravel().tolist() == [0, 1.5, 10]


@pytest.mark.parametrize("estimator", [KMeans, DensityKMeans, ISODATA])
def test_gaps_are_skipped_and_a_blank_row_is_unassigned(estimator):
    X, groups = datasets.make_blobs(300, 6, centers=3, random_state=1)
    X[::4, 2] = X[1::9, 0] = X[0] = np.nan
    model = estimator(3, random_state=0).fit(X)
    assert model.labels_[0] == -1
    assert adjusted_rand_score(groups[1:], model.labels_[1:]) == 1
    assert np.isfinite(model.objective_)


def test_grid_on_the_moons():
    X, moons = datasets.make_moons(1000, noise=0.05, random_state=0)
    model = GridClustering().fit(X)
    kept = model.labels_ >= 0
    assert (model.n_clusters_, (~kept).sum()) == (2, 20)
    assert n_errors(moons[kept], model.labels_[kept]) == 0
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    assert model.predict([[9, 9], [-9, 0]]).tolist() == [-1, -1]


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_grid_against_a_labelled_histogram(d):
    X = np.random.default_rng(d).random((int(12**d * 0.6**d) + 5, d))
    cells = tuple(np.minimum((X - X.min(0)) / np.ptp(X, 0) * 12, 11).astype(int).T)
    groups = ndimage.label(np.histogramdd(X, 12)[0] >= 2, np.ones((3,) * d))[0][cells]
    labels = GridClustering(12).fit(np.column_stack([X, np.ones(len(X))])).labels_
    np.testing.assert_array_equal(labels < 0, groups == 0)
    assert adjusted_rand_score(groups, labels) == 1


def test_grid_refuses_seven_features():
    with pytest.raises(ValueError, match="at most 6 features"):
        GridClustering().fit(np.eye(7))


@pytest.mark.parametrize(("k", "dtype", "bits"), [(1, "u1", 0), (256, "u1", 8), (257, "u2", 9)])
def test_quantizer(k, dtype, bits):
    X = np.random.default_rng(0).normal(size=(600, 2))
    quantizer = VectorQuantizer(KMeans(k, n_init=1), random_state=0).fit(X)
    codes, D = quantizer.encode(X), cdist(X, quantizer.codebook_, "sqeuclidean")
    assert (codes.dtype, quantizer.bits_per_vector_) == (dtype, bits)
    np.testing.assert_array_equal(quantizer.decode(codes), quantizer.codebook_[D.argmin(axis=1)])
    np.testing.assert_array_equal(quantizer.encode(quantizer.codebook_), np.arange(k))
    assert quantizer.distortion(X) == pytest.approx(D.min(axis=1).mean())
    with pytest.raises(ValueError, match="codes must be"):
        quantizer.decode([-1])


def test_quantizer_wraps_a_fitted_estimator():
    X = five_blobs()[0]
    fitted = FuzzyCMeans(5, random_state=0).fit(X)
    np.testing.assert_array_equal(VectorQuantizer(fitted).encode(X), fitted.labels_)
