"""Selectors' success rate against cost."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ..archive.results import Result
from .charts import Chart
from .selector_curves import looks, read_curves
from .style import decades, legend, title


def draw(ax: Axes, curves: Mapping[str, np.ndarray], name: str = "") -> None:
    """Each method's rows of log10 cost, success rate, and the ends of that rate's interval (NaN for none)."""
    entries: dict[str, Any] = {}
    for method, look in looks(curves).items():
        log_cost, rate, low, high = curves[method].T
        look = look | {"markersize": 4, "markevery": 0.15}
        entries[f"{method} ({rate[-1]:.1%})"] = ax.plot(10**log_cost, rate, label=method, clip_on=False, **look)[0]
        if np.isfinite(low).any():
            ax.fill_between(10**log_cost, low, high, color=look["color"], alpha=0.12, linewidth=0)
            entries["95% bootstrap interval"] = Patch(color=look["color"], alpha=0.12, linewidth=0)
    costs = 10 ** np.concatenate([curve[:, 0] for curve in curves.values()])
    decades(ax.xaxis, costs.min(), costs.max(), 9)
    ax.set(ylim=(0, 1), xlabel="cost: evaluations / dimension, any sample included", ylabel="success rate")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(True)
    title(ax, name)
    legend(ax, entries, loc="upper left")


def charts(result: Result) -> Iterator[Chart]:
    for name, curves in read_curves(result).items():
        yield Chart(name, [partial(draw, curves=curves, name=name)], (5.4, 3.3), gap=0.8)
