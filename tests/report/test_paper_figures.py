import numpy as np
import pytest
from matplotlib.figure import Figure
from refusals import refused
from report.studies import add, add_curves, add_hits, add_study
from scipy.spatial.distance import pdist

from kodkod.schema.records import Problem
from kodkod.schema.runs import Points

pytestmark = pytest.mark.usefixtures("kept_open")
F1 = Problem("bbob", 1, 2)


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def named(figure):
    box = figure.axes[0].get_legend()
    return dict(zip((text.get_text() for text in box.texts), box.legend_handles, strict=True))


def share(ax, name, budget):
    x, y = lines(ax)[name].get_data()
    return y[np.searchsorted(x, budget * 1.001) - 1]


def test_distributions_by_group_and_function_have_the_reference(archive):
    for function, (a, b) in {1: (20, 200), 2: (200, 20), 6: (None, 2000)}.items():
        add_hits(archive, "a", Problem("bbob", function, 2), [a], [a or 9000])
        add_hits(archive, "b", Problem("bbob", function, 2), [b], [b])
    groups = archive.plot("ecdf", by="group", against="best")
    assert [ax.get_title("left").split("\n")[0] for ax in groups.axes] == [
        "f1–f5 separable",
        "f6–f9 moderately conditioned",
        "all functions",
    ]
    assert [share(ax, "a", 10) for ax in groups.axes] == pytest.approx([1 / 2, 0, 1 / 3])
    assert [share(ax, ax.lines[0].get_label(), 10) for ax in groups.axes] == pytest.approx([1, 0, 2 / 3])
    assert "ERT of best of 2" in named(groups)
    assert [share(ax, "b", 100) for ax in archive.plot("ecdf", by="function").axes] == [1, 1, 0]


def test_run_length_targets_count_once_each(archive):
    add_curves(archive, "reference", F1, [{1: 10, 30: 1, 500: 0}])  # within 0.5 D to 50 D it misses 6.3, then 0.63
    add_curves(archive, "a", F1, [{2: 6, 200: 0.6}])
    (ax,) = archive.plot("ecdf", against="reference", algorithms="a", targets="run-length").axes
    assert [share(ax, "a", budget) for budget in (1, 99, 100)] == pytest.approx([0.5, 0.5, 1])


def test_scaling_tells_unsolved_from_not_run_and_counts_successes(archive):
    for dimension, hits in {2: [5, 5, 5], 3: [5, 5, None], 5: [None] * 3}.items():
        add_hits(archive, "a", Problem("bbob", 8, dimension), hits, [9] * 3)
    add_hits(archive, "b", Problem("bbob", 8, 10), [7], [7])
    (ax,) = archive.plot("ert").axes
    assert ax.get_title("left") == "f8 Rosenbrock" and [text.get_text() for text in ax.texts] == ["2"]
    ((x, y),) = lines(ax)["a: unsolved"].get_xydata()
    assert x == pytest.approx(5, rel=0.1) and "b: unsolved" not in lines(ax)
    assert (y, "∞") == (ax.get_yticks()[-1], ax.get_yticklabels()[-1].get_text())


def test_scaling_on_24_functions_fits_a_page_and_its_markers_at_infinity_lie_apart(archive):
    on = [Problem("bbob", function, dimension) for function in range(1, 25) for dimension in (2, 3, 40)]
    cells = [(name, place) for name in "abcdefg" for place in range(len(on))]
    names, places = zip(*cells, strict=True)
    points = Points(
        np.arange(len(cells)), np.full(len(cells), 9), error=np.array([name != "g" for name in names], float)
    )
    add(archive, list(names), on, list(places), resolution="improvements", points=points)
    figure = archive.plot("ert")
    assert figure.get_figheight() < 1.07 * figure.get_figwidth()  # a text of 469 by 550 points, less a caption
    unsolved = [lines(figure.axes[0])[f"{name}: unsolved"] for name in "abcdef"]
    points = np.concatenate([line.get_transform().transform(line.get_xydata()) for line in unsolved]) * 72 / figure.dpi
    assert len(points) == 18 and pdist(points).min() > max(line.get_markersize() for line in unsolved)


def test_ert_against_target_is_the_stored_ert(study):
    (ax,) = study.plot("targets", functions=1, dimensions=5).axes
    query = "SELECT target, ert / 5 FROM ert WHERE algorithm = '=1+1' AND problem = 'bbob/1/5' AND isfinite(ert)"
    assert lines(ax)["=1+1"].get_xydata() == pytest.approx(np.array(study._store.rows(f"{query} ORDER BY 1 DESC")))
    assert ax.xaxis_inverted()


def test_boxes_show_quartiles_and_runs_that_never_hit(archive):
    add_curves(archive, "a", F1, [{error: error} for error in (1, 2, 3, 4, 9)])
    (ax,) = archive.plot("box").axes
    assert list(ax.lines[0].get_ydata()[[0, 1, 3, 4]]) == [1, 2, 4, 9] and set(lines(ax)["a"].get_ydata()) == {3}
    (ax,) = archive.plot("box", target=4).axes
    assert ax.lines[0].get_ydata()[-1] == ax.get_yticks()[-1] and ax.get_yticklabels()[-1].get_text() == "∞"


def test_attainment_and_its_difference(archive):
    add_curves(archive, "a", F1, [{1: 100, 10: 1}, {1: 100, 50: 1}], evaluations=99)
    add_curves(archive, "b", F1, [{1: 10}], evaluations=99)

    def shades(**options):
        meshes = {
            ax.get_title("left").split("\n")[0]: ax.collections[0] for ax in archive.plot("attainment", **options).axes
        }
        return {name: mesh.get_array().filled(0)[[10, 140]][:, [4, 19, 59]].tolist() for name, mesh in meshes.items()}

    assert shades() == {"a": [[0, 0.5, 1], [0, 0.5, 1]], "b": [[0, 0, 0], [1, 1, 1]]}
    assert shades(against="b") == {"a over b": [[0, 0.5, 1], [0, 0, 0]], "b over a": [[0, 0, 0], [1, 0.5, 0]]}


@pytest.mark.parametrize("kind", ["convergence", "ecdf", "ert", "targets"])
def test_every_named_algorithm_has_its_own_look_in_grey(archive, kind):
    names = [f"a{n}" for n in range(14)]
    add_study(archive, names[::-1], functions=[1], runs=1)
    options = {"ert": {"target": 999}, "ecdf": {"by": "function"}}.get(kind, {})
    figure = archive.plot(kind, algorithms=names, **options)
    key, drawn = named(figure), lines(figure.axes[0])
    looks = {name: (line.get_marker(), line.get_linestyle()) for name, line in key.items()}
    assert list(key) == names and len(set(looks.values())) == len(names)
    assert {name: (drawn[name].get_marker(), drawn[name].get_linestyle()) for name in names} == looks


@pytest.mark.parametrize("xscale", ["log", "linear"])
@pytest.mark.parametrize("yscale", ["log", "linear"])
def test_convergence_has_a_choice_of_axes(study, xscale, yscale):
    ax = Figure().subplots()
    study.plot("convergence", ax=ax, functions=1, dimensions=2, xscale=xscale, yscale=yscale)
    assert (ax.get_xscale(), ax.get_yscale()) == (xscale, yscale)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("convergence", {"yscale": "log"}, "cannot show values of 0 or less"),
        ("convergence", {"xscale": "sqrt"}, "log or linear"),
        ("convergence", {"by": "group"}, "--by cannot apply"),
        ("attainment", {"by": "group"}, "no function groups of mine"),
        ("attainment", {"against": "a"}, "another algorithm"),
        ("targets", {}, "raw values with no known optimum"),
        ("targets", {"budget": 5}, "choose them with --targets"),
        ("ecdf", {"targets": "run-length"}, "need a reference"),
    ],
)
def test_refusals(archive, kind, options, message):
    add_curves(archive, "a", Problem("mine", "f", 2), [{1: 3, 4: -2}], measure="value")
    with refused(message):
        archive.plot(kind, **options)
