"""Reading a selection analysis's inputs as arrays, in an order that their content decides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.store import Store, registered
from ...errors import KodkodError
from ...schema import sql
from ..landscape.reading import SampleGroup, group_arrays, sample_groups
from ..landscape.sets import compute_features, feature_set_named
from ..performance.ert import ert_matrix
from .cases import Cases, Performance, Runs
from .resampled import Batch, by_name
from .scope import Samples, sample_condition

_GONE = "the data that it was run on is no longer all in the archive"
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


def read_study(store: Store, parameters: dict[str, Any]) -> Study:
    """The performance data that the parameters name and, if they name samples, their stored features."""
    study = read_performance(store, parameters)
    return with_features(store, study, parameters["samples"]) if parameters.get("samples") else study


def read_performance(store: Store, parameters: dict[str, Any]) -> Study:
    """One case per problem. A cell with an ERT but no runs gets one run of that length, which hits if it is finite."""
    target, algorithms, keys = parameters["target"], parameters["algorithms"], parameters["problems"]
    with store.hold() as connection, registered(connection, _a=_numbered(algorithms), _p=_numbered(keys)):
        ert = ert_matrix(store, target, algorithms, keys).ert.T
        problems = store.arrow("""
            SELECT suite, problem, function, dimension, function_name
            FROM _p JOIN problems ON problem = key ORDER BY position""")
        found = store.arrow(f"""
            SELECT _p.position, _a.position, coalesce(hit, evaluations, 0)::DOUBLE, hit IS NOT NULL, weight::DOUBLE
            FROM hits_at({sql.literal(target)}) JOIN _p ON problem = _p.key JOIN _a ON algorithm = _a.key
            ORDER BY ALL""")
    if np.isnan(ert).any() or len(problems) != len(keys):
        raise KodkodError(_GONE)
    runs = Runs(*(column.to_numpy() for column in found.columns))
    bare = np.ones(ert.shape, bool)
    bare[runs.problem, runs.algorithm] = False
    stand_ins = (*np.nonzero(bare), ert[bare], np.isfinite(ert[bare]), np.ones(bare.sum()))
    runs = Runs(*(np.concatenate(pair) for pair in zip(vars(runs).values(), stand_ins, strict=True)))
    # Variants of a function are held out with it.
    names = [
        (row["suite"], row["function_name"] or row["problem"] if row["function"] is None else row["function"])
        for row in problems.to_pylist()
    ]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    function = np.array([numbers[name] for name in names])
    performance = Performance.from_runs(algorithms, function, problems["dimension"].to_numpy().astype(int), runs)
    return Study(Cases.without_features(replace(performance, ert=ert)), problems, estimated=bool(bare.any()))


def with_features(store: Store, study: Study, samples: Samples) -> Study:
    """One case per sample, with its stored features."""
    rows = f"(FROM features WHERE {sample_condition(samples, 'features')})"
    with store.hold() as connection, registered(connection, _p=_numbered(study.problems["problem"].to_pylist())):
        names = store.values(f"SELECT DISTINCT feature FROM {rows} ORDER BY 1")
        with registered(connection, _f=_numbered(names)):
            found = store.arrow(f"""
                SELECT _p.position, instance, repeat, sample_id,
                    list(_f.position) AS columns, list(coalesce(value, 'nan'::DOUBLE)) AS numbers
                FROM {rows} JOIN _p ON problem = _p.key JOIN _f ON feature = _f.key GROUP BY ALL ORDER BY 1, 2, 3, 4""")
    columns, numbers = (found[name].combine_chunks() for name in ("columns", "numbers"))
    features = np.full((len(found), len(names)), np.nan)
    features[columns.value_parent_indices().to_numpy(), columns.flatten().to_numpy()] = numbers.flatten().to_numpy()
    return _of_samples(study, samples, found, features, names)


def with_computed_features(store: Store, study: Study, samples: Samples, feature_set: str) -> Study:
    """One case per stored sample, with its features computed now."""
    with store.hold() as connection, registered(connection, _p=_numbered(study.problems["problem"].to_pylist())):
        found = store.arrow(f"""
            SELECT position, instance, repeat, sample_id FROM samples JOIN _p ON problem = key
            WHERE {sample_condition(samples, "samples")} ORDER BY ALL""")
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
        raise KodkodError(_GONE)
    parts = zip(members, groups, group_arrays(store, groups), strict=True)
    return members, (Batch(cases, *arrays, group.lower, group.upper) for cases, group, arrays in parts)


def _of_samples(study: Study, samples: Samples, found: pa.Table, features: np.ndarray, names: list[str]) -> Study:
    if not len(found):
        raise KodkodError(_GONE)
    performance, problem = study.cases.performance, found["position"].to_numpy()
    charged = {dimension: charge for dimension, _, charge in samples["sizes"]}
    size = np.array([charged[dimension] for dimension in performance.dimension[problem].tolist()])
    cases = Cases(performance, problem, found["instance"].fill_null(-1).to_numpy(), size, features, tuple(names))
    return replace(study, cases=cases, samples=found.select(["instance", "repeat", "sample_id"]))


def _numbered(keys: list[str]) -> pa.Table:
    return pa.table({"key": pa.array(keys, pa.string()), "position": np.arange(len(keys))})
