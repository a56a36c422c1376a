import contextlib
import json
import random

import nevergrad as ng
import numpy as np
import pytest
from experiments.helpers import SPHERE, contents, count, random_search
from refusals import refused

import kodkod
from kodkod import Function, KodkodError
from kodkod.experiments.choosing import choose_instances
from kodkod.experiments.optimizers import _SCIPY, resolve_optimizers
from kodkod.experiments.trial import make_run

SMALL = {"suite": "bbob", "functions": "1,8", "dimensions": 2, "instances": 1, "budget": 30}
NM = "scipy:Nelder-Mead"


def one_run(algorithm, function, dimension, budget, target=1e-8):
    (optimizer,) = resolve_optimizers(algorithm).values()
    (instance,) = choose_instances(None, "bbob", None, function, dimension, 1)
    return make_run(optimizer, instance, budget, target, 1)


@pytest.mark.parametrize(("name", "nevergrads"), [("CMA", "OldCMA"), ("DE", "DE"), ("RealSpacePSO", "RealSpacePSO")])
def test_a_run_is_that_of_a_bare_nevergrad_loop(archive, name, nevergrads):
    import ioh

    archive.run("bbob", algorithms=name, functions=8, dimensions=3, instances=2, budget="30d")
    problem, space = ioh.get_problem(8, 2, 3), ng.p.Array(shape=(3,), lower=-5, upper=5)
    space.random_state.seed(archive._store.values("SELECT seed FROM runs")[0])
    optimizer, expected = ng.optimizers.registry[nevergrads](space, budget=90), []
    for n in range(1, 91):
        candidate = optimizer.ask()
        optimizer.tell(candidate, y := problem(candidate.value))
        if not expected or y < expected[-1][1]:
            expected.append((n, y, y - problem.optimum.y))
    assert archive._store.rows("SELECT * EXCLUDE (run_id) FROM trajectories ORDER BY 1") == expected
    assert archive._store.rows("SELECT evaluations, budget, status FROM runs") == [(90, 90, "finished")]


def test_cma_adapts_a_full_covariance():
    assert one_run("CMA", 10, 2, 2000).errors[-1] <= 1e-8


@pytest.mark.parametrize("name", _SCIPY)
def test_scipys_optimisers_stop_at_the_target_or_the_budget(name):
    target = 1e-5 if name == "scipy:direct" else 1e-8  # by design it does not refine far
    solved, cut = one_run(name, 1, 2, 2000, target), one_run(name, 23, 2, 45)
    assert solved.errors[-1] <= target < solved.errors[-2] and solved.length == solved.evaluations[-1]
    assert (cut.length, cut.status) == (45, "finished")


def test_an_unruly_optimiser_is_held_to_the_budget_and_the_box(archive):
    points = []

    def unruly(f):
        while True:
            with contextlib.suppress(Exception):
                f(f.rng.normal(0, 9, (7, 2)))

    spy = Function(lambda x: points.append(x) or 1.0, name="spy", bounds=[(0, 1), (-1, 2)])
    archive.run(spy, algorithms=unruly, budget=50)
    assert len(points) == 50 and (np.min(points, 0) > [0, -1]).all() and (np.max(points, 0) < [1, 2]).all()
    assert archive._store.rows("SELECT evaluations, best_value, best_error FROM runs") == [(50, 1.0, None)]


def test_maximising_in_one_dimension(archive):
    hill = Function(lambda x: 7 - (x[0] - 1) ** 2, name="hill", bounds=[(-3, 3)], direction="max", optimum=7)
    table = archive.run(hill, algorithms=["CMA", NM], target=1e-4)
    assert table["successes"].to_pylist() == [1, 1]
    assert all(7 - 1e-4 <= value <= 7 for value in archive._store.values("SELECT best_value FROM runs"))
    assert not archive.check().to_pylist()


def test_a_function_without_values_gives_runs_without_values(archive):
    void = Function(lambda x: np.nan, name="void", bounds=(0, 1), dimension=2, optimum=0)
    archive.run(void, algorithms=["CMA", "DE", NM], budget=40)
    assert archive._store.rows("SELECT DISTINCT evaluations, best_value, status FROM runs") == [(40, None, "finished")]


def test_a_raising_optimiser_fails_its_run_alone(archive, caplog):
    def fragile(f):
        if f.problem.function == 8:
            f(f.lower)
        raise ValueError("singular")

    table = archive.run(**SMALL, algorithms=[fragile, NM])
    assert table["failed"].to_pylist() == [2, 0] and "ValueError: singular" in caplog.text
    failed = archive._store.rows("SELECT evaluations, message FROM runs WHERE status = 'failed' ORDER BY 1")
    assert failed == [(0, "ValueError: singular"), (1, "ValueError: singular")]
    assert not archive.check().to_pylist()


def test_more_runs_add_only_the_new_ones(archive, tmp_path):
    options = SMALL | {"algorithms": [NM, random_search]}
    added = [archive.run(**options, runs=runs)["added"].to_pylist() for runs in (1, 3, 3, 2)]
    assert added == [[2, 2], [4, 4], [0, 0], [0, 0]]
    whole = kodkod.open(tmp_path / "b.duckdb")
    whole.run(**SMALL, algorithms=[random_search, NM], runs=3)
    assert contents(archive) == contents(whole)
    assert archive._store.rows("SELECT count(DISTINCT seed), count(DISTINCT best_value) FROM runs") == [(12, 12)]


def test_global_generators_are_seeded_and_put_back():
    def careless(f):
        f([random.random(), np.random.rand()])  # noqa: NPY002

    state = random.getstate()
    assert one_run(careless, 1, 2, 5).values == one_run(careless, 1, 2, 5).values
    assert random.getstate() == state


@pytest.mark.parametrize("other", [{"budget": 31}, {"seed": 1}, {"target": 0.1}])
def test_other_settings_are_refused(archive, other):
    archive.run(**SMALL, algorithms=NM)
    before = contents(archive)
    with refused(r"bbob/1/2, bbob/8/2 .*--append.*--replace.*another name"):
        archive.run(**(SMALL | {"algorithms": NM} | other))
    assert contents(archive) == before


def test_append_replace_and_another_name(archive):
    def held():
        return archive._store.rows("SELECT algorithm, function, budget FROM runs ORDER BY ALL")

    archive.run(**SMALL, algorithms=f"a={NM}")
    longer = SMALL | {"budget": 40, "functions": 1}
    archive.run(**longer, algorithms=f"b={NM}")
    archive.run(**longer, algorithms=f"a={NM}", append=True)
    assert held() == [("a", 1, 30), ("a", 1, 40), ("a", 8, 30), ("b", 1, 40)]
    assert archive.run(**longer, algorithms=f"a={NM}", replace=True)["added"].to_pylist() == [0]
    assert held() == [("a", 1, 40), ("a", 8, 30), ("b", 1, 40)]
    assert not archive.check().to_pylist()


def test_replace_runs_changed_code_again(archive):
    archive.run(SPHERE, algorithms={"mine": lambda f: f([1, 1])})
    archive.run(SPHERE, algorithms={"mine": lambda f: f([1, 0])}, replace=True)
    assert archive._store.rows("SELECT best_value, records FROM runs, sources") == [(1.0, 1)]


@pytest.mark.parametrize("budget", [5, 6])
def test_runs_stored_meanwhile_are_not_doubled(archive, budget):
    def overtaken(f):
        if not archive.path.exists():
            archive.run(SPHERE, algorithms={"rs": random_search}, budget=budget)
        random_search(f)

    with pytest.raises(KodkodError, match="other settings") if budget == 6 else contextlib.nullcontext():
        archive.run(SPHERE, algorithms={"rs": overtaken}, budget=5, same_code=True)
    assert count(archive, "runs") == 1


def test_a_configured_optimiser_is_known_by_its_settings(archive):
    archive.run(**SMALL, algorithms={"de": ng.families.DifferentialEvolution(popsize=8)})
    assert "popsize=8" in archive._store.values("SELECT settings FROM algorithms")[0]
    with pytest.raises(KodkodError, match="other settings"):
        archive.run(**SMALL, algorithms={"de": ng.families.DifferentialEvolution(popsize=9)})


def test_a_stored_suite_chooses_the_instances(archive):
    archive.sample("bbob", functions="1-6", dimensions=2, instances="1-2", size=60)
    archive.features("core")
    archive.suite(method="dominating", threshold=0.5, name="few")
    archive.run(selection="few", algorithms=NM, budget=10)
    members = archive._store.rows("SELECT DISTINCT problem, instance FROM suite_members ORDER BY ALL")
    assert members and archive._store.rows("SELECT problem, instance FROM runs ORDER BY ALL") == members
    with pytest.raises(KodkodError, match="no instance of few"):
        archive.run(selection="few", dimensions=3, algorithms=NM)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithms": "cma"}, "did you mean CMA"),
        ({"algorithms": "Nelder-Mead"}, "did you mean scipy:Nelder-Mead"),
        ({"algorithms": "a=DE,a=CMA"}, "two optimisers"),
        ({"algorithms": lambda f: None}, "no name"),
        ({"algorithms": {"a": lambda f, budget: None}}, "one argument"),
        ({"algorithms": ""}, "no algorithm"),
        ({"budget": 0}, "number of evaluations"),
        ({"target": -1}, "0 or more"),
        ({"runs": 0}, "--runs"),
        ({"runs": 10**8}, "at most"),
    ],
)
def test_bad_options_leave_no_archive(archive, options, message):
    with refused(message):
        archive.run(**(SMALL | {"algorithms": NM} | options))
    assert not archive.path.exists()


def test_command_line(archive, cli, user_module, tmp_path):
    user_module("def loss(x): return x @ x\ndef centre(f): f((f.lower + f.upper) / 2)")
    own = ["--function", "mine:loss", "--bounds", "-1,1", "--dimensions", "2,3", "--optimum", 0]
    printed = cli("run", archive, *own, "--algorithms", f"{tmp_path}/mine.py:centre", "--runs", 2, "--format", "json")
    expected = {"algorithm": "centre", "runs": 4, "added": 4, "failed": 0, "successes": 4, "evaluations": 4}
    assert json.loads(printed.stdout) == [expected]
    assert tmp_path.name not in str(contents(archive))
