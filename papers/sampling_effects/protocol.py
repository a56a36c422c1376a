"""`reproduce sampling-effects`: find the paper's runs, draw its samples, and repeat its analyses."""

from typing import Any

from ...analyses.jobs import run_analysis
from ...analyses.landscape.stored import features
from ...analyses.selectors import fitting
from ...analyses.selectors.resampled import check_resamples
from ...analyses.selectors.scope import resolve_samples, resolve_scope, sample_inputs
from ...analyses.selectors.settings import Settings
from ...archive.filters import Evaluations, Names, Numbers, parse_names, parse_numbers
from ...archive.results import Result, check_name
from ...archive.store import Store
from ...errors import KodkodError
from ...experiments.sampling import sample
from ...progress import listing, log
from ...workers import Workers
from . import published

_KIND = "sampling-effects"


def reproduce_sampling_effects(
    store: Store,
    *,
    full: bool = False,
    size: Names = None,
    repeats: int | None = None,
    resamples: int | None = None,
    trees: int = 100,
    functions: Numbers = "1-24",
    dimensions: Numbers = "2,5,10,20",
    instances: Numbers = "1-15",
    seed: int = 0,
    name: str = _KIND,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Repeat Tables 3, 4 and 5 and Figures 5 and 6 of "Sampling Effects on Algorithm Selection".

    By default it takes minutes: samples of `size` 100d, one repeat and 100 resamples. `full` changes those defaults
    to the paper's five sizes, 30 repeats and 2,000 resamples. No resamples leaves out Table 5. Samples and `core`
    features that the archive lacks are added to it.
    """
    sizes = _sizes(size) or list(published.SIZES if full else published.SIZES[:1])
    repeats = (published.REPEATS if full else 1) if repeats is None else repeats
    resamples = (published.RESAMPLES if full else 100) if resamples is None else resamples
    fitting.checked(Settings(trees=trees))
    workers, names = Workers(jobs, scheduler), _algorithms(store)
    check_name(store, name, _KIND)
    scope = resolve_scope(store, published.TARGET, names, "bbob", functions, dimensions)
    kept = [[int(part) for part in key.split("/")[1:]] for key in scope.problems]
    functions, dimensions = (sorted(set(column)) for column in zip(*kept, strict=True))
    instances = parse_numbers(instances) or []
    if len(functions) < 2 or len(instances) < 2 or repeats < 1:
        raise KodkodError(
            "validation needs at least two functions that all six algorithms ran, two instances and a repeat"
        )
    if resamples:
        check_resamples(resamples, len(kept) * len(instances) * len(published.PORTFOLIOS))
    log.info("Drawing the samples and computing the features that the archive lacks.")
    where: dict[str, Any] = {"functions": functions, "dimensions": dimensions, "instances": instances}
    sample(store, "bbob", size=",".join(f"{n}d" for n in sizes), jobs=jobs, scheduler=scheduler, **where)
    features(store, "core", suite="bbob", jobs=jobs, scheduler=scheduler, **where)
    samples = [(n, resolve_samples(store, scope, "core", f"{n}d", "lhs", instances) | {"repeats": [1]}) for n in sizes]
    options = {"algorithms": names, "samples": samples, "repeats": repeats, "resamples": resamples, "trees": trees}
    inputs = scope.inputs + [
        part
        for _, chosen in samples
        for relation in ("features", "samples")
        for part in sample_inputs(chosen, relation)
    ]
    return run_analysis(
        store, _KIND, scope.parameters | options, inputs, name=name, seed=seed, workers=workers, notes=scope.notes
    )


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
            f"{store.path} lacks the BBOB runs of {listing(missing)}. Get them with `kodkod ingest ARCHIVE "
            f"{sources}`, or `kodkod rename` them if they are there under other names"
        )
    return list(found.values())
