"""The best algorithm per function and dimension."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from ..analyses.data.fixed_target import Ert
from ..analyses.data.measures import Measure
from ..schema import sql
from ..schema.targets import STANDARD_TARGETS, format_target
from .charts import Chart
from .names import in_dimension, power, short
from .palette import GREY, MUTED, Palette
from .style import PLAIN, label
from .subject import Problem, Subject

MOST_ROWS, MOST_COLUMNS = 60, 8


class Winner(NamedTuple):
    """The algorithms of least loss, for ERT at the hardest target that any reached, and how many had a figure there."""

    problem: Problem
    algorithms: list[str]
    target: float
    rivals: int
    is_upper_bound: bool


def _at_easier_targets(subject: Subject, problems: list[str]) -> dict[str, tuple[list[str], float, int, bool]]:
    easier = [target for target in STANDARD_TARGETS if target > subject.measure.target]
    rows = subject.store.rows(f"""
        WITH figures AS (
            FROM ert WHERE {subject.scope.on_cells} AND {sql.where({"problem": problems, "target": easier})}),
        hardest AS (SELECT problem, min(target) AS target FROM figures WHERE isfinite(ert) GROUP BY problem)
        SELECT problem, list(algorithm ORDER BY algorithm) FILTER (ert = least), target, count(*),
            bool_or(is_upper_bound)
        FROM (SELECT *, min(ert) OVER (PARTITION BY problem) AS least FROM figures JOIN hardest USING (problem, target))
        GROUP BY problem, target""")
    return {key: (names, target, rivals, is_bound) for key, names, target, rivals, is_bound in rows}


def read_winners(subject: Subject) -> list[Winner]:
    """A winner for each problem that has a finite loss or, failing that, an ERT at an easier standard target."""
    measure, found = subject.measure, {}
    losses = subject.losses(measure).tied
    for row, (unit, values) in enumerate(zip(losses.units, losses.values, strict=True)):
        if np.isfinite(least := np.nanmin(values)):
            names = sorted(losses.algorithms[column] for column in np.flatnonzero(values == least))
            found[unit.problem] = (
                names,
                measure.target,
                int((~np.isnan(values)).sum()),
                bool(losses.is_bound[row].any()),
            )
    if isinstance(measure, Ert) and subject.scope.has_whole_problems:
        found |= _at_easier_targets(subject, [problem.key for problem in subject.problems if problem.key not in found])
    return [Winner(problem, *found[problem.key]) for problem in subject.problems if problem.key in found]


def draw(
    ax: Axes, winners: Sequence[Winner], problems: Sequence[Problem], target: float, palette: Palette, field: int
) -> None:
    """A table of winners. Those at an easier target than `target` are pale; a star marks fewer than `field` rivals."""
    titles = {problem.family: problem.title for problem in problems}
    rows, columns = list(titles), sorted({problem.dimension or 0 for problem in problems})
    ax.set(xlim=(0, len(columns)), ylim=(len(rows), 0), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    room = int(ax.bbox.width / ax.figure.dpi / len(columns) * 15.3)
    for x, dimension in enumerate(columns):
        label(ax, x + 0.5, -0.5, in_dimension(dimension), ha="center", color=MUTED)
    for y, family in enumerate(rows):
        label(ax, -0.01, y + 0.5, titles[family], ha="right", color=MUTED, transform=ax.get_yaxis_transform())
    won = {winner.problem for winner in winners}
    for problem in (problem for problem in problems if problem not in won):
        x, y = columns.index(problem.dimension or 0), rows.index(problem.family)
        label(ax, x + 0.04, y + 0.54, "none reached", color=GREY, fontstyle="italic")
    for winner in winners:
        x, y = columns.index(winner.problem.dimension or 0), rows.index(winner.problem.family)
        name, easier, tied = winner.algorithms[0], winner.target != target, len(winner.algorithms) - 1
        colour = to_rgba(palette.colour(name), 0.09 if easier else 0.36)
        ax.add_artist(Rectangle((x + 0.012, y + 0.06), 0.976, 0.88, facecolor=colour, linewidth=0))
        marks = (f" +{tied}" if tied else "") + ("*" if winner.rivals < field else "")
        text = short(name, max(room - len(marks) - 6 * easier, 6)) + marks
        label(ax, x + 0.04, y + 0.54, text, **({"color": MUTED} if easier else {}))
        if easier:
            reached = format_target(float(f"{winner.target:.2g}"))
            ax.text(x + 0.965, y + 0.54, reached, ha="right", va="center", color=MUTED, fontsize="x-small", **PLAIN)


def _notes(winners: Sequence[Winner], measure: Measure, field: int) -> Iterator[str]:
    target = measure.target
    where = f"at {power(target)}" if isinstance(measure, Ert) else f"by the {measure.title}"
    contested = [winner for winner in winners if winner.target == target and winner.rivals == field]
    wins = Counter(name for winner in contested for name in winner.algorithms)
    if wins:
        leaders = ", ".join(f"{name} ({n})" for name, n in wins.most_common(5))
        yield f"Most wins {where}, on the problems that all have: {leaders}."
    if any(winner.target != target for winner in winners):
        yield f"Pale cells: none reached {power(target)}, so they show the best at the hardest target reached."
    if any(winner.rivals < field for winner in winners):
        yield f"* Not all {field} algorithms have a figure there."
    if any(len(winner.algorithms) > 1 for winner in winners):
        yield "+n: tied with n others."
    if any(winner.is_upper_bound for winner in winners):
        yield "Some of the figures compared are upper bounds, so close calls may be wrong."


def charts(subject: Subject) -> Iterator[Chart]:
    winners, target = read_winners(subject), subject.measure.target
    if not winners:
        return
    field, units = len(subject.algorithms), subject.losses(subject.measure).units
    judged = {winner.problem.key for winner in winners} | {unit.problem for unit in units}
    known = [problem for problem in subject.problems if problem.key in judged]
    families = list(dict.fromkeys(problem.family for problem in known))
    dimensions = sorted({problem.dimension for problem in known}, key=lambda dimension: dimension or 0)
    pages = [
        (families[row : row + MOST_ROWS], dimensions[column : column + MOST_COLUMNS])
        for row in range(0, len(families), MOST_ROWS)
        for column in range(0, len(dimensions), MOST_COLUMNS)
    ]
    for number, (rows, columns) in enumerate(pages, 1):
        problems = [p for p in known if p.family in rows and p.dimension in columns]
        if shown := [w for w in winners if w.problem.family in rows and w.problem.dimension in columns]:
            yield Chart(
                f"part {number}",
                [partial(draw, winners=shown, problems=problems, target=target, palette=subject.palette, field=field)],
                (min(1.9 * len(columns), 8.6), 0.21 * len({problem.family for problem in problems})),
                list(_notes(shown, subject.measure, field)),
            )
