"""The tables and figures of a BBOB paper from the five COCO archives, beside `python -m cocopp`; and large tables.

cocopp takes minutes; `--quick` leaves it out.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from common import DATA, KODKOD, OFFLINE, peer_python, print_table, run_process
from synthetic import write_runs

# What COCO's template for several algorithms prints: method, kind, options and file.
PAPER = [
    ("table", "ert", {"dimensions": "5,20"}, "ert.tex"),
    ("plot", "ert", {}, "scaling.pdf"),
    ("plot", "ecdf", {"by": "group", "dimensions": "5"}, "groups-5.pdf"),
    ("plot", "ecdf", {"by": "group", "dimensions": "20"}, "groups-20.pdf"),
    ("plot", "ecdf", {"by": "function", "dimensions": "20"}, "functions-20.pdf"),
]
IN_PYTHON = """
import json, pathlib, sys, kodkod
archive = kodkod.open("python.duckdb")
archive.ingest(*sys.argv[2:])
for method, kind, options, file in json.loads(sys.argv[1]):
    if method == "table":
        pathlib.Path(file).write_text(archive.typeset(archive.table(kind, **options)))
    else:
        archive.plot(kind, file, **options)
"""
TABLES = [
    "errors --against A00",
    "ert --against best",
    "anytime --budget 1000d",
    "score --rules cec2021 --budget 1000d",
    "score --rules cec2024 --budget 1000d",
]


def paper(folder):
    names = [Path(shutil.copy(path, folder)).name for path in sorted((DATA / "coco" / "archives").glob("*.tgz"))]
    sources = [*names, DATA / "reference" / "coco" / "best2009-bbob.tar.gz"]
    steps = {"ingest": run_process([KODKOD, "ingest", "a.duckdb", *sources], cwd=folder)}
    for method, kind, options, file in PAPER:
        words = [word for name, value in options.items() for word in (f"--{name}", value)]
        steps[file] = run_process([KODKOD, method, "a.duckdb", kind, *words, "-o", file], cwd=folder)
    print_table(["command", "seconds", "peak MB"], [(name, *figures) for name, figures in steps.items()])
    seconds, megabytes = zip(*steps.values(), strict=True)
    rows = [
        (f"kodkod, {len(steps)} commands", sum(seconds), max(megabytes)),
        (
            "kodkod, one script",
            *run_process([sys.executable, "-c", IN_PYTHON, json.dumps(PAPER), *sources], cwd=folder),
        ),
    ]
    if "--quick" not in sys.argv:
        python, script = (
            peer_python("cocopp", "cocopp==2.9.1", "six"),
            "import runpy; runpy.run_module('cocopp', run_name='__main__')",
        )
        environment = {"XDG_CACHE_HOME": str(folder), "MPLBACKEND": "agg"}
        peer = run_process([python, "-c", OFFLINE + script, "--no-interactive", *names], cwd=folder, env=environment)
        rows = [(*row, peer[0] / row[1]) for row in [*rows, ("python -m cocopp", *peer)]]
    print()
    print_table(["from five tarballs to a paper", "seconds", "peak MB", "times as fast"][: len(rows[0])], rows)


def large_tables(folder):
    """The best of three, each on a fresh copy."""
    run_process([KODKOD, "ingest", "made-up.duckdb", *write_runs(folder / "runs", 50, 15)], cwd=folder)
    run_process([KODKOD, "ingest", "2009.duckdb", DATA / "bbob-2009-2010" / "runs.csv", "--suite", "bbob"], cwd=folder)
    cases = [("50 made-up algorithms", "made-up.duckdb", table) for table in TABLES]
    for label, archive, table in [*cases, ("54 of BBOB 2009 and 2010", "2009.duckdb", "ert --against best")]:
        trials = []
        for _ in range(3):
            shutil.copy(folder / archive, folder / "copy.duckdb")
            trials.append(run_process([KODKOD, "table", "copy.duckdb", *table.split(), "-o", "table.tex"], cwd=folder))
        yield label, table, *min(trials)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        paper(Path(scratch))
        print()
        print_table(["archive", "kodkod table, as LaTeX", "seconds", "peak MB"], large_tables(Path(scratch)))


if __name__ == "__main__":
    main()
