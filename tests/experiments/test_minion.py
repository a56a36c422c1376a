import math
import signal
import sys

import ioh
import minionpy
import numpy as np
import pytest
from experiments.helpers import SPHERE
from refusals import refused

from kodkod import Function
from kodkod.experiments.choosing import choose_instances
from kodkod.experiments.minion import METHODS, options_of
from kodkod.experiments.optimizers import resolve_optimizers
from kodkod.experiments.trial import make_run


def one_run(method, problem, budget, target=None, seed=1, **settings):
    (optimizer,) = resolve_optimizers(f"minion:{method}", settings).values()
    suite, function, dimension = (problem, None, None) if callable(problem) else problem
    (instance,) = choose_instances(None, suite, None, function, dimension, 1)
    return make_run(optimizer, instance, budget, target, seed)


@pytest.mark.parametrize("method", METHODS)
def test_each_is_seeded_restarted_and_stopped_exactly(method, capfd):
    calls = []

    def patchy(x):
        calls.append(x)
        return math.nan if x[0] < -0.5 else -math.inf if x[1] < -0.8 else x @ x

    function = Function(patchy, bounds=(-1, 2), dimension=2, optimum=0)
    for budget in (1, 7, 1001):
        calls.clear()
        trace = one_run(method, function, budget)
        assert (trace.status, trace.length) == ("finished", budget) and len(calls) <= budget
        assert np.min(calls) >= -1 and np.max(calls) <= 2
    again, other = (one_run(method, function, 1001, seed=seed).values.tolist() for seed in (1, 2))
    assert again == trace.values.tolist() != other
    solved = one_run(method, ("bbob", 1, 2), 20_000, target=0.01)
    assert solved.errors[-1] <= 0.01 < solved.errors[:-1].min(initial=1) and solved.length == solved.evaluations[-1]
    assert options_of(method) and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("problem", [("bbob", 15, 10), ("cec2017", 5, 10)])
def test_a_run_is_that_of_the_bare_library(problem):
    bare = ioh.get_problem(15, 1, 10) if problem[0] == "bbob" else minionpy.CEC2017Functions(5, 10)
    points, values, bound = [], [], 5 if problem[0] == "bbob" else 100

    def objective(rows):
        points.extend(rows)
        values.extend(bare(rows))
        return values[-len(rows) :]

    seed = int(np.random.default_rng(1).integers(2**31))
    minionpy.Minimizer(objective, [(-bound, bound)] * 10, algo="jSO", maxevals=3000, seed=seed).optimize()
    least, first = np.unique(np.minimum.accumulate(values[:3000]), return_index=True)
    trace = one_run("jSO", problem, 3000)
    assert (trace.values.tolist(), trace.evaluations.tolist()) == (least[::-1].tolist(), (first[::-1] + 1).tolist())
    assert trace.best_x.tolist() == points[first[0]]


def test_a_maximised_function_is_called_with_whole_populations():
    sizes = []

    def hill(points):
        sizes.append(len(points))
        return -(points**2).sum(axis=1)

    function = Function(hill, bounds=(-1, 2), dimension=2, direction="max", optimum=0, vectorized=True)
    trace = one_run("DE", function, 1010, population_size=20, x_tol=-1)
    assert sizes == [20] * 50 + [10] and -1e-8 < trace.values[-1] <= 0


@pytest.mark.parametrize("method", ["jSO", "LSRTDE", "DA", "L_BFGS_B", "GradientDescent"])
def test_crashes_and_interrupts_get_through_the_library(method):
    calls = []

    def brittle(x):
        calls.append(x)
        return x @ x if len(calls) < 9 else 1 / 0

    trace = one_run(method, Function(brittle, bounds=(-1, 2), dimension=2), 500)
    assert (trace.status, trace.message, len(calls)) == ("failed", "ZeroDivisionError: division by zero", 9)
    assert "1 / 0" in trace.traceback and len(trace.values)

    def interrupt(frame, event, argument):
        """Ctrl-C mostly arrives in compiled code, and is then raised in the library's own wrapper."""
        if frame.f_code.co_name == "wrapper" and "minionpy" in frame.f_code.co_filename:
            calls.append(None)
            if len(calls) == 30:
                signal.raise_signal(signal.SIGINT)

    sys.setprofile(interrupt)
    try:
        trace = one_run(method, ("bbob", 15, 5), 100_000)
    finally:
        sys.setprofile(None)
    assert (trace.status, trace.message) == ("unfinished", None) and trace.length < 100_000
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_names_and_settings_are_checked_and_stored(archive):
    assert list(resolve_optimizers("minion:l-shade,MINION:bipop-acmaes")) == ["minion:LSHADE", "minion:BIPOP_aCMAES"]
    for algorithm, settings, message in [
        ("minion:jS0", {}, "did you mean minion:jSO"),
        ("minion:DE", {"memory_size": 5}, "has no setting memory_size"),
        ("minion:DE", {"population_size": 2.5}, "population_size of minion:DE must be of the type int"),
        ("minion:jSO", {"population_size": 1}, "at least 4"),
    ]:
        with refused(message):
            archive.run(SPHERE, algorithms=algorithm, settings=settings)
    whole, real, usual = (one_run("DE", SPHERE, 200, mutation_rate=rate).values.tolist() for rate in (1, 1.0, 0.5))
    assert whole == real != usual
    archive.run(SPHERE, algorithms="minion:DE", settings={"mutation_rate": 1}, budget=50)
    assert archive._store.rows("SELECT algorithm, algorithm_settings, algorithm_code FROM runs") == [
        (
            "minion:DE",
            '{"library": "minionpy", "mutation_rate": 1, "optimizer": "DE"}',
            f'{{"optimizer": "minionpy {minionpy.__version__} DE"}}',
        )
    ]
