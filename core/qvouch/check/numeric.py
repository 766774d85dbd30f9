"""The distance between two small circuits, with a bound on the rounding in computing it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qvouch import limits
from qvouch.check.fixed_point import one_qubit_difference
from qvouch.ir.angle import is_reducible
from qvouch.ir.circuit import Circuit
from qvouch.ir.matrix import circuit_matrix
from qvouch.ir.ops import Gate

ROUNDOFF = 2.0**-53
# Longer words on one qubit, as Clifford+T synthesis makes, need more than double precision.
SHORT_WORD = 16


class Distance(NamedTuple):
    """The true operator-norm distance, phase included, is at most the sum of the two."""

    measured: float
    rounding: float


def is_numeric(circuit: Circuit) -> bool:
    """Whether each angle is a plain number, whose sine and cosine we have to full precision."""
    angles = [circuit.phase, *(angle for op in circuit.table for angle in op.params)]
    return all(map(is_reducible, angles))


def _rounding(circuit: Circuit, width: int) -> float:
    """Errors add up along a product of unitaries. Each is bounded through its Frobenius norm.

    A primitive's cosine and sine are off by 4 roundoffs each, and it makes each entry from two
    products. A product with an m-row gate has m terms in each entry, so it is off by
    sqrt(2) (m + 2) roundoffs of |gate| |matrix|, whose Frobenius norm is at most sqrt(m rows).
    """
    total = 8 + 4 * math.sqrt(1 << width)
    for op, count in circuit.counts.items():
        assert isinstance(op, Gate)
        rows = 1 << op.qubit_count
        building = (len(op.definition.primitives) + 1) * (8 + 4 * math.sqrt(rows))
        total += count * (building + 1.5 * (rows + 2) * math.sqrt(rows << width))
    # The last factor covers terms of second order, up to far more gates than a program may have.
    return total * ROUNDOFF * 1.01


def distance(before: Circuit, after: Circuit) -> Distance | None:
    """None if an angle is not a plain number."""
    width = max(before.width, after.width)
    limits.NUMERIC_QUBITS.check(width)
    if not is_numeric(before) or not is_numeric(after):
        return None
    gates = len(before) + len(after)
    limits.spend(100 + 4**width + gates * (5 + 4**width // 64))
    difference: ArrayLike
    if width == 1 and gates > SHORT_WORD:
        difference, rounding = one_qubit_difference(before, after)
    else:
        difference = circuit_matrix(before, width) - circuit_matrix(after, width)
        rounding = _rounding(before, width) + _rounding(after, width)
    measured = float(np.linalg.norm(difference, 2))
    # Singular values come with a relative error far below 1e-10.
    return Distance(measured, measured * 1e-10 + rounding)
