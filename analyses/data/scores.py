"""The measure of an imported score."""

from dataclasses import dataclass
from typing import Any

from ...archive.inputs import Input, reads
from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema.sql import literal
from .measures import Measure


@dataclass(frozen=True)
class Score(Measure):
    """A score where less is better, and else its negative."""

    name: str

    @property
    def parameters(self) -> dict[str, Any]:
        return {"measure": self.name, "is_score": True}

    def losses(self, runs: str) -> str:
        """No run has a score."""
        return f"SELECT run_id, NULL AS loss FROM {runs} LIMIT 0"

    def _rows(self, scope: Scope) -> str:
        return f"scores WHERE score = {literal(self.name)} AND {scope.on_runs}"

    def trials(self, store: Store, scope: Scope) -> str:
        known = store.values("SELECT DISTINCT score FROM scores ORDER BY 1")
        if self.name not in known:
            raise KodkodError(
                f"there is no measure {self.name}; choose from {listing(['ert, error, anytime', *known])}"
            )
        if len(store.rows(f"SELECT DISTINCT direction FROM {self._rows(scope)}")) > 1:
            raise KodkodError(
                f"the score {self.name} was ingested with both directions; ingest one under another --score"
            )
        return f"""
        SELECT algorithm, problem, instance, if(direction = 'max', -value, value) AS loss,
            false AS is_upper_bound, false AS raw
        FROM {self._rows(scope)}"""

    def inputs(self, scope: Scope) -> list[Input]:
        chosen = {"algorithm": scope.algorithms, "problem": scope.problems, "instance": scope.instances}
        return [reads("scores", score=[self.name], **chosen)]

    def remarks(self, store: Store, scope: Scope) -> list[str]:
        is_maximised = store.rows(f"FROM {self._rows(scope)} AND direction = 'max' LIMIT 1")
        return [f"A higher {self.name} is better, so the loss is its negative."] if is_maximised else []
