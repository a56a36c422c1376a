"""The feature sets, and their computation on plain arrays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from ...errors import KodkodError
from .sample import Design, Sample, checked_arrays, checked_bounds
from .sheet import FeatureGroup, Group, Reason, Sheet

MAX_DIMENSION = 1000
MAX_POINTS = 1_000_000
MAX_POINTS_WITH_DISTANCES = 200_000  # every pair of points is visited
_BATCH_VALUES = 2**20  # instances are taken this many values at a time, which bounds the memory
_FLACCO = ("disp", "ela_distr", "ela_level", "ela_meta", "ic", "nbc", "pca")
_GROUPS = ("core", *_FLACCO)


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Groups of landscape features under one name.

    Args:
        name: What its values are stored under.
        members: Your own groups, and kodkod's by name, such as "nbc".
        version: Of the definitions. Raise it whenever a value changes, and old values never mix with new ones.
        scaling: "none", or "unit" to put x in the unit box and y in [0, 1] first.
    """

    name: str
    members: Sequence[str | FeatureGroup]
    version: int = 1
    scaling: Literal["none", "unit"] = "none"

    def __post_init__(self) -> None:
        if unknown := [member for member in self.members if isinstance(member, str) and member not in _GROUPS]:
            raise KodkodError(f"kodkod has no feature group {unknown[0]}; choose from {', '.join(_GROUPS)}")

    @cached_property
    def groups(self) -> list[Group]:
        """The groups, in the order of `names`. kodkod's own are imported on first use."""
        return [
            import_module(f".{member}", __package__).GROUP
            if isinstance(member, str)
            else Group(tuple(member.names), member.fill, uses_distances=getattr(member, "uses_distances", False))
            for member in self.members
        ]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the features."""
        return tuple(name for group in self.groups for name in group.names)

    @property
    def unit(self) -> bool:
        """Whether the values are free of the units of x and y."""
        return self.scaling == "unit"

    @property
    def uses_distances(self) -> bool:
        """Whether some feature rests on distances between points, which duplicates distort."""
        return any(group.uses_distances for group in self.groups)

    def check_size(self, points: int, dimension: int) -> None:
        """Refuse a sample past the stated limits."""
        limit = MAX_POINTS_WITH_DISTANCES if self.uses_distances else MAX_POINTS
        if points > limit or dimension > MAX_DIMENSION:
            raise KodkodError(
                f"the sample has {points:,} points of {dimension:,} variables, and the {self.name} features "
                f"take at most {limit:,} of {MAX_DIMENSION:,}; use a smaller sample"
            )


FEATURE_SETS = {
    definition.name: definition
    for definition in (
        FeatureSet("core", ["core"]),
        FeatureSet("core-unit", ["core"], scaling="unit"),
        FeatureSet("flacco", _FLACCO),
        FeatureSet("flacco-unit", _FLACCO, scaling="unit"),
    )
}


class Features(NamedTuple):
    """Feature values, (features,) or (instances, features), following the shape of y."""

    names: tuple[str, ...]
    values: np.ndarray  # NaN where undefined
    reasons: np.ndarray  # of the same shape: text where undefined, else None


def feature_set_named(name: str | FeatureSet) -> FeatureSet:
    """The set of that name, in any letter case, or a refusal that lists the sets. The user's own passes through."""
    if isinstance(name, FeatureSet):
        if FEATURE_SETS.get(name.name.lower(), name) is not name:
            raise KodkodError(f"{name.name} is one of kodkod's feature sets; give yours another name")
        return name
    if name.lower() not in FEATURE_SETS:
        raise KodkodError(f"kodkod computes no feature set {name!r}; choose from {', '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name.lower()]


def compute_features(
    x: ArrayLike,
    y: ArrayLike,
    feature_set: str | FeatureSet = "core",
    *,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    groups: Sequence[str] | None = None,
) -> Features:
    """The landscape features of a sample.

    Args:
        x: The points, (n, D).
        y: Their values, to be minimised: (n,), or (instances, n) for instances that share the points and the work.
        feature_set: core, flacco, their unit-free forms core-unit and flacco-unit, or your own `FeatureSet`.
        lower: The lower bounds of the box that the unit-free sets map onto the unit box; by default the points' own.
        upper: Its upper bounds.
        groups: Only these groups of the set, such as ["ic", "nbc"].

    >>> x = np.random.default_rng(1).uniform(-5, 5, (200, 2))
    >>> features = compute_features(x, x[:, 0] ** 2 + 4 * x[:, 1] ** 2)
    >>> round(float(features.values[features.names.index("core.condition")]), 6)
    0.25
    """
    definition = _with_groups(feature_set_named(feature_set), groups)
    points, values = checked_arrays(x, y)
    definition.check_size(*points.shape)
    bounds = checked_bounds(lower, upper, points.shape[1])
    shape = (len(values), len(definition.names))
    result = Features(definition.names, np.empty(shape), np.empty(shape, object))
    with numerics():
        design = Design(points, definition.unit, bounds)
        for batch in instance_slices(values):
            sheet = filled_sheet(definition, Sample(design, values[batch], definition.unit))
            result.values[batch], result.reasons[batch] = sheet.values(), sheet.reasons()
    return Features(result.names, result.values[0], result.reasons[0]) if np.ndim(y) == 1 else result


@contextmanager
def numerics() -> Iterator[None]:
    """No warnings, as undefined values get reasons; one thread, as more would change the last digits."""
    with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # it brings a BLAS of its own
    return ThreadpoolController()


def instances_at_once(points: int) -> int:
    """How many instances of a design of that size are worked on together."""
    return max(_BATCH_VALUES // max(points, 1), 1)


def instance_slices(y: np.ndarray) -> Iterator[slice]:
    """Slices of the instances of `y` that are small enough to work on at once."""
    step = instances_at_once(y.shape[1])
    return (slice(start, start + step) for start in range(0, len(y), step))


def filled_sheet(definition: FeatureSet, sample: Sample) -> Sheet:
    """Every feature of the set, for every instance of the sample."""
    sheet = Sheet(definition.names, sample.instances)
    for group in definition.groups:
        of_y = [name for name in group.names if name not in group.design_only]
        sheet.undefined(of_y, Reason.NON_FINITE, sample.non_finite)
        sheet.undefined(of_y, Reason.TOO_FEW_POINTS, sample.design.size < 4)
        sheet.undefined(of_y, Reason.CONSTANT_Y, sample.constant)
        sheet.undefined(of_y, Reason.OVERFLOW, sample.unusable)
        if group.design_only or sample.design.size >= 4:
            group.fill(sample, sheet)
    return sheet


def _with_groups(definition: FeatureSet, groups: Sequence[str] | None) -> FeatureSet:
    if groups is None:
        return definition
    if not groups or not all(name in definition.members for name in groups):
        known = ", ".join(map(str, definition.members))
        raise KodkodError(f"{groups!r} is not a list of groups of {definition.name}; choose from {known}")
    return replace(definition, members=[member for member in definition.members if member in groups])
