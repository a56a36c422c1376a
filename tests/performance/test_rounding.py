"""Results that differ only in how they were written tie, and no others."""

import numpy as np
import pytest
from suites.helpers import add_runs, by, problems

from kodkod.analyses.data.fixed_budget import Error
from kodkod.analyses.data.rounding import tied
from kodkod.archive.scope import Scope
from kodkod.report.best import read_winners
from kodkod.report.subject import Subject

pytestmark = pytest.mark.usefixtures("kept_open")
WRITTEN = {"a": 229.284, "b": 229.28438, "c": 229.284383, "d": 229.2843827084871, "worse": 229.2851}


@pytest.mark.parametrize(
    ("first", "second", "is_raw", "ties"),
    [
        ([229.284], 229.2843827084871, False, True),
        ([-229.285], -229.28461, True, True),
        ([229.285], 229.2845, False, True),  # rounded twice
        ([229.284], 229.28451, False, False),
        ([162.7, 164.922], 162.70013, False, True),  # 162.700
        ([162.7, 164.92194], 162.70013, False, False),
        ([2300.99496 - 2300], 0.994959057, False, True),
        ([3.9865791123474423], 3.986579112347613, False, True),
        ([0.3], 0.1 + 0.2, True, True),
        ([0.1], 0.1000001, False, False),
        ([123456], 123456.2, False, False),
        ([1000.25], 1000.251, True, False),
        ([1e15], 1e15 + 1, True, False),
        ([1e9 + 1e-4], 1e9 + 2e-4, True, False),
        ([0, 1.23456], 1e-300, True, False),
        ([np.inf, 1.23456], 1e300, False, False),
    ],
)
def test_what_ties(first, second, is_raw, ties):
    values = np.array([*first, second], float)
    last, raw = (values == second).astype(int), np.full(len(values), is_raw)
    found = tied(values, 0 * last, last, raw)
    assert (found[0] == found[-1]) == ties
    assert tied(values, last, last, raw).tolist() == values.tolist()  # on different problems


def test_every_ranking_ties_them_but_the_competitions(archive):
    for name, error in WRITTEN.items():
        add_runs(archive, name, problems(range(1, 11), dimension=10), np.full(12, error))
    expected = [2.5, 2.5, 2.5, 2.5, 5]
    rows = archive.table("errors", against="d", functions=1).table
    assert rows["rank"].to_pylist() == expected and rows["sign"].to_pylist() == ["=", "=", "=", None, "-"]
    assert rows["best"].to_pylist() == list(WRITTEN.values())
    for options in ({}, {"ranking": "mean"}, {"functions": 1}, {"functions": 1, "ranking": "mean"}):
        rows = archive.compare(against="d", **options).table
        assert rows["mean_rank"].to_pylist() == expected and rows["sign"].to_pylist() == ["=", "=", "=", None, "-"]
    assert read_winners(Subject(archive._store, Scope(), Error()))[0].algorithms == ["a", "b", "c", "d"]
    score = archive.table("score", rules="cec2017")
    assert by(score.table, "algorithm", "rank") == {"a": 1, "b": 2, "d": 3, "c": 4, "worse": 5}
    assert "On 10 of 10 problems rounding decides" in " ".join(score.analysis.notes)


def test_entries_in_one_local_optimum_of_cec_2022_tie(archive, data):
    archive.ingest(data / "cec" / "2022", suite="cec2022", jobs=1)
    names = "IMPML-SHADE,MTT_SHADE,NL-SHADE-LBC,OMCSOMA,jSObinexpEig,EA4eigN100_10"
    rows = archive.table("errors", algorithms=names, against="OMCSOMA", functions=9).table
    assert rows["sign"].to_pylist() == ["=", "=", "=", None, "=", "+"]
    assert rows["rank"].to_pylist() == [4, 4, 4, 4, 4, 1]
    assert "On 5 of 12 problems rounding decides" in " ".join(archive.table("score").analysis.notes)
