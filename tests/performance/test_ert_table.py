import sys
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from performance.figures import keyed, reference
from refusals import refused
from report.studies import add_curves, add_hits, add_study

from kodkod.analyses.data.fixed_target import Ert
from kodkod.analyses.data.losses import read_losses
from kodkod.analyses.performance.restarts import Restarts
from kodkod.archive.scope import Scope
from kodkod.schema.records import Problem

pytestmark = pytest.mark.usefixtures("kept_open")
F1, F2 = Problem("bbob", 1, 2), Problem("bbob", 2, 2)
KEYS = ("algorithm", "function", "dimension", "target")
TARGETS = "10,1,0.1,0.01,1e-3,1e-5,1e-7,1e-8"


def test_best_2009_is_read_as_cocopp_reads_it(bbob, data):
    ours = keyed(bbob.query("FROM ert WHERE algorithm = 'best2009-bbob'"), *KEYS[1:])
    theirs = reference(data, "coco/best2009-ert.csv")
    assert len(theirs) == 1152
    assert [ours[row["function"], row["dimension"], row["target"]]["ert"] for row in theirs] == [
        r["ert"] for r in theirs
    ]


def test_ratios_and_dispersion_are_cocopps(bbob, data):
    ours = keyed(bbob.table("ert", targets=TARGETS, dimensions="5,20").table, *KEYS)
    theirs, gaps = reference(data, "coco/ert-ratios.csv"), []
    assert len(theirs) == 736
    for row in theirs:
        own = ours[row["archive"].split("_")[0], row["function"], row["dimension"], row["target"]]
        for column in ("runs", "successes", "ert", "reference_ert", "ratio", "better_runs"):
            assert own[column] == pytest.approx(row[column], rel=1e-12), (column, row)
        assert (own["p10"] is None) == (row["successes"] == 0)
        gaps += [abs(np.log(own[column] / row[column])) for column in ("p10", "p90") if row["successes"]]
    # Both are simulated, and the distributions are lumpy.
    assert np.median(gaps) < 0.001 and np.quantile(gaps, 0.9) < 0.05


@pytest.mark.parametrize("against", ["R-SHADE-10e2", "best2009"])
def test_p_values_are_cocopps(bbob, data, against):
    ours = keyed(bbob.table("ert", against=against, targets=TARGETS, dimensions="5,20").table, *KEYS)
    theirs = reference(data, "coco/significance.csv")
    assert len(theirs) == 368
    for row in theirs:
        own = ours["BrentSTEPqi", row["function"], row["dimension"], row["target"]]
        assert [own["z"], own["p_raw"]] == pytest.approx([row["z"], row["p_raw"]], abs=1e-8), row
        assert own["p"] == pytest.approx(row["p"], abs=1e-8), row
        assert own["p_adjusted"] == min(24 * own["p"], 1)


def test_run_length_targets_are_cocopps(bbob, data, archive):
    archive.ingest(data / "reference" / "coco" / "best2009-bbob.tar.gz")
    table = archive.table("ert", algorithms="best2009-bbob", targets="run-length").table
    ours, theirs = keyed(table, "function", "dimension", "run_length"), reference(data, "coco/runlength-targets.csv")
    assert len(ours) == len(theirs) == 720
    for row in theirs:
        own = ours[row["function"], row["dimension"], row["budget_per_dimension"]]
        assert own["target"] == pytest.approx(row["target_exact_ties"], rel=1e-8)
    # COCO logs the crossings of targets above 100 too.
    easy = bbob.table("ert", targets="0.5d", functions=2, dimensions=5).table.to_pylist()[0]
    direct = "SELECT ert FROM ert_at(?) WHERE algorithm = 'BrentSTEPqi' AND problem = 'bbob/2/5'"
    assert easy["target"] > 1e6 and not easy["is_upper_bound"]
    assert easy["ert"] == bbob.query(direct, [easy["target"]])[0][0].as_py()


def test_a_reference_competes_only_if_it_is_named(bbob, tmp_path):
    assert "best2009-bbob" not in bbob.summarize().table["algorithm"].to_pylist()
    assert bbob.summarize(algorithms="best2009-bbob,BrentSTEPqi").table["algorithm"][0].as_py() == "best2009-bbob"
    assert bbob.table("ert", instances="1-5", functions=1, dimensions=5).table["reference_ert"][0].as_py() == 11
    bbob.export(tmp_path / "part.duckdb", functions=1, dimensions=5)
    part = type(bbob)(tmp_path / "part.duckdb")
    assert part.table("ert").table["reference_ert"][0].as_py() == 11
    assert part.replay("ert-table")["same"].to_pylist() == [True]


def test_ingest_finds_best_2009_in_an_installed_cocopp(archive, data, tmp_path, monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "cocopp", None)
    assert "pip install cocopp" in cli("ingest", archive, "best2009", status=1).stderr
    monkeypatch.delitem(sys.modules, "cocopp")
    (tmp_path / "cocopp" / "refalgs").mkdir(parents=True)
    (tmp_path / "cocopp" / "__init__.py").write_text("raise SystemExit('it must not be imported')")
    (tmp_path / "cocopp/refalgs/best2009-bbob.tar.gz").symlink_to(data / "reference/coco/best2009-bbob.tar.gz")
    monkeypatch.syspath_prepend(tmp_path)
    assert "it has best2009-bbob" in cli("ingest", archive, "best2010", status=1).stderr
    assert "best2009-bbob" in cli("ingest", archive, "best2009").stdout
    assert "unchanged" in cli("ingest", archive, "coco:best2009-bbob").stdout


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("% Artificial instance\n% algorithm type = best\n9 1 1\n5 0.1 0.1\n", "rising ERT"),
        ("% Artificial instance\n% algorithm type = best\n9 1 1\nten\n", "rising ERT"),
        ("% Artificial instance\n% algorithm type = best\n", "rising ERT"),
        ("% f evaluations | g evaluations\n1 0 5.0\n", "runs and references apart"),
    ],
)
def test_a_damaged_reference_is_refused(archive, data, tmp_path, lines, message):
    with tarfile.open(data / "reference" / "coco" / "best2009-bbob.tar.gz") as tar:
        (tmp_path / "a.info").write_bytes(tar.extractfile("best2009-bbob/bbob-bestalg.info").read())
    (tmp_path / "bbob-bestalg_f01_d02.dat").write_text(lines)
    with refused(message):
        archive.ingest(tmp_path)


def test_the_reference_is_one_algorithm_or_the_best_of_several(archive):
    for name, hits in {"a": (10, 400), "b": (20, 100), "c": (40, None)}.items():
        for problem, hit in zip((F1, F2), hits, strict=True):
            add_hits(archive, name, problem, [hit] * 6, [hit or 500] * 6)

    def column(name, **options):
        return archive.table("ert", **options).table[name].to_pylist()

    assert column("ratio") == [None] * 6 and column("sign") == ["+", "-", "-", "-", "+", "-"]
    assert column("ratio", against="best") == [1, 2, 4, 4, 1, np.inf]
    assert column("ratio", against="b,c", algorithms="a") == [0.5, 4]
    assert column("ratio", against="c", algorithms="a") == [1, 0.25, None, None]
    assert column("sign", against="b") == ["+", None, "-", "-", None, "-"]
    assert set(archive.replay()["same"].to_pylist()) == {True}
    for options, message in [
        ({"against": "best2009"}, "kodkod ingest ARCHIVE best2009"),
        ({"against": "d"}, "no algorithm or portfolio d"),
        ({"targets": "run-length"}, "need a reference"),
        ({"targets": "1,3d"}, "--targets takes"),
        ({"target": 1e-3}, "only their hits of the target 1e-8"),
        ({"target": 1, "targets": "1"}, "not both"),
        ({"functions": 9}, "no runs that match"),
        ({"budget": 5}, "--budget cannot apply"),
    ]:
        with refused(message):
            archive.table("ert", **options)


def test_where_none_succeeds_only_one_that_beats_each_other_has_the_star(archive):
    """The slow one ends best, but is behind both others for as long as they run."""
    for name, curve in {"first": {1: 2, 50: 2}, "second": {1: 3, 100: 3}, "slow": {1: 9, 900: 1}}.items():
        add_curves(archive, name, F1, [curve] * 8, evaluations=max(curve))
    result = archive.table("ert", against="best", target=1e-3)
    assert result.table["sign"].to_pylist() == ["+", "-", "-"]
    assert [line.split()[0] for line in archive.typeset(result, "table").splitlines()[-3:] if "★" in line] == ["first"]
    add_curves(archive, "twin", F1, [{1: 2, 60: 2}] * 8, evaluations=60)
    assert archive.table("ert", against="best", target=1e-3).table["sign"].to_pylist() == ["=", "-", "-", "="]


def test_it_gives_the_ert_of_every_other_analysis(archive):
    """With unequal repeats, coarse rivals, crashes, and runs that their target stopped."""
    add_study(archive, ["fine"], functions=(1, 2), dimensions=[2])
    curves = [{1: 50, 7: 0.3, 90: 1e-9}, {1: 70, 60: 0.9}, {2: 20, 30: 0.45, 95: 0.02}]
    add_curves(archive, "uneven", F1, curves, instance=[1, 1, 2], evaluations=[90, 100, 100])
    add_curves(archive, "coarse", F1, [{50: 3, 500: 0.2}, {50: 0.4, 500: 0}], resolution="checkpoints")
    add_curves(archive, "crossings", F2, curves, resolution="targets")
    add_curves(archive, "crashed", F2, [{1: 5}], status="failed")
    add_curves(archive, "stopped", F2, [{1: 5, 9: 0.05}], stop_target=0.1)
    targets = [10, 0.5, 0.1, 1e-3]
    ours = keyed(archive.table("ert", targets=targets).table, "problem", "algorithm", "target")
    expected = {}
    for target in targets:
        losses = read_losses(archive._store, Scope(), Ert(target))
        for row, column in np.argwhere(losses.present):
            key = losses.units[row].problem, losses.algorithms[column], target
            expected[key] = (pytest.approx(losses.values[row, column]), losses.is_bound[row, column])
    assert len(expected) == 24
    assert {key: (row["ert"], row["is_upper_bound"]) for key, row in ours.items()} == expected


@given(st.lists(st.tuples(st.integers(1, 30), st.booleans(), st.integers(1, 3)), min_size=1, max_size=6))
def test_percentiles_of_restarts_match_the_renewal_equation(runs):
    spent, won, weights = map(np.array, zip(*runs, strict=True))
    found = Restarts(np.where(won, spent, np.inf)[:, None], spent, np.zeros(len(runs), int), weights)
    percentiles, reached = found.quantiles([0.1, 0.9], 5000, 0)[:, 0], np.zeros(3000)
    if not won.any():
        assert np.isnan(percentiles).all()
        return
    for time in range(len(reached)):
        reached[time] = np.average((spent <= time) * np.where(won, 1, reached[time - spent]), weights=weights)
    for share, time in zip((0.1, 0.9), percentiles.astype(int), strict=True):
        assert reached[time - 1] - 0.02 < share < reached[time] + 0.02
