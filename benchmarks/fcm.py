"""FuzzyCMeans beside other packages: default calls, single passes and memory.

Usage: fcm.py [default_calls | passes | memory] [WORKLOAD...]
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import skfuzzy
from fcmeans import FCM
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, kmeans_plusplus
from timing import best_time, peak_megabytes, show
from workloads import default_fits, workloads

from softmeans import FuzzyCMeans

E1071 = """
a <- commandArgs(TRUE); size <- as.numeric(a[-1])
X <- matrix(readBin(a[1], "double", size[1] * size[2]), size[1], byrow = TRUE)
start <- head(X, size[3]); X <- X[-(1:size[3]), ]; library(e1071)
run <- function(n) system.time(
  cmeans(X, start, iter.max = n, m = size[4], control = list(reltol = 1e-300)))[["elapsed"]]
invisible(run(1)); n <- if (length(X) * size[3] < 1e7) 30 else 3
cat((run(n + 1) - run(1)) / n)
"""


def per_pass(fit, passes, repeats=2):
    """The difference between a long fit and a short one, which leaves out set-up."""
    # BLAS threads spin for a while after whatever ran last, and would take a core.
    time.sleep(0.25)
    long, short = (best_time(partial(fit, n), repeats) for n in (2 + passes, 2))
    return (long - short) / passes


def our_pass(X, start, m):
    def fit(n):
        FuzzyCMeans(len(start), m=m, init=start, max_iter=n, tol=0, algorithm="plain").fit(X)

    fit(1)
    return per_pass(fit, min(100, 10**10 // (X.size * len(start))), repeats=3)


def kmeans_pass(X, start):
    def fit(n):
        return KMeans(len(start), init=start, max_iter=n, tol=0).fit(X).n_iter_

    # k-means stops once its labels do.
    return per_pass(fit, fit(32) - 2, repeats=3)


def e1071_pass(X, start, m):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path, both = Path(folder, "rows"), np.vstack([start, X])
        both.tofile(path)
        arguments = map(str, (path, *both.shape, len(start), m))
        done = subprocess.run(["Rscript", "-e", E1071, *arguments], capture_output=True, text=True)
    return float(done.stdout) if done.returncode == 0 else None


def objective(X, centers, m):
    squares = cdist(X, centers, "sqeuclidean") + 1e-300
    nearest = squares.min(axis=1)
    return nearest @ ((nearest[:, None] / squares) ** (1 / (m - 1))).sum(axis=1) ** (1 - m)


def typical(fit, seconds=1):
    """The median time and the median result, over up to nine seeds."""
    # BLAS threads spin for a while after whatever ran last, and would take a core.
    time.sleep(0.25)
    times, results = [], []
    while len(times) < 9 and sum(times) < seconds:
        start = time.perf_counter()
        results.append(fit(len(times)))
        times.append(time.perf_counter() - start)
    return statistics.median(times), results


def default_call(name, X, k, _):
    """The peers are given our m. scikit-fuzzy has no default stop, so it gets a usual one."""
    m = FuzzyCMeans(k, random_state=0).fit(X).m_

    def ours(seed):
        return FuzzyCMeans(k, random_state=seed).fit(X).cluster_centers_

    def fuzzy_c_means(seed):
        model = FCM(n_clusters=k, m=m, random_state=seed)
        model.fit(X)
        return model.centers

    def scikit_fuzzy(seed):
        return skfuzzy.cmeans(X.T, k, m, error=0.005, maxiter=1000, seed=seed)[0]

    fits = {"softmeans": ours, "fuzzy-c-means": fuzzy_c_means, "scikit-fuzzy": scikit_fuzzy}
    seconds, objectives = {}, {}
    for package, fit in fits.items():
        seconds[package], found = typical(fit)
        objectives[package] = statistics.median(objective(X, centers, m) for centers in found)
    base = objectives["softmeans"]
    cells = {key: f"{seconds[key] * 1e3:,.1f} ({objectives[key] / base:.4f})" for key in fits}
    own = seconds.pop("softmeans")
    return {"workload": name, "m": m, **cells, "times faster": min(seconds.values()) / own}


def default_calls(*names):
    rows = [default_call(*w) for w in default_fits() if w.name in names or not names]
    show("A default call: milliseconds (objective over ours)", rows)
    mean = statistics.geometric_mean(row["times faster"] for row in rows)
    print(f"\nGeometric mean: {mean:.0f} times faster than the faster peer")


def one_pass(name, X, k, m):
    start = kmeans_plusplus(X, k, random_state=0)[0]

    def peer(rows):
        return per_pass(lambda n: FCM(n_clusters=k, m=m, max_iter=n, error=1e-9).fit(rows), 5)

    ours, half = our_pass(X, start, m), np.ascontiguousarray(X[::2])
    others = {
        "fuzzy-c-means": peer(X),
        "scikit-fuzzy": per_pass(lambda n: skfuzzy.cmeans(X.T, k, m, 0, n), 3, repeats=1),
        "e1071": e1071_pass(X, start, m),
        "scikit-learn's k-means": kmeans_pass(X, X[:: len(X) // k][:k]),
    }
    return {
        "workload": name,
        "softmeans, ms": ours * 1e3,
        **{f"x {package}": cost and cost / ours for package, cost in others.items()},
        "x fuzzy-c-means, half the rows": peer(half) / our_pass(half, start, m),
        "float32 gain": ours / our_pass(X.astype(np.float32), start, m),
    }


def passes(*names):
    rows = [one_pass(*w) for w in workloads() if w.name in names or not names]
    show("One pass, and how many times longer the others take", rows)


def memory():
    X = np.random.default_rng(0).random((2_000_000, 8))
    peak = peak_megabytes(lambda: FuzzyCMeans(100, max_iter=5, tol=0, random_state=0).fit(X))
    show("Memory, 2,000,000 x 8, k = 100", [{"input, MB": X.nbytes / 1e6, "allocated, MB": peak}])


if __name__ == "__main__":
    # Fits that are cut short to time a pass would warn of that.
    warnings.simplefilter("ignore", UserWarning)
    for part in sys.argv[1:2] or ("default_calls", "passes", "memory"):
        globals()[part](*sys.argv[2:])
