"""The standard targets: 10^(k/5) from 1e2 down to 1e-8."""

import math

# Whole decades are parsed from text, so that `WHERE target = 1e-5` matches.
STANDARD_TARGETS = tuple(10 ** (k / 5) if k % 5 else float(f"1e{k // 5}") for k in range(10, -41, -1))
FINAL_TARGET = STANDARD_TARGETS[-1]


def format_target(target: float) -> str:
    return f"{target:.4g}".replace("e-0", "e-")


def snap_target(target: float) -> float:
    """The standard target that `target` equals but for rounding, else `target` itself."""
    return next((t for t in STANDARD_TARGETS if math.isclose(t, target, rel_tol=1e-12)), target)
