"""A stored selector's answer for one function, from that function's features alone."""

from typing import Any

import numpy as np

from ...archive.results import Outcome, result
from ..data.fixed_budget import Error
from ..data.fixed_target import Ert
from ..data.scores import Score
from ..jobs import Job, Kind
from . import novelty, outputs
from .models.by_dimension import nearness
from .stored import Trained, load
from .tables import from_rows, step_rows

_FAMILIAR_RATIO = 2  # a dimension or sample size within this factor of those trained on
_SCHEDULE = (
    "Run the steps in order until the target is hit, and start again after the last; a start above 0 resumes a paused "
    "run. The score is the chance of a hit by then on the training problems. `kodkod selector minimize` does all that."
)
_RELAY = (
    "Run the steps in order until the budget is spent. Pause each run at its cutoff, or once it has not improved for "
    "its patience, and resume it if it comes again. `kodkod selector minimize` does that; it also starts each run at "
    "the best point so far and polishes at the end, which the expected loss does not count on."
)


def compute(job: Job) -> Outcome:
    """`features` has a row for the sample and one for each resample. The points themselves are not kept."""
    p = job.parameters
    trained = load(result(job.store, p["selector"], kind="selector"), job.using)
    selector, dimension = trained.selector, int(p["dimension"])
    features = None if p["features"] is None else np.array(p["features"], float)
    trust, notes = _trust(trained, dimension, p["sample_size"], features)
    if selector.makes_schedules:
        expected, aim = _expected(trained, dimension, 0)
        steps = step_rows(selector, trained.algorithms, dimension)
        rows = [step | {"expected": expected, "survival": 1.0} | trust for step in steps]
        advice = _RELAY if selector.is_relay else _SCHEDULE
        advice = (
            f"Run {steps[0]['algorithm']}: in training, taking turns gained nothing." if len(steps) == 1 else advice
        )
        return Outcome({outputs.RECOMMENDED_SCHEDULE: from_rows(rows)}, [advice, aim, *notes])
    if features is None or not selector.uses_features:
        features = np.empty((2, 0))  # the sample and a resample, neither of which matters
    dimensions = np.full(len(features), dimension)
    scores = selector.scores(features[:1], dimensions[:1])[0].round(9)
    survival, order = np.full(len(scores), np.nan), np.argsort(-scores, kind="stable")
    why = "" if selector.uses_features else ", whatever the function"
    if resamples := len(features) - 1:
        survival = np.bincount(selector.choose(features[1:], dimensions[1:]), minlength=len(scores)) / resamples
        why = why or f", which survives {survival[order[0]]:.0%} of {resamples:,} resamples"
    rows = [
        {"rank": rank, "algorithm": trained.members[option], "score": scores[option], "survival": survival[option]}
        | {"expected": _expected(trained, dimension, option)[0], **trust}
        for rank, option in enumerate(order, 1)
    ]
    notes = [f"Run {rows[0]['algorithm']}{why}.", _expected(trained, dimension, order[0])[1], *notes]
    return Outcome({outputs.RECOMMENDATION: from_rows(rows)}, notes)


def _expected(trained: Trained, dimension: int, option: int) -> tuple[float, str]:
    """An answer's usual loss, and a sentence on that and on what the selector aims at."""
    arrays, measure = trained.selector.arrays, trained.measure
    aim = f"The aim is the {'best' if isinstance(measure, Error | Score) else 'least'} {measure.title}."
    if trained.selector.is_relay:
        aim += f" Here that is {trained.budget(dimension):,} evaluations."
    if "expected" not in arrays:
        return np.nan, f"{aim} Train the selector again to learn what to expect."
    nearest = nearness(arrays, np.empty((1, 0)), np.array([dimension]))[0].argmax()
    cost, solved = arrays["expected"][nearest, option], arrays["solved"][nearest, option]
    where = f"training problems in {arrays['dimensions'][nearest]} dimensions"
    if isinstance(measure, Ert):
        loss = 10**cost * dimension
        usual = f", and by their geometric mean should take {loss:,.0f} evaluations here" if solved else ""
        return loss, f"{aim} It solves {solved:.0%} of the {where}{usual}."
    if isinstance(measure, Error):
        return 10**cost, f"{aim} Expect an error of {10**cost:.3g}, the geometric mean over the {where}."
    return cost, f"{aim} Expect a loss of {cost:.3g}, the mean over the {where}."


def _trust(
    trained: Trained, dimension: int, size: int | None, features: np.ndarray | None
) -> tuple[dict[str, Any], list[str]]:
    arrays, notes = trained.selector.arrays, []
    low, high = arrays["dimensions"].min(), arrays["dimensions"].max()
    unfamiliar = None
    if not low / _FAMILIAR_RATIO <= dimension <= high * _FAMILIAR_RATIO:
        unfamiliar = True
        notes.append(f"Dimension {dimension} is unlike anything the selector was trained on ({low} to {high}).")
    if features is None:
        why = "train on an archive that has samples"
        if trained.feature_set:
            why = "give a sample or a function" if trained.is_recomputed else "give its --features"
        notes.append(f"To learn whether the function resembles those trained on, {why}.")
        return {"novelty": None, "is_unfamiliar": unfamiliar}, notes
    distance = novelty.novelty(arrays, features[0])
    if distance > 1:
        why = (
            f"its features lie {distance:.1f} times as far from every training sample as is usual at most"
            if np.isfinite(distance)
            else "features that every training sample has are undefined on it"
        )
        notes.append(
            f"The function is unlike anything the selector was trained on: {why}. Treat the answer as a guess."
        )
    usual = trained.sample_size(dimension)
    if size and usual and not usual / _FAMILIAR_RATIO <= size <= usual * _FAMILIAR_RATIO:
        notes.append(f"The sample has {size:,} points; features vary with the size, and training used about {usual:,}.")
    return {"novelty": distance, "is_unfamiliar": bool(unfamiliar or distance > 1)}, notes


KIND = Kind("recommendation", compute, (outputs.RECOMMENDATION, outputs.RECOMMENDED_SCHEDULE))
