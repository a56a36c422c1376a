"""Level sets: how well three classifiers tell the best points from the rest (Mersmann et al. 2011)."""

from collections.abc import Callable

import numpy as np

from .discriminants import FOLDS, Class, Classes, lda_error, mda_error, qda_error
from .sample import Design, Sample
from .sheet import Group, Reason, Sheet

_PERCENTS = (10, 25, 50)
_KINDS = ("mmce_lda", "mmce_qda", "mmce_mda", "lda_qda", "lda_mda", "qda_mda")


def _names(percent: int) -> list[str]:
    return [f"ela_level.{kind}_{percent}" for kind in _KINDS]


def _fill(sample: Sample, sheet: Sheet) -> None:
    """The classes are y below a quantile, and the rest. All classifiers and levels share the folds."""
    design = sample.design
    if design.size < FOLDS or design.has_constant:
        sheet.undefined(GROUP.names, Reason.TOO_FEW_POINTS if design.size < FOLDS else Reason.CONSTANT_X)
        return
    rows, folds, points = design.shared(_folds)
    for percent in _PERCENTS:
        for instance, count in enumerate(sample.count_below(percent, inclusive=False)):
            below = sample.given[instance, rows] < sample.ranked[instance, count]
            classes = Classes(Class(points[below], folds[below]), Class(points[~below], folds[~below]))
            cells = _features(classes, design.dimension) if count else [Reason.TIES] * len(_KINDS)
            sheet.put(instance, dict(zip(_names(percent), cells, strict=True)))


def _folds(design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows in a fixed random order, their folds, and their points followed by a one."""
    rows = design.lexical_order[np.argsort(np.random.PCG64(0).random_raw(design.size))]
    points = np.ones((design.size, design.dimension + 1))
    points[:, :-1] = design.centred.T[rows] * (design.width / design.width.max())
    return rows, np.arange(design.size) * FOLDS // design.size, points


def _features(classes: Classes, dimension: int) -> list[float | Reason]:
    smallest = min(group.count.min() for group in classes)
    spare = (classes.below.count + classes.above.count).min() - dimension
    lda = _error(lda_error, classes, smallest > 0 and spare >= 2)
    qda = _error(qda_error, classes, smallest > dimension)
    mda = _error(mda_error, classes, smallest > 0 and spare >= 7)
    return [lda, qda, mda, _ratio(lda, qda), _ratio(lda, mda), _ratio(qda, mda)]


def _error(classifier: Callable[[Classes], float], classes: Classes, enough_points: bool) -> float | Reason:
    try:
        return classifier(classes) if enough_points else Reason.TOO_FEW_POINTS
    except np.linalg.LinAlgError:
        return Reason.COLLINEAR


def _ratio(numerator: float | Reason, denominator: float | Reason) -> float | Reason:
    if isinstance(numerator, Reason):
        return numerator
    if isinstance(denominator, Reason):
        return denominator
    return numerator / denominator if denominator else Reason.NO_ERRORS


GROUP = Group(tuple(name for percent in _PERCENTS for name in _names(percent)), _fill)
