"""The density start: centres among the dense rows, where outliers cannot claim one."""

import math
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Model
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.lanes import Lanes, any_lane, constant, maximum, minimum, sqrt
from softmeans._kernels.pipeline import Stages
from softmeans._kernels.strips import Strip

# The classes of rows are 0 for the core, 1 for low density, and this.
ISOLATED = 2
SAMPLE_ROWS = 5000


@stage
def _mean_of_least(d: Strip, table: Any, constants: Any, least: Strip) -> tuple[Lanes, Lanes]:
    """In place of a label stage. The table's last column says how many neighbours count."""
    count, total = int(table[0, -1]), constant(d[0], 0)
    for place in range(count + 1):
        least[place] = total + math.inf
    for j in range(len(d)):
        value = d[j]
        if any_lane(value < least[count]):
            for place in range(count + 1):
                least[place], value = minimum(value, least[place]), maximum(value, least[place])
    for place in range(1, count + 1):
        total += sqrt(least[place]) / count
    return constant(total, 0), total


def neighbour_radii(rows: ArrayRows, among: ArrayRows) -> np.ndarray:
    """Each row's mean distance to its neighbours in ``among``, but the nearest, which is itself."""
    n_rows = among.shape[0]
    count = min(max(round(n_rows**0.5), 2), 20, n_rows - 1)
    table = np.column_stack([among.points(), np.full(n_rows, count)])
    return rows.output(Model(Stages(None, label=_mean_of_least), table, Constants.of()), "nearest")


def density_limits(radii: np.ndarray) -> tuple[float, float]:
    """The radii up to which a row is core, and low-density. Beyond both it is isolated."""
    lower, upper = np.quantile(radii, [0.25, 0.75])
    return upper, upper + 3 * (upper - lower)


def density_start(sample: ArrayRows, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    return spread_over_core(*usable_rows(sample), n_clusters)


def spread_over_core(sample: ArrayRows, radii: np.ndarray, n_clusters: int) -> np.ndarray:
    """The densest row, then again and again the core row farthest from those chosen."""
    classes = np.searchsorted(density_limits(radii), radii)
    centers = [sample.points([radii.argmin()])[0]]
    nearest = np.full(len(radii), np.inf)
    while len(centers) < n_clusters:
        np.minimum(nearest, sample.nearest(centers[-1][None]), out=nearest)
        # Sparser rows are admitted only when the distinct denser ones run out.
        admitted = classes <= classes[nearest > 0].min(initial=ISOLATED)
        centers.append(sample.points([(nearest * admitted).argmax()])[0])
    return np.array(centers)


def usable_rows(sample: ArrayRows) -> tuple[ArrayRows, np.ndarray]:
    """The rows that the start considers, and their radii. It draws on no random state."""
    # The rows serve as dense centres here, so wide data gets fewer of them.
    size = min(SAMPLE_ROWS, max((1 << 23) // sample.shape[1], 64))
    sample = sample.sample(size, np.random.default_rng(0))
    nearest = sample.nearest(np.zeros((1, sample.shape[1])))
    sample = sample.subset(np.flatnonzero((sample.row_weights() > 0) & (nearest < np.inf)))
    radii = neighbour_radii(sample, sample)
    if density_limits(radii)[0] == 0:
        # Heavy duplication hides the density.
        sample = sample.subset(np.sort(np.unique(sample.points(), axis=0, return_index=True)[1]))
        radii = neighbour_radii(sample, sample)
    return sample, radii
