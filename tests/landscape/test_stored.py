import numpy as np
import pyarrow as pa
import pytest
from landscape.landscapes import SHAPES, by_name, design
from storing import add_source

import kodkod
from kodkod.analyses.landscape import stored
from kodkod.schema.records import Design, Problem, Sample, Source

X = design(120, 2)
POINTS = Design(X, (-6.0, -6.0), (6.0, 6.0))


def add(archive, name, samples):
    with archive._store.write(creating=True) as connection:
        add_source(connection, Source(name, "sample", name, [sample.problem for sample in samples], samples=samples))


def fill(archive):
    samples = [Sample(Problem("toy", number, 2), 1, POINTS, f(X)) for number, f in enumerate(SHAPES.values(), 1)]
    wider = Design(design(150, 3))
    add(archive, "toys", [*samples, Sample(Problem("toy", 1, 3), 1, wider, np.ones(150))])
    return archive


def values(archive, condition):
    rows = archive._store.rows(f"SELECT feature, value, reason FROM features WHERE {condition}")
    assert all((value is None) != (reason is None) for _, value, reason in rows)
    return {feature: reason or value for feature, value, reason in rows}


def everything(archive):
    return archive._store.rows("FROM features ORDER BY ALL")


@pytest.mark.parametrize("name", ["core", "flacco-unit"])
def test_stored_features_are_those_of_the_arrays(archive, cli, name):
    printed = cli("features", fill(archive), "--set", name, "--format", "csv")
    assert printed.stdout.splitlines()[1].startswith(f"{name},toy,2,120,4,4,")
    assert "NULL in 1 sample, as y is constant" in printed.stderr
    expected = by_name(X, SHAPES["rugged"](X), name, lower=-6, upper=6)
    assert values(archive, "problem = 'toy/1/2'") == {
        feature: value if isinstance(value, str) else pytest.approx(value) for feature, value in expected.items()
    }
    assert "y is constant" in values(archive, "dimension = 3").values()
    assert archive._store.rows("FROM feature_sets") == [(name, 1, "unit" if "unit" in name else "none", "computed")]
    cli("check", archive)


def test_only_what_is_missing_is_computed(archive):
    assert fill(archive).features("core-unit", functions="1-2", dimensions=2)["computed"].to_pylist() == [2]
    assert archive.features()["computed"].to_pylist() == [2, 1]
    before = everything(archive)
    assert archive.features()["computed"].to_pylist() == [0, 0]
    assert everything(archive) == before
    assert len(before) == 5 * 9


def test_a_maximised_problem_has_the_features_of_its_negative(archive):
    y = SHAPES["rugged"](X)
    add(archive, "gain", [Sample(Problem("mine", "gain", 2, direction="max"), None, POINTS, -y)])
    archive.features()
    assert values(archive, "true") == pytest.approx(by_name(X, y, "core"))


def test_an_interrupted_command_resumes_and_workers_change_nothing(archive, tmp_path, monkeypatch):
    monkeypatch.setitem(stored._SAMPLES_PER_TASK, True, 2)
    whole = fill(kodkod.open(tmp_path / "whole.duckdb"))
    whole.features("flacco", jobs=2)

    def interrupt_later(*arguments, **options):
        monkeypatch.setattr(stored, "compute_features", interrupt)
        return kodkod.compute_features(*arguments, **options)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(stored, "compute_features", interrupt_later)
    with pytest.raises(KeyboardInterrupt):
        fill(archive).features("flacco", jobs=1)
    assert len(everything(archive)) == 2 * 64
    monkeypatch.setattr(stored, "compute_features", kodkod.compute_features)
    assert archive.features(jobs=1)["computed"].to_pylist() == [2, 1]
    assert everything(archive) == everything(whole)


def test_work_that_another_process_did_meanwhile_is_not_stored_twice(archive, monkeypatch):
    def race(*arguments, **options):
        monkeypatch.undo()
        archive.features(jobs=1)
        return kodkod.compute_features(*arguments, **options)

    monkeypatch.setattr(stored, "compute_features", race)
    fill(archive).features(jobs=1)
    assert len(everything(archive)) == 5 * 9


def test_refusals_name_the_way_out(archive, cli):
    cli("features", archive, status=1)
    assert not archive.path.exists()
    row = {"feature_set": "flacco", "problem": "toy/1/2", "instance": 1, "repeat": 1, "feature": "a", "value": 1.0}
    with archive._store.write(creating=True) as connection:
        add_source(connection, Source("t", "t", "t", [Problem("toy", 1, 2)], features=pa.Table.from_pylist([row])))
    assert "kodkod sample" in cli("features", archive, status=1).stderr
    fill(archive)
    assert "imported values" in cli("features", archive, "--set", "core,flacco", status=1).stderr
    assert "choose from core" in cli("features", archive, "--set", "ela", status=1).stderr
    assert "toy/1/2" in cli("features", archive, "--dimensions", "7", status=1).stderr
    assert len(everything(archive)) == 1
    cli("features", archive, "--set", "core,core-unit")
    assert "--set: core, core-unit" in cli("features", archive, status=1).stderr


def test_a_sample_that_does_not_fit_its_design_is_refused(archive, cli):
    with fill(archive)._store.write() as connection:
        connection.execute("UPDATE samples SET y = y[2:] WHERE function = 2")
    assert "kodkod check" in cli("features", archive, status=1).stderr
