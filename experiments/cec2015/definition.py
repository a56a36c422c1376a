"""What each function is made of. Where the organisers' program and their report differ, this is the program."""

from enum import IntEnum
from typing import NamedTuple


class Basic(IntEnum):
    ELLIPTIC = 0
    CIGAR = 1
    ACKLEY = 2
    RASTRIGIN = 3
    SCHWEFEL = 4
    GRIEWANK = 5
    WEIERSTRASS = 6
    ROSENBROCK = 7
    GRIEWANK_ROSENBROCK = 8
    SCAFFER = 9
    HAPPYCAT = 10
    HGBAT = 11
    KATSUURA = 12


Hybrid = dict[Basic, int]  # its pieces in order, each with its share of the variables in tenths


class Component(NamedTuple):
    """In a composition, `sigma` is how far it reaches and `height` scales its values."""

    function: Basic | Hybrid
    sigma: float = 1
    height: float = 1
    rotated: bool = True


_H1 = {Basic.SCHWEFEL: 3, Basic.RASTRIGIN: 3, Basic.ELLIPTIC: 4}
_H2 = {Basic.GRIEWANK: 2, Basic.WEIERSTRASS: 2, Basic.ROSENBROCK: 3, Basic.SCAFFER: 3}
_H3 = {Basic.SCAFFER: 1, Basic.HGBAT: 2, Basic.ROSENBROCK: 2, Basic.SCHWEFEL: 2, Basic.ELLIPTIC: 3}

FUNCTIONS = {
    1: [Component(Basic.ELLIPTIC)],
    2: [Component(Basic.CIGAR)],
    3: [Component(Basic.ACKLEY)],
    4: [Component(Basic.RASTRIGIN)],
    5: [Component(Basic.SCHWEFEL)],
    6: [Component(_H1)],
    7: [Component(_H2)],
    8: [Component(_H3)],
    9: [Component(Basic.SCHWEFEL, 20, rotated=False), Component(Basic.RASTRIGIN, 20), Component(Basic.HGBAT, 20)],
    10: [Component(_H1, 10), Component(_H2, 30), Component(_H3, 50)],
    11: [
        Component(Basic.HGBAT, 10, 10),
        Component(Basic.RASTRIGIN, 10, 10),
        Component(Basic.SCHWEFEL, 10, 2.5),
        Component(Basic.WEIERSTRASS, 20, 25),
        Component(Basic.ELLIPTIC, 20, 1e-6),
    ],
    12: [
        Component(Basic.SCHWEFEL, 10, 2.5),
        Component(Basic.RASTRIGIN, 20, 10),
        Component(Basic.ELLIPTIC, 20, 1e-6),
        Component(Basic.SCAFFER, 30, 10),
        Component(Basic.HAPPYCAT, 30, 10),
    ],
    13: [
        Component(_H3, 10),
        Component(Basic.RASTRIGIN, 10, 10),
        Component(_H1, 10),
        Component(Basic.SCHWEFEL, 20, 2.5),
        Component(Basic.SCAFFER, 20, 10),
    ],
    14: [
        Component(Basic.HAPPYCAT, 10, 10),
        Component(Basic.GRIEWANK_ROSENBROCK, 20, 2.5),
        Component(Basic.SCHWEFEL, 30, 2.5),
        Component(Basic.SCAFFER, 40, 10),
        Component(Basic.ELLIPTIC, 50, 1e-6),
        Component(Basic.CIGAR, 50, 1e-6),
        Component(Basic.RASTRIGIN, 50, 10),
    ],
    15: [
        Component(Basic.RASTRIGIN, 10, 0.1),
        Component(Basic.WEIERSTRASS, 10, 0.25),
        Component(Basic.HAPPYCAT, 20, 0.1),
        Component(Basic.SCHWEFEL, 20, 0.025),
        Component(Basic.ROSENBROCK, 30, 1e-3),
        Component(Basic.HGBAT, 30, 0.1),
        Component(Basic.KATSUURA, 40, 1e-5),
        Component(Basic.SCAFFER, 40, 10),
        Component(Basic.GRIEWANK_ROSENBROCK, 50, 0.025),
        Component(Basic.ACKLEY, 50, 1e-3),
    ],
}
WITH_HYBRIDS = tuple(number for number, parts in FUNCTIONS.items() if any(isinstance(c.function, dict) for c in parts))
