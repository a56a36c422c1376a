"""Which algorithm has data on which problem."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from ..analyses.data.fixed_target import Ert
from .charts import Chart
from .names import in_dimension, power
from .palette import GREY, MUTED
from .style import label, legend, name_rows
from .subject import Problem, Subject

STATES = {
    "not run": "#ffffff",
    "run, but no ERT at this target": "#c9993a",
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


def draw(
    ax: Axes, states: np.ndarray, algorithms: Sequence[str], problems: Sequence[Problem], target: str | None
) -> None:
    """A cell per algorithm and problem; `states` indexes `STATES`. Only ERT has a `target`."""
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
    by_target = [state.replace("this target", f"{target}").replace("reached", f"reached {target}") for state in STATES]
    names = by_target if target else ["not run", "run, but no figure", "found no value", "has a figure"]
    entries = {
        names[code]: Patch(facecolor=colour, edgecolor=GREY, linewidth=0.5)
        for code, colour in reversed(list(enumerate(STATES.values())))
        if (states == code).any()
    }
    above = (0, 1 + 0.38 * ax.figure.dpi / ax.bbox.height)
    legend(ax, entries, loc="lower left", bbox_to_anchor=above, ncols=4, handlelength=1, borderpad=0, borderaxespad=0)


def charts(subject: Subject) -> Iterator[Chart]:
    if not subject.cells:
        return
    measure, algorithms = subject.measure, subject.algorithms
    row, column = (
        {name: i for i, name in enumerate(names)} for names in (algorithms, [p.key for p in subject.problems])
    )
    losses, states = subject.losses(measure), np.zeros((len(row), len(column)), np.int8)
    states[:, [column[unit.problem] for unit in losses.units]] = losses.present.T.astype(np.int8) + np.isfinite(
        losses.values.T
    )
    states[[row[a] for a, _ in subject.cells], [column[p] for _, p in subject.cells]] += 1
    order = sorted(
        range(len(subject.problems)), key=lambda c: (subject.problems[c].suite, subject.problems[c].dimension or 0)
    )
    problems, rows = [subject.problems[c] for c in order], min(len(states), MOST_NAMED)
    panel = partial(
        draw,
        states=states[:, order],
        algorithms=algorithms,
        problems=problems,
        target=power(measure.target) if isinstance(measure, Ert) else None,
    )
    yield Chart("coverage", [panel], (min(7.6, 2.5 + 0.2 * len(problems)), rows * (0.22 if rows <= 15 else 0.125)))
