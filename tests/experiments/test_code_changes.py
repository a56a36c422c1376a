"""Different code is never pooled under one name, and only what is really replaced is deleted."""

import copy
import functools
import json
import multiprocessing
import runpy
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from experiments.helpers import SPHERE, contents, count, random_search, sphere
from refusals import refused
from scipy.optimize import differential_evolution

import kodkod
from kodkod import Function

BBOB = {"suite": "bbob", "functions": 1, "dimensions": 2, "instances": "1-3", "budget": 5}
OWN = ("--bounds", "-1:1", "--dimensions", 2)


def walk(f, step=1.0, log=None):
    f(np.full(f.dimension, step))


def held(archive, columns="algorithm, count(*)"):
    return archive._store.rows(f"SELECT {columns} FROM runs GROUP BY ALL ORDER BY ALL")


def test_a_function_that_counts_its_calls_stays_itself(archive):
    calls = []
    counting = Function(lambda x: calls.append(x) or x @ x, name="counting", bounds=(0, 1), dimension=2)
    archive.sample(counting, size=4)
    archive.run(counting, algorithms=random_search, budget=3)
    with archive.record("loop", counting) as f:
        f([0, 0])
    counting(np.zeros(2))
    assert archive.sample(counting, size="4,5")["added"].to_pylist() == [0, 1] and len(calls) == 14


def test_a_counter_does_not_hide_the_setting_beside_it(archive):
    class Model:
        scale, calls = 1, 0

        def __call__(self, x):
            self.calls += 1
            return self.scale * x[0]

    function = Function(model := Model(), name="model", bounds=(0, 1), dimension=2)
    for size in (4, 5):
        archive.sample(function, size=size)
        model([0, 0])
    model.scale = 2
    with refused("different code"):
        archive.sample(function, size=6)


def test_another_object_in_place_of_one_with_state_is_noticed(archive):
    function = Function(lambda x: weights.append(0) or weights[0], name="model", bounds=(0, 1), dimension=2)
    weights = [1]
    archive.sample(function, size=4)
    weights = [1]
    archive.sample(function, size=5)
    weights = [2]
    with refused("different code"):
        archive.sample(function, size=6)


@pytest.mark.parametrize("replace", [False, True])
def test_an_optimisers_values_may_differ_between_problems_but_not_on_one(archive, replace):
    def run(dimension, step, **options):
        archive.run(**BBOB | {"dimensions": dimension}, algorithms={"a": lambda f: walk(f, step)}, **options)

    run(2, 2, replace=replace)
    run(3, 3, replace=replace)
    with refused("different code"):
        run(3, 2, runs=2)
    run(3, 1, replace=True)
    assert held(archive, "dimension, best_x[1], count(*)") == [(2, 2, 3), (3, 1, 3)]


def test_replacing_leaves_nothing_from_before_a_file_changed(archive, tmp_path):
    file = tmp_path / "offset.txt"
    function = Function(lambda x: float(file.read_text()), name="read", bounds=(0, 1), dimension=2)
    for offset, runs in (("0", 5), ("1000", 2)):
        file.write_text(offset)
        archive.run(function, algorithms=walk, runs=runs, replace=True)
        archive.sample(function, size=4, replace=True)
    assert held(archive, "best_value, count(*)") == [(1000, 2)]
    assert archive.query("SELECT y FROM samples").to_pylist() == [{"y": [1000] * 4}]
    assert archive.check().to_pylist() == []


def test_only_the_text_of_an_optimisers_choices_is_stored(archive):
    optimizer = functools.partial(lambda f, **_: walk(f), pwd="hunter2", strategy="best1bin", x0=(np.zeros(2), 0.5))
    archive.run(SPHERE, algorithms={"a": optimizer})
    assert held(archive, "algorithm_settings") == [('{"strategy": "best1bin"}',)]
    assert "hunter2" not in str(contents(archive))


@pytest.mark.parametrize("jobs", [1, 2])
def test_namesakes_in_two_folders_are_each_run(archive, user_module, tmp_path, jobs):
    for folder, step in (("v1", 1), ("v2", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "opt.py").write_text("import steps\ndef es(f): f([steps.STEP, 0])")
        (tmp_path / folder / "steps.py").write_text(f"STEP = {step}")
    archive.run(SPHERE, algorithms="a=v1/opt.py:es,b=v2/opt.py:es", runs=2, jobs=jobs)
    assert held(archive, "algorithm, best_value") == [("a", 1), ("b", 4)]
    with refused("different code"):
        archive.run(SPHERE, algorithms="a=v2/opt.py:es")


def test_another_function_under_one_name_is_refused_replaced_or_vouched_for(archive, cli, user_module, tmp_path):
    (tmp_path / "wing.py").write_text("def loss(x): return x @ x")
    (tmp_path / "pump.py").write_text("def loss(x): return sum(x * x)")
    run = ("run", archive, *OWN, "--algorithms", "scipy:Powell", "--budget", 9)
    cli("sample", archive, *OWN, "--function", "wing:loss")
    cli("features", archive)
    cli(*run, "--function", "wing:loss")
    before = contents(archive)
    for command in (run, ("sample", archive, *OWN)):
        shown = cli(*command, "--function", "pump:loss", status=1).stderr
        assert all(way in shown for way in ("--function-name", "--replace", "--same-code", "1 run, 1 sample"))
    assert contents(archive) == before
    cli(*run, "--function", "pump:loss", "--same-code", "--runs", 2)
    cli(*run, "--function", "pump:loss", "--runs", 3)
    assert (count(archive, "runs"), count(archive, "samples")) == (3, 1)
    assert "Deleted 3 runs, 1 sample, 9 feature values" in cli(*run, "--function", "wing:loss", "--replace").stderr
    assert [count(archive, table) for table in ("runs", "samples", "features")] == [1, 0, 0]
    assert archive.check().to_pylist() == []


def test_another_optimum_cannot_be_vouched_for(archive):
    other = Function(sphere, bounds=(-2, 3), dimension=2, optimum=-1)
    archive.sample(SPHERE, size=5)
    archive.run(SPHERE, algorithms={"a": walk})
    with refused("with the optimum 0.0"):
        archive.run(other, algorithms={"b": walk}, same_code=True)
    archive.run(other, algorithms={"b": walk}, replace=True)
    assert held(archive, "algorithm, best_error") == [("b", 3)] and count(archive, "samples") == 1


def test_an_edited_optimiser_is_refused_on_any_problem_even_with_append(archive):
    archive.run(**BBOB, algorithms={"a": walk})
    for other in (random_search, "scipy:CG"):
        with refused("runs of a by different code"):
            archive.run(**BBOB | {"functions": 2}, algorithms={"a": other}, append=True)
    archive.run(**BBOB | {"functions": 2}, algorithms={"a": random_search}, replace=True)
    assert held(archive, "function, count(*)") == [(2, 3)]


def test_settings_are_passed_stored_and_never_pooled_unasked(archive, cli, tmp_path):
    archive.run(SPHERE, algorithms={"a": functools.partial(walk, step=0.5, log=str(tmp_path))})
    archive.run(SPHERE, algorithms={"b": walk}, settings={"step": 2})
    assert held(archive, "algorithm_settings ->> 'step', best_value") == [("0.5", 0.5), ("2", 8)]
    assert tmp_path.name not in str(contents(archive))
    with refused("other settings"):
        archive.run(SPHERE, algorithms={"b": functools.partial(walk, step=1)})
    with refused("different code"):
        archive.run(SPHERE, algorithms={"a": functools.partial(walk, step=0.5, log="else/where")})


@pytest.mark.parametrize(
    ("name", "setting"),
    [("DE", "popsize=7"), ("scipy:differential_evolution", "popsize=3"), ("scipy:Nelder-Mead", "maxfev=9")],
)
def test_a_librarys_optimiser_takes_its_own_settings(archive, cli, name, setting):
    words = ("run", archive, "--suite", "bbob", "--functions", 8, "--dimensions", 2, "--instances", 1, "--budget", 99)
    assert "has no setting popsiz" in cli(*words, "--algorithms", name, "--setting", "popsiz=3", status=1).stderr
    cli(*words, "--algorithms", name, "--setting", setting)
    key, _, value = setting.partition("=")
    ((settings, status),) = held(archive, "algorithm_settings, status")
    assert json.loads(settings)[key] == int(value) and status == "finished"


def test_crashes_replace_nothing(archive):
    archive.run(**BBOB, algorithms={"a": walk})
    before = contents(archive)
    with refused("every run crashed"):
        archive.run(**BBOB, algorithms={"a": lambda f: f.typo}, replace=True)
    with refused("every run crashed"):
        archive.run(**BBOB, algorithms={"a": walk}, settings={"step": "typo"}, replace=True)
    with refused("without calling the objective"):
        archive.run(**BBOB, algorithms={"a": lambda f: None}, replace=True)
    assert contents(archive) == before


@pytest.mark.parametrize("optimizer", [random_search, "scipy:Powell"])
def test_replacing_one_instance_keeps_the_others_and_says_how_much(archive, caplog, optimizer):
    archive.run(**BBOB, algorithms={"a": optimizer})
    archive.run(**BBOB | {"instances": 1, "budget": 6}, algorithms={"a": optimizer}, replace=True)
    assert held(archive, "instance, budget") == [(1, 6), (2, 5), (3, 5)] and "Deleted 1 run," in caplog.text


@pytest.mark.parametrize("replace", [False, True])
def test_renaming_frees_the_name(archive, replace):
    def both():
        archive.run(**BBOB, algorithms={"ES": walk}, replace=replace)
        with archive.record("ES", SPHERE, seed=1, replace=replace) as f:
            f([1, 1])

    both()
    archive.rename("ES", "ES-v1")
    both()
    both()
    assert held(archive) == [("ES", 4), ("ES-v1", 4)] and archive.check().to_pylist() == []


ABOVE = """with kodkod.open("b.duckdb").record("other", "bbob", function=1, dimension=2): pass"""
SCRIPT = """
import kodkod
def step(more={default}): return {step} + more
{above}
for seed in {seeds}:
    with kodkod.open("a.duckdb").record("mine", "bbob", function=1, dimension=2, seed=seed{options}) as f:
        f([step(), {inline}])
"""


@pytest.mark.parametrize("edit", [{"step": 2}, {"inline": 2}, {"default": 1}, {"inline": 2, "above": ABOVE}])
@pytest.mark.parametrize("seeds", [(1, 2), (None, None)])
def test_an_edited_loop_is_refused_before_it_starts_or_replaces(archive, user_module, edit, seeds):
    def run(options="", **numbers):
        user_module(
            SCRIPT.format(**{"step": 1, "inline": 1, "default": 0, "above": ""} | numbers, seeds=seeds, options=options)
        )
        runpy.run_path("mine.py")

    run()
    with refused("different code"):
        run(**edit)
    run(", replace=True", **edit)
    assert held(archive, "list_sum(best_x), count(*)") == [(3, 2)]
    run(", same_code=True")
    assert count(archive, "runs") == 4


def test_one_seed_with_another_result_is_not_doubled(archive, tmp_path):
    def record(x, **options):
        with archive.record("a", SPHERE, seed=1, **options) as f:
            f([x, 0])

    record(1)
    with refused("(?s)with the seed 1.*kept in"):
        record(2)
    with refused("different runs with one seed"):
        archive.merge(*tmp_path.glob("*.unsaved-*.duckdb"))
    record(3, replace=True)
    assert held(archive, "best_value") == [(9,)]


def test_merge_refuses_other_code_unless_vouched_for(archive, tmp_path):
    other = kodkod.open(tmp_path / "b.duckdb")
    archive.run(**BBOB, algorithms={"a": walk})
    archive.sample(SPHERE, size=4)
    other.run(**BBOB | {"functions": 2}, algorithms={"a": random_search})
    other.sample(Function(lambda x: sum(x * x), name="sphere", bounds=(-2, 3), dimension=2), size=5)
    with refused("different code under one name.*a, user/sphere/2"):
        archive.merge(other, append=True)
    assert archive.merge(other, same_code=True)["runs"].to_pylist() == [3]


def test_a_recorder_counts_in_threads_and_copies_and_refuses_other_processes(archive):
    with archive.record("threads", SPHERE) as f, ThreadPoolExecutor(4) as pool:
        list(pool.map(copy.deepcopy(f), np.random.default_rng(0).random((2000, 2))))
    with refused("another process"), archive.record("pool", SPHERE) as f:
        differential_evolution(f, [(-2, 3)] * 2, workers=2, updating="deferred", maxiter=2)
    with refused("another process"), archive.record("joblib", SPHERE) as f:
        joblib.Parallel(2)(joblib.delayed(f)([0, 0]) for _ in range(2))
    with archive.record("fork", SPHERE) as f:
        child = multiprocessing.get_context("fork").Process(target=f, args=([0, 0],))
        child.start()
        child.join()
    assert child.exitcode == 1 and held(archive, "algorithm, evaluations") == [("threads", 2000)]
