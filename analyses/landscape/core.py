"""The nine `core` features: model fits, information significance and the distribution of y."""

import numpy as np

from . import regression
from .entropy import Y, entropies
from .sample import Sample
from .sheet import Group, Reason, Sheet

_SIGNIFICANCE = ("core.significance_all", "core.significance_first")


def _fill(sample: Sample, sheet: Sheet) -> None:
    sheet["core.dimension"] = sample.design.dimension
    sheet["core.skewness"], sheet["core.kurtosis"] = sample.shape_moments()
    _fill_models(sample, sheet)
    _fill_information(sample, sheet)


def _fill_models(sample: Sample, sheet: Sheet) -> None:
    """Adjusted R² of two models, and min|b| / max|b| over the squared terms of the quadratic one."""
    model = regression.fit(sample, regression.interactions)
    sheet["core.r2_interactions"] = model.adjusted_r2
    sheet.undefined(["core.r2_interactions"], model.reason)

    model = regression.fit(sample, regression.quadratic)
    sizes = regression.curvatures(sample, model)
    sheet["core.r2_quadratic"] = model.adjusted_r2
    sheet["core.condition"] = sizes.min(axis=0) / sizes.max(axis=0)
    sheet.undefined(["core.r2_quadratic", "core.condition"], model.reason)
    sheet.undefined(["core.condition"], Reason.NO_CURVATURE, sizes.max(axis=0) == 0)


def _fill_information(sample: Sample, sheet: Sheet) -> None:
    """K(y), and the significance (H(X_V) + K(y) - K([y, X_V])) / K(y) of one variable and of all.

    H of several variables is the mean of K with the columns forward and reversed.
    """
    if sample.design.has_constant:
        sheet["core.entropy"] = entropies(sample, [[Y]])[:, 0]
        sheet.undefined(_SIGNIFICANCE, Reason.CONSTANT_X)
        return
    variables = list(range(sample.design.dimension))
    alone = entropies(sample, [variables, variables[::-1], *([v] for v in variables)])[0]
    joint = entropies(sample, [[Y], [Y, *variables], *([Y, v] for v in variables)])
    entropy = joint[:, 0]
    sheet["core.entropy"] = entropy
    sheet["core.significance_all"] = (alone[:2].mean() + entropy - joint[:, 1]) / entropy
    sheet["core.significance_first"] = (alone[2:].mean() + entropy - joint[:, 2:].mean(axis=1)) / entropy
    sheet.undefined(_SIGNIFICANCE, Reason.ZERO_ENTROPY, np.abs(entropy) < 1e-12)


GROUP = Group(
    (
        "core.dimension",
        "core.r2_interactions",
        "core.r2_quadratic",
        "core.condition",
        *_SIGNIFICANCE,
        "core.skewness",
        "core.kurtosis",
        "core.entropy",
    ),
    _fill,
    design_only=("core.dimension",),
)
