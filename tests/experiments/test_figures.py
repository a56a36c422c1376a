"""A user's own experiments give the figures that the data supports, and no others."""

import contextlib
import math

import ioh
import numpy as np
import pytest
from experiments.helpers import SPHERE, random_search
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused

from kodkod import Function
from kodkod.analyses.performance.convergence import read_convergence
from kodkod.analyses.performance.ecdf import target_sets
from kodkod.experiments.recorder import reflected


def es(f):
    """The tutorial's (1+1) evolution strategy, whose first steps often leave the box."""
    while True:
        x, step = f.rng.uniform(f.lower, f.upper), 2.0
        best = f(x)
        while step > 1e-9:
            candidate = x + step * f.rng.normal(size=f.dimension)
            if (value := f(candidate)) < best:
                x, best, step = candidate, value, step * 1.5
            else:
                step *= 1.5**-0.25


def rows(archive, sql):
    return [tuple(row.values()) for row in archive.query(sql).to_pylist()]


def notes(result):
    return " ".join(result.analysis.notes)


def test_bbob_is_evaluated_outside_the_box_as_under_record(archive):
    archive.run("bbob", algorithms=es, functions=1, dimensions=10, budget="2000d")
    for instance, seed in rows(archive, "SELECT instance, seed FROM runs"):
        with archive.record("loop", "bbob", function=1, dimension=10, instance=instance, seed=seed, target=1e-8) as f:
            es(f)
    (made,), (recorded,) = rows(archive, "SELECT ert FROM ert WHERE target = 1e-8")
    assert made == recorded < 1000
    assert rows(archive, "SELECT DISTINCT outside FROM runs") == [("evaluated",)]
    for instance, x, value, seconds in rows(archive, "SELECT instance, best_x, best_value, seconds FROM runs"):
        assert ioh.get_problem(1, instance, 10)(x) == value and 0 < seconds < 60


def test_a_users_function_is_never_called_outside_its_box_and_shows_no_plateau(archive):
    def bowl(x):
        assert (np.abs(x) <= 5).all()
        return ((x - 3.9) ** 2).sum()

    archive.run(Function(bowl, bounds=(-5, 5), dimension=10, optimum=0), algorithms=es, runs=5, budget="2000d")
    assert rows(archive, "SELECT successes, ert < 1500 FROM ert WHERE target = 1e-8") == [(5, True)]
    assert rows(archive, "SELECT DISTINCT outside, round(best_x[1], 2) FROM runs") == [("reflected", 3.9)]


def test_a_point_that_is_not_finite_costs_an_evaluation_and_no_call(archive):
    archive.run(SPHERE, algorithms={"lost": lambda f: f([[np.nan, 0], [np.inf, 0], [4, 0]])})
    assert rows(archive, "SELECT evaluations, best_x, best_value FROM runs") == [(3, [2, 0], 4)]


@given(st.floats(-1e3, 1e3), st.floats(-9, 9), st.floats(0.1, 9))
def test_reflection_is_bouncing_between_the_walls(x, low, width):
    bounced, high = x, low + width
    while not low <= bounced <= high:
        bounced = 2 * (low if bounced < low else high) - bounced
    (found,) = reflected(np.array([x]), np.array([low]), np.array([high]))
    assert low <= found <= high and found == pytest.approx(bounced, abs=1e-7)


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """One algorithm twice with the same seeds, stopped at 1e-3 and at 1e-8."""
    import kodkod

    archive = kodkod.open(tmp_path_factory.mktemp("stopped") / "a.duckdb")
    for name, target in (("early", 1e-3), ("late", 1e-8)):
        archive.run("bbob", algorithms={name: es}, functions=1, dimensions="2-11", runs=2, budget="300d", target=target)
    return archive


def test_a_run_stopped_by_its_target_cannot_say_about_harder_ones(stopped):
    for relation in ("ert WHERE target = 1e-8", "instance_ert WHERE target = 1e-8", "ert_at(3e-7)", "hits_at(1e-8)"):
        assert rows(stopped, f"SELECT DISTINCT algorithm FROM {relation}") == [("late",)]
    assert rows(stopped, "SELECT count(*), min(successes) FROM ert WHERE target = 1e-3") == [(20, 10)]
    summary = stopped.summarize()
    assert summary.table["algorithm"].to_pylist() == ["late"] and "stopped at the target 0.001" in notes(summary)
    with refused("stopped at the target 0.001"):
        stopped.summarize(algorithms="early", target=1e-8)
    assert stopped.summarize(algorithms="early").analysis.parameters["target"] == 1e-3
    assert stopped.check().to_pylist() == []


@pytest.mark.parametrize("options", [{}, {"budget": "300d"}])
def test_an_algorithm_does_not_differ_from_itself_stopped_earlier(stopped, options):
    found = stopped.compare(**options)
    assert found.table["mean_rank"].to_pylist() == [1.5, 1.5] and "clipped" in notes(found)
    assert stopped.summarize(budget="300d").table["success_rate"].to_pylist() == [None, 1]


def test_curves_end_where_the_runs_were_stopped(stopped):
    assert target_sets(stopped._store, "runs")[0][-1] == 1e-3
    (curves,) = read_convergence(stopped, "runs", ["bbob/1/2"])
    assert np.count_nonzero(curves.curves["early"].quartiles[1] <= 1e-3) == 1


def test_coco_runs_cannot_say_below_their_final_target(archive, data):
    archive.ingest(data / "coco" / "archives", jobs=1)
    lost_successes = """FROM ert_at(1e-10) a JOIN ert b USING (algorithm, problem)
        WHERE b.target = 1e-8 AND b.successes > a.successes"""
    assert rows(archive, lost_successes) == []
    assert len(rows(archive, "FROM ert_at(1e-10)")) < len(rows(archive, "FROM ert_at(2e-8)"))


def test_an_interrupted_block_enters_no_figure(archive):
    def record(seed, points):
        with archive.record("a", SPHERE, seed=seed) as f:
            f(points)
            if len(points) == 1:
                raise KeyboardInterrupt

    record(1, [[1, 1], [0, 0]])
    with pytest.raises(KeyboardInterrupt):
        record(2, [[2, 2]])
    assert rows(archive, "SELECT runs, ert FROM ert WHERE target = 1e-8") == [(1, 2)]
    assert rows(archive, "SELECT best_error FROM error_at(2)") == [(0,)]
    assert "Interrupted runs are left out: a (1)" in notes(archive.summarize())
    assert archive.check().to_pylist() == []


def test_a_crash_costs_its_evaluations_but_crashes_alone_give_no_figure(archive):
    for name, seed, x in (("some", 1, [0, 0]), ("some", 2, [1, 1]), ("all", 1, [1, 1])):
        with contextlib.suppress(ZeroDivisionError), archive.record(name, SPHERE, seed=seed) as f:
            1 / (f(x) - 2)
    assert rows(archive, "SELECT algorithm, ert FROM ert WHERE target = 1e-8") == [("some", 2)]
    for summary in (archive.summarize(), archive.summarize(budget=9), archive.summarize(budget=9, measure="anytime")):
        assert summary.table["algorithm"].to_pylist() == ["some"]
        assert "Some runs crashed: all (1), some (1)" in notes(summary)


def test_a_run_in_which_all_crash_fails_and_shows_the_users_line(archive, cli, user_module):
    user_module("def es(f):\n    f(f.lowr)\n")
    words = ("run", archive, "--suite", "bbob", "--functions", 1, "--dimensions", 2, "--algorithms", "mine:es")
    shown = cli(*words, status=1).stderr
    assert 'mine.py", line 2' in shown and "f(f.lowr)" in shown and "trial.py" not in shown
    user_module("def es(f):\n    f(f.lower)\n")  # mending it needs no option
    cli(*words)
    assert rows(archive, "SELECT status, count(*) FROM runs GROUP BY ALL") == [("finished", 5)]


def test_the_same_command_tries_crashed_runs_again(archive, tmp_path):
    def flaky(x):
        if not (tmp_path / "ready").exists():
            (tmp_path / "ready").touch()
            raise OSError("no licence free")
        return x @ x

    options = {
        "function": Function(flaky, bounds=(0, 1), dimension=2),
        "algorithms": random_search,
        "runs": 3,
        "budget": 5,
    }
    counts = [archive.run(**options).select(["runs", "added", "failed"]).to_pylist() for _ in range(2)]
    assert counts == [[{"runs": 3, "added": 3, "failed": 1}], [{"runs": 3, "added": 1, "failed": 0}]]


def test_a_beaten_optimum_neither_ends_a_run_nor_hides_who_is_better(archive):
    known = Function(lambda x: x @ x, name="known", bounds=(-2, 3), dimension=2, optimum=1)
    archive.run(known, algorithms=[es, random_search], budget=200)
    assert rows(archive, "SELECT DISTINCT evaluations, best_error < -0.5 FROM runs") == [(200, True)]
    assert archive.summarize(budget=200).table.select(["algorithm", "mean_rank"]).to_pydict() == {
        "algorithm": ["es", "random_search"],
        "mean_rank": [1, 2],
    }
    assert "beat the stated optimum: es (1), random_search (1)" in " ".join(archive.summarize().analysis.notes)
    assert read_convergence(archive, "runs", ["user/known/2"])[0].measure == "value"


def test_runs_that_were_evaluated_outside_a_cec_box_take_no_mirrored_ones(archive):
    def record(seed):
        with archive.record("far", "cec2017", function=3, dimension=2, seed=seed) as f:
            f([150, 0])

    record(1)
    with archive._store.write() as connection:
        connection.execute("UPDATE runs SET outside = 'evaluated'")  # as format 0001 has them
    with refused("outside a CEC suite's"):
        record(2)


def test_cec_runs_are_solved_at_zero_and_stay_in_the_box(archive):
    archive.run("cec2017", algorithms="scipy:BFGS", functions=3, dimensions=2, budget=2000)
    with archive.record("far", "cec2017", function=3, dimension=2) as f:
        f([150, 0])
    assert rows(archive, "SELECT best_error, outside FROM runs WHERE algorithm != 'far'") == [(0, "reflected")]
    assert f.best_x.tolist() == [50, 0]


def test_withdrawn_and_deviant_cec_functions(archive):
    archive.sample("cec2017", dimensions=10, size=4)
    archive.sample("cec2013", functions="4,5,21", dimensions=2, size=4)
    assert rows(archive, "SELECT count(*), bool_or(function = 2) FROM samples WHERE dimension = 10") == [(29, False)]
    keys = rows(archive, "SELECT problem FROM samples WHERE dimension = 2 ORDER BY function")
    assert keys == [("cec2013/4/2",), ("cec2013/5/pygmo/2",), ("cec2013/21/pygmo/2",)]


def test_runs_do_not_beat_their_own_checkpoints(archive, tmp_path):
    archive.run("cec2017", algorithms={"exact": es}, functions="3,5", dimensions=2, runs=12, budget=20_000)
    marks = [int(20_000 * share) for share in (0.01, 0.02, 0.03, 0.05, *np.arange(1, 11) / 10)]
    (tmp_path / "filed").mkdir()
    for function in (3, 5):
        query = f"SELECT best_error FROM error_at(?) WHERE function = {function} ORDER BY run_id"
        matrix = [archive.query(query, [mark])["best_error"].to_pylist() for mark in marks]
        np.savetxt(tmp_path / "filed" / f"filed_{function}_2.txt", matrix)
    archive.ingest(tmp_path / "filed", suite="cec2017", values="errors")
    assert len(set(rows(archive, "SELECT ert FROM ert WHERE target = 1e-2 AND function = 3"))) == 2
    for options, column in (
        ({"target": 1e-2}, "mean_log_ert"),
        ({"budget": 300}, "mean_log_error"),
        ({"budget": 20_000, "measure": "anytime"}, "mean_loss"),
    ):
        summary = archive.summarize(**options)
        one, other = summary.table[column].to_pylist()
        assert math.isclose(one, other) and "recorded only checkpoints" in notes(summary)


def test_the_success_rate_at_a_budget_is_that_of_runs(archive, data):
    archive.ingest(data / "cec" / "2017" / "jSO", suite="cec2017")
    files = [data / "cec" / "2017" / "jSO" / f"jSO_{function}_10.txt" for function in range(1, 31)]
    share = np.mean([np.loadtxt(file)[-1] <= 1e-8 for file in files])
    found = archive.summarize(budget="10000d", dimensions=10, functions="1-30").table["success_rate"][0].as_py()
    assert found == pytest.approx(share) == pytest.approx(0.30, abs=0.005)


@pytest.mark.parametrize(("name", "dimension"), [("NGOpt", 5), ("MetaModel", 2), ("CMandAS2", 5), ("CmaFmin2", 3)])
def test_nevergrads_wizards_run_and_follow_the_seed(archive, name, dimension):
    found = []
    for _ in range(2):
        archive.run("bbob", algorithms=name, functions=8, dimensions=dimension, instances=1, budget=90)
        found += rows(archive, "SELECT status, best_x FROM runs")
        archive.remove(rows(archive, "SELECT source_id FROM sources")[0][0])
    assert found[0] == found[1] and found[0][0] == "finished"
