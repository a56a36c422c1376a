import json

import numpy as np
import pytest
from suites.helpers import add_features, by, problems

import kodkod
from kodkod.analyses.suites.methods import METHODS


@pytest.fixture
def featured(archive):
    add_features(archive, problems(range(1, 21), "one") + problems(range(1, 11), "two"), instances=(1, 2))
    return archive


@pytest.mark.parametrize("method", METHODS)
def test_command_prints_the_chosen_instances_and_replays(featured, cli, method):
    printed = cli("suite", featured, "--method", method, "--size", 12, "--format", "json")
    rows, stored = json.loads(printed.stdout), featured.result("suite")
    assert len({(row["problem"], row["instance"]) for row in rows}) == len(rows) == 12
    assert sum(row["represents"] for row in rows) == 60
    sources = stored["suite_sources"]
    assert by(sources, "suite", "chosen") == {s: sum(row["suite"] == s for row in rows) for s in ("one", "two")}
    assert by(sources, "suite", "random") == pytest.approx({"one": 8, "two": 4})
    assert by(stored["suite_quality"], "measure", "beats_random")["worst_coverage"] > 0.8
    assert featured.replay()["same"].to_pylist() == [True]


def test_later_instances_are_no_input_and_a_second_call_is_a_second_version(featured, tmp_path):
    featured.suite("independent", repeats=3, seed=4)
    add_features(featured, problems([1, 2], "three"))
    assert featured.suite().analysis.label == "suite@2"
    featured.export(tmp_path / "out")
    merged = kodkod.open(tmp_path / "b.duckdb")
    merged.merge(tmp_path / "out")
    assert merged.replay().select(["same", "stale"]).to_pylist() == [{"same": True, "stale": False}] * 2


def test_an_instance_is_the_median_of_its_repeats_and_gaps_are_named(archive):
    values = np.random.default_rng(1).normal(size=(13, 5, 3))
    values[0, 0, 0] = np.nan  # the other repeats stand in
    values[1, 2] = np.nan  # the feature goes
    values[12, :4] = np.nan  # the instance goes
    add_features(archive, problems(range(1, 14)), values=values)
    stored = archive.suite(scaling="none")
    expected = np.nanmedian(values[:12, [0, 1, 3, 4]], axis=2)
    assert np.allclose(stored["suite_pool"]["vector"].to_pylist(), expected)
    assert by(stored["suite_features"], "feature", "position") == {"f0": 1, "f1": 2, "f2": None, "f3": 3, "f4": 4}
    left_out, dropped = (note for note in stored.analysis.notes if "lack" in note)
    assert "toy/13/2" in left_out and "f2" in dropped


def test_several_sets_or_sample_sizes_must_be_chosen_between(archive, cli):
    add_features(archive, problems(range(1, 13)), sample_size=200)
    add_features(archive, problems(range(1, 13), dimension=5), sample_size=500)
    assert len(archive.suite()["suite_pool"]) == 24
    add_features(archive, problems(range(13, 25)), sample_size=500)
    assert "--sample-size: 100d, 250d" in cli("suite", archive, status=1).stderr
    assert len(archive.suite(sample_size="250d")["suite_pool"]) == 12
    assert len(archive.suite(sample_size=500)["suite_pool"]) == 24
    add_features(archive, problems(range(1, 13)), feature_set="other")
    assert "--set: given, other" in cli("suite", archive, status=1).stderr
    assert "it has some for toy" in cli("suite", archive, "--suite", "bbob", status=1).stderr


def test_an_unproven_minimum_is_marked(featured):
    stored = featured.suite("minimum", time_limit=1e-9)
    assert stored["suite_draws"]["proven"].to_pylist() == [False]
    assert not stored.analysis.replayable


def test_a_suite_of_one_has_no_redundancy(featured):
    assert featured.suite(size=1)["suite_draws"]["redundancy"].to_pylist() == [None]
