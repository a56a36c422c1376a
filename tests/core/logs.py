"""Small COCO logs and in-memory sources with known answers."""

import io
import tarfile

import numpy as np
from storing import add_source

from kodkod.schema.records import Problem, Source, content_hash
from kodkod.schema.runs import Points, build_runs

HEADER = "% function evaluation | noise-free fitness - Fopt (7.948000000000e+01) | best noise-free fitness - Fopt\n"
# Hits at 10 and 30 and a failure after 20, so ERT at 1e-8 is 30. A run is (instance, length, improvements).
THREE_RUNS = [(1, 10, [(1, 500), (10, 1e-9)]), (2, 30, [(1, 600), (30, 1e-9)]), (3, 20, [(1, 700), (5, 1)])]


def _rows(points):
    return HEADER + "".join(f"{n} {error:+.9e} {error:+.9e} {error:+.9e} {error:+.9e}\n" for n, error in points)


def coco_files(runs=THREE_RUNS, algorithm="A", function=1, dimension=2, header=""):
    data = f"data_f{function}/exp_DIM{dimension}"
    listed = ", ".join(f"{instance}:{length}|1.0e+00" for instance, length, _ in runs)
    return {
        f"exp_f{function}.info": f"{header}funcId = {function}, DIM = {dimension}, algId = '{algorithm}'\n"
        f"% a comment\n{data}.dat, {listed}\n",
        f"{data}.dat": "".join(_rows(points) for _, _, points in runs),
        f"{data}.tdat": "".join(_rows([*points, (length, points[-1][1])]) for _, length, points in runs),
    }


def write_folder(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def write_tar(path, files, mode="w:gz"):
    with tarfile.open(path, mode) as tar:
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return path


def store_runs(archive, runs=THREE_RUNS, algorithm="A", function=1, resolution="improvements", overlap="refuse"):
    problem = Problem("bbob", function, 2)
    rows = np.array([(n, *point) for n, (_, _, points) in enumerate(runs) for point in points], float)
    batch = build_runs(
        [problem], [0] * len(runs), algorithm=algorithm, resolution=resolution,
        instance=[run[0] for run in runs], evaluations=[run[1] for run in runs],
        points=Points(rows[:, 0], rows[:, 1], error=rows[:, 2]),
    )  # fmt: skip
    with archive._store.write(creating=True) as connection:
        add_source(connection, Source(algorithm, "runs", content_hash(runs), [problem], batch), overlap)


def ert(archive, target=1e-8):
    return archive._store.values("SELECT ert FROM ert WHERE target = ? ORDER BY algorithm, problem", [target])


def dump(archive, *relations):
    """The rows of the relations, in no order."""
    relations = relations or ("runs", "trajectories", "ert", "sources", "ingest_log", "problems", "algorithms")
    with archive._store.hold():
        return {name: sorted(map(repr, archive._store.rows(f"SELECT * FROM {name}"))) for name in relations}
