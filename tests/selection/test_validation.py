from dataclasses import replace

import numpy as np
import pytest
from selection.helpers import made_up_cases, made_up_runs

from kodkod.analyses.data.fixed_target import Ert
from kodkod.analyses.selectors import fitting
from kodkod.analyses.selectors.folds import cross_validate
from kodkod.analyses.selectors.scoring import Scorer, Trials
from kodkod.analyses.selectors.settings import Settings

INF = np.inf


def test_measures_worked_by_hand():
    scorer = Scorer(
        np.full(4, 10), np.array([100, 100, 1000, INF]), np.array([1e4, 1e4, INF, INF]), 6, Ert(), 100, True
    )
    case = np.arange(4)
    methods = {
        "selector": Trials(case, np.array([100, 1e4, INF, INF]), np.array([1000, 1e5, INF, INF])),
        "single best": Trials.free(np.array([1e4, 1e5, INF, INF])),
        "oracle": Trials.free(scorer.best),
    }
    assert scorer.compare(methods)["selector"] == pytest.approx(
        {
            "mean_log_ert": 3,
            "low": 2,
            "high": 4,
            "success_rate": 0.5,
            "best_rate": 0.5,
            "worst_rate": 0.75,
            "failure_rate": 0.25,
            "rho": 0.5 / 3 * 3.170 / 0.491,
            "penalised_mean": 4.5,
            "mean_relative_ert": (10 + 1000 + 10_000 + 1) / 4,
            "median_relative_ert": 505,
            "par10": (10 + 1000 + 10 * 100) / 3,
            "gap_closed": (4.75 - 4.5) / (4.75 - 2.5),
        }
    )
    assert scorer.curve(methods["selector"], np.array([1.9, 2, 9])).tolist() == [0, 0.25, 0.5]


@pytest.mark.parametrize(
    "settings",
    [
        *(Settings(model, trees=5) for model in fitting.MODELS if model != "relay"),
        Settings("regression", "icarus", trees=5),
        Settings("auto", "greedy", 2, trees=3),
    ],
    ids=lambda settings: f"{settings.model}-{settings.portfolio}",
)
def test_a_held_out_problems_performance_cannot_change_what_is_chosen_for_it(settings):
    rows = list(made_up_runs(functions=(1, 2, 4), dimensions=(2,)))
    # On function 2, `special` alone now succeeds: at once, or so late that it would move the penalty.
    changed = [
        (a, f, d, (1, 10**9)[n % 2], a == "special") if f == 2 else (a, f, d, *run)
        for n, (a, f, d, *run) in enumerate(rows)
    ]
    before, after = (cross_validate(made_up_cases(r), settings, keep_repeats=1).folds for r in (rows, changed))

    def same(one, other):
        arrays, others = one.selector.arrays, other.selector.arrays
        return arrays.keys() == others.keys() and all(np.array_equal(arrays[key], others[key]) for key in arrays)

    assert same(before[1], after[1])
    assert (before[1].option == after[1].option).all()
    assert not same(before[0], after[0])  # the change does show where function 2 is trained on


def test_held_out_features_do_not_reach_the_scaling():
    cases = made_up_cases()
    moved = replace(cases, features=np.where((cases.function == 1)[:, None], 1e6, cases.features))
    one, other = (cross_validate(c, Settings("regression", trees=2), keep_repeats=1).folds[0] for c in (cases, moved))
    assert np.array_equal(one.selector.arrays["scaling"], other.selector.arrays["scaling"])


@pytest.mark.parametrize("model", ["pairwise-forest", "regression"])
def test_telling_features_find_the_best_among_known_problems_and_pay_for_the_sample(model):
    validation = cross_validate(made_up_cases(), Settings(model, trees=30), "instance")
    found = validation.scorer.compare(validation.methods)
    cases = validation.cases
    assert found["selector"]["best_rate"] == 1
    assert found["selector"]["mean_log_ert"] == pytest.approx(np.log10(cases.loss.min(1) / cases.dimension + 20).mean())
    assert found["random"]["success_rate"] == pytest.approx(np.isfinite(cases.loss).mean())


def test_a_schedule_pays_for_no_sample():
    trials = cross_validate(made_up_cases(), Settings(), folds=2).methods["selector"]
    np.testing.assert_array_equal(trials.paid, trials.loss)


def test_each_repeat_holds_out_every_case_once_and_keeps_functions_whole():
    cases = made_up_cases()
    folds = cross_validate(cases, Settings("regression", trees=1), repeats=2, folds=3).folds
    assert np.bincount(np.concatenate([fold.held for fold in folds])).tolist() == [2] * len(cases.problem)
    assert all(np.isin(cases.function, cases.function[fold.held]).sum() == len(fold.held) for fold in folds)
