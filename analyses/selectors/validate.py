"""`selector validate`: how a selector does on cases that it has not seen."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from ...archive.filters import Names, Numbers
from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...workers import Workers
from ..jobs import Job, run_analysis
from . import fitting
from .folds import Validation, cross_validate
from .reading import ESTIMATED, Study, read_study
from .scope import Scope, resolve_feature_set, resolve_samples, resolve_scope, sample_inputs
from .settings import DEFAULT_MODEL, Settings
from .tables import validation_tables


def validate_selector(
    store: Store,
    model: str = DEFAULT_MODEL,
    *,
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
    """Cross-validate a selector beside the single best algorithm, the oracle and random choice.

    `split="problem"` holds out each function in turn, and `"instance"` each instance number; `folds` groups them.
    Whatever is fitted is fitted inside the fold, and a model that uses a sample pays for it. `settings` are
    `portfolio`, `portfolio_size`, `penalty`, `trees` and `resume`.
    """
    chosen = fitting.checked(Settings(model, **settings))
    scope = resolve_scope(store, target, algorithms, suite, functions, dimensions)
    samples = None
    if fitting.uses_features(model) or any(option is not None for option in (feature_set, size, design, instances)):
        samples = featured_samples(store, scope, feature_set, size, design, instances)
    protocol = {"split": split, "repeats": repeats, "folds": folds}
    parameters = scope.parameters | protocol | {"settings": asdict(chosen), "samples": samples}
    inputs = scope.inputs + (sample_inputs(samples, "features") if samples else [])
    workers = Workers(jobs, scheduler)
    return run_analysis(
        store, "validation", parameters, inputs, name=name, seed=seed, workers=workers, notes=scope.notes
    )


def featured_samples(
    store: Store, scope: Scope, feature_set: str | None, size: str | int | None, design: str | None, instances: Numbers
) -> dict[str, Any]:
    """The samples whose stored features are to be used. The scope loses the problems that have none."""
    with store.hold():
        samples = resolve_samples(store, scope, resolve_feature_set(store, scope, feature_set), size, design, instances)
    scope.keep(set(samples["problems"]), "which have no such features")
    return samples


def compute(job: Job) -> Outcome:
    study, validation = validated(job)
    return Outcome(validation_tables(study, validation), remarks(study, validation, job.parameters))


def validated(job: Job, keep_models: bool = False) -> tuple[Study, Validation]:
    """Read and cross-validate what the job's parameters describe."""
    p = job.parameters
    study = read_study(job.store, p)
    return study, cross_validate(
        study.cases,
        fitting.checked(Settings(**p["settings"])),
        p["split"],
        repeats=p["repeats"],
        folds=p["folds"],
        seed=job.seed or 0,
        map_tasks=job.map,
        keep_repeats=p["repeats"] if keep_models else 0,
    )


def remarks(study: Study, validation: Validation, parameters: dict[str, Any]) -> list[str]:
    """What was validated, and what a reader of the table should bear in mind."""
    performance, folds, model = study.cases.performance, validation.folds, parameters["settings"]["model"]
    samples = f", {len(study.samples):,} samples" if study.samples is not None else ""
    notes = [
        f"The selector is {model}: {len(performance.algorithms)} algorithms, {len(performance.ert)} problems{samples}, "
        f"{folds[-1].number} folds by {parameters['split']}. Unsolved counts as T = {validation.scorer.penalty:.3g}."
    ]
    if model == fitting.AUTO:
        counts = Counter(fold.selector.model for fold in folds).most_common()
        notes.append(f"Inner validation chose {', '.join(f'{name} {count} times' for name, count in counts)}.")
    if parameters["split"] == "instance":
        notes.append("Instances share their problem's runs, so this split says little about new problems.")
    if study.estimated and any(fold.selector.makes_schedules for fold in folds):
        notes.append(ESTIMATED)
    return notes
