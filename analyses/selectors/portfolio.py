"""`portfolio`: a few algorithms that complement each other."""

import math

import numpy as np

from ...archive.filters import Names, Numbers
from ...archive.results import Outcome, Result
from ...archive.store import Store
from ...errors import KodkodError
from ..jobs import Job, run_analysis
from ..performance.ert import ert_matrix
from . import complements
from .cases import default_penalty, penalised
from .scope import resolve_scope
from .settings import check_penalty
from .tables import from_rows


def portfolio(
    store: Store,
    method: str | None = None,
    *,
    size: int | None = None,
    ballot: int | None = None,
    factor: float | None = None,
    penalty: float | None = None,
    target: float | None = None,
    algorithms: Names = None,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = None,
    name: str | None = None,
) -> Result:
    """Choose a portfolio, whose name can then stand wherever algorithms are listed.

    `greedy` (the default with a `size`) and `exact` minimise the mean over problems of the best member's
    log10(ERT / dimension), an unsolved problem counting as `penalty`. `icarus` (the default without) lets each
    problem rank up to `ballot` algorithms that solve it within `factor` times the least ERT, and adds the winners
    of that vote until every solvable problem has such a member.
    """
    method = complements.check_method(method, size, "--size")
    if method != "icarus" and (ballot is not None or factor is not None):
        raise KodkodError(f"--ballot and --factor belong to icarus, not to {method}; leave them out")
    if (ballot is not None and ballot < 1) or (factor is not None and not 1 <= factor < math.inf):
        raise KodkodError("--ballot and --factor must be finite and at least 1")
    check_penalty(penalty)
    scope = resolve_scope(store, target, algorithms, suite, functions, dimensions)
    if size is not None and size > len(scope.algorithms):
        raise KodkodError(f"there are only {len(scope.algorithms)} algorithms to choose from; lower --size")
    options = {"method": method, "size": size, "ballot": ballot, "factor": factor, "penalty": penalty}
    return run_analysis(store, "portfolio", scope.parameters | options, scope.inputs, name=name, notes=scope.notes)


def compute(job: Job) -> Outcome:
    p = job.parameters
    costs = ert_matrix(job.store, p["target"], p["algorithms"], p["problems"]).log_ert.T
    if np.isnan(costs).any():
        raise KodkodError("the data that it was run on is no longer all in the archive")
    penalty = default_penalty(costs) if p["penalty"] is None else p["penalty"]
    members = complements.choose(costs, penalty, p["method"], p["size"], p["ballot"], p["factor"])
    so_far = np.minimum.accumulate(costs[:, members], axis=1).T
    rows = (
        {
            "algorithm": p["algorithms"][member],
            "best_on": int((np.isfinite(so_far[-1]) & (costs[:, member] == so_far[-1])).sum()),
            "success_rate": np.isfinite(best).mean(),
            "mean_log_ert": best[np.isfinite(best)].mean() if np.isfinite(best).any() else None,
            "penalised_mean": penalised(best, penalty).mean(),
        }
        for member, best in zip(members, so_far, strict=True)
    )
    oracle = penalised(costs.min(axis=1), penalty).mean()
    note = (
        f"Chosen by {p['method']} from {costs.shape[1]} algorithms on {len(costs)} problems; unsolved counts as "
        f"T = {penalty:.3g}. All of them together have a penalised mean of {oracle:.3f}."
    )
    return Outcome({"portfolio": from_rows(rows)}, [note])
