"""A trained model is a dictionary of numeric arrays, and may come from an archive that a stranger made."""

import numpy as np

from ....errors import KodkodError

Arrays = dict[str, np.ndarray]


def require(condition: bool | np.bool_, part: str) -> None:
    """Refuse a stored model whose `part` does not meet the condition."""
    if not condition:
        raise KodkodError(f"the stored selector is damaged ({part}); run `kodkod selector train` again")
