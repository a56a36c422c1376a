import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scikit_posthocs import posthoc_nemenyi_friedman
from scipy import stats

from kodkod.analyses.data.ranks import average_ranks
from kodkod.analyses.suites.friedman import critical_difference, friedman, judge, nemenyi


@given(st.integers(0, 10**6), st.integers(3, 8), st.integers(10, 60))
def test_tests_agree_with_scipy_and_scikit_posthocs(seed, algorithms, problems):
    scores = np.random.default_rng(seed).normal(np.arange(algorithms) / 3, 1, (problems, algorithms)).round()
    ranks = average_ranks(scores)
    assert np.array_equal(ranks, stats.rankdata(scores, axis=1))

    verdict, theirs = judge(ranks), stats.friedmanchisquare(*scores.T)
    assert (verdict.statistic, verdict.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))
    p_values = posthoc_nemenyi_friedman(scores).to_numpy()[np.triu_indices(algorithms, 1)]
    assert nemenyi(verdict.mean_ranks, problems) == pytest.approx(p_values, abs=1e-9)
    assert np.array_equal(verdict.outcomes != 0, (p_values < 0.05) & (theirs.pvalue < 0.05))


@pytest.mark.parametrize(("algorithms", "q"), [(2, 1.960), (3, 2.343), (5, 2.728), (10, 3.164)])
def test_critical_difference_gives_the_tabulated_values(algorithms, q):
    error = np.sqrt(algorithms * (algorithms + 1) / (6 * 25))
    assert critical_difference(algorithms, 25) == pytest.approx(q * error, rel=5e-4)


def test_two_algorithms_give_the_sign_test():
    ranks = np.array([[1, 2]] * 15 + [[2, 1]] * 5 + [[1.5, 1.5]] * 4)
    assert friedman(ranks)[0] == pytest.approx((15 - 5) ** 2 / 20)
    assert (judge(ranks).outcomes.tolist(), judge(ranks[:, ::-1]).outcomes.tolist()) == ([1], [-1])


def test_all_ties_show_no_difference():
    verdict = judge(np.full((12, 3), 2.0))
    assert (verdict.p_value, verdict.outcomes.tolist()) == (1, [0, 0, 0])
