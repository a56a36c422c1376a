"""The dendrogram of a stored suite's instances."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..archive.results import Result
from .charts import Chart
from .instance_marks import explain
from .instances import MOST_LABELS, MOST_LEAVES, Instances, linkage_tree, read_instances
from .palette import INK, MUTED
from .style import label, spread


def draw(ax: Axes, pool: Instances) -> None:
    """The complete-linkage tree under cosine distance. A branch whose leaves are of one group has its colour."""
    tree, count = linkage_tree(pool), len(pool)
    width = float(np.clip(200 / count, 0.3, 1))
    ax.add_collection(
        LineCollection(list(tree.branches), colors=tree.colours, linewidths=width, rasterized=count > 1000)
    )
    ax.set(xlim=(-0.005, 1.005), ylim=(0, max(tree.branches[..., 1].max(), 1e-9) * 1.03))
    ax.set(xticks=[], ylabel="cosine distance")
    ax.spines["bottom"].set_visible(False)

    chosen = sorted(np.flatnonzero(pool.chosen), key=tree.leaves.__getitem__)
    places, below = tree.leaves[chosen], ax.get_xaxis_transform()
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
    yield Chart("dendrogram", [partial(draw, pool=pool.thinned(MOST_LEAVES))], (6.2, 3.0), pool.remarks(MOST_LEAVES))
