"""What the installed ioh writes under each trigger and for each class of problem, against the values it returned."""

import shutil

import ioh
import numpy as np
import pytest
from refusals import refused
from tables.helpers import rows

TRIGGER, PROPERTY = ioh.logger.trigger, ioh.logger.property
POINTS = np.random.default_rng(1).uniform(-5, 5, (8, 200, 2))


def log_runs(folder, problem, points=POINTS, name="log", **settings):
    logger = ioh.logger.Analyzer(root=str(folder), folder_name=name, **{"algorithm_name": "A"} | settings)
    problem.attach_logger(logger)
    values = []
    for run in points:
        values.append([problem(x) for x in run])
        problem.reset()
    logger.close()
    problem.detach_logger()
    return np.array(values)


@pytest.mark.parametrize("runs", [1, 8])
@pytest.mark.parametrize(
    ("triggers", "is_exact"),
    [
        ([TRIGGER.ON_IMPROVEMENT], True),
        ([TRIGGER.ON_DELTA_IMPROVEMENT], True),
        ([TRIGGER.ALWAYS], True),
        ([TRIGGER.Each(20), TRIGGER.ON_IMPROVEMENT], True),
        ([TRIGGER.Each(20)], False),
        ([TRIGGER.Each(7)], False),
        ([TRIGGER.At({1, 10, 100})], False),
        ([TRIGGER.At({1, 3, 17, 55, 120})], False),
        ([TRIGGER.At({1, 13, 47})], False),
        ([TRIGGER.During({(1, 20)})], False),
        ([TRIGGER.During({(1, 5), (50, 60)})], False),
    ],
)
def test_each_trigger_gives_exact_figures_or_bounds(archive, tmp_path, triggers, is_exact, runs):
    problem = ioh.get_problem(1, 1, 2)
    errors = log_runs(tmp_path, problem, POINTS[:runs], triggers=triggers) - problem.optimum.y
    archive.ingest(tmp_path / "log")
    best, bound = zip(
        *rows(archive, "SELECT best_error, is_upper_bound FROM error_at(100) ORDER BY run_id"), strict=True
    )
    assert set(bound) == {not is_exact}
    assert len(best) == runs
    assert (np.array(best) >= errors[:, :100].min(axis=1) - 1e-9).all()
    assert not is_exact or best == pytest.approx(errors[:, :100].min(axis=1))


def test_a_wide_delta_gives_bounds(archive, tmp_path):
    problem, triggers = ioh.get_problem(1, 1, 2), [TRIGGER.OnDeltaImprovement(0.5)]
    log_runs(tmp_path, problem, problem.optimum.x + np.sort(abs(POINTS), axis=1)[:, ::-1], triggers=triggers)
    archive.ingest(tmp_path / "log")
    assert rows(archive, "SELECT DISTINCT resolution FROM runs") == [("checkpoints",)]


def test_an_interval_log_of_the_best_so_far_is_exact_at_its_marks(archive, tmp_path):
    problem, triggers = ioh.get_problem(1, 1, 2), [TRIGGER.Each(20)]
    values = log_runs(tmp_path, problem, triggers=triggers, additional_properties=[PROPERTY.RAWYBEST])
    archive.ingest(tmp_path / "log")
    expected = [(pytest.approx(error), False) for error in values[:, :100].min(axis=1) - problem.optimum.y]
    assert rows(archive, "SELECT best_error, is_upper_bound FROM error_at(100) ORDER BY run_id") == expected


@pytest.mark.parametrize(
    ("kind", "number", "dimension", "key"),
    [
        ("REAL", 8, 2, "bbob/8/2"),
        ("SBOX", 8, 2, "bbob-boxed/8/2"),
        ("CEC2022", 1002, 10, "cec2022/2/10"),
        ("CEC2022", 1003, 10, "cec2022/3/ioh/10"),
        ("CEC2013", 1104, 2, "cec2013-niching/4/2"),
    ],
)
def test_classes_that_log_errors(archive, tmp_path, kind, number, dimension, key):
    problem = ioh.get_problem(number, 1, dimension, getattr(ioh.ProblemClass, kind))
    errors = abs(log_runs(tmp_path, problem, POINTS.reshape(8, -1, dimension)) - problem.optimum.y)
    archive.ingest(tmp_path / "log")
    expected = [(key, pytest.approx(error), "improvements") for error in errors.min(axis=1)]
    assert rows(archive, "SELECT problem, best_error, resolution FROM runs ORDER BY run_id") == expected


def test_a_boxed_run_has_no_best_outside_the_box(archive, tmp_path):
    problem = ioh.get_problem(5, 1, 2, ioh.ProblemClass.SBOX)
    corner = problem.optimum.x
    values = log_runs(tmp_path, problem, [[1.2 * corner, 0 * corner, -corner, corner / 2, 1.1 * corner]])
    archive.ingest(tmp_path / "log", suite="SBOX")
    expected = [("bbob-boxed", n + 1, pytest.approx(values[0, n] - problem.optimum.y)) for n in (1, 3)]
    query = "SELECT suite, t.evaluations, t.best_error FROM trajectories t JOIN runs USING (run_id) ORDER BY 2"
    assert rows(archive, query) == expected


def test_boxed_logs_are_not_filed_as_bbob_on_request(archive, tmp_path):
    log_runs(tmp_path, ioh.get_problem(1, 1, 2, ioh.ProblemClass.SBOX))
    with refused("has SBOX's values, not BBOB's; give --suite bbob-boxed"):
        archive.ingest(tmp_path / "log", suite="bbob")


@pytest.mark.parametrize("properties", [[], [PROPERTY.VIOLATION]], ids=["plain", "violation"])
@pytest.mark.parametrize("enforced", ["SOFT", "OVERRIDE"])
def test_a_constrained_problem_has_a_feasible_best(archive, tmp_path, enforced, properties):
    rule = ioh.RealConstraint(
        lambda x: max(0, 1 - x[0]), weight=100, enforced=getattr(ioh.ConstraintEnforcement, enforced)
    )
    problem = ioh.wrap_problem(
        lambda x: float(np.dot(x, x)), f"bowl{enforced}", dimension=2, lb=-5, ub=5, constraints=[rule]
    )
    log_runs(
        tmp_path, problem, [[[3, 3], [4, 4], [0.99, 0], [1.2, 0], [4, 4], [0, 0]]], additional_properties=properties
    )
    archive.ingest(tmp_path / "log")
    assert rows(archive, "SELECT min(best_value) FROM trajectories") == [(1.44,)]


@pytest.mark.parametrize("text", ['{"popsize": 10}', "C:\\new\\table", 'a", "info": "b', "ends in \\", "two\nlines"])
def test_texts_are_read_as_the_user_gave_them(archive, tmp_path, text):
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="log", algorithm_name='my "ES"', algorithm_info=text)
    logger.set_experiment_attributes({"path": "a\\b", "mode": '"x"'})
    problem = ioh.get_problem(1, 1, 2)
    problem.attach_logger(logger)
    problem([0, 0])
    problem.reset()
    logger.close()
    archive.ingest(tmp_path / "log")
    query = "SELECT algorithm, settings ->> 'info', settings ->> 'path', settings ->> 'mode' FROM algorithms"
    assert rows(archive, query) == [('my "ES"', text, "a\\b", '"x"')]


def test_folders_stay_apart_and_copies_and_damage_do_not_spread(archive, tmp_path):
    for n, name in enumerate(("hill", "random", "broken")):
        log_runs(tmp_path / "all", ioh.get_problem(1, 1, 2), POINTS[: n + 1], name, algorithm_name="algorithm_name")
    shutil.copytree(tmp_path / "all" / "hill", tmp_path / "all" / "hill - Copy")
    index = next((tmp_path / "all" / "broken").glob("*.json"))
    index.write_text(index.read_text()[:300])
    with refused("broken/IOHprofiler_f1_Sphere.json is not valid"):
        archive.ingest(tmp_path / "all")
    assert rows(archive, "SELECT algorithm, count(*) FROM runs GROUP BY 1 ORDER BY 1") == [("hill", 1), ("random", 2)]


def test_many_affine_instances_are_functions_of_mabbob(archive, tmp_path):
    values = log_runs(tmp_path, ioh.problem.ManyAffine(7, 2), POINTS[:1])
    archive.ingest(tmp_path / "log", suite="mabbob")
    assert rows(archive, "SELECT problem, best_error FROM runs") == [("mabbob/7/2", pytest.approx(values.min()))]
