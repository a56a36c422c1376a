import json

import duckdb
import numpy as np
import pytest
from core.logs import THREE_RUNS, store_runs

import kodkod
from kodkod import KodkodError
from kodkod.analyses.jobs import Job
from kodkod.archive.filters import parse_names, parse_numbers
from kodkod.schema.evaluations import Evaluations


def test_versions_staleness_diff_replay_and_drop(archive, cli):
    def listed():
        rows = json.loads(cli("results", "list", archive, "--format", "json").stdout)
        return [(row["version"], row["stale"]) for row in rows]

    store_runs(archive)
    cli("summarize", archive)
    store_runs(archive, algorithm="B")
    assert listed() == [(1, False)]  # B was not an input
    cli("results", "replay", archive, "summary")

    store_runs(archive, [(4, 60, [(60, 0)])], overlap="append")
    cli("summarize", archive)
    assert listed() == [(1, True), (2, False)]
    assert archive._store.values("SELECT DISTINCT analysis_version FROM summary") == [2]
    assert archive.result("summary@1").table["mean_log_ert"].to_pylist() == [np.log10(15)]
    assert archive.replay()["same"].to_pylist() == [False, True]
    assert "differs in summary" in cli("results", "replay", archive, "summary@1", status=1).stdout
    assert "stale" in cli("results", "show", archive, "summary@1").stderr
    changes = archive.diff("summary").to_pydict()
    assert (changes["result"], changes["algorithm"]) == (["summary@1", "summary@2", "summary@2"], ["A", "A", "B"])

    assert "several versions" in cli("results", "drop", archive, "summary", status=1).stderr
    cli("results", "drop", archive, "summary@2")
    assert listed() == [(1, True)]
    assert len(archive.check()) == 0


def test_the_fingerprint_knows_no_order(archive, tmp_path):
    other = kodkod.open(tmp_path / "b.duckdb")
    for name in "AB":
        store_runs(archive, THREE_RUNS, name)
    for name in "BA":
        store_runs(other, THREE_RUNS[::-1], name)
    assert archive.summarize().analysis.input_fingerprint == other.summarize().analysis.input_fingerprint


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE result_summary SET low = 7",
        "UPDATE analyses SET kind = 'os.system'",
        """UPDATE analyses SET parameters = '{"target": "1); DROP TABLE runs; --"}'""",
    ],
)
def test_replay_catches_tampering(archive, change):
    store_runs(archive)
    archive.summarize()
    with duckdb.connect(archive.path) as connection:
        connection.execute(change)
    assert archive.replay()["same"].to_pylist() == [False]


def test_an_interrupted_job_resumes(archive):
    store_runs(archive)
    calls = []

    def square(n):
        calls.append(n)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return {"square": np.array(n * n)}

    def run():
        parts = Job(archive._store, {}, work_id="w").map(square, [(n,) for n in range(4)], 4, "squares")
        return [int(part["square"]) for part in parts]

    with pytest.raises(KeyboardInterrupt):
        run()
    assert (run(), calls) == ([0, 1, 4, 9], [0, 1, 2, 2, 3])


def test_option_syntax():
    assert parse_numbers("3-5, 1") == [1, 3, 4, 5]
    assert parse_names("(1,2)-ES, a,b,c", known=["a,b"]) == ["(1,2)-ES", "a,b", "c"]
    assert [Evaluations.parse(text).at(5) for text in ("100d", "1e3", 7, "1e2D")] == [500, 1000, 7, 500]
    for parse, text in [(parse_numbers, "5-1"), (parse_numbers, "1-999999999"), (Evaluations.parse, "1.5")]:
        with pytest.raises(KodkodError):
            parse(text)
