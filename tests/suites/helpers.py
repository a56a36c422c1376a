"""Small archives whose answers are known."""

import uuid
from itertools import product

import numpy as np
import pyarrow as pa
from storing import add_source

from kodkod.schema.records import Problem, Source
from kodkod.schema.runs import Points, build_runs


def problems(functions, suite="toy", dimension=2, direction="min"):
    return [Problem(suite, function, dimension, direction=direction) for function in functions]


def land(archive, source):
    with archive._store.write(creating=True) as connection:
        add_source(connection, source, "append")


def add_runs(archive, algorithm, on, results, instances=(1,), column="best_error", **columns):
    """`results` holds the final results of the runs on one instance, or on each in turn."""
    cells = list(product(range(len(on)), instances))
    results = np.broadcast_to(results, (len(cells), np.shape(results)[-1]))
    index, instance = zip(*(cell for cell in cells for _ in range(results.shape[1])), strict=True)
    columns = {"evaluations": 100, "resolution": "final", column: results.ravel()} | columns
    runs = build_runs(on, index, algorithm=algorithm, instance=list(instance), **columns)
    land(archive, Source(algorithm, "test", uuid.uuid4().hex, on, runs))


def add_hits(archive, algorithm, on, hit):
    """Six runs on each problem, at error 1 until they reach 0 at the evaluation `hit`."""
    count = 6 * len(on)
    points = Points(np.repeat(np.arange(count), 2), np.tile([1, hit], count), error=np.tile([1.0, 0.0], count))
    index = np.repeat(np.arange(len(on)), 6)
    runs = build_runs(on, index, algorithm=algorithm, resolution="improvements", points=points, instance=1)
    land(archive, Source(algorithm, "test", uuid.uuid4().hex, on, runs))


def add_features(archive, on, instances=(1,), values=None, feature_set="given", **columns):
    """`values` is instances by features, or by features and repeats; random if left out."""
    units = list(product(on, instances))
    values = np.atleast_3d(np.random.default_rng(0).normal(size=(len(units), 6)) if values is None else values)
    rows = [
        {"feature_set": feature_set, "problem": units[unit][0].key, "instance": units[unit][1], "repeat": repeat + 1}
        | {"feature": f"f{feature}", "value": None if np.isnan(value) else value, **columns}
        for (unit, feature, repeat), value in np.ndenumerate(values)
    ]
    land(archive, Source(feature_set, "test", uuid.uuid4().hex, on, features=pa.Table.from_pylist(rows)))


def by(table, key, column):
    return dict(zip(table[key].to_pylist(), table[column].to_pylist(), strict=True))
