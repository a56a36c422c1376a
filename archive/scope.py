"""Which data a command works on. Every filter means the same in every command, because it is this one value."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ..errors import KodkodError
from ..progress import listing
from ..schema import ert, sql
from ..schema.suites import SUITES, suite_named
from .filters import Names, Numbers, parse_names, parse_numbers
from .inputs import Input, reads
from .results import find_analyses, result
from .store import Store

WITHDRAWN = " OR ".join(
    f"({sql.where({'suite': [name], 'function': suite.withdrawn})})"
    for name, suite in SUITES.items()
    if suite.withdrawn
)


class Unit(NamedTuple):
    """An instance of a problem or, with None, the problem as a whole."""

    problem: str
    instance: int | None

    def __str__(self) -> str:
        return self.problem if self.instance is None else f"{self.problem} instance {self.instance}"


def _frozen(values: Iterable[Any] | None) -> tuple[Any, ...] | None:
    return None if values is None else tuple(values)


@dataclass(frozen=True)
class Scope:
    """None stands for all. Among the `instances`, it admits data that does not say which instance it is from.

    `members` are those of the stored suite whose id is `selection`. With `scored_only`, functions that their
    organisers withdrew are left out.
    """

    algorithms: tuple[str, ...] | None = None
    suites: tuple[str, ...] | None = None
    functions: tuple[int, ...] | None = None
    dimensions: tuple[int, ...] | None = None
    instances: tuple[int | None, ...] | None = None
    problems: tuple[str, ...] | None = None
    selection: str | None = None
    members: tuple[Unit, ...] | None = None
    scored_only: bool = False

    @classmethod
    def of(
        cls,
        store: Store,
        algorithms: Names = None,
        suite: Names = None,
        functions: Numbers = None,
        dimensions: Numbers = None,
        instances: Numbers = None,
        selection: str | None = None,
    ) -> Self:
        """The scope that the options name. A withdrawn function is in it only if they name that too."""
        suites, members = parse_names(suite), None
        if selection is not None:
            stored = result(store, selection, kind="suite")
            selection, members = stored.analysis.analysis_id, dict.fromkeys(units_of(stored["suite_members"]))
        return cls(
            algorithms=_frozen(_resolve_algorithms(store, algorithms)),
            suites=_frozen(suites and dict.fromkeys(s for name in suites for s in (suite_named(name), name.lower()))),
            functions=_frozen(parse_numbers(functions)),
            dimensions=_frozen(parse_numbers(dimensions)),
            instances=_frozen(parse_numbers(instances)),
            selection=selection,
            members=_frozen(members),
            scored_only=functions is None and selection is None,
        )

    @classmethod
    def stored(cls, parameters: dict[str, Any]) -> Self:
        """The scope that an analysis kept as its `parameters`."""
        members = parameters.get("members")
        return cls(
            algorithms=tuple(parameters["algorithms"]),
            problems=tuple(parameters["problems"]),
            instances=_frozen(parameters.get("instances")),
            members=members and tuple(Unit(*member) for member in members),
        )

    @property
    def parameters(self) -> dict[str, Any]:
        """What `stored` needs, once the scope has been `narrowed` to named algorithms and problems."""
        members = {"members": self.members} if self.members else {}
        return {"algorithms": self.algorithms, "problems": self.problems, "instances": self.instances, **members}

    def narrowed(self, algorithms: Iterable[str], problems: Iterable[str]) -> "Scope":
        """These algorithms and problems of it, by name, so that data which arrives later is not in it."""
        keys = tuple(problems)
        members = self.members and tuple(member for member in self.members if member.problem in keys)
        return Scope(tuple(algorithms), problems=keys, instances=self.instances, members=members)

    def with_withdrawn(self) -> Self:
        return replace(self, scored_only=False)

    def with_unknown_instances(self) -> Self:
        """For choosing samples: runs that do not name their instance then stand for their whole problem."""
        return self if self.instances is None else replace(self, instances=(*self.instances, None))

    @property
    def has_whole_problems(self) -> bool:
        return self.instances is None and all(member.instance is None for member in self.members or ())

    @property
    def on_problems(self) -> str:
        """An SQL condition on the columns suite, problem, function and dimension."""
        columns = {"suite": self.suites, "function": self.functions, "dimension": self.dimensions}
        conditions = [sql.where(columns | {"problem": self.problems})]
        if self.members is not None:
            conditions.append(sql.one_of("problem", dict.fromkeys(member.problem for member in self.members)))
        if self.scored_only:
            conditions.append(f"NOT coalesce({WITHDRAWN}, false)")
        return " AND ".join(conditions)

    @property
    def on_instances(self) -> str:
        """The same, and on instance."""
        conditions = [self.on_problems, sql.where({"instance": self.instances})]
        if self.members and all(member.instance is not None for member in self.members):
            pairs = ", ".join(f"({sql.literal(problem)}, {sql.literal(number)})" for problem, number in self.members)
            conditions.append(f"(instance IS NULL OR (problem, instance) IN ({pairs}))")
        return " AND ".join(conditions)

    @property
    def on_cells(self) -> str:
        """A condition on the algorithm and the problem."""
        return f"{sql.where({'algorithm': self.algorithms})} AND {self.on_problems}"

    @property
    def on_runs(self) -> str:
        """A condition on the algorithm, the problem and the instance."""
        return f"{sql.where({'algorithm': self.algorithms})} AND {self.on_instances}"

    @property
    def runs(self) -> str:
        """SQL for its runs that enter figures."""
        return ert.counted(f"(FROM runs WHERE {self.on_runs})")

    @property
    def has_imported(self) -> bool:
        """Whether it takes imported ERT, which is about all of a problem's instances together."""
        return self.instances is None or None in self.instances

    @property
    def records(self) -> str:
        """SQL for all its runs and imported figures."""
        return (
            f"(FROM (FROM runs UNION ALL BY NAME FROM imported_ert UNION ALL BY NAME FROM scores) WHERE {self.on_runs})"
        )

    def inputs(self, *, imported: bool) -> list[Input]:
        """The rows behind figures in a narrowed scope."""
        found = [reads("runs", algorithm=self.algorithms, problem=self.problems, instance=self.instances)]
        if imported and self.has_imported:
            found.append(reads("imported_ert", algorithm=self.algorithms, problem=self.problems))
        return found


def units_of(table: Any) -> list[Unit]:
    """The units that a table's columns problem and instance name."""
    return list(map(Unit, table["problem"].to_pylist(), table["instance"].to_pylist()))


def portfolio_members(store: Store, name: str) -> list[str]:
    """The members of the stored portfolio of that name; none if there is no such portfolio."""
    if not find_analyses(store, name, kind="portfolio"):
        return []
    return list(result(store, name, kind="portfolio").table["algorithm"].to_pylist())


def _resolve_algorithms(store: Store, algorithms: Names) -> list[str] | None:
    """The named algorithms, a stored portfolio standing for its members."""
    if algorithms is None:
        return None
    known = store.values("SELECT DISTINCT algorithm FROM algorithms ORDER BY 1")
    resolved: list[str] = []
    for name in parse_names(algorithms, known) or []:
        resolved += [name] if name in known else portfolio_members(store, name) or [name]
    for name in resolved:
        if name not in known:
            near = difflib.get_close_matches(name, known, 4, 0.5) or known
            raise KodkodError(f"{store} has no algorithm or portfolio {name}; it has {listing(near, 12) or 'none'}")
    if not resolved:
        raise KodkodError("--algorithms names no algorithm")
    return list(dict.fromkeys(resolved))
