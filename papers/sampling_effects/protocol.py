"""`reproduce sampling-effects`: find the paper's runs, draw its samples, and repeat its analyses."""

from dataclasses import dataclass, replace

from ...analyses.data.features import Sampling, choose_samples
from ...analyses.data.fixed_target import Ert
from ...analyses.data.losses import settle_costs
from ...analyses.jobs import run_analysis
from ...analyses.landscape.stored import features
from ...analyses.selectors import fitting
from ...analyses.selectors.resampled import check_resamples
from ...analyses.selectors.settings import Settings
from ...archive.filters import Names, parse_names
from ...archive.results import Result, check_name
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...experiments.choosing import choose_instances
from ...experiments.landing import Rules
from ...experiments.sampling import Designs, sample
from ...progress import listing, log
from ...schema.evaluations import Evaluations
from ...workers import Workers
from . import published
from .tables import KIND


@dataclass(frozen=True)
class Protocol:
    """Each None takes the paper's value if `full`, and else a quick one."""

    full: bool
    size: Names
    repeats: int | None
    resamples: int | None
    trees: int


def reproduce_sampling_effects(
    store: Store, scope: Scope, asked: Protocol, seed: int, name: str, workers: Workers
) -> Result:
    sizes = _sizes(asked.size) or list(published.SIZES if asked.full else published.SIZES[:1])
    repeats = (published.REPEATS if asked.full else 1) if asked.repeats is None else asked.repeats
    resamples = (published.RESAMPLES if asked.full else 100) if asked.resamples is None else asked.resamples
    measure, instances = Ert(published.TARGET), [number for number in scope.instances or () if number]
    fitting.checked("pairwise-forest", Settings(trees=asked.trees), measure)
    check_name(store, name, KIND.name)
    # As in the paper, ERT is that of all runs, whichever instances are sampled.
    settled = settle_costs(store, replace(scope, algorithms=tuple(_algorithms(store)), instances=None), measure)
    problems = settled.losses.problems
    functions, dimensions = (sorted(set(problems[column].to_pylist())) for column in ("function", "dimension"))
    if len(functions) < 2 or len(instances) < 2 or repeats < 1:
        raise KodkodError(
            "validation needs at least two functions that all six algorithms ran, two instances and a repeat"
        )
    if resamples:
        check_resamples(resamples, len(problems) * len(instances) * len(published.PORTFOLIOS))
    log.info("Drawing the samples and computing the features that the archive lacks.")
    chosen = choose_instances(store, "bbob", None, functions, dimensions, instances)
    sample(store, chosen, Designs([f"{n}d" for n in sizes]), Rules(), workers)
    scope = replace(scope, problems=settled.scope.problems)
    features(store, "core", scope, workers)
    samples = {n: replace(choose_samples(store, scope, Sampling("core", f"{n}d", "lhs")), repeats=[1]) for n in sizes}
    parameters = settled.parameters | {"repeats": repeats, "resamples": resamples, "trees": asked.trees}
    parameters["samples"] = [(n, one.parameters) for n, one in samples.items()]
    inputs = settled.inputs + [part for one in samples.values() for part in one.inputs() + one.inputs("samples")]
    return run_analysis(store, KIND, parameters, inputs, name=name, seed=seed, workers=workers, notes=settled.notes)


def _sizes(size: Names) -> list[int]:
    sizes = [Evaluations.parse(part) for part in parse_names(size) or []]
    if not all(size.per_dimension for size in sizes):
        raise KodkodError("the paper's sample sizes are per dimension; write them as in --size 100d,1000d")
    return sorted({size.amount for size in sizes})


def _algorithms(store: Store) -> list[str]:
    """The archive's names for the paper's algorithms: the same name, or whatever its COCO data set calls it."""
    known = store.rows("""
        SELECT DISTINCT algorithm, name FROM algorithms JOIN sources USING (source_id)
        SEMI JOIN (SELECT algorithm FROM ert WHERE suite = 'bbob') USING (algorithm) ORDER BY ALL""")
    found = {}
    for name, path in published.SOURCES.items():
        same = [algorithm for algorithm, _ in known if algorithm.casefold() == name.casefold()]
        from_coco = [algorithm for algorithm, source in known if path.rpartition("/")[2] in f"{source} {algorithm}"]
        found[name] = next(iter(same + from_coco), "")
    if missing := [name for name, algorithm in found.items() if not algorithm]:
        sources = " ".join(f"coco:{published.SOURCES[name]}" for name in missing)
        raise KodkodError(
            f"{store} lacks the BBOB runs of {listing(missing)}. Get them with `kodkod ingest ARCHIVE "
            f"{sources}`, or `kodkod rename` them if they are there under other names"
        )
    return list(found.values())
