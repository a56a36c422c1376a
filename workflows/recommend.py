"""`selector recommend`: ask a stored selector about a user's sample or function."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ..analyses import jobs
from ..analyses.jobs import run_analysis
from ..analyses.landscape.resampling import resampled_features
from ..analyses.landscape.sample import checked_arrays
from ..analyses.landscape.sets import compute_features
from ..analyses.selectors.answer import KIND
from ..analyses.selectors.resampled import by_name
from ..analyses.selectors.train import Trained, load
from ..archive.filters import Numbers, parse_numbers
from ..archive.inputs import reads
from ..archive.results import find_analyses, result
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import log

if TYPE_CHECKING:
    from ..experiments.problems import Function

MAX_RESAMPLES = 2000
_DIGITS = 9  # of a feature; the rest is rounding that depends on the function's units

SampleLike = str | os.PathLike[str] | tuple[ArrayLike, ArrayLike]


class Recommendation(NamedTuple):
    """The answer, remarks on it, and the label it is stored under, which is None if the archive is read-only."""

    table: pa.Table
    notes: list[str]
    label: str | None


def recommend(
    store: Store,
    sample: SampleLike | None,
    function: "Function | None",
    dimensions: Numbers,
    direction: str,
    selector: str | None,
    using: Sequence[Any],
    size: str | int | None,
    resamples: int,
    seed: int,
    name: str | None,
) -> Recommendation:
    if sample is not None and function is not None:
        raise KodkodError("give a sample or a function, not both")
    if not 1 <= resamples <= MAX_RESAMPLES or direction not in ("min", "max"):
        raise KodkodError(f"--resamples must be from 1 to {MAX_RESAMPLES:,}, and --direction min or max")
    asked = parse_numbers(dimensions) or []
    dimension = asked[0] if asked else None
    if len(asked) > 1 or (dimension is not None and dimension < 1):
        raise KodkodError("a recommendation is for one dimension; give one number, from 1, to --dimensions")
    with store.hold():
        if not find_analyses(store, kind="selector"):
            raise KodkodError(f"{store} has no trained selector; make one with `kodkod selector train`")
        stored = result(store, selector, kind="selector")
        trained = load(stored, jobs.by_name(using))
    points = None
    if function is not None:
        dimension = function.problem(dimension).dimension
        points = _drawn(trained, function, dimension, size, seed) if trained.feature_set and dimension else None
    elif sample is not None:
        points = _given(sample, dimension, direction)
        dimension = points[0].shape[1]
    elif dimension is None or trained.selector.uses_features:
        alone = "" if trained.selector.uses_features else ", or just --dimensions"
        raise KodkodError(f"give a sample file, or --function MODULE:NAME with its --bounds{alone}")
    parameters = {
        "selector": stored.analysis.analysis_id,
        "dimension": dimension,
        "sample_size": None if points is None else len(points[1]),
        "features": None if points is None else _features(trained, *points, resamples, seed),
    }
    inputs = [reads("analyses", analysis_id=[stored.analysis.analysis_id])]
    answer = run_analysis(store, KIND, parameters, inputs, name=name, seed=seed, using=using)
    return Recommendation(answer.table, answer.analysis.notes, answer.analysis.label if answer.stored else None)


def _drawn(
    trained: Trained, function: "Function", dimension: int, size: str | int | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    from ..experiments.designs import METHODS
    from ..experiments.sampling import draw_sample

    design = next((name for name in METHODS if name == trained.design), "lhs")
    drawn = draw_sample(function, dimension, size or trained.sample_size(dimension), design, seed)
    log.info("Evaluated the function at %s points.", f"{len(drawn.y):,}")
    return _checked("the function's sample", drawn.design.x, drawn.y, drawn.problem.direction)


def _given(sample: SampleLike, dimension: int | None, direction: str) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(sample, str | os.PathLike):
        from ..loaders.tables.samples import read_sample

        x, y = _checked(os.fspath(sample), *read_sample(sample), direction)
    else:
        x, y = _checked("the sample", *sample, direction)
    if dimension not in (None, x.shape[1]):
        raise KodkodError(f"the sample has {x.shape[1]} variables, not {dimension}; leave out --dimensions")
    return x, y


def _checked(label: str, x: ArrayLike, y: ArrayLike, direction: str) -> tuple[np.ndarray, np.ndarray]:
    """The points in an order of their own, so that the order of a file's rows cannot matter, with y to minimise."""
    points, values = checked_arrays(x, y)
    if len(values) != 1:
        raise KodkodError(f"{label} has values of {len(values)} functions; give one y per point")
    if failed := int((~np.isfinite(values)).sum()):
        raise KodkodError(f"{label} has no finite value at {failed} points; leave them out, or give them a value")
    order = np.lexsort(points.T[::-1])
    return points[order], values[0, order] * (-1 if direction == "max" else 1)


def _features(trained: Trained, x: np.ndarray, y: np.ndarray, resamples: int, seed: int) -> list | None:
    if trained.feature_set is None:
        return None
    rows = compute_features(x, y, trained.feature_set).values[None]
    if trained.selector.uses_features:
        rows = np.vstack([rows, resampled_features(x, y, trained.feature_set, seed=seed, resamples=range(resamples))])
    rows = rows[:, by_name(trained.feature_set)]
    return [[float(f"{value:.{_DIGITS}g}") if np.isfinite(value) else None for value in row] for row in rows]
