"""The report as its readers use it."""

import csv
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from matplotlib.image import imread
from report.studies import AWKWARD, add, add_curves, add_hits, add_study

import kodkod
from kodkod.report.palette import COLOURS
from kodkod.schema.records import Problem

NAMES = [*AWKWARD, "%{x} <a href='x'>&lt;&x;"]
SIGHT = """return [...document.querySelectorAll(arguments[0])].map((element) => {
    const { left, right, width } = element.getBoundingClientRect();
    return { left, right, width, hidden: element.scrollWidth - element.clientWidth };
})"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Few panels, which are slow to draw, and tables too wide for paper."""
    archive = kodkod.open(tmp_path_factory.mktemp("small") / "small.duckdb")
    add_study(archive, NAMES, functions=(1, 6), dimensions=(2, 5))
    add_hits(archive, "other", Problem("cec2017", 1, 10), [5], [5])
    return archive.report(archive.path.with_suffix(".html"), jobs=1)


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def test_errors_and_requests_would_be_seen(chromium, tmp_path):
    (tmp_path / "bad.html").write_text("<img src='gone.png'><script>undefinedFunction()</script>")
    chromium.open(tmp_path / "bad.html")
    messages, requests = chromium.traces()
    assert "undefinedFunction" in str(messages)
    assert (tmp_path / "gone.png").as_uri() in requests


def test_all_is_drawn_with_no_console_message_and_no_request(chromium, page):
    chromium.open(page, function="f1")
    assert chromium.texts(".absent, .plot:not(.js-plotly-plot), article:empty") == []
    assert set(AWKWARD) <= set(chromium.texts("#ranking svg text")) & set(chromium.texts("#ranking td"))
    assert len(chromium.texts("#result1 .plot")) == 3
    assert chromium.texts("#result2 .ytick text") == chromium.texts("#result2 article:nth-child(2) td:first-child")
    chromium.click("#ranking th button")
    assert chromium.texts("#ranking td:first-child")[-1] == "a'b"
    assert chromium.traces() == ([], [page.as_uri()])


def test_one_set_of_filters_moves_the_whole_page(browser, small):
    browser.open(small)
    assert browser.texts("#ranking .verdict")[0].startswith("In 5-D, on 2 problems, <script> is ahead")
    browser.click("[name=dimension] [value='2']")
    browser.click("#functions summary")
    browser.click("#functions [value='moderately conditioned']")
    browser.click("#algorithms summary")
    browser.click("#algorithms [value='=1+1']")
    browser.click("#algorithms [value=_hidden]")
    assert browser.texts("#ranking .verdict")[0].startswith("In 2-D, on f6 Attractive Sector, =1+1 is ahead")
    assert browser.texts("#convergence figcaption b, #scaling figcaption b") == ["f6 Attractive Sector"] * 2
    assert set(browser.texts("#performance [data-owner] span, #performance td[data-owner]")) == {"=1+1", "_hidden"}
    assert browser.texts("#errors th") == ["Function", "=1+1", "_hidden"]
    browser.click("[name=suite] [value=cec2017]")
    assert browser.texts("#coverage td") == ["other", "1 of 1"]


def test_back_undoes_a_filter_and_keeps_the_highlight(chromium, small):
    chromium.show(small)
    chromium.click("[name=dimension] [value='2']")
    chromium.click("#ecdf .legend li:nth-child(2)")
    chromium.click("nav [href='#errors']")
    chromium.send("/back")
    chromium.send("/back")
    chromium.send("/url", url="about:blank")
    chromium.send("/back")
    chromium.wait()
    assert chromium.texts("#performance h2") == ["bbob in 5-D, all functions"]
    assert set(chromium.texts(".on span, td.on")) == set(chromium.texts("[name=highlight] :checked")) == {"=1+1"}


def test_values_show_at_the_pointer_and_a_panel_enlarges(chromium, small):
    chromium.show(small, algorithm=NAMES[-1], function="f1")
    chromium.point("#convergence .point:nth-child(3)")
    name, spent, error = chromium.texts(".hovertext .line")
    assert name == NAMES[-1]
    assert re.fullmatch(r"evaluations: \d+ median best error: [\d.]+", f"{spent} {error}")
    chromium.click("#convergence [name=enlarge]")
    (plot,) = chromium.run(SIGHT, "dialog .main-svg:first-child")
    assert plot["width"] > 1200
    before = chromium.texts("dialog .xtick")
    chromium.click("dialog [data-title='Zoom in']")
    assert chromium.texts("dialog .xtick") != before
    chromium.click("dialog [name=close]")
    assert chromium.texts("dialog[open]") == []


def test_downloads_open(browser, small, tmp_path):
    browser.show(small)
    picture = browser.download("#convergence", "svg")
    texts = ["".join(text.itertext()) for text in ET.parse(picture).iter("{http://www.w3.org/2000/svg}text")]
    assert {*NAMES, "f1 Sphere", "evaluations", "Convergence (bbob in 5-D, all functions)"} <= set(texts)
    pixels = np.round(255 * imread(browser.download("#ecdf", "png"))[..., :3]).reshape(-1, 3)
    for colour in COLOURS[: len(NAMES)]:
        assert (pixels == list(bytes.fromhex(colour[1:]))).all(axis=1).sum() > 300  # more than its swatch
    with browser.download("#errors", "csv").open(encoding="utf-8", newline="") as lines:
        assert {row["algorithm"] for row in csv.DictReader(lines)} == set(NAMES) - {"=1+1"} | {"'=1+1"}
    tables = [browser.download(card, "tex").read_text("utf-8") for card in ("#ranking", "#errors", "#ert")]
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    subprocess.run([tool("pdflatex"), "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, capture_output=True)
    read = subprocess.check_output([tool("pdftotext"), tmp_path / "paper.pdf", "-"], text=True)
    assert all(words in read for words in ("<script>", "=1+1", "f6 Attractive Sector"))


def test_nothing_is_cut_off_on_a_phone(browser, small):
    browser.open(small, 390)
    assert browser.run("return [innerWidth, document.documentElement.scrollWidth <= innerWidth]") == [390, True]
    boxes = browser.run(SIGHT, ".plot, .scroll, .main-svg:first-child, #filters select, .downloads")
    assert all(box["left"] >= 0 and box["right"] <= 390 and not box["hidden"] for box in boxes)
    assert min(box["width"] for box in browser.run(SIGHT, ".main-svg:first-child")) > 300
    assert set(browser.texts("#errors th")) == {"Function", *NAMES}


def test_a_value_does_not_stick_after_a_touch(chromium, small):
    chromium.show(small, 390, algorithm="a'b", function="f1")
    chromium.point("#scaling .point", "touch", press=True)
    assert chromium.texts(".hovertext .line")[0] == "a'b"
    chromium.point("#scaling .caption", "touch", press=True)
    assert chromium.texts(".hovertext") == []


def test_every_column_survives_printing(browser, small, tmp_path):
    browser.show(small)
    figures = [text for text in browser.texts("td.figure") if text]
    (tmp_path / "page.pdf").write_bytes(browser.printed())
    inside = ["-x", "0", "-y", "0", "-W", "570", "-H", "842"]  # points, short of the paper's edge
    words = subprocess.check_output([tool("pdftotext"), "-raw", *inside, tmp_path / "page.pdf", "-"], text=True)
    read = "".join(words.replace("ﬀ", "ff").split())
    assert len(figures) > 200
    assert [text for text in figures if "".join(text.split()) not in read] == []
    assert read.count("besterror") == read.count("dimensionD") == 2


def test_an_algorithm_has_one_colour_among_many(chromium, archive):
    add_study(archive, [f"a{number}" for number in range(14)], functions=[1], dimensions=[2], runs=1)
    add_curves(archive, "a3", Problem("bbob", 2, 2), [{1: 0}])
    chromium.open(archive.report(archive.path.with_suffix(".html")))
    colours = """return [...document.querySelectorAll("#best td[data-owner]")].map((cell) => [
        cell.style.background.match(/\\d+/g).slice(0, 3).map(Number),
        document.querySelector(`#convergence [data-owner=${cell.dataset.owner}] path`).getAttribute("stroke")])"""
    assert chromium.texts("#convergence .legend span")[-1] == "4 others"
    assert [f"#{bytes(cell).hex()}" == line for cell, line in chromium.run(colours)] == [True, True]
    assert "bands" not in chromium.texts("#convergence .caption")[0]


def test_each_suite_shows_only_what_its_data_supports(chromium, archive, tmp_path):
    add_hits(archive, "a", Problem("hits", 1, 2), [5, None], [5, 9])
    add_curves(archive, "a", Problem("raw", "f", None), [{1: 3, 4: -2}], measure="value")
    add(archive, "a", [Problem("failed", 1, 2)], [0], resolution="final", status="failed")
    (tmp_path / "ert.csv").write_text("algorithm,function,dimension,target,ert\na,1,2,0.1,50\na,1,3,0.1,inf\n")
    archive.ingest(tmp_path / "ert.csv", suite="table")
    chromium.open(archive.report(tmp_path / "page.html"))
    for suite, cards in {
        "hits": "ranking ecdf best ert coverage",
        "raw": "ranking convergence best errors anytime coverage",
        "failed": "coverage",
        "table": "ranking scaling best ert coverage",
    }.items():
        chromium.click(f"[name=suite] [value={suite}]")
        shown = "return [...document.querySelectorAll('#performance article:not(:has(.absent))')].map((e) => e.id)"
        assert chromium.run(shown) == cards.split()
        assert all("It needs" in reason for reason in chromium.texts(".absent"))
    assert chromium.traces()[0] == []
