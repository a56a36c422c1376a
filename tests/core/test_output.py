import csv
import io
import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from core.logs import store_runs

NAMES = ["<script>", "=1+1", "a'b", "50%_x", 'x,"y"\nz', "[a]|*b*", "-5", "\x1b[2J"]


@pytest.fixture
def query(archive, cli):
    store_runs(archive)
    return lambda sql, style, *more: cli("query", archive, sql, "--format", style, *more).stdout


@pytest.fixture
def names(query):
    listed = ", ".join("'" + name.replace("'", "''") + "'" for name in NAMES)
    return lambda style: query(f"SELECT unnest([{listed}]) AS name", style)


def test_text_stays_text(names):
    assert [row["name"] for row in json.loads(names("json"))] == NAMES
    assert [row["name"] for row in csv.DictReader(io.StringIO(names("csv")))] == [n.replace("=", "'=") for n in NAMES]
    assert r"| \<script\> |" in names("markdown") and r"| \[a\]\|\*b\* |" in names("markdown")
    assert r"50\%\_x \\" in names("latex") and r"\textless{}script" in names("latex")
    assert "\x1b" not in names("table")


def test_json_is_valid_whatever_the_values(query):
    sql = "SELECT 'inf'::DOUBLE a, -a b, 'nan'::DOUBLE c, NULL d, [a, 1] e, 'Infinity' f, 1e-8 g, 1 g, {'x': b} h"
    rows = json.loads(query(sql, "json"), parse_constant=pytest.fail)
    assert rows == [
        {"a": "inf", "b": "-inf", "c": "nan", "d": None, "e": ["inf", 1], "f": "Infinity",
         "g": 1e-8, "g_": 1, "h": {"x": "-inf"}}
    ]  # fmt: skip
    assert json.loads(query("SELECT 1 WHERE false", "json")) == []


def test_csv_keeps_every_digit(query):
    assert (
        query("SELECT 0.1::DOUBLE + 0.2 AS x, -1 AS y, NULL AS z, '' AS e", "csv")
        == 'x,y,z,e\n0.30000000000000004,-1,,""\n'
    )


def test_latex_numbers(query):
    assert r"$10^{-8}$ & $\infty$ & $2.5\times 10^{-7}$ & $3$ \\" in query("SELECT 1e-8, 1 / 0, 25e-8, 3", "latex")


@pytest.mark.parametrize(("style", "extra"), [("table", 2), ("csv", 1), ("json", 2), ("markdown", 2), ("latex", 6)])
def test_long_results_arrive_whole_and_in_order(query, style, extra):
    lines = query("SELECT * FROM range(12000) ORDER BY 1 DESC", style).splitlines()
    assert len(lines) == 12000 + extra
    assert any("11999" in line for line in lines[:5])


def test_files(archive, query, cli, tmp_path):
    cli("query", archive, "SELECT ert FROM ert_at(1e-8)", "-o", tmp_path / "x.parquet")
    assert pq.read_table(tmp_path / "x.parquet").to_pylist() == [{"ert": 30}]
    (tmp_path / "mine.csv").write_text("algorithm;year\nA;2009\n")
    sql = "SELECT DISTINCT year + 1 AS y FROM runs JOIN mine USING (algorithm)"
    assert query(sql, "csv", "--table", f"mine={tmp_path}/mine.csv") == "y\n2010\n"
    cli("query", archive, "SELECT 1", "-o", archive, status=2)
    cli("query", archive, "SELECT error('late') FROM range(9)", "-o", tmp_path / "mine.csv", status=1)
    assert (tmp_path / "mine.csv").read_text().startswith("algorithm")


@pytest.mark.parametrize(
    "sql",
    [
        "DESCRIBE runs",
        "SHOW TABLES",
        "EXPLAIN SELECT 1",
        "SUMMARIZE runs",
        "PIVOT runs ON instance USING count(*)",
        "SELECT now(), uuid(), 'a'::BLOB; ",
    ],
)
def test_other_statements(query, sql):
    assert json.loads(query(sql, "json"))


def test_query_needs_only_duckdb_and_ends_quietly_in_a_pipe(archive, query):
    words = [sys.executable, "-X", "importtime", "-m", "kodkod", "query", archive.path, "FROM range(1000000)"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.stdout.close()
        messages = process.stderr.read()
    assert "Error" not in messages
    assert not {line.split()[-1] for line in messages.splitlines()} & {"numpy", "pyarrow", "sqlalchemy", "rich"}
