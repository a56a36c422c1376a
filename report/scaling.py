"""ERT, or another loss, against dimension."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from matplotlib.transforms import ScaledTranslation

from ..analyses.data.fixed_target import Ert
from ..analyses.data.losses import Losses
from ..errors import KodkodError
from ..progress import listing
from .charts import MOST_PANELS, SMALL, Chart
from .names import loss_label, power
from .palette import REFERENCE, Palette
from .style import PLAIN, beyond, extent, scale_axis, title
from .subject import Subject

MOST_COUNTED = 6  # algorithms whose successes are written beside their markers
_PITCH, _MOST_LANES = 3.5, 6  # markers at ∞ lie so many points apart, and so many above each other if there is room


def _draw_unsolved(ax: Axes, losses: Losses, palette: Palette) -> None:
    """Markers in a band above the axis, where each algorithm has its place in a small grid at each dimension."""
    failed = np.isinf(losses.values)
    shown = [a for a, name in enumerate(losses.algorithms) if name in palette.slots and failed[:, a].any()]
    width, height = (72 * side / ax.figure.dpi for side in (ax.bbox.width, ax.bbox.height))
    room = width * np.diff(np.log(losses.dimensions)).min(initial=1) / np.ptp(np.log(ax.get_xlim()))
    across = max(min(int(room / _PITCH), math.ceil(len(shown) / _MOST_LANES)), 1)
    lanes = math.ceil(len(shown) / across)
    top = beyond(ax, np.clip((lanes + 0.5) * _PITCH / height, 0.125, 0.6))
    for place, a in enumerate(shown):
        name, x = losses.algorithms[a], losses.dimensions[failed[:, a]]
        right, up = place % across - (across - 1) / 2, (lanes - 1) / 2 - place // across
        moved = ax.transData + ScaledTranslation(right * _PITCH / 72, up * _PITCH / 72, ax.figure.dpi_scale_trans)
        look: Any = palette.line(name, 2.8) | {"linestyle": "", "clip_on": False, "transform": moved}
        look["markersize"] = min(look["markersize"], 0.96 * _PITCH)  # a star is drawn larger than the others
        ax.plot(x, [top] * len(x), label=f"{name}: unsolved", **look)


def _write_successes(ax: Axes, losses: Losses, cost: np.ndarray, palette: Palette) -> None:
    successes = losses.further["successes"]
    for row, a in np.argwhere((successes > 0) & (successes < losses.runs)):
        name = losses.algorithms[a]
        look: Any = {"color": palette.colour(name), "fontsize": 5.5, "ha": "right", "va": "bottom", "in_layout": False}
        ax.text(losses.dimensions[row] / 1.04, cost[a, row] * 1.08, f"{successes[row, a]:.0f}", **look)


def draw(
    ax: Axes, losses: Losses, palette: Palette | None = None, name: str = "", reference: np.ndarray | None = None
) -> None:
    """One line per algorithm over the problems of `losses`, which are one function in rising dimensions.

    An infinite loss has a marker at ∞, and one that is not known has none. A hollow marker is an upper bound. A number
    counts the successes where only some runs had one. `reference` is an ERT for each problem.
    """
    palette, measure, dimensions = palette or Palette(losses.algorithms), losses.measure, losses.dimensions
    solved = np.isfinite(losses.costs.T)
    cost = np.where(solved, losses.values.T / (dimensions if isinstance(measure, Ert) else 1), np.nan)
    ax.set(xscale="log", xlim=(dimensions.min() / 1.3, dimensions.max() * 1.3), xlabel="dimension D")
    ticks = dimensions[:: -(-len(dimensions) // 7)]
    ax.set_xticks(ticks, [f"{dimension:.0f}" for dimension in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_ylabel(loss_label(measure), **PLAIN)
    title(ax, name)
    held = (
        np.full(len(dimensions), np.nan)
        if reference is None
        else np.where(np.isinf(reference), np.nan, reference / dimensions)
    )
    low, high = extent(np.r_[cost.ravel(), held])
    scale_axis(ax.yaxis, low, high, "log" if measure.name in ("ert", "error") and low > 0 else "linear", margin=0.1)
    if not solved.any() and np.isnan(held).all():
        ax.set_yticks([])
    if np.isinf(losses.values).any():
        _draw_unsolved(ax, losses, palette)
    ax.grid(True, axis="y")
    if not np.isnan(held).all():
        ax.plot(dimensions, held, **REFERENCE)
    if "successes" in losses.further and len(palette.names) <= MOST_COUNTED:
        _write_successes(ax, losses, cost, palette)
    for a in np.flatnonzero(solved.any(axis=1)):
        algorithm, bounds = losses.algorithms[a], losses.is_bound[:, a]
        look = palette.line(algorithm, 3.8)
        if algorithm not in palette.slots:  # markers only where there is no line to see
            look["markevery"] = solved[a] & (np.convolve(solved[a], [1, 0, 1])[1:-1] == 0) & ~bounds
        ax.plot(dimensions, cost[a], label=algorithm, **look)
        if bounds.any():
            hollow: Any = look | {
                "markevery": None,
                "linestyle": "",
                "markerfacecolor": "white",
                "markeredgewidth": 0.7,
            }
            ax.plot(dimensions[bounds], cost[a, bounds], **hollow)


def charts(subject: Subject) -> Iterator[Chart]:
    """A panel per function."""
    measure = subject.measure
    losses, functions = subject.losses(measure), defaultdict(list)
    rows = {unit.problem: row for row, unit in enumerate(losses.units)}
    for problem in subject.problems:
        if problem.dimension and problem.key in rows:
            functions[problem.family].append(rows[problem.key])
    parts = {name: losses.take(own) for name, own in functions.items()}
    titles = {problem.family: problem.title for problem in subject.problems}
    reached = [name for name, part in parts.items() if np.isfinite(part.costs).any()]
    if all(len(functions[name]) == 1 for name in reached):
        return
    names, known = np.array(losses.algorithms, object), losses.present.any(axis=0)
    palette, notes = subject.palette.among(names[known]), []
    shown = [name for name, part in parts.items() if not np.isnan(part.costs).all()]
    if raw := [name for name in parts if name not in shown]:
        notes.append(f"Left out, their optima being unknown: {listing(raw, 20)}.")
    if np.isinf(losses.values).any():
        notes.append("A marker at ∞ means that no run succeeded; where an algorithm was not run, it has no marker.")
    if not known.all():
        notes.append(f"Left out, having no {measure.title}: {listing(names[~known])}.")
    if losses.is_bound.any():
        notes.append("Hollow markers are upper bounds: the runs did not record that exact target or budget.")
    heading = f"target {power(measure.target)}" if isinstance(measure, Ert) else measure.title
    held = subject.reference_ert if isinstance(measure, Ert) else {}
    references = {
        name: np.array([held.get(unit.problem, {}).get(measure.target, np.nan) for unit in part.units])
        for name, part in parts.items()
    }
    if not all(np.isnan(ert).all() for ert in references.values()):
        palette = subject.with_reference(palette)
    elif subject.against is not None:
        raise KodkodError(f"the reference has no {measure.title}; it has ERT at the standard targets")
    for start in range(0, len(shown), MOST_PANELS):
        page = shown[start : start + MOST_PANELS]
        yield Chart(
            heading + (f", part {start // MOST_PANELS + 1}" if page != shown else ""),
            [partial(draw, losses=parts[n], palette=palette, name=titles[n], reference=references[n]) for n in page],
            SMALL,
            notes,
            palette,
        )
