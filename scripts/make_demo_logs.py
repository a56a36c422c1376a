"""Run five optimisers on BBOB under COCO's own logger, and pack the logs for `kodkod demo`.

pip install coco-experiment cma scipy
python scripts/make_demo_logs.py
"""

import contextlib
import io
import re
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cma
import cocoex
import numpy as np
from scipy import optimize

TARGET = Path(__file__).resolve().parents[1] / "cli" / "demo_logs.tar.xz"
BUDGET_PER_DIMENSION = 2000
LOGGING = "number_target_triggers: 5"

Objective = Callable[[np.ndarray], float]


class Stop(Exception):
    pass


def local_search(method: str, **options: float) -> Callable[[Objective, np.ndarray, int, int], Any]:
    return lambda f, start, seed, restart: optimize.minimize(f, start, method=method, options=options)


def cma_es(f: Objective, start: np.ndarray, seed: int, restart: int) -> None:
    population = (4 + int(3 * np.log(len(start)))) * 2**restart
    cma.CMAEvolutionStrategy(start, 2, {"seed": seed, "popsize": population, "verbose": -9}).optimize(f)


def differential_evolution(f: Objective, start: np.ndarray, seed: int, restart: int) -> None:
    optimize.differential_evolution(f, [(-5, 5)] * len(start), popsize=8, tol=0, atol=1e-10, polish=False, rng=seed)


OPTIMISERS = {
    "BFGS": local_search("BFGS", gtol=1e-10),
    "CMA-ES": cma_es,
    "DE": differential_evolution,
    "Nelder-Mead": local_search("Nelder-Mead", xatol=1e-10, fatol=1e-10),
    "Powell": local_search("Powell", xtol=1e-8, ftol=1e-11),
}


def solve(problem: Any, optimiser: Callable[[Objective, np.ndarray, int, int], Any]) -> None:
    """Restart from random points until the final target is hit or the budget is spent."""

    def objective(x: np.ndarray) -> float:
        if problem.final_target_hit or problem.evaluations >= BUDGET_PER_DIMENSION * problem.dimension:
            raise Stop
        return float(problem(x))

    random = np.random.default_rng(problem.index)
    with contextlib.suppress(Stop):
        for restart in range(BUDGET_PER_DIMENSION):
            optimiser(objective, random.uniform(-4, 4, problem.dimension), int(random.integers(1, 2**31)), restart)


def without_points(log: bytes) -> bytes:
    """The x columns are optional, and most of the size."""
    return re.sub(rb"(?m)^(\d\S*(?: \S+){4}) .*", rb"\1", log)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, optimiser in OPTIMISERS.items():
            observer = cocoex.Observer("bbob", f"result_folder: {name} algorithm_name: {name} {LOGGING}")
            for problem in cocoex.Suite("bbob", "instances: 1-5", "dimensions: 2,3,5"):
                solve(problem.observe_with(observer), optimiser)
                problem.free()
        with tarfile.open(TARGET, "w:xz") as tar:
            for path in sorted(Path("exdata").rglob("*")):
                if path.suffix in (".info", ".dat", ".tdat"):
                    entry = tarfile.TarInfo(path.relative_to("exdata").as_posix())  # with no owner or date
                    data = without_points(path.read_bytes())
                    entry.size = len(data)
                    tar.addfile(entry, io.BytesIO(data))


if __name__ == "__main__":
    main()
