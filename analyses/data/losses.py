"""A measure's losses by problem and algorithm, and settling which of them may stand side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ...archive.connection import state_of
from ...archive.inputs import Input
from ...archive.scope import Scope, Unit, units_of
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from .fixed_budget import Error
from .measures import Measure
from .recording import irregularities, what_was_recorded
from .rounding import tied
from .scores import Score

GONE = "the data that it was run on is no longer all in the archive"
_ARRAYS = {"value": "values", "losses": "samples", "runs": "runs", "is_upper_bound": "is_bound", "raw": "is_raw"}


@dataclass(frozen=True)
class Losses:
    """Arrays of units by algorithms. `problems` has each unit's suite, problem, function, dimension and function_name.

    `values` is NaN where there is no figure. `samples` holds the losses behind each value, and `runs` counts their
    runs, of which an imported ERT has none. A value that `is_raw` compares with its own row only. `further` has
    whatever other figures the measure gives of each cell.
    """

    measure: Measure
    algorithms: list[str]
    units: list[Unit]
    problems: pa.Table
    values: np.ndarray
    samples: np.ndarray
    runs: np.ndarray
    is_bound: np.ndarray
    is_raw: np.ndarray
    further: dict[str, np.ndarray]
    state: object  # of the archive when they were read

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def dimensions(self) -> np.ndarray:
        """Each unit's, or NaN."""
        return np.array(self.problems["dimension"].to_numpy(), float)

    @property
    def costs(self) -> np.ndarray:
        """The values on the measure's scale for averaging over problems; NaN where they have none."""
        with np.errstate(divide="ignore"):
            return self.measure.cost(np.where(self.is_raw, np.nan, self.values), self.dimensions[:, None])

    @property
    def padded(self) -> np.ndarray:
        """The samples as an array of units by algorithms by runs, each rising and padded with NaN."""
        samples = self.samples[self.present]
        counts = np.zeros(self.values.shape, int)
        counts[self.present] = [len(sample) for sample in samples]
        array = np.full((*counts.shape, counts.max()), np.nan)
        array[np.arange(counts.max()) < counts[..., None]] = np.concatenate(list(samples))
        return np.sort(array, axis=2)

    @cached_property
    def tied(self) -> "Losses":
        """The losses to rank and test by, in which results that differ only by rounding are equal."""
        present, is_score = self.present, isinstance(self.measure, Score)
        if not (is_score or isinstance(self.measure, Error)) or not present.any():  # others are computed, not written
            return self
        counts, samples, values = self.runs[present], self.samples.copy(), self.values.copy()
        row, column = np.repeat(np.nonzero(present), counts, axis=1)
        runs = tied(np.concatenate(list(samples[present])), row, column, self.is_raw[row, column] | is_score)
        runs, starts = runs[np.lexsort((runs, column, row))], counts.cumsum() - counts
        samples[present] = np.fromiter(np.split(runs, starts[1:]), object)
        if is_score:
            values[present] = np.add.reduceat(runs, starts) / counts
        else:
            values[present] = runs[starts + (counts - 1) // 2] / 2 + runs[starts + counts // 2] / 2
        return replace(self, samples=samples, values=values)

    def _cells(self, index: Any) -> "Losses":
        arrays = {name: getattr(self, name)[index] for name in _ARRAYS.values()}
        return replace(self, further={name: array[index] for name, array in self.further.items()}, **arrays)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Losses":
        places = np.array(rows, int)
        units = [self.units[int(row)] for row in rows]
        return replace(self._cells(places), units=units, problems=self.problems.take(places))

    def of_algorithms(self, kept: ArrayLike) -> "Losses":
        """The algorithms that a mask keeps, or those in these places."""
        places = np.arange(len(self.algorithms))[np.asarray(kept)]
        return replace(self._cells(np.s_[:, places]), algorithms=[self.algorithms[place] for place in places])

    def of_units(self, units: Sequence[Unit]) -> "Losses":
        """These units, on which every algorithm must have a figure."""
        place = {self.units[row]: int(row) for row in np.flatnonzero(self.present.all(axis=1))}
        if lost := [unit for unit in units if unit not in place]:
            raise KodkodError(f"{GONE}: some algorithms have no results on {listing(lost)}")
        return self.take([place[unit] for unit in units])

    def cells_of(self, runs: pa.Table) -> np.ndarray:
        """Each run's place in the flattened arrays, from its algorithm, problem and instance; -1 if it has none."""
        row, column = ({key: place for place, key in enumerate(listed)} for listed in (self.units, self.algorithms))
        rows = np.array([row.get(unit, row.get(Unit(unit.problem, None), -1)) for unit in units_of(runs)], int)
        columns = np.array([column[name] for name in runs["algorithm"].to_pylist()], int)
        return np.where(rows < 0, -1, rows * len(column) + columns)

    def named(self, marks: np.ndarray) -> str:
        """The marked cells by algorithm, for a message."""
        return listing(
            f"{self.algorithms[column]} ({listing((self.units[row] for row in np.flatnonzero(marks[:, column])), 2)})"
            for column in np.argsort(-marks.sum(axis=0), kind="stable")
            if marks[:, column].any()
        )


def read_losses(store: Store, scope: Scope, measure: Measure, *, per_instance: bool = False) -> Losses:
    """Every algorithm of the scope, on each unit on which one of them has a figure."""
    with store.hold():
        state = state_of(store.file)
        cells = store.arrow(measure.cells(store, scope, per_instance))
        names = scope.names(store)
        problems = store.arrow(f"""
            SELECT suite, problem, function, dimension, function_name FROM problems WHERE {scope.on_problems}
            ORDER BY suite, function, dimension, problem""")
    keys, order = units_of(cells), {key: place for place, key in enumerate(problems["problem"].to_pylist())}
    units = sorted(set(keys), key=lambda unit: (order[unit.problem], unit.instance is None, unit.instance))
    row, column = ({key: place for place, key in enumerate(listed)} for listed in (units, names))
    where = [row[key] for key in keys], [column[name] for name in cells["algorithm"].to_pylist()]

    def filled(name: str, empty: Any) -> np.ndarray:
        array = np.full((len(units), len(names)), empty)
        array[where] = cells[name].to_numpy()
        return array

    problems = problems.take(np.array([order[unit.problem] for unit in units], int))
    further = {
        name: filled(name, np.nan) for name in cells.column_names if name not in (*_ARRAYS, "algorithm", *Unit._fields)
    }
    return Losses(
        measure,
        names,
        units,
        problems,
        values=filled("value", np.nan),
        samples=filled("losses", None),
        runs=filled("runs", 0),
        is_bound=filled("is_upper_bound", False),
        is_raw=filled("raw", False),
        further=further,
        state=state,
    )


def complete_block(have: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of rows and of columns that meet in true cells only, as many cells as a quick search finds.

    Figures over different problems do not compare, so either a problem or an algorithm has to go.
    """
    fullest = have[np.argsort(-have.sum(axis=1), kind="stable")]
    candidates = np.unique(np.r_[fullest, np.logical_and.accumulate(fullest)], axis=0)
    widths = candidates.sum(axis=1)
    covers = (candidates.astype(np.float32) @ have.T == widths[:, None]) & (widths[:, None] > 0)
    best = np.lexsort((widths, covers.sum(axis=1) * widths))[-1]
    return covers[best], candidates[best]


class Settled(NamedTuple):
    """Losses that may stand side by side, and the scope of just these.

    `missing` counts the units left out for each algorithm's sake, and `gaps` says in words which units were.
    """

    scope: Scope
    losses: Losses
    missing: dict[str, int]
    remarks: list[str]
    gaps: list[str]

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *self.gaps]

    @property
    def parameters(self) -> dict[str, Any]:
        return self.scope.parameters | self.losses.measure.parameters

    @property
    def inputs(self) -> list[Input]:
        return self.losses.measure.inputs(self.scope)

    def keep(self, kept: ArrayLike, why: str) -> "Settled":
        """Only the units of a mask, with a remark on the others."""
        units, gaps = self.losses.units, self.gaps
        if dropped := [unit for unit, is_kept in zip(units, np.ravel(kept), strict=True) if not is_kept]:
            noun = "problems" if dropped[0].instance is None else "instances"
            gaps = [*gaps, f"Left out {len(dropped)} of {len(units)} {noun}, {why}."]
        losses = self.losses.take(np.flatnonzero(kept))
        problems = dict.fromkeys(unit.problem for unit in losses.units)
        scope = self.scope.narrowed(self.scope.algorithms or losses.algorithms, problems)
        return Settled(scope, losses, self.missing, self.remarks, gaps)


class _LeftOut(NamedTuple):
    kept: ArrayLike
    remark: str


def _have_no_figure(store: Store, scope: Scope, losses: Losses, insist: bool) -> _LeftOut | None:
    measure, kept = losses.measure, losses.present.any(axis=0)
    if not kept.any():
        raise KodkodError(f"{store} cannot give any {measure.title}: {what_was_recorded(store, scope, measure.target)}")
    if not kept.all():
        silent = losses.of_algorithms(~kept).algorithms
        why = what_was_recorded(store, replace(scope, algorithms=tuple(silent)), measure.target)
        if raw := losses.of_algorithms(losses.is_raw.any(axis=0)).algorithms:
            why += f", which do not compare with the raw values of {listing(raw)}, where there is no known optimum"
        if insist and scope.algorithms:
            raise KodkodError(
                f"{store} has no {measure.title} for {listing(silent)} ({why}); "
                "try another --measure, --target or --budget, or other --algorithms"
            )
        return _LeftOut(kept, f"Left out, having no {measure.title}: {listing(silent)} ({why}).")
    return None


def _cannot_take_part(store: Store, scope: Scope, losses: Losses, insist: bool) -> _LeftOut | None:
    """The algorithms that have no figure at all or, failing such, that share no unit with the most others."""
    if silent := _have_no_figure(store, scope, losses, insist):
        return silent
    if losses.present.all(axis=1).any():
        return None
    kept, _ = complete_block(losses.present.T)
    others = listing(losses.of_algorithms(~kept).algorithms)
    if insist and scope.algorithms:
        raise KodkodError(
            f"on no problem does every algorithm have any {losses.measure.title}; leave {others} out of --algorithms"
        )
    return _LeftOut(kept, f"Left out, not having the problems that the others share: {others}.")


def _taking_part(
    store: Store, scope: Scope, measure: Measure, per_instance: bool, insist: bool, rule: Callable[..., _LeftOut | None]
) -> Settled:
    """The losses of the algorithms that a `rule` does not leave out."""
    losses = read_losses(store, scope, measure, per_instance=per_instance)
    notes = irregularities(store, scope)
    # Those that are left may compare more finely among themselves, so they are read again.
    while left_out := rule(store, scope, losses, insist):
        scope, insist = replace(scope, algorithms=tuple(losses.of_algorithms(left_out.kept).algorithms)), False
        losses = read_losses(store, scope, measure, per_instance=per_instance)
        notes.append(left_out.remark)
    lacking = (~losses.present).sum(axis=0)
    missing = {name: int(count) for name, count in zip(losses.algorithms, lacking, strict=True) if count}
    return Settled(scope, losses, missing, notes, [])


def settle(store: Store, scope: Scope, measure: Measure, *, per_instance: bool = False, insist: bool = True) -> Settled:
    """The algorithms of a scope on the units that they all have, since not run is not failed.

    Where they share none, the largest block that does is kept. With `insist`, no algorithm that the scope names may
    be left out.
    """
    with store.hold():
        found = _taking_part(store, scope, measure, per_instance, insist, _cannot_take_part)
        gaps = ~found.losses.present
        why = f"on which these have no result: {found.losses.named(gaps)}. --algorithms chooses what to compare"
        settled = found.keep(~gaps.any(axis=1), why)
        return settled._replace(remarks=settled.remarks + measure.remarks(store, settled.scope))


def settle_with_gaps(store: Store, scope: Scope, measure: Measure) -> Settled:
    """The algorithms that have any figure, for a table with a row per problem, in which a gap misleads nobody."""
    with store.hold():
        found = _taking_part(store, scope, measure, False, True, _have_no_figure)
        scope = found.scope.narrowed(found.losses.algorithms, (unit.problem for unit in found.losses.units))
        return found._replace(scope=scope, remarks=found.remarks + measure.remarks(store, scope))


def settle_costs(store: Store, scope: Scope, measure: Measure) -> Settled:
    """The same, on the problems whose losses may be averaged with those of others."""
    settled = settle(store, scope, measure)
    known = ~np.isnan(settled.losses.costs).any(axis=1) & ~np.isnan(settled.losses.dimensions)
    if not known.any():
        raise KodkodError(
            f"{store} has no {measure.title} that compares across problems: "
            "their optima are unknown or beaten, or their dimensions unknown"
        )
    settled = settled.keep(known, "whose dimension is unknown, or whose optimum is unknown or beaten")
    if not np.isfinite(settled.losses.values).any():
        raise KodkodError(f"no algorithm has a finite {measure.title} anywhere; choose an easier --target")
    if settled.losses.is_bound.any():
        settled.remarks.append("Some runs did not record that exact target or budget, so costs are upper bounds.")
    return settled
