"""Evaluates expressions exactly, as far as that is possible before the program runs."""

import math
from collections.abc import Sequence
from typing import cast

from qvouch import limits
from qvouch.formats.qasm import conditions
from qvouch.formats.qasm.problems import malformed, mismatch, undeclared, unsupported
from qvouch.formats.qasm.state import State
from qvouch.formats.qasm.syntax import MISSING, Expr, Subroutine
from qvouch.formats.qasm.typed import convert, operate
from qvouch.formats.qasm.values import (
    Array,
    Duration,
    Index,
    TimeUnit,
    Type,
    Value,
    Wires,
    Word,
    arithmetic,
    describe,
    integer,
    literal,
    rational,
    real,
)
from qvouch.formats.qasm.work import spend_on
from qvouch.ir.angle import PI, Angle

_FUNCTIONS = {
    **{name: name for name in ("sin", "cos", "tan", "exp", "ln", "sqrt", "floor")},
    **{f"{arc}{name}": f"arc{name}" for arc in ("a", "arc") for name in ("sin", "cos", "tan")},
    "log": "ln",
}
_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(("pi", "\u03c0"), PI),
    **dict.fromkeys(("tau", "\u03c4"), PI * 2),
    **dict.fromkeys(("euler", "\u2107"), Angle.apply("exp", 1)),
    "true": 1,
    "false": 0,
}


class Evaluator:
    """`for_real` says that the result is wanted as a real number, so that truncation surprises."""

    def __init__(self, state: State, *, for_real: bool = False) -> None:
        self.state = state
        self.for_real = for_real

    def value(self, expr: Expr) -> Value:
        value = self._evaluate(*expr)
        spend_on(value)
        return value

    def _evaluate(self, kind: str, text: str, parts: tuple[Expr, ...]) -> Value:
        if kind == "number":
            return int(text) if len(text) < 19 and text.isdigit() else literal(text)
        if kind == "name":
            return self.name(text)
        if kind == "index":
            result = self.value(parts[0])
            for index in parts[1:]:
                result = Evaluator(self.state)._indexed(result, index)
            return result
        if kind == "chain":
            result = self.value(parts[0])
            for mark, operand in zip(text.split(), parts[1:], strict=True):
                result = self._binary(mark, result, operand)
                spend_on(result)
            return result
        if kind == "unary":
            return self._unary(text, self.value(parts[0]))
        if kind == "call":
            return self._call(text, parts)
        if kind == "cast":
            target = self.type(parts[0])
            inner = Evaluator(self.state, for_real=target.name in ("float", "angle"))
            return convert(inner.value(parts[1]), target)
        if kind == "set":
            return Array(tuple(map(self.value, parts)))
        if kind == "duration":
            return Duration(rational(self.value(parts[0])), cast(TimeUnit, text))
        limits.spend(len(text) // 16)
        if kind == "string" and set(text) - {"_"} and set(text) <= set("01_"):
            return Word(integer(literal(f"0b{text}")), Type("bit", len(text.replace("_", ""))))
        if kind == "measure":
            raise unsupported("a measurement in this place", "assign it to bits first")
        raise malformed(f"this {kind} cannot be used as a value")

    def name(self, name: str) -> Value:
        state = self.state
        variable = state.find(name)
        if variable is not None:
            return variable.value
        if name == "pi" or (state.version == 3 and name in _CONSTANTS):
            return _CONSTANTS[name]
        if state.version == 3 and name.startswith("$"):
            return state.physical_qubit(integer(literal(name[1:])))
        raise state.missing(name)

    def integer(self, expr: Expr) -> int:
        return integer(Evaluator(self.state).value(expr))

    def wires(self, expr: Expr, *, quantum: bool) -> Wires:
        value = self.value(expr)
        if not isinstance(value, Wires) or value.quantum != quantum:
            found = "bits" if conditions.is_run_time(value) else describe(value)
            raise mismatch(f"expected {'qubits' if quantum else 'bits'}, but found {found}")
        return value

    def type(self, expr: Expr) -> Type:
        if expr.text == "array":
            shape = tuple(map(self._size, expr.parts[1:]))
            if not 0 < len(shape) < 8:
                raise mismatch("an array has from one to seven dimensions")
            limits.WIRES.check(math.prod(max(size, 1) for size in shape))
            return self.type(expr.parts[0])._replace(shape=shape)
        size = None if expr.parts[0] is MISSING else self._size(expr.parts[0])
        if size is not None and expr.text not in ("qubit", "bit"):
            limits.NUMBER_BITS.check(size)
            if size == 0:
                raise mismatch(f"the width of '{expr.text}' cannot be 0")
        return Type(expr.text, size)

    def _size(self, expr: Expr) -> int:
        size = self.integer(expr)
        if size < 0:
            raise mismatch("a size cannot be negative")
        limits.WIRES.check(size)
        return size

    def steps(self, expr: Expr, length: int | None = None) -> range:
        """A range, which includes its end. Within `length` items, it may count from the end."""
        start, step, end = (None if p is MISSING else self.integer(p) for p in expr.parts)
        step = 1 if step is None else step
        if step == 0:
            raise mismatch("the step of a range cannot be 0")
        direction = 1 if step > 0 else -1
        written = range(start or 0, (end or 0) + direction, step)
        if length is None:
            return written
        if written and start is not None and end is not None:
            if (start < 0) != (written[-1] < 0):
                raise unsupported("a slice that passes from -1 to 0, or back", "join two with ++")
            end = written[-1]
        first, last = (
            outermost if given is None else self.state.select(range(length), given)
            for given, outermost in zip((start, end), (0, length - 1)[::direction], strict=True)
        )
        if not length or (last - first) * direction < 0:
            remedy = "a range is start:end or start:step:end, and includes its end"
            raise mismatch("this slice is empty", remedy)
        return range(first, last + direction, step)

    def _indexed(self, base: Value, index: Expr) -> Value:
        if isinstance(base, Wires):
            return self._part_of(base, index)
        if index.kind in ("range", "set"):
            raise unsupported(f"a slice of {describe(base)}")
        position = self.integer(index)
        if isinstance(base, Array):
            return base.items[self.state.select(range(len(base.items)), position)]
        if isinstance(base, Word):
            position = self.state.select(range(base.width), position)
        if position < 0 or not isinstance(base, int | Index):
            raise mismatch(f"{describe(base)} has no bit at the index {position!s:.40}")
        return integer(base) >> position & 1

    def _part_of(self, register: Wires, index: Expr) -> Wires:
        if register.single:
            raise mismatch("only a register can be indexed", "remove the index")
        items: Sequence[int]
        if index.kind == "range":
            steps = self.steps(index, len(register.items))
            stop = steps.stop if steps.stop >= 0 else None
            items = register.items[steps.start : stop : steps.step]
            limits.spend(10 if isinstance(items, range) else 10 + len(items) // 32)
            return Wires(items, register.quantum)
        chosen = self.value(index)
        positions = chosen.items if isinstance(chosen, Array) else (chosen,)
        if self.state.version == 2 and not (isinstance(chosen, int) and chosen >= 0):
            raise mismatch("an index must be a whole number, counted from 0")
        select = self.state.select
        items = tuple(
            select(register.items, p if isinstance(p, int) else real(p)) for p in positions
        )
        return Wires(items, register.quantum, not isinstance(chosen, Array))

    def _unary(self, mark: str, operand: Value) -> Value:
        if mark in ("-", "+"):
            if isinstance(operand, Angle):
                return -operand if mark == "-" else operand
            return operate("*", operand, -1 if mark == "-" else 1)
        if self.state.version == 2:
            raise malformed(f"'{mark}' is not an operator of OpenQASM 2")
        if mark == "~" and not (conditions.is_run_time(operand) and conditions.is_boolean(operand)):
            raise unsupported("'~' on anything but one bit", "use '!' or '^'")
        return conditions.negation(conditions.truth(operand))

    def _binary(self, mark: str, left: Value, operand: Expr) -> Value:
        if mark in ("&&", "||"):
            first = conditions.truth(left)
            if first == (mark == "||"):
                return first
            join = conditions.conjunction if mark == "&&" else conditions.disjunction
            return join(first, conditions.truth(self.value(operand)))
        right = self.value(operand)
        if mark == "++":
            return self._joined(left, right)
        if conditions.is_run_time(left) or conditions.is_run_time(right):
            return conditions.combine(mark, left, right)
        if mark == "/" and isinstance(left, int | Index) and isinstance(right, int | Index):
            if self.state.real_division:
                return real(left) / real(right)
            quotient = operate(mark, left, right)
            if self.for_real and real(quotient) != real(left) / real(right):
                first_text, second_text = (f"{real(v)!s:.30}" for v in (left, right))
                self.state.warn(
                    f"{first_text}/{second_text} divides integers, so OpenQASM 3 drops the "
                    f"remainder; for a real quotient write 1.0*{first_text}/{second_text}"
                )
            return quotient
        return operate(mark, left, right)

    def _joined(self, left: Value, right: Value) -> Wires:
        if not (isinstance(left, Wires) and isinstance(right, Wires)) or left[1] != right[1]:
            raise mismatch("'++' joins qubits with qubits, or bits with bits")
        limits.WIRES.check(len(left.items) + len(right.items))
        limits.spend((len(left.items) + len(right.items)) // 4)
        if not set(left.items).isdisjoint(right.items):
            raise mismatch("'++' cannot join a register with a part of itself")
        return Wires((*left.items, *right.items), left.quantum)

    def _call(self, name: str, parts: tuple[Expr, ...]) -> Value:
        if isinstance(self.state.gates.get(name), Subroutine):
            what = f"calling '{name}' inside an expression"
            raise unsupported(what, "assign its result to bits first")
        arguments = [self.value(part) for part in parts]
        match name, arguments:
            case _, [argument] if name in _FUNCTIONS:
                return Angle.apply(_FUNCTIONS[name], real(argument))
            case "ceiling", [argument]:
                return -Angle.apply("floor", -real(argument))
            case "mod" | "pow", [left, right]:
                return arithmetic("%" if name == "mod" else "**", left, right)
            case "popcount", [argument] if integer(argument) >= 0:
                return integer(argument).bit_count()
            case "sizeof", [Array() | Wires() as sized]:
                return len(sized.items)
        if name in (*_FUNCTIONS, "ceiling", "mod", "pow", "popcount", "sizeof"):
            raise mismatch(f"'{name}' does not take these arguments")
        if name in ("rotl", "rotr", "real", "imag"):
            raise unsupported(f"'{name}'")
        raise undeclared("the function", name, _FUNCTIONS)
