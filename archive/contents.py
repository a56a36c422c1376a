"""`info`: what an archive holds."""

import pyarrow as pa

from ..progress import listing
from .store import Store

# Item: how many there are, and some of their names.
_CONTENTS = {
    "sources": "SELECT count(*), list(name ORDER BY name) FROM sources",
    "algorithms": "SELECT count(DISTINCT algorithm), list(DISTINCT algorithm ORDER BY algorithm) FROM algorithms",
    "suites": "SELECT count(DISTINCT suite), list(DISTINCT suite ORDER BY suite) FROM problems",
    "dimensions": "SELECT count(DISTINCT dimension), list(DISTINCT dimension ORDER BY dimension) FROM problems",
    "problems": "SELECT count(*), NULL FROM problems",
    "runs": "SELECT count(*), list(DISTINCT resolution ORDER BY resolution) FROM runs",
    "trajectory points": "SELECT count(*), NULL FROM trajectories",
    "imported ERT figures": "SELECT count(*), NULL FROM imported_ert",
    "scores": "SELECT count(*), list(DISTINCT score ORDER BY score) FROM scores",
    "samples": "SELECT count(*), list(DISTINCT design ORDER BY design) FROM samples",
    "feature values": "SELECT count(*), list(DISTINCT feature_set ORDER BY feature_set) FROM features",
    "analyses": "SELECT count(*), list(DISTINCT name ORDER BY name) FROM analyses",
    "ingest notes": "SELECT count(*), list(DISTINCT kind ORDER BY kind) FROM ingest_log",
}


def info(store: Store) -> pa.Table:
    with store.hold():
        rows: list[tuple[str, int | None, str | None]] = [
            (key, None, value) for key, value in store.rows("SELECT key, value FROM about")
        ]
        rows.append(("format", None, store.format()))
        for item, query in _CONTENTS.items():
            ((count, names),) = store.rows(query)
            rows.append((item, count, listing(name for name in names or [] if name is not None) or None))
    files = store.path.iterdir() if store.path.is_dir() else [store.path]
    rows.append(("bytes", sum(file.stat().st_size for file in files), None))
    return pa.table(list(zip(*rows, strict=True)), names=["item", "count", "detail"])
