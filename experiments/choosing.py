"""From the options of `sample`, `run` and `record` to the instances to evaluate."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from ..archive.filters import Names, Numbers, only_choice, parse_names, parse_numbers
from ..archive.results import result
from ..archive.scope import Scope
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import listing, log
from ..schema.sql import literal
from ..schema.suites import SUITES, suite_named
from .evaluators import LIBRARIES, library_for
from .extras import import_library
from .fingerprint import fingerprint
from .problems import Function, Instance, load_function

DEFAULT_INSTANCES = (1, 2, 3, 4, 5)
MAX_TASKS = 5_000_000  # instances, samples or runs in one command

Own = Function | Callable[..., Any] | str | None


def check_count(count: int, noun: str) -> None:
    if count > MAX_TASKS:
        raise KodkodError(f"that makes {count:,} {noun}; one command takes at most {MAX_TASKS:,}")


def _spelled(numbers: Collection[int]) -> str:
    return f"{numbers[0]}-{numbers[-1]}" if isinstance(numbers, range) and len(numbers) > 1 else listing(numbers, 12)


def _instances_of(name: str, function: int, dimension: int, numbers: Sequence[int]) -> list[Instance]:
    """Instances of a built-in problem as kodkod evaluates it, with its bounds."""
    suite, library = SUITES[name], library_for(name)
    import_library(library.module, name)
    if dimension not in library.dimensions:
        raise KodkodError(f"{name} has no dimension {dimension}; it has {_spelled(library.dimensions)}")
    if function not in suite.functions or function in library.undefined.get(dimension, ()):
        raise KodkodError(f"{name} has no function {function} in {dimension} dimensions")
    if suite.dimensions and (own := suite.dimensions[function - 1]) != dimension:
        raise KodkodError(f"{name} has no function {function} in {dimension} dimensions, only in {own}")
    problem = suite.problem(function, dimension, library.variants.get(function))
    data = library.data(function, dimension) if library.data else None
    return [Instance(problem, number, data=data) for number in numbers]


def _in_own_dimensions(name: str, functions: Sequence[int], dimensions: list[int] | None) -> list[Instance]:
    """Where each function has one dimension, dimensions can only narrow the choice."""
    own = {function: SUITES[name].dimensions[function - 1] for function in functions}
    if others := [function for function in own if dimensions and own[function] not in dimensions]:
        has = listing((f"{function} in {own[function]}" for function in others), 10)
        if len(others) == len(own):
            raise KodkodError(f"{name} has each function in one dimension only ({has}); leave out --dimensions")
        log.info("%s has these functions only in other dimensions: %s.", name, has)
    return [one for f in own if f not in others for one in _instances_of(name, f, own[f], [1])]


def _suite_instances(
    name: str, functions: list[int] | None, dimensions: list[int] | None, instances: Sequence[int]
) -> Iterator[Instance]:
    suite, library = SUITES[name], LIBRARIES[name]
    numbers = [number for number in instances if number in library.instances]
    if not numbers:
        raise KodkodError(f"{name} has no instance {listing(instances)}; it has {_spelled(library.instances)}")
    wanted = [f for f in functions if f in suite.functions] if functions else library.usual or suite.scored
    if suite.dimensions or dimensions is None:
        yield from _in_own_dimensions(name, wanted, dimensions)
        return
    check_count(len(numbers) * len(dimensions) * len(wanted), "instances")
    if variants := [function for function in wanted if function in library.variants]:
        log.info(
            "%s's functions %s of %s are not the organisers', so they are stored as variants.",
            *(library.module, listing(variants), name),
        )
    for dimension in dimensions:
        undefined = () if functions else library.undefined.get(dimension, ())
        if undefined:
            log.info("%s does not define the functions %s in %d dimensions.", name, listing(undefined, 20), dimension)
        for function in wanted:
            if function not in undefined:
                yield from _instances_of(name, function, dimension, numbers)


def _own_instances(function: Function, dimensions: Sequence[int | None]) -> list[Instance]:
    code = fingerprint(function.objective).whole
    return [Instance(dataclasses.replace(function.problem(d), function_code=code), 1, function) for d in dimensions]


def choose_instances(
    store: Store, suite: Names | Function, function: Own, functions: Numbers, dimensions: Numbers, instances: Numbers
) -> list[Instance]:
    """The instances that the options name. The dimension defaults to the only one in which the archive has a suite."""
    sizes, numbers, ids = parse_numbers(dimensions), parse_numbers(instances), parse_numbers(functions)
    if [] in (sizes, numbers, ids):
        raise KodkodError("the list of functions, dimensions or instances is empty")
    if callable(suite):
        suite, function = None, suite
    if function is not None:
        if ids or numbers not in (None, [1]):
            raise KodkodError("--functions and --instances choose from a suite; your function has one instance")
        own = load_function(function, **({"suite": suite} if suite else {}))
        return _own_instances(own, sizes or [own.dimension])
    names = list(dict.fromkeys(map(suite_named, parse_names(suite) or [])))
    if not names:
        raise KodkodError(f"give --suite with one of {listing(LIBRARIES)}, or your own --function MODULE:NAME")
    offered = {"instances": {name: library_for(name).instances for name in names}}
    offered["functions"] = {name: SUITES[name].functions for name in names}
    for noun, wanted in (("functions", ids), ("instances", numbers)):
        if unknown := [n for n in wanted or () if not any(n in span for span in offered[noun].values())]:
            has = "; ".join(f"{name} has {_spelled(span)}" for name, span in offered[noun].items())
            raise KodkodError(f"there are no {noun} {listing(unknown)}: {has}")
    free = [name for name in names if not SUITES[name].dimensions]
    implied = {} if sizes else {name: [_only_dimension(store, free)] for name in free}
    return [
        one
        for name in names
        for one in _suite_instances(name, ids, sizes or implied.get(name), numbers or DEFAULT_INSTANCES)
    ]


def _only_dimension(store: Store, suites: list[str]) -> int:
    query = f"SELECT DISTINCT dimension FROM problems WHERE {Scope(suites=tuple(suites)).on_problems} ORDER BY 1"
    if not store.exists or not (held := [size for size in store.values(query) if size]):
        raise KodkodError("say in which dimensions, as in --dimensions 2,5")
    return int(only_choice(held, None, "dimension of that suite", "--dimensions"))


def selected_instances(store: Store, scope: Scope) -> list[Instance]:
    """Every member of any of the selection's suites that passes the scope's other filters.

    Members that were ingested without a dimension are run in each of its dimensions, and those that are whole problems
    on its instances, or the usual ones.
    """
    label = result(store, scope.selection).analysis.label
    any_dimension = dataclasses.replace(scope.with_unknown_instances(), dimensions=None)
    rows = store.rows(f"""
        SELECT DISTINCT suite, function, dimension, instance, problem FROM result_suite_members
        WHERE analysis_id = {literal(scope.selection)} AND {any_dimension.on_instances}
            AND (dimension IS NULL OR {scope.on_problems})
        ORDER BY suite, dimension, function, instance""")
    if not rows:
        raise KodkodError(f"no instance of {label} passes --suite, --functions, --dimensions and --instances")
    if foreign := sorted({suite for suite, function, *_ in rows if suite not in LIBRARIES or function is None}):
        rest = sorted({suite for suite, *_ in rows} - set(foreign))
        raise KodkodError(
            f"{label} has instances of {listing(foreign)}, which kodkod cannot evaluate; load their runs "
            "with `kodkod ingest`" + (f", and run the others with --suite {','.join(rest)}" if rest else "")
        )
    chosen = {}
    for suite, function, dimension, number, key in rows:
        offered = LIBRARIES[suite].instances
        wanted = [number] if number is not None else scope.instances or DEFAULT_INSTANCES
        if not (numbers := [one for one in wanted if one is not None and one in offered]):
            raise KodkodError(f"{label} has {suite} function {function} with an unknown instance ({listing(wanted)})")
        if not (sizes := [dimension] if dimension else scope.dimensions):
            raise KodkodError(f"the instances of {label} have no dimension; give one with --dimensions")
        for instance in (one for size in sizes for one in _instances_of(suite, function, size, numbers)):
            if dimension and instance.problem.key != key:
                log.warning("kodkod cannot evaluate %s itself, so it runs %s.", key, instance.problem.key)
            chosen[instance.key] = instance
    return list(chosen.values())
