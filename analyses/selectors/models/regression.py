"""The `regression` model: extremely randomised trees that predict every algorithm's regret."""

import numpy as np

from ..cases import Cases, penalised
from ..settings import Settings
from . import forest, scaling
from .arrays import Arrays

name, uses_features = "regression", True


def regrets(cases: Cases, settings: Settings) -> np.ndarray:
    """Each cost less the best algorithm's, both with the sample charged and the penalty for a failure."""
    costs = penalised(cases.costs(cases.paid), settings.penalty_for(cases.performance))
    return costs - costs.min(axis=1, keepdims=True)


def fit(cases: Cases, settings: Settings, seed: int) -> Arrays:
    from sklearn.ensemble import ExtraTreesRegressor

    arrays, regret = scaling.fit(cases.features, cases.feature_names), regrets(cases, settings)
    # Instances of a problem share their target, so leaves the size of a few instances lose nothing.
    leaf = int(np.clip(len(regret) // len(cases.performance.loss) // 3, 1, 50))
    model = ExtraTreesRegressor(settings.trees, max_features="sqrt", min_samples_leaf=leaf, random_state=seed)
    model.fit(scaling.apply(arrays, cases.features), regret if regret.shape[1] > 1 else regret[:, 0])
    return arrays | forest.from_sklearn([(model, 0)])


def scores(arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
    """Minus each algorithm's predicted regret."""
    return -forest.predict(arrays, scaling.apply(arrays, features), len(arrays["algorithms"]))


def check(arrays: Arrays, features: int) -> None:
    """Refuse arrays that `fit` cannot have made."""
    scaling.check(arrays, features)
    forest.check(arrays, features, len(arrays["algorithms"]))
