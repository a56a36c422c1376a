"""The numbers behind predictive suites, against plain references."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kodkod.analyses.suites import energy, holdout, predictive
from kodkod.analyses.suites.past import filled
from kodkod.analyses.suites.placement import margin
from kodkod.analyses.suites.predictive import Chooser
from kodkod.analyses.suites.space import Space
from kodkod.analyses.suites.validation import Pairs


def families(seed, sizes=(10, 6, 4), algorithms=40, noise=0.05):
    """Costs on problems that come in families of near copies, and each problem's family."""
    rng, family = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(size=(algorithms, len(sizes)))[:, family] + rng.normal(
        0, noise, (algorithms, len(family))
    ), family


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("missing", [0, 0.15])
def test_each_family_gets_one_member_that_weighs_its_share(seed, missing):
    costs, family = families(seed)
    costs[np.random.default_rng(seed).random(costs.shape) < missing] = np.nan
    weights = Chooser(costs).weights(3)
    assert family[weights > 0].tolist() == [0, 1, 2]
    assert weights[weights > 0] == pytest.approx([0.5, 0.3, 0.2], abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_what_trying_all_suites_finds(seed):
    costs = np.random.default_rng(seed).normal(size=(12, 3)) @ np.random.default_rng(seed + 9).random((3, 9))
    costs += np.random.default_rng(seed).normal(0, 0.3, costs.shape)
    covariance = predictive.RIDGE * np.eye(9)
    for block in predictive._hybrids(costs, 0):
        differences = np.array([a - b for a, b in combinations(block, 2) if (a != b).any()])
        squares = (differences**2).mean(axis=1)
        counts = np.exp(-np.abs(differences.mean(axis=1)) / np.sqrt(squares) / predictive.NEAR_TIE)
        part = differences.T * (counts / (squares + predictive.TWINS * np.median(squares))) @ differences
        covariance += part / np.diag(part).mean() / 2

    def fit(members):
        weights = np.zeros(9)
        weights[members] = np.linalg.solve(covariance[np.ix_(members, members)], covariance.mean(axis=1)[members])
        return (weights - 1 / 9) @ covariance @ (weights - 1 / 9), weights / weights.sum()

    _, best = min((fit(list(members)) for members in combinations(range(9), 3)), key=lambda found: found[0])
    assert Chooser(costs).weights(3) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_weights_are_positive_within_the_limit_and_free_of_the_costs_unit(seed):
    rng = np.random.default_rng(seed)
    costs, prices = rng.normal(size=(rng.integers(2, 9), 15)).round(seed % 3), rng.lognormal(size=15)
    limit = rng.uniform(prices.min(), prices.sum() / 2)
    weights = Chooser(costs).weights(limit, prices)
    assert weights.min() == 0 and weights.sum() == pytest.approx(1) and prices[weights > 0].sum() <= limit
    assert Chooser(costs * 1024 + np.arange(15)).weights(limit, prices) == pytest.approx(weights)


def test_the_cheap_copy_is_bought():
    costs, _ = families(0)
    prices = np.full(20, 10.0)
    prices[[3, 12, 19]] = 1
    assert np.flatnonzero(Chooser(costs).weights(10, prices)).tolist() == [3, 12, 19]


def test_gaps_are_estimated_from_the_other_results():
    costs, _ = families(0)
    gaps = np.random.default_rng(0).random(costs.shape) < 0.1
    estimate = filled(np.where(gaps, np.nan, costs))
    assert (estimate == costs)[~gaps].all() and np.sqrt(((estimate - costs)[gaps] ** 2).mean()) < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_misordered_pairs_are_those_that_a_loop_counts(seed):
    rng = np.random.default_rng(seed)
    costs = np.where(rng.random((9, 6)) < 0.2, np.nan, rng.integers(4, size=(9, 6)))
    weights, wrong, count = np.array([0.5, 0, 0.25, 0, 0.25, 0]), 0, 0
    for a, b in combinations(costs, 2):
        if full := np.sign(np.nansum(a - b)):
            wrong, count = wrong + (1 - full * np.sign(np.nansum((a - b) * weights))) / 2, count + 1
    pairs = Pairs(costs, np.array(np.triu_indices(9, 1)))
    assert (len(pairs), pairs.misordered(weights[None])[0]) == (count, wrong)


def split(names, costs, **options):
    return holdout.folds(costs, holdout.HoldOut(**options).parameters(names), 0)


def test_variants_are_held_out_together_by_name_or_by_results():
    rng, parent = np.random.default_rng(0), np.arange(40) // 4
    costs = rng.normal(size=(10, 30))[parent] + rng.normal(0, 0.1, (40, 30))
    names = [f"{'abcdefghij'[one]}-{place}" for place, one in enumerate(parent)]

    def leaks(**options):
        return any(set(parent[fold.known]) & set(parent[fold.held]) for fold in split(names, costs, **options))

    assert leaks(way="random")
    assert not (leaks() or leaks(groups="^(.)-") or leaks(groups=dict(zip(names, parent, strict=True))))
    assert sorted(np.concatenate([fold.held for fold in split(names, costs)])) == list(range(40))


def test_years_are_predicted_only_from_earlier_ones():
    years = np.random.default_rng(0).integers(2009, 2020, 60)
    names, costs = [f"{year}/a{place}" for place, year in enumerate(years)], np.zeros((60, 2))
    found = split(names, costs, until=2017)
    assert len(found) > 2 and all(
        years[f.known].max() < years[f.held].min() <= years[f.held].max() <= 2017 for f in found
    )
    assert all(fold.pairs.shape[1] == len(fold.held) * (len(fold.held) - 1) / 2 for fold in found)


@pytest.mark.parametrize("count", [4, 12, 100])
def test_intervals_cover_at_their_level(count):
    errors = np.random.default_rng(0).normal(size=(1500, count + 1))
    assert 0.88 < np.mean([abs(row[0]) <= margin(row[1:], 0.1) for row in errors]) < 0.95


@pytest.mark.parametrize("seed", range(3))
def test_no_exchange_lowers_the_energy_distance(seed):
    space = Space(np.random.default_rng(seed).normal(size=(25, 4)))
    distances = cdist(space.vectors, space.vectors) ** energy.EXPONENT

    def distance(members):
        return 2 * distances[members].mean() - distances[np.ix_(members, members)].mean()

    chosen = energy.choose(space, size=5).suites[0].members.tolist()
    others = [[*set(chosen) - {out}, new] for out in chosen for new in range(25) if new not in chosen]
    assert len(set(chosen)) == 5 and distance(chosen) <= min(map(distance, others)) + 1e-8
