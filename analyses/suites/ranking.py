"""Settling what a comparison can rest on: problems or instances, with runs enough for its tests."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...archive.scope import Scope, Unit
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ..data.fixed_target import Ert, FirstHit
from ..data.losses import Losses, Settled, read_losses, settle
from ..data.measures import Measure
from ..data.scores import Score
from ..data.settings import BySetting, having_settings
from ..data.significance import check_level
from ..jobs import Job
from .dsc import can_differ, dsc_ranking, mean_ranks, runs_needed
from .friedman import MIN_PROBLEMS
from .two_sample import TESTS

MAX_ALGORITHMS = 1000


@dataclass(frozen=True)
class Ranking:
    """How algorithms are ranked on each problem or, if `per` says so, on each instance."""

    ranking: str = "dsc"
    test: str = "ks"
    alpha: float = 0.05
    per: str | None = None

    def __post_init__(self) -> None:
        for option, value, known in (
            ("--ranking", self.ranking, ("dsc", "mean", "ert")),
            ("--test", self.test, TESTS),
            ("--per", self.per or "problem", ("instance", "problem")),
        ):
            if value not in known:
                raise KodkodError(f"{option} must be one of {listing(known)}, not {value!r}")
        check_level(self.alpha)

    def ranks(self, losses: Losses) -> np.ndarray:
        return self.ranked(losses)[0]

    def ranked(self, losses: Losses) -> tuple[np.ndarray, np.ndarray | None]:
        """The ranks and, for DSC, whether each unit fell back to means."""
        samples = losses.tied.samples.tolist()
        return dsc_ranking(samples, self.alpha, self.test) if self.ranking == "dsc" else (mean_ranks(samples), None)


class Comparable(NamedTuple):
    """With `on_runs`, the units are too few for Friedman's test, and the runs are the sample."""

    settled: Settled
    how: Ranking
    on_runs: bool = False

    @property
    def units(self) -> list[Unit]:
        return self.settled.losses.units

    @property
    def parameters(self) -> dict[str, Any]:
        return (
            self.settled.parameters
            | vars(self.how)
            | {"units": self.units}
            | ({"on_runs": True} if self.on_runs else {})
        )

    def only(self, units: list[Unit]) -> "Comparable":
        """These units alone, so that other runs are no input."""
        scope = self.settled.scope
        scope = scope.narrowed(scope.algorithms or (), dict.fromkeys(unit.problem for unit in units))
        if self.how.per == "instance":
            scope = replace(scope, instances=tuple(sorted({unit.instance or 0 for unit in units})))
        return self._replace(settled=self.settled._replace(scope=scope, losses=self.settled.losses.of_units(units)))

    def refuse_if_small(self) -> None:
        if len(self.units) < MIN_PROBLEMS and not self.on_runs:
            found = f"Friedman's test needs at least {MIN_PROBLEMS} {self.how.per}s, and {len(self.units)} can be used."
            raise KodkodError(
                " ".join([found, *(self.settled.gaps or ["Widen the filters, or run on more problems."])])
            )


def stored_comparison(job: Job) -> tuple[Ranking, Losses]:
    """The ranking in a job's parameters, and the losses of its units."""
    p = job.parameters
    how = Ranking(p["ranking"], p["test"], p["alpha"], p["per"])
    scope, measure = BySetting.within(job.scope, p["by"]) if p.get("by") else job.scope, job.measure
    if p.get("on_runs") and isinstance(measure, Ert):
        measure = FirstHit(measure.target)
    losses = job.known or read_losses(job.store, scope, measure, per_instance=how.per == "instance")
    return how, losses.of_units([Unit(*unit) for unit in p["units"]])


def _settle(store: Store, scope: Scope, measure: Measure, by: list[str] | None, per_instance: bool = False) -> Settled:
    """With settings to go `by`, their values take the place of the algorithms, on whole problems."""
    if by is None:
        return settle(store, scope, measure, per_instance=per_instance)
    if isinstance(measure, Score):
        raise KodkodError(f"--by goes by the settings of runs, and the imported score {measure.name} has no runs")
    scope, notes = having_settings(store, scope, by)
    settled = settle(store, scope, measure, insist=False)
    losses = read_losses(store, BySetting.within(settled.scope, by), measure)
    settled = settled._replace(losses=losses, remarks=notes + settled.remarks)
    return settled.keep(losses.present.all(axis=1), f"on which these have no result: {losses.named(~losses.present)}")


def comparable(
    store: Store, scope: Scope, measure: Measure, how: Ranking, *, chosen: bool = False, by: list[str] | None = None
) -> Comparable:
    """`chosen` says that instances were chosen one by one, so that runs are pooled only if there is no other way."""
    if (how.ranking == "ert") != isinstance(measure, Ert):
        raise KodkodError(f"--ranking {how.ranking} cannot rank the {measure.title}; leave it out")
    settled = _settle(store, scope, measure, by)
    names = settled.losses.algorithms
    if len(names) > MAX_ALGORITHMS:
        raise KodkodError(f"at most {MAX_ALGORITHMS:,} algorithms can be compared; choose some with --algorithms")
    if len(names) < 2:
        found = f"a comparison needs two algorithms or more, and only {names[0]} has a {measure.title} here."
        raise KodkodError(" ".join([found, *settled.notes]))
    reason = "the runs go by a setting" if by else None
    reason = None if how.per == "problem" else reason or _why_pool(store, settled.scope, how, chosen)
    if reason and how.per == "instance":
        raise KodkodError(f"instances cannot be compared one by one, because {reason}; use --per problem")
    how = replace(how, per="problem" if reason else how.per or "instance")
    if how.per == "instance":
        settled = _settle(store, scope, measure, by, per_instance=True)
    on_runs = not chosen and 0 < len(settled.losses.units) < MIN_PROBLEMS and bool(settled.losses.runs.all())
    if on_runs and isinstance(measure, Ert):
        settled = _settle(store, scope, FirstHit(measure.target), by, per_instance=how.per == "instance")
    if reason:
        settled.remarks.insert(0, f"Working on problems, not instances, because {reason}.")
    if how.ranking == "dsc" and not on_runs:
        losses, needed = settled.losses, runs_needed(len(names), how.alpha)
        enough = can_differ(losses.runs, how.alpha)
        settled = settled.keep(
            enough,
            f"with too few runs: DSC needs {needed} of each algorithm to tell {len(names)} apart, and these have "
            f"fewer: {losses.named(~enough[:, None] & (losses.runs < needed))}. Add runs, or use --ranking mean",
        )
    return Comparable(settled, how, on_runs).only(settled.losses.units)


def _why_pool(store: Store, scope: Scope, how: Ranking, chosen: bool) -> str | None:
    """Why each problem's runs have to be pooled, if they do."""
    ((known, unknown),) = store.rows(f"SELECT count(instance), count(*) - count(instance) FROM {scope.runs}")
    if unknown or not known:
        return "some results do not say which instance they are from"
    if how.per == "instance" or (chosen and how.ranking != "dsc"):
        return None
    if how.ranking == "ert":
        return "ERT is taken over a problem's instances (--per instance changes that)"
    count = len(scope.algorithms or ())
    needed = runs_needed(count, how.alpha)
    ((instances, problems, complete, enough),) = store.rows(f"""
        SELECT count(*), count(DISTINCT problem), count(fewest), count(*) FILTER (fewest >= {needed}) FROM (
            SELECT problem, if(count(*) = {count}, min(runs), NULL) AS fewest
            FROM (SELECT problem, instance, algorithm, count(*) AS runs FROM {scope.runs} GROUP BY ALL)
            GROUP BY problem, instance)""")
    if instances > problems and 2 * enough <= complete:
        return f"most instances have fewer than {needed} runs of some algorithm"
    return None
