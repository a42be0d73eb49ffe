"""FuzzyCMeans beside other packages: time per pass, time to convergence, small jobs and memory."""

import os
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
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.datasets import load_iris
from timing import best_time, peak_megabytes, show
from workloads import workloads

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


def measure(name, X, k, m):
    start = kmeans_plusplus(X, k, random_state=0)[0]
    peer = per_pass(lambda n: FCM(n_clusters=k, m=m, max_iter=n, error=1e-9).fit(X), 5)
    ours, single = our_pass(X, start, m), our_pass(X.astype(np.float32), start, m)
    others = {
        "fuzzy-c-means": peer,
        "scikit-fuzzy": per_pass(lambda n: skfuzzy.cmeans(X.T, k, m, 0, n), 3, repeats=1),
        "e1071": e1071_pass(X, start, m),
        "KMeans": kmeans_pass(X, X[:: len(X) // k][:k]),
    }
    passes = {
        "workload": name,
        "softmeans, ms": ours * 1e3,
        **{f"x {package}": cost and cost / ours for package, cost in others.items()},
        "float32 gain": ours / single,
    }
    options = {"m": m, "init": start, "tol": 1e-5, "max_iter": 20_000}
    plain, model = FuzzyCMeans(k, algorithm="plain", **options).fit(X), FuzzyCMeans(k, **options)
    seconds = best_time(lambda: model.fit(X))
    fits = {
        "workload": name,
        "plain passes": plain.n_iter_,
        "our passes": model.n_iter_,
        "our fit, ms": seconds * 1e3,
        "x fuzzy-c-means": peer * plain.n_iter_ / seconds,
        "objective over plain, %": round(100 * (model.objective_ / plain.objective_ - 1), 2) + 0,
    }
    return passes, fits


def five_workloads():
    passes, fits = zip(*(measure(*workload) for workload in workloads()), strict=True)
    show("One pass, and how many times longer the others take", passes)
    show("A whole fit from the same centres to tol=1e-5", fits)
    mean = statistics.geometric_mean(fit["x fuzzy-c-means"] for fit in fits)
    print(f"\nGeometric mean: {mean:.0f} times sooner")


def new_process(module, estimator, repeats=3, **environment):
    code = (
        f"from sklearn.datasets import load_iris; from {module} import {estimator} as E;"
        "E(3, n_init=1).fit(load_iris().data)"
    )
    command = [sys.executable, "-c", code]
    return best_time(lambda: subprocess.check_call(command, env=os.environ | environment), repeats)


def small_jobs():
    iris = load_iris().data

    def typical(fit):
        return statistics.median(best_time(partial(fit, seed)) for seed in range(30))

    with tempfile.TemporaryDirectory() as cache:
        cold = new_process("softmeans", "FuzzyCMeans", 1, NUMBA_CACHE_DIR=cache)
        warm = new_process("softmeans", "FuzzyCMeans", NUMBA_CACHE_DIR=cache)
    seconds = {
        "Iris, one start": typical(lambda s: FuzzyCMeans(3, n_init=1, random_state=s).fit(iris)),
        "Iris, scikit-fuzzy": typical(lambda s: skfuzzy.cmeans(iris.T, 3, 2, 1e-4, 300, seed=s)),
        "New process, Iris": warm,
        "New process, Iris, KMeans": new_process("sklearn.cluster", "KMeans"),
        "Compiling, first fit ever": cold - warm,
    }
    show("Small jobs", [{"job": job, "ms": cost * 1e3} for job, cost in seconds.items()])


def memory():
    X = np.random.default_rng(0).random((2_000_000, 8))
    peak = peak_megabytes(lambda: FuzzyCMeans(100, max_iter=5, tol=0, random_state=0).fit(X))
    show("Memory, 2,000,000 x 8, k = 100", [{"input, MB": X.nbytes / 1e6, "allocated, MB": peak}])


if __name__ == "__main__":
    # Two of the workloads collapse at their fixed m, in every package.
    warnings.simplefilter("ignore", UserWarning)
    for part in sys.argv[1:] or ("five_workloads", "small_jobs", "memory"):
        globals()[part]()
