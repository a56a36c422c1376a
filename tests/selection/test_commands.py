import json

import numpy as np
import pytest
from refusals import refused
from selection.helpers import ALGORITHMS, made_up_cases, made_up_runs, write_runs

import kodkod
from kodkod.analyses.data.features import Samples
from kodkod.analyses.jobs import Job
from kodkod.analyses.landscape.resampling import resample_indices
from kodkod.analyses.selectors import bootstrap, resampled
from kodkod.analyses.selectors.folds import cross_validate
from kodkod.analyses.selectors.reading import read_performance, sample_batches, with_features
from kodkod.analyses.selectors.settings import Settings
from kodkod.papers.sampling_effects import published


def rows(cli, *arguments):
    return json.loads(cli(*arguments, "--format", "json").stdout)


def test_a_portfolio_can_be_named_as_algorithms(study, cli):
    members = rows(cli, "portfolio", study, "--method", "exact", "--size", 2, "--name", "pair")
    assert [(row["algorithm"], row["best_on"]) for row in members] == [("quick", 6), ("special", 4)]
    assert members[-1]["success_rate"] == pytest.approx(5 / 6)
    assert set(study.summarize(algorithms="pair").table["algorithm"].to_pylist()) == {m["algorithm"] for m in members}


def test_validation_prints_each_method_and_stores_each_prediction(study, cli):
    table = rows(cli, "selector", "validate", study, "--model", "regression", "--trees", 5, "--repeats", 2, "--jobs", 1)
    assert [row["method"] for row in table] == ["selector", "single best", "oracle", "random", "round robin"]
    (stored,) = study._store.rows("""
        SELECT count(*), avg(log10((e.ert + 30 * dimension) / dimension)) FILTER (isfinite(e.ert))
        FROM selector_predictions p JOIN ert e USING (problem, dimension) WHERE algorithm = choice""")
    assert stored == (2 * 36, pytest.approx(table[0]["mean_log_ert"]))
    assert study._store.values("SELECT count(*) FROM selector_by_function") == [6 * 5]
    assert study._store.values("SELECT avg(penalised_mean) FROM selector_by_dimension WHERE method = 'selector'") == [
        pytest.approx(table[0]["penalised_mean"])
    ]


def test_results_replay_after_sharing(study, tmp_path):
    study.portfolio()
    study.validate_selector(folds=2, jobs=1)
    study.bootstrap_selector(resamples=4, trees=2, folds=2, jobs=1)
    study.train_selector("pairwise-forest", trees=2)
    x = np.random.default_rng(0).random((60, 2))
    answer = study.recommend((x, (x**2).sum(1)), resamples=5).table
    study.export(tmp_path / "shared.duckdb")
    other = kodkod.open(tmp_path / "other.duckdb")
    other.merge(tmp_path / "shared.duckdb")
    assert other.replay(jobs=1)["same"].to_pylist() == [True] * 5
    assert other.recommend((x, (x**2).sum(1)), resamples=5).table.equals(answer)


def test_the_bootstrap_equals_a_plain_loop_however_it_is_cut_up(study, monkeypatch):
    monkeypatch.setattr(bootstrap, "batch_size", lambda *_: 5)
    result = study.bootstrap_selector(resamples=6, trees=5, split="instance", seed=3, jobs=1)
    job = Job(study._store, result.analysis.parameters)
    data = with_features(job.store, read_performance(job), Samples.stored(job.parameters["samples"]))
    validation = cross_validate(data.cases, Settings("pairwise-forest", trees=5), "instance", seed=3, keep_repeats=1)
    cases = data.cases
    features = np.empty((6, *cases.features.shape))
    for batch in sample_batches(study._store, data, 1000)[1]:
        for number in range(6):
            picked = resample_indices(len(batch.x), 3, number)
            values = kodkod.compute_features(batch.x[picked], batch.y[:, picked]).values
            features[number, batch.cases] = values[:, resampled.by_name("core")]
    chosen = np.hstack(
        [[f.selector.choose(r[f.held], cases.dimension[f.held]) for r in features] for f in validation.folds]
    )
    case, own = (np.concatenate([getattr(f, name) for f in validation.folds]) for name in ("held", "option"))
    np.testing.assert_allclose(result["selector_stability"]["survival"], (chosen == own).mean(axis=0))
    rates = (cases.loss[case, chosen] == cases.loss[case].min(axis=1)).mean(axis=1)
    (row,) = (row for row in result.table.to_pylist() if row["measure"] == "best_rate")
    assert [row["sample_low"], row["sample_high"]] == pytest.approx(np.percentile(rates, [2.5, 97.5]))
    assert row["value"] + row["bias"] == pytest.approx(rates.mean())
    bias = result["selector_feature_intervals"]["bias"].to_numpy().reshape(cases.features.shape)
    np.testing.assert_allclose(bias, features.mean(axis=0) - cases.features, atol=1e-7)


def test_the_default_model_works_on_ert_alone_and_says_that_it_estimates(archive, tmp_path):
    performance = made_up_cases().performance
    cells = zip(performance.function, performance.dimension, performance.loss, strict=True)
    lines = [f"{a},bbob,{f},{d},1e-8,{ert}" for f, d, row in cells for a, ert in zip(ALGORITHMS, row, strict=True)]
    (tmp_path / "ert.csv").write_text("\n".join(["algorithm,suite,function,dimension,target,ert", *lines]))
    archive.ingest(tmp_path / "ert.csv")
    result = archive.validate_selector(dimensions=2, jobs=1)
    assert result.table["success_rate"][0].as_py() == 1
    assert any("estimates" in note for note in result.analysis.notes)
    assert archive._store.values("SELECT bool_and(log_ert >= oracle_log_ert - 1e-9) FROM selector_predictions") == [
        True
    ]


def test_problems_that_some_algorithm_did_not_run_are_named_and_left_out(archive, tmp_path):
    archive.ingest(write_runs(tmp_path / "r.csv", (r for r in made_up_runs() if r[:3] != ("slow", 2, 3))))
    analysis = archive.portfolio().analysis
    assert "bbob/2/3" not in analysis.parameters["problems"]
    assert "slow" in analysis.notes[0] and "bbob/2/3" in analysis.notes[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("portfolio --method exact", "needs a number"),
        ("portfolio --size 4", "only 3 algorithms"),
        ("portfolio --size 2 --factor 3", "belong to icarus"),
        ("selector validate --functions 1", "only one function"),
        ("selector validate --model regression --split instance --instances 1", "only one instance"),
        ("selector validate --model regression --size 100d", "30d"),
        ("selector validate --model regression --set flacco", "no feature set"),
        ("selector validate --target 1e-3", "1e-8"),
        ("selector validate --penalty nan", "--penalty"),
        ("selector bootstrap --resamples 0", "--resamples"),
        ("selector recommend --dimensions 2", "selector train"),
        ("reproduce sampling-effects", "coco:bbob/2009/BFGS"),
    ],
)
def test_refusals_name_the_cause_and_store_nothing(study, cli, words, message):
    assert message in cli(*words.split(), study, status=1).stderr
    assert study._store.values("SELECT count(*) FROM analyses") == [0]


def test_several_sample_sizes_are_listed(study):
    study.sample("bbob", functions="1-6", dimensions="2,3", instances="1-3", size="20d", jobs=1)
    study.features(jobs=1)
    with refused("--size: 20d, 30d"):
        study.validate_selector("regression")


def test_the_papers_tables_are_whole():
    assert (len(published.TABLE3), len(published.TABLE4), len(published.TABLE5)) == (32, 56, 100)
    for figures in published.TABLE3.values():  # each printed rho follows from its own row
        assert figures["rho"] == pytest.approx(
            figures["success_rate"] / figures["mean_log_ert"] * 3.17 / 0.491, abs=5e-3
        )
