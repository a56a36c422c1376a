from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kodkod.analyses.selectors import complements
from kodkod.analyses.selectors.cases import penalised

INF = np.inf
costs = arrays(float, st.tuples(st.integers(1, 9), st.integers(1, 7)), elements=st.sampled_from([1, 2, 2.5, 4, 7, INF]))


@pytest.mark.parametrize("seed", range(20))
def test_exact_equals_trying_every_subset(seed):
    costs, size = np.random.default_rng(seed).integers(1, 20, (12, 9)).astype(float), 1 + seed % 5
    members = complements.exact(costs, size)
    assert len(set(members)) == size
    assert costs[:, members].min(1).sum() == min(costs[:, c].min(1).sum() for c in combinations(range(9), size))


def test_exact_drops_the_all_rounder_that_greedy_starts_with():
    costs = np.array([[3, 1, 8], [3, 8, 1.0]])
    assert complements.greedy(costs, 2) == [0, 1]
    assert sorted(complements.exact(costs, 2)) == [1, 2]


def test_a_cycle_is_uncovered_and_what_it_beats_is_not():
    assert complements.uncovered_set(np.array([[1, 2, 3, 4], [3, 1, 2, 4], [2, 3, 1, 4.0]])) == [0, 1, 2]


def test_icarus_votes_again_on_what_the_winner_leaves():
    costs = np.array([[1, 2, INF], [1, 2, INF], [1, 2, INF], [4, 2, INF], [INF, INF, 5], [INF, INF, INF]])
    assert complements.icarus(costs) == [0, 2]
    assert sorted(complements.icarus(costs, factor=10)) == [0, 1, 2]


@given(costs, st.sampled_from([None, 1, 2]))
def test_icarus_solves_whatever_can_be_solved(costs, ballot):
    members = complements.choose(costs, 9, "icarus", ballot=ballot)
    assert len(set(members)) == len(members)
    assert (np.isfinite(costs[:, members]).any(1) == np.isfinite(costs).any(1)).all()


@given(costs)
def test_a_portfolio_of_one_is_the_single_best(costs):
    (member,) = complements.choose(costs, 9, "exact", 1)
    assert penalised(costs, 9)[:, member].sum() == penalised(costs, 9).sum(0).min()
