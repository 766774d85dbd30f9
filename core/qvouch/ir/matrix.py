"""Floating-point matrices of gates and small circuits. Importing this imports numpy."""

import cmath
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qvouch import limits
from qvouch.ir.angle import Angle, radians
from qvouch.ir.circuit import Circuit
from qvouch.ir.gate_table import Basic, Primitive
from qvouch.ir.ops import Gate

Matrix: TypeAlias = NDArray[np.complex128]
Values: TypeAlias = Mapping[str, float] | None


def unit(angle: Angle, values: Values = None) -> complex:
    """exp(i angle). A plain number below 2^128 is reduced exactly, so it is off by under 1e-15."""
    return cmath.exp(1j * (angle.evaluate(values) if angle.terms else float(radians(angle))))


@lru_cache(maxsize=1024)
def _pauli(x: int, z: int, width: int) -> tuple[NDArray[np.intp], Matrix]:
    """Row r of P M is `signs[r]` times row `partners[r]` of M."""
    partners = [row ^ x for row in range(1 << width)]
    signs = [[1j ** ((x & z).bit_count() % 4) * (-1) ** (p & z).bit_count()] for p in partners]
    return np.array(partners), np.array(signs, dtype=np.complex128)


def _apply(primitive: Primitive, matrix: Matrix, width: int, values: Values) -> Matrix:
    def pauli(x: int, z: int) -> Matrix:
        partners, signs = _pauli(x, z, width)
        return signs * matrix[partners]

    kind, x, z, angle = primitive
    if kind == Basic.ROTATE:
        half = unit(angle / 2, values)
        return half.real * matrix - 1j * half.imag * pauli(x, z)
    if kind == Basic.H:
        return math.sqrt(0.5) * (pauli(x, 0) + pauli(0, x))
    return matrix[[row ^ x if row & z == z else row for row in range(1 << width)]]


def _gate_matrix(gate: Gate, values: Values) -> Matrix:
    limits.spend(30 * len(gate.definition.primitives))
    matrix = np.eye(1 << gate.qubit_count, dtype=np.complex128)
    for primitive in gate.definition.primitives:
        matrix = _apply(primitive, matrix, gate.qubit_count, values)
    matrix = unit(gate.definition.phase, values) * matrix
    matrix.flags.writeable = False
    return matrix


_constant_matrix = lru_cache(maxsize=1 << 16)(_gate_matrix)


def gate_matrix(gate: Gate, values: Values = None) -> Matrix:
    """Operand 0 is the lowest bit of a row's number, as in Qiskit."""
    if any(angle.symbols for angle in gate.params):
        return _gate_matrix(gate, values)
    return _constant_matrix(gate, None)


@lru_cache(maxsize=256)
def _grouped_rows(wires: tuple[int, ...], width: int) -> NDArray[np.intp]:
    """Entry [i, j] is the j-th row in which the wires spell i."""
    axes = [width - 1 - wire for wire in reversed(wires)]
    rows = np.moveaxis(np.arange(1 << width).reshape([2] * width), axes, range(len(wires)))
    return rows.reshape(1 << len(wires), -1)


def apply_matrix(matrix: Matrix, wires: Sequence[int], states: Matrix) -> Matrix:
    """Applies a matrix on some wires to a state vector, or to each column of a matrix."""
    rows = _grouped_rows(tuple(wires), len(states).bit_length() - 1)
    gathered = states[rows]
    result = np.empty_like(states)
    result[rows] = (matrix @ gathered.reshape(len(matrix), -1)).reshape(gathered.shape)
    return result


def apply_circuit(circuit: Circuit, states: Matrix, values: Values = None) -> Matrix:
    """Applies a circuit of standard gates, phase included."""
    for op, wires in circuit:
        if not isinstance(op, Gate):
            raise TypeError(f"{op.name} is not a standard gate, so it has no matrix")
        states = apply_matrix(gate_matrix(op, values), wires, states)
    return unit(circuit.phase, values) * states


def circuit_matrix(circuit: Circuit, width: int | None = None, values: Values = None) -> Matrix:
    size = 1 << (circuit.width if width is None else width)
    return apply_circuit(circuit, np.eye(size, dtype=np.complex128), values)
