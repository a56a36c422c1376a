import csv

import numpy as np
import pytest
from refusals import refused
from tables.helpers import LONG, SAMPLE, WIDE, rows, write

from kodkod.analyses.landscape.sets import FEATURE_SETS
from kodkod.errors import KodkodError
from kodkod.loaders.tables.samples import read_sample

POINTS = "x2,x1,y\n0.5,1,3\n-2,4,NaN\n"


def values(source, *names):
    return [tuple(row.values()) for row in source.features.select(names).to_pylist()]


def test_wide(load):
    source = load(WIDE)
    assert values(source, "problem", "repeat", "feature", "value", "reason")[1:5] == [
        ("bbob/1/5", 1, "nbc.nn_nb.cor", -0.25, None),
        ("bbob/1/5", 2, "ic.h.max", 0.75, None),
        ("bbob/1/5", 2, "nbc.nn_nb.cor", None, "missing in the imported table"),
        ("cec2017/5/10", 1, "ic.h.max", 0.125, None),
    ]
    assert [note.message for note in source.log] == ["left out the columns cluster"]


def test_long(load):
    assert values(load(LONG + "bbob,2,1,5,cluster,4\n"), "problem", "feature", "value") == [
        ("bbob/1/5", "ic.h.max", 0.5),
        ("bbob/1/5", "own", 12.25),
        ("bbob/2/5", "ic.h.max", 0.75),
    ]


@pytest.mark.parametrize(
    "label", ["Unnamed: 0", "label", "sample_id", "best_algorithm", "difficulty", "ic.costs_runtime"]
)
def test_labels_are_no_features(load, label):
    assert set(values(load(WIDE.replace("cluster", label)), "feature")) == {("ic.h.max",), ("nbc.nn_nb.cor",)}


@pytest.mark.parametrize("name", ["core", "flacco"])
def test_every_computed_feature_can_be_imported(load, name):
    names = FEATURE_SETS[name].names
    source = load(f"{','.join(names).upper()}\n{','.join('1' * len(names))}\n", function="own", dimension=2, repeat=4)
    assert values(source, "feature", "repeat") == [(feature, 4) for feature in names]


def test_features_with_own_names(load):
    text = "suite,function,instance,dimension,peaks,slope,class,note\nbbob,1,1,2,3,0.5,1,easy\n"
    with refused("what is in peaks, slope.*feature for landscape features"):
        load(text)
    for options in ({"format": "features"}, {"feature_set": "own"}, {"columns": {"feature": ["peaks", "slope"]}}):
        assert values(load(text, **options), "feature", "value") == [("peaks", 3), ("slope", 0.5)]


@pytest.mark.parametrize(("name", "cells"), [("repeat", "0 1"), ("seed", "77 5"), ("run", "a b"), ("", "1 2")], ids=str)
def test_repeats_count_from_one(load, name, cells):
    text = f"{name},ic.m0\n" + "".join(f"{cell},0.5\n" for cell in cells.split())
    assert values(load(text, function="own", dimension=2), "repeat") == [(1,), (2,)]


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_imported_sets_never_take_computed_names(load, name):
    with pytest.raises(KodkodError, match="another name"):
        load(WIDE, feature_set=name)
    text = f"feature_set,function,dimension,feature,value\n{name},own,2,ic.m0,1\n"
    assert values(load(text), "feature_set") == [(f"imported-{name}",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIDE.replace("5,2,7", "5,1,7"), "line 3: an earlier row has the same"),
        (WIDE.replace("repeat", "scaling"), "--column parameter=scaling"),
        (WIDE.replace("0.75", "#NUM!"), "line 3: ic.h.max is '#NUM!'"),
        (WIDE.replace(",0.5,", ",1 234,").replace("0.75", "2 345"), "line 2: ic.h.max is '1 234'"),
        (WIDE.replace("nbc.nn_nb.cor", "ic.h.max"), "two columns"),
    ],
)
def test_feature_refusals(load, text, message):
    with refused(message):
        load(text)


def test_selectors_features(archive, data):
    path = data / "selector" / "ela.csv"
    archive.ingest(path)
    shape = "count(DISTINCT (problem, instance)), count(DISTINCT repeat), count(DISTINCT feature), count(*)"
    assert rows(archive, f"SELECT {shape} FROM features") == [(221, 30, 64, 221 * 30 * 64)]
    assert rows(archive, "SELECT message FROM ingest_log") == [("left out the columns column 1 (unnamed), cluster",)]
    with path.open() as stream:
        last = list(csv.DictReader(stream))[-1]
    whose = f"problem = '{last['suite']}/{last['fid']}/10' AND instance = {last['iid']} AND repeat = {last['run_id']}"
    stored = dict(rows(archive, f"SELECT feature, value FROM features WHERE {whose}"))
    assert stored == {name: float(cell) for name, cell in last.items() if "." in name}
    # The original numbering: f2 is withdrawn, and the mean of fN is above its optimum of 100 N.
    means = "SELECT function, min(value) FROM features WHERE suite = 'cec2017' AND feature LIKE '%intercept' GROUP BY 1"
    assert sorted(dict(rows(archive, means))) == [1, *range(3, 31)]
    assert all(mean > 100 * function for function, mean in rows(archive, means))


def test_sample(load):
    (sample,) = load(SAMPLE).samples
    assert (sample.problem.key, sample.instance, sample.design.lower) == ("bbob/1/2", 3, (-5, -5))
    assert sample.design.x.tolist() == [[0.5, -1.25], [-4.5, 2.75], [1.5, 0.125]]
    assert sample.y.tolist() == [3.5, 1200.5, -7.25]


def test_sample_of_a_users_function(load):
    (sample,) = load(POINTS, function="wing", bounds="0:4,-2:1", direction="max").samples
    problem = sample.problem
    assert (problem.key, problem.direction, problem.lower, problem.upper) == ("user/wing/2", "max", (0, -2), (4, 1))


def test_several_samples_in_one_table(load):
    samples = load("instance,repeat,x0,y\n1,1,0,1\n2,1,0,2\n1,1,1,3\n1,2,2,4\n", suite="bbob", function="1").samples
    assert [(s.instance, s.design.repeat, s.y.tolist()) for s in samples] == [(1, 1, [1, 3]), (2, 1, [2]), (1, 2, [4])]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (POINTS, {}, "give --function"),
        (POINTS.replace("x2", "x3"), {"function": "f"}, "none missing or twice"),
        (POINTS.replace("0.5", ""), {"function": "f"}, "line 2: x2 is empty"),
        (POINTS, {"function": "f", "dimension": 3}, "2 variables, but the dimension is given as 3"),
        (POINTS, {"function": "f", "bounds": "0:1,0:1,0:1"}, "3 pairs"),
        (SAMPLE.replace("-4.5", "-45"), {}, "line 3: this point is outside the bounds of bbob/1/2"),
    ],
)
def test_sample_refusals(load, text, options, message):
    with refused(message):
        load(text, **options)


def test_read_sample(tmp_path):
    x, y = read_sample(write(tmp_path, POINTS))
    np.testing.assert_array_equal(np.c_[x, y], [[1, 0.5, 3], [4, -2, np.nan]])
    with pytest.raises(KodkodError, match="line 5: another instance"):
        read_sample(write(tmp_path, SAMPLE + "bbob,1,4,0,0,0\n"))


def test_a_published_sample_is_stored_exactly(archive, data):
    path = data / "landscape" / "samples" / "f15-d10.csv"
    archive.ingest(path, suite="bbob", function=15, instance=1)
    ((problem, x, y),) = rows(archive, "SELECT problem, x, y FROM samples JOIN designs USING (design_id)")
    assert problem == "bbob/15/10"
    np.testing.assert_array_equal(np.c_[x, y], np.loadtxt(path, delimiter=",", skiprows=1))
