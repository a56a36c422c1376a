"""The analyses of the SELECTOR paper, on whatever features and runs the archive holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from ...analyses.data.features import Samples, read_pool
from ...analyses.data.losses import Losses
from ...analyses.jobs import Job, Kind
from ...analyses.suites import quality
from ...analyses.suites.agreement import Trials, trials
from ...analyses.suites.choice import Choice
from ...analyses.suites.friedman import MIN_PROBLEMS
from ...analyses.suites.methods import choose_suites
from ...analyses.suites.outputs import PAIR_COUNTS
from ...analyses.suites.ranking import stored_comparison
from ...analyses.suites.selection import as_compared
from ...analyses.suites.space import Space
from ...archive.results import Outcome
from ...archive.scope import Unit
from ...errors import KodkodError
from ...progress import listing
from ...schema.declaration import (
    BIGINT,
    BIGINTS,
    DOUBLE,
    INTEGER,
    TEXT,
    Column,
    result_table,
)
from . import claims
from .published import SCALINGS, Way, default_ways, paper_ways

_RECIPE = [
    Column(
        "recipe",
        TEXT,
        "paper (unscaled features), kodkod (ranks) or source (whole suites)",
        required=True,
    ),
    Column("selection", TEXT, "How the instances were chosen", required=True),
]
REPRODUCTION_SUITES = result_table(
    "reproduction_suites",
    "The SELECTOR study, one row per way of choosing instances",
    *_RECIPE,
    Column("suites", INTEGER, "Number of suites drawn"),
    Column("smallest", INTEGER, "Instances in the smallest of them"),
    Column("largest", INTEGER, "Instances in the largest"),
    Column("edges", BIGINT, "Edges in the first suite's similarity graph"),
    Column("coverage", DOUBLE, "Mean coverage, measured on rank-scaled features for every recipe"),
    Column("random_coverage", DOUBLE, "The same for random suites of the same sizes"),
    Column("tested", INTEGER, "Suites large enough for Friedman's test"),
    Column("no_difference", BIGINTS, "Per pair, ordered as in reproduction_outcomes, suites that show no difference"),
    Column("agreement", DOUBLE, "Mean share of pairs that have the full set's outcome"),
    Column("random_agreement", DOUBLE, "The same for random suites of the same sizes"),
    Column("rank_error", DOUBLE, "Mean distance of the mean ranks from the full set's"),
    Column("random_rank_error", DOUBLE, "The same for random suites of the same sizes"),
)

REPRODUCTION_OUTCOMES = result_table(
    "reproduction_outcomes",
    "The SELECTOR study's outcomes for each pair of algorithms",
    *_RECIPE,
    *PAIR_COUNTS,
)


@dataclass
class _Study:
    """`rows[i]` is the row of `ranks` for instance i of the spaces. `papers` has the trials that the paper made too."""

    algorithms: list[str]
    ranks: np.ndarray
    rows: np.ndarray
    spaces: dict[str, Space]
    seed: int
    suites: list[dict[str, Any]] = field(default_factory=list)
    outcomes: list[dict[str, Any]] = field(default_factory=list)
    papers: dict[str, Trials] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    replayable: bool = True

    def compare(self, recipe: str, label: str, suites: list[np.ndarray], **more: Any) -> None:
        """Add the outcomes on suites given as rows of `ranks`."""
        key, sizes = {"recipe": recipe, "selection": label}, [len(rows) for rows in suites]
        tested = [rows for rows in suites if len(rows) >= MIN_PROBLEMS]
        row: dict[str, Any] = {"suites": len(suites), "smallest": min(sizes), "largest": max(sizes)}
        if tested:
            found = trials(self.ranks, tested, seed=self.seed)
            self.papers |= {} if recipe == "kodkod" else {label: found}
            pairs = found.pairs(self.algorithms)
            self.outcomes += [key | pair for pair in pairs]
            row |= {"no_difference": [pair["no_difference"] for pair in pairs]}
            row |= _side_by_side(found.quality(), "agreement", "rank_error")
        self.suites.append(key | row | {"tested": len(tested)} | more)

    def choose(self, recipe: str, way: Way) -> Choice | None:
        """Choose suites in one way, and add their outcomes; None if there are too few instances for it."""
        space = self.spaces[recipe]
        try:
            choice = choose_suites(space, way.method, seed=self.seed, **way.options)
        except KodkodError:
            self.skipped.append(f"{recipe}: {way.label}")
            return None
        members, threshold = [suite.members for suite in choice.suites], choice.suites[0].threshold
        coverage = _side_by_side(quality.assess(self.spaces["kodkod"], members, self.seed)[1], "coverage")
        edges = None if threshold is None else space.edge_count(threshold)
        self.compare(recipe, way.label, [np.unique(self.rows[m]) for m in members], edges=edges, **coverage)
        self.replayable &= choice.replayable
        return choice


def _side_by_side(rows: list[dict[str, Any]], *measures: str) -> dict[str, float]:
    wanted = [row for row in rows if row["measure"] in measures]
    return {r["measure"]: r["chosen"] for r in wanted} | {f"random_{r['measure']}": r["random"] for r in wanted}


def _spaces(job: Job, units: list[Unit], per: str | None) -> tuple[dict[str, Space], np.ndarray, list[str]]:
    """Each recipe's space over the instances that have runs and both sets of features, and their units' rows."""
    pools = {
        recipe: read_pool(job.store, Samples.stored(features))
        for recipe, features in job.parameters["features"].items()
    }
    places = {recipe: {u: row for row, u in enumerate(pool.matrix.units)} for recipe, pool in pools.items()}
    row_of = {unit: row for row, unit in enumerate(units)}
    rows = {u: row_of.get(as_compared([u], per)[0]) for u in places["paper"] if u in places["kodkod"]}
    common = [unit for unit, row in rows.items() if row is not None]
    spaces = {r: Space(pool.matrix.values[[places[r][u] for u in common]], SCALINGS[r]) for r, pool in pools.items()}
    notes = list(dict.fromkeys(note for pool in pools.values() for note in pool.notes))
    if bare := sorted(set(range(len(units))) - set(rows.values())):
        notes.append(f"In the full set, but without features to be chosen by: {listing(units[r] for r in bare)}.")
    return spaces, np.array([rows[unit] for unit in common]), notes


def _source_suites(losses: Losses) -> Iterator[tuple[str, np.ndarray]]:
    sources = np.array(losses.problems["suite"].to_pylist())
    yield "all", np.arange(len(sources))
    for source in dict.fromkeys(sources.tolist()):
        yield source, np.flatnonzero(sources == source)


def compute(job: Job) -> Outcome:
    how, losses = stored_comparison(job)
    spaces, rows, notes = _spaces(job, losses.units, how.per)
    work = _Study(losses.algorithms, how.ranks(losses), rows, spaces, job.seed or 0)
    for source, members in _source_suites(losses):
        work.compare("source", source, [members])
    matched = set()
    for way in paper_ways():
        if choice := work.choose("paper", way):
            twin = way.sized(round(np.median([len(suite.members) for suite in choice.suites])))
            if twin.options["size"] >= MIN_PROBLEMS and twin.label not in matched:
                matched.add(twin.label)
                work.choose("kodkod", twin)
    for way in (*default_ways(), *(Way(method, {}) for method in job.parameters.get("further_methods", ()))):
        work.choose("kodkod", way)
    if work.skipped:
        notes.append(f"Skipped, for want of instances to cluster: {listing(work.skipped, 12)}.")
    pairs = listing(map("/".join, combinations(losses.algorithms, 2)))
    notes.append(f"no_difference counts, of the tested suites, those that do not tell apart {pairs}.")
    published = claims.beside_published(work.papers, losses.algorithms)
    decided = claims.claims(work.papers, losses.problems["suite"].unique().to_pylist(), losses.algorithms)
    notes += [f"{'Holds' if one.holds else 'Does not hold'}: {one.claim} ({one.evidence})." for one in decided]
    notes += [claims.verdict(decided, published)] if decided else []
    tables = {
        REPRODUCTION_SUITES: work.suites,
        REPRODUCTION_OUTCOMES: work.outcomes,
        claims.REPRODUCTION_PUBLISHED: published,
        claims.REPRODUCTION_CLAIMS: [one._asdict() for one in decided],
    }
    return Outcome({table: _ragged(rows) for table, rows in tables.items() if rows}, notes, work.replayable)


def _ragged(rows: list[dict[str, Any]]) -> pa.Table:
    """A table of rows that need not all have every column."""
    return pa.table({name: [row.get(name) for row in rows] for name in {name: None for row in rows for name in row}})


KIND = Kind(
    "reproduction",
    compute,
    (REPRODUCTION_SUITES, REPRODUCTION_OUTCOMES, claims.REPRODUCTION_PUBLISHED, claims.REPRODUCTION_CLAIMS),
)
