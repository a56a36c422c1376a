"""The colours and markers of plots and of the report. Only a legend needs matplotlib, which is slow to import."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.lines import Line2D

INK, MUTED, RULE, GREY = "#1f2933", "#616e7c", "#e4e7eb", "#b8c0ca"
COLOURS = (
    *("#2166ac", "#e6701e", "#1b9e77", "#d1335b", "#7b52ab", "#c79a00"),
    *("#25b0d4", "#8c5a3c", "#e377c2", "#7fae1b", "#33404d", "#0b6b6b"),
)
MARKERS = "os^DPv*X<>dp"
_MARKER_SIZES = {"D": 0.85, "s": 0.9, "*": 1.6, **dict.fromkeys("^v<>PX", 1.2)}  # so that they look equally large
DASHES = ("-", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
REFERENCE: Any = {"color": "#cfd4da", "linewidth": 3.5, "zorder": 1.8, "solid_capstyle": "butt"}


def distinct_colours(count: int) -> list[str]:
    """As many as are asked for, round the colour wheel, with neighbours differing in lightness."""
    shades = (colorsys.hls_to_rgb(place / count, (0.28, 0.44, 0.6)[place % 3], 0.65) for place in range(count))
    return ["#" + "".join(f"{round(255 * part):02x}" for part in shade) for shade in shades]


class Palette:
    """Looks for names, given best first. Where there are too many, the first ten get one and the rest are grey.

    With `for_all`, each gets one, and colours return with other markers and dashes. `extras` join the legend.
    """

    def __init__(self, names: Iterable[str], extras: Mapping[str, Line2D] | None = None, for_all: bool = False) -> None:
        self.names, self.extras, self.for_all = list(names), dict(extras or {}), for_all
        self.slots = {name: slot for slot, name in enumerate(self.names[: self._room()])}

    def _room(self) -> int:
        return max(len(COLOURS), len(self.names)) if self.for_all or len(self.names) <= len(COLOURS) else 10

    def among(self, names: Iterable[str], *, for_all: bool = False) -> Palette:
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
        from matplotlib.lines import Line2D

        handles = {n: Line2D([], [], **self.line(n, 4)) for n in self.names if n in self.slots}
        if others := len(self.names) - len(self.slots):
            handles[f"{others} others"] = Line2D([], [], color=GREY, linewidth=0.8)
        return handles | self.extras
