"""Boolean expressions over bits that are known only at run time."""

from typing import TypeAlias, cast

from qvouch import limits
from qvouch.formats.qasm.problems import unsupported
from qvouch.formats.qasm.values import (
    Comparator,
    Junction,
    Test,
    Value,
    Wires,
    approximate,
    describe,
    integer,
)
from qvouch.ir.ops import COMPARATORS

Truth: TypeAlias = int | Test | Junction

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def is_run_time(value: Value) -> bool:
    return isinstance(value, Test | Junction) or (isinstance(value, Wires) and not value.quantum)


def is_boolean(value: Value) -> bool:
    if isinstance(value, Wires):
        return len(value.items) == 1
    return isinstance(value, Test | Junction) or value in (0, 1)


def truth(value: Value) -> Truth:
    if isinstance(value, Test | Junction):
        return value
    if isinstance(value, Wires) and not value.quantum:
        limits.spend(len(value.items) // 4)
        bits = tuple(value.items)
        return Test(bits, 1) if len(bits) == 1 else _test(bits, 0, "!=")
    return int((value if isinstance(value, int) else approximate(value)) != 0)


def _test(bits: tuple[int, ...], value: int, comparator: str) -> Truth:
    if len(set(bits)) < len(bits):
        raise unsupported("a comparison that reads one bit twice")
    if value < 0 or not bits:
        return int(COMPARATORS[comparator](0, value))
    return Test(bits, value, cast(Comparator, comparator))


def negation(value: Truth) -> Truth:
    if isinstance(value, int):
        return int(not value)
    limits.spend(3)
    if isinstance(value, Junction):
        first, second = negation(value.first), negation(value.second)
        assert not isinstance(first, int) and not isinstance(second, int)
        return Junction(not value.both, first, second, value.size)
    if len(value.bits) == 1 and value.comparator == "==" and value.value < 2:
        return Test(value.bits, 1 - value.value)
    return Test(value.bits, value.value, cast(Comparator, _OPPOSITE[value.comparator]))


def conjunction(first: Truth, second: Truth) -> Truth:
    if isinstance(first, int):
        return second if first else 0
    if isinstance(second, int):
        return first if second else 0
    limits.spend(
        sum(3 + len(test.bits) // 16 for test in (first, second) if isinstance(test, Test))
    )
    if (
        isinstance(first, Test)
        and isinstance(second, Test)
        and first.comparator == second.comparator == "=="
        and first.value.bit_length() <= len(first.bits)
        and set(first.bits).isdisjoint(second.bits)
    ):
        return Test(first.bits + second.bits, first.value | second.value << len(first.bits))
    size = sum(part.size if isinstance(part, Junction) else 1 for part in (first, second))
    limits.EXPRESSION_DEPTH.check(size)
    return Junction(True, first, second, size)


def disjunction(first: Truth, second: Truth) -> Truth:
    return negation(conjunction(negation(first), negation(second)))


def combine(mark: str, left: Value, right: Value) -> Truth:
    """A binary operator, at least one of whose operands is known only at run time."""
    if mark in _MIRRORED and isinstance(right, Wires) and not is_run_time(left):
        mark, left, right = _MIRRORED[mark], right, left
    if mark in _MIRRORED and isinstance(left, Wires) and not is_run_time(right):
        return _comparison(left, mark, integer(right))
    if is_boolean(left) and is_boolean(right):
        first, second = truth(left), truth(right)
        if mark in ("&", "|"):
            return (conjunction if mark == "&" else disjunction)(first, second)
        if mark in ("^", "!=", "=="):
            differ = disjunction(
                conjunction(first, negation(second)), conjunction(negation(first), second)
            )
            return negation(differ) if mark == "==" else differ
    operand = describe(left if is_run_time(left) else right)
    raise unsupported(f"'{mark}' on {operand}", "compare the bits with constants")


def _comparison(register: Wires, mark: str, value: int) -> Truth:
    if register.quantum:
        raise unsupported("a comparison of qubits", "measure them first")
    limits.spend(len(register.items) // 4)
    bits = tuple(register.items)
    if register.signed and mark not in ("==", "!="):
        raise unsupported(f"'{mark}' on bits cast to a signed integer", "cast them to uint")
    if register.signed and value < 0 and (~value).bit_length() < len(bits):
        value += 1 << len(bits)
    return _test(bits, value, mark)
