"""The instances of a stored suite, for `run --selection`."""

from ..archive.filters import Names, Numbers, parse_numbers, problem_filter
from ..archive.results import result
from ..archive.store import Store
from ..errors import KodkodError
from ..progress import listing
from ..schema.sql import literal
from .problems import Instance, suite_problem
from .suites import SUITES


def selected_instances(
    store: Store, selection: str, suite: Names, functions: Numbers, dimensions: Numbers, instances: Numbers
) -> list[Instance]:
    """Every member of any of the selection's suites that passes the filters.

    Members that were ingested without a dimension are run in each of `dimensions`.
    """
    analysis = result(store, selection, kind="suite").analysis
    rows = store.rows(f"""
        SELECT DISTINCT suite, function, dimension, instance FROM result_suite_members
        WHERE analysis_id = {literal(analysis.analysis_id)} AND {problem_filter(suite, functions, None, instances)}
            AND (dimension IS NULL OR {problem_filter(dimensions=dimensions)})
        ORDER BY suite, dimension, function, instance""")
    if not rows:
        raise KodkodError(f"no instance of {analysis.label} passes --suite, --functions, --dimensions and --instances")
    if foreign := sorted({name for name, function, _, _ in rows if name not in SUITES or function is None}):
        rest = sorted({row[0] for row in rows} - set(foreign))
        raise KodkodError(
            f"{analysis.label} has instances of {listing(foreign)}, which kodkod cannot evaluate; load their runs "
            "with `kodkod ingest`" + (f", and run the others with --suite {','.join(rest)}" if rest else "")
        )
    chosen = {}
    for name, function, dimension, number in rows:
        offered = SUITES[name].instances
        number = offered[0] if number is None and len(offered) == 1 else number
        if number is None or number not in offered:
            raise KodkodError(f"{analysis.label} has {name} function {function} with an unknown instance ({number})")
        sizes = [dimension] if dimension else parse_numbers(dimensions)
        if not sizes:
            raise KodkodError(f"the instances of {analysis.label} have no dimension; give one with --dimensions")
        for size in sizes:
            instance = Instance(suite_problem(name, function, size), number)
            chosen[instance.key] = instance
    return list(chosen.values())
