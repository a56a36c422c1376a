"""Who is ahead and how surely: per dimension, on few problems, and by a setting."""

import numpy as np
import pytest
from performance.figures import keyed
from refusals import refused
from scipy import stats
from suites.helpers import add_hits, add_runs, by, problems

from kodkod import Function
from kodkod.analyses.data.significance import holm

pytestmark = pytest.mark.usefixtures("kept_open")
RUNS = np.arange(1.0, 9)


def notes(result):
    return " ".join(result.analysis.notes)


def test_each_dimension_has_its_leader_intervals_and_paired_tests(archive):
    rng, levels = np.random.default_rng(0), {}
    for dimension, shifts in {2: (0, 1, 3), 5: (3, 1, 0)}.items():
        levels[dimension] = rng.normal(shifts, 0.8, (20, 3))
        for name, level in zip("abc", levels[dimension].T, strict=True):
            add_runs(archive, name, problems(range(1, 21), dimension=dimension), 10 ** level[:, None])
    result = archive.compare(ranking="mean", against="b")
    ours = keyed(result["comparison_dimensions"], "dimension", "algorithm")
    assert "In 2-D, a is ahead" in notes(result) and "In 5-D, c is ahead" in notes(result)
    for dimension, level in levels.items():
        p = np.array([stats.wilcoxon(level[:, other], level[:, 1]).pvalue for other in (0, 2)])
        assert [ours[dimension, name]["p"] for name in "ac"] == pytest.approx(p)
        assert [ours[dimension, name]["p_adjusted"] for name in "ac"] == pytest.approx(holm(p))
        assert [ours[dimension, name]["sign"] for name in "abc"] == ["+", None, "-"][:: 1 if dimension == 2 else -1]
        for name, ranks in zip("abc", stats.rankdata(level, axis=1).T, strict=True):
            interval = stats.bootstrap([ranks], np.mean, method="percentile", rng=1).confidence_interval
            assert [ours[dimension, name][end] for end in ("low", "high")] == pytest.approx(list(interval), abs=0.051)
    assert archive.replay()["same"].to_pylist() == [True]
    thin = archive.compare(ranking="mean", per="problem", functions="1-4", dimensions="2,5")
    assert thin.table["low"].null_count == 3 and "too little data for an interval" in notes(thin)


def test_twenty_configurations_on_one_problem(archive):
    runs = np.random.default_rng(0).normal(10 + np.arange(20)[:, None] / 4, 1, (20, 15))
    names = [f"c{n:02}" for n in range(20)]
    for name, own in zip(names, runs, strict=True):
        add_runs(archive, name, problems([1]), own)
    ours = keyed(archive.compare(against="c10").table, "algorithm")
    pooled = stats.rankdata(runs).reshape(runs.shape).mean(axis=1)
    assert [ours[name]["mean_rank"] for name in names] == stats.rankdata(pooled).tolist()
    assert all(row["low"] <= row["mean_rank"] <= row["high"] for row in ours.values())
    assert sum(row["first"] for row in ours.values()) == pytest.approx(1)
    p = np.delete(stats.mannwhitneyu(runs, runs[10], axis=1, method="asymptotic").pvalue, 10)
    assert [ours[name]["p_adjusted"] for name in names if name != "c10"] == pytest.approx(holm(p))
    assert (ours["c00"]["sign"], ours["c19"]["sign"], ours["c19"]["better_than"]) == ("+", "-", 0)
    by_mean = archive.compare(ranking="mean").table
    assert by_mean["algorithm"].to_pylist() == [names[n] for n in runs.mean(axis=1).argsort()]
    # A leader was picked among all pairs.
    least = min(by_mean.to_pylist()[1:], key=lambda row: row["p"])
    assert least["p_adjusted"] == pytest.approx(190 * least["p"])
    assert archive.replay()["same"].to_pylist() == [True] * 2


def test_a_few_problems_add_up_their_evidence_and_ert_goes_by_hits(archive):
    add_hits(archive, "slow", problems([1, 2, 3]), 900)
    add_hits(archive, "fast", problems([1, 2, 3]), 30)
    one, three = (archive.compare(ranking="ert", functions=functions).table for functions in (1, "1-3"))
    assert by(three, "algorithm", "sign") == {"fast": None, "slow": "-"}
    assert one["p"][1].as_py() == pytest.approx(stats.mannwhitneyu([30] * 6, [900] * 6, method="asymptotic").pvalue)
    assert three["p"][1].as_py() == pytest.approx(2 * stats.norm.sf((3 * 18 - 0.5) / (3 * 324 / 11) ** 0.5))
    assert archive.replay()["same"].to_pylist() == [True] * 2


def test_by_a_setting(archive, cli):
    """Whether the values have names of their own, or were appended under one."""

    def guess(f, step, other=0):
        f(np.full(2, step + other / 10))

    bowl = Function(lambda x: x @ x, name="bowl", bounds=(-50, 50), dimension=2, optimum=0)
    for name, settings in [
        ("a", {"step": 10}),
        ("a", {"step": 2}),
        ("b", {"step": 2, "other": 1}),
        ("c", {"step": 0.5}),
    ]:
        archive.run(bowl, algorithms={name: guess}, settings=settings, budget=3, runs=6, append=True, jobs=1)
    archive.run(bowl, algorithms="scipy:Powell", budget=3, runs=6, jobs=1)
    result = archive.compare(by="step", against="step=2")
    assert by(result.table, "algorithm", "sign") == {"step=0.5": "+", "step=2": None, "step=10": "-"}
    assert result["comparison_problems"]["runs"].to_pylist() == [6, 12, 6]
    assert "Powell." in notes(result) and "other settings: step=2." in notes(result)
    assert archive.compare(by="step", ranking="ert", target=1).table["algorithm"][0].as_py() == "step=0.5"
    assert archive.replay()["same"].to_pylist() == [True] * 2
    assert "other, step" in cli("compare", archive, "--by", "it's/~", status=1).stderr
    with refused("choose with --against: step=0.5, step=2, step=10"):
        archive.compare(by="step", against="a")


def test_it_says_where_dsc_fell_back_to_means(archive):
    for name, shift in {"a": 0, "b": 4, "c": 8}.items():  # only the outer two differ, on the first nine
        add_runs(archive, name, problems(range(1, 13)), RUNS + np.repeat([shift, 10 * shift], [9, 3])[:, None])
    result = archive.compare()
    assert "On 9 of 12 instances Deep Statistical Comparison fell back to means" in notes(result)
    assert result["comparison_problems"]["by_means"].to_pylist() == [True] * 27 + [False] * 9
