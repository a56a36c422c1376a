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

from .. import __version__
from ..analyses.data.features import Samples, Sampling, choose_samples, read_pool
from ..analyses.data.fixed_target import Ert
from ..analyses.data.losses import settle
from ..analyses.data.measures import Measure
from ..analyses.data.recording import shown_deterministic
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


def _ascii(name: str) -> str:
    """ASlib allows nothing else in the names of instances and columns."""
    return "".join(letter if letter.isascii() else f"_u{ord(letter):04x}" for letter in name)


def _name(name: str) -> str:
    """Readers disagree on escapes in a header, so names are quoted only where they must be."""
    return _cell(name) if set(name) & set(" {}%,") else name


def _write_arff(path: Path, scenario: str, attributes: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row is an instance's name, then its attributes. There is one repetition."""
    columns = {"instance_id": "STRING", "repetition": "NUMERIC", **attributes}
    with path.open("w", encoding="utf-8") as file:
        file.write(f"@RELATION {_name(f'{path.stem.upper()}_{scenario}')}\n\n")
        file.writelines(f"@ATTRIBUTE {_name(name)} {kind}\n" for name, kind in columns.items())
        file.write("\n@DATA\n")
        file.writelines(",".join(map(_cell, (name, 1, *values))) + "\n" for name, *values in rows)


def _description(name: str, deterministic: dict[str, bool], features: list[str], performance: str, cutoff: int) -> str:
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
        "algorithms_deterministic": [name for name, is_so in deterministic.items() if is_so],
        "algorithms_stochastic": [name for name, is_so in deterministic.items() if not is_so],
        "features_deterministic": [],
        "features_stochastic": features,
        "number_of_feature_steps": 1,
        "default_steps": [_STEP],
        "feature_steps": {_STEP: {"provides": features}},
        # The specification does not have this, but readers of ASlib's own scenarios take the algorithms from it.
        "metainfo_algorithms": {
            name: {"configuration": "", "deterministic": is_so} for name, is_so in deterministic.items()
        },
    }
    return "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())


def _origins(store: Store, scope: Scope) -> list[str]:
    rows = store.rows(f"""
        SELECT algorithm, name, format, settings, citation
        FROM algorithms JOIN sources USING (source_id) SEMI JOIN {scope.records} USING (source_id, algorithm)
        ORDER BY ALL""")
    return [
        f"{algorithm}: from {source} ({form}), with the settings {settings}." + (f" Credit: {cite}" if cite else "")
        for algorithm, source, form, settings, cite in rows
    ]


def _readme(measure: Measure, samples: Samples, cutoff: int, origins: list[str], remarks: list[str]) -> str:
    sizes = (f"{size.stored or 'unknown'} in dimension {size.dimension or 'unknown'}" for size in samples.sizes)
    sections = {
        "Data": [
            f"Exported by kodkod {__version__} from an archive of black-box optimisation experiments.",
            "An instance is a function to optimise, named suite/function[/variant]/dimension[/instance].",
            f"The folds, {FOLDS} at most, hold out whole functions. No value is missing.",
        ],
        "Performance": [
            f"An algorithm's {measure.title}, over all instances of the function in that dimension. Lower is better.",
            "Times and costs count evaluations of the function, not seconds.",
            f"An infinite figure, as where no run reached the target, is given as {cutoff}, above all others, with "
            "the status timeout. No such cut-off was applied to the runs.",
        ],
        "Algorithms": [
            *origins,
            "Listed as deterministic are DIRECT, and those whose repeated runs on an instance were always alike. "
            "All others are taken to be stochastic.",
        ],
        "Features": [
            f"kodkod's feature set {samples.feature_set}, as medians over the samples of an instance.",
            f"Design of the samples: {samples.design or 'unknown'}. Points: {', '.join(sizes)}.",
        ],
        "Remarks": remarks,
    }
    return "\n".join("\n".join([title, "-" * len(title), *lines, ""]) for title, lines in sections.items() if lines)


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
    remarks = list(pool.notes)
    if lacking := sorted(set(samples.problems) - losses.keys()):
        remarks.append(f"Left out, because some algorithm has no {measure.title} there: {listing(lacking)}.")
    # The measure's remarks may name algorithms that are not exported, so they stay out of the readme.
    for note in (*remarks, *settled.remarks):
        log.warning("%s", note)
    exported = replace(scope.with_unknown_instances(), algorithms=tuple(names), problems=tuple(losses))
    alike = shown_deterministic(store, exported)
    deterministic = {name: name in alike for name in names}

    scenario, rows, features = _ascii(path.resolve().name), matrix.rows.to_pylist(), list(map(_ascii, matrix.names))
    ids = [_ascii(row["problem"]) + ("" if row["instance"] is None else f"/i{row['instance']}") for row in rows]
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
    texts = {
        "description.txt": _description(scenario, deterministic, features, performance, cutoff),
        "readme.txt": _readme(measure, samples, cutoff, _origins(store, exported), remarks),
    }
    with replacing(path) as folder:
        folder.mkdir()
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")
        for name, (attributes, values) in files.items():
            _write_arff(folder / f"{name}.arff", scenario, attributes, values)
    return pa.table({"file": [f"{name}.arff" for name in files], "rows": [len(values) for _, values in files.values()]})
