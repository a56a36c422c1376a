"""Tables for people. LaTeX is compiled."""

import os
import re
import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pytest
from refusals import refused
from report.studies import AWKWARD, add_hits, add_study
from suites.helpers import add_runs, problems

from kodkod.report.typesetting import plain
from kodkod.schema.records import Problem

pytestmark = pytest.mark.usefixtures("kept_open")
RUNS = np.arange(1.0, 9)
NAMES = [*AWKWARD, "(μ,λ)-ES", r"\input{x} & {", "[a]--b*\nc"]


def compiled(folder, text, packages):
    """The log and the text of a document with these tables."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pdflatex or pdftotext is not installed")
    (folder / "a.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{{packages}}}\\begin{{document}}\n{text}\\end{{document}}"
    )
    words = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout, subprocess.run(
        ["pdftotext", "-layout", folder / "a.pdf", "-"], capture_output=True, text=True
    ).stdout


def test_every_table_compiles_fits_the_page_and_keeps_names_as_text(archive, bbob, cli, tmp_path):
    add_study(archive, NAMES, functions=range(1, 13), dimensions=[10], runs=6)
    commands = [
        ("table", bbob, "ert", "--dimensions", "5,20"),
        ("table", bbob, "ert", "--dimensions", 5, "--against", "R-SHADE-10e2", "--targets", "run-length"),
        ("table", archive, "ert", "--against", "best"),
        ("table", archive, "errors", "--against", NAMES[-2], "--statistics", "best,median,mean"),
        ("table", archive, "errors", "--algorithms", NAMES[0]),
        ("table", archive, "errors", "--against", NAMES[0], "--show", "totals"),
        ("table", archive, "anytime", "--budget", 500),
        ("table", archive, "score", "--rules", "cec2021"),
        ("summarize", archive),
        ("compare", archive, "--ranking", "mean"),
    ]
    tables = [cli(*words, "--format", "latex").stdout for words in commands]
    query = cli("query", archive, "SELECT DISTINCT algorithm FROM runs", "--format", "latex").stdout
    log, text = compiled(tmp_path, "".join(tables) + query, "booktabs,graphicx")
    assert not re.findall(r"Overfull \\hbox.*|Float too large.*|Missing character.*", log)
    assert [
        name for name in ("<script>", "=1+1", "\\input{x} & {", "[a]--b* c", "λ)-ES", "log ERT") if name not in text
    ] == []
    numbers = re.findall(r"Table (\d+):", compiled(tmp_path, tables[0], "booktabs")[1])
    assert len(numbers) > 2 and set(numbers) == {"1", "2"}  # one for each dimension
    assert "ERT to the target 10$^{-8}$" in tables[-2]
    assert "Sphere" in compiled(tmp_path, tables[2], "booktabs")[1]
    assert all("\\toprule" in table and "\\hline" not in table for table in [*tables, query])
    assert "Spread: a spread over solved problems" in tables[-2] and "Interval: a 95\\% bootstrap" in tables[-1]


def test_errors_have_bold_marks_and_totals_in_each_format(archive, cli):
    add_runs(archive, "a", problems([1, 2]), RUNS)
    add_runs(archive, "b", problems([1]), RUNS / 1000)
    words = ("table", archive, "errors", "--against", "a", "--format")
    assert cli(*words, "markdown").stdout.endswith("""
| Function | a | b |
| :-- | --: | --: |
| f1 | 4.50e+00 ± 2.45e+00 | **4.50e-03 ± 2.45e-03** + |
| f2 | 4.50e+00 ± 2.45e+00 | – |
| Mean rank | 2.00 | **1.00** |
| + / = / − |  | 1 / 0 / 0 |
""")
    assert "4.50e-03 ± 2.45e-03* +" in cli(*words, "table").stdout
    latex = cli(*words, "latex").stdout
    assert r"\textbf{\boldmath 4.50e$-$03 $\pm$ 2.45e$-$03}\,$+$ \\" in latex
    assert latex == archive.typeset("errors-table") == cli("results", "show", archive, "--format", "latex").stdout
    with refused("--format must be"):
        archive.typeset(format="csv")
    assert "no table table_errors_problems" in cli(*words, "table", "--show", "problems", status=1).stderr


def test_the_ert_table_has_cocos_marks(archive):
    problem = Problem("bbob", 1, 2)
    add_hits(archive, "fast", problem, list(range(10, 25)), list(range(10, 25)))
    add_hits(archive, "slow", problem, [100] * 15, [100] * 15)
    add_hits(archive, "never", problem, [None] * 15, [500] * 15)
    lines = archive.typeset(archive.table("ert", against="slow,never"), "markdown").splitlines()
    assert lines[-4:] == [
        "| **f1 Sphere** | 100 |  |",
        "| fast | **0.17 (0.06)** ★5↓ | 15/15 |",
        "| never | ∞ 500 | 0/15 |",
        "| slow | 1.0 (0) | 15/15 |",
    ]


def test_a_column_has_one_notation():
    columns = {"first": [0.602, 5e-4, 0.0], "error": [2.5, 1e-6, 0.0], "low": [2.583] * 3, "high": [5.458, 10.125, 3.0]}
    rows = plain(pa.table(columns), [], {"low": "", "first": "Share"}).rows
    assert [[cell.text for cell in row] for row in rows] == [
        ["0.602", "2.50e+00", "2.58 to 5.46"],
        ["<0.001", "1.00e-06", "2.58 to 10.12"],
        ["0.000", "0", "2.58 to 3.00"],
    ]


def test_the_caption_of_a_comparison_says_what_was_compared(archive):
    for name, factor in {"a": 1, "b": 2}.items():
        add_runs(archive, name, problems(range(1, 11)), RUNS * factor)
    assert archive.typeset(archive.compare(), "markdown").startswith(
        "Statistical comparison, best first. It covers 10 problems of toy in dimension 2. "
        "The measure is the final error. Ranks are by Deep Statistical Comparison."
    )


def test_low_and_high_say_what_they_bound(archive, cli):
    add_study(archive, ["a", "b"], runs=5)
    assert "a spread over solved problems, not a confidence interval" in cli("summarize", archive).stderr
    assert "bound a 95% bootstrap interval of the mean rank" in archive.compare()._repr_html_()
    assert (
        "bound a 95% confidence interval" in cli("table", archive, "anytime", "--budget", 99, "--format", "csv").stderr
    )
