"""What expressions evaluate to, and arithmetic on numbers.

An integer is an `int` and a real number an `Angle`. An integer that depends on the index of a loop
is an `Index`.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from qvouch import limits
from qvouch.errors import InputError
from qvouch.formats.qasm.problems import malformed, mismatch, unsupported
from qvouch.ir.angle import PI_RATIONAL, Angle
from qvouch.ir.ops import COMPARATORS

Comparator: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]
TimeUnit: TypeAlias = Literal["dt", "ns", "us", "ms", "s"]


class Type(NamedTuple):
    """`size` is a width in bits. An array has the name and size of its elements, and a shape."""

    name: str
    size: int | None = None
    shape: tuple[int, ...] = ()


class Index(NamedTuple):
    value: Angle


class Word(int):
    """A value of the type `uint[n]` or `bit[n]`: the lowest n bits of a number."""

    type: Type
    width: int

    def __new__(cls, number: int, kind: Type) -> Word:
        assert kind.size is not None
        word = super().__new__(cls, number % (1 << kind.size))
        word.type, word.width = kind, kind.size
        return word


class Turn(NamedTuple):
    """A value of the type `angle`, from 0 up to a whole turn."""

    value: Angle
    width: int | None


class Duration(NamedTuple):
    amount: Fraction
    unit: TimeUnit


class Wires(NamedTuple):
    """Qubits or bits. A `single` one is not a register of one."""

    items: Sequence[int]
    quantum: bool
    single: bool = False
    signed: bool = False


class Array(NamedTuple):
    items: tuple[Value, ...]


class Test(NamedTuple):
    """A run-time comparison of the unsigned number in some bits."""

    bits: tuple[int, ...]
    value: int
    comparator: Comparator = "=="


class Junction(NamedTuple):
    """Holds if `both` tests do, or else if either does."""

    both: bool
    first: Test | Junction
    second: Test | Junction
    size: int


Value: TypeAlias = int | Angle | Index | Turn | Duration | Wires | Array | Test | Junction


class NeedsValue(Exception):
    """These symbols must be known: the loops that they index have to be unrolled."""

    def __init__(self, symbols: frozenset[str]) -> None:
        self.symbols = symbols


_REAL: dict[str, Callable[[Angle, Angle], Angle]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}
_WHOLE: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def literal(text: str) -> int | Angle:
    """The exact number that a numeric token spells."""
    limits.spend(len(text) // 8)
    text = text.replace("_", "").lower()
    if text[:2] in ("0x", "0o", "0b"):
        limits.NUMBER_BITS.check(len(text) - 2)
        if len(text) == 2:
            raise malformed(f"the number {text} has no digits")
        return _bounded(int(text, 0))
    mantissa, _, exponent = text.partition("e")
    whole, point, decimals = mantissa.partition(".")
    # A decimal digit takes more than three bits.
    limits.NUMBER_BITS.check(3 * max(len(whole) + len(decimals), len(exponent)))
    try:
        digits, shift = int(whole + decimals), int(exponent or 0) - len(decimals)
    except ValueError:
        raise unsupported("a number of so many digits", "shorten it") from None
    if not point and not exponent:
        return _bounded(digits)
    limits.NUMBER_BITS.check(3 * abs(shift))
    return Angle(rational=digits * 10**shift if shift >= 0 else Fraction(digits, 10**-shift))


def _bounded(number: int) -> int:
    limits.NUMBER_BITS.check(number.bit_length())
    return number


def describe(value: Value) -> str:
    if isinstance(value, Wires):
        return "qubits" if value.quantum else "bits known only at run time"
    if isinstance(value, Test | Junction):
        return "a condition known only at run time"
    names = {Duration: "a duration", Array: "an array", Angle: "a real number", Turn: "an angle"}
    return names.get(type(value), "an integer")


def real(value: Value) -> Angle:
    if isinstance(value, Index | Turn):
        return value.value
    if isinstance(value, int | Angle):
        return Angle.of(value)
    if isinstance(value, Test | Junction) or (isinstance(value, Wires) and not value.quantum):
        raise unsupported(f"arithmetic on {describe(value)}", "branch on the bits with 'if'")
    raise mismatch(f"expected a number, but found {describe(value)}")


def constant(value: Value) -> Angle:
    number = real(value)
    if number.symbols:
        raise NeedsValue(number.symbols)
    return number


def rational(value: Value) -> Fraction:
    number = constant(value)
    if not number.is_rational:
        raise unsupported(f"the irrational number {number!s:.80} in this place", "use a decimal")
    return number.rational


def integer(value: Value) -> int:
    if isinstance(value, int):
        return int(value)
    number = constant(value)
    if not number.is_rational or number.rational.denominator != 1:
        raise mismatch(f"expected an integer, but found {number!s:.80}")
    return number.rational.numerator


def approximate(value: Value) -> Fraction:
    """A constant, closely enough to compare or round it."""
    number = constant(value)
    return Fraction(float(number)) if number.terms else number.pi * PI_RATIONAL + number.rational


def whole(number: Angle) -> int | Index:
    return Index(number) if number.symbols else integer(number)


def arithmetic(mark: str, left: Value, right: Value) -> Value:
    """A binary operator on numbers of any size. The quotient of integers is an integer."""
    if isinstance(left, Duration) or isinstance(right, Duration):
        return _on_durations(mark, left, right)
    if isinstance(left, int) and isinstance(right, int):
        return _on_integers(mark, left, right)
    if mark in COMPARATORS:
        return int(COMPARATORS[mark](approximate(real(left) - real(right)), 0))
    first, second = real(left), real(right)
    if isinstance(left, int | Index) and isinstance(right, int | Index):
        return _on_indices(mark, first, second)
    if mark == "%":
        return first - second * math.trunc(approximate(first / second))
    if mark not in _REAL:
        remedy = "a power is written **" if mark == "^" else "cast its operands to int"
        raise mismatch(f"'{mark}' needs integers", remedy)
    return _REAL[mark](first, second)


def _on_integers(mark: str, left: int, right: int) -> Value:
    if mark in COMPARATORS:
        return int(COMPARATORS[mark](left, right))
    if mark == "**":
        power = Angle.of(left) ** right
        return power if right < 0 else integer(power)
    if mark in ("/", "%"):
        if not right:
            raise InputError("EXPR001", "a division by zero has no value", "correct the expression")
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if mark == "/" else left - right * quotient
    if mark in ("<<", ">>") and right < 0:
        raise mismatch("a shift by a negative amount")
    limits.NUMBER_BITS.check(right if mark == "<<" else 0)
    return _bounded(_WHOLE[mark](left, right))


def _on_indices(mark: str, left: Angle, right: Angle) -> Value:
    if mark in ("+", "-", "*", "**"):
        return whole(_REAL[mark](left, right))
    # A power with a negative exponent is real, so whether it truncates depends on the round.
    if mark not in ("/", "%") or has_power(left) or has_power(right):
        raise NeedsValue(left.symbols | right.symbols)
    quotient = Angle.apply("trunc", left / right)
    return whole(quotient if mark == "/" else left - right * quotient)


def has_power(number: Angle) -> bool:
    return any(
        not isinstance(atom, str) and (atom[0] == "pow" or any(map(has_power, atom.arguments)))
        for atom, _ in number.terms
    )


def _on_durations(mark: str, left: Value, right: Value) -> Value:
    if isinstance(left, Duration) and isinstance(right, Duration) and mark in ("+", "-", "/"):
        amount = right.amount
        if left.unit != right.unit:
            if "dt" in (left.unit, right.unit):
                raise unsupported("mixing dt with other units of time")
            amount *= Fraction(_NANOSECONDS[right.unit], _NANOSECONDS[left.unit])
        result = _REAL[mark](Angle.of(left.amount), Angle.of(amount))
        return result if mark == "/" else Duration(result.rational, left.unit)
    if mark == "*" and not isinstance(left, Duration):
        left, right = right, left
    if not isinstance(left, Duration) or mark not in ("*", "/"):
        raise mismatch(f"'{mark}' does not apply to these durations")
    return Duration(
        _REAL[mark](Angle.of(left.amount), Angle.of(rational(right))).rational, left.unit
    )
