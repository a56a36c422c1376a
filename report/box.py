"""Box plots of the runs' results."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from ..analyses.data.fixed_budget import Error
from ..analyses.data.fixed_target import Ert, FirstHit
from ..analyses.data.losses import Losses
from ..progress import listing
from .charts import SMALL, Chart
from .names import in_dimension, power, short
from .palette import INK, Palette
from .style import PLAIN, beyond, extent, scale_axis, title
from .subject import Subject


def _quantity(losses: Losses) -> tuple[np.ndarray, str]:
    """The runs of one problem, by algorithm, as people know them."""
    measure, samples = losses.measure, losses.padded[0]
    if isinstance(measure, Error) and losses.is_raw.any():
        return np.where(np.isinf(samples), np.inf, losses.further["sign"].T * samples), "best value"
    labels = {"error": "best error", "ert": f"evaluations to {power(measure.target)}", "anytime": "1 − AOCC"}
    return samples, labels.get(measure.name, measure.name)


def draw(
    ax: Axes,
    losses: Losses,
    palette: Palette | None = None,
    name: str = "",
    yscale: str | None = None,
    named: bool = True,
) -> None:
    """A box for each algorithm on the one problem of `losses`, with whiskers to its best and worst run."""
    palette, (samples, quantity) = palette or Palette(losses.algorithms), _quantity(losses)
    low, high = extent(samples)
    is_wide = low > 0 and high > 10 * low and losses.measure.name != "anytime"
    scale_axis(ax.yaxis, low, high, yscale or ("log" if is_wide else "linear"), margin=0.06)
    top = beyond(ax) if np.isinf(samples).any() else np.inf
    for place in np.flatnonzero(losses.present[0]):
        algorithm, runs = losses.algorithms[place], samples[place][~np.isnan(samples[place])]
        least, first, median, third, most = np.quantile(np.minimum(runs, top), [0, 0.25, 0.5, 0.75, 1])
        colour = palette.colour(algorithm)
        whiskers: Any = [place, place, np.nan, place, place], [least, first, np.nan, third, most]
        ax.plot(*whiskers, color=colour, linewidth=0.7, marker="_", markevery=[0, 4], markersize=3)
        look: Any = {"facecolor": to_rgba(colour, 0.25), "edgecolor": colour, "linewidth": 0.7}
        ax.add_artist(Rectangle((place - 0.32, first), 0.64, third - first, **look))
        look = palette.line(algorithm, 3.6) | {
            "color": INK if named else colour,
            "linewidth": 1,
            "markevery": [1],
            "zorder": 3,
        }
        ax.plot(
            place + np.array([-0.32, 0, 0.32]),
            [median] * 3,
            label=algorithm,
            **look | ({"marker": ""} if named else {}),
        )

    ax.set(xlim=(-0.6, len(samples) - 0.4), xticks=[])
    if named:
        labels = [short(algorithm) for algorithm in losses.algorithms]
        ax.set_xticks(range(len(labels)), labels, rotation=40, ha="right", rotation_mode="anchor", color=INK, **PLAIN)
    ax.set_ylabel(quantity, **PLAIN)
    ax.grid(True, axis="y")
    title(ax, name)


def charts(subject: Subject) -> Iterator[Chart]:
    """A panel per problem. A single one names its boxes, and several share a legend."""
    measure = subject.asked or Error()
    measure = FirstHit(measure.target) if isinstance(measure, Ert) else measure
    losses = subject.losses(measure)
    if not losses.units:
        return
    notes, known = measure.remarks(subject.store, subject.scope), np.ravel(losses.present.any(axis=0))
    if not known.all():
        notes.append(f"Left out, having no {measure.title}: {listing(losses.of_algorithms(~known).algorithms)}.")
    if losses.is_bound.any():
        notes.append("Some results are upper bounds: the runs did not record that exact target or budget.")
    names = [name for name in subject.order if known[losses.algorithms.index(name)]]
    losses = losses.of_algorithms([losses.algorithms.index(name) for name in names])
    palette, named = subject.palette.among(names, for_all=True), len(losses.units) == 1
    titles = {p.key: f"{p.title}, {in_dimension(p.dimension)}" for p in subject.problems}
    panels = [
        partial(
            draw,
            losses=losses.take([row]),
            palette=palette,
            name=titles[unit.problem],
            yscale=subject.yscale,
            named=named,
        )
        for row, unit in enumerate(losses.units)
    ]
    size = (min(1.5 + 0.22 * len(losses.algorithms), 12), 2.4) if named else SMALL
    yield Chart(measure.title, panels, size, notes, None if named else palette)
