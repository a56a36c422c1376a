import json
import math
from collections import Counter

import numpy as np
import pytest
from refusals import refused
from tables.helpers import LOG, NEVERGRAD, column, kinds, log_lines, rows, source_of

from kodkod.errors import KodkodError

# Finished runs, failed runs and problems of each published or generated file, or why it is refused.
FILES = {
    "generated/mini_failures.csv": (4, 4, 4),
    "generated/mini_yabbob.csv": (408, 72, 16),
    "generated/yabbob_seeded_all_failed.csv": (0, 4, 1),
    "published/basic.csv": (20, 0, 1),
    "published/sphere_perf_example.csv": (937, 0, 2),
    "generated/params_mixed_nan.jsonl": (1, 0, 1),
    "generated/params_one_session_three_runs.jsonl": (3, 0, 1),
    "generated/params_two_sessions.jsonl": (2, 0, 1),
    "generated/params_multiobjective.jsonl": "line 1: it has several objectives",
}


def test_every_file_is_accounted_for(data):
    assert {path.relative_to(data / "nevergrad").as_posix() for path in data.glob("nevergrad/*/*")} == set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_each_file_loads_or_is_refused(data, name):
    path = data / "nevergrad" / name
    if isinstance(FILES[name], str):
        with pytest.raises(KodkodError, match=FILES[name]):
            source_of(path)
        return
    source = source_of(path)
    status = Counter(column(source, "status"))
    assert (status["finished"], status["failed"], len(set(column(source, "problem")))) == FILES[name]
    assert set(column(source, "best_error")) == {None}


def test_median_losses_at_a_budget(archive, data, cli):
    archive.ingest(data / "nevergrad" / "generated" / "mini_yabbob.csv")
    query = """SELECT algorithm, median(best_value) FROM error_at(400) JOIN problems p USING (problem)
        WHERE function_name = 'sphere' AND p.dimension = 10 GROUP BY 1"""
    medians = dict(rows(archive, query))
    assert [medians[a] for a in ("CMA", "DE", "RealSpacePSO")] == pytest.approx(
        [0.010403, 1.056328, 0.827135], abs=1e-6
    )
    summary = json.loads(cli("summarize", archive, "--budget", "400", "--format", "json").stdout)
    assert [row["problems"] for row in summary] == [16] * 5
    assert sum(row["mean_rank"] for row in summary) == pytest.approx(15)
    assert "raw values with no known optimum" in cli("summarize", archive, "--target", "1e-8", status=1).stderr


def test_best_losses_of_a_log(archive, data, cli):
    archive.ingest(data / "nevergrad" / "generated" / "params_two_sessions.jsonl", function="sphere", optimum=0)
    assert rows(archive, "SELECT algorithm, problem, round(best_error, 6) FROM error_at(60) ORDER BY 1") == [
        ("CMA", "user/sphere/3", 0.004270),
        ("DE", "user/sphere/3", 0.100877),
    ]
    summary = json.loads(cli("summarize", archive, "--budget", "60", "--format", "json").stdout)
    assert [row["algorithm"] for row in summary] == ["CMA", "DE"]


def test_rows_become_runs(load):
    source = load(NEVERGRAD)
    shown = source.runs.table.select(["evaluations", "budget", "best_value", "seed", "status", "message"])
    assert [tuple(row.values()) for row in shown.to_pylist()] == [
        (40, 40, 0.5, None, "finished", None),
        (12, 40, -1.5, 7, "failed", "TypeError"),
        (None, 40, None, 8, "failed", "ValueError"),
    ]
    assert len(set(column(source, "problem"))) == 3
    assert source.log[0].message.endswith("apart by rotation")
    assert json.loads(source.problems[0].descriptors) == {
        "dimension": 3, "name": "sphere", "noise_level": 0.2, "num_blocks": 1, "rotation": False,
    }  # fmt: skip


def test_appending_other_experiments_keeps_the_keys(load):
    lines = NEVERGRAD.replace("False,1,", "FALSE,1.0,").splitlines()
    widened = [f",{lines[0]},other,num_objectives,info/x"] + [
        f"{n},{line},,{n % 2},y" for n, line in enumerate(lines[1:])
    ]
    assert column(load("\n".join(widened)), "problem") == column(load(NEVERGRAD), "problem")


def test_other_numbers_of_workers_do_not_pool(load):
    source = load(NEVERGRAD + "9,40,,-1,sphere,False,1,0.2,3,40,4,DE\n")
    assert column(source, "algorithm") == ["DE", "DE", "CMA", "DE (4 workers)"]


def test_the_optimum_turns_losses_into_errors(load):
    assert column(load(NEVERGRAD, optimum=-2.0), "best_error") == [2.5, 0.5, None]
    with refused(r"line 3: .* below --optimum"):
        load(NEVERGRAD, optimum=0.0)
    with pytest.raises(KodkodError, match="not bbob's"):
        load(NEVERGRAD, suite="bbob")


def steps(source):
    return [tuple(row.values())[:3] for row in source.runs.trajectories.to_pylist()]


def test_a_log_keeps_improvements_counted_from_one(load):
    assert steps(load(LOG)) == [(0, 1, 4.5), (0, 3, 1.25), (1, 1, 3.5), (1, 2, 0.5)]


def test_undefined_losses_are_evaluations_with_no_value(load):
    source = load(log_lines([5e20, math.nan, 2.0, -math.inf], other=[math.inf]) + log_lines([5e20]))
    assert steps(source) == [(0, 3, 2.0)]
    assert (column(source, "evaluations"), column(source, "status")) == ([4, 1], ["finished", "failed"])


def test_optimisers_may_take_turns(load):
    lines = LOG.splitlines(keepends=True)
    assert steps(load("".join(lines[n] for n in (0, 3, 1, 4, 2)))) == steps(load(LOG))


def test_a_resumed_run_is_one_run(load):
    source = load(log_lines([4.0, 3.0]) + log_lines([5.0, 1.0], session="later", start=2))
    assert steps(source) == [(0, 1, 4), (0, 2, 3), (0, 4, 1)]


def test_missing_lines_make_upper_bounds(load):
    assert column(load(log_lines([4.0, 3.0], start=5)), "resolution") == ["checkpoints"]


def test_a_log_that_breaks_off_is_unfinished(load):
    source = load(LOG[:-20])
    assert (column(source, "evaluations"), column(source, "status")) == ([3, 1], ["finished", "unfinished"])
    assert "cut short" in kinds(source)


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\n\n  \n"])
def test_line_ends_of_a_log(load, ending):
    assert steps(load("\ufeff" + LOG.replace("\n", ending))) == steps(load(LOG))


def test_logs_of_early_releases(load):
    line = {"#instrumentation": "A(3)", "#name": "DE", "#session": "s", "#num-tell": 0, "#loss": 1, "#arg0": [1, 2, 3]}
    source = load(json.dumps(line), function="own")
    assert (source.algorithms, column(source, "problem")) == (["DE"], ["user/own/3"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("".join(sorted((log_lines([1, 2]) * 2).splitlines(keepends=True))), "line 4: .* interleaved"),
        (LOG.replace("6.0", '"n/a"'), 'line 2: #loss is "n/a"'),
        (LOG.replace("6.0", "null"), "line 2: #loss is missing"),
        (LOG.replace("6.0,", "6.0"), "line 2: each line must be one JSON object"),
        ("null\n" + LOG, "line 1: each line must be one JSON object"),
        (LOG.replace('"#num-tell": 2', '"#num-tell": 2.5'), "line 3: #num-tell must be a whole number"),
    ],
)
def test_log_refusals(load, text, message):
    with refused(message):
        load(text)


def test_what_the_installed_nevergrad_logs(tmp_path):
    ng = pytest.importorskip("nevergrad")
    seen = []

    def objective(x, rate):
        seen.append(float(np.sum(x**2) + rate))
        return seen[-1]

    logger = ng.callbacks.ParametersLogger(tmp_path / "log.json")
    for name in ("TwoPointsDE", "TwoPointsDE", "OnePlusOne"):
        space = ng.p.Instrumentation(ng.p.Array(shape=(2, 2)), rate=ng.p.Log(lower=0.01, upper=1))
        space.random_state.seed(len(seen))
        optimizer = ng.optimizers.registry[name](space, budget=15)
        optimizer.register_callback("tell", logger)
        optimizer.minimize(objective)
    source = source_of(tmp_path / "log.json", function="own")
    assert column(source, "best_value") == np.reshape(seen, (3, 15)).min(1).tolist()
    assert set(column(source, "problem")) == {"user/own/5"}
    assert source.settings["TwoPointsDE"]["crossover"] == "twopoints"
