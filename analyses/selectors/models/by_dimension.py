"""The `by-dimension` model: the algorithm of least mean cost in the nearest dimension. It needs no sample."""

import numpy as np

from ..cases import Cases, inner_folds, penalised
from ..settings import Settings
from .arrays import Arrays, require

name, uses_features = "by-dimension", False


def nearness(arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
    """For each of these dimensions a score of each trained one, which is highest for the nearest by ratio."""
    return -np.abs(np.log2(dimension[:, None] / arrays["dimensions"]))


def _means(costs: np.ndarray, dimension: np.ndarray) -> Arrays:
    dimensions = np.unique(dimension)
    return {"dimensions": dimensions, "costs": np.array([costs[dimension == d].mean(axis=0) for d in dimensions])}


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    """If telling dimensions apart gains nothing on functions held out in turn, all get the single best algorithm."""
    performance = cases.performance
    costs, dimension = penalised(performance.costs(), settings.penalty_for(performance)), performance.dimension
    gains = []
    for held in inner_folds(performance.function, seed):
        chosen = scores(_means(costs[~held], dimension[~held]), costs[held, :0], dimension[held]).argmax(axis=1)
        gains += list(costs[held, costs[~held].mean(axis=0).argmin()] - costs[held, chosen])
    is_pooled = len(gains) > 0 and sum(gains) <= 0
    return _means(np.broadcast_to(costs.mean(axis=0), costs.shape) if is_pooled else costs, dimension)


def scores(arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
    """Minus each algorithm's mean cost."""
    return -arrays["costs"][nearness(arrays, features, dimension).argmax(axis=1)]


def check(arrays: Arrays, features: int) -> None:
    require(arrays["costs"].shape == (len(arrays["dimensions"]), len(arrays["algorithms"])), "costs")
