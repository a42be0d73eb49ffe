"""The five data sets on which speed is measured."""

from typing import NamedTuple

import numpy as np
from skimage import data, util
from sklearn.datasets import make_blobs


class Workload(NamedTuple):
    name: str
    X: np.ndarray
    n_clusters: int
    m: float


def image_blocks():
    """The 4 x 4 blocks of three grey photographs."""
    images = data.camera(), data.moon(), data.brick()
    blocks = [util.view_as_blocks(image, (4, 4)).reshape(-1, 16) for image in images]
    return np.concatenate(blocks).astype(float)


def gauss_markov(n_rows, n_features, seed=0):
    """Vectors with deviation 10 whose neighbouring features have correlation 0.9."""
    X = np.random.default_rng(seed).normal(scale=10, size=(n_rows, n_features))
    for feature in range(1, n_features):
        X[:, feature] = 0.9 * X[:, feature - 1] + np.sqrt(1 - 0.9**2) * X[:, feature]
    return X


def workloads():
    yield Workload("pixels", data.astronaut().reshape(-1, 3).astype(float), 8, 2.0)
    yield Workload("blocks", image_blocks(), 32, 2.0)
    yield Workload("markov", gauss_markov(10_240, 16), 128, 2.0)
    genes, _ = make_blobs(20_480, 24, centers=16, cluster_std=5, random_state=0)
    yield Workload("genes", genes, 16, 1.3)
    embed, _ = make_blobs(51_200, 128, centers=64, cluster_std=6, random_state=0)
    yield Workload("embed", embed, 64, 1.2)
