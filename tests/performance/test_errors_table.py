import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from performance.figures import keyed
from refusals import refused
from report.studies import add_curves
from scipy.stats import mannwhitneyu
from suites.helpers import add_runs, problems

from kodkod.analyses.data.significance import holm, rank_sums

pytestmark = pytest.mark.usefixtures("kept_open")
SAMPLE = st.lists(st.sampled_from([0, 0, 1e-9, 0.5, 1, 2, 3, 7, np.inf]), min_size=1, max_size=12)
RUNS = np.arange(1.0, 9)


def plain_holm(p):
    return [min(1, max(sum(r >= q for r in p) * q for q in p if q <= own)) for own in p]


@given(SAMPLE, SAMPLE)
def test_the_rank_sum_test_is_scipys(first, second):
    ours = rank_sums(np.array([[*first, np.nan]]), np.array([[np.nan, *second]]))
    theirs = mannwhitneyu(second, first, method="asymptotic")
    assert ours.wins[0] == theirs.statistic
    assert ours.p[0] == pytest.approx(1 if len({*first, *second}) == 1 else theirs.pvalue, rel=1e-9)


@given(st.lists(st.sampled_from([1e-5, 0.001, 0.01, 0.02, 0.3, 1]), min_size=1, max_size=8))
def test_holms_correction_keeps_families_apart(p):
    assert holm(np.array(p + p), np.repeat([7, 3], len(p))) == pytest.approx(plain_holm(p) * 2)


def test_real_entries_give_what_numpy_and_scipy_give(archive, data):
    names = ("jSO", "DES", "PPSO")
    archive.ingest(*(data / "cec" / "2017" / name for name in names), suite="cec2017", jobs=1)
    result = archive.table("errors", against="jSO", budget="1000d", dimensions=30)
    ours, totals, errors = (
        keyed(result.table, "algorithm", "function"),
        keyed(result["table_errors_totals"], "algorithm"),
        {},
    )
    for name, function in ours:
        (file,) = (data / "cec" / "2017" / name).glob(f"*_{function}_30.*")
        found = np.loadtxt(io.StringIO(file.read_text().replace(",", " ")))[:5].min(axis=0)
        errors[name, function] = found = np.where(found <= 1e-8, 0, found)
        expected = [51, found.mean(), found.std(ddof=1), np.median(found), found.min(), found.max()]
        row = ours[name, function]
        assert [row[c] for c in ("runs", "mean", "std", "median", "best", "worst")] == pytest.approx(expected, rel=1e-9)
    functions = [1, *range(3, 31)]
    assert len(ours) == 3 * len(functions)
    for name in names[1:]:
        tests = [mannwhitneyu(errors["jSO", f], errors[name, f], method="asymptotic") for f in functions]
        adjusted = plain_holm([test.pvalue for test in tests])
        signs = ["=" if p >= 0.05 else "-+"[int(t.statistic > 51**2 / 2)] for t, p in zip(tests, adjusted, strict=True)]
        for function, test, p, sign in zip(functions, tests, adjusted, signs, strict=True):
            expected = [test.pvalue, p, test.statistic / 51**2]
            assert ours[name, function]["sign"] == sign
            assert [ours[name, function][c] for c in ("p", "p_adjusted", "effect")] == pytest.approx(expected, rel=1e-9)
        assert [totals[name][count] for count in ("wins", "ties", "losses")] == list(map(signs.count, "+=-"))
    assert archive.replay()["same"].to_pylist() == [True]


def test_not_run_is_no_loss_and_each_correction_has_its_family(archive, cli):
    add_runs(archive, "a", problems([1, 2, 3]), RUNS)
    add_runs(archive, "b", problems([1, 2]), RUNS + 100)
    add_runs(archive, "c", problems([1, 2, 3, 4]), RUNS * 1e-10)
    result = archive.table("errors", against="a")
    totals = {
        n: [r[c] for c in ("problems", "mean_rank", "wins", "losses")]
        for n, r in keyed(result["table_errors_totals"], "algorithm").items()
    }
    assert totals == {"a": [2, 2, None, None], "b": [2, 3, 0, 2], "c": [2, 1, 3, 0]}
    last = result.table.to_pylist()[-1]
    assert [last[column] for column in ("function", "mean", "std", "sign")] == [4, 0, 0, None]
    for correction, tests in {"functions": 3, "algorithms": 2, "all": 5, "none": 1}.items():
        row = keyed(archive.table("errors", against="a", correction=correction).table, "algorithm", "function")["c", 1]
        assert row["p_adjusted"] == pytest.approx(tests * row["p"])
    printed = csv.DictReader(io.StringIO(cli("table", archive, "errors", "--against", "a", "--format", "csv").stdout))
    assert {row["sign"] for row in printed} == {"", "+", "-"}
    for options, message in [
        ({"against": "a,b"}, "one algorithm"),
        ({"against": "b", "functions": 4}, "b has no final result"),
        ({"statistics": "mode"}, "--statistics takes"),
        ({"measure": "ert"}, "no single run"),
        ({"alpha": 2}, "--alpha"),
        ({"rules": "2017"}, "--rules cannot apply"),
    ]:
        with refused(message):
            archive.table("errors", **options)


def test_raw_values_follow_the_direction_and_keep_their_digits(archive):
    (problem,) = problems([1], direction="max")
    for name, level in {"low": 1000, "high": 1000.1}.items():
        add_curves(archive, name, problem, [{1: -5, 9: level + run / 1000} for run in RUNS], measure="value")
    result = archive.table("errors", against="low", statistics="best,mean")
    high = keyed(result.table, "algorithm")["high"]
    assert [high[c] for c in ("best", "worst", "rank", "sign", "effect")] == pytest.approx(
        [1000.108, 1000.101, 1, "+", 1]
    )
    assert "| f1 | best | 1000.008 | **1000.108** |" in archive.typeset(result, "markdown")


def test_ordinary_raw_values_are_written_plainly_with_their_direction(archive):
    add_runs(archive, "a", problems([1], "user", direction="max"), 90 + RUNS / 10, column="best_value")
    add_runs(archive, "a", problems([1], "small"), RUNS / 1e4, column="best_value")
    text = archive.typeset(archive.table("errors"), "markdown")
    assert "Best value found at the end in 2-D." in text and "Higher is better." in text.split("in 2-D.")[2]
    assert "| f1 | 90.80 | 90.10 | 90.45 | 90.45 ± 0.24 |" in text
    assert "Lower is better." in text and "| 4.50e-04 ± 2.45e-04 |" in text
