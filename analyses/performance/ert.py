"""ERT as a matrix of algorithms by problems, with the cells that the data cannot fill explained."""

import math
from dataclasses import dataclass

import numpy as np

from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema import sql
from ...schema.ert import ert_of, trials_at, weighted
from ...schema.runs import RESOLUTIONS
from ...schema.targets import snap_target


@dataclass(frozen=True)
class ErtMatrix:
    """`ert[a, p]` is infinite where no run succeeded, and NaN where there is no figure."""

    algorithms: list[str]
    problems: list[str]
    dimensions: np.ndarray
    ert: np.ndarray
    is_upper_bound: np.ndarray

    @property
    def log_ert(self) -> np.ndarray:
        """T = log10(ERT / dimension)."""
        return np.log10(self.ert / self.dimensions)


def check_target(target: float) -> float:
    if not math.isfinite(target):
        raise KodkodError(f"the target must be a finite number, not {target}")
    return snap_target(float(target))


def ert_relation(target: float, instances: list[int] | None = None) -> str:
    """SQL for the ERT at a target, from all runs or from those on some instances."""
    if instances is None:
        return f"ert_at({sql.literal(target)})"
    runs = f"(SELECT * FROM runs WHERE {sql.one_of('instance', instances)})"
    return f"({ert_of(trials_at(weighted(runs), sql.literal(target)))})"


def cells_in(store: Store, relation: str, condition: str) -> tuple[list[str], list[str]]:
    """The algorithms and the problems that have rows in a relation, each in their usual order."""
    ((algorithms, problems),) = store.rows(f"""
        WITH cells AS (SELECT DISTINCT algorithm, problem FROM {relation} WHERE {condition})
        SELECT (SELECT list(DISTINCT algorithm ORDER BY algorithm) FROM cells),
            (SELECT list(problem ORDER BY suite, function, dimension, problem) FROM problems
                SEMI JOIN cells USING (problem))""")
    return algorithms or [], problems or []


def ert_matrix(
    store: Store,
    target: float,
    algorithms: list[str],
    problems: list[str],
    instances: list[int] | None = None,
) -> ErtMatrix:
    with store.hold():
        dimensions = dict(store.rows("SELECT problem, dimension FROM problems"))
        cells = store.rows(
            f"SELECT algorithm, problem, ert, is_upper_bound FROM {ert_relation(target, instances)} "
            f"WHERE {sql.where({'algorithm': algorithms, 'problem': problems})}"
        )
    row, column = ({name: i for i, name in enumerate(names)} for names in (algorithms, problems))
    ert = np.full((len(algorithms), len(problems)), np.nan)
    bound = np.zeros(ert.shape, bool)
    for algorithm, problem, value, is_bound in cells:
        ert[row[algorithm], column[problem]], bound[row[algorithm], column[problem]] = value, is_bound
    return ErtMatrix(algorithms, problems, np.array([dimensions.get(p) for p in problems], float), ert, bound)


def why_unsupported(store: Store, condition: str) -> str:
    """What the data that meets a condition did record, for a message about what it cannot say."""
    reasons = []
    for resolution, raw, targets, budgets in store.rows(f"""
        SELECT resolution, bool_or(best_value IS NOT NULL AND best_error IS NULL),
            list(DISTINCT target ORDER BY target DESC) FILTER (target IS NOT NULL),
            list(DISTINCT coalesce(budget, evaluations) ORDER BY coalesce(budget, evaluations))
                FILTER (resolution = 'final' AND coalesce(budget, evaluations) IS NOT NULL)
        FROM runs LEFT JOIN recorded_hits USING (run_id) WHERE {condition} GROUP BY ALL ORDER BY 1"""):
        what = RESOLUTIONS.get(resolution, resolution)
        if targets:
            what = f"only their hits of the target {_targets(targets)}"
        what += f", at budgets of {listing(budgets)}" if budgets else ""
        reasons.append(f"runs recorded {what}" + (", as raw values with no known optimum" if raw else ""))
    imported = f"(SELECT *, NULL::INTEGER AS instance FROM imported_ert) WHERE {condition}"
    if targets := store.values(f"SELECT DISTINCT target FROM {imported} ORDER BY 1 DESC"):
        reasons.append(f"ERT was imported for the targets {_targets(targets)} only")
    return "; ".join(reasons) or "there are no runs that match the options"


def _targets(targets: list[float]) -> str:
    return listing((format_target(target) for target in targets), 8)


def format_target(target: float) -> str:
    return f"{target:.4g}".replace("e-0", "e-")
