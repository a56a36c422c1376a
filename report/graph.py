"""The similarity graph of a stored suite."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..analyses.suites.graph import DEFAULT_THRESHOLDS
from ..analyses.suites.space import Space
from ..archive.results import Result
from .charts import Chart
from .instances import Instances, principal_plane, read_instances, scatter
from .names import counted
from .style import MUTED, title

MOST_NODES = 480


def layout(pool: Instances, edges: np.ndarray) -> np.ndarray:
    """Spring positions. A faint spring between all pairs keeps separate components in the picture."""
    import networkx as nx

    springs = np.full((len(pool), len(pool)), 0.01)
    degrees = np.bincount(edges.ravel(), minlength=len(pool))
    springs[tuple(edges.T)] = springs[tuple(edges.T[::-1])] = 6 / np.sqrt(degrees[edges].prod(axis=1))
    start = principal_plane(pool.directions)[0] + np.random.default_rng(0).normal(0, 0.01, (len(pool), 2))
    graph = nx.from_numpy_array(springs)
    return np.array(list(nx.spring_layout(graph, pos=dict(enumerate(start)), iterations=60, seed=0).values()))


def draw(ax: Axes, pool: Instances, threshold: float) -> None:
    """Join the instances whose cosine similarity exceeds `threshold`."""
    edges = Space(pool.directions, "none").edges(threshold)
    points = layout(pool, edges)
    alpha = float(np.clip(8 / np.sqrt(len(edges) + 1), 0.05, 0.5))
    lines = LineCollection(list(points[edges]), colors=MUTED, linewidths=0.4, alpha=alpha, zorder=1)
    lines.set_rasterized(len(edges) > 3000)
    ax.add_collection(lines)
    scatter(ax, pool, points)
    ax.set_axis_off()
    title(ax, f"{counted(len(pool), 'instance')}, {counted(len(edges), 'edge')} at similarity above {threshold:.6g}")


def charts(result: Result) -> Iterator[Chart]:
    pool, notes = read_instances(result), []
    threshold = next(iter(result["suite_draws"]["threshold"].to_pylist()), None)
    if threshold is None:
        threshold = DEFAULT_THRESHOLDS.get(str(result.analysis.parameters.get("scaling")), 0.5)
        notes.append("This suite was chosen from clusters, not from the graph, so the threshold is the default one.")
    if len(pool) > MOST_NODES:
        notes.append(f"Shown: the chosen instances and a random sample, {MOST_NODES} of {len(pool):,} in all.")
    yield Chart("graph", [partial(draw, pool=pool.thinned(MOST_NODES), threshold=threshold)], (5.6, 4.2), notes)
