"""Selectors' success rate against cost or, by other measures than ERT, their lead over each rival."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ..archive.results import Result
from .charts import Chart
from .names import measure_named
from .palette import INK, MUTED
from .selector_curves import has_curves, looks, read_curves
from .style import decades, legend, name_rows, title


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


def draw_leads(ax: Axes, rivals: list[dict[str, Any]], name: str, unit: str) -> None:
    """A row for each row of `selector_comparisons`: a dot at the lead, and a bar over its interval."""
    lead, low, high = (np.array([row[column] for row in rivals], float) for column in ("lead", "low", "high"))
    rows = np.arange(len(rivals))
    ax.axvline(0, color=MUTED, linewidth=0.6)
    ax.hlines(rows, low, high, color=MUTED, linewidth=1.2)
    ax.plot(lead, rows, "o", color=INK, markersize=4, label="lead")
    name_rows(ax, [row["rival"] for row in rivals])
    ax.set(ylim=(len(rivals) - 0.5, -0.5), xlabel=f"the selector's lead in mean {unit}, with its 95% interval")
    ax.grid(True, axis="x")
    title(ax, name)


def charts(result: Result) -> Iterator[Chart]:
    if not has_curves(result):
        asked = result.analysis.parameters
        rivals = sorted(result["selector_comparisons"].to_pylist(), key=lambda row: (row["is_algorithm"], row["lead"]))
        unit = "log10 error" if asked.get("measure") == "error" else "cost"
        panel = partial(draw_leads, rivals=rivals, name=f"By the {measure_named(asked)}", unit=unit)
        notes = ["Only ERT gives success rates, so this shows the lead over each rival. Above 0 the selector is ahead."]
        yield Chart("lead", [panel], (4.4, 0.2 * len(rivals)), notes)
        return
    for name, curves in read_curves(result).items():
        yield Chart(name, [partial(draw, curves=curves, name=name)], (5.4, 3.3), gap=0.8)
