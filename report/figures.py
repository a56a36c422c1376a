"""The kinds of plot, and `plot`, which draws or saves one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import KodkodError, distrusting
from ..files import destination, replacing
from ..progress import leaves_out, listing, log

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..archive.results import Analysis, Result
    from ..archive.store import Store
    from .charts import Chart
    from .subject import Subject


class Kind(NamedTuple):
    """A plot of runs, or, if it has `tables`, of a stored result that holds one of them and that `command` makes.

    `options` are those of `OPTIONS` that it takes. `analysis` is the kind of those results, not all of which fit.
    """

    module: str
    title: str
    needs: str
    tables: tuple[str, ...] = ()
    command: str | None = None
    analysis: str | None = None
    options: tuple[str, ...] = ()

    def fits(self, analysis: Analysis) -> bool:
        return any(table in analysis.tables for table in self.tables)

    def charts(self, source: Subject | Result) -> Iterator[Chart]:
        return import_module(f".{self.module}", __package__).charts(source)


OPTIONS = ("against", "targets", "by", "xscale", "yscale")
_OF_SUITE = ("a suite that was chosen by features", ("suite_pool",), "suite", "suite")
KINDS = {
    "coverage": Kind("coverage", "Coverage", "runs or ERT"),
    "ecdf": Kind(
        "ecdf",
        "Runtime distributions",
        "runs that recorded when they reached their targets",
        options=("against", "targets", "by"),
    ),
    "ert": Kind("scaling", "ERT against dimension", "ERT of one function in several dimensions", options=("against",)),
    "targets": Kind("ert_by_target", "ERT against target", "ERT", options=("against", "targets")),
    "convergence": Kind("convergence", "Convergence", "runs that recorded their values", options=("xscale", "yscale")),
    "box": Kind("box", "Box plots", "runs with a result", options=("yscale",)),
    "attainment": Kind(
        "attainment",
        "Attainment functions, or their difference",
        "runs that recorded their values as they went",
        options=("against", "by", "xscale", "yscale"),
    ),
    "best": Kind("best", "Best algorithm", "a target that some algorithm reached"),
    "map": Kind("instance_map", "Instance space", *_OF_SUITE),
    "graph": Kind("graph", "Similarity graph", *_OF_SUITE),
    "dendrogram": Kind("dendrogram", "Dendrogram", *_OF_SUITE),
    "cd": Kind(
        "critical_difference",
        "Critical differences",
        "a comparison by Friedman's test, on ten problems or more",
        ("comparison_ranks",),
        "compare",
        "comparison",
    ),
    "selector": Kind(
        "selectors",
        "A selector beside its baselines",
        "a validation with success rates or leads",
        ("selector_curves", "selector_comparisons", "sampling_effects_figure6"),
        "selector validate",
        "validation",
    ),
}
# Without dates, so that the same data gives the same file.
_METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
MOST_PANELS, MOST_INCHES = 200, 100


def _stored(store: Store, kind: Kind, reference: str | None) -> Result:
    from ..archive.results import find_analyses, result

    stored = find_analyses(store)
    fitting = dict.fromkeys(a.name for a in stored if kind.fits(a))
    if not fitting:
        if others := dict.fromkeys(a.name for a in stored if a.kind == kind.analysis):
            raise KodkodError(f"this plot needs {kind.needs}, and {store} has only others: {listing(others)}")
        raise KodkodError(f"{store} has no result for this plot; `kodkod {kind.command}` makes one")
    if reference is None and len(fitting) > 1:
        raise KodkodError(f"{store} has several results for this plot; choose with --result: {listing(fitting, 20)}")
    found = result(store, reference or next(iter(fitting)))
    if not kind.fits(found.analysis):
        raise KodkodError(
            f"{found.analysis.label} does not fit this plot; choose with --result: {listing(fitting, 20)}"
        )
    if found.stale:
        log.warning("%s is stale: its inputs have changed since it ran.", found.analysis.label)
    return found


def _read(subject: Subject, name: str, reference: str | None) -> list[Chart]:
    kind, store = KINDS[name], subject.store
    source: Subject | Result = subject
    if kind.tables:
        source = _stored(store, kind, reference)
    elif reference is not None:
        raise KodkodError(f"the plot {name} is drawn from runs, so --result cannot apply")
    elif name != "coverage" and len(subject.suites) > 1:
        raise KodkodError(f"{store} has several suites; choose with --suite: {listing(subject.suites, 20)}")
    charts: list[Chart] = []
    for chart in kind.charts(source):
        charts.append(chart)
        if sum(len(chart.panels) for chart in charts) > MOST_PANELS or sum(c.size[1] for c in charts) > MOST_INCHES:
            raise KodkodError(
                f"the plot {name} would be too large (the limits are {MOST_PANELS} panels and {MOST_INCHES} inches); "
                "narrow it with --algorithms, --functions or --dimensions"
            )
    if not charts:
        why = (
            f"{_stored(store, kind, reference).analysis.label} has no figures for it"
            if kind.tables
            else subject.recorded
        )
        raise KodkodError(f"{store} cannot give the plot {name}, which needs {kind.needs}: {why}")
    return sorted(charts, key=lambda chart: chart.place)


def plot(
    subject: Subject,
    kind: str,
    path: str | os.PathLike[str] | None,
    ax: Axes | Sequence[Axes] | None,
    result: str | None,
    given: list[str],
) -> Figure:
    """`given` names the options that chose the subject."""
    if kind not in KINDS:
        raise KodkodError(f"there is no plot {kind!r}; choose from {', '.join(KINDS)}")
    if KINDS[kind].tables and given:
        options = listing(f"--{option}" for option in given)
        raise KodkodError(f"the plot {kind} shows a stored result as it is, so {options} cannot apply")
    if unfit := [f"--{option}" for option in given if option in OPTIONS and option not in KINDS[kind].options]:
        raise KodkodError(f"{listing(unfit)} cannot apply to the plot {kind}")
    if kind == "targets" and subject.asked is not None:
        raise KodkodError("the plot targets shows ERT at many targets; choose them with --targets")
    store = subject.store
    target = None if path is None else destination(path, store)
    ending = target.suffix.lower()[1:] if target else "png"
    if ending not in _METADATA:
        raise KodkodError(f"cannot tell the format of {path}; let its name end in .pdf, .svg or .png")
    from matplotlib import rc_context

    from .charts import draw_on, joined, paper_figure
    from .style import RC

    guard = partial(distrusting, f"the result in {store}") if KINDS[kind].tables else nullcontext
    with store.hold(), guard():
        chart = joined(_read(subject, kind, result))
    with rc_context(RC if ax is None else {}):
        with guard():
            figure = paper_figure(chart) if ax is None else draw_on(chart, ax)
        if target:
            dpi = min(300, 12_000 / max(figure.get_size_inches()))
            with replacing(target) as scratch:
                figure.savefig(
                    scratch,
                    format=ending,
                    dpi=dpi,
                    metadata=_METADATA[ending],
                    bbox_inches=None if ax is None else "tight",
                )
    for note in chart.notes:
        (log.warning if leaves_out(note) else log.info)("%s", note)
    return figure
