"""The report's plots, as SVG. Their text stays text, so the browser finds a font for any script."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from softmeans import plot
from softmeans.report.findings import Findings, Sample

# A plot is about as wide as a phone, so that its text is readable there without zooming.
_SIZE = 4.4, 3.1
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "softmeans", "font.size": 10}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# Thousands of points and lines are drawn as one picture, whose resolution bounds the file's size.
_DPI, _COURSES_DPI_BUDGET = 200, 330
_MAX_HEAT_ROWS, _ROW_HEIGHT = 30, 0.2


def draw_all(findings: Findings) -> dict[str, Any]:
    """The plots that suit these findings, by the names that the template uses."""
    figures: dict[str, Any] = {}
    if findings.selection and len(findings.selection.scores) > 1:
        figures["elbow"] = _svg(partial(plot.elbow, findings.selection))
        figures["silhouette"] = _svg(partial(plot.index_curve, findings.selection, "silhouette"))
    if findings.linkage is not None and len(findings.linkage):
        tree = partial(plot.dendrogram, findings.linkage, names=findings.leaf_names)
        figures["tree"] = _svg(tree, _height(len(findings.linkage) + 1))
    if (sample := findings.sample) is None:
        return figures
    names = sample.feature_names
    if len(sample.vectors) > 2:
        figures["map"] = _svg(partial(_draw_map, sample), height=3.9)
    if findings.profiles:
        dpi = min(_DPI, _COURSES_DPI_BUDGET / np.sqrt(len(findings.clusters) or 1))
        figures["courses"] = {
            cluster.number: _svg(partial(_draw_courses, sample, cluster.number - 1), dpi=dpi)
            for cluster in findings.clusters
            if (sample.labels == cluster.number - 1).any()
        }
    elif findings.effects is not None and len(findings.clusters) > 1:
        heat = partial(plot.profiles, findings.effects, feature_names=names)
        figures["heat"] = _svg(heat, max(_height(len(names)), 3.9))
    return figures


def _draw_map(sample: Sample, ax: Any) -> None:
    names = [f"{name} (as prepared)" for name in sample.feature_names]
    plot.memberships(sample.vectors, sample.memberships, feature_names=names, ax=ax)
    # The page has its own key, which wraps on a phone.
    if legend := ax.get_legend():
        legend.remove()


def _draw_courses(sample: Sample, cluster: int, ax: Any) -> None:
    plot.time_courses(
        sample.vectors, sample.memberships, cluster, times=sample.feature_names, ax=ax
    )
    ax.set(title="", ylabel="Standardised value")


def _height(n_rows: int) -> float:
    return max(_SIZE[1], 1 + _ROW_HEIGHT * min(n_rows, _MAX_HEAT_ROWS))


def _svg(draw: Callable[..., Any], height: float = _SIZE[1], dpi: float = _DPI) -> Markup:
    # Matplotlib warns of glyphs that its own fonts lack, though it draws none of them here.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure, text = Figure((_SIZE[0], height), layout="constrained"), io.StringIO()
        draw(ax=figure.subplots())
        figure.savefig(text, format="svg", dpi=dpi, metadata=_NO_METADATA)
    document = text.getvalue()
    return Markup(document[document.index("<svg") :])
