"""A number of evaluations, as users give it."""

import re
from dataclasses import dataclass

from ..errors import KodkodError


@dataclass(frozen=True)
class Evaluations:
    """A number of evaluations, absolute or per dimension."""

    amount: int
    per_dimension: bool = False

    @classmethod
    def parse(cls, value: "str | float | Evaluations") -> "Evaluations":
        """From a number, or text such as `5000`, `1e4` or `100d`."""
        match = re.fullmatch(r"(\d{1,15}(?:\.\d*)?(?:e\+?\d{1,2})?)\s*[*x]?\s*(d?)", str(value).strip().lower())
        if not match or not 1 <= float(match[1]) <= 1e15 or float(match[1]) % 1:
            raise KodkodError(f"{value!r} is not a number of evaluations such as 5000, or 100d for 100 per dimension")
        return cls(int(float(match[1])), bool(match[2]))

    def at(self, dimension: int) -> int:
        return self.amount * dimension if self.per_dimension else self.amount

    def __str__(self) -> str:
        return f"{self.amount}{'d' if self.per_dimension else ''}"
