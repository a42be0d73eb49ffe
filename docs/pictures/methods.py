"""Draws methods.png and crisp.png: methods side by side on the shapes that tell them apart."""

from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles

from softmeans.methods import make_estimator
from softmeans.plot import cluster_colors

FUZZY = {
    "fcm": "Fuzzy c-means",
    "noise": "Noise clustering",
    "gk": "Gustafson-Kessel",
    "kfcm-feature": "Kernel, feature space",
    "gmm": "Mixture",
    "auto": "AutoCluster",
}
CRISP = {
    "kmeans": "K-means",
    "density": "Density k-means",
    "ward": "Ward",
    "single": "Single linkage",
    "dbscan": "DBSCAN",
    "meanshift": "Mean shift",
}


def shapes():
    rng = np.random.default_rng(0)
    blobs = make_blobs(300, centers=[[0, 0], [9, 0], [4, 8]], random_state=0)[0]
    yield "Outliers", np.vstack([blobs, rng.uniform([-15, -25], [60, 35], (30, 2))]), 3
    sizes = make_blobs([600, 20], centers=[[0, 0], [9, 0]], cluster_std=[1.8, 0.4], random_state=0)
    yield "Unequal sizes", sizes[0], 2
    bars = make_blobs(450, centers=[[0, -7], [0, 0], [0, 7]], random_state=0)[0]
    yield "Ellipses", bars @ [[3, 1.5], [-0.15, 0.3]], 3
    yield "Rings", make_circles(500, factor=0.3, noise=0.05, random_state=0)[0], 2


def shares(name, X, k):
    """Each row's share in each cluster. Noise has none."""
    model = make_estimator(name)
    given = {"n_clusters": k, "random_state": 0}
    model.set_params(**{key: given[key] for key in given.keys() & model.get_params()}).fit(X)
    if name in FUZZY:
        return model.predict_proba(X)
    return model.labels_[:, None] == np.arange(model.labels_.max() + 1)


def draw(methods, file):
    figure = Figure(figsize=(12, 7), layout="constrained")
    for row, (shape, X, k) in zip(figure.subplots(4, len(methods)), shapes(), strict=True):
        row[0].set_ylabel(shape, fontsize=12)
        for axes, (name, title) in zip(row, methods.items(), strict=True):
            u = shares(name, X, k)
            colors = np.array([to_rgb(color) for color in cluster_colors(u.shape[1])])
            mixed = u @ colors + (1 - u.sum(axis=1, keepdims=True)) * 0.75
            axes.scatter(*X.T, c=mixed.clip(0, 1), s=7, linewidths=0)
            axes.set(xticks=[], yticks=[], title=title if shape == "Outliers" else "")
    figure.savefig(Path(__file__).with_name(file), dpi=80)


draw(FUZZY, "methods.png")
draw(CRISP, "crisp.png")
