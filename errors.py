"""The exceptions that users are meant to see."""

from typing import Any


class KodkodError(Exception):
    """A refusal whose message names the cause and the way out."""


class IngestError(KodkodError):
    """Some sources were refused. `refusals` says why, and the table `landed` lists the others."""

    def __init__(self, refusals: list[str], landed: Any) -> None:
        super().__init__("\n".join(refusals))
        self.refusals, self.landed = refusals, landed
