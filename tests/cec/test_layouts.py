"""One matrix in the many shapes in which people save it."""

import numpy as np
import openpyxl
import pytest
import scipy.io
from cec.helpers import MARKS, errors, finals, load, matrix, refused, text, write
from numpy.testing import assert_allclose, assert_array_equal

E = errors()
ROWS = E.tolist()
RUNS = [f"Run {n}" for n in range(1, 52)]
STATISTICS = np.c_[E.min(axis=1), E.max(axis=1), np.median(E, axis=1), E.mean(axis=1), E.std(axis=1)]


def beside(labels, rows=ROWS):
    return [[label, *row] for label, row in zip(labels, rows, strict=True)]


SAME = {
    "official": text(E),
    "transposed": text(E.T),
    "wrapped": text(E.T.reshape(14, 51)),
    "one value a line": text(E.T.reshape(-1, 1)),
    **{f"separated by {mark!r}": text(E, mark) for mark in (",", ", ", ";", "\t", "|", "   ")},
    "trailing separator": text(E, ";").replace("\n", ";\n"),
    **{f"decimal commas and {mark!r}": text(E, mark).replace(".", ",") for mark in "; \t"},
    "decimal commas in quotes": text([[f'"{value}"'.replace(".", ",") for value in row] for row in ROWS], ","),
    "decimal commas below a title with a point": "DE 1.2\n" + text(E).replace(".", ","),
    "windows": "\ufeff" + text(E).replace("\n", "\r\n\r\n"),
    "title": "Errors on function 5, D = 10\n\n" + text(E),
    "header": text([RUNS, *ROWS], ","),
    "header with spaces": text([RUNS, *ROWS]),
    "numbered header": text([range(1, 52), *ROWS]),
    "pandas": text([["", *range(51)], *beside(range(14))], ","),
    "R": text([[f'"V{n}"' for n in range(51)], *beside(f'"{n}"' for n in range(1, 15))], ","),
    "evaluations first": text(beside(MARKS)),
    "evaluations as spent": text(beside(np.array(MARKS) + 17)),
    "fractions first": text(beside(np.array(MARKS) / 1e5)),
    "labels": text([["FEs", *RUNS], *beside(f"FEs = {mark}" for mark in MARKS)], ","),
    "labels of fractions": text(beside([f"{mark / 1e5}*MaxFES" for mark in MARKS[:-1]] + ["MaxFES"]), "\t"),
    "labels last": text([[*row, "ok"] for row in ROWS], ","),
    "transposed with labels": text([["run", *MARKS], *beside(range(1, 52), E.T)], ","),
    "footer": text(E) + "\nBest 1.5\nStd Dev 2.5\nRuns 51\n",
    "row of means": text([*beside(RUNS, E.T), ["Mean", *E.mean(axis=1)], ["Total", *E.sum(axis=1)]], ","),
    "columns of statistics": text([[*RUNS, "best", "worst", "median", "mean", "std"], *np.c_[E, STATISTICS]], ","),
    "means and remarks": text([[*RUNS, "mean", "note"], *([*row, np.mean(row), "ok"] for row in ROWS)], ","),
    "unlabelled statistics": text(np.c_[E, STATISTICS]),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "A_5_10.txt"


@pytest.mark.parametrize("form", SAME)
def test_same_runs_however_saved(file, form):
    source = load(write(file, SAME[form]))
    assert_array_equal(matrix(source), E)
    assert_array_equal(source.runs.table["best_value"], E[-1] + 500)
    assert set(source.runs.table["budget"].to_pylist()) == {100_000}


def test_a_title_need_not_be_utf8(file):
    file.write_bytes(("Función 5\n" + text(E)).encode("latin-1"))
    assert_array_equal(matrix(load(file)), E)


@pytest.mark.parametrize("word", ["", "--", "NA", "n/a", "NULL", "none", "-1.#IND", "-nan(ind)"])
def test_words_for_a_missing_value(file, word):
    source = load(write(file, text(E, ";").replace(str(E[-1, 3]), word)))
    assert finals(source)["cec2017/5/10"][3] == E[-2, 3]


def test_matlab_files_and_workbooks(tmp_path):
    scipy.io.savemat(tmp_path / "A_5_10.mat", {"errors": E.T, "seconds": 3.5, "name": "A"})
    book = openpyxl.Workbook()
    for row in [["A title"], [], ["", *RUNS], *beside(MARKS)]:
        book.active.append(row)
    book.create_sheet("mean").append(list(E.mean(axis=1)))
    book.save(tmp_path / "A_5_10.xlsx")
    for suffix in ("mat", "xlsx"):
        assert_array_equal(matrix(load(tmp_path / f"A_5_10.{suffix}")), E)


def test_two_variables_need_a_choice(tmp_path):
    scipy.io.savemat(tmp_path / "A_5_10.mat", {"ours": E, "theirs": errors(1)})
    assert "--sheet" in refused(tmp_path / "A_5_10.mat")
    assert_array_equal(matrix(load(tmp_path / "A_5_10.mat", sheet="ours")), E)


@pytest.mark.parametrize(
    "content",
    [
        text(E[-1:].T),
        text([["run", "x"], *enumerate(E[-1], 1)], ","),
        "F = 0.5\n" + "".join(f"Best of run {n}: {value}\n" for n, value in enumerate(E[-1], 1)) + "Mean: 3.5\n",
        text(np.r_[E[-1], STATISTICS[-1]][:, None]),
        *(
            "".join(form.format(n, value).replace(".", ",") for n, value in enumerate(E[-1], 1))
            for form in ("run {};{}\n", "run {}: {}\n", '"run {}, {}"\n')
        ),
    ],
)
def test_final_values(file, content):
    source = load(write(file, content))
    assert_array_equal(finals(source)["cec2017/5/10"], E[-1])
    assert set(source.runs.table["resolution"].to_pylist()) == {"final"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (STATISTICS, "holds statistics"),
        (STATISTICS.T, "holds statistics"),
        (STATISTICS[-1:], "may be statistics"),
        (STATISTICS[:, 3:], "may be statistics"),
        (text([["mean", "std"], *STATISTICS[:, 3:]], ","), "holds statistics"),
        (text([["mean"], *E[-1:].T]), "holds statistics"),
        (E[:, :1], "--layout columns"),
        (E[:1], "--layout final"),
        (text([["run", "x"], *([n, ""] for n in range(1, 52))], ","), "only the numbers of runs"),
        (E[:13], "--checkpoints"),
        (E[::-1], "end worse than they start"),
        (np.random.default_rng(0).permuted(E), "end worse than they start"),
        (text(E)[:-100], "line 14 has"),
        (text(E).replace(str(E[3, 20]), "1.2.3"), "line 4 has 30 numbers after '1.2.3'"),
        (text([[*row[:9], "#DIV/0!", *row[10:]] for row in ROWS], ","), "'#DIV/0!' among the numbers on line 1"),
        (text(E[:7]) + "second batch\n" + text(E[7:]), "line 8"),
        ("".join(f"run {n}: error {value} time 1.5\n" for n, value in enumerate(E[-1])), "among the numbers"),
        (text(beside(np.array(MARKS) // 2 + 17)), "rises to 50017"),
        (E - 50, "--values raw"),
        (E + 500, "--values raw or --values errors"),
        (np.r_[E[:13], np.full((1, 51), 100_000)], "--checkpoints"),
    ],
)
def test_refusals_name_the_cause(file, content, cause):
    assert cause in refused(write(file, content))


@pytest.mark.parametrize("gap", [" ", "\xa0"])
def test_spaces_between_thousands_are_not_read_as_another_layout(file, gap):
    content = text([[f"{value:_.3f}" for value in row] for row in ROWS], ";").replace(".", ",").replace("_", gap)
    assert "line" in (message := refused(write(file, content))) and "--layout" not in message


def test_options_settle_a_layout(file):
    assert_array_equal(matrix(load(write(file, E[:, :3]), layout="columns")), E[:, :3])
    assert_array_equal(matrix(load(write(file, E[:, :20].T.reshape(10, 28)), layout="wrapped")), E[:, :20])
    assert_array_equal(matrix(load(write(file, E[:1]), layout="final"), [100_000]), E[:1])
    assert_allclose(matrix(load(write(file, E + 500), values="raw")), E, atol=1e-9)
    assert_array_equal(matrix(load(write(file, E + 500), values="errors")), E + 500)


def test_square_matrix_is_read_in_the_direction_that_falls(file):
    for saved in (E[:, :14], E[:, :14].T):
        assert_array_equal(matrix(load(write(file, saved))), E[:, :14])
    assert "both as" in refused(write(file, 99 - np.add.outer(np.arange(14), 1.5 * np.arange(14))))


@pytest.mark.parametrize(
    ("stated", "marks"),
    [("10,20,500", [10, 20, 500]), ("0.1, 0.5, 1", [10_000, 50_000, 100_000]), ("cec2013", [1000, *MARKS[4:]])],
)
def test_stated_checkpoints(file, stated, marks):
    source = load(write(file, E[: len(marks)]), checkpoints=stated)
    assert source.runs.checkpoints["evaluations"].to_pylist() == [marks]
    assert_array_equal(matrix(source, marks), E[: len(marks)])


def test_labels_state_other_checkpoints(file):
    marks = [500 * n for n in range(1, 15)]
    source = load(write(file, beside(marks)))
    assert_array_equal(matrix(source, marks), E)
    assert [note.message for note in source.log] == ["the budget is 7000, not 100000"]


@pytest.mark.parametrize("stated", ["5,3", "0", "x", "1,inf", "0.5,3", ""])
def test_bad_checkpoints(file, stated):
    assert "is none of" in refused(write(file, E), checkpoints=stated)


def test_placeholders_are_no_results(tmp_path):
    values = E.copy()
    values[:, 0], values[10:, 1], values[0, 2] = 1e300, np.nan, np.inf
    write(tmp_path / "A_5_10.txt", values)
    write(tmp_path / "A_6_10.txt", np.full_like(E, 1e300))
    source = load(tmp_path)
    assert_array_equal(finals(source)["cec2017/5/10"], [E[9, 1], *E[-1, 2:]])
    assert source.runs.table["status"].to_pylist() == ["unfinished"] + ["finished"] * 49
    assert source.runs.table["evaluations"][0].as_py() == MARKS[9]
    assert {note.kind for note in source.log} == {"not run", "missing values", "run count"}


def test_termination_counts_only_where_the_errors_agree(file):
    values = np.r_[errors(0, 16, 30), np.full((1, 30), 200_000)]
    values[13:16, :3] = 1e-8  # solved between 50,237 and 79,621 evaluations
    values[16, :4] = 60_000, 14, 200_000, 500
    source = load(write(file, values), "cec2022")
    assert source.runs.table["evaluations"].to_pylist()[:5] == [60_000, *[200_000] * 4]
    assert [hits[-1] for hits in source.runs.table["hits"].to_pylist()[:3]] == [60_000, 79_621, 79_621]
    assert "of 3 runs" in source.log[0].message
    values[16] = 1
    assert_array_equal(
        finals(load(write(file, values), "cec2022", checkpoints="final"))["cec2022/5/10"][3:], values[15, 3:]
    )


@pytest.mark.parametrize("separator", [",", ", "])
def test_a_comma_cannot_be_both_separator_and_decimal_mark(tmp_path, separator):
    text = "\n".join(separator.join(f"{value:.6e}".replace(".", ",") for value in row) for row in errors())
    assert "both between its numbers" in refused(write(tmp_path / "A_5_10.txt", text))
