"""Time courses in panels, one for each cluster, with a line for each condition."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from softmeans._charts.axes import Axis, Frame
from softmeans._charts.colors import INK, cluster_colors, tinted
from softmeans._charts.content import MAX_COURSES, Courses
from softmeans._charts.names import fitted, one_line, text_width
from softmeans._charts.shapes import Area, Dots, Drawing, Lines, Shape, Text

# 180 mm and 7 points, the double column and the lettering that journals commonly ask for.
PAGE_WIDTH, PAGE_FONT = 510, 7
_PANEL_HEIGHT, _SLANT_ROOM = 112, 16
# All of a figure's panels together draw about this many points, which bounds the file's size.
_POINT_BUDGET, _MIN_COURSES = 40_000, 3
_MAX_TIMES, _MAX_MARKED = 200, 25
_SHADES, _BOLD_WIDTH = 6, 1.2
# Okabe and Ito's colours, which differ from the clusters' and suit colour-blind readers.
_CONDITION_COLORS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"


class Timeline(NamedTuple):
    """Where the columns lie: each one's time, that time's label, and its condition.

    Without a true time, ``times`` holds 0, 1, 2 and so on.
    """

    times: Sequence[float]
    labels: Sequence[str]
    conditions: Sequence[str]
    title: str = ""

    @property
    def axis(self) -> Axis:
        times, labels = zip(
            *sorted(dict(zip(self.times, self.labels, strict=True)).items()), strict=True
        )
        axis = Axis.of_numbers(times, self.title)
        return axis._replace(ticks=times, labels=list(map(one_line, labels)), named=True)

    @property
    def series(self) -> dict[str, np.ndarray]:
        """Each condition's columns, in order of time."""
        order, conditions = np.argsort(self.times, kind="stable"), np.array(self.conditions)
        return {name: order[conditions[order] == name] for name in dict.fromkeys(self.conditions)}

    @property
    def key(self) -> dict[str, str]:
        """The colour of each condition, if there are several."""
        names, colors = dict.fromkeys(self.conditions), _CONDITION_COLORS
        return {n: colors[j % len(colors)] for j, n in enumerate(names)} if len(names) > 1 else {}

    def by_peak(self, courses: np.ndarray) -> list[int]:
        """Their order by when each is highest and, to settle ties, when it is high on average."""
        times, courses = np.asarray(self.times), np.nan_to_num(courses)
        high = np.maximum(courses, 0)
        middles = high @ times / np.maximum(high.sum(axis=1), np.finfo(float).tiny)
        return np.lexsort((middles, times[courses.argmax(axis=1)])).tolist()


class Patterns(NamedTuple):
    """Standardised rows, each with its cluster and its membership there."""

    vectors: np.ndarray
    labels: np.ndarray
    strength: np.ndarray
    timeline: Timeline

    def members(self, cluster: int) -> np.ndarray:
        return np.flatnonzero(self.labels == cluster)

    def courses(self, clusters: Sequence[int]) -> dict[int, Courses]:
        """Those of the ``clusters`` that have members."""
        points = max(len(clusters), 1) * min(self.vectors.shape[1], _MAX_TIMES)
        most = int(np.clip(_POINT_BUDGET // points, _MIN_COURSES, MAX_COURSES))
        return {
            j: Courses.of(self.vectors, members, self.strength, most)
            for j in clusters
            if len(members := self.members(j))
        }


def value_axis(panels: Iterable[Courses]) -> Axis:
    """One scale for all panels, so that they can be compared."""
    values = [np.append(courses.lines, courses.mean) for courses in panels]
    return Axis.of_numbers(np.concatenate([[0], *values]), "Standardised value")


def grid(
    patterns: Patterns, courses: dict[int, Courses], noun: str, names: Sequence[str] = ()
) -> Drawing:
    """The panels as a figure of a journal's full width.

    ``noun`` is what rows are called, and ``names`` what the clusters are, if they have names.
    """
    n_columns = len(courses) if len(courses) <= 4 else 3 if len(courses) in (5, 6, 9) else 4
    n_rows, y = -(-len(courses) // n_columns), value_axis(courses.values())
    width = PAGE_WIDTH * min(n_columns, 2) / 2
    shapes, top = _key(patterns.timeline.key, width)
    height = n_rows * (_PANEL_HEIGHT + (_SLANT_ROOM if not patterns.timeline.title else 0))
    colors = cluster_colors(max(courses) + 1)
    for place, (j, own) in enumerate(courses.items()):
        row, column = divmod(place, n_columns)
        cell = Area(0, top, width, height).cell(row, column, n_rows, n_columns)
        size = f" ({own.size:,} {noun}{'s' * (own.size != 1)})"
        room = (cell.width - 3 * PAGE_FONT) / _BOLD_WIDTH - text_width(size, PAGE_FONT)
        title = (
            fitted(f"{j + 1}: {names[j]}", room, PAGE_FONT) if names else f"Cluster {j + 1}"
        ) + size
        middle = cell.left + cell.width / 2 + PAGE_FONT
        shapes.append(Text(middle, cell.top + PAGE_FONT, title, PAGE_FONT, bold=True))
        body = cell._replace(top=cell.top + 1.6 * PAGE_FONT, height=cell.height - 2 * PAGE_FONT)
        shapes += panel(body, own, patterns.timeline, y, colors[j], PAGE_FONT)
    return Drawing("The clusters' time courses", width, top + height, shapes)


def _key(colors: dict[str, str], width: float) -> tuple[list[Shape], float]:
    """The conditions' names in lines above the panels, and the height that they take."""
    shapes: list[Shape] = []
    size, x, y = PAGE_FONT, PAGE_FONT * 1.0, PAGE_FONT * 1.0
    for name, color in colors.items():
        length = 4 * size + text_width(name := one_line(name), size)
        if x + length > width:
            x, y = size, y + 1.5 * size
        shapes.append(Lines(np.array([[(x, y), (x + 2 * size, y)]]), color, size / 5))
        shapes.append(Text(x + 2.5 * size, y, name, size, "start"))
        x += length
    return shapes, y + size if colors else 0


def panel(
    outer: Area, courses: Courses, timeline: Timeline, y: Axis, color: str, size: float
) -> list[Shape]:
    """Members as thin lines, darker with their membership, under their mean as a thick one."""
    frame, key = Frame(outer, timeline.axis, y, size), timeline.key
    shades = np.ceil(courses.strength * _SHADES)
    members: list[tuple[float, Shape]] = []
    means: list[Shape] = []
    for condition, columns in timeline.series.items():
        columns = columns[:: -(-len(columns) // _MAX_TIMES)]
        times = np.asarray(timeline.times)[columns]
        # Several conditions' members overlap, so they stay pale enough for the means to show.
        own, ink, darkest = (key[condition], key[condition], 0.4) if key else (color, INK, 0.8)
        for shade in sorted(set(shades.tolist())):
            points = frame.place(times, courses.lines[shades == shade][:, columns])
            tint = tinted(own, darkest * (0.2 + 0.8 * (shade / _SHADES) ** 2))
            members.append((shade, Lines(points, tint, size / 20)))
        mean = frame.place(times, courses.mean[None, columns])
        means.append(Lines(mean, ink, size / 5))
        if len(columns) <= _MAX_MARKED:
            known = mean[np.isfinite(mean).all(axis=-1)]
            means.append(Dots(known, [ink] * len(known), size / 4.5))
    members.sort(key=lambda pair: pair[0])
    return [*(lines for _, lines in members), *means, *frame.shapes()]
