"""Decimal angles as the multiples of pi that they stand for, and tiny rotations as nothing."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import qvouch
from qvouch import Angle, Circuit, Editor
from qvouch.ops import Gate
from qvouch_passes.lowering.one_qubit import Run
from qvouch_passes.numeric.angles import NOISE, is_numeric, nearest_multiple
from qvouch_passes.numeric.budget import PART, hint

# Finer multiples of pi lie close together, so only an angle that spells one is taken for it.
_FINE = (3 << 10,)
_HINTED = 1e-9
_ROUNDING = 5e-14


class _Snap(NamedTuple):
    error: float
    gate: Gate
    snapped: Gate


def _snapped_angle(angle: Angle, tolerance: float) -> Angle:
    value = float(angle)
    if angle.is_pi_multiple and angle.pi.denominator <= 4:
        return angle
    nearest = nearest_multiple(value, tolerance, (2, 4))
    if nearest is None and angle.rational:
        nearest = nearest_multiple(value, min(tolerance, NOISE), _FINE)
    return angle if nearest is None else nearest


def _snaps(gates: list[Gate], tolerance: float) -> Iterator[_Snap]:
    for gate in gates:
        angles = [_snapped_angle(angle, tolerance) for angle in gate.params]
        if angles != list(gate.params):
            pairs = zip(angles, gate.params, strict=True)
            moved = sum(abs(float(new) - float(old)) for new, old in pairs)
            yield _Snap(moved * gate.qubit_count / 2 + _ROUNDING, gate, Gate(gate.name, angles))


def _is_scalar(gate: Gate) -> bool:
    if gate.qubit_count == 1:
        run = Run([gate])
        return not run.rotations and not run.clifford.number
    angles = [primitive.angle for primitive in gate.definition.primitives]
    return all(angle.is_pi_multiple and angle.pi % 2 == 0 for angle in angles)


def snap(editor: Editor) -> None:
    """Takes the cheapest snaps first, as far as the budget goes."""
    gates = [op for op in editor.routine.ops if isinstance(op, Gate) and op.params]
    gates = [gate for gate in gates if is_numeric(gate)]
    allowed = float(editor.error_left) * PART
    if not allowed:
        decimals = [gate for gate in gates[:2000] if any(a.rational for a in gate.params)]
        if any(_snaps(decimals, _HINTED)):
            hint(editor)
        return
    snaps = sorted(_snaps(gates, min(2 * allowed, math.pi / 16)), key=lambda each: each.error)
    nodes = editor.nodes_by_op() if snaps else {}
    for error, gate, snapped in snaps:
        affordable = nodes.get(gate, [])[: min(int(allowed / error), len(editor))]
        replacement = Circuit.of(
            [] if _is_scalar(snapped) else [snapped.on(*range(gate.qubit_count))]
        )
        try:
            allowed -= error * editor.replace_many(affordable, replacement, max_error=2 * error)
        except qvouch.Rejected:
            continue
