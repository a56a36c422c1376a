"""`selector recommend`: ask a stored selector about a user's sample or function."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ..analyses import jobs
from ..analyses.jobs import run_analysis
from ..analyses.landscape.resampling import resampled_features
from ..analyses.landscape.sample import checked_arrays
from ..analyses.landscape.sets import FeatureSet, compute_features, feature_set_named
from ..analyses.selectors.answer import KIND
from ..analyses.selectors.stored import Trained, find_selector, load
from ..archive.filters import Numbers, parse_numbers
from ..archive.inputs import reads
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import listing, log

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
    features: Mapping[str, float] | str | None,
    dimensions: Numbers,
    direction: str,
    selector: str | None,
    using: Sequence[Any],
    size: str | int | None,
    resamples: int,
    seed: int,
    name: str | None,
) -> Recommendation:
    if sum(given is not None for given in (sample, function, features)) > 1:
        raise KodkodError("give a sample, a function or its --features, not several")
    if not 1 <= resamples <= MAX_RESAMPLES or direction not in ("min", "max"):
        raise KodkodError(f"--resamples must be from 1 to {MAX_RESAMPLES:,}, and --direction min or max")
    dimension = one_dimension(dimensions)
    with store.hold():
        stored = find_selector(store, selector)
        trained = load(stored, jobs.by_name(using))
        if isinstance(features, str):
            features, dimension = _stored_features(store, trained, features)
    points, rows = None, None
    if function is not None:
        dimension = function.problem(dimension).dimension
        if dimension and (trained.is_recomputed or trained.selector.uses_features):
            definition_of(trained, using)  # before any evaluation is spent
            points = _drawn(trained, function, dimension, size, seed)
    elif sample is not None:
        points = _given(sample, dimension, direction)
        dimension = points[0].shape[1]
    elif features is not None:
        rows, dimension = _in_order(trained, features), dimension or _only_dimension(trained)
    elif dimension is None or trained.selector.uses_features:
        alone = "" if trained.selector.uses_features else ", or just --dimensions"
        raise KodkodError(f"give a sample file, --function MODULE:NAME with its --bounds, or --features{alone}")
    if points and (trained.is_recomputed or trained.selector.uses_features):
        rows = features_of(
            trained, definition_of(trained, using), *points, resamples * trained.selector.uses_features, seed
        )
    parameters = {
        "selector": stored.analysis.analysis_id,
        "dimension": dimension,
        "sample_size": None if points is None else len(points[1]),
        "features": None if rows is None else [list(map(_rounded, row)) for row in rows],
    }
    inputs = [reads("analyses", analysis_id=[stored.analysis.analysis_id])]
    answer = run_analysis(store, KIND, parameters, inputs, name=name, seed=seed, using=using)
    return Recommendation(answer.table, answer.analysis.notes, answer.analysis.label if answer.stored else None)


def one_dimension(dimensions: Numbers) -> int | None:
    asked = parse_numbers(dimensions) or []
    if len(asked) > 1 or (asked and asked[0] < 1):
        raise KodkodError("an answer is for one dimension; give one number, from 1, to --dimensions")
    return asked[0] if asked else None


def _only_dimension(trained: Trained) -> int:
    dimension, *others = trained.selector.arrays["dimensions"].tolist()
    if others:
        raise KodkodError("say how many variables the function has, with --dimensions")
    return int(dimension)


def _stored_features(store: Store, trained: Trained, problem: str) -> tuple[dict[str, float], int | None]:
    """The medians over all its samples, and its dimension."""
    rows = store.rows(
        """SELECT feature, median(value), any_value(dimension) FROM features
        WHERE problem = ? AND feature_set = ? GROUP BY feature""",
        [problem, trained.feature_set],
    )
    if not rows:
        raise KodkodError(
            f"{store} has none of this selector's features for {problem}; give a problem's key, such as user/wing/5"
        )
    return {feature: value for feature, value, _ in rows}, rows[0][2]


def _in_order(trained: Trained, features: Mapping[str, float]) -> np.ndarray:
    if not trained.feature_names:
        raise KodkodError("this selector has no features; give just --dimensions")
    if lacking := [name for name in trained.feature_names if name not in features]:
        raise KodkodError(f"the selector also needs the features {listing(lacking)}")
    try:
        return np.array([[features[name] for name in trained.feature_names]], float)
    except (TypeError, ValueError) as error:
        raise KodkodError(f"each feature must be one number: {error}") from error


def definition_of(trained: Trained, using: Sequence[Any]) -> FeatureSet:
    """How to compute the selector's features."""
    if trained.is_recomputed:
        return feature_set_named(str(trained.feature_set))
    for own in using:
        if isinstance(own, FeatureSet) and own.name == trained.feature_set:
            return own
    raise KodkodError(
        f"kodkod cannot compute the features {trained.feature_set}; recommend takes their values as --features, and "
        "Python your FeatureSet in `using`"
    )


def design_of(trained: Trained) -> str:
    from ..experiments.designs import METHODS

    return next((name for name in METHODS if name == trained.design), "lhs")


def _drawn(
    trained: Trained, function: "Function", dimension: int, size: str | int | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    from ..experiments.sampling import draw_sample

    if not (size := size or trained.sample_size(dimension)):
        raise KodkodError("the training samples do not state their size; give one with --size")
    drawn = draw_sample(function, dimension, size, design_of(trained), seed)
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


def features_of(
    trained: Trained, definition: FeatureSet, x: np.ndarray, y: np.ndarray, resamples: int = 0, seed: int = 0
) -> np.ndarray:
    """The selector's features, in a row for the sample and one for each resample."""
    rows = compute_features(x, y, definition).values[None]
    if resamples:
        rows = np.vstack([rows, resampled_features(x, y, definition, seed=seed, resamples=range(resamples))])
    return np.vstack([_in_order(trained, dict(zip(definition.names, row, strict=True))) for row in rows])


def _rounded(value: float) -> float | None:
    return float(f"{value:.{_DIGITS}g}") if np.isfinite(value) else None
