"""Choosing by results, judging, and placing new algorithms, through the archive."""

import csv
import gzip
import json
from collections import defaultdict
from itertools import combinations, product
from statistics import NormalDist

import numpy as np
import pytest
from suites.helpers import add_features, add_hits, add_runs, by, problems

import kodkod
from kodkod.analyses.data.fixed_target import Ert
from kodkod.analyses.data.losses import read_losses
from kodkod.analyses.data.over_targets import OverTargets, richest_measure
from kodkod.archive.scope import Scope
from kodkod.schema.targets import STANDARD_TARGETS

NAMES = [f"{2010 + place // 4}/a{place:02}" for place in range(36)]
FAMILY = np.repeat([0, 1, 2], [6, 4, 2])
_rng = np.random.default_rng(0)
COSTS = 3 + _rng.uniform(-1, 1, (36, 3))[:, FAMILY] + _rng.normal(0, 0.05, (36, 12))


def add_ert(archive, costs, names=NAMES):
    """ERT on BBOB in 2 dimensions at two targets, whose mean cost is `costs`. NaN is not run."""
    path = archive.path.with_name(f"{len(list(archive.path.parent.iterdir()))}.csv")
    lines = [
        f"{names[row]},bbob,{column + 1},2,{target},{2 * 10 ** (cost + shift)}"
        for (row, column), cost in np.ndenumerate(costs)
        for target, shift in ((1, -0.5), (0.001, 0.5))
        if not np.isnan(cost)
    ]
    path.write_text("\n".join(["algorithm,suite,function,dimension,target,ert", *lines]))
    archive.ingest(path)
    return archive


def weights_of(result):
    weights = np.zeros(12)
    weights[result.table["function"].to_numpy() - 1] = result.table["weight"].to_numpy()
    return weights


def chosen_row(result):
    return [row for row in result["suite_validation"].to_pylist() if row["chosen"]][-1]


def misordered(costs, weights):
    return np.mean([(a - b).mean() * ((a - b) @ weights) < 0 for a, b in combinations(costs, 2)])


def test_the_smallest_accurate_suite_from_ert_alone(archive, cli):
    printed = cli("suite", add_ert(archive, COSTS), "--method", "predictive", "--format", "json")
    rows, stored = json.loads(printed.stdout), archive.result("suite")
    assert [FAMILY[row["function"] - 1] for row in rows] == [0, 1, 2]
    assert [row["weight"] for row in rows] == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=0.05)
    curve = by(stored["suite_validation"], "size", "misordered")
    assert curve[2] > 0.05 >= curve[3]
    assert stored.analysis.notes[-1].startswith("With algorithms held out by year")
    costs = by(stored["suite_predictions"], "algorithm", "cost")
    assert costs == pytest.approx({name: COSTS[NAMES.index(name)].mean() for name in costs})
    assert archive.replay()["same"].to_pylist() == [True]


def test_later_algorithms_judge_but_do_not_shape_the_suite(archive, tmp_path):
    later = np.random.default_rng(1).uniform(2, 4, (8, 12))
    one = add_ert(archive, COSTS).suite("predictive", until=2016, accuracy=0.85)
    other = add_ert(kodkod.open(tmp_path / "b.duckdb"), np.r_[COSTS[:28], later])
    other = other.suite("predictive", until=2016, accuracy=0.85)
    assert one.table == other.table
    assert chosen_row(other)["misordered"] == pytest.approx(misordered(later, weights_of(other)))


def test_gaps_are_borne_and_sparse_algorithms_and_problems_are_named(archive):
    costs = np.where(np.random.default_rng(0).random(COSTS.shape) < 0.1, np.nan, COSTS)
    costs[0, 3:], costs[5:, 0] = np.nan, np.nan
    found = add_ert(archive, costs).suite("predictive", size=3)
    assert FAMILY[weights_of(found) > 0].tolist() == [0, 1, 2] and chosen_row(found)["ratio"] < 1
    assert "bbob/1/2" in found.analysis.notes[0] and NAMES[0] in found.analysis.notes[1]
    assert archive.replay()["same"].to_pylist() == [True]


def test_what_problems_cost_to_run(archive):
    prices = {f"bbob/{function}/2": 1 if function in (2, 9, 12) else 20 for function in range(1, 13)}
    found = add_ert(archive, COSTS).suite("predictive", cost=prices, accuracy=0.9)
    assert found.table["function"].to_pylist() == [2, 9, 12] and chosen_row(found)["share"] == 0.02
    found = archive.suite("predictive", cost="evaluations", share=0.3)
    lengths = (2 * 10 ** (COSTS + 0.5)).clip(max=20_000).mean(axis=0)
    assert found["suite_candidates"]["share"].to_pylist() == pytest.approx(lengths / lengths.sum())
    assert 0.2 < lengths[weights_of(found) > 0].sum() / lengths.sum() <= 0.3


def test_other_measures_choose_instances(archive):
    for name, costs in zip("abcdef", COSTS, strict=False):
        add_runs(archive, name, problems(range(1, 7)), 10 ** costs[:, None], instances=(1, 2))
    found = archive.suite("predictive", size=3, hold_out="one")
    assert found.analysis.parameters["measure"] == "error" and found.table["instance"].null_count == 0
    assert by(found["suite_predictions"], "algorithm", "cost") == pytest.approx(
        dict(zip("abcdef", COSTS.mean(axis=1), strict=False))
    )
    assert chosen_row(found)["pairs"] == 6 * 5
    assert archive.suite("predictive", size=3, per="problem").table["instance"].null_count == 3


@pytest.mark.parametrize(("filters", "per_instance"), [({}, False), ({"instances": 2}, False), ({}, True)])
def test_the_mean_cost_is_that_of_the_single_targets(archive, filters, per_instance):
    archive.run(
        "bbob", algorithms="scipy:Powell", functions="1,8", dimensions=2, instances="1-2", runs=2, budget=90, jobs=1
    )
    store, scope = archive._store, Scope.of(archive._store, **filters)
    assert richest_measure(store, scope).targets == tuple(STANDARD_TARGETS)
    for targets in ((10.0, 1e-3), (10.0, 0.5)):
        each = [read_losses(store, scope, Ert(target), per_instance=per_instance).costs for target in targets]
        found = read_losses(store, scope, OverTargets(targets), per_instance=per_instance)
        assert found.costs == pytest.approx(np.minimum(each, 8).mean(axis=0))


def test_a_new_algorithm_is_placed_from_the_weighted_suite(archive, cli):
    weights = weights_of(add_ert(archive, COSTS[:35]).suite("predictive", size=3, name="three"))
    add_ert(archive, np.where(weights > 0, COSTS[35:], np.nan), ["new"])
    add_ert(archive, COSTS[:1, :1], ["begun"])
    printed = cli("compare", archive, "--selection", "three", "--format", "json")
    new, *field = json.loads(printed.stdout)
    full = COSTS[:35].mean(axis=1)
    assert [row["cost"] for row in field] == pytest.approx(np.sort(full))
    assert (new["algorithm"], new["suite_cost"]) == ("new", pytest.approx(COSTS[35] @ weights))
    assert new["cost"] == pytest.approx(np.polyval(np.polyfit(COSTS[:35] @ weights, full, 1), new["suite_cost"]))
    assert new["low"] < COSTS[35].mean() < new["high"] < new["low"] + 0.3
    assert [new[key] for key in ("best_place", "place", "worst_place")] == [
        1 + (full < new[key]).sum() for key in ("low", "cost", "high")
    ]
    assert "begun" in printed.stderr and "new would take place" in archive.result("comparison").analysis.notes[-1]
    assert archive.compare("three", algorithms="new", dimensions=2).table.to_pylist() == [pytest.approx(new)]
    add_ert(archive, np.where(weights > 0, np.full((1, 12), 6.0), np.nan), ["remote"])
    (remote,) = archive.compare("three", algorithms="remote").table.to_pylist()
    assert remote["place"] == 36 and remote["high"] - remote["low"] > 3 * (new["high"] - new["low"])
    assert set(archive.replay()["same"].to_pylist()) == {True}
    with pytest.raises(kodkod.KodkodError, match="begun"):
        archive.compare("three", algorithms="begun")
    with pytest.raises(kodkod.KodkodError, match="own measure"):
        archive.compare("three", place=True, target=1)
    with pytest.raises(kodkod.KodkodError, match="own measure and problems"):
        archive.compare("three", place=True, functions="1-11")


def half_widths(archive):
    rows = archive.compare("suite").table.to_pylist()
    return {row["algorithm"]: row["high"] and row["high"] - row["cost"] for row in rows if row["predicted"]}


def added_half_width(weights, cost, runs, field_runs):
    """From every resample of the same `runs` on each member."""
    shifts = np.array([cost(drawn) - cost(runs) for drawn in product(runs, repeat=len(runs) - 1)])
    squared = (weights @ weights * shifts.var() + shifts.mean() ** 2) * (1 - len(runs) / field_runs)
    return NormalDist().inv_cdf(0.975) * np.polyfit(COSTS @ weights, COSTS.mean(axis=1), 1)[0] * np.sqrt(squared)


def test_fewer_runs_than_the_fields_widen_the_interval_of_an_ert(archive, tmp_path):
    weights = weights_of(add_ert(archive, COSTS).suite("predictive", size=3))
    runs = [(100, 900), (300, 2000), (500, None)]  # hits of the two targets, in 3,000 evaluations

    def cost(drawn):
        hits = np.array(drawn, float)
        with np.errstate(divide="ignore"):
            return np.log10(np.nan_to_num(hits, nan=3000).sum(axis=0) / (hits > 0).sum(axis=0) / 2).clip(max=8).mean()

    lines = [
        f"{name},bbob,{function + 1},2,{run},{target},{hit or ''},3000"
        for name, own in {"one": runs[:1], "three": runs, "fifteen": runs * 5, "thirty": runs * 10}.items()
        for function, (run, hits) in product(np.flatnonzero(weights), enumerate(own))
        for target, hit in zip((1, 0.001), hits, strict=True)
    ]
    (tmp_path / "runs.csv").write_text(
        "\n".join(["algorithm,suite,function,dimension,run,target,hit,evaluations", *lines])
    )
    archive.ingest(tmp_path / "runs.csv")
    half = half_widths(add_ert(archive, np.where(weights > 0, cost(runs), np.nan)[None], ["imported"]))
    assert [half["fifteen"], half["thirty"]] == pytest.approx([half["imported"]] * 2)
    added = np.sqrt(half["three"] ** 2 - half["imported"] ** 2)
    assert added == pytest.approx(added_half_width(weights, cost, runs, 15), rel=0.1)
    assert half["one"] is None and "No interval for one:" in " ".join(archive.result("comparison").analysis.notes)
    assert set(archive.replay()["same"].to_pylist()) == {True}


@pytest.mark.parametrize("per", ["problem", "instance"])
def test_only_the_noise_that_the_fields_runs_lack_is_added(archive, per):
    for name, costs in zip(NAMES, COSTS, strict=True):
        add_runs(archive, name, problems(range(1, 13), "bbob"), np.tile(10 ** costs[:, None], 8))
    weights, runs = weights_of(archive.suite("predictive", size=3, per=per)), [100, 500, 2000, 9000]
    for name, own in {"four": runs, "eight": runs * 2}.items():
        add_runs(archive, name, problems((np.flatnonzero(weights) + 1).tolist(), "bbob"), np.array(own, float))
    half, expected = half_widths(archive), added_half_width(weights, lambda own: np.log10(np.median(own)), runs, 8)
    assert np.sqrt(half["four"] ** 2 - half["eight"] ** 2) == pytest.approx(expected, rel=0.05)


def test_the_fields_runs_show_the_noise_of_a_single_run(archive):
    for name, costs in zip(NAMES, COSTS, strict=True):
        add_runs(archive, name, problems(range(1, 13), "bbob"), 10 ** (costs[:, None] + [-0.5, 0, 0.5]))
    weights = weights_of(archive.suite("predictive", size=3))
    for name, count in {"one": 1, "three": 3}.items():
        add_runs(archive, name, problems((np.flatnonzero(weights) + 1).tolist(), "bbob"), np.full(count, 1000.0))
    half, slope = half_widths(archive), np.polyfit(COSTS @ weights, COSTS.mean(axis=1), 1)[0]
    expected = 1.96 * slope * np.sqrt(weights @ weights * np.var([-0.5, 0, 0.5]) * (1 - 1 / 3))
    assert np.sqrt(half["one"] ** 2 - half["three"] ** 2) == pytest.approx(expected, rel=0.05)


def test_a_suite_of_problems_is_run_on_instances_and_tested_on_request(archive):
    add_ert(archive, COSTS).suite("predictive", size=10, name="ten")
    runs = archive.run(selection="ten", algorithms="scipy:Powell", budget=20, instances="3-4", jobs=1)
    assert runs["runs"].to_pylist() == [20]
    assert archive.compare("ten").table["algorithm"][0].as_py() == "scipy:Powell"
    tested = archive.compare("ten", ranking="ert", target=1, algorithms=NAMES[:3])
    assert "mean_rank" in tested.table.column_names and "each instance once" in " ".join(tested.analysis.notes)


@pytest.mark.parametrize("method", ["energy", "minimum"])
def test_results_judge_suites_chosen_by_features(archive, method):
    add_features(add_ert(archive, COSTS), problems(range(1, 13), "bbob"), values=COSTS.T[:, :6])
    found = archive.suite(method, size=4, until=2014)
    assert set(found.table["weight"].to_pylist()) == {1 / len(found.table)}
    assert chosen_row(found)["misordered"] == pytest.approx(misordered(COSTS[20:], weights_of(found)))
    assert len(found["suite_validation"]) == (20 if method == "energy" else 2)
    add_hits(archive, "new", problems(found.table["function"].to_pylist(), "bbob"), 2000)
    first_and_last = np.log10([1 / 2, 2000 / 2]).mean()  # it starts at the easier target
    assert archive.compare("suite", place=True).table["suite_cost"][0].as_py() == pytest.approx(first_and_last)
    assert set(archive.replay()["same"].to_pylist()) == {True}


def test_results_on_part_of_the_pool_do_not_stop_a_choice_by_features(archive):
    add_features(add_ert(archive, COSTS), problems(range(1, 15), "bbob"))
    found = archive.suite()
    assert found.analysis.parameters["method"] == "energy" and "bbob/13/2" in found.analysis.notes[0]
    assert "suite_validation" in archive.suite(target=1, nearest=50).analysis.tables


def test_bad_options_are_refused_and_store_nothing(archive):
    add_ert(archive, COSTS[:4], list("abcd"))
    for options, message in [
        ({"method": None}, "predictive"),
        ({}, "too few to show an accuracy"),
        ({"size": 3, "accuracy": 0.9}, "Give one"),
        ({"accuracy": 95}, "between 0.5 and 1"),
        ({"size": 3, "cost": "evaluations"}, "not `size`"),
        ({"share": 0.5, "cost": "seconds"}, "has no seconds"),
        ({"share": 0.01}, "raise `share`"),
        ({"size": 3, "threshold": 0.5}, "no use for `threshold`"),
        ({"size": 3, "until": 2014}, "no year"),
        ({"size": 3, "groups": "("}, "regular expression"),
        ({"size": 3, "groups": dict.fromkeys("abcd", 1)}, "cannot be held out"),
        ({"size": 3, "algorithms": "a,b"}, "takes 3 algorithms"),
        ({"size": 3, "target": 1e-8}, "imported for the targets"),
    ]:
        with pytest.raises(kodkod.KodkodError, match=message):
            archive.suite(**{"method": "predictive"} | options)
    assert not len(archive.results())


def test_published_algorithms_after_2014(archive, data):
    source, costs = data / "coco" / "published-ert-2009-2023.csv.gz", defaultdict(lambda: np.zeros(24))
    with gzip.open(source, "rt") as file:
        for row in csv.DictReader(file):
            if row["dimension"] == "5" and row["algorithm"][:4] > "2014":
                costs[row["algorithm"]][int(row["function"]) - 1] += min(np.log10(float(row["ert"]) / 5), 8) / 7
    archive.ingest(source)
    found = archive.suite("predictive", size=6, dimensions=5, until=2014)
    weights = np.zeros(24)
    weights[found.table["function"].to_numpy() - 1] = found.table["weight"].to_numpy()
    assert chosen_row(found)["misordered"] == pytest.approx(misordered(costs.values(), weights), abs=0.002)
    assert chosen_row(found)["ratio"] < 0.85
