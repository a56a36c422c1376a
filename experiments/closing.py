"""What `run` says at its end: the runs that broke off, and the best point."""

from collections import defaultdict
from collections.abc import Sequence

from ..archive.store import Store
from ..errors import KodkodError
from ..progress import log
from .plans import Planned
from .problems import Instance
from .recorder import Trace, value_at


def report_best(store: Store, instances: Sequence[Instance]) -> None:
    """The best of all stored runs on the user's function as it is now, in each dimension."""
    for problem in (instance.problem for instance in instances if instance.function and store.exists):
        for value, x, algorithm in store.rows(
            """SELECT best_value, best_x, algorithm FROM runs JOIN problems USING (problem)
            WHERE problem = ? AND direction = ? AND function_code = ? AND best_x NOT NULL
            ORDER BY if(direction = 'max', -best_value, best_value), algorithm, run_id LIMIT 1""",
            [problem.key, problem.direction, problem.function_code],
        ):
            log.info("The best value of %s so far is %s, by %s.", problem.key, value_at(value, x), algorithm)


def report_cut(run: Planned, trace: Trace, is_stored: bool) -> None:
    """Tell of the run that Ctrl-C ended. Its point is shown, since the archive may have had no place for it."""
    assert trace.best_x is not None
    log.warning(
        "The run of %s on %s had reached %s in %s evaluations. It is %s.",
        run.series.algorithm,
        run.instance.problem.key,
        value_at(trace.values[-1], trace.best_x),
        f"{trace.length:,}",
        "stored as unfinished, and will start afresh" if is_stored else "not stored, as earlier runs keep their place",
    )


def report_broken(broken: Sequence[tuple[Planned, Trace]], planned: int, again: str) -> None:
    """Refuses if nothing but crashes came of the command, or if runs were killed. `again` would try them again."""
    crashes, kills = defaultdict[str, list[str]](list), []
    for run, trace in broken:
        if trace.status == "failed":
            crashes[run.series.algorithm].append(str(trace.traceback))
        else:
            kills.append(f"{run.series.algorithm}: {trace.traceback}")
    reports = [
        f"{name} crashed in {len(found):,} of its runs, first here:\n{found[0]}" for name, found in crashes.items()
    ]
    if sum(map(len, crashes.values())) == planned:
        raise KodkodError("\n".join(["every run crashed, so none took the place of a result.", *reports]))
    for report in reports:
        log.warning("%s", report)
    if kills:
        raise KodkodError(
            f"{len(kills):,} of the runs were killed, perhaps for lack of memory (try fewer --jobs), and count in no "
            f"figure. The others are stored. {again} tries these again. The first was of {kills[0]}"
        )
    if reports:
        log.warning("%s tries the crashed runs again.", again)
