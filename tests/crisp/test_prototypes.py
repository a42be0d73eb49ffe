import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from support import data_file, reference, reference_names, standardised

from softmeans import KPrototypes
from softmeans.crisp.kmeans import KMeans

VEHICLES = np.array(
    [
        [220, 230, 260, 140, 155, 130, 100, 105, 110],
        [0.30, 0.32, 0.29, 0.35, 0.33, 0.40, 0.50, 0.60, 0.55],
        [1300, 1400, 1500, 800, 950, 600, 3000, 2500, 3500],
    ]
).T
COLOURS = ["red", "black", "red", "gray", "blue", "white", "black", "red", "gray"]
KINDS = np.repeat([0, 1, 2], 3)


def vehicles():
    return pd.DataFrame(standardised(VEHICLES), columns=["speed", "drag", "kg"]).assign(c=COLOURS)


@pytest.mark.parametrize("name", reference_names("kprototypes_*"))
def test_matches_r(name):
    case = reference(name)
    numeric, categorical = case["data"]["numeric"], case["data"]["categorical"]
    heart = pd.read_csv(data_file("heart_cleveland.csv"))[numeric + categorical]
    heart[numeric] = standardised(heart[numeric])
    rows = case["init_indices"]
    for init in rows, heart.iloc[rows]:
        model = KPrototypes(len(rows), categorical=categorical, gamma=case["params"]["lambda"])
        model.set_params(init=init).fit(heart)
        expected = np.hstack([case["numeric_centers"], case["categorical_modes"]])
        np.testing.assert_allclose(model.cluster_centers_, expected, atol=1e-12)
        np.testing.assert_array_equal(model.labels_, case["labels"])
        assert model.objective_ == pytest.approx(case["objective"])


@pytest.mark.parametrize(
    ("estimator", "X", "cost"),
    [
        (KMeans, VEHICLES[:, [0, 2]], 582_900),
        (KMeans, standardised(VEHICLES), 1.675),
        (KPrototypes, vehicles(), 4.175),
        (KPrototypes, vehicles().astype({"c": "category", "kg": "Float64"}), 4.175),
        (KPrototypes, vehicles().to_numpy(), 4.175),
        (KPrototypes, vehicles().to_numpy().tolist(), 4.175),
        (KPrototypes, pl.DataFrame(vehicles().to_dict("list")), 4.175),
    ],
)
def test_nine_vehicles(estimator, X, cost):
    model = estimator(3, random_state=0).fit(X)
    assert model.objective_ == pytest.approx(cost, abs=1e-3)
    assert adjusted_rand_score(KINDS, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("seed", range(4))
def test_gaps_and_weights_against_the_equations(seed):
    rng = np.random.default_rng(seed)
    X = np.hstack([rng.normal(size=(700, 2)), rng.integers(4, size=(700, 3))])
    X[rng.random(X.shape) < 0.15] = X[5] = np.nan
    weights = rng.random(700)
    model = KPrototypes(4, categorical=[2, 3, 4], random_state=seed).fit(X, sample_weight=weights)

    gaps = np.nan_to_num(X[:, None] - model.cluster_centers_)
    costs = (gaps[..., :2] ** 2).sum(axis=2) + model.gamma_ * (gaps[..., 2:] != 0).sum(axis=2)
    labels = np.where(np.isnan(X).all(axis=1), -1, costs.argmin(axis=1))
    np.testing.assert_array_equal(model.labels_, labels)
    assert model.objective_ == pytest.approx(weights @ costs.min(axis=1))
    for (j, f), value in np.ndenumerate(model.cluster_centers_):
        seen = (labels == j) & ~np.isnan(X[:, f])
        x, w = X[seen, f], weights[seen]
        expected = np.average(x, weights=w) if f < 2 else np.bincount(x.astype(int), w).argmax()
        assert value == pytest.approx(expected)


@pytest.mark.parametrize(
    "frame", [pl.DataFrame, pd.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes()]
)
def test_k_modes_with_missing_and_unseen_categories(frame):
    table = {"a": ["x", "x", None, "y", "y"], "b": [True, True, True, None, False]}
    model = KPrototypes(2, random_state=0).fit(frame(table))
    assert model.cluster_centers_.tolist() == [["x", True], ["y", False]]
    assert (model.gamma_, model.objective_) == (1, 0)
    new = frame({"a": ["z", None], "b": [False, None]})
    np.testing.assert_allclose(model.transform(new)[0] ** 2, [2, 1])
    assert model.predict(new).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("parameters", "change", "message"),
    [
        ({"categorical": ["colour"]}, {}, "'colour', which is not a column"),
        ({"categorical": []}, {}, "'c' is not numeric"),
        ({}, {"kg": np.nan}, "'kg' of X has no values"),
        ({}, {"kg": np.inf}, "'kg' contains infinity"),
        ({}, {"day": pd.Timestamp("2020-01-01")}, "'day' is not numeric"),
    ],
)
def test_refusals(parameters, change, message):
    with pytest.raises(ValueError, match=message):
        KPrototypes(**parameters).fit(vehicles().assign(**change))
