"""The trajectories of many runs, for questions whose budget or target differs from run to run."""

import numpy as np
import pyarrow as pa

from ...archive.connection import registered
from ...archive.store import Store


class Curves:
    """The errors of the runs with these `ids`. The methods name a run by its place among them."""

    def __init__(self, store: Store, ids: np.ndarray) -> None:
        asked = pa.table({"run_id": ids, "run": np.arange(len(ids))})
        with store.hold() as connection, registered(connection, _asked=asked):
            points = store.arrow("""SELECT run, evaluations, best_error
                FROM trajectories JOIN _asked USING (run_id) WHERE best_error NOT NULL""")
        run, spent, error = (column.to_numpy() for column in points.columns)
        self._span = int(spent.max(initial=0)) + 1
        order = np.argsort(run * self._span + spent, kind="stable")
        # A last point of no run answers for every place that lies before or after all others.
        self._run, self._spent = np.r_[run[order], len(ids)], np.r_[spent[order], 0]
        self._error = np.r_[error[order], np.inf]

    def error_at(self, run: np.ndarray, evaluations: np.ndarray) -> np.ndarray:
        """Each run's best error within so many evaluations; infinite if it had none."""
        wanted = run * self._span + np.minimum(evaluations, self._span - 1).astype(np.int64)
        place = np.searchsorted(self._run * self._span + self._spent, wanted, "right") - 1
        return np.where(self._run[place] == run, self._error[place], np.inf)

    def first_hit(self, run: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The evaluation at which each run reached its target; infinite if it never did."""
        # Complex numbers sort by their real part first, and a run's errors fall.
        points = self._run - 1j * np.nan_to_num(self._error)
        place = np.searchsorted(points, run - 1j * target)
        return np.where(self._run[place] == run, self._spent[place], np.inf)
