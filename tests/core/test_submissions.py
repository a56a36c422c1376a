"""Runs written in COCO's and CEC's formats give the same figures there, and when they are read again."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from core.logs import store_runs
from refusals import refused
from scipy.io import loadmat
from tables.helpers import rows

import kodkod

ERT = "SELECT algorithm, problem, target, runs, successes, round(ert, 6) FROM ert ORDER BY ALL"
COCOPP = """
import json, socket, sys, warnings
def offline(*arguments, **options):
    raise OSError("offline")  # importing cocopp fetches the list of its archive
socket.getaddrinfo = socket.create_connection = offline
warnings.simplefilter("ignore")
import cocopp
targets = json.loads(sys.argv[2])
cells = [cell for path in sys.argv[3:] for cell in cocopp.load(path)]
found = sorted([c.algId, c.funcId, c.dim, list(map(float, c.detERT(targets)))] for c in cells)
json.dump(found, open(sys.argv[1], "w"))
"""


def hill(f):
    rng, x, step = f.rng, (f.lower + f.upper) / 2, 1.0
    best = f(x)
    for _ in range(f.budget - 1):
        y = x + step * rng.normal(size=len(x))
        x, best, step = (y, value, step * 1.5) if (value := f(y)) < best else (x, best, step * 0.9)


def test_cocopp_reads_an_export_and_gets_our_ert(archive, data, cli, tmp_path):
    archive.ingest(data / "coco/archives/DIRECT_posik_noiseless.tgz")
    archive.run(
        "bbob", algorithms={"my:ES, 'v2'": hill}, functions="1,5,8", dimensions=2, instances="1-3", runs=2, budget=400
    )
    cli("export", archive, tmp_path / "out", "--coco", "--functions", "1,5,8", "--dimensions", "2,3")
    assert sorted(os.listdir(tmp_path / "out")) == ["DIRECT", "my-ES-v2"]
    expected = rows(archive, """SELECT algorithm, function, dimension, list(ert ORDER BY target DESC) FROM ert
        WHERE function IN (1, 5, 8) AND dimension < 4 GROUP BY ALL ORDER BY ALL""")  # fmt: skip
    targets = [target for (target,) in rows(archive, "SELECT DISTINCT target FROM ert ORDER BY 1 DESC")]
    command = [sys.executable, "-c", COCOPP, "ert.json", json.dumps(targets), *(tmp_path / "out").iterdir()]
    subprocess.run(command, cwd=tmp_path, check=True, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)})
    found = json.loads((tmp_path / "ert.json").read_text())
    assert [cell[1:] for cell in found] == [[function, size, pytest.approx(ert)] for _, function, size, ert in expected]

    copy = kodkod.open(tmp_path / "copy.duckdb")
    copy.ingest(tmp_path / "out")
    chosen = "WHERE function IN (1, 5, 8) AND dimension < 4 ORDER BY ALL"
    for query in (
        f"SELECT algorithm, problem, target, runs, successes, round(ert, 6) FROM ert {chosen}",
        f"SELECT algorithm, problem, instance, best_error, is_upper_bound FROM error_at(100) {chosen}",
    ):
        assert rows(copy, query) == rows(archive, query)


def test_what_coco_would_misread_is_not_written(archive, tmp_path, caplog):
    store_runs(archive, algorithm="sparse", resolution="checkpoints")
    archive.run("bbob", algorithms={"early": hill}, functions=1, dimensions=2, instances=1, budget=400, target=1e-2)
    with refused("early on bbob/1/2 were stopped at a target above 1e-8; runs of sparse on bbob/1/2 do not say when"):
        archive.export_coco(tmp_path / "out")
    assert not (tmp_path / "out").exists()
    for name in ("../A", "a"):
        store_runs(archive, algorithm=name)
    assert archive.export_coco(tmp_path / "out")["folder"].to_pylist() == ["A", "a-2"]
    assert "Not exported: runs of sparse" in caplog.text
    with refused("exists already"):
        archive.export_coco(tmp_path / "out")


@pytest.mark.parametrize(
    ("entry", "year"), [("2017/jSO", 2017), ("2021/MadDE", 2021), ("2022/NL-SHADE-RSP-MID", 2022), ("2024/RDE", 2024)]
)
def test_a_cec_entry_comes_back_as_it_was(archive, data, tmp_path, entry, year):
    archive.ingest(data / "cec" / entry, suite=f"cec{year}")
    archive.export_cec(tmp_path / "out", year=year)
    copy = kodkod.open(tmp_path / "copy.duckdb")
    copy.ingest(tmp_path / "out", suite=f"cec{year}")
    points = "SELECT algorithm, problem, r.evaluations, t.evaluations, t.best_error FROM runs r"
    for query in (ERT, f"{points} JOIN trajectories t USING (run_id) ORDER BY ALL"):
        assert rows(copy, query) == rows(archive, query)


def test_own_runs_are_written_at_the_years_checkpoints(archive, cli, tmp_path):
    for name, budget in (("short", 1000), ("whole", 300_000)):
        with archive.record(name, "cec2017", function=5, dimension=30, budget=budget) as f:
            points = np.random.default_rng(0).uniform(-100, 100, (3000, 30))[: min(budget, 3000)]
            errors = np.minimum.accumulate([f(x) for x in points]) - 500
    expected = np.r_[errors[299::300], [errors[-1]] * 990]
    result = cli("export", archive, tmp_path / "out", "--cec", "--year", 2024)
    assert "short on cec2017/5/30 had another budget" in result.stderr and "asks for 25 runs" in result.stderr
    assert loadmat(tmp_path / "out/whole/whole_F4_Min_EV.mat")["Min_EV"][:, 0] == pytest.approx(expected)
    archive.export_cec(tmp_path / "2017")
    assert np.loadtxt(tmp_path / "2017/whole/whole_5_30.txt") == pytest.approx([errors[-1]] * 14)
    assert "--year does not apply to --coco" in cli("export", archive, "x", "--coco", "--year", 2024, status=2).stderr
