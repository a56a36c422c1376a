import json
import zipfile

import ioh
import numpy as np
import pytest
from core.logs import write_folder
from refusals import refused

from kodkod import KodkodError


def log_runs(folder, problem, points, name="A", attributes=None):
    """Log each row of points as a run with IOHexperimenter itself; return the values that it gave."""
    logger = ioh.logger.Analyzer(root=str(folder), folder_name="log", algorithm_name=name)
    logger.set_experiment_attributes(attributes or {})
    problem.attach_logger(logger)
    values = []
    for run in points:
        values.append([problem(x) for x in run])
        problem.reset()
    logger.close()
    problem.detach_logger()
    return np.array(values)


POINTS = np.random.default_rng(0).uniform(-5, 5, (4, 200, 2))


def test_bbob_errors_and_hits_equal_the_values_returned(archive, tmp_path):
    problem = ioh.get_problem(1, 3, 2)
    errors = log_runs(tmp_path, problem, POINTS) - problem.optimum.y
    archive.ingest(tmp_path / "log")
    found = archive.query("SELECT * FROM runs ORDER BY run_id").to_pydict()
    assert (set(found["problem"]), set(found["instance"]), set(found["evaluations"])) == ({"bbob/1/2"}, {3}, {200})
    assert found["best_error"] == pytest.approx(errors.min(axis=1))
    hit = errors <= 0.3
    cost = np.where(hit.any(axis=1), hit.argmax(axis=1) + 1, 200).sum()
    assert archive._store.rows("SELECT ert, is_upper_bound FROM ert_at(0.3)") == [(cost / hit.any(axis=1).sum(), False)]


def test_maximisation_is_raw_until_the_optimum_is_given(archive, tmp_path):
    bits = (POINTS.reshape(4, 50, 8) > 0).astype(int).tolist()
    values = log_runs(tmp_path, ioh.get_problem(1, 1, 8, ioh.ProblemClass.PBO), bits)
    archive.ingest(tmp_path / "log")
    assert archive._store.values("SELECT best_value FROM error_at(10) ORDER BY run_id") == list(
        values[:, :10].max(axis=1)
    )
    assert archive._store.rows("FROM ert") == []
    archive.ingest(tmp_path / "log", optimum=8, replace=True)
    assert archive._store.values("SELECT best_error FROM runs ORDER BY run_id") == list(8 - values.max(axis=1))


def test_a_log_without_every_improvement_gives_bounds(archive, tmp_path):
    problem = ioh.get_problem(1, 1, 2)
    errors = log_runs(tmp_path, problem, POINTS) - problem.optimum.y
    rows = ("".join(f"{n} {run[n - 1]:.10f}\n" for n in (50, 100, 200)) for run in errors)
    next(tmp_path.rglob("*.dat")).write_text("".join(f"evaluations raw_y\n{run}" for run in rows))
    archive.ingest(tmp_path / "log")
    assert archive._store.values("SELECT best_error FROM runs ORDER BY run_id") == pytest.approx(errors.min(axis=1))
    assert archive._store.values("SELECT is_upper_bound FROM ert_at(10)") == [True]


def test_one_name_under_two_settings_is_two_algorithms(archive, tmp_path):
    for size in ("10", "20"):
        log_runs(tmp_path / "all", ioh.get_problem(1, 1, 2), POINTS, attributes={"popsize": size, "same": "x"})
    assert archive.ingest(tmp_path / "all")["algorithms"].to_pylist() == ["A (popsize=20)", "A (popsize=10)"]


def test_an_old_log_with_no_direction_and_no_progress_needs_the_option(archive, tmp_path):
    files = {
        "a.info": "funcId = f, DIM = 3, algId = 'A'\n%\na.dat, 1:9|2.0\n",
        "a.dat": '"function evaluation" "current f(x)" "best-so-far f(x)"\n1 2.0 2.0\n',
    }
    with refused("--direction"):
        archive.ingest(write_folder(tmp_path / "x", files))
    archive.ingest(tmp_path / "x", direction="max")
    assert archive._store.rows("SELECT problem, direction FROM problems") == [("ioh/f/3", "max")]


def test_every_published_log(archive, data):
    with pytest.raises(KodkodError, match=r"MO_Data: .*multi-objective") as refusal:
        archive.ingest(sorted((data / "ioh").glob("*/*")))
    assert len(refusal.value.refusals) == 1
    counts = archive._store.rows("""
        SELECT split_part(name, ':', 1), count(DISTINCT algorithm), count(DISTINCT problem), count(*)
        FROM runs JOIN sources USING (source_id) GROUP BY 1 ORDER BY 1""")
    assert counts == [
        ("IOHanalyzer_extdata", 1, 3, 30), ("MABBOB_Baselines.zip", 3, 2, 6000), ("inspector_tests", 2, 2, 25),
        ("sample_data.zip", 2, 8, 400), ("tutorial", 1, 4, 24),
    ]  # fmt: skip
    # Untransformed, on every instance.
    assert archive._store.rows("SELECT DISTINCT best_value, best_error FROM runs WHERE problem = 'pbo/1/16'") == [
        (16, None)
    ]
    assert archive._store.values("SELECT DISTINCT instance FROM runs WHERE problem = 'bbob/1/10' ORDER BY 1") == [1, 10]
    with zipfile.ZipFile(data / "ioh/new/MABBOB_Baselines.zip") as packed:
        indexes = [json.loads(packed.read(name)) for name in packed.namelist() if name.endswith(".json")]
    listed = {
        (index["algorithm"]["name"], scenario["dimension"], run["instance"], run["evals"], run["best"]["y"])
        for index in indexes for scenario in index["scenarios"] for run in scenario["runs"]
    }  # fmt: skip
    query = "SELECT algorithm, dimension, instance, evaluations, best_error FROM runs WHERE problem LIKE '%Affine%'"
    assert set(archive._store.rows(query)) == listed
    assert len(archive.check()) == 0


def test_names_that_are_not_utf8_are_refused_rather_than_merged(archive, tmp_path):
    log_runs(tmp_path, ioh.get_problem(1, 1, 2), POINTS, "Méthode")
    (index,) = (tmp_path / "log").glob("*.json")
    text = index.read_text("utf-8")
    index.write_bytes(text.encode("latin-1"))
    line = text[: text.index("é")].count("\n") + 1
    with refused(f"{index.name}, line {line}: this is not UTF-8"):
        archive.ingest(tmp_path / "log")
    index.write_bytes(text.encode("utf-8-sig"))
    assert archive.ingest(tmp_path / "log")["algorithms"].to_pylist() == ["Méthode"]
