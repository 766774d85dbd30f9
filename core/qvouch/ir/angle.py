"""Exact angles: a rational times pi, plus a rational, plus rational multiples of atoms.

An atom is a symbol or a non-linear expression, compared by structure. Equal angles therefore have
equal values, though equal values need not be equal angles.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from qvouch import limits
from qvouch.errors import InputError

FUNCTIONS: dict[str, tuple[int, Callable[..., float]]] = {
    "mul": (2, operator.mul),
    "div": (2, operator.truediv),
    "pow": (2, math.pow),
    "floor": (1, math.floor),
    "trunc": (1, math.trunc),
    "sin": (1, math.sin),
    "cos": (1, math.cos),
    "tan": (1, math.tan),
    "arcsin": (1, math.asin),
    "arccos": (1, math.acos),
    "arctan": (1, math.atan),
    "exp": (1, math.exp),
    "ln": (1, math.log),
    "sqrt": (1, math.sqrt),
}
_INFIX = {"mul": "*", "div": "/", "pow": "**"}
# Within 1e-75 of pi.
PI_RATIONAL = Fraction(
    "3.1415926535897932384626433832795028841971693993751058209749445923078164062862"
)
# In a rational part below this, the error of PI_RATIONAL comes to less than 2^-180.
LARGEST_REDUCED = 1 << 64
_NOTHING = Fraction(0)


class Expression(NamedTuple):
    function: str
    arguments: tuple[Angle, ...]

    def __str__(self) -> str:
        if self.function in _INFIX:
            return "(" + _INFIX[self.function].join(f"({a})" for a in self.arguments) + ")"
        return f"{self.function}({self.arguments[0]})"


Atom: TypeAlias = str | Expression
AngleLike: TypeAlias = "Angle | int | float | Fraction"


def _atom_key(atom: Atom) -> tuple[Any, ...]:
    return ("", atom) if isinstance(atom, str) else (atom.function, *(a._key for a in atom[1]))


def _sum(first: Fraction, second: Fraction) -> Fraction:
    """Most parts of most angles are zero, and adding fractions is slow."""
    return first + second if first and second else first or second


def _undefined(what: str) -> InputError:
    return InputError("EXPR001", f"{what} has no finite real value", "correct the expression")


class Angle:
    """An immutable exact real number. Arithmetic mixes it with ints, fractions and floats."""

    __slots__ = ("_depth", "_hash", "_key", "_size", "pi", "rational", "symbols", "terms")
    pi: Fraction
    rational: Fraction
    terms: tuple[tuple[Atom, Fraction], ...]
    symbols: frozenset[str]
    _key: tuple[Any, ...]
    _depth: int
    _size: int

    def __init__(
        self,
        pi: Fraction | int = _NOTHING,
        rational: Fraction | int = _NOTHING,
        terms: Iterable[tuple[Atom, Fraction]] = (),
    ) -> None:
        self.pi = pi if type(pi) is Fraction else Fraction(pi)
        self.rational = rational if type(rational) is Fraction else Fraction(rational)
        self.terms, self.symbols, self._size, self._depth = (), frozenset(), 1, 0
        (a, b), (c, d) = self.pi.as_integer_ratio(), self.rational.as_integer_ratio()
        bits = (abs(a) | b | abs(c) | d).bit_length()
        limits.NUMBER_BITS.check(bits)
        limits.spend(10 + (bits >> 5))
        self._key = (a, b, c, d, self._collect(terms) if terms else ())
        self._hash = hash(self._key)

    def _collect(self, terms: Iterable[tuple[Atom, Fraction]]) -> tuple[Any, ...]:
        sums: dict[Atom, Fraction] = {}
        for atom, factor in terms:
            sums[atom] = sums.get(atom, _NOTHING) + factor
        self.terms = tuple(sorted((t for t in sums.items() if t[1]), key=lambda t: _atom_key(t[0])))
        symbols = set()
        for atom, factor in self.terms:
            bits = max(map(int.bit_length, factor.as_integer_ratio()))
            limits.NUMBER_BITS.check(bits)
            limits.spend(bits >> 5)
            self._size += 1
            if isinstance(atom, str):
                symbols.add(atom)
                continue
            for argument in atom.arguments:
                symbols |= argument.symbols
                self._size += argument._size
                self._depth = max(self._depth, argument._depth + 1)
        limits.EXPRESSION_SIZE.check(self._size)
        limits.spend(4 * self._size)
        limits.EXPRESSION_DEPTH.check(self._depth)
        self.symbols = frozenset(symbols)
        return tuple((_atom_key(atom), *factor.as_integer_ratio()) for atom, factor in self.terms)

    @staticmethod
    def of(value: AngleLike) -> Angle:
        """A float stands for the shortest decimal that spells it, so `0.1` is one tenth."""
        if isinstance(value, Angle):
            return value
        if not isinstance(value, float):
            return Angle(rational=value if isinstance(value, Fraction) else operator.index(value))
        if not math.isfinite(value):
            raise _undefined(f"the angle {value}")
        return Angle(rational=Fraction(repr(float(value))))

    @staticmethod
    def symbol(name: str) -> Angle:
        return Angle(terms=[(name, Fraction(1))])

    @staticmethod
    def apply(function: str, *arguments: AngleLike) -> Angle:
        """One of FUNCTIONS, worked out where the result is plainly exact and kept otherwise."""
        if function not in FUNCTIONS or FUNCTIONS[function][0] != len(arguments):
            cause = f"no function {function!r} takes {len(arguments)} arguments"
            raise InputError("EXPR002", cause, f"use one of {', '.join(FUNCTIONS)}")
        angles = tuple(map(Angle.of, arguments))
        result = _exact_value(function, *angles)
        if result is None:
            result = Angle(terms=[(Expression(function, angles), Fraction(1))])
            if not result.symbols:
                result.evaluate()
        return result

    @property
    def is_rational(self) -> bool:
        return not self.pi and not self.terms

    @property
    def is_pi_multiple(self) -> bool:
        return not self.rational and not self.terms

    def _scaled(self, factor: Fraction) -> Angle:
        terms = [(atom, coefficient * factor) for atom, coefficient in self.terms]
        return Angle(self.pi and self.pi * factor, self.rational and self.rational * factor, terms)

    def modulo_turn(self) -> Angle:
        """The same direction, with the multiple of pi brought into (-1, 1]."""
        if -self.pi.denominator < self.pi.numerator <= self.pi.denominator:
            return self
        return Angle(1 - (1 - self.pi) % 2, self.rational, self.terms)

    def substitute(self, values: Mapping[str, Angle]) -> Angle:
        """Replaces symbols all at once, inside expressions too."""
        if not any(symbol in values for symbol in self.symbols):
            return self
        pi, rational, terms = self.pi, self.rational, []
        for atom, factor in self.terms:
            if isinstance(atom, str):
                value = values[atom] if atom in values else Angle.symbol(atom)
            else:
                value = Angle.apply(atom.function, *(a.substitute(values) for a in atom.arguments))
            pi, rational = pi + value.pi * factor, rational + value.rational * factor
            terms += [(inner, coefficient * factor) for inner, coefficient in value.terms]
        return Angle(pi, rational, terms)

    def evaluate(self, values: Mapping[str, float] | None = None) -> float:
        """A floating-point value, for searching and simulating. No proof rests on it."""
        try:
            total = float(self.pi) * math.pi + float(self.rational)
            for atom, factor in self.terms:
                if not isinstance(atom, str):
                    arguments = (argument.evaluate(values) for argument in atom.arguments)
                    total += factor * FUNCTIONS[atom.function][1](*arguments)
                elif values is not None and atom in values:
                    total += factor * values[atom]
                else:
                    raise InputError("EXPR003", f"{atom} has no value", "bind the parameter first")
        except (ArithmeticError, ValueError):
            total = math.nan
        if not math.isfinite(total):
            raise _undefined(f"{self!s:.200}")
        return total

    def __float__(self) -> float:
        return self.evaluate()

    def __bool__(self) -> bool:
        return self._key != (0, 1, 0, 1, ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Angle) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Angle, (self.pi, self.rational, self.terms)

    def __neg__(self) -> Angle:
        terms = [(atom, -factor) for atom, factor in self.terms]
        return Angle(self.pi and -self.pi, self.rational and -self.rational, terms)

    def __add__(self, other: AngleLike) -> Angle:
        other = Angle.of(other)
        if not self or not other:
            return self or other
        pi, rational = _sum(self.pi, other.pi), _sum(self.rational, other.rational)
        return Angle(pi, rational, self.terms + other.terms)

    __radd__ = __add__

    def __sub__(self, other: AngleLike) -> Angle:
        other = Angle.of(other)
        return self + -other if other else self

    def __rsub__(self, other: AngleLike) -> Angle:
        return -self + other

    def __mul__(self, other: AngleLike) -> Angle:
        return Angle.apply("mul", self, other)

    __rmul__ = __mul__

    def __truediv__(self, other: AngleLike) -> Angle:
        if type(other) is int and other:
            return self._scaled(Fraction(1, other))
        return Angle.apply("div", self, other)

    def __rtruediv__(self, other: AngleLike) -> Angle:
        return Angle.apply("div", other, self)

    def __pow__(self, other: AngleLike) -> Angle:
        return Angle.apply("pow", self, other)

    def __rpow__(self, other: AngleLike) -> Angle:
        return Angle.apply("pow", other, self)

    def __str__(self) -> str:
        parts = [_multiple(self.pi, "pi")] if self.pi else []
        parts += [_multiple(factor, str(atom)) for atom, factor in self.terms]
        if self.rational or not parts:
            parts.append(_number(self.rational))
        return " + ".join(parts).replace("+ -", "- ")

    def __repr__(self) -> str:
        return f"<Angle {self}>"


def half_turns(angle: Angle) -> Fraction:
    """An angle with no terms, divided by pi: exactly, but for the error of PI_RATIONAL."""
    return angle.pi + angle.rational / PI_RATIONAL


def radians(angle: Angle) -> Fraction:
    """An angle with no terms, brought to between -pi and pi."""
    return ((half_turns(angle) + 1) % 2 - 1) * PI_RATIONAL


def is_reducible(angle: Angle) -> bool:
    """Whether `half_turns` and `radians` are precise enough for a proof."""
    return not angle.terms and abs(angle.rational) < LARGEST_REDUCED


def _multiple(factor: Fraction, name: str) -> str:
    text = {1: name, -1: f"-{name}"}.get(factor.numerator, f"{factor.numerator}*{name}")
    return text if factor.denominator == 1 else f"{text}/{factor.denominator}"


def _number(value: Fraction) -> str:
    if value.denominator > 1 and abs(value) < 1e15 and Fraction(repr(float(value))) == value:
        return repr(float(value))
    return str(value)


def _exact_value(function: str, first: Angle, second: Angle | None = None) -> Angle | None:
    if second is None:
        if first.is_rational and function in ("floor", "trunc"):
            return Angle.of(FUNCTIONS[function][1](first.rational))
        if first.is_rational and function == "sqrt" and first.rational >= 0:
            root = Fraction(*map(math.isqrt, first.rational.as_integer_ratio()))
            return Angle.of(root) if root * root == first.rational else None
        return None
    if function == "mul" and first.is_rational:
        return second._scaled(first.rational)
    if function == "div" and first.is_pi_multiple and second.is_pi_multiple and second:
        return Angle.of(first.pi / second.pi)
    if not second.is_rational:
        return None
    if function == "mul":
        return first._scaled(second.rational)
    if function == "div":
        if not second:
            raise _undefined("a division by zero")
        return first._scaled(1 / second.rational)
    return _exact_power(first, second.rational)


def _exact_power(base: Angle, exponent: Fraction) -> Angle | None:
    if exponent == 1:
        return base
    if not base.is_rational or exponent.denominator != 1:
        return None
    if not base and exponent < 0:
        raise _undefined("a negative power of zero")
    bits = max(map(int.bit_length, base.rational.as_integer_ratio())) - 1
    limits.NUMBER_BITS.check(bits * abs(exponent.numerator))
    return Angle.of(base.rational**exponent.numerator)


ZERO = Angle()
PI = Angle(pi=1)
