import json

import numpy as np
import pytest
from refusals import refused
from suites.helpers import add_features, add_hits, add_runs, by, problems

from kodkod.analyses.suites.friedman import judge
from kodkod.errors import KodkodError

RUNS = np.arange(1.0, 9)
TWELVE = problems(range(1, 13))


def mean_ranks(result):
    return by(result["comparison"], "algorithm", "mean_rank")


def notes(result):
    return " ".join(result.analysis.notes)


def add_three(archive, on=TWELVE, runs=RUNS, **columns):
    for algorithm, shift in (("a", 0), ("b", 0.5), ("c'; --", 100)):
        add_runs(archive, algorithm, on, runs + shift, **columns)


def test_command_prints_mean_ranks_and_replays(archive, cli):
    add_three(archive)
    rows = json.loads(cli("compare", archive, "--format", "json").stdout)
    assert [(r["mean_rank"], r["better_than"], r["worse_than"]) for r in rows] == [(1.5, 1, 0), (1.5, 1, 0), (3, 0, 2)]
    assert rows[0]["critical_difference"] == pytest.approx(2.3437 * (12 / 72) ** 0.5, rel=1e-4)
    assert list(mean_ranks(archive.compare(ranking="mean")).values()) == [1, 2, 3]
    assert "no_difference" in cli("compare", archive, "--test", "ad", "--show", "pairs").stdout
    add_runs(archive, "later", TWELVE, RUNS)
    assert archive.replay().select(["same", "stale"]).to_pylist() == [{"same": True, "stale": False}] * 3


def test_errors_are_clipped_at_the_target(archive):
    add_runs(archive, "a", TWELVE, RUNS * 1e-14)
    add_runs(archive, "b", TWELVE, RUNS * 1e-10)
    assert mean_ranks(archive.compare()) == {"a": 1.5, "b": 1.5}
    assert mean_ranks(archive.compare(target=1e-12)) == {"a": 1, "b": 2}


@pytest.mark.parametrize(("direction", "best"), [("min", "a"), ("max", "b")])
def test_raw_values_are_not_clipped_and_follow_the_direction(archive, direction, best):
    on = problems(range(1, 13), direction=direction)
    add_runs(archive, "a", on, RUNS - 200, column="best_value")
    add_runs(archive, "b", on, RUNS - 100, column="best_value")
    add_runs(archive, "crashes", on, RUNS * np.nan, column="best_value", status="failed")
    found = archive.compare()
    assert mean_ranks(found) == {best: 1, "b" if best == "a" else "a": 2}
    assert "crashes (runs recorded the final value only" in notes(found) and "96 crashed" in notes(found)


def test_errors_are_never_ranked_against_raw_values(archive):
    add_runs(archive, "a", TWELVE, RUNS)
    add_runs(archive, "b", TWELVE, RUNS - 100, column="best_value")
    with pytest.raises(KodkodError, match="no known optimum"):
        archive.compare()


def test_missing_cells_are_named_and_not_ranked(archive):
    add_three(archive)
    add_runs(archive, "d", TWELVE[:11], RUNS + 200)
    found = archive.compare()
    assert found["comparison_tests"]["problems"].to_pylist() == [11] and mean_ranks(found)["d"] == 4
    assert "d (toy/12/2" in notes(found)
    few = archive.compare(functions="3-12")
    assert "d (toy/12/2" in notes(few) and "With fewer than 10 instances, the runs are the sample" in notes(few)


def test_too_few_runs_or_algorithms_are_refused(archive, cli):
    add_three(archive, runs=RUNS[:4])
    assert "too few runs: DSC needs 5" in cli("compare", archive, status=1).stderr
    assert "two algorithms" in cli("compare", archive, "--algorithms", "a", status=1).stderr
    assert "no runs that match" in cli("compare", archive, "--suite", "bbob", status=1).stderr
    assert "cannot give any ERT" in cli("compare", archive, "--ranking", "ert", status=1).stderr
    assert len(archive.results()) == 0


@pytest.mark.parametrize(("runs", "units"), [(8, 36), (2, 12)])
def test_instances_are_pooled_only_where_their_runs_are_too_few(archive, runs, units):
    add_three(archive, runs=RUNS[:runs], instances=(1, 2, 3))
    found = archive.compare()
    assert found["comparison_tests"]["problems"].to_pylist() == [units]
    assert ("Working on problems" in notes(found)) == (units == 12)


def test_runs_of_unknown_instance_count_once_per_problem(archive):
    add_three(archive, instances=(None,))
    add_features(archive, TWELVE, instances=(1, 2, 3))
    archive.suite(size=36)
    found = archive.compare("suite")
    assert found["comparison_tests"]["problems"].to_pylist() == [12, 12]
    assert "Working on problems" in notes(found)
    with pytest.raises(KodkodError, match="which instance"):
        archive.compare(per="instance")


def test_different_budgets_are_not_pooled(archive):
    add_three(archive, budget=100)
    add_three(archive, runs=-RUNS, budget=1000, evaluations=1000)
    with pytest.raises(KodkodError, match=r"different budgets \(100, 1000\)"):
        archive.compare()
    assert set(archive.compare(budget=100)["comparison_problems"]["runs"].to_pylist()) == {8}


def test_ert_and_budget_tell_apart_what_final_errors_cannot(archive):
    add_hits(archive, "slow", TWELVE, 900)
    add_hits(archive, "fast", TWELVE, 30)
    assert mean_ranks(archive.compare()) == {"fast": 1.5, "slow": 1.5}
    for options in ({"budget": "50d"}, {"ranking": "ert"}, {"ranking": "ert", "per": "instance"}):
        found = archive.compare(**options)
        assert mean_ranks(found) == {"fast": 1, "slow": 2}
    assert by(found["comparison_problems"], "algorithm", "score") == {"fast": 30, "slow": 900}


def test_repeated_suites_count_outcomes_and_agreement(archive):
    on, rng = problems(range(1, 41)), np.random.default_rng(0)
    levels = rng.normal([0, 0.8, 1.6], 1, (40, 3))
    for name, level in zip("abc", levels.T, strict=True):
        add_runs(archive, name, on, 1e6 + 1e5 * level[:, None] + RUNS)
    add_features(archive, on)
    members = archive.suite("dominating", size=12, repeats=20, name="drawn").table
    found = archive.compare("drawn")

    ranks = levels.argsort(axis=1).argsort(axis=1) + 1
    outcomes = np.array([judge(ranks[rows]).outcomes for rows in members["function"].to_numpy().reshape(20, 12) - 1])
    assert found.table["no_difference"].to_pylist() == (outcomes == 0).sum(axis=0).tolist()
    assert found.table["a_better"].to_pylist() == (outcomes == 1).sum(axis=0).tolist()
    agreement = (outcomes == judge(ranks).outcomes).mean(axis=0)
    assert found.table["agreement"].to_pylist() == pytest.approx(agreement)
    random = [judge(ranks[rng.choice(40, 12, replace=False)]).outcomes == judge(ranks).outcomes for _ in range(2000)]
    assert found.table["random_agreement"].to_pylist() == pytest.approx(np.mean(random, axis=0), abs=0.06)

    assert "random_low and random_high bound a spread over random suites" in notes(found)

    archive.suite("dominating", size=9, name="drawn")
    assert all(archive.replay()["same"].to_pylist())
    with pytest.raises(KodkodError, match="has at most 9"):
        archive.compare("drawn")


def test_runs_on_the_selection_alone_are_no_full_set(archive):
    add_features(archive, problems(range(1, 41)))
    chosen = archive.suite(size=12).table["function"].to_pylist()
    add_three(archive, problems(chosen[1:]))
    with refused(f"toy/{chosen[0]}/2 instance 1.*run --selection"):
        archive.compare("suite")
    add_three(archive, problems(chosen[:1]))
    found = archive.compare("suite")
    assert found["comparison_pairs"]["agreement"].to_pylist() == [None] * 3
    assert "no full set" in notes(found) and mean_ranks(found)["a"] == 1.5


def test_an_algorithm_that_cannot_answer_is_left_out_unless_named(archive):
    add_hits(archive, "slow", TWELVE, 900)
    add_hits(archive, "fast", TWELVE, 30)
    add_runs(archive, "final only", TWELVE, RUNS)
    found = archive.compare(ranking="ert")
    assert mean_ranks(found) == {"fast": 1, "slow": 2} and "final only" in notes(found)
    with pytest.raises(KodkodError, match="no ERT at the target 1e-8 for final only"):
        archive.compare(ranking="ert", algorithms="fast,slow,final only")
