"""What all plots for papers share: logarithmic axes, and labels that show users' names as they are."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from ..errors import KodkodError
from .names import power, short
from .palette import INK, MUTED, RULE

HUGE = 1e150  # matplotlib's arithmetic overflows near the largest floats
RC: Any = {
    "font.size": 8.5,
    "text.color": INK,
    "text.usetex": False,
    "axes.edgecolor": "#9aa5b1",
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 5,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "kodkod",
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in {
        "color": "#9aa5b1", "labelcolor": MUTED, "labelsize": "small", "major.size": 2.5, "major.width": 0.6,
        "major.pad": 2.5}.items()},
}  # fmt: skip
PLAIN: Any = {"parse_math": False, "usetex": False}


def label(ax: Axes, x: float, y: float, text: str, **options: Any) -> Text:
    return ax.text(x, y, short(text), **{"fontsize": "small", "va": "center", **PLAIN, **options})


def title(ax: Axes, *lines: str) -> None:
    """A single line that is too long breaks at its last comma."""
    width = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    room = int(width * 16) + 2
    if len(lines) == 1 and len(lines[0]) > room * 1.15:
        lines = tuple(lines[0].rsplit(", ", 1))
    heading = ax.set_title("\n".join(short(line, int(room * 1.2)) for line in lines), **PLAIN)
    if len(lines) > 1 or len(lines[0]) > room:
        heading.set_fontsize("small")


def legend(ax: Axes, entries: Mapping[str, Artist], **options: Any) -> None:
    # Given directly, a label would vanish if it started with _, and be typeset if it held $.
    box = ax.legend(list(entries.values()), ["-"] * len(entries), **options)
    for text, name in zip(box.get_texts(), entries, strict=True):
        text.set(text=short(name, 48), **PLAIN)


def name_rows(ax: Axes, names: Sequence[str], start: int = 0) -> None:
    """Write algorithms' names left of the rows `start`, `start` + 1, ..."""
    ax.set_yticks([])
    for row, name in enumerate(names, start):
        label(ax, -0.008, row, name, ha="right", transform=ax.get_yaxis_transform())


def spread(wanted: np.ndarray, gap: float) -> np.ndarray:
    """Places for labels between 0 and 1 near the rising `wanted` ones, at least `gap` apart."""
    steps = gap * np.arange(len(wanted))
    slack = wanted - steps
    level = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.clip(level, 0, 1 - steps[-1]) + steps


def decades(axis: Axis, low: float, high: float, most: int = 5) -> None:
    """Make an axis logarithmic from `low` to `high`, with at most so many ticks."""
    first, last = math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9)
    if last - first < 1:
        first, last = math.floor(math.log10(low)), math.floor(math.log10(high)) + 1
        low, high = 10.0**first / 1.1, 10.0**last * 1.1
    step = math.ceil((last - first + 1) / most)
    name = axis.axis_name  # type: ignore[attr-defined]
    axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (low, high)})
    axis.set_major_locator(FixedLocator([10.0**k for k in range(first, last + 1) if k % step == 0]))
    axis.set_major_formatter(FuncFormatter(power))
    axis.set_minor_locator(NullLocator())


def _tick(value: float, _: object, digits: int) -> str:
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.{digits}g}").replace("-", "−")


def extent(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest finite value; 1 if there is none."""
    finite = values[np.isfinite(values)]
    return (finite.min(), finite.max()) if len(finite) else (1, 1)


def scale_axis(axis: Axis, low: float, high: float, scale: str, margin: float = 0) -> None:
    """Let a log or linear axis span some figures, and a share more on each side."""
    low, high = (float(np.clip(end, -HUGE, HUGE)) for end in (low, high))
    if scale == "log":
        if low <= 0:
            raise KodkodError("a log scale cannot show values of 0 or less; choose the linear one")
        factor = max(high / low, 10) ** margin
        decades(axis, low / factor, high * factor, 4 if axis.axis_name == "x" else 5)  # type: ignore[attr-defined]
        return
    room = (high - low) * margin if high - low > abs(high) * 1e-12 else max(abs(high) * 0.05, 1e-9)
    axis.axes.set(**{f"{axis.axis_name}lim": (low - room, high + room)})  # type: ignore[attr-defined]
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high), 1e-300) / (high - low + 2 * room)))
    axis.set_major_formatter(partial(_tick, digits=max(digits, 5)))


def beyond(ax: Axes, share: float = 0.125) -> float:
    """Add a band marked ∞ above the y axis, which takes a `share` of the height, and return its middle."""
    scale, (low, high) = ax.yaxis.get_transform(), ax.get_ylim()
    start, end = scale.transform(np.array([low, high]))
    middle, top = scale.inverted().transform(end + (end - start) * np.array([0.5, 1]) * share / (1 - share))
    ticks, text = [tick for tick in ax.get_yticks() if low <= tick <= high], ax.yaxis.get_major_formatter()
    ax.set_ylim(low, top)
    ax.set_yticks([*ticks, middle], [*map(text, ticks), "∞"])
    ax.axhspan(high, top, color="#f0f2f4", linewidth=0, zorder=0)
    return float(middle)
