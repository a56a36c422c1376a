"""Feature scaling, after Table 1 of the sampling-effects paper. Its constants come from training cases alone."""

from collections.abc import Sequence

import numpy as np

from .arrays import Arrays, require

# By feature: compress first (asinh, which is a logarithm that also takes zero and negative values), then centre
# and scale (to the unit interval, or else as a z-score), then squash with tanh.
_COMPRESS, _UNIT, _SQUASH = 1, 2, 4
_RECIPES = {
    "core.r2_interactions": _UNIT,
    "core.r2_quadratic": _UNIT,
    "core.condition": _UNIT,
    "core.significance_all": _SQUASH,
    "core.significance_first": _SQUASH,
    "core.skewness": _SQUASH,
}
_LIMIT = 1e30  # within single precision


def fit(features: np.ndarray, names: Sequence[str]) -> Arrays:
    """For each feature its recipe, the median that stands in for an undefined value, its centre and its width."""
    recipe = np.array([_RECIPES.get(name, _COMPRESS) for name in names])
    fill = np.array([np.median(known) if len(known := c[np.isfinite(c)]) else 0.0 for c in features.T])
    values = _compressed(features, recipe, fill)
    unit = recipe & _UNIT > 0
    centre = np.where(unit, values.min(axis=0), values.mean(axis=0))
    width = np.where(unit, np.ptp(values, axis=0), values.std(axis=0))
    return {"scaling": np.array([recipe, fill, centre, np.where(width > 1e-12, width, 1.0)])}


def apply(arrays: Arrays, features: np.ndarray) -> np.ndarray:
    """The scaled features, all finite."""
    recipe, fill, centre, width = arrays["scaling"]
    recipe = recipe.astype(int)
    values = (_compressed(features, recipe, fill) - centre) / width
    return np.tanh(values, out=values, where=recipe & _SQUASH > 0).clip(-_LIMIT, _LIMIT)


def check(arrays: Arrays, features: int) -> None:
    """Refuse constants that `fit` cannot have made."""
    constants = arrays["scaling"]
    require(constants.shape == (4, features) and features > 0, "scaling")
    require(np.isfinite(constants).all() and (constants[3] > 0).all(), "scaling")


def _compressed(features: np.ndarray, recipe: np.ndarray, fill: np.ndarray) -> np.ndarray:
    values = np.where(np.isfinite(features), features, fill)
    return np.arcsinh(values, out=values, where=recipe & _COMPRESS > 0)
