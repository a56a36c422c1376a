"""ERT against the target."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from ..analyses.data.reference import ErtByTarget, Targets
from ..analyses.data.runtimes import read_runtimes
from ..errors import KodkodError
from ..progress import listing
from ..schema.targets import STANDARD_TARGETS
from .charts import SMALL, Chart
from .names import in_dimension
from .palette import REFERENCE, Palette
from .style import extent, scale_axis, title
from .subject import Subject


def draw(
    ax: Axes,
    targets: np.ndarray,
    costs: Mapping[str, np.ndarray],
    palette: Palette | None = None,
    name: str = "",
    reference: np.ndarray | None = None,
    unit: str = "ERT / D",
) -> None:
    """Each algorithm's cost at the falling targets; NaN where it has none. A line ends at the hardest one reached."""
    palette = palette or Palette(costs)
    everything = np.concatenate([*costs.values(), *([] if reference is None else [reference])])
    low, high = extent(everything)
    scale_axis(ax.xaxis, targets[-1], targets[0], "log", margin=0.04)
    scale_axis(ax.yaxis, low, high, "log", margin=0.05)
    ax.invert_xaxis()
    if reference is not None:
        ax.plot(targets[np.isfinite(reference)], reference[np.isfinite(reference)], **REFERENCE)
    for algorithm, own in costs.items():
        reached = np.flatnonzero(np.isfinite(own))
        every = np.arange(len(reached))[:: -max(len(targets) // 5, 1)].tolist()  # so that each line ends in its marker
        look = palette.line(algorithm, 3.4) | {"markevery": every}
        ax.plot(targets[reached], own[reached], label=algorithm, **look)
    ax.grid(True, axis="y")
    ax.set(xlabel="target", ylabel=unit)
    title(ax, name)


def _at(ert: ErtByTarget, targets: np.ndarray) -> np.ndarray:
    return np.array([ert.get(target, np.nan) for target in targets.tolist()])


def charts(subject: Subject) -> Iterator[Chart]:
    """A panel per problem, at the standard targets and any others that were recorded."""
    usual = sorted({*STANDARD_TARGETS, *(target for target in subject.targets if target > 0)}, reverse=True)
    asked = Targets.parse(subject.wanted_targets, [1]) or Targets(tuple(usual))
    if asked.by_run_length or asked.values[-1] <= 0:
        raise KodkodError("this plot has errors on a log scale; give --targets such as 10,1,1e-3")
    if not subject.cells:
        return
    scope = replace(subject.scope, algorithms=tuple(subject.algorithms))
    times = read_runtimes(subject.store, scope, {problem.key: asked.values for problem in subject.problems})
    known, targets, names = ~np.isnan(times.ert).all(axis=2), np.array(asked.values), np.array(times.algorithms, object)
    palette, problems, panels = (
        subject.palette.among(names[known.any(axis=0)]),
        {p.key: p for p in subject.problems},
        [],
    )
    for key, ert, present in zip(times.problems["problem"].to_pylist(), times.ert, known, strict=True):
        if present.any():
            problem, unit = problems[key], problems[key].dimension or 1
            held = subject.reference_ert.get(key)
            panels.append(
                partial(
                    draw,
                    targets=targets,
                    costs=dict(zip(names[present], ert[present] / unit, strict=True)),
                    palette=palette,
                    name=f"{problem.title}, {in_dimension(problem.dimension)}",
                    reference=_at(held, targets) / unit if held else None,
                    unit="ERT / D" if problem.dimension else "ERT",
                )
            )
    silent = names[~known.any(axis=0)]
    notes = [f"Left out, having no ERT: {listing(silent)}."] if len(silent) else []
    if times.hits.is_bound.any():
        notes.append("Some figures are upper bounds: runs may have reached a target before they recorded it.")
    if panels:
        yield Chart("ERT against target", panels, SMALL, notes, subject.with_reference(palette))
