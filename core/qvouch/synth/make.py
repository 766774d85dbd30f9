"""Shorter ways to write trees. Plain numbers become constants and `...` becomes a hole."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from types import EllipsisType
from typing import TypeAlias

from qvouch.synth.errors import malformed
from qvouch.synth.scope import OPERATORS, check
from qvouch.synth.tree import (
    Apply,
    Block,
    Cond,
    Constant,
    Expression,
    For,
    Function,
    Hole,
    Input,
    Measure,
    Node,
    Operation,
    Pi,
    Program,
    Statement,
    Type,
    Variable,
    While,
)

__all__ = [
    "angle",
    "apply",
    "bit",
    "block",
    "cond",
    "for_loop",
    "measure",
    "operation",
    "program",
    "value",
    "while_loop",
]

Value: TypeAlias = Expression | int | float | Fraction | EllipsisType
Body: TypeAlias = Block | Statement | EllipsisType | Iterable[Statement | EllipsisType]


def value(given: Value, *, kind: Type | None = None) -> Expression:
    """An expression. Without `kind`, a number's own type decides, and a hole is an int."""
    if isinstance(given, Node):
        return given
    if isinstance(given, EllipsisType):
        return Hole(kind or Type.INT)
    if isinstance(given, bool):
        return Constant(Type.BOOL, given)
    if kind is Type.ANGLE or not isinstance(given, int):
        return Constant(Type.ANGLE, Fraction(str(given)))
    return Constant(kind or Type.INT, given)


def angle(half_turns: Fraction | int) -> Expression:
    """A rational multiple of pi."""
    if not half_turns:
        return value(0, kind=Type.ANGLE)
    return scaled(Pi(), Fraction(half_turns))


def scaled(term: Expression, factor: Fraction) -> Expression:
    if factor.numerator != 1:
        negated = factor.numerator == -1
        term = operation("-", term) if negated else operation("*", factor.numerator, term)
    return term if factor.denominator == 1 else operation("/", term, factor.denominator)


def bit(index: int | EllipsisType) -> Expression:
    return value(index, kind=Type.BIT)


def operation(operator: str, *operands: Value) -> Operation:
    """Arithmetic, a comparison or logic, with the type that its operands give it."""
    values = tuple(value(operand) for operand in operands)
    types = tuple(operand.type for operand in values)
    if (operator, types) not in OPERATORS:
        raise malformed(
            f"`{operator}` does not take ({', '.join(types)})",
            "see the typing rules in docs/generating-programs.md",
        )
    return Operation(operator, values, OPERATORS[operator, types])


def block(body: Body) -> Block:
    if isinstance(body, Block):
        return body
    items = [body] if isinstance(body, Node | EllipsisType) else body
    return Block(tuple(Hole(Type.STATEMENTS) if isinstance(s, EllipsisType) else s for s in items))


def apply(
    name: str,
    *wires: Value,
    angles: Sequence[Value] = (),
    controls: int = 0,
    inverse: bool = False,
    shift: Value = 0,
) -> Apply:
    """A gate or a call. `angles` may also hold expressions of other types, for a function."""
    arguments = tuple(value(given, kind=Type.ANGLE) for given in angles)
    operands = tuple(value(wire, kind=Type.WIRE) for wire in wires)
    return Apply(name, arguments, operands, controls, inverse, value(shift))


def measure(wire: Value, into: int | EllipsisType) -> Measure:
    return Measure(bit(into), value(wire, kind=Type.WIRE))


def cond(condition: Value, then: Body, *, otherwise: Body = ()) -> Cond:
    return Cond(value(condition, kind=Type.BOOL), block(then), block(otherwise))


def for_loop(name: str, start: Value, stop: Value, body: Body, *, step: int = 1) -> For:
    return For(name, value(start), value(stop), block(body), step)


def while_loop(condition: Value, limit: int, body: Body) -> While:
    return While(value(condition, kind=Type.BOOL), limit, block(body))


def program(
    qubits: int,
    body: Body = ...,
    *,
    bits: int = 0,
    functions: Iterable[Function] = (),
    inputs: Mapping[str, int | float | Fraction] | None = None,
) -> Program:
    """A checked program. Each input takes its type from its value."""
    arguments = []
    for name, number in (inputs or {}).items():
        constant = value(number)
        assert isinstance(constant, Constant)
        arguments.append(Input(Variable(name, constant.type), constant))
    made = Program(qubits, block(body), bits, tuple(functions), tuple(arguments))
    check(made)
    return made
