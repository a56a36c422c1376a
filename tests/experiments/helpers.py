"""Objectives, optimisers and readings that the tests of experiments share."""

import kodkod


def sphere(x):
    return float(x @ x)


SPHERE = kodkod.Function(sphere, bounds=(-2, 3), dimension=2, optimum=0)


def random_search(f):
    while True:
        f(f.rng.uniform(f.lower, f.upper))


def contents(archive):
    """All that experiments store, apart from when and how fast."""
    tables = ["runs", "trajectories", "ert", "samples", "designs", "problems", "algorithms"]
    with archive._store.hold():
        found = {
            table: archive._store.rows(f"SELECT COLUMNS(c -> c != 'seconds') FROM {table} ORDER BY ALL")
            for table in tables
        }
        return found | {"sources": archive._store.rows("SELECT * EXCLUDE (ingested_at) FROM sources ORDER BY ALL")}


def count(archive, table):
    return archive._store.values(f"SELECT count(*) FROM {table}")[0] if archive.path.exists() else 0
