"""All that the page holds of a suite's performance."""

from collections import Counter
from dataclasses import replace

import pyarrow as pa

from ...analyses.data.recording import irregularities
from ...progress import listing
from ...schema import sql
from ...schema.groups import GROUPS
from ...schema.targets import STANDARD_TARGETS
from ...workers import Workers
from ..names import measure_in_words
from ..subject import Problem, Subject
from . import curves, measures
from .packing import Json, packed

# The limits that keep a report's time and size bounded. The filter options reach the rest.
MOST_SUITES, MOST_ALGORITHMS = 12, 300


def _cells(subject: Subject) -> pa.Table:
    """Where an algorithm has any data, with the hardest standard target that it reached and its ERT there."""
    reached = f"{subject.scope.on_cells} AND {sql.one_of('target', STANDARD_TARGETS)} AND isfinite(ert)"
    return subject.store.arrow(f"""
        SELECT problem, algorithm, hardest, ert FROM (SELECT DISTINCT problem, algorithm FROM {subject.scope.records})
        LEFT JOIN (
            SELECT problem, algorithm, min(target) AS hardest, arg_min(ert, target) AS ert FROM ert
            WHERE {reached} AND {subject.scope.has_whole_problems} GROUP BY ALL) USING (problem, algorithm)
        ORDER BY problem, algorithm""")


def _problem(problem: Problem) -> Json:
    groups = GROUPS.get(problem.suite, {}).items()
    group = next((name for name, (first, last) in groups if first <= (problem.function or 0) <= last), "")
    names = {"key": problem.key, "family": problem.family, "title": problem.title}
    return names | {"dimension": problem.dimension or 0, "group": group}


def _suite(name: str, subject: Subject, share: float, workers: Workers) -> Json:
    """`share` is its part of the room in the page."""
    remarks = irregularities(subject.store, subject.scope)
    if len(subject.algorithms) > MOST_ALGORITHMS:
        remarks.append(f"Only the {MOST_ALGORITHMS} strongest algorithms are shown; choose others with --algorithms.")
        subject = subject.within(replace(subject.scope, algorithms=tuple(subject.algorithms[:MOST_ALGORITHMS])))
    judged = measures.measures(subject, share)
    if subject.asked and (asked := measure_in_words(subject.asked)) not in (each["title"] for each in judged):
        remarks.append(f"Its data cannot be compared by the {asked}.")
    return {
        "name": name,
        "recorded": subject.recorded,
        "remarks": remarks,
        "algorithms": subject.order,
        "slots": list(subject.palette.slots.items()),
        "reference": subject.reference and subject.reference.name,
        "problems": list(map(_problem, subject.problems)),
        "dimension": subject.dimensions[0] or 0,
        "budgets": {size or 0: min(subject.most_evaluations(size), 1e300) for size in subject.dimensions},
        "cells": packed(_cells(subject), ert=6),
        "measures": judged,
        "ert": measures.ert_by_target(subject),
        "ecdfs": curves.runtime_distributions(subject, share, workers),
        "convergence": curves.convergence(subject, share) if subject.has_values else None,
    }


def read_suites(subject: Subject, workers: Workers) -> tuple[list[Json], str]:
    """The largest suites, and a remark on any others."""
    sizes = Counter(problem.split("/")[0] for _, problem in subject.cells)
    largest = sorted(subject.suites, key=lambda name: -sizes[name])
    shown, rest = largest[:MOST_SUITES], largest[MOST_SUITES:]
    total = sum(sizes[name] for name in shown)
    suites = [_suite(name, subject.suites[name], sizes[name] / total, workers) for name in shown]
    return suites, f"These suites are left out; choose them with --suite: {listing(rest, 30)}." if rest else ""
