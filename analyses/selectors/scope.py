"""Turning a user's options into the explicit parameters and inputs of a selection analysis."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...archive.filters import (
    Evaluations,
    Names,
    Numbers,
    only_choice,
    parse_numbers,
    problem_filter,
    resolve_algorithms,
)
from ...archive.inputs import Input, reads, reads_ert
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ...schema.targets import FINAL_TARGET
from ..performance.ert import cells_in, check_target, ert_matrix, ert_relation, format_target, why_unsupported

Samples = dict[str, Any]
HOW_TO_SAMPLE = "draw samples with `kodkod sample`, then compute them with `kodkod features`"


@dataclass
class Scope:
    """The algorithms and problems that all have an ERT at the target, and remarks on what was left out."""

    target: float
    algorithms: list[str]
    problems: list[str]
    notes: list[str] = field(default_factory=list)

    @property
    def parameters(self) -> dict[str, Any]:
        """What `reading.read_performance` needs."""
        return {"target": self.target, "algorithms": self.algorithms, "problems": self.problems}

    @property
    def inputs(self) -> list[Input]:
        """The runs and imported figures behind those ERTs."""
        return reads_ert(self.algorithms, self.problems)

    def keep(self, problems: set[str], lacking: str) -> None:
        """Drop the other problems, and say why."""
        if dropped := [problem for problem in self.problems if problem not in problems]:
            self.notes.append(
                f"Left out {len(dropped)} of {len(self.problems)} problems, {lacking}: {listing(dropped, 3)}."
            )
        self.problems = [problem for problem in self.problems if problem in problems]


def resolve_scope(
    store: Store, target: float | None, algorithms: Names, suite: Names, functions: Numbers, dimensions: Numbers
) -> Scope:
    """Not run is not failed, so only the problems on which every algorithm has a figure are kept."""
    target = check_target(FINAL_TARGET if target is None else target)
    question = f"ERT at the target {format_target(target)}"
    with store.hold():
        asked = resolve_algorithms(store, algorithms)
        condition = f"{sql.where({'algorithm': asked})} AND {problem_filter(suite, functions, dimensions)}"
        names, problems = cells_in(store, ert_relation(target), f"{condition} AND dimension IS NOT NULL")
        if not names:
            raise KodkodError(f"{store.path} cannot give any {question}: {why_unsupported(store, condition)}")
        stored = f"SELECT DISTINCT algorithm FROM (FROM runs UNION ALL BY NAME FROM imported_ert) WHERE {condition}"
        scope = Scope(target, names, problems)
        if silent := sorted(set(asked or store.values(stored)) - set(names)):
            why = why_unsupported(store, f"{condition} AND {sql.one_of('algorithm', silent)}")
            if asked:
                raise KodkodError(f"{store.path} has no {question} for {listing(silent)}: {why}")
            scope.notes.append(f"Left out, having no {question}: {listing(silent)} ({why}).")
        matrix = ert_matrix(store, target, names, problems)
    missing = np.isnan(matrix.ert)
    gaps = listing((names[row] for row in np.argsort(-missing.sum(axis=1), kind="stable") if missing[row].any()), 4)
    scope.keep({p for p, gap in zip(problems, missing.any(axis=0), strict=True) if not gap}, f"not all run by {gaps}")
    if not scope.problems:
        raise KodkodError(
            f"on no problem does every algorithm have an {question} (most are missing for {gaps}); "
            "narrow the choice with --algorithms or --suite"
        )
    if not np.isfinite(matrix.ert[:, ~missing.any(axis=0)]).any():
        raise KodkodError(
            f"no algorithm reaches the target {format_target(target)} anywhere; choose an easier --target"
        )
    if matrix.is_upper_bound[:, ~missing.any(axis=0)].any():
        scope.notes.append("Some runs did not record the exact evaluation of their hit, so costs are upper bounds.")
    return scope


def resolve_feature_set(store: Store, scope: Scope, feature_set: str | None) -> str:
    """The named set, or the only one that the scope's problems have."""
    sets = store.values(
        f"SELECT DISTINCT feature_set FROM features WHERE {sql.one_of('problem', scope.problems)} ORDER BY 1"
    )
    if feature_set is not None and feature_set not in sets:
        feature_set = feature_set.lower()
    return only_choice(sets, feature_set, "feature set on these problems", "--set", otherwise=HOW_TO_SAMPLE)


def resolve_samples(
    store: Store,
    scope: Scope,
    feature_set: str | None,
    size: str | int | None,
    design: str | None,
    instances: Numbers,
    *,
    any_will_do: bool = False,
) -> Samples:
    """One design and size of the samples that have a stored feature set or, without one, of all stored samples.

    With `any_will_do`, the first design and the smallest size stand in for options left out.
    """
    relation = "samples" if feature_set is None else "features"
    columns = {
        "problem": scope.problems,
        "instance": parse_numbers(instances),
        "feature_set": feature_set and [feature_set],
    }
    found = store.rows(f"""
        SELECT DISTINCT design, dimension, sample_size, problem, instance, repeat FROM {relation}
        WHERE {sql.where(columns)} ORDER BY ALL""")
    if not found:
        raise KodkodError(f"{store.path} has no {relation} of these problems and instances; {HOW_TO_SAMPLE}")
    designs = list(dict.fromkeys(row[0] or "unknown" for row in found))
    design = only_choice(designs, design or (designs[0] if any_will_do else None), "sample design", "--design")
    found = [row for row in found if (row[0] or "unknown") == design]
    sizes = _sizes(sorted({row[1:3] for row in found}, key=lambda pair: (pair[0], pair[1] or 0)), size, any_will_do)
    found = [row for row in found if row[1] in sizes and sizes[row[1]][0] == row[2]]

    def distinct(place: int) -> list[Any]:
        return sorted({row[place] for row in found}, key=lambda value: (value is None, value))

    return {
        "feature_set": feature_set,
        "design": found[0][0],
        "sizes": [[dimension, *pair] for dimension, pair in sizes.items()],
        "problems": distinct(3),
        "instances": distinct(4),
        "repeats": distinct(5),
    }


def _sizes(
    pairs: list[tuple[int, int | None]], size: str | int | None, smallest: bool
) -> dict[int, tuple[int | None, int]]:
    """By dimension, the stored sample size and the one to charge, which differ only where none was stored."""
    labels = list(dict.fromkeys(f"{n // d}d" if n % d == 0 else str(n) for d, n in pairs if n is not None))
    if size is not None:
        wanted = Evaluations.parse(size)
        chosen = {d: (n, wanted.at(d)) for d, n in pairs if n in (None, wanted.at(d))}
        if not chosen:
            raise KodkodError(f"the archive has no sample size {wanted}; choose with --size: {listing(labels, 20)}")
        return chosen
    if any(n is None for _, n in pairs):
        raise KodkodError("these features do not say how many evaluations they took; state it, as in --size 100d")
    if len(dict(pairs)) < len(pairs) and not smallest:
        raise KodkodError(f"the archive has more than one sample size; choose with --size: {listing(labels, 20)}")
    return dict(sorted({d: (n, n or 0) for d, n in reversed(pairs)}.items()))


def sample_inputs(samples: Samples, relation: str) -> list[Input]:
    """The rows of `features` or of `samples` that `resolve_samples` chose, one entry per dimension."""
    shared = {"design": [samples["design"]], "instance": samples["instances"], "repeat": samples["repeats"]}
    if relation == "features":
        shared["feature_set"] = [samples["feature_set"]]
    return [
        reads(relation, problem=problems, sample_size=[size], **shared)
        for dimension, size, _ in samples["sizes"]
        if (problems := [key for key in samples["problems"] if key.endswith(f"/{dimension}")])
    ]


def sample_condition(samples: Samples, relation: str) -> str:
    """The same as an SQL condition."""
    return "(" + " OR ".join(f"({sql.where(part['where'])})" for part in sample_inputs(samples, relation)) + ")"
