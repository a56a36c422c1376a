import pytest
from refusals import refused
from tables.helpers import rows, write

import kodkod

TABLE = "function,instance,A,B,ic.h.max\n" + "".join(
    f"{function},{instance},{function / 10},{0.35 + instance / 100},{function / 7}\n"
    for function in range(1, 7)
    for instance in (1, 2)
)
OPTIONS = {"suite": "bbob", "dimension": 2, "columns": {"score": "A,B"}, "score": "auc"}
SCORES = "SELECT algorithm, problem, instance, score, direction, value FROM scores ORDER BY ALL"


@pytest.fixture
def scored(archive, tmp_path):
    archive.ingest(write(tmp_path, TABLE), direction="max", **OPTIONS)
    return archive


def test_results_beside_features_never_become_features(archive, tmp_path):
    with refused("A, B may change what the rows mean"):
        archive.ingest(write(tmp_path, TABLE), suite="bbob", dimension=2)
    with refused("--direction max or --direction min"):
        archive.ingest(write(tmp_path, TABLE), **OPTIONS)
    assert not archive.path.exists()
    archive.ingest(write(tmp_path, TABLE), direction="max", **OPTIONS)
    assert rows(archive, "SELECT DISTINCT feature FROM features") == [("ic.h.max",)]
    assert rows(archive, "SELECT DISTINCT direction FROM problems") == [("min",)]


def test_a_score_is_a_measure(scored, tmp_path):
    result = scored.summarize(measure="auc")
    assert result.table["algorithm"].to_pylist() == ["B", "A"]
    assert result.table["mean_loss"].to_pylist() == pytest.approx([-0.365, -0.35])
    assert scored.replay(result.analysis.name)["same"].to_pylist() == [True]
    with refused("no measure aoc; choose from ert, error, anytime, auc"):
        scored.summarize(measure="aoc")
    with refused("scores were imported, which --measure takes by name: auc"):
        scored.summarize()
    scored.ingest(write(tmp_path, TABLE.replace("0.1,", "0.9,")), direction="max", replace=True, **OPTIONS)
    assert scored.results()["stale"].to_pylist() == [True]


@pytest.mark.parametrize("out", ["out.duckdb", "out"])
def test_scores_are_shared_renamed_and_removed(scored, tmp_path, out):
    scored.export(tmp_path / out, algorithms="A")
    copy = kodkod.open(tmp_path / "copy.duckdb")
    copy.merge(tmp_path / out)
    assert rows(copy, SCORES) == rows(scored, SCORES)[:12]
    copy.merge(scored)
    assert (rows(copy, SCORES), len(copy.check())) == (rows(scored, SCORES), 0)
    other = kodkod.open(tmp_path / "other.duckdb")
    other.ingest(write(tmp_path, TABLE), direction="min", **OPTIONS | {"feature_set": "other"})
    with refused("scores from different sources: A on bbob/1/2"):
        copy.merge(other)
    with refused("both have imported scores"):
        copy.rename("A", "B")
    copy.rename("A", "C")
    assert rows(copy, "SELECT DISTINCT algorithm FROM scores ORDER BY 1") == [("B",), ("C",)]
    copy.remove(rows(copy, "SELECT source_id FROM sources WHERE format = 'scores'")[0][0])
    assert (rows(copy, SCORES), len(copy.check())) == ([], 0)
