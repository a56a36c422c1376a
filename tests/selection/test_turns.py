"""Pausing optimisers, and letting them take turns."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kodkod
from kodkod.analyses.data.courses import TICKS
from kodkod.analyses.selectors.relays import play
from kodkod.experiments.optimizers import resolve_optimizers
from kodkod.experiments.turns import Turn, take_turns


def watched(budget, seed=1):
    seen = []

    def bumpy(x):
        seen.append(tuple(x))
        return float((x**2).sum() + np.sin(3 * x).sum())

    return kodkod.Recorder(kodkod.Function(bumpy, bounds=(-3, 3), dimension=3), budget=budget, seed=seed), seen


def walk(f):
    while True:
        f(f.rng.uniform(f.lower, f.upper, (7, f.dimension)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["scipy:SLSQP", "scipy:COBYQA", "scipy:direct", "scipy:differential_evolution", "minion:jSO", "DE", walk]
)
def test_a_paused_run_goes_on_as_if_nothing_had_happened(name):
    (optimizer,) = resolve_optimizers([name]).values()
    threads, optimizers = threading.active_count(), {"A": optimizer.load()}
    f, paused = watched(90)
    with f:
        take_turns(
            f, [Turn("A", 0, 13), Turn("A", 1, 20), Turn("A", 0, 41), Turn("A", 1, 30), Turn("A", 0)], optimizers
        )
    f, whole = watched(90)
    with f:
        take_turns(f, [Turn("A")], optimizers)
    assert paused[:13] + paused[33:61] + paused[71:] == whole[:60] and len(paused) == 90
    assert threading.active_count() == threads


legs = st.tuples(st.integers(0, 2), st.integers(1, 60), st.sampled_from([1, 2, 5, TICKS]))


@given(st.lists(legs, max_size=4), st.integers(0, 2), st.integers(0, 1000), st.sampled_from([1, 3]))
def test_a_relay_really_reaches_what_playing_its_recorded_runs_says(steps, last, seed, tick):
    rng, budget = np.random.default_rng(seed), tick * TICKS
    scripts = (rng.uniform(0, 2, (3, 1)) - (rng.random((3, budget)) * (rng.random((3, budget)) < 0.1)).cumsum(1)).clip(
        -7
    )
    steps = [*steps, (last, TICKS, TICKS)]

    def member(script):
        return lambda f: f(script[:, None])

    f = kodkod.Recorder(kodkod.Function(lambda x: 10 ** x[0], name="f", bounds=[(-9, 9)]), budget=budget, seed=0)
    turns = [Turn(a, 0, until * tick, patience * tick, tick) for a, until, patience in steps]
    with f:
        take_turns(f, turns, dict(enumerate(map(member, scripts))))
    errors = np.c_[np.full(3, 300), scripts[:, tick - 1 :: tick]]
    ((loss, final),) = play(errors[None], np.array(steps))
    at, values = np.array(f.improvements).T
    area = np.diff((2 - np.log10(values)) / 10, prepend=0) @ (budget - at + 1) / budget
    assert final == pytest.approx(np.log10(f.best_value)) and loss == pytest.approx(1 - area, abs=0.005)


def test_the_function_is_called_in_the_callers_thread_and_its_errors_pass():
    threads = set()

    def fails(x):
        threads.add(threading.current_thread())
        return 1 / (f.evaluations < 10)

    f, before = kodkod.Recorder(kodkod.Function(fails, bounds=(0, 1), dimension=2), budget=50), threading.active_count()
    with pytest.raises(ZeroDivisionError), f:
        take_turns(f, [Turn("A", 0, 5), Turn("A", 1)], {"A": walk})
    assert threads == {threading.current_thread()} and threading.active_count() == before


def test_a_crashed_member_loses_its_turn_and_the_next_starts_at_the_best_point(caplog):
    def crashes(f):
        f([1, 1, 1]), f([-0.5, -0.5, -0.5]), f([2, 2, 2])
        raise ValueError("lost")

    def stays(f):
        while True:
            f(f.start())

    f, seen = watched(6)
    with f:
        take_turns(f, [Turn("A"), Turn("B", from_best=True)], {"A": crashes, "B": stays})
    assert seen[3] == seen[1] != seen[4] and "A crashed" in caplog.text
    with pytest.raises(kodkod.KodkodError, match="without calling"):
        take_turns(watched(6)[0], [Turn("A")], {"A": lambda f: None})
