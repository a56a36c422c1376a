"""`suite --method predictive`: choose instances and weights by how earlier algorithms did."""

import math
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...archive.results import Outcome
from ...archive.scope import Scope, Unit
from ...archive.store import Store
from ...errors import KodkodError
from ..data.losses import Settled
from ..data.measures import Measure
from ..data.over_targets import richest_measure
from ..jobs import Job
from . import judged_outputs, outputs, predictive
from .holdout import HoldOut, known_until
from .methods import check_option, flag
from .past import Past, settle_past
from .prices import prices_of
from .validation import SIZES, Draw, Trial, report, trials

ACCURACY = 0.95
MAX_INSTANCES = 10_000
MAX_SIZE = SIZES[-1]
# With prices, the shares of the full set's cost that are tried.
SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1)


class Wish(NamedTuple):
    """How large the suite is to be: at most one of a `size`, a `share` of the full set's cost, and an `accuracy`."""

    size: int | None = None
    share: float | None = None
    accuracy: float | None = None
    cost: str | Mapping[str, float] | None = None

    def checked(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in ("size", "share", "accuracy") if getattr(self, name) is not None}
        if len(given) > 1:
            raise KodkodError(f"{' and '.join(map(flag, given))} each decide the size. Give one of them.")
        for name, value in given.items():
            check_option(name, value)
        if self.size is not None and self.cost is not None:
            raise KodkodError("With --cost, what a suite costs limits it. Give --share or --accuracy, not --size.")
        return given or {"accuracy": ACCURACY}


def settle_predictive(
    store: Store, scope: Scope, measure: Measure | None, wish: Wish, hold_out: HoldOut
) -> tuple[Settled, dict[str, Any]]:
    """The results to choose by, and the analysis's parameters."""
    options = wish.checked()
    settled, parameters = settle_past(store, scope, measure or richest_measure(store, scope), hold_out.per)
    names, count = settled.losses.algorithms, len(parameters["units"])
    if len(names) < 3 or count < 2:
        found = f"choosing by results takes 3 algorithms and 2 {parameters['per']}s, not {len(names)} and {count}."
        raise KodkodError(" ".join([found, *settled.notes]))
    if count > MAX_INSTANCES:
        raise KodkodError(f"a suite is chosen from at most {MAX_INSTANCES:,} instances, not {count:,}; narrow them")
    asked, prices = hold_out.parameters(names), None
    if wish.cost is not None:
        known = [names[place] for place in known_until(asked["years"], asked["until"])]
        prices = prices_of(store, settled.scope.narrowed(known, parameters["problems"]), wish.cost)
    return settled, parameters | {"method": predictive.NAME, "options": options, "hold_out": asked, "prices": prices}


def _drawer(prices: np.ndarray, seed: int, costs: np.ndarray) -> Draw:
    chooser = predictive.Chooser(costs, seed)
    return cache(lambda limit: chooser.weights(limit, prices)[None])


def _smallest(trial: Trial, limits: list[float], accuracy: float) -> float:
    """The first limit that meets the accuracy, as the next does too: one alone may do so by luck."""
    pairs = min(trial.pair_count, math.comb(len(trial.past.algorithms), 2))  # among few algorithms, each counts twice
    if pairs * (1 - accuracy) < 1 - 1e-9:
        raise KodkodError(
            f"{pairs} pairs of held-out algorithms are too few to show an accuracy of {accuracy:g}; "
            "give --size or --share, or a lower --accuracy"
        )
    for place, limit in enumerate(limits):
        if all(trial.at(one)["misordered"] <= 1 - accuracy + 1e-12 for one in limits[place : place + 2]):
            return limit
    best = 1 - min(row["misordered"] for row in trial.rows.values())
    raise KodkodError(
        f"no suite of up to {MAX_SIZE} instances shows an accuracy of {accuracy:g}; the best has {best:.3f}. "
        "Give a lower --accuracy, or --size"
    )


def _limit(options: dict[str, Any], prices: np.ndarray) -> float:
    """From a size or a share. Prices have the mean 1."""
    limit = min(options.get("size") or options["share"] * len(prices), len(prices))
    if limit < prices.min() * (1 - 1e-9):
        raise KodkodError(f"the cheapest instance has a share of {prices.min() / len(prices):.3g}; raise --share")
    if not _is_within_reach(limit, prices):
        raise KodkodError(f"a predictive suite has at most {MAX_SIZE} instances; lower --size or --share")
    return float(limit)


def _is_within_reach(limit: float, prices: np.ndarray) -> bool:
    """Whether it buys some unit and, at the median price, no more than the search can handle."""
    return bool(prices.min() <= limit * (1 + 1e-9) and min(limit / np.median(prices), len(prices)) <= MAX_SIZE)


def compute(job: Job) -> Outcome:
    p, units = job.parameters, [Unit(*unit) for unit in job.parameters["units"]]
    past, options, asked, seed = Past.stored(job, units), p["options"], p["hold_out"], job.seed or 0
    price = np.array([p["prices"][unit.problem] if p["prices"] else 1 for unit in units])
    prices = price / price.mean()
    steps = [share * len(units) for share in SHARES] if p["prices"] else [*SIZES, len(units)]
    limits = sorted({float(step) for step in steps if step <= len(units) and _is_within_reach(step, prices)})
    limit = None if "accuracy" in options else _limit(options, prices)
    found = trials(past, asked, partial(_drawer, prices, seed), prices, seed)
    limit = limit or _smallest(found[0], limits, options["accuracy"])
    known = past.costs[known_until(asked["years"], asked["until"])]
    weights = predictive.Chooser(known, seed).weights(limit, prices)
    judged, verdict = report(found, [one for one in limits if one <= max(2 * limit, 10)], limit, job.measure.title)

    described = job.losses(per_instance=p["per"] == "instance").problems.drop_columns("function_name").to_pylist()
    problems = {row["problem"]: row for row in described}
    pool = [problems[unit.problem] | {"instance": unit.instance} for unit in units]
    members = [pool[row] | {"repeat": 1, "weight": weights[row]} for row in np.flatnonzero(weights)]
    counts = (~np.isnan(known)).sum(axis=0)
    candidates = [
        row | {"algorithms": n, "share": s} for row, n, s in zip(pool, counts, price / price.sum(), strict=True)
    ]
    tables = {
        outputs.SUITE_MEMBERS: pa.Table.from_pylist(members),
        **judged,
        judged_outputs.SUITE_CANDIDATES: pa.Table.from_pylist(candidates),
    }
    spent = f", at {price[weights > 0].sum() / price.sum():.2%} of the full set's cost" if p["prices"] else ""
    notes = [f"Chose {len(members)} of {len(units):,} {p['per']}s by the results of {len(known):,} algorithms{spent}."]
    if "accuracy" in options:
        notes.append(
            f"That is the {'cheapest' if spent else 'smallest'} suite tried that orders {options['accuracy']:.1%} of "
            f"the pairs held out {found[0].label} as the full set does, and whose next larger one does too."
        )
    if gaps := np.isnan(known).mean():
        notes.append(f"{gaps:.1%} of the results are missing. They are estimated for the choice, but not to judge it.")
    return Outcome(tables, notes + verdict)
