"""`selector train`: fit a selector to all the data, and keep it in the archive as arrays."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Names, Numbers
from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...errors import KodkodError
from ...schema import sql
from ..jobs import Job, run_analysis
from ..landscape.sets import FEATURE_SETS, feature_set_named
from . import fitting, novelty
from .fitting import Selector
from .models.arrays import require
from .reading import ESTIMATED, read_performance, with_computed_features, with_features
from .scope import Samples, Scope, resolve_samples, resolve_scope, sample_condition, sample_inputs
from .settings import DEFAULT_MODEL, Settings
from .tables import from_rows, schedule_rows


def train_selector(
    store: Store,
    model: str = DEFAULT_MODEL,
    *,
    feature_set: str = "core-unit",
    size: str | int | None = None,
    design: str | None = None,
    target: float | None = None,
    algorithms: Names = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    seed: int = 0,
    name: str | None = None,
    **settings: Any,
) -> Result:
    """Train a selector for `recommend`. `settings` are those of `validate_selector`.

    Features are always the unit-free form of `feature_set`, computed from the stored samples if need be, so that
    rescaling a function or its bounds cannot change an answer. A schedule needs no samples, but uses any it finds
    to tell when a function is unfamiliar.
    """
    chosen = fitting.checked(Settings(model, **settings))
    definition = feature_set_named(feature_set.lower())
    definition = definition if definition.unit else feature_set_named(f"{definition.name}-unit")
    scope = resolve_scope(store, target, algorithms, suite, functions, dimensions)
    if definition.name != feature_set.lower():
        scope.notes.append(f"Used {definition.name}, so that a function's units cannot change the answer.")
    samples = _training_samples(store, scope, fitting.uses_features(model), definition.name, size, design, instances)
    features = {"name": definition.name, "version": definition.version} if samples else None
    parameters = scope.parameters | {"settings": asdict(chosen), "samples": samples, "features": features}
    inputs = scope.inputs + (
        sample_inputs(samples, "features" if samples["feature_set"] else "samples") if samples else []
    )
    return run_analysis(store, "selector", parameters, inputs, name=name, seed=seed, notes=scope.notes)


def _training_samples(
    store: Store,
    scope: Scope,
    needed: bool,
    feature_set: str,
    size: str | int | None,
    design: str | None,
    instances: Numbers,
) -> Samples | None:
    with store.hold():
        if not store.rows(f"SELECT 1 FROM samples WHERE {sql.one_of('problem', scope.problems)} LIMIT 1"):
            if needed:
                raise KodkodError(f"{store.path} has no samples of these problems; draw some with `kodkod sample`")
            return None
        samples = resolve_samples(store, scope, None, size, design, instances, any_will_do=not needed)
        lacking = store.rows(
            f"""FROM samples s WHERE {sample_condition(samples, "samples")} AND NOT EXISTS (
                FROM features f JOIN feature_sets USING (feature_set)
                WHERE f.sample_id = s.sample_id AND feature_set = ? AND version = ?) LIMIT 1""",
            [feature_set, FEATURE_SETS[feature_set].version],
        )
    if needed:
        scope.keep(set(samples["problems"]), "which have no such samples")
    return samples | {"feature_set": None if lacking else feature_set}


def compute(job: Job) -> Outcome:
    p = job.parameters
    settings = fitting.checked(Settings(**p["settings"]))
    study = plain = read_performance(job.store, p)
    known = {}
    if samples := p["samples"]:
        if samples["feature_set"]:
            study = with_features(job.store, plain, samples)
        else:
            study = with_computed_features(job.store, plain, samples, p["features"]["name"])
        known = novelty.fit(study.cases.features, study.cases.function)
    selector = fitting.fit((study if fitting.uses_features(settings.model) else plain).cases, settings, job.seed or 0)
    performance = plain.cases.performance
    summary = {
        "model": selector.model,
        "algorithms": len(selector.arrays["algorithms"]),
        "problems": len(performance.ert),
        "samples": len(study.cases.problem) if samples else 0,
        "feature_set": p["features"]["name"] if samples else None,
        "target": p["target"],
    }
    arrays = selector.arrays | known | {"dimensions": np.unique(performance.dimension)}
    tables = {"selector_model": from_rows([summary]), "selector_arrays": _packed(arrays)}
    if steps := schedule_rows(selector, performance.algorithms):
        tables["selector_schedules"] = from_rows(steps)
    return Outcome(tables, [ESTIMATED] if steps and study.estimated else [])


def _packed(arrays: dict[str, np.ndarray]) -> pa.Table:
    offsets = np.cumsum([0, *(array.size for array in arrays.values())], dtype=np.int32)
    numbers = pa.ListArray.from_arrays(offsets, np.concatenate([a.ravel() for a in arrays.values()], dtype=float))
    return pa.table({"name": list(arrays), "shape": [list(a.shape) for a in arrays.values()], "numbers": numbers})


@dataclass(frozen=True)
class Trained:
    """A stored selector, checked. `sizes` gives the training samples' size by dimension; it is empty without any."""

    selector: Selector
    algorithms: tuple[str, ...]
    feature_set: str | None
    sizes: dict[int, int]
    design: str | None

    def sample_size(self, dimension: int) -> int:
        """The size that matches training: as many points per dimension as at the nearest trained dimension."""
        nearest = min(self.sizes, key=lambda known: abs(np.log(known / dimension)))
        return round(self.sizes[nearest] * dimension / nearest)


def load(stored: Result) -> Trained:
    """Read a selector back. The archive may be a stranger's, so nothing is used before it is checked."""
    try:
        return _load(stored)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise KodkodError(
            f"the selector {stored.analysis.label} is damaged; run `kodkod selector train` again"
        ) from error


def _load(stored: Result) -> Trained:
    p = stored.analysis.parameters
    with stored.store.hold():
        model, table = stored["selector_model"]["model"][0].as_py(), stored["selector_arrays"]
    arrays = {
        name.as_py(): np.array(numbers.values.to_numpy(zero_copy_only=False)).reshape(shape.as_py())
        for name, shape, numbers in zip(*table.columns, strict=True)
    }
    require(not any(np.isnan(array).any() for array in arrays.values()), "numbers")
    dimensions = arrays["dimensions"]
    require(
        dimensions.ndim == 1 and len(dimensions) > 0 and ((dimensions >= 1) & (dimensions < 2**31)).all(), "dimensions"
    )
    name, sizes, design, count = None, {}, None, 0
    if p["features"]:
        definition = feature_set_named(p["features"]["name"])
        if definition.version != p["features"]["version"]:
            raise KodkodError(
                f"{stored.analysis.label} was trained on other definitions of {definition.name}; train it again"
            )
        name, design, count = definition.name, p["samples"]["design"], len(definition.names)
        sizes = {int(dimension): int(size) for dimension, _, size in p["samples"]["sizes"]}
        require(min(*sizes, *sizes.values()) >= 1, "sample sizes")
        novelty.check(arrays, count)
    Selector(model, arrays).check(len(p["algorithms"]), count)
    whole = {key: arrays[key].astype(int) for key in ("algorithms", "dimensions")}
    return Trained(Selector(model, arrays | whole), tuple(map(str, p["algorithms"])), name, sizes, design)
