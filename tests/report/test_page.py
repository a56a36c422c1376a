import html
import re
import shutil

import duckdb
import pytest
from core.logs import store_runs
from report.studies import add, add_curves, add_features, add_hits

from kodkod import KodkodError
from kodkod.report import sections
from kodkod.schema.records import Problem

F1 = Problem("bbob", 1, 2)


def written(archive, **options):
    return archive.report(archive.path.with_suffix(".html"), jobs=1, **options).read_text("utf-8")


def figures(text):
    return {html.unescape(label).split(",")[0] for label in re.findall(r'<figure aria-label="([^"]*)"', text)}


def test_it_has_every_figure_and_each_results_provenance(study, page):
    text = page.read_text("utf-8")
    assert figures(text) == {
        *("Coverage", "Runtime distributions", "ERT against dimension", "Convergence", "Best algorithm"),
        *("Instance space", "Similarity graph", "Dendrogram", "Critical differences"),
    }
    for identifier, fingerprint in study._store.rows("SELECT analysis_id, input_fingerprint FROM analyses"):
        assert identifier in text
        assert fingerprint in text
    assert 'class="stale"' not in text


def test_it_names_no_local_path_and_no_address(page):
    text = page.read_text("utf-8")
    assert page.parent.name not in text
    assert not re.search(r"https?:|file:", text)


def test_its_ids_are_unique_and_every_reference_resolves(page):
    tags = "".join(re.findall(r"<[^>]*>", page.read_text("utf-8")))
    ids = re.findall(r' id="([^"]*)"', tags)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]*)', tags)) <= set(ids)


def test_each_suite_shows_only_what_its_data_supports(archive, tmp_path):
    add_hits(archive, "a", Problem("hits", 1, 2), [5, None], [5, 9])
    add_curves(archive, "a", Problem("raw", "f", None), [{1: 3, 4: -2}], measure="value")
    add(archive, "a", [Problem("failed", 1, 2)], [0], resolution="final", status="failed")
    (tmp_path / "ert.csv").write_text("algorithm,function,dimension,target,ert\na,1,2,0.1,50\na,1,3,0.1,inf\n")
    archive.ingest(tmp_path / "ert.csv", suite="table")
    parts = re.findall(r'<section id="suite\d+">\s*<h2>(\w+)(.*?)</section>', written(archive), re.S)
    assert {suite: figures(text) for suite, text in parts} == {
        "hits": {"Runtime distributions", "Best algorithm"},
        "raw": {"Convergence"},
        "failed": set(),
        "table": {"ERT against dimension", "Best algorithm"},
    }
    assert all("is not shown: it needs" in text for _, text in parts)


def test_an_archive_without_runs(archive, tmp_path):
    add_features(archive, tmp_path, functions=2)
    text = written(archive)
    assert "holds no runs" in text
    assert "Landscape features" in text
    assert not figures(text)


def test_a_stale_result_is_marked(archive):
    add_hits(archive, "a", F1, [5], [5])
    archive.summarize()
    add_hits(archive, "a", F1, [7], [7])
    assert "Its inputs have changed" in written(archive)


def test_limits_are_stated_where_they_cut(archive, monkeypatch):
    for name in ("MOST_ALGORITHMS", "MOST_SUITES", "MOST_VIEWS"):
        monkeypatch.setattr(sections, name, 1)
    for algorithm, problem in [("a", F1), ("a", Problem("bbob", 1, 3)), ("b", F1), ("a", Problem("other", 1, 2))]:
        add_hits(archive, algorithm, problem, [5], [5])
    text = written(archive)
    for remark in ("Only 1 algorithms are shown", "choose them with --suite: other", "Further views are left out"):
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
