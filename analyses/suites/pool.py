"""The instances that a suite is chosen from, and their features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Evaluations, only_choice
from ...archive.inputs import Input, reads
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql

# A problem, and one of its instances or None.
Unit = tuple[str, int | None]
_KEYS = ("problem", "instance", "sample_size", "design", "repeat")


def unit_name(unit: Unit) -> str:
    problem, instance = unit
    return problem if instance is None else f"{problem} instance {instance}"


def units_of(table: pa.Table) -> list[Unit]:
    return list(zip(table["problem"].to_pylist(), table["instance"].to_pylist(), strict=True))


@dataclass(frozen=True)
class Pool:
    """`values` has a row per row of `instances`, and a column per feature that has a position in `features`."""

    instances: pa.Table
    features: pa.Table
    values: np.ndarray
    notes: list[str]


def resolve_features(
    store: Store, condition: str, feature_set: str | None, sample_size: str | int | None, design: str | None
) -> dict[str, Any]:
    """The one feature set, sample size and design that the options leave, and every key of their rows."""
    with store.hold():
        sets = store.values(f"SELECT DISTINCT feature_set FROM features WHERE {condition} ORDER BY 1")
        if not sets and (suites := store.values("SELECT DISTINCT suite FROM features ORDER BY 1")):
            raise KodkodError(f"{store.path} has no features that fit these options; it has some for {listing(suites)}")
        ways = "compute one with `kodkod sample` and `kodkod features`, or `kodkod ingest` a table of features"
        feature_set = only_choice(sets, feature_set, "feature set", "--set", otherwise=ways)
        condition += f" AND feature_set = {sql.literal(feature_set)}"
        size = _only_size(store, condition, sample_size)
        condition += f" AND {_size_condition(size)}"
        designs = store.values(f"SELECT DISTINCT design FROM features WHERE {condition} AND design NOT NULL ORDER BY 1")
        if design is not None or len(designs) > 1:
            condition += f" AND design = {sql.literal(only_choice(designs, design, 'sample design', '--design'))}"
        lists = ", ".join(f"list_sort(list(DISTINCT {key}))" for key in _KEYS)
        (keys,) = store.rows(f"SELECT {lists} FROM features WHERE {condition}")
    return {"size": size, "where": {"feature_set": [feature_set], **dict(zip(_KEYS, keys, strict=True))}}


def _only_size(store: Store, condition: str, given: str | int | None) -> str | None:
    """The sample size as `5000` or `100d`; None where the features came without one."""
    pairs = store.rows(f"SELECT DISTINCT sample_size, dimension FROM features WHERE {condition} ORDER BY ALL")
    known = [(size, dimension) for size, dimension in pairs if size is not None]
    if given is not None:
        wanted = Evaluations.parse(given)
        if any(size == wanted.at(dimension or 0) for size, dimension in known):
            return str(wanted)
    elif not known:
        return None
    elif len(known) == len(pairs) and len({size for size, _ in known}) == 1:
        return str(known[0][0])
    labels = [f"{size // d}d" if d and size % d == 0 else str(size) for size, d in known]
    labels += ["unknown"] if known and len(known) < len(pairs) else []
    return only_choice(
        list(dict.fromkeys(labels)), None if given is None else str(given), "sample size", "--sample-size"
    )


def _size_condition(size: str | None) -> str:
    if size is None:
        return "true"
    wanted = Evaluations.parse(size)
    return f"sample_size = {wanted.amount}" + (" * dimension" if wanted.per_dimension else "")


def feature_input(resolved: dict[str, Any]) -> Input:
    return reads("features", **resolved["where"])


def read_pool(store: Store, resolved: dict[str, Any]) -> Pool:
    """Each instance as the median of its repeats' finite values, less the features that some instance lacks."""
    cells = f"(FROM features WHERE {sql.where(resolved['where'])} AND {_size_condition(resolved['size'])})"
    with store.hold():
        names = store.values(f"SELECT DISTINCT feature FROM {cells} ORDER BY 1")
        table = store.arrow(f"""
            SELECT suite, problem, function, dimension, instance, list(position) AS positions, list(value) AS medians
            FROM (SELECT suite, problem, function, dimension, instance, feature,
                    median(value) FILTER (isfinite(value)) AS value FROM {cells} GROUP BY ALL)
            JOIN (SELECT feature, dense_rank() OVER (ORDER BY feature) - 1 AS position
                FROM (SELECT DISTINCT feature FROM {cells})) USING (feature)
            GROUP BY ALL ORDER BY suite, function, dimension, problem, instance""")
    positions, medians = (table[name].combine_chunks() for name in ("positions", "medians"))
    values = np.full((len(table), len(names)), np.nan)
    where = positions.value_parent_indices().to_numpy(), positions.flatten().to_numpy()
    values[where] = medians.flatten().to_numpy(zero_copy_only=False)
    return _without_gaps(table.drop_columns(["positions", "medians"]), names, values)


def _without_gaps(instances: pa.Table, names: list[str], values: np.ndarray) -> Pool:
    notes = []
    missing = ~np.isfinite(values)
    # One flat or failed instance must not cost all the others their features.
    usual = 2 * missing.sum(axis=0) < len(values)
    blank = 2 * missing[:, usual].sum(axis=1) > usual.sum()
    if blank.any():
        left_out = listing(map(unit_name, units_of(instances.filter(blank))))
        notes.append(f"Left out, lacking most features: {left_out}.")
    gaps = missing[~blank].sum(axis=0)
    if gaps.any():
        notes.append(f"Features dropped because some instance lacks them: {listing(np.array(names)[gaps > 0])}.")
    features = pa.table({"feature": names, "position": pa.array(np.cumsum(gaps == 0), mask=gaps > 0), "missing": gaps})
    return Pool(instances.filter(~blank), features, values[~blank][:, gaps == 0], notes)
