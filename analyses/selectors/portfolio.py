"""`portfolio`: a few algorithms that complement each other."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from ...archive.results import Outcome, Result
from ...archive.scope import Scope, Unit
from ...archive.store import Store
from ...errors import KodkodError
from ..data.fixed_target import Ert
from ..data.losses import settle_costs
from ..data.measures import Measure
from ..jobs import Job, Kind, run_analysis
from . import complements, outputs
from .cases import default_penalty, penalised
from .settings import check_penalty, costs_in_words
from .tables import from_rows


@dataclass(frozen=True)
class Recipe:
    method: str | None
    size: int | None
    ballot: int | None
    factor: float | None
    penalty: float | None


def portfolio(store: Store, scope: Scope, measure: Measure, recipe: Recipe, name: str | None) -> Result:
    size, ballot, factor = recipe.size, recipe.ballot, recipe.factor
    method = complements.check_method(recipe.method, size, "--size")
    if method != "icarus" and (ballot is not None or factor is not None):
        raise KodkodError(f"--ballot and --factor belong to icarus, not to {method}; leave them out")
    if (ballot is not None and ballot < 1) or (factor is not None and not 1 <= factor < math.inf):
        raise KodkodError("--ballot and --factor must be finite and at least 1")
    if factor is not None and measure.name not in ("ert", "error"):
        raise KodkodError(f"--factor is one of ERT or of errors, not of the {measure.title}; leave it out")
    check_penalty(recipe.penalty)
    settled = settle_costs(store, scope, measure)
    if size is not None and size > len(settled.losses.algorithms):
        raise KodkodError(f"there are only {len(settled.losses.algorithms)} algorithms to choose from; lower --size")
    parameters = settled.parameters | asdict(recipe) | {"method": method}
    return run_analysis(store, KIND, parameters, settled.inputs, name=name, notes=settled.notes, using=[measure])


def _solved(best: np.ndarray) -> dict[str, float | None]:
    solved = np.isfinite(best)
    return {"success_rate": solved.mean(), "mean_log_ert": best[solved].mean() if solved.any() else None}


def compute(job: Job) -> Outcome:
    p, measure = job.parameters, job.measure
    costs = job.losses().of_units([Unit(problem, None) for problem in p["problems"]]).costs
    penalty = default_penalty(costs) if p["penalty"] is None else p["penalty"]
    members = complements.choose(costs, penalty, p["method"], p["size"], p["ballot"], p["factor"])
    so_far = np.minimum.accumulate(costs[:, members], axis=1).T
    rows = (
        {
            "algorithm": p["algorithms"][member],
            "best_on": int((np.isfinite(so_far[-1]) & (costs[:, member] == so_far[-1])).sum()),
            "penalised_mean": penalised(best, penalty).mean(),
            **(_solved(best) if isinstance(measure, Ert) else {}),
        }
        for member, best in zip(members, so_far, strict=True)
    )
    note = (
        f"Chosen by {p['method']} from {costs.shape[1]} algorithms on {len(costs)} problems. "
        f"{costs_in_words(measure, penalty)} "
        f"All of them together have a penalised mean of {penalised(costs.min(axis=1), penalty).mean():.3f}."
    )
    return Outcome({outputs.PORTFOLIO: from_rows(rows)}, [note])


KIND = Kind("portfolio", compute, (outputs.PORTFOLIO,))
