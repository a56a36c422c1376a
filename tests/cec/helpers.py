"""Made-up entries, and reading them without an archive."""

import numpy as np

from kodkod.errors import KodkodError
from kodkod.loaders.reading import locate, make_options, read

MARKS = [1000, 2000, 3000, 5000, *range(10_000, 100_001, 10_000)]  # of 2014 and 2017 in 10 dimensions


def errors(seed=0, checkpoints=14, runs=51):
    """Falling errors of six digits, a run per column."""
    steps = np.random.default_rng(seed).uniform(0.05, 20 / checkpoints, (checkpoints, runs))
    return np.vectorize(lambda value: float(f"{value:.5e}"))(1e5 * np.exp(-steps.cumsum(axis=0)))


def text(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else text(content)).encode())
    return path


def outcomes(path, suite="cec2017", **options):
    """The sources at a path, and the messages of the refusals."""
    options = make_options(None, {"suite": suite, **options})
    found = [outcome for pack in locate(path) for outcome in read(pack, None, options)]
    refusals = [outcome.message for outcome in found if isinstance(outcome, KodkodError)]
    return [outcome.source for outcome in found if not isinstance(outcome, KodkodError)], refusals


def load(path, suite="cec2017", **options):
    sources, refusals = outcomes(path, suite, **options)
    assert not refusals
    (source,) = sources
    return source


def refused(path, suite="cec2017", **options):
    sources, refusals = outcomes(path, suite, **options)
    assert not sources
    return refusals[0]


def finals(source):
    """The final errors on each problem, in the order of the runs."""
    problems, values = (source.runs.table[name].to_numpy() for name in ("problem", "best_error"))
    return {problem.key: values[problems == problem.key] for problem in source.problems}


def matrix(source, marks=MARKS, problem=None):
    """Each run's best error at each mark, rebuilt from the trajectories."""
    run, spent, error = (source.runs.trajectories[name].to_numpy() for name in ("run", "evaluations", "best_error"))
    keys = source.runs.table["problem"].to_numpy()
    wanted = np.flatnonzero(keys == (problem or keys[0]))
    rows = np.searchsorted(run * 10**9 + spent, wanted * 10**9 + np.array(marks)[:, None], "right") - 1
    return np.where(run[rows] == wanted, error[rows], np.nan)
