"""Selectors that are really run."""

import json
import os
import shutil

import numpy as np
import pytest
from refusals import refused
from sklearn.linear_model import Ridge

import kodkod

MEMBERS = {"quick": "scipy:SLSQP", "broad": "minion:ARRDE", "simplex": "minion:NelderMead"}
PROBLEMS = {"functions": "1-3,7,8,10,15,17,21", "dimensions": 2}


@pytest.fixture(scope="module")
def lab_file(tmp_path_factory):
    archive = kodkod.open(tmp_path_factory.mktemp("lab") / "lab.duckdb")
    archive.run("bbob", algorithms=MEMBERS, instances="1-3", budget="500d", jobs=1, **PROBLEMS)
    archive.sample("bbob", instances="1-2", size="20d", jobs=1, **PROBLEMS)
    archive.train_selector(measure="anytime", name="relay")
    archive.train_selector(target=1e-3, name="schedule")
    archive.train_selector("regression", budget="500d", trees=10, name="forest")
    return archive.path


@pytest.fixture
def lab(lab_file, tmp_path):
    return kodkod.open(shutil.copy(lab_file, tmp_path))


@pytest.mark.parametrize("selector", ["relay", "schedule", "forest"])
def test_minimize_returns_the_best_point_within_the_budget_and_the_box(lab, selector):
    seen = []

    def hill(x):
        seen.append(x)
        return 7 - ((x - [0.5, 30]) ** 2).sum()

    function = kodkod.Function(hill, bounds=[(0, 1), (10, 40)], direction="max")
    found = lab.minimize(function, selector=selector, budget=900)
    assert found.nfev == len(seen) == 900 and found.success
    assert (np.min(seen, axis=0) >= [0, 10]).all() and (np.max(seen, axis=0) <= [1, 40]).all()
    assert found.fun == hill(found.x) == pytest.approx(7, abs=1e-4)
    assert lab.minimize(function, selector=selector, budget=900).x.tolist() == found.x.tolist()


def test_the_command_minimises_in_a_shared_folder(lab, cli, tmp_path, monkeypatch):
    lab.export(tmp_path / "shared")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bowl_to_minimise.py").write_text("def f(x):\n    return ((x - 1) ** 2).sum()\n")
    words = "--function bowl_to_minimise:f --bounds=-5:5 --dimensions 3 --optimum 0 --selector relay --format json"
    (row,) = json.loads(cli("selector", "minimize", "shared", *words.split()).stdout)
    assert row["value"] <= 1e-8 and row["evaluations"] < 1500 and row["x3"] == pytest.approx(1, abs=1e-3)


BRITTLE = """import os, sys
seen = []
def f(x):
    os.chdir(os.path.dirname(os.getcwd()))
    if len(seen) == 9:
        {}
    seen.append(x @ x)
    return seen[-1]
"""


@pytest.mark.parametrize(
    ("stop", "kind"),
    [("1 / 0", ZeroDivisionError), ("sys.exit()", kodkod.KodkodError), ("raise KeyboardInterrupt", KeyboardInterrupt)],
)
def test_the_best_point_outlasts_a_crash_or_ctrl_c(lab, cli, tmp_path, monkeypatch, stop, kind):
    monkeypatch.chdir(tmp_path)
    exec(BRITTLE.format(stop), names := {})
    with pytest.raises(kind) as caught:
        lab.minimize(names["f"], bounds=[(-1, 2)] * 2, selector="relay")
    best = caught.value.best_so_far
    assert best.fun == min(names["seen"]) == best.x @ best.x and not best.success and os.getcwd() == str(tmp_path)
    assert repr(best.fun) in caught.value.__notes__[0]
    (tmp_path / "brittle.py").write_text(BRITTLE.format(stop))
    words = "--function brittle:f --bounds=-1:2 --dimensions 2 --selector relay --format json"
    shown = cli("selector", "minimize", lab, *words.split(), status=1)
    assert json.loads(shown.stdout)[0]["value"] == best.fun
    assert ("Aborted" if kind is KeyboardInterrupt else stop) in shown.stderr


def test_a_selector_is_benchmarked_like_any_optimiser_and_does_as_it_said(lab, tmp_path):
    other = kodkod.open(shutil.copy(lab.path, tmp_path / "other.duckdb"))
    for archive, jobs in ((lab, 1), (other, 2)):
        archive.run("bbob", algorithms="relay", instances="1-3", budget="500d", jobs=jobs, **PROBLEMS)
    assert lab.query("FROM trajectories ORDER BY ALL") == other.query("FROM trajectories ORDER BY ALL")
    best = lab.summarize(measure="anytime").table.to_pylist()[0]
    answer = lab.recommend(dimensions=2, selector="relay")
    assert best["algorithm"] == "relay" and "1,000 evaluations" in answer.notes[1]
    assert best["mean_loss"] == pytest.approx(answer.table["expected"][0].as_py(), rel=0.2)
    again = lab.train_selector(measure="anytime", functions="1-8", name="relay")
    assert again.analysis.parameters["algorithms"] == sorted(MEMBERS)
    with refused("different code"):
        lab.run("bbob", algorithms="relay", instances=4, budget="500d", **PROBLEMS)


def test_no_cut_off_passes_the_longest_run_and_the_cost_is_stated(lab):
    answer = lab.recommend(dimensions=2, selector="schedule")
    assert max(answer.table["cutoff"].to_pylist()) == 1000
    assert (
        "target 0.001" in answer.notes[1]
        and f"{answer.table['expected'][0].as_py():,.0f} evaluations" in answer.notes[1]
    )


def test_members_that_the_archive_cannot_name_are_asked_for(study):
    study.train_selector()
    with refused("would run quick, .*--members.*of your own always needs"):
        study.minimize(np.sum, bounds=[(0, 1)] * 2)
    members = {"quick": "scipy:SLSQP", "slow": lambda f: f(f.upper), "special": "scipy:Powell"}
    assert study.minimize(np.sum, bounds=[(0, 1)] * 2, members=members, budget=50).fun == pytest.approx(0, abs=1e-9)


def test_an_archive_cannot_name_code_to_run(lab):
    with lab._store.write() as connection:
        connection.execute(
            """UPDATE runs SET algorithm_settings = '{"library": "scipy", "optimizer": "show_options"}'"""
        )
    with refused("only results"):
        lab.minimize(np.sum, bounds=[(0, 1)] * 2, selector="relay")


def test_an_estimator_runs_once_it_is_passed_again(lab):
    lab.train_selector(Ridge(alpha=3), budget="500d", name="ridge")
    with refused(r"Ridge\(alpha=3\).*using"):
        lab.minimize(np.sum, bounds=[(0, 1)] * 2, selector="ridge", using=[Ridge()])
    assert lab.minimize(np.sum, bounds=[(0, 1)] * 2, selector="ridge", using=[Ridge(alpha=3)]).fun < 1e-3


def test_a_stored_selector_is_scored_on_new_problems_as_a_fold_would_be(lab):
    lab.run("cec2017", algorithms=MEMBERS, functions="1,3-7", dimensions=2, budget="500d", runs=2, jobs=1)
    scored = lab.validate_selector(selector="relay")
    folded = lab.validate_selector(measure="anytime", split="suite", jobs=1)
    held = [row for row in folded["selector_predictions"].to_pylist() if row["suite"] == "cec2017"]
    assert scored["selector_predictions"]["cost"].to_pylist() == [row["cost"] for row in held] and len(held) == 6
    assert set(folded["selector_by_suite"]["suite"].to_pylist()) == {"bbob", "cec2017"}
    assert lab.replay("assessment", "validation")["same"].to_pylist() == [True, True]
    with refused("trained on all these problems"):
        lab.validate_selector(selector="relay", suite="bbob")
    lab.sample("cec2017", functions="1,3-7", dimensions=2, size="20d", jobs=1)
    assert len(lab.validate_selector(selector="forest")["selector_predictions"]) == 6


def test_held_out_instances_are_not_trained_on(lab):
    def validated():
        return lab.validate_selector(target=1e-3, split="instance", jobs=1)

    before = validated()
    with lab._store.write() as connection:
        connection.execute(
            """UPDATE runs SET algorithm = if(algorithm = 'quick', 'broad', 'quick')
            WHERE instance = 3 AND algorithm != 'simplex'"""
        )
    after = validated()
    steps = [
        [[s for s in r["selector_schedules"].to_pylist() if s["fold"] == n] for r in (before, after)] for n in (1, 3)
    ]
    assert steps[0][0] != steps[0][1] and steps[1][0] == steps[1][1]
    assert before["selector_predictions"]["instance"].to_pylist() == [1] * 9 + [2] * 9 + [3] * 9
