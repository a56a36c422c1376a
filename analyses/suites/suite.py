"""`suite`: choose instances that stand for many, by their features or by earlier algorithms' results."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome, Result
from ...archive.scope import Scope, Unit
from ...archive.store import Store
from ...errors import KodkodError
from ..data.features import HOW_TO_SAMPLE, Pool, Samples, Sampling, choose_samples, read_pool
from ..data.losses import settle
from ..data.measures import Measure
from ..data.options import own_object
from ..data.over_targets import richest_measure
from ..data.ranks import average_ranks
from ..jobs import Job, Kind, run_analysis
from . import from_results, judged_outputs, outputs, predictive, quality
from .choice import Choice, SuiteMethod
from .friedman import MIN_PROBLEMS
from .from_results import Wish
from .holdout import HoldOut
from .judging import equal_weights, find_judges, judge_choice
from .methods import METHODS, checked_options, choose_suites
from .space import Space


def by_results(
    store: Store, scope: Scope, measure: Measure | None, wish: Wish, hold_out: HoldOut, seed: int, name: str | None
) -> Result:
    with store.hold():
        found, parameters = from_results.settle_predictive(store, scope, measure, wish, hold_out)
    return run_analysis(
        store,
        KIND,
        parameters,
        found.inputs,
        name=name,
        seed=seed,
        notes=found.notes,
        using=[measure],
        known=found.losses,
    )


def by_features(
    store: Store,
    scope: Scope,
    measure: Measure | None,
    sampling: Sampling,
    method: str | SuiteMethod,
    options: dict[str, Any],
    scaling: str,
    hold_out: HoldOut,
    seed: int,
    name: str | None,
) -> Result:
    """With a measure, the choice is among the problems on which all the algorithms have it, and is judged by it."""
    options = checked_options(method, seed=seed, **options)
    options.pop("seed", None)
    parameters: dict[str, Any] = {"method": getattr(method, "name", method), "scaling": scaling, "options": options}
    inputs, notes = [], []
    with store.hold():
        if measure is None and scope.algorithms:
            measure = richest_measure(store, scope)
        if measure is not None:
            featured = choose_samples(store, scope, sampling).problems
            settled = settle(store, replace(scope.with_unknown_instances(), problems=tuple(featured)), measure)
            if len(settled.losses.algorithms) < 2:
                raise KodkodError("a suite is judged by how it ranks two algorithms or more; widen --algorithms")
            scope = replace(scope, problems=settled.scope.problems)
            parameters, inputs, notes = parameters | settled.parameters, settled.inputs, settled.notes
        elif not store.rows("FROM features LIMIT 1") and store.rows(f"FROM {scope.records} LIMIT 1"):
            raise KodkodError(f"{store} has no features; use --method predictive, or {HOW_TO_SAMPLE}")
        samples = choose_samples(store, scope, sampling)
        judges = find_judges(store, scope, samples, measure, hold_out)
    parameters |= {"features": samples.parameters, "judged": judges.parameters}
    inputs += samples.inputs() + [part for part in judges.inputs if part not in inputs]
    notes = list(dict.fromkeys(notes + judges.notes))
    return run_analysis(store, KIND, parameters, inputs, name=name, seed=seed, notes=notes, using=[method, measure])


def _rank_error(job: Job, pool: Pool, suites: list[np.ndarray]) -> list[dict[str, Any]]:
    """How far the algorithms' mean ranks on a suite lie from those on the whole pool, beside random suites."""
    ranks = average_ranks(job.losses().of_units([Unit(unit.problem, None) for unit in pool.matrix.units]).tied.values)
    random = quality.random_suites(len(ranks), [len(rows) for rows in suites], job.seed or 0, quality.RANDOM_SUITES)
    errors = (
        np.array([[np.abs(ranks[rows].mean(axis=0) - ranks.mean(axis=0)).mean()] for rows in group])
        for group in (suites, random)
    )
    return quality.beside_random({"rank_error": -1}, *errors)


def compute(job: Job) -> Outcome:
    p, seed = job.parameters, job.seed or 0
    if p["method"] == predictive.NAME:
        return from_results.compute(job)
    pool = read_pool(job.store, Samples.stored(p["features"]))
    space = Space(pool.matrix.values, p["scaling"])
    method = p["method"] if p["method"] in METHODS else own_object(job.using, p["method"], "suite method")
    choice = choose_suites(space, method, seed=seed, **p["options"])
    suites = [drawn.members for drawn in choice.suites]
    scores, summary = quality.assess(space, suites, seed)
    summary += _rank_error(job, pool, suites) if "measure" in p else []
    represents = np.array([np.bincount(space.nearest(members)[0], minlength=len(space)) for members in suites])
    instances, gaps = pool.matrix.rows, np.array(list(pool.missing.values()))
    sources = _sources(instances, space, choice, represents)
    tables = {
        outputs.SUITE_MEMBERS: _members(instances, choice, represents),
        outputs.SUITE_DRAWS: _draws(space, choice, scores),
        outputs.SUITE_QUALITY: pa.Table.from_pylist(summary),
        outputs.SUITE_SOURCES: pa.Table.from_pylist(sources),
        outputs.SUITE_POOL: _pool(instances, space, choice, represents),
        outputs.SUITE_FEATURES: pa.table(
            {"feature": list(pool.missing), "position": pa.array(np.cumsum(gaps == 0), mask=gaps > 0), "missing": gaps}
        ),
    }
    if tried := choice.silhouettes:
        tables[outputs.SUITE_SILHOUETTES] = pa.table({"clusters": list(tried), "silhouette": list(tried.values())})
    notes = [*pool.notes, *_remarks(space, choice, p["options"].get("size")), *_quality_remarks(summary, sources)]
    if p.get("judged"):
        judged, verdict = judge_choice(job, pool.matrix.units, space, method, choice)
        tables, notes = tables | judged, notes + verdict
    return Outcome(tables, notes, choice.replayable)


def _extended(table: pa.Table, **columns: Any) -> pa.Table:
    given = {name: column for name, column in columns.items() if column is not None}
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | given)


def _members(instances: pa.Table, choice: Choice, represents: np.ndarray) -> pa.Table:
    repeat, rows = np.nonzero(represents)
    cluster = None if choice.clusters is None else choice.clusters[rows]
    columns = {"represents": represents[repeat, rows], "weight": equal_weights(choice, len(instances))[repeat, rows]}
    return _extended(instances.take(rows), repeat=repeat + 1, cluster=cluster, **columns)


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


def _sources(instances: pa.Table, space: Space, choice: Choice, represents: np.ndarray) -> list[dict[str, Any]]:
    sources = np.array(instances["suite"].to_pylist())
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
    return rows


def _pool(instances: pa.Table, space: Space, choice: Choice, represents: np.ndarray) -> pa.Table:
    first = choice.suites[0]
    return _extended(
        instances,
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
        notes.append(f"The tests of `kodkod compare` need {MIN_PROBLEMS} instances or more; --size sets their number.")
    if first.proven is not None:
        notes.append("No smaller set exists: this is proven." if first.proven else "It is not proven the smallest.")
    if not choice.replayable:
        notes.append("The time limit cut the search short, so it is not exactly replayable; raise --time-limit.")
    return notes


def _quality_remarks(summary: list[dict[str, Any]], sources: list[dict[str, Any]]) -> list[str]:
    notes = [f"Beside random suites: {quality.in_words(summary)}."]
    if 1 < len(sources) <= 10:
        shares = ", ".join(f"{row['suite']} {row['chosen']:.3g} ({row['random']:.3g})" for row in sources)
        notes.append(f"Instances by source (and in a random suite): {shares}.")
    return notes


KIND = Kind("suite", compute, outputs.OF_SUITE + judged_outputs.OF_SUITE)
