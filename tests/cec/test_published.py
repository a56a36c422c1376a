"""Every published CEC file either equals a plain reading of it, or is refused with its cause."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
from cec.helpers import finals, load, matrix, outcomes, write
from numpy.testing import assert_array_equal

import kodkod
from kodkod.errors import IngestError


def plain(path, **settings):
    return np.loadtxt(io.StringIO(re.sub('[,;"]', " ", path.read_text())), ndmin=2, **settings)


def labelled(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 52))


def matlab(name):
    return lambda path: scipy.io.loadmat(path)[name][-1000:]


def prose(path):
    return np.array([re.findall(r"run \d+: (\S+)", path.read_text())], float)


def named(function, dimension):
    return lambda name: (function, dimension)


def last_two(name):
    return tuple(map(int, re.findall(r"\d+", name)[-2:]))


# What is under cec/ -> how to read one of its files, how to read its name, and the options that it needs.
OFFICIAL = """
    2013/PVADE 2014/CMLSP 2014/DE_b6e6rlwithrestart 2014/FWA-DM 2014/L-SHADE 2014/MVMO 2014/OptBees 2014/POBL_ADE
    2014/RSDE 2014/SOO 2014/SOO+BOBYQA 2015/ABC-X-LS 2015/DEsPA 2017/DES 2017/DYYPO 2017/EBOwithCMAR
    2017/LSHADE_SPACMA 2017/MM_OED 2017/PPSO 2017/RB-IPOP-CMA-ES 2017/TLBO-FL 2017/jSO 2017_variants/M-GAPSO
    2017_variants/LSHADE_SPACMA_other_version 2020/IMODE 2020/j2020 2021/LSHADE 2021/MadDE 2022/Co-PPSO
    2022/EA4eigN100_10 2022/IMPML-SHADE 2022/IUMOEAII 2022/MTT_SHADE 2022/NL-SHADE-RSP-MID 2022/OMCSOMA
    2022/SPHH_Ensemble 2022/jSObinexpEig
"""
FINAL = {"checkpoints": "final"}
LOADS = dict.fromkeys(OFFICIAL.split(), (plain, last_two, {})) | {
    "2013/unofficial_DES_final_only/N": (lambda path: plain(path, skiprows=1).T[1:], last_two, {}),
    "2013/unofficial_cma-es-csa/M": (lambda path: plain(path)[-1:], last_two, FINAL),
    "2013/unofficial_cma-es-csa/N": (lambda path: plain(path).T, last_two, {}),
    "2014/FCDE": (lambda path: plain(path).T, last_two, {}),
    "2014/b3e3pbest": (lambda path: plain(path).reshape(51, 14).T, last_two, {}),
    "2014_variants/final_only_prose": (prose, last_two, {}),
    "2015/ICMLSP": (lambda path: plain(path)[-1:], last_two, FINAL),
    "2017/IDEbestNsize": (plain, lambda name: last_two(name)[::-1], {}),
    "2017/MOS-CEC2012": (labelled, last_two, {}),
    "2017/MOS-CEC2013": (labelled, last_two, {}),
    "2017/MOS-SOCO2011": (labelled, last_two, {}),
    "2017_variants/CMAES_header": (labelled, last_two, {}),
    "2017_variants/jSO_rerun_resampling": (lambda path: plain(path).min(axis=1)[None], last_two, FINAL),
    "2017_variants/rao3_with_footer": (lambda path: plain(path, max_rows=14), last_two, {}),
    "2024/BlockEA": (matlab("combinedMatrix"), named(5, 30), {}),
    "2024/IEACOP": (matlab("Min_EV"), named(5, 30), {}),
    "2024/RDE": (matlab("data"), named(5, 30), {}),
    "2024/L-SRTDE": (plain, named(5, 30), {"numbering": "renumbered"}),
    "2024/jSOa": (plain, named(5, 30), {"numbering": "original"}),
    # Its runs end at 0 or 3.9866, the minima of Rosenbrock's function, which is 4 in the original numbering.
    "2024/mLSHADE_LR": (plain, named(4, 30), {"numbering": "original"}),
}
REFUSED = {
    "2017/LSHADE-cnEpSin_stats_only": "holds statistics",
    "2017_variants/summary_xlsx": "holds statistics",
}
OTHERS = (  # each has a test of its own below
    "2013/unofficial_DES_final_only/resTable-10.csv",
    "2017_D50_D100.tar.xz",
    "2017_variants/submission_zip",
    "2022/organisers_xlsx",
)
TENTHS = list(range(1000, 10_001, 1000))
PER_DIMENSION = {
    2013: [100, *TENTHS],
    2014: [100, 200, 300, 500, *TENTHS],
    2015: [1, 10, 100, 200, 300, 400, 500, *TENTHS],
    2017: [100, 200, 300, 500, *TENTHS],
    2024: list(range(10, 10_001, 10)),
}


def marks(year, dimension):
    if year in PER_DIMENSION:
        return [dimension * mark for mark in PER_DIMENSION[year]]
    budget = {5: 50_000, 10: 1_000_000}[dimension] if year == 2020 else 200_000
    return [int(round(budget * dimension ** (k / 5 - 3), 6)) for k in range(16)]


def best_so_far(values):
    return np.fmin.accumulate(np.where(values <= 1e-8, 0, np.where(np.isfinite(values), values, np.nan)))


def test_every_file_has_a_verdict(data):
    places = [data / "cec" / name for name in [*LOADS, *REFUSED, *OTHERS]]
    files = [path for path in (data / "cec").rglob("*") if path.is_file()]
    assert [path for path in files if path not in places and path.parent not in places] == []


@pytest.mark.parametrize("name", LOADS)
def test_entry_equals_a_plain_reading(data, name):
    reader, naming, options = LOADS[name]
    year, files = int(name[:4]), sorted((data / "cec" / name).iterdir())
    source = load(data / "cec" / name, f"cec{year}", **options)
    assert len(source.problems) == len(files)
    for path in files:
        function, dimension = naming(path.name)
        variant = re.findall(r"\((\d+)\)", path.name)
        key = "/".join(map(str, [f"cec{2017 if year == 2024 else year}", function, *variant, dimension]))
        grid = marks(year, dimension)
        expected = best_so_far(reader(path)[: len(grid)])
        assert_array_equal(matrix(source, grid[-len(expected) :], key), expected, err_msg=path.name)


@pytest.mark.parametrize("name", ["2013/PVADE", "2014/SOO+BOBYQA", "2015/DEsPA", "2021/MadDE", "2022/SPHH_Ensemble"])
def test_transposed_entry_needs_only_the_suite(data, tmp_path, name):
    for path in (data / "cec" / name).iterdir():
        write(tmp_path / path.name, plain(path).T)
    turned, official = (load(folder, f"cec{name[:4]}") for folder in (tmp_path, data / "cec" / name))
    assert turned.runs == official.runs


@pytest.mark.parametrize("name", [name for name, (_, _, options) in LOADS.items() if options])
def test_a_needed_option_is_named(data, name):
    sources, (message,) = outcomes(data / "cec" / name, f"cec{name[:4]}")
    ((option, value),) = LOADS[name][2].items()
    assert not sources
    assert f"--{option} {value}" in message


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("options", [{}, FINAL, {"function": 1}, {"layout": "rows"}, {"layout": "columns"}])
def test_statistics_are_never_runs(data, name, options):
    for path in (data / "cec" / name).iterdir():
        sources, refusals = outcomes(path, **options)
        assert not sources
        assert REFUSED[name] in refusals[0]


def test_table_of_runs_by_functions(data):
    folder = data / "cec/2013/unofficial_DES_final_only"
    table, files = finals(load(folder / "resTable-10.csv", "cec2013")), finals(load(folder / "N", "cec2013"))
    assert len(table) == 28
    for key, values in files.items():
        assert_array_equal(table[key], values)


def test_entry_as_submitted(data):
    (path,) = (data / "cec/2017_variants/submission_zip").iterdir()
    source = load(path)
    assert source.algorithms == ["LSHADE_SPACMA"]
    assert len(source.problems) == 120
    with zipfile.ZipFile(path) as packed:
        expected = np.loadtxt(packed.open("LSHADE_SPACMA_Results/LSHADE_SPACMA_30_100.txt"))
    assert_array_equal(matrix(source, marks(2017, 100), "cec2017/30/100"), expected)


def test_organisers_workbooks(data):
    folder = data / "cec/2022/organisers_xlsx"
    short, full = folder / "NL-SHADE-LBC_10.xlsx", load(folder, "cec2022")
    errors, counts = (np.array(list(sheet.values), float) for sheet in openpyxl.load_workbook(short))
    expected = {f"cec2022/{n + 1}/10": list(best_so_far(errors[None, :, n])[0]) for n in range(12)}
    assert full.algorithms == ["NL-SHADE-LBC"]
    assert_array_equal(full.runs.table["evaluations"], counts.T.ravel())
    for source in (full, load(short, "cec2022", sheet="Sheet1")):
        assert {key: list(values) for key, values in finals(source).items()} == expected
    assert "--sheet" in outcomes(short, "cec2022")[1][0]
    assert "counts of evaluations" in outcomes(short, "cec2022", sheet="Sheet2")[1][0]


@pytest.mark.parametrize(
    ("name", "problem", "mean"),
    [
        ("2013/PVADE", "cec2013/4/10", "1260.2"),
        ("2014/L-SHADE", "cec2014/4/10", "29.41"),
        ("2014/L-SHADE", "cec2014/5/10", "14.146"),
        ("2014/L-SHADE", "cec2014/9/10", "2.3446"),
        ("2014/b3e3pbest", "cec2014/1/10", "0.000000000000"),
        ("2017/jSO", "cec2017/5/10", "1.7558"),
        ("2020/j2020", "cec2020/2/10", "0.6786"),
        ("2020/j2020", "cec2020/3/10", "8.0587"),
        ("2020/j2020", "cec2020/4/10", "0.1093"),
        ("2020/j2020", "cec2020/5/10", "0.3022"),
        ("2020/j2020", "cec2020/9/10", "80.0"),
        ("2021/MadDE", "cec2021/2/111/10", "21.641"),
    ],
)
def test_known_mean_errors(data, name, problem, mean):
    found = finals(load(data / "cec" / name, f"cec{name[:4]}"))[problem].mean()
    assert f"{found:.{len(mean.partition('.')[2])}f}" == mean


@pytest.mark.parametrize("name", ["IDEbestNsize/IDEbestNsize_30_10.txt", "jSO/jSO_10_30.txt"])
def test_single_file_is_named_as_in_its_folder(data, name):
    source = load(data / "cec/2017" / name)
    assert (source.algorithms, list(finals(source))) == ([name.partition("/")[0]], ["cec2017/10/30"])


SCORES = {
    "EBOwithCMAR": "50.000", "jSO": "49.689", "LSHADE_SPACMA": "46.438", "MM_OED": "45.956", "DES": "45.935",
    "IDEbestNsize": "29.850", "MOS-CEC2013": "18.942", "MOS-SOCO2011": "11.085", "PPSO": "3.9254",
    "RB-IPOP-CMA-ES": "3.7925", "DYYPO": "0.59337", "TLBO-FL": "0.028731",
}  # fmt: skip


def test_score_1_follows_from_the_stored_runs(data, tmp_path):
    archive = kodkod.open(tmp_path / "a.duckdb")
    with pytest.raises(IngestError) as caught:
        archive.ingest(data / "cec/2017", data / "cec/2017_D50_D100.tar.xz", suite="cec2017")
    assert ["results_stat" in message and "statistics" in message for message in caught.value.refusals] == [True] * 2
    query = """
    WITH means AS (
        SELECT algorithm, dimension, avg(best_error) AS error
        FROM runs WHERE suite = 'cec2017' AND function != 2
        GROUP BY algorithm, dimension, function),
    sums AS (
        SELECT algorithm,
            sum(error * CASE dimension WHEN 10 THEN 0.1 WHEN 30 THEN 0.2 WHEN 50 THEN 0.3 WHEN 100 THEN 0.4 END) AS se
        FROM means WHERE dimension IN (10, 30, 50, 100)
        GROUP BY algorithm HAVING count(*) = 29 * 4)
    SELECT algorithm, 50 * min(se) OVER () / se AS score1 FROM sums ORDER BY score1 DESC"""
    scores = {row["algorithm"]: row["score1"] for row in archive.query(query).to_pylist()}
    assert scores.keys() == {*SCORES, "MOS-CEC2012"}
    for algorithm, official in SCORES.items():
        unit = 10 ** -len(official.partition(".")[2])
        # The slides round DYYPO's figure the other way.
        assert scores[algorithm] == pytest.approx(float(official), abs=unit * (1 if algorithm == "DYYPO" else 0.5))
