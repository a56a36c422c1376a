"""What the page's script works out under the reader's filters is what kodkod's commands give under the same."""

import csv
import re

import numpy as np
import pytest
from report.studies import add
from suites.helpers import add_runs

import kodkod
from kodkod.analyses.performance.ecdf import read_ecdf
from kodkod.archive.scope import Scope
from kodkod.report.best import read_winners
from kodkod.report.subject import Subject
from kodkod.schema.records import Problem
from kodkod.schema.runs import Points
from kodkod.schema.targets import STANDARD_TARGETS

CHOSEN = ["a", "b", "d", "e"]


@pytest.fixture(scope="module")
def noisy(tmp_path_factory, chromium):
    """Five algorithms that overlap, tie and fail, on 52 problems. The third lacks one."""
    archive, rng = kodkod.open(tmp_path_factory.mktemp("noisy") / "a.duckdb"), np.random.default_rng(0)
    problems, spent = [Problem("mine", f, d) for f in range(1, 14) for d in (2, 3, 5, 10)], 2 ** np.arange(11)
    for place, name in enumerate("abcde"):
        own = problems[name == "c" :]
        problem = np.repeat(np.arange(len(own)), 9)
        speed = rng.lognormal(3 - place / 3, 0.5, len(own))[problem] * rng.lognormal(0, 0.3, len(problem))
        errors = 10 ** np.maximum(3 - np.outer(speed, (spent / 1024) ** 0.5), -9)
        points = Points(np.repeat(np.arange(len(problem)), 11), np.tile(spent, len(problem)), None, errors.ravel())
        add(archive, name, own, problem, resolution="improvements", points=points, budget=1024)
    chromium.open(archive.report(archive.path.with_suffix(".html")), function="f1")
    chromium.run("window.drawPanel = () => {}")  # which takes most of the time, and only numbers matter here
    return archive


def shown(chromium, archive, functions, dimension, **more):
    """Opens the page with some filters, and returns them as options."""
    families = [f"f{function}" for function in functions]
    chromium.show(archive.path.with_suffix(".html"), algorithm=CHOSEN, function=families, dimension=dimension, **more)
    return {"algorithms": CHOSEN, "functions": list(functions), "dimensions": None if dimension == "all" else dimension}


def downloaded(chromium, card):
    with chromium.download(card, "csv").open(newline="") as lines:
        return list(csv.DictReader(lines))


def numbers(rows, column):
    return np.array([np.nan if row[column] in (None, "") else float(row[column]) for row in rows])


@pytest.mark.parametrize(
    ("functions", "dimension", "measure", "options"),
    [
        (range(1, 14), 5, "", {"ranking": "ert"}),
        (range(1, 14), "all", "anytime performance within the budget", {"ranking": "mean", "measure": "anytime"}),
        (range(3, 6), 2, "", {"ranking": "ert"}),
    ],
    ids=["exact tests", "asymptotic tests", "over runs"],
)
def test_the_ranking_is_that_of_compare(chromium, noisy, functions, dimension, measure, options):
    filters = shown(chromium, noisy, functions, dimension, measure=measure)
    ours, theirs = (
        downloaded(chromium, "#ranking"),
        noisy.compare(per="problem", **options, **filters).table.to_pylist(),
    )
    assert [(row["algorithm"], row["sign"] or None) for row in ours] == [(r["algorithm"], r["sign"]) for r in theirs]
    for column in ("mean_rank", "p", "p_adjusted"):
        assert numbers(ours, column) == pytest.approx(numbers(theirs, column), rel=1e-6, nan_ok=True)
    # The resamples differ, and mean ranks move in steps.
    for column, noise in (("low", 0.6 / len(functions)), ("high", 0.6 / len(functions)), ("first", 0.04)):
        assert numbers(ours, column) == pytest.approx(numbers(theirs, column), abs=2 * noise)
    pairs = downloaded(chromium, "#pairs")
    assert len(pairs) == 6
    assert numbers(pairs[:3], "p_adjusted").tolist() == numbers(ours[1:], "p_adjusted").tolist()


def cells_of(markdown):
    """The figures of a table, row by row."""
    rows = [line.strip("| ").split(" | ") for line in markdown.replace("*", "").splitlines() if line.startswith("|")]
    return [cell.strip() for row in rows[2:] for cell in row[1:] if cell.strip()]


def test_tables_and_curves_are_those_of_the_commands(chromium, noisy):
    filters = shown(chromium, noisy, range(2, 9), 3, against="b")
    order = chromium.texts("#anytime th")[1:]
    for card, options in (("errors", {"against": "b"}), ("anytime", {})):
        table = noisy.table(card, **options, **filters | {"algorithms": order})
        ours = [text for text in chromium.texts(f"#{card} td.figure") if text]
        assert ours == cells_of(noisy.typeset(table, "markdown"))
        assert {"+", "−"} <= {text[-1] for text in ours} or card == "anytime"

    # Its stars are among all algorithms, and its spreads are simulated.
    def bare(cells):
        return [re.sub(r" \(.*\)| ★\d?", "", cell) for cell in cells if cell]

    table = noisy.table("ert", **filters | {"algorithms": order})
    assert bare(chromium.texts("#ert td.figure")) == bare(cells_of(noisy.typeset(table, "markdown")))

    scope = Scope.of(noisy._store, **filters)
    ecdf, ours = read_ecdf(noisy, scope.runs, STANDARD_TARGETS, 3), downloaded(chromium, "#ecdf")
    for name, shares in zip(ecdf.algorithms, ecdf.shares, strict=True):
        own = numbers([row for row in ours if row["algorithm"] == name], "share")
        assert own == pytest.approx(shares[: len(own)], abs=0.01)
        assert own[-1] == pytest.approx(shares[-1], abs=0.01)


def test_the_winners_are_those_of_the_plot(chromium, noisy):
    chromium.show(noisy.path.with_suffix(".html"), algorithm=["d", "e"], function=["f1", "f2", "f3"])
    winners = read_winners(Subject(noisy._store, Scope.of(noisy._store, "d,e", functions="1-3")))
    theirs = [(winner.problem.key, name, winner.target) for winner in winners for name in winner.algorithms]
    ours = [(r["problem"], r["algorithm"], float(r["easier_target"] or 1e-8)) for r in downloaded(chromium, "#best")]
    assert ours == theirs
    assert len({target for _, _, target in ours}) > 1


def test_a_problem_that_one_lacks_is_left_out_until_that_one_is(chromium, noisy):
    chromium.show(noisy.path.with_suffix(".html"), dimension=2, function=["f1", "f2", "f3"])
    assert "on 2 problems" in chromium.texts("#ranking .verdict")[0]
    assert all(
        "not every algorithm has a figure there: f1." in note for note in chromium.texts("#ranking .note, #ecdf .note")
    )
    shown(chromium, noisy, range(1, 4), 2)
    assert "on 3 problems" in chromium.texts("#ranking .verdict")[0]


def test_rounded_raw_values_tie_and_are_written_as_by_the_command(chromium, archive):
    for name, value in {"a": 90.4321, "b": 90.43214567, "c": 90.1}.items():
        add_runs(archive, name, [Problem("user", 1, 2, direction="max")], [value] * 8 + [89], column="best_value")
    chromium.open(archive.report(archive.path.with_suffix(".html")), against="a")
    ours = [text for text in chromium.texts("#errors td.figure") if text]
    assert ours[:6] == ["90.27 ± 0.48", "90.27 ± 0.48 =", "89.98 ± 0.37 −", "1.50", "1.50", "3.00"]
    assert ours == cells_of(archive.typeset(archive.table("errors", against="a"), "markdown"))
    assert "Higher is better on f1." in chromium.texts("#errors")[0]
