"""The Python interface is typed, explained and cheap, and takes the user's own objects."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from core.logs import store_runs

import kodkod
from kodkod.analyses.suites.choice import Choice, Suite
from kodkod.cli.demo import LOGS

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # as a script's classes are sent to workers
ROOT = Path(__file__).resolve().parents[2]
METHODS = [name for name in dir(kodkod.Archive) if not name.startswith("_")]


def test_help_explains_each_parameter():
    callables = [getattr(kodkod.Archive, name) for name in METHODS]
    for target in [
        *callables,
        kodkod.open,
        kodkod.Function,
        kodkod.Recorder,
        kodkod.compute_features,
        kodkod.FeatureSet,
    ]:
        for name, parameter in inspect.signature(target).parameters.items():
            if name != "self":
                assert parameter.kind != parameter.VAR_KEYWORD and parameter.annotation != parameter.empty
                assert re.search(rf"(?m)^    {name}: \w*.+", inspect.getdoc(target)), (target, name)
    assert not {"hold", "write", "rows", "values", "arrow"} & set(METHODS)


def test_a_misspelt_name_is_a_type_error(tmp_path):
    (tmp_path / "kodkod").symlink_to(ROOT)
    (tmp_path / "use.py").write_text("""import kodkod
archive = kodkod.open("a.duckdb")
archive.validate_selector(trees=3).analysis.label.upper()
archive.summarize(dimension=2)
archive.ingest("logs", sute="bbob")
kodkod.Function(sum, bound=(0, 1))
with archive.record("a", "bbob", function=1, dimension=2) as f: f.best
kodkod.Funtcion
""")
    # Other packages' types take minutes to read, and have no part in this.
    words = [sys.executable, "-m", "mypy", "--no-site-packages", "--follow-imports=silent", "--ignore-missing-imports"]
    found = subprocess.run([*words, "use.py"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert set(re.findall(r"use.py:(\d+): error", found)) == set("45678"), found


def test_opening_an_archive_imports_no_heavy_library():
    script = "import sys, kodkod; print(*sys.modules); kodkod.open('a.duckdb'); print(*sys.modules)"
    imported, opened = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    ).stdout.splitlines()
    assert not {"numpy", "pyarrow", "sqlalchemy", "numba", "click"} & set(opened.split())
    assert "duckdb" not in imported.split()


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("Use --append to add, or --replace", "Use append=True to add, or replace=True"),
        ("choose with --set: a--b, c", "choose with `feature_set`: a--b, c"),
        ("as in --size 100d, or --jobs 1.", 'as in size="100d", or jobs=1.'),
        ("try --per problem or other --algorithms", 'try per="problem" or other `algorithms`'),
        (
            "run `kodkod selector train` or `kodkod run --selection`",
            "run `archive.train_selector()` or `archive.run(selection=...)`",
        ),
    ],
)
def test_messages_name_pythons_arguments(message, in_python):
    error = kodkod.KodkodError(message)
    assert (error.message, str(error)) == (message, in_python)


def test_a_refusal_is_worded_for_whoever_called(archive, cli, tmp_path):
    (tmp_path / "runs.csv").write_text("algorithm,function,dimension,run,evaluations,error\nT,1,2,1,10,0.5\n")
    with pytest.raises(kodkod.IngestError, match="give `suite`") as caught:
        archive.ingest(tmp_path / "runs.csv")
    assert caught.value.refusals == [str(caught.value)]
    assert "give --suite" in cli("ingest", archive, tmp_path / "runs.csv", status=1).stderr


def test_a_result_shows_itself_and_converts(archive):
    store_runs(archive, algorithm="<b>")
    for result in (archive.summarize(), archive.result("summary")):
        assert "<th>mean_log_ert</th>" in result._repr_html_() and "<td>&lt;b&gt;</td>" in result._repr_html_()
        assert result.to_pandas()["solved"].tolist() == result.to_polars()["solved"].to_list() == [1]


class Spread:
    names = ("mine.spread", "mine.slope")

    def fill(self, sample, sheet):
        sheet["mine.spread"] = np.ptp(sample.y, axis=1)
        sheet["mine.slope"] = sample.y @ sample.design.columns[0]


class Widest:
    name = "widest"

    def choose(self, space, *, size=3):
        return Choice([Suite(np.argsort(-space.vectors[:, -1])[:size])])


class Favourite:
    name, uses_features = "favourite", False

    def fit(self, cases, settings, seed):
        return {"wins": np.bincount(cases.loss.argmin(axis=1), minlength=cases.loss.shape[1])}

    def scores(self, arrays, features, dimension):
        return np.tile(arrays["wins"], (len(dimension), 1))


def test_own_objects_extend_it_and_an_archive_keeps_only_their_names(archive):
    archive.ingest(LOGS)
    archive.sample("bbob", functions="1-6", dimensions=2, instances=1, size=20)
    archive.features(kodkod.FeatureSet("Mine", [Spread(), "pca"]), jobs=2)
    spreads = "SELECT bool_and(value = list_max(y) - list_min(y)) FROM features JOIN samples USING (sample_id)"
    assert archive.query(f"{spreads} WHERE feature = 'mine.spread'")[0].to_pylist() == [True]
    assert len(archive.suite(Widest(), size=2, feature_set="MINE").table) == 2

    options = {"target": 10, "functions": "1-6", "dimensions": 2}
    assert archive.validate_selector(Favourite(), jobs=2, **options).table["success_rate"][0].as_py() > 0.5
    archive.train_selector(Favourite(), **options)
    with pytest.raises(kodkod.KodkodError, match="pass its object"):
        archive.recommend(dimensions=2)
    best = archive.result("validation")["selector_best"]["algorithm"].to_pylist()
    answer = archive.recommend(dimensions=2, using=[Favourite()]).table["algorithm"][0].as_py()
    assert best.count(answer) == max(map(best.count, best))
    assert archive.replay()["same"].to_pylist() == [False] * 4
    assert archive.replay(using=[Favourite(), Widest()])["same"].to_pylist() == [True] * 4
