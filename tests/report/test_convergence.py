import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from report.studies import add, add_curves, add_hits, add_study

from kodkod.analyses.performance.convergence import quartiles, read_convergence
from kodkod.schema.records import Problem

F1 = Problem("bbob", 1, 2)


def read(archive, problem=F1):
    (found,) = read_convergence(archive, "runs", [problem.key])
    return found


@given(arrays(float, st.tuples(st.integers(1, 9), st.just(2)), elements=st.floats(-1e6, 1e6)))
def test_quartiles_are_numpys(costs):
    assert quartiles(costs) == pytest.approx(np.quantile(costs, [0.25, 0.5, 0.75], axis=0), abs=1e-6)


def test_medians_agree_with_the_sql_macro(archive):
    add_study(archive, ["a"], runs=4)
    curve = read(archive).curves["a"]
    assert curve.evaluations[[0, -1]].tolist() == [1, 1024]
    with archive._store.hold():
        for spent, median in zip(curve.evaluations, curve.quartiles[1], strict=True):
            query = f"SELECT median(best_error) FROM error_at({spent}) WHERE problem = '{F1.key}'"
            assert archive._store.values(query) == [pytest.approx(median)]


def test_checkpoints_are_not_filled_in(archive):
    add_curves(archive, "a", F1, [{10: 4, 50: 4, 100: 1}, {10: 8, 50: 2, 100: 2}], "checkpoints")
    curve = read(archive).curves["a"]
    assert (curve.evaluations.tolist(), curve.quartiles[1].tolist(), curve.sparse) == ([10, 50, 100], [6, 3, 1.5], True)


def test_final_values_give_a_point_per_budget_and_a_failure_counts_as_worst(archive):
    values, status = [1, 3, 5, 7, None], ["finished"] * 4 + ["failed"]
    add(archive, "a", [F1], [0] * 5, resolution="final", budget=[10, 10, 20, 20, 20], best_value=values, status=status)
    found = read(archive)
    curve = found.curves["a"]
    assert (found.measure, curve.evaluations.tolist(), curve.quartiles[1].tolist()) == ("value", [10, 20], [2, 7])


def test_maximised_values_rise(archive):
    problem = Problem("pbo", 1, 16, direction="max")
    add_curves(archive, "a", problem, [{1: 2, 5: 1, 10: 8}, {1: 4, 10: 12}], measure="value")
    assert read(archive, problem).curves["a"].quartiles[:, [0, 4, -1]].T.tolist() == [[2.5, 3, 3.5]] * 2 + [[9, 10, 11]]


def test_errors_and_raw_values_never_share_an_axis(archive):
    add_curves(archive, "errors", F1, [{1: 2}])
    add_curves(archive, "raw", F1, [{1: -70}], measure="value")
    add_hits(archive, "hits", F1, [3], [3])
    assert (read(archive).measure, list(read(archive).curves)) == ("error", ["errors"])
