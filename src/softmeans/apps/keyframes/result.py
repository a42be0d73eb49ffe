"""The chosen frames, and how well they sum up the video."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from softmeans.io.video import Address, VideoFile


@dataclass(frozen=True, eq=False)
class Keyframes:
    """What `extract_keyframes` found.

    Attributes
    ----------
    indices : ndarray of shape (k,)
        The key frames' numbers in the video, from 0, in time order.
    times : ndarray of shape (k,)
        Their timestamps in seconds. NaN for frames given without ``fps``.
    labels : ndarray
        For each frame of ``sampled``, the position in ``indices`` of the key frame that stands
        for it. -1 marks blank frames, fades, dissolves and flashes.
    sampled : ndarray
        Every frame number of a video of up to 3,000 frames. Of a longer one, up to 3,000 evenly
        spaced numbers and the key frames.
    sizes : ndarray of shape (k,)
        The number of frames for which each key frame stands.
    length : int
        The number of frames in the video.
    mean_distance, max_distance : float
        The mean and largest distance from a labelled frame to the nearest key frame.
    """

    indices: np.ndarray
    times: np.ndarray
    labels: np.ndarray = field(repr=False)
    sampled: np.ndarray = field(repr=False)
    sizes: np.ndarray
    length: int
    mean_distance: float
    max_distance: float
    _file: VideoFile | None = field(repr=False)
    _addresses: list[Address] = field(repr=False)

    def frames(self) -> Iterator[np.ndarray]:
        """Read the key frames from the file again, one at a time: full size, upright, RGB."""
        if self._file is None:
            raise ValueError("The frames did not come from a file. Index your own with .indices.")
        return self._file.pictures(self._addresses)

    def scores(self, truth: ArrayLike | None = None) -> dict[str, float]:
        """Compression and the two distances; with ``truth``, also how well its units are hit.

        ``truth`` names each frame's shot, or its scene if a scene that returns counts once. With
        K key frames that fall in H of the S units, recall is H / S, precision H / K, F1
        2 H / (K + S) and redundancy (K - H) / K.
        """
        count = len(self.indices)
        scores = {
            "compression": 1 - count / self.length,
            "mean_distance": self.mean_distance,
            "max_distance": self.max_distance,
        }
        if truth is None:
            return scores
        units = np.asarray(truth)
        if units.shape != (self.length,):
            raise ValueError(
                f"truth must name a shot or scene for each of the {self.length} frames, "
                f"but has the shape {units.shape}."
            )
        n_units, hit = len(np.unique(units)), len(np.unique(units[self.indices]))
        return scores | {
            "recall": hit / n_units,
            "precision": hit / max(count, 1),
            "f1": 2 * hit / (count + n_units),
            "redundancy": (count - hit) / max(count, 1),
        }
