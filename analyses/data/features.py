"""Choosing one feature set, sample size and design, and reading the features as a matrix."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from ...archive.filters import only_choice
from ...archive.inputs import Input, reads
from ...archive.scope import Scope, Unit, units_of
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ...schema.evaluations import Evaluations

HOW_TO_SAMPLE = "draw samples with `kodkod sample` and compute them with `kodkod features`, or `kodkod ingest` a table"


@dataclass(frozen=True)
class Sampling:
    """The user's choice among the stored samples. What is left out must be the only choice that there is."""

    feature_set: str | None = None
    size: str | int | None = None
    design: str | None = None
    size_option: str = "--size"


class Size(NamedTuple):
    """A dimension's stored sample size, and the evaluations to charge for it. They differ where none was stored."""

    dimension: int | None
    stored: int | None
    charged: int | None


def _dimension(problem: str) -> int | None:
    last = problem.rpartition("/")[2]
    return None if last == "?" else int(last)


@dataclass(frozen=True)
class Samples:
    """The chosen samples, by name. Without a `feature_set` they are rows of `samples`, and else of `features`."""

    feature_set: str | None
    design: str | None
    sizes: list[Size]
    problems: list[str]
    instances: list[int | None]
    repeats: list[int | None]
    members: list[Unit] | None = None

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> Self:
        """From an analysis's parameters."""
        if where := fields.get("where"):  # as suites of format 0001 have them
            size = Evaluations.parse(fields["size"]) if fields["size"] else None
            counts = {d: size.at(d or 0) if size else None for d in map(_dimension, where["problem"])}
            fields = {
                "feature_set": where["feature_set"][0],
                "design": where["design"][0],
                "sizes": [(dimension, count, count) for dimension, count in counts.items()],
                **{f"{key}s": where[key] for key in ("problem", "instance", "repeat")},
            }
        samples = cls(**fields)
        members = samples.members and [Unit(*member) for member in samples.members]
        return replace(samples, sizes=[Size(*size) for size in samples.sizes], members=members)

    @property
    def parameters(self) -> dict[str, Any]:
        return asdict(self)

    def inputs(self, relation: str = "features") -> list[Input]:
        """The chosen rows of `features` or of `samples`, one entry per dimension."""
        shared: dict[str, Any] = {"design": [self.design], "instance": self.instances, "repeat": self.repeats}
        if relation == "features":
            shared["feature_set"] = [self.feature_set]
        return [
            reads(relation, problem=problems, sample_size=[size.stored], **shared)
            for size in self.sizes
            if (problems := [key for key in self.problems if _dimension(key) == size.dimension])
        ]

    def condition(self, relation: str = "features") -> str:
        """The same in SQL."""
        parts = " OR ".join(f"({sql.where(part['where'])})" for part in self.inputs(relation))
        return f"({parts}) AND {Scope(members=tuple(self.members) if self.members else None).on_instances}"


def _named_set(store: Store, scope: Scope, name: str | None) -> str:
    sets = store.values(f"SELECT DISTINCT feature_set FROM features WHERE {scope.on_instances} ORDER BY 1")
    if not sets and (suites := store.values("SELECT DISTINCT suite FROM features ORDER BY 1")):
        raise KodkodError(f"{store} has no features that fit these options; it has some for {listing(suites)}")
    if name is not None and name not in sets:
        name = next((held for held in sets if held.casefold() == name.casefold()), name)
    return str(only_choice(sets, name, "feature set", "--set", otherwise=HOW_TO_SAMPLE))


def _sizes(pairs: list[tuple[int | None, int | None]], sampling: Sampling, smallest: bool) -> list[Size]:
    """One of each dimension's stored sizes, which rise."""
    labels = dict.fromkeys("unknown" if n is None else f"{n // d}d" if d and n % d == 0 else str(n) for d, n in pairs)
    choices = f"choose with {sampling.size_option}: {listing(labels, 20)}"
    if sampling.size is not None:
        wanted = Evaluations.parse(sampling.size)
        chosen = {d: Size(d, n, wanted.at(d or 0)) for d, n in pairs if n in (None, wanted.at(d or 0))}
        if not chosen:
            raise KodkodError(f"the archive has no sample size {wanted}; {choices}")
        return list(chosen.values())
    if len(dict(pairs)) < len(pairs) and not smallest:
        raise KodkodError(f"the archive has more than one sample size; {choices}")
    return list({d: Size(d, n, n) for d, n in reversed(pairs)}.values())[::-1]


def choose_samples(
    store: Store, scope: Scope, sampling: Sampling, *, featured: bool = True, any_will_do: bool = False
) -> Samples:
    """One design and size of the samples that have a stored feature set or, unless `featured`, of all samples.

    With `any_will_do`, the first design and the smallest size stand in for options left out.
    """
    with store.hold():
        name = _named_set(store, scope, sampling.feature_set) if featured else None
        rows = f"features WHERE feature_set = {sql.literal(name)} AND" if featured else "samples WHERE"
        rows += f" {scope.on_instances}"
        designs = {held or "unknown": held for held in store.values(f"SELECT DISTINCT design FROM {rows} ORDER BY 1")}
        if not designs:
            raise KodkodError(f"{store} has no samples of these problems and instances; draw some with `kodkod sample`")
        given = sampling.design.lower() if sampling.design else next(iter(designs)) if any_will_do else None
        design = designs[only_choice(list(designs), given, "sample design", "--design")]
        rows += f" AND {sql.one_of('design', [design])}"
        pairs = store.rows(f"SELECT DISTINCT dimension, sample_size FROM {rows} ORDER BY 1, 2 NULLS FIRST")
        sizes = _sizes(pairs, sampling, any_will_do)
        sized = " OR ".join(f"({sql.where({'dimension': [s.dimension], 'sample_size': [s.stored]})})" for s in sizes)
        lists = ", ".join(f"list_sort(list(DISTINCT {key}))" for key in ("problem", "instance", "repeat"))
        ((problems, instances, repeats),) = store.rows(f"SELECT {lists} FROM {rows} AND ({sized})")
    members = [member for member in scope.members or () if member.problem in problems]
    return Samples(name, design, sizes, problems, instances, repeats, members or None)


@dataclass(frozen=True)
class FeatureMatrix:
    """`values` has a row for each of the `rows`, and a column for each of the `names`; NaN where undefined."""

    rows: pa.Table
    names: list[str]
    values: np.ndarray

    def take(self, kept: np.ndarray) -> Self:
        """The rows that a mask keeps."""
        return replace(self, rows=self.rows.filter(kept), values=self.values[kept])

    @property
    def units(self) -> list[Unit]:
        return units_of(self.rows)


def read_features(store: Store, samples: Samples, *, per_instance: bool = False) -> FeatureMatrix:
    """A row for each sample, or for each instance with the medians over its samples."""
    keys = "suite, problem, function, dimension, instance" + ("" if per_instance else ", repeat, sample_id")
    cells = f"(FROM features WHERE {samples.condition()})"
    if per_instance:
        cells = f"(SELECT {keys}, feature, median(value) FILTER (isfinite(value)) AS value FROM {cells} GROUP BY ALL)"
    with store.hold():
        names = store.values(f"SELECT DISTINCT feature FROM features WHERE {samples.condition()} ORDER BY 1")
        table = store.arrow(
            f"""SELECT {keys}, list(position - 1) AS positions, list(value) AS numbers FROM {cells}
            JOIN unnest($1::VARCHAR[]) WITH ORDINALITY AS names(feature, position) USING (feature)
            GROUP BY ALL ORDER BY suite, function, dimension, {keys}""",
            [names],
        )
    positions, numbers = (table[name].combine_chunks() for name in ("positions", "numbers"))
    values = np.full((len(table), len(names)), np.nan)
    where = positions.value_parent_indices().to_numpy(), positions.flatten().to_numpy()
    values[where] = numbers.flatten().to_numpy(zero_copy_only=False)
    return FeatureMatrix(table.drop_columns(["positions", "numbers"]), names, values)


class Pool(NamedTuple):
    """Instances with no missing feature. `missing` counts, for each stored feature, the instances that lack it."""

    matrix: FeatureMatrix
    missing: dict[str, int]
    notes: list[str]


def read_pool(store: Store, samples: Samples) -> Pool:
    """Each instance as the median of its repeats, less the features that some instance lacks."""
    matrix, notes = read_features(store, samples, per_instance=True), []
    lacks = ~np.isfinite(matrix.values)
    # One flat or failed instance must not cost all the others their features.
    usual = 2 * lacks.sum(axis=0) < len(lacks)
    blank = 2 * lacks[:, usual].sum(axis=1) > usual.sum()
    if blank.any():
        notes.append(f"Left out, lacking most features: {listing(matrix.take(blank).units)}.")
    missing = dict(zip(matrix.names, lacks[~blank].sum(axis=0).tolist(), strict=True))
    if dropped := [name for name, count in missing.items() if count]:
        notes.append(f"Features dropped because some instance lacks them: {listing(dropped)}.")
    matrix, whole = matrix.take(~blank), [not count for count in missing.values()]
    names = [name for name, count in missing.items() if not count]
    return Pool(FeatureMatrix(matrix.rows, names, matrix.values[:, np.array(whole, bool)]), missing, notes)
