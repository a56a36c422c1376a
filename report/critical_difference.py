"""Critical-difference diagrams (Demšar 2006)."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..archive.results import Result
from .charts import Chart
from .palette import COLOURS, INK, MUTED, RULE
from .style import label, name_rows

MOST_CLASSIC = 16
MOST_SUITES = 3


def cliques(ranks: np.ndarray, difference: float) -> list[tuple[int, int]]:
    """First and last index of each maximal run of rising `ranks` that spans no more than `difference`.

    >>> cliques(np.array([1.0, 1.5, 2.4, 4.0]), 1.0)
    [(0, 1), (1, 2)]
    """
    lasts = ((ranks - ranks[:, None] <= difference).sum(axis=1) - 1).tolist()
    return [
        (first, last) for first, last in enumerate(lasts) if last > first and (not first or last > lasts[first - 1])
    ]


def _classic(ax: Axes, names: list[str], ranks: np.ndarray, groups: list[tuple[int, int]]) -> float:
    """Names hang from the axis, the better half on the left. Returns the height used, in rows."""
    count, half, top = len(names), math.ceil(len(names) / 2), 1 + 0.45 * len(groups)
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        left = place < half
        y, edge, outward = top + (place if left else count - 1 - place), 1 if left else count, -1 if left else 1
        end = edge + outward * 0.1 * (count - 1)
        ax.plot([rank, rank, end], [0, y, y], color=MUTED, linewidth=0.7, clip_on=False)
        side = "right" if left else "left"
        label(ax, end + outward * 0.012 * (count - 1), y, name, ha=side, fontsize="medium")
        label(ax, end, y, f"{rank:.2f}", va="bottom", ha="left" if left else "right", color=MUTED, fontsize="x-small")
    for row, (first, last) in enumerate(groups):
        ax.plot(
            ranks[[first, last]],
            [0.5 + 0.45 * row] * 2,
            color=COLOURS[0],
            linewidth=3,
            solid_capstyle="round",
            clip_on=False,
        )
    ax.set_yticks([])
    return top + half - 0.5


def _rows(ax: Axes, names: list[str], ranks: np.ndarray, groups: list[tuple[int, int]]) -> float:
    """A row per algorithm, and the groups as upright bars on the right."""
    name_rows(ax, names, start=1)
    ax.hlines(np.arange(len(names)) + 1, 1, len(names), color=RULE, linewidth=0.5)
    for row, rank in enumerate(ranks, 1):
        ax.plot(rank, row, "o", color=INK, markersize=3.5, clip_on=False)
    look: Any = {
        "color": COLOURS[0],
        "transform": ax.get_yaxis_transform(),
        "clip_on": False,
        "solid_capstyle": "round",
    }
    step = min(0.014, 0.4 / max(len(groups), 1))
    for column, (first, last) in enumerate(groups):
        ax.plot([1.025 + step * column] * 2, [first + 1, last + 1], linewidth=140 * step, **look)
    return len(names) + 0.5


def draw(
    ax: Axes, mean_ranks: Mapping[str, float], difference: float, *, rejected: bool = True, name: str = ""
) -> None:
    """Bars join algorithms whose mean ranks do not differ significantly: all, unless Friedman's test `rejected`."""
    names = sorted(mean_ranks, key=lambda name: (mean_ranks[name], name))
    ranks, count = np.array([mean_ranks[name] for name in names]), len(names)
    groups = cliques(ranks, difference if rejected else math.inf)
    height = (_classic if count <= MOST_CLASSIC else _rows)(ax, names, ranks, groups)
    ax.set(xlim=(1, count), ylim=(height, 0))
    ax.spines[:].set_visible(False)
    ax.spines["top"].set(visible=True, color=INK)
    ax.xaxis.tick_top()
    step = 1 if count <= MOST_CLASSIC else 5 * math.ceil(count / 60)
    ax.set_xticks([1, *range(max(step, 2), count + 1, step)])
    inch = ax.figure.dpi / ax.bbox.height
    ruler: Any = {"transform": ax.get_xaxis_transform(), "color": INK}
    end = min(1 + difference, count)
    ax.plot(
        [1, end],
        [1 + 0.33 * inch] * 2,
        marker="|",
        markevery=1 if end < count else 2,
        linewidth=0.9,
        clip_on=False,
        **ruler,
    )
    label(ax, 1, 1 + 0.46 * inch, f"critical difference {difference:.2f}", **ruler)
    label(
        ax,
        count,
        1 + 0.46 * inch,
        f"mean rank{name and ', ' + name} (1 is best)",
        ha="right",
        **ruler | {"color": MUTED},
    )


def charts(result: Result) -> Iterator[Chart]:
    """One for the full set, and for the first suites of a selection."""
    ranked = result["comparison_ranks"].to_pylist()
    tests = [test for test in result["comparison_tests"].to_pylist() if test["critical_difference"] is not None]
    unit = result.analysis.parameters.get("per", "problem")
    for test in tests[: 1 + MOST_SUITES]:
        ranks = {row["algorithm"]: row["mean_rank"] for row in ranked if row["repeat"] == test["repeat"]}
        rejected = test["p_value"] < result.analysis.parameters.get("alpha", 0.05)
        note = f"Friedman's test over {test['problems']:,} {unit}s gives p "
        note += f"= {test['p_value']:.2g}" if test["p_value"] else "< 1e-300"
        groups = len(cliques(np.sort(list(ranks.values())), test["critical_difference"])) if rejected else 1
        classic = (4.2, 0.24 * (len(ranks) / 2 + 1 + 0.45 * groups))
        name = f"suite {test['repeat']}" if test["repeat"] else "full set"
        yield Chart(
            name,
            [
                partial(
                    draw,
                    mean_ranks=ranks,
                    difference=test["critical_difference"],
                    rejected=rejected,
                    name=name * bool(tests[-1]["repeat"]),
                )
            ],
            classic if len(ranks) <= MOST_CLASSIC else (4.2, 0.125 * len(ranks)),
            [note + ("." if rejected else ", so no pair counts as different.")],
        )
