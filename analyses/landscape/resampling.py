"""Features of resamples of a sample, from which intervals and biases follow."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from ...errors import KodkodError
from .sample import Bounds, Design, Sample, checked_arrays, checked_bounds
from .sets import FeatureSet, feature_set_named, filled_sheet, instance_slices, numerics


def resample_indices(n: int, seed: int, resample: int, *, replace: bool = True) -> np.ndarray:
    """The rows of resample number `resample`, in rising order. They depend on the arguments alone.

    With `replace` these are n draws with replacement. Without, they are half of the rows: the size at
    which a mean over a subsample varies as much as over a bootstrap resample.
    """
    if seed < 0 or resample < 0:
        raise KodkodError(f"seed {seed} and resample {resample} cannot be negative; count from 0")
    draws = np.random.PCG64([seed, n, resample]).random_raw(n)  # unlike Generator's, fixed across versions
    rows = (draws % np.uint64(n)).astype(np.intp) if replace else np.argsort(draws)[: (n + 1) // 2]
    return np.sort(rows)


def resampled_features(
    x: ArrayLike,
    y: ArrayLike,
    feature_set: str | FeatureSet = "core",
    *,
    seed: int,
    resamples: Sequence[int],
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
) -> np.ndarray:
    """(resamples, instances, features): `compute_features` on each of the numbered `resamples`.

    Values are NaN where undefined, and there is no instance axis if `y` has none. All instances share
    a resample's rows, which are `resample_indices`: with replacement, unless the set uses distances.
    Beyond the result, memory does not grow with the number of resamples, so stream long ranges in pieces.

    >>> x = np.random.default_rng(1).uniform(-5, 5, (200, 2))
    >>> resampled_features(x, [x[:, 0] ** 2, np.sin(x[:, 1])], seed=1, resamples=range(5)).shape
    (5, 2, 9)
    """
    definition = feature_set_named(feature_set)
    points, values = checked_arrays(x, y)
    definition.check_size(*points.shape)
    bounds = checked_bounds(lower, upper, points.shape[1])
    replace = not definition.uses_distances
    result = np.empty((len(resamples), len(values), len(definition.names)))
    with numerics():
        x_order = Design(points).order
        for batch in instance_slices(values):
            y_order = np.argsort(values[batch], axis=1, kind="stable").astype(np.uint32)
            for position, number in enumerate(resamples):
                rows = resample_indices(len(points), seed, number, replace=replace)
                design = _ResampledDesign(points, definition.unit, bounds, rows, x_order)
                sample = _ResampledSample(design, values[batch], definition.unit, rows, y_order)
                result[position, batch] = filled_sheet(definition, sample).values()
    return result[:, 0] if np.ndim(y) == 1 else result


class _ResampledDesign(Design):
    """Some rows of a design, whose order follows from that of the whole with no new sort."""

    def __init__(
        self, x: np.ndarray, unit: bool, bounds: Bounds | None, rows: np.ndarray, whole_order: np.ndarray
    ) -> None:
        super().__init__(x[rows], unit, bounds)
        self._rows, self._whole_order = rows, whole_order

    @cached_property
    def order(self) -> np.ndarray:
        return _resampled_order(self._whole_order, self._rows)


class _ResampledSample(Sample):
    """The same for the values."""

    def __init__(self, design: Design, y: np.ndarray, unit: bool, rows: np.ndarray, whole_order: np.ndarray) -> None:
        super().__init__(design, np.take(y, rows, axis=1), unit)
        self._rows, self._whole_order = rows, whole_order

    @cached_property
    def order(self) -> np.ndarray:
        return _resampled_order(self._whole_order, self._rows)


_UNROLLED = 4  # 99.6% of the points are drawn at most this often


def _resampled_order(whole_order: np.ndarray, rows: np.ndarray) -> np.ndarray:
    counts = np.bincount(rows, minlength=whole_order.shape[1]).astype(np.uint32)
    firsts = np.cumsum(counts, dtype=np.uint32) - counts
    order = np.empty(len(whole_order) * len(rows) + _UNROLLED, np.uint32)
    _list_copies(whole_order.ravel(), firsts, counts, order)
    return order[:-_UNROLLED].reshape(len(whole_order), len(rows))


@njit(cache=True)
def _list_copies(points: np.ndarray, firsts: np.ndarray, counts: np.ndarray, copies: np.ndarray) -> None:
    """List each point's copies in turn. Writing too many, to be overwritten, avoids a branch."""
    end = np.uint64(0)
    for position in range(len(points)):
        first, count = firsts[points[position]], counts[points[position]]
        for copy in range(_UNROLLED):
            copies[end + np.uint64(copy)] = first + copy
        if count > _UNROLLED:
            for copy in range(count):
                copies[end + np.uint64(copy)] = first + copy
        end += count
