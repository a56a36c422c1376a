import numpy as np
import pytest
from performance.figures import keyed, reference
from refusals import refused
from report.studies import add_curves
from scipy import stats

from kodkod.analyses.performance.attainment import attainment
from kodkod.analyses.performance.convergence import read_convergence
from kodkod.schema.records import Problem

NAMES = ["algorithm_A", "algorithm_B"]


@pytest.mark.parametrize(("upper", "budget"), [(1e2, 100), (1e8, 50)])
@pytest.mark.parametrize(("scale", "column"), [("linear", "mean_over_evaluations"), ("log", "iohinspector")])
def test_areas_are_the_reference_ones(inspector, data, upper, budget, scale, column):
    rows = [
        r for r in reference(data, "ioh/aocc.csv") if (r["upper"], r["budget"], r["scale"]) == (upper, budget, scale)
    ]
    result = inspector.table("anytime", budget=budget, bounds=(1e-8, upper), xscale=scale)
    for table in ("table_anytime", "table_anytime_totals"):
        for name in NAMES:
            areas = [row[column] for row in rows if row["algorithm"] == name and isinstance(row["run"], float)]
            own, interval = keyed(result[table], "algorithm")[name], stats.ttest_1samp(areas, 0).confidence_interval()
            assert len(areas) == 5
            assert [own["aocc"], own["low"], own["high"]] == pytest.approx([np.mean(areas), *interval], abs=1e-9)
    assert inspector.replay(result.analysis.label)["same"].to_pylist() == [True]


def test_the_interval_of_a_mean_over_problems_is_welchs(archive):
    first, second = np.random.default_rng(0).uniform(0.3, 0.6, (2, 7))
    for function, shares in enumerate([first, second[:4]], 1):
        add_curves(archive, "a", Problem("bbob", function, 2), [{1: 10 ** (2 - 10 * share)} for share in shares])
    (total,) = archive.table("anytime", budget=9)["table_anytime_totals"].to_pylist()
    interval = stats.ttest_ind(first / 2, -second[:4] / 2, equal_var=False).confidence_interval()
    assert [total["low"], total["high"]] == pytest.approx(list(interval))


@pytest.mark.parametrize(("direction", "sign"), [("min", 1), ("max", -1)])
def test_raw_values_span_the_first_to_the_best_or_the_given_bounds(archive, direction, sign):
    problem = Problem("mine", "f", 2, direction=direction)
    for name, curve in {"a": {1: 110, 6: 100}, "b": {1: 110, 3: 105}, "c": {1: 900, 20: 0}}.items():
        add_curves(archive, name, problem, [{n: sign * y for n, y in curve.items()}], measure="value")
    assert archive.table("anytime", budget=10).table["aocc"].to_pylist() == pytest.approx([0.5, 0.4, 0])
    given = archive.table("anytime", budget=10, bounds=sorted([sign * 100, sign * 120])).table
    assert given["aocc"].to_pylist() == pytest.approx([0.75, 0.7, 0]) and given["low"].null_count == 3
    with refused("budget that all runs state"):
        archive.table("anytime")


def test_attainment_is_iohinspectors(inspector, data):
    found = read_convergence(inspector, "runs", ["bbob/1/2"], finely=True)
    rows = [row for row in reference(data, "ioh/eaf-grid.csv") if row["level"]]  # it clips every error to level 0
    levels = np.unique([row["target"] for row in rows])
    ours = attainment(found, NAMES, levels)
    assert len(rows) > 300
    for row in rows:
        place = np.searchsorted(levels, row["target"]), ours.evaluations.tolist().index(row["evaluations"])
        assert ours.shares[NAMES.index(row["algorithm"])][place] == row["share"], row
    many = attainment(found, NAMES, np.geomspace(1e-8, 1e2, 10_001)).shares.mean(axis=1)
    for row in reference(data, "ioh/eaf-ecdf.csv"):
        assert many[NAMES.index(row["algorithm"]), int(row["evaluations"]) - 1] == pytest.approx(row["ecdf"], abs=1e-4)


def test_attainment_surfaces_are_moocores(inspector, data):
    (found,), corners = read_convergence(inspector, "runs", ["bbob/1/2"], finely=True), []
    for name, curve in found.curves.items():
        for k, surface in enumerate(np.sort(curve.costs, axis=0), 1):
            steps = np.flatnonzero(np.diff(surface, prepend=np.inf) < -1e-10)  # the logs have ten decimals
            corners += [
                (name, 20 * k, curve.evaluations[step], pytest.approx(surface[step], abs=1e-10)) for step in steps
            ]
    assert corners == [tuple(row.values()) for row in reference(data, "ioh/eaf-surfaces.csv")]
