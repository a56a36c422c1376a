"""The report on the five COCO archives beside `python -m cocopp`, and the agreement of their runtime ECDFs.

cocopp's own report takes many minutes; `--quick` leaves that run out.

`--against CHECKOUT` measures other things instead: the report's time beside that of a checkout of another release, and
with 250 algorithms the page's size and how soon a filter answers in Chromium.
"""

import json
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, KODKOD, OFFLINE, peer_python, print_table, run_process

import kodkod
from kodkod.analyses.performance.ecdf import BUDGETS, read_ecdf
from kodkod.schema.records import Problem
from kodkod.schema.runs import Points
from kodkod.schema.targets import STANDARD_TARGETS

ROOT = Path(__file__).resolve().parents[1]
SOURCES = {
    "five COCO archives": sorted((DATA / "coco" / "archives").glob("*.tgz")),
    "54 algorithms, hits": [DATA / "bbob-2009-2010" / "runs.csv"],
    "242 algorithms, ERT": [DATA / "coco" / "published-ert-2009-2023.csv.gz"],
}
# Each is clicked in turn.
FILTERS = [
    "[name=dimension] [value='5']",
    "#functions [value=ill-conditioned]",
    "#functions [value=ill-conditioned]",
    "[name=measure] :nth-child(2)",
    "[name=highlight] :nth-child(9)",
    "#algorithms label:nth-child(1) input",
    "#algorithms label:nth-child(2) input",
    "#algorithms button",
    "[name=dimension] [value=all]",
    "[name=dimension] [value='20']",
]
# The seconds from a click until all that is in sight has been drawn and painted, and until the whole page has.
TIMED_CLICK = """
const [selector, done] = arguments, control = document.querySelector(selector), start = performance.now();
const frame = () => new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
const seconds = () => (performance.now() - start) / 1000;
if (control.matches("option")) {
  control.selected = true;
  control.parentNode.dispatchEvent(new Event("change"));
} else control.click();
(async () => {
  const isBusy = () => [...document.querySelectorAll("main [aria-busy]")].some(inSight);
  while (isBusy()) await new Promise((next) => setTimeout(next));
  await new Promise((next) => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = next;
    channel.port2.postMessage(0);
  }));
  const seen = seconds();
  while (document.body.ariaBusy === "true") await frame();
  done([seen, seconds()]);
})();"""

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


def timed(checkout, folder, *words):
    """The wall-clock and CPU seconds of a command of the kodkod in a checkout."""
    (folder / "site").mkdir(exist_ok=True)
    link = folder / "site" / "kodkod"
    link.unlink(missing_ok=True)
    link.symlink_to(checkout)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, _ = run_process([sys.executable, "-m", "kodkod", *words], folder, {"PYTHONPATH": str(link.parent)})
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def beside(checkout, folder):
    """The best of two runs each, taken in turns."""
    for number, (name, sources) in enumerate(SOURCES.items()):
        sides = {f"then{number}": checkout, f"now{number}": ROOT}
        for side, code in sides.items():
            timed(code, folder, "ingest", f"{side}.duckdb", *sources)
        runs = [
            [timed(code, folder, "report", f"{side}.duckdb", "-o", f"{side}.html") for side, code in sides.items()]
            for _ in range(2)
        ]
        then, now = np.min(runs, axis=0).tolist()
        yield name, then[0], now[0], then[0] / now[0], then[1] / now[1]


def make_up(archive, algorithms=250, runs=5):
    """Trajectories on all of BBOB, which fall by uneven steps."""
    from studies import add

    rng, shares = np.random.default_rng(0), np.geomspace(1e-4, 1, 20)
    problems = [Problem("bbob", f, d) for f in range(1, 25) for d in (2, 3, 5, 10, 20, 40)]
    algorithm, problem, instance = np.indices((algorithms, len(problems), runs)).reshape(3, -1)
    dimension = np.array([each.dimension for each in problems])[problem]
    talent = rng.lognormal(0, 0.6, (algorithms, 1)) * rng.lognormal(0, 0.6, (algorithms, len(problems)))
    steps = rng.exponential(1, (len(problem), len(shares))) * np.diff(shares**0.4, prepend=0)
    errors = 10 ** (3 - (14 * talent[algorithm, problem] / dimension**0.3)[:, None] * steps.cumsum(axis=1))
    spent = np.ceil(np.outer(dimension * 1e4, shares))
    points = Points(np.repeat(np.arange(len(problem)), len(shares)), spent.ravel(), None, errors.ravel())
    names = [f"algorithm {number}" for number in algorithm]
    add(archive, names, problems, problem, resolution="improvements", points=points, instance=instance + 1)


def responses(browser, page, cards):
    for card in cards:
        browser.open(page)
        times = []
        for selector in FILTERS:
            browser.run("document.getElementById(arguments[0]).scrollIntoView()", card)
            times.append(browser.send("/execute/async", script=TIMED_CLICK, args=[selector]))
        seen, whole = np.transpose(times).tolist()
        yield card, float(np.median(seen)), max(seen), max(whole)


def against(checkout):
    sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "report")]
    from browsers import launched

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print_table(["report of", "seconds then", "now", "times as fast", "by CPU time"], beside(checkout, folder))
        make_up(kodkod.open(folder / "made.duckdb"))
        seconds, _ = timed(ROOT, folder, "report", "made.duckdb", "-o", "made.html")
        published, made = (os.path.getsize(folder / name) / 1e6 for name in ("now2.html", "made.html"))
        print(f"\n242 algorithms, ERT: {published:.1f} MB.")
        print(f"250 made-up algorithms, 180,000 runs: {made:.1f} MB, written in {seconds:.1f} s.\n")
        header = ["250 algorithms, looking at", "median seconds for a filter", "slowest", "slowest for the whole page"]
        with launched("chromium", folder) as browser:
            print_table(header, responses(browser, folder / "made.html", ("ranking", "convergence")))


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
    if "--against" in sys.argv:
        against(Path(sys.argv[sys.argv.index("--against") + 1]).resolve())
    else:
        main()
