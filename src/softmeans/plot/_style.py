"""What the plots share: axes, colours, and users' text drawn as text."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.font_manager import fontManager

GREY = "#999999"
# Matplotlib's "tab10" and its paler twins, less the greys, which stand for noise.
_PALETTE = [
    to_hex(mpl.colormaps["tab20"](2 * i + pale)) for pale in (0, 1) for i in range(10) if i != 7
]
# Fonts with Chinese, Japanese and Korean glyphs on Linux, Windows and macOS.
_FALLBACK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Microsoft YaHei",
    "SimHei",
    "Malgun Gothic",
    "PingFang SC",
    "Hiragino Sans GB",
    "Arial Unicode MS",
)
_LONGEST_NAME = 28


def cluster_colors(n_clusters: int) -> list[str]:
    """A hex colour for each cluster, the same in every plot. They repeat after 18."""
    return [_PALETTE[j % len(_PALETTE)] for j in range(n_clusters)]


def prepared(ax: Axes | None) -> Axes:
    if ax is None:
        # Importing pyplot picks a back end for the whole process, so only do it when needed.
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_text() -> dict[str, Any]:
    """Properties under which "$5 to $10" and Chinese show as written."""
    family = [*mpl.rcParams["font.family"], *_installed_fallbacks()]
    return {"parse_math": False, "usetex": False, "fontfamily": family}


def names_for(given: Any, count: int, what: str, default: str = "{}") -> list[str]:
    """``count`` short, one-line names. The default ones are numbered from 1."""
    if given is None:
        return [default.format(j + 1) for j in range(count)]
    if len(given) != count:
        raise ValueError(f"{what} has {len(given)} names, but the plot needs {count}.")
    return [_shortened(str(name)) for name in given]


def name_ticks(axis: Axis, positions: Any, names: Sequence[str], most: int, **style: Any) -> None:
    """Label evenly chosen ticks, no more than ``most``."""
    step = math.ceil(len(names) / most)
    axis.set_ticks(positions[::step], names[::step], **as_text(), **style)


def slanted(names: Sequence[str]) -> dict[str, Any]:
    """The style of horizontal tick labels, which slant where they would run together."""
    crowded = len(names) * max(map(len, names)) > 50
    return {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}


def _shortened(name: str) -> str:
    name = "".join(c if c.isprintable() else " " for c in name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


@functools.cache
def _installed_fallbacks() -> list[str]:
    installed = set(fontManager.get_font_names())
    return [name for name in _FALLBACK_FONTS if name in installed]
