import csv
import lzma
from collections import defaultdict

import numpy as np
import pytest
from performance.figures import keyed, reference
from refusals import refused
from report.studies import add, add_curves
from scipy.io import loadmat
from suites.helpers import add_runs, problems

from kodkod.schema.records import Problem
from kodkod.schema.runs import Points

pytestmark = pytest.mark.usefixtures("kept_open")
ORDER_2024 = ["BlockEA", "IEACOP", "RDE", "mLSHADE_LR", "L_SRTDE", "jSOa"]


def test_2017_gives_the_published_score_1(archive, data):
    published = {row["entry"]: row for row in reference(data, "cec-rankings/cec2017.csv")}
    names = ("EBOwithCMAR", "jSO", "RB-IPOP-CMA-ES")
    archive.ingest(*(data / "cec" / "2017" / name for name in names), suite="cec2017", jobs=1)
    assert "had 116 problems, and this score rests on 58" in " ".join(archive.table("score").analysis.notes)
    with refused("holds statistics"):  # one entry has no runs, and the others land
        archive.ingest(data / "cec" / "2017_D50_D100.tar.xz", suite="cec2017")
    result = archive.table("score", algorithms=names)
    for name, row in keyed(result.table, "algorithm").items():
        assert row["error_sum"] == pytest.approx(published[name]["SE"], rel=1e-9)
        assert row["score1"] == pytest.approx(published[name]["published_score1"], rel=1e-4)
    assert "differs from their figures" in " ".join(result.analysis.notes)


def test_2021_gives_the_published_scores(archive, data):
    with lzma.open(data / "reference" / "cec-rankings" / "cec2021-final-errors.csv.xz", "rt") as file:
        rows = list(csv.DictReader(file))
    keys = [Problem("cec2021", int(row["function"]), int(row["dimension"]), row["variant"]) for row in rows]
    place = {problem: n for n, problem in enumerate(dict.fromkeys(keys))}
    names, errors = [row["algorithm"] for row in rows], [float(row["error"]) for row in rows]
    add(archive, names, list(place), [place[key] for key in keys], resolution="final", best_error=errors)
    result = archive.table("score")
    ours, theirs = keyed(result.table, "algorithm"), reference(data, "cec-rankings/cec2021.csv")
    assert len(theirs) == len(ours) == 6 and len(result.analysis.notes) == 2
    assert "On 2 of 160 problems rounding decides" in result.analysis.notes[0]
    for row in theirs:
        own = ours[row["entry"]]
        assert [round(own[score], 2) for score in ("score1", "score2")] == [
            row["published_score1"],
            row["published_score2"],
        ]
        assert [own["error_sum"], own["rank_sum"]] == pytest.approx([row["SNE"], row["SR"]])


def test_2022_gives_the_reference_scores_by_either_time(archive, data):
    archive.ingest(data / "cec" / "2022", suite="cec2022")
    result, theirs = archive.table("score"), reference(data, "cec-rankings/cec2022-D10.csv")
    ours, by_checkpoint = keyed(result["table_score_problems"], "function", "algorithm"), defaultdict(float)
    assert len(ours) == len(theirs) == 120
    for row in theirs:
        assert ours[row["function"], row["entry"]]["points"] == row["score_stated_where_consistent"]
        by_checkpoint[row["entry"]] += row["score_checkpoint"]
    assert {row["algorithm"]: row["score_at_checkpoints"] for row in result.table.to_pylist()} == by_checkpoint


def test_2022_gives_the_reports_example(archive):
    order = "prqqrpqprqpr"
    for name in "pqr":
        curves = [{10 * place + 10: 0 if place < 5 else place} for place, own in enumerate(order) if own == name]
        add_curves(archive, name, Problem("cec2022", 1, 10), curves, budget=200_000)
    assert {r["algorithm"]: r["score"] for r in archive.table("score").table.to_pylist()} == {"p": 16, "q": 18, "r": 14}


def test_2024_gives_the_published_scores_from_the_files_as_the_organisers_read_them(archive, data, tmp_path):
    """They took RDE's row of initial errors for its first checkpoint, and each file named 4 for the same function."""
    folders = {name: data / "cec" / "2024" / name.replace("L_S", "L-S") for name in ORDER_2024} | {
        "RDE": tmp_path / "RDE"
    }
    folders["RDE"].mkdir()
    np.savetxt(folders["RDE"] / "RDE_4_30.txt", loadmat(data / "cec/2024/RDE/RDE_F4_Min_EV.mat")["data"][:1000])
    for name, folder in folders.items():
        archive.ingest(
            folder, suite="cec2024", algorithm=name, numbering="original" if name == "jSOa" else "renumbered"
        )
    ours = keyed(archive.table("score", algorithms=ORDER_2024).table, "algorithm")
    theirs = [row for row in reference(data, "cec-rankings/cec2024.csv") if row["function"] == 4]
    assert [ours[row["entry"]]["score"] for row in theirs] == [1013, 114, 1719, 2278, 2962, 1289]
    assert [ours[row["entry"]]["score_shared_ties"] for row in theirs] == [row["average_ties"] for row in theirs]


def test_2024_gives_all_published_scores_from_the_reduced_runs(archive, data):
    rows, theirs = reference(data, "cec-rankings/cec2024-runs.csv"), reference(data, "cec-rankings/cec2024.csv")
    on = problems([1, *range(3, 31)], "cec2017", 30)
    spent = [300 * (row["first_checkpoint_at_target"] or 1000) for row in rows]
    points = Points(np.arange(len(rows)), np.array(spent), error=np.array([row["final_error"] for row in rows]))
    names, places = [row["entry"].replace("L-S", "L_S") for row in rows], [int(row["function"]) - 1 for row in rows]
    add(archive, names, on, places, resolution="improvements", points=points, budget=300_000)
    result = archive.table("score", rules="2024", algorithms=ORDER_2024)
    ours = keyed(result["table_score_problems"], "function", "algorithm")
    assert len(theirs) == 174
    assert [ours[on[int(r["function"]) - 1].function, r["entry"]]["points"] for r in theirs] == [
        r["published"] for r in theirs
    ]
    assert result.table["score"].to_pylist() == [61689, 56875, 45173, 43218, 34658, 30262]
    assert result.table["rank_sum"].to_pylist() == [74, 80, 100, 105, 122, 128]
    assert archive.replay()["same"].to_pylist() == [True]


def test_what_the_rules_cannot_score_is_refused(archive):
    add_runs(archive, "a", problems([1], dimension=10), np.zeros(3))
    add_runs(archive, "b", problems([1], dimension=10), np.ones(3))
    assert archive.table("score", rules="CEC-17").table["score"].to_pylist() == [100, 25]
    for options, message in [
        ({}, "choose one with --rules"),
        ({"rules": "cec1999"}, "--rules must be"),
        ({"rules": "cec2022"}, "those of a, b cannot say"),
    ]:
        with refused(message):
            archive.table("score", **options)
    add_runs(archive, "c", problems([1], dimension=10), np.ones(5))
    with refused("equally many runs"):
        archive.table("score", rules="cec2024")
    add_runs(archive, "d", problems([1], dimension=7), np.ones(3))
    with refused("no weight"):
        archive.table("score", rules="cec2021", algorithms="d")
