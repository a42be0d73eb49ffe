"""What clusters look like across the columns: their centres, or their members' courses."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from softmeans.plot._rows import count_clusters, hardened, sampled_rows
from softmeans.plot._style import name_ticks, names_for, prepared, slanted

_MAX_COLUMNS = 30
_MAX_NUMBERED = 12
_MAX_COURSES = 300


def profiles(
    centers: ArrayLike,
    *,
    feature_names: Any = None,
    cluster_names: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of the centres, red above 0 and blue below. Pass them standardised.

    Of more than 30 columns it shows the 30 in which the clusters differ most.
    """
    values = check_array(centers, ensure_all_finite="allow-nan", input_name="centers")
    k, n_features = values.shape
    features = names_for(feature_names, n_features, "feature_names", "Column {}")
    clusters = names_for(cluster_names, k, "cluster_names")
    contrast = np.ptp(np.nan_to_num(values), axis=0)
    shown = np.sort(np.argsort(-contrast, kind="stable")[:_MAX_COLUMNS])
    values = values[:, shown].T
    reach = np.abs(np.nan_to_num(values)).max() or 1

    ax = prepared(ax)
    image = ax.imshow(
        values, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest"
    )
    ax.figure.colorbar(image, ax=ax)
    ax.set_xlabel("Cluster")
    name_ticks(ax.xaxis, range(k), clusters, 20, **slanted(clusters))
    name_ticks(ax.yaxis, range(len(shown)), [features[j] for j in shown], _MAX_COLUMNS)
    if len(shown) < n_features:
        ax.set_ylabel(f"The {len(shown)} most telling of {n_features:,} columns")
    if max(values.shape) <= _MAX_NUMBERED:
        for row, column in np.argwhere(~np.isnan(values)):
            value = values[row, column]
            ink = "white" if abs(value) > 0.6 * reach else "black"
            ax.text(column, row, f"{value:z.1f}", ha="center", va="center", color=ink)
    return ax


def time_courses(
    X: ArrayLike,
    memberships: ArrayLike,
    cluster: int,
    *,
    times: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Up to 300 members of ``cluster`` (counted from 0) as lines, darker with their membership.

    The thick line is the mean of those drawn, weighted by membership. ``memberships`` may also be
    labels. ``times`` holds a number or a name for each column.
    """
    shares = np.asarray(memberships)
    if not 0 <= cluster < (k := count_clusters(shares)):
        raise ValueError(f"cluster must be from 0 to {k - 1}, not {cluster!r}.")
    labels, strength = hardened(shares)
    members = np.flatnonzero(labels == cluster)
    courses, strength = sampled_rows(X, strength, _MAX_COURSES, members)

    ax = prepared(ax)
    x = _time_axis(ax, getattr(X, "columns", None) if times is None else times, courses.shape[1])
    order = strength.argsort()
    points = np.stack(np.broadcast_arrays(x, courses[order]), axis=-1)
    lines = LineCollection(
        list(points), array=strength[order], cmap="viridis_r", linewidths=0.7, rasterized=True
    )
    lines.set_clim(0, 1)
    ax.add_collection(lines)
    if len(members):
        mean = np.ma.average(np.ma.masked_invalid(courses), axis=0, weights=strength)
        ax.plot(x, mean, color="crimson", linewidth=2)
    ax.figure.colorbar(lines, ax=ax, label="Membership")
    ax.set_title(f"Cluster {cluster + 1} ({len(members):,} rows)")
    return ax


def _time_axis(ax: Axes, times: Any, count: int) -> np.ndarray:
    """Numbers keep their spacing. Names are spaced evenly."""
    if times is None:
        return np.arange(1, count + 1)
    names = names_for(times, count, "times")
    if np.asarray(times).dtype.kind in "iuf":
        return np.asarray(times)
    name_ticks(ax.xaxis, range(count), names, 10, **slanted(names))
    return np.arange(count)
