"""What suites are worth: misordered pairs as a ratio to random suites', and the coverage of the places' intervals.

python benchmarks/suite_worth.py [predictive] [features] [intervals] [few_runs]
"""

import itertools
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import duckdb
import numpy as np
from common import DATA, print_table

import kodkod

PUBLISHED = DATA / "coco" / "published-ert-2009-2023.csv.gz"
DIMENSIONS = (2, 3, 5, 10, 20)
# The 18 cases, as dimensions and the sizes chosen from their problems.
CASES = [*(([dimension], (4, 6, 8)) for dimension in DIMENSIONS), (DIMENSIONS, (6, 12, 20))]
SPLITS = [{"until": year} for year in (2014, 2010, 2012, 2017)] + [{"hold_out": w} for w in ("year", "group", "random")]
METHODS = ("energy", "clusters", "dominating", "independent")
COMPILED = (
    "DE",
    "JADE",
    "LSHADE",
    "jSO",
    "ABC",
    "PSO",
    "SPSO2011",
    "CMAES",
    "BIPOP_aCMAES",
    "DA",
    "NelderMead",
    "L_BFGS_B",
)
KEPT, THINNINGS = [1, 2, 3, 5, 15], 3  # each new algorithm is cut down to each of these numbers of runs so often
SETS = ("flacco-unit", "core", "core-unit")


def fresh(folder, *sources, **options):
    archive = kodkod.open(Path(tempfile.mkdtemp(dir=folder), "a.duckdb"))
    archive.ingest(*sources, **options)
    return archive


def cec2017(folder):
    entries = [entry for entry in sorted((DATA / "cec" / "2017").iterdir()) if "stats_only" not in entry.name]
    archive = fresh(folder, *entries, suite="cec2017")
    archive.ingest(DATA / "selector" / "ela.csv")
    return archive


def mabbob(folder):
    columns = {"suite": "kind", "function": "fid", "score": "DiagonalCMA,DifferentialEvolution,modcma,modde,RCobyla"}
    table = DATA / "mabbob" / "features-and-auc-5d.csv.gz"
    return fresh(folder, table, columns=columns, score="auc", direction="max", ignore=["W*", "I*", "x*"])


def judged(archive, method, sizes, **options):
    """The misordered share and that of random suites at each size, by the last way of holding out."""
    pool = archive.suite(method, size=max(sizes), **options)
    count = len(pool["suite_candidates" if method == "predictive" else "suite_pool"])
    rows = {round(row["share"] * count): row for row in pool["suite_validation"].to_pylist()}
    return [(rows[size]["misordered"], rows[size]["random"]) for size in sizes]


def ratios(archive, method, **options):
    found = [judged(archive, method, sizes, dimensions=dimensions, **options) for dimensions, sizes in CASES]
    return np.divide(*np.concatenate(found).T)


def named(split):
    return " ".join(f"{key} {value}" for key, value in split.items())


def predictive(folder):
    archive, rows = fresh(folder, PUBLISHED), []
    for split in SPLITS:
        found = np.array([ratios(archive, "predictive", seed=seed, **split) for seed in range(5)])
        spread = f"{found.mean(axis=1).min():.3f} to {found.mean(axis=1).max():.3f}"
        rows.append((named(split), found[0].mean(), found[0].max(), int((found[0] < 1).sum()), spread))
    print_table(["split", "ratio", "worst", "better, of 18", "ratio over 5 seeds"], rows)
    archive, sizes, rows = cec2017(folder), (4, 6, 8, 12), []
    for dimension, measure in itertools.product((10, 30), (None, "error")):
        found = judged(archive, "predictive", sizes, dimensions=dimension, measure=measure, hold_out="one")
        rows.append((dimension, measure or "targets", *(f"{ours:.1%} ({random:.1%})" for ours, random in found)))
    print_table(["CEC 2017, D", "measure", *sizes], rows)


def features(folder):
    archive = fresh(folder, PUBLISHED)
    archive.sample("bbob", dimensions=DIMENSIONS, instances="1-5", size="100d", jobs=1)
    archive.features(SETS, jobs=1)

    def on_bbob(feature_set, instances, split):
        means = [ratios(archive, m, feature_set=feature_set, instances=instances, **split).mean() for m in METHODS]
        return f"BBOB, {feature_set}, instances {instances}, {named(split)}", *means

    def pooled(label, archive, pools):
        """With few algorithms, single cases have too few misordered pairs for a ratio."""
        found = ([judged(archive, m, (4, 6, 8, 12), hold_out="one", **pool) for pool in pools] for m in METHODS)
        return label, *(np.divide(*np.sum(one, axis=(0, 1))) for one in found)

    rows = [on_bbob(*choice, SPLITS[0]) for choice in itertools.product(SETS, ("1", "1-5"))]
    rows += [on_bbob(SETS[0], "1", split) for split in SPLITS[1:]]
    parts = [{"suite": "affine", "functions": range(first, first + 100)} for first in range(0, 1000, 100)]
    rows.append(pooled("MA-BBOB, ten sets of 100", affine := mabbob(folder), parts))
    rows.append(pooled("MA-BBOB, all 1,000", affine, [{"suite": "affine"}]))
    rows.append(pooled("CEC 2017", cec2017(folder), [{"suite": "cec2017", "measure": m} for m in ("error", "anytime")]))
    print_table(["data", *METHODS], rows)


def against(rows, truth):
    return [(row["low"] <= truth[row["algorithm"]] <= row["high"], row["high"] - row["cost"]) for row in rows]


def covered(folder, costs, is_known, size):
    """Whether the interval holds the true cost, and its half-width, for new algorithms that have only the suite."""

    def scores(condition):
        path = Path(tempfile.mkdtemp(dir=folder), "costs.csv")
        duckdb.execute(f"COPY (SELECT * EXCLUDE (problem) FROM ({costs}) WHERE {condition}) TO '{path}'")
        return path

    options = {"columns": {"score": "cost"}, "direction": "min"}
    archive = fresh(folder, scores(is_known), **options)
    members = archive.suite("predictive", size=size).table["problem"].to_pylist()
    archive.ingest(scores(f"NOT ({is_known}) AND problem IN {members}"), **options)
    whole = f"SELECT algorithm, avg(cost) FROM ({costs}) GROUP BY 1 QUALIFY count(*) = max(count(*)) OVER ()"
    truth = dict(duckdb.execute(whole).fetchall())
    rows = archive.compare("suite").table.to_pylist()
    return against([row for row in rows if row["predicted"] and row["algorithm"] in truth], truth)


def covered_after_runs(folder):
    """The same for optimisers that are really run: on a suite of 8 first, and then on all 24 functions."""
    archive = fresh(folder, PUBLISHED)
    archive.suite("predictive", size=8, dimensions=5)
    effort = {"algorithms": [f"minion:{name}" for name in COMPILED], "budget": "2000d", "jobs": 1}
    archive.run(selection="suite", **effort)
    new = [row for row in archive.compare("suite").table.to_pylist() if row["predicted"]]
    archive.run("bbob", dimensions=5, **effort)
    truth = {row["algorithm"]: row["cost"] for row in archive.compare("suite").table.to_pylist()}
    return against(new, truth)


def intervals(folder):
    def costs(table, dimensions):
        return f"""SELECT algorithm, suite, function, dimension, concat_ws('/', suite, function, dimension) AS problem,
            avg(least(log10(ert / dimension), 8)) AS cost
            FROM '{table}' WHERE dimension IN {list(dimensions)} GROUP BY ALL"""

    def summary(label, cases):
        inside, half = np.concatenate(cases).T
        return label, len(inside), inside.mean(), min(np.mean(case, axis=0)[0] for case in cases), half.mean()

    rows = []
    for year in (2014, 2010, 2012, 2017):
        known = f"algorithm[:4] <= '{year}'"
        cases = [covered(folder, costs(PUBLISHED, ds), known, size) for ds, sizes in CASES for size in sizes]
        rows.append(summary(f"BBOB after {year}", cases))
    archive, table = cec2017(folder), Path(folder, "cec.csv")
    duckdb.from_arrow(archive.query("FROM ert WHERE function != 2")).to_csv(str(table))
    names = archive.query("SELECT DISTINCT algorithm FROM ert")["algorithm"].to_pylist()
    cases = [
        np.concatenate([covered(folder, costs(table, [dimension]), f"algorithm != '{name}'", size) for name in names])
        for dimension, size in itertools.product((10, 30), (4, 8))
    ]
    rows.append(summary("CEC 2017, each entry", cases))
    rows.append(summary("minionpy's, really run", [covered_after_runs(folder)]))
    print_table(["new algorithms", "intervals", "covered", "in the worst case", "half-width"], rows)


def thinned(folder, runs, parts, suites):
    """Coverage when each part of the algorithms in turn is new, and keeps a few random runs. The truth has all runs."""

    def table(query):
        path = Path(tempfile.mkdtemp(dir=folder), "runs.parquet")
        duckdb.execute(f"COPY (SELECT * EXCLUDE (problem) FROM ({query})) TO '{path}'")
        return path

    def choose(archive):
        return [archive.suite("predictive", name=name, **options).table for name, options in suites.items()]

    choose(whole := fresh(folder, table(runs)))
    truth = {name: {row["algorithm"]: row["cost"] for row in whole.compare(name).table.to_pylist()} for name in suites}
    names = sorted(set.intersection(*map(set, truth.values())))
    for new in (names[part::parts] for part in range(parts)):
        archive = fresh(folder, table(f"FROM ({runs}) WHERE algorithm NOT IN {new}"))
        members = [key for suite in choose(archive) for key in suite["problem"].to_pylist()]
        few = f"""SELECT * EXCLUDE (kept, draw) REPLACE (concat_ws('@', algorithm, kept, draw) AS algorithm)
            FROM ({runs}), unnest({KEPT}) k(kept), range({THINNINGS}) d(draw)
            WHERE algorithm IN {new} AND problem IN {members}
            QUALIFY dense_rank() OVER (PARTITION BY algorithm, problem, kept, draw
                ORDER BY md5(concat_ws('@', algorithm, problem, kept, draw, run))) <= kept"""
        archive.ingest(table(few))
        for suite in suites:
            for row in archive.compare(suite).table.to_pylist():
                if row["low"] is not None:
                    name, kept, _ = row["algorithm"].split("@")
                    yield suite, int(kept), *against([row | {"algorithm": name}], truth[suite])[0]


def few_runs(folder):
    bbob = f"""SELECT *, concat_ws('/', suite, function, dimension) AS problem
        FROM '{DATA / "bbob-2009-2010" / "runs.csv"}'"""
    points = cec2017(folder).query("""
        SELECT algorithm, suite, function, dimension, problem, run_id::TEXT AS run, t.evaluations,
            t.best_error AS error, r.evaluations AS length, 'checkpoints' AS resolution
        FROM runs r JOIN trajectories t USING (run_id) WHERE function != 2""")
    duckdb.from_arrow(points).to_parquet(cec := str(Path(folder, "cec.parquet")))
    studies = [
        (f"FROM '{cec}'", (10, 30), 7, {"cec-default": {"size": 8}, "cec-error": {"size": 6, "measure": "error"}}),
        (bbob, (2, 5, 10, 20), 3, {"bbob-4": {"size": 4}, "bbob-8": {"size": 8}}),
    ]
    found = defaultdict(list)
    for runs, dimensions, parts, suites in studies:
        for dimension in dimensions:
            for suite, kept, *outcome in thinned(folder, f"{runs} WHERE dimension = {dimension}", parts, suites):
                found[suite, kept].append(outcome)
    rows = [(*key, len(own), *np.mean(own, axis=0)) for key, own in sorted(found.items())]
    print_table(["suite", "runs", "intervals", "covered", "half-width"], rows)


if __name__ == "__main__":
    for part in (predictive, features, intervals, few_runs):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(scratch)
