"""Rules about repeats and powers."""

import math
from fractions import Fraction

from qvouch.check.evidence import not_proved
from qvouch.check.footprint import Footprints
from qvouch.check.intrinsics.building import (
    block,
    itself,
    only_node,
    packed,
    placed,
    relabelled,
    unused_symbol,
    variant,
    with_spans,
)
from qvouch.check.intrinsics.unfolding import PHASE_GATES, controlled_gate, exponent_of
from qvouch.check.table import RoutineTable
from qvouch.ir import ops
from qvouch.ir.angle import PI, ZERO, Angle, half_turns
from qvouch.ir.circuit import Circuit, CircuitBuilder
from qvouch.ir.gate_table import Basic, base_and_controls
from qvouch.ir.ops import Gate, Invocation

# A fractional power lists every eigenphase.
ROOT_QUBITS = 6
_ROTATIONS = ("rx", "ry", "rz", "p", "u1", "rxx", "rzz")
_ORDERS = {"id": 1, "u0": 1, "x": 2, "y": 2, "z": 2, "h": 2, "swap": 2, "sx": 4, "sxdg": 4}
# For each axis, gates that turn it into Z.
_TO_Z = {"X": [Gate("h")], "Y": [Gate("sx")], "Z": [], "H": [Gate("ry", [-PI / 4])]}
# A gate that is the first of these, then the second, then the inverse of the first.
_CONJUGATES = {
    "swap": (Gate("cx").on(1, 0), Gate("cx").on(0, 1)),
    "cswap": (Gate("cx").on(2, 1), Gate("ccx").on(0, 1, 2)),
    "ch": (Gate("ry", [-PI / 4]).on(1), Gate("cz").on(0, 1)),
}


def raised(part: Invocation, exponent: Fraction, table: RoutineTable) -> Circuit:
    """The plainest node for a power of a part whose ports name wires."""
    op: ops.Structural = ops.Power(0, 0, (part,), exponent)
    if abs(exponent) == 1:
        op = (ops.Call if exponent == 1 else ops.Adjoint)(0, 0, (part,))
    elif exponent.denominator == 1 and exponent > 0:
        op = ops.Repeat(0, 0, (part,), int(exponent))
    return Circuit.of([packed(op, table.routines)] if exponent else [])


def power(window: Circuit, table: RoutineTable) -> Circuit:
    """Works out a repeat or a power of another one, or of gates with one axis on each qubit."""
    op = only_node(window, ops.Repeat, ops.Power)
    exponent = exponent_of(op)
    if exponent is None:
        raise not_proved("the rounds of this repeat differ")
    body = placed(op.parts[0], table.routines)
    if exponent.denominator > 1:
        return _root(body, exponent, table)
    if len(body) == 1:
        ((inner, wires),) = body
        if isinstance(inner, ops.Structural) and (own := exponent_of(inner)) is not None:
            (part,) = relabelled(inner, wires).parts
            return raised(part, own * exponent, table).with_phase(body.phase * exponent)
    else:
        _axes(body)  # so the gates commute
    builder = CircuitBuilder(body.phase * exponent)
    for inner, wires, span in with_spans(body):
        name, _ = base_and_controls(inner.name)
        if name in _ROTATIONS:
            builder.add(Gate(inner.name, [inner.params[0] * exponent]), wires, span)
        elif name in PHASE_GATES:
            builder.add(Gate("p", [(PHASE_GATES[name] * exponent).modulo_turn()]), wires, span)
        elif name in _ORDERS:
            for _ in range(int(exponent) % _ORDERS[name]):
                builder.add(inner, wires, span)
        else:
            raise not_proved(f"no power of {inner.name} is known")
    return builder.circuit()


def _axes(body: Circuit) -> dict[int, str]:
    """For each qubit, the one axis along which every gate is diagonal."""
    axes: dict[int, str] = {}
    for op, wires in body:
        if not isinstance(op, Gate):
            raise not_proved(f"no power of a {op.name} node is known")
        for kind, x, z, _ in op.definition.primitives:
            for operand, wire in enumerate(wires):
                axis = "IXZY"[(x >> operand & 1) + 2 * (z >> operand & 1)]
                axis = "H" if kind == Basic.H and axis == "X" else axis
                if axis != "I" and axes.setdefault(wire, axis) != axis:
                    raise not_proved("the gates turn a qubit about different axes")
    return axes


def _eigenphase(body: Circuit, flipped: set[int]) -> Angle:
    """In (-pi, pi], for the state that is against its axis on the flipped qubits."""
    total = body.phase
    for op, wires in body:
        assert isinstance(op, Gate)
        total += op.definition.phase
        state = sum(1 << operand for operand, wire in enumerate(wires) if wire in flipped)
        for kind, x, z, angle in op.definition.primitives:
            if kind == Basic.ROTATE:
                total += angle / (2 if (state & (x | z)).bit_count() % 2 else -2)
            elif state & (x | z) == x | z:
                total += PI
    # PI_RATIONAL is not pi, so it decides only what is not too close to call.
    margin = abs(total.rational) / 10**70
    turns = {math.ceil((half_turns(total) + error - 1) / 2) for error in (-margin, margin)}
    if total.terms or len(turns) > 1:
        raise not_proved("an eigenphase cannot be placed between -pi and pi")
    return total - 2 * turns.pop() * PI


def _root(body: Circuit, exponent: Fraction, table: RoutineTable) -> Circuit:
    outer = []
    if len(body) == 1 and next(iter(body)).name in _CONJUGATES:
        ((op, wires),) = body
        first, second = (g.on(*(wires[q] for q in on)) for g, on in _CONJUGATES[op.name])
        outer, body = [first], Circuit.of([second], body.phase)
    axes = _axes(body)
    if len(axes) > ROOT_QUBITS:
        raise not_proved(f"a fractional power is worked out for at most {ROOT_QUBITS} qubits")
    outer += [gate.on(wire) for wire, axis in axes.items() for gate in _TO_Z[axis]]
    # For each set of qubits, the phase that is added where all of them are 1.
    terms: dict[frozenset[int], Angle] = {}
    for state in range(1 << len(axes)):
        ones = {wire for bit, wire in enumerate(axes) if state >> bit & 1}
        lower = sum((angle for subset, angle in terms.items() if subset < ones), ZERO)
        terms[frozenset(ones)] = (_eigenphase(body, ones) * exponent - lower).modulo_turn()
    nodes = list(outer)
    for subset, angle in terms.items():
        if subset and angle:
            *controls, target = sorted(subset)
            nodes.append(controlled_gate(Gate("p", [angle]), controls, [target], table))
    for op, wires in reversed(outer):
        assert isinstance(op, Gate)
        nodes += [inverse.on(*wires) for inverse in op.inverse()]
    return Circuit.of(nodes, terms[frozenset()])


def hoist(window: Circuit, table: RoutineTable) -> Circuit:
    """A repeat or a power of one compute/use becomes a compute/use around that of the use."""
    op = only_node(window, ops.Repeat, ops.Power)
    (part,) = op.parts
    routine = table.routines[part.routine]
    body = placed(itself(routine), table.routines)
    inner, wires = next(iter(body)) if len(body) == 1 else (None, ())
    if not isinstance(inner, ops.ComputeUse) or (isinstance(op, ops.Repeat) and op.rounds):
        raise not_proved("the body must be one compute/use, on the same wires in every round")
    compute, use = relabelled(inner, wires).parts
    index = unused_symbol(*part.args)
    values = dict(zip(routine.params, (*part.args, index), strict=False))
    args = [angle.substitute(values) for angle in compute.args]
    if any(index.symbols & angle.symbols for angle in args):
        raise not_proved("the compute depends on the index")
    if not Footprints(table.routines).routine(compute.routine).cancels:
        raise not_proved("the compute is not known to cancel against its inverse")
    used = placed(use, table.routines)
    name = variant(routine, used.with_phase(used.phase + body.phase), table, "use")
    loop = block(Circuit.of([op.renamed({part.routine: name}).on(*window.wires)]), table, op.name)
    outer = Invocation(compute.routine, args, [part.ports[port] for port in compute.ports])
    return Circuit.of([packed(ops.ComputeUse(0, 0, (outer, loop)), table.routines)])
