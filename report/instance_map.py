"""A map of the instance space, with the chosen suite."""

from collections.abc import Iterator
from functools import partial

from matplotlib.axes import Axes

from ..archive.results import Result
from .charts import Chart
from .instance_marks import scatter
from .instances import Instances, principal_plane, read_instances


def draw(ax: Axes, pool: Instances) -> None:
    """The instances on the first two principal components of their unit feature vectors."""
    points, shares = principal_plane(pool.directions)
    scatter(ax, pool, points)
    ax.set_xlabel(f"first principal component ({shares[0]:.0%} of the variance)")
    ax.set_ylabel(f"second principal component ({shares[1]:.0%})")


def charts(result: Result) -> Iterator[Chart]:
    yield Chart("map", [partial(draw, pool=read_instances(result))], (5.8, 4.1))
