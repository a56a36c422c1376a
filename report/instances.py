"""The instances behind a stored suite, and how the plots of them mark and name the chosen ones."""

from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import pyarrow.compute as pc
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from ..analyses.suites.space import directions
from ..archive.results import Result
from ..errors import KodkodError
from .style import COLOURS, INK, MARKERS, PLAIN, Palette, legend, short

MOST_LABELS = 60
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


@dataclass(frozen=True)
class Instances:
    """One entry per instance: a unit vector, a name, its suite or cluster, and whether the first suite holds it."""

    directions: np.ndarray
    names: np.ndarray
    groups: np.ndarray
    chosen: np.ndarray
    palette: Palette
    numbered: bool = False  # too many groups to name, so their colours repeat

    def __len__(self) -> int:
        return len(self.names)

    def thinned(self, most: int) -> "Instances":
        """At most so many instances: the chosen ones first, then a fixed random sample."""
        order = np.random.default_rng(0).permutation(len(self))
        kept = np.sort(order[np.argsort(~self.chosen[order], kind="stable")][:most])
        return replace(
            self, **{name: getattr(self, name)[kept] for name in ("directions", "names", "groups", "chosen")}
        )

    @property
    def colours(self) -> np.ndarray:
        repeating = dict(zip(self.palette.names, cycle(COLOURS)))
        return np.array([repeating[group] if self.numbered else self.palette.colour(group) for group in self.groups])

    def marker(self, group: str) -> str:
        """What tells the groups apart in grey."""
        slot = self.palette.names.index(group) if self.numbered else self.palette.slots.get(group, 0)
        return MARKERS[slot % len(MARKERS)]


def read_instances(result: Result, *, by_cluster: bool = False) -> Instances:
    """Instances are grouped by suite if there are several, else by cluster or dimension."""
    table, members = result["suite_pool"], result["suite_members"].filter(pc.field("repeat") == 1)
    flat = pc.list_flatten(table["vector"]).to_numpy()
    if len(table) < 2 or len(pc.unique(pc.list_value_length(table["vector"]))) != 1 or not np.isfinite(flat).all():
        raise KodkodError(f"the feature vectors of {result.analysis.label} are damaged")
    first = {(row["problem"], row["instance"]) for row in members.to_pylist()}
    rows = table.drop_columns("vector").to_pylist()
    varied = [name for name in ("suite", "cluster", "dimension") if len({row[name] for row in rows}) > 1]
    key = "cluster" if by_cluster and "cluster" in varied else next(iter(varied), "suite")
    keys = sorted({row[key] for row in rows}, key=lambda value: (value is None, value))
    pattern = "{}" if key == "suite" else key + " {}"

    def name(row: dict) -> str:
        function = row["problem"].split("/")[1:2] if row["function"] is None else [f"f{row['function']}"]
        words = [row["suite"]] * ("suite" in varied) + function + [f"{row['dimension']}-D"] * ("dimension" in varied)
        return " ".join(words + [f"i{row['instance']}"] * (row["suite"] in repeated))

    repeated = {row["suite"] for row in rows if row["instance"] not in (None, 1)}
    return Instances(
        directions(flat.reshape(len(rows), -1)),
        np.array([name(row) for row in rows], object),
        np.array([pattern.format(row[key]) for row in rows], object),
        np.array([(row["problem"], row["instance"]) in first for row in rows]),
        Palette(pattern.format(value) for value in keys),
        key == "cluster" and len(keys) > len(COLOURS),
    )


def principal_plane(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates on the first two principal components, and their shares of the variance."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    axes = axes[:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # the same way up on every machine
    return centred @ axes, np.maximum(variances[:-3:-1], 0) / (variances.sum() or 1)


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
    if pool.numbered:
        entries[f"{len(pool.palette.names)} clusters, by colour and marker"] = dot(COLOURS[0], "none", 5)
    else:
        entries |= {
            name: dot(line.get_color(), "none", 5, pool.marker(name)) for name, line in pool.palette.entries().items()
        }
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0, handletextpad=0.2)
