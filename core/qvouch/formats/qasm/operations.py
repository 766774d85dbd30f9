"""Gates with their modifiers, resets, barriers and delays."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, repeat
from typing import TypeAlias

from qvouch import limits
from qvouch.formats.qasm import dialects
from qvouch.formats.qasm.blocks import Block, Node, Part
from qvouch.formats.qasm.expressions import Evaluator
from qvouch.formats.qasm.problems import bad_name, mismatch, undeclared, unsupported
from qvouch.formats.qasm.state import State
from qvouch.formats.qasm.syntax import MISSING, Application, Directive, Expr, Modifier
from qvouch.formats.qasm.values import Duration, Wires, constant, describe, rational, real
from qvouch.formats.suggest import plural
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.gate_table import GATES
from qvouch.ir.routine import Routine

# The states of some controls, an exponent, or None for the inverse.
Change: TypeAlias = tuple[bool, ...] | Fraction | None


def apply_gate(state: State, statement: Application) -> None:
    angles = Evaluator(state, for_real=True)
    base = base_gate(state, statement.name, [real(angles.value(a)) for a in statement.arguments])
    changes = modifier_changes(state, statement.modifiers)
    operands = [Evaluator(state).wires(operand, quantum=True) for operand in statement.operands]
    width = sum(len(change) for change in changes if isinstance(change, tuple))
    width += 0 if isinstance(base, Angle) else base.qubit_count
    if width == 0:
        state.unit.block.extend(modified(state, base, changes, ()))
        return
    if len(operands) != width:
        cause = f"'{statement.name}' acts on {plural(width, 'qubit')} here, not {len(operands)}"
        raise mismatch(cause, "give it one operand for each")
    wires = broadcast(operands)
    if not changes and not isinstance(base, Angle):
        if state.version == 3:
            state.unit.note_phase_of(base)
        state.emit(base, wires)
        return
    state.count(len(wires) // width)
    limits.spend((30 * len(wires) // width + len(wires)) * len(changes))
    for start in range(0, len(wires), width):
        state.unit.block.extend(modified(state, base, changes, wires[start : start + width]))


def base_gate(state: State, name: str, angles: Sequence[Angle]) -> ops.Op | Angle:
    """An operation, or the angle of a global phase."""
    gate = state.gates.get(name)
    if isinstance(gate, str):
        wanted = GATES[gate].param_count
    elif isinstance(gate, Routine):
        wanted = len(gate.params)
    elif name == "gphase" and state.version == 3:
        wanted = 1
    elif name in dialects.LIBRARIES[library := dialects.LIBRARY_OF[state.version]]:
        raise bad_name(f"the gate '{name}' is not declared", f'add the line: include "{library}";')
    else:
        raise undeclared("the gate", name, state.gates)
    if len(angles) != wanted:
        raise mismatch(f"'{name}' takes {plural(wanted, 'angle')}, not {len(angles)}")
    if isinstance(gate, str):
        return ops.Gate(gate, angles)
    return gate.call(*angles) if isinstance(gate, Routine) else angles[0]


def broadcast(operands: Sequence[Wires]) -> Sequence[int]:
    """The wires of each application in turn: registers pair up, and single wires repeat."""
    sizes = {len(operand.items) for operand in operands if not operand.single}
    if len(sizes) > 1:
        cause = f"registers of sizes {' and '.join(map(str, sorted(sizes)))} cannot be paired"
        raise mismatch(cause, "use registers of one size, or index them")
    if len(operands) == 1:
        return operands[0].items
    if sizes:
        size = sizes.pop()
        limits.NODES.check(size * len(operands))
        limits.spend(size * (1 + len(operands)) // 2)
        columns = (repeat(o.items[0], size) if o.single else o.items for o in operands)
        rows = list(zip(*columns, strict=True))
    else:
        rows = [tuple(operand.items[0] for operand in operands)]
    if any(len(set(row)) < len(operands) for row in rows):
        raise mismatch("one qubit is used twice in one operation", "give it distinct qubits")
    return tuple(chain.from_iterable(rows))


def modifier_changes(state: State, modifiers: Sequence[Modifier]) -> list[Change]:
    """Outermost first, with neighbouring controls joined."""
    changes: list[Change] = []
    for name, argument in modifiers:
        if name == "inv":
            changes.append(None)
        elif name == "pow":
            exponent = rational(Evaluator(state, for_real=True).value(argument))
            inverted = exponent < 0 and exponent.denominator == 1
            changes += [-exponent, None] if inverted else [exponent]
        else:
            count = 1 if argument is MISSING else Evaluator(state).integer(argument)
            if count < 1:
                raise mismatch(f"'{name}' needs at least one control")
            limits.WIRES.check(count)
            limits.spend(count // 16)
            states = (name == "ctrl",) * count
            if changes and isinstance(changes[-1], tuple):
                limits.WIRES.check(len(changes[-1]) + count)
                changes[-1] += states
            else:
                changes.append(states)
    return changes


def modified(
    state: State, base: ops.Op | Angle, changes: Sequence[Change], wires: Sequence[int]
) -> Block:
    """An operation or a phase under modifiers, on the controls and then its own wires."""
    if not changes:
        return (
            Block((), base) if isinstance(base, Angle) else Block([Node(base, wires, state.span)])
        )
    change, width = changes[0], len(wires)
    controls = len(change) if isinstance(change, tuple) else 0
    repeats = isinstance(change, Fraction) and change.denominator == 1
    inner = modified(state, base, changes[1:], wires if repeats else range(width - controls))
    if change == 0 or (not inner.nodes and not controls):
        return Block((), _modified_phase(inner.phase, change))
    op: ops.Op | None = None
    if isinstance(change, Fraction) and repeats:
        part = state.part("pow", inner)
        wires = state.in_order(wires)[0]
        positions = {wire: position for position, wire in enumerate(wires)}
        op = ops.Repeat(width, 0, (part.within(positions),), change.numerator)
    elif inner.nodes and not isinstance(change, Fraction):
        only = inner.nodes[0].op
        op = (
            dialects.inverse_gate(only)
            if change is None
            else dialects.controlled_gate(only, change)
        )
    if op is None:
        op = _around(state, inner, change, width)
    return Block([Node(op, wires, state.span)])


def _around(state: State, inner: Block, change: Change, width: int) -> ops.Op:
    targets = width - len(change) if isinstance(change, tuple) else width
    kind = "inv" if change is None else "ctrl" if isinstance(change, tuple) else "pow"
    symbols = state.unit.symbols
    part: Part = state.routines.part(kind, inner, range(targets), targets, symbols, state.span)
    parts = (ops.Invocation(part.routine, part.args, range(width - targets, width)),)
    if change is None:
        return ops.Adjoint(width, 0, parts)
    if state.version == 3 and part.routine in state.routines.with_euler_gates:
        state.warn(
            "the phase of U, u2 or u3 shows under this modifier; it is read as the OpenQASM 3 "
            "specification defines it, which differs from Qiskit"
        )
    if isinstance(change, tuple):
        return ops.Controlled(width, 0, parts, change)
    return ops.Power(width, 0, parts, change)


def _modified_phase(phase: Angle, change: Change) -> Angle:
    if not isinstance(change, Fraction):
        return -phase
    if change.denominator > 1:
        phase = constant(phase).modulo_turn()
        if not phase.is_pi_multiple and abs(float(phase)) > 3:
            raise unsupported("a fractional power of this phase", "multiply the angle instead")
    return phase * change


def duration(state: State, expr: Expr) -> Duration:
    value = Evaluator(state).value(expr)
    if not isinstance(value, Duration):
        raise mismatch(f"expected a duration, but found {describe(value)}", "add a unit: 100ns")
    if value.amount < 0:
        raise mismatch("a duration cannot be negative here")
    return value


def apply_directive(state: State, statement: Directive) -> None:
    operands = [Evaluator(state).wires(operand, quantum=True) for operand in statement.operands]
    if statement.name == "reset":
        for operand in operands:
            state.emit(ops.Reset(), operand.items)
        return
    listed = [operand.items for operand in operands] or [state.all_qubits()]
    limits.spend(sum(map(len, listed)) // 4)
    wires = tuple(dict.fromkeys(chain.from_iterable(listed)))
    if statement.name == "barrier":
        state.emit(ops.Barrier(len(wires)), wires)
    else:
        state.emit(ops.Delay(len(wires), *duration(state, statement.duration)), wires)
