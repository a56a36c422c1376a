"""Computing the features that an archive's samples lack."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from ...archive.connection import registered
from ...archive.filters import Names, only_choice, parse_names
from ...archive.scope import Scope
from ...archive.sources import declare_feature_set
from ...archive.store import Store
from ...batching import batches
from ...errors import KodkodError
from ...progress import listing, log
from ...schema.sql import literal
from ...workers import Workers
from ..data.samples import SampleGroup, group_arrays, sample_groups
from .sets import FEATURE_SETS, Features, FeatureSet, compute_features, feature_set_named, instances_at_once

_SAMPLES_PER_TASK = {False: 512, True: 48}  # by whether the set uses distances: about a second of work at most


def features(store: Store, sets: Names | FeatureSet, scope: Scope, workers: Workers) -> pa.Table:
    store.require()
    store.check_writable()
    chosen = scope.with_withdrawn().on_instances
    with store.hold():
        _require_samples(store, chosen)
        named = [sets] if isinstance(sets, FeatureSet) else parse_names(sets) or [_usual_set(store)]
        definitions = [feature_set_named(name) for name in named]
        plans = {definition: _missing(store, definition, chosen) for definition in definitions}
    for definition, groups in plans.items():
        sent = definition.name if definition.name in FEATURE_SETS else definition
        tasks = ((sent, group, *arrays) for group, arrays in zip(groups, group_arrays(store, groups), strict=True))
        with batches(partial(_write, store, definition), most=200) as add:
            for _, found in workers.finished(_compute, enumerate(tasks), len(groups), f"{definition.name} features"):
                add(found)
    with store.hold():
        return pa.concat_tables(_summary(store, definition, chosen, groups) for definition, groups in plans.items())


def _require_samples(store: Store, chosen: str) -> None:
    if not store.rows(f"SELECT 1 FROM samples WHERE {chosen} LIMIT 1"):
        problems = store.values(
            "SELECT problem FROM samples GROUP BY problem ORDER BY min((suite, function, dimension))"
        )
        if problems:
            raise KodkodError(f"{store} has no sample that fits these options; it has samples of {listing(problems)}")
        raise KodkodError(f"{store} has no samples; draw some with `kodkod sample`, or `kodkod ingest` yours")


def _usual_set(store: Store) -> str:
    computed = store.values("SELECT feature_set FROM feature_sets WHERE origin = 'computed' ORDER BY 1")
    return only_choice([name for name in computed if name in FEATURE_SETS] or ["core"], None, "feature set", "--set")


def _missing(store: Store, definition: FeatureSet, chosen: str) -> list[SampleGroup]:
    """The tasks. Refuses now what would fail after the work."""
    name = literal(definition.name)
    for version, origin in store.rows(f"SELECT version, origin FROM feature_sets WHERE feature_set = {name}"):
        if (version, origin) != (definition.version, "computed"):
            held = "imported values" if origin != "computed" else f"values by version {version} of the definitions"
            raise KodkodError(
                f"{store} holds {held} as the set {definition.name}, and those never mix with new ones; "
                "choose another --set, or `kodkod remove` the sources that have them"
            )
    lacking = f"NOT EXISTS (FROM features f WHERE feature_set = {name} AND f.sample_id = samples.sample_id)"
    return [part for group in sample_groups(store, f"{chosen} AND {lacking}") for part in _tasks(definition, group)]


def _tasks(definition: FeatureSet, group: SampleGroup) -> Iterator[SampleGroup]:
    definition.check_size(group.size, group.dimension)
    step = min(_SAMPLES_PER_TASK[definition.uses_distances], instances_at_once(group.size))
    for start in range(0, len(group.sample_ids), step):
        yield group._replace(sample_ids=group.sample_ids[start : start + step])


def _compute(
    feature_set: str | FeatureSet, group: SampleGroup, x: np.ndarray, y: np.ndarray
) -> tuple[list[str], Features]:
    return group.sample_ids, compute_features(x, y, feature_set, lower=group.lower, upper=group.upper)


def _rows(sample_ids: list[str], found: Features) -> pa.Table:
    sample, feature = np.divmod(np.arange(found.values.size), len(found.names))
    return pa.table(
        {
            "sample_id": pa.array(sample_ids).take(sample),
            "feature": pa.array(found.names).take(feature),
            "position": feature,
            "value": pa.array(found.values.ravel(), mask=np.isnan(found.values).ravel()),
            "reason": pa.array(found.reasons.ravel(), pa.string()),
        }
    )


def _write(store: Store, definition: FeatureSet, results: list[tuple[list[str], Features]]) -> None:
    """Add the rows, but for samples that another process has meanwhile removed or done."""
    name = literal(definition.name)
    rows = pa.concat_tables(_rows(*result) for result in results)
    with store.write() as connection, registered(connection, _found=rows):
        added = connection.execute(f"""
            INSERT INTO features BY NAME
            SELECT {name} AS feature_set, sample_id, source_id, suite, problem, function, dimension, instance,
                design, sample_size, repeat, feature, value, reason
            FROM _found JOIN samples USING (sample_id)
            ANTI JOIN (SELECT sample_id FROM features WHERE feature_set = {name}) USING (sample_id)
            ORDER BY dimension, sample_size, suite, function, problem, instance, repeat, sample_id, position
            """).fetchall()
        if added != [(0,)]:
            declare_feature_set(connection, definition.name, definition.version, definition.scaling, "computed")


def _summary(store: Store, definition: FeatureSet, chosen: str, computed: list[SampleGroup]) -> pa.Table:
    new = pa.table({"sample_id": pa.array([key for group in computed for key in group.sample_ids], pa.string())})
    rows = f"features WHERE feature_set = {literal(definition.name)} AND {chosen}"
    with store.hold() as connection, registered(connection, _new=new):
        for reason, names, samples in store.rows(f"""
            SELECT reason, list(DISTINCT feature ORDER BY feature), count(DISTINCT sample_id)
            FROM {rows} AND value IS NULL AND sample_id IN (FROM _new) GROUP BY reason ORDER BY reason"""):
            log.info(
                "NULL in %d %s, as %s: %s.", samples, "samples" if samples > 1 else "sample", reason, listing(names, 3)
            )
        return store.arrow(f"""
            SELECT feature_set, suite, dimension, sample_size, count(DISTINCT sample_id) AS samples,
                count(DISTINCT sample_id) FILTER (sample_id IN (FROM _new)) AS computed,
                count(*) - count(value) AS undefined
            FROM {rows} GROUP BY ALL ORDER BY ALL""")
