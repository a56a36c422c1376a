import contextlib
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import ioh
import numpy as np
import pytest
from experiments.helpers import SPHERE, count, random_search
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from kodkod import Function, KodkodError, Recorder
from kodkod.experiments.choosing import choose_instances
from kodkod.experiments.problems import Instance
from kodkod.experiments.recorder import RunOver
from kodkod.experiments.trial import _Minimised


@given(st.lists(st.floats() | st.sampled_from([0.0, 1.0]), max_size=20), st.sampled_from([min, max]))
def test_it_keeps_each_strict_finite_improvement(values, best):
    f = Recorder(Function(lambda x: x[0], name="f", bounds=[(0, 1)], direction=best.__name__))
    assert [f([value]) for value in values] == pytest.approx(values, nan_ok=True)
    finite = [(n, value) for n, value in enumerate(values, 1) if math.isfinite(value)]
    bests = [best(finite[: n + 1], key=lambda pair: pair[1]) for n in range(len(finite))]
    assert f.improvements == sorted(set(bests)) and f.evaluations == len(values)


def test_a_run_agrees_with_iohs_own_count(archive):
    reference = ioh.get_problem(8, 3, 2)
    with archive.record("simplex", "bbob", function=8, instance=3, dimension=2, settings={"start": [1, 1]}) as f:
        minimize(lambda x: (reference(x), f(x))[1], [1, 1], method="Nelder-Mead")
    state = reference.state
    expected = ("bbob/8/2", 3, state.evaluations, state.current_best.y, state.current_best.y - reference.optimum.y)
    assert archive._store.rows("SELECT problem, instance, evaluations, best_value, best_error FROM runs") == [expected]
    assert f.best_x.tolist() == state.current_best.x.tolist()
    assert not archive.check().to_pylist()


def test_the_block_ends_at_the_budget_or_the_target(archive):
    with archive.record("a", SPHERE, budget="5d") as f:
        random_search(f)
    with archive.record("b", SPHERE, target=1) as f:
        f([[2, 0], [1, 0], [0, 0]])
    assert archive._store.rows("SELECT evaluations, status FROM runs ORDER BY algorithm") == [
        (10, "finished"),
        (2, "finished"),
    ]


def test_only_a_seed_makes_two_equal_runs_one(archive):
    for seed in (None, None, 1, 1, 2):
        with archive.record("a", SPHERE, seed=seed) as f:
            f([1, 1])
    assert archive._store.values("SELECT seed FROM runs ORDER BY 1") == [1, 2, None, None]


@pytest.mark.parametrize(("error", "status"), [(ValueError, "failed"), (KeyboardInterrupt, "unfinished")])
def test_a_broken_run_is_kept_until_its_seed_succeeds(archive, error, status):
    with pytest.raises(error), archive.record("a", SPHERE, seed=1) as f:
        f([1, 1])
        raise error
    assert archive._store.values("SELECT status FROM runs") == [status]
    with archive.record("a", SPHERE, seed=1) as f:
        f([1, 0])
    with pytest.raises(error), archive.record("a", SPHERE, seed=1) as f:
        f([1, 1])
        raise error
    assert archive._store.rows("SELECT status, best_value FROM runs") == [("finished", 1.0)]
    assert not archive.check().to_pylist()


def test_other_settings_are_refused_before_the_loop(archive):
    def record(**options):
        with archive.record("a", SPHERE, **options) as f:
            f([1, 1])
        return count(archive, "runs")

    record(settings={"step": 1})
    with pytest.raises(KodkodError, match="other settings"), archive.record("a", SPHERE, settings={"step": 2}):
        pytest.fail("the loop began")
    assert [record(budget=5, append=True), record(budget=6, replace=True), record(budget=6, replace=True)] == [2, 1, 2]


def test_mistakes_are_named_and_store_nothing(archive):
    with pytest.raises(KodkodError, match="points of 2 numbers"), archive.record("a", SPHERE) as f:
        f([1, 2, 3])
    with pytest.raises(KodkodError, match="one problem"), archive.record("a", "bbob", dimension=2):
        pass
    with pytest.raises(KodkodError, match="has ended"):
        f([1, 2])
    assert not archive.path.exists()


VALUES = st.sampled_from([math.nan, math.inf, -math.inf, 0.0, 0.5, 7.0, -7.0]) | st.floats(-3, 3)


@settings(max_examples=200)
@given(
    st.lists(st.lists(VALUES, max_size=6), max_size=5), st.integers(1, 20), st.sampled_from(["min", "max"]), st.data()
)
def test_a_population_counts_as_its_points_one_by_one(populations, budget, direction, data):
    function = Function(lambda x: x[:, 0], name="f", bounds=[(-2, 2)], direction=direction, optimum=0, vectorized=True)
    kind, target = data.draw(st.sampled_from([Recorder, _Minimised])), data.draw(st.sampled_from([None, 0.5]))

    def outcome(call):
        answers = []
        with kind(Instance(function.problem(), 1, function), budget=budget, target=target, seed=0) as f:
            for population in populations:
                answers.append(list(map(float, call(f, np.reshape(population, (-1, 1))))))
        return repr([answers, f.evaluations, f.improvements, f.best_x, f.best_error])

    assert outcome(lambda f, points: f(points)) == outcome(lambda f, points: [f(point) for point in points])


def test_threads_spend_the_budget_exactly():
    (instance,) = choose_instances(None, "bbob", None, 1, 2, 1)
    f, answered = Recorder(instance, budget=60_000), []

    def work(points):
        with contextlib.suppress(RunOver):
            while True:
                answered.append(np.size(f(points)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, [np.ones(2), np.ones((1, 2))] * 2))
    finally:
        sys.setswitchinterval(interval)
    assert sum(answered) == f.evaluations == 60_000
