"""Runtime ECDFs with simulated restarts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

from ..analyses.data.hits import read_hits
from ..analyses.data.reference import Targets
from ..analyses.performance.ecdf import RUN_LENGTHS, SAMPLES, Ecdf, complete, distributions
from ..progress import listing
from ..schema import sql
from .charts import SMALL, Chart
from .names import counted, in_dimension, targets_in_words
from .palette import MUTED, REFERENCE, Palette
from .style import decades, label, legend, spread, title
from .subject import Subject

MOST_NAMED = 60


def _name_ends(ax: Axes, ecdf: Ecdf, palette: Palette) -> None:
    """Name each curve at its right end, after its marker: all if they fit, else the coloured ones and the highest."""
    gap = 1.1 * FontProperties(size="small").get_size_in_points() * ax.figure.dpi / 72 / ax.bbox.height
    rising = np.lexsort((ecdf.shares.sum(axis=1), ecdf.shares[:, -1]))
    by_claim = sorted(np.flip(rising), key=lambda a: ecdf.algorithms[a] not in palette.slots)
    named = rising[np.isin(rising, by_claim[: int(1 / gap) + 1])]
    for a, y in zip(named, spread(ecdf.shares[named, -1], gap), strict=True):
        name, end = ecdf.algorithms[a], ecdf.shares[a, -1]
        look: Any = palette.line(name, 3.8 if name in palette.slots else 0) | {"linewidth": 0.5, "markevery": [2]}
        ax.plot([1, 1.06, 1.072], [end, y, y], transform=ax.transAxes, clip_on=False, **look)
        colour = palette.colour(name) if name in palette.slots else MUTED
        label(ax, 1.094, y, name, color=colour, transform=ax.transAxes)


def _until(ecdf: Ecdf, budget: float) -> Ecdf:
    shown = max(np.count_nonzero(ecdf.budgets <= 1.001 * budget), 2)
    reference = None if ecdf.reference is None else ecdf.reference[:shown]
    return replace(ecdf, budgets=ecdf.budgets[:shown], shares=ecdf.shares[:, :shown], reference=reference)


def _level_from(ecdf: Ecdf) -> float:
    """The power of ten beyond which no curve visibly rises and no cross stands."""
    rising = ((ecdf.shares[:, -1:] - ecdf.shares) > 0.002).any(axis=0)
    last = np.nanmax([*ecdf.budgets[rising], *ecdf.limits * 1.5, 9])
    return 10 ** np.ceil(np.log10(last * 1.2))


def draw_small(ax: Axes, ecdf: Ecdf, palette: Palette, name: tuple[str, ...], ticks: int = 4) -> None:
    """The curves without their names."""
    decades(ax.xaxis, ecdf.budgets[0], ecdf.budgets[-1], ticks)
    ax.set(ylim=(0, 1), yticks=np.linspace(0, 1, 6 if ticks > 4 else 3))
    if ecdf.reference is not None:
        ax.plot(ecdf.budgets, ecdf.reference, clip_on=False, in_layout=False, **REFERENCE)
    for own, shares, limit, loose in zip(ecdf.algorithms, ecdf.shares, ecdf.limits, ecdf.is_lower_bound, strict=True):
        look: Any = palette.curve(own) | {"clip_on": False, "in_layout": False} | ({"linestyle": "--"} if loose else {})
        look["zorder"] += 1
        ax.plot(ecdf.budgets, shares, label=own, **look)
        if own in palette.slots and ecdf.budgets[0] <= limit <= ecdf.budgets[-1]:
            cross: Any = look | {
                "marker": "x",
                "markersize": 7 if ticks > 4 else 5.5,
                "markeredgewidth": 1.2,
                "markevery": None,
            }
            ax.plot(limit, shares[np.searchsorted(ecdf.budgets, limit, "right") - 1], **cross)
    ax.grid(True)
    ax.set_xlabel("evaluations / dimension" if ecdf.dimension else "evaluations")
    ax.set_ylabel("share of problems solved" if len(ecdf.targets) == 1 else "share of targets reached")
    title(ax, *name)


def draw(ax: Axes, ecdf: Ecdf, palette: Palette | None = None) -> None:
    """One curve per algorithm, dashed if it is a lower bound, with a cross where its unsuccessful runs end."""
    palette = palette or Palette(ecdf.algorithms[a] for a in np.argsort(-ecdf.shares.sum(axis=1), kind="stable"))
    ecdf, first = _until(ecdf, _level_from(ecdf)), ecdf.problems[0]
    many = counted(len(ecdf.problems), f"{first.split('/')[0]} problem")
    problems = first.rpartition("/")[0] if len(ecdf.problems) == 1 else many
    draw_small(
        ax, ecdf, palette, (f"{problems}, {in_dimension(ecdf.dimension)}, {targets_in_words(ecdf.targets)}",), 10
    )
    _name_ends(ax, ecdf, palette)
    if palette.extras and ecdf.reference is not None:
        legend(ax, palette.extras, loc="upper left")


def _notes(subject: Subject, ecdf: Ecdf | None, keys: list[str]) -> Iterator[str]:
    """Of a panel that was to show the problems with these keys."""
    problems = {p.key: p.family for p in subject.problems if p.key in keys}
    present = {algorithm for algorithm, problem in subject.cells if problem in problems}
    if ecdf and (absent := sorted(present - set(ecdf.algorithms))):
        yield f"Left out, having no runs that recorded these targets on all of these problems: {listing(absent)}."
    if skipped := [family for key, family in problems.items() if not ecdf or key not in ecdf.problems]:
        yield f"Problems left out, because not every algorithm shown has them: {listing(skipped, 12)}."
    if ecdf and ecdf.is_lower_bound.any():
        yield "Dashed curves are lower bounds: their runs may have reached a target before they recorded it."
    if ecdf and subject.reference and ecdf.reference is None:
        yield f"{subject.reference.name} is not drawn where it lacks an ERT at some of the problems and targets."


def _size(algorithms: int, subject: Subject) -> tuple[float, float]:
    if algorithms <= 16 and len(subject.dimensions) > 2:
        return 3.0, 2.0
    return (5.0, 3.1) if algorithms <= 26 else (6.2, 0.112 * min(algorithms, MOST_NAMED))


def _chosen_targets(subject: Subject) -> Targets | None:
    return Targets.parse(subject.wanted_targets, RUN_LENGTHS) or next(map(Targets, subject.target_sets), None)


def _read(subject: Subject, dimension: int | None, targets: Targets) -> dict[str, Ecdf]:
    """The distributions of each of a dimension's parts that has any."""
    held = subject.reference_ert if subject.reference else None
    dimensions = {problem.key: dimension for problem in subject.problems if problem.dimension == dimension}
    wanted, found = targets.on_problems(dimensions, held, distinct=False), {}
    hits = read_hits(subject.store, f"(FROM {subject.scope.runs} WHERE {sql.one_of('problem', wanted)})", wanted)
    for name, keys in subject.parts(dimension).items() if len(hits.ids) else ():
        part = complete(hits.take(np.isin(hits.problems, keys)[hits.problem]))
        if len(part.ids):
            samples = SAMPLES // 5 if subject.by == "function" else SAMPLES
            ecdf = distributions(
                part, dimension, reference=held, longest=hits.lengths.max(), samples=samples, seed=subject.seed
            )
            found[name] = _until(ecdf, subject.most_evaluations(dimension) / (dimension or 1))
    return found


def _in_parts(subject: Subject, dimension: int | None, found: dict[str, Ecdf]) -> Chart:
    """Small panels on one scale, under one legend."""
    end, palette, panels = max(map(_level_from, found.values())), subject.with_reference(subject.palette), []
    for name, ecdf in found.items():
        count = counted(len(ecdf.problems), "function")
        heading = (
            (name or "all functions", f"{count}, {in_dimension(dimension)}")
            if subject.by == "group"
            else (f"{name}, {in_dimension(dimension)}",)
        )
        panels.append(partial(draw_small, ecdf=_until(ecdf, end), palette=palette, name=heading))
    notes = [f"The curves are over {targets_in_words(next(iter(found.values())).targets)}."]
    notes += [
        note for name, keys in subject.parts(dimension).items() for note in _notes(subject, found.get(name), keys)
    ]
    columns = 3 if subject.by == "group" else 0
    return Chart(
        in_dimension(dimension),
        panels,
        SMALL,
        list(dict.fromkeys(notes)),
        palette,
        place=dimension or 0,
        columns=columns,
        same_axes=True,
    )


def charts(subject: Subject) -> Iterator[Chart]:
    """One for each dimension: as in COCO, dimensions are never pooled."""
    if (targets := _chosen_targets(subject)) is None:
        return
    for dimension in subject.dimensions:
        found = _read(subject, dimension, targets)
        if found and subject.by:
            yield _in_parts(subject, dimension, found)
        elif ecdf := found.get(""):
            palette = subject.with_reference(subject.palette.among(ecdf.algorithms))
            yield Chart(
                in_dimension(dimension),
                [partial(draw, ecdf=ecdf, palette=palette)],
                _size(len(ecdf.algorithms), subject),
                list(_notes(subject, ecdf, subject.parts(dimension)[""])),
                gap=1.1 + 0.06 * min(max(map(len, ecdf.algorithms)), 36),
                place=dimension or 0,
            )
