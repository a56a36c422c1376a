"""ERT against dimension."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from ..analyses.performance.ert import ErtMatrix
from ..progress import listing
from .charts import MOST_PANELS, SMALL, Chart
from .scope import Scope, columns_of
from .style import Palette, decades, owned, power, title

EASIER_TARGETS = (1e-2, 1e1)


def draw(
    ax: Axes, matrix: ErtMatrix, palette: Palette | None = None, name: str = "", target: float | None = None
) -> None:
    """One line per algorithm over the problems of `matrix`, which are one function in rising dimensions.

    A line breaks where there is no finite ERT. A hollow marker is an upper bound.
    """
    palette = palette or Palette(matrix.algorithms)
    dimensions, solved = matrix.dimensions, np.isfinite(matrix.ert) & (matrix.ert > 0)
    cost = np.where(solved, matrix.ert / dimensions, np.nan)
    ax.set(xscale="log", xlim=(dimensions.min() / 1.2, dimensions.max() * 1.2), xlabel="dimension D")
    ticks = dimensions[:: -(-len(dimensions) // 7)]
    ax.set_xticks(ticks, [f"{dimension:.0f}" for dimension in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_ylabel("ERT / D" if target is None else f"ERT({power(target)}) / D")
    title(ax, name)
    if not solved.any():
        return
    decades(ax.yaxis, np.nanmin(cost) / 1.6, np.nanmax(cost) * 1.6, 4)
    ax.grid(True, axis="y")
    for a in np.flatnonzero(solved.any(axis=1)):
        algorithm, bounds = matrix.algorithms[a], matrix.is_upper_bound[a]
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


def _charts_at(scope: Scope, target: float) -> Iterator[Chart]:
    matrix, functions = scope.matrix(target), defaultdict(list)
    for column, problem in enumerate(scope.problems):
        if problem.dimension and not np.isnan(matrix.ert[:, column]).all():
            functions[problem.family].append(column)
    parts = {name: columns_of(matrix, columns) for name, columns in functions.items()}
    titles = {problem.family: problem.title for problem in scope.problems}
    reached = [name for name, part in parts.items() if np.isfinite(part.ert).any()]
    if all(len(functions[name]) == 1 for name in reached):
        return
    names, known = np.array(matrix.algorithms, object), ~np.isnan(matrix.ert).all(axis=1)
    palette, notes = scope.palette.among(names[known]), []
    if never := [name for name in parts if name not in reached]:
        notes.append(f"None of the algorithms shown reached this target on {listing(never, 20)}.")
    if not known.all():
        notes.append(f"Left out, having no ERT at this target: {listing(names[~known])}.")
    if matrix.is_upper_bound.any():
        notes.append("Hollow markers are upper bounds: the target may have been reached before it was recorded.")
    for start in range(0, len(reached), MOST_PANELS):
        page = reached[start : start + MOST_PANELS]
        yield Chart(
            f"target {power(target)}" + (f", part {start // MOST_PANELS + 1}" if page != reached else ""),
            [partial(draw, matrix=parts[name], palette=palette, name=titles[name], target=target) for name in page],
            SMALL,
            notes,
            palette,
            lines=sum(int(np.isfinite(parts[name].ert).any(axis=1).sum()) for name in page),
        )


def charts(scope: Scope) -> Iterator[Chart]:
    """A panel per function: at the main target, then at easier ones unless the user chose it."""
    yield from _charts_at(scope, scope.main_target)
    for target in EASIER_TARGETS if scope.target is None and not scope.alone else ():
        if target in scope.targets and target > scope.main_target:
            yield from _charts_at(scope, target)
