"""Convergence curves."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from ..analyses.performance.convergence import Convergence, read_convergence
from ..progress import listing
from ..schema.targets import FINAL_TARGET
from .charts import MOST_PANELS, SMALL, Chart
from .names import in_dimension
from .palette import Palette
from .style import HUGE, scale_axis, title
from .subject import Subject

MOST_BANDS = 6


def draw(
    ax: Axes,
    convergence: Convergence,
    palette: Palette | None = None,
    name: str | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
) -> None:
    """Each algorithm's median, and with few algorithms the band between its quartiles. Errors stop at 1e-8."""
    curves, palette = convergence.curves, palette or Palette(convergence.curves)
    floor = FINAL_TARGET if convergence.measure == "error" else -HUGE
    bands = {algorithm: np.clip(curve.quartiles, floor, HUGE) for algorithm, curve in curves.items()}
    medians = np.concatenate([band[1] for band in bands.values()])
    spent = np.concatenate([curve.evaluations for curve in curves.values()])[np.isfinite(medians)]
    low, high = np.nanmin(medians), np.nanmax(medians)
    scale_axis(ax.xaxis, max(spent.min(), 1), max(spent.max(), 1), xscale or "log", margin=0.02)
    is_wide = low > 0 and (high > 10 * low or high == floor)
    scale_axis(ax.yaxis, low, high, yscale or ("log" if is_wide else "linear"), margin=0.05)
    for algorithm, curve in curves.items():
        band, coloured = bands[algorithm], algorithm in palette.slots
        points = np.isfinite(band[1]).sum()
        marked = points == 1 or (curve.sparse and coloured and points <= 8)
        look: Any = palette.line(algorithm, 3.8) if marked else palette.curve(algorithm)
        look |= {"linewidth": 1.1} if coloured else {}
        ax.plot(curve.evaluations, band[1], label=algorithm, **look)
        known = np.isfinite(band).all(axis=0)
        if len(palette.names) <= MOST_BANDS and known.sum() > 1:
            outline = np.r_[np.c_[curve.evaluations, band[0]][known], np.c_[curve.evaluations, band[2]][known][::-1]]
            ax.add_artist(Polygon(outline, facecolor=look["color"], alpha=0.14, linewidth=0))
    ax.grid(True, axis="y")
    ax.set(xlabel="evaluations", ylabel=f"best {convergence.measure}")
    title(ax, name or convergence.problem)


def charts(subject: Subject) -> Iterator[Chart]:
    """A panel per problem."""
    if not subject.has_values:
        return
    for start in range(0, len(subject.problems), MOST_PANELS):
        problems = subject.problems[start : start + MOST_PANELS]
        titles = {problem.key: f"{problem.title}, {in_dimension(problem.dimension)}" for problem in problems}
        ends = {problem.key: subject.most_evaluations(problem.dimension) for problem in problems}
        found = read_convergence(
            subject.store, subject.scope.runs, list(titles), ends, finely=subject.xscale == "linear"
        )
        if not found:
            continue
        drawn = {(algorithm, each.problem) for each in found for algorithm in each.curves}
        palette = subject.palette
        notes = []
        if absent := sorted({algorithm for algorithm, problem in subject.cells - drawn if problem in titles}):
            notes.append(f"Left out where their data gives no median curve: {listing(absent)}.")
        if any(curve.sparse for each in found for curve in each.curves.values()):
            notes.append(
                "Results recorded only at checkpoints, or at the end of each budget, are joined by straight lines."
            )
        scales: Any = {"xscale": subject.xscale, "yscale": subject.yscale}
        panels = [
            partial(draw, convergence=each, palette=palette, name=titles[each.problem], **scales) for each in found
        ]
        yield Chart("all problems", panels, SMALL, notes, palette)
