"""`reproduce selector`: make the samples, features and runs of the SELECTOR paper, and repeat its analyses."""

from typing import Any

from ...analyses.landscape.stored import features
from ...analyses.suites.dsc import runs_needed
from ...analyses.suites.friedman import MIN_PROBLEMS
from ...archive.filters import Evaluations, Names, Numbers, only_choice, parse_names, parse_numbers
from ...archive.results import Result, check_name
from ...archive.store import Store
from ...errors import KodkodError
from ...experiments import running, sampling
from ...experiments.optimizers import resolve_optimizers
from ...progress import listing, log
from ...schema import sql
from ...schema.records import Problem
from .published import PORTFOLIOS, STAND_INS
from .tables import study

FUNCTIONS = {
    "bbob": range(1, 25),
    "cec2013": range(1, 29),
    "cec2014": range(1, 31),
    "cec2015": range(1, 16),
    "cec2017": (1, *range(3, 31)),
}
# No library evaluates it, so its runs and features can only be ingested.
IMPORTED_ONLY = "cec2015"
DESIGN = "improved-lhs"
QUICK: dict[str, Any] = {"budget": "30d", "runs": 5, "size": "100d", "repeats": 1}
PAPER: dict[str, Any] = {"budget": "10000d", "runs": 30, "size": "800d", "repeats": 30}


def reproduce_selector(
    store: Store,
    portfolio: int | None = None,
    *,
    algorithms: Names = None,
    paper_budget: bool = False,
    budget: str | int | None = None,
    runs: int | None = None,
    size: str | int | None = None,
    repeats: int | None = None,
    feature_set: str | None = None,
    run: bool = True,
    replace: bool = False,
    suite: Names = None,
    functions: Numbers = None,
    dimensions: Numbers = 10,
    instances: Numbers = "1-5",
    seed: int = 0,
    name: str = "selector-paper",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Repeat SELECTOR (Cenikj et al. 2022) for one of its five portfolios, or for other `algorithms`.

    Each algorithm gets `runs` runs of `budget` evaluations on each instance, unless `run` is false. Features
    come from `repeats` samples of `size` points, or from a stored `feature_set`, which defaults to the archive's
    imported one. `paper_budget` raises those four numbers to the paper's. An interrupted call resumes.
    """
    asked = {"budget": budget, "runs": runs, "size": size, "repeats": repeats}
    effort: dict[str, Any] = (PAPER if paper_budget else QUICK) | {
        key: value for key, value in asked.items() if value is not None
    }
    (names, notes), plan = _algorithms(store, portfolio, algorithms, run), _plan(suite, functions)
    sizes, numbers = parse_numbers(dimensions) or [10], parse_numbers(instances) or [1]
    if 1 not in numbers:  # the CEC suites have no other
        plan = {source: chosen for source, chosen in plan.items() if source == "bbob"}
    problems = [Problem(source, f, d).key for source, chosen in plan.items() for f in chosen for d in sizes]

    evaluated = {source: chosen for source, chosen in plan.items() if source != IMPORTED_ONLY}
    common: dict[str, Any] = {"dimensions": sizes, "instances": numbers, "jobs": jobs, "scheduler": scheduler}
    stored_names = list(resolve_optimizers(names)) if run else names
    if run:
        count = sum(len(chosen) * (len(numbers) if source == "bbob" else 1) for source, chosen in evaluated.items())
        _check_effort(effort, len(stored_names), count * len(sizes))
    check_name(store, name, "reproduction")
    if feature_set is not None or size is repeats is None:
        feature_set = _stored_set(store, problems, feature_set)
    for source, chosen in evaluated.items():
        scope: dict[str, Any] = common | {"functions": chosen} | ({} if source == "bbob" else {"instances": 1})
        if feature_set is None:
            log.info("Sampling %s.", source)
            sampling.sample(
                store, source, size=effort["size"], repeats=effort["repeats"], design=DESIGN, seed=seed, **scope
            )
            features(store, "flacco,flacco-unit", suite=source, **scope)
        if run:
            log.info("Running on %s.", source)
            settings = {"budget": effort["budget"], "runs": effort["runs"], "seed": seed, "replace": replace}
            running.run(store, source, algorithms=names, **settings, **scope)

    problems, left_out = _without_unrun(store, problems, stored_names)
    notes += left_out
    sampled: dict[str, Any] = {} if feature_set else {"sample_size": str(effort["size"]), "design": DESIGN}
    sets = {"paper": feature_set or "flacco", "kodkod": feature_set or "flacco-unit"}
    notes.append(
        f"The paper's recipe uses the features {sets['paper']} unscaled, and kodkod's {sets['kodkod']} as ranks."
    )
    if run:
        notes.append(f"{effort['runs']} runs of {effort['budget']} evaluations; the paper has 30 runs of 10000d.")
    cut = None if run or budget is None else str(budget)
    return study(store, stored_names, problems, numbers, sets, **sampled, budget=cut, seed=seed, name=name, notes=notes)


def _algorithms(store: Store, portfolio: int | None, algorithms: Names, run: bool) -> tuple[Any, list[str]]:
    """The algorithms to compare, and a remark for each that another stands in for."""
    if algorithms is not None:
        if portfolio is not None:
            raise KodkodError("give --portfolio or --algorithms, not both")
        return algorithms, []
    if portfolio not in (None, *PORTFOLIOS):
        raise KodkodError(f"the paper has the portfolios {listing(PORTFOLIOS)}, not {portfolio}")
    members, held = PORTFOLIOS[portfolio or 1], [] if run else store.values("SELECT DISTINCT algorithm FROM runs")
    swaps = {old: new for old, new in STAND_INS.items() if old in members and old not in held}
    notes = [f"Nevergrad has no {old}, so its {new} stands in for it." for old, new in swaps.items()]
    return [swaps.get(member, member) for member in members], notes


def _plan(suite: Names, functions: Numbers) -> dict[str, list[int]]:
    """The paper's functions that the options leave, by suite."""
    sources, wanted = [name.lower() for name in parse_names(suite) or FUNCTIONS], parse_numbers(functions)
    if unknown := [source for source in sources if source not in FUNCTIONS]:
        raise KodkodError(
            f"the paper uses {listing(FUNCTIONS)}, not {listing(unknown)}; `kodkod suite` takes any suite"
        )
    plan = {source: [f for f in FUNCTIONS[source] if wanted is None or f in wanted] for source in sources}
    return {source: chosen for source, chosen in plan.items() if chosen}


def _check_effort(effort: dict[str, Any], algorithms: int, instances: int) -> None:
    """Refuse, before anything is spent, what the tests would refuse afterwards."""
    Evaluations.parse(effort["budget"])
    if algorithms < 2 or instances < MIN_PROBLEMS:
        raise KodkodError(f"the tests need at least 2 algorithms and {MIN_PROBLEMS} instances; widen the options")
    if effort["runs"] < (needed := runs_needed(algorithms, 0.05)):
        raise KodkodError(f"DSC needs at least {needed} runs to tell {algorithms} algorithms apart; raise --runs")


def _stored_set(store: Store, problems: list[str], named: str | None) -> str | None:
    """The named feature set, else the one that was imported for most of these problems, if any."""
    fits = "true" if named else f"count(sample_id) = 0 AND 2 * count(DISTINCT problem) > {len(problems)}"
    sets = store.values(f"""
        SELECT feature_set FROM features WHERE {sql.one_of("problem", problems)}
        GROUP BY feature_set HAVING {fits} ORDER BY 1""")
    return only_choice(sets, named, "feature set for these problems", "--set") if sets or named else None


def _without_unrun(store: Store, problems: list[str], algorithms: Names) -> tuple[list[str], list[str]]:
    """Leave out CEC 2015, and say so, unless every algorithm has runs on it."""
    theirs = [key for key in problems if key.startswith(f"{IMPORTED_ONLY}/")]
    having = store.values(f"SELECT DISTINCT algorithm FROM runs WHERE {sql.one_of('problem', theirs)}")
    if not theirs or set(parse_names(algorithms, having) or ()) <= set(having):
        return problems, []
    note = "CEC 2015 is left out: kodkod cannot evaluate it, and the archive lacks these algorithms' runs on it."
    return [key for key in problems if key not in theirs], [note]
