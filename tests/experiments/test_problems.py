from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from experiments.helpers import SPHERE, sphere
from refusals import refused

from kodkod import Function, KodkodError
from kodkod.archive.store import Store
from kodkod.experiments.choosing import choose_instances
from kodkod.experiments.problems import load_function
from kodkod.experiments.user_code import shareable


def chosen(suite, functions=None, dimensions=10, instances=None):
    return choose_instances(Store("absent.duckdb"), suite, None, functions, dimensions, instances)


def test_bbob_has_cocos_optima():
    optima = [i.evaluator().optimum for i in chosen("bbob", "1,2,24", 2, 1)]
    assert optima == [79.48, -209.88, 102.61]


@pytest.mark.parametrize("year", [2014, 2017])
def test_cec_functions_take_their_optimum_at_the_organisers_shift(year):
    folder = Path(find_spec("minionpy").origin).parent / "cec_input_data" / f"input_data_{year}"
    for instance in chosen(f"cec{year}"):
        number, evaluator = instance.problem.function, instance.evaluator()
        shift = np.array((folder / f"shift_data_{number}.txt").read_text().split()[:10], float)
        assert instance.key == (f"cec{year}/{number}/10", 1)
        if (year, number) != (2017, 9):  # whose optimum lies elsewhere, in the official code too
            assert evaluator.one(shift) == pytest.approx(evaluator.optimum, abs=1e-8)


def test_cec2013_has_the_published_optima():
    from scipy.optimize import minimize

    evaluators = [instance.evaluator() for instance in chosen("cec2013")]
    assert [e.optimum for e in evaluators] == [*range(-1400, 0, 100), *range(100, 1500, 100)]
    shift = minimize(evaluators[0].one, np.zeros(10), jac="3-point").x  # all functions share the sphere's
    assert [e.one(shift) for e in evaluators] == pytest.approx([e.optimum for e in evaluators], abs=0.5)


@pytest.mark.parametrize("suite", ["bbob", "cec2013", "cec2014", "cec2017"])
def test_every_function_offered_can_be_evaluated_singly_and_in_bulk(suite):
    for instance in chosen(suite, dimensions="2,20", instances=1):
        x, evaluator = np.random.default_rng(0).uniform(-5, 5, (2, instance.dimension)), instance.evaluator()
        assert list(evaluator.many(x)) == [evaluator.one(point) for point in x]
        assert evaluator.one(x[0]) > evaluator.optimum


def test_suites_mix_and_each_takes_what_it_has():
    keys = [i.key for i in chosen("BBOB,cec2017", "24,25", instances="1-2")]
    assert keys == [("bbob/24/10", 1), ("bbob/24/10", 2), ("cec2017/24/10", 1), ("cec2017/25/10", 1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cec2020"], "features, samples or runs can be loaded with `kodkod ingest`"),
        (["bbob", "25"], "no functions 25: bbob has 1-24"),
        (["bbob", None, 1], "no dimension 1"),
        (["bbob", None, None], "--dimensions"),
        (["cec2014", None, 7], "it has 2, 10, 20"),
        (["cec2014", 17, 2], "no function 17 in 2 dimensions"),
        (["cec2014", None, 10, 2], "no instances 2"),
        ([None], "give --suite"),
        ([SPHERE, None, 3], "takes 2 variables"),
        ([SPHERE, 1, 2], "choose from a suite"),
        ([sphere], "needs bounds"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(arguments, message):
    with refused(message):
        chosen(*arguments)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": (1, 1)}, "low < high"),
        ({"bounds": (0, np.inf)}, "finite"),
        ({"bounds": [(0, 1)] * 3, "dimension": 2}, "bounds for 3 variables"),
        ({"direction": "up"}, "min or max"),
        ({"name": "a/b"}, "slash"),
        ({"suite": "BBOB"}, "built-in"),
        ({"optimum": np.nan}, "finite"),
    ],
)
def test_a_function_checks_its_description(settings, message):
    with refused(message):
        Function(sphere, **({"bounds": (0, 1)} | settings))


def test_a_list_of_pairs_gives_the_dimension():
    assert Function(sphere, bounds=[(0, 1)]).problem().key == "user/sphere/1"
    assert Function(sphere, bounds=[(0, 1), (2, 3)]).problem().upper == (1, 3)
    with pytest.raises(KodkodError, match="how many variables"):
        Function(sphere, bounds=(0, 1)).problem()


def test_functions_are_found_from_the_working_folder(user_module):
    user_module("import kodkod\ndef f(x): return x[0]\ng = kodkod.Function(f, bounds=(0, 1), name='G')\nn = 1")
    assert load_function("mine:f", bounds="0:1")([0.25]) == 0.25
    described = load_function("mine.py:g", direction="max")
    assert (described.name, described.direction, described([0.5])) == ("G", "max", 0.5)
    for reference, message in [("mine:h", "no attribute"), ("no:f", "No module"), ("mine:n", "not a"), ("8", "MODULE")]:
        with refused(message):
            load_function(reference, bounds="0:1")


def test_stored_errors_name_no_folder(tmp_path, monkeypatch):
    (tmp_path / "two words").mkdir()
    monkeypatch.chdir(tmp_path / "two words")
    error = OSError(f"x/y > 1/2/3 in {Path.cwd()}/a/b.csv, '/home/ann/c.py' and C:\\Users\\ann\\d.py")
    assert shareable(error) == "OSError: x/y > 1/2/3 in b.csv, 'c.py' and d.py"


def test_errors_stay_clear_once_minionpy_is_loaded(archive):
    archive.sample("cec2017", functions=1, dimensions=2, size=2)
    with pytest.raises(KodkodError, match='Binder Error: Referenced column "nope"'):
        archive.query("SELECT nope FROM runs")
