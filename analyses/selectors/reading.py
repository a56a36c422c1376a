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
from ...schema import sql
from ..data.features import Samples, read_features
from ..data.fixed_target import Ert
from ..data.losses import GONE, Losses, read_losses
from ..data.samples import SampleGroup, group_arrays, sample_groups
from ..jobs import Job
from ..landscape.sets import compute_features, feature_set_named
from .cases import Cases, Performance, Runs
from .resampled import Batch, by_name

ESTIMATED = (
    "Some ERT figures came without their runs. A schedule takes each for the length of every run, and charges an "
    "algorithm that fails up to its cut-off, so its costs are estimates."
)


@dataclass(frozen=True)
class Study:
    """Cases, with the names of their problems (suite, problem, function, dimension, function_name) and samples."""

    cases: Cases
    problems: pa.Table
    samples: pa.Table | None = None
    estimated: bool = False

    def case_keys(self, rows: np.ndarray) -> dict[str, Any]:
        """The columns that identify these cases in a result table."""
        problems = self.problems.drop_columns("function_name").take(self.cases.problem[rows])
        columns = dict(zip(problems.column_names, problems.columns, strict=True))
        if self.samples is not None:
            samples = self.samples.take(rows)
            columns |= {"instance": samples["instance"], "sample_repeat": samples["repeat"]}
        return columns


def _whole(losses: Losses, job: Job) -> Losses:
    return losses.of_units([Unit(problem, None) for problem in job.parameters["problems"]])


def _runs(job: Job, measure: Ert, losses: Losses) -> tuple[Runs, bool]:
    """The runs behind each ERT, and whether some cell has none. That gets one of its length, which hits if finite."""
    found = job.store.arrow(
        f"""SELECT list_position($1, problem) - 1, list_position($2, algorithm) - 1,
            coalesce(hit, evaluations, 0)::DOUBLE, hit IS NOT NULL, weight::DOUBLE
        FROM ({measure.hits(job.store, job.scope)})
        QUALIFY count(*) OVER (PARTITION BY algorithm, problem) = cell_runs ORDER BY ALL""",
        [job.parameters["problems"], losses.algorithms],
    )
    runs = Runs(*(column.to_numpy() for column in found.columns))
    bare = losses.runs == 0
    runs, ert = runs.take(~bare[runs.problem, runs.algorithm]), losses.values[bare]
    stand_ins = (*np.nonzero(bare), ert, np.isfinite(ert), np.ones(len(ert)))
    return Runs(*(np.concatenate(pair) for pair in zip(vars(runs).values(), stand_ins, strict=True))), bool(len(ert))


def read_performance(job: Job) -> Study:
    """One case per problem."""
    measure, runs, estimated = job.measure, Runs(*[np.empty(0, int)] * 5), False
    with job.store.hold():
        losses = _whole(job.losses(), job)
        if isinstance(measure, Ert):
            runs, estimated = _runs(job, measure, losses)
    # Variants of a function are held out with it.
    names = [
        (row["suite"], row["function_name"] or row["problem"] if row["function"] is None else row["function"])
        for row in losses.problems.to_pylist()
    ]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    function = np.array([numbers[name] for name in names])
    performance = Performance.from_runs(losses.algorithms, function, losses.dimensions.astype(int), runs)
    performance = replace(performance, loss=losses.values, measure=measure)
    return Study(Cases.without_features(performance), losses.problems, estimated=estimated)


def with_sample_paid(job: Job, study: Study, samples: Samples) -> Study:
    """The study with the losses that are left once each sample is taken from the budget. ERT just grows by it."""
    performance = study.cases.performance
    if performance.is_ert:
        return study
    measure = performance.measure.after({size.dimension or 0: size.charged or 0 for size in samples.sizes})
    losses = read_losses(job.store, job.scope, measure)
    if losses.values.shape != performance.loss.shape or not losses.present.all():
        raise KodkodError(f"some runs did not record what a sample leaves of the budget, so no {measure.title} is left")
    performance = replace(performance, after_sample=_whole(losses, job).values)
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
    size = np.array([charged[dimension] for dimension in performance.dimension[problem].tolist()])
    cases = Cases(performance, problem, found["instance"].fill_null(-1).to_numpy(), size, features, tuple(names))
    return replace(study, cases=cases, samples=found.select(["instance", "repeat", "sample_id"]))
