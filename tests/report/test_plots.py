import xml.etree.ElementTree as ET

import matplotlib
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from refusals import refused
from report.studies import AWKWARD, add_curves, add_hits, add_study

from kodkod import KodkodError
from kodkod.archive.scope import Scope
from kodkod.report import critical_difference, selectors
from kodkod.report.best import read_winners
from kodkod.report.palette import COLOURS, GREY, Palette
from kodkod.report.style import spread
from kodkod.report.subject import Subject
from kodkod.schema.records import Problem

F1, F2 = Problem("bbob", 1, 2), Problem("bbob", 2, 2)
SMALL = {"functions": 1, "dimensions": "2,5"}


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


@pytest.mark.parametrize("kind", ["coverage", "ecdf", "ert", "convergence", "cd", "targets", "box", "attainment"])
def test_names_stay_text(study, tmp_path, kind):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        study.plot(kind, tmp_path / "a.svg", **({} if kind == "cd" else SMALL))
    assert set(AWKWARD) <= {element.text for element in ET.parse(tmp_path / "a.svg").iter()}


@pytest.mark.parametrize(("name", "start"), [("a.pdf", b"%PDF"), ("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml")])
def test_the_command_saves_the_same_file_each_time(cli, study, tmp_path, name, start):
    saved = []
    for _ in range(2):
        cli("plot", study, "ecdf", "-o", tmp_path / name, "--dimensions", 2, "--algorithms", "$x^$,_hidden")
        saved.append((tmp_path / name).read_bytes())
    assert saved[0].startswith(start)
    assert saved[0] == saved[1]
    assert b"/Type3" not in saved[0]


def test_ert_is_drawn_on_the_callers_axes(study):
    ax = Figure().subplots()
    assert study.plot("ert", ax=ax, functions=2, target=0.5) is ax.figure
    stored = study._store.rows(
        "SELECT dimension, ert / dimension FROM ert_at(0.5) WHERE function = 2 AND algorithm = '=1+1' ORDER BY 1"
    )
    assert lines(ax)["=1+1"].get_xydata() == pytest.approx(np.array(stored))


def test_coverage_tells_not_run_from_failed_and_from_unknown(archive):
    add_hits(archive, "a", F1, [5], [5])
    add_hits(archive, "a", F2, [None], [5])
    add_hits(archive, "b", F1, [5], [5], target=1e-3)
    ax = archive.plot("coverage").axes[0]
    key = ax.get_legend()
    meaning = {
        tuple(np.round(255 * np.array(h.get_facecolor()))): t.get_text()
        for h, t in zip(key.legend_handles, key.texts, strict=True)
    }
    assert [[meaning[tuple(pixel)] for pixel in row] for row in ax.images[0].get_array().tolist()] == [
        ["reached 10⁻⁸", "not reached 10⁻⁸"],
        ["run, but no ERT at 10⁻⁸", "not run"],
    ]


def test_the_best_is_judged_at_the_hardest_target_reached(archive):
    for algorithm, (first, second) in {"a": ({9: 0}, {5: 1}), "b": ({9: 0}, {80: 0.1}), "c": ({10: 0}, None)}.items():
        add_curves(archive, algorithm, F1, [first])
        if second:
            add_curves(archive, algorithm, F2, [second])
    found = [(w.algorithms, w.target, w.rivals) for w in read_winners(Subject(archive._store, Scope()))]
    assert found == [(["a", "b"], 1e-8, 3), (["b"], 0.1, 2)]
    assert {"a +1", "b*", "0.1"} <= {text.get_text() for text in archive.plot("best").axes[0].texts}


def test_a_win_without_rivals_is_not_counted(archive, cli, tmp_path):
    add_curves(archive, "a", F1, [{9: 0}])
    add_curves(archive, "b", F1, [{20: 0}])
    add_curves(archive, "b", F2, [{5: 0}])
    assert "all have: a (1)." in cli("plot", archive, "best", "-o", tmp_path / "a.svg").stderr


def test_a_curve_goes_on_to_the_budget(archive):
    add_curves(archive, "a", F1, [{1: 9, 450: 2, 900: 1}])
    line = lines(archive.plot("convergence", budget=500).axes[0])["a"]
    assert line.get_xydata()[-1].tolist() == [500, 2]


def test_only_errors_and_ert_get_a_logarithmic_axis(archive):
    for dimension in (2, 3):
        add_curves(archive, "a", Problem("bbob", 1, dimension), [{1: 9, 30: 2}])
    axes = [archive.plot("ert", budget=30, measure=measure).axes[0] for measure in ("error", "anytime")]
    assert [ax.get_yscale() for ax in axes] == ["log", "linear"]


def test_many_algorithms_are_all_named_without_overlap(archive):
    names = [f"algorithm {n}" for n in range(30)]
    add_study(archive, names, functions=[1], dimensions=[2], runs=1)
    ax = archive.plot("ecdf").axes[0]
    assert sorted(text.get_text() for text in ax.texts) == sorted(names)
    assert np.diff(sorted(text.get_window_extent().y0 for text in ax.texts)).min() * 72 / ax.figure.dpi > 7
    assert [lines(ax)[name].get_color() for name in (names[0], names[-1])] == [COLOURS[0], GREY]


def test_an_algorithm_keeps_its_colour_among_fewer():
    whole = Palette(map(str, range(20)))
    part = whole.among(["19", "3"])
    assert (part.colour("3"), whole.colour("19"), part.colour("19")) == (whole.colour("3"), GREY, COLOURS[0])


def test_filters_do_not_change_colours(study):
    whole, part = (study.plot("ecdf", dimensions=2, **more).axes[0] for more in ({}, {"algorithms": AWKWARD[3:]}))
    assert all(lines(whole)[name].get_color() == lines(part)[name].get_color() for name in AWKWARD[3:])


def test_labels_spread_within_bounds():
    assert spread(np.array([0, 0, 0.5, 1, 1]), 0.1) == pytest.approx([0, 0.1, 0.5, 0.9, 1])


@pytest.mark.parametrize("kind", ["map", "graph", "dendrogram"])
def test_plots_of_a_suite_name_its_members(study, kind):
    members = {f"f{row['function']} i{row['instance']}" for row in study.result("<b>three").table.to_pylist()}
    assert {text.get_text() for text in study.plot(kind).axes[0].texts} == members


def test_the_graph_has_an_edge_for_each_similar_pair(study):
    vectors = np.array(study.result("<b>three")["suite_pool"]["vector"].to_pylist())
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    (edges,) = (c for c in study.plot("graph").axes[0].collections if isinstance(c, LineCollection))
    assert len(edges.get_segments()) == np.triu(unit @ unit.T > 0.5, 1).sum()


@pytest.mark.parametrize(("rejected", "bars"), [(True, [[1, 1.9], [1.9, 2.8]]), (False, [[1, 4]])])
def test_bars_join_what_the_tests_cannot_tell_apart(rejected, bars):
    ax = Figure().subplots()
    critical_difference.draw(ax, {"c": 2.8, "a": 1, "b": 1.9, "d": 4}, 1, rejected=rejected)
    assert [list(line.get_xdata()) for line in ax.lines if line.get_linewidth() == 3] == bars


def test_a_selector_is_drawn_with_its_interval_beside_the_baselines():
    ax, none = Figure().subplots(), [np.nan] * 2
    curves = {"oracle": [[0, 0, *none], [2, 1, *none]], "selector": [[0, 0, 0, 0], [2, 0.8, 0.7, 0.9]]}
    selectors.draw(ax, {name: np.array(rows) for name, rows in curves.items()})
    assert lines(ax)["selector"].get_xydata().tolist() == [[1, 0], [100, 0.8]]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {0, 0.7, 0.9}
    assert [t.get_text() for t in ax.get_legend().texts] == [
        "selector (80.0%)",
        "95% bootstrap interval",
        "oracle (100.0%)",
    ]


def test_a_stored_bootstrap_is_drawn(archive):
    add_study(archive, ["fast", "slow"], functions=range(1, 6), dimensions=[2])
    archive.sample("bbob", functions="1-5", dimensions=2, instances="1-2", size="30d", jobs=1)
    archive.features("core", jobs=1)
    stored = archive.bootstrap_selector(resamples=5, trees=3, jobs=1)["selector_curves"].to_pylist()
    ax = archive.plot("selector").axes[0]
    assert set(lines(ax)) == {"selector", "single best", "oracle", "random", "round robin"}
    assert list(lines(ax)["selector"].get_ydata()) == [r["success_rate"] for r in stored if r["method"] == "selector"]
    assert len(ax.collections) == 1


def test_a_validation_by_a_budget_shows_the_selectors_leads(archive):
    add_study(archive, ["fast", "slow"], functions=range(1, 6), dimensions=[2])
    stored = archive.validate_selector(budget=200, jobs=1)["selector_comparisons"].to_pylist()
    (ax,) = archive.plot("selector").axes
    drawn = dict(zip((text.get_text() for text in ax.texts), lines(ax)["lead"].get_xdata(), strict=True))
    assert drawn == {row["rival"]: row["lead"] for row in stored} and drawn["slow"] > 0
    assert ax.get_title("left") == "By the error after 200 evaluations"
    archive.compare(budget=200)
    with refused("ten problems or more, and .* has only others: comparison"):
        archive.plot("cd")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("pie", {}, "choose from coverage, ecdf"),
        ("ecdf", {"path": "a.jpg"}, "end in .pdf, .svg or .png"),
        ("ecdf", {"path": "nowhere/a.pdf"}, "there is no folder"),
        ("ecdf", {"functions": 99}, "no runs that match"),
        ("ecdf", {"result": "comparison"}, "--result cannot apply"),
        ("ecdf", {"ax": Figure().subplots()}, "has 3 panels, but ax holds 1"),
        ("ert", {"dimensions": 2}, "several dimensions"),
        ("cd", {"functions": 1}, "--functions cannot apply"),
        ("map", {"result": "comparison"}, "choose with --result: <b>three"),
        ("selector", {}, "`kodkod selector validate` makes one"),
    ],
)
def test_refusals(study, tmp_path, monkeypatch, kind, options, message):
    monkeypatch.chdir(tmp_path)
    with refused(message):
        study.plot(kind, **options)
    assert not list(tmp_path.iterdir())


def test_a_plot_that_the_data_cannot_support_is_refused_with_the_cause(archive):
    add_hits(archive, "a", F1, [5], [5])
    for kind, options in [("convergence", {}), ("ecdf", {"target": 1e-3})]:
        with pytest.raises(KodkodError, match="only their hits of the target 1e-8"):
            archive.plot(kind, **options)
    add_hits(archive, "a", Problem("cec2017", 1, 2), [5], [5])
    with refused("choose with --suite: bbob, cec2017"):
        archive.plot("ecdf")
