"""Stored samples as the arrays that features are computed from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...archive.store import Store
from ...errors import KodkodError
from ...schema.sql import one_of

_READ_VALUES = 2**22  # opening the archive is slow, so this much is read at a time


class SampleGroup(NamedTuple):
    """Samples on one design and in one box: that of the design, else of the problem, else None."""

    sample_ids: list[str]
    design_id: str
    size: int
    dimension: int
    lower: list[float] | None
    upper: list[float] | None


def sample_groups(store: Store, condition: str) -> list[SampleGroup]:
    """The samples that meet an SQL `condition` on the table `samples`, in an order that their content decides."""
    rows = store.rows(f"""
        SELECT list(sample_id ORDER BY s.suite, s.function, problem, instance, sample_id), design_id,
            max(len(y)), max(s.dimension), coalesce(d.lower, p.lower) AS low, coalesce(d.upper, p.upper) AS high
        FROM (FROM samples WHERE {condition}) s
        LEFT JOIN designs d USING (design_id) LEFT JOIN problems p USING (problem)
        GROUP BY design_id, low, high ORDER BY 4, 3, design_id, low, high""")
    return [SampleGroup(*row) for row in rows]


def group_arrays(store: Store, groups: Sequence[SampleGroup]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each group's x, (n, D), and y, (samples, n). The values of a maximised problem are negated."""
    bundle: list[SampleGroup] = []
    values = 0
    for position, group in enumerate(groups, 1):
        bundle.append(group)
        values += group.size * (len(group.sample_ids) + group.dimension)
        if values >= _READ_VALUES or position == len(groups):
            yield from _read(store, bundle)
            bundle, values = [], 0


def _read(store: Store, groups: list[SampleGroup]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    with store.hold():
        wanted = one_of("design_id", {group.design_id for group in groups})
        points = _by_key(store.arrow(f"SELECT design_id, flatten(x) FROM designs WHERE {wanted}"))
        wanted = one_of("sample_id", [key for group in groups for key in group.sample_ids])
        samples = store.arrow(
            f"SELECT sample_id, y, direction FROM samples LEFT JOIN problems USING (problem) WHERE {wanted}"
        )
    signs = [-1 if direction == "max" else 1 for direction in samples["direction"].to_pylist()]
    values = {key: sign * y for sign, (key, y) in zip(signs, _by_key(samples).items(), strict=False)}
    for group in groups:
        x = points.get(group.design_id, np.empty(0))
        y = [values.get(key, np.empty(0)) for key in group.sample_ids]
        if len(x) != group.size * group.dimension or any(len(row) != group.size for row in y):
            raise KodkodError(
                f"{store}: the samples on design {group.design_id} were removed meanwhile, or do not fit it; "
                "try again, and if this persists run `kodkod check`"
            )
        yield x.reshape(group.size, group.dimension), np.array(y)


def _by_key(table: pa.Table) -> dict[str, np.ndarray]:
    return {key.as_py(): row.values.to_numpy(zero_copy_only=False) for key, row in zip(*table.columns[:2], strict=True)}
