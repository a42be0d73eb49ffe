"""The dendrogram of a hierarchy."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster import hierarchy

from softmeans.plot._style import cluster_colors, name_ticks, names_for, prepared

_MAX_LEAVES = 30


def dendrogram(linkage: Any, *, names: Any = None, ax: Axes | None = None) -> Axes:
    """The top of a hierarchy, given in SciPy's format or as an estimator with ``linkage_``.

    It has at most 30 leaves. One that stands for several rows shows how many; single rows show
    their ``names``, or their numbers from 1.
    """
    merges = np.asarray(getattr(linkage, "linkage_", linkage), np.float64)
    hierarchy.is_valid_linkage(merges, throw=True, name="linkage")
    n_leaves = len(merges) + 1
    tree = hierarchy.dendrogram(merges, _MAX_LEAVES, "lastp", no_plot=True)
    names = names_for(names, n_leaves, "names")
    labels = [
        names[leaf] if leaf < n_leaves else f"({merges[leaf - n_leaves, 3]:,.0f})"
        for leaf in tree["leaves"]
    ]
    ax = prepared(ax)
    links = np.stack([tree["dcoord"], tree["icoord"]], axis=-1)
    ax.add_collection(LineCollection(list(links), colors=cluster_colors(1)))
    ax.autoscale_view()
    # SciPy places the leaves at 5, 15, 25 and so on.
    name_ticks(ax.yaxis, range(5, 10 * len(labels), 10), labels, _MAX_LEAVES, fontsize="small")
    ax.set(xlabel="Distance", xlim=(0, None), ylim=(10 * len(labels), 0))
    return ax
