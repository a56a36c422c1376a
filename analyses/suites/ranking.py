"""Settling what a comparison can rest on: problems or instances, with runs enough for its tests."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...archive.scope import Scope, Unit
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ..data.fixed_target import Ert
from ..data.losses import Losses, Settled, settle
from ..data.measures import Measure
from ..jobs import Job
from .dsc import can_differ, dsc_ranks, mean_ranks, runs_needed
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
        if not 1e-12 <= self.alpha <= 0.5:
            raise KodkodError(f"--alpha must lie between 1e-12 and 0.5, not {self.alpha}")

    def ranks(self, losses: Losses) -> np.ndarray:
        samples = losses.samples.tolist()
        return dsc_ranks(samples, self.alpha, self.test) if self.ranking == "dsc" else mean_ranks(samples)


class Comparable(NamedTuple):
    settled: Settled
    how: Ranking

    @property
    def units(self) -> list[Unit]:
        return self.settled.losses.units

    @property
    def parameters(self) -> dict[str, Any]:
        return self.settled.parameters | vars(self.how) | {"units": self.units}

    def only(self, units: list[Unit]) -> "Comparable":
        """These units alone, so that other runs are no input."""
        scope = self.settled.scope.narrowed(self.settled.losses.algorithms, dict.fromkeys(u.problem for u in units))
        if self.how.per == "instance":
            scope = replace(scope, instances=tuple(sorted({unit.instance or 0 for unit in units})))
        return self._replace(settled=self.settled._replace(scope=scope, losses=self.settled.losses.of_units(units)))

    def refuse_if_small(self) -> None:
        if len(self.units) < MIN_PROBLEMS:
            found = f"Friedman's test needs at least {MIN_PROBLEMS} {self.how.per}s, and {len(self.units)} can be used."
            raise KodkodError(
                " ".join([found, *(self.settled.gaps or ["Widen the filters, or run on more problems."])])
            )


def stored_comparison(job: Job) -> tuple[Ranking, Losses]:
    """The ranking in a job's parameters, and the losses of its units."""
    p = job.parameters
    how = Ranking(p["ranking"], p["test"], p["alpha"], p["per"])
    return how, job.losses(per_instance=how.per == "instance").of_units([Unit(*unit) for unit in p["units"]])


def comparable(store: Store, scope: Scope, measure: Measure, how: Ranking, *, chosen: bool = False) -> Comparable:
    """`chosen` says that instances were chosen one by one, so that runs are pooled only if there is no other way."""
    if (how.ranking == "ert") != isinstance(measure, Ert):
        raise KodkodError(f"--ranking {how.ranking} cannot rank the {measure.title}; leave it out")
    settled = settle(store, scope, measure)
    names = settled.losses.algorithms
    if len(names) > MAX_ALGORITHMS:
        raise KodkodError(f"at most {MAX_ALGORITHMS:,} algorithms can be compared; choose some with --algorithms")
    if len(names) < 2:
        found = f"a comparison needs two algorithms or more, and only {names[0]} has a {measure.title} here."
        raise KodkodError(" ".join([found, *settled.notes]))
    reason = None if how.per == "problem" else _why_pool(store, settled.scope, how, chosen)
    if reason and how.per == "instance":
        raise KodkodError(f"instances cannot be compared one by one, because {reason}; use --per problem")
    how = replace(how, per="problem" if reason else how.per or "instance")
    if reason:
        settled.remarks.insert(0, f"Working on problems, not instances, because {reason}.")
    elif how.per == "instance":
        settled = settle(store, scope, measure, per_instance=True)
    if how.ranking == "dsc":
        losses, needed = settled.losses, runs_needed(len(names), how.alpha)
        enough = can_differ(losses.runs, how.alpha)
        settled = settled.keep(
            enough,
            f"with too few runs: DSC needs {needed} of each algorithm to tell {len(names)} apart, and these have "
            f"fewer: {losses.named(~enough[:, None] & (losses.runs < needed))}. Add runs, or use --ranking mean",
        )
    return Comparable(settled, how).only(settled.losses.units)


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
