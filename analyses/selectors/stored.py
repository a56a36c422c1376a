"""Reading a trained selector back. The archive may be a stranger's, so nothing is used before it is checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...archive.results import Result, find_analyses, result
from ...archive.store import Store
from ...errors import KodkodError
from ..data.fixed_budget import Anytime, Error
from ..data.measures import Measure
from ..data.options import own_object, stored_measure
from ..landscape.sets import feature_set_named
from . import fitting, novelty
from .fitting import Selector
from .models.arrays import require


@dataclass(frozen=True)
class Trained:
    """A stored selector. `sizes` gives the training samples' size by dimension, where that is known.

    Its features are `is_recomputed` if they are kodkod's own, and else imported or the user's.
    """

    selector: Selector
    algorithms: tuple[str, ...]
    measure: Measure
    feature_set: str | None = None
    feature_names: tuple[str, ...] = ()
    is_recomputed: bool = False
    sizes: dict[int, int] | None = None
    design: str | None = None

    @property
    def members(self) -> list[str]:
        """The algorithms that it may answer with."""
        return [self.algorithms[column] for column in self.selector.arrays["algorithms"]]

    @property
    def needed(self) -> list[str]:
        """Those of them that some answer really runs."""
        selector = self.selector
        if not selector.makes_schedules:
            return self.members
        plans = (selector.plan(option, size) for option, size in enumerate(selector.arrays["dimensions"]))
        return list(dict.fromkeys(self.algorithms[step.algorithm] for plan in plans for step in plan))

    def budget(self, dimension: int) -> int | None:
        """The evaluations that it was trained for, if it was for any."""
        if isinstance(self.measure, Error | Anytime) and self.measure.budget:
            return self.measure.budget.at(dimension)
        selector = self.selector
        return round(selector.plan(selector.option_in(dimension), dimension)[-1].until) if selector.is_relay else None

    def sample_size(self, dimension: int) -> int | None:
        """The size that matches training: as many points per dimension as at the nearest trained dimension."""
        if not self.sizes:
            return None
        nearest = min(self.sizes, key=lambda known: abs(np.log(known / dimension)))
        return round(self.sizes[nearest] * dimension / nearest)


def find_selector(store: Store, name: str | None) -> Result:
    if not find_analyses(store, kind="selector"):
        raise KodkodError(f"{store} has no trained selector; make one with `kodkod selector train`")
    return result(store, name, kind="selector")


def load(stored: Result, using: Mapping[str, Any]) -> Trained:
    try:
        return _load(stored, using)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise KodkodError(
            f"the selector {stored.analysis.label} is damaged; run `kodkod selector train` again"
        ) from error


def _load(stored: Result, using: Mapping[str, Any]) -> Trained:
    p = stored.analysis.parameters
    with stored.store.hold():
        model, table = fitting.model_named(stored.table["model"][0].as_py(), using), stored["selector_arrays"]
    arrays = {
        name.as_py(): np.array(numbers.values.to_numpy(zero_copy_only=False)).reshape(shape.as_py())
        for name, shape, numbers in zip(*table.columns, strict=True)
    }
    require(not any(np.isnan(array).any() for array in arrays.values()), "numbers")
    dimensions = arrays["dimensions"]
    require(
        dimensions.ndim == 1 and len(dimensions) > 0 and ((dimensions >= 1) & (dimensions < 2**31)).all(), "dimensions"
    )
    features = _features(stored) if p["features"] else {}
    count = len(features.get("feature_names", ()))
    if features:
        novelty.check(arrays, count)
    selector = Selector(model, arrays)
    selector.check(len(p["algorithms"]), count)
    shape = len(dimensions), 1 if selector.makes_schedules else len(arrays["algorithms"])
    require(all(arrays[key].shape == shape for key in ("expected", "solved") if "expected" in arrays), "costs")
    whole = {key: arrays[key].astype(int) for key in ("algorithms", "dimensions")}
    measure = stored_measure(p, using) if p.get("measure") in using or not _is_own(p) else _Named(str(p["measure"]))
    return Trained(Selector(model, arrays | whole), tuple(map(str, p["algorithms"])), measure, **features)


def _is_own(parameters: Mapping[str, Any]) -> bool:
    return parameters.get("measure", "ert") not in ("ert", "error", "anytime") and not parameters.get("is_score")


@dataclass(frozen=True)
class _Named(Measure):
    """A user's measure of which only the name is at hand. A selector answers without it."""

    name: str

    def losses(self, runs: str) -> str:
        return str(own_object({}, self.name, "measure"))


def _features(stored: Result) -> dict[str, Any]:
    described, samples = (stored.analysis.parameters[key] for key in ("features", "samples"))
    name, names = str(described["name"]), described.get("names")
    if names is None:
        definition = feature_set_named(name)
        if definition.version != described["version"]:
            raise KodkodError(f"{stored.analysis.label} was trained on other definitions of {name}; train it again")
    sizes = {int(dimension): int(size) for dimension, _, size in samples["sizes"] if size is not None}
    require(all(number >= 1 for number in (*sizes, *sizes.values())), "sample sizes")
    return {
        "feature_set": name,
        "feature_names": tuple(sorted(definition.names) if names is None else map(str, names)),
        "is_recomputed": names is None,
        "sizes": sizes,
        "design": samples["design"],
    }
