"""Crisp and hesitant estimators beside their peers: ``python benchmarks/crisp.py [NAME...]``."""

import sys
from pathlib import Path

import kmedoids
import numpy as np
import pandas as pd
from kmodes.kprototypes import KPrototypes as PeerPrototypes
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from timing import best_time, peak_megabytes, show

from softmeans import DensityKMeans, HesitantKMeans, KMedoids, KPrototypes

LANDSAT = Path(__file__).parents[2] / "shared" / "data" / "landsat.csv"


def landsat():
    """The Statlog Landsat rows or, without that file, blobs of the same shape."""
    if LANDSAT.exists():
        return pd.read_csv(LANDSAT).iloc[:, :36].to_numpy(float)
    print("landsat.csv is absent, so blobs stand in for it.")
    return make_blobs(6435, 36, centers=6, cluster_std=6, random_state=0)[0]


def race(case, ours, peer):
    """Each function fits and returns its cost. Ours runs once first, to load its compiled code."""
    costs = {"ours": ours()}
    seconds = best_time(ours)
    peer_seconds = best_time(lambda: costs.update(peer=peer()))
    return {
        "case": case,
        "ours (s)": seconds,
        "peer (s)": peer_seconds,
        "times faster": peer_seconds / seconds,
        "our cost, % above the peer's": 100 * (costs["ours"] / costs["peer"] - 1),
    }


def medoids():
    X = landsat()

    def case(k, metric):
        peer = kmedoids.KMedoids(k, metric=metric, method="fasterpam", random_state=0)
        return race(
            f"k = {k}, {metric}",
            lambda: KMedoids(k, metric=metric, random_state=0).fit(X).objective_,
            lambda: peer.fit(X).inertia_,
        )

    rows = [case(10, "euclidean"), case(10, "manhattan"), case(100, "euclidean")]
    show("KMedoids and the kmedoids package's FasterPAM, from the 6,435 Landsat rows", rows)


def prototypes():
    X = landsat()
    table = pd.DataFrame((X[:, :6] - X[:, :6].mean(axis=0)) / X[:, :6].std(axis=0))
    for column in range(6, 10):
        table[column] = pd.qcut(X[:, 3 * column], 5, labels=list("abcde")).astype(str)
    table.columns = table.columns.astype(str)

    ours = KPrototypes(6, gamma=0.5, random_state=0)
    peer = PeerPrototypes(6, gamma=0.5, n_init=1, random_state=0)
    row = race(
        "our 10 starts, the peer's 1",
        lambda: ours.fit(table).objective_,
        lambda: peer.fit(table, categorical=[6, 7, 8, 9]).cost_,
    )
    show("KPrototypes and kmodes: 6,435 rows, 6 numeric and 4 text columns, k = 6", [row])


def hesitant():
    rng, n, rows = np.random.default_rng(0), 100_000, []
    for name, noise in ("separate groups", 0.05), ("overlapping groups", 0.25):
        means = rng.uniform(0.2, 0.8, (8, 5, 1))[rng.integers(8, size=n)]
        padded = np.clip(means + rng.normal(0, noise, (n, 5, 3)), 0, 0.99)
        padded[np.arange(3) > rng.integers(3, size=(n, 5, 1))] = np.nan
        ragged = [[[x for x in cell if x == x] for cell in row] for row in padded.tolist()]
        lowest = np.nanmin(padded, axis=2, keepdims=True)
        vectors = np.sort(np.where(np.isnan(padded), lowest, padded), axis=2).reshape(n, -1)
        peer = best_time(lambda vectors=vectors: KMeans(8, random_state=0).fit(vectors))
        for form, X in ("array", padded), ("ragged lists", ragged):
            ours = best_time(lambda X=X: HesitantKMeans(8, random_state=0).fit(X))
            rows.append(
                {
                    "case": f"{name}, {form}",
                    "ours (s)": ours,
                    "KMeans (s)": peer,
                    "ratio": ours / peer,
                }
            )
    show("HesitantKMeans: 100,000 objects, 5 attributes of 1 to 3 ratings, k = 8", rows)


def scaling():
    rows = []
    for name, model in {
        "CLARA": KMedoids(10, method="clara", random_state=0),
        "DensityKMeans": DensityKMeans(10),
    }.items():
        for n in 100_000, 1_000_000:
            X = make_blobs(n, 8, centers=10, random_state=0)[0]

            def fit(model=model, X=X):
                model.fit(X)

            megabytes = peak_megabytes(fit)
            rows.append(
                {"method": name, "rows": n, "time (s)": best_time(fit, 1), "peak (MB)": megabytes}
            )
    show("Ten blobs in 8 dimensions, k = 10. Memory is on top of the data", rows)


BENCHMARKS = {run.__name__: run for run in (medoids, prototypes, hesitant, scaling)}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
