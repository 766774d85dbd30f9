"""What variables hold while a routine is compiled.

Anything that is none of these classes is a compile-time value. Wires are numbered as they are
made: qubits from 0 upwards, and bits from -1 downwards.
"""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from attrs import define, evolve, frozen

from qvouch.ir.angle import PI, Angle
from qvouch.ir.ops import COMPARATORS
from qvouch.lang.source import Note, Syntax

# A variable's name, then indices.
Path: TypeAlias = tuple[Any, ...]


@frozen
class Qubit:
    wire: int


@define(eq=False)
class Moved:
    """What a qubit leaves behind. `control` says that a `with control` block holds it."""

    node: Syntax
    statement: int
    control: bool = False


class Group(list[Any]):
    """A list or tuple with qubits in it. They move in and out of it one by one."""


@define(eq=False)
class Place:
    """A variable or an element that holds, or held, qubits."""

    container: Any
    key: Any
    path: Path

    @property
    def value(self) -> Any:
        return self.container[self.key]


class Places(list[Any]):
    """A slice of a group, before anything is moved out of it."""


@frozen
class Measured:
    """A value that depends on bits which nothing overwrites."""

    bits: tuple[int, ...]

    def at(self, row: int) -> Any:
        """The value when the bits spell `row`, least significant first."""
        return row


@frozen
class Table(Measured):
    values: tuple[Any, ...] = (False, True)

    def at(self, row: int) -> Any:
        return self.values[row]


@frozen
class Comparison(Measured):
    comparator: Any
    value: int

    def at(self, row: int) -> bool:
        return bool(COMPARATORS[self.comparator](row, self.value))


@frozen
class Cell:
    """A bit that assignment overwrites in place."""

    wire: int


@define(eq=False)
class Loop:
    """A running `for` loop. `inspected` says that its body needed the index's actual value."""

    symbol: str
    value: int = 0
    inspected: bool = False


@define(eq=False)
class Index:
    """An integer that depends on loop indices: its value in this round, and its formula."""

    value: int
    loops: frozenset[Loop]
    formula: Callable[[], Angle]


@define(eq=False)
class Watched:
    """A value from before a loop's round. Reading it shows that rounds depend on each other."""

    value: Any
    read: bool = False


@define(eq=False)
class Unset:
    """A variable that has no single value here, and why."""

    note: Note


LINEAR = (Qubit, Moved, Group)
SEQUENCES = (list, tuple)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, SEQUENCES):
        for item in value:
            if isinstance(item, SEQUENCES):
                yield from leaves(item)
            else:
                yield item
    else:
        yield value


def wires_of(value: Any) -> list[int]:
    """The wires of the qubits in a value, in order."""
    if type(value) is Qubit:
        return [value.wire]
    return [leaf.wire for leaf in leaves(value) if type(leaf) is Qubit]


def bits_of(value: Any) -> list[int]:
    """The wires of the bits in a value, each once."""
    found: dict[int, None] = {}
    for leaf in leaves(value):
        if isinstance(leaf, Measured | Cell):
            found.update(dict.fromkeys(leaf.bits if isinstance(leaf, Measured) else [leaf.wire]))
    return list(found)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each leaf changed."""
    if not isinstance(value, SEQUENCES):
        return change(value)
    items = [mapped(item, change) for item in value]
    if type(value) in (list, tuple, Group):
        return type(value)(items)
    return value if all(map(operator.is_, items, value)) else tuple(items)


def rewired(value: Any, wire_for: Callable[[int], int]) -> Any:
    def change(leaf: Any) -> Any:
        if isinstance(leaf, Qubit | Cell):
            return type(leaf)(wire_for(leaf.wire))
        if isinstance(leaf, Measured):
            return evolve(leaf, bits=tuple(map(wire_for, leaf.bits)))
        return leaf

    return mapped(value, change)


def substituted(value: Any, angles: dict[str, Angle]) -> Any:
    def change(leaf: Any) -> Any:
        if isinstance(leaf, Table):
            return evolve(leaf, values=mapped(leaf.values, change))
        return exact(leaf.substitute(angles)) if isinstance(leaf, Angle) else leaf

    return mapped(value, change)


def gathered(items: list[Any], kind: type = list) -> Any:
    """A group if there are qubits among the items, and otherwise a plain sequence."""
    return Group(items) if any(isinstance(item, LINEAR) for item in items) else kind(items)


qubit_on = lru_cache(maxsize=1 << 12)(Qubit)
as_angle = lru_cache(maxsize=1 << 12, typed=True)(Angle.of)
symbol_angle = lru_cache(maxsize=1 << 12)(Angle.symbol)


def exact(value: Any) -> Any:
    """Numbers as ints, fractions and angles. A float is the decimal that spells it."""
    if type(value) in (int, bool, Fraction):
        return value
    if isinstance(value, Angle):
        return value.rational if value.is_rational else value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return Angle.of(float(value)).rational
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        return exact(value.item())
    return value


def imported(value: Any) -> Any:
    """A value that Python code made. `math.pi` is pi itself."""
    if callable(value):
        return value
    return PI if isinstance(value, float) and value == math.pi else exact(value)


def is_plain_bit(value: Any) -> bool:
    return type(value) is Table and len(value.bits) == 1 and value.values == (False, True)


def is_boolean(value: Any) -> bool:
    if type(value) is Table:
        return all(type(entry) is bool for entry in value.values)
    return type(value) in (bool, Comparison)


def same(first: Any, second: Any) -> bool:
    """Whether two values are certainly interchangeable."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, SEQUENCES):
        return len(first) == len(second) and all(map(same, first, second))
    comparable = (int, Fraction, Angle, str, range, Qubit, Measured, Cell)
    return isinstance(first, Moved) or (isinstance(first, comparable) and first == second)


def described(value: Any) -> str:
    """The kind of a value, for a message."""
    if isinstance(value, SEQUENCES):
        noun = "qubit" if value and all(type(item) is Qubit for item in value) else "value"
        return f"{len(value)} {noun}s" if len(value) != 1 else f"a list of 1 {noun}"
    if isinstance(value, Measured):
        return "a measured bit" if is_boolean(value) else "a measured value"
    names = {Qubit: "a qubit", Cell: "a bit", Angle: "an angle", Fraction: "a real number"}
    names |= {int: "an integer", Index: "an integer", type(None): "nothing", str: "a string"}
    return names.get(type(value), f"a value of type {type(value).__name__}")


def path_name(path: Path) -> str:
    return str(path[0]) + "".join(f"[{index}]" for index in path[1:])
