"""Which competition's rules the options name, since the files do not state them."""

import re

import numpy as np

from ...errors import KodkodError
from ...schema.suites import YEARS, Year


def year_named(suite: str | None) -> Year:
    """The rules that `--suite` names."""
    year = YEARS.get("cec" + re.sub(r"^cec[\W_]*", "", suite or ""))
    if year:
        return year
    cause = f"there are no rules for {suite}" if suite else "nothing in such files says which year's"
    raise KodkodError(f"it looks like CEC competition results, but {cause}; give --suite {', '.join(YEARS)}")


def stated_checkpoints(text: str, year: Year, dimension: int) -> np.ndarray:
    """The evaluation counts that `--checkpoints` stands for: counts, fractions of the budget, or a year's."""
    if text.lower() in YEARS:
        return year.evaluations(YEARS[text.lower()].shares(dimension), dimension)
    try:
        marks = np.array(text.split(","), float)
        if np.isfinite(marks).all() and marks[0] > 0 and marks[-1] < 1e15:
            counts = year.evaluations(marks, dimension) if marks[-1] <= 1 else marks.astype(np.int64)
            if (np.diff(counts, prepend=0) > 0).all():
                return counts
    except ValueError:
        pass
    raise KodkodError(
        f"--checkpoints {text} is none of: rising evaluation counts (1000,5000,10000), "
        "rising fractions of the budget (0.1,0.5,1), a year whose fractions apply (cec2014), or final"
    )
