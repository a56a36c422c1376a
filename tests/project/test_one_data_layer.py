"""Every command takes every measure and every filter, and they mean the same in each."""

import csv
import inspect
import shutil

import numpy as np
import pytest
from refusals import refused

import kodkod
from kodkod.cli import main
from kodkod.cli.demo import LOGS


class LastStep(kodkod.Measure):
    name = "last-step"

    def losses(self, runs):
        return f"SELECT run_id, max(t.evaluations) AS loss FROM {runs} JOIN trajectories t USING (run_id) GROUP BY ALL"


MEASURES = {
    "ert": {"measure": "ert", "target": 1e-2},
    "error": {"budget": "200d"},
    "anytime": {"measure": "anytime", "budget": "200d"},
    "own": {"measure": LastStep()},
}
FILTERS = {
    "algorithms": "CMA-ES,DE,Powell",
    "suite": "BBOB",
    "functions": "1-6,8",
    "dimensions": "2,3",
    "instances": "1-4",
}
FEW = {"folds": 2, "trees": 3, "jobs": 1}
ANALYSES = {
    "summarize": {},
    "compare": {"per": "problem", "ranking": "mean"},
    "portfolio": {},
    "validate_selector": FEW,
    "validate_selector/regression": FEW | {"model": "regression"},
    "bootstrap_selector": FEW | {"resamples": 3},
    "train_selector": {},
    "suite": {"size": 10},
}
OTHERS = ("table", "report", "plot", "export_aslib")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    archive = kodkod.open(tmp_path_factory.mktemp("layer") / "a.duckdb")
    archive.ingest(LOGS)
    archive.sample("bbob", functions="1-12", dimensions="2,3", size="20d")
    archive.features("core-unit")
    archive.suite(size=40, name="forty")
    return archive.path


@pytest.fixture
def study(file, tmp_path):
    return kodkod.open(shutil.copy(file, tmp_path))


def analyse(archive, command, **options):
    return getattr(archive, command.partition("/")[0])(**ANALYSES[command], **options, name=command)


def test_all_have_the_same_options():
    options = {"measure", "target", "budget", "selection", *FILTERS}
    for name in {command.partition("/")[0] for command in (*ANALYSES, *OTHERS)}:
        assert options <= set(inspect.signature(getattr(kodkod.Archive, name)).parameters), name
    selector = main.cli.get_command(None, "selector").commands
    names = ("summarize", "table", "compare", "portfolio", "suite", "report", "plot", "export")
    for command in [
        *(main.cli.get_command(None, n) for n in names),
        *map(selector.get, ("validate", "bootstrap", "train")),
    ]:
        assert options <= {parameter.name for parameter in command.params}, command.name


@pytest.mark.parametrize("measure", MEASURES)
def test_all_read_the_same_data(study, tmp_path, measure):
    """Each gives, under the filters, what it gives on an archive that holds nothing else."""
    options = MEASURES[measure]
    study.export(tmp_path / "part.duckdb", **FILTERS)
    part = kodkod.open(tmp_path / "part.duckdb")
    for command in ANALYSES:
        filtered, alone = analyse(study, command, **options, **FILTERS), analyse(part, command, **options)
        assert filtered.table.num_rows and filtered.table == alone.table, command
        assert filtered.analysis.parameters["measure"] == getattr(options.get("measure"), "name", measure)
    assert "rank_error" in study.result("suite")["suite_quality"]["measure"].to_pylist()
    assert len(study.recommend(dimensions=4).table) > 0
    assert set(study.replay(*ANALYSES, using=[LastStep()])["same"].to_pylist()) == {True}
    for archive, filters in ((study, FILTERS), (part, {})):
        archive.export_aslib(tmp_path / archive.path.stem, **options, **filters)
        for kind in ("best", "ert"):
            archive.plot(kind, tmp_path / archive.path.stem / f"{kind}.png", **options, **filters)
    runs = (tmp_path / "a/algorithm_runs.arff").read_text().replace("RUNS_a", "RUNS_part")
    assert runs == (tmp_path / "part/algorithm_runs.arff").read_text()
    page = study.report(tmp_path / "page.html", **options, **FILTERS | {"functions": 8}, jobs=1).read_text()
    assert ('"title":"ERT to the target' in page) == (measure == "ert") and "Nelder-Mead" not in page


def test_tables_read_the_same_data(study, tmp_path):
    study.export(tmp_path / "part.duckdb", **FILTERS)
    part = kodkod.open(tmp_path / "part.duckdb")
    for kind, options in [
        ("errors", {"against": "DE", "measure": LastStep()}),
        ("ert", {"against": "DE", "targets": "run-length"}),
        ("anytime", {"budget": "200d"}),
        ("score", {"budget": "200d", "rules": "cec2024"}),
    ]:
        filtered = study.table(kind, **options, **FILTERS).table
        assert filtered.num_rows and filtered == part.table(kind, **options).table, kind
    assert set(part.replay(using=[LastStep()])["same"].to_pylist()) == {True}


@pytest.mark.parametrize("command", ANALYSES)
def test_none_ignores_a_filter(study, command):
    for nothing in ({"instances": 999}, {"functions": 99}, {"dimensions": 99}, {"suite": "cec2017"}):
        with pytest.raises(kodkod.KodkodError):
            analyse(study, command, **nothing)
    members = study.result("forty").table["problem"].to_pylist()
    parameters = analyse(study, command, selection="forty", algorithms="CMA-ES,DE").analysis.parameters
    assert command == "compare" or set(parameters["problems"]) == set(members)  # it also reads the full set


def test_a_selection_is_its_instances(study):
    query = "FROM runs SEMI JOIN suite_members USING (problem, instance) WHERE algorithm = 'DE'"
    assert sum(
        study.summarize(budget=50, selection="forty", algorithms="DE")["budget_problems"]["runs"].to_pylist()
    ) == len(study.query(query))


def test_a_model_without_features_needs_none_to_keep_to_an_instance(archive):
    archive.ingest(LOGS)
    found = archive.validate_selector(instances=1, functions="1-3", dimensions=2, target=0.1, jobs=1)
    oracle = "SELECT min(ert) FROM instance_ert WHERE instance = 1 AND problem = 'bbob/1/2' AND target = 0.1"
    assert found["selector_best"]["log_ert"][0].as_py() == pytest.approx(
        np.log10(archive.query(oracle)[0][0].as_py() / 2)
    )


def test_a_feature_set_is_named_in_any_case_everywhere(study, tmp_path):
    for command in ("validate_selector/regression", "bootstrap_selector", "train_selector", "suite"):
        assert "core-unit" in str(analyse(study, command, feature_set="CORE-Unit", functions="1-4").analysis.parameters)
    assert len(study.export_aslib(tmp_path / "scenario", feature_set="CORE-Unit"))


def test_a_sample_is_paid_from_the_budget(study):
    options = {"dimensions": 2, "algorithms": "DE", "model": "regression", **FEW}
    costs = study.validate_selector(budget=100, **options)["selector_predictions"].to_pydict()
    left = """SELECT problem, log10(median(greatest(best_error, 1e-8))) FROM error_at(60)
        WHERE algorithm = 'DE' GROUP BY ALL"""
    expected = dict(study._store.rows(left))
    assert costs["cost"] == pytest.approx([expected[problem] for problem in costs["problem"]])
    with refused("larger than the sample"):
        study.validate_selector(budget=40, **options)


@pytest.mark.parametrize("budget", [50, 100])
def test_the_anytime_loss_is_one_minus_the_published_area(archive, data, budget):
    archive.ingest(*(data / "ioh" / "new" / "inspector_tests" / f"algorithm_{name}" for name in "AB"))
    with (data / "reference" / "ioh" / "aocc.csv").open() as file:
        rows = [
            r for r in csv.DictReader(file) if (r["upper"], r["budget"], r["scale"]) == ("100.0", str(budget), "linear")
        ]
    # The reference reads values with ten decimals, where the loader takes a run's best in full from the index.
    for row in archive.summarize(measure="anytime", budget=budget).table.to_pylist():
        areas = [
            float(r["mean_over_evaluations"]) for r in rows if r["algorithm"] == row["algorithm"] and r["run"].isdigit()
        ]
        assert len(areas) == 5 and 1 - row["mean_loss"] == pytest.approx(np.mean(areas), abs=1e-10)


def test_the_default_target_is_one_that_most_algorithms_have(archive, tmp_path, caplog):
    rows = [f"{name},{target},{ert}" for name, ert in (("A", 50), ("B", 500)) for target in ("1e-3", "1e-7")]
    (tmp_path / "ert.csv").write_text("\n".join(["algorithm,target,ert", *rows, "C,1e-7,5", "C,1e-8,6"]))
    archive.ingest(tmp_path / "ert.csv", suite="bbob", function=1, dimension=5)
    result = archive.summarize()
    assert (result.analysis.parameters["target"], result.table["mean_log_ert"].to_pylist()) == (1e-7, [0, 1, 2])
    assert archive.summarize(algorithms="C").analysis.parameters["target"] == 1e-8
    archive.summarize(target=1e-8)
    first, second = (record.getMessage() for record in caplog.records if record.levelname == "WARNING")
    assert "target is 1e-7" in first and "Left out, having no ERT at the target 1e-8: A, B" in second
