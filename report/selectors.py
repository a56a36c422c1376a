"""Selectors' success rate against cost."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ..archive.results import Result
from .charts import Chart
from .style import COLOURS, INK, MARKERS, MUTED, decades, legend, title

BASELINES: dict[str, dict[str, Any]] = {
    "oracle": {"color": INK, "linestyle": "--", "linewidth": 1.1},
    "single best": {"color": COLOURS[1], "linestyle": "-.", "linewidth": 1.3},
    "random": {"color": MUTED, "linestyle": ":", "linewidth": 1.1},
}
_COLUMNS = ("log_ert", "success_rate", "low", "high")


def _own_look(slot: int) -> dict[str, Any]:
    markers = {"marker": MARKERS[slot], "markersize": 4, "markevery": (0.02 * slot, 0.15)}
    return {"color": COLOURS[slot], "linewidth": 1.6, "zorder": 3} | markers


def draw(ax: Axes, curves: Mapping[str, np.ndarray], name: str = "") -> None:
    """Each method's rows of log10 cost, success rate, and the ends of that rate's interval (NaN for none)."""
    entries: dict[str, Any] = {}
    slots = iter([0, *range(2, len(COLOURS))] * len(curves))
    for method in sorted(curves, key=lambda method: method in BASELINES):
        log_cost, rate, low, high = curves[method].T
        look = BASELINES.get(method) or _own_look(next(slots))
        entries[f"{method} ({rate[-1]:.1%})"] = ax.plot(10**log_cost, rate, label=method, clip_on=False, **look)[0]
        if np.isfinite(low).any():
            ax.fill_between(10**log_cost, low, high, color=look["color"], alpha=0.25, linewidth=0)
            entries["95% bootstrap interval"] = Patch(color=look["color"], alpha=0.25, linewidth=0)
    costs = 10 ** np.concatenate([curve[:, 0] for curve in curves.values()])
    decades(ax.xaxis, costs.min(), costs.max(), 9)
    ax.set(ylim=(0, 1), xlabel="cost: evaluations / dimension, any sample included", ylabel="success rate")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(True)
    title(ax, name)
    legend(ax, entries, loc="upper left")


def _curves(rows: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    points = defaultdict(list)
    for row in rows:
        size = f", {row['size']} points / dimension" if row.get("size") else ""
        points[f"{row['method']}{size}"].append([row.get(column) for column in _COLUMNS])
    return {method: np.array(values, float) for method, values in points.items()}


def charts(result: Result) -> Iterator[Chart]:
    """A validation or bootstrap gives one; the sampling-effects study, one per portfolio and split."""
    if "selector_curves" in result.analysis.tables:
        groups = {"": result["selector_curves"].to_pylist()}
    else:
        rows = result["sampling_effects_figure6"].to_pylist()
        groups = {"single algorithms": [row for row in rows if row["portfolio"] is None]}
        # A portfolio that both splits share has its baselines stored once, with no split.
        for portfolio, split in dict.fromkeys((row["portfolio"], row["split"]) for row in rows if row["split"]):
            own = [row for row in rows if row["portfolio"] == portfolio and row["split"] in (split, None)]
            groups[f"{portfolio}, {split}s held out"] = own
    for name, rows in groups.items():
        if rows:
            yield Chart(name, [partial(draw, curves=_curves(rows), name=name)], (5.4, 3.3), gap=0.8)
