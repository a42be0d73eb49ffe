"""The descriptors that can stand in for colour: a hash, a bag of features, an embedding."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from softmeans._extras import require
from softmeans.apps.keyframes.sources import Picture

_HASH_SIDE, _HASH_BAND = 32, 8
_SIFT_WIDTH, _SIFT_HEIGHT = 160, 120
# More words, or a frame with fewer features, leave the counts too sparse to compare.
_MAX_WORDS, _FEATURES_PER_WORD, _LEAST_FEATURES = 64, 20, 40


class Space(Protocol):
    """Distances between kept frames."""

    def distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray: ...


class Directions(NamedTuple):
    """Unit vectors, compared by 1 - cosine."""

    vectors: np.ndarray

    def distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.maximum(1 - self.vectors[rows] @ self.vectors[columns].T, 0)


class Hashes(NamedTuple):
    """Rows of bits, compared by the fraction that differ."""

    bits: np.ndarray

    def distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(self.bits[rows], self.bits[columns], "hamming")


class WordCounts:
    """Bags of SIFT features for some ``rows``. A frame with few features is judged by colour."""

    def __init__(self, greys: np.ndarray, rows: np.ndarray, colour: Space) -> None:
        from sklearn.cluster import KMeans
        from sklearn.preprocessing import normalize

        found = [_sift(greys[row]) for row in rows]
        features = np.concatenate(found)
        bags = np.zeros((len(greys), _MAX_WORDS))
        if n_words := min(len(np.unique(features, axis=0)) // _FEATURES_PER_WORD, _MAX_WORDS):
            words = KMeans(n_words, n_init=1, random_state=0).fit_predict(features)
            np.add.at(bags, (rows.repeat([len(part) for part in found]), words), 1)
        self._described = bags.sum(axis=1) >= _LEAST_FEATURES
        self._words = Directions(normalize(bags))
        self._colour = colour

    def distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.where(
            self._described[rows, None] & self._described[columns],
            self._words.distances(rows, columns),
            self._colour.distances(rows, columns),
        )


def perceptual_hash(picture: Picture) -> np.ndarray:
    """63 bits: whether each low frequency, bar the constant, is above their median."""
    from scipy.fft import dctn

    spectrum = dctn(picture.grey(_HASH_SIDE, _HASH_SIDE), norm="ortho")
    low = spectrum[:_HASH_BAND, :_HASH_BAND].ravel()[1:]
    return low > np.median(low)


def sift_picture(picture: Picture) -> np.ndarray:
    """The small grey picture that is kept in case the frame becomes a candidate."""
    return picture.grey(_SIFT_WIDTH, _SIFT_HEIGHT)


def embedding(embed: Callable[[np.ndarray], Any], picture: Picture) -> np.ndarray:
    """The user's vector at unit length. Zero vectors get a direction of their own."""
    vector = np.asarray(embed(picture.upright()), float).ravel()
    if not vector.size or not np.isfinite(vector).all():
        raise ValueError("A frame's features must be finite numbers, and at least one.")
    length = np.linalg.norm(vector)
    return np.append(vector / (length or 1), not length).astype(np.float32)


def _sift(grey: np.ndarray) -> np.ndarray:
    detector = require("skimage.feature", "video").SIFT()
    try:
        detector.detect_and_extract(grey)
    except RuntimeError:  # how scikit-image says that it found no features
        return np.empty((0, 128), np.float32)
    return detector.descriptors.astype(np.float32)
