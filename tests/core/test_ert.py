"""ERT and fixed-budget values against plain loops over the definitions."""

import json
import math
from collections import Counter
from fractions import Fraction

import pytest
from core.logs import THREE_RUNS, ert, store_runs
from hypothesis import given, settings
from hypothesis import strategies as st

import kodkod
from kodkod.schema.targets import STANDARD_TARGETS

errors = st.sampled_from([0.0, -1e-14, 1e-8, 1.0000001e-8, 1e-3, 10**-0.2, 1.0, 1e2, 1e5]) | st.floats(1e-9, 1e3)
points = st.lists(st.tuples(st.integers(1, 40), errors), min_size=1, max_size=8)
runs = st.lists(
    st.tuples(st.sampled_from([1, 1, 1, 2, 2, 3, None]), st.integers(40, 60), points), min_size=1, max_size=7
)


def plain_ert(runs, target):
    repeats = Counter(instance for instance, _, _ in runs)
    cost = successes = 0
    for instance, length, points in runs:
        weight = 1 if None in repeats else Fraction(1, repeats[instance])
        hits = [n for n, error in points if error <= target]
        cost += weight * min(hits, default=length)
        successes += weight * bool(hits)
    return float(cost / successes) if successes else math.inf


@settings(max_examples=20)
@given(runs=runs, target=st.floats(1e-9, 50), budget=st.integers(1, 70))
def test_tables_and_macros_follow_the_definitions(tmp_path_factory, runs, target, budget):
    archive = kodkod.open(tmp_path_factory.mktemp("ert") / "a.duckdb")
    store_runs(archive, runs)
    with archive._store.hold():
        assert dict(archive._store.rows("SELECT target, ert FROM ert")) == {
            t: plain_ert(runs, t) for t in STANDARD_TARGETS
        }
        assert archive._store.values(f"SELECT ert FROM ert_at({target:.17e})") == [plain_ert(runs, target)]
        assert dict(archive._store.rows("SELECT instance, ert FROM instance_ert WHERE target = 1")) == {
            instance: plain_ert([run for run in runs if run[0] == instance], 1) for instance, _, _ in runs
        }
        best = [min((error for n, error in points if n <= budget), default=None) for _, _, points in runs]
        found = archive._store.values(f"SELECT best_error FROM error_at({budget}) ORDER BY run_id")
        assert found == ([] if None in best else best)
        assert len(archive.check()) == 0


def test_every_decade_matches_its_literal(archive):
    store_runs(archive)
    for text in [f"1e{k}" for k in range(-8, 3)] + ["0.001", "0.00001", "100"]:
        assert archive._store.rows(f"SELECT count(*) FROM ert WHERE target = {text}") == [(1,)]
        assert archive._store.rows(f"SELECT count(*) FROM ert_at({text})") == [(1,)]


@pytest.mark.parametrize(
    ("resolution", "standard", "other"),
    [
        ("improvements", [False], [False]),
        ("targets", [False], [True]),
        ("checkpoints", [True], [True]),
        ("final", [], []),
    ],
)
def test_resolution_decides_what_is_exact(archive, resolution, standard, other):
    store_runs(archive, resolution=resolution)
    assert archive._store.values("SELECT is_upper_bound FROM ert_at(1e-8)") == standard
    assert archive._store.values("SELECT is_upper_bound FROM ert_at(3e-8)") == other


def test_a_cell_needs_all_its_runs(archive):
    store_runs(archive)
    store_runs(archive, THREE_RUNS[:1], resolution="final", overlap="append")
    assert ert(archive) == []
    assert archive._store.rows("FROM hits_at(1e-8)") == []


def test_a_budget_between_checkpoints_is_a_bound(archive):
    store_runs(archive, [(1, 30, [(10, 5), (20, 5), (30, 1)])], resolution="checkpoints")
    at = "SELECT best_error, is_upper_bound FROM error_at({})".format
    assert [archive._store.rows(at(budget)) for budget in (5, 20, 25, 30, 31)] == [
        [], [(5, False)], [(5, True)], [(1, False)], [(1, True)],
    ]  # fmt: skip
    assert archive._store.rows(at("15, per_dimension := true")) == [(1, False)]


def test_summary_names_missing_cells_and_covers_the_shared_ones(archive):
    store_runs(archive, algorithm="whole")
    store_runs(archive, THREE_RUNS[2:], algorithm="whole", function=2)
    store_runs(archive, THREE_RUNS[:1], algorithm="part")
    result = archive.summarize()
    rows = result.table.select(["algorithm", "success_rate", "missing"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [("part", 1.0, 1), ("whole", 1.0, 0)]
    assert result.table["mean_log_ert"].to_pylist() == pytest.approx([math.log10(5), math.log10(15)])
    assert "part (bbob/2/2)" in result.analysis.notes[0]
    fixed = archive.summarize(budget="5d").table.to_pydict()
    assert (fixed["algorithm"], fixed["mean_rank"], fixed["mean_log_error"]) == (["part", "whole"], [1, 2], [-8, 0])
    assert archive.summarize(instances="2").table["mean_log_ert"].to_pylist() == pytest.approx([math.log10(15)])


@pytest.mark.parametrize("condition", ["algorithm = 'B'", "algorithm IN ('B', 'C')", "function = 2"])
def test_a_filter_on_error_at_comes_before_the_trajectories_are_joined(archive, kept_open, condition):
    store_runs(archive, algorithm="A")
    store_runs(archive, THREE_RUNS[:1], algorithm="B", function=2)
    ((_, plan),) = archive._store.rows(f"EXPLAIN (ANALYZE, FORMAT JSON) FROM error_at(100) WHERE {condition}")

    def grouped(step):
        own = [step["operator_cardinality"]] if "arg_max_null" in str(step.get("extra_info")) else []
        return own + [rows for child in step["children"] for rows in grouped(child)]

    assert grouped(json.loads(plan)) == [1]
