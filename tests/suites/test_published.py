"""The SELECTOR paper's own features, and the real CEC 2017 entries."""

from collections import Counter

import numpy as np
import pytest
from scikit_posthocs import posthoc_nemenyi_friedman
from scipy import stats

import kodkod
from kodkod.analyses.suites.methods import METHODS, choose_suites
from kodkod.analyses.suites.space import Space


@pytest.fixture(scope="module")
def published(data, tmp_path_factory):
    archive = kodkod.open(tmp_path_factory.mktemp("published") / "a.duckdb")
    archive.ingest(data / "selector" / "ela.csv")
    with archive._store.hold(write=True):
        yield archive


@pytest.fixture(scope="module")
def features(published):
    return np.array(published.suite(scaling="none")["suite_pool"]["vector"].to_pylist())


def sizes(result, column):
    return sorted(Counter(result["suite_pool"][column].to_pylist()).values(), reverse=True)


def test_unscaled_clusters(published, features):
    assert features.shape == (221, 63)
    rest, parts = [9, 9, 3, 2, 2, *[1] * 6], [119, 25, 13, 10, 8, 7, 3, 2, 2, 1]
    assert sizes(published.suite(scaling="none", clusters=12), "cluster") == [190, *rest]
    assert sizes(published.suite(scaling="none", clusters=12, split=10), "cluster") == sorted(rest + parts)[::-1]


def test_unscaled_components(published):
    assert sizes(published.suite("dominating", scaling="none"), "component") == [201, 11, 3, *[1] * 6]


@pytest.mark.parametrize(
    ("threshold", "edges", "size"),
    [(0.5, 20819, 2), (0.7, 20137, 4), (0.9, 19415, 10), (0.95, 17783, 13), (0.97, 15504, 16)],
)
def test_unscaled_edges_and_minimum_sets(published, threshold, edges, size):
    (row,) = published.suite("minimum", scaling="none", threshold=threshold)["suite_draws"].to_pylist()
    assert (row["edges"], row["size"], row["proven"]) == (edges, size, True)


def test_scaled_clusters_are_balanced(published):
    assert sizes(published.suite("clusters", size=21), "cluster")[0] <= 221 / 5


@pytest.mark.parametrize("method", METHODS)
def test_a_features_unit_changes_nothing(features, method):
    def chosen(values):
        return choose_suites(Space(values), method).suites[0].members.tolist()

    assert chosen(features * np.where(np.arange(63) % 9, 1, 1000)) == chosen(features)


def as_shortest(problem):
    """The rule for ties, by way of text: each result becomes the shortest on its problem that it rounds to."""

    def rounded(value, digits):
        return float(f"{value:.{digits}g}")

    written = set()
    for runs in problem:
        digits = next(n for n in range(1, 18) if all(rounded(value, n) == value for value in runs))
        written |= {(digits, value) for value in runs if digits >= 5 and (runs % 1).any()}

    def shortest(value):
        return next((rounded(value, n) for n in range(5, 14) if (n, rounded(value, n)) in written), value)

    return np.sort(np.vectorize(shortest)(problem))


def test_cec_entries_give_scipys_figures(published, data):
    names = ["DES", "EBOwithCMAR", "PPSO", "jSO"]
    published.ingest(*(data / "cec" / "2017" / name for name in names), suite="cec2017")
    found = published.compare(ranking="mean", dimensions=10)
    assert "cec2017 f2, which its organisers withdrew" in " ".join(found.analysis.notes)
    named = published.compare(ranking="mean", dimensions=10, functions="1-30")
    assert named["comparison_tests"]["problems"].to_pylist() == [30]
    errors = published.query(
        "SELECT best_error FROM runs WHERE dimension = 10 AND function != 2 ORDER BY function, algorithm, 1"
    )
    runs = errors["best_error"].to_numpy().reshape(29, 4, 51).clip(1e-8)
    means = np.array([as_shortest(problem) for problem in runs]).mean(axis=2)
    assert found["comparison_tests"]["p_value"][0].as_py() == pytest.approx(stats.friedmanchisquare(*means.T).pvalue)
    expected = posthoc_nemenyi_friedman(means).to_numpy()[np.triu_indices(4, 1)]
    assert found["comparison_pairs"]["p_value"].to_pylist() == pytest.approx(expected)
