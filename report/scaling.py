"""ERT, or another loss, against dimension."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from ..analyses.data.fixed_target import Ert
from ..analyses.data.losses import Losses
from ..analyses.data.measures import Measure
from ..progress import listing
from .charts import MOST_PANELS, SMALL, Chart
from .style import Palette, decades, owned, power, title
from .subject import Subject

EASIER_TARGETS = (1e-2, 1e1)


def draw(ax: Axes, losses: Losses, palette: Palette | None = None, name: str = "") -> None:
    """One line per algorithm over the problems of `losses`, which are one function in rising dimensions.

    A line breaks where there is no finite loss. A hollow marker is an upper bound.
    """
    palette, measure, dimensions = palette or Palette(losses.algorithms), losses.measure, losses.dimensions
    solved = np.isfinite(losses.costs.T)
    cost = np.where(solved, losses.values.T / (dimensions if isinstance(measure, Ert) else 1), np.nan)
    ax.set(xscale="log", xlim=(dimensions.min() / 1.2, dimensions.max() * 1.2), xlabel="dimension D")
    ticks = dimensions[:: -(-len(dimensions) // 7)]
    ax.set_xticks(ticks, [f"{dimension:.0f}" for dimension in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    labels = {"ert": f"ERT({power(measure.target)}) / D", "error": "median error", "anytime": "1 − AOCC"}
    ax.set_ylabel(labels.get(measure.name, measure.name), parse_math=measure.name in labels)
    title(ax, name)
    if not solved.any():
        return
    if measure.name in ("ert", "error") and np.nanmin(cost) > 0:
        decades(ax.yaxis, np.nanmin(cost) / 1.6, np.nanmax(cost) * 1.6, 4)
    ax.grid(True, axis="y")
    for a in np.flatnonzero(solved.any(axis=1)):
        algorithm, bounds = losses.algorithms[a], losses.is_bound[:, a]
        look = palette.line(algorithm, 3.8)
        if algorithm not in palette.slots:  # markers only where there is no line to see
            look["markevery"] = solved[a] & (np.convolve(solved[a], [1, 0, 1])[1:-1] == 0) & ~bounds
        owned(ax.plot(dimensions, cost[a], label=algorithm, **look)[0], algorithm)
        if bounds.any():
            hollow: Any = look | {
                "markevery": None,
                "linestyle": "",
                "markerfacecolor": "white",
                "markeredgewidth": 0.7,
            }
            owned(ax.plot(dimensions[bounds], cost[a, bounds], **hollow)[0], algorithm)


def _charts_by(subject: Subject, measure: Measure) -> Iterator[Chart]:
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
    if never := [name for name in parts if name not in reached]:
        notes.append(f"None of the algorithms shown has a finite {measure.title} on {listing(never, 20)}.")
    if not known.all():
        notes.append(f"Left out, having no {measure.title}: {listing(names[~known])}.")
    if losses.is_bound.any():
        notes.append("Hollow markers are upper bounds: the runs did not record that exact target or budget.")
    heading = f"target {power(measure.target)}" if isinstance(measure, Ert) else measure.title
    for start in range(0, len(reached), MOST_PANELS):
        page = reached[start : start + MOST_PANELS]
        yield Chart(
            heading + (f", part {start // MOST_PANELS + 1}" if page != reached else ""),
            [partial(draw, losses=parts[name], palette=palette, name=titles[name]) for name in page],
            SMALL,
            notes,
            palette,
            lines=sum(int(np.isfinite(parts[name].values).any(axis=0).sum()) for name in page),
        )


def charts(subject: Subject) -> Iterator[Chart]:
    """A panel per function: by the main measure, then at easier targets unless the user chose it."""
    yield from _charts_by(subject, subject.measure)
    for target in EASIER_TARGETS if subject.asked is None and not subject.alone else ():
        if target in subject.targets and target > subject.measure.target:
            yield from _charts_by(subject, Ert(target))
