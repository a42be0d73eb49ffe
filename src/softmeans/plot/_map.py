"""The rows on a plane, coloured by cluster and faded by doubt."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer

from softmeans.plot._rows import count_clusters, hardened, sampled_rows
from softmeans.plot._style import GREY, as_text, cluster_colors, names_for, prepared

_MAX_POINTS = 3000
_MAX_LEGEND_ENTRIES = 18
_FAINTEST = 0.15


def memberships(
    X: ArrayLike,
    memberships: ArrayLike,
    *,
    cluster_names: Any = None,
    feature_names: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Up to 3,000 rows on their first two principal components, or on their own two columns.

    ``memberships`` is the result of ``predict_proba``, or labels. The paler a point, the lower
    its largest membership; noise is grey. A single column is drawn against that membership.
    """
    shares = np.asarray(memberships)
    k = count_clusters(shares)
    names = names_for(cluster_names, k, "cluster_names", "Cluster {}")
    feature_names = getattr(X, "columns", None) if feature_names is None else feature_names
    points, shares = sampled_rows(X, shares, _MAX_POINTS)
    labels, strength = hardened(shares)
    points, (x_name, y_name) = _on_a_plane(points, strength, feature_names)

    palette = cluster_colors(k)
    colors = to_rgba_array([*palette, GREY])[labels]
    colors[:, 3] = np.interp(strength, [1 / max(k, 2), 1], [_FAINTEST, 0.9])
    ax = prepared(ax)
    size = np.clip(12000 / len(points), 6, 30)
    x, y = points.T
    ax.scatter(x, y, c=colors, s=size, linewidths=0, rasterized=len(points) > 500)
    ax.set_xlabel(x_name, **as_text())
    ax.set_ylabel(y_name, **as_text())
    if k <= _MAX_LEGEND_ENTRIES:
        _add_legend(ax, [*palette, GREY], [*names, "No cluster"][: k + (labels < 0).any()])
    return ax


def _on_a_plane(points: Any, strength: np.ndarray, names: Any) -> tuple[np.ndarray, list[str]]:
    if points.shape[1] <= 2:
        points = points.toarray() if sparse.issparse(points) else points
        names = names_for(names, points.shape[1], "feature_names", "Column {}")
        return np.column_stack([points, strength])[:, :2], [*names, "Largest membership"][:2]
    points = SimpleImputer(keep_empty_features=True).fit_transform(points)
    # Equal rows have no variance to share out.
    with np.errstate(invalid="ignore"):
        pca = PCA(2, random_state=0).fit(points)
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    return pca.transform(points), [
        f"Component {j + 1} ({share:.0%} of the variance)" for j, share in enumerate(shares)
    ]


def _add_legend(ax: Axes, colors: list[str], names: list[str]) -> None:
    handles = [Line2D([], [], marker="o", linestyle="", color=c) for c in colors[: len(names)]]
    # The names go in afterwards: the legend would hide one that starts with an underscore.
    legend = ax.legend(
        handles, [""] * len(names), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **as_text())
