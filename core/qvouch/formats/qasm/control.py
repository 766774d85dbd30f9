"""Branches, loops and boxes."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.qasm import syntax
from qvouch.formats.qasm.blocks import Block, Node, Part
from qvouch.formats.qasm.conditions import Truth, is_run_time, truth
from qvouch.formats.qasm.expressions import Evaluator
from qvouch.formats.qasm.operations import duration
from qvouch.formats.qasm.problems import mismatch, unsupported
from qvouch.formats.qasm.state import State, Variable
from qvouch.formats.qasm.typed import convert
from qvouch.formats.qasm.values import (
    Array,
    Duration,
    Index,
    Junction,
    NeedsValue,
    Test,
    Type,
    Value,
    Wires,
)
from qvouch.ir import ops
from qvouch.ir.angle import Angle

# The one operation that starts a local bit at zero, told from an assignment by its identity.
CLEAR = ops.SetBit(False)


def read_body(state: State, body: syntax.Body, *, run_time: bool = False) -> Block:
    with state.capture(run_time=run_time) as block:
        state.run(body)
    return without_idle_clearing(state, block)


def without_idle_clearing(state: State, block: Block) -> Block:
    """Drops the clearing of each local bit that is overwritten before anything reads it."""
    limits.spend(len(block.nodes) // 16)
    if not any(node.op is CLEAR for node in block.nodes):
        return block
    overwritten: set[int] = set()
    kept = []
    for op, wires, span in reversed(block.nodes):
        limits.spend(3 + len(wires) // 4)
        if op is CLEAR:
            wires = [wire for wire in wires if wire not in overwritten]
        if isinstance(op, ops.Measure | ops.SetBit):
            overwritten.update(wires)
        elif any(map(state.slot, wires[op.qubit_count :] if op.bit_count else ())):
            overwritten.clear()
        else:
            overwritten.difference_update(wires)
            if isinstance(op, ops.Call):
                overwritten.update(wires[n] for n in state.overwrites.get(op.parts[0].routine, ()))
        if wires:
            kept.append(Node(op, wires, span))
    return Block(reversed(kept), block.phase)


def _operands(
    state: State, parts: Iterable[Part], others: Iterable[int] = ()
) -> tuple[dict[int, int], int, int]:
    """The position of each wire among a node's operands, and its counts of qubits and bits."""
    wires, qubit_count = state.in_order(chain(others, *(part.wires for part in parts)))
    positions = {wire: position for position, wire in enumerate(wires)}
    return positions, qubit_count, len(wires) - qubit_count


def _condition(test: Test, positions: dict[int, int]) -> ops.Condition:
    return ops.Condition(map(positions.__getitem__, test.bits), test.value, test.comparator)


def branch(state: State, test: Truth, then: Block, otherwise: Block | None) -> Block:
    if isinstance(test, int):
        return then if test else otherwise or Block()
    if isinstance(test, Junction):
        inner = branch(state, test.second, then, otherwise)
        return branch(state, test.first, *((inner, otherwise) if test.both else (then, inner)))
    parts = [state.part("if", block) for block in (then, otherwise) if block is not None]
    positions, qubits, bits = _operands(state, parts, test.bits)
    invocations = tuple(part.within(positions) for part in parts)
    op = ops.Conditional(qubits, bits, invocations, _condition(test, positions))
    state.count(1)
    limits.spend(60 + len(positions))
    return Block([Node(op, tuple(positions), state.span)])


def read_if(state: State, statement: syntax.If) -> None:
    test = truth(Evaluator(state).value(statement.condition))
    if isinstance(test, int):
        taken = statement.body if test else statement.otherwise
        state.unit.block.extend(read_body(state, taken or ()))
        return
    then, otherwise = read_body(state, statement.body, run_time=True), None
    if statement.otherwise is not None:
        otherwise = read_body(state, statement.otherwise, run_time=True)
    blocks = [then]
    if state.version == 2 and isinstance(test, Test) and then.wires().isdisjoint(test.bits):
        # Version 2 can write back only one operation under each condition.
        limits.spend(10 * sum(node.times for node in then.nodes))
        blocks = [Block([single]) for node in then.nodes for single in node.each()]
    for block in blocks:
        state.unit.block.extend(branch(state, test, block, otherwise))


def read_box(state: State, statement: syntax.Boxed) -> None:
    timing = None if statement.duration is syntax.MISSING else duration(state, statement.duration)
    emit_box(state, read_body(state, statement.body), timing)


def emit_box(state: State, block: Block, timing: Duration | None) -> None:
    if not state.in_order(block.wires())[1]:
        state.unit.block.extend(block)
        return
    part = state.part("box", block)
    positions, qubits, bits = _operands(state, [part])
    parts = (part.within(positions),)
    op = ops.Box(qubits, bits, parts, *timing) if timing else ops.Box(qubits, bits, parts)
    state.emit(op, tuple(positions))


def read_while(state: State, statement: syntax.Loop) -> None:
    while isinstance(test := truth(Evaluator(state).value(statement.condition)), int):
        if not test:
            return
        changes = state.assignments
        state.unit.block.extend(read_body(state, statement.body))
        if state.assignments == changes:
            raise mismatch("this loop never ends", "let its condition depend on a measurement")
    if isinstance(test, Junction):
        raise unsupported("this condition in a 'while'", "compare bits with one constant")
    bound = state.loop_bound if statement.bound is None else statement.bound
    if bound is None:
        cause = "a 'while' loop has no bound on its rounds"
        raise InputError(
            "QASM006", cause, "state the most rounds that it takes with --loop-bound N"
        )
    emit_while(state, test, read_body(state, statement.body, run_time=True), bound)


def emit_while(state: State, test: Test, block: Block, bound: int) -> None:
    part = state.part("while", block)
    positions, qubits, bits = _operands(state, [part], test.bits)
    op = ops.While(qubits, bits, (part.within(positions),), _condition(test, positions), bound)
    state.emit(op, tuple(positions))


def read_for(state: State, statement: syntax.For) -> None:
    kind = Evaluator(state).type(statement.type)
    values = _loop_values(state, statement.values)
    if not values:
        return
    if isinstance(values, range) and _holds(kind, values) and id(statement) not in state.unrolled:

        def body(index: str) -> None:
            state.declare(statement.variable, Variable(Index(Angle.symbol(index))))
            state.unit.block.extend(read_body(state, statement.body))

        if emit_repeat(state, statement.variable, values, body):
            return
        state.unrolled[id(statement)] = statement
    state.span, unit = statement.span, state.unit
    written, unit.written_bits = unit.written_bits, set()
    try:
        _unroll(state, statement, kind, values)
        # The variable is a copy of a bit, but is read as that bit itself.
        if isinstance(values[0], Wires):
            bits = {wire for value in values if isinstance(value, Wires) for wire in value.items}
            if unit.written_bits and (bits & unit.written_bits or any(map(state.slot, bits))):
                raise unsupported("changing the bits that a loop runs over", "loop over an index")
    finally:
        limits.spend(len(unit.written_bits) // 8)
        written.update(unit.written_bits)
        unit.written_bits = written


def _unroll(state: State, statement: syntax.For, kind: Type, values: Sequence[Value]) -> None:
    limits.spend(10 * _length(values))
    for value in values:
        with state.capture() as block:
            state.declare(statement.variable, Variable(convert(value, kind)))
            block.extend(read_body(state, statement.body))
        state.unit.block.extend(block)


def _holds(kind: Type, values: range) -> bool:
    ends = (values[0], values[-1])
    return kind.name in ("int", "uint") and all(convert(end, kind) == end for end in ends)


def _loop_values(state: State, expr: syntax.Expr) -> range | Sequence[Value]:
    if expr.kind == "range":
        return Evaluator(state).steps(expr)
    value = Evaluator(state).value(expr)
    if isinstance(value, Wires) and not value.quantum:
        limits.spend(2 * len(value.items))
        return [Wires((wire,), False, True) for wire in value.items]
    if not isinstance(value, Array):
        raise mismatch("a loop runs over a range, a set, an array or bits")
    limits.spend(len(value.items))
    if any(map(is_run_time, value.items)):
        raise unsupported("a loop over a set of run-time values", "loop over a register")
    match value.items:
        case (int(first), int(second), *_) if first != second:
            steps = range(first, first + (second - first) * len(value.items), second - first)
            return steps if tuple(steps) == value.items else value.items
    return value.items


def _length(values: Sequence[Value]) -> int:
    """A range may be too long for `len`."""
    return (values[-1] - values[0]) // values.step + 1 if isinstance(values, range) else len(values)


def emit_repeat(state: State, index: str, values: range, body: Callable[[str], None]) -> bool:
    """Reads the body once, with the index as a symbol. False if the rounds differ too much."""
    unit, count = state.unit, _length(values)
    limits.spend(50 + len(unit.symbols) // 16)
    while index in unit.symbols:
        index += "_"
    unit.symbols.append(index)
    unit.first_values[index] = Angle.of(values[0])
    try:
        with state.capture(index=index) as block:
            body(index)
        if not block.nodes:
            mean = Angle.of(values[0] + values[-1]) / 2
            if any(not isinstance(atom, str) for atom, _ in block.phase.terms):
                raise NeedsValue(block.phase.symbols | {index})
            unit.block.phase += block.phase.substitute({index: mean}) * count
            return True
        part = state.part("for", block, index)
        rounds = _rounds(state, part.wires, index, values, count)
    except NeedsValue as need:
        if index not in need.symbols:
            raise
        return False
    finally:
        unit.symbols.remove(index)
        del unit.first_values[index]
    positions, qubits, bits = _operands(state, (), chain.from_iterable(rounds))
    indexed = part.args[-1:] == (Angle.symbol(index),)
    first = Part(part.routine, part.args[:-1] if indexed else part.args, rounds[0])
    ports = tuple(tuple(map(positions.__getitem__, wires)) for wires in rounds)
    steps = (values.start, values.step) if indexed else (0, 1)
    varying = ports if len(set(ports)) > 1 else ()
    op = ops.Repeat(qubits, bits, (first.within(positions),), count, indexed, *steps, varying)
    state.emit(op, tuple(positions))
    return True


def _rounds(
    state: State, wires: tuple[int, ...], index: str, values: range, count: int
) -> list[tuple[int, ...]]:
    """The wires of each round, or of just one if the index selects none."""
    if not any(_selected_by(state, wire, index) for wire in wires):
        return [wires]
    limits.spend(count * (len(wires) + 2) // 2)
    rounds = list(zip(*(_column(state, w, index, values) for w in wires), strict=True))
    if any(len(set(row)) < len(wires) for row in rounds):
        raise NeedsValue(frozenset([index]))
    return rounds


def _selected_by(state: State, wire: int, index: str) -> bool:
    slot = state.slot(wire)
    if slot is None or index in slot.position.symbols:
        return slot is not None
    if isinstance(slot.choices, range):
        return False
    limits.spend(len(slot.choices))
    return any(_selected_by(state, choice, index) for choice in slot.choices)


def _column(state: State, wire: int, index: str, values: range) -> Sequence[int]:
    slot = state.slot(wire)
    if slot is None or not _selected_by(state, wire, index):
        return [wire] * len(values)
    match slot.position.terms:
        case [(str(), step)] if isinstance(slot.choices, range) and not slot.position.pi:
            start = slot.position.rational
            if step.denominator == start.denominator == 1:
                first, stride = int(start), int(step)
                low, high = first + stride * values[0], first + stride * values[-1]
                if (low < 0) == (high < 0):
                    wires = state.select(slot.choices, low), state.select(slot.choices, high)
                    gap = stride * values.step * slot.choices.step
                    return range(wires[0], wires[1] + gap, gap)
    limits.spend(10 * len(values))
    return [state.resolve(wire, {index: Angle.of(value)}) for value in values]
