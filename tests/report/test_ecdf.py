import csv
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from report.studies import add_curves, add_hits

from kodkod.analyses.performance.ecdf import complete_block, read_ecdf, runtime_ecdf, target_sets
from kodkod.schema.records import Problem
from kodkod.schema.targets import STANDARD_TARGETS

F1, F2, F3 = (Problem("bbob", function, 2) for function in (1, 2, 3))
NOISE = 0.012  # nearly four times the greatest standard error


def renewal(hits, lengths, weights, horizon):
    """P(run time <= n) for each whole n, exactly: a run time is a hit, or a failure and then a run time."""
    chances = np.array(weights) / np.sum(weights)
    cdf = np.zeros(horizon + 1)
    for n in range(horizon + 1):
        for hit, length, chance in zip(hits, lengths, chances, strict=True):
            cdf[n] += chance * (hit <= n if np.isfinite(hit) else cdf[n - length] if n >= length else 0)
    return cdf


RUN = st.tuples(st.integers(0, 2), st.integers(1, 20), st.integers(1, 3), st.integers(1, 30), st.integers(1, 60))


@given(st.lists(RUN, min_size=1, max_size=12))
def test_simulated_restarts_match_the_renewal_equation(runs):
    problem, lengths, weights, *hits = np.array(runs).T
    hits = np.where(np.array(hits) <= lengths, hits, np.inf).T
    exact = [
        renewal(hits[problem == p, t], lengths[problem == p], weights[problem == p], 150)
        for p in set(problem)
        for t in (0, 1)
    ]
    found = runtime_ecdf(hits, lengths, problem, np.arange(151), weights=weights)
    assert found == pytest.approx(np.mean(exact, axis=0), abs=NOISE)


def test_without_failures_nothing_is_random():
    found = runtime_ecdf(np.array([[4.0], [8], [6]]), np.full(3, 9), np.array([5, 5, 2]), np.array([3, 4, 6, 8]))
    assert found.tolist() == [0, 0.25, 0.75, 1]


def test_one_success_in_many_runs_gives_a_geometric_distribution():
    hits, budgets = np.r_[1, np.full(999, np.inf)][:, None], np.array([100, 1000, 5000])
    found = runtime_ecdf(hits, np.ones(1000), np.zeros(1000), budgets, samples=5000)
    assert found == pytest.approx(1 - 0.999**budgets, abs=0.001)


@given(arrays(bool, (5, 6)).filter(np.any))
def test_the_block_has_no_gap_and_cannot_take_another_algorithm(have):
    rows, columns = complete_block(have)
    assert rows.tolist() == have[:, columns].all(axis=1).tolist()
    assert rows.sum() * columns.sum() >= max(have.sum(axis=1).max(), have.all(axis=0).sum() * len(have))


def test_instances_count_equally(archive):
    add_hits(archive, "a", F1, [10, 10, None], [10, 10, 100], instance=[1, 1, 2])
    ecdf = read_ecdf(archive, "runs", [1e-8], 2)
    assert np.interp([4, 6, 40, 60], ecdf.budgets, ecdf.shares[0]) == pytest.approx([0, 0.5, 0.5, 0.75], abs=1e-3)
    assert ecdf.limits.tolist() == [50]


def test_a_problem_that_was_not_run_is_not_a_failure(archive):
    for algorithm, problems in {"a": [F1, F2, F3], "b": [F1, F2], "c": [F3]}.items():
        for problem in problems:
            add_hits(archive, algorithm, problem, [10], [10])
    ecdf = read_ecdf(archive, "runs", [1e-8], 2)
    assert (ecdf.algorithms, ecdf.problems) == (["a", "b"], [F1.key, F2.key])
    assert ecdf.shares[:, -1].tolist() == [1, 1]


def test_runs_count_only_at_targets_that_they_recorded(archive):
    add_curves(archive, "full", F1, [{1: 1000, 10: 1, 100: 0}])
    add_curves(archive, "sparse", F1, [{50: 1, 100: 0}], "checkpoints")
    add_curves(archive, "raw", F1, [{1: 5, 10: -3}], measure="value")
    add_curves(archive, "final", F1, [{100: 0}], "final")
    add_curves(archive, "mixed", F1, [{1: 0}])
    add_hits(archive, "mixed", F1, [7], [7])
    add_hits(archive, "one target", F1, [20], [20])
    assert target_sets(archive._store, "runs") == [STANDARD_TARGETS, (1e-8,)]

    standard = read_ecdf(archive, "runs", STANDARD_TARGETS, 2)
    assert standard.algorithms == ["full", "sparse"]
    assert standard.is_lower_bound.tolist() == [False, True]
    assert np.interp([2, 10, 100], standard.budgets, standard.shares[0]) == pytest.approx([0, 11 / 51, 1])
    assert read_ecdf(archive, "runs", [1e-8], 2).algorithms == ["full", "mixed", "one target", "sparse"]
    assert read_ecdf(archive, "runs", [0.3], 2).algorithms == ["full", "sparse"]
    assert read_ecdf(archive, "(FROM runs WHERE algorithm IN ('raw', 'final'))", STANDARD_TARGETS, 2) is None


def test_real_runs_agree_with_a_plain_simulation(archive, data):
    source, cells = data / "bbob-2009-2010" / "runs.csv", defaultdict(list)
    with source.open() as lines:
        for row in csv.DictReader(lines):
            if (row["algorithm"], row["dimension"]) == ("NELDER", "5"):
                cells[row["function"]].append((row["hit"], float(row["hit"] or row["evaluations"])))
    rng, times = np.random.default_rng(1), []
    for runs in cells.values():
        for _ in range(1000):
            spent, hit = (0, "") if any(hit for hit, _ in runs) else (np.inf, "never")
            while not hit:
                hit, length = runs[rng.integers(len(runs))]
                spent += length
            times.append(spent)
    archive.ingest(source, suite="bbob")
    ecdf = read_ecdf(archive, "(FROM runs WHERE algorithm = 'NELDER' AND dimension = 5)", [1e-8], 5)
    assert len(ecdf.problems) == 24
    assert ecdf.shares[0] == pytest.approx([np.mean(np.array(times) <= 5 * b) for b in ecdf.budgets], abs=0.006)
