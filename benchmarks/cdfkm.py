"""The four experiments of Chang, Lai and Jeng (2011): FCM, CDFKM, MCDFKM and our default.

Usage: cdfkm.py [LANDSAT.csv], the Statlog Landsat data with its 36 features first.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.datasets import make_blobs
from timing import show
from workloads import gauss_markov, image_blocks

from softmeans import FuzzyCMeans

N_STARTS = 3
VARIANTS = {
    "FCM": {"algorithm": "plain", "init": "random", "n_init": 1},
    "CDFKM": {"algorithm": "displacement", "init": "random", "n_init": 1},
    "MCDFKM": {"algorithm": "displacement", "init": "subsets", "n_init": 1},
    "default": {},
}


def experiments():
    for k in (16, 128):
        yield "image blocks", image_blocks(), k
    for p in (8, 40):
        X, _ = make_blobs(
            20_000, p, centers=40, cluster_std=0.05, center_box=(-1, 1), random_state=0
        )
        yield f"blobs, {p}-d", X, 40
    for p, k in ((8, 128), (40, 256)):
        yield f"Gauss-Markov, {p}-d", gauss_markov(10_000, p), k
    for path in sys.argv[1:]:
        for k in (16, 32, 64):
            yield "Landsat", np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(36)), k


def run(X, k, options, seed):
    model = FuzzyCMeans(k, m=2, max_iter=2000, random_state=seed, **options)
    start = time.perf_counter()
    model.fit(X)
    return time.perf_counter() - start, model.n_distances_ / 1e6, model.objective_ / len(X)


if __name__ == "__main__":
    # The paper's m = 2 collapses on some of its own data.
    warnings.simplefilter("ignore", UserWarning)
    for options in VARIANTS.values():
        run(gauss_markov(20_000, 2), 16, options, 0)
    tables = {"Seconds": [], "Distance calculations, millions": [], "Distortion, J / n": []}
    for name, X, k in experiments():
        means = {
            variant: np.mean([run(X, k, options, seed) for seed in range(N_STARTS)], axis=0)
            for variant, options in VARIANTS.items()
        }
        for position, rows in enumerate(tables.values()):
            rows.append({"data": name, "k": k, **{v: means[v][position] for v in VARIANTS}})
    for title, rows in tables.items():
        show(f"{title}, mean of {N_STARTS} starts", rows)
