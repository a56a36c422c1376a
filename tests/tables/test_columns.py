"""Columns that kodkod does not know, and the options that say what they are."""

import json
import shlex

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused
from tables.helpers import FINAL, TRAJECTORIES, column, contents, rows, source_of, write

import kodkod

BBOB = {"suite": "bbob", "function": "1", "dimension": 2}
WHAT = ("algorithm", "problem", "best_error")
LONG_RUN = "function,dimension,run,evaluations,error\n" + "".join(f"f,2,1,{10 * n},{20 - n}\n" for n in range(1, 11))
RNG = np.random.default_rng(0)


def beside(text, name, cells):
    lines = text.splitlines()
    return "".join(f"{line},{cell}\n" for line, cell in zip(lines, [name, *cells], strict=True))


@pytest.mark.parametrize(
    ("text", "name", "cells"),
    [
        *((FINAL, name, (0.5, 0.75, 3)) for name in ("time", "CPU time (s)", "elapsedSeconds", "x1", "best_x", "note")),
        (FINAL, "iterations", (120, 80, 95)),
        (FINAL, "exitflag", (0, 1, 1)),
        (LONG_RUN, "popsize", range(20, 10, -1)),
        (LONG_RUN, "restart", (0,) * 5 + (1,) * 5),
        (FINAL, "", (0, 1, 2)),
        (FINAL, "popsize", (10, 10, 50)),  # each algorithm has its own
        (FINAL, "constraint_1", (0, -1, 0)),
        (TRAJECTORIES, "sigma", RNG.random(8)),
        (TRAJECTORIES, "generation", (1, 2, 1, 2, 3, 1, 2, 3)),
        (TRAJECTORIES, "mean_fitness", range(8)),
    ],
)
def test_harmless_columns_need_no_option(load, text, name, cells):
    assert contents(load(beside(text, name, cells))) == contents(load(text))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("generation,error\n1,5\n2,7\n3,1\n", "--column step=generation"),
        ("k,error\n10,5\n20,4\n30,4\n50,1\n", "--column step=k"),
        ("used evals,error\n1,5\n20,4\n", "--column 'evaluations=used evals'"),
        ("run,strategy,error\n1,a,5\n2,b,4\n", "--column setting=strategy"),
        ("run,time_limit,error\n1,10,5\n2,60,4\n", "--column setting=time_limit"),
        ("run,noise,error\n1,0.1,5\n2,0.2,4\n", "--column parameter=noise"),
        ("algorithm,noise,error\nA,0.1,5\nB,0.2,4\n", "--column parameter=noise"),
        ("run,g1,error\n1,0.3,5\n", "--column violation=g1"),
        ("run,state,error\n1,COMPLETE,5\n2,PRUNED,1\n", "--column status=state"),
        ("run,maximize,value\n1,True,5\n2,True,1\n", "--column direction=maximize"),
        (",run,error\nA,1,5\nB,1,4\n", "--column algorithm=1"),
        ("exp,evaluations,error\n1,1,5\n1,2,4\n2,1,6\n2,2,3\n", "--column run=exp"),
        ("run,lr,error\n1,0.031415,5\n2,0.27182,4\n", "--column setting=lr"),
        ("algorithm,error\n" + "".join(f"A,{20 - n}\n" for n in range(12)), "--layout columns"),
        ("run,evals,value,c1\n1,1,0.1,0.9\n1,2,3,-2.5\n", "--column violation=c1"),
        ("gen,nevals,error\n0,50,5\n1,31,3\n2,35,2\n3,38,1\n", "--column step=gen"),
        ("epoch,error,spread\n1,9,0.9\n2,5,0.7\n3,5,0.5\n", "--column step=epoch --ignore spread"),
        ("time,error\n" + "".join(f"{n % 6},{9 - n % 6}\n" for n in range(18)), "--column step=time"),
        ("run,fitness,best_fitness\n1,9,5\n", "--column value=best_fitness"),
        ("algorithm,error,error_std\nA,1,2\n", "--column score=error --direction min"),
        ("algorithm,runs,error\nA,30,2\n", "--column score=error --direction min"),
        ("algorithm,best_fitness,avg_fitness\nA,1,2\n", "--column score=avg_fitness --direction min"),
    ],
)
def test_a_column_that_may_matter_is_asked_about(archive, cli, tmp_path, text, advice):
    words = [
        "ingest",
        archive,
        write(tmp_path, text),
        "--from",
        "runs",
        "--suite",
        "bbob",
        "--function",
        1,
        "--dimension",
        2,
    ]
    message = cli(*words, status=1).stderr
    assert f"--dimension 2 {advice}\n" in message
    assert not archive.path.exists()
    if "score" not in advice:
        cli(*words, *shlex.split(advice))


def test_advice_in_python_names_its_arguments(load):
    with pytest.raises(kodkod.KodkodError, match=r"give columns=\{'setting': 'pop size'\}\. Otherwise"):
        load("run,pop size,error\n1,1,5\n2,2,4\n", "runs", **BBOB)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 3), st.integers(1, 99)), min_size=2, max_size=80))
def test_configurations_are_never_pooled(tmp_path_factory, results):
    text = "algorithm,kind,knob,error\n" + "".join(f"A,{kind},{knob}.0,{error}\n" for kind, knob, error in results)
    path = write(tmp_path_factory.mktemp("t"), text)
    if len({result[:2] for result in results}) > 1:
        with refused("may change what the rows mean"):
            source_of(path, layout="final", **BBOB)
    source = source_of(path, columns={"setting": "k*"}, layout="final", **BBOB)
    assert column(source, "algorithm") == [f"A (kind={kind}, knob={knob})" for kind, knob, _ in results]
    assert list(map(json.loads, column(source, "algorithm_settings"))) == [
        {"kind": a, "knob": b} for a, b, _ in results
    ]


def test_files_that_differ_in_a_constant_are_not_pooled(archive, tmp_path):
    files = [write(tmp_path, f"algorithm,popsize,error\nDE,{size},{size}\n", f"{size}.csv") for size in (10, 50)]
    with refused("popsize is 50 here, and 10 for other runs of DE.*--column setting=popsize"):
        archive.ingest(files, append=True, **BBOB)
    archive.remove("10.csv")
    archive.ingest(files, columns={"setting": "popsize"}, **BBOB)
    query = "SELECT algorithm_settings ->> 'popsize', best_error FROM runs ORDER BY 2"
    assert rows(archive, query) == [("10", 10), ("50", 50)]


def test_roles_take_the_place_of_names(load):
    renamed = FINAL.replace("algorithm,function,dimension,seed,evaluations,value", "Who,Task,n,S,spent,Best f(x)")
    roles = ["alg=who", "function=Task", "dim=3", "seed=S", "evaluations=spent", "value=Best f(x)"]
    assert contents(load(renamed, columns=roles)) == contents(load(FINAL))
    assert column(load(FINAL, ignore="seed"), "seed") == [None] * 3
    with refused("needs the column cost, which --column names; its columns are algorithm, function"):
        load(FINAL, columns={"value": "cost"})
    with refused("'colour=x' is not ROLE=NAME"):
        load(FINAL, columns="colour=x")


def test_parameters_make_variants(load):
    source = load("algorithm,noise,error\nA,0.1,5\nA,1.0,4\nB,1,3\n", columns={"parameter": "noise"}, **BBOB)
    assert column(source, "problem") == ["bbob/1/noise=0.1/2", "bbob/1/noise=1/2", "bbob/1/noise=1/2"]


def test_steps_keep_the_best_or_with_their_cost_the_course(load):
    text, options = "run,gen,error\n1,0,9\n1,1,2\n1,2,3\n2,0,8\n2,1,7\n", {"columns": {"step": "gen"}, **BBOB}
    ends = load(text, **options)
    assert (column(ends, "best_error"), column(ends, "evaluations")) == ([2, 7], [None, None])
    course = load(text, per_step=20, **options)
    assert (column(course, "evaluations"), column(course, "resolution")) == ([60, 40], ["checkpoints"] * 2)
    assert course.runs.trajectories["evaluations"].to_pylist() == [20, 40, 20, 40]


@pytest.mark.parametrize(("name", "cells"), [("violation", "0 0.1 0 2"), ("is_feasible", "true FALSE 1 no")])
def test_an_infeasible_point_is_never_the_best(load, name, cells):
    source = load(beside("run,evaluations,error\n1,1,9\n1,2,1\n1,3,4\n2,1,0\n", name, cells.split()), **BBOB)
    assert (column(source, "best_error"), column(source, "status")) == ([4, None], ["finished"] * 2)


def test_evaluations_of_single_steps_are_summed_and_a_restart_starts_a_run(load):
    source = load("gen,nevals,error\n" + "0,50,5\n1,31,3\n2,35,2\n" * 2, columns={"step": "gen"}, **BBOB)
    assert source.runs.trajectories["evaluations"].to_pylist() == [50, 81, 116] * 2


def test_columns_of_budgets_are_trajectories(load):
    source = load("algorithm,100,1000\nA,5,3\nA,6,4\n", columns={"error": "100,1000"}, **BBOB)
    assert (column(source, "evaluations"), column(source, "best_error")) == ([1000, 1000], [3, 4])


def test_files_of_no_name_take_their_folders(archive, tmp_path):
    for name in ("GA", "PSO"):
        (tmp_path / "all" / name).mkdir(parents=True)
        write(tmp_path / "all" / name, "evaluations,error\n100,1\n", "F8_run1.csv")
    archive.ingest(tmp_path / "all", suite="bbob", dimension=2)
    assert rows(archive, "SELECT algorithm, function FROM runs ORDER BY 1") == [("GA", 8), ("PSO", 8)]


def test_wide_tables_equal_the_long_one(load):
    long = "algorithm,function,run,error\nA,1,1,0.5\nA,8,1,30\nB,1,1,0.25\n"
    expected = sorted(zip(*(column(load(long, suite="bbob", dimension=2), c) for c in WHAT), strict=True))
    for text, names in (("algorithm,F1,f08\nA,0.5,30\nB,0.25,\n", "F1,f08"), ("fid,A,B\n1,0.5,0.25\n8,30,NA\n", "A,B")):
        source = load(text, columns={"error": names}, suite="bbob", dimension=2)
        assert sorted(zip(*(column(source, c) for c in WHAT), strict=True)) == expected
    with refused("line 3: B is 'oops'"):
        load("fid,A,B\n1,0.5,0.25\n8,30,oops\n", columns={"error": "A,B"}, suite="bbob", dimension=2)
    source = load("fid,A,B\n1,50,inf\n", columns={"ert": "A,B"}, target=1e-8, suite="bbob", dimension=2)
    assert source.ert["ert"].to_pylist() == [50, np.inf]


STUDY = """,number,value,datetime_start,duration,params_a,params_kind,system_attrs_constraints,state
0,0,7,2020-01-01,0 days,0.5,x,"(-1.0,)",COMPLETE
1,1,-5,2020-01-01,0 days,0.1,y,,PRUNED
2,2,1,2020-01-01,0 days,0.2,y,"(-1.0, 2e-05)",COMPLETE
3,3,3,2020-01-01,0 days,0.3,x,"(0.0,)",COMPLETE
4,4,,2020-01-01,0 days,0.3,x,,FAIL
5,5,,,,,,,WAITING
"""


def test_a_study_is_one_run(load):
    source = load(STUDY, name="tuning.csv")
    found = source.runs.table.select(["problem", "evaluations", "best_value", "resolution", "status"])
    assert [tuple(row.values()) for row in found.to_pylist()] == [("user/tuning/2", 5, 3, "improvements", "finished")]
    assert column(load(STUDY, direction="max"), "best_value") == [7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STUDY.replace("value", "value_accuracy"), "--direction max"),
        ("number,value,params_a\n" + "".join(f"{n},{n + n % 3},1\n" for n in range(30)), "--direction max"),
        ("number,values_0,values_1,params_a,state\n0,1,2,0,COMPLETE\n", "several objectives"),
    ],
)
def test_study_refusals(load, text, message):
    with refused(message):
        load(text)


def test_a_workbook_gives_what_its_csv_gives(archive, tmp_path):
    book = openpyxl.Workbook()
    for row in [["My results"], [], *(line.split(",") for line in FINAL.splitlines())]:
        book.active.append([float(cell) if cell[-1].isdigit() else cell for cell in row])
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "one.xlsx")
    assert contents(source_of(tmp_path / "one.xlsx")) == contents(source_of(write(tmp_path, FINAL)))
    for name in ("C", "D"):
        sheet = book.create_sheet(name)
        for row in (["function", "dimension", "value"], ["sphere", 3, 4.5]):
            sheet.append(row)
    book.save(tmp_path / "three.xlsx")
    assert archive.ingest(tmp_path / "three.xlsx", sheet="D")["algorithms"].to_pylist() == ["D"]
    landed = kodkod.open(tmp_path / "b.duckdb").ingest(tmp_path / "three.xlsx")
    assert landed["algorithms"].to_pylist() == ["A, B", "C", "D"]


def test_names_survive_the_guard_against_formulas(archive, cli, tmp_path):
    names = ["'-ES", "+x", "-ES", "=1+1", "@home", "o'clock"]
    table = {"algorithm": names, "function": ["-f"] * 6, "dimension": [2] * 6, "value": [-1.5] * 6}
    pq.write_table(pa.table(table), tmp_path / "t.parquet")
    archive.ingest(tmp_path / "t.parquet")
    cli("query", archive, "FROM runs", "-o", tmp_path / "runs.csv")
    assert ",'=1+1," in (tmp_path / "runs.csv").read_text()
    copy = kodkod.open(tmp_path / "copy.duckdb")
    copy.ingest(tmp_path / "runs.csv")
    assert rows(copy, "SELECT algorithm, problem FROM runs ORDER BY 1") == [(name, "user/-f/2") for name in names]


def test_many_tables_land_as_they_would_one_by_one(archive, tmp_path):
    for n in range(120):
        write(
            tmp_path,
            f"algorithm,function,run,evaluations,error\nA{n % 7},{n % 9 + 1},1,1,{n}\nA{n % 7},{n % 9 + 1},1,5,0.5\n",
            f"{n:03}.csv",
        )
    write(tmp_path, "algorithm,function,direction,value\nZ,1,max,3\n", "050a.csv")
    with pytest.raises(kodkod.IngestError) as caught:
        archive.ingest(tmp_path, suite="bbob", dimension=2, jobs=2)
    assert caught.value.landed["source"].to_pylist() == [f"{n:03}.csv" for n in range(63)]
    assert len(caught.value.refusals) == 58
    assert sum("different direction" in refusal for refusal in caught.value.refusals) == 1
    (tmp_path / "050a.csv").unlink()
    landed = archive.ingest(tmp_path, suite="bbob", dimension=2, append=True)
    assert landed["outcome"].to_pylist() == ["unchanged"] * 63 + ["added"] * 57
    first = "SELECT name, t.best_error FROM trajectories t JOIN runs USING (run_id) JOIN sources USING (source_id)"
    assert rows(archive, f"{first} WHERE t.evaluations = 1 ORDER BY 1") == [(f"{n:03}.csv", n) for n in range(120)]
    assert len(archive.check()) == 0


def test_inputs_of_one_command_do_not_replace_each_other(archive, tmp_path):
    files = [write(tmp_path, f"algorithm,error\nA,{n}\n", f"{n}.csv") for n in range(3)]
    archive.ingest(files[0], **BBOB)
    with refused("2.csv: another of these inputs has just brought runs of A"):
        archive.ingest(files[1:], replace=True, **BBOB)
    assert rows(archive, "SELECT best_error FROM runs") == [(1,)]
