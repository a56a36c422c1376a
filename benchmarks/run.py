"""Time every command and its Python call on archives of three sizes, then each comparison with a peer.

python benchmarks/run.py [small] [usual] [tenfold] [first] [peers]     (all of them by default)
"""

import contextlib
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import KODKOD, print_table, run_process
from synthetic import write_runs

import kodkod

# Algorithms, runs per problem, instances sampled, and repeats of each sample. There are 96 problems.
SIZES = {"small": (6, 10, 2, 1), "usual": (50, 21, 15, 1), "tenfold": (50, 210, 15, 10)}
PEERS = """coco ioh_logs cec tables queries features bootstrap_features forest dsc suite_graphs suite_time recording
    compiled experiment job_array sharing coco_many report paper"""
FOUR = "A00,A01,A02,A03"
ERT = "FROM ert WHERE target = 1e-8"
SAMPLE = """SELECT p[1] AS x1, p[2] AS x2, y
    FROM (SELECT unnest(x) AS p, unnest(y) AS y FROM samples JOIN designs USING (design_id))"""


def steps(instances, repeats):
    """Label, command, method, positional arguments and options, in an order in which each can run."""
    bbob = {"suite": "bbob", "dimensions": "2,5,10,20"}
    forest = {"algorithms": FOUR, "model": "pairwise-forest", "folds": 4}
    members = ",".join(f"{name}=minion:DE" for name in FOUR.split(","))
    rosenbrock = {"function": "scipy.optimize:rosen", "bounds": "-2:2", "dimensions": 5, "members": members}
    for label, method, arguments, options in [
        ("ingest", "ingest", ["../runs"], {}),
        ("query", "query", [ERT], {}),
        ("info", "info", [], {}),
        ("summarize", "summarize", [], {}),
        ("summarize --budget", "summarize", [], {"budget": "100d"}),
        ("summarize --measure", "summarize", [], {"measure": "anytime", "budget": "100d"}),
        ("results list", "results", [], {}),
        ("results show", "result", ["summary"], {}),
        ("results diff", "diff", ["summary", "summary"], {}),
        ("results replay", "replay", [], {}),
        ("sample", "sample", [], bbob | {"instances": f"1-{instances}", "size": "100d", "repeats": repeats}),
        ("features", "features", [], {"feature_set": "core-unit"}),
        ("portfolio", "portfolio", [], {}),
        ("selector validate", "validate_selector", [], {"algorithms": FOUR}),
        ("selector validate --budget", "validate_selector", [], {"algorithms": FOUR, "budget": "100d"}),
        ("selector bootstrap", "bootstrap_selector", [], forest | {"resamples": 20}),
        ("selector train", "train_selector", [], {"algorithms": FOUR}),
        ("selector recommend", "recommend", ["../sample.csv"], {}),
        ("selector minimize", "minimize", [], rosenbrock),
        ("suite", "suite", [], {"method": "clusters", "size": 20}),
        ("suite --method", "suite", [], {"method": "predictive", "size": 12, "name": "twelve"}),
        ("table", "table", ["ert"], {"dimensions": 5}),
        ("compare", "compare", [], {}),
        ("report", "report", [], {"path": "report.html"}),
        ("plot", "plot", ["ecdf"], {"path": "ecdf.png", "dimensions": 5}),
        ("check", "check", [], {}),
        ("upgrade", "upgrade", [], {}),
        ("export (DuckDB)", "export", ["out.duckdb"], {}),
        ("export (Parquet)", "export", ["out"], {}),
        ("results drop", "drop", ["summary@2"], {}),
        ("rename", "rename", ["A04", "B"], {}),
        ("remove", "remove", ["A05.parquet"], {}),
        ("merge", "merge", ["out.duckdb"], {}),
        (
            "run",
            "run",
            [],
            bbob | {"algorithms": "DE", "dimensions": 2, "instances": 1, "budget": 20 * instances, "runs": repeats},
        ),
    ]:
        words = [word for word in label.split() if word.isalpha()]
        flags = {"feature_set": "--set", "path": "-o"}
        named = [part for key, value in options.items() for part in (flags.get(key, f"--{key}"), value)]
        yield label, [KODKOD, *words, "a.duckdb", *arguments, *named], method, arguments, options


def measure(size, folder, ways=("cli", "api"), env=None):
    """By label: seconds and MB of the command, and seconds of the call in this process."""
    algorithms, runs, instances, repeats = SIZES[size]
    write_runs(folder / "runs", algorithms, runs)
    sampled = kodkod.open(folder / "one.duckdb")
    sampled.sample("bbob", functions=8, dimensions=2, instances=99, size="100d")
    run_process([KODKOD, "query", sampled.path, SAMPLE, "-o", folder / "sample.csv"])
    figures = {}
    for way in ways:
        (folder / way).mkdir()
        with contextlib.chdir(folder / way):
            for label, command, method, arguments, options in steps(instances, repeats):
                if way == "cli":
                    figures[label] = run_process(command, env=env)
                else:
                    started = time.perf_counter()
                    getattr(kodkod.open("a.duckdb"), method)(*arguments, **options)
                    figures[label] = (*figures.get(label, ()), time.perf_counter() - started)
                print(size, way, label, figures[label], file=sys.stderr, flush=True)
    return figures


def main(parts):
    logging.getLogger("kodkod").setLevel(logging.ERROR)
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        if "first" in parts:
            cold = {"NUMBA_CACHE_DIR": f"{scratch}/numba", "MPLCONFIGDIR": f"{scratch}/fonts"}
            first = measure("small", Path(scratch, "first"), ["cli"], cold)
            columns["First run, small: s"] = {label: f"{seconds:.2g}" for label, (seconds, _) in first.items()}
        if sizes := [size for size in SIZES if size in parts]:
            measure("small", Path(scratch, "warm-up"), ["api"])
        for size in sizes:
            figures = measure(size, Path(scratch, size))
            columns[f"{size.title()}: CLI s / API s / MB"] = {
                label: f"{cli:.2f} / {api:.2f} / {memory:.0f}" for label, (cli, memory, api) in figures.items()
            }
    if columns:
        labels = next(iter(columns.values()))
        print_table(["Command", *columns], ([label, *(c[label] for c in columns.values())] for label in labels))
    for name in PEERS.split() if "peers" in parts else ():
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [*SIZES, "first", "peers"])
