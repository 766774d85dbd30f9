"""Rules that take one structural node apart."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from attrs import evolve

from qvouch import limits
from qvouch.check.evidence import not_proved
from qvouch.check.footprint import Footprints
from qvouch.check.intrinsics.building import (
    Inverter,
    block,
    itself,
    only_node,
    packed,
    placed,
    relabelled,
    variant,
    with_spans,
)
from qvouch.check.table import RoutineTable
from qvouch.ir import ops
from qvouch.ir.angle import PI
from qvouch.ir.circuit import Circuit, CircuitBuilder
from qvouch.ir.gate_table import CONTROLLED_NAMES, base_and_controls
from qvouch.ir.ops import Gate, Instruction, Invocation
from qvouch.ir.routine import Port
from qvouch.ir.span import Reason

PHASE_GATES = {"s": PI / 2, "sdg": -PI / 2, "t": PI / 4, "tdg": -PI / 4}
_OPPOSITES: dict[str, Any] = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def inline(window: Circuit, table: RoutineTable, keep_calls: bool = False) -> Circuit:
    """One node becomes what it runs, by one level: bodies, or with `keep_calls` calls of them."""
    # Used in reverse, the rule meets nodes whose wires are in any order.
    node = Circuit(window.table, window.codes, range(len(window.wires)), phase=window.phase)
    result = _unfolded(only_node(node, ops.Structural), table, keep_calls)
    if len(result) == 1 and result.table[0].name == node.table[0].name and table.same(result, node):
        raise not_proved("this node is already as plain as it can be")
    wires = map(window.wires.__getitem__, result.wires)
    return Circuit(result.table, result.codes, wires, result.spans, result.phase)


def _unfolded(op: ops.Structural, table: RoutineTable, keep_calls: bool) -> Circuit:
    first, builder = op.parts[0], CircuitBuilder()

    def run(part: Invocation, inverse: bool = False) -> Circuit:
        if keep_calls and part.ports:
            kind = ops.Adjoint if inverse else ops.Call
            return Circuit.of([packed(kind(0, 0, (part,)), table.routines)])
        body = placed(part, table.routines)
        return Inverter(table).circuit(body) if inverse else body

    if isinstance(op, ops.Call | ops.Adjoint):
        return run(first, inverse=isinstance(op, ops.Adjoint))
    if isinstance(op, ops.Sequence | ops.DisjointGroup | ops.StaticSelect):
        for part, runs in zip(op.parts, op.runs(), strict=True):
            if runs:
                builder.extend(run(part))
                limits.EXPANSION.check(len(builder))
    elif isinstance(op, ops.ComputeUse):
        for circuit in (run(first), run(op.parts[1]), run(first, inverse=True)):
            builder.extend(circuit)
    elif isinstance(op, ops.Repeat):
        body = run(op.round(0))
        limits.EXPANSION.check(op.count * max(len(body), 1))
        for number in range(op.count):
            builder.extend(run(op.round(number)) if op.indexed or op.rounds else body)
    elif isinstance(op, ops.Power) and op.exponent.denominator == 1:
        part = first if op.exponent >= 0 else Inverter(table).part(first)
        repeat = ops.Repeat(op.qubit_count, op.bit_count, (part,), int(abs(op.exponent)))
        builder.add(repeat, range(op.qubit_count + op.bit_count))
    elif isinstance(op, ops.Controlled):
        builder.extend(_control(placed(first, table.routines), op.states, table))
    elif isinstance(op, ops.AncillaScope) and ops.ANCILLA not in first.ports:
        builder.extend(run(first))
    elif isinstance(op, ops.Box) and op.duration is None and op.qubit_count:
        fence = Circuit.of([ops.Barrier(op.qubit_count).on(*range(op.qubit_count))])
        for circuit in (fence, run(first), fence):
            builder.extend(circuit)
    else:
        raise not_proved(f"this {op.name} node cannot be unfolded")
    return builder.circuit()


def _control(body: Circuit, states: Sequence[bool], table: RoutineTable) -> Circuit:
    """The body under controls on the first wires. Every new control is closed."""
    controls = tuple(range(len(states)))
    flips = Circuit.of(Gate("x").on(wire) for wire in controls if not states[wire])
    builder, inverter = CircuitBuilder(), Inverter(table)
    builder.extend(flips)
    if body.phase:
        builder.add(*controlled_gate(Gate("p", [body.phase]), controls[:-1], controls[-1:], table))
    for op, wires, span in with_spans(body, Reason.CONTROLLED_SYNTHESIS):
        if isinstance(op, ops.Structural):
            builder.add(*_controlled_node(op, controls, wires, table, inverter), span)
        elif isinstance(op, Gate) and op.definition.primitives:
            builder.add(*controlled_gate(op, controls, wires, table, span), span)
        else:  # a fence or an identity gate
            builder.add(op, wires, span)
    builder.extend(flips)
    return builder.circuit()


def controlled_gate(
    gate: Gate, controls: Sequence[int], wires: Sequence[int], table: RoutineTable, span: int = 0
) -> Instruction:
    """A standard gate if there is one, and otherwise all controls around one plain gate."""
    if not controls:
        return gate.on(*wires)
    name, own = base_and_controls(gate.name)
    params, controls, targets = gate.params, (*controls, *wires[:own]), wires[own:]
    if name in PHASE_GATES:
        name, params = "p", (PHASE_GATES[name],)
    elif name in ("u", "u2"):
        name, params = "u3", (PI / 2, *params)[-3:]
    if (name, len(controls)) in CONTROLLED_NAMES:
        return Gate(CONTROLLED_NAMES[name, len(controls)], params).on(*controls, *targets)
    part = block(Circuit.of([Gate(name, params).on(*targets)], span=span), table, name)
    return packed(ops.Controlled(0, 0, (part,), (True,) * len(controls)), table.routines, controls)


def _controlled_node(
    node: ops.Structural,
    controls: tuple[int, ...],
    wires: tuple[int, ...],
    table: RoutineTable,
    inverter: Inverter,
) -> Instruction:
    closed, routines = (True,) * len(controls), table.routines
    rounds = len(node.rounds) if isinstance(node, ops.Repeat) else 0
    limits.spend((len(node.parts) + rounds) * len(controls) // 4)

    def under(part: Invocation) -> Invocation:
        routine = routines[part.routine]
        shape = (len(controls) + routine.qubit_count, routine.bit_count)
        inner = ops.Controlled(*shape, (itself(routine, len(controls)),), closed)
        ports = (Port("#control", len(controls)), *routine.ports)
        body = Circuit.of([inner.on(*range(sum(shape)))], span=routine.span)
        name = variant(routine, body, table, "controlled", ports=ports)
        return Invocation(name, part.args, (*controls, *part.ports))

    op, leading = relabelled(node, wires), controls
    if isinstance(op, ops.Call | ops.Adjoint):
        part = op.parts[0] if isinstance(op, ops.Call) else inverter.part(op.parts[0])
        op = ops.Controlled(0, 0, (part,), closed)
    elif isinstance(op, ops.Controlled):
        op, leading = evolve(op, states=closed + op.states), controls + wires[: len(op.states)]
    elif isinstance(op, ops.ComputeUse) and Footprints(routines).part(op.parts[0]).cancels:
        # Where the controls are off, the compute meets its own inverse.
        op = evolve(op, parts=(op.parts[0], under(op.parts[1])))
    elif isinstance(op, ops.DisjointGroup):
        op = ops.Sequence(0, 0, tuple(map(under, op.parts)))
    else:
        op = evolve(op, parts=tuple(map(under, op.parts)))
        if isinstance(op, ops.Repeat):
            op = evolve(op, rounds=tuple((*controls, *ports) for ports in op.rounds))
        elif isinstance(op, ops.Box):
            leading += wires[: node.qubit_count]
    return packed(op, routines, leading)


def split_conditional(window: Circuit, table: RoutineTable) -> Circuit:
    """A conditional becomes one for each node of its branches.

    Nodes that overwrite a bit of the condition stay together at the end, with all that follow them.
    """
    op = only_node(window, ops.Conditional)
    footprints, builder = Footprints(table.routines), CircuitBuilder()
    opposite = evolve(op.condition, comparator=_OPPOSITES[op.condition.comparator])

    def add(condition: ops.Condition, *branches: Circuit, span: int = 0) -> None:
        parts = tuple(block(branch, table, "if") for branch in branches)
        builder.add(*packed(ops.Conditional(0, 0, parts, condition), table.routines), span)

    rests: list[tuple[ops.Condition, Circuit]] = []
    for part, condition in zip(op.parts, (op.condition, opposite), strict=False):
        body, rest = placed(part, table.routines), CircuitBuilder()
        late: set[int] = set()
        for inner, wires, span in with_spans(body):
            writes = footprints.op(inner).on(wires).moved.intersection(condition.bits)
            if writes or late.intersection(wires):
                late.update(wires)
                rest.add(inner, wires, span)
            else:
                add(condition, Circuit.of([inner.on(*wires)], span=span), span=span)
        if body.phase:
            add(condition, Circuit(phase=body.phase))
        if len(rest):
            rests.append((condition, rest.circuit()))
    if rests:
        add(rests[0][0], *(rest for _, rest in rests))
    return builder.circuit()


def exponent_of(op: ops.Op) -> Fraction | None:
    """If the node is a power of its one part, which."""
    if isinstance(op, ops.Repeat) and not op.indexed and not op.rounds:
        return Fraction(op.count)
    if isinstance(op, ops.Call | ops.Adjoint):
        return Fraction(1 if isinstance(op, ops.Call) else -1)
    return op.exponent if isinstance(op, ops.Power) else None
