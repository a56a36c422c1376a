import os
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.metrics.pairwise import cosine_similarity

from kodkod.analyses.suites import minimum, quality
from kodkod.analyses.suites.methods import METHODS, choose_suites
from kodkod.analyses.suites.space import MAX_INSTANCES, Space
from kodkod.errors import KodkodError

seeds = st.integers(0, 10**6)


def cloud(seed, count=40, scaling="none"):
    return Space(np.random.default_rng(seed).normal(size=(count, 5)), scaling)


def plain_graph(space, threshold):
    return nx.from_numpy_array(np.triu(cosine_similarity(space.vectors) > threshold, 1))


def members(space, method, **options):
    return [suite.members.tolist() for suite in choose_suites(space, method, **options).suites]


@given(seeds, st.floats(-0.5, 0.95))
def test_graph_and_draws_agree_with_a_stored_networkx_graph(seed, threshold):
    space = cloud(seed)
    graph = plain_graph(space, threshold)
    assert space.edges(threshold).tolist() == sorted(map(list, graph.edges))
    assert space.degrees(threshold).tolist() == [degree for _, degree in graph.degree]
    assert space.components(threshold).max() == nx.number_connected_components(graph)
    for method in ("dominating", "independent"):
        for chosen in members(space, method, threshold=threshold, repeats=2, seed=seed):
            assert nx.is_dominating_set(graph, chosen)
            assert graph.subgraph(chosen).number_of_edges() == 0


@pytest.mark.parametrize("batch", [10, 100_000])
@pytest.mark.parametrize("seed", range(4))
def test_minimum_equals_exhaustive_search(seed, batch, monkeypatch):
    monkeypatch.setattr(minimum, "BATCH_NONZEROS", batch)
    space = cloud(seed, 15)
    graph = plain_graph(space, 0.35)
    (suite,) = choose_suites(space, "minimum", threshold=0.35).suites
    assert suite.proven and nx.is_dominating_set(graph, suite.members)
    assert not any(nx.is_dominating_set(graph, s) for s in combinations(graph, len(suite.members) - 1))


def test_minimum_out_of_time_still_dominates_and_says_so():
    space = cloud(0, 200)
    choice = choose_suites(space, "minimum", threshold=0.7, time_limit=1e-9)
    assert nx.is_dominating_set(plain_graph(space, 0.7), choice.suites[0].members)
    assert not choice.suites[0].proven and not choice.replayable


@given(seeds, st.integers(2, 20))
def test_clusters_agree_with_scikit_learn(seed, count):
    space = cloud(seed)
    choice = choose_suites(space, "clusters", clusters=count)
    theirs = AgglomerativeClustering(count, metric="cosine", linkage="complete").fit_predict(space.vectors)
    assert adjusted_rand_score(theirs, choice.clusters) == 1
    assert choice.silhouettes[count] == pytest.approx(silhouette_score(space.vectors, theirs, metric="cosine"))


def test_silhouette_finds_planted_clusters():
    rng = np.random.default_rng(0)
    space = Space(np.repeat(np.eye(13), 6, axis=0) + rng.normal(0, 0.02, (78, 13)), "zscore")
    assert np.bincount(choose_suites(space).clusters)[1:].tolist() == [6] * 13
    assert choose_suites(space, min_clusters=15).clusters.max() >= 15


@pytest.mark.parametrize("centroid", ["mean", "median"])
def test_draws_come_from_the_share_nearest_the_centroid(centroid):
    space = cloud(3, 80)
    choice = choose_suites(space, clusters=4, centroid=centroid, nearest=25, repeats=200)
    central, eligible = [], []
    for cluster in range(1, 5):
        rows = np.flatnonzero(choice.clusters == cluster)
        centre = getattr(np, centroid)(space.vectors[rows], axis=0)
        order = rows[np.argsort(-cosine_similarity(space.vectors[rows], [centre])[:, 0])]
        central.append(order[0])
        eligible.extend(order[: -(-len(rows) // 4)])
    assert members(space, "clusters", clusters=4, centroid=centroid) == [sorted(central)]
    assert {row for suite in choice.suites for row in suite.members} == set(eligible)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1, 7, 25, 39, 40, 500])
def test_size_is_met(method, size):
    (chosen,) = members(cloud(1, scaling="rank"), method, size=size)
    assert len(set(chosen)) == min(size, 40)


@pytest.mark.parametrize("method", ["dominating", "independent", "minimum"])
def test_size_that_cannot_be_met_gives_the_nearest(method):
    three_kinds = Space(np.repeat(np.eye(3), 10, axis=0))
    assert [len(members(three_kinds, method, size=size)[0]) for size in (5, 28)] == [3, 30]


@pytest.mark.parametrize("scaling", ["rank", "zscore"])
def test_units_and_constant_features_change_nothing(scaling):
    features = np.random.default_rng(2).normal(size=(60, 6))
    other = np.column_stack([features * [1e200, 1000, 1, 1, 1, 1e-200], np.tile([0.3, 0.1 + 0.2], 30)])
    for method in METHODS:
        assert members(Space(features, scaling), method) == members(Space(other, scaling), method)


def test_a_seed_gives_the_same_suites_in_another_process():
    script = (
        "import numpy as np; from kodkod.analyses.suites.methods import Space, choose_suites;"
        "space = Space(np.random.default_rng(0).normal(size=(40, 5)), 'none');"
        "methods = 'dominating', 'independent';"
        "print([choose_suites(space, m, seed=5).suites[0].members.tolist() for m in methods])"
    )
    there = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "9"})
    here = [members(cloud(0), method, seed=5, repeats=2) for method in ("dominating", "independent")]
    assert there.decode().strip() == str([first for first, _ in here])
    assert all(first != second for first, second in here)


@given(seeds, st.integers(2, 40))
def test_quality_follows_its_definition(seed, size):
    space = cloud(seed)
    chosen = quality.random_suites(40, [size], seed, least=1)[0]
    similarity = cosine_similarity(space.vectors)
    covered = similarity[chosen].max(axis=0)
    redundancy = np.sort(similarity[np.ix_(chosen, chosen)])[:, -2].mean()
    assert quality.measure(space, chosen) == pytest.approx([covered.mean(), covered.min(), redundancy], abs=1e-6)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("best", {}, "no suite method"),
        ("clusters", {"threshold": 0.5}, "no use for --threshold"),
        ("minimum", {"repeats": 3}, "no use for --repeats"),
        ("dominating", {"size": 5, "threshold": 0.5}, "both decide the size"),
        ("dominating", {"threshold": float("nan")}, "between -1 and 1"),
        ("clusters", {"repeats": 3}, "Add --nearest"),
        ("clusters", {"clusters": 41}, "cannot form 41"),
        ("clusters", {"clusters": 30, "split": 9}, "too few to split"),
    ],
)
def test_bad_options_are_refused(method, options, message):
    with refused(message):
        choose_suites(cloud(0), method, **options)


def test_too_many_instances_are_refused():
    with pytest.raises(KodkodError, match="Narrow them"):
        Space(np.ones((MAX_INSTANCES + 1, 2)))
