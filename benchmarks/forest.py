"""Stored forests against scikit-learn, on bootstrap batches: 2,000 resamples of each of some held-out samples."""

import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from common import DATA, print_table
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from threadpoolctl import threadpool_limits

import kodkod
from kodkod.analyses.data.features import Sampling
from kodkod.analyses.data.fixed_target import Ert
from kodkod.analyses.jobs import Job
from kodkod.analyses.landscape.resampling import resampled_features
from kodkod.analyses.selectors.cases import penalised
from kodkod.analyses.selectors.models import forest, scaling
from kodkod.analyses.selectors.reading import read_performance, sample_batches, with_features
from kodkod.analyses.selectors.resampled import by_name
from kodkod.analyses.selectors.validate import with_samples
from kodkod.archive.scope import Scope
from kodkod.papers.sampling_effects import published

RESAMPLES = 2000
PER_DIMENSION = 4


def study_and_batch(folder):
    """The paper's 1,440 samples, and the resampled features of a few, on which nothing is trained."""
    archive = kodkod.open(Path(folder, "forest.duckdb"))
    archive.ingest(DATA / "bbob-2009-2010" / "runs.csv")
    archive.sample("bbob", dimensions="2,5,10,20", instances="1-15", size="100d", jobs=1)
    archive.features("core", jobs=1)
    store, scope = archive._store, Scope(published.PORTFOLIOS["ICARUS", "problem"])
    settled, samples = with_samples(store, scope, Ert(), Sampling())
    study = with_features(store, read_performance(Job(store, settled.parameters)), samples)
    held, rows = [], []
    for batch in sample_batches(store, study, 360)[1]:
        chosen = np.random.default_rng(batch.x.shape[1]).choice(len(batch.y), PER_DIMENSION, replace=False)
        values = resampled_features(batch.x, batch.y[chosen], seed=0, resamples=range(RESAMPLES))
        rows.append(values[..., by_name("core")].transpose(1, 0, 2).reshape(-1, values.shape[2]))
        held += batch.cases[chosen].tolist()
    return study.cases.take(np.setdiff1d(np.arange(len(study.cases.problem)), held)), np.vstack(rows)


def fastest(work):
    """The least CPU time of three tries, and the result."""
    times = []
    for _ in range(3):
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return min(times), result


def compare(name, theirs, arrays, batch):
    their_time, expected = fastest(lambda: theirs(batch))
    our_time, found = fastest(lambda: forest.predict(arrays, batch, expected.shape[1]))
    return name, len(batch), their_time, our_time, their_time / our_time, float(np.abs(found - expected).max())


def main():
    with tempfile.TemporaryDirectory() as folder:
        cases, batch = study_and_batch(folder)
    constants = scaling.fit(cases.features, cases.feature_names)
    features, batch = scaling.apply(constants, cases.features), scaling.apply(constants, batch)
    costs = penalised(cases.performance.costs(), published.PENALTY)[cases.problem]
    leads = [costs[:, second] - costs[:, first] for first, second in combinations(range(costs.shape[1]), 2)]
    pairs = [RandomForestClassifier(random_state=0).fit(features[d != 0], d[d != 0] > 0, abs(d[d != 0])) for d in leads]
    trees = ExtraTreesRegressor(max_features="sqrt", min_samples_leaf=5, random_state=0)
    trees.fit(features, costs - costs.min(axis=1, keepdims=True))

    def chances(rows):
        return np.column_stack([model.predict_proba(rows)[:, 1] for model in pairs])

    stored = forest.from_sklearn((model, column) for column, model in enumerate(pairs))
    rows = [
        compare("pairwise-forest, bootstrap batch", chances, stored, batch),
        compare(
            "pairwise-forest, the same rows shuffled", chances, stored, np.random.default_rng(0).permutation(batch)
        ),
        compare("regression, bootstrap batch", trees.predict, forest.from_sklearn([(trees, 0)]), batch),
    ]
    print_table(["Model and input", "Rows", "scikit-learn (s)", "kodkod (s)", "Ratio", "Largest difference"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
