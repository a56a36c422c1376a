import math

import numpy as np
import pytest
from refusals import refused
from tables.helpers import FINAL, HITS, TRAJECTORIES, column, kinds, rows, write

import kodkod
from kodkod.loaders.tables.keys import group

BBOB = {"suite": "bbob", "function": "1", "dimension": 2}
SEVERAL = "run,target,hit,evaluations\n1,0.1,4,12\n1,1e-8,10,12\n2,0.1,6,20\n2,1e-8,,20\n"


def test_hits_give_ert_at_their_target_only(archive, tmp_path):
    archive.ingest(write(tmp_path, HITS))
    assert rows(archive, "SELECT problem, target, runs, successes, ert FROM ert") == [("bbob/1/2", 1e-8, 3, 2, 1515)]


def test_a_run_may_have_several_targets(archive, tmp_path):
    archive.ingest(write(tmp_path, SEVERAL), algorithm="A", **BBOB)
    assert rows(archive, "SELECT target, runs, ert FROM ert ORDER BY 1") == [(1e-8, 2, 30), (0.1, 2, 5)]


def test_success_stands_in_for_hit(load):
    source = load("function,target,success,evaluations\n1,1e-8,TRUE,10\n1,1e-8,FALSE,20\n", **BBOB)
    assert source.runs.recorded_hits["hit"].to_pylist() == [10, None]
    assert source.algorithms == ["t"]


def test_trajectories_give_ert_and_errors(archive, tmp_path):
    archive.ingest(write(tmp_path, TRAJECTORIES))
    assert rows(archive, "SELECT ert, is_upper_bound FROM ert WHERE target = 1e-8") == [(30, True)]
    assert rows(archive, "SELECT best_error FROM error_at(10) ORDER BY 1") == [(1e-9,), (0.5,), (2.5,)]


def test_shuffled_trajectories_agree_with_a_plain_count(archive, tmp_path):
    rng = np.random.default_rng(3)
    errors = 10 ** rng.uniform(-3, 2, (12, 40))
    lines = [f"{run},{n + 1},{error + 7:.17g}\n" for (run, n), error in np.ndenumerate(errors)]
    archive.ingest(write(tmp_path, "run,evals,fitness\n" + "".join(rng.permutation(lines))), optimum=7, **BBOB)
    hit = errors <= 0.0013
    expected = np.where(hit.any(1), hit.argmax(1) + 1, 40).sum() / hit.any(1).sum()
    assert 0 < hit.any(1).sum() < 12
    assert rows(archive, "SELECT ert, is_upper_bound FROM ert_at(0.0013)") == [(pytest.approx(expected), False)]


def test_final_values_are_not_errors(load):
    source = load(FINAL)
    assert column(source, "problem") == ["user/sphere/3"] * 3
    assert column(source, "best_error") == [None] * 3
    assert set(column(source, "resolution")) == {"final"}
    assert column(load(FINAL, optimum=-3.0), "best_error") == [3.25, 4.5, 0.25]
    assert column(load(FINAL, optimum=2.0, direction="max"), "best_error") == [1.75, 0.5, 4.75]


def test_a_run_with_no_value_failed(load):
    assert column(load(FINAL.replace("1.5", "NaN")), "status") == ["finished", "failed", "finished"]


def test_each_budget_is_a_run(load):
    source = load("algorithm,run,budget,error\nA,1,100,2\nA,1,200,3\n", **BBOB)
    assert column(source, "budget") == [100, 200]


def test_rows_with_no_run_column(load):
    assert column(load("evaluations,error\n1,9\n5,3\n9,4\n", **BBOB), "evaluations") == [9]
    assert column(load("evaluations,error\n90,9\n50,3\n90,4\n", **BBOB), "evaluations") == [90, 50, 90]


def improvements_only(more="", cell=""):
    steps = (f"{run},{run * n + 1},{100 - n}{cell}\n" for run in (1, 2) for n in range(12))
    return f"run,evaluations,error{more}\n" + "".join(steps)


@pytest.mark.parametrize("name", ["budget", "length"])
def test_unsolved_runs_last_beyond_their_last_improvement(load, name):
    assert column(load(improvements_only(f",{name}", ",500"), **BBOB), "evaluations") == [500, 500]


@pytest.mark.parametrize(("last_error", "solved"), [("2", False), ("0", True)])
def test_a_few_improvements_need_the_length_of_their_runs(load, last_error, solved):
    text = f"run,evaluations,error\n1,1,9\n1,7,5\n2,1,8\n2,30,{last_error}\n"
    with refused("--run-length"):
        load(text, **BBOB)
    with refused("after --run-length 5"):
        load(text, run_length=5, **BBOB)
    budget = 50 * BBOB["dimension"]
    assert column(load(text, run_length="50d", **BBOB), "evaluations") == [budget, 30 if solved else budget]
    assert column(load(text, run_length="last", **BBOB), "evaluations") == [7, 30]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (HITS.replace(",10,12", ",13,12"), {}, "line 2: hit .* after the run's last evaluation"),
        (HITS.replace(",,20", ",,"), {}, "line 4: a run that missed its target needs its length"),
        (HITS.replace(",10,", ",1,").replace(",3000,", ",1,").replace(",,", ",0,"), {}, "line 4: hit is '0'"),
        (HITS.replace("2,2,1e-8", "2,1,1e-8"), {}, "line 3: this run has this target in an earlier row"),
        (HITS.replace("target", "goal"), {}, "needs a column target"),
        (HITS, {"suite": "cec2017"}, "both as bbob and as cec2017"),
        ("run,target,success,evaluations\n1,1,true,50\n2,1,false,50\n", BBOB, "add a column hit"),
        ("run,evaluations,error\n1,9,2\n2,9,4\nMean,9,3\n", BBOB, "line 4: run is 'Mean', so the row holds statistics"),
        (SEVERAL.replace("0.1,4", "0.1,11"), BBOB, "line 3: this run hits a target before an easier one"),
        (SEVERAL, {"function": "1", "dimension": 2}, "give --suite"),
        (SEVERAL, {"function": "1", "suite": "bbob"}, "give --dimension"),
        (FINAL, {"algorithm": "C"}, "would join A, B"),
        (FINAL, {"optimum": 0.0}, "line 4: the error is -2.75"),
        (FINAL.replace("12", "11"), {}, "line 3: this run has another value at this evaluation"),
        ("algorithm,error,std\nA,1,2\n", BBOB, "statistics"),
        ("evaluations,error\n10,9\n50,3\n90,1\n", BBOB, "separate runs or points of trajectories"),
        ("run,evaluations,error\n1,0,9\n1,1,3\n", BBOB, "count evaluations from 1"),
        ("run,evaluations,value\n1,1,1\n1,2,2\n1,3,5\n1,4,6\n", BBOB, "--direction"),
        (improvements_only(), BBOB, "how long the unsolved runs went on"),
    ],
)
def test_refusals(load, text, options, message):
    with refused(message):
        load(text, **options)


def test_cec_keys_agree_with_the_competition_loader(load):
    text = "algorithm,suite,function,dimension,error\n" + "".join(f"A,CEC 2017,F{n},10,1\n" for n in range(1, 30))
    with refused("--numbering"):
        load(text)
    source = load(text, numbering="renumbered")
    assert column(source, "problem") == [f"cec2017/{n}/10" for n in (1, *range(3, 31))]
    assert set(column(source, "instance")) == {1}


@pytest.mark.parametrize("other", ["a", "A.", "\uff21"])
def test_names_that_may_be_one_are_pointed_out(load, other):
    assert "similar names" in kinds(load(FINAL.replace("B,", f"{other},")))


def test_hits_keep_their_final_error(load):
    source = load("target,success,evaluations,error\n0.1,1,10,0.05\n0.1,0,20,3\n", **BBOB)
    assert (source.runs.recorded_hits["hit"].to_pylist(), column(source, "best_error")) == ([10, None], [0.05, 3])


def test_groups_agree_with_a_dictionary():
    rng = np.random.default_rng(5)
    keys = np.tile([rng.integers(0, 300, 200) for _ in range(12)], 2)  # more combinations than 64 bits hold
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in keys.T]
    assert group(*keys, np.full(400, np.nan)).of.tolist() == expected


def test_harmless_columns_are_logged(load):
    assert "unused columns" in kinds(load(FINAL.replace("seed", "time")))


RUNS = "SELECT algorithm, problem, instance, evaluations, best_value, best_error, status FROM runs ORDER BY ALL"
ERT = "SELECT algorithm, problem, target, ert, is_upper_bound FROM ert ORDER BY ALL"


@pytest.mark.parametrize("style", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("text", "query", "same"),
    [
        (FINAL, "SELECT * FROM runs", [RUNS, ERT]),
        (TRAJECTORIES, "SELECT * FROM runs", [RUNS]),
        (TRAJECTORIES, "SELECT * FROM runs JOIN trajectories USING (run_id)", [RUNS, ERT]),
        (TRAJECTORIES, "SELECT * FROM trajectories t JOIN runs r ON r.run_id = t.run_id", [RUNS, ERT]),
        (HITS, "SELECT * FROM runs JOIN recorded_hits USING (run_id)", [RUNS, ERT]),
    ],
    ids=["final", "ends", "joined", "joined the other way", "hits"],
)
def test_query_output_loads_again(archive, tmp_path, cli, text, query, same, style):
    archive.ingest(write(tmp_path, text))
    cli("query", archive, query, "--format", style, "-o", tmp_path / "out")
    copy = kodkod.open(tmp_path / "copy.duckdb")
    copy.ingest(tmp_path / "out")
    for question in same:
        assert rows(copy, question) == rows(archive, question)


def test_imported_ert(archive, tmp_path):
    text = "algorithm,target,ert\nA,1.0000000000000002e-05,inf\nA,0.1,12.5\nB,0.1,\n"
    archive.ingest(write(tmp_path, text), **BBOB)
    assert rows(archive, "SELECT algorithm, ert, origin FROM ert WHERE target IN (1e-5, 0.1) ORDER BY 2") == [
        ("A", 12.5, "imported"),
        ("A", math.inf, "imported"),
    ]
    assert rows(archive, "SELECT kind, line FROM ingest_log") == [("no figure", 4)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("A,0.1,5\nA,1e-1,6\n", "line 3: an earlier row"), ("A,0.1,0.4\n", "at least 1"), ("A,-8,4\n", "such as 1e-8")],
)
def test_ert_refusals(load, text, message):
    with refused(message):
        load("algorithm,target,ert\n" + text, **BBOB)


def test_published_ert(archive, data):
    archive.ingest(data / "coco" / "published-ert-2009-2023.csv.gz")
    counts = "SELECT count(*), count(DISTINCT algorithm), count(DISTINCT target) FROM ert"
    assert rows(archive, counts) == [(223_211, 242, 7)]
    cell = "algorithm = '2009/ALPS hornby noiseless' AND problem = 'bbob/1/2' AND target = 1"
    assert rows(archive, f"SELECT ert FROM ert WHERE {cell}") == [(55.067,)]
