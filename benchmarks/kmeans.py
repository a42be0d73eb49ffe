"""KMeans beside the fastest other packages: each one's default call in float32, labels included.

Name workloads as arguments to run only those. ``--plot`` also draws error against time, from all
the results so far, which are kept in build/.
"""

import importlib.util
import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from sklearn import cluster
from timing import show
from workloads import kmeans_fits, other_kmeans_fits

from softmeans import KMeans

ROOT = Path(__file__).parents[1]
RESULTS, PICTURE = ROOT / "build" / "kmeans.json", ROOT / "docs" / "pictures" / "kmeans.png"
# Other settings of ours, which trade time against error.
SETTINGS = {"tol=0.1": {"tol": 0.1, "n_init": 1}, "tol=0.0001": {"tol": 1e-4}}
SECONDS_EACH = 0.5


def estimator(kind, **options):
    def fit(X, k, seed):
        model = kind(k, random_state=seed, **options).fit(X)
        return model.cluster_centers_, model.labels_

    return fit


def intel(X, k, seed):
    from sklearnex.cluster import KMeans

    return estimator(KMeans)(X, k, seed)


def faiss(X, k, seed):
    from faiss import Kmeans

    model = Kmeans(X.shape[1], k, seed=seed)
    model.train(X)
    return model.centroids, model.assign(X)[1]


def super_kmeans(X, k, seed):
    from superkmeans import SuperKMeans

    model = SuperKMeans(k, X.shape[1], iters=25, seed=seed)
    centers = model.train(X)
    return centers, model.assign(X, centers)


PEERS = {"scikit-learn": estimator(cluster.KMeans)} | {
    name: fit
    for name, module, fit in [
        ("Intel's", "sklearnex", intel),
        ("faiss", "faiss", faiss),
        ("SuperKMeans", "superkmeans", super_kmeans),
    ]
    if importlib.util.find_spec(module)
}
OURS = {"softmeans": estimator(KMeans)} | {
    name: estimator(KMeans, **options) for name, options in SETTINGS.items()
}


def measure(fit, X, k):
    """The median seconds and the mean squared error, over up to five seeds."""
    fit(X[:20_000], min(k, 50), 0)
    # Threads spin for a while after whatever ran last, and would take a core.
    time.sleep(0.15)
    seconds, errors = [], []
    while len(seconds) < 5 and sum(seconds) < SECONDS_EACH:
        start = time.perf_counter()
        centers, labels = fit(X, k, len(seconds))
        seconds.append(time.perf_counter() - start)
        errors.append(float(np.square(X - centers[labels]).sum(dtype=np.float64)))
    return statistics.median(seconds), statistics.mean(errors)


def report(title, results):
    rows = []
    for name, found in results.items():
        seconds, error = found["softmeans"]
        near = [found[peer][0] for peer in found.keys() - OURS if found[peer][1] <= 1.02 * error]
        cells = {key: f"{t * 1e3:,.1f} ({e / error:.3f})" for key, (t, e) in found.items()}
        ratios = {"x scikit-learn": found["scikit-learn"][0] / seconds}
        ratios["x best within 2%"] = min(near) / seconds if near else None
        rows.append({"workload": name, **cells, **ratios})
    show(f"{title}: milliseconds (squared error over ours)", rows)
    for key in "x scikit-learn", "x best within 2%":
        mean = statistics.geometric_mean(row[key] for row in rows if row[key])
        print(f"Geometric mean, {key}: {mean:.1f}")


def plot(results):
    from matplotlib import pyplot as plt
    from matplotlib import ticker

    figure, panels = plt.subplots(1, len(results), figsize=(13, 3.1), layout="constrained")
    for axes, (name, found) in zip(np.atleast_1d(panels), results.items(), strict=True):
        base = found["scikit-learn"][1]
        points = {key: (t * 1e3, 100 * (e / base - 1)) for key, (t, e) in found.items()}
        ours = np.array([points[key] for key in ("tol=0.1", "softmeans", "tol=0.0001")])
        axes.plot(*ours.T, ".-", color="black", label="softmeans, tol from 0.1 to 0.0001")
        axes.plot(*points["softmeans"], "o", color="black", label="its default")
        for peer, marker in zip(PEERS, "s^Dv", strict=False):
            axes.plot(*points[peer], marker, label=peer)
        axes.set(title=name, xlabel="milliseconds", xscale="log")
        axes.set_yscale("symlog", linthresh=2)
        axes.set_yticks(ticks := [-2, -1, 0, 1, 2, 5, 10, 50], ticks)
        axes.set_ylim(-2, 70)
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3) if name != "vectors" else (1,)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
        axes.grid(alpha=0.3)
    figure.supylabel("% error above scikit-learn's", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    wanted = [name for name in sys.argv[1:] if name != "--plot"]
    kept = json.loads(RESULTS.read_text()) if wanted and RESULTS.exists() else {}
    RESULTS.parent.mkdir(exist_ok=True)
    for title, fits in {"Five shapes": kmeans_fits, "Other shapes": other_kmeans_fits}.items():
        results = kept.setdefault(title, {})
        for name, X, k, _ in fits():
            if name in wanted or not wanted:
                X = np.ascontiguousarray(X, np.float32)
                results[name] = {key: measure(fit, X, k) for key, fit in (OURS | PEERS).items()}
                RESULTS.write_text(json.dumps(kept))
        if results:
            report(title, results)
    if "--plot" in sys.argv:
        plot(kept["Five shapes"])
