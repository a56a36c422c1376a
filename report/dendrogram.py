"""The dendrogram of a stored suite's instances."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..analyses.suites.clusters import linkage
from ..archive.results import Result
from .charts import Chart
from .instances import MOST_LABELS, Instances, explain, read_instances
from .style import GREY, INK, MUTED, label, spread

MOST_LEAVES = 4000


def draw(ax: Axes, pool: Instances) -> None:
    """The complete-linkage tree under cosine distance. A branch whose leaves are of one group has its colour."""
    from scipy.cluster.hierarchy import leaves_list

    tree, count = linkage(pool.directions), len(pool)
    x = list((np.argsort(leaves_list(tree)) + 0.5) / count)
    y, groups, colours, links = [0.0] * count, list(pool.groups), list(pool.colours), []
    for left, right, height in zip(tree[:, 0].astype(int), tree[:, 1].astype(int), tree[:, 2], strict=True):
        x.append((x[left] + x[right]) / 2)
        y.append(height)
        groups.append(groups[left] if groups[left] == groups[right] else None)
        colours.append(GREY if groups[-1] is None else colours[left])
        links += [
            ([(x[child], y[child]), (x[child], height), (x[-1], height)], colours[child]) for child in (left, right)
        ]
    paths, link_colours = zip(*links, strict=True)
    width = float(np.clip(200 / count, 0.3, 1))
    ax.add_collection(LineCollection(paths, colors=link_colours, linewidths=width, rasterized=count > 1000))
    ax.set(xlim=(-0.005, 1.005), ylim=(0, max(y[-1], 1e-9) * 1.03), xticks=[], ylabel="cosine distance")
    ax.spines["bottom"].set_visible(False)

    chosen = sorted(np.flatnonzero(pool.chosen), key=x.__getitem__)
    places, below = np.array(x)[chosen], ax.get_xaxis_transform()
    for place, colour, group in zip(places, pool.colours[chosen], pool.groups[chosen], strict=True):
        look: Any = {"marker": pool.marker(group), "markeredgecolor": INK, "markeredgewidth": 0.9, "markersize": 5}
        ax.plot(place, 0, color=colour, clip_on=False, zorder=4, **look)
    if 0 < len(chosen) <= MOST_LABELS:
        for place, end, name in zip(places, spread(places, 1 / MOST_LABELS), pool.names[chosen], strict=True):
            ax.plot([place, end], [0, -0.05], color=MUTED, linewidth=0.4, transform=below, clip_on=False)
            label(ax, end, -0.058, name, rotation=90, ha="right", rotation_mode="anchor", transform=below)
    explain(ax, pool)


def charts(result: Result) -> Iterator[Chart]:
    pool = read_instances(result, by_cluster=True)
    note = f"This is the tree of the chosen instances and a random sample, {MOST_LEAVES:,} of {len(pool):,} in all."
    yield Chart(
        "dendrogram", [partial(draw, pool=pool.thinned(MOST_LEAVES))], (6.2, 3.0), [note] * (len(pool) > MOST_LEAVES)
    )
