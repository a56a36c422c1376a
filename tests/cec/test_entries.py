"""Names, folders and years, and what the archive makes of the runs."""

import json
import shutil

import numpy as np
import openpyxl
import pytest
from cec.helpers import MARKS, errors, finals, load, matrix, outcomes, refused, text, write
from numpy.testing import assert_array_equal

E = errors()


def entry(folder, name, functions=(1, 3, 10, 30), dimensions=(10, 30)):
    """Write files whose final errors spell their function and dimension."""
    for f in functions:
        for d in dimensions:
            write(folder / name.format(f=f, d=d), np.r_[E[:-1] + 1, np.full((1, 51), f / 100 + d / 1e6)])
    return {f"cec2017/{f}/{d}": f / 100 + d / 1e6 for f in functions for d in dimensions}


def spelled(source):
    return {key: values[0] for key, values in finals(source).items()}


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("A+b_{f}_{d}.txt", "A+b"),
        ("EA4eigN100_10_{f}_{d}.dat", "EA4eigN100_10"),
        ("DE_{d}_{f}.txt", "DE"),
        ("IMODE{f}_{d}.dat", "IMODE"),
        ("MOEA-D_{f}_{d}.txt", "MOEA-D"),
        ("DE_F{f}_D{d}.csv", "DE"),
        ("DE_f{f:02}d{d}", "DE"),
        ("DE_{d}D_{f}.txt", "DE"),
        ("DE_D{d}_S{f}.txt", "DE"),
        ("DE-dim={d}-func_id={f}-pop=100.txt", "DE"),
        ("DE_{f}_{d}_2017.txt", "DE"),
        ("D{d}/DE_{f}.txt", "DE"),
        ("results_{d}D/F{f}.txt", "Mine"),
        ("results/{f}_{d}.txt", "Mine"),
    ],
)
def test_names(tmp_path, name, algorithm):
    expected = entry(tmp_path / "Mine", name)
    source = load(tmp_path / "Mine")
    assert (source.algorithms, spelled(source)) == ([algorithm], expected)


def test_ambiguous_order_is_settled_by_neighbours_or_options(tmp_path):
    expected = entry(tmp_path, "DE_{d}_{f}.txt", [10], [30])
    path = tmp_path / "DE_30_10.txt"
    assert "--pattern" in refused(path)
    for options in ({"pattern": "{algorithm}_{dimension}_{function}.txt"}, {"dimension": 30}, {"function": 10}):
        assert spelled(load(path, **options)) == expected
    entry(tmp_path, "DE_{d}_{f}.txt", [11], [30])
    assert spelled(load(path)) == expected


@pytest.mark.parametrize("name", ["DE_5_10 (1).txt", "DE_5_10_v2.txt", "DE_5_10_2.txt"])
def test_a_copy_is_not_another_function(tmp_path, name):
    assert "--pattern" in refused(write(tmp_path / name, E))


def test_pattern_over_folders_and_runs(tmp_path):
    for run in range(3):
        write(tmp_path / f"DE/5/10/{run}.txt", E[:, run : run + 1])
    source = load(tmp_path, pattern="{algorithm}/{function}/{dimension}/{run}", layout="columns")
    assert source.algorithms == ["DE"]
    assert_array_equal(matrix(source), E[:, :3])


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("DE_5_10.txt", {"suite": None}, "as in --suite cecYYYY"),
        ("DE_5_10.txt", {"suite": "bbob"}, "for CEC suites only; for bbob, save them as a table"),
        ("DE_29_10.txt", {"suite": "cec2013"}, "11 checkpoints"),
        ("DE_31_10.txt", {}, "function 31"),
        ("DE_5_30.txt", {"suite": "cec2022"}, "dimension 30"),
        ("DE_5_10.txt", {"suite": "cec2021"}, "--variant"),
        ("DE_5_10.txt", {"function": 6}, "leave out --function"),
        ("DE_5_10.txt", {"function": "sphere"}, "not a number"),
        ("DE_5_10.txt", {"pattern": "{name}"}, "may hold each of"),
        ("DE_5_10.txt", {"pattern": "f{function}"}, "does not match"),
        ("DE_F5.txt", {}, "--dimension"),
        ("DE_D10.txt", {}, "--function"),
        ("5_10.txt", {}, "--algorithm"),
    ],
)
def test_refusals(tmp_path, name, options, cause):
    assert cause in refused(write(tmp_path / name, E), **options)


def test_options_give_what_the_name_lacks(tmp_path):
    path = write(tmp_path / "out.txt", errors(0, 16, 30))
    source = load(path, "CEC 2021", function=2, dimension=20, variant="011", algorithm="DE")
    assert (source.algorithms, list(finals(source))) == (["DE"], ["cec2021/2/011/20"])
    assert source.runs.table["best_value"] == source.runs.table["best_error"]  # no bias


ORIGINAL = [1, *range(3, 31)]


@pytest.mark.parametrize(
    ("suite", "name", "functions", "stored"),
    [
        ("cec2017", "A_{f}_30.txt", ORIGINAL, ORIGINAL),
        ("cec2017", "A_{f}_30.txt", [2, 4], [2, 4]),
        ("cec2017", "A_{f}_30.txt", range(1, 30), None),
        ("cec2024", "A_{f}_30.txt", range(1, 30), ORIGINAL),
        ("cec2024", "A_{f}_30.txt", ORIGINAL, ORIGINAL),
        ("cec2024", "A_{f}_30.txt", [2, 4], None),
        ("cec2024", "A_F{f}_Min_EV.txt", [2, 4], [3, 5]),
    ],
)
def test_two_numberings(tmp_path, suite, name, functions, stored):
    for f in functions:
        write(tmp_path / name.format(f=f), E[-1:, :25].T)
    if stored is None:
        assert "--numbering" in refused(tmp_path, suite)
        stored, options = [f + (f > 1) for f in functions], {"numbering": "renumbered"}
    else:
        options = {}
    assert list(finals(load(tmp_path, suite, **options))) == [f"cec2017/{f}/30" for f in stored]


def test_sheets_name_functions(tmp_path):
    book = openpyxl.Workbook()
    for function in (4, 7):
        sheet = book.create_sheet(f"F{function}")
        for row in errors(function).tolist():
            sheet.append(row)
    book.save(tmp_path / "DE_10.xlsx")
    assert_array_equal(matrix(load(tmp_path / "DE_10.xlsx"), problem="cec2017/7/10"), errors(7))


def test_table_of_runs_by_functions(tmp_path):
    table = errors(0, 30, 51)[::-1].T / 1e3
    for content in (table, table.T, text([[f"F{n}" for n in range(1, 31)], *table], ",")):
        assert_array_equal(finals(load(write(tmp_path / "DE_10.csv", content)))["cec2017/7/10"], table[:, 6])
    assert "--layout" in refused(write(tmp_path / "DE_10.csv", table[:30]))
    assert_array_equal(finals(load(tmp_path / "DE_10.csv", layout="rows"))["cec2017/7/10"], table[:30, 6])


def test_an_empty_column_does_not_shift_the_header(tmp_path):
    rows = [["", "F1", "F2", "F3", "F4"], *([n, *row, ""] for n, row in enumerate(E[-3:].T, 1))]
    assert "no function" in refused(write(tmp_path / "DE_10.csv", text(rows, ",")))


def test_other_files_beside_an_entry_are_noted(tmp_path):
    expected = entry(tmp_path, "DE_{f}_{d}.txt")
    write(tmp_path / "README.txt", "Results of DE, 2017.\n")
    write(tmp_path / "code/main.m", "runs = 51;\nD = 10;\n")
    write(tmp_path / "time_1_10.txt", E[-1:].T)
    write(tmp_path / "complexity.txt", "D T0 T1 T2\n10 0.1 0.2 0.3\n30 0.1 0.4 0.9\n")
    source = load(tmp_path)
    assert spelled(source) == expected
    assert [note.kind for note in source.log] == ["not read"] * 4


@pytest.mark.parametrize("damage", ["", text(E[:1]), text(E)[:999], "<html>Not found</html>"])
def test_one_damaged_file_refuses_its_entry_alone(tmp_path, damage):
    entry(tmp_path / "one", "DE_{f}_{d}.txt")
    entry(tmp_path / "two", "PSO_{f}_{d}.txt")
    write(tmp_path / "one/DE_3_30.txt", damage)
    (source,), (message,) = outcomes(tmp_path)
    assert source.algorithms == ["PSO"]
    assert "DE_3_30.txt" in message


def test_submission_with_its_code(tmp_path):
    expected = entry(tmp_path / "results", "DE_{f}_{d}.txt")
    write(tmp_path / "code/cec17_func.c", "int n = 1\n1 2\n3\nfloat x = 2\n")
    write(tmp_path / "code/input_data/M_1_D10.txt", np.eye(10))
    for function in (11, 12):
        write(tmp_path / f"code/input_data/shuffle_data_{function}_D10.txt", "7 5 10 8 2 9 6 4 1 3\n")
    assert spelled(load(tmp_path)) == expected


def test_packing_changes_nothing(archive, tmp_path):
    entry(tmp_path / "both", "DE_{f}_{d}.txt")
    entry(tmp_path / "both", "PSO_{f}_{d}.txt")
    assert archive.ingest(tmp_path / "both", suite="cec2017")["algorithms"].to_pylist() == ["DE", "PSO"]
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "both")
    assert archive.ingest(packed, suite="cec2017")["outcome"].to_pylist() == ["unchanged"] * 2


def test_dry_run_says_how_files_are_read(archive, cli, tmp_path):
    path = write(tmp_path / "DE_10_7.txt", E.T)
    (row,) = json.loads(cli("ingest", archive, path, "--suite", "cec2017", "--dry-run", "--format", "json").stdout)
    assert row["reading"].endswith("14 checkpoints, a run per row; DE_10_7.txt is cec2017/7/10")
    assert not archive.path.exists()


def test_fixed_budgets_and_ert(archive, tmp_path):
    write(tmp_path / "in/DE_5_10.txt", E)
    write(tmp_path / "in/PSO_5_10.txt", 2 * E[-1:].T)
    archive.ingest(tmp_path / "in", suite="cec2017")

    def at(budget):
        rows = archive.query(f"FROM error_at({budget}) ORDER BY algorithm, run_id")
        return rows["best_error"].to_pylist(), set(rows["is_upper_bound"].to_pylist())

    assert at(999) == ([], set())
    assert at(5000) == (list(E[3]), {False})
    assert at(9999) == (list(E[3]), {True})
    assert at(100_000) == ([*E[-1], *2 * E[-1]], {False})
    summary = archive.summarize(budget="10000d").table.to_pylist()
    assert [(row["algorithm"], row["mean_rank"]) for row in summary] == [("DE", 1), ("PSO", 2)]
    assert summary[0]["mean_log_error"] == pytest.approx(np.log10(np.median(E[-1])))
    (ert,) = archive.query("SELECT ert, is_upper_bound FROM ert WHERE target = 100").to_pylist()
    assert ert == {"ert": pytest.approx(np.array(MARKS)[(E <= 100).argmax(axis=0)].mean()), "is_upper_bound": True}


def test_a_year_without_rules_loads_once_the_user_states_them(tmp_path):
    path, counts = write(tmp_path / "DE_f5_d10.txt", E[:3, :25]), [1000, 10_000, 100_000]
    assert "--values errors" in refused(path, "cec2005")
    assert "--checkpoints" in (message := refused(path, "cec2005", values="errors")) and "cec201" not in message
    source = load(path, "CEC-2005", values="errors", checkpoints="1000,10000,100000")
    assert [problem.key for problem in source.problems] == ["cec2005/5/10"]
    assert_array_equal(matrix(source, counts), E[:3, :25])
    for ends, evaluations in (("final", None), ("5000", 5000)):
        runs = load(path, "cec2005", values="raw", checkpoints=ends, layout="columns").runs.table
        assert_array_equal(runs["best_value"], E[2, :25])
        assert (set(runs["evaluations"].to_pylist()), runs["best_error"].null_count) == ({evaluations}, 25)


def test_epochs_are_not_taken_for_the_years_budget(tmp_path):
    path = write(tmp_path / "PSO_5_10.txt", errors(checkpoints=20, runs=12))
    assert "--checkpoints final" not in refused(path)
    assert_array_equal(matrix(load(path, per_step=50, layout="columns"), range(50, 1001, 50)), errors(0, 20, 12))


@pytest.mark.parametrize("content", [E[:9, :1], E[:5, :7]], ids=["line", "table"])
@pytest.mark.parametrize("name", ["DE_D10.txt", "DE_5_10.txt"])
def test_an_option_that_was_given_is_not_offered(tmp_path, name, content):
    assert "--layout" not in refused(write(tmp_path / name, content), layout="rows")
