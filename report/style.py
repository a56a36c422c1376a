"""What all plots share: colours, logarithmic axes, and labels that show users' names as they are."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from ..errors import KodkodError

A = TypeVar("A", bound=Artist)

INK, MUTED, RULE, GREY = "#1f2933", "#616e7c", "#e4e7eb", "#b8c0ca"
COLOURS = (
    *("#2166ac", "#e6701e", "#1b9e77", "#d1335b", "#7b52ab", "#c79a00"),
    *("#25b0d4", "#8c5a3c", "#e377c2", "#7fae1b", "#33404d", "#0b6b6b"),
)
MARKERS = "os^DPv*X<>dp"
GLYPHS = dict(zip(MARKERS, "●■▲◆✚▼★✖◀▶⧫⬟", strict=True))  # for the legends of the report
_MARKER_SIZES = {"D": 0.85, "s": 0.9, "*": 1.6, **dict.fromkeys("^v<>PX", 1.2)}  # so that they look equally large
DASHES = ("-", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
REFERENCE: Any = {"color": "#cfd4da", "linewidth": 3.5, "zorder": 1.8, "solid_capstyle": "butt"}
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
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Palette:
    """Looks for names, given best first. Where there are too many, the first ten get one and the rest are grey.

    With `for_all`, each gets one, and colours return with other markers and dashes. `extras` join the legend.
    """

    def __init__(self, names: Iterable[str], extras: Mapping[str, Line2D] | None = None, for_all: bool = False) -> None:
        self.names, self.extras, self.for_all = list(names), dict(extras or {}), for_all
        self.slots = {name: slot for slot, name in enumerate(self.names[: self._room()])}

    def _room(self) -> int:
        return max(len(COLOURS), len(self.names)) if self.for_all or len(self.names) <= len(COLOURS) else 10

    def among(self, names: Iterable[str], *, for_all: bool = False) -> "Palette":
        """For some of the names: each keeps its colour, and the colours that fall free go to the next best.

        With `for_all`, they keep the order in which they are given.
        """
        wanted = dict.fromkeys(names)
        order = wanted if for_all else dict.fromkeys([*(name for name in self.names if name in wanted), *wanted])
        part = Palette(order, for_all=for_all or self.for_all)
        part.slots = {name: slot for name, slot in self.slots.items() if name in wanted}
        free = [slot for slot in range(part._room()) if slot not in part.slots.values()]
        part.slots |= dict(zip([name for name in part.names if name not in part.slots], free, strict=False))
        return part

    def colour(self, name: str) -> str:
        return COLOURS[self.slots[name] % len(COLOURS)] if name in self.slots else GREY

    def line(self, name: str, marker_size: float = 0) -> dict[str, Any]:
        """The properties of a name's line."""
        if name not in self.slots:
            look = {"linewidth": 0.6, "zorder": 2, "marker": "o", "markersize": marker_size / 2}
        else:
            turn, slot = divmod(self.slots[name], len(COLOURS))
            marker, dashes = MARKERS[(slot + turn) % len(MARKERS)], DASHES[turn % len(DASHES)]
            look = {"linewidth": 1.3, "zorder": 2.4 - slot / 100, "marker": marker, "linestyle": dashes}
            look["markersize"] = marker_size * _MARKER_SIZES.get(marker, 1)
        return look | {"color": self.colour(name), "markeredgewidth": 0} | ({} if marker_size else {"marker": ""})

    def curve(self, name: str) -> dict[str, Any]:
        """Those of a line of many points. Its markers tell it apart in grey, and miss those of a line below it."""
        if name not in self.slots:
            return self.line(name)
        return self.line(name, 4.2) | {"markevery": (0.03 + self.slots[name] * 0.11 % 0.28, 0.28)}

    def entries(self) -> dict[str, Line2D]:
        """Labels and handles for a legend."""
        handles = {n: Line2D([], [], **self.line(n, 4)) for n in self.names if n in self.slots}
        if others := len(self.names) - len(self.slots):
            handles[f"{others} others"] = Line2D([], [], color=GREY, linewidth=0.8)
        return handles | self.extras


def short(name: object, most: int = 36) -> str:
    """A name on one line, without its middle if it is too long."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", str(name))
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def owned(artist: A, algorithm: str) -> A:
    """Mark an artist as an algorithm's, so that the report can highlight it."""
    artist.algorithm = algorithm  # type: ignore[attr-defined]
    return artist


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
        owned(label(ax, -0.008, row, name, ha="right", transform=ax.get_yaxis_transform()), name)


def spread(wanted: np.ndarray, gap: float) -> np.ndarray:
    """Places for labels between 0 and 1 near the rising `wanted` ones, at least `gap` apart."""
    steps = gap * np.arange(len(wanted))
    slack = wanted - steps
    level = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.clip(level, 0, 1 - steps[-1]) + steps


def power(value: float, _: object = None) -> str:
    """A number, as a power of ten if it is one."""
    exponent = round(math.log10(value)) if 0 < value < math.inf else 0
    if exponent in (0, 1) or not math.isclose(value, 10.0**exponent):
        return f"{value:.3g}"
    return "10" + str(exponent).translate(_SUPERSCRIPT)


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


def beyond(ax: Axes) -> float:
    """Add a band marked ∞ above the y axis, and return its middle."""
    scale, (low, high) = ax.yaxis.get_transform(), ax.get_ylim()
    start, end = scale.transform(np.array([low, high]))
    middle, top = scale.inverted().transform(end + (end - start) * np.array([0.07, 0.14]))
    ticks, text = [tick for tick in ax.get_yticks() if low <= tick <= high], ax.yaxis.get_major_formatter()
    ax.set_ylim(low, top)
    ax.set_yticks([*ticks, middle], [*map(text, ticks), "∞"])
    ax.axhspan(high, top, color="#f0f2f4", linewidth=0, zorder=0)
    return float(middle)
