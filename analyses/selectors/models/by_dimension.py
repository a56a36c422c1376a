"""The `by-dimension` model: the algorithm of least mean cost in the nearest dimension. It needs no sample."""

import numpy as np

from ..cases import Cases, penalised
from ..settings import Settings
from .arrays import Arrays, require

name, uses_features = "by-dimension", False


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    performance = cases.performance
    costs, dimensions = (
        penalised(performance.costs(), settings.penalty_for(performance)),
        np.unique(performance.dimension),
    )
    return {
        "dimensions": dimensions,
        "costs": np.array([costs[performance.dimension == d].mean(axis=0) for d in dimensions]),
    }


def scores(arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
    """Minus each algorithm's mean cost."""
    return -arrays["costs"][np.abs(np.log2(dimension[:, None] / arrays["dimensions"])).argmin(axis=1)]


def check(arrays: Arrays, features: int) -> None:
    require(arrays["costs"].shape == (len(arrays["dimensions"]), len(arrays["algorithms"])), "costs")
