"""Telling logs of SBOX from those of BBOB."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...errors import KodkodError
from ...schema.records import Note
from ...schema.suites import SUITES
from ..options import Options
from .index import Scenario
from .problems import BOXED

_LARGEST_TRIED = 100  # beyond this dimension, setting up a function takes seconds


def _suites_that_fit(scenario: Scenario) -> set[str]:
    """Which of BBOB and its boxed twin give the first run's best point its value. Their optima mostly differ."""
    import ioh

    problem, run = scenario.problem, scenario.runs[0]
    if run.best is None or not run.instance or len(run.x) != problem.dimension or len(run.x) < 2:
        return set()
    fitting = set()
    for suite, kind in (("bbob", ioh.ProblemClass.BBOB), (BOXED, ioh.ProblemClass.SBOX)):
        function = ioh.get_problem(problem.function, run.instance, problem.dimension, kind)
        # Older loggers round the point to six digits.
        if math.isclose(function(run.x) - function.optimum.y, run.best, rel_tol=1e-3, abs_tol=1e-3):
            fitting.add(suite)
    return fitting


def tell_boxed(scenarios: Sequence[Scenario], options: Options) -> None:
    """The JSON calls SBOX's functions as it calls BBOB's, so try the best points. Twins go with their folder."""
    signs: dict[str, set[str]] = {}
    for scenario in scenarios:
        problem = scenario.problem
        is_open = problem.suite == "bbob" and problem.function in SUITES["bbob"].functions and scenario.runs
        if is_open and scenario.file not in signs and (problem.dimension or 0) <= _LARGEST_TRIED:
            signs[scenario.file] = _suites_that_fit(scenario)
    in_folder: defaultdict[str, set[str]] = defaultdict(set)
    for scenario in scenarios:
        if len(sign := signs.get(scenario.file, set())) == 1:
            in_folder[scenario.folder] |= sign
    noted = set()
    for scenario in scenarios:
        if scenario.problem.suite != "bbob" or {BOXED} not in (signs.get(scenario.file), in_folder[scenario.folder]):
            continue
        if options.suite:
            scenario.fault = KodkodError(f"{scenario.file} has SBOX's values, not BBOB's; give --suite {BOXED}")
        scenario.problem = replace(scenario.problem, suite=BOXED)
        if scenario.folder not in noted:
            noted.add(scenario.folder)
            scenario.log.append(
                Note("suite", f"its best points have SBOX's values; took it for {BOXED}", scenario.file)
            )
