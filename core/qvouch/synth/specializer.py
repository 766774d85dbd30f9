"""Runs a program's classical part ahead of time, leaving what depends on measurements."""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from qvouch.ir.angle import PI, Angle
from qvouch.ir.ops import COMPARATORS
from qvouch.synth import make
from qvouch.synth.errors import unsupported
from qvouch.synth.notation import parse_as
from qvouch.synth.queries import updated, variables
from qvouch.synth.scope import Scope, check
from qvouch.synth.tree import (
    MAX_DEPTH,
    NO_SHIFT,
    Apply,
    Assign,
    Block,
    Call,
    Cond,
    Constant,
    Element,
    Expression,
    For,
    Function,
    Let,
    Measure,
    Operation,
    Pi,
    Program,
    Statement,
    Type,
    Variable,
    While,
)

MAX_STEPS = 200_000
# Larger integers would overflow in some of the printed languages.
MAX_INTEGER = 2**31 - 1
Environment: TypeAlias = dict[str, Any]

_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    **COMPARATORS,
    "and": operator.and_,
    "or": operator.or_,
}


def specialize(program: Program, *, symbolic: bool = False) -> Program:
    """The same program with no variables, no static branches and only constant wires.

    Loops that ignore their variable stay loops. A function is copied for each set of int and bool
    arguments, and keeps its angles. With `symbolic`, the program's angle inputs stay too.
    """
    check(program, complete=True)
    return specialize_checked(program, symbolic)


def specialize_checked(program: Program, symbolic: bool) -> Program:
    """`specialize`, for a program that is known to be valid."""
    kept = tuple(i for i in program.inputs if symbolic and i.variable.type is Type.ANGLE)
    runner = _Specializer({function.name: function for function in program.functions})
    values = {given.variable.name: runner.value(given.value, {}) for given in program.inputs}
    values |= {given.variable.name: Angle.symbol(given.variable.name) for given in kept}
    runner.names |= variables(program) | set(values)
    body = runner.block(program.body, values, program.qubits)
    functions = tuple(function for function, _ in runner.copies.values())
    return Program(program.qubits, body, program.bits, functions, kept)


def angle_of(expression: Expression, values: Mapping[str, Angle] | None = None) -> Angle:
    """The exact value of an angle in a specialized program. Other variables become symbols."""
    if isinstance(expression, Constant):
        return Angle.of(expression.value)
    symbols = {name: Angle.symbol(name) for name in variables(expression)}
    return Angle.of(_Specializer({}).value(expression, {**symbols, **(values or {})}))


def parse_angle(text: str) -> Angle:
    """A constant angle, from the notation."""
    expression = parse_as(text, Type.ANGLE, Scope())
    assert isinstance(expression, Expression)
    check(Program(1, Block((make.apply("rz", 0, angles=[expression]),))), complete=True)
    return angle_of(expression)


@functools.lru_cache(1024)
def expression_of(angle: Angle) -> Expression:
    """The inverse of angle_of."""
    terms = [make.scaled(Variable(str(name), Type.ANGLE), factor) for name, factor in angle.terms]
    if angle.pi:
        terms.append(make.angle(angle.pi))
    if angle.rational or not terms:
        terms.append(Constant(Type.ANGLE, angle.rational))
    total = terms[0]
    for term in terms[1:]:
        total = make.operation("+", total, term)
    return total


def tested_bit(condition: Expression) -> tuple[int, bool]:
    """The bit that a BIT condition reads, and the value at which it holds."""
    wanted = True
    while isinstance(condition, Operation):
        condition, wanted = condition.operands[0], not wanted
    assert isinstance(condition, Constant)
    return int(condition.value), wanted


def constant(expression: Expression) -> int:
    """The value of a wire, a bit, or a loop bound in a specialized program."""
    assert isinstance(expression, Constant)
    return int(expression.value)


class _Specializer:
    def __init__(self, functions: dict[str, Function]) -> None:
        self.functions = functions
        self.names = set(functions) | {p.name for f in functions.values() for p in f.parameters}
        # Each copy of a function, with the steps that one call of it takes.
        self.copies: dict[tuple[Any, ...], tuple[Function, int]] = {}
        self.steps = self.depth = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise unsupported(f"the program runs for more than {MAX_STEPS:,} steps")

    @contextlib.contextmanager
    def inside(self, function: Function) -> Iterator[None]:
        self.depth += function.depth
        if self.depth > MAX_DEPTH:
            raise unsupported(f"the program's calls nest more than {MAX_DEPTH} levels deep")
        yield
        self.depth -= function.depth

    def value(self, node: Expression, values: Environment) -> Any:
        result = self._value(node, values)
        if node.type is Type.INT and abs(result) > MAX_INTEGER:
            raise unsupported("an integer in the program outgrows 32 bits")
        return result

    def _value(self, node: Expression, values: Environment) -> Any:
        match node:
            case Constant(Type.ANGLE, number):
                return Angle.of(Fraction(number))
            case Constant(_, number):
                return number
            case Pi():
                return PI
            case Variable(name):
                return values[name]
            case Operation(sign, (operand,)):
                inner = self.value(operand, values)
                return not inner if sign == "not" else -inner
            case Operation(sign, (left, right)):
                return _BINARY[sign](self.value(left, values), self.value(right, values))
            case Element(items, index):
                return self.value(items[self.value(index, values) % len(items)], values)
        assert isinstance(node, Call)
        function = self.functions[node.name]
        given = zip(function.parameters, node.arguments, strict=True)
        local = {parameter.name: self.value(argument, values) for parameter, argument in given}
        assert function.result is not None
        with self.inside(function):
            self.block(function.body, local, 0)
            return self.value(function.result, local)

    def block(self, block: Block, values: Environment, qubits: int) -> Block:
        self.spend(1 + len(block.statements))
        return Block(tuple(s for old in block.statements for s in self.run(old, values, qubits)))

    def repeated(self, body: Block, count: int, values: Environment, qubits: int) -> Block:
        before = self.steps
        once = self.block(body, values, qubits)
        self.spend((count - 1) * (self.steps - before))
        return once

    def run(self, node: Statement, values: Environment, qubits: int) -> Iterator[Statement]:
        match node:
            case Let(name, value) | Assign(name, value):
                values[name] = self.value(value, values)
            case Measure():
                yield node
            case Apply():
                yield self.application(node, values, qubits)
            case Cond(condition, then, otherwise) if condition.type is Type.BIT:
                branches = (self.block(branch, values, qubits) for branch in (then, otherwise))
                yield Cond(_plain_test(condition), *branches)
            case Cond(condition, then, otherwise):
                taken = then if self.value(condition, values) else otherwise
                yield from self.block(taken, values, qubits).statements
            case While(condition, limit, body) if condition.type is Type.BIT:
                once = self.repeated(body, limit, values, qubits)
                yield While(_plain_test(condition), limit, once)
            case While(condition, limit, body):
                for _ in range(limit):
                    if not self.value(condition, values):
                        break
                    yield from self.block(body, values, qubits).statements
            case For(name, start, stop, body, step):
                rounds = range(self.value(start, values), self.value(stop, values), step)
                if rounds and name not in variables(body) and not updated(body):
                    once = self.repeated(body, len(rounds), values, qubits)
                    yield For(name, NO_SHIFT, Constant(Type.INT, len(rounds)), once)
                    return
                for index in rounds:
                    values[name] = index
                    yield from self.block(body, values, qubits).statements

    def application(self, node: Apply, values: Environment, qubits: int) -> Apply:
        shift = self.value(node.shift, values)
        wires = tuple(Constant(Type.WIRE, (constant(w) + shift) % qubits) for w in node.wires)
        given = [self.value(argument, values) for argument in node.arguments]
        name = self.copy(node.name, given) if node.name in self.functions else node.name
        angles = tuple(expression_of(value) for value in given if isinstance(value, Angle))
        return Apply(name, angles, wires, node.controls, node.inverse)

    def copy(self, name: str, given: list[Any]) -> str:
        function = self.functions[name]
        key = (name, *(value for value in given if not isinstance(value, Angle)))
        if key in self.copies:
            self.spend(self.copies[key][1])
            return self.copies[key][0].name
        angles = tuple(p for p in function.parameters if p.type is Type.ANGLE)
        local = {p.name: value for p, value in zip(function.parameters, given, strict=True)}
        local |= {parameter.name: Angle.symbol(parameter.name) for parameter in angles}
        before = self.steps
        with self.inside(function):
            body = self.block(function.body, local, function.qubits)
        while len(key) > 1 and name in self.names:
            name = f"{function.name}_{len(self.names)}" if name == function.name else f"{name}_"
        self.names.add(name)
        self.copies[key] = Function(name, angles, function.qubits, body), self.steps - before
        return name


def _plain_test(condition: Expression) -> Expression:
    index, wanted = tested_bit(condition)
    return make.bit(index) if wanted else make.operation("not", make.bit(index))
