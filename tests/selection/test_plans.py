from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selection.helpers import made_up_cases, made_up_runs, performance_of

from kodkod.analyses.selectors import fitting
from kodkod.analyses.selectors.cases import Cases
from kodkod.analyses.selectors.plans import Step, describe, plan_ert
from kodkod.analyses.selectors.settings import Settings

cell = st.lists(st.tuples(st.integers(1, 40), st.booleans()), min_size=1, max_size=3)
turns = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(1, 25)), min_size=1, max_size=6)


def played(plan, drawn):
    """Evaluations spent and whether the target was hit, playing one pass evaluation by evaluation."""
    spent = 0
    for step in plan:
        length, hit = drawn[step.algorithm, step.run]
        for evaluation in range(int(step.start) + 1, int(min(step.until, length)) + 1):
            spent += 1
            if hit and evaluation == length:
                return spent, True
    return spent, False


@given(st.tuples(cell, cell), turns)
def test_ert_of_a_plan_equals_playing_out_every_combination_of_runs(cells, turns):
    reached, plan = {}, []
    for algorithm, run, more in turns:
        start = reached.get((algorithm, run), 0)
        reached[algorithm, run] = start + more
        plan.append(Step(algorithm, run, start, start + more))
    draws = product(*(cells[algorithm] for algorithm, _ in reached))
    spent, hits = np.sum([played(plan, dict(zip(reached, draw, strict=True))) for draw in draws], axis=0)
    assert plan_ert(tuple(plan), performance_of([cells]))[0] == pytest.approx(spent / hits if hits else np.inf)


def test_one_unlimited_step_has_the_algorithms_ert():
    performance = performance_of([[[(10, True), (30, True), (20, False)]]])
    assert plan_ert((Step(0),), performance)[0] == pytest.approx(30) == performance.loss[0, 0]


def test_plans_in_words():
    assert describe((Step(1),), ("A", "B")) == "B"
    assert describe((Step(0, 0, 0, 5), Step(0, 1, 0, 7), Step(0, 0, 5)), ("A",)) == "A 5, A#2 7, A ..end"


@pytest.mark.parametrize("resume", [True, False])
def test_a_schedule_tries_the_quick_algorithm_first_and_solves_everything(resume):
    cases = made_up_cases()
    selector = fitting.fit(cases, Settings(resume=resume), 0)
    ert, _ = selector.losses(cases, np.arange(len(cases.problem)), selector.choose(cases.features, cases.dimension))
    plan = selector.plan(0, 2)
    assert plan[0].algorithm == 0 and plan[0].until < 500
    assert (ert < 30 * cases.loss.min(axis=1)).all()
    assert resume or all(step.start == 0 for step in plan)


def test_a_schedule_restarts_an_algorithm_whose_runs_hit_early_or_never():
    performance = performance_of([[[(10, True), (100_000, False)]]] * 3)
    selector = fitting.fit(Cases.without_features(performance), Settings(), 0)
    assert plan_ert(selector.plan(0, 1), performance)[0] < 0.6 * performance.loss[0, 0]


def test_an_algorithm_that_solved_nothing_in_training_still_gets_its_turn():
    selector = fitting.fit(made_up_cases(made_up_runs(functions=(1, 2, 3))), Settings(), 0)
    unseen = made_up_cases(made_up_runs(functions=(4,))).performance
    assert np.isfinite(plan_ert(selector.plan(0, 2), unseen)).all()


def test_an_unseen_dimension_gets_the_nearest_schedule_in_proportion():
    selector = fitting.fit(made_up_cases(made_up_runs(dimensions=(2, 10), runs=1)), Settings(), 0)
    assert selector.choose(np.empty((3, 0)), np.array([3, 5, 40])).tolist() == [0, 1, 1]
    assert [step.until for step in selector.plan(1, 40)] == [4 * step.until for step in selector.plan(1, 10)]


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=3))
def test_a_schedule_solves_whatever_a_member_solves_and_never_beats_the_fastest_run(cells):
    performance = performance_of(cells)
    ert = plan_ert(fitting.fit(Cases.without_features(performance), Settings(), 0).plan(0, 1), performance)
    fastest = [min((length for runs in row for length, hit in runs if hit), default=np.inf) for row in cells]
    assert (np.isfinite(ert) == np.isfinite(fastest)).all()
    assert (ert * (1 + 1e-9) >= fastest).all()


@pytest.mark.filterwarnings("error")
def test_runs_that_crashed_before_their_first_evaluation_cost_nothing():
    performance = performance_of([[[(0, False)], [(50, True)]], [[(5, True)], [(0, False)]], [[(0, False)]] * 2])
    plan = fitting.fit(Cases.without_features(performance), Settings(), 0).plan(0, 1)
    assert plan_ert(plan, performance).tolist() == [50, 5, np.inf]
