"""A stored selector's answer for one function, from that function's features alone."""

from typing import Any

import numpy as np

from ...archive.results import Outcome, result
from ..jobs import Job, Kind
from . import novelty, outputs
from .tables import from_rows, step_rows
from .train import Trained, load

_FAMILIAR_RATIO = 2  # a dimension or sample size within this factor of those trained on


def compute(job: Job) -> Outcome:
    """`features` has a row for the sample and one for each resample. The points themselves are not kept."""
    p = job.parameters
    trained = load(result(job.store, p["selector"], kind="selector"), job.using)
    selector, dimension = trained.selector, int(p["dimension"])
    features = None if p["features"] is None else np.array(p["features"], float)
    trust, notes = _trust(trained, dimension, p["sample_size"], features)
    if selector.makes_schedules:
        rows = [step | {"survival": 1.0} | trust for step in step_rows(selector, trained.algorithms, dimension)]
        advice = (
            "Run the steps in order until the target is hit, and start again after the last; a start above 0 resumes "
            "a paused run. The score is the chance of a hit by then on the training problems. The schedule depends "
            "on the dimension alone, so it survives all resampling."
        )
        return Outcome({outputs.RECOMMENDED_SCHEDULE: from_rows(rows)}, [advice, *notes])
    if features is None or not selector.uses_features:
        features = np.empty((2, 0))  # the sample and a resample, neither of which matters
    dimensions = np.full(len(features), dimension)
    scores = selector.scores(features[:1], dimensions[:1])[0].round(9)
    survival = np.bincount(selector.choose(features[1:], dimensions[1:]), minlength=len(scores)) / (len(features) - 1)
    names = [trained.algorithms[column] for column in selector.arrays["algorithms"]]
    rows = [
        {"rank": rank, "algorithm": names[option], "score": scores[option], "survival": survival[option]} | trust
        for rank, option in enumerate(np.argsort(-scores, kind="stable"), 1)
    ]
    why = f"which survives {rows[0]['survival']:.0%} of {len(features) - 1:,} resamples"
    advice = f"Run {rows[0]['algorithm']}, {why if selector.uses_features else 'whatever the function'}."
    return Outcome({outputs.RECOMMENDATION: from_rows(rows)}, [advice, *notes])


def _trust(
    trained: Trained, dimension: int, size: int | None, features: np.ndarray | None
) -> tuple[dict[str, Any], list[str]]:
    arrays, notes = trained.selector.arrays, []
    low, high = arrays["dimensions"].min(), arrays["dimensions"].max()
    unfamiliar = None
    if not low / _FAMILIAR_RATIO <= dimension <= high * _FAMILIAR_RATIO:
        unfamiliar = True
        notes.append(f"Dimension {dimension} is unlike anything the selector was trained on ({low} to {high}).")
    if features is None or size is None:
        why = "give a sample or a function" if trained.feature_set else "train on an archive that has samples"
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
    if not usual / _FAMILIAR_RATIO <= size <= usual * _FAMILIAR_RATIO:
        notes.append(f"The sample has {size:,} points; features vary with the size, and training used about {usual:,}.")
    return {"novelty": distance, "is_unfamiliar": bool(unfamiliar or distance > 1)}, notes


KIND = Kind("recommendation", compute, (outputs.RECOMMENDATION, outputs.RECOMMENDED_SCHEDULE))
