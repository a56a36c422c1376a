"""`suite`: choose instances that stand for all those that have features."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.filters import Names, Numbers, problem_filter
from ...archive.results import Outcome, Result
from ...archive.store import Store
from ..jobs import Job, run_analysis
from . import quality
from .choice import Choice
from .friedman import MIN_PROBLEMS
from .methods import checked_options, choose_suites
from .pool import Pool, feature_input, read_pool, resolve_features
from .space import Space


def suite(
    store: Store,
    method: str = "clusters",
    *,
    size: int | None = None,
    threshold: float | None = None,
    scaling: str = "rank",
    repeats: int = 1,
    clusters: int | None = None,
    min_clusters: int | None = None,
    split: int | str | None = None,
    centroid: str | None = None,
    nearest: float | None = None,
    time_limit: float | None = None,
    feature_set: str | None = None,
    sample_size: str | int | None = None,
    design: str | None = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    instances: Numbers = None,
    seed: int = 0,
    name: str | None = None,
) -> Result:
    """Choose `repeats` benchmark suites by the cosine similarity of landscape features.

    `method` is `clusters`, `dominating`, `independent` or `minimum`; the module of that name describes its
    options. `size` asks any of them for that many instances, or the nearest number it can give.
    `scaling` is `rank`, `zscore` or `none`. Pass the result's `name` to `run` and `compare` as `selection`.
    """
    options = checked_options(
        method, size=size, threshold=threshold, repeats=repeats, clusters=clusters, min_clusters=min_clusters,
        split=split, centroid=centroid, nearest=nearest, time_limit=time_limit, seed=seed,
    )  # fmt: skip
    options.pop("seed", None)
    condition = problem_filter(suite, functions, dimensions, instances)
    features = resolve_features(store, condition, feature_set, sample_size, design)
    parameters = {"method": method, "scaling": scaling, "options": options, "features": features}
    return run_analysis(store, "suite", parameters, [feature_input(features)], name=name, seed=seed)


def compute(job: Job) -> Outcome:
    p, seed = job.parameters, job.seed or 0
    pool = read_pool(job.store, p["features"])
    space = Space(pool.values, p["scaling"])
    choice = choose_suites(space, p["method"], seed=seed, **p["options"])
    scores, summary = quality.assess(space, [drawn.members for drawn in choice.suites], seed)
    represents = np.array([np.bincount(space.nearest(s.members)[0], minlength=len(space)) for s in choice.suites])
    tables = {
        "suite_members": _members(pool, choice, represents),
        "suite_draws": _draws(space, choice, scores),
        "suite_quality": pa.Table.from_pylist(summary),
        "suite_sources": _sources(pool, space, choice, represents),
        "suite_pool": _pool(pool, space, choice, represents),
        "suite_features": pool.features,
    }
    if choice.silhouettes:
        tried = choice.silhouettes
        tables["suite_silhouettes"] = pa.table({"clusters": list(tried), "silhouette": list(tried.values())})
    notes = [*pool.notes, *_remarks(space, choice, p["options"].get("size")), *_quality_remarks(tables)]
    return Outcome(tables, notes, choice.replayable)


def _extended(table: pa.Table, **columns: Any) -> pa.Table:
    given = {name: column for name, column in columns.items() if column is not None}
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | given)


def _members(pool: Pool, choice: Choice, represents: np.ndarray) -> pa.Table:
    repeat, rows = np.nonzero(represents)
    cluster = None if choice.clusters is None else choice.clusters[rows]
    return _extended(pool.instances.take(rows), repeat=repeat + 1, cluster=cluster, represents=represents[repeat, rows])


def _draws(space: Space, choice: Choice, scores: np.ndarray) -> pa.Table:
    thresholds = [drawn.threshold for drawn in choice.suites]
    edges = {at: None if at is None else space.edge_count(at) for at in set(thresholds)}
    return pa.table(
        {
            "repeat": np.arange(len(thresholds)) + 1,
            "size": [len(drawn.members) for drawn in choice.suites],
            "threshold": pa.array(thresholds, pa.float64()),
            "edges": [edges[at] for at in thresholds],
            "proven": [drawn.proven for drawn in choice.suites],
            **{name: pa.array(s, mask=np.isnan(s)) for name, s in zip(quality.MEASURES, scores.T, strict=True)},
        }
    )


def _sources(pool: Pool, space: Space, choice: Choice, represents: np.ndarray) -> pa.Table:
    sources = np.array(pool.instances["suite"].to_pylist())
    chosen, shares = (represents > 0).mean(axis=0), represents.mean(axis=0) / len(space)
    rows = []
    for source in dict.fromkeys(sources.tolist()):
        own = np.flatnonzero(sources == source)
        rows.append(
            {
                "suite": source,
                "instances": len(own),
                "chosen": chosen[own].sum(),
                "random": chosen.mean() * len(own),
                "represents": shares[own].sum(),
                "clusters": None if choice.clusters is None else len(set(choice.clusters[own])),
                "coverage_alone": quality.measure(space, own)[0],
            }
        )
    return pa.Table.from_pylist(rows)


def _pool(pool: Pool, space: Space, choice: Choice, represents: np.ndarray) -> pa.Table:
    first = choice.suites[0]
    return _extended(
        pool.instances,
        cluster=choice.clusters,
        component=None if first.threshold is None else space.components(first.threshold),
        degree=None if first.threshold is None else space.degrees(first.threshold),
        times_chosen=(represents > 0).sum(axis=0),
        similarity=space.nearest(first.members)[1],
        vector=pa.array(list(space.vectors), pa.list_(pa.float64())),
    )


def _span(values: list[Any], style: str = "") -> str:
    return " to ".join(dict.fromkeys(format(value, style) for value in (min(values), max(values))))


def _remarks(space: Space, choice: Choice, wanted: int | None) -> list[str]:
    first, sizes = choice.suites[0], [len(drawn.members) for drawn in choice.suites]
    how = "" if first.threshold is None else f", at the threshold {_span([s.threshold for s in choice.suites], '.6g')}"
    times = f", {len(sizes)} times" if len(sizes) > 1 else ""
    notes = [f"Chose {_span(sizes)} of {len(space):,} instances{times}, by {space.vectors.shape[1]} features{how}."]
    if wanted is not None and set(sizes) != {wanted}:
        notes.append(f"That is the nearest to {wanted} that this method could give.")
    if min(sizes) < MIN_PROBLEMS:
        notes.append(f"`kodkod compare` needs {MIN_PROBLEMS} instances or more; --size sets their number.")
    if first.proven is not None:
        notes.append("No smaller set exists: this is proven." if first.proven else "It is not proven the smallest.")
    if not choice.replayable:
        notes.append("The time limit cut the search short, so it is not exactly replayable; raise --time-limit.")
    return notes


def _quality_remarks(tables: dict[str, pa.Table]) -> list[str]:
    notes = [f"Beside random suites: {quality.in_words(tables['suite_quality'].to_pylist())}."]
    sources = tables["suite_sources"].to_pylist()
    if 1 < len(sources) <= 10:
        shares = ", ".join(f"{row['suite']} {row['chosen']:.3g} ({row['random']:.3g})" for row in sources)
        notes.append(f"Instances by source (and in a random suite): {shares}.")
    return notes
