"""`selector train`: fit a selector to all the data, and keep it in the archive as arrays."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ..data.features import Samples, Sampling, choose_samples
from ..data.losses import Settled, settle_costs
from ..data.measures import Measure
from ..jobs import Job, Kind, run_analysis
from ..landscape.sets import FEATURE_SETS, FeatureSet
from . import fitting, novelty, outputs
from .cases import Cases
from .fitting import Selector
from .models.arrays import Arrays
from .reading import ESTIMATED, Study, read_performance, with_computed_features, with_features, with_sample_paid
from .settings import Settings
from .tables import from_rows, schedule_rows
from .validate import Lesson, resolved, with_samples


def train_selector(store: Store, lesson: Lesson, seed: int, name: str | None) -> Result:
    with store.hold():
        lesson, model, settings = resolved(store, lesson)
        asked = lesson.sampling.feature_set
        definition = _recomputed(store, asked) if asked or store.rows("FROM samples LIMIT 1") else None
        sampling = replace(lesson.sampling, feature_set=definition.name if definition else asked)
        samples: Samples | None = None
        if fitting.uses_features(model) or (asked and not definition):
            settled, samples = samples_to_learn(store, lesson.scope, lesson.measure, sampling, bool(definition))
        else:
            settled = settle_costs(store, lesson.scope, lesson.measure)
            if definition and store.rows(f"SELECT 1 FROM samples WHERE {settled.scope.on_instances} LIMIT 1"):
                samples = choose_samples(store, settled.scope, sampling, featured=False, any_will_do=True)
                samples = _with_stored_features(store, samples, definition)
        features = samples and _described(store, samples, definition)
    notes = settled.notes
    if asked and definition and definition.name != asked.lower():
        notes.append(f"Used {definition.name}, so that a function's units cannot change the answer.")
    options = {"settings": asdict(settings), "samples": samples and samples.parameters, "features": features}
    inputs = settled.inputs + (samples.inputs("features" if samples.feature_set else "samples") if samples else [])
    using = [model, lesson.measure]
    return run_analysis(
        store, KIND, settled.parameters | options, inputs, name=name, seed=seed, notes=notes, using=using
    )


def _recomputed(store: Store, name: str | None) -> FeatureSet | None:
    """The unit-free form of one of kodkod's sets, by default core; None for an imported set or the user's own."""
    name = (name or "core").lower()
    if name not in FEATURE_SETS or store.rows(
        "FROM feature_sets WHERE feature_set = ? AND origin = 'imported'", [name]
    ):
        return None
    return FEATURE_SETS[name if FEATURE_SETS[name].unit else f"{name}-unit"]


def _described(store: Store, samples: Samples, definition: FeatureSet | None) -> dict[str, Any]:
    if definition:
        return {"name": definition.name, "version": definition.version}
    names = store.values(f"SELECT DISTINCT feature FROM features WHERE {samples.condition()} ORDER BY 1")
    return {"name": samples.feature_set, "names": names}


def samples_to_learn(
    store: Store, scope: Scope, measure: Measure, sampling: Sampling, is_recomputed: bool
) -> tuple[Settled, Samples]:
    """The samples have no `feature_set` if its values are not all stored, and must be computed."""
    settled, samples = with_samples(store, scope, measure, sampling, featured=not is_recomputed)
    if is_recomputed:
        samples = _with_stored_features(store, samples, FEATURE_SETS[str(sampling.feature_set)])
    return settled, samples


def study_of_samples(job: Job, study: Study, samples: Samples, feature_set: str) -> Study:
    if samples.feature_set:
        return with_features(job.store, study, samples)
    return with_computed_features(job.store, study, samples, feature_set)


def _with_stored_features(store: Store, samples: Samples, definition: FeatureSet) -> Samples:
    lacking = store.rows(
        f"""FROM samples s WHERE {samples.condition("samples")} AND NOT EXISTS (
            FROM features f JOIN feature_sets USING (feature_set)
            WHERE f.sample_id = s.sample_id AND feature_set = ? AND version = ?) LIMIT 1""",
        [definition.name, definition.version],
    )
    return samples if lacking else replace(samples, feature_set=definition.name)


def compute(job: Job) -> Outcome:
    p = job.parameters
    settings = Settings(**p["settings"])
    model, settings = fitting.checked(job.using.get(settings.model, settings.model), settings, job.measure)
    study = plain = read_performance(job)
    known = {}
    if samples := p["samples"] and Samples.stored(p["samples"]):
        study = with_sample_paid(job, plain, samples) if fitting.uses_features(model) else plain
        study = study_of_samples(job, study, samples, p["features"]["name"])
        known = novelty.fit(study.cases.features, study.cases.function)
    cases = (study if fitting.uses_features(model) else plain).cases
    selector = fitting.fit(cases, settings, job.seed or 0, job.using)
    performance = plain.cases.performance
    summary = {
        "model": selector.model.name,
        "algorithms": len(selector.arrays["algorithms"]),
        "problems": len(performance.loss),
        "samples": len(study.cases.problem) if samples else 0,
        "feature_set": p["features"]["name"] if samples else None,
        "target": p["target"] if performance.is_ert else None,
        "aim": performance.measure.title,
    }
    arrays = selector.arrays | known | _expected(selector, cases) | {"dimensions": np.unique(performance.dimension)}
    tables = {outputs.SELECTOR_MODEL: from_rows([summary]), outputs.SELECTOR_ARRAYS: _packed(arrays)}
    if steps := schedule_rows(selector, performance.algorithms):
        tables[outputs.SELECTOR_SCHEDULES] = from_rows(steps)
    return Outcome(tables, [ESTIMATED] if steps and performance.estimated else [])


def _expected(selector: Selector, cases: Cases) -> Arrays:
    """By dimension, the share of the cases that each answer solves, and its mean cost on those."""
    rows = np.arange(len(cases.problem))[:, None]
    options = np.arange(len(selector.arrays["algorithms"]))[None]
    if selector.makes_schedules:
        options = selector.choose(cases.features, cases.dimension)[:, None]
    costs = cases.costs(selector.losses(cases, rows, options)[1])
    parts = [np.ma.masked_invalid(costs[cases.dimension == size]) for size in np.unique(cases.dimension)]
    return {
        "expected": np.array([part.mean(axis=0).filled(np.inf) for part in parts]),
        "solved": np.array([part.count(axis=0) / len(part) for part in parts]),
    }


def _packed(arrays: dict[str, np.ndarray]) -> pa.Table:
    offsets = np.cumsum([0, *(array.size for array in arrays.values())], dtype=np.int32)
    numbers = pa.ListArray.from_arrays(offsets, np.concatenate([a.ravel() for a in arrays.values()], dtype=float))
    return pa.table({"name": list(arrays), "shape": [list(a.shape) for a in arrays.values()], "numbers": numbers})


KIND = Kind("selector", compute, (outputs.SELECTOR_MODEL, outputs.SELECTOR_ARRAYS, outputs.SELECTOR_SCHEDULES))
