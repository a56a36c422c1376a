"""Feature values as they are filled in, each either a number or the reason why there is none."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from .sample import Sample


class Reason(Enum):
    """Why a feature has no value."""

    NON_FINITE = "y has missing or infinite values"
    CONSTANT_Y = "y is constant"
    CONSTANT_X = "a variable is constant"
    TOO_FEW_POINTS = "too few points"
    TOO_MANY_TERMS = "the model has too many terms"
    DUPLICATES = "the sample has duplicate points"
    COLLINEAR = "the points do not determine the model"
    ZERO_COEFFICIENT = "a coefficient is zero, up to rounding"
    NO_CURVATURE = "the squared terms are zero, up to rounding"
    ZERO_ENTROPY = "the entropy of y is zero"
    TIES = "too many values of y are equal"
    NO_BANDWIDTH = "the Sheather-Jones bandwidth does not exist"
    NO_ERRORS = "the classifier in the denominator makes no errors"
    NO_EPSILON = "no positive epsilon meets the condition"
    EQUAL_DISTANCES = "the distances or in-degrees do not vary"
    OVERFLOW = "the value is beyond the range of floating point"


_TEXTS = np.array([None, *(reason.value for reason in Reason)], dtype=object)
_CODES = {reason: code for code, reason in enumerate(Reason, start=1)}


class Sheet:
    """A table of instances by features. The first reason given for a cell stands, whatever its value."""

    def __init__(self, names: Sequence[str], instances: int) -> None:
        self._index = {name: index for index, name in enumerate(names)}
        self._values = np.full((len(names), instances), np.nan)
        self._codes = np.zeros((len(names), instances), np.uint8)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self._values[self._index[name]] = values

    def put(self, instance: int, cells: Mapping[str, float | Reason]) -> None:
        """Enter values or reasons of one instance, by feature name."""
        for name, cell in cells.items():
            at = self._index[name], instance
            if not isinstance(cell, Reason):
                self._values[at] = cell
            elif not self._codes[at]:
                self._codes[at] = _CODES[cell]

    def undefined(self, names: Sequence[str], reason: Reason | None, where: ArrayLike = True) -> None:
        """Give `reason`, if there is one, for the features `names` of the instances `where`."""
        if reason is not None and np.any(where):
            for name in names:
                codes = self._codes[self._index[name]]
                codes[np.logical_and(where, codes == 0)] = _CODES[reason]

    def values(self) -> np.ndarray:
        """(instances, features), NaN where undefined."""
        return np.where((self._codes == 0) & np.isfinite(self._values), self._values, np.nan).T

    def reasons(self) -> np.ndarray:
        """(instances, features) of text, None where defined."""
        overflowed = (self._codes == 0) & ~np.isfinite(self._values)
        return _TEXTS[np.where(overflowed, _CODES[Reason.OVERFLOW], self._codes).T]


class FeatureGroup(Protocol):
    """Features that are computed together. One that rests on distances between points also has `uses_distances`."""

    @property
    def names(self) -> Sequence[str]: ...

    def fill(self, sample: "Sample", sheet: Sheet, /) -> None:
        """Set each `sheet[name]`, by instance, from `sample.y` (instances, n) and `sample.design.columns` (D, n)."""


class Group(NamedTuple):
    """A feature group with all its options."""

    names: tuple[str, ...]
    fill: Callable[["Sample", Sheet], None]
    design_only: tuple[str, ...] = ()  # these have a value even where y is unusable
    uses_distances: bool = False
