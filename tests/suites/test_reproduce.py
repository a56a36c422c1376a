import csv
import json
from itertools import combinations

import numpy as np
import pytest
from suites.helpers import add_features, add_runs, by, problems

from kodkod.analyses.suites import agreement
from kodkod.experiments.optimizers import resolve_optimizers
from kodkod.papers.selector.protocol import Protocol
from kodkod.papers.selector.published import COMPILED, NO_DIFFERENCE, PORTFOLIOS, STAND_INS

BBOB, CEC2015 = problems(range(1, 25), "bbob", 10), problems(range(1, 16), "cec2015", 10)


@pytest.fixture(autouse=True)
def fewer_random_suites(monkeypatch):
    monkeypatch.setattr(agreement, "RANDOM_SUITES", 30)


def rows_of(table):
    return {(row["recipe"], row["selection"]): row for row in table.to_pylist()}


def test_stored_runs_and_features_give_both_recipes(archive):
    def add_portfolio(on, **columns):
        for place, name in enumerate(PORTFOLIOS[1]):
            add_runs(archive, name, on, np.arange(1.0, 7) + 100 * place, **columns)

    add_features(archive, BBOB, instances=(1, 2, 3))
    add_features(archive, CEC2015)
    add_portfolio(BBOB, instances=(1, 2, 3))
    found = archive.reproduce_selector(run=False, suite="bbob,cec2015")
    rows = rows_of(found.table)
    assert "CEC 2015 is left out" in found.analysis.notes[0]
    assert rows["kodkod", "energy"]["largest"] == 12
    assert (rows["source", "all"]["largest"], rows["source", "all"]["no_difference"]) == (72, [0, 0, 0])
    assert rows["paper", "clusters split=10"]["largest"] == rows["kodkod", "clusters size=21"]["largest"] == 21
    assert rows["paper", "dominating threshold=0.9"]["suites"] == 30

    add_portfolio(CEC2015)
    found = archive.reproduce_selector(run=False, suite="bbob,cec2015")
    assert rows_of(found.table)["source", "cec2015"]["largest"] == 15
    assert not any("CEC 2015" in note for note in found.analysis.notes)
    # DE beats RealSpacePSO and that beats CMA everywhere, so every suite gives the same outcome.
    holds = by(found["reproduction_claims"], "claim", "holds")
    assert not holds["The established suites give different outcomes"]
    assert not holds["On all instances PSO is best, and DE and CMA-ES do not differ"]
    assert holds["Dominating and independent sets reproduce their outcome"]
    beside = [row for row in found["reproduction_published"].to_pylist() if row["selection"] == "cec2015"]
    assert [(row["algorithm_b"], row["no_difference"], row["same"]) for row in beside] == [
        ("RealSpacePSO", 0, True),
        ("CMA", 0, True),
        ("CMA", 0, False),
    ]
    assert found.analysis.notes[-1].startswith("These runs bear out 3 of 5 claims")
    assert archive.replay("selector-paper@1")["same"].to_pylist() == [True]


def test_command_samples_runs_and_compares(archive, cli):
    pytest.importorskip("nevergrad")
    small = ("--suite", "bbob", "--instances", 1, "--functions", "1-12", "--dimensions", 2, "--jobs", 1)
    printed = cli("reproduce", "selector", archive, *small, "--portfolio", 3, "--budget", 3, "--format", "json")
    assert {row["recipe"] for row in json.loads(printed.stdout)} == {"source", "paper", "kodkod"}
    runs = archive.query(
        "SELECT algorithm, count(*) AS runs, max(evaluations) AS spent FROM runs GROUP BY 1 ORDER BY 1"
    )
    assert runs.to_pylist() == [{"algorithm": name, "runs": 60, "spent": 3} for name in ("DE", "PSO", "RealSpacePSO")]
    assert "PSO stands in" in printed.stderr


def test_compiled_stand_ins_make_a_new_archive_with_cec_2015(tmp_path, cli, data, monkeypatch):
    pytest.importorskip("minionpy")
    monkeypatch.setenv("KODKOD_CEC2015", str(data / "reference" / "cec2015" / "input_data_D10_D30.tar.xz"))
    small = ("--suite", "cec2015", "--budget", 50, "--runs", 5, "--size", "30d", "--jobs", 1)
    printed = cli("reproduce", "selector", tmp_path / "a.duckdb", *small, "--show", "published", "--format", "json")
    rows = json.loads(printed.stdout)
    assert [(row["algorithm_a"], row["algorithm_b"]) for row in rows if row["selection"] == "cec2015"] == list(
        combinations(COMPILED.values(), 2)
    )
    assert "minion:PSO for RealSpacePSO" in printed.stderr


def test_only_compiled_optimisers_get_the_real_budget_unasked():
    asked = Protocol(None, None, False, None, None, None, None, None, True, False)
    assert asked.effort(list(COMPILED.values())) == {"budget": "10000d", "runs": 10, "size": "800d", "repeats": 1}
    assert asked.effort("minion:DE,CMA")["budget"] == "30d"


def test_published_outcomes_are_the_authors(data):
    labels = {"clust": "clusters split=10 nearest=25", "dominant_0.9": "dominating threshold=0.9"}
    labels["mis_0.9"] = "independent threshold=0.9"
    with (data / "selector" / "outcomes.csv").open() as file:
        theirs = {
            (labels.get(row["instances"], row["instances"]), row["algorithm_a"], row["algorithm_b"]): (
                int(row["no_difference"]),
                int(row["out_of"]),
            )
            for row in csv.DictReader(file)
            if row["portfolio"] == "0"
        }
    assert theirs == {
        (label, *pair): (count, total)
        for label, (counts, total) in NO_DIFFERENCE.items()
        for pair, count in zip(combinations(PORTFOLIOS[1], 2), counts, strict=True)
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--no-run",), "there is no archive"),
        (("--runs", 4), "at least 5 runs"),
        (("--suite", "cec2013", "--functions", "1-3"), "10 instances"),
        (("--suite", "cec2022"), "the paper uses"),
        (("--budget", "lots"), "number of evaluations"),
    ],
)
def test_hopeless_studies_are_refused_before_any_work(tmp_path, cli, options, message):
    pytest.importorskip("nevergrad")
    assert message in cli("reproduce", "selector", tmp_path / "a.duckdb", *options, status=1).stderr
    assert not any(tmp_path.iterdir())


def test_every_portfolio_is_in_nevergrad():
    pytest.importorskip("nevergrad")
    names = sorted({STAND_INS.get(name, name) for members in PORTFOLIOS.values() for name in members})
    assert list(resolve_optimizers(names)) == names
