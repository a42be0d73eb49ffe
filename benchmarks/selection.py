"""How often select_n_clusters is right, and how fast, beside what people use today.

python benchmarks/selection.py [speed | FAMILY ...] [--ours]
"""

import sys
import zlib
from functools import partial

import fcmeans
import numpy as np
import selection_cases as cases
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from timing import best_time, show

import softmeans
from softmeans import validity

SEED = 2027
PEER_SETS = 40
# For each family: its generator, the number of sets, and the peers' largest k if they take part.
FAMILIES = {
    "apart-7": (cases.groups, 300, 16),
    "apart-5": (partial(cases.overlapping, apart=5), 60, 10),
    "apart-4": (partial(cases.overlapping, apart=4), 60, 10),
    "apart-3": (partial(cases.overlapping, apart=3), 60, 10),
    "many": (cases.many_groups, 20, None),
    "boxes": (cases.boxes, 50, None),
    "spreads": (cases.unequal_spreads, 50, None),
    "sizes": (cases.unequal_sizes, 100, None),
    "wild-rows": (cases.with_wild_rows, 50, None),
    "mixed-groups": (cases.mixed_groups, 100, None),
    "wide-groups": (cases.wide_groups, 50, None),
    "gaussian": (cases.gaussian, 100, None),
    "correlated": (cases.correlated, 100, None),
    "uniform": (cases.uniform, 100, None),
    "turned-uniform": (cases.turned_uniform, 50, None),
    "skewed": (cases.skewed, 50, None),
    "heavy-tails": (cases.heavy_tails, 50, None),
    "mixed-noise": (cases.mixed_noise, 50, None),
    "wide-noise": (cases.wide, 30, None),
}


def silhouette_loop(X, top=10, sample_size=None):
    def score(k):
        labels = KMeans(k, random_state=0).fit_predict(X)
        return silhouette_score(X, labels, sample_size=sample_size, random_state=0)

    return max(range(2, top + 1), key=score)


def fuzzy_c_means_choice(X, top):
    return fcmeans.select_n_clusters(X, range(2, top + 1), random_state=0)[0]


def rates(name):
    family, count, top = FAMILIES[name]
    ours, clear, peers = [], [], []
    for number in range(count):
        X, k = family(np.random.default_rng([SEED, zlib.crc32(name.encode()), number]))
        choice = softmeans.select_n_clusters(X, random_state=number, refit=False)
        ours.append(choice.n_clusters == k)
        clear.append(choice.confidence == "clear")
        if top and number < PEER_SETS and "--ours" not in sys.argv:
            peers.append([silhouette_loop(X, top) == k, fuzzy_c_means_choice(X, top) == k])
    silhouette, peer = 100 * np.mean(peers, axis=0) if peers else (None, None)
    return {
        "family": name,
        "sets": count,
        "right, %": 100 * np.mean(ours),
        "clear, %": 100 * np.mean(clear),
        "clear and wrong, %": 100 * np.mean(np.greater(clear, ours)),
        "silhouette, %": silhouette,
        "fuzzy-c-means, %": peer,
    }


def choosing(n_rows, noise):
    X = make_blobs(n_rows, 20, centers=1 if noise else 5, random_state=0)[0]
    ours = best_time(lambda: softmeans.select_n_clusters(X, None, range(2, 11), 0), 4)
    # Unsampled, each silhouette of 100,000 rows would be 100 times the work.
    large = n_rows > 10_000
    loop = best_time(lambda: silhouette_loop(X, 10, 10_000 if large else None), 1 if large else 5)
    return {"rows": n_rows, "noise": noise, "ours, s": ours, "loop, s": loop, "ratio": loop / ours}


def other_calls(n_rows):
    X = make_blobs(n_rows, 20, centers=5, random_state=0)[0]
    model = softmeans.FuzzyCMeans(5, random_state=0).fit(X)
    fit = model.labels_, model.predict_proba(X), model.cluster_centers_
    calls = {
        "select_n_clusters": lambda: softmeans.select_n_clusters(X, random_state=0),
        "internal_indices": lambda: validity.internal_indices(X, *fit),
        "afkm": lambda: softmeans.AgglomerativeFuzzyKMeans(random_state=0).fit(X),
        "merging": lambda: softmeans.ClusterMerging(random_state=0).fit(X),
    }
    return {"rows": n_rows} | {name: best_time(call, 2) for name, call in calls.items()}


if __name__ == "__main__":
    wanted = [name for name in sys.argv[1:] if name != "--ours"] or ["speed", *FAMILIES]
    if "speed" in wanted:
        sizes = [(500, False), (500, True), (100_000, False)]
        show("Choosing among 2 to 10, 20 columns", [choosing(*size) for size in sizes])
        show("Seconds, 20 columns", [other_calls(n) for n in (500, 100_000, 1_000_000)])
    if families := [name for name in wanted if name != "speed"]:
        show("The number of groups", [rates(name) for name in families])
