"""`reproduce selector`: make the samples, features and runs of the SELECTOR paper, and repeat its analyses."""

from dataclasses import dataclass
from typing import Any

from ...analyses.data.features import Sampling, choose_samples
from ...analyses.data.options import choose_measure
from ...analyses.jobs import run_analysis
from ...analyses.landscape.stored import features
from ...analyses.suites.dsc import runs_needed
from ...analyses.suites.friedman import MIN_PROBLEMS
from ...analyses.suites.ranking import Ranking, comparable
from ...archive.filters import Names, only_choice, parse_names
from ...archive.results import Result, check_name
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...experiments import running, sampling
from ...experiments.choosing import choose_instances
from ...experiments.landing import Rules
from ...experiments.optimizers import resolve_optimizers
from ...experiments.plans import Effort
from ...progress import listing, log
from ...schema import sql
from ...schema.evaluations import Evaluations
from ...schema.suites import suite_named
from ...schema.targets import FINAL_TARGET
from ...workers import Workers
from .published import COMPILED, PORTFOLIOS, SCALINGS, STAND_INS
from .tables import KIND

FUNCTIONS = {
    "bbob": range(1, 25),
    "cec2013": range(1, 29),
    "cec2014": range(1, 31),
    "cec2015": range(1, 16),
    "cec2017": (1, *range(3, 31)),
}
# Its data must be downloaded, so an archive's own runs may well lack it.
DOWNLOADED = "cec2015"
DESIGN = "improved-lhs"
PAPER: dict[str, Any] = {"budget": "10000d", "runs": 30, "size": "800d", "repeats": 30}
WITHIN_AN_HOUR: dict[str, Any] = PAPER | {"runs": 10, "repeats": 1}
# Optimisers written in Python would take days at the paper's budget.
QUICK: dict[str, Any] = {"budget": "30d", "runs": 5, "size": "100d", "repeats": 1}


@dataclass(frozen=True)
class Protocol:
    """What to run and to sample. Each of `budget`, `runs`, `size` and `repeats` that is None takes its default."""

    portfolio: int | None
    algorithms: Names
    paper_budget: bool
    budget: str | int | None
    runs: int | None
    size: str | int | None
    repeats: int | None
    feature_set: str | None
    run: bool
    replace: bool

    def effort(self, algorithms: Names) -> dict[str, Any]:
        compiled = all("minion:" in str(name) for name in parse_names(algorithms) or ())
        defaults = PAPER if self.paper_budget else WITHIN_AN_HOUR if compiled else QUICK
        return {key: value if getattr(self, key) is None else getattr(self, key) for key, value in defaults.items()}


def reproduce_selector(store: Store, scope: Scope, asked: Protocol, seed: int, name: str, workers: Workers) -> Result:
    plan, feature_set = _plan(scope), asked.feature_set
    names, notes = _algorithms(store, asked.portfolio, asked.algorithms, asked.run)
    effort = asked.effort(names)
    sizes, numbers = list(scope.dimensions or [10]), [number for number in scope.instances or [1] if number]
    if 1 not in numbers:  # the CEC suites have no other
        plan = {source: chosen for source, chosen in plan.items() if source == "bbob"}
    stored_names = list(resolve_optimizers(names)) if asked.run else names
    if asked.run:
        count = sum(len(chosen) * (len(numbers) if source == "bbob" else 1) for source, chosen in plan.items())
        _check_effort(effort, len(stored_names), count * len(sizes))
    if not (is_new := asked.run and not store.exists):
        check_name(store, name, KIND.name)
    if not asked.run and _lacks_runs(store, plan, sizes, stored_names):
        del plan[DOWNLOADED]
        notes.append("CEC 2015 is left out: the archive lacks these algorithms' runs on it, which `kodkod run` makes.")
    if feature_set is not None or (asked.size is asked.repeats is None and not is_new):
        feature_set = _stored_set(store, plan, sizes, feature_set)
    own = {source: numbers if source == "bbob" else [1] for source in plan if asked.run or feature_set is None}
    # All are chosen first, so that a missing library or download stops the command before it spends anything.
    chosen = {source: choose_instances(store, source, None, plan[source], sizes, own[source]) for source in own}
    for source, instances in chosen.items():
        if feature_set is None:
            log.info("Sampling %s.", source)
            designs = sampling.Designs(effort["size"], effort["repeats"], DESIGN, seed)
            sampling.sample(store, instances, designs, Rules(), workers)
            sampled = Scope.of(store, None, source, plan[source], sizes, own[source])
            features(store, "flacco,flacco-unit", sampled, workers)
        if asked.run:
            log.info("Running on %s.", source)
            each = Effort(effort["budget"], FINAL_TARGET, effort["runs"], seed)
            running.run(store, instances, names, None, each, Rules(replace=asked.replace), workers)

    problems = store.values(f"SELECT problem FROM problems WHERE {_in_plan(plan, sizes)} ORDER BY 1")
    sets = {"paper": feature_set or "flacco", "kodkod": feature_set or "flacco-unit"}
    notes += [f"The paper's recipe uses the features {sets['paper']} unscaled, and kodkod's {sets['kodkod']} as ranks."]
    if asked.run:
        notes.append(f"{effort['runs']} runs of {effort['budget']} evaluations; the paper has 30 runs of 10000d.")
    with store.hold():
        scope = Scope(Scope.of(store, stored_names).algorithms, instances=tuple(numbers), problems=tuple(problems))
        measure = choose_measure("error", None, None if asked.run else asked.budget)
        found = comparable(store, scope, measure, Ranking(), chosen=True)
        found.refuse_if_small()
        scope = Scope(instances=tuple(numbers), problems=found.settled.scope.problems)
        size, design = (None, None) if feature_set else (effort["size"], DESIGN)
        samples = {recipe: choose_samples(store, scope, Sampling(sets[recipe], size, design)) for recipe in SCALINGS}
    parameters = found.parameters | {"features": {recipe: chosen.parameters for recipe, chosen in samples.items()}}
    parameters["further_methods"] = ["energy"]
    inputs = found.settled.inputs + [part for chosen in samples.values() for part in chosen.inputs()]
    return run_analysis(store, KIND, parameters, inputs, name=name, seed=seed, notes=notes + found.settled.notes)


def _algorithms(store: Store, portfolio: int | None, algorithms: Names, run: bool) -> tuple[Any, list[str]]:
    """The algorithms to compare, and a remark for each that another stands in for."""
    if algorithms is not None:
        if portfolio is not None:
            raise KodkodError("give --portfolio or --algorithms, not both")
        return algorithms, []
    if portfolio not in (None, *PORTFOLIOS):
        raise KodkodError(f"the paper has the portfolios {listing(PORTFOLIOS)}, not {portfolio}")
    members, held = PORTFOLIOS[portfolio or 1], [] if run else store.values("SELECT DISTINCT algorithm FROM runs")
    if portfolio is None and not set(members) <= set(held):
        named = listing(f"{new} for {old}" for old, new in COMPILED.items())
        return list(COMPILED.values()), [f"Compiled optimisers stand in for Nevergrad's: {named}."]
    swaps = {old: new for old, new in STAND_INS.items() if old in members and old not in held}
    notes = [f"Nevergrad has no {old}, so its {new} stands in for it." for old, new in swaps.items()]
    return [swaps.get(member, member) for member in members], notes


def _plan(scope: Scope) -> dict[str, list[int]]:
    """The paper's functions that the options leave, by suite."""
    sources, wanted = list(dict.fromkeys(map(suite_named, scope.suites or FUNCTIONS))), scope.functions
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


def _in_plan(plan: dict[str, list[int]], dimensions: list[int]) -> str:
    parts = (
        sql.where({"suite": [source], "function": chosen, "dimension": dimensions}) for source, chosen in plan.items()
    )
    return " OR ".join(f"({part})" for part in parts) or "false"


def _stored_set(store: Store, plan: dict[str, list[int]], dimensions: list[int], named: str | None) -> str | None:
    """The named feature set, else the one that was imported for most of these problems, if any."""
    count = sum(map(len, plan.values())) * len(dimensions)
    fits = "true" if named else f"count(sample_id) = 0 AND 2 * count(DISTINCT problem) > {count}"
    sets = store.values(f"""
        SELECT feature_set FROM features WHERE {_in_plan(plan, dimensions)}
        GROUP BY feature_set HAVING {fits} ORDER BY 1""")
    return only_choice(sets, named, "feature set for these problems", "--set") if sets or named else None


def _lacks_runs(store: Store, plan: dict[str, list[int]], dimensions: list[int], algorithms: Names) -> bool:
    """Whether CEC 2015 is in the plan, and some algorithm has no runs on it."""
    if DOWNLOADED not in plan:
        return False
    theirs = _in_plan({DOWNLOADED: plan[DOWNLOADED]}, dimensions)
    having = store.values(f"SELECT DISTINCT algorithm FROM runs WHERE {theirs}")
    return not set(parse_names(algorithms, having) or ()) <= set(having)
