"""Making planned runs, even where some take their worker process down."""

import shutil
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..progress import log, track
from ..workers import Death, WorkerDiedError, Workers, each_apart
from .journal import last_lines, read_journal
from .optimizers import Optimizer
from .plans import Planned
from .recorder import Trace
from .series import Series
from .trial import make_run, objective_of


def _dead(planned: Planned, death: Death, journal: Path) -> Trace:
    """A crash counts like an exception. A kill says more of the machine than of the optimiser, so it does not count."""
    f = objective_of(planned.instance, planned.budget, planned.series.target, planned.seed)
    trace = read_journal(f, journal)
    message = f"its process {'was killed by' if death.is_kill else 'died of'} {death.cause}"
    where = f"{planned.instance.problem.key}, instance {planned.instance.number}, seed {planned.seed}"
    shown = f"{last_lines(journal)}{message} at evaluation {trace.length:,} ({where})"
    return trace._replace(status="unfinished" if death.is_kill else "failed", message=message, traceback=shown)


def make_runs(
    plan: Sequence[Planned], optimizers: Mapping[Series, Optimizer], workers: Workers
) -> Generator[tuple[Planned, Trace], None, None]:
    """Each run as soon as it ends."""

    def task(run: Planned) -> tuple[Any, ...]:
        return optimizers[run.series], run.instance, run.budget, run.series.target, run.seed

    left = dict(enumerate(plan))
    with suppress(WorkerDiedError):
        for number, trace in workers.finished(make_run, enumerate(map(task, plan)), len(plan), "Running"):
            yield left.pop(number), trace
    if not left:
        return
    log.warning("A worker process died. The runs that are left are made apart, so that one cannot end the others.")
    with tempfile.TemporaryDirectory(prefix="kodkod-", ignore_cleanup_errors=True) as folder:
        journals = ((run, Path(tempfile.mkdtemp(dir=folder))) for run in left.values())
        tasks = (((run, journal), (*task(run), journal)) for run, journal in journals)
        for (run, journal), end in track(each_apart(make_run, tasks, workers.jobs), "Running", len(left)):
            yield run, _dead(run, end, journal) if isinstance(end, Death) else end
            shutil.rmtree(journal, ignore_errors=True)
