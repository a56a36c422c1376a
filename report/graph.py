"""The similarity graph of a stored suite."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..archive.results import Result
from .charts import Chart
from .instance_marks import scatter
from .instances import MOST_NODES, Instances, graph_threshold, read_instances, similarity_graph
from .names import counted
from .palette import MUTED
from .style import title


def draw(ax: Axes, pool: Instances, threshold: float) -> None:
    """Join the instances whose cosine similarity exceeds `threshold`."""
    points, edges = similarity_graph(pool, threshold)
    alpha = float(np.clip(8 / np.sqrt(len(edges) + 1), 0.05, 0.5))
    lines = LineCollection(list(points[edges]), colors=MUTED, linewidths=0.4, alpha=alpha, zorder=1)
    lines.set_rasterized(len(edges) > 3000)
    ax.add_collection(lines)
    scatter(ax, pool, points)
    ax.set_axis_off()
    title(ax, f"{counted(len(pool), 'instance')}, {counted(len(edges), 'edge')} at similarity above {threshold:.6g}")


def charts(result: Result) -> Iterator[Chart]:
    pool, (threshold, notes) = read_instances(result), graph_threshold(result)
    notes += pool.remarks(MOST_NODES)
    yield Chart("graph", [partial(draw, pool=pool.thinned(MOST_NODES), threshold=threshold)], (5.6, 4.2), notes)
