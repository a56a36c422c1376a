"""`selector bootstrap`: how much a selector's results owe to the luck of the sample."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...errors import KodkodError
from ...workers import Workers
from ..jobs import Job, Kind, run_analysis
from ..landscape.sets import FEATURE_SETS
from . import outputs
from .folds import Validation
from .intervals import over_functions
from .reading import Study, sample_batches
from .resampled import Resampled, batch_size, check_resamples, resample, scored, summarised
from .tables import choices, fold_keys, from_columns, from_rows
from .validate import Lesson, Splits, judged, remarks, resolved, validated, with_samples


def bootstrap_selector(
    store: Store, lesson: Lesson, splits: Splits, resamples: int, seed: int, name: str | None, workers: Workers
) -> Result:
    lesson, model, settings = resolved(store, lesson)
    settled, samples = with_samples(store, lesson.scope, lesson.measure, lesson.sampling)
    require_computed(store, str(samples.feature_set))
    check_resamples(resamples, len(samples.problems) * len(samples.instances) * len(samples.repeats) * splits.repeats)
    options = {"resamples": resamples, "settings": asdict(settings), "samples": samples.parameters}
    parameters = settled.parameters | asdict(splits) | options
    inputs, using = settled.inputs + samples.inputs() + samples.inputs("samples"), [model, lesson.measure]
    return run_analysis(
        store, KIND, parameters, inputs, name=name, seed=seed, workers=workers, notes=settled.notes, using=using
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
    outcome = judged(study, validation, remarks(study, validation, p), job.seed or 0)
    tables, options = dict(outcome.tables), found.options[0]
    grid = validation.scorer.grid(*validation.methods.values()) if study.cases.performance.is_ert else np.empty(0)
    intervals, band = over_functions(validation, options, grid, job.seed or 0)
    if plain := tables.get(outputs.SELECTOR_CURVES):
        low, high = np.full((2, len(plain)), np.nan)
        low[: len(grid)], high[: len(grid)] = band
        tables[outputs.SELECTOR_CURVES] = from_columns(
            dict(zip(plain.column_names, plain.columns, strict=True), low=low, high=high)
        )
    rows = (
        row
        | {
            "sample_low": row["low"],
            "sample_high": row["high"],
            **dict(zip(("low", "high"), intervals[row["measure"]], strict=True)),
        }
        for row in interval_rows(validation, options)
    )
    stability = _stability(study, validation, options)
    survival = stability["survival"].to_numpy()
    note = (
        f"Over {p['resamples']:,} resamples a choice survives {survival.mean():.1%} of the time; "
        f"{np.mean(survival >= 0.95):.1%} of the choices survive at least 95% of them."
    )
    tables = {
        outputs.SELECTOR_BOOTSTRAP: from_rows(rows),
        outputs.SELECTOR_STABILITY: stability,
        outputs.SELECTOR_FEATURE_INTERVALS: _feature_intervals(study, found.features),
        **tables,
    }
    return Outcome(tables, [*outcome.notes[:-1], note, outcome.notes[-1]])


def resample_study(
    job: Job, study: Study, validations: Sequence[Validation], feature_set: str, stage: str
) -> Resampled:
    """Stream the study's stored samples through the bootstrap."""
    resamples = job.parameters["resamples"]
    check_resamples(resamples, sum(len(fold.held) for validation in validations for fold in validation.folds))
    members, batches = sample_batches(job.store, study, batch_size(resamples, len(study.cases.feature_names)))
    return resample(validations, batches, members, feature_set, resamples, job.seed or 0, job.map, stage)


def interval_rows(validation: Validation, options: list[np.ndarray]) -> Iterator[dict[str, Any]]:
    """Each measure that the selector has, with its bias and the paper's interval, over the resamples alone."""
    measures = scored(validation, options)
    for name, value in validation.compare()["selector"].items():
        if name not in ("low", "high") and not np.isnan(value):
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


KIND = Kind(
    "bootstrap",
    compute,
    (
        outputs.SELECTOR_BOOTSTRAP,
        outputs.SELECTOR_STABILITY,
        outputs.SELECTOR_FEATURE_INTERVALS,
        *outputs.OF_VALIDATION,
    ),
)
