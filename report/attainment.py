"""Empirical attainment functions, and the difference between two."""

from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.lines import Line2D

from ..analyses.data.losses import complete_block
from ..analyses.performance.attainment import Attainment, attainment
from ..analyses.performance.convergence import Convergence, read_convergence
from ..errors import KodkodError
from ..progress import listing
from .charts import SMALL, Chart
from .names import counted, in_dimension
from .palette import Palette
from .style import scale_axis, title
from .subject import Subject

SHADES = {"0–20%": "#dbe7f3", "20–40%": "#a9c6e3", "40–60%": "#6d9fce", "60–80%": "#3470ad", "80–100%": "#123a66"}


def draw(
    ax: Axes,
    found: Attainment,
    shares: np.ndarray,
    name: tuple[str, ...] = ("",),
    xscale: str | None = None,
    yscale: str | None = None,
) -> None:
    """Shade `shares`, which are by level and evaluations: one algorithm's, or one's lead over another's."""
    steps, levels = np.r_[found.evaluations, found.evaluations[-1] + 1], found.levels
    scale_axis(ax.xaxis, steps[0], steps[-1], xscale or "log")
    scale_axis(ax.yaxis, levels.min(), levels.max(), yscale or ("log" if found.measure == "error" else "linear"))
    bands = BoundaryNorm(np.linspace(0, 1, len(SHADES) + 1) + 1e-9, len(SHADES))
    shown = np.ma.masked_less_equal(shares[:-1], 1e-9)
    ax.pcolormesh(steps, levels, shown, cmap=ListedColormap(list(SHADES.values())), norm=bands, rasterized=True)
    ax.set(xlabel="evaluations", ylabel=f"best {found.measure}")
    title(ax, *name)


def _parts(subject: Subject, dimension: int | None) -> Iterator[tuple[str, list[Convergence]]]:
    """The problems that are shown together. Raw values have no scale in common with other problems."""
    problems = {p.key: p for p in subject.problems if p.dimension == dimension}
    ends = dict.fromkeys(problems, subject.most_evaluations(dimension))
    read = {
        each.problem: each
        for each in read_convergence(subject.store, subject.scope.runs, list(problems), ends, finely=True)
    }
    for name, keys in subject.parts(dimension).items():
        own = [read[key] for key in keys if key in read]
        if errors := [each for each in own if each.measure == "error"]:
            whole = problems[errors[0].problem].title if len(errors) == 1 else counted(len(errors), "function")
            yield name or whole, errors
        yield from ((problems[each.problem].title, [each]) for each in own if each.measure != "error")


def _panels(found: Attainment, control: str | None) -> Iterator[tuple[str, np.ndarray]]:
    """Each side of a difference has a panel of its own, since two hues would look alike in grey."""
    shares = dict(zip(found.algorithms, found.shares, strict=True))
    for name, own in shares.items():
        if control is None:
            yield name, own
        elif name != control:
            yield f"{name} over {control}", own - shares[control]
            yield f"{control} over {name}", shares[control] - own


def _has_runs(problem: Convergence, algorithm: str) -> bool:
    return algorithm in problem.curves and problem.curves[algorithm].costs.size > 0


def _chart(subject: Subject, problems: list[Convergence], control: str | None, where: str) -> Chart | None:
    usable = [problem for problem in problems if control is None or _has_runs(problem, control)]
    have = np.array([[_has_runs(problem, name) for problem in usable] for name in subject.order], bool)
    if not have.any():
        return None
    rows, columns = complete_block(have)
    names, kept = list(compress(subject.order, rows)), list(compress(usable, columns))
    found = attainment(kept, names)
    panels = [
        partial(draw, found=found, shares=shares, name=(name, where), xscale=subject.xscale, yscale=subject.yscale)
        for name, shares in _panels(found, control)
    ]
    notes = [f"Shades show the {'lead in the ' if control else ''}share of runs that had reached a result."]
    if absent := [name for name in subject.order if name not in names]:
        notes.append(f"Left out, not having curves on these problems: {listing(absent)}.")
    if skipped := sorted({problem.problem for problem in problems} - {problem.problem for problem in kept}):
        notes.append(f"Left out, as not all have them: {listing(skipped)}.")
    if any(problem.curves[name].sparse for problem in kept for name in names):
        notes.append("Runs that recorded only checkpoints count from those, so their shares are lower bounds.")
    key = Palette([], {name: Line2D([], [], color=shade, linewidth=6) for name, shade in SHADES.items()})
    return Chart(where, panels, SMALL, notes, key, columns=2 if control else 3) if panels else None


def charts(subject: Subject) -> Iterator[Chart]:
    """A panel per algorithm, over the problems of a dimension that they all have."""
    control = None
    if subject.against is not None:
        control, scope = subject.scope.with_control(subject.store, subject.against)
        subject = subject.within(scope)
        if control not in subject.algorithms or len(subject.algorithms) < 2:
            raise KodkodError(f"a difference needs runs of {control} and of another algorithm")
    for dimension in sorted(subject.dimensions, key=lambda dimension: dimension or 0):
        for part, problems in _parts(subject, dimension):
            if chart := _chart(subject, problems, control, f"{part}, {in_dimension(dimension)}"):
                yield chart
