"""How right the default answers are on labelled public data, beside the peers.

python benchmarks/groups.py [tables | shapes | titles ...] [--each] [--ours]

The data is not ours to distribute. docs/selection.md says what it is, and SOFTMEANS_LABELLED names
its folder. --each lists every set, and --ours leaves out the peers.
"""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from selection import silhouette_loop
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from timing import show

import softmeans

FOLDER = Path(os.environ.get("SOFTMEANS_LABELLED", Path(__file__).parents[2] / "shared/labelled"))


def score(truths, labels):
    """Against the labelling that fits best. Label 0 is noise, and does not count."""
    return max(adjusted_rand_score(truth[truth > 0], labels[truth > 0]) for truth in truths)


def k_means(X, k, top=12):
    k = k or silhouette_loop(X, top, sample_size=3000)
    return KMeans(k, random_state=0).fit_predict(X)


def auto(X, k):
    model = softmeans.AutoCluster(k, random_state=0).fit(X)
    return model.labels_, model.confidence_


def tables():
    for path in sorted((FOLDER / "tables").glob("*.csv")):
        frame = pd.read_csv(path)
        truths = [pd.factorize(frame.pop("true_class"))[0] + 1]
        numbers = frame.select_dtypes("number")
        scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        X = pd.get_dummies(scaled.join(frame.drop(columns=numbers.columns))).to_numpy(float)

        def ours(k, path=path):
            result = softmeans.cluster_table(path, k, ignore=["true_class"])
            return np.asarray(result.labels), result.summary["confidence"]

        yield path.stem, truths, ours, {"KMeans": lambda k, X=X: k_means(X, k)}


def shapes():
    archive = np.load(FOLDER / "shapes.npz")
    for name in sorted({key.rpartition("/")[0] for key in archive}):
        X = archive[f"{name}/X"].astype(float)

        def mixture_or_density(k, X=X):
            if k:
                return GaussianMixture(k, random_state=0).fit_predict(X)
            return HDBSCAN(max(len(X) // 50, 2), min_samples=8).fit_predict(X)

        peers = {"GaussianMixture, HDBSCAN": mixture_or_density}
        yield name, archive[f"{name}/labels"], lambda k, X=X: auto(X, k), peers


def titles():
    archive = np.load(FOLDER / "titles_minilm.npz")
    X, truth = archive["X"].astype(np.float32), pd.factorize(archive["labels"])[0] + 1
    yield "titles", [truth], lambda k: auto(X, k), {"KMeans": lambda k: k_means(X, k, 30)}


def scores_of(name, truths, ours, peers):
    k, start = int(truths[0].max()), time.perf_counter()
    labels, confidence = ours(None)
    row = {"set": name, "k": k, "found": len(np.unique(labels)), "confidence": confidence}
    row |= {"seconds": time.perf_counter() - start}
    row |= {"with k": score(truths, ours(k)[0]), "without": score(truths, labels)}
    for peer, run in peers.items() if "--ours" not in sys.argv else ():
        row |= {
            f"{peer}: with k": score(truths, run(k)),
            f"{peer}: without": score(truths, run(None)),
        }
    return row


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if not FOLDER.is_dir():
        print(f"\nNo labelled data is in {FOLDER}, so it is not scored. See docs/selection.md.")
        sys.exit()
    suites = [suite for suite in (tables, shapes, titles) if suite.__name__ in sys.argv]
    for suite in suites or (tables, shapes, titles):
        rows = pd.DataFrame(scores_of(*case) for case in suite())
        if "--each" in sys.argv:
            show(suite.__name__, rows.to_dict("records"))
        clear = rows["confidence"] == "clear"
        means = {"sets": len(rows), **rows.iloc[:, 4:].mean(), "clear": clear.mean()}
        means["clear, and 0.7 or more"] = (rows["without"][clear] >= 0.7).mean()
        show(f"Mean adjusted Rand index: {suite.__name__}", [means])
