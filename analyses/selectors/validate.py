"""`selector validate`: how a selector does on cases that it has not seen."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ...archive.results import Outcome, Result
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...workers import Workers
from ..data.courses import has_courses
from ..data.features import Samples, Sampling, choose_samples
from ..data.losses import Settled, settle_costs
from ..data.measures import Measure
from ..data.scores import Score
from ..jobs import Job, Kind, run_analysis
from . import fitting, outputs
from .folds import Validation, cross_validate
from .intervals import comparisons, verdict
from .models.protocol import Model
from .reading import ESTIMATED, Study, read_performance, with_features, with_sample_paid
from .settings import Settings, costs_in_words
from .tables import validation_tables


@dataclass(frozen=True)
class Lesson:
    """What a selector is to learn from, and how."""

    scope: Scope
    measure: Measure
    sampling: Sampling
    model: str | Model | None
    settings: Settings


@dataclass(frozen=True)
class Splits:
    """How cases are held out."""

    split: str
    repeats: int
    folds: int | None


def resolved(store: Store, lesson: Lesson) -> tuple[Lesson, str | Model, Settings]:
    """The lesson, its model and its settings. The default model needs no sample, and the data can cost it.

    A selector that was run as an optimiser has learnt from these problems, so it is a member only if it is named.
    """
    scope, query = lesson.scope, "SELECT DISTINCT algorithm FROM runs WHERE algorithm_settings LIKE '{\"members\":%'"
    if scope.algorithms is None and (selectors := store.values(query)):
        members = tuple(name for name in scope.names(store) if name not in selectors)
        lesson = replace(lesson, scope=replace(scope, algorithms=members or None))
    model = lesson.model or fitting.featureless(lesson.measure, has_courses(store, lesson.scope, lesson.measure))
    return lesson, *fitting.checked(model, lesson.settings, lesson.measure)


def with_samples(
    store: Store, scope: Scope, measure: Measure, sampling: Sampling, featured: bool = True
) -> tuple[Settled, Samples]:
    """The losses on the problems that have samples of the chosen kind, and those samples."""
    with store.hold():
        settled = settle_costs(store, scope.with_unknown_instances(), measure)
        samples = choose_samples(store, replace(scope, problems=settled.scope.problems), sampling, featured=featured)
    if any(size.charged is None for size in samples.sizes) and not isinstance(measure, Score):
        raise KodkodError("these features do not say how many evaluations they took; state it, as in --size 100d")
    sampled = np.isin([unit.problem for unit in settled.losses.units], samples.problems)
    return settled.keep(sampled, f"which have no such {'features' if featured else 'samples'}"), samples


def validate_selector(
    store: Store, lesson: Lesson, splits: Splits, seed: int, name: str | None, workers: Workers
) -> Result:
    lesson, model, settings = resolved(store, lesson)
    # A model without features is judged on the samples too if they are named, to stand beside one with features.
    if fitting.uses_features(model) or (lesson.sampling != Sampling() and splits.split != "instance"):
        settled, samples = with_samples(store, lesson.scope, lesson.measure, lesson.sampling)
    else:
        settled, samples = settle_costs(store, lesson.scope, lesson.measure), None
    parameters = (
        settled.parameters | asdict(splits) | {"settings": asdict(settings), "samples": samples and samples.parameters}
    )
    inputs = settled.inputs + (samples.inputs() if samples else [])
    using = [model, lesson.measure]
    return run_analysis(
        store, KIND, parameters, inputs, name=name, seed=seed, workers=workers, notes=settled.notes, using=using
    )


def compute(job: Job) -> Outcome:
    study, validation = validated(job)
    return judged(study, validation, remarks(study, validation, job.parameters), job.seed or 0)


def judged(study: Study, validation: Validation, notes: list[str], seed: int) -> Outcome:
    """The tables of a validation, and notes that end with its verdict."""
    rows = comparisons(validation, seed)
    estimates = [ESTIMATED] if study.cases.performance.estimated else []
    return Outcome(validation_tables(study, validation, rows), [*notes, *estimates, verdict(validation, rows)])


def validated(job: Job, keep_models: bool = False) -> tuple[Study, Validation]:
    """Read and cross-validate what the job's parameters describe."""
    p, settings = job.parameters, Settings(**job.parameters["settings"])
    model, settings = fitting.checked(job.using.get(settings.model, settings.model), settings, job.measure)
    if p["split"] == "instance" and p["samples"] and not fitting.uses_features(model):
        raise KodkodError(
            f"samples share their problem's runs, so {settings.model} would be tested on what it learnt; "
            "use --split problem"
        )
    study = read_performance(job, per_instance=p["split"] == "instance" and not p["samples"])
    if p["samples"]:
        samples = Samples.stored(p["samples"])
        study = with_sample_paid(job, study, samples) if fitting.uses_features(model) else study
        study = with_features(job.store, study, samples)
    return study, cross_validate(
        study.cases,
        settings,
        p["split"],
        repeats=p["repeats"],
        folds=p["folds"],
        seed=job.seed or 0,
        map_tasks=job.map,
        keep_repeats=p["repeats"] if keep_models else 0,
        using=job.using,
        suites=study.suites,
    )


def remarks(study: Study, validation: Validation, parameters: dict[str, Any]) -> list[str]:
    """What was validated, and what a reader of the table should bear in mind."""
    performance, folds, model = study.cases.performance, validation.folds, parameters["settings"]["model"]
    samples = f", {len(study.samples):,} samples" if study.samples is not None else ""
    notes = [
        f"The selector is {model}: {len(performance.algorithms)} algorithms, "
        f"{len(performance.loss)} {'instances' if study.per_instance else 'problems'}{samples}, "
        f"{folds[-1].number} folds by {parameters['split']}. "
        f"{costs_in_words(performance.measure, validation.scorer.penalty)}"
    ]
    if model == fitting.AUTO:
        counts = Counter(fold.selector.model.name for fold in folds).most_common()
        notes.append(f"Inner validation chose {', '.join(f'{name} {count} times' for name, count in counts)}.")
    if parameters["split"] == "instance":
        shared = (
            "Each instance counts by its own runs" if study.per_instance else "Instances share their problem's runs"
        )
        notes.append(f"{shared}. Every function was trained on, so this split says little about new ones.")
    return notes


KIND = Kind("validation", compute, outputs.OF_VALIDATION)
