"""One-qubit circuits in 192-bit fixed point, for the long words that approximate a rotation.

Floats would charge such a word about 1e-12 for rounding, which a loop then multiplies.
"""

import math
from functools import lru_cache
from typing import TypeAlias

from qvouch import limits
from qvouch.ir.angle import Angle, radians
from qvouch.ir.circuit import Circuit
from qvouch.ir.gate_table import Basic
from qvouch.ir.ops import Gate

BITS = 192
ONE = 1 << BITS
# Bounds what one gate adds. It has at most four factors, each from a series of 80 terms that are
# cut off by a unit each, and PI_RATIONAL moves an angle below 2^64 by less than 2^-180.
GATE_ROUNDING = 2.0**-170

# Real and imaginary parts; and a matrix's four entries, row by row.
_Number: TypeAlias = tuple[int, int]
_Matrix: TypeAlias = tuple[_Number, ...]
_NOUGHT = (0, 0)


def _unit(angle: Angle) -> _Number:
    """exp(i angle), by its series."""
    limits.spend(50)
    x = math.floor(radians(angle) * ONE)
    sums, term = [0, 0, 0, 0], ONE
    for power in range(80):
        sums[power % 4] += term
        term = term * x // (ONE * (power + 1))
    return sums[0] - sums[2], sums[1] - sums[3]


def _product(left: _Matrix, right: _Matrix) -> _Matrix:
    def entry(row: int, column: int) -> _Number:
        (a, b), (c, d) = left[2 * row : 2 * row + 2]
        (e, f), (g, h) = right[column::2]
        return (a * e - b * f + c * g - d * h) >> BITS, (a * f + b * e + c * h + d * g) >> BITS

    return entry(0, 0), entry(0, 1), entry(1, 0), entry(1, 1)


def _scalar(angle: Angle) -> _Matrix:
    unit = _unit(angle)
    return unit, _NOUGHT, _NOUGHT, unit


@lru_cache(maxsize=1 << 10)
def _gate_matrix(gate: Gate) -> _Matrix:
    matrix = _scalar(gate.definition.phase)
    root = math.isqrt(ONE * ONE // 2)
    factor: _Matrix
    for kind, x, z, angle in gate.definition.primitives:
        cos, sin = _unit(angle / 2)
        if kind == Basic.H:
            factor = (root, 0), (root, 0), (root, 0), (-root, 0)
        elif kind == Basic.X:
            factor = _NOUGHT, (ONE, 0), (ONE, 0), _NOUGHT
        elif x and z:
            factor = (cos, 0), (-sin, 0), (sin, 0), (cos, 0)
        elif x:
            factor = (cos, 0), (0, -sin), (0, -sin), (cos, 0)
        else:
            factor = (cos, -sin), _NOUGHT, _NOUGHT, (cos, sin)
        matrix = _product(factor, matrix)
    return matrix


def _circuit_matrix(circuit: Circuit) -> _Matrix:
    matrix = _scalar(circuit.phase)
    for op, _ in circuit:
        matrix = _product(_gate_matrix(op), matrix)
    return matrix


def one_qubit_difference(before: Circuit, after: Circuit) -> tuple[list[list[complex]], float]:
    """The difference of two circuits of numeric gates on one qubit, and a bound on its rounding.

    The bound leaves out the last step, in which each entry becomes the nearest float.
    """
    pairs = zip(_circuit_matrix(before), _circuit_matrix(after), strict=True)
    entries = [complex((a - c) / ONE, (b - d) / ONE) for (a, b), (c, d) in pairs]
    return [entries[:2], entries[2:]], (len(before) + len(after) + 2) * GATE_ROUNDING
