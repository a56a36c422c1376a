"""`selector bootstrap`: how much a selector's results owe to the luck of the sample."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Names, Numbers
from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...errors import KodkodError
from ...workers import Workers
from ..jobs import Job, run_analysis
from ..landscape.sets import FEATURE_SETS
from . import fitting
from .folds import Validation
from .models.arrays import Arrays
from .reading import Study, sample_batches
from .resampled import Resampled, batch_size, check_resamples, resample, scored, summarised
from .scope import resolve_scope, sample_inputs
from .settings import Settings
from .tables import choices, fold_keys, from_columns, from_rows, validation_tables
from .validate import featured_samples, remarks, validated


def bootstrap_selector(
    store: Store,
    model: str = "pairwise-forest",
    *,
    resamples: int = 2000,
    split: str = "problem",
    repeats: int = 1,
    folds: int | None = None,
    feature_set: str | None = None,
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
    jobs: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Result:
    """Validate as `validate_selector` does, then choose again on each of `resamples` resamples of every sample.

    Gives the 95% interval and the bias of each measure and each feature, and how often each choice survives. The
    default model is the paper's, as a schedule uses no sample and so cannot vary with it.
    """
    chosen = fitting.checked(Settings(model, **settings))
    scope = resolve_scope(store, target, algorithms, suite, functions, dimensions)
    samples = featured_samples(store, scope, feature_set, size, design, instances)
    require_computed(store, samples["feature_set"])
    cases = len(samples["problems"]) * len(samples["instances"]) * len(samples["repeats"])
    check_resamples(resamples, cases * repeats)
    protocol = {"split": split, "repeats": repeats, "folds": folds, "resamples": resamples}
    parameters = scope.parameters | protocol | {"settings": asdict(chosen), "samples": samples}
    inputs = scope.inputs + sample_inputs(samples, "features") + sample_inputs(samples, "samples")
    workers = Workers(jobs, scheduler)
    return run_analysis(
        store, "bootstrap", parameters, inputs, name=name, seed=seed, workers=workers, notes=scope.notes
    )


def require_computed(store: Store, feature_set: str) -> None:
    """Refuse a stored set that this release would not compute in the same way."""
    query = "SELECT version FROM feature_sets WHERE feature_set = ? AND origin = 'computed'"
    if feature_set not in FEATURE_SETS or store.values(query, [feature_set]) != [FEATURE_SETS[feature_set].version]:
        raise KodkodError(
            f"the set {feature_set} was imported or has older definitions, so it cannot be recomputed on resamples; "
            "choose a --set that `kodkod features` computes"
        )


def compute(job: Job) -> Outcome:
    p = job.parameters
    study, validation = validated(job, keep_models=True)
    found = resample_study(job, study, [validation], p["samples"]["feature_set"], "resamples")
    tables = validation_tables(study, validation)
    grid = validation.scorer.grid(*validation.methods.values())
    measures, curves = scored(validation, found.options[0], grid)
    bands = np.full((2, len(tables["selector_curves"])), np.nan)
    bands[:, : len(grid)] = summarised(curves)[1:]
    for name, band in zip(("low", "high"), bands, strict=True):
        tables["selector_curves"] = tables["selector_curves"].append_column(name, pa.array(band, from_pandas=True))
    stability = _stability(study, validation, found.options[0])
    survival = stability["survival"].to_numpy()
    note = (
        f"Over {p['resamples']:,} resamples a choice survives {survival.mean():.1%} of the time; "
        f"{np.mean(survival >= 0.95):.1%} of the choices survive at least 95% of them."
    )
    tables = {
        "selector_bootstrap": from_rows(interval_rows(validation, measures)),
        "selector_stability": stability,
        "selector_feature_intervals": _feature_intervals(study, found.features),
        **tables,
    }
    return Outcome(tables, [*remarks(study, validation, p), note])


def resample_study(
    job: Job, study: Study, validations: Sequence[Validation], feature_set: str, stage: str
) -> Resampled:
    """Stream the study's stored samples through the bootstrap."""
    resamples = job.parameters["resamples"]
    check_resamples(resamples, sum(len(fold.held) for validation in validations for fold in validation.folds))
    members, batches = sample_batches(job.store, study, batch_size(resamples, len(study.cases.feature_names)))
    return resample(validations, batches, members, feature_set, resamples, job.seed or 0, job.map, stage)


def interval_rows(validation: Validation, measures: Arrays) -> Iterator[dict[str, Any]]:
    """Each measure of the selector, with its bias and interval over the resamples."""
    for name, value in validation.scorer.compare(validation.methods)["selector"].items():
        if name not in ("low", "high"):
            mean, low, high = summarised(measures[name])
            yield {"measure": name, "value": value, "bias": round(mean - value, 12), "low": low, "high": high}


def _stability(study: Study, validation: Validation, options: list[np.ndarray]) -> pa.Table:
    survival, rivals, rival_rates = [], [], []
    for fold, chosen in zip(validation.folds, options, strict=True):
        count = max(chosen.max(), fold.option.max()) + 1
        shares = np.array([np.bincount(column, minlength=count) for column in chosen.T]) / len(chosen)
        own = np.arange(len(shares)), fold.option
        survival.append(shares[own])
        shares[own] = 0
        rivals.append(np.where(shares.any(axis=1), shares.argmax(axis=1), -1))
        rival_rates.append(shares.max(axis=1))
    found = {
        "survival": np.concatenate(survival),
        "rival": choices(validation, rivals),
        "rival_rate": np.concatenate(rival_rates),
    }
    return from_columns(fold_keys(study, validation) | found)


def _feature_intervals(study: Study, summary: np.ndarray) -> pa.Table:
    values, names = study.cases.features, study.cases.feature_names
    mean, low, high = summary.reshape(3, -1)
    keys = study.case_keys(np.repeat(np.arange(len(values)), len(names)))
    found = {"value": values.ravel(), "bias": mean - values.ravel(), "low": low, "high": high}
    return from_columns(keys | {"feature": list(names) * len(values)} | found)
