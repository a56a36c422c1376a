"""Any scikit-learn estimator as a model. An archive keeps what it learnt from, and it learns that again on use."""

import re
from typing import Any

import numpy as np

from ....errors import KodkodError
from ..cases import Cases
from ..settings import Settings
from . import scaling
from .arrays import Arrays, require
from .regression import regrets


class Estimator:
    """A regressor predicts each algorithm's regret. A classifier names the best, weighted by what a choice can lose."""

    uses_features = is_users = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.name = re.sub(r" at 0x\w+", "", " ".join(repr(estimator).split()))
        self._fitted: dict[int, tuple[np.ndarray, Any]] = {}  # by the id of the training features, which it holds

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Estimator, (self.estimator,)

    def fit(self, cases: Cases, settings: Settings, seed: int) -> Arrays:
        arrays = scaling.fit(cases.features, cases.feature_names)
        points = scaling.apply(arrays, cases.features)
        return arrays | {"points": points, "regrets": regrets(cases, settings), "seed": np.array([seed])}

    def scores(self, arrays: Arrays, features: np.ndarray, dimension: np.ndarray) -> np.ndarray:
        """Minus each algorithm's predicted regret, or its chance of being the best."""
        from sklearn.base import is_classifier

        points, best = scaling.apply(arrays, features), arrays["regrets"].argmin(axis=1)
        found = np.zeros((len(points), arrays["regrets"].shape[1]))
        try:
            if not is_classifier(self.estimator):
                return -self._learnt(arrays).predict(points).reshape(found.shape)
            if np.ptp(best) == 0:  # most classifiers refuse a single class
                found[:, best[0]] = 1
            elif hasattr(model := self._learnt(arrays), "predict_proba"):
                found[:, model.classes_] = model.predict_proba(points)
            else:
                found[np.arange(len(points)), model.predict(points)] = 1
        except (ValueError, TypeError) as error:
            raise KodkodError(f"the model {self.name} failed: {error}") from error
        return found

    def check(self, arrays: Arrays, features: int) -> None:
        scaling.check(arrays, features)
        count = len(arrays["points"])
        require(arrays["points"].shape == (count, features) and count > 0 and arrays["seed"].shape == (1,), "points")
        require(arrays["regrets"].shape == (count, len(arrays["algorithms"])), "regrets")

    def _learnt(self, arrays: Arrays) -> Any:
        from sklearn.base import clone, is_classifier
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils.validation import has_fit_parameter

        points, regret = arrays["points"], arrays["regrets"]
        if id(points) not in self._fitted:
            model = clone(self.estimator)
            unseeded = [k for k, value in model.get_params().items() if k.endswith("random_state") and value is None]
            model.set_params(**dict.fromkeys(unseeded, int(arrays["seed"][0])))
            if is_classifier(model):
                stakes = regret.mean(axis=1) + 1e-9
                weights = {"sample_weight": stakes / stakes.mean()} if has_fit_parameter(model, "sample_weight") else {}
                model.fit(points, regret.argmin(axis=1), **weights)
            else:
                model = MultiOutputRegressor(model).fit(points, regret)
            self._fitted[id(points)] = points, model
        return self._fitted[id(points)][1]


def as_model(thing: Any) -> Any:
    """A scikit-learn estimator as a `Model`. Anything else stays as it is."""
    return Estimator(thing) if hasattr(thing, "get_params") and not hasattr(thing, "scores") else thing
