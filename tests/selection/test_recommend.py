import json
import shutil

import ioh
import numpy as np
import pytest

import kodkod
from kodkod import KodkodError

X = np.random.default_rng(5).uniform(-5, 5, (60, 2))


def bbob(function):
    return np.array(ioh.get_problem(function, 9, 2)(X))


@pytest.fixture(scope="module")
def trained_file(study_file, tmp_path_factory):
    archive = kodkod.open(shutil.copy(study_file, tmp_path_factory.mktemp("trained")))
    for model in ("schedule", "regression", "pairwise-forest"):
        archive.train_selector(model, feature_set="core", trees=20, name=model)
    return archive.path


@pytest.fixture
def trained(trained_file, tmp_path):
    return kodkod.open(shutil.copy(trained_file, tmp_path))


@pytest.mark.parametrize("model", ["schedule", "regression", "pairwise-forest"])
def test_units_direction_and_row_order_do_not_change_the_answer(trained, model):
    for y in (bbob(3), bbob(5)):
        plain = trained.recommend((X, y), selector=model, resamples=20).table
        moved = (X * [1e-3, 250] + [7, -1e3])[::-1], (-1e5 * y + 12)[::-1]
        other = trained.recommend(moved, direction="max", selector=model, resamples=20).table
        assert other.to_pylist() == [pytest.approx(row) for row in plain.to_pylist()]


def test_a_function_gets_the_same_answer_in_any_box(trained):
    def answer(scale):
        function = kodkod.Function(
            lambda x: scale * ((x / scale - 1) ** 2).sum(), name="bowl", bounds=(-5 * scale, 5 * scale)
        )
        return trained.recommend(function=function, dimensions=2, selector="regression", resamples=20).table.to_pylist()

    assert answer(1)[0]["algorithm"] == "quick"
    assert answer(1000) == [pytest.approx(row) for row in answer(1)]
    assert sum(row["survival"] for row in answer(1)) == pytest.approx(1)


def test_it_says_when_a_function_is_unlike_any_in_training(trained):
    def unfamiliar(y):
        answer = trained.recommend((X, y), selector="schedule")
        flag = answer.table["is_unfamiliar"][0].as_py()
        assert flag == any("unlike anything" in note for note in answer.notes)
        return flag

    assert not unfamiliar(bbob(1))
    assert unfamiliar(-1.0 * (np.arange(60) == 7))  # a needle
    assert unfamiliar(np.ones(60))


def test_a_sample_file_through_the_command(trained, cli, tmp_path):
    np.savetxt(tmp_path / "s.csv", np.c_[X, bbob(1)], delimiter=";", header="X1;X2;Y", comments="")
    output = cli("selector", "recommend", trained, tmp_path / "s.csv", "--selector", "regression", "--format", "json")
    assert json.loads(output.stdout) == trained.recommend((X, bbob(1)), selector="regression").table.to_pylist()
    assert repr(X[0, 0].item()) not in "".join(trained._store.values("SELECT parameters FROM analyses"))


def test_a_schedule_needs_only_a_dimension(trained):
    steps = trained.recommend(dimensions=50, selector="schedule").table.to_pylist()
    assert (steps[0]["algorithm"], steps[0]["is_unfamiliar"], steps[-1]["score"]) == ("quick", True, 1)
    with pytest.raises(KodkodError, match="give a sample"):
        trained.recommend(dimensions=2, selector="regression")


@pytest.mark.parametrize(
    ("model", "name", "change"),
    [
        ("regression", "left", "numbers = [n * 1000 for n in numbers]"),
        ("regression", "leaves", "shape = [3]"),
        ("regression", "algorithms", "numbers = [0, 1, 7]"),
        ("pairwise-forest", "scaling", "name = 'other'"),
        ("pairwise-forest", "threshold", "numbers = [NULL for n in numbers]"),
        ("schedule", "steps", "numbers = [-1 for n in numbers]"),
    ],
)
def test_a_damaged_model_is_refused(trained, model, name, change):
    with trained._store.write() as connection:
        connection.execute(f"UPDATE result_selector_arrays SET {change} WHERE name = '{name}'")
    with pytest.raises(KodkodError, match="damaged"):
        trained.recommend((X, bbob(1)), selector=model)
