"""The shared cases: each gives its right rows, at once or by following the advice of its refusal."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from tables.helpers import rows

from kodkod.cli import main

LISTED = Path(__file__).resolve().parents[3] / "shared" / "data" / "cases" / "cases.json"
PATHS = [case["path"] for case in json.loads(LISTED.read_text())] if LISTED.exists() else ["all"]


def ingest(*words):
    return CliRunner().invoke(main.cli, list(map(str, words)), catch_exceptions=False)


def advised(result):
    found = re.search(r"is right: kodkod (.*)", result.stderr)
    return found and shlex.split(found[1])


@pytest.mark.parametrize("path", PATHS)
def test_case(archive, data, path):
    (case,) = (case for case in json.loads(LISTED.read_text()) if case["path"] == path)
    result = ingest("ingest", archive.path, data / "cases" / path, *case["options"])
    if case["may_ask"] and result.exit_code:
        assert not archive.path.exists()
        result = ingest(*advised(result))
    assert result.exit_code == (path == "one-bad-index"), result.stderr
    assert list(map(list, rows(archive, case["query"]))) == case["rows"]
    assert len(archive.check()) == 0


@pytest.mark.parametrize("options", [[], ["--suite", "cec2017", "--dimension", "10"], ["--suite", "bbob"]], ids=str)
@pytest.mark.parametrize("name", ["aslib", "mealpy-convergence", "pycma-log"])
def test_no_refusal_leads_to_wrong_data(archive, data, name, options):
    result = ingest("ingest", archive.path, data / "cases" / "unsupported" / name, *options)
    assert result.exit_code == 1
    assert not re.search(r"--checkpoints final|--suite cec|looks like CEC", result.stderr.partition("is right")[0])


def test_epochs_load_once_their_cost_is_stated(archive, data):
    folder = data / "cases" / "unsupported" / "mealpy-convergence"
    archive.ingest(folder, suite="bbob", dimension=10, columns={"value": "trial_*"}, per_step=50)
    query = "SELECT algorithm, function, count(*), max(evaluations), min(best_value) FROM runs GROUP BY ALL ORDER BY 2"
    assert rows(archive, query) == [("OriginalPSO", 1, 3, 1000, 1), ("OriginalPSO", 5, 3, 1000, 5)]


def test_both_mabbob_tables_load_and_agree(archive, data):
    folder, solvers = data / "mabbob", "DiagonalCMA,DifferentialEvolution,modcma,modde,RCobyla"
    roles = {"score": "auc", "algorithm": "ID", "suite": "kind", "function": "fid"}
    archive.ingest(folder / "auc.csv.gz", columns=roles, direction="max")
    archive.ingest(
        folder / "features-and-auc-5d.csv.gz",
        columns={"score": solvers, "suite": "kind", "instance": "I0"}, ignore="W*", score="again", direction="max",
    )  # fmt: skip
    assert rows(archive, "SELECT score, count(*) FROM scores GROUP BY 1 ORDER BY 1") == [
        ("again", 5600),
        ("auc", 11200),
    ]
    assert rows(archive, "SELECT count(DISTINCT feature), count(*) FROM features") == [(45, 45 * 1120)]
    twins = """SELECT count(*), max(abs(a.value - b.value)) < 1e-12
        FROM scores a JOIN scores b USING (algorithm, problem)
        WHERE a.score = 'auc' AND b.score = 'again' AND (a.suite = 'affine' OR a.instance = b.instance)"""
    assert rows(archive, twins) == [(5600, True)]
    summary = archive.summarize(measure="auc", suite="affine", dimensions=5).table
    means = "SELECT algorithm, -avg(value) FROM scores WHERE score = 'again' AND suite = 'affine' GROUP BY 1 ORDER BY 2"
    assert summary["algorithm"].to_pylist() == [name for name, _ in rows(archive, means)]
    assert summary["mean_loss"].to_pylist() == pytest.approx([mean for _, mean in rows(archive, means)])
