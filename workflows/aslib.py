"""Export as an ASlib scenario, in which time is counted in function evaluations."""

import json
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..analyses.data.features import Sampling, choose_samples, read_pool
from ..analyses.data.fixed_target import Ert
from ..analyses.data.losses import settle
from ..analyses.data.measures import Measure
from ..archive.scope import Scope
from ..archive.store import Store
from ..errors import KodkodError
from ..files import new_path, replacing
from ..progress import listing, log

FOLDS = 10
_STEP = "landscape"
_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def _cell(value: Any) -> str:
    return f"'{value.translate(_ESCAPES)}'" if isinstance(value, str) else repr(value)


def _write_arff(path: Path, attributes: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row is an instance's name, then its attributes. There is one repetition."""
    columns = {"instance_id": "STRING", "repetition": "NUMERIC", **attributes}
    with path.open("w", encoding="utf-8") as file:
        file.write(f"@RELATION {path.stem}\n\n")
        # Readers disagree on escapes in attribute names, so names are quoted only where they must be.
        file.writelines(
            f"@ATTRIBUTE {_cell(n) if set(n) & set(' {}%,') else n} {kind}\n" for n, kind in columns.items()
        )
        file.write("\n@DATA\n")
        file.writelines(",".join(map(_cell, (name, 1, *values))) + "\n" for name, *values in rows)


def _description(name: str, algorithms: list[str], features: list[str], performance: str, cutoff: int) -> str:
    """YAML, written in its JSON subset so that any name stays text."""
    fields = {
        "scenario_id": name,
        "performance_measures": [performance],
        "maximize": [False],
        "performance_type": ["runtime" if performance == "runtime" else "solution_quality"],
        "algorithm_cutoff_time": cutoff if performance == "runtime" else "?",
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": [],
        "features_stochastic": features,
        "number_of_feature_steps": 1,
        "default_steps": [_STEP],
        "feature_steps": {_STEP: {"provides": features}},
        "metainfo_algorithms": {name: {"configuration": "", "deterministic": False} for name in algorithms},
    }
    return "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())


def export_aslib(
    store: Store, out: str | os.PathLike[str], scope: Scope, measure: Measure, sampling: Sampling
) -> pa.Table:
    path = new_path(out)
    with store.hold():
        samples = choose_samples(store, scope, sampling)
        pool = read_pool(store, samples)
        settled = settle(store, replace(scope.with_unknown_instances(), problems=tuple(samples.problems)), measure)
    names = settled.losses.algorithms
    losses = {unit.problem: row for unit, row in zip(settled.losses.units, settled.losses.values, strict=True)}
    matrix = pool.matrix.take(np.array([unit.problem in losses for unit in pool.matrix.units]))
    if not len(matrix.rows):
        raise KodkodError(f"no problem has features and a {measure.title}; choose fewer with --algorithms")
    if lacking := sorted(set(samples.problems) - losses.keys()):
        log.warning("Left out, because some algorithm has no %s there: %s.", measure.title, listing(lacking))
    for note in (*pool.notes, *settled.remarks):
        log.warning("%s", note)

    rows, features = matrix.rows.to_pylist(), matrix.names
    ids = [row["problem"] + ("" if row["instance"] is None else f"/i{row['instance']}") for row in rows]
    times = np.array([losses[row["problem"]] for row in rows])
    charged = {size.dimension: size.charged or 0 for size in samples.sizes}
    costs = [charged[row["dimension"]] for row in rows]
    # Above any ERT with the sample's cost, so that only failures time out.
    cutoff = math.floor(times[np.isfinite(times)].max(initial=0)) + max(costs) + 1
    performance = "runtime" if isinstance(measure, Ert) else "loss"
    groups = [tuple(row["problem"].split("/")[:2]) for row in rows]
    fold = {group: n % FOLDS + 1 for n, group in enumerate(dict.fromkeys(groups))}
    runs = [
        (name, algorithm, min(time, cutoff), "ok" if time < cutoff else "timeout")
        for name, row in zip(ids, times.tolist(), strict=True)
        for algorithm, time in zip(names, row, strict=True)
    ]
    run_status = "{ok, timeout, memout, not_applicable, crash, other}"
    files: dict[str, tuple[dict[str, str], list[Any]]] = {
        "algorithm_runs": ({"algorithm": "STRING", performance: "NUMERIC", "runstatus": run_status}, runs),
        "feature_values": (
            dict.fromkeys(features, "NUMERIC"),
            [(i, *v) for i, v in zip(ids, matrix.values.tolist(), strict=True)],
        ),
        "feature_runstatus": (
            {_STEP: "{ok, timeout, memout, presolved, crash, other, unknown}"},
            [(i, "ok") for i in ids],
        ),
        "cv": ({"fold": "NUMERIC"}, [(i, fold[group]) for i, group in zip(ids, groups, strict=True)]),
    }
    if any(costs):
        files["feature_costs"] = ({_STEP: "NUMERIC"}, list(zip(ids, costs, strict=True)))
    with replacing(path) as folder:
        folder.mkdir()
        (folder / "description.txt").write_text(_description(path.name, names, features, performance, cutoff), "utf-8")
        for name, (attributes, values) in files.items():
            _write_arff(folder / f"{name}.arff", attributes, values)
    return pa.table({"file": [f"{name}.arff" for name in files], "rows": [len(values) for _, values in files.values()]})
