"""`reproduce sampling-effects --full` with fewer repeats and resamples, and from that the time of the whole.

python benchmarks/sampling_effects.py ARCHIVE [REPEATS [RESAMPLES]]
"""

import sys
import time
from collections import Counter

from common import DATA, print_table

import kodkod
from kodkod.papers.sampling_effects import published, tables

spent = Counter()


def timed(stage, function):
    def call(*arguments):
        started = time.process_time()
        try:
            return function(*arguments)
        finally:
            spent[stage] += time.process_time() - started

    return call


def main(path, repeats=1, resamples=100):
    archive = kodkod.open(path)
    archive.ingest(DATA / "bbob-2009-2010" / "runs.csv")
    tables._validations, tables.resample_study = (
        timed("repeats", tables._validations),
        timed("resamples", tables.resample_study),
    )
    result = timed(
        "all", lambda: archive.reproduce_sampling_effects(full=True, repeats=repeats, resamples=resamples, jobs=1)
    )()
    rows = [
        ("samples, features and tables", spent["all"] - spent["repeats"] - spent["resamples"], 1),
        (f"{repeats} repeats", spent["repeats"], published.REPEATS / repeats),
        (f"{resamples} resamples", spent["resamples"], published.RESAMPLES / resamples),
    ]
    print_table(["Stage", "CPU minutes", "in full"], ((name, s / 60, s / 60 * factor) for name, s, factor in rows))
    columns = ["portfolio", "split", "size", "measure", "low", "high", "paper_low", "paper_high"]
    print_table(columns, (row.values() for row in result["sampling_effects_table5"].select(columns).to_pylist()))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
