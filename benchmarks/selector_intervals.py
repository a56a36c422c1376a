"""How often a selector's 95% intervals cover what they say.

python benchmarks/selector_intervals.py
"""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, print_table

import kodkod
from kodkod.analyses.jobs import Job
from kodkod.analyses.selectors import fitting
from kodkod.analyses.selectors.folds import cross_validate
from kodkod.analyses.selectors.intervals import comparisons
from kodkod.analyses.selectors.settings import Settings
from kodkod.analyses.selectors.validate import validated
from kodkod.cli.demo import LOGS


def after_retraining(folder, seeds=12):
    """The demo's bootstrap with new samples, folds and forests: how often one's interval has another's value."""
    tables = []
    for seed in range(seeds):
        archive = kodkod.open(folder / f"{seed}.duckdb")
        archive.ingest(LOGS)
        archive.sample("bbob", dimensions="2,3,5", instances="1-5", size="50d", seed=seed)
        archive.features("core-unit")
        found = archive.bootstrap_selector("regression", target=1e-3, folds=6, resamples=100, seed=seed)
        tables.append(found.table.to_pylist())
    for prefix, name in (("", "default"), ("sample_", "points alone")):

        def covered(pairs, prefix=prefix):
            rows = (row for one, other in pairs for row in zip(one, other, strict=True))
            return f"{np.mean([a[f'{prefix}low'] <= b['value'] <= a[f'{prefix}high'] for a, b in rows]):.1%}"

        yield name, covered(zip(tables, tables, strict=True)), covered(itertools.permutations(tables, 2))


def on_other_functions(folder, trials=200):
    """Validate on some of MA-BBOB's 1,000 functions. The truth is what training on just those gives on the rest."""
    archive = kodkod.open(folder / "mabbob.duckdb")
    columns = {"score": "DiagonalCMA,DifferentialEvolution,RCobyla,modcma,modde", "suite": "kind", "instance": "I0"}
    table = DATA / "mabbob" / "features-and-auc-5d.csv.gz"
    archive.ingest(table, columns=columns, ignore="W*", score="auc", direction="max")
    whole = archive.validate_selector("regression", measure="auc", suite="affine", folds=10)
    print(whole.analysis.notes[-1], whole.table.select(["gap_closed", "gap_low", "gap_high"]).to_pylist()[0])
    _, validation = validated(Job(archive._store, whole.analysis.parameters))
    settings, rng = Settings("regression", trees=30), np.random.default_rng(0)
    # modcma is best on two thirds of the functions, so with it a selector seldom chooses another.
    others = validation.cases.of_algorithms(sorted(set(columns["score"].split(",")) - {"modcma"}))
    for (label, cases), count in itertools.product(
        {"all": validation.cases, "no modcma": others}.items(), (12, 24, 100)
    ):
        found = []
        for _ in range(trials):
            drawn = np.isin(cases.function, rng.choice(cases.function, count, replace=False))
            small, rest = cross_validate(cases.take(drawn), settings, folds=4), np.flatnonzero(~drawn)
            selector = fitting.fit(small.cases, settings, 0)
            _, paid = selector.losses(cases, rest, selector.choose(cases.features[rest], cases.dimension[rest]))
            stated = comparisons(small, 0)[1]
            found.append((stated["low"], cases.loss[rest, small.single_best].mean() - paid.mean(), stated["high"]))
        low, lead, high = np.transpose(found)
        inside = ((low <= truth) & (truth <= high) for truth in (lead.mean(), lead))
        yield (
            label,
            count,
            *(f"{each.mean():.1%}" for each in (*inside, lead < low, lead > high, (low > 0) & (lead <= 0))),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Interval", "has its own value", "has that of a retraining"], after_retraining(Path(scratch)))
        print_table(
            [
                "Algorithms",
                "functions",
                "has the mean lead",
                "has the true lead",
                "below",
                "above",
                "wrongly worth using",
            ],
            on_other_functions(Path(scratch)),
        )
