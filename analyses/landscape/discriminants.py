"""Cross-validated linear, quadratic and mixture discriminant analysis of two classes.

All ten folds are fitted at once: the first axis of most arrays here is the fold that is held out.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

FOLDS = 10
_SUBCLASSES = 6  # shared between the two classes by size
_K_MEANS_STEPS = 5
_OVERSHOOT = 1.5  # centres move this far towards their means, which halves the steps needed
_EM_STEPS = 4
_SINGULAR = 1e-10  # the least share of a variable's variance that the others must leave unexplained


class Class:
    """The points of one class, (m, D + 1) with a last column of ones, sorted by fold."""

    def __init__(self, points: np.ndarray, folds: np.ndarray) -> None:
        self.points = points
        edges = np.searchsorted(folds, np.arange(FOLDS + 1)).tolist()
        self.held_out = [slice(start, stop) for start, stop in pairwise(edges)]
        moments = np.array([points[fold].T @ points[fold] for fold in self.held_out])
        self.moments = moments.sum(axis=0) - moments  # of the training points, with their sums and count
        self.count = self.moments[:, -1, -1]
        self.sums = self.moments[:, None, -1]  # (folds, 1, D + 1): the class as a single subclass

    def by_fold(self, weights: np.ndarray) -> np.ndarray:
        """(k, m): each point times the (folds, k, D + 1) `weights` of the fold that held it out."""
        return np.hstack([w @ self.points[fold].T for w, fold in zip(weights, self.held_out, strict=True)])

    def weighted_sums(self, memberships: np.ndarray) -> np.ndarray:
        """(folds, k, D + 1): the training points summed by their (folds, k, m) `memberships`."""
        for fold, held_out in enumerate(self.held_out):
            memberships[fold, :, held_out] = 0
        return (memberships.reshape(-1, len(self.points)) @ self.points).reshape(FOLDS, -1, self.points.shape[1])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """(folds, k, m): every point times every fold's `weights`."""
        return (weights.reshape(-1, weights.shape[2]) @ self.points.T).reshape(FOLDS, -1, len(self.points))


class Classes(NamedTuple):
    """The points below a level, and the others."""

    below: Class
    above: Class


def lda_error(classes: Classes) -> float:
    """The error rate of Gaussians with one covariance. Raises LinAlgError where that is singular."""
    return _mixture_error(classes, [group.sums for group in classes])


def qda_error(classes: Classes) -> float:
    """The error rate of Gaussians with a covariance each. Raises LinAlgError where one is singular."""
    form = np.zeros_like(classes.below.moments)  # the log odds are a quadratic form in (x, 1)
    for sign, group in zip((1, -1), classes, strict=True):
        precision, log_determinant = _inverted(_scatter(group, group.sums) / (group.count - 1)[:, None, None])
        form[:, :-1, :-1] -= sign * precision / 2
        form[:, -1] += sign * _linear_scores(group.sums, precision)[:, 0]
        form[:, -1, -1] -= sign * log_determinant / 2
    return _error_rate(classes, [np.vecdot(group.by_fold(form).T, group.points) for group in classes])


def mda_error(classes: Classes) -> float:
    """The error rate of Gaussian mixtures with one covariance (Hastie and Tibshirani 1996).

    A class has round(6 x its share) subclasses, at least one, from k-means and four steps of EM.
    """
    total = classes.below.count + classes.above.count
    sums = [_k_means(group, np.maximum(np.rint(_SUBCLASSES * group.count / total), 1)) for group in classes]
    for _ in range(_EM_STEPS):
        weights = _shared_covariance_scores(classes, sums)
        sums = [_expected_sums(group, w) for group, w in zip(classes, weights, strict=True)]
    return _mixture_error(classes, sums)


def _expected_sums(group: Class, weights: np.ndarray) -> np.ndarray:
    if weights.shape[1] == 1:
        return group.sums
    memberships = _relative_likelihoods(group.scores(weights))
    memberships *= 1 / memberships.sum(axis=1, keepdims=True)
    return group.weighted_sums(memberships)


def _k_means(group: Class, subclasses: np.ndarray) -> np.ndarray:
    """The sums of each fold's clusters. A fold with fewer `subclasses` than others has empty ones."""
    most, size = int(subclasses.max()), len(group.points)
    if most == 1:
        return group.sums
    sums = np.zeros((FOLDS, most, group.points.shape[1]))
    for fold, held_out in enumerate(group.held_out):
        # Points are in random order, so those that follow the held-out ones are random training points.
        count = int(min(subclasses[fold], group.count[fold]))
        sums[fold, :count] = group.points[(held_out.stop + np.arange(count)) % size]
    centres, weights = sums[..., :-1], np.empty_like(sums)
    for _ in range(_K_MEANS_STEPS):
        weights[..., :-1] = centres
        weights[..., -1] = np.where(sums[..., -1] > 0, np.vecdot(centres, centres) / -2, -1e300)
        scores = group.scores(weights)
        sums = group.weighted_sums(np.equal(scores, scores.max(axis=1, keepdims=True), out=scores))
        centres = centres + _OVERSHOOT * (_means(sums) - centres)
    return group.weighted_sums(scores / np.maximum(scores.sum(axis=1, keepdims=True), 1))  # ties are shared


def _mixture_error(classes: Classes, sums: list[np.ndarray]) -> float:
    weights, split = np.hstack(_shared_covariance_scores(classes, sums)), sums[0].shape[1]
    likelihoods = [_relative_likelihoods(group.by_fold(weights)) for group in classes]
    return _error_rate(classes, [each[:split].sum(axis=0) - each[split:].sum(axis=0) for each in likelihoods])


def _error_rate(classes: Classes, leanings: list[np.ndarray]) -> float:
    """The mean over folds of the share of errors, given how each class's points lean towards `below`."""
    errors, sizes = np.zeros(FOLDS), np.zeros(FOLDS)
    for group, wrong in zip(classes, (leanings[0] <= 0, leanings[1] > 0), strict=True):
        errors += [np.count_nonzero(wrong[fold]) for fold in group.held_out]
        sizes += len(group.points) - group.count
    return float(np.mean(errors / sizes))


def _shared_covariance_scores(classes: Classes, sums: list[np.ndarray]) -> list[np.ndarray]:
    scatter = _scatter(classes.below, sums[0]) + _scatter(classes.above, sums[1])
    freedom = classes.below.count + classes.above.count - 2
    precision, _ = _inverted(scatter / freedom[:, None, None])
    return [_linear_scores(each, precision) for each in sums]


def _means(sums: np.ndarray) -> np.ndarray:
    return sums[..., :-1] / np.maximum(sums[..., -1:], 1e-300)


def _scatter(group: Class, sums: np.ndarray) -> np.ndarray:
    """The sums of squares and products about the subclasses' means."""
    return group.moments[:, :-1, :-1] - _means(sums).mT @ sums[..., :-1]


def _linear_scores(sums: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Weights on (x, 1) that give each subclass's log density, less the part that all share."""
    means, counts = _means(sums), sums[..., -1]
    weights = np.empty_like(sums)
    weights[..., :-1] = means @ precision
    offsets = np.where(counts > 0, np.log(counts), -1e300)
    weights[..., -1] = offsets - np.vecdot(weights[..., :-1], means) / 2
    return weights


def _relative_likelihoods(scores: np.ndarray) -> np.ndarray:
    """exp(scores) over its maximum among the subclasses, in place."""
    scores -= scores.max(axis=-2, keepdims=True)
    return np.exp(np.maximum(scores, -200, out=scores), out=scores)  # underflow is slow


def _inverted(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pivots = np.diagonal(np.linalg.cholesky(covariances), axis1=1, axis2=2) ** 2
    if not (pivots > _SINGULAR * np.diagonal(covariances, axis1=1, axis2=2)).all():
        raise np.linalg.LinAlgError
    return np.linalg.inv(covariances), np.log(pivots).sum(axis=1)
