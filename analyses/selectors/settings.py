"""What a user can ask of a selector."""

from dataclasses import dataclass

from ...errors import KodkodError
from ..data.fixed_target import Ert
from ..data.measures import Measure
from .cases import Performance, default_penalty


@dataclass(frozen=True)
class Settings:
    """The model's name and its options.

    `portfolio` names a method that first narrows the algorithms, to `portfolio_size` of them. `penalty` is the T
    of an unsolved cell; None takes it from the training data. Without `resume`, a schedule never pauses a run.
    """

    model: str = "schedule"
    portfolio: str | None = None
    portfolio_size: int | None = None
    penalty: float | None = None
    trees: int = 100
    resume: bool = True

    def penalty_for(self, performance: Performance) -> float:
        """The stated penalty, or else the one these data give."""
        return default_penalty(performance.costs()) if self.penalty is None else self.penalty


def check_penalty(penalty: float | None) -> None:
    """Refuse what cannot be the logarithm of a cost."""
    if penalty is not None and not 0 < penalty <= 30:
        raise KodkodError("--penalty is log10(evaluations / dimension), such as 8; give one above 0 and at most 30")


def costs_in_words(measure: Measure, penalty: float) -> str:
    if isinstance(measure, Ert):
        return f"Unsolved counts as T = {penalty:.3g}."
    return f"Costs are {'log10 of the' if measure.name == 'error' else 'the'} {measure.title}."
