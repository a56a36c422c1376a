"""A design with the values of one or more instances, and the work that feature groups share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...errors import KodkodError

MAX_COORDINATE = 1e150  # squared distances must not overflow
Bounds = tuple[np.ndarray, np.ndarray]
Result = TypeVar("Result")


class Design:
    """The points x, (n, D), and whatever follows from them alone.

    With `unit`, the box `bounds` (by default the points' own) is mapped onto the unit box.
    """

    def __init__(self, x: np.ndarray, unit: bool = False, bounds: Bounds | None = None) -> None:
        self.size, self.dimension = x.shape
        columns = np.ascontiguousarray(x.T)
        low, high = columns.min(axis=1), columns.max(axis=1)
        self.has_constant = bool((low == high).any())
        self.rounding = _rounding(low, high).max()
        if unit:
            lower, upper = bounds or (low, high)
            columns = (columns - lower[:, None]) / _nonzero(upper - lower)[:, None]
        self.columns = columns
        self.centre = columns.mean(axis=1)
        self.width = _nonzero(np.ptp(columns, axis=1))
        self._shared: dict[Callable, Any] = {}

    def shared(self, work: Callable[["Design"], Result]) -> Result:
        """`work(self)`, done once for all groups and instances."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return self._shared[work]

    @cached_property
    def lexical_order(self) -> np.ndarray:
        """The points in lexicographic order, which makes results independent of the order of the rows."""
        order = np.argsort(self.columns[0])
        return order if np.diff(self.columns[0, order]).all() else np.lexsort(self.columns[::-1])

    @cached_property
    def centred(self) -> np.ndarray:
        """(D, n): each variable less its mean, over its range."""
        return (self.columns - self.centre[:, None]) / self.width[:, None]

    @cached_property
    def order(self) -> np.ndarray:
        """(D, n): the points by each variable."""
        return _stable_order(self.columns)


class Sample:
    """A design and its values y, (instances, n). With `unit`, each instance is mapped onto [0, 1].

    An instance that is constant or not finite is flagged and replaced by a ramp, so that
    groups need not guard against it. Their results for it are never shown.
    """

    def __init__(self, design: Design, y: np.ndarray, unit: bool = False) -> None:
        self.design = design
        self.instances = len(y)
        low, high = y.min(axis=1), y.max(axis=1)
        self.non_finite = ~(np.isfinite(low) & np.isfinite(high))
        self.constant = low == high
        self.unusable = self.constant | ~np.isfinite(high - low)
        if self.unusable.any():
            y = np.where(self.unusable[:, None], np.linspace(0, 1, design.size), y)
            low, high = np.where(self.unusable, 0.0, low), np.where(self.unusable, 1.0, high)
        self.given = y  # order and ties come from here: scaling can round distinct values together
        self.rounding = _rounding(low, high) + design.rounding
        self._ramp = y - low[:, None]
        self._ramp /= (high - low)[:, None]
        self.y = self._ramp if unit else y
        self.width = np.ones(len(y)) if unit else high - low
        self._ramp_mean = self._ramp.mean(axis=1)
        self.mean = self._ramp_mean if unit else low + self._ramp_mean * self.width

    @cached_property
    def centred(self) -> np.ndarray:
        """(instances, n): y less its mean, over its range, so that no power of it overflows."""
        return self._ramp - self._ramp_mean[:, None]

    @cached_property
    def variance(self) -> np.ndarray:
        """The second moment of `centred`."""
        return np.vecdot(self.centred, self.centred) / self.design.size

    @cached_property
    def order(self) -> np.ndarray:
        """(instances, n): the points from best to worst."""
        return _stable_order(self.given)

    @cached_property
    def ranked(self) -> np.ndarray:
        """(instances, n): the given values from best to worst."""
        return np.sort(self.given, axis=1)

    def count_below(self, percent: int, inclusive: bool) -> list[int]:
        """How many points of each instance lie below, or also at, that quantile (NumPy's default one).

        Deciding by rank keeps rounding out of it.
        """
        position = (self.design.size - 1) * percent
        if inclusive:
            return (self.ranked <= self.ranked[:, [position // 100]]).sum(axis=1).tolist()
        return (self.ranked < self.ranked[:, [-(-position // 100)]]).sum(axis=1).tolist()

    def shape_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """m3 / m2^1.5 and m4 / m2² of each instance."""
        squares, n = self.centred**2, self.design.size
        third, fourth = np.vecdot(squares, self.centred) / n, np.vecdot(squares, squares) / n
        return third / self.variance**1.5, fourth / self.variance**2


def checked_arrays(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """x as (n, D) and y as (instances, n), or a refusal."""
    points, values = _numbers(x, "x"), _numbers(y, "y")
    if points.ndim != 2 or 0 in points.shape:
        raise KodkodError(f"x has shape {points.shape}; give one row per point and one column per variable")
    if values.ndim not in (1, 2) or values.shape[-1] != len(points):
        n = len(points)
        raise KodkodError(f"y has shape {values.shape}, but x has {n} points; give ({n},) or (instances, {n})")
    if not (usable := np.abs(points) <= MAX_COORDINATE).all():
        row = np.argmin(usable.all(axis=1))
        raise KodkodError(f"x[{row}] has a coordinate that is missing or beyond {MAX_COORDINATE}; leave that point out")
    return points, np.ascontiguousarray(np.atleast_2d(values))


def checked_bounds(lower: ArrayLike | None, upper: ArrayLike | None, dimension: int) -> Bounds | None:
    """The bounds with one value per variable, None if there are none, or a refusal."""
    if lower is None and upper is None:
        return None
    if lower is None or upper is None:
        raise KodkodError("only one of lower and upper was given; give both or neither")
    low, high = _numbers(lower, "lower"), _numbers(upper, "upper")
    if not {low.shape, high.shape} <= {(), (1,), (dimension,)}:
        raise KodkodError(f"the bounds do not fit {dimension} variables; give one number, or one per variable")
    if not (np.isfinite(low).all() and np.isfinite(high).all() and (low < high).all()):
        raise KodkodError("the bounds enclose no finite box; give finite bounds with lower below upper")
    return np.broadcast_to(low, dimension), np.broadcast_to(high, dimension)


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise KodkodError(f"{name} is not an array of numbers ({error})") from None


def _nonzero(widths: np.ndarray) -> np.ndarray:
    return np.where(widths > 0, widths, 1.0)


def _rounding(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The rounding error of numbers from `low` to `high`, as a share of that range."""
    magnitude = np.maximum(np.abs(low), np.abs(high))
    return np.where(high > low, np.finfo(float).eps * magnitude / _nonzero(high - low), 0.0)


def _stable_order(rows: np.ndarray) -> np.ndarray:
    """Each row's indices by value, equal values by index."""
    order = np.argsort(rows, axis=1)  # several times faster than a stable sort, which only ties need
    tied = (np.diff(np.take_along_axis(rows, order, axis=1), axis=1) == 0).any(axis=1)
    order[tied] = np.argsort(rows[tied], axis=1, kind="stable")
    return order.astype(np.uint32)
