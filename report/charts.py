"""A chart is a plot with its data read, ready to be drawn on any axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from ..errors import KodkodError
from .palette import Palette
from .style import legend

SMALL = (1.22, 1.0)
MOST_PANELS = 30
_LEFT, _BOTTOM, _TOP, _RIGHT, _GAP, _ROW_GAP = 0.62, 0.42, 0.33, 0.1, 0.42, 0.52


@dataclass(frozen=True)
class Chart:
    """`size` is that of one panel's axes, in inches. `legend` is set if the panels do not name their lines."""

    label: str
    panels: Sequence[Callable[[Axes], None]]
    size: tuple[float, float]
    notes: list[str] = field(default_factory=list)
    legend: Palette | None = None
    gap: float = 0  # between large panels side by side; without one they are stacked
    place: int = 0  # among its siblings, which come most telling first
    columns: int = 0  # of small panels in a paper's figure, where they fall into natural rows
    same_axes: bool = False  # then only the outer panels number their ticks


def joined(charts: Sequence[Chart]) -> Chart:
    """Several charts as the panels of one."""
    if len(charts) == 1:
        return charts[0]
    shared = set.intersection(*(set(chart.notes) for chart in charts))
    notes = (note if note in shared else f"{chart.label}: {note}" for chart in charts for note in chart.notes)
    return replace(
        charts[0],
        panels=[panel for chart in charts for panel in chart.panels],
        size=(max(chart.size[0] for chart in charts), max(chart.size[1] for chart in charts)),
        notes=list(dict.fromkeys(notes)),
        gap=max(chart.gap for chart in charts),
        same_axes=False,
    )


def lay_out(chart: Chart, columns: int) -> Figure:
    """Draw the panels in a grid. Margins are fixed, because measuring every tick label takes as long as drawing."""
    count, (width, height), small = len(chart.panels), chart.size, chart.size == SMALL
    gap, row_gap = (_GAP, _ROW_GAP) if small else (chart.gap, 0.9)
    if not small:
        columns = 2 if gap and count > 2 else 1
    elif (fewer := min(count, chart.columns or math.ceil(math.sqrt(1.5 * count)))) < columns:
        gap, row_gap = gap + 0.18, row_gap + 0.16
        zoom = min(((width + _GAP) * columns / fewer - gap) / width, 2.8)
        width, height, columns = width * zoom, height * zoom**0.8, fewer
    rows = math.ceil(count / columns)
    whole = (_LEFT + columns * (width + gap) - gap + _RIGHT, _BOTTOM + rows * (height + row_gap) - row_gap + _TOP)
    figure = Figure(whole)
    FigureCanvasAgg(figure)
    for index, draw in enumerate(chart.panels):
        row, column = divmod(index, columns)
        left, bottom = _LEFT + column * (width + gap), _BOTTOM + (rows - 1 - row) * (height + row_gap)
        ax = figure.add_axes((left / whole[0], bottom / whole[1], width / whole[0], height / whole[1]))
        draw(ax)
        if small and index + columns < count:
            ax.set_xlabel("")
        if chart.same_axes:
            ax.tick_params(labelleft=not column, labelbottom=index + columns >= count)
    labels = [ax.get_ylabel() for ax in figure.axes]
    for index, ax in enumerate(figure.axes if small else []):
        if index % columns and labels[index] == labels[index - 1]:
            ax.set_ylabel("")
        for axis in (ax.xaxis, ax.yaxis):
            axis.label.set_fontsize("small")
            if not axis.get_label_text():  # or matplotlib would measure the tick labels to place it
                axis.set_label_coords(0, 0)
        ax.set_in_layout(index % columns == 0)  # the others lie within the margins
    return figure


def _add_legend(figure: Figure, palette: Palette) -> None:
    """Name the lines above the first panel."""
    entries, first = palette.entries(), figure.axes[0]
    column = 0.55 + 0.06 * min(max(map(len, entries)), 48)
    has_two_lines = any("\n" in ax.get_title("left") for ax in figure.axes)
    above = 1 + (0.38 if has_two_lines else 0.28) / (first.get_position().height * figure.get_figheight())
    columns = max(1, int((figure.get_figwidth() - _LEFT) / column))
    legend(first, entries, loc="lower left", bbox_to_anchor=(0, above), ncols=columns, borderaxespad=0, borderpad=0)


def fit(figure: Figure) -> None:
    """Resize the figure to what is drawn on it, keeping the size of its axes."""
    (width, height), measured = figure.get_size_inches(), [ax for ax in figure.axes if ax.get_in_layout()]
    drawn = Bbox.union([box for ax in measured if (box := ax.get_tightbbox())]).transformed(
        figure.dpi_scale_trans.inverted()
    )
    right = drawn.x1 if len(measured) == len(figure.axes) else max(drawn.x1, width)
    box = Bbox.from_extents(drawn.x0, drawn.y0, right, drawn.y1).padded(0.06)
    for ax in figure.axes:
        x, y, w, h = ax.get_position(original=True).bounds
        ax.set_position(
            (
                (x * width - box.x0) / box.width,
                (y * height - box.y0) / box.height,
                w * width / box.width,
                h * height / box.height,
            )
        )
        ax.set_in_layout(True)
    figure.set_size_inches(box.width, box.height)


def paper_figure(chart: Chart) -> Figure:
    """Up to 36 small panels get no more rows than columns, which at the text's width leaves room for a caption."""
    figure = lay_out(chart, min(max(math.ceil(math.sqrt(len(chart.panels))), 4), 6))
    if chart.legend:
        _add_legend(figure, chart.legend)
    fit(figure)
    return figure


def draw_on(chart: Chart, ax: Axes | Sequence[Axes]) -> Figure:
    """Draw on the caller's own axes."""
    axes = np.ravel(np.array(ax, object))
    if len(axes) < len(chart.panels):
        raise KodkodError(
            f"this plot has {len(chart.panels)} panels, but ax holds {len(axes)}; "
            "pass more axes, or narrow the plot with functions= or dimensions="
        )
    for draw, each in zip(chart.panels, axes, strict=False):
        draw(each)
    if chart.legend:
        legend(axes[0], chart.legend.entries(), fontsize="small")
    return axes[0].figure.figure
