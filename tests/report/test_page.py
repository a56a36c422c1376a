import html
import json
import re
import shutil
import subprocess
import sys

import duckdb
import pytest
from core.logs import store_runs
from report.studies import add_curves, add_features, add_hits, add_study

from kodkod import KodkodError
from kodkod.report.page import suites
from kodkod.report.palette import COLOURS
from kodkod.schema.records import Problem

F1 = Problem("bbob", 1, 2)


def written(archive, **options):
    return archive.report(archive.path.with_suffix(".html"), jobs=1, **options).read_text("utf-8")


def data(text):
    return json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', text, re.S)[1])


def verdicts(text):
    return list(map(html.unescape, re.findall(r'</p>\s*<p class="verdict">(.*?)</p>', text)))


def test_it_has_each_results_provenance(study, page):
    text = page.read_text("utf-8")
    for identifier, fingerprint in study._store.rows("SELECT analysis_id, input_fingerprint FROM analyses"):
        assert identifier in text
        assert fingerprint in text
    assert 'class="stale"' not in text


def test_it_names_no_local_path_and_no_address_and_keeps_the_librarys_notice(page):
    text = page.read_text("utf-8")
    assert page.parent.name not in text
    assert re.findall(r"(?:https?|file):[^\"]*", text) == ["http://www.w3.org/2000/svg"]  # the name of a namespace
    assert re.search(r"plotly.js .* Copyright .* MIT license", text)


def test_a_stored_result_says_what_it_covers_and_what_it_found(archive, tmp_path):
    add_study(archive, ["fast", "slow"], functions=range(1, 13), dimensions=[2])
    add_features(archive, tmp_path)
    archive.suite("clusters", size=15, name="few")
    archive.compare(selection="few", ranking="mean", budget=100)
    for model, size in (("schedule", None), ("regression", "5d")):
        archive.validate_selector(model, target=1e-3, size=size, folds=2, trees=2, jobs=1, name=f"by-{model}")
    text = written(archive)
    assert re.findall("<h2>(.+)</h2>\n", text) == [
        "A suite of 15 out of 36 instances",
        "Which algorithms differ on the 15 instances of the suite “few”",
        "The schedule selector on problems that it has not seen",
        "The regression selector on problems that it has not seen",
    ]
    names = ("few", "comparison", "by-schedule", "by-regression")
    assert verdicts(text) == [archive.result(name).analysis.notes[-1] for name in names]
    assert "12 problems of bbob in dimension 2. The measure is the ERT to the target 10⁻³." in text
    assert "<dfn>Oracle.</dfn>" in text
    cards = data(text)["cards"]
    assert len({group["color"] for group in cards["result1"][0]["groups"]}) == 15
    ranks, table = cards["result2"][:2]
    assert (ranks["label"], ranks["full"]) == ("the 15 instances of the suite “few”", "all 36 instances")
    assert [cell["text"] for cell in table["sheet"]["blocks"][0][0][:4]] == ["fast", "1", "1", "0"]
    curves = cards["result4"][0]["panels"][0]["curves"]
    assert curves[0]["name"] == "regression selector"
    assert not {curve["look"]["color"] for curve in curves} & set(COLOURS)


def test_a_table_of_a_later_release_is_shown(archive):
    add_hits(archive, "a", F1, [5], [5])
    identifier = archive.summarize().analysis.analysis_id
    with duckdb.connect(archive.path) as connection:
        connection.execute(f"""
            CREATE TABLE result_novel AS SELECT '{identifier}' AS analysis_id, 0 AS row_index, 7.0::DOUBLE AS wins;
            COMMENT ON TABLE result_novel IS 'Something new'; COMMENT ON COLUMN result_novel.wins IS 'Times ahead';
            UPDATE analyses SET tables = '["summary", "novel"]', kind = 'later'""")
    card = data(written(archive))["cards"]["result1"][1]
    assert (card["title"], card["terms"]) == ("Something new", [["Wins", "Times ahead"]])
    assert card["sheet"]["blocks"][0][0][0]["text"] == "7"


def test_without_one_budget_runs_are_judged_at_that_which_suits_the_most(archive):
    add_curves(archive, "short", F1, [{1: 9, 130: 1}])
    add_curves(archive, "long", F1, [{1: 9, 5000: 1}])
    for budget, name in ((100, "a"), (100, "b"), (400, "a")):
        add_curves(archive, name, Problem("stated", 1, 3), [{budget: 1}], "final", budget=budget)
    titles = {
        own["name"]: [measure["title"] for measure in own["measures"]] for own in data(written(archive))["suites"]
    }
    assert titles["bbob"][0] == "final error"
    assert "anytime performance within 60 × D evaluations" in titles["bbob"]
    assert titles["stated"][0] == "error after 100 evaluations"


def test_it_needs_no_matplotlib(study, tmp_path):
    code = "import sys, kodkod; kodkod.open(sys.argv[1]).report(sys.argv[2]); sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, study.path, tmp_path / "a.html"]).returncode == 0


def test_an_archive_without_runs(archive, tmp_path):
    add_features(archive, tmp_path, functions=2)
    text = written(archive)
    assert "holds no runs" in text
    assert "Landscape features" in text
    assert data(text)["suites"] == []


def test_a_stale_result_is_marked(archive):
    add_hits(archive, "a", F1, [5], [5])
    archive.summarize()
    add_hits(archive, "a", F1, [7], [7])
    assert "Its inputs have changed" in written(archive)


def test_limits_are_stated_where_they_cut(archive, monkeypatch):
    for name in ("MOST_ALGORITHMS", "MOST_SUITES"):
        monkeypatch.setattr(suites, name, 1)
    for algorithm, problem in [("a", F1), ("a", Problem("bbob", 1, 3)), ("b", F1), ("a", Problem("other", 1, 2))]:
        add_hits(archive, algorithm, problem, [5], [5])
    text = written(archive)
    for remark in ("Only the 1 strongest", "choose them with --suite: other"):
        assert remark in text


def test_the_command(cli, archive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_hits(archive, "a", F1, [5, None], [5, 9])
    cli("report", archive, "--title", "A & B")
    cli("report", archive, "--title", "A & B", "-o", "again.html")
    assert "<h1>A &amp; B</h1>" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "report.html").read_bytes() == (tmp_path / "again.html").read_bytes()
    assert "no runs or ERT that match" in cli("report", archive, "--dimensions", 7, status=1).output


def test_the_archive_is_never_overwritten(cli, archive, tmp_path):
    add_hits(archive, "a", F1, [5], [5])
    before, link = archive.path.read_bytes(), tmp_path / "link.svg"
    link.symlink_to(archive.path)
    cli("report", archive, "-o", archive, status=2)
    with pytest.raises(KodkodError, match="overwrite the archive"):
        archive.report(link)
    with pytest.raises(KodkodError, match="overwrite the archive"):
        archive.plot("ecdf", link)
    assert archive.path.read_bytes() == before


def test_a_filtered_report_says_nothing_of_the_rest(archive, tmp_path):
    for name in ("shown", "unpublished"):
        store_runs(archive, algorithm=name)
        archive.summarize(algorithms=name, name=f"of-{name}")
    archive.summarize()
    page = archive.report(tmp_path / "part.html", algorithms="shown").read_text()
    assert "of-shown" in page
    assert "unpublished" not in page


def test_damaged_results_give_messages(study, archive, tmp_path):
    shutil.copy(study.path, archive.path)
    with duckdb.connect(archive.path) as connection:
        connection.execute(
            "UPDATE result_comparison_ranks SET mean_rank = NULL; UPDATE result_suite_pool SET vector = []"
        )
    for kind in ("cd", "map"):
        with pytest.raises(KodkodError):
            archive.plot(kind)
    assert "It cannot be shown" in archive.report(tmp_path / "damaged.html").read_text()
