"""The `pairwise-forest` model of the sampling-effects paper: one cost-sensitive forest per pair of algorithms."""

from itertools import combinations

import numpy as np

from ..cases import Cases, penalised
from ..settings import Settings
from . import forest, scaling
from .arrays import Arrays, require

name, uses_features, max_algorithms = "pairwise-forest", True, 16


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    """Each forest tells the better of its pair, cases being weighted by the difference in T; ties drop out.

    A pair in which one algorithm is never worse needs no forest, and has a `constant` chance.
    """
    from sklearn import config_context
    from sklearn.ensemble import RandomForestClassifier

    arrays = scaling.fit(cases.features, cases.feature_names)
    features = scaling.apply(arrays, cases.features)
    costs = penalised(cases.performance.costs(), settings.penalty_for(cases.performance))[cases.problem]
    pairs = list(combinations(range(costs.shape[1]), 2))
    constant, fitted = np.zeros(len(pairs)), []
    for column, (first, second) in enumerate(pairs):
        lead = costs[:, second] - costs[:, first]
        if (lead > 0).any() and (lead < 0).any():
            model = RandomForestClassifier(settings.trees, random_state=(seed + column) % 2**32)
            with config_context(assume_finite=True, skip_parameter_validation=True):
                fitted.append((model.fit(features[lead != 0], lead[lead != 0] > 0, np.abs(lead[lead != 0])), column))
        else:
            constant[column] = (1 + np.sign(lead.sum())) / 2
    return arrays | {"constant": constant} | (forest.from_sklearn(fitted) if fitted else {})


def scores(arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
    """For each algorithm, the sum of its chances of beating each other one."""
    count = len(arrays["algorithms"])
    chances = np.tile(arrays["constant"], (len(features), 1))
    if "roots" in arrays:
        chances += forest.predict(arrays, scaling.apply(arrays, features), chances.shape[1])
    result = np.zeros((len(features), count))
    for chance, (first, second) in zip(chances.T, combinations(range(count), 2), strict=True):
        result[:, first] += chance
        result[:, second] += 1 - chance
    return result


def check(arrays: Arrays, features: int) -> None:
    """Refuse arrays that `fit` cannot have made."""
    pairs = len(arrays["algorithms"]) * (len(arrays["algorithms"]) - 1) // 2
    require(arrays["constant"].shape == (pairs,), "pairs")
    scaling.check(arrays, features)
    if "roots" in arrays:
        forest.check(arrays, features, pairs)
