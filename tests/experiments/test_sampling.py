import json

import ioh
import numpy as np
import pytest
from experiments.helpers import SPHERE, contents, count, sphere
from refusals import refused

import kodkod
from kodkod import Function, KodkodError
from kodkod.experiments.sampling import draw_sample

SMALL = {"functions": "1,21", "dimensions": "2,3", "instances": "1-2"}


def test_instances_share_a_design_and_hold_their_own_values(archive):
    table = archive.sample("bbob", **SMALL, size="10d,20", repeats=2)
    assert table["added"].to_pylist() == [8, 8, 8]  # in two dimensions the sizes are one
    assert count(archive, "designs") == 6
    rows = archive._store.rows("SELECT function, instance, dimension, x, y FROM samples JOIN designs USING (design_id)")
    assert len(rows) == 24
    for function, instance, dimension, x, y in rows:
        assert list(ioh.get_problem(function, instance, dimension)(x)) == y
        assert 4.5 < np.abs(x).max() <= 5
    assert not archive.check().to_pylist()


def test_an_archive_filled_in_steps_equals_one_filled_at_once(archive, tmp_path):
    archive.sample("bbob", functions=21, dimensions=3, instances=2, size=30)
    assert sum(archive.sample("bbob", **SMALL, size=[30, 40], repeats=2)["added"].to_pylist()) == 31
    assert not any(archive.sample("bbob", **SMALL, size=[30, 40], repeats=2)["added"].to_pylist())
    whole = kodkod.open(tmp_path / "b.duckdb")
    whole.sample("bbob", **SMALL, size=[30, 40], repeats=2)
    assert contents(archive) == contents(whole)


def test_your_function_is_called_once_per_missing_point_and_cannot_harm_the_design(archive):
    calls = []

    def spoiler(x):
        calls.append(x.copy())
        x[:] = 0
        return np.nan if len(calls) == 1 else np.array([calls[-1].sum()])

    function = Function(spoiler, bounds=[(0, 1), (5, 6)], direction="max")
    for _ in range(2):
        archive.sample(function, size=45)
    ((x, y, direction),) = archive._store.rows("SELECT x, y, direction FROM samples, designs, problems")
    assert np.array_equal(x, calls)
    assert direction == "max" and np.isnan(y[0]) and y[1:] == np.sum(x, axis=1)[1:].tolist()


def test_a_sample_without_an_archive_is_the_one_that_would_be_stored(archive):
    archive.sample(SPHERE, size="25d", design="sobol", seed=3)
    vectorized = Function(lambda x: (x * x).sum(axis=1), name="v", bounds=(-2, 3), vectorized=True)
    drawn = draw_sample(vectorized, 2, "25d", "sobol", 3)
    ((x, y),) = archive._store.rows("SELECT x, y FROM samples, designs")
    assert drawn.design.x.tolist() == x and drawn.y == pytest.approx(y)


@pytest.mark.parametrize(
    ("objective", "message"),
    [(lambda x: 1 / 0, "user/f/2 raised ZeroDivisionError"), (lambda x: x, "one number"), (lambda x: None, "None")],
)
def test_a_broken_function_stores_nothing(archive, objective, message):
    with refused(message):
        archive.sample(Function(objective, name="f", bounds=(0, 1)), dimensions=2)
    assert not archive.path.exists()


def test_other_bounds_under_one_name_are_refused_before_any_call(archive):
    archive.sample(SPHERE, size=5)
    before = contents(archive)
    with pytest.raises(KodkodError, match="different bounds"):
        archive.sample(Function(pytest.fail, name="sphere", bounds=(0, 1), dimension=2), size=6)
    assert contents(archive) == before


def test_a_sample_stored_meanwhile_is_not_stored_twice(archive):
    def overtaken(x):
        if not archive.path.exists():
            archive.sample(SPHERE, size=5)
        return sphere(x)

    archive.sample(Function(overtaken, name="sphere", bounds=(-2, 3), dimension=2), size=5, same_code=True)
    assert archive._store.values("SELECT records FROM sources") == [count(archive, "samples")] == [1]


def test_command_line(archive, cli, user_module):
    user_module("def loss(x): return x[0] - x[1]")
    own = ["--function", "mine:loss", "--bounds", "-1:1,0:2", "--direction", "max", "--suite", "Lab"]
    printed = cli("sample", archive, *own, "--size", "10d", "--design", "improved-lhs", "--format", "json").stdout
    assert json.loads(printed)[0]["sample_size"] == 20
    assert archive._store.rows("SELECT problem, lower, direction FROM problems") == [("lab/loss/2", [-1, 0], "max")]
    assert "--function" in cli("sample", archive, "--suite", "bbob", "--bounds", "0:1", status=2).stderr
    assert "ingest" in cli("sample", archive, "--suite", "cec2020", "--dimensions", 10, status=1).stderr
