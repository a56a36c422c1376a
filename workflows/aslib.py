"""Export as an ASlib scenario, in which time is counted in function evaluations."""

import json
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..analyses.performance.ert import cells_in, check_target, ert_matrix, ert_relation, format_target, why_unsupported
from ..analyses.suites.pool import read_pool, resolve_features, units_of
from ..archive.filters import Evaluations, Names, Numbers, problem_filter, resolve_algorithms
from ..archive.store import Store
from ..errors import KodkodError
from ..files import new_path, replacing
from ..progress import listing, log
from ..schema import sql
from ..schema.targets import FINAL_TARGET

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


def _description(name: str, algorithms: list[str], features: list[str], cutoff: int) -> str:
    """YAML, written in its JSON subset so that any name stays text."""
    fields = {
        "scenario_id": name,
        "performance_measures": ["runtime"],
        "maximize": [False],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": cutoff,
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
    store: Store,
    out: str | os.PathLike[str],
    *,
    target: float = FINAL_TARGET,
    feature_set: str | None = None,
    sample_size: str | int | None = None,
    design: str | None = None,
    algorithms: Names = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
) -> pa.Table:
    """Write an ASlib scenario to a new folder, with one instance per instance that has features.

    An algorithm's runtime is its ERT at `target` on the instance's problem, or a timeout if that is infinite.
    Features are medians over repeats and cost their sample size. Each fold holds out whole functions.
    """
    path, target = new_path(out), check_target(target)
    with store.hold():
        resolved = resolve_features(
            store, problem_filter(suite, functions, dimensions, instances), feature_set, sample_size, design
        )
        pool = read_pool(store, resolved)
        chosen = resolve_algorithms(store, algorithms)
        condition = sql.where({"algorithm": chosen, "problem": resolved["where"]["problem"]})
        names, problems = cells_in(store, ert_relation(target), condition)
        if not names:
            why = why_unsupported(store, condition)
            raise KodkodError(f"no problem with features has an ERT at {format_target(target)}: {why}")
        names = chosen or names
        ert = dict(zip(problems, ert_matrix(store, target, names, problems).ert.T, strict=True))
    complete = {problem for problem, row in ert.items() if not np.isnan(row).any()}
    keep = np.array([problem in complete for problem, _ in units_of(pool.instances)])
    if not keep.any():
        raise KodkodError("no problem has an ERT for every algorithm; choose fewer with --algorithms")
    if lacking := sorted(set(resolved["where"]["problem"]) - complete):
        log.warning("Left out, because some algorithm has no ERT there: %s.", listing(lacking))
    for note in pool.notes:
        log.warning("%s", note)

    rows = pool.instances.filter(keep).to_pylist()
    ids = [row["problem"] + ("" if row["instance"] is None else f"/i{row['instance']}") for row in rows]
    features = pool.features.drop_null()["feature"].to_pylist()
    times = np.array([ert[row["problem"]] for row in rows])
    # Above any ERT with the sample's cost, so that only failures time out.
    costs = [Evaluations.parse(resolved["size"]).at(row["dimension"]) if resolved["size"] else 0 for row in rows]
    cutoff = math.floor(times[np.isfinite(times)].max(initial=0)) + max(costs) + 1
    groups = [tuple(row["problem"].split("/")[:2]) for row in rows]
    fold = {group: n % FOLDS + 1 for n, group in enumerate(dict.fromkeys(groups))}
    runs = [
        (name, algorithm, min(time, cutoff), "ok" if time < cutoff else "timeout")
        for name, row in zip(ids, times.tolist(), strict=True)
        for algorithm, time in zip(names, row, strict=True)
    ]
    run_status = "{ok, timeout, memout, not_applicable, crash, other}"
    files: dict[str, tuple[dict[str, str], list[Any]]] = {
        "algorithm_runs": ({"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": run_status}, runs),
        "feature_values": (
            dict.fromkeys(features, "NUMERIC"),
            [(i, *v) for i, v in zip(ids, pool.values[keep].tolist(), strict=True)],
        ),
        "feature_runstatus": (
            {_STEP: "{ok, timeout, memout, presolved, crash, other, unknown}"},
            [(i, "ok") for i in ids],
        ),
        "cv": ({"fold": "NUMERIC"}, [(i, fold[group]) for i, group in zip(ids, groups, strict=True)]),
    }
    if resolved["size"]:
        files["feature_costs"] = ({_STEP: "NUMERIC"}, list(zip(ids, costs, strict=True)))
    with replacing(path) as folder:
        folder.mkdir()
        (folder / "description.txt").write_text(_description(path.name, names, features, cutoff), "utf-8")
        for name, (attributes, values) in files.items():
            _write_arff(folder / f"{name}.arff", attributes, values)
    return pa.table({"file": [f"{name}.arff" for name in files], "rows": [len(values) for _, values in files.values()]})
