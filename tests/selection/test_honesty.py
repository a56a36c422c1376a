"""Baselines, intervals and costs that do not flatter a selector."""

from dataclasses import replace

import ioh
import numpy as np
import pytest
from refusals import refused
from selection.helpers import made_up_runs, performance_of, write_runs

from kodkod.analyses.jobs import Job
from kodkod.analyses.selectors import fitting
from kodkod.analyses.selectors.cases import Cases
from kodkod.analyses.selectors.folds import cross_validate
from kodkod.analyses.selectors.intervals import bounds, comparisons, verdict
from kodkod.analyses.selectors.plans import Step, _one_pass
from kodkod.analyses.selectors.reading import read_performance
from kodkod.analyses.selectors.round_robin import round_robin
from kodkod.analyses.selectors.settings import Settings


def of_erts(erts):
    return Cases.without_features(performance_of([[[(ert, True)] for ert in row] for row in erts]))


def test_the_single_best_is_that_of_hindsight():
    # Leaving a function out always favours the algorithm that is bad on it.
    validation = cross_validate(of_erts([[10, 1000], [1000, 11]] * 3), Settings("by-dimension"))
    found = validation.compare()
    assert found["single best"]["penalised_mean"] == pytest.approx(2) and found["selector"]["penalised_mean"] == 3
    assert found["selector"]["gap_closed"] == pytest.approx(-1 / (2 - np.log10(110) / 2))
    assert "not worth using" in verdict(validation, comparisons(validation, 0))


def test_a_round_robin_worked_by_hand():
    # Rounds end at 1, 2, 3, 4, 5, 7 and 9 evaluations of each.
    assert round_robin(performance_of([[[(9, False)], [(6, True)]], [[(3, True)], [(9, True)]]])).tolist() == [13, 5]


def test_intervals_over_functions_hold_their_level():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        leads = rng.normal(0.3, 1, 8)
        low, high = bounds(leads[rng.integers(8, size=(1000, 8))].mean(axis=1), 8)
        covered.append(low <= 0.3 <= high)
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.isnan(bounds(leads, 4)).all()


def test_a_selector_that_never_left_the_single_best_is_not_sure_to_equal_it():
    validation = cross_validate(of_erts([[10, 1000]] * 9 + [[100, 10]]), Settings("by-dimension"))
    single = comparisons(validation, 0)[1]
    assert single["low"] < single["lead"] == 0 < single["high"]


def test_the_high_end_of_a_lead_allows_for_the_luck_of_training():
    validation = cross_validate(of_erts([[10, 1000], [1000, 11]] * 20), Settings("by-dimension"))
    as_if_stored = replace(validation, folds=[fold._replace(number=1) for fold in validation.folds])
    trained, fixed = (comparisons(each, 0)[1] for each in (validation, as_if_stored))
    added = np.sqrt((trained["high"] - trained["lead"]) ** 2 - (fixed["high"] - fixed["lead"]) ** 2)
    # Half of the 40 leads are 0, and half about -2. Student's t is 2.02.
    assert added == pytest.approx(2.02 / np.sqrt(40) * np.sqrt(40 / 39), rel=0.2) and trained["low"] == fixed["low"]


def test_a_bootstrap_interval_has_its_estimate_and_the_papers_interval_beside_it(study):
    rows = study.bootstrap_selector("regression", resamples=20, trees=5, jobs=1).table.to_pylist()
    assert {"par10", "gap_closed"} < {row["measure"] for row in rows} and "rho" not in {row["measure"] for row in rows}
    for row in rows:
        assert row["low"] <= row["value"] <= row["high"] and row["sample_low"] <= row["sample_high"]


def test_where_turns_gain_nothing_the_answer_is_the_single_best():
    selector = fitting.fit(of_erts([[500, 20]] * 6), Settings(), 0)
    assert [(step.algorithm, step.until) for step in selector.plan(0, 1)] == [(1, 20)]


def test_a_run_that_only_its_budget_stopped_is_charged_up_to_the_cut_off(archive):
    def late(f):
        for _ in range(39 if f.problem.function == 1 else 1000):
            f(f.upper)
        f(ioh.get_problem(1, 1, 2).optimum.x)

    archive.run("bbob", algorithms=late, functions="1,2", dimensions=2, instances=1, budget=50)
    archive.run("bbob", algorithms=late, functions=3, dimensions=2, instances=1, budget=10)
    trained = archive.train_selector()
    assert max(trained["selector_schedules"]["cutoff"].to_pylist()) <= 50
    performance = read_performance(Job(archive._store, trained.analysis.parameters)).cases.performance
    assert _one_pass((Step(0, until=50),), performance)[0].tolist() == [40, 50, 50]


@pytest.mark.parametrize(("name", "jitter", "runs"), [("random", 1, 2), ("twins", 0, 1), ("DIRECT", 1, 1)])
def test_an_algorithm_that_repeats_itself_runs_once(archive, tmp_path, name, jitter, runs):
    rows = [(name, 1, 2, length + jitter * n, hit) for n in range(3) for length, hit in ((10, True), (100_000, False))]
    archive.ingest(write_runs(tmp_path / "runs.csv", rows))
    for resume in (True, False):
        steps = archive.train_selector(resume=resume)["selector_schedules"]
        assert min(max(steps["run"].to_pylist()), 2) == runs


def test_runs_without_instances_cannot_be_split_by_them(archive, tmp_path):
    archive.ingest(write_runs(tmp_path / "runs.csv", made_up_runs()))
    with refused("name their instance"):
        archive.validate_selector(split="instance")
    with refused("only one suite"):
        archive.validate_selector(split="suite")
