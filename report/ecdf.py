"""Runtime ECDFs with simulated restarts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

from ..analyses.data.fixed_target import Ert
from ..analyses.performance.ecdf import Ecdf, read_ecdf, target_sets
from ..progress import listing
from ..schema import sql
from .charts import Chart
from .names import in_dimension
from .style import MUTED, Palette, counted, decades, label, owned, power, spread, title
from .subject import Subject

MOST_NAMED = 60


def _name_ends(ax: Axes, ecdf: Ecdf, palette: Palette) -> None:
    """Name each curve at its right end: all if they fit, else the coloured ones and the highest."""
    gap = 1.1 * FontProperties(size="small").get_size_in_points() * ax.figure.dpi / 72 / ax.bbox.height
    rising = np.lexsort((ecdf.shares.sum(axis=1), ecdf.shares[:, -1]))
    by_claim = sorted(np.flip(rising), key=lambda a: ecdf.algorithms[a] not in palette.slots)
    named = rising[np.isin(rising, by_claim[: int(1 / gap) + 1])]
    for a, y in zip(named, spread(ecdf.shares[named, -1], gap), strict=True):
        name, end = ecdf.algorithms[a], ecdf.shares[a, -1]
        look: Any = palette.line(name) | {"linewidth": 0.5, "transform": ax.transAxes, "clip_on": False}
        owned(ax.plot([1, 1.07, 1.08], [end, y, y], **look)[0], name)
        colour = palette.colour(name) if name in palette.slots else MUTED
        owned(label(ax, 1.088, y, name, color=colour, transform=ax.transAxes), name)


def _targets(ecdf: Ecdf) -> str:
    first, last = power(ecdf.targets[0]), power(ecdf.targets[-1])
    return f"target {last}" if len(ecdf.targets) == 1 else f"{len(ecdf.targets)} targets from {first} to {last}"


def _until_level(ecdf: Ecdf) -> Ecdf:
    """Without the last decades, in which no curve visibly rises and no cross stands."""
    rising = ((ecdf.shares[:, -1:] - ecdf.shares) > 0.002).any(axis=0)
    last = np.nanmax([*ecdf.budgets[rising], *ecdf.limits * 1.5, 9])
    shown = ecdf.budgets <= 1.001 * 10 ** np.ceil(np.log10(last * 1.2))
    return replace(ecdf, budgets=ecdf.budgets[shown], shares=ecdf.shares[:, shown])


def draw(ax: Axes, ecdf: Ecdf, palette: Palette | None = None) -> None:
    """One curve per algorithm, dashed if it is a lower bound, with a cross where its unsuccessful runs end."""
    palette = palette or Palette(ecdf.algorithms[a] for a in np.argsort(-ecdf.shares.sum(axis=1), kind="stable"))
    ecdf = _until_level(ecdf)
    decades(ax.xaxis, ecdf.budgets[0], ecdf.budgets[-1], 10)
    ax.set_ylim(0, 1)
    for name, shares, limit, loose in zip(ecdf.algorithms, ecdf.shares, ecdf.limits, ecdf.is_lower_bound, strict=True):
        look: Any = palette.line(name) | {"clip_on": False, "zorder": palette.line(name)["zorder"] + 1}
        owned(ax.plot(ecdf.budgets, shares, label=name, linestyle="--" if loose else "-", **look)[0], name)
        if name in palette.slots and ecdf.budgets[0] <= limit <= ecdf.budgets[-1]:
            cross: Any = look | {"marker": "x", "markersize": 7, "markeredgewidth": 1.5}
            owned(ax.plot(limit, shares[np.searchsorted(ecdf.budgets, limit, "right") - 1], **cross)[0], name)
    _name_ends(ax, ecdf, palette)
    ax.grid(True)
    ax.set_xlabel("evaluations / dimension" if ecdf.dimension else "evaluations")
    ax.set_ylabel("share of problems solved" if len(ecdf.targets) == 1 else "share of targets reached")
    suite = ecdf.problems[0].split("/")[0]
    problems = (
        ecdf.problems[0].rpartition("/")[0]
        if len(ecdf.problems) == 1
        else counted(len(ecdf.problems), f"{suite} problem")
    )
    title(ax, f"{problems}, {in_dimension(ecdf.dimension)}, {_targets(ecdf)}")


def _notes(subject: Subject, ecdf: Ecdf) -> Iterator[str]:
    problems = {p.key: p.family for p in subject.problems if p.dimension == ecdf.dimension}
    present = {algorithm for algorithm, problem in subject.cells if problem in problems}
    if absent := sorted(present - set(ecdf.algorithms)):
        yield f"Left out, having no runs that recorded these targets on all of these problems: {listing(absent)}."
    if skipped := [family for key, family in problems.items() if key not in ecdf.problems]:
        yield f"Problems left out, because not every algorithm shown has them: {listing(skipped, 12)}."
    if ecdf.is_lower_bound.any():
        yield "Dashed curves are lower bounds: their runs may have reached a target before they recorded it."


def _size(algorithms: int, subject: Subject) -> tuple[float, float]:
    if algorithms <= 16 and subject.alone and len(subject.dimensions) > 2:
        return 3.0, 2.0
    return (5.0 if subject.alone else 6.0, 3.1) if algorithms <= 26 else (6.2, 0.112 * min(algorithms, MOST_NAMED))


def charts(subject: Subject) -> Iterator[Chart]:
    """One for each set of targets and each dimension: as in COCO, dimensions are never pooled."""
    sets = (
        [(subject.asked.target,)] if isinstance(subject.asked, Ert) else target_sets(subject.store, subject.scope.runs)
    )
    sets = sets[:1] if subject.alone else sets
    for dimension in subject.dimensions if sets else []:
        runs = f"(FROM {subject.scope.runs} WHERE {sql.one_of('dimension', [dimension])})"
        for number, targets in enumerate(sets):
            ecdf = read_ecdf(subject.store, runs, targets, dimension, seed=subject.seed)
            if ecdf is None:
                continue
            shown = max(
                np.count_nonzero(ecdf.budgets * (dimension or 1) <= subject.most_evaluations(dimension) * 1.001), 2
            )
            ecdf = replace(ecdf, budgets=ecdf.budgets[:shown], shares=ecdf.shares[:, :shown])
            count = len(ecdf.algorithms)
            yield Chart(
                in_dimension(dimension) + (f", {counted(len(targets), 'target')}" if len(sets) > 1 else ""),
                [partial(draw, ecdf=ecdf, palette=subject.palette.among(ecdf.algorithms))],
                _size(count, subject),
                list(_notes(subject, ecdf)),
                lines=3 * count,
                gap=1.1 + 0.06 * min(max(map(len, ecdf.algorithms)), 36),
                place=(number, dimension or 0),
            )
