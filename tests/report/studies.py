"""Small made-up archives."""

import numpy as np
from storing import add_source

from kodkod.schema.records import Problem, Source, content_hash
from kodkod.schema.runs import Hits, Points, build_runs

AWKWARD = ["<script>", "=1+1", "a'b", "50%_x", "$x^$", "_hidden", '</svg>&amp; id="a0"']


def add(archive, algorithm, problems, problem, **columns):
    runs = build_runs(problems, problem, algorithm=algorithm, **columns)
    digest = content_hash(algorithm, [p.key for p in problems], runs.table["digest"].to_pylist())
    with archive._store.write(creating=True) as connection:
        add_source(connection, Source("made up", "test", digest, list(problems), runs), "append")


def add_curves(archive, algorithm, problem, curves, resolution="improvements", measure="error", **columns):
    """One run per curve, which maps evaluations to errors or values."""
    run, spent, y = np.array([(r, n, y) for r, curve in enumerate(curves) for n, y in curve.items()]).T
    points = Points(run, spent, **{measure: y})
    add(archive, algorithm, [problem], [0] * len(curves), resolution=resolution, points=points, **columns)


def add_hits(archive, algorithm, problem, hits, lengths, target=1e-8, **columns):
    """Runs that recorded only when they hit one target; None for never."""
    recorded = Hits(np.arange(len(hits)), np.full(len(hits), target), np.array(hits, float))
    add(
        archive,
        algorithm,
        [problem],
        [0] * len(hits),
        resolution="target",
        hits=recorded,
        evaluations=lengths,
        **columns,
    )


def add_study(archive, algorithms, functions=(1, 2), dimensions=(2, 5), runs=3):
    """Each algorithm converges more slowly than the one before."""
    problems = [Problem("bbob", f, d) for f in functions for d in dimensions]
    place, problem, instance = np.indices((len(algorithms), len(problems), runs)).reshape(3, -1)
    speed, spent = np.random.default_rng(0).uniform(0.9, 1.1, len(place)) * 30 / 1.5**place, 2 ** np.arange(11)
    errors = 10 ** (3 - np.outer(speed, spent / spent[-1]))
    points = Points(np.repeat(np.arange(len(place)), len(spent)), np.tile(spent, len(place)), None, errors.ravel())
    names = [algorithms[index] for index in place]
    add(archive, names, problems, problem, resolution="improvements", points=points, instance=instance + 1)


def add_features(archive, folder, functions=12):
    """Three groups of functions with features far apart."""
    rng = np.random.default_rng(0)
    rows = ["suite,function,instance,dimension,ic.h.max,nbc.nn_nb.cor,disp.ratio_mean_02,ela_distr.skewness"]
    for function in range(1, functions + 1):
        for instance in (1, 2, 3):
            values = np.eye(4)[function % 3] * 5 + rng.normal(0, 0.3, 4)
            rows.append(f"bbob,{function},{instance},2," + ",".join(map(str, values)))
    (folder / "features.csv").write_text("\n".join(rows))
    archive.ingest(folder / "features.csv")
