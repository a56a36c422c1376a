"""`Archive`: every command as a typed method. Each imports what it needs when called, to keep start-up short."""

from .analyses import Analyses
from .answers import Answers
from .data import Data
from .experiments import Experiments
from .publishing import Publishing
from .selectors import Selectors
from .tables import Tables


class Archive(Data, Experiments, Analyses, Tables, Selectors, Answers, Publishing):
    """An archive file. Get one with `kodkod.open`."""
