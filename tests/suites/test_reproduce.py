import json

import numpy as np
import pytest
from suites.helpers import add_features, add_runs, problems

from kodkod.analyses.suites import agreement
from kodkod.experiments.optimizers import resolve_optimizers
from kodkod.papers.selector.published import PORTFOLIOS, STAND_INS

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
    assert (rows["source", "all"]["largest"], rows["source", "all"]["no_difference"]) == (72, [0, 0, 0])
    assert rows["paper", "clusters split=10"]["largest"] == rows["kodkod", "clusters size=21"]["largest"] == 21
    assert rows["paper", "dominating threshold=0.9"]["suites"] == 30

    add_portfolio(CEC2015)
    found = archive.reproduce_selector(run=False, suite="bbob,cec2015")
    assert rows_of(found.table)["source", "cec2015"]["largest"] == 15
    assert not any("CEC 2015" in note for note in found.analysis.notes)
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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "there is no archive"),
        (("--runs", 4), "at least 5 runs"),
        (("--suite", "cec2013", "--functions", "1-3"), "10 instances"),
        (("--suite", "cec2015"), "10 instances"),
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
