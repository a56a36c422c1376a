"""The suites beyond BBOB and CEC 2013, 2014 and 2017, and the official protocols."""

import csv
import itertools
import shutil
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ioh
import numpy as np
import pytest
from experiments.helpers import SPHERE, contents
from packaging.requirements import Requirement
from refusals import refused

import kodkod
from kodkod import Recorder
from kodkod.experiments.cec2015 import data as cec2015
from kodkod.experiments.choosing import choose_instances
from kodkod.experiments.extras import import_library
from kodkod.files import sha256_of


def chosen(suite, functions=None, dimensions=None, instances=None):
    return choose_instances(None, suite, None, functions, dimensions, instances)


def once(f):
    f(f.lower)


@pytest.fixture
def official(data, monkeypatch):
    """The organisers' files for CEC 2015, in place of the download."""
    packed = data / "reference" / "cec2015" / "input_data_D10_D30.tar.xz"
    monkeypatch.setenv("KODKOD_CEC2015", str(packed))
    return packed


@pytest.mark.parametrize(
    ("suite", "folder", "problems", "tolerance"),
    [("cec2015", "cec2015", 30, 1e-12), ("cec2019", "cec-other", 10, 1e-15), ("cec2022", "cec-other", 24, 1e-15)],
)
def test_values_are_those_of_the_official_programs(data, official, suite, folder, problems, tolerance):
    with (data / "reference" / folder / "values.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row.get("suite", suite) == suite]
    keys = {(row["function"], row["dimension"]) for row in rows}
    assert len(keys) == problems
    for key in keys:
        own = [row for row in rows if (row["function"], row["dimension"]) == key]
        x, evaluator = np.array([row["x"].split() for row in own], float), chosen(suite, *key)[0].evaluator()
        assert evaluator.many(x) == pytest.approx([float(row["f"]) for row in own], rel=tolerance)
        assert evaluator.many(x).tolist() == [evaluator.one(point) for point in x]
        assert evaluator.many(x).min() > evaluator.optimum - 1e-8
        for row in (row for row in own if row["kind"] == "optimum"):
            assert evaluator.optimum == pytest.approx(float(row["f"]), abs=1e-8)


def test_boxes_and_optima_are_minionpys():
    import minionpy

    for instance in [*chosen("cec2019"), *chosen("cec2022", dimensions="2,10,20")]:
        problem, evaluator = instance.problem, instance.evaluator()
        theirs = getattr(minionpy, f"{problem.suite.upper()}Functions")(problem.function, problem.dimension)
        assert (list(zip(problem.lower, problem.upper, strict=True)), evaluator.optimum) == (
            theirs.bounds,
            theirs.f_opt,
        )
        assert evaluator.one(np.linspace(-1, 2, problem.dimension)) > evaluator.optimum


def test_cec2019_has_one_dimension_for_each_function(archive):
    assert [one.problem.key for one in chosen("cec2019", "1,3,4")] == ["cec2019/1/9", "cec2019/3/18", "cec2019/4/10"]
    assert [one.problem.function for one in chosen("cec2019", dimensions=10)] == [*range(4, 11)]
    with refused(r"one dimension only \(1 in 9\)"):
        chosen("cec2019", 1, 10)
    with archive.record("a", "cec2019", function=3) as f:
        f(np.linspace(-5, 4, 18))
    assert f.best_x[0] == -3 and archive._store.values("SELECT outside FROM runs") == ["reflected"]


def test_mabbob_and_the_boxed_suite_are_iohs():
    x = np.random.default_rng(0).uniform(-5, 5, (4, 3))
    pairs = [(one, ioh.problem.ManyAffine(one.problem.function, 3)) for one in chosen("mabbob", "1,2,1000", 3)]
    for one in chosen("bbob-boxed", None, 3, 2):
        pairs.append((one, ioh.get_problem(one.problem.function, 2, 3, ioh.ProblemClass.SBOX)))
    assert [one.key for one, _ in pairs[2:4]] == [("mabbob/1000/3", 1), ("bbob-boxed/1/3", 2)]
    for instance, theirs in pairs:
        f = Recorder(instance, target=0)
        assert f(x).tolist() == [theirs(point) for point in x]
        assert np.isfinite(f([5.5, 0, 0])) == (instance.problem.suite == "mabbob")
        f(theirs.optimum.x)
        assert abs(f.best_error) < 1e-11 and f.evaluations == 6
    assert len(chosen("mabbob", dimensions=2)) == 100


def test_cec2015_is_downloaded_once_and_only_with_its_hash(official, server, tmp_path, monkeypatch, archive):
    with tarfile.open(official) as packed:
        packed.extractall(tmp_path / "zipped" / "cec15-c-code", filter="data")
    served = Path(shutil.make_archive(server.folder / "cec15-c-code", "zip", tmp_path / "zipped"))
    monkeypatch.delenv("KODKOD_CEC2015")
    monkeypatch.setenv("KODKOD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cec2015, "URL", f"{server.url}/{served.name}")
    with refused("(?s)does not have the hash.*KODKOD_CEC2015"):
        archive.sample("cec2015", dimensions=10, size=2)
    assert not archive.path.exists() and not list((tmp_path / "cache").iterdir())
    monkeypatch.setattr(cec2015, "SHA256", sha256_of(served))
    assert archive.sample("cec2015", dimensions=10, size=2)["added"].to_pylist() == [15]
    served.unlink()
    assert archive.sample("cec2015", dimensions=30, size=2)["added"].to_pylist() == [15]
    shutil.rmtree(tmp_path / "cache")
    with refused("(?s)cannot download.*KODKOD_CEC2015"):
        archive.sample("cec2015", dimensions=10, size=3)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("M_3_D10.txt", None, "has no file M_3_D10.txt"),
        ("M_3_D10.txt", lambda text: text[:99], "M_3_D10.txt is damaged"),
        ("M_3_D10.txt", lambda text: "1 " + text, "files for 10 dimensions are not those"),
        ("shift_data_1.txt", lambda text: "1 " + text, "not those of the learning-based suite"),
        ("shuffle_data_6_D10.txt", lambda text: "1 " * 10, "no permutation"),
    ],
)
def test_other_data_is_not_taken_for_cec2015s(official, tmp_path, monkeypatch, archive, name, edit, message):
    with tarfile.open(official) as packed:
        packed.extractall(tmp_path / "copy", filter="data")
    (file,) = (tmp_path / "copy").rglob(name)
    file.write_text(edit(file.read_text())) if edit else file.unlink()
    monkeypatch.setenv("KODKOD_CEC2015", str(tmp_path / "copy"))
    with refused(f"copy: .*{message}"):
        archive.run("cec2015", algorithms=once, dimensions=10)
    assert not archive.path.exists()


@pytest.mark.parametrize("function", [4, 5, 7, 10])
def test_one_years_function_does_not_take_anothers_data(archive, function):
    def evaluator(suite, number):
        (instance,) = choose_instances(archive._store, suite, None, number, 10, 1)
        return instance.evaluator().one

    years, x = ("cec2014", "cec2017", "cec2019", "cec2022"), np.ones(10)
    alone = {}
    for year in years:
        with ThreadPoolExecutor(1) as thread:  # a new thread holds no data
            alone[year] = thread.submit(evaluator(year, function), x).result()
    held = {year: evaluator(year, function) for year in years}
    for before, year in itertools.permutations(years, 2):
        for after in (held[year], evaluator(year, function)):
            held[before](x)
            assert after(x) == alone[year], (before, year)


def test_new_suites_give_the_same_for_any_number_of_workers(official, tmp_path):
    def made(jobs):
        archive = kodkod.open(tmp_path / f"{jobs}.duckdb")
        problems = {"suite": "cec2015,cec2019,cec2022,mabbob,bbob-boxed", "functions": "7,10", "dimensions": 10}
        archive.run(**problems, algorithms="minion:jSO,minion:BIPOP_aCMAES", instances=1, budget=900, runs=2, jobs=jobs)
        archive.sample(**problems, instances=1, size=20, jobs=jobs)
        return contents(archive)

    alone = made(1)
    assert len(alone["runs"]) == 40 and alone == made(2)


def test_the_protocol_gives_each_problem_its_official_budget_and_runs(archive, cli):
    options = {"algorithms": once, "functions": 1, "protocol": True}
    archive.run("cec2017,cec2022,mabbob", dimensions="10,20", **options)
    archive.run("cec2019", budget=7, **options)
    archive.run("cec2014", dimensions=30, runs=2, **options)
    assert archive._store.rows("SELECT problem, budget, count(*) FROM runs GROUP BY ALL ORDER BY 1") == [
        ("cec2014/1/30", 300_000, 2),
        ("cec2017/1/10", 100_000, 51),
        ("cec2017/1/20", 200_000, 51),
        ("cec2019/1/9", 7, 50),
        ("cec2022/1/10", 200_000, 30),
        ("cec2022/1/20", 1_000_000, 30),
        ("mabbob/1/10", 20_000, 1),
        ("mabbob/1/20", 40_000, 1),
    ]
    spelled_out = archive.run("cec2017", algorithms=once, functions=1, dimensions=10, budget="10000d", runs=51)
    assert spelled_out["added"].to_pylist() == [0] and not archive.check()
    for suite, gaps in (("bbob", "--budget and --runs"), ("cec2022", "--budget")):
        words = ("--suite", suite, "--dimensions", 2, "--algorithms", "minion:DE", "--protocol")
        assert f"figure for {suite}/1/2; give {gaps}\n" in cli("run", archive, *words, status=1).stderr
    with refused("no official figure for user/sphere/2"):
        archive.run(SPHERE, algorithms=once, protocol=True)


@pytest.mark.parametrize("module", ["minionpy", "pygmo"])
@pytest.mark.parametrize(
    "platform", [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")]
)
def test_the_extra_is_advised_only_where_it_brings_the_library(monkeypatch, module, platform):
    import tomllib

    project = tomllib.loads((Path(kodkod.__file__).parent / "pyproject.toml").read_text())["project"]
    (requirement,) = (Requirement(line) for line in project["optional-dependencies"]["cec"] if module in line)
    is_brought = requirement.marker.evaluate({"sys_platform": platform[0], "platform_machine": platform[1]})
    with monkeypatch.context() as patch, refused("install kodkod's `cec`" if is_brought else "leaves it out here"):
        patch.setitem(sys.modules, module, None)
        patch.setattr(sys, "platform", platform[0])
        patch.setattr("platform.machine", lambda: platform[1])
        import_library(module, "it")
