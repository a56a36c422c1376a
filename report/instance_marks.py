"""How the plots of a stored suite mark and name its instances."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from .instances import MOST_LABELS, Instances
from .names import short
from .palette import GREY, INK
from .style import PLAIN, legend

MOST_GROUPS = 20  # in a legend
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def name_points(ax: Axes, points: np.ndarray, names: list[str]) -> None:
    """Write each name beside its point, wherever it covers no other of them; leave it out if there is no room."""
    size = FontProperties(size="small").get_size_in_points()
    ax.autoscale_view()
    centres = ax.transData.transform(points) * 72 / ax.figure.dpi
    frame = np.array(ax.bbox.extents) * 72 / ax.figure.dpi
    taken = np.c_[centres - 3.5, centres + 3.5]
    for point, centre, name in zip(points, centres, map(short, names), strict=True):
        half = np.array([0.29 * size * len(name), 0.55 * size])
        for reach, side in ((r, s) for r in (5, 14, 26) for s in _SIDES):
            offset = side * (half + reach)
            low, high = centre + offset - half, centre + offset + half
            inside = (low > frame[:2]).all() and (high < frame[2:]).all()
            if inside and not ((taken[:, :2] < high) & (taken[:, 2:] > low)).all(axis=1).any():
                taken = np.r_[taken, [np.r_[low, high]]]
                tie = {"arrowstyle": "-", "color": INK, "linewidth": 0.4, "shrinkA": 0, "shrinkB": 4}
                box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "boxstyle": "round,pad=0.08"}
                look = {"ha": "center", "va": "center", "fontsize": size, "bbox": box, "zorder": 5, **PLAIN}
                ax.annotate(
                    name, point, offset, textcoords="offset points", arrowprops=tie if reach > 5 else None, **look
                )
                break


def scatter(ax: Axes, pool: Instances, points: np.ndarray) -> None:
    """The instances at these points, the chosen ones ringed and named."""
    colours, many = pool.colours, len(pool) > 2000
    for group in dict.fromkeys(pool.groups):
        own, marker = pool.groups == group, pool.marker(group)
        look: Any = {"s": 5 if many else 15, "alpha": 0.65, "linewidths": 0, "zorder": 2, "rasterized": many}
        ringed: Any = {"s": 48, "edgecolors": INK, "linewidths": 1.1, "zorder": 4}
        for rows, more in ((own, look), (own & pool.chosen, ringed)):
            ax.scatter(points[rows, 0], points[rows, 1], c=colours[rows], marker=marker, **more)
    ax.margins(0.07)
    if pool.chosen.sum() <= MOST_LABELS:
        name_points(ax, points[pool.chosen], list(pool.names[pool.chosen]))
    explain(ax, pool)


def explain(ax: Axes, pool: Instances) -> None:
    """A legend of the groups, right of the axes."""

    def dot(colour: ColorType, edge: str, size: float, marker: str = "o") -> Artist:
        return Line2D([], [], linestyle="", marker=marker, markersize=size, color=colour, markeredgecolor=edge)

    entries = {f"chosen ({pool.chosen.sum()})": dot("white", INK, 7)}
    if len(pool.palette) > MOST_GROUPS:
        entries[f"{len(pool.palette)} groups, by colour and marker"] = dot(GREY, "none", 5)
    else:
        entries |= {name: dot(colour, "none", 5, pool.marker(name)) for name, colour in pool.palette.items()}
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0, handletextpad=0.2)
