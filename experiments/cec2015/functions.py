"""The functions themselves, compiled. A point has the same value alone and in a population."""

import math
from collections.abc import Callable

import numpy as np
from numba import njit

from .data import Placement
from .definition import FUNCTIONS, Basic


@njit
def _schwefel(u: float, n: int) -> float:
    if abs(u) <= 500:
        return -u * math.sin(math.sqrt(abs(u)))
    folded = 500 - abs(u) % 500
    return -math.copysign(folded, u) * math.sin(math.sqrt(folded)) + (abs(u) - 500) ** 2 / (10_000 * n)


@njit
def _weierstrass(t: float) -> float:
    """The sum of 0.5^j (1 + cos(2 pi 3^j (t + 0.5))). Cubing a phase triples it, far faster than 21 cosines."""
    phase, weight, total = complex(math.cos(2 * math.pi * t), math.sin(2 * math.pi * t)), 1.0, 0.0
    for _ in range(21):
        total += weight * (1 - phase.real)
        phase, weight = phase * phase * phase, weight / 2
    return total


@njit
def _katsuura(t: float) -> float:
    total, power = 0.0, 1.0
    for _ in range(32):
        power *= 2
        total += abs(power * t - np.floor(power * t + 0.5)) / power
    return total


@njit
def _valley(a: float, b: float) -> float:
    """One term of Rosenbrock's function, with its optimum at the origin."""
    return 100 * ((a + 1) ** 2 - (b + 1)) ** 2 + a**2


@njit(error_model="numpy")
def _basic(basic: int, z: np.ndarray) -> float:
    """A basic function, at the scale that the suite gives it."""
    n, total, other = len(z), 0.0, 0.0
    if basic == Basic.ELLIPTIC:
        step = 1e6 ** (1 / (n - 1))
        for i in range(n - 1, -1, -1):
            total = total * step + z[i] ** 2
    elif basic == Basic.CIGAR:
        for i in range(n):
            total += z[i] ** 2 * (1e6 if i else 1.0)
    elif basic == Basic.ACKLEY:
        for i in range(n):
            total, other = total + z[i] ** 2, other + math.cos(2 * math.pi * z[i])
        total = math.e - 20 * math.exp(-0.2 * math.sqrt(total / n)) - math.exp(other / n) + 20
    elif basic == Basic.RASTRIGIN:
        for i in range(n):
            total += (0.0512 * z[i]) ** 2 - 10 * math.cos(2 * math.pi * 0.0512 * z[i]) + 10
    elif basic == Basic.SCHWEFEL:
        for i in range(n):
            total += _schwefel(10 * z[i] + 420.9687462275036, n)
        total += 418.9828872724338 * n
    elif basic == Basic.GRIEWANK:
        other = 1.0
        for i in range(n):
            total, other = total + (6 * z[i]) ** 2, other * math.cos(6 * z[i] / math.sqrt(i + 1))
        total = 1 + total / 4000 - other
    elif basic == Basic.WEIERSTRASS:
        for i in range(n):
            total += _weierstrass(0.005 * z[i])
    elif basic == Basic.ROSENBROCK:
        for i in range(n - 1):
            total += _valley(0.02048 * z[i], 0.02048 * z[i + 1])
    elif basic == Basic.GRIEWANK_ROSENBROCK:
        for i in range(n):
            valley = _valley(0.05 * z[i - 1], 0.05 * z[i])
            total += valley**2 / 4000 - math.cos(valley) + 1
    elif basic == Basic.SCAFFER:
        for i in range(n):
            square = z[i - 1] ** 2 + z[i] ** 2
            total += 0.5 + (math.sin(math.sqrt(square)) ** 2 - 0.5) / (1 + 0.001 * square) ** 2
    elif basic == Basic.KATSUURA:
        for i in range(n):
            total += math.log1p((i + 1) * _katsuura(0.05 * z[i]))
        total = 10 / n**2 * math.expm1(10 / n**1.2 * total)
    else:
        for i in range(n):
            total, other = total + (0.05 * z[i] - 1) ** 2, other + (0.05 * z[i] - 1)
        groove = abs(total - n) ** 0.25 if basic == Basic.HAPPYCAT else math.sqrt(abs(total**2 - other**2))
        total = groove + (total / 2 + other) / n + 0.5
    return total


@njit(cache=True, error_model="numpy")
def _evaluate(
    points: np.ndarray, shifts: np.ndarray, columns: np.ndarray, pieces: np.ndarray, components: np.ndarray
) -> np.ndarray:
    """`columns[c, j]` is column j of component c's matrix, so that the innermost loop can use SIMD.

    `pieces` and `components` are plain matrices, since passing record arrays would add microseconds to each call.
    """
    count, dimension = shifts.shape
    values, z = np.empty(len(points)), np.empty(dimension)
    for row in range(len(points)):
        weighted, weights, unweighted = 0.0, 0.0, 0.0
        for c in range(count):
            distance, value = 0.0, 0.0
            z[:] = 0.0
            for j in range(dimension):
                offset = points[row, j] - shifts[c, j]
                distance += offset**2
                for i in range(dimension):
                    z[i] += columns[c, j, i] * offset
            for component, basic, start, stop in pieces:
                if component == c:
                    value += _basic(basic, z[start:stop])
            sigma, height, bias = components[c]
            value, reach = height * value + bias, 2 * dimension * sigma**2
            weight = 1e99 if distance == 0 else math.exp(-distance / reach) / math.sqrt(distance)
            weighted, weights, unweighted = weighted + weight * value, weights + weight, unweighted + value
        values[row] = weighted / weights if count > 1 and weights > 0 else unweighted / count
    return values


def build(function: int, placement: Placement, optimum: float) -> Callable[[np.ndarray], np.ndarray]:
    """The function on a matrix of points. A plain component is a hybrid of one piece."""
    parts, dimension = FUNCTIONS[function], placement.matrices.shape[-1]
    matrices, rows = placement.matrices.copy(), []
    for c, part in enumerate(parts):
        if isinstance(part.function, dict):
            matrices[c] = matrices[c][placement.orders[c]]
        elif not part.rotated:
            matrices[c] = np.eye(dimension)
        tenths = part.function if isinstance(part.function, dict) else {part.function: 10}
        edges = np.cumsum([0, *tenths.values()]) * dimension // 10
        rows += [(c, basic, edges[n], edges[n + 1]) for n, basic in enumerate(tenths)]
    shifts, columns, pieces = placement.shifts[:, :dimension].copy(), matrices.mT.copy(), np.array(rows, int)
    components = np.array([(p.sigma, p.height, b) for p, b in zip(parts, placement.biases, strict=True)])
    return lambda points: _evaluate(np.ascontiguousarray(points, float), shifts, columns, pieces, components) + optimum
