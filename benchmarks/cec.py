"""All of CEC 2017 into a new archive, beside a bare numpy.loadtxt loop over the same files. Whole processes."""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from common import DATA, KODKOD, print_table, run_process

REPEATS = 5
LOADTXT = """
import pathlib, sys, numpy
for path in pathlib.Path(sys.argv[1]).glob("*/*"):
    if path.suffix == ".csv":
        numpy.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 52))
    else:
        numpy.loadtxt(path, delimiter="," if path.parent.name == "DES" else None)
"""


def unpack(scratch):
    """The 13 entries that have runs, in all four dimensions."""
    with tarfile.open(DATA / "cec" / "2017_D50_D100.tar.xz") as tar:
        tar.extractall(scratch, filter="data")
    for path in (DATA / "cec" / "2017").glob("*/*"):
        shutil.copyfile(path, scratch / "2017" / path.parent.name / path.name)
    shutil.rmtree(scratch / "2017" / "LSHADE-cnEpSin_stats_only")
    return scratch / "2017"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        entries, archive = unpack(Path(scratch)), Path(scratch, "a.duckdb")
        ingest = [KODKOD, "ingest", archive, "--suite", "cec2017"]
        commands = {
            "numpy.loadtxt loop, 1,560 files": [sys.executable, "-c", LOADTXT, entries],
            "kodkod ingest, the same files": [*ingest, entries],
            "kodkod ingest, one entry": [*ingest, entries / "jSO"],
        }
        times = {name: [] for name in commands}
        for _ in range(REPEATS):
            for name, command in commands.items():
                archive.unlink(missing_ok=True)
                times[name].append(run_process(command))
    print_table(["Job", f"Seconds (best of {REPEATS})", "Peak MB"], [[name, *min(t)] for name, t in times.items()])


if __name__ == "__main__":
    main()
