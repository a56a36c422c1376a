"""Earlier algorithms' results as one table of costs, which may have gaps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...archive.scope import Scope, Unit
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ..data.fixed_target import Ert
from ..data.losses import GONE, Losses, Settled, read_losses
from ..data.measures import Measure
from ..data.over_targets import UNSOLVED, OverTargets
from ..data.recording import irregularities, what_was_recorded
from ..jobs import Job

MAX_ALGORITHMS = 3000
# Instances are told apart only if so much of their table is filled. COCO's differ from year to year.
FILLED = 0.9
# Gaps are filled from this many principal components, in so many rounds.
COMPONENTS, ROUNDS = 8, 25


class Past(NamedTuple):
    """`costs` is algorithms by units, and NaN where there is no result."""

    algorithms: list[str]
    units: list[Unit]
    costs: np.ndarray

    @classmethod
    def of(cls, losses: Losses, units: Sequence[Unit], per: str) -> "Past":
        """With `per` problem, an instance has its problem's cost."""
        place = {unit: row for row, unit in enumerate(losses.units)}
        rows = [place.get(unit if per == "instance" else Unit(unit.problem, None), -1) for unit in units]
        costs = np.vstack([finite_costs(losses), np.full(len(losses.algorithms), np.nan)])
        return cls(losses.algorithms, list(units), costs[rows].T)

    @classmethod
    def stored(cls, job: Job, units: Sequence[Unit]) -> "Past":
        per = job.parameters["per"]
        past = cls.of(job.losses(per_instance=per == "instance"), units, per)
        if np.isnan(past.costs).all(axis=0).any():
            raise KodkodError(GONE)
        return past


def finite_costs(losses: Losses) -> np.ndarray:
    """An ERT costs at most `UNSOLVED`. Any other infinite cost counts as the worst finite one on its unit."""
    costs = losses.costs
    if isinstance(losses.measure, Ert):
        return np.minimum(costs, UNSOLVED)
    finite = np.ma.masked_invalid(costs)
    return np.clip(costs, *(end.filled(0) for end in (finite.min(1, keepdims=True), finite.max(1, keepdims=True))))


def filled(costs: np.ndarray) -> np.ndarray:
    """The costs, with each gap estimated from the algorithm's other results by shrunken principal components."""
    gaps = np.isnan(costs)
    if not gaps.any():
        return costs
    known = np.ma.masked_invalid(costs)
    least, centre, most = (each.filled(known.mean()) for each in (known.min(0), known.mean(0), known.max(0)))
    values = np.where(gaps, centre, costs)
    for _ in range(ROUNDS):
        centre = values.mean(axis=0)
        values = np.where(gaps, np.clip(centre + _smoothed(values - centre), least, most), costs)
    return values


def _smoothed(centred: np.ndarray) -> np.ndarray:
    """Its leading components, less the variance of the next one, which is taken for noise."""
    if len(centred) > centred.shape[1]:
        return _smoothed(centred.T).T
    variances, axes = np.linalg.eigh(centred @ centred.T)
    count = max(1, min(COMPONENTS, len(centred) // 3))
    noise = variances[-count - 1] if len(variances) > count else 0
    kept = 1 - max(noise, 0) / np.maximum(variances[-count:], np.finfo(float).tiny)
    return (axes[:, -count:] * kept) @ (axes[:, -count:].T @ centred)


def _dense_part(have: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the units that are not rare, and of the algorithms that have most of those."""
    units, algorithms = np.ones(len(have), bool), np.ones(have.shape[1], bool)
    while True:
        counts = have[:, algorithms].sum(axis=1)
        common = units & (3 * counts > counts.max(initial=0))
        broad = algorithms & (2 * have[common].sum(axis=0) > common.sum())
        if (common == units).all() and (broad == algorithms).all():
            return units, algorithms
        units, algorithms = common, broad


def _read(store: Store, scope: Scope, measure: Measure, per: str | None, wanted: Sequence[Unit]) -> tuple[Losses, str]:
    """The losses by instance, if that is asked for or the results allow it, and else by problem."""
    if per == "instance" or (per is None and not isinstance(measure, Ert | OverTargets)):
        losses = read_losses(store, scope, measure, per_instance=True)
        named = all(unit.instance is not None for unit in losses.units) and set(wanted) <= set(losses.units)
        if per and not named:
            raise KodkodError("some results do not say which instance they are from; use --per problem")
        broad = losses.present[:, 2 * losses.present.sum(axis=0) > losses.present.sum(axis=0).max(initial=0)]
        if per or (named and broad.size and broad.mean() >= FILLED):
            return losses, "instance"
    return read_losses(store, scope, measure), "problem"


def settle_past(
    store: Store, scope: Scope, measure: Measure, per: str | None, wanted: Sequence[Unit] = ()
) -> tuple[Settled, dict[str, Any]]:
    """The results that can judge a suite, and the parameters that name them. `wanted` are instances to tell apart."""
    if per not in (None, "instance", "problem"):
        raise KodkodError(f"--per must be one of instance, problem, not {per!r}")
    losses, per = _read(store, scope, measure, per, wanted)
    if not losses.present.any():
        raise KodkodError(f"{store} cannot give any {measure.title}: {what_was_recorded(store, scope, measure.target)}")
    units, algorithms = _dense_part(~np.isnan(losses.costs))
    if not units.any():
        raise KodkodError(
            f"the algorithms share too few problems whose {measure.title} can be averaged, which takes a known optimum "
            "and dimension; narrow them with --algorithms or --suite"
        )
    if algorithms.sum() > MAX_ALGORITHMS:
        raise KodkodError(f"a suite is judged by at most {MAX_ALGORITHMS:,} algorithms; choose some with --algorithms")
    notes, kept = irregularities(store, scope), [losses.units[row] for row in np.flatnonzero(units)]
    if not units.all():
        rare = listing((losses.units[row] for row in np.flatnonzero(~units)), 4)
        notes.append(f"Left out, as few algorithms have a cost there that can be averaged: {rare}.")
    scope = scope.narrowed(losses.of_algorithms(algorithms).algorithms, dict.fromkeys(unit.problem for unit in kept))
    if not algorithms.all():
        narrow = listing(losses.of_algorithms(~algorithms).algorithms)
        notes.append(f"Left out, lacking the {measure.title} on half of the {per}s or more: {narrow}.")
        # Those that are left may compare more finely among themselves.
        losses = read_losses(store, scope, measure, per_instance=per == "instance")
    settled = Settled(scope, losses, {}, notes + measure.remarks(store, scope), [])
    return settled, settled.parameters | {"per": per, "units": kept}
