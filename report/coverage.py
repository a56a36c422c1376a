"""Which algorithm has data on which problem."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from .charts import Chart
from .scope import Problem, Scope, in_dimension
from .style import GREY, MUTED, label, legend, name_rows, power

STATES = {
    "not run": "#ffffff",
    "run, but no ERT at this target": "#e2c17c",
    "not reached": "#c9dcee",
    "reached": "#2166ac",
}
MOST_NAMED = 300


def _name_spans(ax: Axes, names: Sequence[object], offset: float, **options: object) -> None:
    """Write each name once over its run of columns, if there is room."""
    start, width = 0, ax.bbox.width / ax.figure.dpi / len(names)
    height = 1 + offset * ax.figure.dpi / ax.bbox.height
    for name, group in groupby(names):
        count, text = len(list(group)), str(name[-1] if isinstance(name, tuple) else name)
        if count * width > 0.06 * len(text):
            label(ax, start + count / 2 - 0.5, height, text, ha="center", transform=ax.get_xaxis_transform(), **options)
        if start and count * width > 0.05:
            ax.axvline(start - 0.5, color=MUTED, linewidth=0.5)
        start += count


def draw(ax: Axes, states: np.ndarray, algorithms: Sequence[str], problems: Sequence[Problem], target: str) -> None:
    """A cell per algorithm and problem; `states` indexes `STATES`."""
    ax.imshow(
        np.round(255 * to_rgba_array(list(STATES.values()))).astype(np.uint8)[states],
        aspect="auto",
        interpolation="none",
    )
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=GREY)
    if len(algorithms) <= MOST_NAMED:
        name_rows(ax, algorithms)
        ax.hlines(np.arange(1, len(algorithms)) - 0.5, -0.5, len(problems) - 0.5, color="white", linewidth=0.7)
    if len(problems) <= 200:
        ax.vlines(np.arange(1, len(problems)) - 0.5, -0.5, len(algorithms) - 0.5, color="white", linewidth=0.3)
    _name_spans(ax, [(p.suite, in_dimension(p.dimension)) for p in problems], 0.1, color=MUTED)
    _name_spans(ax, [p.suite for p in problems], 0.26, fontweight="bold")
    entries = {
        state.replace("this target", target).replace("reached", f"reached {target}"): Patch(
            facecolor=colour, edgecolor=GREY, linewidth=0.5
        )
        for code, (state, colour) in reversed(list(enumerate(STATES.items())))
        if (states == code).any()
    }
    above = (0, 1 + 0.38 * ax.figure.dpi / ax.bbox.height)
    legend(ax, entries, loc="lower left", bbox_to_anchor=above, ncols=4, handlelength=1, borderpad=0, borderaxespad=0)


def charts(scope: Scope) -> Iterator[Chart]:
    if not scope.cells:
        return
    matrix = scope.matrix(scope.main_target)
    row, column = ({name: i for i, name in enumerate(names)} for names in (matrix.algorithms, matrix.problems))
    states = (~np.isnan(matrix.ert)).astype(np.int8) + np.isfinite(matrix.ert)
    states[[row[a] for a, _ in scope.cells], [column[p] for _, p in scope.cells]] += 1
    order = sorted(
        range(len(scope.problems)), key=lambda c: (scope.problems[c].suite, scope.problems[c].dimension or 0)
    )
    problems, rows = [scope.problems[c] for c in order], min(len(states), MOST_NAMED)
    panel = partial(
        draw, states=states[:, order], algorithms=matrix.algorithms, problems=problems, target=power(scope.main_target)
    )
    yield Chart("coverage", [panel], (min(7.6, 2.5 + 0.2 * len(problems)), rows * (0.22 if rows <= 15 else 0.125)))
