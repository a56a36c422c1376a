"""Which runs a command asks for: how long and how many on each instance, their seeds, and one job's part of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..archive.rows import run_id_from
from ..errors import KodkodError
from ..schema.evaluations import Evaluations
from ..schema.records import content_hash
from ..schema.suites import Protocol, protocol_of
from .landing import whole_number
from .problems import Instance
from .series import Series

_USUAL = Protocol("1000d", 1)


class Allowance(NamedTuple):
    budget: Evaluations
    runs: int


@dataclass(frozen=True)
class Effort:
    """How many `runs` to make on each instance, and when each ends. With `protocol`, a suite's rules fill the gaps."""

    budget: int | str | None
    target: float | None
    runs: int | None
    seed: int
    protocol: bool = False
    part: str | None = None

    def on(self, instance: Instance) -> Allowance:
        rules = _USUAL
        if self.protocol:
            rules = Protocol() if instance.function else protocol_of(instance.problem.suite, instance.dimension)
        budget = rules.budget if self.budget is None else self.budget
        runs = rules.runs if self.runs is None else self.runs
        if budget is None or runs is None:
            gaps = " and ".join(option for option, value in (("--budget", budget), ("--runs", runs)) if value is None)
            raise KodkodError(f"--protocol has no official figure for {instance.problem.key}; give {gaps}")
        return Allowance(Evaluations.parse(budget), whole_number(runs, "--runs"))

    @property
    def share(self) -> slice:
        """The runs of this part. Taking every Nth gives each part its share of the slow problems."""
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if self.part is None else str(self.part))
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise KodkodError(f"--part takes K/N with K from 1 to N, such as 3/100, not {self.part!r}")
        return slice(int(match[1]) - 1, None, int(match[2]))


class Planned(NamedTuple):
    series: Series
    instance: Instance
    budget: int
    seed: int

    @property
    def key(self) -> tuple[str, int, int]:
        return *self.instance.key, self.seed


def plan_runs(series: Sequence[Series], instance: Instance, allowance: Allowance) -> Iterator[Planned]:
    """The runs on an instance. A run's seed follows from what it is and from nothing else."""
    budget = allowance.budget.at(instance.dimension)
    for one in series:
        if one.budget == allowance.budget:
            cell = content_hash(one.algorithm, one.settings, one.options | {"budget": budget}, instance.key)
            for number in range(1, allowance.runs + 1):
                yield Planned(one, instance, budget, run_id_from(content_hash(cell, number)) % 2**32)
