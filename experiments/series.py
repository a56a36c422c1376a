"""The runs of one algorithm under one set of options, and how they get on with the runs that the archive has."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..archive.connection import Connection
from ..archive.pooling import OLD_RULE, OLD_RULE_IN_WORDS
from ..archive.rows import run_id_from
from ..archive.sources import extend_source
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.ert import INTERRUPTED
from ..schema.evaluations import Evaluations
from ..schema.records import content_hash
from ..schema.runs import Points, Runs, build_runs
from ..schema.sql import literal, one_of
from ..schema.targets import FINAL_TARGET
from .changes import Change, algorithm_changes, count_rows, delete, function_changes, to_replace
from .landing import Experiment, Rules
from .problems import Instance
from .recorder import Trace


class Made(NamedTuple):
    """A run. `identity` tells it from the others of its series on that instance."""

    instance: Instance
    trace: Trace
    identity: Any


def storable(settings: dict[str, Any], algorithm: str) -> dict[str, Any]:
    try:
        return dict(json.loads(json.dumps(settings, allow_nan=False, default=lambda value: value.tolist())))
    except (AttributeError, TypeError, ValueError) as error:
        raise KodkodError(f"the settings of {algorithm} must be text, finite numbers and lists of them") from error


def on_instances(instances: Iterable[Instance]) -> str:
    """A condition for the runs on these instances."""
    pairs = ", ".join(f"({literal(key)}, {number})" for key, number in {instance.key for instance in instances})
    return f"(problem, instance) IN ({pairs})" if pairs else "false"


@dataclass(frozen=True, eq=False)
class Series:
    """`format` is run or record, and `code` has the fingerprint of each part of the algorithm. It is one source.

    `values` is the fingerprint of what that code uses. Like the settings, it may differ between problems.
    """

    format: str
    algorithm: str
    settings: dict[str, Any]
    code: dict[str, str]
    budget: Evaluations | None
    target: float | None
    seed: int | None
    optimum: float | None
    versions: dict[str, str] = field(default_factory=dict)
    values: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.algorithm, str) or not self.algorithm.strip() or not self.algorithm.isprintable():
            raise KodkodError(f"{self.algorithm!r} cannot name an algorithm")

    @property
    def options(self) -> dict[str, Any]:
        options = {
            "budget": self.budget and str(self.budget),
            "target": self.target,
            "seed": self.seed,
            "optimum": self.optimum,
        }
        return {name: value for name, value in options.items() if value is not None}

    @property
    def named(self) -> str:
        """A condition for all runs under its name."""
        return f"algorithm = {literal(self.algorithm)}"

    @property
    def _has_settings(self) -> str:
        return f"algorithm_settings = {literal(json.dumps(self.settings, sort_keys=True))}"

    @property
    def own(self) -> str:
        """A condition for its runs, whichever command brought them."""
        budget = self.budget and f"{self.budget.amount}::BIGINT" + (" * dimension" if self.budget.per_dimension else "")
        stated = " AND ".join(
            f"(options ->> '{name}')::DOUBLE IS NOT DISTINCT FROM {literal(self.options.get(name))}"
            for name in ("target", "seed", "optimum")
        )
        return f"""coalesce({self.named} AND {self._has_settings} AND NOT {OLD_RULE}
            AND budget IS NOT DISTINCT FROM {budget or "NULL"}
            AND source_id IN (SELECT source_id FROM sources WHERE format = '{self.format}' AND {stated}), false)"""

    @property
    def _renaming(self) -> str:
        return "--algorithms NAME=ALGORITHM" if self.format == "run" else "as `algorithm`"

    def code_on(self, instances: Iterable[Instance]) -> dict[str, str]:
        return self.code | {f"values on {one.problem.key}": self.values for one in instances if self.values}

    def changes(self, connection: Connection, instances: Iterable[Instance]) -> list[Change]:
        return list(algorithm_changes(connection, self.algorithm, self.code_on(instances), self._renaming))

    def check_room(self, connection: Connection, instances: Iterable[Instance], rules: Rules, doomed: str) -> None:
        """Refuse to join other runs under its name on these problems, but for `doomed` and interrupted ones."""
        if rules.replace:
            return
        problems = one_of("problem", {instance.problem.key for instance in instances})
        # Most often all are from its own source, which a far simpler query tells.
        strangers = f"(source_id != '{self._first_digest[:16]}' OR {OLD_RULE})"
        if not connection.execute(f"SELECT 1 FROM runs WHERE {self.named} AND {problems} AND {strangers}").fetchall():
            return
        rivals = OLD_RULE if rules.append else f"NOT {self.own}"
        found = connection.execute(f"""
            SELECT list(DISTINCT problem ORDER BY problem), list(DISTINCT name ORDER BY name), bool_or({OLD_RULE})
            FROM (FROM runs WHERE {self.named} AND {problems} AND {rivals} AND NOT ({doomed} OR {INTERRUPTED}))
            JOIN (SELECT source_id, name FROM sources) USING (source_id) HAVING count(*) > 0""").fetchall()
        for keys, sources, is_old in found:
            held = f"the archive already has runs of {self.algorithm} on {listing(keys, 3)}"
            ways = f"--replace to put these in their place, or another name ({self._renaming})"
            if is_old:
                raise KodkodError(f"{held} {OLD_RULE_IN_WORDS}, and new ones cannot join them. Use {ways}")
            raise KodkodError(
                f"{held} under other settings, from: {listing(sources, 3)}. Use --append to add a further batch, {ways}"
            )

    def rivals(self, instances: Sequence[Instance]) -> str:
        """A condition for the runs that its own on these instances replace, or could not be pooled with."""
        unfit = f"instance IS NULL OR {OLD_RULE} OR coalesce(NOT {self._has_settings}, false)"
        problems = one_of("problem", {instance.problem.key for instance in instances})
        return f"{self.named} AND NOT {self.own} AND {problems} AND ({unfit} OR {on_instances(instances)})"

    @property
    def _first_digest(self) -> str:
        return content_hash(self.format, self.algorithm, self.settings, self.options)

    def _digest(self, connection: Connection) -> str:
        """The source that its runs go into. One with renamed runs, or runs of the old rule, is not its own."""
        query = f"SELECT DISTINCT source_id FROM runs WHERE outside NOT NULL AND (NOT {self.named} OR {OLD_RULE})"
        taken = {source_id for (source_id,) in connection.execute(query).fetchall()}
        first = self._first_digest
        digests = itertools.chain([first], (content_hash(first, number) for number in itertools.count(2)))
        return next(digest for digest in digests if digest[:16] not in taken)

    def source(self, connection: Connection, made: Sequence[Made]) -> Experiment:
        """The runs, ready to store."""
        digest = self._digest(connection)
        problems = {run.instance.problem.key: run.instance.problem for run in made}
        places, traces = {key: place for place, key in enumerate(problems)}, [run.trace for run in made]
        built = build_runs(
            list(problems.values()),
            [places[run.instance.problem.key] for run in made],
            algorithm=self.algorithm,
            resolution="improvements",
            points=Points(
                np.repeat(np.arange(len(made)), [len(trace.values) for trace in traces]),
                np.concatenate([trace.evaluations for trace in traces]),
                np.concatenate([trace.values for trace in traces]),
                np.concatenate([trace.errors for trace in traces]),
            ),
            instance=[run.instance.number for run in made],
            evaluations=[trace.length for trace in traces],
            status=[trace.status for trace in traces],
            budget=[trace.budget for trace in traces],
            seed=[trace.seed for trace in traces],
            message=[trace.message for trace in traces],
            stop_target=self.target,
            run_id=[run_id_from(content_hash(digest, run.instance.key, run.identity)) for run in made],
        )
        name = " ".join([self.format, self.algorithm, *(f"{key} {value}" for key, value in self.options.items())])
        settings = {self.algorithm: self.settings | self.versions}
        runs = self._with_own_columns(built, made)
        return Experiment(
            name, self.format, digest, list(problems.values()), runs, settings=settings, options=self.options
        )

    def _with_own_columns(self, runs: Runs, made: Sequence[Made]) -> Runs:
        table, traces = runs.table, [run.trace for run in made]
        for name, values in {
            "best_x": pa.array([trace.best_x for trace in traces], pa.list_(pa.float64())),
            "seconds": pa.array([trace.seconds for trace in traces]),
            "outside": pa.array([trace.outside for trace in traces]),
            "algorithm_settings": pa.repeat(json.dumps(self.settings, sort_keys=True), len(traces)),
            "algorithm_code": pa.array([json.dumps(self.code_on([run.instance]), sort_keys=True) for run in made]),
        }.items():
            table = table.append_column(name, values)
        return replace(runs, table=table)


def check_series(connection: Connection, series: Series, instances: Sequence[Instance], rules: Rules) -> list[Change]:
    """Refuse what the rules do not allow. Returns the changes of code whose old results the series is to replace."""
    changes = [*function_changes(connection, instances, with_optimum=True), *series.changes(connection, instances)]
    return to_replace(connection, changes, rules)


def doomed_runs(changes: Iterable[Change]) -> str:
    return " OR ".join(f"coalesce({change.resting['runs']}, false)" for change in changes) or "false"


def make_room(
    connection: Connection, series: Series, made: Sequence[Made], rules: Rules, deleted: Counter[str]
) -> list[Made]:
    """Delete what these runs replace, and return those that may be stored. A run that broke off replaces no result."""
    instances = list({run.instance.key: run.instance for run in made}.values())
    finished = {run.instance.key: run.instance for run in made if run.trace.status == "finished"}
    changes = check_series(connection, series, instances, rules)
    series.check_room(connection, instances, rules, doomed_runs(changes))
    if not finished and not all(change.is_free(connection) for change in changes):
        return []
    for change in changes:
        deleted.update(delete(connection, change.resting))
    if not rules.replace:
        return list(made)
    deleted.update(delete(connection, {"runs": series.rivals(list(finished.values()))}))
    blocked = {
        instance.key
        for instance in instances
        if instance.key not in finished and count_rows(connection, {"runs": series.rivals([instance])})["runs"]
    }
    return [run for run in made if run.instance.key not in blocked]


def store_runs(connection: Connection, source: Experiment, made: Sequence[Made]) -> None:
    held = connection.execute(f"""
        SELECT problem, direction, lower, upper, function_code FROM problems
        WHERE {one_of("problem", [problem.key for problem in source.problems])} AND lower NOT NULL""").fetchall()
    known = {(key, direction, tuple(lower), tuple(upper), code) for key, direction, lower, upper, code in held}
    # Merging a problem that is there already would take a tenth of the time that a single run does.
    new = [p for p in source.problems if (p.key, p.direction, p.lower, p.upper, p.function_code) not in known]
    extend_source(connection, replace(source, problems=new))
    for instance, trace, _ in made:
        if instance.function and (trace.errors[-1:] < -FINAL_TARGET).any():
            log.warning("%s reached %r, past its stated optimum.", instance.problem.key, float(trace.values[-1]))
            break
