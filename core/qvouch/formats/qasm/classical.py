"""Declarations, assignments, measurements and subroutines.

Bits are wires. Every other variable is followed while reading, and leaves no trace in the program.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qvouch import limits
from qvouch.formats.qasm import conditions
from qvouch.formats.qasm.blocks import BITS, Block, Node
from qvouch.formats.qasm.control import CLEAR, branch, without_idle_clearing
from qvouch.formats.qasm.expressions import Evaluator
from qvouch.formats.qasm.operations import broadcast
from qvouch.formats.qasm.problems import malformed, mismatch, needs_constant, unsupported
from qvouch.formats.qasm.state import State, Variable
from qvouch.formats.qasm.syntax import MISSING, Assignment, Declaration, Expr, Subroutine
from qvouch.formats.qasm.typed import convert
from qvouch.formats.qasm.values import (
    Array,
    Duration,
    Index,
    NeedsValue,
    Test,
    Turn,
    Type,
    Value,
    Wires,
    integer,
    rational,
    real,
)
from qvouch.formats.suggest import plural
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import CircuitBuilder
from qvouch.ir.routine import Routine

_NUMBERS = (Angle, Index, Turn)


def declare(state: State, statement: Declaration) -> None:
    _, qualifier, type_expr, name, expr = statement
    unit = state.unit
    is_global = unit is state.root and len(unit.scopes) == 1
    if qualifier == "let":
        alias = Evaluator(state).value(expr)
        if not isinstance(alias, Wires):
            raise mismatch("'let' names qubits or bits", "declare a constant instead")
        state.declare(name, Variable(alias))
        return
    kind = Evaluator(state).type(type_expr)
    if not is_global and (kind.name == "qubit" or qualifier in ("input", "output")):
        raise malformed(f"'{name}' must be declared at the top level", "move the declaration")
    if kind.name == "qubit":
        if qualifier or expr is not MISSING:
            raise malformed("a qubit takes no qualifier and no initial value")
        if state.physical:
            raise unsupported("mixing physical and declared qubits", "use one kind")
        state.declare(name, Variable(unit.allocate(name, kind.size, True)))
    elif qualifier == "input":
        if kind.name not in ("float", "angle") or kind.shape or expr is not MISSING:
            raise unsupported(f"this 'input {type_expr.text}'", "use input float or input angle")
        state.declare(name, Variable(_parameter(name, kind)))
        unit.symbols.append(name)
    elif qualifier == "const":
        if expr is MISSING:
            raise malformed(f"the constant '{name}' has no value")
        value = _followed(state, expr, kind)
        shared = not any(isinstance(v, _NUMBERS) and real(v).symbols for v in _scalars(value))
        state.declare(name, Variable(value, constant=shared))
    elif kind.name == "bit" or (kind == Type("bool") and (expr is MISSING or _acts(state, expr))):
        if qualifier == "output":
            state.warn("'output' is not kept: every bit of the program counts as a result")
        _declare_bits(state, statement, kind.size, is_global)
    elif qualifier == "output":
        raise unsupported(f"'output {type_expr.text}'", "keep results in bits")
    else:
        value = _zero(state, kind) if expr is MISSING else _followed(state, expr, kind)
        state.declare(name, Variable(value, kind))


def _parameter(name: str, kind: Type) -> Value:
    return Turn(Angle.symbol(name), kind.size) if kind.name == "angle" else Angle.symbol(name)


def _acts(state: State, expr: Expr) -> bool:
    """Whether an expression is a measurement or a call of a subroutine."""
    called = expr.kind == "call" and isinstance(state.gates.get(expr.text), Subroutine)
    return called or expr.kind == "measure"


def _declare_bits(state: State, statement: Declaration, size: int | None, is_global: bool) -> None:
    name, expr = statement.name, statement.value
    if is_global:
        bits = state.unit.allocate(name, size, False)
    else:
        bits = state.unit.scratch(statement, name, size)
    if expr is MISSING and not is_global:
        state.emit(CLEAR, bits.items)
    elif expr is not MISSING:
        with state.capture() as block:
            _store(state, bits, expr)
        # The program's own bits start at zero.
        cleared = (n for n in block.nodes if not is_global or n.op != CLEAR)
        state.unit.block.extend(Block(cleared, block.phase))
    state.declare(name, Variable(bits))


def _zero(state: State, kind: Type) -> Value:
    zero = Duration(rational(0), "dt") if kind.name == "duration" else 0
    value = convert(zero, kind._replace(shape=()))
    for size in reversed(kind.shape):
        value = Array((value,) * size)
    limits.spend(sum(kind.shape) // 16)
    return value


def _followed(state: State, expr: Expr, kind: Type) -> Value:
    """The value that a variable takes, which must not depend on a measurement."""
    if not _acts(state, expr):
        value = Evaluator(state, for_real=kind.name in ("float", "angle")).value(expr)
        limits.spend(8 * math.prod(max(size, 1) for size in kind.shape))
        value = convert(value, kind)
        if not any(map(conditions.is_run_time, _scalars(value))):
            return value
    raise unsupported(f"a run-time value of type '{kind.name}'", "keep run-time values in bits")


def _scalars(value: Value) -> Iterator[Value]:
    if isinstance(value, Array):
        for item in value.items:
            yield from _scalars(item)
    else:
        yield value


def assign(state: State, statement: Assignment) -> None:
    _, target, expr = statement
    if target is MISSING:
        _result_bits(state, expr)
        return
    base = target
    while base.kind == "index":
        base = base.parts[0]
    variable = state.find(base.text)
    if variable is None or isinstance(variable.value, Wires):
        _store(state, Evaluator(state).wires(target, quantum=False), expr)
    elif variable.type is None:
        raise mismatch(f"'{base.text}' cannot be assigned to", "declare a variable")
    elif _acts(state, expr):
        what = f"a run-time value of type '{variable.type.name}'"
        raise unsupported(what, "keep run-time values in bits")
    elif target.kind != "name":
        raise unsupported("assigning to part of an array or number", "assign the whole of it")
    else:
        state.require_assignable(base.text)
        variable.value = _followed(state, expr, variable.type)
        state.assignments += 1


def _store(state: State, target: Wires, expr: Expr) -> None:
    if expr.kind == "measure":
        qubits = Evaluator(state).wires(expr.parts[0], quantum=True)
        _require_width(target, len(qubits.items))
        _mark_written(state, target.items)
        pairs = [operand._replace(single=False) for operand in (qubits, target)]
        state.emit(ops.Measure(), broadcast(pairs))
    elif _acts(state, expr):
        call(state, expr.text, expr.parts, target)
    else:
        if expr.kind == "string":
            _require_width(target, len(expr.text.replace("_", "")))
        _copy(state, target, Evaluator(state).value(expr))


def _require_width(target: Wires, width: int) -> None:
    if len(target.items) != width:
        cause = f"{plural(width, 'result')} cannot be stored in {plural(len(target.items), 'bit')}"
        raise mismatch(cause, "make the sizes equal")


def _mark_written(state: State, bits: Sequence[int]) -> None:
    limits.spend(len(bits) // 2)
    for bit in bits:
        slot = state.slot(bit)
        if slot is None:
            state.unit.written_bits.add(bit)
        else:
            _mark_written(state, slot.choices)


def _copy(state: State, target: Wires, value: Value) -> None:
    bits = target.items
    limits.spend(20 * len(bits))
    tests: Sequence[conditions.Truth]
    if isinstance(value, Wires) and not value.quantum:
        _require_width(target, len(value.items))
        if len(bits) > 1 and any(map(state.slot, (*bits, *value.items))):
            raise NeedsValue(frozenset(state.unit.first_values))
        moved = [(bit, old) for bit, old in zip(bits, value.items, strict=True) if bit != old]
        bits, tests = [bit for bit, _ in moved], [Test((old,), 1) for _, old in moved]
        if not set(bits).isdisjoint(old for _, old in moved):
            raise unsupported("assigning bits to bits that overlap them")
    elif conditions.is_run_time(value):
        _require_width(target, 1)
        tests = [conditions.truth(value)]
    else:
        number = integer(value)
        if number < 0 or number.bit_length() > len(bits):
            raise mismatch(f"{number!s:.40} does not fit in {plural(len(bits), 'bit')}")
        tests = [number >> position & 1 for position in range(len(bits))]
    _mark_written(state, bits)
    for bit, test in zip(bits, tests, strict=True):
        one, zero = (Block([Node(ops.SetBit(v), (bit,), state.span)]) for v in (True, False))
        state.unit.block.extend(branch(state, test, one, zero))


def _result_bits(state: State, expr: Expr) -> Wires:
    """Bits that hold the value of an expression, made for it if need be."""
    if expr.kind == "measure":
        qubits = Evaluator(state).wires(expr.parts[0], quantum=True)
        bits = state.unit.scratch(expr, "result", None if qubits.single else len(qubits.items))
        _store(state, bits, expr)
        return bits
    if _acts(state, expr):
        return call(state, expr.text, expr.parts, None)
    value = Evaluator(state).value(expr)
    if isinstance(value, Wires) and not value.quantum:
        return value
    if expr.kind != "string" and not conditions.is_boolean(value):
        raise unsupported("returning anything but bits from a 'def'")
    size = len(expr.text.replace("_", "")) if expr.kind == "string" else None
    bits = state.unit.scratch(expr, "result", size)
    _copy(state, bits, value)
    return bits


class Instance(NamedTuple):
    """A subroutine for some values of its integers and angles. Bits are numbered from BITS."""

    routine: Routine
    result: Sequence[int]
    written: set[int]


def _instance(state: State, source: Subroutine, kinds: list[Type], values: list[Value]) -> Instance:
    fixed = {number: value for number, value in enumerate(values) if not _is_passed(value)}
    key = (source.name, *fixed.items())
    known = state.instances.get(key)
    if isinstance(known, Instance):
        return known
    if source.name in state.calling:
        raise unsupported(f"recursion in '{source.name}'", "use a loop")
    state.calling.add(source.name)
    limits.spend(250)
    try:
        state.instances[key] = instance = _read_instance(state, source, kinds, fixed)
    except NeedsValue as need:
        raise needs_constant(need.symbols) from None
    state.calling.remove(source.name)
    return instance


def _read_instance(
    state: State, source: Subroutine, kinds: list[Type], fixed: dict[int, Value]
) -> Instance:
    with state.enter("def") as unit:
        for number, (param, kind) in enumerate(zip(source.params, kinds, strict=True)):
            if kind.name in ("qubit", "bit"):
                variable = Variable(unit.allocate(param.name, kind.size, kind.name == "qubit"))
            elif number in fixed:
                variable = Variable(fixed[number], kind)
            else:
                variable = Variable(_parameter(param.name, kind), kind)
                unit.symbols.append(param.name)
            state.declare(param.name, variable)
        state.run(source.body)
        result: Sequence[int] = ()
        if source.result is not None:
            outer, state.span = state.span, source.result.span
            result, state.span = _result_bits(state, source.result.value).items, outer
    block, builder = without_idle_clearing(state, unit.block), CircuitBuilder()
    first_uses: dict[int, bool] = {}
    for op, wires, _ in block.nodes:
        limits.spend(5 + 2 * len(wires))
        inner = state.overwrites.get(op.parts[0].routine, ()) if isinstance(op, ops.Call) else ()
        for position, wire in enumerate(wires):
            first_uses.setdefault(
                wire, isinstance(op, ops.Measure | ops.SetBit) or position in inner
            )
    block.move_to(builder)
    body = state.routines.region(builder, unit.final_wires(builder.wires), block.phase)
    routine = state.routines.add(source.name, unit.named_ports(), body, unit.symbols, source.span)
    overwritten = [wire for wire, overwrites in first_uses.items() if overwrites and wire >= BITS]
    state.overwrites[routine.name] = frozenset(unit.final_wires(overwritten))
    return Instance(routine, result, unit.written_bits)


def _is_passed(argument: Value) -> bool:
    """Any other argument makes an instance of the subroutine for its value."""
    if isinstance(argument, Turn):
        return bool(argument.value.symbols)
    return isinstance(argument, Wires | Angle)


def call(state: State, name: str, arguments: Sequence[Expr], target: Wires | None) -> Wires:
    """Calls a subroutine, and returns the bits that hold its result."""
    source = state.gates[name]
    assert isinstance(source, Subroutine)
    if len(arguments) != len(source.params):
        cause = f"'{name}' takes {plural(len(source.params), 'argument')}, not {len(arguments)}"
        raise mismatch(cause)
    with state.enter("def"):
        kinds = [Evaluator(state).type(param.type) for param in source.params]
    values = [_argument(state, *pair) for pair in zip(arguments, kinds, strict=True)]
    instance = _instance(state, source, kinds, values)
    registers = [value for value in values if isinstance(value, Wires)]
    qubits = [wire for register in registers if register.quantum for wire in register.items]
    passed = [wire for register in registers if not register.quantum for wire in register.items]
    limits.spend(60 + len(qubits) // 4 + 2 * instance.routine.bit_count)
    if len(set(qubits)) < len(qubits):
        raise mismatch(f"one qubit is passed to '{name}' twice", "give it distinct qubits")
    if target is not None:
        _require_width(target, len(instance.result))
    bits = _bind_bits(state, instance, passed, () if target is None else target.items)
    angles = [real(value) for value in values if isinstance(value, _NUMBERS) and _is_passed(value)]
    if qubits or bits:
        state.emit(instance.routine.call(*angles), (*qubits, *bits))
    elif instance.routine.body is not None:
        bound = dict(zip(instance.routine.params, angles, strict=True))
        state.unit.block.phase += instance.routine.body.phase.substitute(bound)
    result = Wires(tuple(bits[wire - BITS] for wire in instance.result), False)
    if target is not None:
        _mark_written(state, target.items)
        if tuple(target.items) != result.items:
            _copy(state, target, result)
    return result


def _argument(state: State, expr: Expr, kind: Type) -> Value:
    if kind.shape:
        raise unsupported("passing an array")
    if kind.name not in ("qubit", "bit"):
        fixed = _followed(state, expr, kind)
        return integer(fixed) if isinstance(fixed, Index) else fixed
    given = Evaluator(state).value(expr)
    if kind.name == "bit" and not isinstance(given, Wires):
        bits = state.unit.scratch(expr, "argument", kind.size)
        _copy(state, bits, given)
        return bits
    width = 1 if kind.size is None else kind.size
    if not isinstance(given, Wires) or (given.quantum, len(given.items)) != (
        kind.name == "qubit",
        width,
    ):
        raise mismatch(f"expected an argument of {plural(width, kind.name)}")
    return given


def _bind_bits(
    state: State, instance: Instance, passed: Sequence[int], targets: Sequence[int]
) -> list[int]:
    """The caller's wire for each of the routine's bits. Bits are passed by value, so one that the
    routine changes is a copy, unless the result goes back to the same place."""
    destinations = dict(zip(instance.result, targets, strict=False))
    reserved, used, bits = set(targets), set(), []
    for number in range(instance.routine.bit_count):
        own = BITS + number
        wire = destinations.get(own)
        if number < len(passed) and wire != passed[number]:
            shareable = own not in instance.written and passed[number] not in reserved
            wire = passed[number] if shareable else None
        if wire is None or wire in used:
            routine = instance.routine
            port_name = routine.wire_names[routine.qubit_count + number]
            local = port_name.replace("[", "_").rstrip("]")
            (wire,) = state.unit.scratch(port_name, f"{routine.name}_{local}", None).items
            if number < len(passed):
                _copy(state, Wires((wire,), False), Wires((passed[number],), False))
        used.add(wire)
        bits.append(wire)
    return bits
