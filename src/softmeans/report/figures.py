"""The report's charts, as SVG that stands in the page."""

import math
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from softmeans._charts.axes import Axis, Frame
from softmeans._charts.colors import GREY, as_hex, cluster_colors, diverging
from softmeans._charts.content import MAX_POINTS, Courses, Heat, Map, Tree, hardened
from softmeans._charts.courses import Patterns, panel, value_axis
from softmeans._charts.heat_map import heat_map
from softmeans._charts.names import one_line
from softmeans._charts.shapes import Area, Box, Dots, Drawing, Lines, Shape, Text
from softmeans._charts.splits import Bar, splits
from softmeans._charts.svg import as_svg
from softmeans.report.findings import Alternatives, Findings, Sample, percent

# A chart is about as wide as a phone, so that its text is readable there without zooming.
_WIDTH, _HEIGHT, _MAP_HEIGHT, _FONT = 330, 220, 290, 10
_ROW_HEIGHT, _TALLEST_ROW = 14, 36
_LONGEST_TIP = 60


class Figure(NamedTuple):
    svg: Markup
    caption: str = ""


class _Curve(NamedTuple):
    """A column of the evidence for k. ``reference`` is its twin for data without structure."""

    column: str
    title: str
    caption: str
    reference: str = ""


_CURVES = (
    _Curve(
        "worth",
        "Worth (high is good)",
        "More clusters tell more about each row. Worth sets that against how often a row and its "
        "nearest neighbours are put in different clusters. A size counts only if BIC supports it "
        "and the rows thin out between its clusters.",
    ),
    _Curve(
        "bic",
        "BIC (low is good)",
        "How well a mixture of so many groups describes the rows, beside one cloud at 0.",
    ),
    _Curve(
        "sse",
        "Sum of squared errors",
        "More clusters always fit better. Real groups show as a sharp bend, well below the dashed "
        "curve for data without structure.",
        "reference_sse",
    ),
    _Curve(
        "silhouette",
        "Silhouette (high is good)",
        "The silhouette runs up to 1, and says how much nearer rows are to their own cluster than "
        "to the next.",
    ),
)


class Figures(NamedTuple):
    """``courses`` has a panel for each cluster's number."""

    pictures: dict[str, Figure]
    evidence: list[Figure]
    courses: dict[int, Markup]
    splits: Markup | None


def draw_all(findings: Findings) -> Figures:
    """The charts that suit these findings."""
    sample, selection, alternatives = findings.sample, findings.selection, findings.alternatives
    figures = Figures({}, [], {}, _splits(alternatives) if alternatives else None)
    if sample is not None:
        if len(sample.vectors) > 2:
            figures.pictures["map"] = _map(sample)
        if timeline := findings.timeline:
            strength = hardened(sample.memberships)[1]
            patterns = Patterns(sample.vectors, sample.labels, strength, timeline)
            if courses := patterns.courses(range(len(findings.clusters))):
                figures.courses.update(_courses(patterns, courses))
                figures.pictures["heat"] = _rows_heat(patterns, list(courses))
        elif findings.effects is not None and len(findings.clusters) > 1:
            figures.pictures["heat"] = _heat(Heat.of(findings.effects, sample.feature_names))
    if findings.linkage is not None and len(findings.linkage):
        figures.pictures["tree"] = _tree(Tree.of(findings.linkage, findings.leaf_names))
    if selection and len(selection.scores) > 1:
        columns = selection.scores.columns
        figures.evidence.extend(_curve(selection, c) for c in _CURVES if c.column in columns)
    return figures


def _map(sample: Sample) -> Figure:
    if sample.own_values is None:
        names = [f"{one_line(name, 14)} (as prepared)" for name in sample.feature_names]
        shown = Map.of(sample.vectors, sample.memberships, names)
    else:
        shown = Map.of(sample.own_values, sample.memberships, sample.feature_names)
    axis = Axis.of_numbers if sample.own_values is None else Axis.of_amounts
    (x, y), (x_name, y_name) = shown.points.T, shown.axis_names
    frame = _frame(axis(x, x_name), axis(y, y_name), _MAP_HEIGHT)
    # The run's own labels, since not every method gives a row its largest membership.
    labels, drawn = sample.labels[shown.rows], np.isfinite(shown.points).all(axis=1)
    tips = [f"Cluster {j + 1}" if j >= 0 else "No cluster" for j in labels[drawn].tolist()]
    if sample.memberships.ndim == 2:
        tips = [f"{tip} ({u:.0%})" for tip, u in zip(tips, shown.strength[drawn], strict=True)]
    if sample.row_names:
        named = zip(sample.row_names(shown.rows[drawn]), tips, strict=True)
        tips = [f"{one_line(name, _LONGEST_TIP)}\n{tip}" for name, tip in named]
    colors = np.array([*cluster_colors(shown.n_clusters), GREY])[labels[drawn]].tolist()
    radius = math.sqrt(shown.dot_area) / 2
    dots = Dots(frame.place(x, y)[drawn], colors, radius, shown.opacity[drawn], tips)

    caption = "Each point is a row, and similar rows lie close together."
    if len(sample.vectors) > MAX_POINTS:
        caption += f" A random {MAX_POINTS:,} are drawn."
    if not drawn.all():
        caption += " Rows with a gap are not drawn."
    if sample.memberships.ndim == 2 and shown.n_clusters > 1:
        caption += " Pale points lie between clusters."
    if (labels < 0).any():
        caption += " Grey points are in no cluster."
    return Figure(_svg("A map of the rows", [dots, *frame.shapes()], _MAP_HEIGHT), caption)


def _heat(heat: Heat) -> Figure:
    n_rows, n_clusters = heat.values.shape
    clusters = Axis.of_names([str(j + 1) for j in range(n_clusters)], "Cluster")
    height = min(_height(n_rows, _MAP_HEIGHT), 4 * _FONT + _TALLEST_ROW * n_rows)
    frame = _frame(clusters, Axis.of_names(heat.feature_names, downward=True), height)
    colors, shapes = diverging(heat.values / heat.reach), frame.shapes(ruled=False)
    for (row, column), value in np.ndenumerate(heat.values):
        tip = f"{heat.feature_names[row]}\nCluster {column + 1}: {value:+z.2f}"
        cell = frame.area.cell(row, column, n_rows, n_clusters)
        shapes.append(Box(cell, as_hex(colors[row, column]), tip))
    size = min(_FONT, frame.area.width / n_clusters / 2.2)
    for row, column, text, ink in heat.numbers() if size >= 0.7 * _FONT else []:
        x, y = frame.place(column, row)
        shapes.append(Text(x, y, text, size, color=ink))
    caption = (
        "Each cluster's distance from the average of all rows, in standard deviations. Red is "
        f"above and blue below, and the darkest is {heat.reach:.1f} away."
    )
    caption += f" {heat.extract_note}." if heat.extract_note else ""
    return Figure(_svg("What sets each cluster apart", shapes, height), caption)


def _tree(tree: Tree) -> Figure:
    distances, places = np.moveaxis(tree.links, -1, 0)
    leaves, height = Axis.of_names(tree.leaf_names, downward=True), _height(len(tree.leaf_names))
    frame = _frame(Axis.of_numbers(distances, "Distance")._replace(start=0), leaves, height)
    links = Lines(frame.place(distances, places), cluster_colors(1)[0], 1.2)
    return Figure(
        _svg("The hierarchy", [links, *frame.shapes()], height),
        "The hierarchy. The further right two branches join, the more they differ.",
    )


def _curve(selection: Any, curve: _Curve) -> Figure:
    scores, (line, mark) = selection.scores, cluster_colors(2)
    has_reference = curve.reference in scores.columns
    columns = ["n_clusters", curve.column, *([curve.reference] if has_reference else [])]
    counts, *values = (scores[name].to_numpy().astype(float) for name in columns)
    y = Axis.of_numbers(np.append(values, [0] if has_reference else []), curve.title)
    frame = _frame(Axis.of_numbers(counts, "Number of clusters", n_ticks=10, whole=True), y)
    shapes, caption = frame.shapes(), curve.caption
    if selection.confidence != "none":
        shapes.append(Lines(frame.place(selection.n_clusters, [[y.start, y.end]]), mark, 1.5))
        caption += " The orange line is the choice."
    own, *others = (frame.place(counts, ys)[np.isfinite(ys)] for ys in values)
    shapes += [Lines(points[None], GREY, 1.5, dashed=True) for points in others]
    shapes += [Lines(own[None], line, 1.5), Dots(own, [line] * len(own), 2.5)]
    return Figure(_svg(curve.title, shapes), caption)


def _splits(alternatives: Alternatives) -> Markup:
    divisions, paths, clusters, weights = alternatives
    levels = [
        [
            Bar(
                part.label,
                f"{part.label} ({percent(part.share)})\n{one_line(part.description, 200)}",
                cluster_colors(len(parts))[int(part.label) - 1] if is_own else None,
            )
            for part in parts
        ]
        for parts, is_own in divisions
    ]
    return Markup(as_svg(splits(levels, paths, clusters, weights, _WIDTH, _FONT)))


def _courses(patterns: Patterns, courses: dict[int, Courses]) -> dict[int, Markup]:
    y, colors = value_axis(courses.values()), cluster_colors(max(courses) + 1)
    area = Area(0, 0, _WIDTH, _HEIGHT)
    return {
        j + 1: _svg(
            f"The members of cluster {j + 1}",
            panel(area, own, patterns.timeline, y, colors[j], _FONT),
        )
        for j, own in courses.items()
    }


def _rows_heat(patterns: Patterns, order: list[int]) -> Figure:
    drawing = heat_map(patterns, order, _WIDTH, 1.5 * _MAP_HEIGHT, _FONT)
    caption = "Each thin line is a row. In each cluster, the strongest members come first."
    return Figure(Markup(as_svg(drawing)), caption)


def _frame(x: Axis, y: Axis, height: float = _HEIGHT) -> Frame:
    return Frame(Area(0, 0, _WIDTH, height), x, y, _FONT)


def _height(n_rows: int, least: float = _HEIGHT) -> float:
    return max(least, 4 * _FONT + _ROW_HEIGHT * n_rows)


def _svg(title: str, shapes: list[Shape], height: float = _HEIGHT) -> Markup:
    return Markup(as_svg(Drawing(title, _WIDTH, height, shapes)))
