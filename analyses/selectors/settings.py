"""What a user can ask of a selector."""

from dataclasses import dataclass

from ...errors import KodkodError
from .cases import Performance, default_penalty

DEFAULT_MODEL = "schedule"


@dataclass(frozen=True)
class Settings:
    """The model and its options.

    `portfolio` names a method that first narrows the algorithms, to `portfolio_size` of them. `penalty` is the T
    of an unsolved cell; None takes it from the training data. Without `resume`, a schedule never pauses a run.
    """

    model: str = DEFAULT_MODEL
    portfolio: str | None = None
    portfolio_size: int | None = None
    penalty: float | None = None
    trees: int = 100
    resume: bool = True

    def penalty_for(self, performance: Performance) -> float:
        """The stated penalty, or else the one these data give."""
        return default_penalty(performance.log_ert()) if self.penalty is None else self.penalty


def check_penalty(penalty: float | None) -> None:
    """Refuse what cannot be the logarithm of a cost."""
    if penalty is not None and not 0 < penalty <= 30:
        raise KodkodError("--penalty is log10(evaluations / dimension), such as 8; give one above 0 and at most 30")
