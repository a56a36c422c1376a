"""Bounds as users give them."""

from typing import Any

import numpy as np

from ..errors import KodkodError


def parse_bounds(bounds: Any) -> np.ndarray:
    """Rows of (low, high), from numbers or from text such as `-5:5`, `-5,5` or `0:1,-2:2`."""
    pairs = bounds
    if isinstance(bounds, str):
        pairs = [pair.split(":") for pair in bounds.split(",")] if ":" in bounds else bounds.split(",")
    try:
        rows = np.atleast_2d(np.array(pairs, float))
    except (TypeError, ValueError):
        rows = np.empty((0, 0))
    if rows.shape[1:] != (2,) or not (np.isfinite(rows).all() and (rows[:, 0] < rows[:, 1]).all()):
        raise KodkodError(
            f"the bounds {bounds!r} must be one finite pair low < high, or one pair per variable: "
            "--bounds -5:5 or 0:1,-2:2; in Python (-5, 5) or [(0, 1), (-2, 2)]"
        )
    return rows
