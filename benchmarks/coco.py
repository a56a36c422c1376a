"""From COCO tarballs to the full ERT table, whole process, against cocopp.

python benchmarks/coco.py [TARBALL...]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from common import DATA, KODKOD, OFFLINE, peer_python, print_table, run_process

COCOPP = (
    OFFLINE
    + """
import sys, warnings
warnings.simplefilter('ignore')
import cocopp
targets = [10 ** (k / 5) for k in range(10, -41, -1)]
with open('ert.csv', 'w') as table:
    for path in sys.argv[1:]:
        for cell in cocopp.load(path):
            for target, ert in zip(targets, cell.detERT(targets)):
                print(cell.algId, cell.funcId, cell.dim, target, ert, sep=',', file=table)
"""
)
SCRIPT = """
import sys
import kodkod.cli.main
sys.meta_path.insert(0, kodkod.cli.main._Without('pandas'))  # as where only kodkod is installed
archive = kodkod.open('a.duckdb')
archive.ingest(sys.argv[1:])
table = archive.query('FROM ert')
import pyarrow.csv
pyarrow.csv.write_csv(table, 'ert.csv')
"""
UNPACK = """
import sys, tarfile
from isal import igzip
for path in sys.argv[1:]:
    archive = tarfile.open(fileobj=igzip.open(path), mode='r:')
    for entry in archive:
        entry.isfile() and archive.extractfile(entry).read()
"""


def floor(paths):
    """What the two commands' libraries take to load, and to unpack the files."""
    scripts = "import click, duckdb, numpy, pyarrow.compute" + UNPACK, "import click, duckdb"
    return sum(run_process([sys.executable, "-c", script, *paths])[0] for script in scripts)


def as_script(paths):
    with tempfile.TemporaryDirectory() as folder:
        return run_process([sys.executable, "-c", SCRIPT, *paths], folder)[0]


def ours(paths):
    with tempfile.TemporaryDirectory() as folder:
        ingest = run_process([KODKOD, "ingest", "a.duckdb", *paths], folder)
        query = run_process([KODKOD, "query", "a.duckdb", "FROM ert", "-o", "ert.csv"], folder)
    return ingest[0] + query[0], max(ingest[1], query[1])


def theirs(paths):
    # cocopp unpacks and caches beside its input, so it gets fresh copies.
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copy(path, folder) for path in paths]
        return run_process([peer_python("cocopp", "cocopp==2.9.1", "six"), "-c", COCOPP, *copies], folder)


def rows(paths):
    for chosen in [paths, *([path] for path in paths if len(paths) > 1)]:
        (seconds, memory), (peer, peer_memory) = min(ours(chosen) for _ in range(3)), theirs(chosen)
        script, least = (min(measure(chosen) for _ in range(3)) for measure in (as_script, floor))
        name = chosen[0].stem if len(chosen) == 1 else f"all {len(chosen)}"
        yield name, peer, seconds, peer / seconds, script, peer / script, least, memory, peer_memory


if __name__ == "__main__":
    paths = [Path(path).resolve() for path in sys.argv[1:]] or sorted((DATA / "coco" / "archives").iterdir())
    times = ["cocopp (s)", "two commands (s)", "ratio", "one script (s)", "ratio", "floor (s)"]
    print_table(["Archives", *times, "kodkod (MB)", "cocopp (MB)"], rows(paths))
