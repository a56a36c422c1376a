"""Tables as people save them give the clean table's result, or a message that places the fault."""

import datetime
import gzip
import io
import re

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from refusals import refused
from tables.helpers import FINAL, HITS, TABLES, column, contents, rows, write

from kodkod.errors import KodkodError
from kodkod.loaders.text.table import read_table


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def as_parquet(text):
    stream = io.BytesIO()
    pq.write_table(pyarrow.csv.read_csv(io.BytesIO(text.encode())), stream)
    return stream.getvalue()


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": decimal_commas,
    "aligned by spaces": each_line(lambda line: "  ".join(cell or "NA" for cell in line.split(","))),
    "spaces after separators": lambda text: text.replace(",", ", "),
    "quotes": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "trailing separator": each_line(lambda line: line + ","),
    "reversed columns": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "upper-case header": header(str.upper),
    "header in words": header(lambda line: line.replace("_", " ").title()),
    "title": lambda text: "Results, second attempt\n\n" + text,
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("\n", "\n\n  \n,,\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "parquet": as_parquet,
}


@pytest.mark.parametrize("change", SAME)
def test_another_way_of_saving_gives_the_same(load, change):
    for name, text in TABLES.items():
        assert contents(load(SAME[change](text))) == contents(load(text)), name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HITS.replace(",3000,", ',"3,000",'), "line 3: hit is '3,000'"),
        (HITS.replace(",", ";").replace(";3000;", ";3,000;"), "line 3: hit is '3,000'"),
        (HITS.replace(",", ";").replace("3000", "3.000"), "line 3: .* may mark thousands"),
        (HITS.replace(",10,", ",10.5,"), "line 2: hit is '10.5', but must be a whole number"),
        ("Title\n\n" + HITS.replace("\nA,bbob,1,2,3", "\n\nA,bbob,1,#DIV/0!,3"), "line 7: dimension is '#DIV/0!'"),
        (HITS + "Total,3010\n", "line 5: found 2 fields where the header on line 1 has 8"),
        (HITS + "Total,,,,,,3010,3032\n", "line 5: algorithm is 'Total'"),
        (HITS + HITS, "line 5: dimension is 'dimension'"),
        (HITS.replace(",12\n", ',"12\n'), "line 2: a quote is not closed"),
        (HITS.replace("A,bbob,1,2,2", "é,bbob,1,2,2").encode("latin-1"), "line 3: this is not UTF-8"),
        (HITS.replace("A,bbob,1,2,2", '"A\nB",bbob,1,2,2'), "line 3: algorithm .* control character"),
        (HITS.replace("bbob,1,2,2", "bbob.,1,2,2"), "line 3: 'bbob.' is not the name of a suite"),
        (HITS.replace("bbob,1,2,2", "bbob,about 1,2,2"), "line 3: bbob numbers its functions"),
        (HITS.replace("bbob,1,2,2", "bbob,25,2,2"), "line 3: bbob has no function 25"),
        (HITS.partition("\n")[0], "no rows below the header"),
        (FINAL.replace("seed", "loss").replace("value", "fitness"), "loss and fitness each could be the value"),
        (as_parquet(HITS.replace(",10,", ",-10,")), "row 1: hit is '-10'"),
    ],
)
def test_a_fault_is_placed(load, text, message):
    with pytest.raises(KodkodError, match=f"t.csv.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "needs a column error or value.*its columns are a, b"),
        (HITS.encode("utf-16"), "save it as CSV in UTF-8"),
        (as_parquet(HITS)[:-9], "damaged or cut short"),
    ],
)
def test_a_stated_format_says_what_it_lacks(load, text, message):
    with refused(message):
        load(text, "runs")


def test_unicode_forms_are_one_name(load):
    assert load(HITS.replace("A,", "\xe9,", 1).replace("A,", "e\u0301,")).algorithms == ["\xe9"]


def test_long_seeds_are_exact(load):
    assert column(load(FINAL.replace(",12,", f",{2**62 + 1},")), "seed") == [11, 2**62 + 1, 11]


def test_single_precision_targets_are_standard(load):
    table, stream = pyarrow.csv.read_csv(io.BytesIO(HITS.encode())), io.BytesIO()
    pq.write_table(table.set_column(5, "target", table["target"].cast(pa.float32())), stream)
    assert set(load(stream.getvalue()).runs.recorded_hits["target"].to_pylist()) == {1e-8}


OWN = "name,code,year,cost,open,day\nA,007,2009,1.5,true,2020-01-02\nB,12,,NA,false,\n"


@pytest.mark.parametrize("change", ["crlf", "semicolons", "decimal commas", "empty rows", "byte-order mark", "gzip"])
def test_read_table_infers_types(tmp_path, change):
    assert read_table(write(tmp_path, SAME[change](OWN))).to_pydict() == {
        "name": ["A", "B"],
        "code": ["007", "12"],
        "year": [2009, None],
        "cost": [1.5, None],
        "open": [True, False],
        "day": [datetime.date(2020, 1, 2), None],
    }


def test_read_table_passes_over_a_title(tmp_path):
    assert read_table(write(tmp_path, "My notes,,\n,,\na,b,c\n1,2,3\n")).to_pylist() == [{"a": 1, "b": 2, "c": 3}]


def test_read_table_takes_one_column(tmp_path):
    table = read_table(write(tmp_path, 'full name\nCMA ES\n"DE, rand"\n'))
    assert table.to_pydict() == {"full name": ["CMA ES", "DE, rand"]}


@pytest.mark.parametrize("text", [None, "", "a,b\n1,2,3\n", b"PAR1 and no more", b"\x1f\x8b\x08"])
def test_read_table_names_the_file(tmp_path, text):
    with pytest.raises(KodkodError, match=r"t\.csv"):
        read_table(tmp_path / "t.csv" if text is None else write(tmp_path, text))


def test_query_joins_a_users_table(archive, tmp_path, cli):
    archive.ingest(write(tmp_path, HITS))
    own = write(tmp_path, OWN, "own.csv")
    query = "SELECT DISTINCT year FROM runs JOIN own ON algorithm = name"
    assert cli("query", archive, query, "--table", f"own={own}", "--format", "csv").stdout.split() == ["year", "2009"]
    assert rows(archive, "SELECT count(*) FROM sources") == [(1,)]
