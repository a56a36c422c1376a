"""Judging suites that were chosen by features, wherever the archive has results on their instances."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...archive.inputs import Input
from ...archive.scope import Scope, Unit, units_of
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema.declaration import ResultTable
from ..data.features import Samples
from ..data.measures import Measure
from ..data.over_targets import richest_measure
from ..jobs import Job
from .choice import Choice, SuiteMethod
from .holdout import HoldOut
from .methods import choose_suites
from .past import Past, settle_past
from .space import Space
from .validation import SIZES, report, trials

# Other sizes mean choosing again, which only small pools and quick methods can afford.
QUICK = ("energy", "clusters", "dominating", "independent")
SMALL_POOL, LARGEST, MOST_REPEATS = 1500, 40, 30


class Judges(NamedTuple):
    """The results that judge a suite. Without any, `parameters` is None and a remark may say why."""

    parameters: dict[str, Any] | None
    inputs: list[Input]
    notes: list[str]


def find_judges(store: Store, scope: Scope, samples: Samples, measure: Measure | None, hold_out: HoldOut) -> Judges:
    """Results that cannot judge are refused only if the options ask how they should."""
    scope = replace(scope.with_unknown_instances(), problems=tuple(samples.problems))
    insist = hold_out != HoldOut()
    if not insist and not store.rows(f"FROM {scope.records} LIMIT 1"):
        return Judges(None, [], [])
    wanted = units_of(store.arrow(f"SELECT DISTINCT problem, instance FROM features WHERE {samples.condition()}"))
    try:
        settled, parameters = settle_past(store, scope, measure or richest_measure(store, scope), hold_out.per, wanted)
        usable = set(parameters.pop("units"))
        if lacking := sorted({u.problem for u in wanted if u not in usable and Unit(u.problem, None) not in usable}):
            raise KodkodError(f"few or none have run {listing(lacking, 3)}; --measure keeps to those that all have")
        if len(settled.losses.algorithms) < 2:
            raise KodkodError("it takes two algorithms that have run most of the problems")
        parameters["hold_out"] = hold_out.parameters(settled.losses.algorithms)
    except KodkodError as error:
        if insist:
            raise
        return Judges(None, [], [f"The archive's results cannot judge the suite: {error.message}."])
    return Judges(parameters, settled.inputs, settled.notes)


def equal_weights(choice: Choice, count: int) -> np.ndarray:
    """A row for each suite."""
    return np.array([np.bincount(suite.members, minlength=count) / len(suite.members) for suite in choice.suites])


def judge_choice(
    job: Job, units: list[Unit], space: Space, method: str | SuiteMethod, choice: Choice
) -> tuple[dict[ResultTable, pa.Table], list[str]]:
    """The tables and remarks of `validation.report`, for this choice and for the method's suites of other sizes."""
    options, seed = job.parameters["options"], job.seed or 0
    job = replace(job, parameters=job.parameters["judged"])
    size = round(np.mean([len(suite.members) for suite in choice.suites]))
    resizable = method in QUICK and set(options) <= {"size", "repeats", "centroid", "nearest"}
    is_quick = len(space) <= SMALL_POOL and len(choice.suites) <= MOST_REPEATS
    sizes = [one for one in SIZES if one <= min(max(2 * size, 10), LARGEST, len(space) - 1)]

    @cache
    def draw(limit: float) -> np.ndarray:
        other = choice if limit == size else choose_suites(space, method, seed=seed, **options | {"size": limit})
        return equal_weights(other, len(space))

    found = trials(Past.stored(job, units), job.parameters["hold_out"], lambda _: draw, np.ones(len(space)), seed)
    return report(found, sizes if resizable and is_quick else [], size, job.measure.title)
