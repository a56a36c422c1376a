"""The report on the five COCO archives beside `python -m cocopp`, and the agreement of their runtime ECDFs.

cocopp's own report takes many minutes; `--quick` leaves that run out.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, KODKOD, OFFLINE, peer_python, print_table, run_process

import kodkod
from kodkod.analyses.performance.ecdf import BUDGETS, read_ecdf
from kodkod.schema.targets import STANDARD_TARGETS

# The calls behind cocopp's ECDF figures, made twice to show its own sampling noise.
PEER_ECDF = """
import json, sys, cocopp, numpy as np
budgets, targets = json.load(open("asked.json"))
np.random.seed(0)
shares = {}
for archive in sys.argv[1:]:
    for data in cocopp.load(archive):
        twice = np.zeros((2, len(budgets)))
        for hits in data.detEvals(targets):
            won = np.isfinite(hits)
            for row in twice if won.any() else []:
                times = cocopp.toolsstats.drawSP(hits[won], data.maxevals[~won], [50], samplesize=150)[1]
                row += np.searchsorted(times, np.array(budgets) * data.dim, "right") / len(times) / len(targets)
        shares[f"{archive} bbob/{data.funcId}/{data.dim}"] = twice.tolist()
json.dump(shares, open("shares.json", "w"))
"""


def agreement(python, folder, names, environment):
    (folder / "asked.json").write_text(json.dumps([BUDGETS.tolist(), STANDARD_TARGETS]))
    run_process([python, "-c", OFFLINE + PEER_ECDF, *names], cwd=folder, env=environment)
    theirs, archive = json.loads((folder / "shares.json").read_text()), kodkod.open(folder / "a.duckdb")
    for name in names:
        runs = f"(FROM runs SEMI JOIN (FROM sources WHERE name = '{name}') USING (source_id))"
        gaps = []
        for dimension in archive._store.values(f"SELECT DISTINCT dimension FROM {runs}"):
            ours = read_ecdf(archive, f"(FROM {runs} WHERE dimension = {dimension})", STANDARD_TARGETS, dimension)
            peer = np.mean([theirs[f"{name} {problem}"] for problem in ours.problems], axis=0)[:, : len(ours.budgets)]
            gaps.append([np.abs(ours.shares[0] - peer[0]).max(), np.abs(peer[1] - peer[0]).max()])
        yield ours.algorithms[0], len(gaps), *map(float, np.max(gaps, axis=0))


def main():
    python = peer_python("cocopp", "cocopp==2.9.1", "six")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = [Path(shutil.copy(path, folder)).name for path in sorted((DATA / "coco" / "archives").glob("*.tgz"))]
        environment = {"XDG_CACHE_HOME": scratch, "MPLBACKEND": "agg"}
        ingest = run_process([KODKOD, "ingest", "a.duckdb", *names], cwd=folder)
        report = run_process([KODKOD, "report", "a.duckdb"], cwd=folder)
        rows = [
            ("kodkod report", *report),
            ("kodkod ingest, then report", ingest[0] + report[0], max(ingest[1], report[1])),
        ]
        if "--quick" not in sys.argv:
            command = [
                python,
                "-c",
                OFFLINE + "import runpy; runpy.run_module('cocopp', run_name='__main__')",
                "--no-interactive",
                *names,
            ]
            peer = run_process(command, cwd=folder, env=environment)
            rows = [(*row, peer[0] / row[1]) for row in [*rows, ("python -m cocopp", *peer)]]
        print_table(["five COCO archives", "seconds", "peak MB", "times as fast"][: len(rows[0])], rows)
        print()
        header = ["algorithm", "dimensions", "largest ECDF gap to cocopp", "between two cocopp runs"]
        print_table(header, agreement(python, folder, names, environment))


if __name__ == "__main__":
    main()
