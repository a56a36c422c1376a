"""The curves of a stored selector and its baselines, and how they look."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np

from ..archive.results import Result
from .palette import MARKERS

# None of these is an algorithm, so none has an algorithm's colour.
_SHADES = ("#000000", "#5e1a4b", "#a13d2d", "#3b4a12", "#1a237e", "#b0006d")
_BASELINES: dict[str, dict[str, Any]] = {
    "oracle": {"color": "#52606d", "linestyle": "--"},
    "single best": {"color": "#7b8794", "linestyle": "-.", "marker": "s"},
    "round robin": {"color": "#7b8794", "linestyle": "-", "marker": "^"},
    "random": {"color": "#7b8794", "linestyle": ":"},
}
COLUMNS = ("log_ert", "success_rate", "low", "high")


def looks(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The properties of each method's line, the baselines last."""
    names = list(methods)
    own = zip((name for name in names if name not in _BASELINES), cycle(_SHADES), cycle(MARKERS[2:]))
    found = {name: {"color": shade, "marker": marker, "linewidth": 1.6, "zorder": 3} for name, shade, marker in own}
    return found | {name: _BASELINES[name] | {"linewidth": 1.1} for name in names if name in _BASELINES}


def _curves(rows: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    points = defaultdict(list)
    for row in rows:
        size = f", {row['size']} points / dimension" if row.get("size") else ""
        points[f"{row['method']}{size}"].append([row.get(column) for column in COLUMNS])
    return {method: np.array(values, float) for method, values in points.items()}


def has_curves(result: Result) -> bool:
    return not {"selector_curves", "sampling_effects_figure6"}.isdisjoint(result.analysis.tables)


def read_curves(result: Result) -> dict[str, dict[str, np.ndarray]]:
    """Each method's rows of `COLUMNS`, by panel. The sampling-effects study has one per portfolio and split."""
    if "selector_curves" in result.analysis.tables:
        groups = {"": result["selector_curves"].to_pylist()}
    else:
        rows = result["sampling_effects_figure6"].to_pylist()
        groups = {"single algorithms": [row for row in rows if row["portfolio"] is None]}
        # A portfolio that both splits share has its baselines stored once, with no split.
        for portfolio, split in dict.fromkeys((row["portfolio"], row["split"]) for row in rows if row["split"]):
            own = [row for row in rows if row["portfolio"] == portfolio and row["split"] in (split, None)]
            groups[f"{portfolio}, {split}s held out"] = own
    return {name: _curves(rows) for name, rows in groups.items() if rows}
