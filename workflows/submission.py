"""What writing runs in COCO's and in CEC's format have in common."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ..archive.store import Store
from ..errors import KodkodError
from ..files import replacing
from ..progress import listing, log
from ..schema import ert
from ..schema.sql import literal
from ..schema.targets import FINAL_TARGET

# Either format would show such runs as failures.
UNFIT = {
    f"{ert.STOPPED} AND best_error > {FINAL_TARGET}": "were stopped at a target above 1e-8",
    "best_error IS NULL": "have no error",
}


class File(NamedTuple):
    """`path` is within the algorithm's folder, with {} for its name. `runs` counts those that no other file does."""

    algorithm: str
    path: str
    content: bytes
    runs: int = 0


def fit_runs(store: Store, runs: str, unfit: dict[str, str], format: str) -> str:
    """SQL for the runs of the cells that a format can hold. `unfit` has conditions on a run, each with its reason."""
    cases = " ".join(f"WHEN {condition} THEN {literal(reason)}" for condition, reason in unfit.items())
    judged = f"(SELECT *, min(CASE {cases} END) OVER (PARTITION BY algorithm, problem) AS unfit FROM {runs})"
    cells = dict(store.rows(f"SELECT unfit, list(DISTINCT algorithm || ' on ' || problem) FROM {judged} GROUP BY 1"))
    reasons = [f"runs of {listing(sorted(own), 3)} {reason}" for reason, own in cells.items() if reason]
    if None not in cells:
        why = "; ".join(sorted(reasons)) or f"it has none on {format}'s suites that match the options"
        raise KodkodError(f"{store} has no runs that {format}'s format can hold: {why}")
    for reason in sorted(reasons):
        log.warning("Not exported: %s.", reason)
    return f"(FROM {judged} WHERE unfit IS NULL)"


def _file_names(algorithm: str) -> Iterator[str]:
    name = re.sub(r"[^\w+-]+", "-", algorithm).strip("-")[:60] or "algorithm"
    return (name if n == 1 else f"{name}-{n}" for n in count(1))


def write_files(out: Path, files: Iterable[File]) -> pa.Table:
    """A folder for each algorithm. Returns what each holds."""
    folders: dict[str, str] = {}
    written, runs = Counter[str](), Counter[str]()
    with replacing(out) as scratch:
        for file in files:
            if file.algorithm not in folders:
                taken = {name.lower() for name in folders.values()}  # some disks know no letter case
                folders[file.algorithm] = next(n for n in _file_names(file.algorithm) if n.lower() not in taken)
            path = scratch / folders[file.algorithm] / file.path.format(folders[file.algorithm])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as stream:
                written[file.algorithm] += not stream.tell()
                stream.write(file.content)
            runs[file.algorithm] += file.runs
    rows = [{"algorithm": a, "folder": name, "files": written[a], "runs": runs[a]} for a, name in folders.items()]
    return pa.Table.from_pylist(rows)
