from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kodkod.analyses.suites import two_sample
from kodkod.analyses.suites.dsc import can_differ, dsc_ranks, mean_ranks, runs_needed
from kodkod.errors import KodkodError

pytestmark = pytest.mark.filterwarnings("ignore:ks_2samp", "ignore:p-value")

# Twenty evenly spaced runs. A shift by s gives a statistic of s/20, and for three algorithms the test
# rejects from s = 10 (p = 0.012, level 0.0167) but not at s = 9 (p = 0.034).
RUNS = np.arange(20.0)


def looped_ranks(problem, alpha=0.05):
    count = len(problem)
    level = alpha / (count * (count - 1) / 2)
    same = [[stats.ks_2samp(a, b).pvalue >= level for b in problem] for a in problem]
    means = [np.mean(runs) for runs in problem]
    if all(same[i][k] for i, j, k in permutations(range(count), 3) if same[i][j] and same[j][k]):
        means = [np.mean([means[j] for j in range(count) if same[i][j]]) for i in range(count)]
    return stats.rankdata(np.round(means, 10))


def random_problem(rng, algorithms, digits):
    return [
        rng.normal(rng.integers(3), rng.choice([0.01, 1, 3]), rng.integers(8, 30)).round(digits)
        for _ in range(algorithms)
    ]


@pytest.mark.parametrize(
    ("shifts", "expected"),
    [
        ([0, 4, 9], [2, 2, 2]),
        ([20, 0, 10], [3, 1, 2]),
        ([30, 9, 0], [3, 1.5, 1.5]),
        ([0, 6, 12], [1, 2, 3]),  # The first is like the second, and the second like the third only.
        ([0, 8, 8, 16], [1, 2.5, 2.5, 4]),  # Not transitive, with equal means.
        ([100, 0, 50, 1, 52, 51], [6, 1.5, 4, 1.5, 4, 4]),  # Groups of two, three and one.
    ],
)
def test_worked_cases(shifts, expected):
    assert dsc_ranks([[RUNS + shift for shift in shifts]])[0].tolist() == expected


def test_one_outlier_decides_the_mean_but_not_dsc():
    problem = [np.append(RUNS[:-1], 1e9), RUNS + 1]
    assert mean_ranks([problem]).tolist() == [[2, 1]]
    assert dsc_ranks([problem]).tolist() == [[1.5, 1.5]]


def test_equal_results_tie_whatever_the_number_of_runs():
    assert mean_ranks([[np.full(runs, 1e-8) for runs in range(1, 60)]]).tolist() == [[30] * 59]


def test_infinite_results_rank_last_and_nan_is_refused():
    assert dsc_ranks([[np.full(20, np.inf), RUNS, np.full(20, np.inf)]]).tolist() == [[2.5, 1, 2.5]]
    with pytest.raises(KodkodError, match="NaN"):
        dsc_ranks([[RUNS, RUNS * np.nan]])


@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([0, 1, 6]))
def test_ranks_equal_a_loop_over_scipy(seed, algorithms, digits):
    rng = np.random.default_rng(seed)
    samples = [random_problem(rng, algorithms, digits) for _ in range(2)]
    assert dsc_ranks(samples).tolist() == [looped_ranks(problem).tolist() for problem in samples]


def test_bisection_decides_every_pair_as_scipy_does():
    rng = np.random.default_rng(1)
    samples = [[rng.normal(rng.random() * 2, 1, n).round(1) for n in (15, 21, 15)] for _ in range(100)]
    same = two_sample.kolmogorov_smirnov(samples, 0.02)
    for i, j in combinations(range(3), 2):
        assert same[:, i, j].tolist() == [stats.ks_2samp(p[i], p[j]).pvalue >= 0.02 for p in samples]


@given(st.integers(0, 10**6), st.sampled_from([1, 6]))
def test_anderson_darling_statistic_equals_scipys(seed, digits):
    problem = random_problem(np.random.default_rng(seed), 3, digits)
    ours = two_sample.ad_statistics(problem, two_sample.run_counts([problem])[0])
    for i, j in combinations(range(3), 2):
        if np.ptp(np.concatenate([problem[i], problem[j]])):
            theirs = stats.anderson_ksamp([problem[i], problem[j]], variant="midrank").statistic
            assert ours[i, j] == pytest.approx(theirs)


@pytest.mark.parametrize(("statistic", "tail"), [(1.933, 0.1), (2.492, 0.05), (3.878, 0.01)])
def test_anderson_darling_tail_gives_the_tabulated_points(statistic, tail):
    assert two_sample.ad_tail(statistic) == pytest.approx(tail, rel=1e-3)


def test_anderson_darling_rejects_below_scipys_floor_and_ties_constants():
    apart = [RUNS + 100 * place for place in range(12)]
    assert dsc_ranks([apart, [np.ones(20)] * 12], test="ad").tolist() == [list(range(1, 13)), [6.5] * 12]


@pytest.mark.parametrize("algorithms", [2, 3, 12, 54])
def test_runs_needed_is_where_disjoint_samples_begin_to_differ(algorithms):
    runs, level = runs_needed(algorithms, 0.05), 0.1 / (algorithms * (algorithms - 1))
    p = [stats.ks_2samp(np.arange(n), np.arange(n) + 99).pvalue for n in (runs - 1, runs)]
    assert p[0] >= level > p[1]
    assert can_differ(np.array([[runs - 1] * algorithms, [runs] * algorithms]), 0.05).tolist() == [
        False,
        True,
    ]
