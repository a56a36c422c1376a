"""`selector train`: fit a selector to all the data, and keep it in the archive as arrays."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...errors import KodkodError
from ..data.features import Samples, choose_samples
from ..data.losses import settle_costs
from ..jobs import Job, Kind, run_analysis
from ..landscape.sets import FeatureSet, feature_set_named
from . import fitting, novelty, outputs
from .fitting import Selector
from .models.arrays import require
from .reading import ESTIMATED, read_performance, with_computed_features, with_features, with_sample_paid
from .settings import Settings
from .tables import from_rows, schedule_rows
from .validate import Lesson, with_samples


def train_selector(store: Store, lesson: Lesson, seed: int, name: str | None) -> Result:
    model, settings = fitting.checked(lesson.model, lesson.settings, lesson.measure)
    asked = feature_set_named(lesson.sampling.feature_set or "core-unit")
    definition = asked if asked.unit else feature_set_named(f"{asked.name}-unit")
    samples: Samples | None = None
    with store.hold():
        if fitting.uses_features(model):
            settled, samples = with_samples(store, lesson.scope, lesson.measure, lesson.sampling, featured=False)
        else:
            settled = settle_costs(store, lesson.scope, lesson.measure)
            if store.rows(f"SELECT 1 FROM samples WHERE {settled.scope.on_instances} LIMIT 1"):
                samples = choose_samples(store, settled.scope, lesson.sampling, featured=False, any_will_do=True)
        if samples and _has_features(store, samples, definition):
            samples = replace(samples, feature_set=definition.name)
    notes = settled.notes
    if definition is not asked:
        notes.append(f"Used {definition.name}, so that a function's units cannot change the answer.")
    features = {"name": definition.name, "version": definition.version} if samples else None
    options = {"settings": asdict(settings), "samples": samples and samples.parameters, "features": features}
    inputs = settled.inputs + (samples.inputs("features" if samples.feature_set else "samples") if samples else [])
    using = [model, lesson.measure]
    return run_analysis(
        store, KIND, settled.parameters | options, inputs, name=name, seed=seed, notes=notes, using=using
    )


def _has_features(store: Store, samples: Samples, definition: FeatureSet) -> bool:
    return not store.rows(
        f"""FROM samples s WHERE {samples.condition("samples")} AND NOT EXISTS (
            FROM features f JOIN feature_sets USING (feature_set)
            WHERE f.sample_id = s.sample_id AND feature_set = ? AND version = ?) LIMIT 1""",
        [definition.name, definition.version],
    )


def compute(job: Job) -> Outcome:
    p = job.parameters
    settings = Settings(**p["settings"])
    model, settings = fitting.checked(job.using.get(settings.model, settings.model), settings, job.measure)
    study = plain = read_performance(job)
    known = {}
    if samples := p["samples"] and Samples.stored(p["samples"]):
        study = with_sample_paid(job, plain, samples) if fitting.uses_features(model) else plain
        if samples.feature_set:
            study = with_features(job.store, study, samples)
        else:
            study = with_computed_features(job.store, study, samples, p["features"]["name"])
        known = novelty.fit(study.cases.features, study.cases.function)
    selector = fitting.fit((study if fitting.uses_features(model) else plain).cases, settings, job.seed or 0, job.using)
    performance = plain.cases.performance
    summary = {
        "model": selector.model.name,
        "algorithms": len(selector.arrays["algorithms"]),
        "problems": len(performance.loss),
        "samples": len(study.cases.problem) if samples else 0,
        "feature_set": p["features"]["name"] if samples else None,
        "target": p["target"] if performance.is_ert else None,
    }
    arrays = selector.arrays | known | {"dimensions": np.unique(performance.dimension)}
    tables = {outputs.SELECTOR_MODEL: from_rows([summary]), outputs.SELECTOR_ARRAYS: _packed(arrays)}
    if steps := schedule_rows(selector, performance.algorithms):
        tables[outputs.SELECTOR_SCHEDULES] = from_rows(steps)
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


def load(stored: Result, using: Mapping[str, Any]) -> Trained:
    """Read a selector back. The archive may be a stranger's, so nothing is used before it is checked."""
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


KIND = Kind("selector", compute, (outputs.SELECTOR_MODEL, outputs.SELECTOR_ARRAYS, outputs.SELECTOR_SCHEDULES))
