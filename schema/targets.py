"""The standard targets: 10^(k/5) from 1e2 down to 1e-8."""

import math

REFERENCE_FORMAT = "coco-reference"  # the sources of this format hold a reference algorithm's ERT at them


def grid_target(step: int) -> float:
    """10^(step/5). Whole decades are parsed from text, so that `WHERE target = 1e-5` matches."""
    return 10 ** (step / 5) if step % 5 else float(f"1e{step // 5}")


def grid_step(target: float) -> int:
    return round(5 * math.log10(target))


STANDARD_TARGETS = tuple(map(grid_target, range(10, -41, -1)))
FINAL_TARGET = STANDARD_TARGETS[-1]


def is_on_grid(target: float) -> bool:
    """Whether it is a standard target, or an easier one that continues them. COCO logs the crossings of both."""
    return target >= FINAL_TARGET and target == grid_target(grid_step(target))


def format_target(target: float) -> str:
    return f"{target:.4g}".replace("e-0", "e-")


def snap_target(target: float) -> float:
    """The standard target that `target` equals but for rounding, else `target` itself."""
    return next((t for t in STANDARD_TARGETS if math.isclose(t, target, rel_tol=1e-12)), target)
