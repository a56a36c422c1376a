"""`selector validate --selector`: how a stored selector does on problems that it was not trained on."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...archive.inputs import reads
from ...archive.results import Outcome, Result, result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ..data.features import Samples, Sampling
from ..data.losses import settle_costs
from ..jobs import Job, Kind, by_name, run_analysis
from . import outputs
from .folds import Fold, Validation
from .reading import function_key, read_performance, with_sample_paid
from .scoring import Scorer
from .settings import Settings, costs_in_words
from .stored import find_selector, load
from .train import samples_to_learn, study_of_samples
from .validate import judged


def score_selector(
    store: Store,
    selector: str,
    scope: Scope,
    sampling: Sampling,
    penalty: float | None,
    using: list[Any],
    name: str | None,
) -> Result:
    with store.hold():
        stored = find_selector(store, selector)
        trained, taught = load(stored, by_name(using)), stored.analysis.parameters
        scope, samples = replace(scope, algorithms=trained.algorithms), None
        if trained.selector.uses_features:
            sampling = replace(sampling, feature_set=trained.feature_set)
            settled, samples = samples_to_learn(store, scope, trained.measure, sampling, trained.is_recomputed)
        else:
            settled = settle_costs(store, scope, trained.measure)
    if not (taught.get("instances") and scope.instances and set(scope.instances).isdisjoint(taught["instances"])):
        unseen = [unit.problem not in taught["problems"] for unit in settled.losses.units]
        if not any(unseen):
            raise KodkodError(
                f"{stored.analysis.label} was trained on all these problems; run its algorithms on others, or leave "
                "out --selector to cross-validate"
            )
        settled = settled.keep(unseen, "on which the selector was trained")
    samples = samples and replace(samples, problems=list(settled.scope.problems or ()))
    options = {"selector": stored.analysis.analysis_id, "penalty": penalty, "samples": samples and samples.parameters}
    inputs = [*settled.inputs, reads("analyses", analysis_id=[stored.analysis.analysis_id])]
    inputs += samples.inputs("features" if samples.feature_set else "samples") if samples else []
    return run_analysis(store, KIND, settled.parameters | options, inputs, name=name, notes=settled.notes, using=using)


def compute(job: Job) -> Outcome:
    p = job.parameters
    stored = result(job.store, p["selector"], kind="selector")
    trained, study = load(stored, job.using), read_performance(job)
    if p["samples"]:
        samples = Samples.stored(p["samples"])
        study = study_of_samples(job, with_sample_paid(job, study, samples), samples, str(trained.feature_set))
        study = study.with_feature_names(trained.feature_names)
    cases, selector = study.cases, trained.selector
    if selector.is_relay and cases.performance.courses is None:
        raise KodkodError("these runs did not record their errors on the way, which a relay is costed by")
    fold = Fold(1, 1, np.arange(len(cases.problem)), selector, selector.choose(cases.features, cases.dimension))
    penalty = Settings(penalty=p["penalty"]).penalty_for(cases.performance)
    taught = job.store.arrow(
        "FROM problems WHERE list_contains(?, problem)", [stored.analysis.parameters["problems"]]
    ).to_pylist()
    known = set(map(function_key, taught)) & set(map(function_key, study.problems.to_pylist()))
    notes = [
        f"The selector is a stored {selector.model.name}, on {len(study.problems)} problems. "
        f"{costs_in_words(trained.measure, penalty)}",
    ]
    if known:
        notes.append(f"It has seen {len(known)} of these functions, in other dimensions or instances.")
    return judged(study, Validation(cases, [fold], Scorer.of(cases, penalty)), notes, 0)


KIND = Kind("assessment", compute, outputs.OF_VALIDATION)
