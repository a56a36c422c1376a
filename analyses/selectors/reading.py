"""Reading a selection analysis's inputs as arrays, in an order that their content decides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...archive.scope import Unit
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import ert, sql
from ...schema.targets import FINAL_TARGET
from ..data.courses import read_courses
from ..data.features import Samples, read_features
from ..data.fixed_target import Ert
from ..data.losses import GONE, Losses, read_losses
from ..data.recording import shown_random
from ..data.samples import SampleGroup, group_arrays, sample_groups
from ..jobs import Job
from ..landscape.sets import compute_features, feature_set_named
from .cases import Cases, Performance, Runs
from .resampled import Batch, by_name

ESTIMATED = (
    "Some ERT figures came without their runs. A schedule takes each for the mean length of runs that all hit, and "
    "charges an algorithm that fails up to its cut-off. So its costs are estimates, and mean_relative_ert and par10 "
    "unknown."
)
_STAND_INS = (0.25, 0.5, 0.75, 1.25, 2.25)  # the lengths of the runs that an imported ERT is taken for, over it
_PAPERS = [Unit(f"bbob/{function}/{dimension}", None) for function in range(1, 25) for dimension in (2, 5, 10, 20)]


@dataclass(frozen=True)
class Study:
    """Cases, with the names of their problems (suite, problem, function, dimension, function_name) and samples."""

    cases: Cases
    problems: pa.Table
    samples: pa.Table | None = None
    per_instance: bool = False

    @property
    def suites(self) -> np.ndarray:
        """That of each case."""
        return self.problems["suite"].to_numpy()[self.cases.problem]

    def with_feature_names(self, names: tuple[str, ...]) -> "Study":
        """With just these features, in this order."""
        if lacking := [name for name in names if name not in self.cases.feature_names]:
            raise KodkodError(f"these problems lack the features {listing(lacking)}")
        columns = [self.cases.feature_names.index(name) for name in names]
        return replace(self, cases=replace(self.cases, features=self.cases.features[:, columns], feature_names=names))

    def case_keys(self, rows: np.ndarray) -> dict[str, Any]:
        """The columns that identify these cases in a result table."""
        problems = self.problems.drop_columns("function_name").take(self.cases.problem[rows])
        columns = dict(zip(problems.column_names, problems.columns, strict=True))
        if self.per_instance:
            columns["instance"] = self.cases.instance[rows]
        if self.samples is not None:
            samples = self.samples.take(rows)
            columns |= {"instance": samples["instance"], "sample_repeat": samples["repeat"]}
        return columns


def _chosen(losses: Losses, job: Job, per_instance: bool = False) -> Losses:
    if not per_instance:
        return losses.of_units([Unit(problem, None) for problem in job.parameters["problems"]])
    named = np.array([unit.instance is not None for unit in losses.units], bool)
    if not (kept := np.flatnonzero(losses.present.all(axis=1) & named)).size:
        raise KodkodError(
            "the algorithms share no runs that name their instance, so none can be held out; use --split problem"
        )
    return losses.take(kept)


def _with_runs(job: Job, measure: Ert, losses: Losses, function: np.ndarray, per_instance: bool) -> Performance:
    """With the runs behind each ERT. A cell that has none gets stand-ins, which hit if it is finite."""
    keys = f"{ert.CELL}, instance" if per_instance else ert.CELL
    found = job.store.arrow(f"""
        SELECT algorithm, problem, instance, coalesce(hit, evaluations, 0)::DOUBLE AS length, hit NOT NULL AS hit,
            weight::DOUBLE AS weight, coalesce(hit IS NULL AND evaluations >= budget, false) AS is_cut
        FROM ({measure.hits(job.store, job.scope, keys)})
        QUALIFY count(*) OVER (PARTITION BY {keys}) = cell_runs ORDER BY length, hit, weight, is_cut""")
    cell, bare = losses.cells_of(found), losses.runs == 0
    kept = (cell >= 0) & ~bare.ravel()[cell]
    length, hit, weight, is_cut = (found[name].to_numpy()[kept] for name in ("length", "hit", "weight", "is_cut"))
    imported = np.outer(losses.values[bare], _STAND_INS).ravel()
    problem, algorithm = np.divmod(
        np.r_[cell[kept], np.flatnonzero(bare).repeat(len(_STAND_INS))], len(losses.algorithms)
    )
    runs = Runs(
        problem,
        algorithm,
        np.r_[length, imported],
        np.r_[hit, np.isfinite(imported)],
        np.r_[weight, np.ones(len(imported))],
    )
    performance = Performance.from_runs(losses.algorithms, function, losses.dimensions.astype(int), runs)
    going_on = np.r_[np.where(is_cut, np.inf, length), imported]
    return replace(
        performance,
        runs=replace(performance.runs, length=going_on),
        may_repeat=frozenset(losses.algorithms) - shown_random(job.store, job.scope),
        estimated=bool(len(imported)),
        is_papers=measure.target == FINAL_TARGET and losses.units == _PAPERS,
    )


def read_performance(job: Job, per_instance: bool = False) -> Study:
    """One case per problem, or per instance that all algorithms ran."""
    measure = job.measure
    with job.store.hold():
        losses = _chosen(job.losses(per_instance=per_instance), job, per_instance)
        names = list(map(function_key, losses.problems.to_pylist()))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        function = np.array([numbers[name] for name in names])
        if isinstance(measure, Ert):
            performance = _with_runs(job, measure, losses, function, per_instance)
        else:
            no_runs = Runs(*[np.empty(0, int)] * 5)
            performance = Performance.from_runs(losses.algorithms, function, losses.dimensions.astype(int), no_runs)
            performance = replace(performance, courses=read_courses(job.store, job.scope, losses))
    cases = Cases.without_features(replace(performance, loss=losses.values, measure=measure))
    if per_instance:
        cases = replace(cases, instance=np.array([unit.instance for unit in losses.units]))
    return Study(cases, losses.problems, per_instance=per_instance)


def function_key(problem: dict[str, Any]) -> tuple[str, Any]:
    """What the dimensions and variants of a function share, so that they are held out together."""
    number = problem["function"]
    return problem["suite"], problem["function_name"] or problem["problem"] if number is None else number


def with_sample_paid(job: Job, study: Study, samples: Samples) -> Study:
    """The study with the losses that are left once each sample is taken from the budget. ERT just grows by it."""
    performance = study.cases.performance
    if performance.is_ert:
        return study
    measure = performance.measure.after({size.dimension or 0: size.charged or 0 for size in samples.sizes})
    losses = read_losses(job.store, job.scope, measure)
    if losses.values.shape != performance.loss.shape or not losses.present.all():
        raise KodkodError(f"some runs did not record what a sample leaves of the budget, so no {measure.title} is left")
    performance = replace(performance, after_sample=_chosen(losses, job).values)
    return replace(study, cases=replace(study.cases, performance=performance))


def with_features(store: Store, study: Study, samples: Samples) -> Study:
    """One case per sample, with its stored features."""
    matrix = read_features(store, samples)
    return _of_samples(study, samples, matrix.rows, matrix.values, matrix.names)


def with_computed_features(store: Store, study: Study, samples: Samples, feature_set: str) -> Study:
    """One case per stored sample, with its features computed now."""
    found = store.arrow(f"""
        SELECT problem, instance, repeat, sample_id FROM samples WHERE {samples.condition("samples")}
        ORDER BY suite, function, dimension, problem, instance, repeat, sample_id""")
    names = feature_set_named(feature_set).names
    study = _of_samples(study, samples, found, np.empty((len(found), len(names))), sorted(names))
    for batch in sample_batches(store, study, 500)[1]:
        values = compute_features(batch.x, batch.y, feature_set, lower=batch.lower, upper=batch.upper).values
        study.cases.features[batch.cases] = values[:, by_name(feature_set)]
    return study


def sample_batches(store: Store, study: Study, most: int) -> tuple[list[np.ndarray], Iterator[Batch]]:
    """The cases of each batch of at most `most` samples on one design, and the batches, read as they are needed."""
    keys = study.samples["sample_id"].to_pylist() if study.samples is not None else []
    case = {key: row for row, key in enumerate(keys)}
    groups: list[SampleGroup] = [
        group._replace(sample_ids=part.tolist())
        for group in sample_groups(store, sql.one_of("sample_id", keys))
        for part in np.array_split(np.array(group.sample_ids), -(-len(group.sample_ids) // most))
    ]
    members = [np.array([case[key] for key in group.sample_ids]) for group in groups]
    if sum(map(len, members)) != len(keys):
        raise KodkodError(GONE)
    parts = zip(members, groups, group_arrays(store, groups), strict=True)
    return members, (Batch(cases, *arrays, group.lower, group.upper) for cases, group, arrays in parts)


def _of_samples(study: Study, samples: Samples, found: pa.Table, features: np.ndarray, names: list[str]) -> Study:
    if not len(found):
        raise KodkodError(GONE)
    performance = study.cases.performance
    problem = pc.index_in(found["problem"], study.problems["problem"]).to_numpy()
    charged = {size.dimension: size.charged for size in samples.sizes}
    size = np.array([charged[dimension] or 0 for dimension in performance.dimension[problem].tolist()])
    cases = Cases(performance, problem, found["instance"].fill_null(-1).to_numpy(), size, features, tuple(names))
    return replace(study, cases=cases, samples=found.select(["instance", "repeat", "sample_id"]))
