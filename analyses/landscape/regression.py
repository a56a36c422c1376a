"""Least-squares polynomial models of y. One factorisation of the design serves all instances."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr

from .sample import Sample
from .sheet import Reason

MAX_TERMS = 13_000  # their Gram matrix takes 1.4 GB
_BLOCK_CELLS = 2**18  # the terms are built for a block of points at a time
_WELL_CONDITIONED = 1e-5  # the least reciprocal condition at which normal equations keep ten digits
_COLLINEAR = 1e-9  # the share of a term that must lie outside the span of the terms before it
_FLAT = 1e-8  # curvature below this share of y's range is the rounding of a saved file


def linear(z: np.ndarray) -> np.ndarray:
    """The terms 1, x_i of the points z, (D, n)."""
    return np.vstack([np.ones(z.shape[1]), z])


def quadratic(z: np.ndarray) -> np.ndarray:
    """The terms 1, x_i, x_i²."""
    return linear(_with_squares(z))


def interactions(z: np.ndarray) -> np.ndarray:
    """The terms 1, x_i, x_i x_j for i < j."""
    count = len(z)
    terms = np.empty((1 + count * (count + 1) // 2, z.shape[1]))
    terms[0], terms[1 : count + 1] = 1.0, z
    start = count + 1
    for index in range(1, count):
        np.multiply(z[:index], z[index], out=terms[start : start + index])
        start += index
    return terms


def quadratic_interactions(z: np.ndarray) -> np.ndarray:
    """The terms 1, x_i, x_i² and all pairwise products of those."""
    return interactions(_with_squares(z))


def _with_squares(z: np.ndarray) -> np.ndarray:
    # A uniform variable of range 1 has variance 1/12: the shift keeps the span, and terms near orthogonal.
    return np.vstack([z, z * z - 1 / 12])


class Fit(NamedTuple):
    """A model of every instance, in the centred units of its sample; all NaN if there is a `reason`."""

    adjusted_r2: np.ndarray
    coefficients: np.ndarray  # (terms, instances)
    reason: Reason | None


def fit(sample: Sample, terms: Callable[[np.ndarray], np.ndarray]) -> Fit:
    """Fit `terms`. Adjusted R² is 1 - (SSE/SST)(n - 1)/(n - p), with p counting the intercept."""
    z, n = sample.design.centred, sample.design.size
    count = len(terms(z[:, :0]))
    missing = np.broadcast_to(np.nan, (count, sample.instances))
    if count >= n or count > MAX_TERMS:
        return Fit(missing[0], missing, Reason.TOO_FEW_POINTS if count >= n else Reason.TOO_MANY_TERMS)
    solved = _by_cholesky(z, sample.centred, terms, count) or _by_qr(terms(z), sample.centred)
    if solved is None:
        return Fit(missing[0], missing, Reason.COLLINEAR)
    coefficients, explained = solved
    unexplained = np.maximum(1 - explained / (n * sample.variance), 0)
    return Fit(1 - unexplained * (n - 1) / (n - count), coefficients, None)


def slopes(sample: Sample, model: Fit) -> np.ndarray:
    """(D, instances): the sizes of a `linear` model's slopes, 0 where they are rounding noise."""
    return _denoised(sample, model.coefficients[1:]) / sample.design.width[:, None] * sample.width


def curvatures(sample: Sample, model: Fit) -> np.ndarray:
    """(D, instances): the sizes of a `quadratic` model's squared terms, up to a factor per instance.

    Those that are rounding noise are 0.
    """
    width = sample.design.width
    sizes = _denoised(sample, model.coefficients[-len(width) :])
    return sizes * (sizes.max(axis=0) > _FLAT) * (width.min() / width[:, None]) ** 2


def _denoised(sample: Sample, coefficients: np.ndarray) -> np.ndarray:
    sizes = np.abs(coefficients)
    return sizes * (sizes > 200 * sample.rounding)


def _by_cholesky(
    z: np.ndarray, y: np.ndarray, terms: Callable[[np.ndarray], np.ndarray], count: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Coefficients and explained sums of squares, or None if the normal equations would lose digits."""
    gram, moments = np.zeros((count, count)), np.zeros((len(y), count))
    step = max(_BLOCK_CELLS // count, 1024)
    for start in range(0, z.shape[1], step):
        block = terms(z[:, start : start + step])
        gram += block @ block.T
        moments += y[:, start : start + step] @ block.T
    lengths = np.sqrt(gram.diagonal())
    if not lengths.all():
        return None
    gram /= lengths
    gram /= lengths[:, None]
    norm = lapack.dlange("1", gram.T)
    factor, failed = lapack.dpotrf(gram.T, overwrite_a=True)
    if failed or lapack.dpocon(factor, norm)[0] * count < _WELL_CONDITIONED:
        return None
    coefficients = lapack.dpotrs(factor, (moments / lengths).T)[0] / lengths[:, None]
    return coefficients, np.vecdot(moments, coefficients.T)


def _by_qr(terms: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The same for a crowded or correlated design, or None if a term depends on the others."""
    lengths = np.linalg.norm(terms, axis=1)
    basis, factor = qr(terms.T, mode="economic", overwrite_a=True, check_finite=False)
    if (np.abs(factor.diagonal()) <= _COLLINEAR * lengths).any():
        return None
    projections = y @ basis
    return lapack.dtrtrs(factor, projections.T)[0], np.vecdot(projections, projections)
