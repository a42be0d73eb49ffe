import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from support import five_blobs, real_file

from softmeans import AutoCluster, TableModel, cluster_table
from softmeans.validity import accuracy_rate


def fitted(X, k=None, **options):
    return AutoCluster(k, random_state=0).fit(X, **options)


def spirals():
    rng, arm = np.random.default_rng(0), np.arange(1200) % 2
    turn = np.sqrt(rng.uniform(4, 100, 1200))
    X = turn[:, None] * np.c_[np.cos(turn + np.pi * arm), np.sin(turn + np.pi * arm)]
    return X + rng.normal(0, 0.15, X.shape), arm


SHAPES = {
    "moons": lambda: datasets.make_moons(600, noise=0.05, random_state=0),
    "rings": lambda: datasets.make_circles((600, 200), noise=0.04, factor=0.4, random_state=0),
    "spirals": spirals,
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("k", [None, 2])
def test_shapes_are_found_and_predicted_without_their_rows(name, k):
    X, groups = SHAPES[name]()
    model = fitted(X[50:], k)
    assert (model.n_clusters_, model.confidence_) == (2, "clear")
    assert adjusted_rand_score(groups, model.predict(X)) > 0.98
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert_array_equal(model.predict_proba(X[50:]).argmax(axis=1), model.labels_)
    assert len(model.model_["components"]["means"]) < len(X) / 8


def test_compact_groups_are_a_plain_mixture():
    X, groups = five_blobs()
    model = fitted(X)
    assert (model.n_clusters_, model.confidence_, model.kind_) == (5, "clear", "mixture")
    assert adjusted_rand_score(groups, model.labels_) > 0.99
    assert_allclose(model.cluster_centers_, [X[model.labels_ == j].mean(axis=0) for j in range(5)])


@pytest.mark.parametrize(("n_rows", "n_noise"), [(200, 4), (1000, 0), (1000, 10), (30_000, 10)])
def test_a_small_group_beside_noise_columns(n_rows, n_noise):
    X = np.random.default_rng(n_noise).normal(size=(n_rows, 1 + n_noise))
    small = np.arange(n_rows) < 0.04 * n_rows
    X[small, 0] += 8
    model = fitted(X / X.std(axis=0))
    assert model.confidence_ != "none"
    assert adjusted_rand_score(small, model.labels_) > 0.9


def test_a_few_far_rows_that_the_sample_misses_are_a_group():
    X = np.random.default_rng(0).normal(size=(200_000, 3))
    X[:100_000, 0] += 9
    X[:40] += 60
    assert np.bincount(fitted(X, 3).labels_)[2] == 40


def test_skewed_groups_are_not_cut_into_pieces():
    rng, groups = np.random.default_rng(0), np.arange(1500) % 2
    model = fitted(rng.lognormal(0, 0.5, (1500, 5)) + 12 * groups[:, None])
    assert adjusted_rand_score(groups, model.labels_) > 0.99


@pytest.mark.parametrize("k", [None, 4])
@pytest.mark.parametrize("tails", [100, 4])
def test_one_cloud_is_still_divided_compactly(k, tails):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 6)) / np.sqrt(rng.chisquare(tails, (1000, 1)))
    model = fitted(X, k)
    assert (model.confidence_, model.n_clusters_ > 1) == ("none", True)
    assert "not a discovery" in model.reason_
    total, error = (
        1000 * X.var(axis=0).sum(),
        ((X - model.cluster_centers_[model.labels_]) ** 2).sum(),
    )
    peer = KMeans(model.n_clusters_, random_state=0).fit(X)
    assert total - error > 0.6 * (total - peer.inertia_)


@pytest.mark.parametrize("form", [sparse.csr_array, lambda X: normalize(X).astype(np.float16)])
def test_topics_are_compared_by_direction(form):
    rng, topics = np.random.default_rng(0), np.arange(600) % 4
    words = rng.dirichlet(np.full(400, 0.05), 4)[topics]
    X = rng.poisson(words * rng.uniform(30, 600, (600, 1))).astype(float)
    model = fitted(form(X))
    assert adjusted_rand_score(topics, model.labels_) > 0.98
    assert_array_equal(model.predict(50 * X), model.labels_)


def test_memberships_are_calibrated():
    X, groups = datasets.make_blobs(4000, centers=[(0, 0), (3, 0)], random_state=0)
    model = fitted(X, 2)
    right = max(np.mean(model.labels_ == groups), np.mean(model.labels_ != groups))
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(right, abs=0.015)
    assert model.confidence_ == "weak"


def test_memberships_are_softened_where_the_model_is_too_sure():
    X, wines = datasets.load_wine(return_X_y=True)
    model = fitted(X, 3)
    right = accuracy_rate(wines, model.labels_)
    memberships = model.predict_proba(X)
    assert memberships.max(axis=1).mean() == pytest.approx(right, abs=0.015)
    assert memberships.max(axis=1).mean() < 0.99
    assert_array_equal(memberships.argmax(axis=1), model.labels_)


@pytest.mark.parametrize(("k", "apart", "least"), [(2, 3, 0.7), (5, 5, 0.9)])
@pytest.mark.parametrize("seed", range(3))
def test_groups_along_one_column_among_noise(k, apart, least, seed):
    rng = np.random.default_rng(seed)
    X, groups = rng.normal(size=(1500, 6)), rng.integers(k, size=1500)
    X[:, 0] += apart * groups
    # The true borders score 0.75 and 0.97.
    assert adjusted_rand_score(groups, fitted(X / X.std(axis=0), k).labels_) > least


def test_answers_of_yes_and_no_alone():
    rng = np.random.default_rng(0)
    keenness = rng.beta(4, 4, (600, 1))
    X = (rng.random((600, 12)) < keenness).astype(float)
    model = fitted(X)
    assert model.confidence_ != "clear"
    assert np.ptp([keenness[model.labels_ == j].mean() for j in range(model.n_clusters_)]) > 0.15


def test_weights_act_as_repeated_rows_in_any_order():
    X, weights = five_blobs()[0], np.random.default_rng(0).integers(0, 4, 500)
    weighted, repeated = fitted(X, sample_weight=weights), fitted(X.repeat(weights, axis=0)[::-1])
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def test_copies_and_large_weights_are_no_evidence():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    assert fitted(X.repeat(6, axis=0)).confidence_ == "none"
    assert fitted(X, sample_weight=rng.integers(500, 3000, 300)).confidence_ == "none"


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize("seed", range(25))
def test_any_small_table_gets_a_whole_answer(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([1, 2, 3, 5, 12, 60]), rng.choice([1, 2, 7, 90])
    X = np.round(rng.normal(size=(n, p)) * rng.choice([0, 0.4, 1, 1e6], p))
    X[1:][rng.random((n - 1, p)) < rng.choice([0, 0.3])] = np.nan
    for k in None, min(n, 3):
        model = fitted(X, k)
        known = ~np.isnan(X).all(axis=1)
        assert_array_equal(model.predict(X), model.labels_)
        assert_allclose(model.predict_proba(X[known]).sum(axis=1), 1)
        assert np.isfinite(model.cluster_centers_).all()


@pytest.mark.parametrize("seed", [*range(5), 63, 87])
def test_mall_has_five_groups(seed):
    columns = pd.read_csv(real_file("mall.csv")).iloc[:, -2:]
    result = cluster_table(columns, random_state=seed)
    assert (result.n_clusters, result.summary["confidence"] != "none") == (5, True)


def test_a_saved_model_of_shapes_holds_no_rows_and_predicts_alike(tmp_path):
    table = pd.DataFrame(SHAPES["rings"]()[0], columns=["x", "y"])
    result = cluster_table(table, out=tmp_path)
    saved = json.loads((tmp_path / "model.json").read_text())["estimator"]
    assert saved["method"] == "auto"
    assert saved["fitted"]["model_"]["components"]["means"]["shape"][0] < 100
    again = TableModel.load(tmp_path / "model.json").predict(table)
    assert_array_equal(again["cluster"], result.assignments["cluster"])


@pytest.mark.parametrize(
    "options",
    [
        {"m": 2},
        {"metric": "manhattan"},
        {"init": "random"},
        {"set": ["n_init=1"]},
        {"scale": "none"},
    ],
)
def test_options_of_fuzzy_c_means_still_choose_it(options):
    assert cluster_table(five_blobs()[0], 5, **options).summary["method"] == "fcm"


@pytest.mark.parametrize("seed", range(5))
def test_a_pile_at_a_detection_limit_keeps_exactly_its_rows(seed):
    rng = np.random.default_rng(0)
    lead = np.r_[np.full(150, 0.01), rng.normal(4.9, 1.1, 150)]
    X = np.c_[lead / lead.std(), rng.normal(size=300)]
    assert np.bincount(AutoCluster(2, random_state=seed).fit_predict(X)).tolist() == [150, 150]


@pytest.mark.parametrize("seed", range(2))
def test_noisy_moons_are_not_taken_for_a_chain_of_blobs(seed):
    X, groups = datasets.make_moons(800, noise=0.11, random_state=seed)
    assert adjusted_rand_score(groups, fitted(X).labels_) > 0.9


def test_close_boxes_are_not_taken_for_one_shape():
    rng, groups = np.random.default_rng(0), np.arange(300) % 5
    centers = np.array([[0, 0], [4.2, 0], [0, 4.2], [4.2, 4.2], [20, 2]])
    model = fitted(centers[groups] + rng.uniform(-1.6, 1.6, (300, 2)))
    assert (model.n_clusters_, model.kind_) == (5, "mixture")


def test_normal_groups_without_a_valley_are_weak():
    rng, groups = np.random.default_rng(0), np.arange(800) % 4
    model = fitted(2.2 * np.eye(8)[groups] + rng.normal(size=(800, 8)))
    assert (model.n_clusters_, model.confidence_) == (4, "weak")


def test_groups_within_groups_name_a_rival():
    rng, groups = np.random.default_rng(0), np.arange(1200) % 4
    X = rng.normal(size=(1200, 6))
    X[:, :2] += np.array([[0, 0], [3.2, 0], [0, 30], [3.2, 30]])[groups]
    model = fitted(X)
    assert (model.n_clusters_, model.confidence_) in {(2, "weak"), (4, "weak")}
    assert model.n_clusters_ == 4 or "There may be 4." in model.reason_


def test_tilted_groups_with_deep_valleys_are_clear():
    centers = [(0, 0), (5, 0), (10, 0)]
    X = datasets.make_blobs(600, centers=centers, random_state=0)[0] @ [[0.5, 0], [2, 3]]
    model = fitted(X)
    assert (model.n_clusters_, model.confidence_) == (3, "clear")
