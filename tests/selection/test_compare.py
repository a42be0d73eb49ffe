import numpy as np
import pytest
from sklearn.datasets import load_iris
from support import five_blobs

from softmeans import FuzzyCMeans, compare

IRIS, SPECIES = load_iris(return_X_y=True)


def test_the_usual_methods_on_iris():
    table = compare(IRIS, truth=SPECIES)
    fcm = table.row(0, named=True)
    assert (fcm["method"], fcm["note"]) == ("fcm", None)
    assert (fcm["accuracy"], fcm["xie_beni"]) == pytest.approx((0.8933, 0.1369), abs=1e-3)
    assert table["n_clusters"].to_list() == [3] * 7
    assert table["seconds"].min() > 0


def test_names_get_the_chosen_number_and_estimators_keep_theirs():
    table = compare(five_blobs()[0], {"named": "kmeans", "own": FuzzyCMeans(2), "free": "merging"})
    assert dict(table.select("method", "n_clusters").rows()) == {"named": 5, "own": 2, "free": 5}
    assert "accuracy" not in table.columns


def test_failures_and_warnings_become_notes():
    X = IRIS.copy()
    X[0, 0] = np.nan
    table = compare(X, ["gk", FuzzyCMeans(max_iter=1)], 4)
    assert table["n_clusters"].to_list() == [None, 4]
    assert "NaN" in table["note"][0]
    assert "max_iter" in table["note"][1]
    with pytest.raises(ValueError, match="NaN"):
        compare(X, "gk", 3)


def test_rows_of_unknown_class_are_not_scored():
    truth = ["setosa"] * 50 + [None] * 50 + ["virginica"] * 50
    assert compare(IRIS, "fcm", truth=truth).select("n_clusters", "accuracy").row(0) == (2, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"methods": []}, "empty"), ({"methods": ["fmc"]}, "no method"), ({"truth": [1]}, "150 rows")],
)
def test_unusable_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(IRIS, **options)
