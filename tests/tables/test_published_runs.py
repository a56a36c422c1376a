import json

import pytest

import kodkod

# Table 3 of Muñoz and Kirley's paper on sampling effects; BFGS as COCO's own data gives it.
PUBLISHED = {
    "1plus2mirser": (2.852, 0.781, 5.159, 64),
    "BIPOP-CMA-ES": (3.397, 1.107, 6.411, 92),
    "LSfminbnd": (3.092, 1.105, 5.172, 26),
    "LSstep": (3.306, 2.085, 5.169, 29),
    "NELDERDOERR": (2.765, 0.694, 5.455, 57),
    "BFGS": (2.660, 0.349, 5.193, 43),
}


@pytest.fixture(scope="module")
def bbob(data, tmp_path_factory):
    archive = kodkod.open(tmp_path_factory.mktemp("runs") / "b.duckdb")
    archive.ingest(data / "bbob-2009-2010" / "runs.csv")
    return archive


def test_all_runs_land(bbob):
    counts = bbob.query("SELECT count(*) AS runs, count(DISTINCT algorithm) AS algorithms FROM runs")
    assert counts.to_pylist() == [{"runs": 110_575, "algorithms": 54}]
    assert not len(bbob.check())


def test_summary_equals_the_published_table(bbob, cli):
    shown = cli("summarize", bbob, "--target", "1e-8", "--dimensions", "2,5,10,20", "--format", "json")
    rows = {row["algorithm"]: row for row in json.loads(shown.stdout)}
    for algorithm, (mean, low, high, solved) in PUBLISHED.items():
        found = [rows[algorithm][name] for name in ("mean_log_ert", "low", "high", "success_rate")]
        assert found == pytest.approx([mean, low, high, solved / 96], abs=5e-4)


def test_another_target_is_explained(bbob, cli):
    refusal = cli("summarize", bbob, "--target", "1e-3", status=1).stderr
    assert "only their hits of the target 1e-8" in refusal
