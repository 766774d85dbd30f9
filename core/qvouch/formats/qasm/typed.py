"""Conversions, and the arithmetic of the types that wrap around: `angle`, `uint[n]`, `bit[n]`."""

import math
from fractions import Fraction

from qvouch.formats.qasm import conditions
from qvouch.formats.qasm.problems import mismatch, unsupported
from qvouch.formats.qasm.values import (
    Array,
    Duration,
    Index,
    NeedsValue,
    Turn,
    Type,
    Value,
    Wires,
    Word,
    approximate,
    arithmetic,
    constant,
    describe,
    has_power,
    integer,
    real,
    whole,
)
from qvouch.ir.angle import PI, Angle
from qvouch.ir.ops import COMPARATORS

_TURN = PI * 2


def convert(value: Value, target: Type) -> Value:
    """A value as a variable of some type holds it. Floats keep their exact value."""
    name, size, shape = target
    if shape:
        if not isinstance(value, Array) or len(value.items) != shape[0]:
            raise mismatch(f"expected an array of {shape[0]} items")
        return Array(tuple(convert(item, Type(name, size, shape[1:])) for item in value.items))
    if name == "bool":
        return conditions.truth(value)
    if name == "duration" and isinstance(value, Duration):
        return value
    if name in ("duration", "qubit"):
        raise mismatch(f"{describe(value)} cannot be converted to a {name}")
    if name == "float":
        return real(value)
    if name == "angle":
        return _angle(value, size)
    if isinstance(value, Wires) and not value.quantum:
        width = len(value.items)
        if size is not None and (size < width or (size > width and value.signed)):
            raise mismatch(f"{width} bits cannot be cast to {name}[{size}]", "make the sizes equal")
        return value._replace(signed=name == "int" and size in (None, width))
    if conditions.is_run_time(value):
        return value
    return _integer(value, name, 1 if name == "bit" and size is None else size)


def _integer(value: Value, name: str, size: int | None) -> Value:
    if isinstance(value, Turn):
        if name != "bit" or size is None or size != value.width:
            raise mismatch("an angle is cast to bits of its own width, and to no integer")
        return Word(integer(constant(value) / _TURN * 2**size), Type(name, size))
    if isinstance(value, Angle) and value.symbols:
        value = whole(Angle.apply("trunc", value))
    if isinstance(value, Index):
        if name == "int" and size is None and not has_power(value.value):
            return value
        raise NeedsValue(value.value.symbols)
    number = int(value) if isinstance(value, int) else math.trunc(approximate(value))
    if size is None:
        if number < 0 and name == "uint":
            raise mismatch("a uint of no stated width cannot be negative", "use int")
        return number
    if name != "int":
        return Word(number, Type(name, size))
    half = 1 << size - 1
    return (number + half) % (2 * half) - half


def _angle(value: Value, width: int | None) -> Turn:
    """An angle lies within one turn, and a width rounds it to a binary fraction of a turn."""
    if isinstance(value, Word) and value.type.name == "bit":
        if width != value.width:
            raise mismatch("bits are cast to an angle of their own width")
        return Turn(Angle(Fraction(2 * value, 2**value.width)), width)
    if isinstance(value, Turn) and _wider(width, value.width) == width:
        return Turn(value.value, width)
    number = constant(value)
    turns = number.pi / 2 if number.is_pi_multiple else approximate(number) / approximate(_TURN)
    if width is None:
        return Turn(number - _TURN * math.floor(turns), None)
    return Turn(_TURN * Fraction(round(turns * 2**width) % 2**width, 2**width), width)


def _wider(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else max(first, second)


def operate(mark: str, left: Value, right: Value) -> Value:
    """A binary operator on values that are known before the program runs."""
    if isinstance(left, Turn) or isinstance(right, Turn):
        return _on_angles(mark, left, right)
    result = arithmetic(mark, left, right)
    if mark in ("&", "|", "^") and not isinstance(left, Word):
        left, right = right, left
    if not isinstance(left, Word) or not isinstance(result, int) or mark in COMPARATORS:
        return result
    if mark in ("<<", ">>"):
        return Word(result, left.type)
    if not isinstance(right, Word):
        return (
            Word(result, left.type) if mark in ("&", "|", "^") and _fits(result, left) else result
        )
    widest = max(left, right, key=lambda word: word.width)
    if not _fits(result, widest):
        # One page of the specification wraps this around, and another promotes it as C does.
        what = f"'{mark}' that overflows {widest.type.name}[{widest.width}]"
        raise unsupported(what, "cast an operand to int first")
    return Word(result, widest.type)


def _fits(number: int, word: Word) -> bool:
    return 0 <= number < 1 << word.width


def _on_angles(mark: str, left: Value, right: Value) -> Value:
    if mark == "*" and not isinstance(left, Turn):
        left, right = right, left
    if mark in ("+", "-") or mark in COMPARATORS:
        first, second = _as_angle(left, right), _as_angle(right, left)
        result = arithmetic(mark, first.value, second.value)
        return (
            result if mark in COMPARATORS else _wrapped(result, _wider(first.width, second.width))
        )
    if isinstance(left, Turn) and isinstance(right, Turn) and mark == "/":
        return math.floor(approximate(left.value / right.value))
    if not (isinstance(left, Turn) and isinstance(right, int | Index) and mark in ("*", "/")):
        return arithmetic(mark, real(left), real(right))
    if mark == "*":
        return _wrapped(left.value * integer(right), left.width)
    if integer(right) < 0:
        raise mismatch("an angle cannot be divided by a negative integer")
    quotient = left.value / integer(right)
    if left.width is None:
        return Turn(quotient, None)
    step = _TURN / 2**left.width
    return _wrapped(quotient if quotient.symbols else step * (quotient.pi // step.pi), left.width)


def _as_angle(value: Value, other: Value) -> Turn:
    """A number beside an angle. To round or wrap it would be a guess."""
    if isinstance(value, Turn):
        return value
    assert isinstance(other, Turn)
    angle = _angle(value, other.width)
    if angle.value != real(value):
        cause = f"{real(value)!s:.40} is combined with an angle whose type cannot hold it"
        raise mismatch(cause, "cast one of them: angle[n](...) wraps around, float(...) does not")
    return angle


def _wrapped(result: Value, width: int | None) -> Turn:
    if symbols := real(result).symbols:
        what = f"arithmetic that rounds or wraps around the angle '{min(symbols)}'"
        raise unsupported(what, "declare it as a float, or cast it with float(...)")
    return _angle(result, width)
