"""The bootstrap: resamples of each sample go through the features and the model of the fold that held it out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from ..landscape.resampling import resampled_features
from ..landscape.sets import feature_set_named
from .fitting import Selector
from .folds import Map, Validation, serial
from .models.arrays import Arrays
from .scoring import Trials, with_gap

MAX_RESAMPLES = 20_000
MAX_CHOICES = 500_000_000  # two bytes each
_TASK_VALUES = 2**22  # feature values held at once, which bounds a worker's memory
_MOST_PER_TASK = 120
_SCORED_AT_ONCE = 2**21
PERCENTILES = (2.5, 97.5)


class Batch(NamedTuple):
    """Some cases that share the design x, with their values y, (cases, n), and their box."""

    cases: np.ndarray
    x: np.ndarray
    y: np.ndarray
    lower: Sequence[float] | None = None
    upper: Sequence[float] | None = None


class Resampled(NamedTuple):
    """`options[v][f]` is (resamples, held cases) for fold f of validation v; `features` is (3, cases, features).

    Its three layers are each feature's mean, and its 2.5th and 97.5th percentiles.
    """

    options: list[list[np.ndarray]]
    features: np.ndarray


def by_name(feature_set: str) -> np.ndarray:
    """The order in which selectors hold a set's features, which is that of their names."""
    return np.argsort(feature_set_named(feature_set).names)


def check_resamples(resamples: int, choices_each: int) -> None:
    """Refuse a bootstrap past the stated limits."""
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise KodkodError(f"--resamples must be from 1 to {MAX_RESAMPLES:,}")
    if resamples * choices_each > MAX_CHOICES:
        raise KodkodError(f"that makes more than {MAX_CHOICES:,} choices; lower --resamples or --repeats")


def batch_size(resamples: int, features: int) -> int:
    """How many cases a batch may hold."""
    return int(np.clip(_TASK_VALUES // (resamples * features), 1, _MOST_PER_TASK))


def resample(
    validations: Sequence[Validation],
    batches: Iterable[Batch],
    members: Sequence[np.ndarray],
    feature_set: str,
    resamples: int,
    seed: int,
    map_tasks: Map = serial,
    stage: str = "resamples",
) -> Resampled:
    """Choose on every resample, for validations of the same cases that kept their models.

    `members` lists the cases of each batch beforehand, so that the batches themselves can be read as needed.
    """
    folds = [fold for validation in validations for fold in validation.folds]
    options = [np.empty((resamples, len(fold.held)), np.int16) for fold in folds]
    features = np.empty((3, *validations[0].cases.features.shape))

    def tasks() -> Iterator[tuple]:
        for batch in batches:
            mine = [(n, f.selector, np.flatnonzero(np.isin(batch.cases, f.held))) for n, f in enumerate(folds)]
            yield batch, [entry for entry in mine if len(entry[2])], feature_set, resamples, seed

    for found, cases in zip(map_tasks(_resample_batch, tasks(), len(members), stage), members, strict=True):
        features[:, cases] = found["features"]
        for key in found.keys() - {"features"}:
            held = folds[int(key)].held
            options[int(key)][:, np.searchsorted(held, cases[np.isin(cases, held)])] = found[key]
    ends = np.cumsum([len(validation.folds) for validation in validations])
    return Resampled([options[end - len(v.folds) : end] for v, end in zip(validations, ends, strict=True)], features)


def _resample_batch(
    batch: Batch, selectors: list[tuple[int, Selector, np.ndarray]], feature_set: str, resamples: int, seed: int
) -> Arrays:
    values = resampled_features(
        batch.x, batch.y, feature_set, seed=seed, resamples=range(resamples), lower=batch.lower, upper=batch.upper
    )
    values = values[..., by_name(feature_set)]
    found = {"features": summarised(values)}
    for key, selector, rows in selectors:
        # One sample's resamples go together, which is what makes the forests fast.
        features = values[:, rows].transpose(1, 0, 2).reshape(-1, values.shape[2])
        chosen = selector.choose(features, np.full(len(features), batch.x.shape[1]))
        found[str(key)] = chosen.reshape(len(rows), resamples).T.astype(np.int16)
    return found


def summarised(values: np.ndarray) -> np.ndarray:
    """The mean and the two percentiles along the first axis, over the values that are defined; NaN with none."""
    values = np.where(np.isnan(values).all(axis=0), np.inf, values)
    with np.errstate(invalid="ignore"):
        result = np.array([np.nanmean(values, axis=0), *np.nanpercentile(values, PERCENTILES, axis=0)])
    return np.where(np.isfinite(result), result, np.nan)


def scored(validation: Validation, options: list[np.ndarray]) -> Arrays:
    """Each measure on each resample."""
    scorer = validation.scorer
    baselines = scorer.compare(validation.methods)
    step = max(_SCORED_AT_ONCE // len(validation.methods["selector"].case), 1)
    rows = []
    for start in range(0, len(options[0]), step):
        block = validation.trials(chosen[start : start + step] for chosen in options)
        for loss, paid in zip(block.loss, block.paid, strict=True):
            rows.append(with_gap(scorer.measures(Trials(block.case, loss, paid)), baselines))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
