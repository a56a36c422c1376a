"""The published runs of 2009 and 2010."""

import pytest

import kodkod
from kodkod.papers.sampling_effects import published

DIMENSIONS = "2,5,10,20"


@pytest.fixture(scope="module")
def bbob(data, tmp_path_factory):
    archive = kodkod.open(tmp_path_factory.mktemp("bbob") / "a.duckdb")
    archive.ingest(data / "bbob-2009-2010" / "runs.csv")
    return archive


def test_the_default_model_beats_the_paper_on_unseen_problems(bbob):
    selector = bbob.validate_selector(
        algorithms=list(published.SOURCES), dimensions=DIMENSIONS, jobs=1
    ).table.to_pylist()[0]
    assert selector["success_rate"] == 1
    assert selector["rho"] >= 1.95  # the paper's best is 1.851


def test_icarus_on_the_papers_six(bbob):
    members = bbob.portfolio(algorithms=list(published.SOURCES), dimensions=DIMENSIONS).table
    assert members["algorithm"].to_pylist() == ["BIPOP-CMA-ES", "LSstep"]


def test_the_reproduction_matches_the_papers_rows(bbob):
    result = bbob.reproduce_sampling_effects(instances="1-2", size="20d", trees=1, resamples=2, jobs=1)
    rows = {(row["method"], row["portfolio"], row["split"]): row for row in result.table.to_pylist()}
    for name in set(published.SOURCES) - {"BFGS"}:
        for measure in ("mean_log_ert", "low", "high", "success_rate"):
            assert rows[name, None, None][measure] == pytest.approx(
                rows[name, None, None][f"paper_{measure}"], abs=6e-4
            )
    oracles = [row["mean_log_ert"] for key, row in rows.items() if key[0] == "oracle"]
    assert oracles == pytest.approx([3.085, 3.022, 3.033], abs=6e-4)
    assert [len(result[f"sampling_effects_{name}"]) for name in ("table4", "table5", "figure5")] == [56, 20, 192]
